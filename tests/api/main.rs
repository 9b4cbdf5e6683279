//! The public interface, in `f32` and `f64`.

/// Makes two tests of each generic function that it names.
macro_rules! in_both_types {
    ($($test:ident),+ $(,)?) => {
        mod in_f32 {
            $(#[test] fn $test() { super::$test::<f32>() })+
        }
        mod in_f64 {
            $(#[test] fn $test() { super::$test::<f64>() })+
        }
    };
}

mod adjustments;
mod automatic;
mod axes;
mod blocks;
mod bounds;
mod branches;
mod casts;
mod conditioning;
mod consistency;
mod continuous;
mod derivatives;
mod derived_constraints;
mod either_kind;
mod ellipsoids;
mod error_states;
mod errors;
mod extremes;
mod fields;
mod fitting;
#[path = "../support/flush.rs"]
mod flush;
mod fractions;
mod geometry;
mod given_matrices;
mod history;
mod horizon;
mod hostile;
mod increments;
mod invariant;
mod iteration;
mod kernels;
mod long_runs;
mod manifold_models;
mod measurements;
mod mixtures;
mod noise;
mod noise_fits;
#[path = "../operations/mod.rs"]
mod operations;
mod paths;
mod poses;
mod properties;
mod robust;
mod sampling;
mod sigma_points;
mod sigma_probes;
mod singular;
mod smoothing;
mod smoothing_changes;
mod smoothing_thin;
mod steady;
mod storage;
mod support;
mod textbook;
mod traits;
mod truncation;
mod unseen;
