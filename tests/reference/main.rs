//! The reference cases in `tests/cases`, in each type that a case lists.

extern crate alloc;

mod case;
#[path = "../support/flush.rs"]
mod flush;
mod runs;

#[test]
fn every_case_passes() {
    for suite in runs::SUITES {
        let (runs, refused) = suite.run();
        println!("{}: {runs} runs pass, {refused} of them by asking for `singular`", suite.name);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn every_case_passes_where_subnormal_numbers_are_flushed() {
    flush::to_zero();
    every_case_passes();
}
