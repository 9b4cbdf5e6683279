//! Motions and measurements, and how each is reduced to a linear step.

mod angle;
mod gate;
mod kinematics;
mod measurement;
mod motion;
mod probe;
mod reading;
mod sigma;

pub use angle::wrap_angle;
pub use gate::Gate;
pub use kinematics::{constant_acceleration, constant_velocity};
pub use measurement::Measurement;
pub use motion::{Motion, NewMean};
pub use reading::Reading;
