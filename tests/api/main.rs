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
mod continuous;
mod derivatives;
#[path = "../operations/direction.rs"]
mod direction;
mod ellipsoids;
mod error_states;
mod errors;
mod extremes;
mod fields;
#[path = "../support/flush.rs"]
mod flush;
mod given_matrices;
mod history;
mod horizon;
mod iteration;
mod kernels;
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
