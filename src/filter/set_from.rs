//! Setting some components from the others and a reading. That is a driven motion without any other noise.

use nalgebra::SVector;

use super::ErrorState;
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::model::{InDuals, Manifold, Motion};
use crate::number::{Dual, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// x ← f(x, `z`), for a reading z whose noise has the covariance `r`. The components that `f` sets become correlated with
    /// those that it computes them from, as a new landmark must be with the robot's pose.
    ///
    /// To copy components without a reading, as for a clone of a pose, give a [`Motion::automatic`] without noise to
    /// [`advance`](Self::advance). The copy is exact, which takes the feature `singular`.
    ///
    /// # Errors
    /// Those of [`advance`](Self::advance).
    ///
    /// ```
    /// use condgauss::nalgebra::{self, Vector2, matrix, vector};
    /// use condgauss::{Covariance, Dual, Gaussian};
    ///
    /// // A robot at 1 ± 2 m sees a wall 5 ± 1 m ahead. Its own error is now the wall's too.
    /// let mut map = Gaussian::new(vector![1.0, 0.0], matrix![4.0, 0.0; 0.0, 1.0])?;
    /// let place = |x: &Vector2<Dual<2>>, range: &Dual<2>| vector![x[0], x[0] + *range];
    /// map.set_from(place, 5.0, &Covariance::<1>::isotropic(1.0)?)?;
    /// approx::assert_relative_eq!(map, Gaussian::new(vector![1.0, 6.0], matrix![4.0, 4.0; 4.0, 5.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "augment", alias = "landmark")]
    pub fn set_from<const M: usize, const W: usize, Z: InDuals<W, T>>(
        &mut self,
        f: impl Fn(&SVector<Dual<W, T>, N>, &Z) -> SVector<Dual<W, T>, N>,
        z: Z::In<T>,
        r: &Covariance<M, T>,
    ) -> Result<(), Error> {
        self.advance(&Motion::driven(f, z, r, &Covariance::zero()))
    }
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// [`Gaussian::set_from`], with a closure that returns the whole state, as in `State { landmark, ..*x }`.
    ///
    /// # Errors
    /// Those of [`advance`](Self::advance).
    pub fn set_from<const M: usize, const W: usize, Z: InDuals<W, T>>(
        &mut self,
        f: impl Fn(&S::In<Dual<W, T>>, &Z) -> S::In<Dual<W, T>>,
        z: Z::In<T>,
        r: &Covariance<M, T>,
    ) -> Result<(), Error> {
        self.advance(&Motion::driven(f, z, r, &Covariance::zero()))
    }
}
