//! The inverse and the determinant of a joint covariance.

use super::BlockMatrix;
use crate::distribution::Mvn;
use crate::error::Error;
use crate::factor::split;
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, long_product};

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// The precision Λ = Σ⁻¹, exactly symmetric: `m11` is Λ₁₁, the inverse of the
    /// [Schur complement](Self::schur_complement), `m12` is Λ₁₂ and `m22` is Λ₂₂. Costs O((D1 + D2)³).
    ///
    /// # Errors
    /// [`Error::SingularCovariance`], [`Error::Overflow`].
    ///
    /// ```
    /// use approx::assert_relative_eq;
    /// use condgauss::{Mvn, nalgebra::{self, matrix, vector}};
    ///
    /// let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
    /// let precision = joint.precision()?;
    /// assert_relative_eq!(precision.m11, matrix![4.0 / 3.0]);
    /// assert_relative_eq!(precision.m12, matrix![-1.0 / 3.0]);
    /// assert_eq!(joint.determinant(), 3.0);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn precision(&self) -> Result<BlockMatrix<D1, D2, T>, Error> {
        if self.pivots().any(|d| d.is_nil()) {
            return Err(Error::SingularCovariance);
        }
        let (n, mut precision) = (D1 + D2, Err(Error::Overflow));
        self.with_factor(2 * n * n, |factor, scratch| {
            // Λ = VᵀD⁻¹V, with V = U⁻¹, which is upper triangular. The upper half of Λ takes the place of V.
            let ([v, weighted], _) = split(scratch, n * n);
            for j in 0..n {
                let column = v.after_mut(j * n).get_mut(..j + 1).unwrap_or_default();
                column.set(j, T::ONE);
                factor.solve(column);
                let terms = weighted.after_mut(j * n).iter_mut().zip(&*column).zip(factor.d);
                rolled(terms).for_each(|((weighted, &v), &d)| *weighted = v / d);
                for i in (0..column.len()).rev() {
                    let terms = rolled(weighted.after(i * n).iter().zip(&*column).take(i + 1));
                    column[i] = terms.fold(T::ZERO, |sum, (&left, &right)| sum + left * right);
                }
            }
            precision = BlockMatrix::computed(&|i, j| v.at(i.max(j) * n + i.min(j)));
        });
        precision
    }

    /// |Σ| = |Σ/Σ₂₂| |Σ₂₂|, and exactly 0 where Σ is singular. It leaves the range of `T` far sooner
    /// than [`ln_determinant`](Self::ln_determinant) does.
    pub fn determinant(&self) -> T {
        long_product(self.pivots())
    }

    /// ln |Σ|, and −∞ where Σ is singular.
    pub fn ln_determinant(&self) -> T {
        if self.pivots().any(|d| d.is_nil()) { -T::INFINITY } else { self.ln_pivots() }
    }

    fn pivots(&self) -> impl Iterator<Item = T> {
        let (first, second) = (self.schur_complement(), self.marginal2().covariance());
        first.factor().pivots().iter().chain(second.factor().pivots()).copied()
    }
}
