//! Rauch–Tung–Striebel smoothing: keep the joint of each state and the next, and replace the
//! marginal of the later one.

use core::{array, iter};

use heapless::Deque;
use nalgebra::SVector;

use crate::arrays::entries;
use crate::normal::Normal;
use crate::{Error, Gaussian, Motion, Mvn, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// [`advance`](Self::advance), which also returns the step for a smoother: the joint of the old
    /// state, as x₁, and the new. That factor has 2N components, so it takes many times as long.
    ///
    /// # Errors
    /// Those of `advance`. The state is then unchanged.
    #[inline(always)]
    pub fn advance_recorded(&mut self, motion: &Motion<'_, N, T>) -> Result<Mvn<N, N, T>, Error> {
        motion.reduce(self, |state, mean, f, q| {
            let mut step = Mvn::from_observation(state, f, &SVector::from([T::ZERO; N]), q)?;
            state.propagate(mean, f, q)?;
            step.marginal2.mean = state.mean;
            Ok(step)
        })
    }

    /// Each state given all the readings, from this one back to the one before the first of `steps`.
    ///
    /// `steps` are those that led here, in time order, in any storage. Between them the state may
    /// have been changed by updates alone, so wrap an angle in a [`Motion`], not by `set_mean`. Each
    /// state costs O(N³).
    ///
    /// # Errors
    /// [`Error::Overflow`], which ends the iteration.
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
        let earlier = steps.into_iter().rev().scan(Some(*self), |later, step| {
            let earlier = before(step, later.as_ref()?);
            *later = earlier.ok();
            Some(earlier)
        });
        iter::once(Ok(*self)).chain(earlier)
    }
}

/// The distribution of x₁, once x₂ is known to follow `later`.
fn before<const N: usize, T: Real>(
    step: &Mvn<N, N, T>,
    later: &Gaussian<N, T>,
) -> Result<Gaussian<N, T>, Error> {
    let (given, reach) = (&step.conditional, Some(later.normal().magnitude()));
    let surprise =
        Normal { mean: (later.mean - step.mean2()).into(), reach: &reach, ..later.normal() };
    let gain = step.gain().data.0;
    let mut earlier =
        surprise.image(&gain, entries(&given.mean), given.factor(), Gaussian::from_normal)?;
    let own = given.normal().magnitude();
    earlier.reach = earlier.reach.map(|reach| array::from_fn(|i| reach[i].max(own[i])));
    Ok(earlier)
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
    /// [`Error::Overflow`].
    pub fn oldest(&self, present: &Gaussian<N, T>) -> Result<Gaussian<N, T>, Error> {
        self.steps().try_rfold(*present, |later, step| before(step, &later))
    }

    /// The steps in time order. [`Gaussian::smooth`] turns them into every state of the window.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Mvn<N, N, T>> + ExactSizeIterator {
        self.steps.iter()
    }

    /// Forgets the steps, as is needed after any change to the state other than an update.
    pub fn clear(&mut self) {
        self.steps.clear();
    }
}
