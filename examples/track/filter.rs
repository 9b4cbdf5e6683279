//! The Kalman filter: constant velocity in a plane, on the state (east, north, ve, vn).

use condgauss::nalgebra::{self, SVector, convert, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Innovation, Measurement, Real};

/// The density of the white acceleration on each axis, in m²/s³.
const ACCELERATION_DENSITY: f64 = 2.0;
/// How little is known of the velocity at the first fix, in m/s.
const FIRST_VELOCITY_SD: f64 = 10.0;

pub struct Tracker<T: Real> {
    pub state: Gaussian<4, T>,
    fix_noise: Covariance<2, T>,
}

impl<T: Real> Tracker<T> {
    /// Starts at rest at the first fix.
    pub fn new(fix: SVector<T, 2>, fix_sd: T) -> Result<Self, Error> {
        let velocity_sd = convert(FIRST_VELOCITY_SD);
        let spread = Covariance::from_std_devs(vector![fix_sd, fix_sd, velocity_sd, velocity_sd])?;
        Ok(Self {
            state: Gaussian::from_covariance(vector![fix.x, fix.y, T::zero(), T::zero()], spread)?,
            fix_noise: Covariance::from_std_devs(vector![fix_sd, fix_sd])?,
        })
    }

    /// Takes in a fix that comes `dt` seconds after the last.
    pub fn step(&mut self, dt: T, fix: SVector<T, 2>) -> Result<Innovation<2, T>, Error> {
        let (o, l) = (T::zero(), T::one());
        let f = matrix![
            l, o, dt, o;
            o, l, o, dt;
            o, o, l, o;
            o, o, o, l
        ];
        let (pp, pv) = (dt * dt * dt / convert(3.0), dt * dt / convert(2.0));
        let q = matrix![
            pp, o, pv, o;
            o, pp, o, pv;
            pv, o, dt, o;
            o, pv, o, dt
        ];
        self.state.predict(&f, &Covariance::new(q)?.scaled(convert(ACCELERATION_DENSITY))?)?;

        let h = matrix![l, o, o, o; o, l, o, o];
        self.state.update(&Measurement::linear(&h, fix, &self.fix_noise))
    }
}
