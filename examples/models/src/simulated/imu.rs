//! A stand-in for the inertial sensor: a body that is waved about, read by a gyro with a bias and a
//! magnetometer that lags.

use condgauss::nalgebra::{self, ComplexField, UnitQuaternion, Vector3, vector};

use crate::attitude::Sample;

pub const DT: f32 = 0.01;
pub const GYRO_BIAS: Vector3<f32> = vector![0.004, -0.003, 0.005];

pub fn true_attitude(step: u32) -> UnitQuaternion<f32> {
    attitude_at(step as f32 * DT)
}

pub fn sample(step: u32) -> Sample {
    let t = step as f32 * DT;
    let (before, now) = (attitude_at(t - DT), attitude_at(t));
    let shaking = vector![3.0 * wave(5.0 * t), 2.0 * wave(7.0 * t), wave(4.0 * t)];
    Sample {
        dt: DT,
        gyro: (before.inverse() * now).scaled_axis() / DT + GYRO_BIAS,
        accelerometer: now.inverse() * (shaking + Vector3::z() * 9.81),
        magnetometer: Some(attitude_at(t - 0.01).inverse() * vector![0.0, 20.0, -44.0]),
    }
}

fn attitude_at(t: f32) -> UnitQuaternion<f32> {
    UnitQuaternion::from_euler_angles(0.3 + wave(0.9 * t), 0.7 * wave(0.5 * t), 2.0 * wave(0.2 * t))
}

fn wave(phase: f32) -> f32 {
    ComplexField::sin(phase)
}
