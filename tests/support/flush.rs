//! The mode in which an FPU treats subnormal numbers as zero, as much firmware has it.
#![cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]

use std::{arch::asm, hint::black_box};

/// Turns the mode on for this thread, which is one test's own.
#[expect(unsafe_code, reason = "Rust has no other way to the FPU's control register")]
pub fn to_zero() {
    // SAFETY: this changes only the results of arithmetic on subnormal numbers, which is what is under test.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        // The default, with the bits for flushing results (FTZ) and inputs (DAZ).
        asm!("ldmxcsr [{}]", in(reg) &(0x1f80_u32 | 1 << 15 | 1 << 6));
    }
    // SAFETY: the same.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("msr fpcr, {}", in(reg) 1_u64 << 24);
    }
    assert_eq!((black_box(f32::MIN_POSITIVE) / 2.0).to_bits(), 0);
}
