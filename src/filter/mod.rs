//! The Kalman filter: `Gaussian::predict` and `Gaussian::update`.

mod innovation;
mod measurement;
mod predict;
mod singular;
mod update;

pub use innovation::Innovation;
pub use measurement::Measurement;
