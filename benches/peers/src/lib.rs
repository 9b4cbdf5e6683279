//! Runs condgauss and its peers on the same workloads, and checks that they agree. The programs in
//! `bin` supply the clock.

#![no_std]

#[cfg(target_os = "none")]
pub mod board;
pub mod calls;
#[cfg(not(target_os = "none"))]
pub mod clock;
pub mod filters;
mod queries;
pub mod workloads;

use core::hint::black_box;

use condgauss::nalgebra::{Const, DimMin, convert};

use filters::{
    Adskalman, Condgauss, Filter, Kfilter, Minikalman, Moments, Textbook, Typed, TypedRoot,
};
use workloads::{Workload, Z};

/// Enough steps for the variances of a small filter to settle.
const SETTLING: u32 = 300;
/// The share of a standard deviation by which results may differ.
const AGREEMENT: f64 = 1e-4;

pub trait Scalar: condgauss::Real + typed_kalman::Float {
    /// These are named here, since their own bounds on the scalar would make every method ambiguous.
    type Kfilter<const N: usize, const M: usize>: Filter<N, M, Self>;
    type Minikalman<const N: usize, const M: usize>: Filter<N, M, Self>;
}

impl Scalar for f32 {
    type Kfilter<const N: usize, const M: usize> = Kfilter<N, M, f32>;
    type Minikalman<const N: usize, const M: usize> = Minikalman<N, M, f32>;
}

impl Scalar for f64 {
    type Kfilter<const N: usize, const M: usize> = Kfilter<N, M, f64>;
    type Minikalman<const N: usize, const M: usize> = Minikalman<N, M, f64>;
}

/// Reports what one call of the closure costs, given the names of the workload and the crate.
pub type Meter = fn(&str, &str, &mut dyn FnMut());

pub fn run<T: Scalar>(meter: Meter) {
    compare::<_, _, T>(meter, &workloads::tilt());
    compare::<_, _, T>(meter, &workloads::battery());
    compare::<_, _, T>(meter, &workloads::motor());
    compare::<_, _, T>(meter, &workloads::tracker());
    compare::<_, _, T>(meter, &workloads::attitude());
    compare::<_, _, T>(meter, &workloads::bounding_box());
    compare::<15, 6, T>(meter, &workloads::dense_of_size());

    queries::compare::<2, 2, 4, T>(meter, ["condition2+2", "ln_pdf4"]);
    queries::compare::<9, 6, 15, T>(meter, ["condition9+6", "ln_pdf15"]);
}

fn compare<const N: usize, const M: usize, T: Scalar>(meter: Meter, workload: &Workload<N, M, T>)
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let (mean, covariance) = measure::<Condgauss<N, M, T>, _, _, T>(meter, workload);
    let sd = covariance.diagonal().map(T::sqrt);
    let check = |(peer_mean, peer_covariance): Moments<N, T>| {
        let means = (peer_mean - mean).component_div(&sd);
        let covariances = (peer_covariance - covariance).component_div(&(sd * sd.transpose()));
        let agree = means.iter().chain(&covariances).all(|error| error.abs() <= convert(AGREEMENT));
        assert!(agree, "the crates disagree on {}", workload.name);
    };
    check(measure::<T::Kfilter<N, M>, _, _, T>(meter, workload));
    check(measure::<T::Minikalman<N, M>, _, _, T>(meter, workload));
    check(measure::<Adskalman<N, M, T, false>, _, _, T>(meter, workload));
    check(measure::<Adskalman<N, M, T, true>, _, _, T>(meter, workload));
    check(measure::<Typed<N, M, T>, _, _, T>(meter, workload));
    check(measure::<TypedRoot<N, M, T>, _, _, T>(meter, workload));
    check(measure::<Textbook<N, M, T>, _, _, T>(meter, workload));
    #[cfg(feature = "eigen")]
    check(measure::<filters::Eigen<N, M, T>, _, _, T>(meter, workload));
    if const { N >= 15 } {
        measure::<filters::Exact<N, M, T>, _, _, T>(meter, workload);
    } else if const { N <= 4 } {
        measure::<filters::Steady<N, M, T>, _, _, T>(meter, workload);
    }
}

/// Returns the state once it has settled.
#[inline(never)]
fn measure<F: Filter<N, M, T>, const N: usize, const M: usize, T: Scalar>(
    meter: Meter,
    workload: &Workload<N, M, T>,
) -> Moments<N, T> {
    let (mut filter, z) = (F::new(workload), [convert(Z); M].into());
    // The model, the state and the reading are opaque, so structure must be found at run time.
    let step = |filter: &mut F| black_box(filter).step(black_box(&z));
    (0..if N < 15 { SETTLING } else { SETTLING / 10 }).for_each(|_| step(&mut filter));
    let moments = filter.moments();
    meter(workload.name, F::NAME, &mut || step(&mut filter));
    moments
}
