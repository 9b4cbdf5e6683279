//! Whole filters, each in an image of its own, so that its flash is all that it links.

#![no_std]

pub mod adskalman;
pub mod altimeter;
pub mod by_hand;
pub mod navigator;

pub use core::hint::black_box as opaque;

pub type Matrix<const R: usize, const C: usize> = condgauss::nalgebra::SMatrix<f32, R, C>;

/// Runs `step` 20 times, and ends. The figures are those of the last.
pub fn repeat(mut step: impl FnMut()) -> ! {
    (0..opaque(20)).for_each(|_| step());
    measure("finished", &mut || ());
    exit()
}

/// Marks one call for `m4-cycles`.
#[inline(never)]
pub fn measure(name: &str, call: &mut dyn FnMut()) {
    bench_start(name.as_ptr(), name.len());
    call();
    bench_stop();
}

/// `unwrap`, without linking the error's text. The run then lacks its mark `finished`.
pub fn sure<V, E>(result: Result<V, E>) -> V {
    result.unwrap_or_else(|_| exit())
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_start(name: *const u8, len: usize) {
    opaque((name, len));
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_stop() {
    opaque(7);
}

fn exit() -> ! {
    loop {
        cortex_m_semihosting::debug::exit(Ok(()));
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit()
}
