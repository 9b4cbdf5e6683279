//! The noise of a reading of which some components are absent.

use super::singular::{room_to_settle, settle};
use super::{Factor, FactorMut, FactorRef, Image, MatrixRef, Upkeep, lend, split};
use crate::error::Error;
use crate::number::{Entries, Real, Scalar};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Gives each absent component independent noise of variance 1, in a copy of `whole`. The others keep
    /// their marginal. So an absent component tells nothing, and the reading keeps its size.
    #[inline]
    pub fn isolate(&mut self, whole: &Self, present: &[bool; N]) -> Result<(), Error> {
        let mut factor = self.view_mut();
        lend(N * N + N + room_to_settle(N, N), |scratch| {
            factor.isolate(&whole.view(), present, scratch)
        })
    }
}

impl<T: Real> FactorMut<'_, T> {
    #[inline(never)]
    fn isolate(
        &mut self,
        whole: &FactorRef<T>,
        present: &[bool],
        scratch: &mut [T],
    ) -> Result<(), Error> {
        let n = self.len();
        let ([keep], scratch) = split(scratch, n * n);
        let ([filler], scratch) = split(scratch, n);
        for (j, &present) in present.iter().enumerate() {
            if present {
                keep.set(j * n + j, T::ONE);
                continue;
            }
            filler.set(j, T::ONE);
            self.fold_pivot(j, self.d.at(j), scratch, false);
            (j + 1..n).for_each(|k| self.above_mut(k).set(j, T::ZERO));
            self.d.set(j, T::ONE);
        }
        if whole.has_constraints() {
            let kept = Image::new(MatrixRef::new(keep, n), *whole);
            settle(
                self,
                &Image { noise: FactorRef::diagonal(filler), ..kept },
                Upkeep::State,
                scratch,
            )?;
        }
        Ok(())
    }
}
