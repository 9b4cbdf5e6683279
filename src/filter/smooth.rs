//! Rauch–Tung–Striebel smoothing: keep the joint of each state and the next, and replace the
//! marginal of the later one.

use core::{array, iter};

use heapless::Deque;
use nalgebra::SMatrix;

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::factor::{FactorMut, Image, Upkeep, lend, step_back};
use crate::model::{Motion, NewMean};
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// [`advance`](Self::advance), which also returns the step for a smoother: the joint of the old
    /// state, as x₁, and the new. That factor has 2N components, so it takes many times as long.
    ///
    /// # Errors
    /// Those of `advance`. The state is then unchanged.
    #[inline(always)]
    pub fn advance_recorded(&mut self, motion: &Motion<'_, N, T>) -> Result<Mvn<N, N, T>, Error> {
        let mut fitted = None;
        let (mean, f, q) = motion.reduce(self, &mut fitted)?;
        Mvn::built(0, |step, _| self.record(mean, f, q, step))
    }

    #[inline(never)]
    fn record(
        &mut self,
        mean: NewMean<N, T>,
        f: &SMatrix<T, N, N>,
        q: &Covariance<N, T>,
        step: &mut Mvn<N, N, T>,
    ) -> Result<(), Error> {
        let mut new = *self;
        new.propagate(mean, &f.data.0, Some(q.factor()))?;
        step.observe(self, f, &[], q, (!new.factor().is_full_rank()).then_some(Upkeep::Step))?;
        // The smoother takes any difference between the step and the state for a reading. So where
        // rounding has given the two different pivots, as along a thin direction, the step's stand.
        let (mean, factor, _) = new.parts_mut();
        let recorded = step.marginal2().factor();
        let agree = |(&a, &b): (&T, &T)| (a - b).absolute() <= tolerance::cancelled::<T>() * a;
        if !factor.pivots().iter().zip(recorded.pivots()).all(agree) {
            factor.fill(&recorded.view());
            let mut old = *self.parts().0;
            old.move_reach(&f.data.0);
            mean.set_reach(old.reach().copied().filter(|_| !factor.is_full_rank()));
        }
        step.set_marginal2(&new);
        *self = new;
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
    pub fn smooth<'a, Steps>(
        &self,
        steps: Steps,
    ) -> impl Iterator<Item = Result<Self, Error>> + use<'a, N, T, Steps>
    where
        Steps: IntoIterator<Item = &'a Mvn<N, N, T>, IntoIter: DoubleEndedIterator>,
    {
        let earlier = steps.into_iter().rev().scan(Some(Pass::new(self)), |pass, step| {
            let earlier = pass.as_mut()?.step_back(step);
            if earlier.is_err() {
                *pass = None;
            }
            Some(earlier)
        });
        iter::once(Ok(*self)).chain(earlier)
    }
}

/// The backward pass.
struct Pass<const N: usize, T: Real> {
    /// The earliest state so far. Its rank is left unsettled, since a pivot that is rounding here can be
    /// all that remains of an earlier variance.
    later: Gaussian<N, T>,
    /// Whether that state has a lineage that the step before it must match.
    is_traced: bool,
}

impl<const N: usize, T: Real> Pass<N, T> {
    fn new(last: &Gaussian<N, T>) -> Self {
        Self { later: *last, is_traced: true }
    }

