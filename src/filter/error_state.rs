//! The error-state filter: a Gaussian in the [chart](crate::model::chart) around an estimate.

use nalgebra::{SMatrix, SVector};

use super::adjust::scaling;
use super::estimate::InChart;
use super::{Innovation, Sensor};
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::model::chart::{Chart, inject};
use crate::model::fields::{NOT_A_COMPONENT, combined, picked};
use crate::model::parts::{Part, each_curved, each_part, each_rotation, flat, named};
use crate::model::point::{Point, set_three};
use crate::model::rotation::{TurnJacobian, normalised};
use crate::model::{Dynamics, Manifold, Measurement, Motion, Step};
use crate::number::{Entries, Real, Scalar, check_rows, entries};

/// A Kalman filter for a state `S` on any [`Manifold`], such as a struct with angles, rotations and poses. It holds an
/// estimate, and the covariance of its error, which has `N` = [`S::DIMENSION`](Manifold::DIMENSION) components.
///
/// The filter moves each correction into the estimate, wraps the angles, and keeps the quaternions at unit length. As with a
/// [`Gaussian`], an error or a rejected reading leaves it as it was.
///
/// | Model | Motion | Measurement |
/// |---|---|---|
/// | A closure | [`incremental_automatic`](Motion::incremental_automatic) and its kin | [`automatic`](Measurement::automatic) |
/// | The same, without derivatives | [`by_sigma_points`](Motion::by_sigma_points) | [`by_sigma_points`](Measurement::by_sigma_points) |
/// | Your own Jacobian, by the error | [`incremental`](Motion::incremental) | [`extended`](Measurement::extended) |
/// | Numbers and angles of the state | | [`components`](Measurement::components) |
///
/// The other models take the state for a vector. They are [`Error::NotAVector`] where they reach a rotation or a pose.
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
    pub(crate) state: S,
    pub(crate) gaussian: Gaussian<N, T>,
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// From an estimate and the covariance of its error.
    ///
    /// # Errors
    /// [`Error::NotFinite`], also for a quaternion of length zero.
    pub fn new(state: S, covariance: Covariance<N, T>) -> Result<Self, Error> {
        let (state, mean) = checked::<S, N, T>(state)?;
        let mut filter =
            Self { state, gaussian: Gaussian::from_covariance(mean.into(), covariance)? };
        filter.follow_mean();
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
        self.gaussian.mahalanobis(&self.coordinates(truth))
    }

    /// The logarithm of the density at `x`, per unit of volume of the error, as [`Gaussian::ln_pdf`] defines it.
    pub fn ln_pdf(&self, x: &S) -> T {
        self.gaussian.ln_pdf(&self.coordinates(x))
    }

    /// Turns `N` independent standard normal values into a draw of the state, as [`Gaussian::draw`] does.
    pub fn draw(&self, standard: &SVector<T, N>) -> S {
        Chart::around(self.state).value(&self.gaussian.draw(standard))
    }

    /// The same filter in another scalar type.
    ///
    /// # Errors
    /// Those of [`Gaussian::cast`].
    pub fn cast<U: Real>(&self) -> Result<ErrorState<S::In<U>, N, U>, Error> {
        let state = self.state.map_numbers(|x| U::narrowed(x.widened()));
        let (state, _) = checked::<_, N, U>(state).or(Err(Error::Overflow))?;
        let mut filter = ErrorState { state, gaussian: self.gaussian.cast()? };
        filter.follow_mean();
        Ok(filter)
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
    /// combinations such as `|x| x.target - x.position`. Those of a rotation or a pose are its error, which has mean zero.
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
    #[inline(always)]
    pub fn advance(
        &mut self,
        motion: &Motion<'_, N, T, impl Dynamics<S, N, T>>,
    ) -> Result<(), Error> {
        self.take_motion(motion, Gaussian::propagate).map(drop)
    }

    /// Has `step` move the Gaussian. Returns its result, and the estimate around which the step has left the new mean.
    #[inline(always)]
    pub(super) fn take_motion<Kind: Dynamics<S, N, T>, R>(
        &mut self,
        motion: &Motion<'_, N, T, Kind>,
        step: impl FnOnce(&mut Gaussian<N, T>, Step<N, T>) -> Result<R, Error>,
    ) -> Result<(R, S), Error> {
        self.all_or_nothing(
            #[inline(always)]
            |filter| {
                let mut state = filter.state;
                let result = motion.take(&mut filter.gaussian, &mut state, step)?;
                filter.state = state;
                if Kind::LEAVES_STEP_IN_MEAN {
                    filter.recentre()?
                } else {
                    filter.follow_mean()
                }
                Ok((result, state))
            },
        )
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
        self.change(
            #[inline(always)]
            |gaussian, state| {
                measurement
                    .take(gaussian, state, false)
                    .map(|report| (report.is_accepted(), report))
            },
        )
    }

    /// What [`update`](Self::update) would report, with the state left alone.
    ///
    /// # Errors
    /// Those of [`Gaussian::innovation`].
    pub fn innovation<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<S, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        measurement.take(&mut { self.gaussian }, &self.state, true)
    }

    /// The K for which [`update`](Self::update) would move the estimate by the step K times the residual.
    ///
    /// # Errors
    /// Those of [`Gaussian::gain`].
    pub fn gain<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<S, M, N, T>>,
    ) -> Result<SMatrix<T, N, M>, Error> {
        self.gaussian.gain_at(&self.state, measurement)
    }

    /// Replaces the estimate, and leaves the covariance of the error. A [smoother](Self::smooth) can pass this if it changes
    /// only numbers and angles.
    ///
    /// # Errors
    /// Those of [`new`](Self::new).
    pub fn set_state(&mut self, state: S) -> Result<(), Error> {
        let (state, mut mean) = checked::<S, N, T>(state)?;
        let (step, mut has_turned) = (flat::<N, _, T>(state.minus(&self.state)), false);
        each_curved::<S>(|i| has_turned |= !entries(&step).at(i).is_nil());
        if has_turned {
            self.gaussian.parts_mut().2.count_change();
        } else {
            each_curved::<S>(|i| mean.set(i, entries(self.gaussian.mean()).at(i)));
        }
        self.gaussian.set_mean(mean.into())?;
        self.state = state;
        self.follow_mean();
        Ok(())
    }

    /// Σ ← JΣJᵀ, and leaves the estimate. With [`set_state`](Self::set_state), that moves the filter to another frame.
    ///
    /// # Errors
    /// Those of [`Gaussian::reset`].
    pub fn reset(&mut self, jacobian: &SMatrix<T, N, N>) -> Result<(), Error> {
        self.gaussian.reset(jacobian).map(|()| self.follow_mean())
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
    /// independent of the others. Those keep their errors, and the error of a quaternion turns with it. So a
    /// new heading, with `|x| vector![x.attitude.z]`, leaves the tilt as well known as it was. If the new components follow from
    /// the others, use [`set_from`](Self::set_from).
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
        let (state, mean) = checked::<S, N, T>(state)?;
        let (new, old) = (Point::<N, T>::of(state), Point::<N, T>::of(self.state));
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
        *self = Self { state, gaussian };
        self.follow_mean();
        Ok(())
    }
}

/// The state with its rotations at unit length, and the mean that goes with it.
pub fn checked<S: Manifold<Scalar = T>, const N: usize, T: Real>(
    mut state: S,
) -> Result<(S, [T; N]), Error> {
    let mut mean = *entries(&flat(state));
    each_part(&mut state, |i, part| {
        if let Part::Rotation(q) = part {
            *q = normalised(q);
            set_three(&mut mean, i, &[q.w * T::ZERO; 3].into());
        }
    });
    if const { !S::SHAPE.has_closed_forms() } {
        inject(&mut state, &mut mean);
    }
    check_rows(&mean, N)?;
    each_curved::<S>(|i| mean.set(i, T::ZERO));
    Ok((state, mean))
}
