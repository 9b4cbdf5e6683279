//! minikalman works on buffers that its caller owns, row by row. Its filter is only a view of them.

use condgauss::nalgebra::{SMatrix, SVector};
use minikalman::buffers::types::*;
use minikalman::matrix::MatrixDataType;
use minikalman::regular::{RegularKalmanBuilder, RegularObservationBuilder};

use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

/// Each matrix is stored transposed, since nalgebra's are by columns.
pub struct Minikalman<const N: usize, const M: usize, T> {
    /// F, P, Q, and two temporaries.
    square: [SMatrix<T, N, N>; 5],
    /// x, and its prediction.
    states: [SVector<T, N>; 2],
    /// H, K, and two temporaries.
    oblong: [SMatrix<T, N, M>; 4],
    /// R, S, and its inverse.
    noise: [SMatrix<T, M, M>; 3],
    /// z, and the innovation.
    readings: [SVector<T, M>; 2],
}

impl<const N: usize, const M: usize, T: Scalar + MatrixDataType> Filter<N, M, T>
    for Minikalman<N, M, T>
{
    const NAME: &str = "minikalman";

    fn new(workload: &Workload<N, M, T>) -> Self {
        let zeros = SMatrix::zeros();
        Self {
            square: [workload.f.transpose(), workload.prior(), workload.q(), zeros, zeros],
            states: [SVector::zeros(); 2],
            oblong: [workload.h.transpose(); 4],
            noise: [workload.r(); 3],
            readings: [SVector::zeros(); 2],
        }
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        self.readings[0] = *z;
        let [f, p, q, fp, khp] = self.square.each_mut().map(|matrix| matrix.as_mut_slice());
        let [x, predicted] = self.states.each_mut().map(|vector| vector.as_mut_slice());
        let [h, k, hp, pht] = self.oblong.each_mut().map(|matrix| matrix.as_mut_slice());
        let [r, s, inverse] = self.noise.each_mut().map(|matrix| matrix.as_mut_slice());
        let [z, y] = self.readings.each_mut().map(|vector| vector.as_mut_slice());
        let mut filter = RegularKalmanBuilder::new::<N, T>(
            StateTransitionMatrixMutBuffer::from(f),
            StateVectorBuffer::from(x),
            EstimateCovarianceMatrixBuffer::from(p),
            DirectProcessNoiseCovarianceMatrixMutBuffer::from(q),
            PredictedStateEstimateVectorBuffer::from(predicted),
            TemporaryStateMatrixBuffer::from(fp),
        );
        let mut observation = RegularObservationBuilder::new::<N, M, T>(
            ObservationMatrixMutBuffer::from(h),
            MeasurementVectorBuffer::from(z),
            MeasurementNoiseCovarianceMatrixBuffer::from(r),
            InnovationVectorBuffer::from(y),
            InnovationCovarianceMatrixBuffer::from(s),
            KalmanGainMatrixBuffer::from(k),
            TemporaryResidualCovarianceInvertedMatrixBuffer::from(inverse),
            TemporaryHPMatrixBuffer::from(hp),
            TemporaryPHTMatrixBuffer::from(pht),
            TemporaryKHPMatrixBuffer::from(khp),
        );
        filter.predict();
        filter.correct(&mut observation);
    }

    fn moments(&self) -> Moments<N, T> {
        (self.states[0], self.square[1].transpose())
    }
}
