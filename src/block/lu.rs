//! Gaussian elimination on a general square matrix.

use crate::arrays::check_result;
use crate::factor::{Matrix, Shape, Vector, long_product, tolerance};
use crate::{Error, Real};

/// Enough to undo the units of rows and columns, as far as the choice of pivots needs.
const BALANCING_SWEEPS: usize = 8;

/// P A = L U, for a matrix that is not singular.
pub struct Lu<S: Shape, T: Real> {
    /// U, and below its diagonal the multipliers of L.
    packed: Matrix<S, S, T>,
    /// Step k exchanged row k with row `swaps[k]`.
    swaps: Vector<S, usize>,
}

impl<S: Shape, T: Real> Lu<S, T> {
    /// Fails with `singular` if the matrix is, up to rounding.
    pub fn new(mut a: Matrix<S, S, T>, singular: Error) -> Result<Self, Error> {
        let (mut scales, mut swaps) = (row_scales::<S, T>(&a), S::filled(0));
        for k in 0..S::LEN {
            let (mut p, mut largest) = (k, T::ZERO);
            for i in k..S::LEN {
                let merit = a[k][i].size() / scales[i];
                if merit > largest || largest.is_nil() && !a[k][i].is_nil() {
                    (p, largest) = (i, merit);
                }
            }
            swaps[k] = p;
            swap::<S, T>(&mut scales, k, p);
            for j in 0..S::LEN {
                swap::<S, T>(&mut a[j], k, p);
            }
            if a[k][k].is_nil() {
                return Err(singular);
            }
            for i in k + 1..S::LEN {
                let multiplier = a[k][i] / a[k][k];
                a[k][i] = multiplier;
                for j in k + 1..S::LEN {
                    a[j][i] = a[j][i] - multiplier * a[j][k];
                }
            }
        }
        for j in 0..S::LEN {
            check_result::<S, T>(&a[j])?;
        }
        let lu = Self { packed: a, swaps };
        if lu.sensitivity()? * tolerance::stored() < T::ONE { Ok(lu) } else { Err(singular) }
    }

    /// A⁻¹b.
    pub fn solve(&self, mut b: Vector<S, T>) -> Vector<S, T> {
        for k in 0..S::LEN {
            swap::<S, T>(&mut b, k, self.swaps[k]);
        }
        self.substitute(b)
    }

    pub fn determinant(&self) -> T {
        let signed = |k| if self.swaps[k] == k { self.packed[k][k] } else { -self.packed[k][k] };
        long_product::<S, T>(&S::array(signed))
    }

    /// (L U)⁻¹x.
    fn substitute(&self, mut x: Vector<S, T>) -> Vector<S, T> {
        for k in 0..S::LEN {
            for i in k + 1..S::LEN {
                x[i] = x[i] - self.packed[k][i] * x[k];
            }
        }
        for k in (0..S::LEN).rev() {
            x[k] /= self.packed[k][k];
            for i in 0..k {
                x[i] = x[i] - self.packed[k][i] * x[k];
            }
        }
        x
    }

    /// The relative change of the determinant per relative change of the terms of each entry:
    /// the trace of |(L U)⁻¹| |L| |U|. No unit of a row or a column affects it.
    fn sensitivity(&self) -> Result<T, Error> {
        let (a, mut sum) = (&self.packed, T::ZERO);
        for i in 0..S::LEN {
            // Scaled by the pivot, which keeps the inverse of a tiny matrix in range.
            let inverse = self.substitute(S::array(|j| if j == i { a[i][i] } else { T::ZERO }));
            check_result::<S, T>(&inverse)?;
            for j in 0..S::LEN {
                for k in 0..i.min(j) + 1 {
                    let l = if k == i { T::ONE } else { a[k][i] };
                    sum += (l * a[j][k] * inverse[j] / a[i][i]).size();
                }
            }
        }
        Ok(sum)
    }
}

/// The divisors of the rows that, with others for the columns, make all sums of sizes alike.
fn row_scales<S: Shape, T: Real>(a: &Matrix<S, S, T>) -> Vector<S, T> {
    let total = |term: &dyn Fn(usize) -> T| {
        (0..S::LEN).fold(T::MIN_POSITIVE, |sum, k| sum + term(k).size())
    };
    let (mut rows, mut columns) = (S::filled(T::ONE), S::filled(T::ONE));
    for _ in 0..BALANCING_SWEEPS {
        rows = S::array(|i| total(&|j| a[j][i] / columns[j]));
        columns = S::array(|j| total(&|i| a[j][i] / rows[i]));
    }
    rows
}

#[inline(always)]
fn swap<S: Shape, T: Real>(x: &mut Vector<S, T>, k: usize, p: usize) {
    // Always so; the test shows the compiler that no panic is needed.
    if p < S::LEN {
        (x[k], x[p]) = (x[p], x[k]);
    }
}
