//! A program that can panic, and so must not link.

#![no_std]
#![no_main]

#[path = "../unlinkable.rs"]
mod unlinkable;

use core::hint::black_box;

use condgauss::Covariance;

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        _ = black_box(Covariance::<1, f32>::from_variances(black_box([1.0].into())).unwrap());
    }
}
