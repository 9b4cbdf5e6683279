//! G Σ Gᵀ and Σ + Σ′ for the noise of a step, which filters make anew each time.

use super::{Factor, FactorRef, Image, MatrixRef, Upkeep};
use crate::error::Error;
use crate::number::loops::{ascend, keep_rolled, rarely};
use crate::number::{Entries, Real, Scalar, check_rows, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds G·U D Uᵀ·Gᵀ, for U stored column by column, with the rank unsettled. Tells whether each
    /// pivot is well above the rounding of what was added, in proportion to its [spread](Image::spread).
    #[inline(never)]
    pub fn add_image(&mut self, g: &[[T; N]], u: &[T], d: &[T]) -> bool {
        let mut spread = [T::ZERO; N];
        for k in 0..g.len() {
            let (mut column, mut last, mut count) = (&g[k], 0, 0);
            let (weight, above) = (d.at(k), FactorRef::new(u, d, false).above(k));
            ascend::<N>(
                0,
                #[inline(always)]
                |i| {
                    if !column[i].is_positive_zero() {
                        rarely();
                        spread[i] += weight * column[i] * column[i];
                        (last, count) = (i, count + 1);
                    }
                    true
                },
            );
            let mut mixed;
            if !(0..above.len()).all(|j| above[j].is_positive_zero()) {
                mixed = *column;
                for j in 0..k {
                    keep_rolled();
                    for i in 0..N {
                        let term = g[j][i] * above.at(j);
                        (mixed[i], spread[i]) = (mixed[i] + term, spread[i] + weight * term * term);
                    }
                }
                (column, last, count) = (&mixed, N.wrapping_sub(1), 0);
            }
            let p = column.at(last);
            // A single entry that finds its place empty is that pivot, and no more.
            if count == 1 && self.d.at(last).is_positive_zero() {
                self.d.set(last, tolerance::unless_underflown(weight * p * p));
            } else if N > 0 {
                self.absorb(weight, column, last, p);
            }
        }
        let (mut total, mut is_clear) = (self.ceiling, true);
        for j in 0..N {
            total += spread[j];
            is_clear &= self.d[j] >= tolerance::residue::<T>() * spread[j];
        }
        // The square of a sum of 64 terms is at most 64 times the sum of their squares.
        self.ceiling = total * T::narrowed(64.0);
        is_clear
    }

    /// Makes a zero factor G·`source`·Gᵀ.
    #[inline]
    pub fn set_to_image<const K: usize>(
        &mut self,
        g: &[[T; N]; K],
        source: &Factor<K, T>,
    ) -> Result<(), Error> {
        // A sum this short needs no carries.
        self.precision.renewed = [true; N];
        let is_clear = self.add_image(g, source.u.as_flattened(), &source.d);
        self.precision.renewed = [false; N];
        if is_clear && !source.precision.coarse && tolerance::is_moderate(self.ceiling) {
            return Ok(());
        }
        self.check_image(g, source)
    }

    /// This and the next work on copies. Views of the originals would keep the compiler from building
    /// the result in its final place, and cost the usual case a copy of each factor.
    #[cold]
    #[inline(never)]
    fn check_image<const K: usize>(
        &mut self,
        g: &[[T; N]; K],
        source: &Factor<K, T>,
    ) -> Result<(), Error> {
        check_rows(g.as_flattened(), N)?;
        self.check_overflow()?;
        let (mut sum, source) = (*self, *source);
        sum.settle::<K>(&Image::new(MatrixRef::of(g), source.view()), Upkeep::Noise)?;
        *self = sum;
        Ok(())
    }

    /// Makes a copy of `first` the sum of the two.
    #[inline]
    pub fn set_to_sum(&mut self, first: &Self, second: &Self) -> Result<(), Error> {
        self.add(second);
        (self.ceiling, self.precision.coarse) = (first.ceiling + second.ceiling, false);
        self.check_overflow()?;
        // A pivot of either term is a lower bound on that of the sum.
        if (0..N).all(|j| !(first.d[j] + second.d[j]).is_positive_zero()) {
            return Ok(());
        }
        self.check_sum(first, second)
    }

    #[cold]
    #[inline(never)]
    fn check_sum(&mut self, first: &Self, second: &Self) -> Result<(), Error> {
        let (mut sum, first, second) = (*self, *first, *second);
        let none = Image::new(MatrixRef::new(&[], 0), second.view());
        sum.settle::<N>(&Image { copies: N, noise: first.view(), ..none }, Upkeep::Noise)?;
        *self = sum;
        Ok(())
    }
}
