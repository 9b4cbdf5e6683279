//! The one Gaussian that has the mean and the covariance of a mixture of two.

use super::{Covariance, Gaussian};
use crate::error::Error;
use crate::number::hints::counted;
use crate::number::{Real, Scalar};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Mixes this, with the share `a`, and `other`, with the share `b` = 1 − a. After a failure it is not valid.
    ///
    /// With the means d apart, the two make the mean μ₁ + b·d and the covariance a·Σ₁ + b·Σ₂ + a·b·d dᵀ, in which nothing is
    /// subtracted.
    #[inline(never)]
    pub(crate) fn blend(&mut self, a: T, b: T, other: &Self) -> Result<(), Error> {
        let apart = other.mean.minus(&self.mean);
        let mean = self.mean.plus(&apart.map(|apart| apart * b)).ok_or(Error::Overflow)?;
        if !self.covariance.factor.blend(a, b, other.factor(), &apart)? {
            self.blend_singular(a, b, other, &apart)?;
        }
        self.mean.assign(&mean);
        self.lineage.count_change();
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn blend_singular(&mut self, a: T, b: T, other: &Self, apart: &[T; N]) -> Result<(), Error> {
        let spread = Covariance::from_variances([a * b].into())?.through(&(*apart).into())?;
        self.covariance =
            self.covariance.scaled(a)?.sum(&other.covariance.scaled(b)?)?.sum(&spread)?;
        let (reach, others) = (self.mean.widen_reach(), other.mean.magnitude());
        counted(0, N).for_each(|i| reach[i] = reach[i].at_least(others[i]));
        if self.covariance.factor.is_full_rank() {
            self.mean.set_reach(None);
        }
        Ok(())
    }
}
