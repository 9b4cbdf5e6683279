//! Two covariances made one: mixed, or side by side.

use super::Factor;
use crate::error::Error;
use crate::number::hints::keep_rolled;
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Σ ← a·Σ + b·`other` + a·b·g gᵀ, for shares a + b = 1. False, with nothing changed, unless a·Σ has full
    /// rank, so that there is no rank to decide. After a failure the factor is spoilt.
    #[inline(always)]
    pub fn blend(&mut self, a: T, b: T, other: &Self, g: &[T; N]) -> Result<bool, Error> {
        if (0..N).any(|j| tolerance::underflows(a * self.d[j])) {
            return Ok(false);
        }
        let mut length = T::ZERO;
        for j in 0..N {
            (self.d[j], self.u[j][j], length) = (a * self.d[j], T::ZERO, length + g[j] * g[j]);
        }
        for j in 0..N {
            keep_rolled();
            self.absorb(b * other.d[j], &other.u[j], j, T::ONE);
        }
        if let Some(&last) = g.last() {
            self.absorb(a * b, g, N - 1, last);
        }
        self.ceiling = self.ceiling.at_least(other.ceiling) + length;
        self.check_overflow().map(|()| true)
    }

    /// The covariance of two independent vectors, one after the other.
    #[inline]
    pub fn stacked<const A: usize, const B: usize>(
        first: &Factor<A, T>,
        second: &Factor<B, T>,
    ) -> Self {
        let mut both = Self::cleared();
        for j in 0..A.min(N) {
            (0..j).for_each(|i| both.u[j][i] = first.u[j][i]);
            both.d[j] = first.d[j];
        }
        for j in 0..B.min(N.saturating_sub(A)) {
            (0..j).for_each(|i| both.u[A + j][A + i] = second.u[j][i]);
            both.d[A + j] = second.d[j];
        }
        both.ceiling = first.ceiling.at_least(second.ceiling);
        both.precision.coarse = first.precision.coarse || second.precision.coarse;
        both
    }
}
