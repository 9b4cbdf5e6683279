//! The meter on a Cortex-M. It prints the instructions that QEMU counts, and marks one call for
//! `m4-cycles`.

use core::hint::black_box;

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

const SYSTICK_MAX: u32 = 0x00FF_FFFF;
/// With `-icount shift=0`, SysTick counts once in 40 instructions: 40 calls give one call's count.
const COUNTED: u32 = 40;

pub fn run(suite: fn(crate::Meter)) -> ! {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(SYSTICK_MAX);
    systick.enable_counter();
    suite(meter);
    exit()
}

pub fn exit() -> ! {
    debug::exit(debug::EXIT_SUCCESS);
    unreachable!()
}

#[inline(always)]
pub fn mark(region: &str, call: &mut dyn FnMut()) {
    bench_start(region.as_ptr(), region.len());
    call();
    bench_stop();
}

#[inline(never)]
fn meter(workload: &str, name: &str, call: &mut dyn FnMut()) {
    let mut region = heapless::String::<48>::new();
    [workload, ",", name].into_iter().for_each(|part| region.push_str(part).unwrap());
    mark(&region, call);

    let start = SYST::get_current();
    (0..COUNTED).for_each(|_| call());
    hprintln!("{},{}", region, start.wrapping_sub(SYST::get_current()) & SYSTICK_MAX);
}

/// `m4-cycles` finds these two by name, and reads the region's name from the arguments.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_start(name: *const u8, len: usize) {
    black_box((name, len));
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn bench_stop() {
    black_box(());
}
