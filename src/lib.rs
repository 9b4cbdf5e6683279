#![doc = include_str!("../README.md")]
#![no_std]

mod compare;
mod covariance;
mod density;
mod error;
mod factor;
mod filter;
mod format;
mod gaussian;
mod mvn;
mod normal;
mod real;

pub use covariance::Covariance;
pub use density::Density;
pub use error::Error;
pub use filter::{Innovation, Measurement};
pub use gaussian::Gaussian;
pub use mvn::Mvn;
pub use nalgebra;
pub use real::Real;
