//! One step of a state's dynamics.

use core::fmt;

use nalgebra::{SMatrix, SVector};

use super::probe::{Difference, Function};
use super::sigma::{Linearised, linearise};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::number::{Real, Scalar, check_overflow, entries, product};

/// How a state with `N` components moves in one step, for [`Gaussian::advance`].
///
/// Noise of covariance Q is added after the move; for noise that enters through a matrix G, give
/// [`q.through(&g)`](Covariance::through). Nothing is checked or computed until the step. `Kind` is
/// always inferred.
///
/// ```
/// use condgauss::{Covariance, Gaussian, Motion, nalgebra::{self, matrix, vector}};
///
/// // Position and velocity, under a known acceleration of 2 for one second.
/// let mut state = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 0.0; 0.0, 1.0])?;
/// let (f, g) = (matrix![1.0, 1.0; 0.0, 1.0], matrix![0.5; 1.0]);
/// let q = Covariance::from_std_devs(vector![0.1])?.through(&g)?;
/// state.advance(&Motion::controlled(&f, &g, &vector![2.0], &q))?;
/// assert_eq!(state.mean(), &vector![2.0, 3.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Motion<'a, const N: usize, T: Real = f64, Kind = Model<'a, N, T>> {
    pub(super) model: Kind,
    pub(super) q: &'a Covariance<N, T>,
    pub(super) difference: Option<Difference<'a, N, T>>,
}

/// The kinds of [`Motion`] that can move a state of type `S`. For a [`Gaussian`] that is its vector, and all
/// can. For an [`ErrorState`](crate::ErrorState) they are the [`automatic`](Motion::automatic) ones.
pub trait Dynamics<S, const N: usize, T: Real>: Sized {
    /// Holds what `reduce` works out.
    #[doc(hidden)]
    type Room;

    /// The linear step that the motion comes to. It also moves the rotations of the `state`.
    #[doc(hidden)]
    fn reduce<'r>(
        motion: &'r Motion<'_, N, T, Self>,
        gaussian: &Gaussian<N, T>,
        state: &mut S,
        room: &'r mut Option<Self::Room>,
    ) -> Result<Step<'r, N, T>, Error>;
}

