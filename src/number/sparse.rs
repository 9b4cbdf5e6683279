//! Vectors of which most is zero, as the rows of H and the columns of G tend to be.

use core::ops::Range;

use super::loops::{each_needed, rarely};
use super::{Real, Scalar};

/// The span outside which `x` is zero.
#[cfg_attr(optimised_for = "size", inline(never))]
#[cfg_attr(not(optimised_for = "size"), inline(always))]
pub fn span_of<const N: usize, T: Real>(x: &[T; N]) -> Range<usize> {
    let is_used = |&k: &usize| {
        !x[k].is_positive_zero() && {
            rarely();
            true
        }
    };
    (0..N).find(is_used).unwrap_or(0)..(0..N).rfind(is_used).map_or(0, |k| k + 1)
}

/// hᵀx, where h is zero outside `span`.
#[inline(always)]
pub fn dot<const N: usize, T: Real>(h: &[T; N], span: &Range<usize>, x: &[T; N]) -> T {
    let mut sum = T::ZERO;
    each_needed::<N>(span.clone(), 0..N, |k| sum += h[k] * x[k]);
    sum
}
