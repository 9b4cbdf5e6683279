//! Checking and factoring a given matrix.

use super::rank::Source;
use super::{Factor, Matrix, Shape, Sum, Vector, check_rows, tolerance};
use crate::{Error, Real};

impl<S: Shape, T: Real> Factor<S, T> {
    /// Eliminates with diagonal pivoting, which reveals the rank, then absorbs the columns found
    /// to bring them into triangular order.
    pub fn from_matrix(matrix: &Matrix<S, S, T>) -> Result<Self, Error> {
        let mut elimination = Elimination::<S, T>::new(matrix)?;
        for _ in 0..S::LEN {
            elimination.take_largest_pivot();
        }
        elimination.check_remainder()?;

        let (zero, source) = (Self::zero(), Self::diagonal(elimination.pivots));
        let mut factor = zero;
        for p in 0..S::LEN {
            factor.absorb(elimination.pivots[p], &elimination.columns[p]);
        }
        if !source.is_full_rank() {
            let source = Source::with_spread(&source, S::array(|i| matrix[i][i]));
            factor.settle_rank(&Source::new(&zero), &elimination.columns, &source);
        }
        factor.check_overflow()?;
        Ok(factor)
    }
}

/// The matrix as Σₚ pivots[p]·columns[p]·columns[p]ᵀ plus a remainder.
struct Elimination<'a, S: Shape, T: Real> {
    matrix: &'a Matrix<S, S, T>,
    sd: Vector<S, T>,
    columns: Matrix<S, S, T>,
    /// Zero for the rows that are still in the remainder.
    pivots: Vector<S, T>,
    /// The diagonal of the remainder, and the share of its variance below which each entry is zero.
    left: Vector<S, T>,
    floor: Vector<S, T>,
}

impl<'a, S: Shape, T: Real> Elimination<'a, S, T> {
    fn new(matrix: &'a Matrix<S, S, T>) -> Result<Self, Error> {
        check_rows::<S, S, T>(matrix)?;
        if let Some(component) = (0..S::LEN).find(|&i| matrix[i][i] < T::ZERO) {
            return Err(Error::Indefinite { component });
        }
        let sd = S::array(|i| matrix[i][i].sqrt());
        for i in 0..S::LEN {
            for j in i + 1..S::LEN {
                let scale = (sd[i] * sd[j]).max(matrix[j][i].size());
                if (matrix[j][i] - matrix[i][j]).size() > tolerance::accumulated::<T>() * scale {
                    return Err(Error::NotSymmetric { component: i });
                }
            }
        }
        Ok(Self {
            matrix,
            sd,
            columns: S::filled(S::filled(T::ZERO)),
            pivots: S::filled(T::ZERO),
            left: S::array(|i| matrix[i][i]),
            floor: S::filled(tolerance::rounding()),
        })
    }

    /// Eliminates the row that has the largest share of its variance left, if any has more than
    /// rounding. Only the eliminations that touched a row count towards its rounding.
    fn take_largest_pivot(&mut self) {
        let (mut p, mut largest) = (S::LEN, T::ZERO);
        for i in 0..S::LEN {
            let share = self.left[i] / self.matrix[i][i];
            if !tolerance::underflows(self.left[i]) && share > self.floor[i].max(largest) {
                (p, largest) = (i, share);
            }
        }
        if p >= S::LEN {
            return;
        }
        let (pivot, remainder) = (self.left[p], self.remainder(p));
        let mut column = S::filled(T::ZERO);
        for i in 0..S::LEN {
            if i == p || !self.pivots[i].is_nil() {
                continue;
            }
            let entry = remainder[i];
            if !entry.value.is_nil() && !entry.is_below(tolerance::resolution()) {
                column[i] = entry.value / pivot;
                self.left[i] -= column[i] * entry.value;
                self.floor[i] += tolerance::rounding();
            }
        }
        column[p] = T::ONE;
        (self.columns[p], self.pivots[p], self.left[p]) = (column, pivot, T::ZERO);
    }

    /// Column j of the remainder.
    #[inline(always)]
    fn remainder(&self, j: usize) -> Vector<S, Sum<T>> {
        let mut column = S::filled(Sum::from(T::ZERO));
        for i in 0..S::LEN {
            let (entry, mirrored) = (self.matrix[j][i], self.matrix[i][j]);
            column[i] = Sum::from(entry + (mirrored - entry) * T::of(0.5));
        }
        for p in 0..S::LEN {
            let multiple = -self.pivots[p] * self.columns[p][j];
            if !multiple.is_nil() {
                for i in 0..S::LEN {
                    column[i] = column[i].plus(multiple * self.columns[p][i]);
                }
            }
        }
        column
    }

    /// The matrix is semidefinite if only rounding is left, or what an underflowed variance allows.
    fn check_remainder(&self) -> Result<(), Error> {
        for j in 0..S::LEN {
            if !self.pivots[j].is_nil() {
                continue;
            }
            let (column, share) = (self.remainder(j), self.floor[j].max(tolerance::accumulated()));
            for i in 0..j + 1 {
                let allowed = share * self.sd[i] * self.sd[j] + T::MIN_POSITIVE;
                let is_rounding = column[i].value.size() <= allowed;
                if self.pivots[i].is_nil() && !is_rounding {
                    return Err(Error::Indefinite { component: j });
                }
            }
        }
        Ok(())
    }
}
