//! Changes to a state between steps, as error-state filters and fault handling make them.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::arrays::{check_indices, entries, scaling};
use crate::factor::{Shape, Whole, check_finite, tolerance};
use crate::{Covariance, Error, Gaussian, Motion, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Moves the mean, and leaves the covariance.
    ///
    /// # Errors
    /// [`Error::NotFinite`]. The state is then unchanged.
    pub fn set_mean(&mut self, mean: SVector<T, N>) -> Result<(), Error> {
        check_finite(&mean)?;
        self.mean = mean;
        Ok(())
    }

    /// Σ ← JΣJᵀ, and leaves the mean: the reset of an error-state filter, once the error has gone
    /// into the nominal state. Costs as much as [`predict`](Self::predict), at most.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`]. The state is then unchanged.
    pub fn reset(&mut self, jacobian: &SMatrix<T, N, N>) -> Result<(), Error> {
        self.advance(&Motion::extended(jacobian, self.mean, &Covariance::zero()))
    }

    /// Forgets the components at `indices`, and gives them the distribution `fresh`, independent of
    /// the others. Those keep their means and their covariance. Costs O(N³).
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::RepeatedIndex`], [`Error::Overflow`]. The state is then
    /// unchanged.
    pub fn reinitialise<const K: usize>(
        &mut self,
        indices: [usize; K],
        fresh: &Gaussian<K, T>,
    ) -> Result<(), Error> {
        check_indices::<Whole<K>>(&indices, N)?;
        let place: SMatrix<T, N, K> = indices.map(Whole::<N>::unit).into();
        let keep = SMatrix::from(scaling(|i| if indices.contains(&i) { T::ZERO } else { T::ONE }));
        let mean = keep * self.mean + place * fresh.mean;
        self.propagate(Some(entries(&mean)), &keep, &fresh.covariance.through(&place)?)?;
        if let Some(reach) = &mut self.reach {
            let fresh = place * SVector::from(fresh.normal().magnitude());
            *reach = array::from_fn(|i| reach[i].max(entries(&fresh)[i]));
        }
        Ok(())
    }

    /// Scales a component down to the variance `largest` if it has more, and tells whether it had.
    /// The mean, the other variances and all correlations stay. Costs O(N), and O(N³) when it acts.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], or [`Error::Indefinite`] for a limit that is negative or NaN.
    pub fn cap_variance(&mut self, index: usize, largest: T) -> Result<bool, Error> {
        if index >= N {
            return Err(Error::IndexOutOfRange { index });
        } else if !(T::ZERO..).contains(&largest) {
            return Err(Error::Indefinite { component: index });
        }
        let variance = self.factor().entry(index, index);
        if variance <= largest {
            return Ok(false);
        }
        // Just under the limit, so that rounding does not leave it above.
        let scale = largest.sqrt() / variance.sqrt() * (T::ONE - tolerance::rounding::<T>());
        self.reset(&scaling(|i| if i == index { scale } else { T::ONE }).into()).map(|()| true)
    }
}
