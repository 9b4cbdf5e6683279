//! One step of a state's dynamics.

use core::fmt;

use nalgebra::{SMatrix, SVector};

use super::probe::{Difference, Function};
use super::process_noise::ProcessNoise;
use super::sigma::linearise;
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::Noise;
use crate::number::{Real, Scalar, check_overflow, entries, product};

/// How a state with `N` components moves in one step, for [`Gaussian::advance`].
///
/// A constructor gives the model and the covariance Q of the noise, which is added after the move. For noise that
/// enters through a matrix G, add [`through`](Self::through), and for a density, [`over`](Self::over). Neither builds a
/// covariance of N components. Nothing is checked or computed until the step.
///
/// `Kind` is always inferred. So is `Q`, the number of components of the noise, which a step needs to be `N`.
///
/// ```
/// use condgauss::{Covariance, Gaussian, Motion, nalgebra::{self, matrix, vector}};
///
/// // Position and velocity, for one second under a measured acceleration of 2 ± 2.
/// let mut state = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 0.0; 0.0, 1.0])?;
/// let (f, g) = (matrix![1.0, 1.0; 0.0, 1.0], matrix![0.5; 1.0]);
/// let noise = Covariance::from_std_devs(vector![2.0])?;
/// state.advance(&Motion::controlled(&f, &g, &vector![2.0], &noise).through(&g))?;
/// approx::assert_relative_eq!(state, Gaussian::new(vector![2.0, 3.0], matrix![3.0, 3.0; 3.0, 5.0])?);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Motion<'a, const N: usize, T: Real = f64, Kind = Model<'a, N, T>, const Q: usize = N> {
    pub(super) model: Kind,
    pub(super) noise: ProcessNoise<'a, N, Q, T>,
    pub(super) difference: Option<Difference<'a, N, T>>,
}

/// The kinds of [`Motion`] that can move a state of type `S`. For a [`Gaussian`] that is its vector, and all
/// can. For an [`ErrorState`](crate::ErrorState) they are the [`automatic`](Motion::automatic) ones.
pub trait Dynamics<S, const N: usize, T: Real>: Sized {
    /// Hands `then` the `gaussian` and the linear step that the motion comes to. It also moves the rotations of the
    /// `state`.
    #[doc(hidden)]
    fn reduce<R>(
        motion: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut S,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error>;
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

/// The linear step to which every motion is reduced.
#[derive(Clone, Copy)]
pub struct Step<'a, const N: usize, T: Real> {
    pub mean: NewMean<'a, N, T>,
    /// F, by columns.
    pub f: &'a [[T; N]; N],
    pub noise: Noise<'a, N, T>,
}

impl<'a, const N: usize, const Q: usize, T: Real> Motion<'a, N, T, Model<'a, N, T>, Q> {
    /// x ← F x + noise.
    pub fn linear(f: &'a SMatrix<T, N, N>, q: &'a Covariance<Q, T>) -> Self {
        Self::new(Model::Linear(f), q)
    }

    /// x ← F x + B u + noise, for a known input u.
    pub fn controlled<const K: usize>(
        f: &'a SMatrix<T, N, N>,
        b: &SMatrix<T, N, K>,
        u: &SVector<T, K>,
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::Controlled(f, product(b, u)), q)
    }

    /// For an extended Kalman filter: the Jacobian of the motion at the old mean,
    /// and the `change` of the mean.
    ///
    /// A change far below the mean's last digit still adds up, as it does in a linear motion. In `f32`, a
    /// position of 5 km moves by 0.2 mm a step, where `position + velocity * dt` would stand still.
    pub fn incremental(
        jacobian: &'a SMatrix<T, N, N>,
        change: SVector<T, N>,
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::Incremental(jacobian, change), q)
    }

    /// As [`incremental`](Self::incremental), with the new mean itself. Use it where that does not
    /// follow from the old one by a small step.
    #[doc(alias = "EKF")]
    pub fn extended(
        jacobian: &'a SMatrix<T, N, N>,
        mean: SVector<T, N>,
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::Extended(jacobian, mean), q)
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
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::SigmaPoints { f, is_change: false }, q)
    }

    /// x ← x + `change`(x) + noise, with no Jacobian: [`sigma_points`](Self::sigma_points) for a motion
    /// in small steps, which then add up as in [`incremental`](Self::incremental).
    pub fn incremental_sigma_points(
        change: &'a impl Fn(&SVector<T, N>) -> SVector<T, N>,
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::SigmaPoints { f: change, is_change: true }, q)
    }
}

