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

use super::Factor;
use crate::number::loops::{ascend, counted, descend, each_below, rarely};
use crate::number::{Real, Scalar, Sum, add_compensated, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Conditions on the row h, for r > 0. Writes the gain, and returns hᵀΣh + r.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline(never)]
    pub fn observe(&mut self, h: &[T; N], r: T, result: &mut [T; N]) -> T {
        let (f, terms) = self.project(h);
        let Self { u, d, precision, .. } = self;
        let (mut gain, mut alpha) = (f, r);
        ascend::<N>(
            0,
            #[inline(always)]
            |k| {
                let (f, before) = (gain[k], alpha);
                let v = d[k] * f;
                let added = v * f;
                if v.is_nil() || is_rounding(Sum { value: f, terms: terms[k] }, added, alpha) {
                    gain[k] = T::ZERO;
                    return true;
                }
                alpha += added;
                let own = v / alpha;
                gain[k] = own;
                if added < before && precision.renewed[k] {
                    d[k] -= own * v;
                    each_below::<N>(
                        k,
                        #[inline(always)]
                        |i| {
                            u[k][i] -= f * gain[i];
                            gain[i] += own * u[k][i];
                        },
                    );
                    return true;
                }
                // The pivot and the gain so far both shrink to the share α/α′. Where that is near 1 it
                // is a small correction, and elsewhere a product, so that neither cancels.
                rarely();
                let (mut kept, mut carries) = (T::ONE - own * f, T::ONE);
                if added < before {
                    d[k] = add_compensated(d[k], -own * v, &mut u[k][k]);
                } else {
                    let inverse = T::ONE / alpha;
                    (kept, carries) = (before * inverse, T::ZERO);
                    (d[k], u[k][k]) = (d[k] * inverse * before, T::ZERO);
                }
                for i in 0..k {
                    let (old, mut carry) = (u[k][i], u[i][k]);
                    u[k][i] = add_compensated(old, -f * gain[i], &mut carry);
                    (gain[i], u[i][k]) = (gain[i] * kept + own * old, carry * carries);
                }
                true
            },
        );
        *result = gain;
        alpha
    }

    /// Uᵀh and the terms of each of its sums, skipping the zeros of h.
    #[inline(always)]
    fn project(&self, h: &[T; N]) -> ([T; N], [T; N]) {
        let (mut f, mut terms) = (*h, *h);
        descend::<N>(
            N,
            #[inline(always)]
            |i| {
                if !h[i].is_positive_zero() {
                    rarely();
                    terms[i] = h[i].absolute();
                    for k in i + 1..N {
                        let term = h[i] * self.u[k][i];
                        f[k] += term;
                        terms[k] += term.absolute();
                    }
                }
                true
            },
        );
        (f, terms)
    }

    /// Zeroes the entries of U that have cancelled since `before`. After a reading far more precise
    /// than the state, their rounding would outweigh the noise of the next one.
    #[cold]
    #[inline(never)]
    pub fn drop_residues(&mut self, before: &Self) {
        for j in counted(0, N) {
            for i in counted(0, j) {
                let entry = Sum { value: self.u[j][i], terms: before.u[j][i].absolute() };
                if entry.is_below(tolerance::residue()) {
                    (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO);
                }
            }
        }
    }
}

/// Whether an entry f of Uᵀh is only what rounding has left of a zero, and so tells nothing. The test
/// is stricter where the variance that f adds would swamp `alpha`, as for a nearly exact reading.
#[inline(always)]
fn is_rounding<T: Real>(f: Sum<T>, added: T, alpha: T) -> bool {
    f.is_below(tolerance::accumulated())
        && (f.is_below(tolerance::rounding()) || added > tolerance::dominance::<T>() * alpha)
}
