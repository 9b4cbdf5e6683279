//! Rauch–Tung–Striebel smoothing: keep the joint of each state and the next, and
//! [condition it on](Mvn::condition_on) what all the readings have made of the later one.

use core::iter;

use nalgebra::SVector;

use crate::distribution::{Gaussian, Mvn, Offset};
use crate::error::Error;
use crate::factor::{Factor, Image, MatrixRef, Noise, Recorder, UpperRows};
use crate::model::{Dynamics, Motion, Step};
use crate::number::{Real, Scalar, built_in_place};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// [`advance`](Self::advance), which also returns the step for a smoother: the joint of the old
    /// state, as x₁, and the new. It takes about three times as long.
    ///
    /// # Errors
    /// Those of `advance`. The state is then unchanged.
    #[inline(always)]
    pub fn advance_recorded(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<SVector<T, N>, N, T>>,
    ) -> Result<Mvn<N, N, T>, Error> {
        motion.take(self, &mut { *self.mean() }, Self::recorded)
    }

    /// Takes a linear step, and returns the joint of the states before and after it.
    #[inline(always)]
    pub(super) fn recorded(&mut self, step: Step<N, T>) -> Result<Mvn<N, N, T>, Error> {
        Mvn::built(|joint| step.noise.as_factor(|q| self.record(step, q, joint)))
    }

    /// Fills a zero `joint`. Its second block is the prediction itself, and the rows of the old state follow its rotations.
    #[inline(never)]
    fn record(
        &mut self,
        step: Step<N, T>,
        q: &Factor<N, T>,
        joint: &mut Mvn<N, N, T>,
    ) -> Result<(), Error> {
        let is_safe = joint.fill_parts(|given, u12, next| {
            *next = *self;
            let ((mean, first, lineage), (old_mean, before, old_lineage)) =
                (given.parts_mut(), self.parts());
            (*mean, *lineage) = (*old_mean, *old_lineage);
            let mut recorder = Recorder::new(UpperRows::new(first, u12), before, q);
            // A step that is not known to be safe is taken all the same, since `next` is a copy.
            let is_safe = next.take_followed_step(step, true, &mut recorder);
            if !is_safe {
                recorder.drop_empty_columns(next.parts_mut().1);
            }
            is_safe
        });
        if !is_safe {
            self.check_record(step, q, joint)?;
        }
        joint.fill_parts(|_, _, next| {
            next.add_lost(step.mean);
            *self = *next;
        });
        Ok(())
    }

    /// The checks of a prediction that may have overflowed or lost rank, for its joint.
    #[cold]
    #[inline(never)]
    fn check_record(
        &self,
        Step { mean, f, .. }: Step<N, T>,
        q: &Factor<N, T>,
        joint: &mut Mvn<N, N, T>,
    ) -> Result<(), Error> {
        joint.marginal2().check_range(mean, f)?;
        let ((old_mean, before, _), mut alone) = (self.parts(), *joint.marginal2().factor());
        alone.check_step(before, f, Noise::new(q))?;
        let image =
            Image { copies: N, noise: q.view(), ..Image::new(MatrixRef::of(f), before.view()) };
        if !(alone.is_full_rank() && alone.is_far_from_overflow() && before.is_far_from_overflow())
        {
            joint.settle_step(&image, !alone.is_full_rank())?;
        }
        joint.fill_parts(|_, _, next| {
            let (mean, factor, _) = next.parts_mut();
            mean.set_reach((!factor.is_full_rank()).then(|| old_mean.reach_after(f)));
            factor.check_overflow()
        })
    }

    /// Each state given all the readings, from this one back to the one before the first of `steps`.
    ///
    /// `steps` are those that led here, in time order, in any storage. Between them the state may have
    /// been changed by updates and by [`set_mean`](Self::set_mean). Each smoothed state is in the
    /// coordinates that the filter's had just before its step, and costs O(N³).
    ///
    /// To smooth across a [`reset`](Self::reset), record it as a [`Motion`] without noise.
    ///
    /// # Errors
    /// [`Error::UnrecordedChange`] on reaching any other change, such as a `predict` or a missing step, or
    /// [`Error::Overflow`]. Either ends the iteration.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, matrix, vector};
    /// use condgauss::{Covariance, Gaussian, Measurement, Motion};
    ///
    /// let mut state = Gaussian::new(vector![0.0], matrix![1.0])?;
    /// let noise = Covariance::from_variances(vector![1.0])?;
    /// let steps = [state.advance_recorded(&Motion::linear(&matrix![1.0], &noise))?];
    /// state.update(&Measurement::components([0], vector![3.0], &noise))?;
    ///
    /// let newest_first = state.smooth(&steps).collect::<Result<Vec<_>, _>>()?;
    /// assert_eq!(newest_first[0].mean(), &vector![2.0]);
    /// assert_eq!(newest_first[1].mean(), &vector![1.0]);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "RTS")]
    pub fn smooth<'a, Steps>(
        &self,
        steps: Steps,
    ) -> impl Iterator<Item = Result<Self, Error>> + use<'a, N, T, Steps>
    where
        Steps: IntoIterator<Item = &'a Mvn<N, N, T>, IntoIter: DoubleEndedIterator>,
    {
        backwards(Pass::new(self), steps, |pass| pass.later, Pass::step_back)
    }
}

