//! Each crate, used as its documentation shows. Whatever can be built once is built in `new`.

use core::hint::black_box;

use adskalman::{
    CovarianceUpdateMethod, ObservationModel, StateAndCovariance, TransitionModelLinearNoControl,
};
use condgauss::nalgebra::{Const, DimMin, SMatrix, SVector};
use condgauss::{Covariance, Gaussian, Measurement};
use kfilter::kalman::{Kalman1MLinearNoInput, KalmanFilter, KalmanPredict};

use crate::workloads::{Q, R, Workload};

pub trait Filter<const N: usize, const M: usize> {
    const NAME: &str;

    fn new(workload: &Workload<N, M>) -> Self;
    /// One prediction and one update.
    fn step(&mut self, z: [f32; M]);
    fn moments(&self) -> (SVector<f32, N>, SMatrix<f32, N, N>);
}

/// With `EXACT`, the first component of the reading has no noise, which is the slow path.
pub struct Condgauss<const N: usize, const M: usize, const EXACT: bool> {
    state: Gaussian<N, f32>,
    f: SMatrix<f32, N, N>,
    q: Covariance<N, f32>,
    h: SMatrix<f32, M, N>,
    r: Covariance<M, f32>,
}

impl<const N: usize, const M: usize, const EXACT: bool> Filter<N, M> for Condgauss<N, M, EXACT> {
    const NAME: &str = if EXACT { "condgauss exact" } else { "condgauss" };

    fn new(&Workload { f, h, .. }: &Workload<N, M>) -> Self {
        let state = Gaussian::new(SVector::zeros(), SMatrix::identity()).unwrap();
        let q = Covariance::from_variances(SVector::repeat(Q)).unwrap();
        let r = SVector::from_fn(|i, _| if EXACT && i == 0 { 0.0 } else { R });
        let r = Covariance::from_variances(r).unwrap();
        Self { state, f, q, h, r }
    }

    #[inline(never)]
    fn step(&mut self, z: [f32; M]) {
        self.state.predict(&self.f, &self.q).unwrap();
        // The report is kept, so the compiler cannot drop the work that goes into it.
        let report = self.state.update(&Measurement::linear(&self.h, z.into(), &self.r));
        assert!(black_box(&report).is_ok());
    }

    fn moments(&self) -> (SVector<f32, N>, SMatrix<f32, N, N>) {
        (*self.state.mean(), self.state.covariance().matrix())
    }
}

pub struct Adskalman<const N: usize, const M: usize, const JOSEPH: bool> {
    state: StateAndCovariance<f32, Const<N>>,
    model: Model<N, M>,
}

struct Model<const N: usize, const M: usize> {
    f: SMatrix<f32, N, N>,
    ft: SMatrix<f32, N, N>,
    q: SMatrix<f32, N, N>,
    h: SMatrix<f32, M, N>,
    ht: SMatrix<f32, N, M>,
    r: SMatrix<f32, M, M>,
}

impl<const N: usize, const M: usize> TransitionModelLinearNoControl<f32, Const<N>> for Model<N, M> {
    fn F(&self) -> &SMatrix<f32, N, N> {
        &self.f
    }

    fn FT(&self) -> &SMatrix<f32, N, N> {
        &self.ft
    }

    fn Q(&self) -> &SMatrix<f32, N, N> {
        &self.q
    }
}

impl<const N: usize, const M: usize> ObservationModel<f32, Const<N>, Const<M>> for Model<N, M>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    fn H(&self) -> &SMatrix<f32, M, N> {
        &self.h
    }

    fn HT(&self) -> &SMatrix<f32, N, M> {
        &self.ht
    }

    fn R(&self) -> &SMatrix<f32, M, M> {
        &self.r
    }
}

impl<const N: usize, const M: usize, const JOSEPH: bool> Filter<N, M> for Adskalman<N, M, JOSEPH>
where
    Const<M>: DimMin<Const<M>, Output = Const<M>>,
{
    const NAME: &str = if JOSEPH { "adskalman Joseph" } else { "adskalman optimal" };

    fn new(&Workload { f, h, .. }: &Workload<N, M>) -> Self {
        let (p, r) = (SMatrix::<f32, N, N>::identity(), SMatrix::<f32, M, M>::identity() * R);
        Self {
            state: StateAndCovariance::<f32, Const<N>>::new(SVector::<f32, N>::zeros(), p),
            model: Model { f, ft: f.transpose(), q: p * Q, h, ht: h.transpose(), r },
        }
    }

    #[inline(never)]
    fn step(&mut self, z: [f32; M]) {
        use CovarianceUpdateMethod::{JosephForm, OptimalKalman};
        let form = if JOSEPH { JosephForm } else { OptimalKalman };
        let prior =
            TransitionModelLinearNoControl::<f32, Const<N>>::predict(&self.model, &self.state);
        let posterior = ObservationModel::<f32, Const<N>, Const<M>>::update(
            &self.model,
            &prior,
            &z.into(),
            form,
        );
        self.state = posterior.unwrap();
    }

    fn moments(&self) -> (SVector<f32, N>, SMatrix<f32, N, N>) {
        (*self.state.state(), *self.state.covariance())
    }
}

/// kfilter is on another release of nalgebra, so its matrices cross as arrays.
pub struct Kfilter<const N: usize, const M: usize>(Kalman1MLinearNoInput<f32, N, M>);

impl<const N: usize, const M: usize> Filter<N, M> for Kfilter<N, M> {
    const NAME: &str = "kfilter";

    fn new(Workload { f, h, .. }: &Workload<N, M>) -> Self {
        let p = SMatrix::<f32, N, N>::identity();
        let r = SMatrix::<f32, M, M>::identity() * R;
        let mut filter = Kalman1MLinearNoInput::new(
            f.data.0.into(),
            (p * Q).data.0.into(),
            h.data.0.into(),
            r.data.0.into(),
            [0.0; N].into(),
        );
        *filter.covariance_mut() = p.data.0.into();
        Self(filter)
    }

    #[inline(never)]
    fn step(&mut self, z: [f32; M]) {
        self.0.predict().unwrap();
        self.0.update(z.into()).unwrap();
    }

    fn moments(&self) -> (SVector<f32, N>, SMatrix<f32, N, N>) {
        (self.0.state().data.0.into(), self.0.covariance().data.0.into())
    }
}
