//! The smoother's step back, without its gain.
//!
//! A recorded step says x₂ = μ₂ + U₂₂w and x₁ = μ₁ + U₁₂w + independent noise. Given what later readings
//! have made of x₂, this finds the distribution of w = U₂₂⁻¹(x₂ − μ₂), which U₁₂ then takes to x₁.
//!
//! Where a direction has grown *thin*, its wⱼ is a difference of far larger numbers, and mostly their
//! rounding. Going back, that direction grows wide again, and the rounding with it. But readings of the
//! wide directions tell next to nothing about a thin one. So a component of x₂ whose wⱼ has kept less than
//! half its digits, and shows no sign of having been read, is left out: of the step, and of what is known
//! of x₂. At that width rounding and news are equal, so the result keeps half the digits.

use super::{FactorMut, split};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

/// Finds the distribution of w.
///
/// `step` is the joint, and loses the components that are left out. `later` is the covariance of x₂, and
/// becomes that of w. `mean` is that of x₂ − μ₂ with the `terms` that went into it, and becomes that of w.
/// `scratch` holds N² + 2N numbers.
#[inline(never)]
pub fn step_back<T: Real>(
    step: &mut FactorMut<T>,
    later: &mut FactorMut<T>,
    [mean, terms]: [&mut [T]; 2],
    scratch: &mut [T],
) {
    let n = later.len();
    let ([all_terms], scratch) = split(scratch, n * n);
    for j in (0..n).rev() {
        // Row j of U₂₂⁻¹·U, and entry j of the mean, with the rows below it already taken off.
        let (mut smoothed, mut noise) = (later.d.at(j), T::MIN_POSITIVE);
        for k in j + 1..n {
            let (d, u) = (later.d.at(k), later.as_ref().at(j, k));
            let terms = all_terms.at(k * n + j) + u.absolute();
            all_terms.set(k * n + j, terms);
            smoothed += d * u * u;
            // The entry is rounded, and its pivot may have underflowed.
            noise += (d * T::EPSILON * T::EPSILON + T::MIN_POSITIVE) * terms * terms;
        }
        all_terms.set(j * n + j, T::ONE);
        let (own, predicted) =
            (Sum { value: mean.at(j), terms: terms.at(j) }, step.as_ref().blocks(n).2);
        let outweighs = |(&u, &d): (&T, &T)| predicted.d.at(j) * u * u > d && !d.is_nil();
        let carries_others = predicted.above(j).iter().zip(predicted.d).any(outweighs);
        let Some(w) = judge(predicted.d.at(j), smoothed, noise, own, carries_others) else {
            step.fold_pivot(n + j, step.d.at(n + j), scratch, true);
            later.fold_pivot(j, later.d.at(j), scratch, false);
            mean.set(j, T::ZERO);
            continue;
        };

        let column = step.as_ref().above(n + j).after(n);
        take_off(mean, terms, own, column);
        mean.set(j, w);
        for k in j..n {
            let entry = Sum { value: later.as_ref().at(j, k), terms: all_terms.at(k * n + j) };
            take_off(later.above_mut(k), all_terms.after_mut(k * n), entry, column);
        }
    }
}

/// One step of back substitution: x ← x − `w`·`column`.
#[inline(never)]
fn take_off<T: Real>(x: &mut [T], terms: &mut [T], w: Sum<T>, column: &[T]) {
    for ((x, terms), &u) in x.iter_mut().zip(terms).zip(column) {
        (*x, *terms) = (*x - w.value * u, *terms + w.terms * u.absolute());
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
    carries_others: bool,
) -> Option<T> {
    let (sd, noise) = (predicted.sqrt(), noise.sqrt());
    // Only a reading lowers a variance.
    let is_read =
        sd - smoothed.sqrt() > T::narrowed(8.0) * noise + T::narrowed(32.0) * T::EPSILON * sd;
    // The factors are those at which random problems keep the most digits.
    let half_the_digits = tolerance::cancelled::<T>() * sd;
    let is_lost = half_the_digits < noise / T::narrowed(2.0);
    let is_mean_lost = half_the_digits < T::EPSILON * mean.terms / T::narrowed(8.0);
    if !is_read && (is_lost || is_mean_lost && carries_others) {
        return None;
    }
    // Readings move a mean by about the root of what they take off its variance, and never by 8 times that.
    let is_implausible = mean.value * mean.value > T::narrowed(64.0) * (predicted - smoothed);
    let is_rounding = !is_read || is_implausible && mean.is_below(tolerance::accumulated());
    Some(if is_mean_lost && is_rounding { T::ZERO } else { mean.value })
}
