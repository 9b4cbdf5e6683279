//! A reading together with its model.

use nalgebra::{SMatrix, SVector};

use crate::{Covariance, Real};

/// A reading with `M` components of a state with `N`, for [`Gaussian::update`](crate::Gaussian::update).
///
/// It borrows its model, and nothing is checked or computed until the update.
#[derive(Clone, Copy, Debug)]
pub struct Measurement<'a, const M: usize, const N: usize, T: Real = f64> {
    pub(super) h: &'a SMatrix<T, M, N>,
    pub(super) z: SVector<T, M>,
    pub(super) r: &'a Covariance<M, T>,
}

impl<'a, const M: usize, const N: usize, T: Real> Measurement<'a, M, N, T> {
    /// The reading z = H x + noise. The noise covariance R may be correlated, singular or zero.
    pub fn linear(h: &'a SMatrix<T, M, N>, z: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self { h, z, r }
    }
}
