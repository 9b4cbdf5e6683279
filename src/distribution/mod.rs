//! The distributions. Their fields are private to this folder.

mod blend;
mod blocks;
mod condition;
mod condition_on;
mod covariance;
mod density;
mod gaussian;
mod given;
mod joint_density;
mod lineage;
mod mean;
mod mvn;
mod normal;
mod sample;

pub use condition_on::Offset;
pub use covariance::Covariance;
pub use density::{Density, ln_peak};
pub use gaussian::Gaussian;
pub use lineage::Lineage;
pub use mean::{Compensated, Mean};
pub use mvn::Mvn;
