//! The measurement update.

use heapless::Vec;
use nalgebra::SVector;

use super::hold::{Held, Holding};
use super::row::Row;
use super::rows;
use super::{Innovation, Sensor};
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::factor::Factor;
use crate::model::{Measurement, Reading};
use crate::number::hints::zero_matrix;
use crate::number::loops::{each, is_inlined};
use crate::number::{Real, Scalar};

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
        measurement.take(self, &mean, false)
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
        measurement.take(&mut { *self }, self.mean(), true)
    }

    /// The update for a measurement without a robust limit.
    #[inline(always)]
    pub(super) fn take<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error> {
        self.take_with_gains(measurement, is_trial, None)
    }

    /// The same, which can also write down the gain of each component's innovation.
    #[inline(always)]
    pub(super) fn take_with_gains<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
        gains: Option<&mut [[T; N]; M]>,
    ) -> Result<Innovation<M, T>, Error> {
        let indices: &dyn Held<N, T> = &{ measurement.held };
        let held = (!measurement.held.is_empty()).then_some(&indices);
        measurement.reduce(
            self,
            is_trial,
            #[inline(always)]
            |state, reading| {
                let Taken { residual, s, variances, nis, is_accepted } = if const { is_inlined(N) }
                {
                    state.take_reading_apart(reading, held, gains)?
                } else {
                    state.take_reading(reading, held, gains)?
                };
                let mut report =
                    Innovation::new(residual, Factor::new(s, variances), nis, is_accepted);
                if measurement.is_masked {
                    report.leave_out_absent(measurement.present);
                }
                Ok(report)
            },
        )
    }

    /// For a tiny state the whole update is inlined, so all readings of one size share this copy.
    #[inline(never)]
    fn take_reading_apart<const M: usize>(
        &mut self,
        reading: &Reading<M, N, T>,
        held: Holding<N, T>,
        gains: Option<&mut [[T; N]; M]>,
    ) -> Result<Taken<M, T>, Error> {
        self.take_reading(reading, held, gains)
    }

    #[inline(always)]
    fn take_reading<const M: usize>(
        &mut self,
        reading: &Reading<M, N, T>,
        held: Holding<N, T>,
        gains: Option<&mut [[T; N]; M]>,
    ) -> Result<Taken<M, T>, Error> {
        let (mut rows, mut s) = (Vec::<Row<N, T>, M>::new(), zero_matrix());
        let (nis, is_accepted) = rows::update(self, reading, held, (&mut rows, &mut s))?;
        let rows = rows.first_chunk::<M>().ok_or(Error::Overflow)?;
        if let Some(gains) = gains {
            each!(M, for j in rolled 0..M => gains[j] = rows[j].gain);
        }
        let [mut residual, mut variances] = [[T::ZERO; M]; 2];
        each!(M, for j in 0..M => (residual[j], variances[j]) = (rows[j].residual, rows[j].variance));
        Ok(Taken { residual, s, variances, nis, is_accepted })
    }
}

/// What a report is made from. The rest of one is then built only where a caller looks at it.
struct Taken<const M: usize, T> {
    residual: [T; M],
    /// The U and D of S.
    s: [[T; M]; M],
    variances: [T; M],
    nis: T,
    is_accepted: bool,
}
