//! The time update.

use core::array;

use nalgebra::SMatrix;

use crate::factor::{Whole, tolerance};
use crate::normal::{entries, largest_terms};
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

    /// Sets the mean, which is finite, and Σ ← FΣFᵀ + Q. All or nothing.
    pub(super) fn propagate(
        &mut self,
        mean: [T; N],
        f: &SMatrix<T, N, N>,
        q: &Covariance<N, T>,
    ) -> Result<(), Error> {
        let before = self.factor().snapshot();
        if let Err(error) = self.covariance.factor.set_to_image(&q.factor, &f.data.0, &before) {
            self.covariance.factor.copy_from(&before);
            return Err(error);
        }
        self.reach = (!self.factor().is_full_rank()).then(|| self.reach_after(&f.data.0));
        self.mean = mean.into();
        Ok(())
    }

    /// F passes old rounding on. But |F| can grow what a stable F does not, and the allowance would
    /// soon hide any contradiction, so it never rises far above the terms of the present mean.
    #[cold]
    fn reach_after(&self, f: &[[T; N]; N]) -> [T; N] {
        let terms = |x| largest_terms::<Whole<N>, Whole<N>, T>(f, x);
        let old = self.normal().magnitude();
        let (inherited, present) = (terms(&old), terms(entries(&self.mean)));
        array::from_fn(|i| inherited[i].min(old[i].max(tolerance::dominance::<T>() * present[i])))
    }
}
