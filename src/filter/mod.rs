//! Kalman filters and smoothers, whose state is a `Gaussian` or an `ErrorState`.

mod adjust;
mod bounds;
mod correlated;
mod cost;
mod error_state;
mod error_steps;
mod estimate;
mod evidence;
#[cfg(feature = "singular")]
mod exact;
mod fixed_lag;
mod gain;
mod history;
mod hold;
mod horizon;
mod innovation;
mod intersect;
mod iterate;
#[cfg(feature = "singular")]
mod joint;
mod mixture;
mod predict;
mod recentre;
mod robust;
mod row;
mod rows;
mod sensor;
mod set_from;
mod smooth;
mod switching;
mod time;
mod update;
mod weights;

pub use error_state::ErrorState;
pub use error_steps::RecordedStep;
pub use estimate::{Estimate, InChart};
pub use fixed_lag::FixedLag;
pub use history::History;
pub use horizon::Horizon;
pub use innovation::Innovation;
pub use mixture::Mixture;
pub use sensor::{Lower, Sensor};
pub use time::Tick;
#[cfg(feature = "serde")]
pub use {error_state::checked, weights::Weights};
