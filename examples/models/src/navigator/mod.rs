//! A navigator for a car, from an IMU and GNSS fixes.
//!
//! The filter is in `filter.rs`. This file starts it, picks its aids, and starts it again when its gate locks
//! the fixes out. Nothing shows the heading until the car moves, and an extended filter needs a rough one. So
//! at first the filter only follows the fixes, and it takes the heading from their course.

pub mod filter;
pub mod sensors;
mod stillness;

use condgauss::nalgebra::{self, RealField, UnitQuaternion, Vector3, vector};
use condgauss::{Covariance, Error, rotation_exp};

use crate::lock_out::LockOut;
use filter::{Filter, State, Step};
use sensors::*;
use stillness::Stillness;

/// The time between two uses of an aid, in s.
const AID_PERIOD: f32 = 0.099;
/// A quiet IMU means a standstill only if the speed is known to be below this many m/s, and the level
/// acceleration is below this many m/s².
const CREEP: [f32; 2] = [1.5, 0.3];
/// The course becomes the heading once it is known to this many radians.
const COURSE_SD: f32 = 0.15;

#[derive(Clone, Copy)]
pub struct Navigator {
    pub filter: Filter,
    drift: Noise,
    /// Until the heading is known: the speed ahead that the IMU has added up since the last standstill, if
    /// there was one. It tells whether the car is reversing.
    aligning: Option<Option<f32>>,
    stillness: Stillness,
    /// The last sample, and the time since the last aid.
    imu: Imu,
    since_aid: f32,
    /// The speed of the wheels, if it has been read since then.
    wheels: Option<f32>,
    has_heights: bool,
    lock_out: LockOut,
}

/// What became of a fix.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Fused,
    Rejected,
    Restarted,
}

impl Navigator {
    /// Starts at the fix, with the specific force pointing up.
    pub fn new(imu: &Imu, fix: &Fix) -> Result<Self, Error> {
        let roll = RealField::atan2(imu.force.y, imu.force.z);
        let pitch = RealField::atan2(-imu.force.x, imu.force.yz().norm());
        let attitude = rotation_exp(&(Vector3::y() * pitch)) * rotation_exp(&(Vector3::x() * roll));
        let state = State { position: fix.position, attitude, ..State::default() };
        let (sd, mut drift) = (Step { position: fix.sd, ..FIRST_SD }, DRIFT_SD);
        (drift.velocity.x, drift.velocity.y) = (UNALIGNED_DRIFT_SD, UNALIGNED_DRIFT_SD);
        let (filter, drift) = (Filter::new(state, spread(sd)?)?, spread(drift)?);
        let stillness = Stillness::new(imu);
        Ok(Self {
            filter,
            drift,
            aligning: Some(None),
            stillness,
            imu: *imu,
            since_aid: 0.0,
            wheels: None,
            has_heights: fix.has_height,
            lock_out: LockOut::default(),
        })
    }

    /// Takes in a sample that comes `dt` seconds after the last. A corrupt one is refused and changes nothing.
    pub fn step(&mut self, imu: &Imu, dt: f32) -> Result<(), Error> {
        filter::predict(&mut self.filter, imu, dt, &self.drift)?;
        self.stillness.take(imu, dt);
        (self.imu, self.since_aid) = (*imu, self.since_aid + dt);
        self.lock_out.wait(dt);
        if let Some(Some(speed)) = &mut self.aligning {
            let x = self.filter.state();
            *speed += (imu.force - x.force_bias - x.attitude.inverse() * GRAVITY).x * dt;
        }
        if self.since_aid >= AID_PERIOD { self.aid() } else { Ok(()) }
    }

    /// Takes in the speed of the wheels, in m/s. Its sign is ignored.
    pub fn roll(&mut self, speed: f32) {
        self.wheels = speed.is_finite().then_some(speed.abs());
    }

