//! Factors and matrices for the unit tests of the kernels, which compare with plain products of matrices.

use nalgebra::SMatrix;

use super::Factor;

pub type Square<const N: usize> = SMatrix<f64, N, N>;

/// Runs a generic check at one size for each shape of the kernels' loops.
macro_rules! at_each_size {
    ($check:ident) => {
        ($check::<1>(), $check::<2>(), $check::<4>(), $check::<6>(), $check::<12>(), $check::<26>())
    };
}
pub(crate) use at_each_size;

/// Entries between −1 and 1 without a pattern, which differ with the `seed`.
pub fn irregular<const R: usize, const C: usize>(seed: usize) -> SMatrix<f64, R, C> {
    SMatrix::from_fn(|i, j| ((seed + 7 * i + 13 * j + 5 * i * i * j) % 23) as f64 / 11.5 - 0.95)
}

/// A factor of full rank, with no zeros in U.
pub fn dense<const N: usize>(seed: usize) -> Factor<N, f64> {
    let u = (irregular::<N, N>(seed) * 0.3).upper_triangle();
    let pivots = irregular::<N, 1>(seed + 1).add_scalar(1.5);
    Factor::measured((u - Square::from_diagonal(&u.diagonal())).into(), pivots.into())
}

pub fn matrix_of<const N: usize>(factor: &Factor<N, f64>) -> Square<N> {
    factor.matrix().into()
}

#[track_caller]
pub fn assert_is<const N: usize>(factor: &Factor<N, f64>, right: Square<N>) {
    let miss = (matrix_of(factor) - right).amax();
    assert!(miss <= 1e-13 * right.amax(), "off by {miss:e} at {N} states");
    assert!(right.diagonal().max() <= factor.ceiling * (1.0 + 1e-13), "the ceiling is too low");
}
