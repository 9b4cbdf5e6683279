//! Attitude from a gyro, an accelerometer and, if there is one, a magnetometer.
//!
//! There are two filters, one after the other. [`Tilt`] finds which way is up, in a level frame whose heading is arbitrary.
//! [`Compass`] finds where north is in that frame. Nothing flows back, so no magnet can spoil the tilt.

mod compass;
mod tilt;

use condgauss::nalgebra::{RealField, UnitQuaternion, Vector3};
use condgauss::{Error, rotation_exp};

pub use compass::Compass;
pub use tilt::Tilt;

#[derive(Clone, Copy)]
pub struct Sample {
    /// The time since the last sample, in s.
    pub dt: f32,
    /// The mean rate of turn over that time, in rad/s.
    pub gyro: Vector3<f32>,
    /// The specific force, in m/s²: upwards at rest.
    pub accelerometer: Vector3<f32>,
    /// The magnetic field in µT, if there is a new reading.
    pub magnetometer: Option<Vector3<f32>>,
}

#[derive(Clone, Copy)]
pub struct Attitude {
    pub tilt: Tilt,
    compass: Compass,
    /// The last rate of turn, less the gyro's bias.
    rate: Vector3<f32>,
}

impl Attitude {
    /// Starts with the accelerometer pointing up.
    pub fn new(accelerometer: Vector3<f32>) -> Result<Self, Error> {
        Ok(Self {
            tilt: Tilt::new(accelerometer)?,
            compass: Compass::new()?,
            rate: Vector3::zeros(),
        })
    }

    /// Takes in a sample and returns the attitude. A corrupt sample is refused and changes nothing.
    pub fn step(&mut self, sample: &Sample) -> Result<UnitQuaternion<f32>, Error> {
        let mut new = *self;
        new.tilt.step(sample)?;
        // While the level frame is still being found, the field moves in it, and that would look like a magnet.
        if !new.tilt.is_known() {
            new.compass = Compass::new()?;
        }
        let x = new.tilt.filter.state();
        new.rate = sample.gyro - x.gyro_bias;
        new.compass.step(sample, &x.attitude, new.rate)?;
        *self = new;
        Ok(self.ahead(0.0))
    }

    /// The rotation from the body to east, north and up, `lead` seconds after the last sample. That makes up for a known delay
    /// in the sensor. Without a magnetometer the heading is arbitrary.
    pub fn ahead(&self, lead: f32) -> UnitQuaternion<f32> {
        self.compass.to_north()
            * self.tilt.filter.state().attitude
            * rotation_exp(&(self.rate * lead))
    }
}

/// The angle between the directions that two attitudes take for up, in degrees.
pub fn inclination_error(a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
    let [a, b] = [a, b].map(|attitude| attitude.inverse() * Vector3::z());
    RealField::atan2(a.cross(&b).norm(), a.dot(&b)).to_degrees()
}

/// The whole angle between two attitudes, in degrees.
pub fn whole_error(a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
    let turn = a * b.inverse();
    2.0 * RealField::atan2(turn.imag().norm(), turn.w.abs()).to_degrees()
}
