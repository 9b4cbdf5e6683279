//! Reading the constraints off a factor.

use crate::factor::FactorRef;
use crate::number::hints::counted;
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

    /// Entry k of Uᵀh.
    #[inline(never)]
    pub(super) fn column_dot(&self, k: usize, h: &[T]) -> Sum<T> {
        Sum::dot(h, self.above(k)).plus(h.at(k))
    }

    /// Whether an exact reading of hᵀx plainly tells something new, where this factor has come from `prior` by earlier
    /// rows of the same update. The first coordinate that it sees loses its pivot, so its share must be far above
    /// rounding.
    #[inline(always)]
    pub(super) fn is_informed_by(&self, h: &[T], prior: &Self) -> bool {
        let (mut spread, mut first) = (T::ZERO, None);
        for k in counted(0, h.len()) {
            let (entry, d) = (h[k], self.d.at(k));
            if !entry.is_nil() {
                spread += prior.variance(k) * entry * entry;
            }
            if first.is_none() {
                let f = self.column_dot(k, h).value;
                first = Some(d * f).filter(|v| !v.is_nil()).map(|v| v * f);
            }
        }
        let margin = first.unwrap_or(T::ZERO) - tolerance::cancelled::<T>() * spread;
        tolerance::is_pivot(margin) && prior.is_full_rank()
    }

    /// How many times ε the constraints were rounded at.
    #[inline]
    pub(super) fn coarseness(&self) -> T {
        if self.is_from_f32() { tolerance::single::<T>() / T::EPSILON } else { T::ONE }
    }
}
