//! The inverse and the determinant of a joint covariance.

use crate::factor::{Shape, Split, long_product};
use crate::{BlockMatrix, Error, Mvn, Real};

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
        if !self.is_full_rank {
            return Err(Error::SingularCovariance);
        }
        let factor = self.with_normal(|joint| *joint.factor);
        // Λ = VᵀD⁻¹V, with V = U⁻¹.
        let v = Split::<D1, D2>::array(|j| factor.solve(Split::unit(j)));
        let entry = |i: usize, j: usize| {
            (0..D1 + D2).fold(T::ZERO, |sum, k| sum + v[i][k] / factor.d[k] * v[j][k])
        };
        BlockMatrix::from_whole(&Split::array(|j| Split::array(|i| entry(i.min(j), i.max(j)))))
    }

    /// |Σ| = |Σ/Σ₂₂| |Σ₂₂|, and exactly 0 where Σ is singular. It leaves the range of `T` far sooner
    /// than [`ln_determinant`](Self::ln_determinant) does.
    pub fn determinant(&self) -> T {
        self.with_normal(|joint| long_product::<Split<D1, D2>, T>(&joint.factor.d))
    }

    /// ln |Σ|, and −∞ where Σ is singular.
    pub fn ln_determinant(&self) -> T {
        if !self.is_full_rank {
            return -T::INFINITY;
        }
        let (first, second) = (self.schur_complement(), self.marginal2().covariance());
        first.ln_pseudo_determinant() + second.ln_pseudo_determinant()
    }
}
