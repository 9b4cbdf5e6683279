//! Checking and factoring any given matrix, by elimination with diagonal pivoting (Higham 1990).
//!
//! The row with the largest share of its variance left is eliminated next, until only rounding is left.
//! That reveals the rank. The columns found are then absorbed, to bring them into triangular order.

use super::singular::{room_to_settle, settle};
use super::{FactorMut, FactorRef, Image, MatrixRef, split};
use crate::error::Error;
use crate::number::{Entries, Real, Scalar, Sum, all_finite, copy, tolerance};

impl<T: Real> FactorMut<'_, T> {
    pub const fn room_to_decompose(n: usize) -> usize {
        n * n + 5 * n + room_to_settle(n, n)
    }

    /// Fills a zero factor with the factor of `matrix`.
    #[inline(never)]
    pub fn decompose(&mut self, matrix: &MatrixRef<T>, scratch: &mut [T]) -> Result<(), Error> {
        let n = self.len();
        let ([columns], scratch) = split(scratch, n * n);
        let ([variances, sd, pivots, left, floor], scratch) = split(scratch, n);
        let given = Given::checked(*matrix, variances, sd)?;
        copy(left, given.variances);
        floor.fill(tolerance::rounding());
        let mut elimination = Elimination { given, columns, pivots, left, floor };
        while elimination.take_largest_pivot(scratch) {}
        elimination.check_remainder()?;

        let found = Image::new(
            MatrixRef::new(elimination.columns, n),
            FactorRef::diagonal(elimination.pivots),
        );
        let found = Image { rounded_at: Some(elimination.given.variances), ..found };
        self.add_image(&found, true, scratch);
        if found.source.is_full_rank() {
            return Ok(());
        }
        settle(self, &found, 0, scratch).map(drop)
    }
}

/// A matrix that is finite and nearly symmetric, with no negative variance.
struct Given<'a, T> {
    matrix: MatrixRef<'a, T>,
    variances: &'a [T],
    sd: &'a [T],
    /// Whether it differs from its transpose at all, which shows that it was computed.
    is_lopsided: bool,
}

impl<'a, T: Real> Given<'a, T> {
    fn checked(
        matrix: MatrixRef<'a, T>,
        variances: &'a mut [T],
        sd: &'a mut [T],
    ) -> Result<Self, Error> {
        let n = variances.len();
        if let Some(component) = (0..n).find(|&i| !(0..n).all(|j| all_finite(&[matrix.at(i, j)]))) {
            return Err(Error::NotFinite { component });
        }
        for (component, (variance, sd)) in variances.iter_mut().zip(&mut *sd).enumerate() {
            *variance = matrix.at(component, component);
            if *variance < T::ZERO {
                return Err(Error::Indefinite { component });
            }
            *sd = variance.sqrt();
        }
        let mut given = Self { matrix, variances, sd, is_lopsided: false };
        for i in 0..n {
            for j in i + 1..n {
                let (entry, mirrored) = (matrix.at(i, j), matrix.at(j, i));
                if entry != mirrored {
                    given.is_lopsided = true;
                    // Where an entry outweighs its variances, the fault to name is that.
                    let own = tolerance::accumulated::<T>() * entry.absolute();
                    if (entry - mirrored).absolute() > given.excused(i, j).at_least(own) {
                        return Err(Error::NotSymmetric { component: i });
                    }
                }
            }
        }
        Ok(given)
    }

    /// How far entry (i, j) may be from that of a true covariance.
    ///
    /// Seven digits are asked for in either type, less what a chain of operations loses. But a product
    /// such as R P Rᵀ rounds every entry at the size of the largest variance that it mixes in. That
    /// excuses more, so long as the matrix shows signs of it and the smaller variances keep a digit.
    #[inline(never)]
    fn excused(&self, i: usize, j: usize) -> T {
        let coarseness = tolerance::single::<T>() / T::EPSILON;
        let scale = self.sd.at(i) * self.sd.at(j);
        let typed = tolerance::accumulated::<T>() * coarseness * scale;
        let smaller = self.variances.at(i).at_most(self.variances.at(j));
        let errors = self.variances.iter().map(|&v| tolerance::rounding::<T>() * coarseness * v);
        let mixed =
            errors.filter(|&error| self.is_lopsided && error <= smaller).fold(T::ZERO, T::at_least);
        typed.at_least(mixed.at_most(tolerance::flaw::<T>() * scale))
    }
}

