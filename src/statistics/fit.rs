//! Fitting a Gaussian to samples.

use core::{array, fmt};

use nalgebra::SVector;

use crate::distribution::{Gaussian, Lineage, Mean};
use crate::error::Error;
use crate::factor::Scatter;
use crate::number::{
    Real, Scalar, add_compensated, check_finite, check_overflow, entries, tolerance,
};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The mean and covariance of the samples, with divisor n. [`Accumulator`] has the details, and
    /// the divisor n − 1.
    ///
    /// # Errors
    /// [`Error::TooFewSamples`] for none, [`Error::NotFinite`], [`Error::Overflow`].
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, vector}};
    ///
    /// // The third component is the sum of the others, up to rounding.
    /// let samples = [[0.1, 0.7, 0.8], [0.3, 0.2, 0.5], [0.9, 0.4, 1.3], [0.6, 0.6, 1.2]];
    /// let fitted = Gaussian::fit(samples.map(Into::into))?;
    /// assert_eq!(fitted.covariance().rank(), 2);
    /// assert!(fitted.is_on_support(&vector![2.0, 3.0, 5.0]));
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn fit(samples: impl IntoIterator<Item = SVector<T, N>>) -> Result<Self, Error> {
        let mut accumulator = Accumulator::new();
        for sample in samples {
            accumulator.push(&sample)?;
        }
        accumulator.fit()
    }
}

/// The mean and covariance of a stream of samples, in constant memory.
///
/// The sums are compensated, so millions of `f32` samples far from zero keep their variance.
/// Samples that span k dimensions about their mean give rank k. A direction counts as soon as one
/// sample leaves the others' subspace by more than its rounding, however many came before.
///
/// ```
/// use condgauss::{Accumulator, nalgebra::{self, vector}};
///
/// let mut pressure = Accumulator::<1, f32>::new();
/// for pascal in [101_324.0, 101_326.0, f32::NAN, 101_325.0] {
///     if let Err(error) = pressure.push(&vector![pascal]) {
///         println!("skipped: {error}");
///     }
/// }
/// assert_eq!(pressure.count(), 3);
/// assert_eq!(pressure.fit_unbiased()?.covariance().variances(), vector![1.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Accumulator<const N: usize, T: Real = f64> {
    pub(crate) summary: Summary<N, T>,
    /// The sum of the outer products of the samples' offsets from their mean.
    pub(crate) scatter: Scatter<N, T>,
}

#[derive(Clone, Copy)]
pub struct Summary<const N: usize, T> {
    pub count: u64,
    pub mean: [T; N],
    /// What the mean has rounded away.
    pub carry: [T; N],
    pub lowest: [T; N],
    pub highest: [T; N],
}

impl<const N: usize, T: Real> Summary<N, T> {
    const fn of(count: u64, x: [T; N]) -> Self {
        Self { count, mean: x, carry: [T::ZERO; N], lowest: x, highest: x }
    }
}

impl<const N: usize, T: Real> Accumulator<N, T> {
    /// No samples yet.
    pub const fn new() -> Self {
        Self { summary: Summary::of(0, [T::ZERO; N]), scatter: Scatter::zero() }
    }

    /// How many samples have been accepted.
    pub fn count(&self) -> u64 {
        self.summary.count
    }

    /// Adds a sample, in O(N²).
    ///
    /// # Errors
    /// [`Error::NotFinite`], or [`Error::Overflow`] where n times a variance is too large for `T`.
    /// The accumulator is then unchanged.
    pub fn push(&mut self, sample: &SVector<T, N>) -> Result<(), Error> {
        check_finite(sample)?;
        self.join(&Summary::of(1, *entries(sample)))
    }

    /// Adds the samples of another accumulator, in O(N³).
    ///
    /// # Errors
    /// [`Error::Overflow`]. The accumulator is then unchanged.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        // The smaller goes into the larger, so that it is its few samples that are found to differ.
        let (mut larger, smaller) =
            if other.count() > self.count() { (*other, &*self) } else { (*self, other) };
        if smaller.count() > 0 {
            larger.scatter.add(&smaller.scatter);
            larger.scatter.check_overflow()?;
            larger.join(&smaller.summary)?;
        }
        *self = larger;
        Ok(())
    }

    /// Moves the mean, and adds the scatter between the two groups (Chan, Golub and LeVeque).
    fn join(&mut self, other: &Summary<N, T>) -> Result<(), Error> {
        let mut own = self.summary;
        if own.count == 0 {
            self.summary = *other;
            return Ok(());
        }
        let before = T::narrowed(own.count as f64);
        own.count = own.count.checked_add(other.count).ok_or(Error::Overflow)?;
        let fraction = T::narrowed(other.count as f64) / T::narrowed(own.count as f64);
        let mut offset = [T::ZERO; N];
        for i in 0..N {
            offset[i] = (other.mean[i] - own.mean[i]) + (other.carry[i] - own.carry[i]);
            own.mean[i] = add_compensated(own.mean[i], offset[i] * fraction, &mut own.carry[i]);
            own.lowest[i] = own.lowest[i].at_most(other.lowest[i]);
            own.highest[i] = own.highest[i].at_least(other.highest[i]);
        }
        check_overflow(&own.mean)?;
        let weight = before * fraction;
        self.scatter.try_absorb(weight, &offset, T::ONE / weight.at_least(T::ONE))?;
        self.summary = own;
        Ok(())
    }

    /// The Gaussian of greatest likelihood, whose covariance has divisor n. Costs O(N³).
    ///
    /// # Errors
    /// [`Error::TooFewSamples`] for none.
    pub fn fit(&self) -> Result<Gaussian<N, T>, Error> {
        self.divided_by(self.count())
    }

    /// As [`fit`](Self::fit), with divisor n − 1, which makes the covariance unbiased.
    ///
    /// # Errors
    /// [`Error::TooFewSamples`] for fewer than two.
    pub fn fit_unbiased(&self) -> Result<Gaussian<N, T>, Error> {
        self.divided_by(self.count().saturating_sub(1))
    }

    fn divided_by(&self, divisor: u64) -> Result<Gaussian<N, T>, Error> {
        if divisor == 0 {
            return Err(Error::TooFewSamples);
        }
        let Summary { mean, lowest, highest, .. } = self.summary;
        let magnitude: [T; N] = array::from_fn(|i| lowest[i].absolute().max(highest[i].absolute()));
        // A sample was rounded where it was stored, and again at the size of its offset.
        let rounding = array::from_fn(|i| {
            tolerance::stored::<T>() * magnitude[i]
                + tolerance::rounding::<T>() * (highest[i] - lowest[i])
        });
        let mut factor = self.scatter.settled(&rounding);
        factor.scale(T::ONE / T::narrowed(divisor as f64))?;
        let reach = (!factor.is_full_rank()).then_some(magnitude);
        Ok(Gaussian::from_parts(Mean::new(mean, reach), factor, Lineage::FRESH))
    }
}

impl<const N: usize, T: Real> Default for Accumulator<N, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize, T: Real> fmt::Debug for Accumulator<N, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fit = self.fit().ok();
        f.debug_struct("Accumulator").field("count", &self.count()).field("fit", &fit).finish()
    }
}
