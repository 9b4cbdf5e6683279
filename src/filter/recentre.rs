//! Moving the chart of an error-state filter: to its own mean after each change, or to another estimate.
//!
//! The covariance of a rotation or a pose stays as it is. Its error lives in the outer frame, where a direction that no
//! reading sees, such as the heading for an accelerometer, is the same at every estimate. A reset by the Jacobian of exp
//! would turn that direction with each correction, and the next reading would then seem to see it.
//!
//! On a user's own manifold the axes of the error may differ from one estimate to the next. There the covariance is carried
//! along by the Jacobian of the change of chart.

use nalgebra::SVector;

use super::estimate::InChart;
use super::{ErrorState, RecordedStep};
use crate::distribution::{Gaussian, Mvn};
use crate::error::Error;
use crate::model::chart::{Chart, composed, inject, rounding_sizes, unwrapped};
use crate::model::parts::{Part, Shape, each_angle, each_component, each_curved, each_part, flat};
use crate::model::{Manifold, change_of_chart, wrap_angle};
use crate::number::{Entries, Real, Scalar, check_overflow, entries};

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> InChart<N, T> for ErrorState<S, N, T> {
    type State = S;
    type Step = RecordedStep<S, N, T>;

    fn estimate(&self) -> &S {
        &self.state
    }

    fn gaussian(&self) -> &Gaussian<N, T> {
        &self.gaussian
    }

    fn coordinates(&self, x: &S) -> SVector<T, N> {
        self.gaussian.mean() + flat::<N, _, T>(x.minus(&self.state))
    }

    #[inline(always)]
    fn change<R>(
        &mut self,
        change: impl FnOnce(&mut Gaussian<N, T>, &S) -> Result<(bool, R), Error>,
    ) -> Result<R, Error> {
        self.all_or_nothing(
            #[inline(always)]
            |filter| {
                let (has_changed, result) = change(&mut filter.gaussian, &filter.state)?;
                if has_changed {
                    filter.recentre()?;
                }
                Ok(result)
            },
        )
    }

    fn seen_from<R>(
        &self,
        estimate: &S,
        mean: &SVector<T, N>,
        look: impl FnOnce(&Gaussian<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut gaussian = self.gaussian;
        move_chart(&mut gaussian, &self.state, estimate, entries(mean))?;
        look(&gaussian)
    }

    fn parts_of(step: &Self::Step) -> ([&S; 2], &Mvn<N, N, T>) {
        ([&step.before, &step.after], &step.joint)
    }

    fn smoothed_to_start<'a>(
        &self,
        steps: impl DoubleEndedIterator<Item = &'a Self::Step>,
    ) -> Result<Self, Error>
    where
        Self: 'a,
    {
        self.smooth(steps).last().unwrap_or(Ok(*self))
    }
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// Undoes a `change` that fails in [`recentre`](Self::recentre), which it cannot do without poses or a user's manifolds.
    #[inline(always)]
    pub(super) fn all_or_nothing<R>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if const { S::SHAPE.has_closed_forms() } {
            return change(self);
        }
        let before = *self;
        change(self).inspect_err(|_| *self = before)
    }

    /// Moves the estimate to the mean. After a failure the filter is not valid.
    #[inline(always)]
    pub(super) fn recentre(&mut self) -> Result<(), Error> {
        let (old, old_mean) = (self.state, *self.gaussian.mean());
        self.inject();
        if const { !S::SHAPE.has_closed_forms() } {
            check_overflow(entries(self.gaussian.mean()))?;
            let mut has_moved = false;
            each_component::<S>(
                |shape| shape == Shape::General,
                |i| has_moved |= !entries(&old_mean).at(i).is_nil(),
            );
            if has_moved {
                carry_covariance(&mut self.gaussian, &old, &old_mean, &self.state)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn inject(&mut self) {
        let (mean, ..) = self.gaussian.parts_mut();
        let mut coordinates = *mean.value();
        if const { S::SHAPE.has_closed_forms() } {
            // The last digit of so long a turn is many revolutions, and its square would overflow.
            let longest = T::SQRT_MAX * T::narrowed(0.5);
            each_curved::<S>(|i| {
                if !coordinates.at(i).absolute().is_between(T::ZERO, longest) {
                    coordinates.set(i, longest)
                }
            });
        }
        inject(&mut self.state, &mut coordinates);
        each_curved::<S>(|i| mean.replace_at(i, coordinates.at(i)));
        self.follow_mean();
    }

    /// Wraps the angles of the mean, and copies them and its numbers into the estimate.
    #[inline(never)]
    pub(super) fn follow_mean(&mut self) {
        let (mean, factor, _) = self.gaussian.parts_mut();
        each_angle::<S>(|i| mean.replace_at(i, wrap_angle(mean.value().at(i))));
        each_part(
            &mut self.state,
            #[inline(always)]
            |i, part| {
                if let Part::Number(x) | Part::Angle(x) = part {
                    *x = mean.value().at(i);
                }
            },
        );
        // A rotation meets a constraint only to its own rounding, however small its coordinate is.
        if const { !S::SHAPE.is_flat() } && !factor.is_full_rank() {
            let (sizes, reach) = (rounding_sizes::<S, N, T>(&self.state), mean.widen_reach());
            each_curved::<S>(|i| reach.set(i, sizes.at(i)));
        }
    }
}

/// Takes a `gaussian` from the chart around one estimate to that around another, with each angle near that in `angles`.
pub fn move_chart<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    gaussian: &mut Gaussian<N, T>,
    from: &S,
    to: &S,
    angles: &[T; N],
) -> Result<(), Error> {
    let old = *gaussian.mean();
    let mut mean = *entries(&old);
    if const { matches!(S::SHAPE, Shape::General) } {
        let new = Chart::around(*to).coordinates::<N>(&Chart::around(*from).value(&old));
        each_curved::<S>(|i| mean.set(i, entries(&new).at(i)));
        carry_covariance(gaussian, from, &old, to)?;
    } else if const { !S::SHAPE.is_flat() } {
        // Composing the two steps keeps more digits than a way through the value itself.
        let (apart, mut has_moved) = (flat::<N, _, T>(from.minus(to)), false);
        each_curved::<S>(|i| has_moved |= !entries(&apart).at(i).is_nil());
        if has_moved {
            let new = composed::<S, N, T>(entries(&apart), entries(&old));
            each_curved::<S>(|i| mean.set(i, new.at(i)));
        }
    }
    each_angle::<S>(|i| mean.edit(i, |angle| unwrapped(angle, angles.at(i))));
    check_overflow(&mean)?;
    gaussian.parts_mut().0.replace(&mean);
    Ok(())
}

/// Σ ← JΣJᵀ, where J is the Jacobian of the change of chart for a user's manifolds, and the identity elsewhere.
#[inline(never)]
fn carry_covariance<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    gaussian: &mut Gaussian<N, T>,
    from: &S,
    at: &SVector<T, N>,
    to: &S,
) -> Result<(), Error> {
    let mut jacobian = change_of_chart(from, at, to);
    each_component::<S>(
        |shape| shape != Shape::General,
        |i| {
            if let Some(column) = jacobian.get_mut(i) {
                *column = [T::ZERO; N];
                column.set(i, T::ONE);
            }
        },
    );
    // This only renames the points of the state space, so a smoother need not know of it.
    let lineage = *gaussian.parts().2;
    gaussian.reset(&jacobian.into())?;
    *gaussian.parts_mut().2 = lineage;
    Ok(())
}
