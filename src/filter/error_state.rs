//! The error-state filter.
//!
//! A number or an angle of the state is a component of the Gaussian's mean, and so has a carry. A rotation is
//! exp(δ)·q, where the quaternion q is kept beside the Gaussian, and δ is three of its components. After each
//! change δ is *injected* into q, and all that stays in the mean is what q's rounding has left out.
//!
//! The covariance is not reset on injection. The error lives in the outer frame, where a direction that no reading
//! sees, such as the heading for an accelerometer, is the same at every estimate. A reset by the Jacobian of exp
//! would turn that direction with each correction, and the next reading would then seem to see it.

use nalgebra::{SMatrix, SVector};

use super::adjust::scaling;
use super::{Innovation, Sensor};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::model::fields::{NOT_A_COMPONENT, combined, picked};
use crate::model::point::{Point, each_angle, each_rotation, flat, named, set_three, three};
use crate::model::rotation::{TurnJacobian, normalised, turned};
use crate::model::{Dynamics, Manifold, Measurement, Motion, wrap_angle};
use crate::number::{Entries, Real, Scalar, check_rows, entries};

/// A Kalman filter for a state `S` with named fields, among them angles and rotations: an estimate, and the
/// covariance of its error, which has `N` = [`S::DIMENSION`](Manifold::DIMENSION) components.
///
/// The models are [`automatic`](Motion::automatic). The filter moves each correction into the estimate, wraps the
/// angles, and keeps the quaternions at unit length. The error of a rotation is in the outer frame, so it needs no
/// reset. As with a [`Gaussian`], an error or a rejected reading leaves it as it was.
///
/// ```
/// use condgauss::nalgebra::{self, UnitQuaternion, Vector3, vector};
/// use condgauss::{Covariance, Dual, ErrorState, Measurement, Motion, manifold};
///
/// manifold! {
///     struct State<T>, Step { attitude: UnitQuaternion<T>, gyro_bias: Vector3<T> }
/// }
/// type X = State<Dual<1, f32>>;
/// let spread = |attitude, gyro_bias| {
///     let sd = Step { attitude: Vector3::repeat(attitude), gyro_bias: Vector3::repeat(gyro_bias) };
///     Covariance::from_std_devs(sd.into())
/// };
///
/// let mut filter = ErrorState::new(State::default(), spread(0.3, 0.1)?)?;
/// let (q, r) = (spread(1e-3, 1e-5)?, Covariance::from_std_devs(Vector3::repeat(0.02))?);
/// let (gyro, up, dt) = (vector![0.05_f32, 0.0, 0.0], Vector3::z(), Dual::from(0.01));
/// for _ in 0..500 {
///     let turn = |x: &X| Step { attitude: x.attitude * (gyro.cast() - x.gyro_bias) * dt, ..Step::default() };
///     filter.advance(&Motion::incremental_automatic(turn, &q))?;
///     filter.update(&Measurement::automatic(|x: &X| x.attitude.inverse() * Vector3::z(), up, &r))?;
/// }
/// assert!((filter.state().gyro_bias.x - 0.05).abs() < 1e-3);
/// assert!(filter.std_devs().attitude.x < 0.01 && filter.std_devs().attitude.z > 0.3);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "ESKF", alias = "MEKF")]
#[must_use]
pub struct ErrorState<S, const N: usize, T: Real = f64> {
    pub(super) state: S,
    pub(super) gaussian: Gaussian<N, T>,
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// From an estimate and the covariance of its error.
    ///
    /// # Errors
    /// [`Error::NotFinite`], also for a quaternion of length zero.
    pub fn new(state: S, covariance: Covariance<N, T>) -> Result<Self, Error> {
        let (point, mean) = checked::<S, N, T>(state)?;
        let mut filter =
            Self { state, gaussian: Gaussian::from_covariance(mean.into(), covariance)? };
        filter.follow_mean(point);
        Ok(filter)
    }

    /// The estimate.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// The covariance of truth ⊟ estimate.
    pub fn covariance(&self) -> &Covariance<N, T> {
        self.gaussian.covariance()
    }

    /// The standard deviation of each field. Costs O(N²).
    pub fn std_devs(&self) -> S::Tangent {
        named(self.covariance().std_devs())
    }

    /// How many standard deviations `truth` is from the estimate, as [`Gaussian::mahalanobis`] counts them.
    pub fn mahalanobis(&self, truth: &S) -> T {
        self.gaussian
            .mahalanobis(&(self.gaussian.mean() + flat::<N, _, T>(truth.minus(&self.state))))
    }

    /// The indices of the components that `fields` picks, as [`Measurement::holding`] takes them:
    /// `filter.indices(|x| x.attitude.xy())`, or `|x| vector![x.speed, x.scale]`.
    ///
    /// If the closure does anything but pick, they are all `usize::MAX`, and an update that holds them is
    /// [`Error::NotAComponent`].
    #[inline(always)]
    pub fn indices<const K: usize>(
        &self,
        fields: impl Fn(S::Tangent) -> SVector<T, K>,
    ) -> [usize; K] {
        picked::<_, N, K, T>(fields).unwrap_or([NOT_A_COMPONENT; K])
    }

    /// The distribution of the components that `fields` picks, for an ellipse or a density, or of linear
    /// combinations such as `|x| x.target - x.position`. Those of a rotation are its error, which has mean zero.
    ///
    /// # Errors
    /// [`Error::NotAComponent`] if the closure is not linear, and those of [`Gaussian::marginal`].
    pub fn marginal<const K: usize>(
        &self,
        fields: impl Fn(S::Tangent) -> SVector<T, K>,
    ) -> Result<Gaussian<K, T>, Error> {
        match picked::<_, N, K, T>(&fields) {
            Ok(indices) => self.gaussian.marginal(indices),
            Err(_) => combined(&fields).and_then(|(a, b)| self.gaussian.affine(&a, &b)),
        }
    }

