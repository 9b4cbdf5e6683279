//! The covariance's part of an update by one scalar, z = hᵀx + noise of variance r (Bierman 1977, section V.3).
//!
//! Write x = U w, where the wₖ are independent with variances dₖ. With f = Uᵀh, the reading is Σ fₖwₖ + noise. The wₖ
//! are taken in one at a time. α is the variance of the innovation so far, which starts as r, and K is the gain so far:
//!
//! ```text
//! α′ = α + dₖfₖ²      dₖ′ = dₖ α/α′      uₖ′ = uₖ − fₖ K      K′ = K α/α′ + (dₖfₖ/α′) uₖ
//! ```
//!
//! No pivot can go negative. Bierman keeps αK in place of K, which overflows sooner.

use core::ops::Range;

use super::{Factor, Prior};
use crate::number::hints::{rarely, rarely_if};
use crate::number::loops::{SMALL, Sweep, Turn, ascend, descend, each, is_inlined, is_unrolled};
use crate::number::loops::{in_registers, map_below, sweep};
use crate::number::{Entries, Real, Scalar, Sum, add_compensated, tolerance};

/// What a reading has met.
#[derive(Clone, Copy)]
pub struct Observed<T> {
    /// hᵀΣh + r, the variance of the innovation.
    pub variance: T,
    /// For an exact reading, the first dₖfₖ² that is not zero. That pivot has become zero.
    pub first_term: T,
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Conditions on the row h, which is zero outside `span`, and replaces h by the gain. This factor has come from
    /// `prior` by the earlier rows of the same update.
    ///
    /// The caller checks the result: a pivot may have left the range at either end, or an entry may have overflowed.
    #[inline(always)]
    pub fn observe(
        &mut self,
        h: &mut [T; N],
        span: Range<usize>,
        r: T,
        prior: Prior<N, T>,
    ) -> Observed<T> {
        let observed = if const { is_inlined(N) } {
            self.run_bierman(h, span, r)
        } else {
            self.run_bierman_apart(h, span, r)
        };
        if r < tolerance::resolution::<T>() * observed.variance {
            rarely();
            self.drop_residues(prior);
        }
        observed
    }

    /// Out of line, the gain has the registers to itself.
    #[inline(never)]
    fn run_bierman_apart(&mut self, h: &mut [T; N], span: Range<usize>, r: T) -> Observed<T> {
        self.run_bierman(h, span, r)
    }

    #[inline(always)]
    fn run_bierman(&mut self, h: &mut [T; N], span: Range<usize>, r: T) -> Observed<T> {
        let first = h.at(span.start);
        in_registers(
            h,
            #[inline(always)]
            |h| {
                self.project(h, &span, first, r);
                let mut kernel = Bierman { factor: self, gain: h, alpha: r, first_term: T::ZERO };
                sweep::<N, true>(&mut kernel, if N <= SMALL { 0 } else { span.start });
                Observed { variance: kernel.alpha, first_term: kernel.first_term }
            },
        )
    }

