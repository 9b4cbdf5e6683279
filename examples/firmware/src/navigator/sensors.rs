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
}

pub type Noise = Covariance<15, f32>;

pub const GRAVITY: Vector3<f32> = vector![0.0, 0.0, 9.81];
/// How long the IMU's readings lag the fixes, in s. Measure it for your own.
pub const IMU_DELAY: f32 = 0.083;

/// For each field, the standard deviation of its two level components and of the upright one: at the start,
/// and added over one second. The units are m, m/s, rad, m/s² and rad/s. The first fix gives the
/// position's.
pub const FIRST_SD: [[f32; 2]; 5] =
    [[0.0, 0.0], [30.0, 3.0], [0.1, 0.01], [0.1, 0.2], [0.01, 0.01]];
pub const DRIFT_SD: [[f32; 2]; 5] =
    [[0.02, 0.02], [0.04, 0.015], [3e-3, 1e-3], [5e-3, 1e-3], [1e-5, 1e-5]];
/// Until the heading is known, the level accelerations are noise that adds this many m/s over one second.
pub const UNALIGNED_DRIFT_SD: f32 = 1.0;

/// The speeds to the left and upwards, in m/s.
pub const SLIP_SD: Vector2<f32> = vector![0.07, 0.2];
/// At a standstill: the velocity in m/s, and one reading of the yaw gyro in rad/s.
pub const STILL_SD: Vector4<f32> = vector![0.02, 0.02, 0.02, 0.002];
/// The largest NIS of a fix, and of an aid. Real errors have long tails, so these are wide.
pub const FIX_GATE: f32 = 100.0;
pub const AID_GATE: f32 = 30.0;

pub fn spread(sd: [[f32; 2]; 5]) -> Result<Noise, Error> {
    let [position, velocity, attitude, force_bias, gyro_bias] =
        sd.map(|[level, up]| vector![level, level, up]);
    Covariance::from_std_devs(Step { position, velocity, attitude, force_bias, gyro_bias }.into())
}
