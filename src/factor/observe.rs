//! Conditioning on one noisy scalar, z = hᵀx + noise of variance r, in place (Bierman 1977).
//!
//! With f = Uᵀh, the reading is Σ fₖwₖ + noise. The coordinates wₖ are taken in one at a time, and α is
//! the variance of the reading so far, starting from r:
//!
//! ```text
//! α′ = α + dₖfₖ²      dₖ′ = dₖ α/α′      uₖ′ = uₖ − fₖ K      K′ = K + (dₖfₖ/α′) uₖ′
//! ```
//!
//! K is the gain so far. No variance is subtracted from another, so no pivot can go negative.

use super::loops::{each, each_below};
use super::{Factor, FactorMut, FactorRef};
use crate::number::{Real, Scalar, Sum, add_compensated, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Conditions on the row h, for r > 0. Replaces h by the gain, and returns hᵀΣh + r.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline(never)]
    pub fn observe(&mut self, h: &mut [T; N], r: T) -> T {
        let (f, terms) = self.project(h);
        let Self { u, d, precision, .. } = self;
        let (mut gain, mut alpha) = ([T::ZERO; N], r);
        each::<N>(
            #[inline(always)]
            |k| {
                let (f, terms) = (f[k], terms[k]);
                let v = d[k] * f;
                let added = v * f;
                if v.is_nil() || is_rounding(Sum { value: f, terms }, added, alpha) {
                    return;
                }
                let before = alpha;
                alpha += added;
                // The pivot and the gain so far both shrink by before/alpha. Where that is near 1
                // it is a small correction, and elsewhere a product, so that neither cancels.
                if added < before {
                    let own = v / alpha;
                    if precision.renewed[k] {
                        d[k] -= own * v;
                        each_below::<N>(
                            k,
                            #[inline(always)]
                            |i| {
                                u[k][i] -= f * gain[i];
                                gain[i] += own * u[k][i];
                            },
                        );
                    } else {
                        d[k] = add_compensated(d[k], -own * v, &mut u[k][k]);
                        for i in 0..k {
                            u[k][i] = add_compensated(u[k][i], -f * gain[i], &mut u[i][k]);
                            gain[i] += own * u[k][i];
                        }
                    }
                    gain[k] = own;
                } else {
                    let inverse = T::ONE / alpha;
                    let (own, kept) = (v * inverse, before * inverse);
                    (d[k], u[k][k]) = (d[k] * inverse * before, T::ZERO);
                    for i in 0..k {
                        let old = u[k][i];
                        (u[k][i], u[i][k]) = (old - f * gain[i], T::ZERO);
                        gain[i] = gain[i] * kept + own * old;
                    }
                    gain[k] = own;
                }
            },
        );
        *h = gain;
        alpha
    }

    /// Uᵀh and the terms of each of its sums, skipping the zeros of h.
    #[inline(always)]
    fn project(&self, h: &[T; N]) -> ([T; N], [T; N]) {
        let (mut f, mut terms) = (*h, *h);
        each::<N>(
            #[inline(always)]
            |from_last| {
                let i = N - 1 - from_last;
                terms[i] = h[i].absolute();
                if !h[i].is_nil() {
                    for k in i + 1..N {
                        let term = h[i] * self.u[k][i];
                        f[k] += term;
                        terms[k] += term.absolute();
                    }
                }
            },
        );
        (f, terms)
    }
}

/// Whether an entry f of Uᵀh is only what rounding has left of a zero, and so tells nothing. The test
/// is stricter where the variance that f adds would swamp `alpha`, as for a nearly exact reading.
#[inline(always)]
fn is_rounding<T: Real>(f: Sum<T>, added: T, alpha: T) -> bool {
    f.is_below(tolerance::accumulated())
        && (f.is_below(tolerance::rounding()) || added > tolerance::dominance::<T>() * alpha)
}

impl<T: Real> FactorMut<'_, T> {
    /// Zeroes the entries of U that have cancelled since `before`. After a reading far more precise
    /// than the state, their rounding would outweigh the noise of the next one.
    #[cold]
    #[inline(never)]
    pub fn drop_residues(&mut self, before: &FactorRef<T>) {
        for j in 0..self.len() {
            for (u, old) in self.above_mut(j).iter_mut().zip(before.above(j)) {
                *u = Sum { value: *u, terms: old.absolute() }.cleaned();
            }
        }
    }
}
