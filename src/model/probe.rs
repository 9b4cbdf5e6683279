//! Evaluating a function on both sides of the mean, along one column of U.

use nalgebra::SVector;

use crate::distribution::Gaussian;
use crate::error::Error;
use crate::number::hints::{rarely, rolled, zeros};
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, check_finite, check_overflow, entries, tolerance};

type Function<'a, const M: usize, const N: usize, T> = &'a dyn Fn(&SVector<T, N>) -> SVector<T, M>;
pub type Difference<'a, const M: usize, T> =
    &'a dyn Fn(&SVector<T, M>, &SVector<T, M>) -> SVector<T, M>;

/// A function for sigma points.
#[derive(Clone, Copy)]
pub struct Sampled<'a, const M: usize, const N: usize, T> {
    pub f: Function<'a, M, N, T>,
    /// The size at which `f` rounds each component of its argument, where that is above the component itself.
    pub sizes: &'a [T],
}

/// A step is halved this many times to see how fast an angle turns along it, and at most `ROUNDS` times
/// over. That follows an angle whose standard deviation is 10¹⁵ turns.
const HALVINGS: usize = 10;
const ROUNDS: usize = 5;

pub struct Probe<'a, const M: usize, const N: usize, T: Real> {
    pub state: &'a Gaussian<N, T>,
    pub f: Function<'a, M, N, T>,
    /// The size at which each component of the mean is rounded.
    pub sizes: [T; N],
    pub difference: Option<Difference<'a, M, T>>,
    /// f(μ).
    pub centre: SVector<T, M>,
}

/// What two opposite points μ ± s show.
pub struct Pair<const M: usize, T> {
    /// The derivative by xₖ that makes the slopes meet (f(μ + s) − f(μ − s))/2.
    pub slope: [T; M],
    /// (f(μ + s) + f(μ − s))/2 − f(μ).
    pub bend: [T; M],
    /// sₖ.
    pub length: T,
}

impl<const M: usize, const N: usize, T: Real> Probe<'_, M, N, T> {
    /// The pair at s = `length` times column k of U, given the `slopes` of the earlier components.
    pub fn pair(&self, k: usize, length: T, slopes: &[[T; M]; N]) -> Result<Pair<M, T>, Error> {
        let column = self.state.factor().view().above(k);
        let (mut step, mut farthest) = (zeros::<N, T>(), T::ZERO);
        for (i, (step, &size)) in rolled(step.iter_mut().zip(&self.sizes).enumerate().take(k + 1)) {
            // Rounded so that adding it to the mean is exact, and the slope is that of the true step.
            let meant = column.get(i).map_or(length, |&u| u * length);
            let far = size + meant.absolute();
            (*step, farthest) = ((far - size).copysign(meant), far.at_least(farthest));
        }
        check_overflow(&[farthest])?;
        let (up, down) = (self.rise(step.into())?, self.rise(-SVector::from(step))?);
        let (up, down) = (up * T::narrowed(0.5), down * T::narrowed(0.5));
        let bend = up + down;
        check_finite(&bend)?;

        let (mut slope, length): ([T; M], T) = ((up - down).into(), step.at(k));
        for (slopes, &step) in rolled(slopes.iter().zip(&step).take(k)) {
            if !step.is_nil() {
                (0..M).for_each(|m| slope[m] -= slopes[m] * step);
            }
        }
        // Most outputs do not depend on this component, and a division is slow.
        each!(M, for m in 0..M => if !slope[m].is_nil() {
            rarely();
            slope[m] /= length;
        });
        Ok(Pair { slope, bend: bend.into(), length })
    }

    /// f(μ + `step`) − f(μ), for a point in range.
    fn rise(&self, step: SVector<T, N>) -> Result<SVector<T, M>, Error> {
        match self.difference {
            Some(difference) => self.turn(step, difference),
            None => Ok((self.f)(&(self.state.mean() + step)) - self.centre),
        }
    }

    /// The same for an f with angles.
    ///
    /// A `difference` of angles takes the short way round, which is wrong once f has turned by more than
    /// half a turn. Where it may have, this starts from a fraction of the step, and doubles it. Each rise
    /// is about twice the last, so only what it lacks of that goes through `difference`.
    #[inline(never)]
    fn turn(
        &self,
        step: SVector<T, N>,
        difference: Difference<M, T>,
    ) -> Result<SVector<T, M>, Error> {
        let zero = SVector::from([T::ZERO; M]);
        let near = |step, guess| self.turn_near(step, guess, difference);
        let (two, growth) = (T::narrowed(2.0), T::narrowed((1u32 << HALVINGS) as f64));
        let (mut part, mut halvings) = (step, 0);
        for _ in 0..ROUNDS {
            // Twice the rise that a short step foretells must not come back shortened.
            let far = self.centre + near(part / growth, zero)? * (two * growth);
            let (meant, seen) = (far - self.centre, difference(&far, &self.centre));
            let is_whole = |m: usize| {
                let rounding =
                    tolerance::accumulated::<T>() * (T::ONE + entries(&self.centre)[m].absolute());
                (entries(&seen)[m] - entries(&meant)[m]).absolute()
                    <= entries(&meant)[m].absolute() / two + rounding
            };
            if (0..M).all(is_whole) {
                break;
            }
            (part, halvings) = (part / growth, halvings + HALVINGS);
        }
        let mut rise = near(part, zero)?;
        for _ in 0..halvings {
            part *= two;
            rise = near(part, rise * two)?;
        }
        Ok(rise)
    }

    /// The same, taken to be within half a turn of `guess`.
    #[inline(never)]
    fn turn_near(
        &self,
        step: SVector<T, N>,
        guess: SVector<T, M>,
        difference: Difference<M, T>,
    ) -> Result<SVector<T, M>, Error> {
        let (y, guessed) = ((self.f)(&(self.state.mean() + step)), self.centre + guess);
        check_finite(&y)?;
        let rise = (guessed - self.centre) + difference(&y, &guessed);
        check_finite(&rise).map(|()| rise)
    }
}
