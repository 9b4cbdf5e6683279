//! The Kalman gain, which no update needs as a matrix.

use nalgebra::{SMatrix, SVector};

use super::Sensor;
use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::factor::Factor;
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
        Sensor::lower(measurement, &mut { *self }, self.mean(), |copy, measurement| {
            let (mut fitted, mut value, mut masked) = (None, None, None);
            let (reading, held) =
                measurement.reduce(self, (&mut fitted, &mut value, &mut masked))?;
            let weight = copy.take_weighted(measurement, true)?.weight();
            let (mut h, mut row, mut r) = ([[T::ZERO; M]; N], [T::ZERO; N], Factor::zero());
            for j in counted(0, M).filter(|&j| reading.is_present(j)) {
                reading.h.copy_row(j, &mut row);
                counted(0, N).for_each(|k| h[k][j] = row[k]);
            }
            r.fill(&reading.r);
            let joint =
                Mvn::from_observation(self, &h.into(), &[T::ZERO; M].into(), &Covariance::of(r))?;
            let mut gain = joint.gain();
            for column in &mut gain.data.0 {
                counted(0, N)
                    .for_each(|k| column[k] *= if held.contains(&k) { T::ZERO } else { weight });
            }
            Ok(gain)
        })
    }
}
