//! Runs condgauss and its peers on a Cortex-M4F, checks that they agree, and prints the
//! instructions that QEMU counts. `m4-cycles` reads modelled cycles from the same image.

#![no_std]
#![no_main]

mod filters;
mod workloads;

use core::hint::black_box;

use condgauss::nalgebra::{Const, DimMin, SMatrix, SVector};
use cortex_m::peripheral::{SYST, syst::SystClkSource};
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

use filters::{Adskalman, Condgauss, Filter, Kfilter};
use workloads::{Workload, Z};

const SYSTICK_MAX: u32 = 0x00FF_FFFF;
const WARM_UP: u32 = 20;
/// With `-icount shift=0`, SysTick counts once in 40 instructions: 40 steps give one step's count.
const COUNTED: u32 = 40;
/// The share of a standard deviation by which results may differ.
const AGREEMENT: f32 = 1e-4;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(SYSTICK_MAX);
    systick.enable_counter();

    hprintln!("{:10}{:20}{:>12}", "workload", "crate", "instructions");
    compare(&workloads::track4());
    compare(&workloads::dense6());
    compare(&workloads::track9());
    compare(&workloads::ins15());
    compare(&workloads::dense15());
    hprintln!("All crates agree on every mean and covariance.");
    debug::exit(debug::EXIT_SUCCESS);
    unreachable!()
}

fn compare<const N: usize, const M: usize>(workload: &Workload<N, M>)
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let (mean, covariance) = measure::<Condgauss<N, M, false>, N, M>(workload);
    let sd = covariance.diagonal().map(condgauss::nalgebra::ComplexField::sqrt);
    for (peer_mean, peer_covariance) in [
        measure::<Kfilter<N, M>, N, M>(workload),
        measure::<Adskalman<N, M, false>, N, M>(workload),
        measure::<Adskalman<N, M, true>, N, M>(workload),
    ] {
        let means = (peer_mean - mean).component_div(&sd);
        let covariances = (peer_covariance - covariance).component_div(&(sd * sd.transpose()));
        let agree = means.iter().chain(&covariances).all(|error| error.abs() <= AGREEMENT);
        assert!(agree, "the crates disagree on {}", workload.name);
    }
    measure::<Condgauss<N, M, true>, N, M>(workload);
}

#[inline(never)]
fn measure<F: Filter<N, M>, const N: usize, const M: usize>(
    workload: &Workload<N, M>,
) -> (SVector<f32, N>, SMatrix<f32, N, N>) {
    let mut filter = F::new(workload);
    // The model, the state and the reading are opaque, so structure must be found at run time.
    let mut step = || black_box(&mut filter).step(black_box([Z; M]));
    (0..WARM_UP).for_each(|_| step());

    let mut region = heapless::String::<32>::new();
    [workload.name, ",", F::NAME].into_iter().for_each(|part| region.push_str(part).unwrap());
    bench_start(region.as_ptr(), region.len());
    step();
    bench_stop();

    let start = SYST::get_current();
    (0..COUNTED).for_each(|_| step());
    let instructions = start.wrapping_sub(SYST::get_current()) & SYSTICK_MAX;
    hprintln!("{:10}{:20}{:>12}", workload.name, F::NAME, instructions);
    filter.moments()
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
