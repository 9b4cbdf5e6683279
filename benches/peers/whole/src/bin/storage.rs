//! Storing and opening a 15-state filter with postcard, and nothing else.

#![no_std]
#![no_main]

use condgauss::nalgebra::{SVector, UnitQuaternion};
use condgauss::{Covariance, ErrorState, manifold};
use whole::{measure, opaque, repeat, sure};

manifold! {
    struct State<T>, Step { attitude: UnitQuaternion<T>, others: SVector<T, 12> }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut filter =
        sure(ErrorState::<_, 15, f32>::new(State::default(), sure(Covariance::isotropic(1.0))));
    let mut page = [0; 1400];
    repeat(|| {
        measure("store", &mut || _ = sure(postcard::to_slice(opaque(&filter), &mut page)));
        measure("open", &mut || filter = sure(postcard::from_bytes(opaque(&page))));
    })
}
