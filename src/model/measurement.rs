//! A reading together with its model.

use core::{array, fmt};

use nalgebra::{SMatrix, SVector};

use super::chart::unwrapped;
use super::fields::NOT_A_COMPONENT;
use super::parts::{each_angle, each_curved};
use super::probe::{Difference, Sampled};
use super::reading::Reading;
use super::sigma::linearise;
use super::{Gate, Manifold};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::number::hints::{rolled, zero_matrix};
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, all_finite, check_indices, entries, product};

/// A reading with `M` components of a state with `N`, for [`Gaussian::update`].
///
/// Most sensors need one of three constructors:
///
/// | The reading is | Constructor |
/// |---|---|
/// | Some components of the state | [`components`](Self::components) |
/// | A matrix times the state | [`linear`](Self::linear) |
/// | Any function of the state | [`automatic`](Self::automatic) |
///
/// [`extended`](Self::extended) takes your own Jacobian, and [`sigma_points`](Self::sigma_points) needs none. Any of the
/// options can follow a constructor. The noise covariance R may be correlated, singular or zero. A measurement borrows its parts, and nothing is
/// checked or computed until the update. `Kind` is always inferred.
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
pub struct Measurement<'a, const M: usize, const N: usize, T: Real = f64, Kind = Model<'a, M, N, T>>
{
    pub(crate) model: Kind,
    pub(super) value: SVector<T, M>,
    pub(crate) r: &'a Covariance<M, T>,
    pub(super) difference: Option<Difference<'a, M, T>>,
    /// Whether `present` was given. With an `Option`, the compiler would link the code for a mask in any case.
    pub(crate) is_masked: bool,
    pub(crate) present: [bool; M],
    pub(crate) gate: Option<&'a Gate<M, T>>,
    pub(crate) robust: Option<&'a Gate<M, T>>,
    pub(crate) held: &'a [usize],
}

