//! Reading the constraints off a factor.

use crate::factor::FactorRef;
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

impl<T: Real> FactorRef<'_, T> {
    /// Writes row j of U⁻¹: the n for which nᵀx = wⱼ has variance dⱼ. Apart from nⱼ = 1, it involves only
    /// later components with positive pivots.
    #[inline(never)]
    pub fn constraint(&self, j: usize, n: &mut [T]) {
        n.fill(T::ZERO);
        n.set(j, T::ONE);
        for k in counted(j + 1, self.len()) {
            n.set(k, -self.column_dot(k, n).cleaned());
        }
    }

    /// The same, without the coefficients whose terms are below the `share` of all the terms, given the components'
    /// `spread`. Returns the variance that nᵀx would have if nothing cancelled, and whether any was left out.
    #[inline(never)]
    pub(super) fn constraint_without_rounding(
        &self,
        j: usize,
        spread: &[T],
        share: T,
        n: &mut [T],
    ) -> (T, bool) {
        self.constraint(j, n);
        let (total, mut has_dropped) = (weighted_square(n, spread), false);
        for i in counted(j + 1, n.len()) {
            if !n[i].is_nil() && spread.at(i) * n[i] * n[i] < share * share * total {
                (n[i], has_dropped) = (T::ZERO, true);
            }
        }
        (total, has_dropped)
    }

    /// Entry k of Uᵀh.
    #[inline(never)]
    pub(super) fn column_dot(&self, k: usize, h: &[T]) -> Sum<T> {
        Sum::dot(h, self.above(k)).plus(h.at(k))
    }

    /// How many times ε the constraints were rounded at.
    #[inline]
    pub fn coarseness(&self) -> T {
        if self.is_from_f32() { tolerance::single::<T>() / T::EPSILON } else { T::ONE }
    }
}

/// What the variance of nᵀx would be if nothing cancelled.
#[inline(never)]
pub fn weighted_square<T: Real>(n: &[T], spread: &[T]) -> T {
    rolled(n.iter().zip(spread)).fold(T::ZERO, |sum, (&n, &spread)| sum + spread * n * n)
}
