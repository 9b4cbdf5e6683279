//! The rank-one update, from which every factor is built.

use core::mem;

use super::{Factor, Shape, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Σ ← Σ + w g gᵀ for w ≥ 0, where g is zero from row `height` on. Spoils `g`.
    ///
    /// Square-root-free Givens rotations, from the bottom up. Pivots only grow, and a column that
    /// reaches a zero pivot ends there, so k columns never make more than rank k.
    #[inline]
    pub fn absorb(&mut self, mut w: T, g: &mut Vector<S, T>, height: usize) {
        for j in (0..S::LEN).rev() {
            if j >= height || g[j].is_nil() {
                continue;
            }
            let (u, d) = (&mut self.u[j], self.d[j]);
            let mut p = g[j];
            let mut v = w * p;
            let added = v * p;
            let pivot = d + added;
            if added >= d {
                if tolerance::underflows(pivot) {
                    continue;
                }
                // The heavier column stays and the lighter one goes on. Then the rotation below
                // is a small correction, which neither cancels nor drains the weight.
                let scale = T::ONE / p;
                for i in 0..j {
                    g[i] = mem::replace(&mut u[i], g[i] * scale);
                }
                if d.is_nil() {
                    self.d[j] = pivot;
                    return;
                }
                (w, v, p) = (d, d, T::ONE);
            }
            self.d[j] = pivot;
            let beta = v / pivot;
            w -= beta * v;
            for i in 0..j {
                g[i] -= p * u[i];
                u[i] += beta * g[i];
            }
        }
    }
}
