//! The inverse and the determinant of a joint covariance.

use super::BlockMatrix;
use crate::distribution::Mvn;
use crate::error::Error;
use crate::factor::{MatrixRef, split};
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
        self.with_factor(n * n, |factor, scratch| {
            // Λ = VᵀD⁻¹V, with V = U⁻¹.
            let ([v], _) = split(scratch, n * n);
            for j in 0..n {
                v.set(j * n + j, T::ONE);
                factor.solve(v.after_mut(j * n).get_mut(..n).unwrap_or_default());
            }
            let v = MatrixRef::new(v, n);
            precision = BlockMatrix::computed(&|i, j| {
                let terms = v.column(i.min(j)).iter().zip(factor.d).zip(v.column(i.max(j)));
                terms.fold(T::ZERO, |sum, ((&left, &d), &right)| sum + left / d * right)
            });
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
        self.pivots().fold(T::ZERO, |sum, d| sum + d.ln())
    }

    fn pivots(&self) -> impl Iterator<Item = T> {
        let (first, second) = (self.schur_complement(), self.marginal2().covariance());
        first.factor().pivots().iter().chain(second.factor().pivots()).copied()
    }
}
