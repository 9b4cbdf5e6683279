//! Bierman's update: condition on one noisy scalar, in place.

use super::{Factor, Shape, Sum, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Conditions on hᵀx + noise of variance r > 0. Returns the gain and the innovation variance.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline(always)]
    pub fn observe(&mut self, h: impl Fn(usize) -> T, r: T) -> (Vector<S, T>, T) {
        let f = self.project(h, |_, _| ());
        let (mut gain, mut alpha) = (S::filled(T::ZERO), r);
        S::each(
            #[inline(always)]
            |k| {
                let (f, d) = (f[k], self.d[k]);
                let v = d * f.value;
                if v.is_nil() {
                    return;
                }
                let added = v * f.value;
                if is_rounding(f, added, alpha) {
                    return;
                }
                let (before, f, mut u) = (alpha, f.value, self.u[k]);
                alpha += added;
                // The pivot and the gain so far both shrink by before/alpha. Where that is near 1
                // it is a small correction, and elsewhere a product, so that neither cancels.
                if added < before {
                    gain[k] = v / alpha;
                    self.d[k] = d - gain[k] * v;
                    for i in 0..k {
                        u[i] -= f * gain[i];
                        gain[i] = gain[i] + gain[k] * u[i];
                    }
                } else {
                    let inverse = T::ONE / alpha;
                    gain[k] = v * inverse;
                    self.d[k] = d * inverse * before;
                    for i in 0..k {
                        let (old, kept) = (u[i], gain[i]);
                        u[i] = old - f * kept;
                        gain[i] = kept * (before * inverse) + gain[k] * old;
                    }
                }
                for i in 0..k {
                    self.u[k][i] = u[i];
                }
            },
        );
        (gain, alpha)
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
