//! A reading together with its model.

use core::{array, fmt};

use nalgebra::{SMatrix, SVector};

use super::fuse::Reading;
use super::sigma::{Difference, Function, linearise};
use crate::arrays::{check_indices, entries, scaling, selection};
use crate::factor::{Factor, Whole, check_finite};
use crate::{Covariance, Error, Gate, Gaussian, Innovation, Real};

/// A reading with `M` components of a state with `N`, for [`Gaussian::update`].
///
/// One of four constructors gives the model, and any of the options can follow it. The noise
/// covariance R may be correlated, singular or zero. A measurement borrows its parts, and nothing is
/// checked or computed until the update.
///
/// ```
/// use condgauss::{Covariance, Gate, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
///
/// let mut state = Gaussian::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
/// let (r, gate) = (Covariance::from_variances(vector![1.0, 1.0])?, Gate::probability(0.99)?);
/// let half = Measurement::components([0, 1], vector![3.0, f64::NAN], &r).mask([true, false]);
/// assert!(state.update(&half.gate(&gate))?.is_accepted());
/// assert_eq!(state.mean(), &vector![2.0, 1.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Measurement<'a, const M: usize, const N: usize, T: Real = f64> {
    model: Model<'a, M, N, T>,
    value: SVector<T, M>,
    r: &'a Covariance<M, T>,
    difference: Option<Difference<'a, M, T>>,
    present: Option<[bool; M]>,
    gate: Option<&'a Gate<M, T>>,
    pub(super) held: &'a [usize],
}

