//! Vectors of which most is zero, as the rows of H and the columns of G tend to be.

use core::ops::Range;

use super::hints::rarely;
use super::loops::{ascend, is_unrolled};
use super::{Entries, Real, Scalar};

/// The span outside which `x` is zero.
#[inline(never)]
pub fn span_of<const N: usize, T: Real>(x: &[T; N]) -> Range<usize> {
    let is_used = |&k: &usize| {
        !x.at(k).is_positive_zero() && {
            rarely();
            true
        }
    };
    (0..N).find(is_used).unwrap_or(0)..(0..N).rfind(is_used).map_or(0, |k| k + 1)
}

/// hᵀx, where h is zero outside `span`.
#[cfg_attr(optimised_for = "speed", inline(never))]
pub fn dot<const N: usize, T: Real>(h: &[T; N], span: Range<usize>, x: &[T; N]) -> T {
    let mut sum = T::ZERO;
    // Unrolled, it is faster to run through the leading zeros, and to look for the end only now and then.
    ascend::<N>(
        if is_unrolled(N) { 0 } else { span.start },
        #[inline(always)]
        |k| {
            sum += h[k] * x[k];
            k + 1 < span.end || is_unrolled(N) && k % 3 != 2
        },
    );
    sum
}
