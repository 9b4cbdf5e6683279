//! One step of a state's dynamics.

use core::fmt;

use nalgebra::{SMatrix, SVector};

use super::Manifold;
use super::chart::inject_change;
use super::parts::each_curved;
use super::probe::{Difference, Sampled};
use super::process_noise::ProcessNoise;
use super::sigma::linearise;
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::Noise;
use crate::number::{Real, Scalar, check_finite, check_overflow, entries, product};

/// How a state with `N` components moves in one step, for [`Gaussian::advance`].
///
/// Most models need one of three constructors:
///
/// | The step is | Constructor |
/// |---|---|
/// | A matrix times the state | [`linear`](Self::linear) |
/// | Any function of the state | [`incremental_automatic`](Self::incremental_automatic) |
/// | A function whose Jacobian you have | [`incremental`](Self::incremental) |
///
/// The others add an input, take the new state in place of its change, or use sigma points.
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

/// The kinds of [`Motion`] that can move a state of type `S`, which for a [`Gaussian`] is its vector. The trait is sealed,
/// and serves as a bound in functions that pass a motion on.
#[diagnostic::on_unimplemented(
    message = "this motion does not fit a state of type `{S}`: its closure must take that type in `Dual` numbers",
    note = "write the argument as, for example, `&State<Dual<1, {T}>>` or `&Vector3<Dual<3, {T}>>`"
)]
pub trait Dynamics<S, const N: usize, T: Real>: Reduce<S, N, T> {}

#[diagnostic::do_not_recommend]
impl<S, const N: usize, T: Real, Kind: Reduce<S, N, T>> Dynamics<S, N, T> for Kind {}

pub trait Reduce<S, const N: usize, T: Real>: Sized {
    /// Whether the new mean has a step for the rotations, which the caller must inject.
    const LEAVES_STEP_IN_MEAN: bool = false;

    /// Hands `then` the `gaussian` and the linear step that the motion comes to. It also moves the curved parts of the
    /// `state`.
    fn reduce<R>(
        motion: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut S,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error>;

    /// Whether the model has a use of its own for the motion's `difference`.
    fn subtracts(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Model<'a, const N: usize, T> {
    Linear(&'a SMatrix<T, N, N>),
    Controlled(&'a SMatrix<T, N, N>, SVector<T, N>),
    Extended(&'a SMatrix<T, N, N>, SVector<T, N>),
    Incremental(&'a SMatrix<T, N, N>, SVector<T, N>),
    SigmaPoints { f: Sampled<'a, N, N, T>, is_change: bool },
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
    /// An [`ErrorState`](crate::ErrorState) moves by x ← x ⊞ `change`, and the Jacobian is that of its new error by the old one.
    /// This is the only motion with a given matrix that can move a rotation or a pose.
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
        Self::new(Model::SigmaPoints { f: Sampled { f, sizes: &[] }, is_change: false }, q)
    }

    /// x ← x + `change`(x) + noise, with no Jacobian: [`sigma_points`](Self::sigma_points) for a motion
    /// in small steps, which then add up as in [`incremental`](Self::incremental).
    pub fn incremental_sigma_points(
        change: &'a impl Fn(&SVector<T, N>) -> SVector<T, N>,
        q: &'a Covariance<Q, T>,
    ) -> Self {
        Self::new(Model::SigmaPoints { f: Sampled { f: change, sizes: &[] }, is_change: true }, q)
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

    /// Says how to subtract two states that hold angles: by `difference(a, b)` in place of a − b.
    ///
    /// A function for [`sigma_points`](Self::sigma_points) may then wrap its angles, however wide they are. Any other motion
    /// wraps the new mean for you, as [`set_mean`](Gaussian::set_mean) with `difference(mean, 0)` would.
    pub fn difference(
        self,
        difference: &'a impl Fn(&SVector<T, N>, &SVector<T, N>) -> SVector<T, N>,
    ) -> Self {
        Self { difference: Some(difference), ..self }
    }
}

impl<const N: usize, T: Real, Kind> Motion<'_, N, T, Kind> {
    /// Has `step` move the `gaussian` by the linear step that this comes to, and then wraps the new mean.
    #[inline(always)]
    pub(crate) fn take<S, R>(
        &self,
        gaussian: &mut Gaussian<N, T>,
        state: &mut S,
        step: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error>
    where
        Kind: Reduce<S, N, T>,
    {
        let difference = self.difference.filter(|_| !self.model.subtracts());
        let result = Kind::reduce(self, gaussian, state, step);
        if let (Some(difference), Ok(_)) = (difference, &result) {
            // The step is right even if the mean cannot be wrapped.
            _ = gaussian.set_mean(difference(gaussian.mean(), &[T::ZERO; N].into()));
        }
        result
    }
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> Reduce<S, N, T> for Model<'_, N, T> {
    // Inlined, so that the models that a caller does not use are not linked.
    #[inline(always)]
    fn reduce<R>(
        Motion { model, noise, difference }: &Motion<'_, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &mut S,
        then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (mut first_curved, mut rest) = (None, None);
        each_curved::<S>(|i| _ = first_curved.get_or_insert(i));
        let (mean, f) = match (model, first_curved) {
            (Model::Linear(f), None) => (NewMean::Linear, f),
            (Model::Controlled(f, push), None) => (NewMean::Pushed(entries(push)), f),
            (Model::Extended(f, mean), None) => (NewMean::Given(entries(mean)), f),
            (Model::Incremental(f, change), None) => (NewMean::Changed(entries(change)), f),
            (&Model::SigmaPoints { f, is_change }, None) => {
                return reduce_by_sigma_points(gaussian, f, *difference, is_change, *noise, then);
            }
            (Model::Incremental(f, change), Some(_)) => {
                check_finite(change)?;
                let rest = rest.insert(*entries(change));
                inject_change(state, entries(gaussian.mean()), rest);
                (NewMean::Changed(rest), f)
            }
            (_, Some(component)) => return Err(Error::NotAVector { component }),
        };
        noise.with_columns(
            None,
            #[inline(always)]
            |noise| then(gaussian, Step { mean, f: &f.data.0, noise }),
        )
    }

    fn subtracts(&self) -> bool {
        matches!(self, Self::SigmaPoints { .. })
    }
}

/// [`Reduce::reduce`] for a function that returns the new state, or its change if it `is_change`.
#[inline(always)]
pub fn reduce_by_sigma_points<const N: usize, T: Real, R>(
    gaussian: &mut Gaussian<N, T>,
    f: Sampled<N, N, T>,
    difference: Option<Difference<N, T>>,
    is_change: bool,
    noise: ProcessNoise<N, N, T>,
    then: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
) -> Result<R, Error> {
    // The curvature of f counts as further noise, so here the noise is needed as a covariance.
    let (mut given, mut fitted) = (None, None);
    let q = noise.covariance(&mut given)?;
    let fitted = linearise(gaussian, f, difference, q, &mut fitted)?;
    fitted.centre += fitted.bias;
    check_overflow(entries(&fitted.centre))?;
    if is_change {
        (0..N).for_each(|i| fitted.slope.data.0[i][i] += T::ONE);
    }
    let mean = if is_change { NewMean::Changed } else { NewMean::Given }(entries(&fitted.centre));
    then(
        gaussian,
        Step { mean, f: &fitted.slope.data.0, noise: Noise::new(fitted.noise(q).factor()) },
    )
}

impl<const N: usize, const Q: usize, T: Real, Kind> fmt::Debug for Motion<'_, N, T, Kind, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.noise.describe(&mut f.debug_struct("Motion")).finish_non_exhaustive()
    }
}
