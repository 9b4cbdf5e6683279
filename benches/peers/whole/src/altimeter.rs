//! A small filter: altitude, speed, acceleration and the accelerometer's bias, with a varying time step.

use condgauss::nalgebra::{self, matrix};

use crate::Matrix;

pub const DT: f32 = 0.01;
/// The density of the jerk, and what a step adds to the variance of the bias.
pub const JERK: f32 = 100.0;
pub const WALK: f32 = 2e-4;
pub const PRIOR_SD: [f32; 4] = [1.0, 0.1, 1.0, 0.3];
pub const ACCELEROMETER: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
pub const BAROMETER: [f32; 4] = [1.0, 0.0, 0.0, 0.0];

/// F and Q, for the filters that have no helper to make them.
pub fn motion(dt: f32, walk: f32) -> (Matrix<4, 4>, Matrix<4, 4>) {
    let (t2, t3, q) = (dt * dt, dt * dt * dt, JERK * dt);
    let f =
        matrix![1.0, dt, t2 * 0.5, 0.0; 0.0, 1.0, dt, 0.0; 0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 0.0, 1.0];
    let (a, b, c) = (q * t3 * 0.125, q * t2 * (1.0 / 6.0), q * dt * 0.5);
    (f, matrix![q * t2 * t2 * 0.05, a, b, 0.0; a, b + b, c, 0.0; b, c, q, 0.0; 0.0, 0.0, 0.0, walk])
}