impl<'a, const N: usize, const Q: usize, T: Real, Kind> Motion<'a, N, T, Kind, Q> {
    pub(super) fn new(model: Kind, q: &'a Covariance<Q, T>) -> Self {
        Self { model, noise: ProcessNoise::new(q), difference: None }
    }

    /// Lets the noise enter through the matrix G, so that the step adds G Q Gᵀ. The covariance that the constructor
    /// was given then has one component for each column of G. Zeros in G are skipped.
    ///
    /// A G that is not finite makes the step [`Error::NotFinite`], with its row. A motion has one G, and a second
    /// makes it [`Error::SecondNoiseMatrix`].
    #[inline(always)]
    pub fn through(self, g: &'a SMatrix<T, N, Q>) -> Motion<'a, N, T, Kind> {
        Motion { model: self.model, noise: self.noise.through(g), difference: self.difference }
    }

    /// Takes the covariance that the constructor was given as a density, so that the step adds `dt` times as much.
    ///
    /// That suits white noise over a step that is short beside the dynamics; [`discretise`](crate::discretise) is exact
    /// for any step. The noise of a [`driven`](Motion::driven) motion's input belongs to one sample, and is not
    /// multiplied. A negative or infinite `dt` makes the step [`Error::InvalidTimeStep`].
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, Motion, nalgebra::{self, matrix, vector}};
    ///
    /// // A bias whose variance grows by 4 each second.
    /// let (mut bias, density) = (Gaussian::new(vector![0.0], matrix![1.0])?, Covariance::isotropic(4.0)?);
    /// bias.advance(&Motion::linear(&matrix![1.0], &density).over(0.5))?;
    /// assert_eq!(bias.covariance().variances(), vector![3.0]);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn over(self, dt: T) -> Self {
        Self { noise: self.noise.over(dt), ..self }
    }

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
    // Inlined, so that the models that a caller does not use are not linked.
    #[inline(always)]
    fn reduce<R>(
        Motion { model, noise, difference }: &Motion<'_, N, T, Self>,
        state: &mut Gaussian<N, T>,
        _: &mut SVector<T, N>,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (mut noise, mut given, mut fitted) = (*noise, None, None);
        let (mean, f) = match model {
            Model::Linear(f) => (NewMean::Linear, *f),
            Model::Controlled(f, push) => (NewMean::Pushed(entries(push)), *f),
            Model::Extended(f, mean) => (NewMean::Given(entries(mean)), *f),
            Model::Incremental(f, change) => (NewMean::Changed(entries(change)), *f),
            &Model::SigmaPoints { f, is_change } => {
                // The curvature of f counts as further noise, so here the noise is needed as a covariance.
                let q = noise.covariance(&mut given)?;
                let fitted = linearise(state, f, *difference, q, &mut fitted)?;
                fitted.centre += fitted.bias;
                check_overflow(entries(&fitted.centre))?;
                if is_change {
                    (0..N).for_each(|i| fitted.slope.data.0[i][i] += T::ONE);
                }
                noise = ProcessNoise::new(fitted.noise(q));
                let mean = if is_change { NewMean::Changed } else { NewMean::Given };
                (mean(entries(&fitted.centre)), &fitted.slope)
            }
        };
        noise.with_columns(
            None,
            #[inline(always)]
            |noise| then(state, Step { mean, f: &f.data.0, noise }),
        )
    }
}

impl<const N: usize, const Q: usize, T: Real, Kind> fmt::Debug for Motion<'_, N, T, Kind, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.noise.describe(&mut f.debug_struct("Motion")).finish_non_exhaustive()
    }
}
