#![doc = include_str!("../README.md")]
#![no_std]

mod arrays;
mod axes;
mod block;
mod chi_squared;
mod compare;
mod condition;
mod covariance;
mod density;
mod ellipsoid;
mod error;
mod factor;
mod filter;
mod fit;
mod format;
mod gaussian;
#[cfg(feature = "defmt")]
mod logging;
mod mvn;
mod normal;
mod precision;
mod real;
mod sample;
#[cfg(feature = "serde")]
mod stored;

pub use axes::PrincipalAxes;
pub use block::{BlockFactors, BlockMatrix};
pub use chi_squared::{chi_squared_cdf, chi_squared_quantile};
pub use covariance::Covariance;
pub use density::Density;
pub use ellipsoid::Ellipsoid;
pub use error::Error;
pub use filter::{
    FixedLag, Gate, History, Innovation, Measurement, Motion, constant_acceleration,
    constant_velocity, wrap_angle,
};
pub use fit::Accumulator;
pub use gaussian::Gaussian;
pub use mvn::Mvn;
pub use nalgebra;
pub use real::Real;

/// The code in these pages runs as tests.
#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../docs/migrating.md")]
    mod migrating {}
    #[doc = include_str!("../docs/recipes.md")]
    mod recipes {}
    #[doc = include_str!("../docs/storage.md")]
    mod storage {}
}
