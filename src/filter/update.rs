//! The measurement update.

use core::array;

use heapless::Vec;
use nalgebra::SVector;

use super::innovation::{Component, Innovation, Outcome};
use super::iterate::Search;
use super::rows::{self, Obstacle, Taken, Work};
use super::small;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::factor::singular::room_to_settle;
use crate::factor::{Factor, Lender, Precision, lender};
use crate::model::{Measurement, PlainSensor, Reading};
use crate::number::{Real, Scalar};

/// The kinds of [`Measurement`] that can read a state of type `S`. For a [`Gaussian`] that is its vector, and
/// all can. For an [`ErrorState`](crate::ErrorState) they are the [`automatic`](Measurement::automatic) ones.
pub trait Sensor<S, const M: usize, const N: usize, T: Real>: Sized {
    /// Hands `then` the `gaussian`, whose mean stands for `state`, the measurement without its closure, and
    /// how its iteration ended, if it had one.
    #[doc(hidden)]
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &S,
        then: impl FnOnce(&mut Gaussian<N, T>, &Measurement<'_, M, N, T>, Option<&Search<N, T>>) -> R,
    ) -> R;

    /// Updates the `gaussian`.
    #[doc(hidden)]
    #[inline(always)]
    fn take(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        state: &S,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error> {
        Self::lower(
            measurement,
            gaussian,
            state,
            #[inline(always)]
            |gaussian, plain, search| gaussian.take_after(search, plain, is_trial),
        )
    }
}

impl<const M: usize, const N: usize, T: Real> Sensor<SVector<T, N>, M, N, T>
    for PlainSensor<'_, M, N, T>
{
    #[inline(always)]
    fn lower<R>(
        measurement: &Measurement<'_, M, N, T, Self>,
        gaussian: &mut Gaussian<N, T>,
        _: &SVector<T, N>,
        then: impl FnOnce(&mut Gaussian<N, T>, &Measurement<'_, M, N, T>, Option<&Search<N, T>>) -> R,
    ) -> R {
        then(gaussian, measurement, None)
    }
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Conditions the state on a reading, and reports how well the reading fitted.
    ///
    /// The result is that of [`Mvn::from_observation`](crate::Mvn::from_observation) followed by
    /// [`condition`](crate::Mvn::condition). An exact reading of something already known is
    /// accepted if it agrees, and removes the rounding that has built up along it. A reading that
    /// fails its [gate](Measurement::gate) changes nothing and is no error: see
    /// [`Innovation::is_accepted`].
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of z or the row of H, [`Error::OutsideSupport`] for an
    /// ungated exact reading that contradicts the state or itself, [`Error::IndexOutOfRange`],
    /// [`Error::RepeatedIndex`] or [`Error::Overflow`]. The state is then unchanged.
    ///
    /// # Cost
    /// O(MN²), and less for zeros in H and a diagonal R. A singular Σ adds up to O(N³), and
    /// a singular R up to O((M + N)³).
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
    ///
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// let (h, r) = (matrix![1.0, 0.0], Covariance::from_variances(vector![2.0])?);
    /// let innovation = state.update(&Measurement::linear(&h, vector![4.0], &r))?;
    /// assert_eq!(state.mean(), &vector![2.0, 1.0]);
    /// assert_eq!(innovation.variances(), vector![4.0]);
    /// assert_eq!(innovation.nis(), 4.0);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    ///
    /// A model for a state of another size does not build:
    ///
    /// ```compile_fail,E0308
    /// # use condgauss::{Covariance, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
    /// let mut state = Gaussian::<2, f32>::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// let (h, r) = (matrix![1.0, 0.0, 0.0], Covariance::from_variances(vector![2.0])?);
    /// state.update(&Measurement::linear(&h, vector![4.0], &r))?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    // Inlined, so that the models and options that a caller does not use are not linked.
    #[inline(always)]
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<SVector<T, N>, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let mean = *self.mean();
        Sensor::take(measurement, self, &mean, false)
    }

    /// What [`update`](Self::update) would report, at about its cost, with the state left alone.
    ///
    /// # Errors
    /// Those of `update`, except that an impossible reading has an infinite NIS instead.
    #[inline(always)]
    pub fn innovation<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<SVector<T, N>, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        Sensor::take(measurement, &mut { *self }, self.mean(), true)
    }

