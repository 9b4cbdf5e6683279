//! The public interface, in `f32` and `f64`.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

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
#[path = "../operations/direction.rs"]
mod direction;
mod ellipsoids;
mod error_states;
mod errors;
mod extremes;
mod fields;
mod fitting;
#[path = "../support/flush.rs"]
mod flush;
mod given_matrices;
mod history;
mod horizon;
mod increments;
mod iteration;
mod kernels;
mod long_runs;
mod measurements;
mod mixtures;
mod noise;
mod noise_fits;
mod poses;
mod properties;
mod robust;
mod sampling;
mod sigma_points;
mod sigma_probes;
mod singular;
mod smoothing;
mod smoothing_changes;
mod steady;
mod storage;
mod textbook;
mod traits;
mod truncation;
mod unseen;
