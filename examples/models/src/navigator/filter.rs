//! A 20-state GNSS/INS filter. The IMU's axes are roughly forward, left, up; the world's east, north, up.

use condgauss::nalgebra::{self, UnitQuaternion, Vector2, Vector3, vector};
use condgauss::{
    Covariance, Dual, Error, ErrorState, Gate, Measurement, Motion, Number, manifold, rotation_exp,
};

use super::sensors::*;

manifold! {
    pub struct State<T>, Step {
        pub position: Vector3<T>,
        pub velocity: Vector3<T>,
        pub attitude: UnitQuaternion<T>,
        pub force_bias: Vector3<T>,
        pub gyro_bias: Vector3<T>,
        /// The pitch and the yaw of the IMU in the car, in rad. Its roll does not matter.
        pub mounting: Vector2<T>,
        /// How far the IMU is ahead of the rear axle, in m.
        pub reach: T,
        /// How much later than the fixes the IMU's samples are stamped, in s.
        pub delay: T,
        /// The share by which the wheels read too much.
        pub wheel_error: T,
    }
}
pub type Filter = ErrorState<State<f32>, 20, f32>;
type X = State<Dual<1, f32>>;

/// How the state changes in `dt` seconds.
pub fn change(x: &X, imu: &Imu, dt: f32) -> Step<Dual<1, f32>> {
    let midway = imu.force + imu.gyro.cross(&imu.force) * (dt / 2.0);
    let (half, dt) = (Dual::from(dt / 2.0), Dual::from(dt));
    let acceleration = x.attitude * (midway.cast() - x.force_bias) - GRAVITY.cast();
    let position = (x.velocity + acceleration * half) * dt;
    let attitude = x.attitude * (imu.gyro.cast() - x.gyro_bias) * dt;
    Step { position, velocity: acceleration * dt, attitude, ..Step::default() }
}

/// `drift` is the noise of one second.
pub fn predict(filter: &mut Filter, imu: &Imu, dt: f32, drift: &Noise) -> Result<(), Error> {
    filter.advance(&Motion::incremental_automatic(|x: &X| change(x, imu, dt), drift).over(dt))
}

/// The state is as late as the IMU. This is where the car has got to since, at this `acceleration`.
pub fn position_now<T: Number>(x: &State<T>, acceleration: Vector3<T>) -> Vector3<T> {
    x.position + (x.velocity + acceleration * x.delay * nalgebra::convert::<_, T>(0.5)) * x.delay
}

/// Each reading tells whether it passed its gate.
pub fn fuse_fix(filter: &mut Filter, fix: &Fix, acceleration: Vector3<f32>) -> Result<bool, Error> {
    let h = |x: &X| position_now(x, acceleration.cast());
    let (r, gate) = (Covariance::from_std_devs(fix.sd)?, Gate::threshold(FIX_GATE)?);
    let reading = Measurement::automatic(h, fix.position, &r).mask([true, true, fix.has_height]);
    Ok(filter.update(&reading.gate(&gate))?.is_accepted())
}

/// The receiver's velocity to the east and the north.
pub fn fuse_velocity(
    filter: &mut Filter,
    velocity: Vector2<f32>,
    acceleration: Vector3<f32>,
) -> Result<bool, Error> {
    let h = |x: &X| (x.velocity + acceleration.cast() * x.delay).xy();
    let sd = VELOCITY_SD + VELOCITY_LAG * acceleration.xy().norm();
    let (r, gate) = (Covariance::isotropic(sd * sd)?, Gate::threshold(AID_GATE)?);
    Ok(filter.update(&Measurement::automatic(h, velocity, &r).gate(&gate))?.is_accepted())
}

/// The rear axle rolls at the `speed` of its wheels, if that is known. It neither slides sideways nor leaves the road.
pub fn fuse_rolling(filter: &mut Filter, imu: &Imu, speed: Option<f32>) -> Result<bool, Error> {
    let h = |x: &X| {
        let to_car = rotation_exp(&vector![Dual::from(0.0), x.mounting.x, x.mounting.y]);
        let swing = imu.gyro.cross(&Vector3::x()).cast() * x.reach;
        let axle = to_car * (x.attitude.inverse() * x.velocity) - swing;
        vector![axle.x + axle.x * x.wheel_error, axle.y, axle.z]
    };
    // Most cars report a speed without its sign.
    let x = filter.state();
    let z = Vector3::x() * speed.unwrap_or(0.0).copysign((x.attitude.inverse() * x.velocity).x);
    let (r, gate) = (Covariance::from_std_devs(ROLLING_SD)?, Gate::threshold(AID_GATE)?);
    let reading = Measurement::automatic(h, z, &r).mask([speed.is_some(), true, true]);
    Ok(filter.update(&reading.gate(&gate))?.is_accepted())
}

/// Roads are roughly level. Without heights, nothing else tells a pitched IMU from a car that climbs.
pub fn fuse_level_road(filter: &mut Filter) -> Result<(), Error> {
    let r = Covariance::isotropic(CLIMB_SD * CLIMB_SD)?;
    filter.update(&Measurement::automatic(|x: &X| x.velocity.z, 0.0, &r)).map(drop)
}

/// A car that stands has no velocity, and its yaw gyro reads its bias.
pub fn fuse_standstill(filter: &mut Filter, imu: &Imu) -> Result<bool, Error> {
    let (h, z) = (|x: &X| x.velocity.push(x.gyro_bias.z), vector![0.0, 0.0, 0.0, imu.gyro.z]);
    let (r, gate) = (Covariance::from_std_devs(STILL_SD)?, Gate::threshold(AID_GATE)?);
    Ok(filter.update(&Measurement::automatic(h, z, &r).gate(&gate))?.is_accepted())
}
