//! Kalman filters and smoothers, whose state is a `Gaussian`.

mod adjust;
mod angle;
mod fuse;
mod gate;
mod history;
mod innovation;
mod kinematics;
mod measurement;
mod motion;
mod predict;
mod rows;
mod sigma;
mod singular;
mod smooth;
mod update;

pub use angle::wrap_angle;
pub use gate::Gate;
pub use history::History;
pub use innovation::Innovation;
pub use kinematics::{constant_acceleration, constant_velocity};
pub use measurement::Measurement;
pub use motion::Motion;
pub use smooth::FixedLag;
