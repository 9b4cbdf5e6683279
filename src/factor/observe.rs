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

use super::Factor;
use crate::number::hints::{counted, rarely};
use crate::number::loops::{
    ascend, descend, each_shared, has_own_loop, in_registers, is_small, is_unrolled, map_below,
};
use crate::number::{Entries, Real, Scalar, Sum, add_compensated, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Conditions on the row h, which is zero outside `span`, for r > 0. Replaces h by the gain, and
    /// returns hᵀΣh + r.
    ///
    /// The caller checks the result: a pivot may have left the range at either end, or an entry overflowed.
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
    fn take_in(&mut self, gain: &mut [T; N], mut first: usize, mut alpha: T) -> T {
        let Self { u, d, precision, .. } = self;
        // It goes round again only after a column whose loop is shared.
        loop {
            let mut postponed = None;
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
                        // For the vaguest priors both α/α′ and 1/α′ underflow, so the pivot is divided first.
                        (kept, carries) = (before / alpha, T::ZERO);
                        (d[k], u[k][k]) = (d[k] / alpha * before, T::ZERO);
                    }
                    let step = Step { f, own, kept, carries };
                    if !has_own_loop::<N>(k) {
                        postponed = Some((k, step));
                        return false;
                    }
                    for i in 0..k {
                        step.apply(u, (i, k), &mut gain[i]);
                    }
                    true
                },
            );
            let Some((k, step)) = postponed.filter(|&(k, _)| k < N) else { return alpha };
            each_shared::<N>(
                k,
                #[inline(always)]
                |i| step.apply(u, (i, k), &mut gain[i]),
            );
            first = k + 1;
        }
    }

    /// Replaces h by f = Uᵀh, skipping its zeros. `first` is its entry at the start of `span`.
    #[inline(always)]
    fn project(&self, f: &mut [T; N], span: &Range<usize>, first: T, r: T) {
        // One term alone cannot cancel.
        if !is_small(N) && span.len() == 1 {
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
                f[k] = unless_rounding(Sum { value: f[k], terms: terms[k] }, self.d[k], r);
            }
        }
    }

    /// Zeroes the entries of U that have cancelled since `before`. After a reading far more precise
    /// than the state, their rounding would outweigh the noise of the next one. A column that has lost
    /// its pivot goes whole.
    #[cold]
    #[inline(never)]
    pub fn drop_residues(&mut self, before: &[[T; N]]) {
        for (j, before) in counted(0, N).zip(before) {
            let is_lost = self.d[j].is_positive_zero();
            for i in counted(0, j) {
                if is_lost
                    || self.u[j][i].absolute() < tolerance::residue::<T>() * before[i].absolute()
                {
                    (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO);
                }
            }
        }
    }
}

/// An entry f of Uᵀh that has cancelled, or zero if it is only what rounding has left, and tells nothing. It
/// needs more to count where its variance would swamp the noise r, as for a nearly exact reading.
#[cfg_attr(optimised_for = "speed", inline(never))]
fn unless_rounding<T: Real>(f: Sum<T>, pivot: T, r: T) -> T {
    let swamps = pivot * f.value * f.value > tolerance::dominance::<T>() * r;
    if swamps || f.value.absolute() < tolerance::rounding::<T>() * f.terms {
        T::ZERO
    } else {
        f.value
    }
}

/// The recurrence for a column that keeps carries, or whose pivot shrinks by half or more.
#[derive(Clone, Copy)]
struct Step<T> {
    f: T,
    own: T,
    /// α/α′.
    kept: T,
    /// 1 to keep the carries, or 0 to drop them.
    carries: T,
}

impl<T: Real> Step<T> {
    #[inline(always)]
    fn apply<const N: usize>(self, u: &mut [[T; N]; N], (i, k): (usize, usize), gain: &mut T) {
        let (old, mut carry) = (u[k][i], u[i][k]);
        u[k][i] = add_compensated(old, -self.f * *gain, &mut carry);
        (*gain, u[i][k]) = (*gain * self.kept + self.own * old, carry * self.carries);
    }
}
