//! Every operation, in an image that links only if none can panic. It has no allocator, so it would
//! not build if one used the heap. It is never run.

#![no_std]
#![no_main]

mod opaque;
#[path = "../../unlinkable.rs"]
mod unlinkable;

use opaque::link_all;

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        link_all::<1, 1, 2, f32>();
        link_all::<4, 2, 6, f32>();
        link_all::<6, 3, 9, f32>();
        link_all::<15, 6, 21, f32>();
        link_all::<3, 3, 6, f64>();
        // Beyond the sizes that are unrolled.
        link_all::<25, 1, 26, f64>();
    }
}
