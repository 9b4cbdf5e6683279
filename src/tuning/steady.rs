//! The covariance that a filter converges to: the solution of the algebraic Riccati equation.
//!
//! Running the filter would take as many steps as it remembers, which can be millions. Newton's method takes a
//! few rounds (Hewer's iteration). Each holds the gain K fixed, so that the error moves as
//!
//! ```text
//! e ← F(I − KH)·e + noise of covariance Q + FK·R·(FK)ᵀ
//! ```
//!
//! and sums that motion to its end by doubling. The next K is the best for the result. From any gain under which
//! the error decays, the covariance falls to the solution. Nothing is subtracted or inverted, so Q and R may be
//! singular.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::model::Doubling;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, check_finite, entries, product, tolerance};

/// Far from the solution a round halves the gain, so this many reach any that `T` can tell from zero.
const ROUNDS: usize = 100;
/// The search for a first gain gives up after this many steps.
const LONGEST_SEARCH: usize = 4096;

/// What a filter with a fixed model converges to, from any uncertain start: the joint of the predicted state, as
/// x₁, and its reading. Both have mean zero.
///
/// So `gain()` is the Kalman gain, `cov11()` the covariance before an update and `schur_complement()` that after
/// it, and `cov22()` is S. [`ConstantGain`](crate::ConstantGain) runs the filter with that gain.
///
/// # Errors
/// [`Error::NoSteadyState`] if some state that the readings do not see does not decay, or if one that no noise reaches
/// neither decays nor grows. In the second case its gain would tend to zero. A filter that remembers more than about
/// 1/(16ε) steps counts as not converging. [`Error::NotFinite`] with the row of F or H.
///
/// # Cost
/// That of a few hundred predictions.
///
/// ```
/// use condgauss::{Covariance, nalgebra::{self, matrix, vector}, steady_state};
///
/// let one = Covariance::from_variances(vector![1.0])?;
/// let joint = steady_state(&matrix![1.0], &one, &matrix![1.0], &one)?;
/// approx::assert_relative_eq!(joint.gain().x, (5f64.sqrt() - 1.0) / 2.0, epsilon = 1e-14);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[doc(alias = "DARE", alias = "Riccati")]
pub fn steady_state<const N: usize, const M: usize, T: Real>(
    f: &SMatrix<T, N, N>,
    q: &Covariance<N, T>,
    h: &SMatrix<T, M, N>,
    r: &Covariance<M, T>,
) -> Result<Mvn<N, M, T>, Error> {
    check_finite(f)?;
    check_finite(h)?;
    // With finite input, a number can leave the range only by growing without end.
    Model { f, q, h, r }.solve().map_err(|error| match error {
        Error::NeedsSingular => error,
        _ => Error::NoSteadyState,
    })
}

struct Model<'a, const N: usize, const M: usize, T: Real> {
    f: &'a SMatrix<T, N, N>,
    q: &'a Covariance<N, T>,
    h: &'a SMatrix<T, M, N>,
    r: &'a Covariance<M, T>,
}

impl<const N: usize, const M: usize, T: Real> Model<'_, N, M, T> {
    fn solve(&self) -> Result<Mvn<N, M, T>, Error> {
        let mut p = self.first_guess()?;
        for _ in 0..ROUNDS {
            let next = self.settled_under(&self.joint(&p)?.gain())?;
            // Each round doubles the digits, so one that changes less than half of them has found them all.
            let mut pivots = p.factor().pivots().iter().zip(next.factor().pivots());
            if pivots.all(|(&old, &new)| old - new <= tolerance::cancelled::<T>() * old) {
                return self.joint(&next);
            }
            p = next;
        }
        Err(Error::NoSteadyState)
    }

    /// The covariance under some gain that makes the error decay. Every steady gain does that, so this takes it
    /// from a filter that settles quickly: one whose noise moves each state by about what the readings can
    /// resolve of it in a step. That choice does not depend on the units of the states or of the readings.
    fn first_guess(&self) -> Result<Covariance<N, T>, Error> {
        let q = Covariance::from_std_devs(self.resolutions()?.into())?;
        let seen = q.through(self.h)?.variances().data.0[0];
        let r = Covariance::from_variances(
            seen.map(|seen| if seen > T::ZERO { seen } else { T::ONE }).into(),
        )?;
        let (eager, mut p) = (Model { q: &q, r: &r, ..*self }, q);
        for steps in 1..=LONGEST_SEARCH {
            let joint = eager.joint(&p)?;
            if steps >= 2 * N && steps.is_power_of_two() {
                match self.settled_under(&joint.gain()) {
                    Err(Error::NoSteadyState | Error::Overflow) => {}
                    found => return found,
                }
            }
            p = joint.schur_complement().through(self.f)?.sum(&q)?;
        }
        Err(Error::NoSteadyState)
    }

    /// For each state, the change that moves some reading by about its own noise: at once, or by way of the states
    /// that it drives. It is zero for a state that no reading ever sees, whose gain cannot matter.
    fn resolutions(&self) -> Result<[T; N], Error> {
        let (f, h) = (&self.f.data.0, &self.h.data.0);
        let noise = self.q.through(self.h)?.sum(self.r)?.std_devs();
        let mut visibility = [T::ZERO; N];
        for (j, &noise) in rolled(entries(&noise).iter().enumerate()) {
            // An exact reading of states without noise has no scale of its own, and any will do.
            let largest = rolled(h)
                .fold(T::MIN_POSITIVE, |most, column| most.at_least(column.at(j).absolute()));
            let unit = if noise.is_nil() { largest } else { noise };
            counted(0, N)
                .for_each(|i| visibility[i] = visibility[i].at_least(h[i].at(j).absolute() / unit));
        }
        for _ in counted(1, N) {
            let known = visibility;
            for i in counted(0, N) {
                for k in counted(0, N) {
                    if k != i {
                        visibility[i] = visibility[i].at_least(known[k] * f[i][k].absolute());
                    }
                }
            }
        }
        Ok(visibility.map(|x| if x.is_nil() { x } else { T::ONE / x }))
    }

    #[inline(never)]
    fn joint(&self, p: &Covariance<N, T>) -> Result<Mvn<N, M, T>, Error> {
        let prior = Gaussian::from_covariance(SVector::from([T::ZERO; N]), *p)?;
        Mvn::from_observation(&prior, self.h, &[T::ZERO; M].into(), self.r)
    }

    /// The covariance that the predicted state reaches under a fixed gain.
    #[inline(never)]
    fn settled_under(&self, gain: &SMatrix<T, N, M>) -> Result<Covariance<N, T>, Error> {
        let pull = product(self.f, gain);
        let mut change = product(&pull, self.h);
        for (j, (change, f)) in change.data.0.iter_mut().zip(&self.f.data.0).enumerate() {
            (0..N).for_each(|i| {
                change[i] = (f[i] - if i == j { T::ONE } else { T::ZERO }) - change[i]
            });
        }
        let (mut motion, mut steps) =
            (Doubling::new(change, self.r.through(&pull)?.sum(self.q)?), T::ONE);
        // Beyond this many steps, rounding alone could make a rotation seem to decay.
        while steps * T::EPSILON < T::narrowed(8.0) {
            motion.double()?;
            let gone = T::EPSILON * T::EPSILON * T::EPSILON;
            if motion.f.data.0.as_flattened().iter().all(|x| x.absolute() <= gone) {
                return Ok(motion.q);
            }
            steps += steps;
        }
        Err(Error::NoSteadyState)
    }
}
