//! Takes the navigator through the rows of a log. No estimate depends on a later row.

use anyhow::{Context, Result};
use condgauss::Error;
use condgauss::nalgebra::{UnitQuaternion, Vector3};

use crate::drive::Row;
use models::navigator::sensors::{Fix, Imu};
use models::navigator::{Navigator, Verdict};

#[derive(Clone, Copy)]
pub struct Estimate {
    pub position: Vector3<f32>,
    pub attitude: UnitQuaternion<f32>,
    pub verdict: Option<Verdict>,
    /// Before this row's fix: the level distance from the truth, or else from the fix, and the longest radius of
    /// the ellipse that should hold it 95 % of the time.
    pub miss: Option<f32>,
    pub bound: f32,
}

#[derive(Clone, Default)]
pub struct Follower {
    /// It starts once there has been both a sample and a fix.
    pub navigator: Option<Navigator>,
    imu: Option<Imu>,
    first_fix: Option<Fix>,
    now: f64,
}

impl Follower {
    /// The estimate at each row, from the start on.
    pub fn follow(&mut self, rows: &[Row]) -> Result<Vec<Option<Estimate>>> {
        let step =
            |row: &Row| self.step(row).with_context(|| format!("the row on line {}", row.line));
        rows.iter().map(step).collect()
    }

    fn step(&mut self, row: &Row) -> Result<Option<Estimate>, Error> {
        // Times are subtracted in f64, since f32 holds a clock far less well than a time step.
        let dt = (row.t - std::mem::replace(&mut self.now, row.t)) as f32;
        // A row of another sensor keeps the last inertial sample.
        (self.imu, self.first_fix) = (row.imu.or(self.imu), row.fix.or(self.first_fix));
        let (Some(imu), Some(first_fix)) = (&self.imu, &self.first_fix) else { return Ok(None) };
        let (navigator, fix) = match &mut self.navigator {
            Some(navigator) => navigator.step(imu, dt).map(|()| (navigator, row.fix))?,
            waiting => (waiting.insert(Navigator::new(imu, first_fix)?), None),
        };

        row.wheel_speed.into_iter().for_each(|speed| navigator.roll(speed));

        let reference =
            row.truth.map(|truth| (truth, 0.0)).or(fix.map(|fix| (fix.position, fix.sd.x)));
        let miss = reference.map(|(there, _)| (there - navigator.position()).xy().norm());
        let bound = level_bound(navigator, reference.map_or(0.0, |(_, sd)| sd))?;
        let verdict = fix.map(|fix| navigator.fuse(&fix)).transpose()?;
        let (position, attitude) = (navigator.position(), navigator.attitude());
        Ok(Some(Estimate { position, attitude, verdict, miss, bound }))
    }
}

/// For the distance from a reference whose own error has the standard deviation `sd`.
fn level_bound(Navigator { filter, .. }: &Navigator, sd: f32) -> Result<f32, Error> {
    let region = filter.marginal(|x| x.position.xy())?.ellipsoid_holding(0.95)?;
    Ok(region.semi_axes().x.hypot(sd * region.radius()))
}
