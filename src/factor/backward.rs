//! Conditioning a joint on a distribution, without a gain. That is the smoother's step back.
//!
//! A joint says x₂ = μ₂ + U₂₂w and x₁ = μ₁ + U₁₂w + independent noise. Given what later readings
//! have made of x₂, this finds the distribution of w = U₂₂⁻¹(x₂ − μ₂), which U₁₂ then takes to x₁.
//!
//! Where a direction has grown *thin*, its wⱼ is a difference of far larger numbers, and mostly their
//! rounding. Going back, that direction grows wide again, and the rounding with it. But readings of the
//! wide directions tell next to nothing about a thin one. So a component of x₂ whose wⱼ has kept less than
//! half its digits, and shows no sign of having been read, is left out: of the step, and of what is known
//! of x₂. At that width the rounding is as large as what a reading could tell, so the result keeps half the digits.

use super::{Factor, FactorMut, substitute};
use crate::number::hints::{keep_rolled, rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Turns the covariance of x₂ into that of w, with stale carries.
    ///
    /// `step` is the joint, and loses the components that are left out. `mean` is that of x₂ − μ₂ with the
    /// `terms` that went into it, and becomes that of w. Components are left out only if x₂ `is_from_readings` of the joint itself.
    /// `scratch` holds a column of the joint.
    #[inline(never)]
    pub fn step_back(
        &mut self,
        step: &mut FactorMut<T>,
        [mean, terms]: [&mut [T; N]; 2],
        is_from_readings: bool,
        scratch: &mut [T],
    ) {
        let first = step.len().saturating_sub(N);
        let mut all_terms = [[T::ZERO; N]; N];
        for j in (0..N).rev() {
            // Row j of U₂₂⁻¹·U, and entry j of the mean, with the rows below it already taken off.
            let (mut smoothed, mut noise) = (self.d[j], T::MIN_POSITIVE);
            for k in j + 1..N {
                keep_rolled();
                let (d, u) = (self.d[k], self.u[k][j]);
                all_terms[k][j] += u.absolute();
                smoothed += d * u * u;
                // The entry is rounded, and its pivot may have underflowed.
                let terms = all_terms[k][j];
                noise += (d * T::EPSILON * T::EPSILON + T::MIN_POSITIVE) * terms * terms;
            }
            let (own, predicted) =
                (Sum { value: mean[j], terms: terms[j] }, step.as_ref().blocks(first).2);
            let (pivot, column) = (predicted.d.at(j), predicted.above(j));
            let outweighs = |(&u, &d): (&T, &T)| pivot * u * u > d && !d.is_nil();
            let carries_others = || rolled(column.iter().zip(predicted.d)).any(outweighs);
            let w = if is_from_readings {
                judge(pivot, smoothed, noise, own, carries_others)
            } else {
                (!pivot.is_nil()).then_some(own.value)
            };
            let Some(w) = w else {
                step.fold_pivot(first + j, pivot, scratch, true);
                let own = self.d[j];
                self.view_mut().fold_pivot(j, own, scratch, false);
                mean[j] = T::ZERO;
                continue;
            };

            take_off(mean, terms, own, column);
            take_off(&mut self.u[j], &mut all_terms[j], Sum::from(T::ONE), column);
            for k in j + 1..N {
                let entry = Sum { value: self.u[k][j], terms: all_terms[k][j] };
                take_off(&mut self.u[k], &mut all_terms[k], entry, column);
            }
            mean[j] = w;
        }
    }
}

/// One step of back substitution, x ← x − `w`·`column`, which also adds to the `terms` of each entry.
#[inline(always)]
fn take_off<const N: usize, T: Real>(x: &mut [T; N], terms: &mut [T; N], w: Sum<T>, column: &[T]) {
    substitute(rolled(x), w.value, column);
    for (terms, u) in rolled(terms.iter_mut().zip(column)) {
        *terms += w.terms * u.absolute();
    }
}

/// The mean of one wⱼ, or `None` to leave its component out.
///
/// `predicted` and `smoothed` are the variances of wⱼ, and `noise` is the square of the rounding in the
/// second's root. The mean has rounding of its own, far more where the state is far from zero. If only
/// that is lost it becomes zero, unless wⱼ `carries_others`: the variance of earlier components.
fn judge<T: Real>(
    predicted: T,
    smoothed: T,
    noise: T,
    mean: Sum<T>,
    carries_others: impl FnOnce() -> bool,
) -> Option<T> {
    let (sd, noise) = (predicted.sqrt(), noise.sqrt());
    // Only a reading lowers a variance.
    let is_read =
        sd - smoothed.sqrt() > T::narrowed(8.0) * noise + T::narrowed(32.0) * T::EPSILON * sd;
    // The factors are those at which random problems keep the most digits.
    let half_the_digits = tolerance::cancelled::<T>() * sd;
    let is_lost = half_the_digits < noise / T::narrowed(2.0);
    let is_mean_lost = half_the_digits < T::EPSILON * mean.terms / T::narrowed(8.0);
    if !is_read && (is_lost || is_mean_lost && carries_others()) {
        return None;
    }
    // Readings move a mean by about the root of what they take off its variance, and never by 8 times that.
    let is_implausible = mean.value * mean.value > T::narrowed(64.0) * (predicted - smoothed);
    let is_rounding = !is_read || is_implausible && mean.is_below(tolerance::accumulated());
    Some(if is_mean_lost && is_rounding { T::ZERO } else { mean.value })
}
