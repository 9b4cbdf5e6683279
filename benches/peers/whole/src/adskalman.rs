//! Models for adskalman, which has no gate, mask, held states or cap.

use adskalman::{
    CovarianceUpdateMethod, ObservationModel, StateAndCovariance, TransitionModelLinearNoControl,
};
use condgauss::nalgebra::{Const, DimMin};

use crate::{Matrix, sure};

pub type State<const N: usize> = StateAndCovariance<f32, Const<N>>;

/// F and Q, or H and R.
pub struct Model<const M: usize, const N: usize>(Matrix<M, N>, Matrix<N, M>, Matrix<M, M>);

impl<const M: usize, const N: usize> Model<M, N> {
    pub fn new(matrix: Matrix<M, N>, noise: Matrix<M, M>) -> Self {
        Self(matrix, matrix.transpose(), noise)
    }

    pub fn fuse(&self, state: &mut State<N>, z: Matrix<M, 1>)
    where
        Const<M>: DimMin<Const<M>, Output = Const<M>>,
    {
        // Clippy 1.95 crashes if `&z` is written in the call.
        let (update, z) = (<Self as ObservationModel<f32, Const<N>, Const<M>>>::update, &z);
        *state = sure(update(self, state, z, CovarianceUpdateMethod::OptimalKalman));
    }
}

impl<const N: usize> TransitionModelLinearNoControl<f32, Const<N>> for Model<N, N> {
    fn F(&self) -> &Matrix<N, N> {
        &self.0
    }
    fn FT(&self) -> &Matrix<N, N> {
        &self.1
    }
    fn Q(&self) -> &Matrix<N, N> {
        &self.2
    }
}

impl<const M: usize, const N: usize> ObservationModel<f32, Const<N>, Const<M>> for Model<M, N>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &Matrix<M, N> {
        &self.0
    }
    fn HT(&self) -> &Matrix<N, M> {
        &self.1
    }
    fn R(&self) -> &Matrix<M, M> {
        &self.2
    }
}
