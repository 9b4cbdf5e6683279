//! Hints that change no result, only the code that the compiler makes for firmware.
//!
//! At `opt-level` 3 it unrolls every loop that it can, to four times the size or more, even in code that
//! seldom runs. And it turns plain copies into calls of routines that take several cycles a word.

use core::hint::black_box;
use core::iter;

use super::loops::{descend, is_small, is_unrolled};
use super::{Real, Scalar};

/// Only there is flash short. A host has no need to hold the compiler back.
pub const IS_FIRMWARE: bool = cfg!(target_os = "none");

/// Whether `f32` is known to be computed in hardware.
pub const HAS_FPU: bool = !IS_FIRMWARE || cfg!(target_abi = "eabihf");

/// Whether arithmetic in `T` is likely to be calls, which it pays to skip.
pub const fn is_in_software<T>() -> bool {
    IS_FIRMWARE && !(HAS_FPU && size_of::<T>() == 4)
}

/// Emits no instruction. But the compiler neither unrolls a loop that holds it, nor turns one into a call
/// of `memcpy`, which takes five cycles a word.
#[inline(always)]
pub fn keep_rolled() {
    if IS_FIRMWARE {
        black_box(());
    }
}

/// The same items, for a loop whose length is known only at run time.
pub fn rolled<I: IntoIterator>(items: I) -> impl Iterator<Item = I::Item> {
    items.into_iter().inspect(|_| keep_rolled())
}

/// `first`, … `end` − 1, for a rare loop whose length the compiler knows. That is hidden from it, at
/// four cycles a turn.
#[inline(always)]
pub fn counted(mut first: usize, end: usize) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let i = (first < end).then_some(first)?;
        first = if IS_FIRMWARE && cfg!(optimised_for = "speed") { black_box(i + 1) } else { i + 1 };
        Some(i)
    })
}

/// Where loops are unrolled, these are N stores. Zeros that the compiler can see would be a call of
/// `memclr`, which takes three times as long.
#[inline(always)]
pub fn zeros<const N: usize, T: Real>() -> [T; N] {
    [if IS_FIRMWARE && is_unrolled(N) && !is_small(N) { black_box(T::ZERO) } else { T::ZERO }; N]
}

/// The same for a matrix of a few rows.
#[inline(always)]
pub fn zero_matrix<const R: usize, const C: usize, T: Real>() -> [[T; R]; C] {
    if const {
        IS_FIRMWARE && (is_unrolled(R * C) || is_unrolled(C) && !is_small(C) && R <= 3) && R * C > 4
    } {
        [[black_box(T::ZERO); R]; C]
    } else {
        [[T::ZERO; R]; C]
    }
}

/// In the same way, N loads and stores. Above 64 bytes a plain copy would be a call of `memcpy`.
#[inline(always)]
pub fn copied<const N: usize, T: Real>(vector: &[T; N]) -> [T; N] {
    if const { !(IS_FIRMWARE && (is_small(N) || is_unrolled(N) && size_of::<[T; N]>() > 64)) } {
        return *vector;
    }
    let mut copy = [T::ZERO; N];
    descend::<N>(
        N,
        #[inline(always)]
        |i| {
            copy[i] = vector[i];
            true
        },
    );
    copy
}

/// Keeps the branch that calls it out of the way of the usual one.
#[cold]
#[inline(always)]
pub fn rarely() {}

/// The same, where the branch is rare only under a condition that the compiler knows.
pub fn rarely_if(is_rare: bool) {
    if is_rare {
        rarely();
    }
}
