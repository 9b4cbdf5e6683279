//! Conditioning one block on the other.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::arrays::{check_result, entries, largest_terms};
use crate::factor::{Whole, all_finite, product};
use crate::{Error, Gaussian, Mvn, Real};

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// The distribution of x₁ given x₂: N(μ₁ + K(x₂ − μ₂), Σ₁₁ − KΣ₂₁). Costs O((D1 + D2)²) at full
    /// rank.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`], or [`Error::OutsideSupport`] for a value that a
    /// singular x₂ cannot take.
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
            if all_finite::<Whole<D1>, T>(entries(&mean)) {
                return Ok(Gaussian { mean, covariance: self.conditional.covariance, reach: None });
            }
        }
        self.condition_with_care(x2)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn condition_with_care(
        &self,
        x2: &SVector<T, D2>,
    ) -> Result<Gaussian<D1, T>, Error> {
        let w = self.marginal2.normal().coordinates(entries(x2))?;
        let mean = self.mean_given(&w);
        check_result::<Whole<D1>, T>(entries(&mean))?;
        let reach = (!self.conditional.factor().is_full_rank()).then(|| self.reach_given(x2, &w));
        Ok(Gaussian { mean, covariance: self.conditional.covariance, reach })
    }

    /// `w` holds the independent coordinates of x₂.
    #[inline(always)]
    fn mean_given(&self, w: &[T; D2]) -> SVector<T, D1> {
        self.conditional.mean + SVector::from(product::<Whole<D1>, Whole<D2>, T>(&self.u12, w))
    }

    fn reach_given(&self, x2: &SVector<T, D2>, w: &[T; D2]) -> [T; D1] {
        let (x2, mean2) = (entries(x2), entries(self.mean2()));
        let larger = array::from_fn(|i| x2[i].size().max(mean2[i].size()));
        let passed_on = largest_terms::<Whole<D1>, Whole<D2>, T>(&self.gain().data.0, &larger);
        let summed = largest_terms::<Whole<D1>, Whole<D2>, T>(&self.u12, w);
        let own = self.conditional.normal().magnitude();
        array::from_fn(|i| own[i].max(passed_on[i]).max(summed[i]))
    }

    /// K = Σ₁₂Σ₂₂⁻¹, the change in the conditional mean per unit of x₂.
    ///
    /// Where Σ₂₂ is singular, this is the solution of KΣ₂₂ = Σ₁₂ that ignores each component of x₂
    /// that the later ones determine. All solutions agree on the support.
    pub fn gain(&self) -> SMatrix<T, D1, D2> {
        let (mut k, u22) = (self.u12, &self.marginal2.factor().u);
        for j in 0..D2 {
            for earlier in 0..j {
                k[j] = array::from_fn(|i| k[j][i] - k[earlier][i] * u22[j][earlier]);
            }
        }
        k.into()
    }
}
