//! Every kind of model on every kind of manifold, and the types that take either kind of filter.

use approx::{AbsDiffEq, RelativeEq, UlpsEq};
use condgauss::nalgebra::{Isometry2, Isometry3, SMatrix, SVector, UnitComplex, UnitQuaternion};
use condgauss::{
    Angle, Covariance, Dual, Error, ErrorState, ExtendedPose2, ExtendedPose3, FixedLag, Manifold,
    Measurement, Mixture, Motion, NoiseFit, Number, Real, manifold,
};

use super::direction::Direction;
use super::filters::judge;
use super::{Rig, Scalar};

manifold! {
    pub struct Gimbal<T>, GimbalStep { rate: T, angles: [Angle<T>; 1], attitude: UnitQuaternion<T> }
}
manifold! {
    pub struct Rover<T>, RoverStep { rate: T, pose: Isometry2<T>, wheel: UnitComplex<T> }
}
manifold! {
    pub struct Sighting<T>, SightingStep { rate: T, directions: [Direction<T>; 2] }
}

/// A state of each shape, with five components, of which the first is a number.
pub struct Filters<T: Real>(Filter<Gimbal<T>, T>, Filter<Rover<T>, T>, Filter<Sighting<T>, T>);

struct Filter<S: Manifold<Scalar = T>, T: Real>(
    Option<ErrorState<S, 5, T>>,
    FixedLag<5, 1, T, ErrorState<S, 5, T>>,
);

impl<T: Scalar> Filters<T> {
    pub fn new() -> Self {
        Self(
            Filter(None, FixedLag::new()),
            Filter(None, FixedLag::new()),
            Filter(None, FixedLag::new()),
        )
    }

    #[inline(never)]
    pub fn step(&mut self, rig: &mut impl Rig<T>) {
        match rig.below(4) {
            0 => self.0.step(rig),
            1 => self.1.step(rig),
            2 => self.2.step(rig),
            _ => {
                let (a, b): (ExtendedPose3<T, 2>, ExtendedPose2<T, 2>) = (any(rig), any(rig));
                rig.see::<9, 1>(&a.minus(&ExtendedPose3::default()).into());
                rig.see::<5, 1>(&b.minus(&ExtendedPose2::default()).into());
                let step = any::<Isometry3<T>, T>(rig).minus(&Isometry3::origin());
                rig.see(&step);
            }
        }
    }
}

/// Mostly a valid value, and otherwise any numbers.
fn any<S: Manifold<Scalar = T>, T: Scalar>(rig: &mut impl Rig<T>) -> S {
    if rig.below(8) == 7 {
        filled(|| rig.number())
    } else {
        S::origin().plus(&filled(|| rig.number()))
    }
}

fn filled<S: Manifold<Scalar = T>, T: Number>(mut number: impl FnMut() -> T) -> S {
    S::origin().map_numbers(|x| x).map_numbers(|_| number())
}

/// The first component.
fn rate<S: Manifold>(step: S) -> S::Scalar {
    let mut first = None;
    step.map_numbers(|x| *first.get_or_insert(x));
    first.unwrap_or(Manifold::origin())
}

impl<S: Manifold<Scalar = T> + PartialEq, T: Scalar> Filter<S, T> {
    #[inline(never)]
    fn step(&mut self, rig: &mut impl Rig<T>) {
        let Ok(q) = Covariance::from_std_devs(rig.matrix::<5, 1>().abs()) else { return };
        let Self(Some(filter), window) = self else {
            let filter = ErrorState::new(any(rig), q);
            self.0 = rig.valid(filter);
            return;
        };
        rig.all_or_nothing(filter, |rig, filter| {
            Self::act(rig, filter, window, &q).unwrap_or(false)
        });
        let smoothed = rig.valid(window.oldest(filter));
        if smoothed.is_none() {
            window.clear();
        }
        let (x, epsilon) = (filter.draw(&rig.matrix()), T::default_epsilon());
        rig.see::<1, 1>(&[filter.ln_pdf(&x)].into());
        let other = smoothed.unwrap_or(*filter);
        let comparisons = [
            other.abs_diff_eq(filter, epsilon),
            other.relative_eq(filter, epsilon, epsilon),
            other.ulps_eq(filter, epsilon, 4),
        ];
        core::hint::black_box(comparisons);
        rig.valid(filter.cast::<f32>());
    }

    /// Whether it changed the filter.
    fn act(
        rig: &mut impl Rig<T>,
        filter: &mut ErrorState<S, 5, T>,
        window: &mut FixedLag<5, 1, T, ErrorState<S, 5, T>>,
        q: &Covariance<5, T>,
    ) -> Result<bool, Error> {
        let (speed, z, r) =
            (rig.number(), rig.number(), &Covariance::<1, T>::isotropic(rig.number().abs())?);
        let (f, h) = (SMatrix::identity() + rig.matrix(), rig.matrix::<1, 5>());
        let h_of = |x: &S::In<Dual<1, T>>| rate(x.minus(&Manifold::origin())) * speed;
        let change = |x: &S::In<Dual<1, T>>| steps::<S, T>(h_of(x));
        let (motion, reading) =
            (Motion::incremental_automatic(change, q), Measurement::automatic(h_of, z, r));
        match rig.below(12) {
            0 => window.push(filter.advance_recorded(&motion)?),
            1 => filter.advance(&motion.by_sigma_points())?,
            2 => filter.advance(&Motion::incremental(&f, rig.matrix(), q))?,
            3 => filter.set_from(|x, z: &Dual<1, T>| x.plus(&steps::<S, T>(*z)), z, r)?,
            4 => filter.set_state(any(rig))?,
            5 => filter.reset(&f)?,
            6 => return filter.keep_within(rate, z.min(speed), z.max(speed)),
            7 => {
                return filter.update(&reading.by_sigma_points()).map(|report| judge(rig, &report));
            }
            8 => {
                return filter
                    .update(&reading.iterated(rig.below(4)))
                    .map(|report| judge(rig, &report));
            }
            9 => {
                let z = SVector::from([z]);
                let reading = if rig.flag() {
                    Measurement::extended(&h, z, r)
                } else {
                    Measurement::components(rig.indices(0, 5), z, r)
                };
                filter.gain(&reading).iter().for_each(|gain| rig.see(gain));
                return filter.update(&reading).map(|report| judge(rig, &report));
            }
            10 => {
                let (mut of_steps, mut of_readings) = (NoiseFit::new(), NoiseFit::new());
                window.steps().try_for_each(|step| of_steps.push_motion(filter, step, &motion))?;
                of_readings.push_measurement(filter, &reading)?;
                rig.valid(of_readings.whole());
                of_steps.whole().iter().for_each(|q| _ = rig.store(q));
                *filter = Mixture::new([*filter], [T::one()])?.collapse()?;
            }
            _ => {
                let other = ErrorState::new(any(rig), *q)?;
                let mut mixture = Mixture::new([*filter, other], [rig.probability(), T::one()])?;
                mixture.update(&reading)?;
                rig.store(&mixture);
                *filter = mixture.collapse()?;
            }
        }
        Ok(true)
    }
}

/// The step that has `size` in each component.
fn steps<S: Manifold, T: Real>(size: Dual<1, T>) -> <S::In<Dual<1, T>> as Manifold>::Tangent {
    filled(|| size)
}
