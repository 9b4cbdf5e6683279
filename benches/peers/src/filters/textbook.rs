//! The textbook formulas on nalgebra, with no checks.

use condgauss::nalgebra::{SMatrix, SVector};

use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

// Laid out as in eigen.cpp.
#[repr(C)]
pub struct Textbook<const N: usize, const M: usize, T> {
    x: SVector<T, N>,
    p: SMatrix<T, N, N>,
    pub model: Model<N, M, T>,
}

#[repr(C)]
pub struct Model<const N: usize, const M: usize, T> {
    pub f: SMatrix<T, N, N>,
    pub q: SMatrix<T, N, N>,
    pub h: SMatrix<T, M, N>,
    pub r: SMatrix<T, M, M>,
}

impl<const N: usize, const M: usize, T: Scalar> Model<N, M, T> {
    pub fn new(workload: &Workload<N, M, T>) -> Self {
        Self { f: workload.f, q: workload.q(), h: workload.h, r: workload.r() }
    }
}

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for Textbook<N, M, T> {
    const NAME: &str = "unchecked nalgebra";

    fn new(workload: &Workload<N, M, T>) -> Self {
        Self { x: SVector::zeros(), p: workload.prior(), model: Model::new(workload) }
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let Model { f, q, h, r } = &self.model;
        let (x, p) = (f * self.x, f * self.p * f.transpose() + q);
        let pht = p * h.transpose();
        let k = pht * (h * pht + r).try_inverse().unwrap();
        (self.x, self.p) = (x + k * (z - h * x), p - k * (h * p));
    }

    fn moments(&self) -> Moments<N, T> {
        (self.x, self.p)
    }
}
