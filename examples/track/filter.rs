//! The Kalman filter and smoother: constant velocity in a plane, on the state (east, north, ve, vn).

use condgauss::nalgebra::{self, SVector, convert, vector};
use condgauss::{
    Covariance, Error, Gaussian, Innovation, Measurement, Motion, Mvn, Real, constant_velocity,
};

/// The density of the white acceleration on each axis, in m²/s³.
const ACCELERATION_DENSITY: f64 = 2.0;
/// How little is known of the velocity at the first fix, in m/s.
const FIRST_VELOCITY_SD: f64 = 10.0;

pub struct Tracker<T: Real> {
    pub state: Gaussian<4, T>,
    fix_noise: Covariance<2, T>,
    steps: Vec<Mvn<4, 4, T>>,
}

impl<T: Real> Tracker<T> {
    /// Starts at rest at the first fix.
    pub fn new(fix: SVector<T, 2>, fix_sd: T) -> Result<Self, Error> {
        let velocity_sd = convert(FIRST_VELOCITY_SD);
        let spread = Covariance::from_std_devs(vector![fix_sd, fix_sd, velocity_sd, velocity_sd])?;
        Ok(Self {
            state: Gaussian::from_covariance(vector![fix.x, fix.y, T::zero(), T::zero()], spread)?,
            fix_noise: Covariance::from_std_devs(vector![fix_sd, fix_sd])?,
            steps: Vec::new(),
        })
    }

    /// Takes in a fix that comes `dt` seconds after the last.
    pub fn step(&mut self, dt: T, fix: SVector<T, 2>) -> Result<Innovation<2, T>, Error> {
        let (f, q) = constant_velocity(dt, convert(ACCELERATION_DENSITY))?;
        self.steps.push(self.state.advance_recorded(&Motion::linear(&f, &q))?);
        self.state.update(&Measurement::components([0, 1], fix, &self.fix_noise))
    }

    /// The state at each fix so far, given all of them.
    pub fn smoothed(&self) -> Result<Vec<Gaussian<4, T>>, Error> {
        let mut states = self.state.smooth(&self.steps).collect::<Result<Vec<_>, _>>()?;
        states.reverse();
        Ok(states)
    }
}
