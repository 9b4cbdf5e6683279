//! How far the filter believes its model and its sensors.

use condgauss::nalgebra::{self, Vector2, vector};
use condgauss::{Covariance, Error, Gate};

use crate::common::fixes::Fix;
use crate::drive::Imu;
use crate::filter::Step;

pub const GRAVITY: f64 = 9.81;
/// With no accelerometer, the pitch stands for all acceleration. It then fades at this rate in 1/s, and
/// drifts by this many radians over one second.
pub const FADING: f64 = 0.3;
const UNAIDED_PITCH_SD: f64 = 0.06;
/// The share of good readings that a gate lets through.
const GATE: f64 = 0.999_999;

/// In m, rad, m/s and rad/s: the standard deviations at the start, and those added over one second.
pub const FIRST_SD: Step<f64> = Step {
    position: vector![1.0, 1.0],
    heading: 1.0,
    speed: 1.0,
    pitch: 0.1,
    yaw_bias: 0.01,
    pitch_bias: 0.01,
    wheel_scale: 0.03,
};
const DRIFT_SD: Step<f64> = Step {
    position: vector![0.05, 0.05],
    heading: 0.005,
    speed: 0.1,
    pitch: 0.015,
    yaw_bias: 1e-4,
    pitch_bias: 1e-4,
    wheel_scale: 1e-4,
};
/// The noise of the wheel speed, in m/s.
const WHEEL_SD: f64 = 0.3;

/// What is built once.
#[derive(Clone)]
pub struct Noise {
    /// For the fixes.
    pub gate: Gate<2>,
    pub wheel: Covariance<1>,
    pub wheel_gate: Gate<1>,
}

impl Noise {
    pub fn new() -> Result<Self, Error> {
        let wheel = Covariance::from_std_devs(vector![WHEEL_SD])?;
        Ok(Self { gate: Gate::probability(GATE)?, wheel, wheel_gate: Gate::probability(GATE)? })
    }
}

/// The noise of one second.
pub fn drift(imu: &Imu) -> Result<Covariance<8>, Error> {
    let pitch = if imu.forward.is_some() { DRIFT_SD.pitch } else { UNAIDED_PITCH_SD };
    Covariance::from_std_devs(Step { pitch, ..DRIFT_SD }.into())
}

pub fn of_fix(fix: &Fix) -> Result<Covariance<2>, Error> {
    Covariance::from_std_devs(Vector2::repeat(fix.sd))
}
