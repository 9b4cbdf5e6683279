//! The Kalman gain, which no update needs as a matrix.

use nalgebra::{SMatrix, SVector};

use super::Sensor;
use super::sensor::Lower;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::model::Measurement;
use crate::number::hints::counted;
use crate::number::{Real, Scalar};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The K for which [`update`](Self::update) would move the mean by K times the residual. It is zero in the rows
    /// of held states, in the columns of absent components, and all through for a rejected reading.
    ///
    /// # Errors
    /// Those of [`innovation`](Self::innovation).
    ///
    /// ```
    /// use condgauss::{Covariance, Gaussian, Measurement, nalgebra::{self, matrix, vector}};
    ///
    /// let state = Gaussian::new(vector![0.0, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// let gain = state.gain(&Measurement::components([0], vector![4.0], &Covariance::isotropic(2.0)?))?;
    /// assert_eq!(gain, vector![0.5, 0.25]);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[inline(always)]
    pub fn gain<const M: usize>(
        &self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<SVector<T, N>, M, N, T>>,
    ) -> Result<SMatrix<T, N, M>, Error> {
        self.gain_at(self.mean(), measurement)
    }

    /// The same where the mean stands for `state`.
    #[inline(always)]
    pub(super) fn gain_at<const M: usize, S>(
        &self,
        state: &S,
        measurement: &Measurement<'_, M, N, T, impl Sensor<S, M, N, T>>,
    ) -> Result<SMatrix<T, N, M>, Error> {
        Lower::lower(measurement, &mut { *self }, state, |copy, measurement, _| {
            let mut gain = [[T::ZERO; N]; M];
            let mut report = copy.take_with_gains(measurement, true, Some(&mut gain))?;
            // Each row has the gain for its own innovation, and the innovations are U⁻¹ of S times the residual.
            gain = report.covariance.factor().divide(gain);
            if measurement.robust.is_some() {
                report = { *self }.take_weighted(measurement, true)?;
            }
            for column in &mut gain {
                for k in counted(0, N) {
                    let moves = report.is_accepted() && !measurement.held.contains(&k);
                    column[k] = if moves { column[k] * report.weight } else { T::ZERO };
                }
            }
            Ok(gain.into())
        })
    }
}
