//! The bound on all variances that a factor keeps, by which most steps need no check for overflow.
//!
//! Finding the largest variance takes N²/2 products. The *ceiling* takes a few, because each operation only raises it
//! by the most that it could add. While it is [far from overflow](tolerance::is_far_from_overflow), a step is known
//! beforehand to succeed. Once it is not, the variances are worked out, which brings it down again. No result depends
//! on the ceiling, only the time that a step takes.

use super::Factor;
use crate::error::Error;
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// For a sum with a covariance whose variances are at most `more`.
    pub(super) fn raise_ceiling(&mut self, more: T) {
        self.ceiling += more;
    }

    /// For a sum with w g gᵀ.
    pub(super) fn raise_ceiling_by_column(&mut self, w: T, g: &[T; N]) {
        self.raise_ceiling(g.iter().fold(T::ZERO, |sum, &g| sum + w * g * g));
    }

    /// For Σ ← `scale`·Σ.
    pub(super) fn scale_ceiling(&mut self, scale: T) {
        self.ceiling *= scale;
    }

    /// The ceiling of F Σ Fᵀ + Q, where no row of F has absolute values that add up to more than `norm`, and Q has no
    /// variance above `noise`. It is not finite unless both are.
    pub(super) fn ceiling_after_step(&self, norm: T, noise: T) -> T {
        // With the 1, the bound also covers F·U where the variances are tiny.
        norm * norm * self.ceiling.at_least(T::ONE) + noise
    }

    /// Brings the ceiling down before a step, if it has come so near its limit that the step might take it beyond.
    pub fn make_headroom(&mut self) {
        if !self.ceiling.is_between(T::ZERO, T::SQRT_MAX * T::narrowed(1e-6)) {
            self.lower_ceiling();
        }
    }

    /// Whether the variances are known to be [far from overflow](tolerance::is_far_from_overflow).
    pub fn is_far_from_overflow(&self) -> bool {
        tolerance::is_far_from_overflow(self.ceiling)
    }

    /// Fails unless every variance is finite, which a finite U and D alone do not ensure.
    #[inline]
    pub fn check_overflow(&mut self) -> Result<(), Error> {
        if self.is_far_from_overflow() || self.lower_ceiling() {
            Ok(())
        } else {
            Err(Error::Overflow)
        }
    }

    /// The same for a factor whose ceiling is not known, which is faster for that but has its own code for each size.
    #[inline]
    pub fn measure(&mut self) -> Result<(), Error> {
        self.ceiling = self.variances().iter().fold(T::ZERO, |sum, &variance| sum + variance);
        self.check_overflow()
    }

    /// Makes the ceiling the largest variance, and tells whether that is finite.
    #[cold]
    #[inline(never)]
    fn lower_ceiling(&mut self) -> bool {
        self.ceiling = self.view().largest_variance();
        self.ceiling <= T::MAX
    }
}
