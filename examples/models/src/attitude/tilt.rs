//! An error-state Kalman filter for the tilt, from a gyro and an accelerometer.
//!
//! The accelerometer is never taken for gravity. It is integrated to a horizontal velocity, which a
//! wrong tilt makes run away, and the filter is told that the velocity stays near zero. That holds
//! for a hand, a limb or a hovering craft, but not for a vehicle in a long turn. Nothing here corrects
//! the heading, which starts arbitrary and drifts.

use condgauss::nalgebra::{self, UnitQuaternion, Vector2, Vector3, vector};
use condgauss::{
    Covariance, Dual, Error, ErrorState, Measurement, Motion, manifold, rotation_exp, sin_cos,
};

use super::Sample;

manifold! {
    /// Each field comes before those that drive it, so F is upper triangular.
    pub struct State<T>, Step {
        /// East and north, in m/s.
        velocity: Vector2<T>,
        /// From the body to (east, north, up).
        pub attitude: UnitQuaternion<T>,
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
/// The body is at rest once, for this many seconds, it has turned at less than this many rad/s and the force has stayed within
/// this many m/s².
const REST_TIME: f32 = 1.5;
const REST_RATE: f32 = 0.035;
const REST_FORCE: f32 = 0.5;
/// The specific force, averaged over this many seconds, must be within this many radians of up.
const FORCE_TIME: f32 = 3.0;
const FORCE_ANGLE: f32 = 0.4;
/// The tilt counts as known once its standard deviation is below this many radians.
const KNOWN_SD: f32 = 0.02;
/// How far the gyro of a body at rest, averaged over one second, is from its bias, in rad/s.
const GYRO_SD: f32 = 1e-3;

#[derive(Clone, Copy)]
pub struct Tilt {
    pub filter: ErrorState<State<f32>, 8, f32>,
    /// The accelerometer when the body last moved, and the time since then.
    rest: (Vector3<f32>, f32),
    /// The recent specific force, summed in axes that the gyro holds still, and given in those of the body.
    impulse: Vector3<f32>,
}

impl Tilt {
    /// Starts with the accelerometer pointing up.
    pub fn new(accelerometer: Vector3<f32>) -> Result<Self, Error> {
        Ok(Self {
            filter: levelled(&accelerometer)?,
            rest: Default::default(),
            impulse: Vector3::zeros(),
        })
    }

    /// False while the filter is still finding out which way is up.
    pub fn is_known(&self) -> bool {
        self.filter.std_devs().attitude.xy().max() < KNOWN_SD
    }

    /// Takes in a sample. A corrupt sample is refused and changes nothing.
    pub fn step(&mut self, &Sample { dt, gyro, accelerometer, .. }: &Sample) -> Result<(), Error> {
        // The force is read at the end of the step, when the body has turned by this much.
        let turn = rotation_exp(&((gyro - self.filter.state().gyro_bias) * dt));
        let force = turn * accelerometer;
        let change = |x: &X| Step {
            velocity: (x.attitude * force.cast()).xy() * Dual::from(dt),
            attitude: x.attitude * (gyro.cast() - x.gyro_bias) * Dual::from(dt),
            ..Step::default()
        };
        let drift = Covariance::from_std_devs(DRIFT_SD.into())?;
        self.filter.advance(&Motion::incremental_automatic(change, &drift).over(dt))?;
        if dt > 0.0 {
            let r = Covariance::<2, _>::isotropic(VELOCITY_SD * VELOCITY_SD / dt)?;
            self.filter.update(&Measurement::automatic(
                |x: &X| x.velocity,
                Vector2::zeros(),
                &r,
            ))?;
            self.rest(gyro, accelerometer, dt)?;
            self.impulse = (turn.inverse() * self.impulse + accelerometer * dt)
                * (FORCE_TIME / (FORCE_TIME + dt));
            self.check_up()?;
        }
        Ok(())
    }

    /// A start during a jolt, or a gap in the samples, can leave the tilt far off. The filter is slow to mend that, and
    /// cannot if it is upside down, since the horizontal velocity then stays small too. So it starts again.
    fn check_up(&mut self) -> Result<(), Error> {
        let up = self.filter.state().attitude * self.impulse;
        if up.z < up.norm() * sin_cos(FORCE_ANGLE).1 {
            self.filter = levelled(&self.impulse)?;
        }
        Ok(())
    }

    /// At rest the gyro reads its bias. Nothing else shows the bias about the vertical, which makes the heading drift.
    fn rest(
        &mut self,
        gyro: Vector3<f32>,
        accelerometer: Vector3<f32>,
        dt: f32,
    ) -> Result<(), Error> {
        let (force, time) = &mut self.rest;
        *time += dt;
        if gyro.norm() > REST_RATE || (accelerometer - *force).norm() > REST_FORCE {
            (*force, *time) = (accelerometer, 0.0);
        } else if *time > REST_TIME {
            let r = Covariance::isotropic(GYRO_SD * GYRO_SD / dt)?;
            // The heading is held. The compass has followed its drift, and would take a correction for a disturbance.
            let heading = self.filter.indices(|x| vector![x.attitude.z]);
            self.filter
                .update(&Measurement::automatic(|x: &X| x.gyro_bias, gyro, &r).holding(&heading))?;
        }
        Ok(())
    }
}

/// A new filter, for which `up` points up.
fn levelled(up: &Vector3<f32>) -> Result<ErrorState<State<f32>, 8, f32>, Error> {
    let upside_down = || rotation_exp(&(Vector3::x() * core::f32::consts::PI));
    let level = UnitQuaternion::rotation_between(up, &Vector3::z());
    let state = State { attitude: level.unwrap_or_else(upside_down), ..State::default() };
    ErrorState::new(state, Covariance::from_std_devs(FIRST_SD.into())?)
}
