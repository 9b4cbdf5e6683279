//! Motions and measurements, and how each is reduced to a linear step.

mod angle;
mod automatic_motion;
mod automatic_reading;
mod continuous;
mod doubling;
pub mod fields;
mod gate;
mod jacobian;
mod kinematics;
mod limits;
mod manifold;
mod measurement;
mod motion;
pub mod point;
mod probe;
mod process_noise;
mod reading;
pub mod rotation;
mod sigma;
mod structs;

pub use angle::wrap_angle;
pub use automatic_reading::Automatic;
pub use continuous::discretise;
pub use doubling::Doubling;
pub use gate::Gate;
pub use jacobian::jacobian;
pub use kinematics::{constant_acceleration, constant_velocity, random_walk, stacked};
pub use manifold::{Angle, Manifold, Part};
pub use measurement::{Measurement, Model as PlainSensor};
pub use motion::{Dynamics, Motion, NewMean, Step};
pub use reading::{AnyReading, Reading, ReadingRef};
pub use rotation::{rotation_exp, rotation_log};
