//! Kalman filters and smoothers, whose state is a `Gaussian`.

mod adjust;
mod correlated;
mod cost;
mod error_state;
mod error_steps;
mod evidence;
#[cfg(feature = "singular")]
mod exact;
mod gain;
mod history;
mod hold;
mod horizon;
mod innovation;
mod iterate;
#[cfg(feature = "singular")]
mod joint;
mod predict;
mod robust;
mod row;
mod rows;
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
