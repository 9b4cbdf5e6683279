//! A constant-velocity filter on the state (east, north, ve, vn).
//!
//! Positions come before velocities so that F is upper triangular, which is the fast case.

use condgauss::nalgebra::{self, Matrix4, Vector2, Vector4, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Innovation, Measurement};

/// The time between fixes, in s.
pub const DT: f32 = 0.25;
/// The standard deviation of the acceleration over one step, in m/s².
const ACCELERATION_SD: f32 = 0.5;
/// The standard deviation of a fix, in m.
const FIX_SD: f32 = 0.3;

const F: Matrix4<f32> = matrix![
    1.0, 0.0, DT, 0.0;
    0.0, 1.0, 0.0, DT;
    0.0, 0.0, 1.0, 0.0;
    0.0, 0.0, 0.0, 1.0
];

pub struct Tracker {
    pub state: Gaussian<4, f32>,
    // Checked and factored once, here, and not in the loop.
    q: Covariance<4, f32>,
    r: Covariance<2, f32>,
}

impl Tracker {
    pub fn new() -> Result<Self, Error> {
        let prior = Covariance::from_std_devs(vector![100.0, 100.0, 10.0, 10.0])?;
        // How an acceleration along each axis moves the state in one step.
        let g = matrix![DT * DT / 2.0, 0.0; 0.0, DT * DT / 2.0; DT, 0.0; 0.0, DT];
        Ok(Self {
            state: Gaussian::from_covariance(Vector4::zeros(), prior)?,
            q: Covariance::from_factor(g * ACCELERATION_SD)?,
            r: Covariance::from_std_devs(Vector2::repeat(FIX_SD))?,
        })
    }

    pub fn predict(&mut self) -> Result<(), Error> {
        self.state.predict(&F, &self.q)
    }

    pub fn fuse(&mut self, fix: Vector2<f32>) -> Result<Innovation<2, f32>, Error> {
        self.state.update(&Measurement::components([0, 1], fix, &self.r))
    }
}
