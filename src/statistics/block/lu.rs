//! Gaussian elimination on a general square matrix, for every size at once.

use crate::error::Error;
use crate::factor::split;
use crate::number::{Entries, Real, Scalar, check_overflow, long_product, tolerance};

/// Enough to undo the units of rows and columns, as far as the choice of pivots needs.
const BALANCING_SWEEPS: usize = 8;

/// P A = L U, for a matrix that is not singular.
pub struct Lu<'a, T> {
    /// U, and below its diagonal the multipliers of L, column by column.
    packed: &'a mut [T],
    n: usize,
    /// Step k exchanged row k with row `swaps[k]`.
    swaps: [u8; 128],
}

impl<'a, T: Real> Lu<'a, T> {
    pub const fn room(n: usize) -> usize {
        n * n + 2 * n
    }

    /// Of the `n`×`n` matrix with these entries. Fails with `singular` if it is, up to rounding.
    pub fn new(
        n: usize,
        entry: &dyn Fn(usize, usize) -> T,
        singular: Error,
        scratch: &'a mut [T],
    ) -> Result<Self, Error> {
        let ([packed], scratch) = split(scratch, n * n);
        let ([scales, spare], _) = split(scratch, n);
        (0..n).for_each(|j| (0..n).for_each(|i| packed.set(j * n + i, entry(i, j))));
        let mut lu = Self { packed, n, swaps: [0; 128] };
        lu.balance(scales, spare);
        for k in 0..n {
            let (mut p, mut largest) = (k, T::ZERO);
            for i in k..n {
                let merit = lu.at(i, k).absolute() / scales.at(i);
                if merit > largest || largest.is_nil() && !lu.at(i, k).is_nil() {
                    (p, largest) = (i, merit);
                }
            }
            lu.swaps[k % 128] = p as u8;
            swap(scales, k, p);
            (0..n).for_each(|j| swap(lu.packed, j * n + k, j * n + p));
            if lu.at(k, k).is_nil() {
                return Err(singular);
            }
            for i in k + 1..n {
                let multiplier = lu.at(i, k) / lu.at(k, k);
                lu.packed.set(k * n + i, multiplier);
                for j in k + 1..n {
                    lu.packed.set(j * n + i, lu.at(i, j) - multiplier * lu.at(k, j));
                }
            }
        }
        check_overflow(lu.packed)?;
        if lu.sensitivity(spare)? * tolerance::stored() < T::ONE { Ok(lu) } else { Err(singular) }
    }

    /// b ← A⁻¹b.
    pub fn solve(&self, b: &mut [T]) {
        self.swaps().for_each(|(k, p)| swap(b, k, p));
        self.substitute(b);
    }

    pub fn determinant(&self) -> T {
        long_product(self.swaps().map(|(k, p)| if p == k { self.at(k, k) } else { -self.at(k, k) }))
    }

    fn at(&self, i: usize, j: usize) -> T {
        self.packed.at(j * self.n + i)
    }

    fn swaps(&self) -> impl Iterator<Item = (usize, usize)> {
        self.swaps.iter().map(|&p| usize::from(p)).take(self.n).enumerate()
    }

    /// x ← (L U)⁻¹x.
    fn substitute(&self, x: &mut [T]) {
        for k in 0..self.n {
            (k + 1..self.n).for_each(|i| x.set(i, x.at(i) - self.at(i, k) * x.at(k)));
        }
        for k in (0..self.n).rev() {
            x.set(k, x.at(k) / self.at(k, k));
            (0..k).for_each(|i| x.set(i, x.at(i) - self.at(i, k) * x.at(k)));
        }
    }

    /// The relative change of the determinant per relative change of the terms of each entry:
    /// the trace of |(L U)⁻¹| |L| |U|. No unit of a row or a column affects it.
    fn sensitivity(&self, inverse: &mut [T]) -> Result<T, Error> {
        let mut sum = T::ZERO;
        for i in 0..self.n {
            // Scaled by the pivot, which keeps the inverse of a tiny matrix in range.
            inverse.fill(T::ZERO);
            inverse.set(i, self.at(i, i));
            self.substitute(inverse);
            check_overflow(inverse)?;
            for (j, &inverse) in inverse.iter().enumerate() {
                for k in 0..i.min(j) + 1 {
                    let l = if k == i { T::ONE } else { self.at(i, k) };
                    sum += (l * self.at(k, j) * inverse / self.at(i, i)).absolute();
                }
            }
        }
        Ok(sum)
    }

    /// Finds divisors of the rows and of the columns that make all sums of absolute values alike.
    fn balance(&self, rows: &mut [T], columns: &mut [T]) {
        let total = |term: &dyn Fn(usize) -> T| {
            (0..self.n).fold(T::MIN_POSITIVE, |sum, k| sum + term(k).absolute())
        };
        columns.fill(T::ONE);
        for _ in 0..BALANCING_SWEEPS {
            (0..self.n).for_each(|i| rows.set(i, total(&|j| self.at(i, j) / columns.at(j))));
            (0..self.n).for_each(|j| columns.set(j, total(&|i| self.at(i, j) / rows.at(i))));
        }
    }
}

fn swap<T: Real>(x: &mut [T], k: usize, p: usize) {
    let kept = x.at(k);
    x.set(k, x.at(p));
    x.set(p, kept);
}