#[derive(Clone, Copy)]
enum Model<'a, const M: usize, const N: usize, T> {
    Linear(&'a SMatrix<T, M, N>),
    Components([usize; M]),
    Extended(&'a SMatrix<T, M, N>),
    SigmaPoints(Function<'a, M, N, T>),
}

impl<'a, const M: usize, const N: usize, T: Real> Measurement<'a, M, N, T> {
    /// The reading z = H x + noise.
    pub fn linear(h: &'a SMatrix<T, M, N>, z: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self::new(Model::Linear(h), z, r)
    }

    /// A reading of the state's own components at `indices`, which must differ.
    pub fn components(indices: [usize; M], z: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self::new(Model::Components(indices), z, r)
    }

    /// For an extended Kalman filter: the Jacobian of h at the mean, and the residual z − h(μ).
    pub fn extended(
        jacobian: &'a SMatrix<T, M, N>,
        residual: SVector<T, M>,
        r: &'a Covariance<M, T>,
    ) -> Self {
        Self::new(Model::Extended(jacobian), residual, r)
    }

    /// The reading z = h(x) + noise, with no Jacobian. It is evaluated at 2N + 1 points or fewer, as
    /// [`Motion::sigma_points`](crate::Motion::sigma_points) describes.
    pub fn sigma_points(
        h: &'a impl Fn(&SVector<T, N>) -> SVector<T, M>,
        z: SVector<T, M>,
        r: &'a Covariance<M, T>,
    ) -> Self {
        Self::new(Model::SigmaPoints(h), z, r)
    }

    fn new(model: Model<'a, M, N, T>, value: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self { model, value, r, difference: None, present: None, gate: None, held: &[] }
    }

    /// Subtracts readings with `difference(a, b)` in place of a − b, as angles need. The residual
    /// of an [`extended`](Self::extended) model is taken as `difference(residual, 0)`.
    pub fn difference(
        self,
        difference: &'a impl Fn(&SVector<T, M>, &SVector<T, M>) -> SVector<T, M>,
    ) -> Self {
        Self { difference: Some(difference), ..self }
    }

    /// Uses only the components that are `present`. The others' values and rows of the model are
    /// ignored, even NaN, and their noise is marginalised out.
    pub fn mask(self, present: [bool; M]) -> Self {
        Self { present: Some(present), ..self }
    }

    /// Rejects the reading, and leaves the state alone, if its NIS is beyond the gate's limit.
    pub fn gate(self, gate: &'a Gate<M, T>) -> Self {
        Self { gate: Some(gate), ..self }
    }

    /// Keeps the mean and covariance of the states at `indices` as they are (Schmidt's consider
    /// update). Their uncertainty still weighs on the reading, and their correlation with the other
    /// states is kept right. Adds O(MN²).
    pub fn holding(self, indices: &'a [usize]) -> Self {
        Self { held: indices, ..self }
    }

    /// Hands `fuse` the linear reading that this comes to for `state`.
    #[inline(always)]
    pub(super) fn reduce(
        &self,
        state: &mut Gaussian<N, T>,
        fuse: impl FnOnce(&mut Gaussian<N, T>, &Reading<'_, M, N, T>) -> Result<Innovation<M, T>, Error>,
    ) -> Result<Innovation<M, T>, Error> {
        let (selected, fitted, masked);
        let (h, r, residual) = match self.model {
            Model::Linear(h) => (h, self.r, self.linear_residual(h, state)),
            Model::Components(indices) => {
                check_indices::<Whole<M>>(&indices, N)?;
                selected = selection::<Whole<M>, Whole<N>, T>(&indices).into();
                (&selected, self.r, self.linear_residual(&selected, state))
            }
            Model::Extended(h) => (h, self.r, Some(self.minus(&SVector::from([T::ZERO; M])))),
            Model::SigmaPoints(h) => {
                fitted = linearise(state, &|x| self.without_absent(h(x)), self.difference, self.r)?;
                (&fitted.slope, &fitted.noise, Some(fitted.residual(self.minus(&fitted.centre))))
            }
        };
        let (value, is_residual) = (residual.unwrap_or(self.value), residual.is_some());
        let present = self.present.filter(|present| present.contains(&false));
        let mut reading =
            Reading { h, value, is_residual, r, gate: self.gate, present, is_trial: false };

        // An absent component becomes noise that tells nothing, so the reading keeps its fast path.
        if let Some(present) = present {
            let one_if = |condition| if condition { T::ONE } else { T::ZERO };
            let filler = Factor::<Whole<M>, T>::diagonal(present.map(|present| one_if(!present)));
            let factor = filler.plus_image(&scaling(|i| one_if(present[i])), &r.factor)?;
            let h = h.data.0.map(|column| self.without_absent(column.into()).into());
            masked = (SMatrix::from(h), Covariance { factor });
            (reading.h, reading.r, reading.value) =
                (&masked.0, &masked.1, self.without_absent(value));
        }
        fuse(state, &reading)
    }

    /// `None` where the update can subtract for itself.
    #[inline(always)]
    fn linear_residual(
        &self,
        h: &SMatrix<T, M, N>,
        state: &Gaussian<N, T>,
    ) -> Option<SVector<T, M>> {
        self.difference.map(|_| self.minus(&(h * state.mean)))
    }

    #[inline(always)]
    fn minus(&self, predicted: &SVector<T, M>) -> SVector<T, M> {
        let (value, predicted) = (self.without_absent(self.value), self.without_absent(*predicted));
        match self.difference {
            // The caller's difference could turn a corrupt reading into a plausible residual.
            Some(difference) if check_finite(&value).is_ok() => difference(&value, &predicted),
            _ => value - predicted,
        }
    }

    #[inline(always)]
    fn without_absent(&self, x: SVector<T, M>) -> SVector<T, M> {
        let Some(present) = self.present else { return x };
        array::from_fn(|i| if present[i] { entries(&x)[i] } else { T::ZERO }).into()
    }
}

impl<const M: usize, const N: usize, T: Real> fmt::Debug for Measurement<'_, M, N, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Measurement")
            .field("value", entries(&self.value))
            .field("r", self.r)
            .field("present", &self.present)
            .field("gate", &self.gate)
            .field("held", &self.held)
            .finish_non_exhaustive()
    }
}
