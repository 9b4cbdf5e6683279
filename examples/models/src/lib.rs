//! The filters that the desktop examples and the firmware share. They are in `f32`, and give the same bits on both.

#![no_std]

pub mod attitude;
pub mod lock_out;
pub mod navigator;

/// Stand-ins for the sensors, free of noise.
pub mod simulated {
    pub mod imu;
    pub mod road;
}
