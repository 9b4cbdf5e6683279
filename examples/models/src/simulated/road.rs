//! A stand-in for a car's IMU and receiver: parked for ten seconds, and then on a winding, hilly loop.

use condgauss::nalgebra::{self, Vector3, vector};
use condgauss::{Manifold, rotation_exp, sin_cos};

use crate::navigator::filter::State;
use crate::navigator::sensors::{GRAVITY, Imu};

pub const DT: f32 = 0.02;

/// The truth that a navigator should find.
pub struct Car {
    pub state: State<f32>,
    heading: f32,
    /// The metres driven, and the time since the start.
    distance: f32,
    steps: u32,
}

impl Car {
    pub fn parked(heading: f32) -> Self {
        let (force_bias, gyro_bias) = (vector![0.05, -0.08, 0.12], vector![2e-3, -1e-3, 3e-3]);
        let attitude = rotation_exp(&(Vector3::z() * heading));
        let state = State { delay: 0.05, attitude, force_bias, gyro_bias, ..State::default() };
        Self { state, heading, distance: 0.0, steps: 0 }
    }

    pub fn time(&self) -> f32 {
        self.steps as f32 * DT
    }

    /// The speed that the driver wants now.
    pub fn cruise(&self) -> f32 {
        let t = (self.time() - 10.0).max(0.0);
        (1.5 * t).min(8.0 + 2.5 * wave(0.25 * t))
    }

    /// Moves on by `DT`, to this velocity in the body's frame, and returns what the IMU reads.
    pub fn drive(&mut self, velocity: Vector3<f32>) -> Imu {
        let (old, run) = (self.state, velocity.x * DT);
        (self.distance, self.steps) = (self.distance + run, self.steps + 1);
        self.heading += (0.007 + 0.022 * wave(0.03 * self.distance)) * run;
        let tilt =
            vector![0.03 * wave(0.1 * self.distance), 0.05 * wave(0.04 * self.distance), 0.0];
        let attitude = rotation_exp(&(Vector3::z() * self.heading)) * rotation_exp(&tilt);
        let velocity = attitude * velocity;
        let position = old.position + (old.velocity + velocity) * (DT / 2.0);
        self.state = State { position, velocity, attitude, ..old };

        let turn = attitude.minus(&old.attitude);
        let to_body = old.attitude.plus(&(turn / 2.0)).inverse();
        let force = to_body * ((velocity - old.velocity) / DT + GRAVITY);
        Imu { gyro: to_body * turn / DT + old.gyro_bias, force: force + old.force_bias }
    }

    /// Where the receiver finds the car, whose IMU lags.
    pub fn position(&self) -> Vector3<f32> {
        self.state.position + self.state.velocity * self.state.delay
    }
}

fn wave(phase: f32) -> f32 {
    sin_cos(phase).0
}
