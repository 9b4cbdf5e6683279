//! Evaluating a function on both sides of the mean, along one column of U.

use core::array;

use nalgebra::SVector;

use crate::distribution::Gaussian;
use crate::error::Error;
use crate::number::{Real, Scalar, check_finite, check_overflow, entries, tolerance};

pub type Function<'a, const M: usize, const N: usize, T> =
    &'a dyn Fn(&SVector<T, N>) -> SVector<T, M>;
pub type Difference<'a, const M: usize, T> =
    &'a dyn Fn(&SVector<T, M>, &SVector<T, M>) -> SVector<T, M>;

/// A step is halved this many times to see how fast an angle turns along it, and at most `ROUNDS` times
/// over. That follows an angle whose standard deviation is 10¹⁵ turns.
const HALVINGS: usize = 10;
const ROUNDS: usize = 5;

pub struct Probe<'a, const M: usize, const N: usize, T: Real> {
    pub state: &'a Gaussian<N, T>,
    pub f: Function<'a, M, N, T>,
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
        let (column, mean) = (self.state.factor().column(k), entries(self.state.mean()));
        // Rounded so that adding it to the mean is exact, and the slope is that of the true step.
        let applied = |step: T, mean: T| {
            ((mean.absolute() + step.absolute()) - mean.absolute()).copysign(step)
        };
        let step: [T; N] = array::from_fn(|i| applied(column[i] * length, mean[i]));
        let (up, down) = (self.rise(step.into())?, self.rise(-SVector::from(step))?);
        let (up, down) = (up * T::narrowed(0.5), down * T::narrowed(0.5));

        let (mut slope, mut length): ([T; M], T) = ((up - down).into(), length);
        for (i, (slopes, &step)) in slopes.iter().zip(&step).enumerate() {
            if i == k {
                length = step;
            } else if !step.is_nil() {
                (0..M).for_each(|m| slope[m] -= slopes[m] * step);
            }
        }
        let inverse = |rise: T| if rise.is_nil() { rise } else { rise / length };
        Ok(Pair { slope: slope.map(inverse), bend: (up + down).into(), length })
    }

    /// f(μ + `step`) − f(μ).
    ///
    /// A `difference` of angles takes the short way round, which is wrong once f has turned by more than
    /// half a turn. Where it may have, this starts from a fraction of the step, and doubles it. Each rise
    /// is about twice the last, so only what it lacks of that goes through `difference`.
    fn rise(&self, step: SVector<T, N>) -> Result<SVector<T, M>, Error> {
        let zero = SVector::from([T::ZERO; M]);
        let Some(difference) = self.difference else { return self.rise_near(step, zero) };
        let (two, growth) = (T::narrowed(2.0), T::narrowed((1u32 << HALVINGS) as f64));
        let (mut part, mut halvings) = (step, 0);
        for _ in 0..ROUNDS {
            // Twice the rise that a short step foretells must not come back shortened.
            let far = self.centre + self.rise_near(part / growth, zero)? * (two * growth);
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
        let mut rise = self.rise_near(part, zero)?;
        for _ in 0..halvings {
            part *= two;
            rise = self.rise_near(part, rise * two)?;
        }
        Ok(rise)
    }

    /// The same, taken to be within half a turn of `guess`.
    #[inline(never)]
    fn rise_near(&self, step: SVector<T, N>, guess: SVector<T, M>) -> Result<SVector<T, M>, Error> {
        let x = self.state.mean() + step;
        check_overflow(entries(&x))?;
        let y = (self.f)(&x);
        let rise = match self.difference {
            Some(difference) => {
                check_finite(&y)?;
                let guessed = self.centre + guess;
                (guessed - self.centre) + difference(&y, &guessed)
            }
            None => y - self.centre,
        };
        check_finite(&rise).map(|()| rise)
    }
}