    pub fn fuse(&mut self, fix: &Fix) -> Result<Verdict, Error> {
        let acceleration = self.acceleration();
        let is_accepted = filter::fuse_fix(&mut self.filter, fix, acceleration)?;
        if self.lock_out.judge(is_accepted) {
            // What the filter had learnt may be what locked it out.
            *self = Self::new(&Imu { force: self.stillness.mean_force, ..self.imu }, fix)?;
            return Ok(Verdict::Restarted);
        }
        if !is_accepted {
            return Ok(Verdict::Rejected);
        }
        self.has_heights |= fix.has_height;
        if let Some(velocity) = fix.velocity.filter(|velocity| velocity.norm().is_finite()) {
            filter::fuse_velocity(&mut self.filter, velocity, acceleration)?;
        }
        self.align().map(|()| Verdict::Fused)
    }

    /// Where the car is now, which is the IMU's delay ahead of the state.
    pub fn position(&self) -> Vector3<f32> {
        filter::position_now(self.filter.state(), self.acceleration())
    }

    /// From the body to the world, at the same moment.
    pub fn attitude(&self) -> UnitQuaternion<f32> {
        let x = self.filter.state();
        x.attitude * rotation_exp(&((self.imu.gyro - x.gyro_bias) * x.delay))
    }

    /// The recent acceleration in the world's frame. Without a heading it has no direction, and counts as zero.
    fn acceleration(&self) -> Vector3<f32> {
        let x = self.filter.state();
        let acceleration = x.attitude * (self.stillness.mean_force - x.force_bias) - GRAVITY;
        if self.aligning.is_some() { Vector3::zeros() } else { acceleration }
    }

    fn aid(&mut self) -> Result<(), Error> {
        let wheels = self.wheels.take();
        self.since_aid = 0.0;
        if !self.has_heights {
            filter::fuse_level_road(&mut self.filter)?;
        }
        if self.stillness.is_quiet()
            && wheels.is_none_or(|speed| speed == 0.0)
            && self.is_slow()
            && filter::fuse_standstill(&mut self.filter, &self.imu)?
        {
            self.aligning.iter_mut().for_each(|speed| *speed = Some(0.0));
        } else if self.aligning.is_none() {
            let is_accepted = filter::fuse_rolling(&mut self.filter, &self.imu, wheels)?;
            if !is_accepted && wheels.is_some() {
                // Wheels that spin or lock must not cost the rest of the reading.
                filter::fuse_rolling(&mut self.filter, &self.imu, None)?;
            }
        }
        Ok(())
    }

    fn is_slow(&self) -> bool {
        let (x, sd) = (self.filter.state(), self.filter.std_devs());
        let push = (x.attitude * (self.stillness.mean_force - x.force_bias)).xy();
        x.velocity.norm() + sd.velocity.x < CREEP[0] && push.norm() < CREEP[1]
    }

    /// Turns the attitude onto the course, once that is known.
    fn align(&mut self) -> Result<(), Error> {
        let Some(speed) = self.aligning else { return Ok(()) };
        let (x, sd) = (*self.filter.state(), self.filter.std_devs().velocity.xy().max());
        let pace = x.velocity.xy().norm();
        if sd < COURSE_SD * pace {
            let is_reversing = speed.is_some_and(|speed| speed < -pace / 2.0);
            let nose = (x.attitude * Vector3::x()).xy() * if is_reversing { -1.0 } else { 1.0 };
            let turn = RealField::atan2(nose.perp(&x.velocity.xy()), nose.dot(&x.velocity.xy()));
            let attitude = rotation_exp(&(Vector3::z() * turn)) * x.attitude;
            // The delay starts anew as well, since it has been learnt from accelerations in the wrong directions.
            let aligned = State { attitude, position: self.position(), delay: 0.0, ..x };
            let along = self.filter.std_devs().position.x + 3.0 * FIRST_SD.delay * pace;
            let fresh = vector![along, along, 2.0 * sd, 2.0 * sd, 2.0 * COURSE_SD, FIRST_SD.delay];
            self.filter.reinitialise(
                aligned,
                |x| {
                    x.position
                        .xy()
                        .push(x.velocity.x)
                        .push(x.velocity.y)
                        .push(x.attitude.z)
                        .push(x.delay)
                },
                &Covariance::from_std_devs(fresh)?,
            )?;
            (self.aligning, self.drift) = (None, spread(DRIFT_SD)?);
        }
        Ok(())
    }
}
