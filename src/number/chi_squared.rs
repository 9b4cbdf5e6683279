//! The χ² distribution, which turns a probability into a squared Mahalanobis distance.
//!
//! It is worked in `f64` for either type: this is set-up code, and its logarithms cancel.

use core::f64::consts::FRAC_1_SQRT_2;

use libm::{cbrt, erfc, exp, lgamma, log, sqrt};

use super::{Real, Scalar};
use crate::error::Error;

/// Beyond this, the Wilson–Hilferty approximation has more digits than the series keep.
const MOST_FOR_SERIES: f64 = 4e6;
/// A series needs at most about 6√k terms for k degrees of freedom.
const TERMS: u32 = 20_000;

/// The probability that a χ² value is at most `x`. NaN for NaN.
///
/// With 0 degrees of freedom the value is always 0. In `f64` the error is below 1e-13 up to 100
/// degrees of freedom, and below 1e-8 for any number.
///
/// ```
/// let within_one_sd: f64 = condgauss::chi_squared_cdf(1.0, 1);
/// assert!((within_one_sd - 0.682689).abs() < 1e-6);
/// ```
pub fn chi_squared_cdf<T: Real>(x: T, degrees_of_freedom: usize) -> T {
    T::narrowed(tails(x.widened(), degrees_of_freedom).0)
}

/// The smallest x at which [`chi_squared_cdf`] reaches `probability`.
///
/// # Errors
/// [`Error::InvalidProbability`] outside (0, 1).
///
/// # Cost
/// 63 evaluations of the distribution function in `f64`, so keep it out of a filter's loop.
///
/// ```
/// let squared_radius: f64 = condgauss::chi_squared_quantile(0.95, 2)?;
/// assert!((squared_radius.sqrt() - 2.447747).abs() < 1e-6);
/// # Ok::<(), condgauss::Error>(())
/// ```
pub fn chi_squared_quantile<T: Real>(
    probability: T,
    degrees_of_freedom: usize,
) -> Result<T, Error> {
    let p = probability.widened();
    if !(p > 0.0 && p < 1.0) {
        return Err(Error::InvalidProbability);
    }
    Ok(T::narrowed(inverse((p, 1.0 - p), degrees_of_freedom)))
}

/// The x that has these [`tails`].
fn inverse((below, above): (f64, f64), degrees_of_freedom: usize) -> f64 {
    if degrees_of_freedom == 0 {
        return 0.0;
    }
    // Positive floats are ordered as their bits are, so this bisection ends on the last digit.
    let mut short = 0;
    for bit in (0..63).rev() {
        let trial = short | 1 << bit;
        let tails = tails(f64::from_bits(trial), degrees_of_freedom);
        let falls_short = if below < above { tails.0 < below } else { tails.1 > above };
        if falls_short {
            short = trial;
        }
    }
    f64::from_bits(short + 1)
}

/// The probabilities below and above `x`. The smaller is summed directly, and keeps its digits.
fn tails(x: f64, degrees_of_freedom: usize) -> (f64, f64) {
    let k = degrees_of_freedom as f64;
    if x.is_nan() {
        return (x, x);
    } else if x < 0.0 {
        return (0.0, 1.0);
    } else if k == 0.0 || x == f64::INFINITY {
        return (1.0, 0.0);
    } else if k > MOST_FOR_SERIES {
        let variance = 2.0 / (9.0 * k);
        let z = (cbrt(x / k) - 1.0 + variance) / sqrt(variance) * FRAC_1_SQRT_2;
        return (erfc(-z) / 2.0, erfc(z) / 2.0);
    }
    // Each tail is a sum of the terms tˢe⁻ᵗ/s!: from s = a upwards, or from s = a − 1 down to 0.
    let (a, t) = (k / 2.0, x / 2.0);
    let term = |s: f64| exp(s * log(t) - t - lgamma(s + 1.0));
    if t < a {
        let below = series(term(a), |i| t / (a + i));
        (below, 1.0 - below)
    } else {
        let first = if a < 1.0 { 0.0 } else { term(a - 1.0) };
        let odd_part = if degrees_of_freedom % 2 == 1 { erfc(sqrt(t)) } else { 0.0 };
        let above = odd_part + series(first, |i| if a - i < 1.0 { 0.0 } else { (a - i) / t });
        (1.0 - above, above)
    }
}

/// The sum of falling terms, of which term i is `ratio(i)` times the one before.
fn series(mut term: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let mut sum = 0.0;
    for i in 1..TERMS {
        if sum + term == sum {
            break;
        }
        sum += term;
        term *= ratio(f64::from(i));
    }
    sum
}
