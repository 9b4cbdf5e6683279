//! Finds north in a level frame whose heading drifts.
//!
//! The magnetometer reads the Earth's field, turned into the body's frame, plus an offset from the iron that moves with it.
//! That is linear in both, so the filter needs no first guess of the heading. When a reading is far from what it expects, it
//! forgets the offset. The offset then takes up the disturbance, and the field stays as it was: a magnet that passes by does
//! little harm, and one that is attached is calibrated away as the body turns.
//!
//! That fails if the field itself was learnt wrongly, as with a magnet that was there from the start. So a second filter
//! assumes nothing about either, and takes over once it is sure of something else.

use condgauss::nalgebra::{self, RealField, UnitQuaternion, Vector3, vector};
use condgauss::{Covariance, Dual, Error, ErrorState, Measurement, Motion, manifold, rotation_exp};

use super::Sample;

manifold! {
    struct State<T>, Step {
        /// The Earth's field in the level frame, in µT.
        field: Vector3<T>,
        /// How fast it turns in that frame, in rad/s.
        drift: T,
        /// The offset in the body's frame, in µT.
        iron: Vector3<T>,
        /// How much later than the gyro the magnetometer is, in s.
        lag: T,
    }
}
type X = State<Dual<1, f32>>;
type Filter = ErrorState<State<f32>, 8, f32>;

/// The standard deviations of the four fields at the start, and those added over one second. The field differs from place to
/// place, and the sensor is taken to be calibrated until a reading shows otherwise.
const FIRST_SD: [f32; 4] = [100.0, 0.01, 0.1, 0.02];
const DRIFT_SD: [f32; 4] = [0.1, 3e-5, 3e-3, 0.0];
/// An offset of which nothing is known, in µT.
const UNKNOWN_IRON_SD: f32 = 30.0;
/// The error of the readings, averaged over one second, in µT.
const READING_SD: f32 = 1.0;
/// A reading is disturbed if it misses by more than this many µT, beyond three standard deviations of the prediction. In a
/// fast turn it also gets the change of the field over `JITTER` seconds.
const DISTURBANCE: f32 = 6.0;
const JITTER: f32 = 3e-3;
/// The second filter is believed after this many seconds without a disturbance, once it knows the field to this many µT,
/// if it differs from the first by more than this many.
const TRIAL: [f32; 3] = [10.0, 1.0, 4.0];

#[derive(Clone, Copy)]
pub struct Compass {
    trusted: Filter,
    /// The second filter, and the time since it started.
    rival: (Filter, f32),
    since_reading: f32,
}

impl Compass {
    pub fn new() -> Result<Self, Error> {
        let trusted = Filter::new(State::default(), spread(FIRST_SD)?)?;
        Ok(Self { trusted, rival: (uncalibrated(0.0)?, 0.0), since_reading: 0.0 })
    }

    /// `attitude` turns the body into the level frame, and `rate` is the body's rate of turn.
    pub fn step(
        &mut self,
        sample: &Sample,
        attitude: &UnitQuaternion<f32>,
        rate: Vector3<f32>,
    ) -> Result<(), Error> {
        self.since_reading += sample.dt;
        let Some(z) = sample.magnetometer.filter(|_| self.since_reading > 0.0) else {
            return Ok(());
        };
        let dt = core::mem::take(&mut self.since_reading);

        let change = |x: &X| Step {
            field: Vector3::z().cross(&x.field) * x.drift * Dual::from(dt),
            ..Step::default()
        };
        let h = |x: &X| {
            rotation_exp(&(rate.cast() * x.lag)) * (attitude.inverse().cast() * x.field) + x.iron
        };
        let (q, r) =
            (spread(DRIFT_SD)?, Covariance::isotropic(READING_SD * READING_SD / dt.min(1.0))?);
        let usual = (DISTURBANCE + JITTER * rate.norm() * z.norm()) / 3.0;
        let usual = Covariance::isotropic(usual * usual)?;
        let is_disturbed = |filter: &mut Filter| {
            filter.advance(&Motion::incremental_automatic(change, &q).over(dt))?;
            Ok::<_, Error>(filter.innovation(&Measurement::automatic(h, z, &usual))?.nis() > 9.0)
        };

        let Self { trusted, rival: (rival, age), .. } = self;
        *age += dt;
        if is_disturbed(trusted)? {
            let unknown = Covariance::isotropic(UNKNOWN_IRON_SD * UNKNOWN_IRON_SD)?;
            trusted.reinitialise(*trusted.state(), |x| x.iron, &unknown)?;
        }
        if is_disturbed(rival)? {
            (*rival, *age) = (uncalibrated(trusted.state().lag)?, 0.0);
        }
        for filter in [&mut *trusted, rival] {
            filter.update(&Measurement::automatic(h, z, &r))?;
        }

        let (ours, theirs) = (trusted.state(), rival.state());
        let apart = (ours.field - theirs.field).norm() + (ours.iron - theirs.iron).norm();
        if *age > TRIAL[0] && apart > TRIAL[2] && rival.std_devs().field.max() < TRIAL[1] {
            *trusted = *rival;
        }
        Ok(())
    }

    /// The rotation from the level frame to east, magnetic north and up. It is none until there has been a reading.
    pub fn to_north(&self) -> UnitQuaternion<f32> {
        let field = self.trusted.state().field;
        rotation_exp(&vector![0.0, 0.0, RealField::atan2(field.x, field.y)])
    }
}

fn uncalibrated(lag: f32) -> Result<Filter, Error> {
    let [field, drift, _, lag_sd] = FIRST_SD;
    Filter::new(State { lag, ..State::default() }, spread([field, drift, UNKNOWN_IRON_SD, lag_sd])?)
}

fn spread([field, drift, iron, lag]: [f32; 4]) -> Result<Covariance<8, f32>, Error> {
    let [field, iron] = [field, iron].map(Vector3::repeat);
    Covariance::from_std_devs(Step { field, drift, iron, lag }.into())
}
