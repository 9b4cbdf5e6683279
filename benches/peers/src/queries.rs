//! Conditioning and densities, beside unchecked nalgebra with everything cached that can be.

use core::hint::black_box;

use condgauss::nalgebra::{SMatrix, SVector, convert};
use condgauss::{Gaussian, Mvn};

use crate::workloads::{Z, dense};
use crate::{AGREEMENT, Meter, Scalar};

const NALGEBRA: &str = "unchecked nalgebra";

pub fn compare<const D1: usize, const D2: usize, const N: usize, T: Scalar>(
    meter: Meter,
    [condition, ln_pdf]: [&str; 2],
) {
    let root = dense::<N, N>(1.0, 0.1).map(convert::<_, T>);
    let (mean, p) = (root.column(0).into_owned(), root * root.transpose());
    let whole = Gaussian::new(mean, p).unwrap();
    let agree = |difference: T| assert!(difference.abs() <= convert(AGREEMENT));

    let joint = Mvn::<D1, D2, T>::split(
        &whole,
        core::array::from_fn(|i| i),
        core::array::from_fn(|i| D1 + i),
    );
    let (joint, x2) = (joint.unwrap(), SVector::repeat(convert(Z)));
    let gain = joint.cov12() * joint.cov22().try_inverse().unwrap();
    let complement: SMatrix<T, D1, D1> = joint.cov11() - gain * joint.cov12().transpose();
    let cached = (*joint.mean1(), *joint.mean2(), gain, complement);
    // Both return the mean and the covariance by value.
    let ours = || black_box(&joint).condition(black_box(&x2));
    let theirs = || {
        let (mean1, mean2, gain, complement) = black_box(&cached);
        (mean1 + gain * (black_box(&x2) - mean2), *complement)
    };
    agree((ours().unwrap().mean() - theirs().0).norm());
    agree((ours().unwrap().covariance().matrix() - theirs().1).norm());
    meter(condition, "condgauss", &mut || _ = black_box(&ours()));
    meter(condition, NALGEBRA, &mut || _ = black_box(&theirs()));

    let (density, x) = (whole.density(), SVector::repeat(convert(Z)));
    let l = p.cholesky().unwrap().l();
    let cached = (mean, l, -l.diagonal().map(|l| (l * T::two_pi().sqrt()).ln()).sum());
    let ours = || black_box(&density).ln_pdf(black_box(&x));
    let theirs = || {
        let (mean, l, ln_peak) = black_box(&cached);
        let white = l.solve_lower_triangular_unchecked(&(black_box(&x) - mean));
        *ln_peak - white.norm_squared() * convert(0.5)
    };
    agree(ours() - theirs());
    meter(ln_pdf, "condgauss", &mut || _ = black_box(ours()));
    meter(ln_pdf, NALGEBRA, &mut || _ = black_box(theirs()));
}
