//! What the two kinds of filter have in common, so that whatever takes one takes the other.

use nalgebra::SVector;

use super::smooth::Pass;
use crate::distribution::{Gaussian, Mvn};
use crate::error::Error;
use crate::model::Manifold;
use crate::number::Real;

/// The state of a filter with `N` components: a [`Gaussian`] or an [`ErrorState`](crate::ErrorState).
///
/// [`Mixture`](crate::Mixture), [`FixedLag`](crate::FixedLag) and [`NoiseFit`](crate::NoiseFit) take either. The trait is
/// sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Gaussian` or an `ErrorState` with {N} components in `{T}`"
)]
pub trait Estimate<const N: usize, T: Real>: InChart<N, T> {}

impl<const N: usize, T: Real, Filter: InChart<N, T>> Estimate<N, T> for Filter {}

/// A Gaussian in the [chart](crate::model::chart) around an estimate. For a `Gaussian` itself, the chart does nothing.
pub trait InChart<const N: usize, T: Real>: Copy {
    type State: Manifold<Scalar = T>;
    /// What `advance_recorded` returns.
    type Step: Copy;

    fn estimate(&self) -> &Self::State;

    fn gaussian(&self) -> &Gaussian<N, T>;

    /// The coordinates of `x` that are nearest to the mean.
    fn coordinates(&self, x: &Self::State) -> SVector<T, N>;

    /// Lets `change` work on the Gaussian, and then moves the estimate to its mean. `change` returns whether it has done
    /// anything, and a result of its own.
    fn change<R>(
        &mut self,
        change: impl FnOnce(&mut Gaussian<N, T>, &Self::State) -> Result<(bool, R), Error>,
    ) -> Result<R, Error>;

    /// Shows `look` the Gaussian in the chart around another `estimate`, with each angle within half a turn of that in `mean`.
    fn seen_from<R>(
        &self,
        estimate: &Self::State,
        mean: &SVector<T, N>,
        look: impl FnOnce(&Gaussian<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error>;

    /// The estimates before and after a step, and the joint in the charts around them.
    fn parts_of(step: &Self::Step) -> ([&Self::State; 2], &Mvn<N, N, T>);

    /// The state before the first of the `steps`, given all the readings that this one has had.
    fn smoothed_to_start<'a>(
        &self,
        steps: impl DoubleEndedIterator<Item = &'a Self::Step>,
    ) -> Result<Self, Error>
    where
        Self: 'a;
}

impl<const N: usize, T: Real> InChart<N, T> for Gaussian<N, T> {
    type State = SVector<T, N>;
    type Step = Mvn<N, N, T>;

    fn estimate(&self) -> &SVector<T, N> {
        self.mean()
    }

    fn gaussian(&self) -> &Self {
        self
    }

    fn coordinates(&self, x: &SVector<T, N>) -> SVector<T, N> {
        *x
    }

    #[inline(always)]
    fn change<R>(
        &mut self,
        change: impl FnOnce(&mut Self, &SVector<T, N>) -> Result<(bool, R), Error>,
    ) -> Result<R, Error> {
        let mean = *self.mean();
        change(self, &mean).map(|(_, result)| result)
    }

    #[inline(always)]
    fn seen_from<R>(
        &self,
        _: &SVector<T, N>,
        _: &SVector<T, N>,
        look: impl FnOnce(&Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        look(self)
    }

    fn parts_of(step: &Mvn<N, N, T>) -> ([&SVector<T, N>; 2], &Mvn<N, N, T>) {
        ([step.mean1(), step.mean2()], step)
    }

    fn smoothed_to_start<'a>(
        &self,
        mut steps: impl DoubleEndedIterator<Item = &'a Mvn<N, N, T>>,
    ) -> Result<Self, Error>
    where
        Self: 'a,
    {
        let mut pass = Pass::new(self);
        steps.try_rfold(*self, |_, step| pass.step_back(step))
    }
}
