//! kfilter is on another release of nalgebra, so its matrices cross as arrays.

use condgauss::nalgebra::SVector;
use kfilter::kalman::{KalmanFilter, KalmanLinearNoInput, KalmanPredict, KalmanUpdate};
use kfilter::measurement::LinearMeasurement;
use simba::scalar::RealField;

use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

pub struct Kfilter<const N: usize, const M: usize, T: RealField> {
    filter: KalmanLinearNoInput<T, N>,
    measurement: LinearMeasurement<T, N, M>,
}

impl<const N: usize, const M: usize, T: Scalar + RealField> Filter<N, M, T> for Kfilter<N, M, T> {
    const NAME: &str = "kfilter";

    fn new(workload: &Workload<N, M, T>) -> Self {
        let (f, q, p) = (workload.f.data.0, workload.q().data.0, workload.prior().data.0);
        let (h, r, z) = (workload.h.data.0, workload.r().data.0, [T::zero(); M]);
        Self {
            filter: KalmanLinearNoInput::new(f.into(), q.into(), [T::zero(); N].into(), p.into()),
            measurement: LinearMeasurement::new(h.into(), r.into(), z.into()),
        }
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        self.filter.predict().unwrap();
        self.measurement.z = z.data.0.into();
        self.filter.update(&self.measurement).unwrap();
    }

    fn moments(&self) -> Moments<N, T> {
        (self.filter.state().data.0.into(), self.filter.covariance().data.0.into())
    }
}
