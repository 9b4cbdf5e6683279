//! The shape of the kernels' loops, which follows the size of the state and the build's `opt-level`.
//!
//! The inner loops of a triangular kernel are short, so a Cortex-M4 spends as many cycles counting as computing.
//! The same source therefore takes one of three shapes. All three do the same operations on the same numbers, so the
//! shape never changes a result.
//!
//! | Build | Loop over the columns of U | Loop over one column | Code grows as |
//! |---|---|---|---|
//! | 2 and 3 up to [`UNROLLED`] states, and `"s"` with an FPU up to [`SMALL`] | unrolled | unrolled | N² |
//! | The same builds with more states | a loop | unrolled once, and entered part-way | N |
//! | `"z"`, 0 and 1, and any build with debug assertions | a loop | a loop | 1 |

use core::ops::Range;

use super::hints::{HAS_FPU, keep_rolled};

/// A vector of this many numbers fits in the 32 registers of a Cortex-M4F, beside a few scalars.
const UNROLLED: usize = 24;

/// Up to this many states, it costs more to look for zeros and carries that can be skipped than to compute them.
pub const SMALL: usize = 8;

/// Up to this many states a factor fits in the registers, and a call between two kernels costs as much as their work.
pub const TINY: usize = 4;

const IS_OPTIMISED: bool = cfg!(any(optimised_for = "speed", optimised_for = "size"));

/// In a build for size, unrolling does not pay where each operation is a call anyway.
const UNROLLS_SMALL: bool = cfg!(optimised_for = "speed") || IS_OPTIMISED && HAS_FPU;

/// Whether the two loops of a triangular kernel are unrolled.
pub const fn is_unrolled(size: usize) -> bool {
    cfg!(optimised_for = "speed") && size <= UNROLLED || is_small(size)
}

/// Whether every loop over the states is unrolled.
pub const fn is_small(size: usize) -> bool {
    UNROLLS_SMALL && size <= SMALL
}

/// Whether an update is compiled as one function for each number of rows, which works on a local copy of the factor.
pub const fn is_inlined(size: usize) -> bool {
    UNROLLS_SMALL && size <= TINY || cfg!(optimised_for = "speed") && size <= 6
}

/// `for i in range { … }`, for indices below N, unrolled if the state is [small](is_small).
///
/// The compiler's own unrolling comes too late to keep arrays in registers, and at `"s"` it does not come at all.
/// For a larger state the compiler decides. A long body is marked `rolled`, and then stays a loop unless the state is
/// tiny, or small in a build for speed.
macro_rules! each {
    ($N:ident, for $i:ident in rolled $range:expr => $body:expr) => {
        $crate::number::loops::each_index::<$N, true>(
            $range,
            #[inline(always)]
            |$i| $body,
        )
    };
    ($N:ident, for $i:ident in $range:expr => $body:expr) => {
        $crate::number::loops::each_index::<$N, false>(
            $range,
            #[inline(always)]
            |$i| $body,
        )
    };
}
pub(crate) use each;

/// The function behind [`each`].
#[inline(always)]
pub fn each_index<const N: usize, const STAYS_ROLLED: bool>(
    range: Range<usize>,
    mut body: impl FnMut(usize),
) {
    macro_rules! turns {
        ($($i:literal)+) => {{$(
            if const { $i < N } && range.start <= $i && $i < range.end {
                body($i);
            }
        )+}};
    }
    if const { is_small(N) && (!STAYS_ROLLED || N <= TINY || cfg!(optimised_for = "speed")) } {
        return turns!(0 1 2 3 4 5 6 7);
    }
    let (mut i, end) = (range.start, range.end.min(N));
    while i < end {
        if STAYS_ROLLED {
            keep_rolled();
        }
        body(i);
        i += 1;
    }
}

