//! An error-state Kalman filter for attitude, from a gyro and an accelerometer. The desktop example
//! `attitude` runs this same file.
//!
//! The accelerometer is never taken for gravity. It is integrated to a horizontal velocity, which a
//! wrong tilt makes run away, and the filter is told that the velocity stays near zero. That holds
//! for a hand, a limb or a hovering craft, but not for a vehicle in a long turn. Nothing corrects
//! the heading, which starts arbitrary and drifts.

use condgauss::nalgebra::{self, UnitQuaternion, Vector2, Vector3, vector};
use condgauss::{Covariance, Dual, Error, ErrorState, Measurement, Motion, manifold, rotation_exp};

manifold! {
    /// Each field comes before those that drive it, so F is upper triangular.
    pub struct State<T>, Step {
        /// East and north, in m/s.
        velocity: Vector2<T>,
        /// From the body to (east, north, up).
        attitude: UnitQuaternion<T>,
        /// In rad/s.
        pub gyro_bias: Vector3<T>,
    }
}
type X = State<Dual<1, f32>>;

/// The standard deviations at the start, and those added over one second. Nothing depends on the heading.
const FIRST_SD: Step<f32> = Step {
    velocity: vector![1.0, 1.0],
    attitude: vector![0.3, 0.3, 1e-3],
    gyro_bias: vector![0.01, 0.01, 0.01],
};
const DRIFT_SD: Step<f32> = Step {
    velocity: vector![2e-3, 2e-3],
    attitude: vector![1.2e-3, 1.2e-3, 1.2e-3],
    gyro_bias: vector![1.5e-4, 1.5e-4, 1.5e-4],
};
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
pub struct Attitude(pub ErrorState<State<f32>, 8, f32>);

impl Attitude {
    /// Starts with the accelerometer pointing up.
    pub fn new(accelerometer: Vector3<f32>) -> Result<Self, Error> {
        let upside_down = || rotation_exp(&(Vector3::x() * core::f32::consts::PI));
        let level = UnitQuaternion::rotation_between(&accelerometer, &Vector3::z());
        let state = State { attitude: level.unwrap_or_else(upside_down), ..State::default() };
        ErrorState::new(state, Covariance::from_std_devs(FIRST_SD.into())?).map(Self)
    }

    /// Takes in a sample and returns the attitude. A corrupt sample is refused and changes nothing.
    pub fn step(
        &mut self,
        &Sample { dt, gyro, accelerometer }: &Sample,
    ) -> Result<UnitQuaternion<f32>, Error> {
        // The force is read at the end of the step, when the body has turned by this much.
        let force = rotation_exp(&((gyro - self.0.state().gyro_bias) * dt)) * accelerometer;
        let change = |x: &X| Step {
            velocity: (x.attitude * force.cast()).xy() * Dual::from(dt),
            attitude: x.attitude * (gyro.cast() - x.gyro_bias) * Dual::from(dt),
            ..Step::default()
        };
        let drift = Covariance::from_std_devs(DRIFT_SD.into())?;
        self.0.advance(&Motion::incremental_automatic(change, &drift).over(dt))?;
        if dt > 0.0 {
            let r = Covariance::<2, _>::isotropic(VELOCITY_SD * VELOCITY_SD / dt)?;
            self.0.update(&Measurement::automatic(|x: &X| x.velocity, Vector2::zeros(), &r))?;
        }
        let x = self.0.state();
        Ok(x.attitude * rotation_exp(&((gyro - x.gyro_bias) * DELAY)))
    }
}

/// The angle between the directions that two attitudes take for up, in degrees.
pub fn inclination_error(a: &UnitQuaternion<f32>, b: &UnitQuaternion<f32>) -> f32 {
    let [a, b] = [a, b].map(|attitude| attitude.inverse() * Vector3::z());
    nalgebra::RealField::atan2(a.cross(&b).norm(), a.dot(&b)).to_degrees()
}
