//! Smoothing an error-state filter.
//!
//! A recorded step has its later state in the chart around the predicted estimate. Updates have since moved the chart, so
//! it is first moved back. The rest is the smoother of a `Gaussian`.

use super::ErrorState;
use super::recentre::move_chart;
use super::smooth::{Pass, backwards};
use crate::distribution::{Gaussian, Mvn};
use crate::error::Error;
use crate::model::{Dynamics, Manifold, Motion};
use crate::number::{Real, entries};

/// What [`ErrorState::advance_recorded`] keeps for the smoother: about 3N² numbers.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RecordedStep<S, const N: usize, T: Real = f64> {
    pub(super) before: S,
    pub(super) after: S,
    pub(super) joint: Mvn<N, N, T>,
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// [`advance`](Self::advance), which also returns the step for a smoother.
    ///
    /// # Errors
    /// Those of [`Gaussian::advance_recorded`](crate::Gaussian::advance_recorded).
    pub fn advance_recorded(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<S, N, T>>,
    ) -> Result<RecordedStep<S, N, T>, Error> {
        let before = self.state;
        let (joint, after) = self.take_motion(motion, Gaussian::recorded)?;
        Ok(RecordedStep { before, after, joint })
    }

    /// Each state given all the readings, from this one back to the one before the first of `steps`.
    ///
    /// `steps` are those that led here, in time order, with only updates between them. [`FixedLag`](crate::FixedLag)
    /// keeps the last few.
    ///
    /// # Errors
    /// Those of [`Gaussian::smooth`](crate::Gaussian::smooth).
    pub fn smooth<'a, Steps>(
        &self,
        steps: Steps,
    ) -> impl Iterator<Item = Result<Self, Error>> + use<'a, S, N, T, Steps>
    where
        S: 'a,
        Steps: IntoIterator<Item = &'a RecordedStep<S, N, T>, IntoIter: DoubleEndedIterator>,
    {
        let last = |(pass, state): &(Pass<N, T>, S)| Self { state: *state, gaussian: pass.later };
        backwards((Pass::new(&self.gaussian), self.state), steps, last, step_back)
    }
}

/// The pass's later state is in the chart around `base`.
#[inline(never)]
fn step_back<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    (pass, base): &mut (Pass<N, T>, S),
    step: &RecordedStep<S, N, T>,
) -> Result<ErrorState<S, N, T>, Error> {
    let angles = pass.later.mean_without_updates(step.joint.marginal2());
    move_chart(&mut pass.later, base, &step.after, entries(&angles))?;
    *base = step.before;
    let mut earlier = ErrorState { state: step.before, gaussian: pass.step_back(&step.joint)? };
    earlier.recentre()?;
    Ok(earlier)
}
