use core::hint::black_box;

use condgauss::nalgebra::{SMatrix, SVector};
use typed_kalman::{LinearKf, SqrtKf};

use super::textbook::Model;
use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

pub struct Typed<const N: usize, const M: usize, T: Scalar>(LinearKf<N, T>, Model<N, M, T>);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for Typed<N, M, T> {
    const NAME: &str = "typed-kalman linear";

    fn new(workload: &Workload<N, M, T>) -> Self {
        Self(LinearKf::new(SVector::zeros(), SMatrix::identity()), Model::new(workload))
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let Self(filter, Model { f, q, h, r }) = self;
        filter.predict(f, q);
        black_box(filter.update(h, z, r).unwrap());
    }

    #[inline(never)]
    fn step_with_variances(&mut self, z: &SVector<T, M>, q: &SVector<T, N>, r: &SVector<T, M>) {
        self.1.set_diagonals(q, r);
        self.step(z);
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.0.state(), *self.0.covariance())
    }
}

/// Its model holds the factors of Q and R.
pub struct TypedRoot<const N: usize, const M: usize, T: Scalar>(SqrtKf<N, T>, Model<N, M, T>);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for TypedRoot<N, M, T> {
    const NAME: &str = "typed-kalman square root";

    fn new(&Workload { f, h, q_root: q, r_root: r, .. }: &Workload<N, M, T>) -> Self {
        Self(SqrtKf::new(SVector::zeros(), SMatrix::identity()).unwrap(), Model { f, q, h, r })
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        let Self(filter, Model { f, q, h, r }) = self;
        filter.predict(f, q).unwrap();
        black_box(filter.update(h, z, r).unwrap());
    }

    #[inline(never)]
    fn step_with_variances(&mut self, z: &SVector<T, M>, q: &SVector<T, N>, r: &SVector<T, M>) {
        self.1.set_diagonals(&q.map(T::sqrt), &r.map(T::sqrt));
        self.step(z);
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.0.state(), self.0.covariance())
    }
}
