//! Designing and checking a filter. These are built on the filter's own operations.

mod consistency;
mod constant_gain;
mod noise;
mod steady;

pub use consistency::Consistency;
pub use constant_gain::ConstantGain;
pub use noise::NoiseFit;
pub use steady::steady_state;
