//! One step of a state's dynamics.

use core::fmt;

use nalgebra::{SMatrix, SVector};

use super::sigma::{Difference, Function, linearise};
use crate::arrays::entries;
use crate::factor::check_finite;
use crate::{Covariance, Error, Gaussian, Real};

/// How a state with `N` components moves in one step, for [`Gaussian::advance`].
///
/// Noise of covariance Q is added after the move; for noise that enters through a matrix G, give
/// [`q.through(&g)`](Covariance::through). Nothing is checked or computed until the step.
///
/// ```
/// use condgauss::{Covariance, Gaussian, Motion, nalgebra::{self, matrix, vector}};
///
/// // Position and velocity, under a known acceleration of 2 for one second.
/// let mut state = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 0.0; 0.0, 1.0])?;
/// let (f, g) = (matrix![1.0, 1.0; 0.0, 1.0], matrix![0.5; 1.0]);
/// let q = Covariance::from_std_devs(vector![0.1])?.through(&g)?;
/// state.advance(&Motion::extended(&f, f * state.mean() + g * 2.0, &q))?;
/// assert_eq!(state.mean(), &vector![2.0, 3.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Motion<'a, const N: usize, T: Real = f64> {
    model: Model<'a, N, T>,
    q: &'a Covariance<N, T>,
    difference: Option<Difference<'a, N, T>>,
}

#[derive(Clone, Copy)]
enum Model<'a, const N: usize, T> {
    Linear(&'a SMatrix<T, N, N>),
    Extended(&'a SMatrix<T, N, N>, SVector<T, N>),
    SigmaPoints(Function<'a, N, N, T>),
}

impl<'a, const N: usize, T: Real> Motion<'a, N, T> {
    /// x ← F x + noise.
    pub fn linear(f: &'a SMatrix<T, N, N>, q: &'a Covariance<N, T>) -> Self {
        Self { model: Model::Linear(f), q, difference: None }
    }

    /// For an extended Kalman filter or a control input: the Jacobian at the old mean, and the new
    /// mean.
    pub fn extended(
        jacobian: &'a SMatrix<T, N, N>,
        mean: SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::Extended(jacobian, mean), q, difference: None }
    }

    /// x ← f(x) + noise, with no Jacobian. On a linear `f` it gives the linear result.
    ///
    /// At rank k, `f` is evaluated at the mean and at ±√(k + κ) times each column of U√D, with
    /// κ = max(3 − k, 1). The weights, κ/(k + κ) and 1/(2(k + κ)), are all positive. Each component
    /// that varies only with others is probed at two more points, off the support, which carry no
    /// weight.
    pub fn sigma_points(
        f: &'a impl Fn(&SVector<T, N>) -> SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::SigmaPoints(f), q, difference: None }
    }

    /// Subtracts the images of sigma points with `difference(a, b)` in place of a − b. It is needed
    /// where `f` wraps an angle. The other models subtract nothing.
    pub fn difference(
        self,
        difference: &'a impl Fn(&SVector<T, N>, &SVector<T, N>) -> SVector<T, N>,
    ) -> Self {
        Self { difference: Some(difference), ..self }
    }

    /// Hands `step` the new mean, unless it is Fμ, and the F and Q that this comes to for `state`.
    #[inline(always)]
    pub(super) fn reduce<V>(
        &self,
        state: &mut Gaussian<N, T>,
        step: impl FnOnce(
            &mut Gaussian<N, T>,
            Option<&[T; N]>,
            &SMatrix<T, N, N>,
            &Covariance<N, T>,
        ) -> Result<V, Error>,
    ) -> Result<V, Error> {
        let (fitted, mean);
        let (mean, f, q) = match &self.model {
            Model::Linear(f) => (None, *f, self.q),
            Model::Extended(f, mean) => {
                check_finite(mean)?;
                (Some(entries(mean)), *f, self.q)
            }
            Model::SigmaPoints(f) => {
                fitted = linearise(state, *f, self.difference, self.q)?;
                mean = fitted.centre + fitted.bias;
                (Some(entries(&mean)), &fitted.slope, &fitted.noise)
            }
        };
        step(state, mean, f, q)
    }
}

impl<const N: usize, T: Real> fmt::Debug for Motion<'_, N, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Motion").field("q", self.q).finish_non_exhaustive()
    }
}
