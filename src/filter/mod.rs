//! Kalman filters and smoothers, whose state is a `Gaussian`.

mod adjust;
mod cost;
mod error_state;
mod error_steps;
mod evidence;
#[cfg(feature = "singular")]
mod exact;
mod gain;
#[cfg(feature = "singular")]
mod general;
mod history;
mod horizon;
mod innovation;
mod iterate;
mod predict;
mod renewing;
mod robust;
mod rows;
mod small;
mod smooth;
mod switching;
mod time;
mod truncate;
mod update;

pub use error_state::ErrorState;
pub use error_steps::RecordedStep;
pub use history::History;
pub use horizon::Horizon;
pub use innovation::Innovation;
pub use smooth::FixedLag;
pub use time::Tick;
pub use update::Sensor;
