//! Fits, principal axes, ellipsoids and block matrices.

mod axes;
mod block;
mod ellipsoid;
mod fit;
mod precision;

pub use axes::PrincipalAxes;
pub use block::{BlockFactors, BlockMatrix};
pub use ellipsoid::Ellipsoid;
pub use fit::Accumulator;
#[cfg(feature = "serde")]
pub use fit::Summary;
