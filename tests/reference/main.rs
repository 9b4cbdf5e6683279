//! The reference cases in `tests/cases`, in each type that a case lists.

extern crate alloc;

mod case;
mod runs;

#[test]
fn every_case_passes() {
    for suite in runs::SUITES {
        let (runs, refused) = suite.run();
        println!("{}: {runs} runs pass, {refused} of them by asking for `singular`", suite.name);
    }
}