/// The last state, and then the one before each step, until one fails.
pub fn backwards<Pass, Steps: IntoIterator<IntoIter: DoubleEndedIterator>, State>(
    mut pass: Pass,
    steps: Steps,
    last: impl Fn(&Pass) -> State,
    step_back: impl Fn(&mut Pass, Steps::Item) -> Result<State, Error>,
) -> impl Iterator<Item = Result<State, Error>> {
    let (mut steps, mut has_failed) =
        (iter::once(None).chain(steps.into_iter().rev().map(Some)), false);
    iter::from_fn(move || {
        let Some(step) = steps.next().filter(|_| !has_failed)? else {
            return Some(Ok(last(&pass)));
        };
        let earlier = step_back(&mut pass, step);
        has_failed = earlier.is_err();
        Some(earlier)
    })
}

/// The backward pass.
pub struct Pass<const N: usize, T: Real> {
    /// The earliest state so far. Its tiny pivots are kept as they are, since one that is only rounding here can be all
    /// that remains of an earlier variance.
    pub later: Gaussian<N, T>,
    /// Whether that state has a lineage that the step before it must match.
    is_traced: bool,
}

impl<const N: usize, T: Real> Pass<N, T> {
    pub fn new(last: &Gaussian<N, T>) -> Self {
        Self { later: *last, is_traced: true }
    }

    /// The distribution of the step's x₁, once its x₂ is known to follow `later`.
    #[inline(never)]
    pub fn step_back(&mut self, step: &Mvn<N, N, T>) -> Result<Gaussian<N, T>, Error> {
        let (given, _, predicted) = step.parts();
        let (later_mean, _, lineage) = self.later.parts();
        let (predicted_mean, _, after) = predicted.parts();
        // A joint from elsewhere, or from stored format 1, counts no change and cannot be checked.
        let is_recorded = given.parts().2.changes != after.changes;
        if is_recorded && self.is_traced && lineage.changes != after.changes {
            return Err(Error::UnrecordedChange);
        }

        let (shift, magnitude) = (lineage.shift.unwrap_or([T::ZERO; N]), later_mean.magnitude());
        let has_carries = is_recorded && later_mean.reach().is_none();
        let (w, mut terms) = (self.later.moved_from(predicted), [T::ZERO; N]);
        for i in 0..N {
            let apart = (later_mean.value()[i] - predicted_mean.value()[i]) - shift[i];
            let rounded = if has_carries {
                shift[i].absolute() + T::EPSILON * magnitude[i]
            } else {
                magnitude[i]
            };
            terms[i] = apart.absolute() + w[i].absolute() + rounded;
        }
        let was_singular = given.parts().0.reach().is_some() || later_mean.reach().is_some();

        self.is_traced = is_recorded;
        let offset = Offset { mean: w, terms, is_from_readings: true, is_singular: was_singular };
        built_in_place(
            |_| *given,
            (),
            |earlier, ()| {
                let mut spread = *self.later.factor();
                step.condition_on_offset(offset, &mut spread, earlier, |unsettled| {
                    self.later = *unsettled
                })
            },
        )
    }
}
