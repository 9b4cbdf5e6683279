//! Two covariances made one: mixed, or side by side.

use super::{Columns, Factor, Scaled};
use crate::error::Error;
use crate::number::loops::each;
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← a·Σ + b·`other` + a·b·g gᵀ, for shares a + b = 1. False, with nothing changed, unless a·Σ has full
    /// rank, so that there is no rank to decide. After a failure the factor is not valid.
    #[inline(always)]
    pub fn blend(&mut self, a: T, b: T, other: &Self, g: &[T; N]) -> Result<bool, Error> {
        if (0..N).any(|j| tolerance::underflows(a * self.d[j])) {
            return Ok(false);
        }
        self.scale(a)?;
        self.add(&Scaled { factor: other, scale: b });
        self.add_column(a * b, g);
        self.check_overflow().map(|()| true)
    }

    /// The covariance of two independent vectors, one after the other.
    #[inline]
    pub fn stacked<const A: usize, const B: usize>(
        first: &Factor<A, T>,
        second: &Factor<B, T>,
    ) -> Self {
        let mut both = Self::cleared();
        each!(A, for j in 0..A.min(N) => {
            each!(A, for i in 0..j => both.u[j][i] = first.u[j][i]);
            both.d[j] = first.d[j];
        });
        each!(B, for j in 0..B.min(N.saturating_sub(A)) => {
            each!(B, for i in 0..j => both.u[A + j][A + i] = second.u[j][i]);
            both.d[A + j] = second.d[j];
        });
        both.raise_ceiling(first.ceiling().at_least(second.ceiling()));
        both.digits = first.digits.and(second.digits);
        both
    }
}
