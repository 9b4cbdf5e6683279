//! The Kalman gain, which no update needs as a matrix.

use heapless::Vec;
use nalgebra::{SMatrix, SVector};

use super::Sensor;
use super::innovation::Component;
use super::rows::{self, Work};
use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::factor::{Factor, Precision};
use crate::model::{Measurement, Reading};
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
            let (mut components, mut u) =
                ([Component { residual: T::ZERO, pivot: T::ZERO }; M], [[T::ZERO; M]; M]);
            let (mut taken, mut decorrelated) = (Vec::<_, M>::new(), Vec::<_, M>::new());
            let mut work = Work {
                s: u.as_flattened_mut(),
                taken: &mut taken,
                decorrelated: &mut decorrelated,
            };
            let outcome = rows::update(copy, &reading, held, &mut components, &mut work);
            let is_whole =
                outcome.is_ok_and(|outcome| outcome.accepted) && measurement.robust.is_none();
            let weight = if is_whole {
                T::ONE
            } else {
                { *self }.take_weighted(measurement, true)?.weight()
            };

            // Each row has the gain for its news, and those are the residual under the U⁻¹ of S.
            let mut gain = [[T::ZERO; N]; M];
            if outcome.is_ok() {
                taken.iter().filter(|row| row.index < M).for_each(|row| gain[row.index] = row.gain);
                gain =
                    Factor::from_parts(u, [T::ONE; M], T::INFINITY, Precision::FRESH).divide(gain);
            } else if weight > T::ZERO {
                gain = self.joint_with::<M>(&reading)?.gain().data.0;
            }
            for column in &mut gain {
                counted(0, N).for_each(|k| {
                    column[k] = if held.contains(&k) || weight.is_nil() {
                        T::ZERO
                    } else {
                        column[k] * weight
                    }
                });
            }
            Ok(gain.into())
        })
    }

    #[cold]
    fn joint_with<const M: usize>(&self, reading: &Reading<N, T>) -> Result<Mvn<N, M, T>, Error> {
        let (mut h, mut row, mut r) = ([[T::ZERO; M]; N], [T::ZERO; N], Factor::zero());
        for j in counted(0, M).filter(|&j| reading.is_present(j)) {
            reading.h.copy_row(j, &mut row);
            counted(0, N).for_each(|k| h[k][j] = row[k]);
        }
        r.fill(&reading.r);
        Mvn::from_observation(self, &h.into(), &[T::ZERO; M].into(), &Covariance::of(r))
    }
}
