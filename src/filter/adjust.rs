//! Changes to a state between steps, as error-state filters and fault handling make them.

use nalgebra::SMatrix;

use crate::distribution::Gaussian;
use crate::error::Error;
use crate::factor::{Noise, Through};
use crate::model::{NewMean, Step};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, check_indices, entries, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Σ ← JΣJᵀ, and leaves the mean: the reset of an error-state filter, once the error has gone
    /// into the nominal state. It costs O(N²) to find the entries of J that differ from
    /// the identity, and then only the rows and columns that those touch.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`]. The state is then unchanged.
    pub fn reset(&mut self, jacobian: &SMatrix<T, N, N>) -> Result<(), Error> {
        self.propagate(Step { mean: NewMean::Kept, f: &jacobian.data.0, noise: Noise::NONE })
    }

    /// Forgets the components at `indices`, and gives them the distribution `fresh`, independent of
    /// the others. Those keep their means and their covariance. Costs O(N³). If the new components follow from the
    /// others, as a new landmark does from the robot's pose, use [`set_from`](Self::set_from).
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::RepeatedIndex`], [`Error::Overflow`]. The state is then
    /// unchanged.
    pub fn reinitialise<const K: usize>(
        &mut self,
        indices: [usize; K],
        fresh: &Gaussian<K, T>,
    ) -> Result<(), Error> {
        check_indices(&indices, N)?;
        let (mut place, mut mean) = ([[T::ZERO; N]; K], *entries(self.mean()));
        for k in 0..K {
            place[k].set(indices[k], T::ONE);
            mean.set(indices[k], entries(fresh.mean())[k]);
        }
        let placed = Through::new::<K>(&place, fresh.factor().sparse_view());
        let (own, factor, lineage) = self.parts_mut();
        if fresh.factor().is_full_rank() && factor.replace_components(&indices, &placed) {
            own.replace(&mean);
            own.set_reach(None);
            lineage.count_change();
            return Ok(());
        }
        self.reinitialise_with_care(&indices, &mean, &placed, &fresh.parts().0.magnitude())
    }

    /// As a step that multiplies the components by zero, and so with a prediction's checks of rank and range.
    #[cold]
    #[inline(never)]
    fn reinitialise_with_care(
        &mut self,
        indices: &[usize],
        mean: &[T; N],
        placed: &Through<N, T>,
        sizes: &[T],
    ) -> Result<(), Error> {
        let keep = scaling(|i| if indices.contains(&i) { T::ZERO } else { T::ONE });
        self.propagate(Step { mean: NewMean::Given(mean), f: &keep, noise: Noise::new(placed) })?;
        let (mean, ..) = self.parts_mut();
        if let Some(mut reach) = mean.reach().copied() {
            indices.iter().zip(sizes).for_each(|(&i, &size)| reach.set(i, size));
            mean.set_reach(Some(reach));
        }
        Ok(())
    }

    /// Scales a component down to the variance `largest` if it has more, and tells whether it had.
    /// The mean, the other variances and all correlations stay. Costs O(N).
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::Indefinite`] for a negative limit,
    /// [`Error::NotFinite`] for NaN, or [`Error::Overflow`] beside a variance at the very end of the range.
    pub fn cap_variance(&mut self, index: usize, largest: T) -> Result<bool, Error> {
        if index >= N {
            return Err(Error::IndexOutOfRange { index });
        } else if largest < T::ZERO {
            return Err(Error::Indefinite { component: index });
        } else if !(largest >= T::ZERO) {
            return Err(Error::NotFinite { component: index });
        }
        let variance = self.factor().view().variance(index);
        if variance <= largest {
            return Ok(false);
        }
        // Just under the limit, so that rounding does not leave it above.
        let scale = largest.sqrt() / variance.sqrt() * (T::ONE - tolerance::rounding::<T>());
        let (_, factor, lineage) = self.parts_mut();
        if factor.scale_component(index, scale) {
            lineage.count_change();
            return Ok(true);
        }
        self.scale_with_care(index, scale).map(|()| true)
    }

    /// With the checks of a prediction. Where the pivot underflows, its column passes to the earlier components.
    #[cold]
    #[inline(never)]
    fn scale_with_care(&mut self, index: usize, scale: T) -> Result<(), Error> {
        self.reset(&scaling(|i| if i == index { scale } else { T::ONE }).into())
    }
}

/// The diagonal matrix with these entries.
#[inline(always)]
pub(super) fn scaling<const N: usize, T: Real>(entry: impl Fn(usize) -> T) -> [[T; N]; N] {
    let mut matrix = [[T::ZERO; N]; N];
    counted(0, N).for_each(|i| matrix[i][i] = entry(i));
    matrix
}
