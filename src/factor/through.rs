//! G Σ Gᵀ and Σ + Σ′ for the noise of a step, which filters make anew each time.

use super::{Factor, FactorRef, Image, MatrixRef, Upkeep};
use crate::error::Error;
use crate::number::{Real, Scalar, check_rows, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds G·`source`·Gᵀ, skipping the zeros of the source's U, with the rank unsettled. Returns the
    /// [spread](Image::spread) of what was added, which is not finite unless G is.
    #[inline(never)]
    pub fn add_image(&mut self, g: &[[T; N]], source: &FactorRef<T>) -> [T; N] {
        let mut spread = [T::ZERO; N];
        for (k, (own, &weight)) in g.iter().zip(source.d).enumerate() {
            let (mut column, mut len) = (own, 0);
            for i in 0..N {
                if !own[i].is_nil() {
                    (spread[i], len) = (spread[i] + weight * own[i] * own[i], i + 1);
                }
            }
            let mut mixed;
            if source.above(k).iter().any(|u| !u.is_nil()) {
                mixed = *own;
                for (earlier, &u) in g.iter().zip(source.above(k)) {
                    for i in 0..N {
                        let term = earlier[i] * u;
                        (mixed[i], spread[i]) = (mixed[i] + term, spread[i] + weight * term * term);
                    }
                }
                (column, len) = (&mixed, N);
            }
            self.absorb(weight, column, len);
        }
        let total = spread.iter().fold(T::ZERO, |sum, &spread| sum + spread);
        // The square of a sum of 64 terms is at most 64 times the sum of their squares.
        self.ceiling = (self.ceiling + total) * T::narrowed(64.0);
        spread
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
        let spread = self.add_image(g, &source.view());
        self.precision.renewed = [false; N];
        if !tolerance::is_moderate(self.ceiling) {
            check_rows(g.as_flattened(), N)?;
            self.check_overflow()?;
        }
        // Nothing has cancelled if each row is zero, or has a pivot well above its rounding.
        let mut is_clear = !source.precision.coarse;
        for j in 0..N {
            is_clear &= self.d[j] >= tolerance::residue::<T>() * spread[j];
        }
        if is_clear {
            return Ok(());
        }
        self.settle::<K>(&Image::new(MatrixRef::of(g), source.view()), Upkeep::Noise)
    }

    /// Makes a copy of `first` the sum of the two.
    #[inline]
    pub fn set_to_sum(&mut self, first: &Self, second: &Self) -> Result<(), Error> {
        self.add(second);
        self.check_overflow()?;
        // A pivot of either term is a lower bound on that of the sum.
        if (0..N).all(|j| !first.d[j].is_nil() || !second.d[j].is_nil()) {
            self.precision.coarse = false;
            return Ok(());
        }
        let none = Image::new(MatrixRef::new(&[], 0), second.view());
        self.settle::<N>(&Image { copies: N, noise: first.view(), ..none }, Upkeep::Noise)
    }
}