    /// Moves the state one step.
    ///
    /// # Errors
    /// Those of [`Gaussian::advance`].
    pub fn advance(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<S, N, T>>,
    ) -> Result<(), Error> {
        let mut state = self.state;
        Dynamics::reduce(motion, &mut self.gaussian, &mut state, Gaussian::propagate)?;
        self.follow_mean(Point::of(state));
        Ok(())
    }

    /// Conditions the state on a reading, and reports how well the reading fitted.
    ///
    /// # Errors
    /// Those of [`Gaussian::update`].
    #[inline(always)]
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<S, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let innovation = Sensor::take(measurement, &mut self.gaussian, &self.state, false)?;
        if innovation.is_accepted() {
            self.inject();
        }
        Ok(innovation)
    }

    /// What [`update`](Self::update) would report, with the state left alone.
    ///
    /// # Errors
    /// Those of [`Gaussian::innovation`].
    pub fn innovation<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<S, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        Sensor::take(measurement, &mut { self.gaussian }, &self.state, true)
    }

    /// [`Gaussian::cap_variance`] for the component that `field` picks, as in `|x| x.attitude.z`.
    ///
    /// # Errors
    /// [`Error::NotAComponent`], and those of that method.
    #[inline(always)]
    pub fn cap_variance(
        &mut self,
        field: impl Fn(S::Tangent) -> T,
        largest: T,
    ) -> Result<bool, Error> {
        let [index] = picked::<_, N, 1, T>(|x| [field(x)].into())?;
        self.gaussian.cap_variance(index, largest)
    }

    /// Replaces the estimate by `state`, and gives the components that `fields` picks the covariance `fresh`,
    /// independent of the others. Those keep their errors, and the error of a rotation turns with it. So a
    /// new heading, with `|x| vector![x.attitude.z]`, leaves the tilt as well known as it was.
    ///
    /// # Errors
    /// [`Error::NotAComponent`], and those of [`new`](Self::new) and of [`Gaussian::reinitialise`].
    #[inline]
    pub fn reinitialise<const K: usize>(
        &mut self,
        state: S,
        fields: impl Fn(S::Tangent) -> SVector<T, K>,
        fresh: &Covariance<K, T>,
    ) -> Result<(), Error> {
        let ((new, mean), old) = (checked::<S, N, T>(state)?, Point::<N, T>::of(self.state));
        let (mut gaussian, indices) = (self.gaussian, picked::<_, N, K, T>(fields)?);
        let mut jacobian = SMatrix::from(scaling::<N, T>(|_| T::ONE));
        each_rotation::<S>(|i| {
            let turn = new.rotation(i) * old.rotation(i).inverse();
            TurnJacobian::of_rotation(&turn).apply(&mut jacobian.data.0, i);
        });
        gaussian.reset(&jacobian)?;
        gaussian.set_mean(mean.into())?;
        let part = Gaussian::from_covariance(indices.map(|i| mean.at(i)).into(), *fresh)?;
        gaussian.reinitialise(indices, &part)?;
        self.gaussian = gaussian;
        self.follow_mean(new);
        Ok(())
    }

    /// Moves each δ into its quaternion.
    #[inline(never)]
    pub(super) fn inject(&mut self) {
        let (mut point, mut mean) = (Point::of(self.state), *entries(self.gaussian.mean()));
        each_rotation::<S>(|i| {
            // The last digit of so long a turn is many revolutions, and its square would overflow.
            let longest = T::SQRT_MAX * T::narrowed(0.5);
            let turn = entries(&three(&mean, i)).map(|x| x.at_most(longest).at_least(-longest));
            let (rotation, left) = turned(&point.rotation(i), &turn.into());
            point.set_rotation(i, &rotation);
            set_three(&mut mean, i, &left);
        });
        self.gaussian.parts_mut().0.replace(&mean);
        self.follow_mean(point);
    }

    /// Wraps the angles of the mean, and makes the estimate of it and of these rotations.
    #[inline(never)]
    pub(super) fn follow_mean(&mut self, rotations: Point<N, T>) {
        let ((mean, factor, _), mut point) = (self.gaussian.parts_mut(), rotations);
        point.components = *mean.value();
        each_angle::<S>(|i| {
            let wrapped = wrap_angle(point.components.at(i));
            point.components.set(i, wrapped);
            mean.replace(&point.components);
        });
        each_rotation::<S>(|i| {
            point.set_rotation(i, &rotations.rotation(i));
            // A quaternion is rounded at size 1, and meets a constraint no better, however small δ is.
            if !factor.is_full_rank() {
                set_three(mean.widen_reach(), i, &[T::ONE; 3].into());
            }
        });
        self.state = point.value();
    }
}

/// The state with unit quaternions, and the mean that goes with it.
fn checked<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    state: S,
) -> Result<(Point<N, T>, [T; N]), Error> {
    let mut point = Point::of(state);
    each_rotation::<S>(|i| point.set_rotation(i, &normalised(&point.rotation(i))));
    let mut mean = point.components;
    check_rows(&mean, N)?;
    each_rotation::<S>(|i| set_three(&mut mean, i, &[T::ZERO; 3].into()));
    Ok((point, mean))
}
