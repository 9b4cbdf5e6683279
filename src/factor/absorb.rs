//! The rank-one update, from which every factor is built.

use super::{Factor, Shape, Sum, Vector, tolerance};
use crate::Real;

/// Does the additions of a rank-one update, so that a long sum can keep what they round away.
pub(super) trait Adder<T: Real> {
    #[inline(always)]
    fn pivot(&mut self, _j: usize, d: T, added: T) -> T {
        d + added
    }

    #[inline(always)]
    fn entry(&mut self, _i: usize, _j: usize, u: T, step: T) -> T {
        u + step
    }
}

/// Plain addition.
impl<T: Real> Adder<T> for () {}

impl<S: Shape, T: Real> Factor<S, T> {
    /// Σ ← Σ + w g gᵀ, for w ≥ 0.
    ///
    /// Square-root-free Givens rotations, from the bottom up, skipping the zeros of g. Pivots only
    /// grow, and a zero pivot takes all the weight that reaches it, so k columns make at most rank k.
    #[inline(never)]
    pub fn absorb(&mut self, w: T, g: &Vector<S, T>) {
        self.absorb_inline(w, g);
    }

    /// For the one hot loop. Unrolled, this is kilobytes of code, so other callers share a copy.
    #[inline(always)]
    pub fn absorb_inline(&mut self, w: T, g: &Vector<S, T>) {
        self.absorb_with(w, *g, &mut ());
    }

    #[inline(always)]
    pub(super) fn absorb_with(&mut self, mut w: T, mut g: Vector<S, T>, add: &mut impl Adder<T>) {
        let minus = |a: T, b: T| if S::CLEANS { Sum::from(a).plus(-b).cleaned() } else { a - b };
        S::each(
            #[inline(always)]
            |from_bottom| {
                let j = S::LEN - 1 - from_bottom;
                let (u, d, p) = (&mut self.u[j], self.d[j], g[j]);
                let v = w * p;
                if v.is_nil() {
                    return;
                }
                let added = v * p;
                let pivot = d + added;
                // The heavier column stays and the lighter one goes on. The rotation is then a
                // small correction, which neither cancels nor drains the weight.
                if added < d {
                    let beta = v / pivot;
                    w -= beta * v;
                    for i in 0..j {
                        g[i] = minus(g[i], p * u[i]);
                        u[i] = add.entry(i, j, u[i], beta * g[i]);
                    }
                } else if tolerance::underflows(pivot) {
                    return;
                } else {
                    let (scale, beta) = (T::ONE / p, d / pivot);
                    w = d - beta * d;
                    for i in 0..j {
                        let heavier = g[i] * scale;
                        g[i] = minus(u[i], heavier);
                        u[i] = heavier + beta * g[i];
                    }
                }
                self.d[j] = add.pivot(j, d, added);
            },
        );
    }
}
