use core::hint::black_box;

use condgauss::nalgebra::{SMatrix, SVector};
use condgauss::{Covariance, Gaussian, Measurement};

use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

/// With no noise on the first component of the reading, which is the slow path.
pub type Exact<const N: usize, const M: usize, T> = Condgauss<N, M, T, true>;

pub struct Condgauss<const N: usize, const M: usize, T: Scalar, const EXACT: bool = false> {
    pub state: Gaussian<N, T>,
    pub f: SMatrix<T, N, N>,
    pub q: Covariance<N, T>,
    pub h: SMatrix<T, M, N>,
    pub r: Covariance<M, T>,
}

impl<const N: usize, const M: usize, T: Scalar, const EXACT: bool> Filter<N, M, T>
    for Condgauss<N, M, T, EXACT>
{
    const NAME: &str = if EXACT { "condgauss exact" } else { "condgauss" };

    fn new(workload @ &Workload { f, h, q_root, mut r_root, .. }: &Workload<N, M, T>) -> Self {
        if EXACT {
            r_root.row_mut(0).fill(T::zero());
        }
        let state = Gaussian::new(SVector::zeros(), workload.prior()).unwrap();
        let (q, r) = (Covariance::from_factor(q_root), Covariance::from_factor(r_root));
        Self { state, f, q: q.unwrap(), h, r: r.unwrap() }
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        self.state.predict(&self.f, &self.q).unwrap();
        // The report is kept, so the compiler cannot drop the work that goes into it.
        let report = self.state.update(&Measurement::linear(&self.h, *z, &self.r));
        assert!(black_box(&report).is_ok());
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.state.mean(), self.state.covariance().matrix())
    }
}
