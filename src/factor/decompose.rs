//! Factoring a given matrix that is plainly positive definite, as most are.
//!
//! This is Cholesky's method without square roots, from the last column to the first:
//!
//! ```text
//! dⱼ = Σⱼⱼ − Σₖ dₖUⱼₖ²      Uᵢⱼ = (Σᵢⱼ − Σₖ dₖUᵢₖUⱼₖ) / dⱼ      over k > j
//! ```
//!
//! Any other matrix goes to `pivoted.rs`, which finds its rank or names its fault.

use super::{Factor, FactorMut, MatrixRef, lend};
use crate::error::Error;
use crate::number::hints::keep_rolled;
use crate::number::loops::descend;
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Fills a zero factor with the factor of `matrix`.
    #[inline]
    pub fn set_to_matrix(&mut self, matrix: &[[T; N]; N]) -> Result<(), Error> {
        if self.decompose(matrix) { Ok(()) } else { self.decompose_with_care(matrix) }
    }

    /// False unless the matrix is symmetric and far from singular, and the factor is then not valid.
    #[inline(always)]
    pub fn decompose(&mut self, matrix: &[[T; N]; N]) -> bool {
        let (mut determinant, mut trace) = (T::ONE, T::ZERO);
        let mut is_sound = true;
        descend::<N>(
            N,
            #[inline(always)]
            |j| {
                let (mut column, mut d) = (matrix[j], matrix[j][j]);
                for i in 0..j {
                    if matrix[i][j] != column[i] {
                        column[i] = symmetric_entry(matrix, i, j);
                    }
                }
                for k in j + 1..N {
                    keep_rolled();
                    let multiple = self.d[k] * self.u[k][j];
                    d -= multiple * self.u[k][j];
                    for i in 0..j {
                        column[i] -= multiple * self.u[k][i];
                    }
                }
                for i in 0..j {
                    self.u[j][i] = column[i] / d;
                }
                (self.d[j], trace) = (d, trace + matrix[j][j]);
                determinant *= d / matrix[j][j];
                is_sound = d >= T::MIN_POSITIVE;
                is_sound
            },
        );
        self.raise_ceiling(trace);
        is_sound && proves_full_rank(determinant, N) && tolerance::is_far_from_overflow(trace)
    }

    #[cold]
    #[inline(never)]
    fn decompose_with_care(&mut self, matrix: &[[T; N]; N]) -> Result<(), Error> {
        self.edit(|factor| {
            factor.clear();
            lend(FactorMut::<T>::room_to_decompose(N), |scratch| {
                factor.decompose(&MatrixRef::of(matrix), scratch)
            })
        })
    }
}

/// The mean of entry (i, j) and its mirror image, or NaN unless they differ only by rounding.
#[cold]
#[inline(never)]
fn symmetric_entry<const N: usize, T: Real>(matrix: &[[T; N]; N], i: usize, j: usize) -> T {
    let at = |i, j| MatrixRef::of(matrix).at(i, j);
    let gap = at(j, i) - at(i, j);
    let relative = (gap / at(i, i)) * (gap / at(j, j));
    let is_rounding = relative <= tolerance::accumulated::<T>() * tolerance::accumulated();
    if is_rounding { at(i, j) + gap * T::narrowed(0.5) } else { T::NAN }
}

/// For the determinant of `n` components at unit diagonal. No eigenvalue is then below it over e, so one well above
/// the rounding of the elimination is proof.
#[inline(always)]
pub fn proves_full_rank<T: Real>(determinant: T, n: usize) -> bool {
    determinant > tolerance::accumulated::<T>() * T::narrowed(n as f64)
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    #[test]
    fn a_matrix_gives_back_the_factor_that_made_it() {
        let (made, mut found) = (dense::<6>(1), Factor::zero());
        assert!(found.decompose(&made.matrix()));
        approx::assert_relative_eq!(found.d[..], made.d[..], max_relative = 1e-14);
        assert_is(&found, matrix_of(&made));
    }

    #[test]
    fn a_singular_matrix_is_left_to_the_pivoted_elimination() {
        let (matrix, mut found) = ([[1.0, 2.0], [2.0, 4.0]], Factor::<2, f64>::zero());
        assert!(!Factor::zero().decompose(&matrix));
        assert_eq!(found.set_to_matrix(&matrix), Ok(()));
        assert_eq!((found.d, found.matrix()), ([0.0, 4.0], matrix));
    }
}
