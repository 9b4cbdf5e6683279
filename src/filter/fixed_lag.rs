//! A smoother over the last few steps.

use core::fmt;

use heapless::Deque;

use super::Estimate;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::number::Real;

/// The last `LAG` steps of a filter, for a fixed-lag smoother. It holds about 3N²·`LAG` numbers, and
/// can live in a `static`. For an [`ErrorState`](crate::ErrorState), give its type as the last parameter.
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
pub struct FixedLag<
    const N: usize,
    const LAG: usize,
    T: Real = f64,
    Filter: Estimate<N, T> = Gaussian<N, T>,
> {
    steps: Deque<Filter::Step, LAG>,
}

impl<const N: usize, const LAG: usize, T: Real, Filter: Estimate<N, T>>
    FixedLag<N, LAG, T, Filter>
{
    /// An empty window. `LAG` is at least 1.
    pub const fn new() -> Self {
        Self { steps: Deque::new() }
    }

    /// Adds the step that [`Gaussian::advance_recorded`] returned, and drops the oldest if the
    /// window is full.
    pub fn push(&mut self, step: Filter::Step) {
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
    pub fn oldest(&self, present: &Filter) -> Result<Filter, Error> {
        present.smoothed_to_start(self.steps())
    }

    /// The steps in time order. [`Gaussian::smooth`] turns them into every state of the window.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = &Filter::Step> + ExactSizeIterator {
        self.steps.iter()
    }

    /// Forgets the steps, as is needed after a change that a smoother cannot pass.
    pub fn clear(&mut self) {
        self.steps.clear();
    }
}

impl<const N: usize, const LAG: usize, T: Real, Filter: Estimate<N, T>> Default
    for FixedLag<N, LAG, T, Filter>
{
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize, const LAG: usize, T: Real, Filter: Estimate<N, T>> Clone
    for FixedLag<N, LAG, T, Filter>
{
    fn clone(&self) -> Self {
        Self { steps: self.steps.clone() }
    }
}

impl<const N: usize, const LAG: usize, T: Real, Filter: Estimate<N, T, Step: fmt::Debug>> fmt::Debug
    for FixedLag<N, LAG, T, Filter>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedLag").field("steps", &self.steps).finish()
    }
}
