//! Gaussian elimination on a general square matrix, for every size at once.

use core::ops::Range;

use crate::error::Error;
use crate::factor::{add_scaled, split};
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, Sum, check_overflow, long_product, tolerance};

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
            let (done, rest) = lu.packed.split_at_mut_checked((k + 1) * n).unwrap_or_default();
            let (pivot, multipliers) = (done.at(k * n + k), done.after_mut(k * n + k + 1));
            rolled(&mut *multipliers).for_each(|multiplier| *multiplier /= pivot);
            for top in (0..n - k - 1).map(|j| j * n + k) {
                let factor = -rest.at(top);
                add_scaled(rest.after_mut(top + 1), factor, multipliers);
            }
        }
        check_overflow(lu.packed)?;
        let is_regular = |sensitivity: T| sensitivity * tolerance::stored() < T::ONE;
        if is_regular(lu.bound_on_sensitivity(spare, scales))
            || is_regular(lu.sensitivity(spare, scales)?)
        {
            Ok(lu)
        } else {
            Err(singular)
        }
    }

    /// b ← A⁻¹b.
    pub fn solve(&self, b: &mut [T]) {
        self.swaps().for_each(|(k, p)| swap(b, k, p));
        self.substitute(b);
    }

    pub fn determinant(&self) -> T {
        long_product(self.swaps().map(|(k, p)| if p == k { self.at(k, k) } else { -self.at(k, k) }))
    }

    fn column(&self, j: usize) -> &[T] {
        self.packed.after(j * self.n).get(..self.n).unwrap_or_default()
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
            let factor = -x.at(k);
            if !factor.is_nil() {
                add_scaled(x.after_mut(k + 1), factor, self.column(k).after(k + 1));
            }
        }
        for k in (0..self.n).rev() {
            let solved = x.at(k) / self.at(k, k);
            x.set(k, solved);
            add_scaled(x, -solved, self.column(k).get(..k).unwrap_or_default());
        }
    }

    /// The relative change of the determinant per relative change of the terms of each entry:
    /// the trace of |(L U)⁻¹| |L| |U|. No unit of a row or a column affects it.
    fn sensitivity(&self, inverse: &mut [T], row: &mut [T]) -> Result<T, Error> {
        let mut sum = T::ZERO;
        for i in 0..self.n {
            // Scaled by the pivot, which keeps the inverse of a tiny matrix in range.
            inverse.fill(T::ZERO);
            inverse.set(i, self.at(i, i));
            self.substitute(inverse);
            check_overflow(inverse)?;
            (0..i).for_each(|k| row.set(k, self.at(i, k)));
            row.set(i, T::ONE);
            for (j, &inverse) in inverse.iter().enumerate() {
                let terms =
                    Sum::dot(row, self.column(j).get(..i.min(j) + 1).unwrap_or_default()).terms;
                sum += (terms * inverse / self.at(i, i)).absolute();
            }
        }
        Ok(sum)
    }

    /// At least the [`sensitivity`](Self::sensitivity), in O(n²), which spares most matrices that.
    ///
    /// For any positive x, a diagonal entry of a matrix B without negative entries is at most (B x)ᵢ/xᵢ. And to
    /// substitute with absolute values is to multiply by no less than |(L U)⁻¹|.
    fn bound_on_sensitivity(&self, x: &[T], y: &mut [T]) -> T {
        let add = |y: &mut [T], k: usize, rows: Range<usize>, factor: T| {
            let terms = y.iter_mut().zip(self.column(k)).take(rows.end).skip(rows.start);
            rolled(terms).for_each(|(y, &a)| *y += a.absolute() * factor);
        };
        y.fill(T::ZERO);
        (0..self.n).for_each(|k| add(y, k, 0..k + 1, x.at(k)));
        (0..self.n).rev().chain(0..self.n).for_each(|k| add(y, k, k + 1..self.n, y.at(k)));
        (0..self.n).rev().fold(T::ZERO, |sum, k| {
            let solved = y.at(k) / self.at(k, k).absolute();
            add(y, k, 0..k, solved);
            // That ratio is at least 1, unless its terms have underflowed.
            if tolerance::underflows(y.at(k).at_most(solved)) {
                T::INFINITY
            } else {
                sum + solved / x.at(k)
            }
        })
    }

    /// Finds divisors of the rows and of the columns that make all sums of absolute values alike.
    fn balance(&self, rows: &mut [T], columns: &mut [T]) {
        // `columns` holds the inverses of their sums, and so does `rows` until the last sweep.
        let inverse = |sum: T| T::ONE / (sum + T::MIN_POSITIVE);
        columns.fill(T::ONE);
        let mut is_balanced = false;
        for sweep in 1..=BALANCING_SWEEPS {
            rows.fill(T::MIN_POSITIVE);
            for (j, &scale) in columns.iter().enumerate() {
                rolled(rows.iter_mut().zip(self.column(j)))
                    .for_each(|(sum, &x)| *sum += x.absolute() * scale);
            }
            if is_balanced || sweep == BALANCING_SWEEPS {
                return;
            }
            rows.iter_mut().for_each(|sum| *sum = inverse(*sum));
            is_balanced = true;
            for (j, scale) in columns.iter_mut().enumerate() {
                let sum = Sum::dot(self.column(j), rows).terms;
                is_balanced &= (sum * *scale - T::ONE).absolute() < T::narrowed(0.125);
                *scale = inverse(sum);
            }
        }
    }
}

fn swap<T: Real>(x: &mut [T], k: usize, p: usize) {
    let kept = x.at(k);
    x.set(k, x.at(p));
    x.set(p, kept);
}
