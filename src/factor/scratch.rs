//! Working memory for the code that serves every size.

use core::{array, mem};

use crate::error::Error;
use crate::number::{Real, Scalar};

/// Runs `work` with at least `len` numbers on the stack.
#[inline(always)]
pub fn lend<T: Real>(
    len: usize,
    mut work: impl FnMut(&mut [T]) -> Result<(), Error>,
) -> Result<(), Error> {
    lender(len)(&mut work)
}

/// [`lend`] for one length, as a value to hand to code that serves every size.
pub type Lender<T> = fn(Work<T>) -> Result<(), Error>;
type Work<'a, T> = &'a mut dyn FnMut(&mut [T]) -> Result<(), Error>;

/// Stable Rust has no `[T; M + N]`, so `len` is rounded up, by a quarter at most, to one of a fixed
/// set of lengths. It is a constant in every caller, and only the length that it picks is linked.
#[inline(always)]
pub const fn lender<T: Real>(len: usize) -> Lender<T> {
    macro_rules! shortest_that_fits {
        ($($power:literal)+) => {$(
            if len <= 4 << $power { return on_stack::<{ 4 << $power }, T> }
            if len <= 5 << $power { return on_stack::<{ 5 << $power }, T> }
            if len <= 6 << $power { return on_stack::<{ 6 << $power }, T> }
            if len <= 7 << $power { return on_stack::<{ 7 << $power }, T> }
        )+};
    }
    shortest_that_fits!(3 4 5 6 7 8 9 10 11 12 13);
    // More than two blocks of 64 need.
    |_| Err(Error::Overflow)
}

/// A function of its own, so that the caller's frame stays small when it does not get here. Nor can
/// the compiler move the probe of a large frame behind a branch, which Rust 1.95 gets wrong on x86-64.
#[inline(never)]
fn on_stack<const LEN: usize, T: Real>(work: Work<T>) -> Result<(), Error> {
    work(&mut [T::ZERO; LEN])
}

/// `K` lists of `len` zeros from the start of `scratch`, and the rest of it.
#[inline]
pub fn split<const K: usize, T: Real>(
    mut scratch: &mut [T],
    len: usize,
) -> ([&mut [T]; K], &mut [T]) {
    let lists = array::from_fn(|_| take(&mut scratch, len));
    (lists, scratch)
}

#[inline(never)]
fn take<'a, T: Real>(scratch: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    debug_assert!(len <= scratch.len(), "too little scratch was lent");
    let list;
    (list, *scratch) = mem::take(scratch).split_at_mut_checked(len).unwrap_or_default();
    list.fill(T::ZERO);
    list
}