#[derive(Clone, Copy)]
pub enum Model<'a, const M: usize, const N: usize, T> {
    Linear(&'a SMatrix<T, M, N>),
    Components([usize; M]),
    Extended(&'a SMatrix<T, M, N>),
    SigmaPoints(Sampled<'a, M, N, T>),
}

impl<'a, const M: usize, const N: usize, T: Real> Measurement<'a, M, N, T> {
    /// The reading z = H x + noise.
    pub fn linear(h: &'a SMatrix<T, M, N>, z: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self::new(Model::Linear(h), z, r)
    }

    /// A reading of the state's own components at `indices`, which must differ. For an [`ErrorState`](crate::ErrorState) they
    /// may be numbers and angles, and [`indices`](crate::ErrorState::indices) finds them by name.
    pub fn components(indices: [usize; M], z: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self::new(Model::Components(indices), z, r)
    }

    /// For an extended Kalman filter: the Jacobian of h at the mean, and the residual z − h(μ). For an
    /// [`ErrorState`](crate::ErrorState), the Jacobian is that of h(x ⊞ δ) by the error δ.
    #[doc(alias = "EKF")]
    pub fn extended(
        jacobian: &'a SMatrix<T, M, N>,
        residual: SVector<T, M>,
        r: &'a Covariance<M, T>,
    ) -> Self {
        Self::new(Model::Extended(jacobian), residual, r)
    }

    /// The reading z = h(x) + noise, with no Jacobian. It is evaluated as
    /// [`Motion::sigma_points`](crate::Motion::sigma_points) describes.
    #[doc(alias = "UKF", alias = "unscented")]
    pub fn sigma_points(
        h: &'a impl Fn(&SVector<T, N>) -> SVector<T, M>,
        z: SVector<T, M>,
        r: &'a Covariance<M, T>,
    ) -> Self {
        Self::new(Model::SigmaPoints(Sampled { f: h, sizes: &[] }), z, r)
    }
}

impl<'a, const M: usize, const N: usize, T: Real, Kind> Measurement<'a, M, N, T, Kind> {
    pub(super) fn new(model: Kind, value: SVector<T, M>, r: &'a Covariance<M, T>) -> Self {
        Self {
            model,
            value,
            r,
            difference: None,
            is_masked: false,
            present: [true; M],
            gate: None,
            robust: None,
            held: &[],
        }
    }

    /// Subtracts readings with `difference(a, b)` in place of a − b, as angles need. The residual
    /// of an [`extended`](Self::extended) or [`automatic`](Self::automatic) model is taken as
    /// `difference(residual, 0)`.
    pub fn difference(
        self,
        difference: &'a impl Fn(&SVector<T, M>, &SVector<T, M>) -> SVector<T, M>,
    ) -> Self {
        Self { difference: Some(difference), ..self }
    }

    /// Uses only the components that are `present`. The others' values and rows of the model are
    /// ignored, even NaN, and their noise is marginalised out.
    pub fn mask(self, present: [bool; M]) -> Self {
        Self { is_masked: true, present, ..self }
    }

    /// Rejects the reading, and leaves the state alone, if its NIS is beyond the gate's limit.
    pub fn gate(self, gate: &'a Gate<M, T>) -> Self {
        Self { gate: Some(gate), ..self }
    }

    /// Weakens the reading, in place of dropping it, if its NIS is beyond the limit. Its gain is then multiplied by
    /// the [weight](crate::Innovation::weight) limit/NIS, as if it had just enough noise to reach the limit.
    ///
    /// So a spike moves the state less the larger it is, yet readings that go on disagreeing win in the end, where a
    /// gate would lock them out. An outlier costs a second update. A wider [`gate`](Self::gate) still applies.
    pub fn robust(self, limits: &'a Gate<M, T>) -> Self {
        Self { robust: Some(limits), ..self }
    }

    /// Keeps the mean and covariance of the states at `indices` as they are (Schmidt's consider
    /// update). Their uncertainty still weighs on the reading, and their correlation with the other
    /// states is kept right. Adds O(MN²).
    pub fn holding(self, indices: &'a [usize]) -> Self {
        Self { held: indices, ..self }
    }

    #[inline(always)]
    fn minus(&self, predicted: &SVector<T, M>) -> SVector<T, M> {
        self.subtract(self.value, *predicted)
    }

    /// a − b as the options have it: by the caller's difference, and zero where a component is absent.
    #[inline(always)]
    pub(super) fn subtract(&self, a: SVector<T, M>, b: SVector<T, M>) -> SVector<T, M> {
        let (value, predicted) = (self.without_absent(a), self.without_absent(b));
        match self.difference {
            // The caller's difference could turn a corrupt reading into a plausible residual.
            Some(difference) if all_finite(entries(&value)) => difference(&value, &predicted),
            _ => value - predicted,
        }
    }

    #[inline(always)]
    pub(crate) fn without_absent(&self, x: SVector<T, M>) -> SVector<T, M> {
        if !self.is_masked {
            return x;
        }
        array::from_fn(|i| if self.present[i] { entries(&x)[i] } else { T::ZERO }).into()
    }

    /// The noise and the options, without the model and the reading.
    #[inline(always)]
    pub(crate) fn options(&self) -> Measurement<'a, M, N, T, ()> {
        self.with_model((), [T::ZERO; M].into())
    }

    /// The same noise and options, with another model and reading.
    #[inline(always)]
    pub(super) fn with_model<Other>(
        &self,
        model: Other,
        value: SVector<T, M>,
    ) -> Measurement<'a, M, N, T, Other> {
        let Self { r, difference, is_masked, present, gate, robust, held, .. } = *self;
        Measurement { model, value, r, difference, is_masked, present, gate, robust, held }
    }

    /// The same options on an extended model, whose residual has been through the difference.
    #[inline(always)]
    pub(crate) fn linearised<'r>(
        &'r self,
        jacobian: &'r SMatrix<T, M, N>,
        residual: SVector<T, M>,
    ) -> Measurement<'r, M, N, T> {
        Measurement { difference: None, ..self.with_model(Model::Extended(jacobian), residual) }
    }
}

