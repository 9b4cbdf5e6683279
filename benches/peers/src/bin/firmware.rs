//! The comparison on a Cortex-M, in `f32`.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    peers::board::run(peers::run::<f32>)
}
