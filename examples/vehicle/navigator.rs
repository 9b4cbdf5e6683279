//! Starts the filter, and starts it again when its gate locks the fixes out.
//!
//! An extended filter needs a rough heading. Until the fixes show one, a linear filter follows them.

use condgauss::nalgebra::{self, Vector2, matrix, vector};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement, constant_velocity};

use crate::drive::{Fix, Sample};
use crate::filter::Filter;

/// The share of good readings that a gate lets through.
const GATE: f64 = 0.999_999;
/// So many fixes rejected in a row, over so many seconds, put the fault with the filter.
const LOCK_OUT: (usize, f64) = (3, 2.0);
/// The linear filter's white acceleration in m²/s³, and its first doubt of the velocity in m/s.
const ACCELERATION_DENSITY: f64 = 1.0;
const FIRST_VELOCITY_SD: f64 = 30.0;
/// The extended filter takes over once the heading is known to this many radians.
const HEADING_SD: f64 = 0.15;

#[derive(Clone)]
pub struct Navigator {
    filter: Filter,
    mode: Mode,
    gates: (Gate<2>, Gate<1>),
    /// How many fixes have been rejected since the last good one, and when the first was.
    run: Option<(usize, f64)>,
    pub rejected: usize,
    pub restarts: usize,
}

#[derive(Clone)]
enum Mode {
    NoFix,
    /// East, north and their velocities.
    Aligning(Box<Gaussian<4>>),
    Navigating,
}

impl Navigator {
    pub fn new() -> Result<Self, Error> {
        let (filter, gates) =
            (Filter::new()?, (Gate::probability(GATE)?, Gate::probability(GATE)?));
        Ok(Self { filter, mode: Mode::NoFix, gates, run: None, rejected: 0, restarts: 0 })
    }

    /// Takes in a sample that comes `dt` seconds after the last.
    pub fn step(&mut self, dt: f64, sample: &Sample) -> Result<(), Error> {
        match &mut self.mode {
            Mode::NoFix => {}
            Mode::Aligning(track) => {
                let (f, q) = constant_velocity(dt, ACCELERATION_DENSITY)?;
                track.predict(&f, &q)?;
            }
            Mode::Navigating => {
                self.filter.predict(dt, &sample.imu)?;
                if let Some(speed) = sample.wheel_speed {
                    self.filter.fuse_wheel_speed(speed, &self.gates.1)?;
                }
            }
        }
        sample.fix.as_ref().map_or(Ok(()), |fix| self.fuse(sample.t, fix))
    }

    /// `None` before the first fix.
    pub fn position(&self) -> Result<Option<Gaussian<2>>, Error> {
        match &self.mode {
            Mode::NoFix => Ok(None),
            Mode::Aligning(track) => track.marginal([0, 1]).map(Some),
            Mode::Navigating => self.filter.0.marginal([0, 1]).map(Some),
        }
    }

    fn fuse(&mut self, t: f64, fix: &Fix) -> Result<(), Error> {
        let accepted = match &mut self.mode {
            Mode::NoFix => return self.start(fix),
            Mode::Navigating => self.filter.fuse_fix(fix, &self.gates.0)?,
            Mode::Aligning(track) => {
                let r = Covariance::from_std_devs(Vector2::repeat(fix.sd))?;
                let reading = Measurement::components([0, 1], fix.position, &r).gate(&self.gates.0);
                track.update(&reading)?.is_accepted()
            }
        };
        if accepted {
            self.run = None;
            return self.hand_over();
        }
        self.rejected += 1;
        let (count, since) = self.run.get_or_insert((0, t));
        *count += 1;
        if *count >= LOCK_OUT.0 && t - *since >= LOCK_OUT.1 {
            self.restarts += 1;
            self.start(fix)?;
        }
        Ok(())
    }

    fn start(&mut self, Fix { position, sd }: &Fix) -> Result<(), Error> {
        let sd = vector![*sd, *sd, FIRST_VELOCITY_SD, FIRST_VELOCITY_SD];
        let mean = vector![position.x, position.y, 0.0, 0.0];
        let track = Gaussian::from_covariance(mean, Covariance::from_std_devs(sd)?)?;
        // What the filter had learnt may be what locked it out.
        (self.filter, self.mode, self.run) = (Filter::new()?, Mode::Aligning(track.into()), None);
        Ok(())
    }

    fn hand_over(&mut self) -> Result<(), Error> {
        let Mode::Aligning(track) = &self.mode else { return Ok(()) };
        let [east, north, ve, vn] = (*track.mean()).into();
        let speed = ve.hypot(vn);
        if track.covariance().std_devs()[2] < HEADING_SD * speed {
            let (cos, sin) = (ve / speed, vn / speed);
            let to_polar = matrix![
                1.0, 0.0, 0.0, 0.0;
                0.0, 1.0, 0.0, 0.0;
                0.0, 0.0, -sin / speed, cos / speed;
                0.0, 0.0, cos, sin
            ];
            let mean = vector![east, north, vn.atan2(ve), speed];
            let fresh = Gaussian::from_covariance(mean, track.covariance().through(&to_polar)?)?;
            self.filter.0.reinitialise([0, 1, 2, 3], &fresh)?;
            self.mode = Mode::Navigating;
        }
        Ok(())
    }
}
