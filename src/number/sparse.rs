//! Vectors of which most is zero, as the rows of H tend to be.

use core::ops::Range;

use super::hints::rarely;
use super::loops::{SMALL, ascend, each, is_unrolled};
use super::{Entries, Real, Scalar};

/// Whether `entry` is zero, of either sign, for each index in the `range`. It takes one comparison of bits.
#[inline(always)]
pub fn are_nil<const N: usize, T: Real>(range: Range<usize>, entry: impl Fn(usize) -> T) -> bool {
    let mut bits = 0;
    each!(N, for i in range => bits |= entry(i).bits());
    bits & !(-T::ZERO).bits() == 0
}

/// A span outside which `x` is zero. For a short vector it is the whole, since the search would cost more than it saves.
#[inline(always)]
pub fn span_of<const N: usize, T: Real>(x: &[T; N]) -> Range<usize> {
    if const { N <= SMALL } { 0..N } else { shortest_span(x) }
}

#[inline(never)]
pub fn shortest_span<const N: usize, T: Real>(x: &[T; N]) -> Range<usize> {
    let is_used = |&k: &usize| {
        !x.at(k).is_positive_zero() && {
            rarely();
            true
        }
    };
    (0..N).find(is_used).unwrap_or(0)..(0..N).rfind(is_used).map_or(0, |k| k + 1)
}

/// hᵀx, where h is zero outside `span`.
#[inline(always)]
pub fn dot<const N: usize, T: Real>(h: &[T; N], span: Range<usize>, x: &[T; N]) -> T {
    if const { N > SMALL } {
        return long_dot(h, span, x);
    }
    let mut sum = -T::ZERO;
    each!(N, for k in 0..N => sum += h[k] * x[k]);
    sum
}

/// The sum starts from +0, so it has the same bits whether or not the build skips its zeros.
#[cfg_attr(optimised_for = "speed", inline(never))]
fn long_dot<const N: usize, T: Real>(h: &[T; N], span: Range<usize>, x: &[T; N]) -> T {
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
