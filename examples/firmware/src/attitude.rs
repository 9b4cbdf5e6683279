//! An error-state Kalman filter for attitude, from a gyro and an accelerometer. The desktop example
//! `attitude` runs this same file.
//!
//! The accelerometer is never taken for gravity. It is integrated to a horizontal velocity, which a
//! wrong tilt makes run away, and the filter is told that the velocity stays near zero. That holds
//! for a hand, a limb or a hovering craft, but not for a vehicle in a long turn. Nothing corrects
//! the heading, which starts arbitrary and drifts.

use condgauss::nalgebra::{self, SMatrix, SVector, UnitQuaternion, Vector2, Vector3, vector};
use condgauss::{Covariance, Error, Gaussian, Measurement, Motion};

/// For the velocity east and north in m/s, the tilt about east and north in rad, and the error of
/// the gyro's bias in rad/s: the standard deviation at the start, and that added over one second.
const FIRST_SD: [f32; 7] = [1.0, 1.0, 0.3, 0.3, 0.01, 0.01, 0.01];
const DRIFT_SD: [f32; 7] = [2e-3, 2e-3, 1.2e-3, 1.2e-3, 1.5e-4, 1.5e-4, 1.5e-4];
/// How far the velocity, averaged over one second, is from zero, in m/s.
const VELOCITY_SD: f32 = 0.12;
/// How long the sensor's own filters delay its readings, in s. Measure it for your sensor.
pub const DELAY: f32 = 0.0024;

#[derive(Clone, Copy)]
pub struct Sample {
    /// The time since the last sample, in s.
    pub dt: f32,
    /// The mean rate of turn over that time, in rad/s.
    pub gyro: Vector3<f32>,
    /// The specific force, in m/s²: upwards at rest.
    pub accelerometer: Vector3<f32>,
}

#[derive(Clone, Copy)]
pub struct Attitude {
    /// From the body to (east, north, up).
    nominal: UnitQuaternion<f32>,
    pub gyro_bias: Vector3<f32>,
    error: Gaussian<7, f32>,
}

impl Attitude {
    /// Starts with the accelerometer pointing up.
    pub fn new(accelerometer: Vector3<f32>) -> Result<Self, Error> {
        let upside_down = || UnitQuaternion::from_scaled_axis(Vector3::x() * core::f32::consts::PI);
        let level = UnitQuaternion::rotation_between(&accelerometer, &Vector3::z());
        let spread = Covariance::from_std_devs(FIRST_SD.into())?;
        Ok(Self {
            nominal: level.unwrap_or_else(upside_down),
            gyro_bias: Vector3::zeros(),
            error: Gaussian::from_covariance(SVector::zeros(), spread)?,
        })
    }

    /// Takes in a sample and returns the attitude. A corrupt sample is refused and changes nothing.
    pub fn step(&mut self, sample: &Sample) -> Result<UnitQuaternion<f32>, Error> {
        let (dt, rate) = (sample.dt, sample.gyro - self.gyro_bias);
        let turned = self.nominal * UnitQuaternion::from_scaled_axis(rate * dt);
        let to_world = turned.to_rotation_matrix().into_inner();
        let force = to_world * sample.accelerometer;

        // Each state comes before those that drive it, so F is upper triangular.
        let mut f = SMatrix::<f32, 7, 7>::identity();
        (f[(0, 3)], f[(1, 2)]) = (force.z * dt, -force.z * dt);
        f.fixed_view_mut::<2, 3>(2, 4).copy_from(&(to_world.fixed_rows::<2>(0) * -dt));
        let change = vector![force.x, force.y, 0.0, 0.0, 0.0, 0.0, 0.0] * dt;
        let q = Covariance::from_variances(SVector::from(DRIFT_SD.map(|sd| sd * sd * dt)))?;
        let mut error = self.error;
        error.advance(&Motion::incremental(&f, change, &q))?;
        if dt > 0.0 {
            let r = Covariance::from_variances(Vector2::repeat(VELOCITY_SD * VELOCITY_SD / dt))?;
            error.update(&Measurement::components([0, 1], Vector2::zeros(), &r))?;
        }

        // The errors go into the nominal state. They are so small that the reset's Jacobian is I.
        let [ve, vn, east, north, x, y, z] = (*error.mean()).into();
        error.set_mean(vector![ve, vn, 0.0, 0.0, 0.0, 0.0, 0.0])?;
        let mut nominal = UnitQuaternion::from_scaled_axis(vector![east, north, 0.0]) * turned;
        nominal.renormalize_fast();
        *self = Self { nominal, gyro_bias: self.gyro_bias + vector![x, y, z], error };
        Ok(nominal * UnitQuaternion::from_scaled_axis(rate * DELAY))
    }
}

/// The angle between the directions that two attitudes take for up, in degrees.
pub fn inclination_error(a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
    let [a, b] = [a, b].map(|attitude| attitude.inverse() * Vector3::z());
    nalgebra::RealField::atan2(a.cross(&b).norm(), a.dot(&b)).to_degrees()
}
