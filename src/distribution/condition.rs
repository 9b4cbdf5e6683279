//! Conditioning one block on the other.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::normal::reach_given;
use super::{Gaussian, Mean, Mvn};
use crate::error::Error;
use crate::factor::MatrixRef;
use crate::number::{Real, Scalar, check_overflow, entries};

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// The distribution of x₁ given x₂: N(μ₁ + K(x₂ − μ₂), Σ₁₁ − KΣ₂₁). Costs O((D1 + D2)²) at full
    /// rank.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`], or [`Error::OutsideSupport`] for a value that a
    /// singular x₂ cannot take, or that the result would miss by more than half the digits.
    ///
    /// A value of the wrong length does not build:
    ///
    /// ```compile_fail,E0308
    /// # use condgauss::{Mvn, nalgebra::{self, matrix, vector}};
    /// let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
    /// joint.condition(&vector![3.0, 4.0])?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[inline]
    pub fn condition(&self, x2: &SVector<T, D2>) -> Result<Gaussian<D1, T>, Error> {
        if self.is_full_rank && D1 > 0 {
            // Evidence that is not finite shows in the mean, so long as that has a component.
            let mean = self.mean_given(&self.marginal2.factor().solve((x2 - self.mean2()).into()));
            if mean.iter().fold(true, |all, x| all & (x.absolute() <= T::MAX)) {
                return Ok(Gaussian { mean: Mean::without_carry(mean), ..self.conditional });
            }
        }
        self.condition_with_care(entries(x2))
    }

    #[cold]
    #[inline(never)]
    fn condition_with_care(&self, x2: &[T; D2]) -> Result<Gaussian<D1, T>, Error> {
        let (mut w, mut scratch) = ([T::ZERO; D2], [[T::ZERO; D2]; 3]);
        self.marginal2.normal().coordinates(x2, true, &mut w, scratch.as_flattened_mut())?;
        let mean = self.mean_given(&w);
        check_overflow(&mean)?;
        let reach = (!self.conditional.factor().is_full_rank()).then(|| {
            let mean2 = self.marginal2.mean.value();
            let larger: [T; D2] = array::from_fn(|i| x2[i].absolute().max(mean2[i].absolute()));
            let (u12, second) = (MatrixRef::of(&self.u12), self.marginal2.factor().view());
            let mut reach = self.conditional.mean.magnitude();
            reach_given(&u12, &second, [&w, &larger], &mut reach, scratch.as_flattened_mut());
            reach
        });
        Ok(Gaussian { mean: Mean::new(mean, reach), ..self.conditional })
    }

    /// μ₁ + U₁₂w, where `w` holds the independent coordinates of x₂.
    fn mean_given(&self, w: &[T; D2]) -> [T; D1] {
        (self.mean1() + SVector::from(self.shift_by(w))).into()
    }

    #[inline(always)]
    pub(super) fn shift_by(&self, w: &[T; D2]) -> [T; D1] {
        let mut shift = [-T::ZERO; D1];
        // The last is the first to be solved for.
        for j in (0..D2).rev() {
            for i in 0..D1 {
                shift[i] += self.u12[j][i] * w[j];
            }
        }
        shift
    }

    /// K = Σ₁₂Σ₂₂⁻¹, the change in the conditional mean per unit of x₂.
    ///
    /// Where Σ₂₂ is singular, this is the solution of KΣ₂₂ = Σ₁₂ that ignores each component of x₂
    /// that the later ones determine. All solutions agree on the support.
    pub fn gain(&self) -> SMatrix<T, D1, D2> {
        self.marginal2.factor().divide(self.u12).into()
    }
}