/// Calls `body` with `len` − 1, … 1, 0 for as long as it returns true, given that `len` ≤ N. The calls are written
/// out, and `len` decides where to jump in.
#[inline(always)]
fn unrolled_from<const N: usize>(len: usize, mut body: impl FnMut(usize) -> bool) {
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

/// The outer loop of a triangular kernel: `len` − 1, … 1, 0, for as long as `body` returns true.
#[inline(always)]
pub fn descend<const N: usize>(len: usize, mut body: impl FnMut(usize) -> bool) {
    if const { is_unrolled(N) } {
        unrolled_from::<N>(len, body);
    } else {
        let mut i = len.min(N);
        while i > 0 && body(i - 1) {
            i -= 1;
        }
    }
}

/// The same upwards: `first`, … N − 1.
#[inline(always)]
pub fn ascend<const N: usize>(first: usize, mut body: impl FnMut(usize) -> bool) {
    if const { is_unrolled(N) } {
        unrolled_from::<N>(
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

/// Whether `holds` is true of every index below N.
#[inline(always)]
pub fn all<const N: usize>(holds: impl Fn(usize) -> bool) -> bool {
    let mut is_true = true;
    descend::<N>(
        N,
        #[inline(always)]
        |i| {
            is_true = holds(i);
            is_true
        },
    );
    is_true
}

/// A recurrence that takes the columns of U in turn. A column has a quick form, and a general one for the other cases.
pub trait Sweep<const N: usize> {
    /// What the general form needs from the vector in registers.
    type Start: Copy;

    /// Does column j in the quick form, if that applies.
    fn quick(&mut self, j: usize) -> Turn<Self::Start>;

    /// Does column j in the general form, and tells whether to go on. It must reach the vector through [`each_entry`].
    fn general<const IS_SHARED: bool>(&mut self, j: usize, start: Self::Start) -> bool;
}

/// What is left to do after [`Sweep::quick`].
pub enum Turn<S> {
    Done,
    General(S),
}

/// Runs a [`Sweep`] upwards from column `start`, or downwards from the column before it.
///
/// Unrolling the general form for every column would double the size of a large kernel. So those columns step out of
/// the unrolled code, share one copy of it, and step back in.
#[inline(always)]
pub fn sweep<const N: usize, const IS_UPWARDS: bool>(kernel: &mut impl Sweep<N>, mut start: usize) {
    loop {
        let mut shared = None;
        let turn = {
            #[inline(always)]
            |j| match kernel.quick(j) {
                Turn::Done => true,
                Turn::General(start) if const { is_unrolled(N) && !is_small(N) } && j >= 3 => {
                    shared = Some((j, start));
                    false
                }
                Turn::General(start) => kernel.general::<false>(j, start),
            }
        };
        if IS_UPWARDS {
            ascend::<N>(start, turn)
        } else {
            descend::<N>(start, turn)
        }
        if const { is_small(N) || !is_unrolled(N) } {
            return;
        }
        match shared {
            Some((j, first)) if j < N && kernel.general::<true>(j, first) => {
                start = j + usize::from(IS_UPWARDS)
            }
            _ => return,
        }
    }
}

/// Each row above the diagonal of column j, in any order, for [`Sweep::general`].
#[inline(always)]
pub fn each_entry<const N: usize, const IS_SHARED: bool>(j: usize, mut body: impl FnMut(usize)) {
    if IS_SHARED { each_below::<N>(j, body) } else { each!(N, for i in 0..j => body(i)) }
}

/// Each index below `len` < N, in any order, as one unrolled run that is entered part-way.
#[inline(always)]
fn each_below<const N: usize>(len: usize, mut body: impl FnMut(usize)) {
    unrolled_from::<N>(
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

/// The loop that takes most of a large step's time: `column[i] = body(i, column[i])` for each i below `len` < N,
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
    } else if const { IS_OPTIMISED } {
        each_below::<N>(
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

#[cfg(test)]
mod tests {
    use heapless::Vec;

    use super::*;

    #[test]
    fn the_unrolled_run_starts_and_stops_where_a_loop_would() {
        for len in 0..=30 {
            for last in [0, 3, 26] {
                let mut seen = Vec::<usize, 30>::new();
                unrolled_from::<30>(len, |i| seen.push(i).is_ok() && i > last);
                assert!(seen.iter().copied().eq((last.min(len.max(1) - 1)..len).rev()), "{seen:?}");
            }
        }
    }
}
