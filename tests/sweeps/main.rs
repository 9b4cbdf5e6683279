//! The tests of the public interface that take longest to build or to run. `cargo test --test sweeps` runs them.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

#[path = "../operations/mod.rs"]
mod operations;

mod consistency;
mod derived_constraints;
mod either_kind;
mod fitting;
mod geometry;
mod hostile;
mod increments;
mod invariant;
mod long_runs;
mod manifold_models;
mod paths;
mod smoothing_thin;
