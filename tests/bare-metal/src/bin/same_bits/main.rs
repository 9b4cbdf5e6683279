//! Prints a checksum of every bit that some filters compute. `same-bits` compares the lines of many builds.

#![cfg_attr(target_os = "none", no_std, no_main)]

mod filters;
#[cfg(feature = "singular")]
#[path = "../../../../operations/mod.rs"]
mod operations;
mod recorder;

#[cfg(target_os = "none")]
use semihosting::println;
#[cfg(target_arch = "arm")]
use {cortex_m as _, cortex_m_rt::entry};
#[cfg(target_arch = "riscv32")]
use {riscv as _, riscv_rt::entry};

use recorder::Recorder;

#[cfg(target_os = "none")]
#[entry]
fn start() -> ! {
    main();
    semihosting::process::exit(0)
}

fn main() {
    // Each size stands for one shape of the kernels' loops.
    report("2 states", filters::linear::<2, 1, f32>);
    report("4 states", filters::linear::<4, 2, f32>);
    report("4 states in f64", filters::linear::<4, 2, f64>);
    report("6 states", filters::linear::<6, 3, f32>);
    report("8 states", filters::linear::<8, 2, f32>);
    report("15 states", filters::linear::<15, 3, f32>);
    report("25 states", filters::linear::<25, 1, f32>);
    report("an attitude", filters::attitude);
    #[cfg(feature = "singular")]
    {
        report("singular: exact readings of 4 states", filters::exact::<4, f32>);
        report("singular: exact readings of 15 states", filters::exact::<15, f32>);
        report("singular: every operation", every_operation);
    }
}

fn report(name: &str, run: fn(&mut Recorder)) {
    let mut recorder = Recorder::new();
    run(&mut recorder);
    println!("{name}: {:08x}", recorder.checksum());
}

#[cfg(feature = "singular")]
fn every_operation(recorder: &mut Recorder) {
    use condgauss::{Gaussian, nalgebra::SMatrix};
    for _ in 0..40 {
        let state = Gaussian::new(SMatrix::zeros(), SMatrix::identity()).unwrap();
        let mut world = operations::World::<3, 2, 5, f32>::new(state);
        operations::constants(recorder);
        (0..50).for_each(|_| world.step(recorder));
    }
}
