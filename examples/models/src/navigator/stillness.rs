//! Tells from the IMU alone whether the car may be standing.

use condgauss::nalgebra::Vector3;

use super::sensors::Imu;

/// The time over which the readings are averaged, in s.
const MEMORY: f32 = 0.25;
/// An idling car shakes by less than this in m/s², and turns by less than this in rad/s.
const SHAKE: f32 = 0.12;
const TURN: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Stillness {
    pub mean_force: Vector3<f32>,
    /// The mean square of the force about its mean.
    shake: f32,
    is_turning: bool,
}

impl Stillness {
    /// It takes about a second to find that nothing moves.
    pub fn new(imu: &Imu) -> Self {
        Self { mean_force: imu.force, shake: 1.0, is_turning: true }
    }

    pub fn take(&mut self, imu: &Imu, dt: f32) {
        let (share, jolt) = (dt / (dt + MEMORY), imu.force - self.mean_force);
        self.mean_force += jolt * share;
        self.shake += (jolt.norm_squared() - self.shake) * share;
        self.is_turning = imu.gyro.z.abs() > TURN;
    }

    pub fn is_quiet(&self) -> bool {
        self.shake < SHAKE * SHAKE && !self.is_turning
    }
}
