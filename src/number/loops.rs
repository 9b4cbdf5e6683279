//! The loops of the hot kernels, shaped by the build's `opt-level`.
//!
//! A triangular kernel has short inner loops, on which a Cortex-M4 spends as many cycles counting as
//! computing. So the same source takes one of three forms:
//!
//! | Build | Loop over the pivots | Loop over a column | Code grows as |
//! |---|---|---|---|
//! | 2 and 3, up to [`UNROLLED`] states | unrolled | unrolled, in registers | N² |
//! | `"s"`, and larger N at 2 and 3 | a loop | unrolled once, and entered part-way | N |
//! | `"z"`, 0 and 1 | a loop | a loop | 1 |

use core::ops::Range;

/// A vector of this many numbers fits in the 32 registers of a Cortex-M4F, beside a few scalars.
const UNROLLED: usize = 24;
const SMALL: usize = 9;

pub const fn is_unrolled(size: usize) -> bool {
    cfg!(optimised_for = "speed") && size <= UNROLLED
}

/// Whether a filter is so small that calls and loops would take longer than its arithmetic.
pub const fn is_small(size: usize) -> bool {
    is_unrolled(size) && size <= SMALL
}

/// Calls `body` with `len` − 1, … 1, 0 for as long as it returns true, given that `len` ≤ N.
#[inline(always)]
fn ladder<const N: usize>(len: usize, mut body: impl FnMut(usize) -> bool) {
    // Rust has no `goto`, but leaving one of several nested blocks comes to the same. The `match`
    // in the middle becomes a jump table.
    macro_rules! rungs {
        ([$($arms:tt)*]) => {
            match len {
                $($arms)*
                _ => if const { N > UNROLLED } && !(UNROLLED..len.min(N)).rev().all(&mut body) { return },
            }
        };
        ([$($arms:tt)*] $i:literal $($rest:literal)*) => {
            'rung: {
                rungs!([$($arms)* $i => break 'rung,] $($rest)*);
                if const { $i < N } { if !body($i) { return } }
            }
        };
    }
    rungs!([] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
}

/// A loop over pivots: `len` − 1, … 1, 0, for as long as `body` returns true.
#[inline(always)]
pub fn descend<const N: usize>(len: usize, mut body: impl FnMut(usize) -> bool) {
    if const { is_unrolled(N) } {
        ladder::<N>(len, body);
    } else {
        let mut i = len.min(N);
        while i > 0 && body(i - 1) {
            i -= 1;
        }
    }
}

/// `for i in first..end { … }`, or downwards with `rev`, for indices below N. For a small N it is unrolled whole: the
/// compiler's own unrolling comes too late to keep nested loops in registers.
macro_rules! unrolled {
    ($N:ident, for $i:ident in rev $range:expr => $body:expr) => {
        $crate::number::loops::each_of::<$N, true>(
            $range,
            #[inline(always)]
            |$i| $body,
        )
    };
    ($N:ident, for $i:ident in $range:expr => $body:expr) => {
        $crate::number::loops::each_of::<$N, false>(
            $range,
            #[inline(always)]
            |$i| $body,
        )
    };
}
pub(crate) use unrolled;

#[inline(always)]
pub fn each_of<const N: usize, const IS_REVERSED: bool>(
    range: Range<usize>,
    mut body: impl FnMut(usize),
) {
    if const { N > SMALL } {
        let end = range.end.min(N);
        for turn in range.start..end {
            body(if IS_REVERSED { end - 1 - (turn - range.start) } else { turn });
        }
        return;
    }
    macro_rules! turns {
        ($($turn:literal)+) => {$(
            if const { $turn < N } {
                let i = if IS_REVERSED { N - 1 - $turn } else { $turn };
                if range.start <= i && i < range.end {
                    body(i);
                }
            }
        )+};
    }
    turns!(0 1 2 3 4 5 6 7 8);
}

/// The same upwards: `first`, … N − 1.
#[inline(always)]
pub fn ascend<const N: usize>(first: usize, mut body: impl FnMut(usize) -> bool) {
    if const { is_unrolled(N) } {
        ladder::<N>(
            N.saturating_sub(first),
            #[inline(always)]
            |from_last| body(N - 1 - from_last),
        );
    } else {
        let mut i = first;
        while i < N && body(i) {
            i += 1;
        }
    }
}

/// Whether the loop over column j for a less usual case has a copy of its own. The long ones share one,
/// which [`each_shared`] runs outside the loop over the pivots.
pub const fn has_own_loop<const N: usize>(j: usize) -> bool {
    !is_unrolled(N) || is_small(N) || j < 5
}

/// Each index below `len` < N, in any order.
#[inline(always)]
pub fn each_shared<const N: usize>(len: usize, mut body: impl FnMut(usize)) {
    ladder::<N>(
        len,
        #[inline(always)]
        |i| {
            if i + 1 < N {
                body(i);
            }
            true
        },
    );
}

/// The loop that takes most of a step's time: `column[i] = body(i, column[i])` for each i below `len` < N,
/// in any order.
#[inline(always)]
#[allow(unconditional_panic, clippy::out_of_bounds_indexing)]
pub fn map_below<const N: usize, T: Copy>(
    len: usize,
    column: &mut [T; N],
    mut body: impl FnMut(usize, T) -> T,
) {
    if const { is_unrolled(N) } {
        // A load or a store takes two cycles, but only one if it follows another. So they go in fours.
        macro_rules! in_groups {
            ($([$($i:literal)+])+) => {$(
                if const { [$($i),+][0] < N } && [$($i),+][0] < len {
                    let mut group = [$(column[if $i < N { $i } else { 0 }]),+];
                    $(if $i < N && $i < len { group[$i % 4] = body($i, group[$i % 4]) })+
                    $(if $i < N && $i < len { column[$i] = group[$i % 4] })+
                }
            )+};
        }
        in_groups!([0 1 2 3] [4 5 6 7] [8 9 10 11] [12 13 14 15] [16 17 18 19] [20 21 22 23]);
    } else if const { cfg!(any(optimised_for = "speed", optimised_for = "size")) } {
        each_shared::<N>(
            len,
            #[inline(always)]
            |i| column[i] = body(i, column[i]),
        );
    } else {
        for i in 0..len.min(N) {
            column[i] = body(i, column[i]);
        }
    }
}

/// Lets `work` change `vector`. Where loops are unrolled it gets a copy, which can live in registers.
#[inline(always)]
pub fn in_registers<const N: usize, T: Copy, R>(
    vector: &mut [T; N],
    work: impl FnOnce(&mut [T; N]) -> R,
) -> R {
    if const { !is_unrolled(N) } {
        return work(vector);
    }
    let mut copy = *vector;
    let result = work(&mut copy);
    *vector = copy;
    result
}
