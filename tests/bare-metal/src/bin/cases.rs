//! The reference cases of `tests/cases`, on a microcontroller. The heap is for reading them.

#![no_std]
#![no_main]

extern crate alloc;

#[path = "../../../reference/case.rs"]
mod case;
#[path = "../../../reference/runs.rs"]
mod runs;

use embedded_alloc::LlffHeap;
use semihosting::{println, process};
#[cfg(target_arch = "arm")]
use {cortex_m as _, cortex_m_rt::entry};
#[cfg(target_arch = "riscv32")]
use {riscv as _, riscv_rt::entry};

#[global_allocator]
static HEAP: LlffHeap = LlffHeap::empty();

#[entry]
fn main() -> ! {
    // SAFETY: this runs once, before anything is allocated.
    unsafe {
        embedded_alloc::init!(HEAP, 3 << 20);
    }
    for suite in runs::SUITES {
        println!("{}: {} runs pass", suite.name, suite.run().0);
    }
    #[cfg(target_abi = "eabihf")]
    {
        flush_to_zero();
        for suite in runs::SUITES {
            println!("{}: {} runs pass with flush-to-zero", suite.name, suite.run().0);
        }
    }
    process::exit(0)
}

/// Makes the FPU treat subnormal numbers as zero, as much firmware has it.
#[cfg(target_abi = "eabihf")]
fn flush_to_zero() {
    let mut status = cortex_m::register::fpscr::read();
    status.set_fz(true);
    // SAFETY: this changes only the results of arithmetic on subnormal numbers, which is what is under test.
    unsafe { cortex_m::register::fpscr::write(status) };
    assert_eq!((core::hint::black_box(f32::MIN_POSITIVE) / 2.0).to_bits(), 0);
}
