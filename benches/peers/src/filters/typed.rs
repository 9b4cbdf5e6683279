use core::hint::black_box;

use condgauss::nalgebra::SVector;
use typed_kalman::{LinearKf, SqrtKf};

use super::textbook::Model;
use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

pub struct Typed<const N: usize, const M: usize, T: Scalar>(LinearKf<N, T>, Model<N, M, T>);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for Typed<N, M, T> {
    const NAME: &str = "typed-kalman linear";

    fn new(workload: &Workload<N, M, T>) -> Self {
        Self(LinearKf::new(SVector::zeros(), workload.prior()), Model::new(workload))
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let Self(filter, Model { f, q, h, r }) = self;
        filter.predict(f, q);
        black_box(filter.update(h, z, r).unwrap());
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.0.state(), *self.0.covariance())
    }
}

/// Its model holds the factors of Q and R.
pub struct TypedRoot<const N: usize, const M: usize, T: Scalar>(SqrtKf<N, T>, Model<N, M, T>);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for TypedRoot<N, M, T> {
    const NAME: &str = "typed-kalman square root";

    fn new(workload @ &Workload { f, h, q_root: q, r_root: r, .. }: &Workload<N, M, T>) -> Self {
        Self(SqrtKf::new(SVector::zeros(), workload.prior()).unwrap(), Model { f, q, h, r })
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let Self(filter, Model { f, q, h, r }) = self;
        filter.predict(f, q).unwrap();
        black_box(filter.update(h, z, r).unwrap());
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.0.state(), self.0.covariance())
    }
}