/// The matrix as a sum of pivot·column·columnᵀ, plus a remainder.
struct Elimination<'a, T> {
    given: Given<'a, T>,
    columns: &'a mut [T],
    /// Zero for the rows that are still in the remainder.
    pivots: &'a mut [T],
    /// The diagonal of the remainder, and the share of its variance below which each entry is zero.
    left: &'a mut [T],
    floor: &'a mut [T],
}

impl<T: Real> Elimination<'_, T> {
    /// Eliminates the row that has the largest share of its variance left, and tells whether any had
    /// more than rounding. Only the eliminations that touched a row count towards its rounding.
    fn take_largest_pivot(&mut self, scratch: &mut [T]) -> bool {
        let n = self.pivots.len();
        let (mut p, mut largest) = (n, T::ZERO);
        for (i, ((&left, &floor), &variance)) in
            self.left.iter().zip(&*self.floor).zip(self.given.variances).enumerate()
        {
            let share = left / variance;
            if !tolerance::underflows(left) && share > floor.at_least(largest) {
                (p, largest) = (i, share);
            }
        }
        if p >= n {
            return false;
        }
        let (pivot, ([column], _)) = (self.left.at(p), split(scratch, n));
        let is_excusable = pivot <= self.given.excused(p, p);
        for (i, entry) in column.iter_mut().enumerate() {
            if i == p || !self.pivots.at(i).is_nil() {
                continue;
            }
            let sum = self.remainder(i, p);
            *entry = if sum.is_below(tolerance::resolution()) { T::ZERO } else { sum.value };
            // In a true covariance no entry outweighs the largest pivot. Where one does, what is left
            // is the matrix's flaw, and dividing by so small a pivot would magnify it.
            let most = (largest + largest) * self.given.sd.at(i) * self.given.sd.at(p);
            if is_excusable && entry.absolute() > most {
                return false;
            }
        }
        for (i, &entry) in column.iter().enumerate() {
            if !entry.is_nil() {
                self.columns.set(p * n + i, entry / pivot);
                self.left.set(i, self.left.at(i) - entry / pivot * entry);
                self.floor.set(i, self.floor.at(i) + tolerance::rounding());
            }
        }
        self.columns.set(p * n + p, T::ONE);
        self.pivots.set(p, pivot);
        self.left.set(p, T::ZERO);
        true
    }

    /// Entry (i, j) of the remainder.
    #[inline(never)]
    fn remainder(&self, i: usize, j: usize) -> Sum<T> {
        let (entry, mirrored) = (self.given.matrix.at(i, j), self.given.matrix.at(j, i));
        let mut sum = Sum::from(entry + (mirrored - entry) * T::narrowed(0.5));
        for (p, &pivot) in self.pivots.iter().enumerate() {
            let column = p * self.pivots.len();
            sum = sum.plus(-pivot * self.columns.at(column + j) * self.columns.at(column + i));
        }
        sum
    }

    /// The matrix is semidefinite if only rounding is left, or what an underflowed variance allows.
    fn check_remainder(&self) -> Result<(), Error> {
        let is_left = |i: usize| self.pivots.at(i).is_nil();
        for j in (0..self.pivots.len()).filter(|&j| is_left(j)) {
            for i in (0..j + 1).filter(|&i| is_left(i)) {
                let rounding = self.floor.at(j) * self.given.sd.at(i) * self.given.sd.at(j);
                let allowed = self.given.excused(i, j).at_least(rounding) + T::MIN_POSITIVE;
                if !(self.remainder(i, j).value.absolute() <= allowed) {
                    return Err(Error::Indefinite { component: j });
                }
            }
        }
        Ok(())
    }
}
