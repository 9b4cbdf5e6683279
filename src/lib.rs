#![cfg_attr(doc, doc = include_str!("guide/links.md"))]
#![doc = include_str!("../README.md")]
#![cfg_attr(doc, doc = concat!("\n<figure id='navigator.svg'>\n", include_str!("../docs/figures/navigator.svg"), "</figure>"))]
#![cfg_attr(doc, doc = include_str!("guide/figures.html"))]
#![no_std]

// From the bottom up: each folder imports only from those before it. docs/architecture.md is the map.
mod error;

mod number;

mod factor;

mod distribution;

mod statistics;

mod model;

mod filter;

mod tuning;

mod interop;

pub use distribution::{Covariance, Density, Gaussian, Mvn};
pub use error::Error;
pub use filter::{
    ErrorState, Estimate, FixedLag, History, Horizon, Innovation, Mixture, RecordedStep, Sensor,
    Tick,
};
pub use model::{
    Angle, Dynamics, ExtendedPose2, ExtendedPose3, Gate, Manifold, Measurement, Motion, PoseStep2,
    PoseStep3, constant_acceleration, constant_velocity, discretise, discretise_controlled,
    jacobian, random_walk, rotation_exp, rotation_log, stacked, wrap_angle,
};
pub use nalgebra;
pub use number::{Dual, Number, Real, chi_squared_cdf, chi_squared_quantile, sin_cos};
pub use statistics::{Accumulator, BlockFactors, BlockMatrix, Ellipsoid, PrincipalAxes};
pub use tuning::{Consistency, ConstantGain, NoiseFit, steady_state};

/// For the expansion of [`manifold!`].
#[doc(hidden)]
pub mod __private {
    pub use crate::model::HasComponents;
    pub use crate::model::parts::{Part, Shape, flat, named};
    pub use crate::model::structs::{Checked, is_field};
}

#[cfg(any(doc, doctest))]
pub mod guide;
