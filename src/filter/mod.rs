//! Kalman filters and smoothers, whose state is a `Gaussian`.

mod adjust;
#[cfg(feature = "singular")]
mod general;
mod history;
mod innovation;
mod predict;
mod rows;
mod smooth;
mod update;

pub use history::History;
pub use innovation::Innovation;
pub use smooth::FixedLag;
