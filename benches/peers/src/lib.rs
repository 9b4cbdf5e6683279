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

use filters::{Adskalman, Condgauss, Filter, Kfilter, Moments, Textbook, Typed, TypedRoot};
use workloads::{Workload, Z};

const WARM_UP: u32 = 20;
/// The share of a standard deviation by which results may differ.
const AGREEMENT: f64 = 1e-4;

pub trait Scalar: condgauss::Real + typed_kalman::Float {
    /// Named here, since its own bound on the scalar would make every method ambiguous.
    type Kfilter<const N: usize, const M: usize>: Filter<N, M, Self>;
}

impl Scalar for f32 {
    type Kfilter<const N: usize, const M: usize> = Kfilter<N, M, f32>;
}

impl Scalar for f64 {
    type Kfilter<const N: usize, const M: usize> = Kfilter<N, M, f64>;
}

/// Reports what one call of the closure costs, given the names of the workload and the crate.
pub type Meter = fn(&str, &str, &mut dyn FnMut());

pub fn run<T: Scalar>(meter: Meter) {
    compare::<_, _, T, false>(meter, &workloads::track4());
    compare::<_, _, T, false>(meter, &workloads::dense6());
    compare::<_, _, T, false>(meter, &workloads::track9());
    compare::<_, _, T, false>(meter, &workloads::ins15());
    compare::<_, _, T, false>(meter, &workloads::dense15());

    compare::<_, _, T, true>(meter, &workloads::track4().named("rebuilt4"));
    compare::<_, _, T, true>(meter, &workloads::ins15().named("rebuilt15"));
    compare::<_, _, T, false>(meter, &workloads::dense6().correlated().named("correlated6"));
    compare::<_, _, T, false>(meter, &workloads::ins15().correlated().named("correlated15"));
    compare::<_, _, T, false>(meter, &workloads::attitude15());

    queries::compare::<2, 2, 4, T>(meter, ["condition2+2", "ln_pdf4"]);
    queries::compare::<9, 6, 15, T>(meter, ["condition9+6", "ln_pdf15"]);
}

/// With `REBUILD`, each step makes Q and R anew from their variances.
fn compare<const N: usize, const M: usize, T: Scalar, const REBUILD: bool>(
    meter: Meter,
    workload: &Workload<N, M, T>,
) where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    let (mean, covariance) = measure::<Condgauss<N, M, T>, _, _, T, REBUILD>(meter, workload);
    let sd = covariance.diagonal().map(T::sqrt);
    let check = |(peer_mean, peer_covariance): Moments<N, T>| {
        let means = (peer_mean - mean).component_div(&sd);
        let covariances = (peer_covariance - covariance).component_div(&(sd * sd.transpose()));
        let agree = means.iter().chain(&covariances).all(|error| error.abs() <= convert(AGREEMENT));
        assert!(agree, "the crates disagree on {}", workload.name);
    };
    check(measure::<T::Kfilter<N, M>, _, _, T, REBUILD>(meter, workload));
    check(measure::<Adskalman<N, M, T, false>, _, _, T, REBUILD>(meter, workload));
    check(measure::<Adskalman<N, M, T, true>, _, _, T, REBUILD>(meter, workload));
    check(measure::<Typed<N, M, T>, _, _, T, REBUILD>(meter, workload));
    check(measure::<TypedRoot<N, M, T>, _, _, T, REBUILD>(meter, workload));
    check(measure::<Textbook<N, M, T>, _, _, T, REBUILD>(meter, workload));
    #[cfg(feature = "eigen")]
    check(measure::<filters::Eigen<N, M, T>, _, _, T, REBUILD>(meter, workload));
    if !REBUILD {
        measure::<filters::Exact<N, M, T>, _, _, T, REBUILD>(meter, workload);
    }
    if const { !REBUILD && N <= 6 } {
        measure::<filters::Steady<N, M, T>, _, _, T, REBUILD>(meter, workload);
    }
}

/// Returns the state after the warm-up.
#[inline(never)]
fn measure<F: Filter<N, M, T>, const N: usize, const M: usize, T: Scalar, const REBUILD: bool>(
    meter: Meter,
    workload: &Workload<N, M, T>,
) -> Moments<N, T> {
    let (mut filter, z) = (F::new(workload), [convert(Z); M].into());
    let variances = (workload.q().diagonal(), workload.r().diagonal());
    // The model, the state and the reading are opaque, so structure must be found at run time.
    let step = |filter: &mut F| {
        if REBUILD {
            let (q, r) = black_box(&variances);
            black_box(filter).step_with_variances(black_box(&z), q, r);
        } else {
            black_box(filter).step(black_box(&z));
        }
    };
    (0..WARM_UP).for_each(|_| step(&mut filter));
    let moments = filter.moments();
    meter(workload.name, F::NAME, &mut || step(&mut filter));
    moments
}