impl<const M: usize, const N: usize, T: Real> Measurement<'_, M, N, T> {
    /// The same reading with other noise and another gate.
    #[inline(always)]
    pub(crate) fn with<'r>(
        &'r self,
        r: &'r Covariance<M, T>,
        gate: Option<&'r Gate<M, T>>,
    ) -> Measurement<'r, M, N, T> {
        Measurement { r, gate, ..*self }
    }

    /// The same reading for an estimate of type `S` with this `mean`. A reading of an angle is brought within half a turn
    /// of it, and a model that takes the state for a vector must not reach anything that is not.
    #[inline(always)]
    pub(crate) fn for_state<S: Manifold>(&self, mean: &[T; N]) -> Result<Self, Error> {
        let (mut reading, mut fault) = (*self, None);
        let is_present = |j: usize| self.present.get(j) == Some(&true);
        let reads = |i: usize| match &self.model {
            Model::Linear(h) => {
                (0..M).any(|j| is_present(j) && !h.as_slice().at(i * M + j).is_nil())
            }
            Model::Components(indices) => {
                indices.iter().enumerate().any(|(j, &index)| is_present(j) && index == i)
            }
            Model::Extended(_) => false,
            Model::SigmaPoints(_) => true,
        };
        let mut refuse = |component| {
            if reads(component) {
                fault.get_or_insert(Error::NotAVector { component });
            }
        };
        each_curved::<S>(&mut refuse);
        each_angle::<S>(|i| match &self.model {
            Model::Components(indices) => {
                for (z, _) in reading.value.data.0[0]
                    .iter_mut()
                    .zip(indices)
                    .filter(|&(_, &index)| index == i)
                {
                    *z = unwrapped(*z, mean.at(i));
                }
            }
            Model::Linear(_) if self.difference.is_none() => refuse(i),
            _ => {}
        });
        fault.map_or(Ok(reading), Err)
    }

    /// Hands `update` the `state`, and the linear reading that this comes to for it.
    // Inlined, so that the models and options that a caller does not use are not linked.
    #[inline(always)]
    pub(crate) fn reduce<R>(
        &self,
        state: &mut Gaussian<N, T>,
        is_trial: bool,
        update: impl FnOnce(&mut Gaussian<N, T>, &Reading<M, N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if let Some(&index) = self.held.iter().find(|&&index| index >= N) {
            let is_index = index != NOT_A_COMPONENT;
            return Err(if is_index {
                Error::IndexOutOfRange { index }
            } else {
                Error::NotAComponent
            });
        }
        let (mut fitted, mut picks) = (None, None);
        let (h, r, residual) = match &self.model {
            Model::Linear(h) => {
                (&h.data.0, self.r, self.difference.map(|_| self.minus(&product(h, state.mean()))))
            }
            Model::Components(indices) => {
                check_indices(indices, N)?;
                let picks = picks.insert(zero_matrix());
                each!(M, for j in 0..M => picks.as_flattened_mut().set(indices[j] * M + j, T::ONE));
                let picked = || indices.map(|index| entries(state.mean()).at(index)).into();
                (&*picks, self.r, self.difference.map(|_| self.minus(&picked())))
            }
            Model::Extended(h) => {
                let wrapped = self.difference.map(|_| self.minus(&SVector::from([T::ZERO; M])));
                (&h.data.0, self.r, wrapped.or(Some(self.value)))
            }
            &Model::SigmaPoints(Sampled { f, sizes }) => {
                let f = &|x: &SVector<T, N>| self.without_absent(f(x));
                let fitted =
                    &*linearise(state, Sampled { f, sizes }, self.difference, self.r, &mut fitted)?;
                let residual = fitted.residual(self.minus(&fitted.centre), self.r);
                (&fitted.slope.data.0, fitted.noise(self.r), Some(residual))
            }
        };
        let mut reading = Reading {
            h,
            value: *entries(&residual.unwrap_or(self.value)),
            is_residual: residual.is_some(),
            r: r.factor(),
            present: self.present,
            gate: self.gate,
            is_trial,
        };
        let mut masked = None;
        if self.is_masked && self.present.contains(&false) {
            let (h, r) = masked.insert((*reading.h, *reading.r));
            mask(&reading.present, h, &mut reading.value);
            r.isolate(reading.r, &reading.present)?;
            (reading.h, reading.r) = (h, r);
        }
        update(state, &reading)
    }
}

/// Zeroes the value and the row of H of each component that is absent.
#[cold]
#[inline(never)]
fn mask<const M: usize, T: Real>(present: &[bool; M], h: &mut [[T; M]], value: &mut [T; M]) {
    for (j, _) in rolled(present.iter().enumerate()).filter(|(_, is_present)| !**is_present) {
        value.set(j, T::ZERO);
        rolled(&mut *h).for_each(|column| column.set(j, T::ZERO));
    }
}

impl<const M: usize, const N: usize, T: Real, Kind> fmt::Debug for Measurement<'_, M, N, T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Measurement")
            .field("value", entries(&self.value))
            .field("r", self.r)
            .field("present", &self.present)
            .field("gate", &self.gate)
            .field("robust", &self.robust)
            .field("held", &self.held)
            .finish_non_exhaustive()
    }
}
