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
    process::exit(0)
}