#[derive(Clone, Copy)]
pub enum Model<'a, const N: usize, T> {
    Linear(&'a SMatrix<T, N, N>),
    Controlled(&'a SMatrix<T, N, N>, SVector<T, N>),
    Extended(&'a SMatrix<T, N, N>, SVector<T, N>),
    Incremental(&'a SMatrix<T, N, N>, SVector<T, N>),
    SigmaPoints { f: Function<'a, N, N, T>, is_change: bool },
}

/// Where a step takes the mean.
#[derive(Clone, Copy)]
pub enum NewMean<'a, const N: usize, T> {
    /// Fμ.
    Linear,
    /// Fμ plus this.
    Pushed(&'a [T; N]),
    /// μ plus this.
    Changed(&'a [T; N]),
    Given(&'a [T; N]),
    /// The first, plus the second, which its rounding has lost.
    Rounded(&'a [[T; N]; 2]),
    Kept,
}

/// The new mean, F and Q.
pub type Step<'a, const N: usize, T> =
    (NewMean<'a, N, T>, &'a SMatrix<T, N, N>, &'a Covariance<N, T>);

impl<'a, const N: usize, T: Real> Motion<'a, N, T> {
    /// x ← F x + noise.
    pub fn linear(f: &'a SMatrix<T, N, N>, q: &'a Covariance<N, T>) -> Self {
        Self { model: Model::Linear(f), q, difference: None }
    }

    /// x ← F x + B u + noise, for a known input u.
    pub fn controlled<const K: usize>(
        f: &'a SMatrix<T, N, N>,
        b: &SMatrix<T, N, K>,
        u: &SVector<T, K>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::Controlled(f, product(b, u)), q, difference: None }
    }

    /// For an extended Kalman filter: the Jacobian of the motion at the old mean,
    /// and the `change` of the mean.
    ///
    /// A change far below the mean's last digit still adds up, as it does in a linear motion. In `f32`, a
    /// position of 5 km moves by 0.2 mm a step, where `position + velocity * dt` would stand still.
    pub fn incremental(
        jacobian: &'a SMatrix<T, N, N>,
        change: SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::Incremental(jacobian, change), q, difference: None }
    }

    /// As [`incremental`](Self::incremental), with the new mean itself. Use it where that does not
    /// follow from the old one by a small step.
    #[doc(alias = "EKF")]
    pub fn extended(
        jacobian: &'a SMatrix<T, N, N>,
        mean: SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::Extended(jacobian, mean), q, difference: None }
    }

    /// x ← f(x) + noise, with no Jacobian. On a linear `f` it gives the linear result.
    ///
    /// `f` is evaluated at the mean, and at ±√3 times each column of U√D. That gives the mean and the
    /// variance of a square exactly, however many other states there are. A component that varies only
    /// with others is probed too, off the support. So is a wider range, where an output is so large that
    /// its rounding would hide a slope: `f` may return NaN there, and the wider slope counts only if the
    /// narrow one bears it out.
    #[doc(alias = "UKF", alias = "unscented")]
    pub fn sigma_points(
        f: &'a impl Fn(&SVector<T, N>) -> SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::SigmaPoints { f, is_change: false }, q, difference: None }
    }

    /// x ← x + `change`(x) + noise, with no Jacobian: [`sigma_points`](Self::sigma_points) for a motion
    /// in small steps, which then add up as in [`incremental`](Self::incremental).
    pub fn incremental_sigma_points(
        change: &'a impl Fn(&SVector<T, N>) -> SVector<T, N>,
        q: &'a Covariance<N, T>,
    ) -> Self {
        Self { model: Model::SigmaPoints { f: change, is_change: true }, q, difference: None }
    }
}

impl<'a, const N: usize, T: Real, Kind> Motion<'a, N, T, Kind> {
    /// Subtracts the images of sigma points with `difference(a, b)` in place of a − b. It is needed
    /// where `f` wraps an angle, which may be of any width. The other models subtract nothing.
    pub fn difference(
        self,
        difference: &'a impl Fn(&SVector<T, N>, &SVector<T, N>) -> SVector<T, N>,
    ) -> Self {
        Self { difference: Some(difference), ..self }
    }
}

impl<const N: usize, T: Real> Dynamics<SVector<T, N>, N, T> for Model<'_, N, T> {
    type Room = Linearised<N, N, T>;

    // Inlined, so that the models that a caller does not use are not linked.
    #[inline(always)]
    fn reduce<'r>(
        Motion { model, q, difference }: &'r Motion<'_, N, T, Self>,
        state: &Gaussian<N, T>,
        _: &mut SVector<T, N>,
        fitted: &'r mut Option<Self::Room>,
    ) -> Result<Step<'r, N, T>, Error> {
        Ok(match model {
            Model::Linear(f) => (NewMean::Linear, f, q),
            Model::Controlled(f, push) => (NewMean::Pushed(entries(push)), f, q),
            Model::Extended(f, mean) => (NewMean::Given(entries(mean)), f, q),
            Model::Incremental(f, change) => (NewMean::Changed(entries(change)), f, q),
            &Model::SigmaPoints { f, is_change } => {
                let fitted = linearise(state, f, *difference, q, fitted)?;
                fitted.centre += fitted.bias;
                check_overflow(entries(&fitted.centre))?;
                if is_change {
                    (0..N).for_each(|i| fitted.slope.data.0[i][i] += T::ONE);
                }
                let mean = if is_change { NewMean::Changed } else { NewMean::Given };
                (mean(entries(&fitted.centre)), &fitted.slope, fitted.noise(q))
            }
        })
    }
}

impl<const N: usize, T: Real, Kind> fmt::Debug for Motion<'_, N, T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Motion").field("q", self.q).finish_non_exhaustive()
    }
}