    /// The distribution of the step's x₁, once its x₂ is known to follow `later`.
    #[inline(never)]
    fn step_back(&mut self, step: &Mvn<N, N, T>) -> Result<Gaussian<N, T>, Error> {
        let (given, _, predicted) = step.parts();
        let (later_mean, _, lineage) = self.later.parts();
        let (predicted_mean, _, after) = predicted.parts();
        // A joint from elsewhere, or from stored format 1, counts no change and cannot be checked.
        let is_recorded = given.parts().2.changes != after.changes;
        if is_recorded && self.is_traced && lineage.changes != after.changes {
            return Err(Error::UnrecordedChange);
        }

        // With their carries, two means differ by only what the updates between them added.
        let (shift, magnitude) = (lineage.shift.unwrap_or([T::ZERO; N]), later_mean.magnitude());
        let has_carries = is_recorded && later_mean.reach().is_none();
        let (mut w, mut terms) = ([T::ZERO; N], [T::ZERO; N]);
        for i in 0..N {
            let apart = (later_mean.value()[i] - predicted_mean.value()[i]) - shift[i];
            w[i] = apart + (later_mean.carry()[i] - predicted_mean.carry()[i]);
            let rounded = if has_carries {
                shift[i].absolute() + T::EPSILON * magnitude[i]
            } else {
                magnitude[i]
            };
            terms[i] = apart.absolute() + w[i].absolute() + rounded;
        }
        let was_singular = given.parts().0.reach().is_some() || later_mean.reach().is_some();

        let mut earlier = *given;
        lend(Mvn::<N, N, T>::ROOM + 2 * N * N + 3 * N + N * N, |scratch| {
            let (mut joint, scratch) = step.gather_factor(scratch);
            let (mut spread, scratch) = FactorMut::zero_in(scratch, N);
            spread.place(0, &self.later.factor().view());
            step_back(&mut joint, &mut spread, [&mut w, &mut terms], scratch);
            let (conditional, u12, _) = joint.as_ref().blocks(N);
            let columns: [[T; N]; N] = array::from_fn(|j| array::from_fn(|i| u12.at(i, j)));

            let (mean, factor, _) = earlier.parts_mut();
            let (mut moved, mut reach) = ([T::ZERO; N], mean.magnitude());
            u12.add_product(&w, &mut moved);
            u12.raise_to_largest_terms(&w, &mut reach);
            let new_mean = mean.plus(&moved);
            factor.fill(&conditional);
            factor.add_image(&columns, &spread.as_ref());
            if !new_mean.is_finite() || factor.check_overflow().is_err() {
                return Err(Error::Overflow);
            }
            mean.set_reach(was_singular.then_some(reach));
            mean.assign(&new_mean);
            (self.later, self.is_traced) = (earlier, is_recorded);

            let (mean, factor, _) = earlier.parts_mut();
            if was_singular {
                factor.settle::<N>(
                    &Image { noise: conditional, ..Image::new(u12, spread.as_ref()) },
                    Upkeep::State,
                )?;
            }
            mean.set_reach((!factor.is_full_rank()).then_some(reach));
            Ok(())
        })?;
        Ok(earlier)
    }
}

/// The last `LAG` steps of a filter, for a fixed-lag smoother. It holds about 3N²·`LAG` numbers, and
/// can live in a `static`.
///
/// ```
/// use condgauss::nalgebra::{self, matrix, vector};
/// use condgauss::{Covariance, FixedLag, Gaussian, Measurement, Motion};
///
/// let mut state = Gaussian::new(vector![0.0], matrix![1.0])?;
/// let noise = Covariance::from_variances(vector![1.0])?;
/// let mut window = FixedLag::<1, 2>::new();
/// for z in [1.0, 2.0, 3.0, 4.0] {
///     window.push(state.advance_recorded(&Motion::linear(&matrix![1.0], &noise))?);
///     state.update(&Measurement::components([0], vector![z], &noise))?;
///     println!("{} steps ago: {}", window.steps().len(), window.oldest(&state)?);
/// }
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct FixedLag<const N: usize, const LAG: usize, T: Real = f64> {
    steps: Deque<Mvn<N, N, T>, LAG>,
}

impl<const N: usize, const LAG: usize, T: Real> FixedLag<N, LAG, T> {
    /// An empty window. `LAG` is at least 1.
    pub const fn new() -> Self {
        Self { steps: Deque::new() }
    }

    /// Adds the step that [`Gaussian::advance_recorded`] returned, and drops the oldest if the
    /// window is full.
    pub fn push(&mut self, step: Mvn<N, N, T>) {
        if self.steps.is_full() {
            self.steps.pop_front();
        }
        self.steps.push_back(step).ok();
    }

    /// The state before the oldest step, given all the readings that `present` has had. Once the
    /// window is full, that is `LAG` steps ago. Costs O(`LAG`·N³).
    ///
    /// # Errors
    /// Those of [`Gaussian::smooth`].
    pub fn oldest(&self, present: &Gaussian<N, T>) -> Result<Gaussian<N, T>, Error> {
        let mut pass = Pass::new(present);
        self.steps().try_rfold(*present, |_, step| pass.step_back(step))
    }

    /// The steps in time order. [`Gaussian::smooth`] turns them into every state of the window.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Mvn<N, N, T>> + ExactSizeIterator {
        self.steps.iter()
    }

    /// Forgets the steps, as is needed after a change that a smoother cannot pass.
    pub fn clear(&mut self) {
        self.steps.clear();
    }
}
