//! Leaving components out: those of a reading that are absent, and those of a state that are set anew.

use super::{Columns, Factor, FactorMut, Through};
#[cfg(feature = "singular")]
use super::{FactorRef, Image, MatrixRef, lend, singular, split};
use crate::error::Error;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Marginalises out the components at `indices`, and adds the `fresh` covariance of full rank that has only those. The
    /// other pivots can only grow, so a full rank stays. False, with nothing changed, without one or near overflow.
    #[inline(never)]
    pub fn replace_components(&mut self, indices: &[usize], fresh: &Through<N, T>) -> bool {
        let more = fresh.ceiling();
        if !(self.is_full_rank() && tolerance::is_far_from_overflow(self.ceiling + more)) {
            return false;
        }
        self.raise_ceiling(more);
        rolled(indices).filter(|&&i| i < N).for_each(|&i| self.clear_row(i));
        for &j in rolled(indices).filter(|&&j| j < N) {
            let (mut column, weight) = (self.column(j), self.d.at(j));
            column.set(j, T::ZERO);
            self.d.set(j, T::ZERO);
            self.clear_column(j);
            self.absorb(weight, &column);
        }
        fresh.absorb_into(self);
        true
    }

    /// Gives each absent component independent noise of variance 1, in a copy of `whole`. The others keep
    /// their marginal. So an absent component tells nothing, and the reading keeps its size.
    #[cold]
    #[inline(never)]
    pub fn isolate(&mut self, whole: &Self, present: &[bool; N]) -> Result<(), Error> {
        let (mut factor, whole) = (self.view_mut(), whole.view());
        factor.isolate(present, &mut [T::ZERO; N]);
        if !whole.has_constraints() {
            return Ok(());
        }
        #[cfg(feature = "singular")]
        return lend(N * N + N + singular::room_to_settle(N, N), |scratch| {
            factor.settle_isolated(&whole, present, scratch)
        });
        #[cfg(not(feature = "singular"))]
        Err(Error::NeedsSingular)
    }
}

impl<T: Real> FactorMut<'_, T> {
    #[inline(always)]
    fn isolate(&mut self, present: &[bool], scratch: &mut [T]) {
        for j in counted(0, present.len()) {
            if present[j] {
                continue;
            }
            self.fold_pivot(j, self.d.at(j), scratch, false);
            counted(j + 1, present.len()).for_each(|k| self.set(j, k, T::ZERO));
            self.d.set(j, T::ONE);
        }
    }

    #[cfg(feature = "singular")]
    fn settle_isolated(
        &mut self,
        whole: &FactorRef<T>,
        present: &[bool],
        scratch: &mut [T],
    ) -> Result<(), Error> {
        let n = present.len();
        let ([keep], scratch) = split(scratch, n * n);
        let ([filler], scratch) = split(scratch, n);
        for j in counted(0, n) {
            if present[j] { keep.set(j * n + j, T::ONE) } else { filler.set(j, T::ONE) }
        }
        let kept = Image::new(MatrixRef::new(keep, n), *whole);
        let image = Image { noise: FactorRef::diagonal(filler), ..kept };
        singular::settle(self, &image, 0, scratch).map(drop)
    }
}
