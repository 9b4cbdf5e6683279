//! A dense prediction and a dense update of three readings, at the size `STATES` of the build.

#![no_std]
#![no_main]

use core::hint::black_box;

use condgauss::Measurement;
use peers::filters::{Condgauss, Filter};
use peers::workloads::{Z, dense_of_size};

const N: usize = match usize::from_str_radix(env!("STATES"), 10) {
    Ok(states) => states,
    Err(_) => panic!("STATES is not a number"),
};

#[cortex_m_rt::entry]
fn main() -> ! {
    peers::board::run(|meter| {
        let (mut filter, z) = (Condgauss::<N, 3, f32>::new(&dense_of_size()), [Z as f32; 3].into());
        meter("predict", "condgauss", &mut || {
            let Condgauss { state, f, q, .. } = black_box(&mut filter);
            state.predict(f, q).unwrap();
        });
        meter("update", "condgauss", &mut || {
            let Condgauss { state, h, r, .. } = black_box(&mut filter);
            assert!(black_box(&state.update(&Measurement::linear(h, black_box(z), r))).is_ok());
        });
    })
}