    /// The one way of every measurement. Only this shell has a copy for each size of reading.
    #[inline(always)]
    pub(super) fn take<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error> {
        if const { small::suits(N, M) }
            && let Some(reading) = measurement.as_plain(&mut None)
            && let Some(innovation) = small::update(self, reading, measurement.r.factor())
        {
            return Ok(innovation);
        }
        // A copy, or the compiler would lose sight of the model across the call above, and link them all.
        self.take_by_rows(&{ *measurement }, is_trial, |_| ())
    }

    /// Shows `watch` the rows with their gains.
    #[inline(always)]
    pub(super) fn take_by_rows<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
        watch: impl FnOnce(&[Taken<N, T>]),
    ) -> Result<Innovation<M, T>, Error> {
        let (mut fitted, mut value, mut masked) = (None, None, None);
        let reading = measurement.reduce(self, (&mut fitted, &mut value, &mut masked))?;
        let reading = Reading { is_trial, ..reading };
        let mut components = [Component { residual: T::ZERO, pivot: T::ZERO }; M];
        let mut u = [[T::ZERO; M]; M];
        let (mut taken, mut decorrelated) = (Vec::<_, M>::new(), Vec::<_, M>::new());
        let mut work =
            Work { s: u.as_flattened_mut(), taken: &mut taken, decorrelated: &mut decorrelated };
        let lend = const { lender(room(N, M)) };
        let Outcome { nis, accepted } =
            self.take_rows(&reading, measurement.held, &mut components, &mut work, lend)?;
        watch(&taken);
        let residual = array::from_fn::<_, M, _>(|j| components[j].residual);
        let pivots = array::from_fn(|j| components[j].pivot);
        let s = Factor::from_parts(u, pivots, T::INFINITY, Precision::FRESH);
        let present = measurement.present.unwrap_or([true; M]);
        Ok(Innovation { present, ..Innovation::new(residual, s, nis, accepted) })
    }

    /// The usual way, or else the general one.
    #[cfg_attr(optimised_for = "speed", inline(always))]
    #[cfg_attr(not(optimised_for = "speed"), inline(never))]
    fn take_rows(
        &mut self,
        reading: &Reading<N, T>,
        held: &[usize],
        components: &mut [Component<T>],
        work: &mut Work<N, T>,
        lend: Lender<T>,
    ) -> Result<Outcome<T>, Error> {
        rows::update(self, reading, held, components, work)
            .or_else(|obstacle| self.overcome(obstacle, reading, held, components, work, lend))
    }

    /// Hands what could not be taken row by row to the general update.
    #[cfg(feature = "singular")]
    #[cold]
    #[cfg_attr(optimised_for = "size", inline(always))]
    fn overcome(
        &mut self,
        _: Obstacle,
        reading: &Reading<N, T>,
        held: &[usize],
        components: &mut [Component<T>],
        work: &mut Work<N, T>,
        lend: Lender<T>,
    ) -> Result<Outcome<T>, Error> {
        // A corrupt reading is refused here, without the stack that the joint takes.
        reading.check_finite()?;
        let mut outcome = Outcome { nis: T::NAN, accepted: false };
        let holding = (!held.is_empty()).then_some((held, super::general::give_back as _));
        lend(&mut |scratch| {
            outcome = super::general::update(self, reading, holding, components, work, scratch)?;
            Ok(())
        })?;
        Ok(outcome)
    }

    #[cfg(not(feature = "singular"))]
    #[inline(always)]
    fn overcome(
        &mut self,
        obstacle: Obstacle,
        reading: &Reading<N, T>,
        _: &[usize],
        _: &mut [Component<T>],
        _: &mut Work<N, T>,
        _: Lender<T>,
    ) -> Result<Outcome<T>, Error> {
        reading.check_finite()?;
        Err(if obstacle == Obstacle::Range { Error::Overflow } else { Error::NeedsSingular })
    }
}

/// The scratch of the general update, for `n` states and `m` readings.
const fn room(n: usize, m: usize) -> usize {
    (n + m) * (n + m + 1) + 2 * m * n + 9 * m + 2 * n * (n + 1) + room_to_settle(n + m, n)
}
