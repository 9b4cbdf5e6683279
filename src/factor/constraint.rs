//! The linear constraints of a singular factor: one for each zero pivot.

use core::mem;

use super::{Factor, Shape, Sum, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Row j of U⁻¹: the n for which nᵀx = wⱼ has variance dⱼ. Apart from nⱼ = 1, it involves only
    /// later components with positive pivots.
    pub fn constraint(&self, j: usize) -> Vector<S, T> {
        let mut n = S::unit::<T>(j);
        for k in 0..S::LEN {
            if k > j {
                n[k] = -self.column_dot(k, &n).cleaned();
            }
        }
        n
    }

    /// Entry k of Uᵀh.
    #[inline(always)]
    pub(super) fn column_dot(&self, k: usize, h: &Vector<S, T>) -> Sum<T> {
        let u = &self.u[k];
        Sum::of((0..S::LEN).map(|i| h[i] * u[i]))
    }

    /// The n for which nᵀx is exactly zero.
    pub fn constraints(&self) -> impl Iterator<Item = Vector<S, T>> + Clone {
        // The first test always holds. It shows the compiler that no panic is needed.
        (0..S::LEN).filter(|&j| j < S::LEN && self.d[j].is_nil()).map(|j| self.constraint(j))
    }

    /// Zeroes pivot j. Returns it, with the part of its column that lay above the diagonal.
    #[inline(always)]
    pub(super) fn take_pivot(&mut self, j: usize) -> (T, Vector<S, T>) {
        let mut column = mem::replace(&mut self.u[j], S::filled(T::ZERO));
        (self.u[j][j], column[j]) = (T::ONE, T::ZERO);
        (mem::replace(&mut self.d[j], T::ZERO), column)
    }

    /// Makes component j the function of the later ones that the constraint `n` states, as far as
    /// that changes it by no more than the rounding of the variance `spread`.
    #[inline(always)]
    pub(super) fn impose(&mut self, j: usize, n: &Vector<S, T>, spread: T) {
        // The pivot goes, but the variance that its column gave to earlier components stays.
        let (weight, column) = self.take_pivot(j);
        self.absorb(weight, &column);

        let coefficients = S::array(|i| if i == j { T::ZERO } else { -n[i] });
        for k in j + 1..S::LEN {
            let implied = self.column_dot(k, &coefficients);
            // An entry that already agrees is left alone, or repeating this would make it drift.
            let agrees = implied.plus(-self.u[k][j]).is_below(tolerance::rounding());
            let change = (implied.cleaned() - self.u[k][j]) / tolerance::residue();
            if (!agrees || implied.cleaned().is_nil()) && self.d[k] * change * change <= spread {
                self.u[k][j] = implied.cleaned();
            }
        }
    }
}
