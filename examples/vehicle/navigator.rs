//! Starts the filter, and starts it again when its gate locks the fixes out.
//!
//! An extended filter needs a rough heading. Until the fixes show one, a linear filter follows them.

use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Angle, Covariance, Error, Gaussian, Measurement, constant_velocity};

use crate::common::fixes::Fix;
use crate::drive::Sample;
use crate::filter::{self, Car, Filter};
use crate::noise::{self, FIRST_SD, Noise};
use models::lock_out::LockOut;

/// The linear filter's white acceleration in m²/s³, and its first doubt of the velocity in m/s.
const ACCELERATION_DENSITY: f64 = 1.0;
const FIRST_VELOCITY_SD: f64 = 30.0;
/// The extended filter takes over once the heading is known to this many radians.
const HEADING_SD: f64 = 0.15;

#[derive(Clone)]
pub struct Navigator {
    mode: Mode,
    noise: Noise,
    lock_out: LockOut,
    pub rejected: usize,
    pub restarts: usize,
}

#[derive(Clone)]
enum Mode {
    NoFix,
    /// East, north and their velocities.
    Aligning(Box<Gaussian<4>>),
    Navigating(Box<Filter>),
}

impl Navigator {
    pub fn new() -> Result<Self, Error> {
        Ok(Self {
            mode: Mode::NoFix,
            noise: Noise::new()?,
            lock_out: LockOut::default(),
            rejected: 0,
            restarts: 0,
        })
    }

    /// Takes in a sample that comes `dt` seconds after the last.
    pub fn step(&mut self, dt: f64, sample: &Sample) -> Result<(), Error> {
        self.lock_out.wait(dt as f32);
        let accepted = match &mut self.mode {
            Mode::NoFix => return sample.fix.map_or(Ok(()), |fix| self.start(&fix)),
            Mode::Navigating(filter) => filter::step(filter, dt, sample, &self.noise)?,
            Mode::Aligning(track) => {
                let (f, q) = constant_velocity(dt, ACCELERATION_DENSITY)?;
                track.predict(&f, &q)?;
                let Some(fix) = sample.fix else { return Ok(()) };
                let r = noise::of_fix(&fix)?;
                let reading = Measurement::components([0, 1], fix.position, &r);
                track.update(&reading.gate(&self.noise.gate))?.is_accepted()
            }
        };
        sample.fix.map_or(Ok(()), |fix| self.judge(&fix, accepted))
    }

    /// `None` before the first fix.
    pub fn position(&self) -> Result<Option<Gaussian<2>>, Error> {
        match &self.mode {
            Mode::NoFix => Ok(None),
            Mode::Aligning(track) => track.marginal([0, 1]).map(Some),
            Mode::Navigating(filter) => filter.marginal(|x| x.position).map(Some),
        }
    }

    fn judge(&mut self, fix: &Fix, accepted: bool) -> Result<(), Error> {
        self.rejected += usize::from(!accepted);
        if self.lock_out.judge(accepted) {
            self.restarts += 1;
            return self.start(fix);
        }
        if accepted { self.hand_over() } else { Ok(()) }
    }

    fn start(&mut self, Fix { position, sd }: &Fix) -> Result<(), Error> {
        let sd = vector![*sd, *sd, FIRST_VELOCITY_SD, FIRST_VELOCITY_SD];
        let mean = vector![position.x, position.y, 0.0, 0.0];
        let track = Gaussian::from_covariance(mean, Covariance::from_std_devs(sd)?)?;
        // What the filter had learnt may be what locked it out.
        (self.mode, self.lock_out) = (Mode::Aligning(track.into()), LockOut::default());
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
            let (position, heading) = (vector![east, north], Angle(vn.atan2(ve)));
            let car = Car { position, heading, speed, wheel_scale: 1.0, ..Car::default() };
            let mut filter = Filter::new(car, Covariance::from_std_devs(FIRST_SD.into())?)?;
            let fresh = track.covariance().through(&to_polar)?;
            filter.reinitialise(car, |x| x.position.push(x.heading).push(x.speed), &fresh)?;
            self.mode = Mode::Navigating(filter.into());
        }
        Ok(())
    }
}
