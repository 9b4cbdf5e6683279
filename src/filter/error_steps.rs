//! Smoothing an error-state filter.
//!
//! A recorded step measures rotations from the predicted quaternions. Updates have since moved those, so the
//! later state is first measured from the predicted ones again. The rest is the smoother of a `Gaussian`.

use super::ErrorState;
use super::smooth::{Pass, backwards};
use crate::distribution::{Gaussian, Mvn};
use crate::error::Error;
use crate::model::point::{Point, each_angle, each_rotation, set_three, three};
use crate::model::{Dynamics, Manifold, Motion, rotation_exp, rotation_log, wrap_angle};
use crate::number::{Entries, Real, Scalar, entries};

/// What [`ErrorState::advance_recorded`] keeps for the smoother: about 3N² numbers.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RecordedStep<S, const N: usize, T: Real = f64> {
    before: S,
    after: S,
    joint: Mvn<N, N, T>,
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
        let (before, mut after) = (self.state, self.state);
        let joint = Dynamics::reduce(motion, &mut self.gaussian, &mut after, Gaussian::recorded)?;
        self.follow_mean(Point::of(after));
        Ok(RecordedStep { before, after, joint })
    }

    /// Each state given all the readings, from this one back to the one before the first of `steps`.
    ///
    /// `steps` are those that led here, in time order, with only updates between them. The last few, in a
    /// `heapless::Deque`, make a fixed-lag smoother.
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

/// The rotations of the pass's later state are measured from those of `base`.
#[inline(never)]
fn step_back<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    (pass, base): &mut (Pass<N, T>, S),
    step: &RecordedStep<S, N, T>,
) -> Result<ErrorState<S, N, T>, Error> {
    let (from, to) = (Point::<N, T>::of(*base), Point::<N, T>::of(step.after));
    let mut mean = *entries(pass.later.mean());
    each_rotation::<S>(|i| {
        if from.rotation(i).coords != to.rotation(i).coords {
            let since = from.rotation(i) * to.rotation(i).inverse();
            let turn = rotation_log(&(rotation_exp(&three(&mean, i)) * since));
            set_three(&mut mean, i, &turn);
        }
    });
    each_angle::<S>(|i| {
        let predicted = entries(step.joint.parts().2.mean()).at(i);
        let apart = mean.at(i) - predicted;
        if apart.absolute() > T::pi() {
            mean.set(i, predicted + wrap_angle(apart));
        }
    });
    pass.later.parts_mut().0.replace(&mean);

    *base = step.before;
    let mut earlier = ErrorState { state: step.before, gaussian: pass.step_back(&step.joint)? };
    earlier.inject();
    Ok(earlier)
}