    /// Replaces h by f = Uᵀh, skipping its zeros. `first` is its entry at the start of `span`.
    #[inline(always)]
    fn project(&self, f: &mut [T; N], span: &Range<usize>, first: T, r: T) {
        // A reading of one component is a multiple of one row of U, in which nothing can cancel.
        if N > SMALL && span.len() == 1 {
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
        let (mut terms, mut count) = (*f, 0);
        descend::<N>(
            if is_unrolled(N) { N } else { span.end },
            #[inline(always)]
            |i| {
                let entry = f[i];
                if !entry.is_positive_zero() {
                    (terms[i], count) = (entry.absolute(), count + 1);
                    each!(N, for k in i + 1..N => {
                        let term = entry * self.u[k][i];
                        (f[k], terms[k]) = (f[k] + term, terms[k] + term.absolute());
                    });
                }
                is_unrolled(N) || i > span.start
            },
        );
        if count > 1 {
            each!(N, for k in if is_unrolled(N) { 1 } else { span.start }..N => {
                if f[k].absolute() < tolerance::accumulated::<T>() * terms[k] {
                    rarely();
                    let entry = Sum { value: f[k], terms: terms[k] };
                    f[k] = if const { is_inlined(N) } { unless_rounding(entry, self.d[k], r) } else { unless_rounding_apart(entry, self.d[k], r) };
                }
            });
        }
    }

    /// Zeroes the entries of U that have cancelled since the `prior`. After a reading far more precise than the state,
    /// their rounding would outweigh the noise of the next reading. A column that has lost its pivot is zeroed whole.
    #[inline(always)]
    fn drop_residues(&mut self, prior: Prior<N, T>) {
        each!(N, for j in rolled 1..prior.u.len() => {
            let is_lost = self.d[j].is_positive_zero();
            each!(N, for i in rolled 0..j => {
                let least = tolerance::residue::<T>() * prior.u[j][i].absolute();
                if is_lost || self.u[j][i].absolute() < least {
                    (self.u[j][i], self.u[i][j]) = (T::ZERO, T::ZERO);
                }
            });
        });
    }
}

/// An entry f of Uᵀh that has cancelled, or zero if it is only what rounding has left. It must have kept more digits
/// to count where its variance would swamp the noise r, as for a nearly exact reading.
#[inline(always)]
fn unless_rounding<T: Real>(f: Sum<T>, pivot: T, r: T) -> T {
    let swamps = pivot * f.value * f.value > tolerance::dominance::<T>() * r;
    if swamps || f.value.absolute() < tolerance::rounding::<T>() * f.terms {
        T::ZERO
    } else {
        f.value
    }
}

#[inline(never)]
fn unless_rounding_apart<T: Real>(f: Sum<T>, pivot: T, r: T) -> T {
    unless_rounding(f, pivot, r)
}

/// One reading on its way through a factor.
struct Bierman<'a, const N: usize, T> {
    factor: &'a mut Factor<N, T>,
    /// Entry k is fₖ until the turn of column k, and belongs to K from then on.
    gain: &'a mut [T; N],
    alpha: T,
    first_term: T,
}

/// The coefficients of the recurrence for column k.
#[derive(Clone, Copy)]
struct Coefficients<T> {
    f: T,
    /// dₖfₖ/α′, which is entry k of K′.
    own_gain: T,
    /// α/α′.
    kept: T,
    /// 1 if the column keeps carries, and otherwise 0.
    carries: T,
}

impl<const N: usize, T: Real> Sweep for Bierman<'_, N, T> {
    type Coefficients = Coefficients<T>;

    #[inline(always)]
    fn column(&mut self, k: usize) -> Turn<Coefficients<T>> {
        let keeps_carries = self.factor.keeps_carries(k);
        let Self { factor: Factor { u, d, .. }, gain, alpha, first_term } = self;
        let (f, before) = (gain[k], *alpha);
        let v = d[k] * f;
        if v.is_nil() {
            rarely();
            gain[k] = v;
            return Turn::NextColumn;
        }
        let added = v * f;
        *alpha += added;
        let own_gain = v / *alpha;
        gain[k] = own_gain;
        // The pivot and the gain so far both shrink to the share α/α′. Where that is above ½ it is applied as a small
        // correction, and elsewhere as a product, so that neither form cancels.
        let kept = if !(added < before) {
            rarely();
            if before.is_positive_zero() {
                *first_term = added;
            }
            // For the vaguest priors both α/α′ and 1/α′ underflow, so the pivot is divided first.
            (d[k], u[k][k]) = (d[k] / *alpha * before, T::ZERO);
            before / *alpha
        } else if keeps_carries {
            rarely_if(N > SMALL);
            d[k] = add_compensated(d[k], -own_gain * v, &mut u[k][k]);
            T::ONE - own_gain * f
        } else {
            d[k] -= own_gain * v;
            // Since α/α′ = 1 − fₖ·dₖfₖ/α′, the gain is also K′ = K + (dₖfₖ/α′) uₖ′, which saves a product.
            map_below(
                k,
                &mut u[k],
                #[inline(always)]
                |i, u| {
                    let u = u - f * gain[i];
                    gain[i] += own_gain * u;
                    u
                },
            );
            return Turn::NextColumn;
        };
        let carries = if keeps_carries { T::ONE } else { T::ZERO };
        Turn::Entries(Coefficients { f, own_gain, kept, carries })
    }

    #[inline(always)]
    fn entry(&mut self, i: usize, k: usize, column: Coefficients<T>) {
        let (old, gain) = (self.factor.u[k][i], self.gain[i]);
        self.factor.add_with_carry(i, k, -column.f * gain);
        self.factor.u[i][k] *= column.carries;
        self.gain[i] = gain * column.kept + column.own_gain * old;
    }
}
