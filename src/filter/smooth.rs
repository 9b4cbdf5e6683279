//! Rauch–Tung–Striebel smoothing: keep the joint of each state and the next, and replace the
//! marginal of the later one.

use core::iter;

use heapless::Vec;
use nalgebra::SVector;

use crate::distribution::{Gaussian, Mvn};
use crate::error::Error;
use crate::factor::{Factor, FactorRef, Image, Through, lend};
use crate::model::{Dynamics, Motion, Step};
use crate::number::hints::rolled;
use crate::number::{Real, Scalar, built_in_place};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// [`advance`](Self::advance), which also returns the step for a smoother: the joint of the old
    /// state, as x₁, and the new. That factor has 2N components, so it takes many times as long.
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

    #[inline(never)]
    fn record(
        &mut self,
        step: Step<N, T>,
        q: &Factor<N, T>,
        joint: &mut Mvn<N, N, T>,
    ) -> Result<(), Error> {
        let f = step.f;
        let next = joint.record(self, (f, q), |next| {
            *next = *self;
            next.propagate(step)
        })?;
        // The joint may have found another rank than the prediction did, and only a singular state keeps a reach.
        let (mean, factor, _) = next.parts_mut();
        if factor.is_full_rank() == mean.reach().is_some() {
            mean.set_reach((!factor.is_full_rank()).then(|| self.parts().0.reach_after(f)));
        }
        *self = *next;
        Ok(())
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
        let (mut w, mut terms) = (self.later.moved_from(predicted), [T::ZERO; N]);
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
        built_in_place(
            |_| *given,
            (),
            |earlier, ()| {
                lend(Mvn::<N, N, T>::ROOM, |scratch| {
                    let (mut joint, scratch) = step.gather_factor(scratch);
                    let spread = self.later.parts_mut().1;
                    spread.step_back(&mut joint, [&mut w, &mut terms], scratch);
                    self.finish(earlier, &joint.as_ref(), &w, was_singular)
                })
            },
        )
    }

    /// Makes `earlier`, which has the mean of x₁, the image of w under the `joint`'s block U₁₂ plus the
    /// noise that is left. `later` holds the covariance of w, and becomes the result.
    #[inline(never)]
    fn finish(
        &mut self,
        earlier: &mut Gaussian<N, T>,
        joint: &FactorRef<T>,
        w: &[T; N],
        was_singular: bool,
    ) -> Result<(), Error> {
        let ((conditional, u12, _), (mean, factor, _)) = (joint.blocks(N), earlier.parts_mut());
        let mut columns = Vec::<[T; N], N>::new();
        let (mut moved, mut reach) = ([T::ZERO; N], mean.magnitude());
        for (j, &w) in rolled(w.iter().enumerate()) {
            let Some(column) = u12.column(j).first_chunk::<N>() else { break };
            columns.push(*column).ok();
            for i in 0..N {
                moved[i] += column[i] * w;
                reach[i] = reach[i].at_least((column[i] * w).absolute());
            }
        }
        let new_mean = mean.plus(&moved).ok_or(Error::Overflow)?;
        *factor = Factor::cleared();
        factor.fill(&conditional);
        let spread = self.later.factor().view();
        factor.add_without_carries(&Through::new::<N>(&columns, spread));
        factor.check_overflow()?;
        mean.set_reach(was_singular.then_some(reach));
        mean.assign(&new_mean);
        if !was_singular {
            self.later = *earlier;
        } else {
            let unsettled = *earlier;
            let image = Image { noise: conditional, ..Image::new(u12, spread) };
            earlier.parts_mut().1.settle::<N>(&image)?;
            self.later = unsettled;
        }
        let (mean, factor, _) = earlier.parts_mut();
        mean.set_reach((!factor.is_full_rank()).then_some(reach));
        Ok(())
    }
}
