//! Bierman's update: condition on one noisy scalar, in place.

use super::{Factor, Shape, Sum, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Conditions on hᵀx + noise of variance r > 0. Returns the gain and the innovation variance.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline(always)]
    pub fn observe(&mut self, h: impl Fn(usize) -> T, r: T) -> (Vector<S, T>, T) {
        let f = self.project(h);
        let mut b = S::filled(T::ZERO);
        // 1/alpha only ever multiplies b, so it is not needed before b has an entry.
        let (mut alpha, mut inverse) = (r, T::ZERO);
        S::each(
            #[inline(always)]
            |k| {
                let (f, u, d) = (f[k], &mut self.u[k], self.d[k]);
                let v = d * f.value;
                if v.is_nil() {
                    return;
                }
                let added = v * f.value;
                if is_rounding(f, added, alpha) {
                    return;
                }
                let (before, lambda) = (alpha, f.value * inverse);
                alpha += added;
                inverse = T::ONE / alpha;
                // Both are d·before/alpha, ordered so as neither to cancel nor to leave T's range.
                self.d[k] = if added < before { d - v * inverse * v } else { d * inverse * before };
                for i in 0..k {
                    let old = u[i];
                    u[i] = old - lambda * b[i];
                    b[i] += v * old;
                }
                b[k] = v;
            },
        );
        (S::array(|i| b[i] * inverse), alpha)
    }

    /// Zeroes the entries of U that have cancelled since `before`. After a reading far more precise
    /// than the state, their rounding would outweigh the noise of the next one.
    #[cold]
    #[inline(never)]
    pub fn drop_residues(&mut self, before: &Self) {
        for j in 0..S::LEN {
            for i in 0..j {
                self.u[j][i] = Sum { value: self.u[j][i], terms: before.u[j][i].size() }.cleaned();
            }
        }
    }
}

/// Rounding is not information. An entry f of Uᵀh is held to the stricter test where the variance
/// that it adds would swamp the innovation variance `alpha` so far, as for a nearly exact reading.
#[inline(always)]
fn is_rounding<T: Real>(f: Sum<T>, added: T, alpha: T) -> bool {
    f.is_below(tolerance::accumulated())
        && (f.is_below(tolerance::rounding()) || added > tolerance::dominance::<T>() * alpha)
}
