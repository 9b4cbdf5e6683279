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

use core::ops::Range;

use super::{Factor, FactorRef};
use crate::number::loops::{
    ascend, counted, descend, in_registers, is_unrolled, map_below, rarely,
};
use crate::number::{Entries, Real, Scalar, add_compensated, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Conditions on the row h, which is zero outside `span`, for r > 0. Replaces h by the gain, and
    /// returns hᵀΣh + r.
    ///
    /// The caller checks the result: a pivot may have underflowed, or an entry overflowed.
    #[inline(never)]
    pub fn observe(&mut self, h: &mut [T; N], span: Range<usize>, r: T) -> T {
        let first = h.at(span.start);
        in_registers(
            h,
            #[inline(always)]
            |h| {
                self.project(h, &span, first, r);
                self.take_in(h, span.start, r)
            },
        )
    }

    /// The recurrence, from column `first` on. Entry k of `gain` is fₖ until its turn comes.
    #[inline(always)]
    fn take_in(&mut self, gain: &mut [T; N], first: usize, mut alpha: T) -> T {
        let Self { u, d, precision, .. } = self;
        ascend::<N>(
            first,
            #[inline(always)]
            |k| {
                let (f, before) = (gain[k], alpha);
                let v = d[k] * f;
                if v.is_nil() {
                    rarely();
                    gain[k] = v;
                    return true;
                }
                let added = v * f;
                alpha += added;
                let own = v / alpha;
                gain[k] = own;
                if added < before && precision.renewed[k] {
                    d[k] -= own * v;
                    map_below(
                        k,
                        &mut u[k],
                        #[inline(always)]
                        |i, u| {
                            let u = u - f * gain[i];
                            gain[i] += own * u;
                            u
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
        alpha
    }

    /// Replaces h by f = Uᵀh, skipping its zeros. `first` is its entry at the start of `span`.
    ///
    /// An entry that is only what rounding has left of a zero tells nothing, and is dropped. It must have
    /// kept more of its terms where its variance would swamp the noise r, as for a nearly exact reading.
    #[inline(always)]
    fn project(&self, f: &mut [T; N], span: &Range<usize>, first: T, r: T) {
        // One term alone cannot cancel.
        if span.len() == 1 {
            let row = self.u.as_flattened().after(span.start);
            return ascend::<N>(
                span.end,
                #[inline(always)]
                |k| {
                    f[k] = first * row.at(k * N);
                    true
                },
            );
        }
        let mut terms = *f;
        descend::<N>(
            if is_unrolled(N) { N } else { span.end },
            #[inline(always)]
            |i| {
                let h = f[i];
                if !h.is_positive_zero() {
                    terms[i] = h.absolute();
                    for k in i + 1..N {
                        let term = h * self.u[k][i];
                        f[k] += term;
                        terms[k] += term.absolute();
                    }
                }
                is_unrolled(N) || i > span.start
            },
        );
        for k in if is_unrolled(N) { 1 } else { span.start }..N {
            if f[k].absolute() < tolerance::accumulated::<T>() * terms[k] {
                rarely();
                let swamps = self.d[k] * f[k] * f[k] > tolerance::dominance::<T>() * r;
                if swamps || f[k].absolute() < tolerance::rounding::<T>() * terms[k] {
                    f[k] = T::ZERO;
                }
            }
        }
    }

    /// Zeroes the entries of U that have cancelled since `before`. After a reading far more precise
    /// than the state, their rounding would outweigh the noise of the next one.
    #[cold]
    #[inline(never)]
    pub fn drop_residues(&mut self, before: &FactorRef<T>) {
        for j in counted(0, N) {
            for i in counted(0, j) {
                if self.u[j][i].absolute()
                    < tolerance::residue::<T>() * before.above_diagonal(i, j).absolute()
                {
                    (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO);
                }
            }
        }
    }
}
