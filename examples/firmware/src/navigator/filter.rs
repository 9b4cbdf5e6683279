//! A 15-state GNSS/INS filter. The body's axes are forward, left, up; the world's east, north, up.

use condgauss::nalgebra::{self, UnitQuaternion, Vector3, vector};
use condgauss::{Covariance, Dual, Error, ErrorState, Gate, Measurement, Motion, manifold};

use super::sensors::*;

manifold! {
    pub struct State<T>, Step {
        pub position: Vector3<T>,
        pub velocity: Vector3<T>,
        pub attitude: UnitQuaternion<T>,
        pub force_bias: Vector3<T>,
        pub gyro_bias: Vector3<T>,
    }
}
pub type Filter = ErrorState<State<f32>, 15, f32>;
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

/// Each reading tells whether it passed its gate. The state lags a fix by the IMU's delay.
pub fn fuse_fix(filter: &mut Filter, fix: &Fix) -> Result<bool, Error> {
    let h = |x: &X| x.position + x.velocity * Dual::from(IMU_DELAY);
    let (r, gate) = (Covariance::from_std_devs(fix.sd)?, Gate::thresholds([FIX_GATE; 3])?);
    let reading = Measurement::automatic(h, fix.position, &r).mask([true, true, fix.has_height]);
    Ok(filter.update(&reading.gate(&gate))?.is_accepted())
}

/// A car neither slides sideways nor leaves the road.
pub fn fuse_no_sideslip(filter: &mut Filter) -> Result<bool, Error> {
    let h = |x: &X| (x.attitude.inverse() * x.velocity).yz();
    let (r, gate) = (Covariance::from_std_devs(SLIP_SD)?, Gate::thresholds([AID_GATE; 2])?);
    Ok(filter.update(&Measurement::automatic(h, vector![0.0, 0.0], &r).gate(&gate))?.is_accepted())
}

/// A car that stands has no velocity, and its yaw gyro reads its bias.
pub fn fuse_standstill(filter: &mut Filter, imu: &Imu) -> Result<bool, Error> {
    let (h, z) = (|x: &X| x.velocity.push(x.gyro_bias.z), vector![0.0, 0.0, 0.0, imu.gyro.z]);
    let (r, gate) = (Covariance::from_std_devs(STILL_SD)?, Gate::thresholds([AID_GATE; 4])?);
    Ok(filter.update(&Measurement::automatic(h, z, &r).gate(&gate))?.is_accepted())
}
