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

    /// How many times ε the constraints were rounded at.
    #[inline]
    pub(super) fn coarseness(&self) -> T {
        if self.is_from_f32() { tolerance::single::<T>() / T::EPSILON } else { T::ONE }
    }
}
