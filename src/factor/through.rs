//! G Σ Gᵀ and Σ + Σ′ for the noise of a step, which filters make anew each time.

use super::{Factor, FactorRef, Image, MatrixRef, Upkeep};
use crate::error::Error;
use crate::number::hints::{keep_rolled, rarely, rolled, zeros};
use crate::number::{Real, Scalar, check_rows, span_of, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds G·`source`·Gᵀ to a factor without carries, and the [spread](Image::spread) of that to
    /// `spread`. The rank is left unsettled, and the caller sees to the ceiling.
    pub fn add_image(
        &mut self,
        g: &[[T; N]],
        source: &FactorRef<T>,
        mut spread: Option<&mut [T; N]>,
    ) {
        // A sum this short needs no carries.
        self.precision.renewed = [true; N];
        for (k, (own, &weight)) in rolled(g.iter().zip(source.d).enumerate()) {
            let (mut column, mut span) = (own, span_of(own));
            if let Some(spread) = &mut spread {
                let variance = if source.has_columns() { source.variance(k) } else { weight };
                for i in span.start..span.end.min(N) {
                    keep_rolled();
                    spread[i] += variance * own[i] * own[i];
                }
            }
            let mut mixed;
            if source.has_columns() {
                mixed = *own;
                for (earlier, &u) in rolled(g.iter().zip(source.above(k))) {
                    (0..N).for_each(|i| mixed[i] += earlier[i] * u);
                }
                (column, span) = (&mixed, span_of(&mixed));
            }
            let Some(last) = span.end.checked_sub(1).filter(|&last| last < N) else { continue };
            // A single entry that finds its place empty is that pivot, and no more.
            if span.start == last && self.d[last].is_positive_zero() {
                self.d[last] = tolerance::unless_underflown(weight * column[last] * column[last]);
            } else {
                self.absorb(weight, column, last, column[last]);
            }
        }
        self.precision.renewed = [false; N];
    }

    /// Makes a zero factor G·`source`·Gᵀ.
    #[inline(always)]
    pub fn set_to_image<const K: usize>(
        &mut self,
        g: &[[T; N]; K],
        source: &FactorRef<T>,
    ) -> Result<(), Error> {
        let mut spread = zeros();
        self.add_image(g, source, Some(&mut spread));
        // Nothing has cancelled if each row is zero, or has a pivot well above its rounding.
        let (mut total, mut is_clear) = (T::ZERO, true);
        for j in 0..N {
            total += spread[j];
            is_clear &= self.d[j] >= tolerance::residue::<T>() * spread[j];
        }
        // The square of a sum of 64 terms is at most 64 times the sum of their squares.
        self.ceiling = total * T::narrowed(64.0);
        if is_clear && !source.coarse && self.is_moderate() {
            return Ok(());
        }
        rarely();
        check_rows(g.as_flattened(), N)?;
        self.check_overflow()?;
        self.settle::<K>(&Image::new(MatrixRef::of(g), *source), Upkeep::Noise)
    }

    /// Makes a copy of `first` the sum of the two.
    #[inline(always)]
    pub fn set_to_sum(&mut self, first: &Self, second: &Self) -> Result<(), Error> {
        self.add(second);
        (self.ceiling, self.precision.coarse) = (first.ceiling + second.ceiling, false);
        self.check_overflow()?;
        // A pivot of either term is a lower bound on that of the sum.
        if (0..N).all(|j| !(first.d[j] + second.d[j]).is_positive_zero()) {
            return Ok(());
        }
        let none = Image::new(MatrixRef::new(&[], 0), second.view());
        self.settle::<N>(&Image { copies: N, noise: first.view(), ..none }, Upkeep::Noise)
    }
}
