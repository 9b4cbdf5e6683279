//! What the navigator is told, and how far it believes that. The figures suit a consumer IMU in a car.

use condgauss::nalgebra::{self, Vector2, Vector3, Vector4, vector};
use condgauss::{Covariance, Error};

use super::filter::Step;

/// The means over the time since the last sample.
#[derive(Clone, Copy, Default)]
pub struct Imu {
    /// The rate of turn, in rad/s.
    pub gyro: Vector3<f32>,
    /// The specific force, in m/s²: upwards at rest.
    pub force: Vector3<f32>,
}

/// In m, from an origin within some kilometres.
#[derive(Clone, Copy)]
pub struct Fix {
    pub position: Vector3<f32>,
    pub sd: Vector3<f32>,
    pub has_height: bool,
    /// To the east and the north in m/s, if the receiver measures that.
    pub velocity: Option<Vector2<f32>>,
}

pub type Noise = Covariance<20, f32>;

pub const GRAVITY: Vector3<f32> = vector![0.0, 0.0, 9.81];

/// The standard deviations at the start. The first fix gives the position's. The tilt's allows for a car that is speeding up.
pub const FIRST_SD: Step<f32> = Step {
    position: vector![0.0, 0.0, 0.0],
    velocity: vector![30.0, 30.0, 3.0],
    attitude: vector![0.2, 0.2, 0.01],
    force_bias: vector![0.1, 0.1, 0.2],
    gyro_bias: vector![0.01, 0.01, 0.01],
    mounting: vector![0.1, 0.1],
    reach: 1.0,
    delay: 0.1,
    wheel_error: 0.02,
};
/// The standard deviations that are added over one second.
pub const DRIFT_SD: Step<f32> = Step {
    position: vector![0.02, 0.02, 0.02],
    velocity: vector![0.04, 0.04, 0.015],
    attitude: vector![3e-3, 3e-3, 1e-3],
    force_bias: vector![5e-3, 5e-3, 1e-3],
    gyro_bias: vector![1e-5, 1e-5, 1e-5],
    mounting: vector![1e-4, 1e-4],
    reach: 0.0,
    delay: 1e-4,
    wheel_error: 1e-4,
};
/// Until the heading is known, the level accelerations are noise that adds this many m/s over one second.
pub const UNALIGNED_DRIFT_SD: f32 = 1.0;

/// The rear axle's speed ahead as the wheels read it, and its speeds to the left and upwards, in m/s.
pub const ROLLING_SD: Vector3<f32> = vector![0.1, 0.07, 0.2];
/// The rate of climb, in m/s.
pub const CLIMB_SD: f32 = 3.0;
/// The error of the receiver's velocity in m/s, and how far its time may be from the fix's in s.
pub const VELOCITY_SD: f32 = 0.2;
pub const VELOCITY_LAG: f32 = 0.1;
/// At a standstill: the velocity in m/s, and one reading of the yaw gyro in rad/s.
pub const STILL_SD: Vector4<f32> = vector![0.02, 0.02, 0.02, 0.002];
/// The largest NIS of a fix, and of an aid. Real errors have long tails, so these are wide.
pub const FIX_GATE: f32 = 100.0;
pub const AID_GATE: f32 = 30.0;

pub fn spread(sd: Step<f32>) -> Result<Noise, Error> {
    Covariance::from_std_devs(sd.into())
}
