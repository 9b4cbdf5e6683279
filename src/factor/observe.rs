//! The covariance's part of an update by one scalar, z = hᵀx + noise of variance r (Bierman 1977, section V.3).
//!
//! Write x = U w, where the wₖ are independent with variances dₖ. With f = Uᵀh, the reading is Σ fₖwₖ + noise. The wₖ
//! are taken in one at a time. α is the variance of the innovation so far, which starts as r, and K is the gain so far:
//!
//! ```text
//! α′ = α + dₖfₖ²      dₖ′ = dₖ α/α′      uₖ′ = uₖ − fₖ K      K′ = K α/α′ + (dₖfₖ/α′) uₖ
//! ```
//!
//! No pivot can go negative. Bierman keeps αK in place of K, which overflows sooner. Usually α/α′ is above ½, and the
//! same step is then taken as small corrections, which lose nothing to rounding and save a product:
//!
//! ```text
//! dₖ′ = dₖ − (dₖfₖ)²/α′      K′ = K + (dₖfₖ/α′) uₖ′
//! ```

use core::ops::Range;

use super::{Factor, Prior};
use crate::number::hints::{rarely, rarely_if};
use crate::number::loops::{SMALL, Sweep, Turn, ascend, descend, each, is_inlined, is_unrolled};
use crate::number::loops::{each_entry, in_registers, map_below, sweep};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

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
        let first = h.at_or_zero(span.start);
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

impl<const N: usize, T: Real> Sweep<N> for Bierman<'_, N, T> {
    /// fₖ, the α before it, and dₖfₖ/α′, which is entry k of K′.
    type Start = (T, T, T);

    /// For a pivot that shrinks by less than half, in a column that keeps no carries.
    #[inline(always)]
    fn quick(&mut self, k: usize) -> Turn<(T, T, T)> {
        let keeps_carries = self.factor.keeps_carries(k);
        let Self { factor: Factor { u, d, .. }, gain, alpha, .. } = self;
        let (f, before) = (gain[k], *alpha);
        let v = d[k] * f;
        if v.is_nil() {
            rarely();
            gain[k] = v;
            return Turn::Done;
        }
        *alpha += v * f;
        let own_gain = v / *alpha;
        gain[k] = own_gain;
        if keeps_carries || !(v * f < before) {
            rarely_if(N > SMALL);
            return Turn::General((f, before, own_gain));
        }
        d[k] -= own_gain * v;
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
        Turn::Done
    }

    #[inline(always)]
    fn general<const IS_SHARED: bool>(
        &mut self,
        k: usize,
        (f, before, own_gain): (T, T, T),
    ) -> bool {
        let Self { factor, gain, alpha, first_term } = self;
        let v = factor.d[k] * f;
        if v * f < before {
            factor.add_to_pivot(k, -own_gain * v);
            each_entry::<N, IS_SHARED>(
                k,
                #[inline(always)]
                |i| {
                    factor.add_with_carry(i, k, -f * gain[i]);
                    gain[i] += own_gain * factor.u[k][i];
                },
            );
            return true;
        }
        // The pivot shrinks by half or more, so the corrections above would cancel. Here α/α′ is a factor instead. For
        // the vaguest priors both it and 1/α′ underflow, so the pivot is divided first.
        rarely();
        if before.is_positive_zero() {
            *first_term = *alpha;
        }
        let (Factor { u, d, .. }, kept) = (&mut **factor, before / *alpha);
        (d[k], u[k][k]) = (d[k] / *alpha * before, T::ZERO);
        each_entry::<N, IS_SHARED>(
            k,
            #[inline(always)]
            |i| {
                let old = u[k][i];
                (u[k][i], u[i][k]) = (old + (u[i][k] - f * gain[i]), T::ZERO);
                gain[i] = gain[i] * kept + own_gain * old;
            },
        );
        true
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    #[test]
    fn a_row_gives_the_textbook_gain_and_covariance() {
        fn check<const N: usize>() {
            // The last reading is so precise that every form of the recurrence is taken.
            for (r, is_renewed) in [(50.0, false), (50.0, true), (0.02, false), (0.02, true)] {
                let (prior, h) = (dense::<N>(4), irregular::<N, 1>(5));
                let (p, mut factor, mut gain) = (matrix_of(&prior), prior, h.into());
                let (variance, mut found) = (h.dot(&(p * h)) + r, 0.0);
                let mut update = |factor: &mut Factor<N, f64>| {
                    found = factor.observe(&mut gain, 0..N, r, prior.as_prior()).variance;
                };
                if is_renewed {
                    factor.without_carries(update)
                } else {
                    update(&mut factor)
                }
                approx::assert_relative_eq!(found, variance, max_relative = 1e-14);
                approx::assert_abs_diff_eq!(p * h / variance, gain.into(), epsilon = 1e-14);
                assert_is(&factor, p - p * h * (p * h).transpose() / variance);
            }
        }
        at_each_size!(check);
    }

    #[test]
    fn an_exact_row_zeroes_the_first_pivot_that_it_sees() {
        let prior = dense::<4>(6);
        let mut factor = prior;
        let observed = factor.observe(&mut [0.0, 2.0, 0.0, 1.0], 1..4, 0.0, prior.as_prior());
        assert_eq!(factor.d.map(|d| d == 0.0), [false, true, false, false]);
        assert_eq!(observed.first_term, 4.0 * prior.d[1]);
    }
}
