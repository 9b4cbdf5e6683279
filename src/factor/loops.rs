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

/// A vector of this many numbers fits in the 32 registers of a Cortex-M4F, beside a few scalars.
const UNROLLED: usize = 24;

pub const fn is_unrolled(size: usize) -> bool {
    cfg!(optimised_for = "speed") && size <= UNROLLED
}

/// Calls `body` with 0, 1, … N − 1, for as long as it returns true.
#[inline(always)]
pub fn each_while<const N: usize>(mut body: impl FnMut(usize) -> bool) {
    macro_rules! unroll {
        ($($i:literal)+) => {$(if const { $i < N } { if !body($i) { return } })+};
    }
    if const { is_unrolled(N) } {
        unroll!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    } else {
        for i in 0..N {
            if !body(i) {
                return;
            }
        }
    }
}

/// Calls `body` with 0, 1, … N − 1.
#[inline(always)]
pub fn each<const N: usize>(mut body: impl FnMut(usize)) {
    each_while::<N>(
        #[inline(always)]
        |i| {
            body(i);
            true
        },
    );
}

/// Calls `body` with each index below `len`, in no fixed order, given that `len` < N. It is for the
/// loops that take most of a step's time.
#[inline(always)]
pub fn each_below<const N: usize>(len: usize, mut body: impl FnMut(usize)) {
    // Rust has no `goto`, but leaving one of several nested blocks comes to the same. The `match`
    // in the middle becomes a jump table.
    macro_rules! ladder {
        ([$($arms:tt)*]) => {
            match len {
                $($arms)*
                _ => (UNROLLED..len.min(N)).for_each(&mut body),
            }
        };
        ([$($arms:tt)*] $i:literal $($rest:literal)*) => {
            'rung: {
                ladder!([$($arms)* $i => break 'rung,] $($rest)*);
                if const { $i + 1 < N } { body($i) }
            }
        };
    }
    if const { cfg!(any(optimised_for = "speed", optimised_for = "size")) && !is_unrolled(N) } {
        ladder!([] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
    } else {
        for i in 0..len.min(N) {
            body(i);
        }
    }
}
