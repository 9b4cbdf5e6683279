use condgauss::nalgebra::SVector;
use condgauss::{ConstantGain, Covariance, steady_state};

use super::{Condgauss, Filter, Moments};
use crate::{Scalar, workloads::Workload};

pub struct Steady<const N: usize, const M: usize, T: Scalar>(
    ConstantGain<N, M, T>,
    Covariance<N, T>,
);

impl<const N: usize, const M: usize, T: Scalar> Filter<N, M, T> for Steady<N, M, T> {
    const NAME: &str = "condgauss constant gain";

    fn new(workload: &Workload<N, M, T>) -> Self {
        let Condgauss { state, f, q, h, r } = Condgauss::<N, M, T>::new(workload);
        let joint = steady_state(&f, &q, &h, &r).unwrap();
        Self(
            ConstantGain::new(*state.mean(), &f, &h, &joint.gain()).unwrap(),
            *joint.schur_complement(),
        )
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        self.0.predict().and(self.0.update(z)).unwrap();
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.0.mean(), self.1.matrix())
    }
}
