use adskalman::{
    CovarianceUpdateMethod, ObservationModel, StateAndCovariance, TransitionModelLinearNoControl,
};
use condgauss::nalgebra::{Const, DimMin, SMatrix, SVector};

use super::{Filter, Moments};
use crate::{Scalar, workloads::Workload};

pub struct Adskalman<const N: usize, const M: usize, T: Scalar, const JOSEPH: bool> {
    state: StateAndCovariance<T, Const<N>>,
    model: Model<N, M, T>,
}

struct Model<const N: usize, const M: usize, T: Scalar> {
    f: SMatrix<T, N, N>,
    ft: SMatrix<T, N, N>,
    q: SMatrix<T, N, N>,
    h: SMatrix<T, M, N>,
    ht: SMatrix<T, N, M>,
    r: SMatrix<T, M, M>,
}

impl<const N: usize, const M: usize, T: Scalar> TransitionModelLinearNoControl<T, Const<N>>
    for Model<N, M, T>
{
    fn F(&self) -> &SMatrix<T, N, N> {
        &self.f
    }

    fn FT(&self) -> &SMatrix<T, N, N> {
        &self.ft
    }

    fn Q(&self) -> &SMatrix<T, N, N> {
        &self.q
    }
}

impl<const N: usize, const M: usize, T: Scalar> ObservationModel<T, Const<N>, Const<M>>
    for Model<N, M, T>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &SMatrix<T, M, N> {
        &self.h
    }

    fn HT(&self) -> &SMatrix<T, N, M> {
        &self.ht
    }

    fn R(&self) -> &SMatrix<T, M, M> {
        &self.r
    }
}

impl<const N: usize, const M: usize, T: Scalar, const JOSEPH: bool> Filter<N, M, T>
    for Adskalman<N, M, T, JOSEPH>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    const NAME: &str = if JOSEPH { "adskalman Joseph" } else { "adskalman optimal" };

    fn new(workload @ &Workload { f, h, .. }: &Workload<N, M, T>) -> Self {
        let (x, p) = (SVector::<T, N>::zeros(), workload.prior());
        let (q, r) = (workload.q(), workload.r());
        let model = Model { f, ft: f.transpose(), q, h, ht: h.transpose(), r };
        Self { state: StateAndCovariance::<T, Const<N>>::new(x, p), model }
    }

    #[inline(never)]
    fn step(&mut self, z: &SVector<T, M>) {
        use CovarianceUpdateMethod::{JosephForm, OptimalKalman};
        let form = if JOSEPH { JosephForm } else { OptimalKalman };
        let prior =
            TransitionModelLinearNoControl::<T, Const<N>>::predict(&self.model, &self.state);
        let posterior =
            ObservationModel::<T, Const<N>, Const<M>>::update(&self.model, &prior, z, form);
        self.state = posterior.unwrap();
    }

    fn moments(&self) -> Moments<N, T> {
        (*self.state.state(), *self.state.covariance())
    }
}
