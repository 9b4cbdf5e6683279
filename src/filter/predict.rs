//! The time update.

use core::array;

use nalgebra::SMatrix;

use crate::arrays::{entries, largest_terms};
use crate::factor::{Factor, Whole, all_finite, check_finite, tolerance};
use crate::{Covariance, Error, Gaussian, Motion, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Moves the state one step, x ← F x + noise: μ ← Fμ and Σ ← FΣFᵀ + Q. F and Q may be singular.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the row of F, or [`Error::Overflow`]. The state is then unchanged.
    ///
    /// # Cost
    /// O(N³). Zeros in F are skipped, and an upper triangular F saves about two thirds of the rest.
    /// So put each state before those that drive it: position, velocity, attitude, biases.
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 2.0], matrix![1.0, 0.0; 0.0, 1.0])?;
    /// let q = Covariance::from_variances(vector![0.0, 1.0])?;
    /// state.predict(&matrix![1.0, 1.0; 0.0, 1.0], &q)?;
    /// assert_eq!(state, Gaussian::new(vector![2.0, 2.0], matrix![2.0, 1.0; 1.0, 2.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn predict(&mut self, f: &SMatrix<T, N, N>, q: &Covariance<N, T>) -> Result<(), Error> {
        self.advance(&Motion::linear(f, q))
    }

    /// [`predict`](Self::predict) with any kind of [`Motion`].
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of the new mean or the row of F, or
    /// [`Error::Overflow`]. The state is then unchanged.
    #[inline(always)]
    pub fn advance(&mut self, motion: &Motion<'_, N, T>) -> Result<(), Error> {
        motion.reduce(self, Self::propagate)
    }

    /// Σ ← FΣFᵀ + Q, and μ ← `mean`, or else Fμ. All or nothing.
    #[inline(always)]
    pub(super) fn propagate(
        &mut self,
        mean: Option<&[T; N]>,
        f: &SMatrix<T, N, N>,
        q: &Covariance<N, T>,
    ) -> Result<(), Error> {
        if q.factor.stays_full_rank::<Whole<N>>(&f.data.0, &self.factor().d) {
            self.propagate_unsettled(mean, f, q)
        } else {
            self.propagate_and_settle(mean, f, q)
        }
    }

    /// Takes the result to have full rank.
    #[inline(never)]
    fn propagate_unsettled(
        &mut self,
        mean: Option<&[T; N]>,
        f: &SMatrix<T, N, N>,
        q: &Covariance<N, T>,
    ) -> Result<(), Error> {
        let before = self.factor().snapshot();
        let sum = &mut self.covariance.factor;
        sum.copy_from(&q.factor);
        let moved =
            sum.absorb_image(&f.data.0, &before, entries(&self.mean), Factor::absorb_inline);
        let mean = mean.map_or(moved, |&mean| mean);
        if !(sum.is_finite() && all_finite::<Whole<N>, T>(&mean)) {
            sum.copy_from(&before);
            return check_finite(f).and(Err(Error::Overflow));
        }
        (self.mean, self.reach) = (mean.into(), None);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn propagate_and_settle(
        &mut self,
        mean: Option<&[T; N]>,
        f: &SMatrix<T, N, N>,
        q: &Covariance<N, T>,
    ) -> Result<(), Error> {
        let before = *self;
        self.propagate_unsettled(mean, f, q)?;
        let settled = self.covariance.factor.settle_image(&q.factor, &f.data.0, before.factor());
        settled.inspect_err(|_| *self = before)?;
        self.reach = (!self.factor().is_full_rank()).then(|| before.reach_after(&f.data.0));
        Ok(())
    }

    /// F passes old rounding on. But |F| can grow what a stable F does not, and the allowance would
    /// soon hide any contradiction, so it never rises far above the terms of the present mean.
    fn reach_after(&self, f: &[[T; N]; N]) -> [T; N] {
        let terms = |x| largest_terms::<Whole<N>, Whole<N>, T>(f, x);
        let old = self.normal().magnitude();
        let (inherited, present) = (terms(&old), terms(entries(&self.mean)));
        array::from_fn(|i| inherited[i].min(old[i].max(tolerance::dominance::<T>() * present[i])))
    }
}
