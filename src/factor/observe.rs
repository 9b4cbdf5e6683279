//! Bierman's update: condition on one noisy scalar, in place.

use super::{Factor, Sum, Whole, tolerance};
use crate::Real;

/// A row of H, and the range outside which it is zero.
#[derive(Clone, Copy)]
pub struct Row<const N: usize, T> {
    h: [T; N],
    start: usize,
    end: usize,
}

impl<const N: usize, T: Real> Row<N, T> {
    #[inline]
    pub fn new(h: [T; N]) -> Self {
        let start = h.iter().position(|h| !h.is_nil()).unwrap_or(N);
        let end = h.iter().rposition(|h| !h.is_nil()).map_or(0, |i| i + 1);
        Self { h, start, end }
    }

    #[inline]
    pub fn dot(&self, x: &[T; N]) -> T {
        (self.start..self.end.min(N)).fold(T::ZERO, |sum, i| sum + self.h[i] * x[i])
    }
}

impl<const N: usize, T: Real> Factor<Whole<N>, T> {
    /// Conditions on hᵀx + noise of variance r > 0. Returns the gain and the innovation variance.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline]
    pub fn observe(&mut self, row: &Row<N, T>, r: T) -> ([T; N], T) {
        let h = &row.h;
        let mut b = [T::ZERO; N];
        let (mut alpha, mut inverse) = (r, T::ONE / r);
        for k in 0..N {
            if k < row.start {
                continue;
            }
            let (u, d) = (&mut self.u[k], self.d[k]);
            let f = (row.start..row.end.min(k)).fold(Sum::from(h[k]), |f, i| f.plus(h[i] * u[i]));
            if f.value.is_nil() {
                continue;
            }
            let v = d * f.value;
            let added = v * f.value;
            if is_rounding(f, added, alpha) {
                continue;
            }
            let lambda = f.value * inverse;
            let before = alpha;
            alpha += added;
            inverse = T::ONE / alpha;
            // Both are d·before/alpha, in an order that neither cancels nor leaves the range of T.
            self.d[k] = if added < before { d - v * inverse * v } else { d * inverse * before };
            for i in 0..k {
                let old = u[i];
                u[i] = old - lambda * b[i];
                b[i] += v * old;
            }
            b[k] = v;
        }
        (b.map(|b| b * inverse), alpha)
    }
}

/// Rounding is not information. An entry f of Uᵀh is held to the stricter test where the variance
/// that it adds would swamp the innovation variance `alpha` so far, as for a nearly exact reading.
#[inline(always)]
fn is_rounding<T: Real>(f: Sum<T>, added: T, alpha: T) -> bool {
    f.is_below(tolerance::accumulated())
        && (f.is_below(tolerance::rounding()) || added > tolerance::dominance::<T>() * alpha)
}
