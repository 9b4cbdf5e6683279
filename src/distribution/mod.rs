//! The distributions. Their fields are private to this folder.

mod blend;
mod blocks;
mod condition;
mod covariance;
mod density;
mod gaussian;
mod lineage;
mod mean;
mod mvn;
mod normal;
mod sample;

pub use covariance::Covariance;
pub use density::{Density, ln_peak};
pub use gaussian::Gaussian;
pub use lineage::Lineage;
pub use mean::Mean;
pub use mvn::Mvn;
