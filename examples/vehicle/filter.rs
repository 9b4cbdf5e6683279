//! An extended Kalman filter for a car. The state is east, north, heading (left of east), speed,
//! pitch (nose up), the biases of the yaw and pitch gyros, and the scale of the wheel speed.

use condgauss::nalgebra::{self, SMatrix, Vector2, matrix, vector};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement, Motion};

use crate::drive::{Fix, Imu};

const GRAVITY: f64 = 9.81;
/// In m, m, rad, m/s, rad, rad/s, rad/s and 1: at the start, and added over one second.
const FIRST_SD: [f64; 8] = [1.0, 1.0, 1.0, 1.0, 0.1, 0.01, 0.01, 0.03];
const DRIFT_SD: [f64; 8] = [0.05, 0.05, 0.005, 0.1, 0.015, 1e-4, 1e-4, 1e-4];
/// With no accelerometer, the pitch stands for all acceleration: its drift, and how fast it fades.
const UNAIDED: (f64, f64) = (0.06, 0.3);
/// The noise of the wheel speed, in m/s.
const WHEEL_SD: f64 = 0.3;

#[derive(Clone, Copy)]
pub struct Filter(pub Gaussian<8>);

impl Filter {
    pub fn new() -> Result<Self, Error> {
        let mean = vector![0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
        Gaussian::from_covariance(mean, Covariance::from_std_devs(FIRST_SD.into())?).map(Self)
    }

    pub fn predict(&mut self, dt: f64, imu: &Imu) -> Result<(), Error> {
        let [_, _, heading, speed, pitch, yaw_bias, pitch_bias, _] = (*self.0.mean()).into();
        let (turn, push) = (imu.yaw_rate - yaw_bias, imu.forward.unwrap_or(0.0) - GRAVITY * pitch);
        let (mut f, mut drift, mut climb) = (SMatrix::<f64, 8, 8>::identity(), DRIFT_SD, 0.0);
        if imu.forward.is_none() {
            (drift[4], climb, f[(4, 4)]) = (UNAIDED.0, -UNAIDED.1 * pitch, 1.0 - UNAIDED.1 * dt);
        } else if let Some(rate) = imu.pitch_rate {
            (climb, f[(4, 6)]) = (rate - pitch_bias, -dt);
        }
        let ((sin, cos), v) = ((heading + turn * dt / 2.0).sin_cos(), speed + push * dt / 2.0);
        let rates = vector![v * cos, v * sin, turn, push, climb, 0.0, 0.0, 0.0];

        f.fixed_view_mut::<2, 2>(0, 2).copy_from(&(matrix![-v * sin, cos; v * cos, sin] * dt));
        (f[(2, 5)], f[(3, 4)]) = (-dt, -GRAVITY * dt);
        let q = Covariance::from_std_devs(drift.into())?.scaled(dt)?;
        self.0.advance(&Motion::incremental(&f, rates * dt, &q))
    }

    /// Tells whether the fix passed the gate.
    pub fn fuse_fix(&mut self, fix: &Fix, gate: &Gate<2>) -> Result<bool, Error> {
        let r = Covariance::from_std_devs(Vector2::repeat(fix.sd))?;
        let reading = Measurement::components([0, 1], fix.position, &r).gate(gate);
        Ok(self.0.update(&reading)?.is_accepted())
    }

    pub fn fuse_wheel_speed(&mut self, z: f64, gate: &Gate<1>) -> Result<bool, Error> {
        let (speed, scale) = (self.0.mean()[3], self.0.mean()[7]);
        // A wheel does not tell forwards from backwards.
        let h = matrix![0.0, 0.0, 0.0, scale * speed.signum(), 0.0, 0.0, 0.0, speed.abs()];
        let (y, r) = (z.abs() - scale * speed.abs(), Covariance::from_std_devs(vector![WHEEL_SD])?);
        Ok(self.0.update(&Measurement::extended(&h, vector![y], &r).gate(gate))?.is_accepted())
    }
}
