//! The measurement update.

use core::array;

use crate::factor::{Factor, Whole, check_finite, product, tolerance};
use crate::normal::entries;
use crate::{Covariance, Error, Gaussian, Innovation, Measurement, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Conditions the state on a reading, and reports how well the reading fitted.
    ///
    /// The result is that of [`Mvn::from_observation`](crate::Mvn::from_observation) followed by
    /// [`condition`](crate::Mvn::condition). An exact reading of something already known is
    /// accepted if it agrees, and removes the rounding that has built up along it.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of z or the row of H, [`Error::OutsideSupport`] for an
    /// exact reading that contradicts the state or itself, or [`Error::Overflow`]. The state is
    /// then unchanged.
    ///
    /// # Cost
    /// O(MN²), and less for zeros in H and a diagonal R. A singular Σ adds up to O(N³), and
    /// a singular R costs O((M + N)³).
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
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
    ) -> Result<Innovation<M, T>, Error> {
        if measurement.r.factor.is_full_rank() {
            let before = self.factor().snapshot();
            if let Some((mean, innovation)) = self.update_row_by_row(measurement, &before)
                && (!self.factor().d.iter().any(|&d| tolerance::underflows(d))
                    || self.keep_constraints(&before.snapshot()))
            {
                self.mean = mean.into();
                return Ok(innovation);
            }
            self.covariance.factor.copy_from(&before);
        }
        // A corrupt reading is refused here, without the stack that the joint takes.
        check_finite(&measurement.z)?;
        check_finite(measurement.h)?;
        self.update_through_joint(measurement)
    }

    /// For noise of full rank: updates the covariance and returns the new mean. At anything unusual
    /// it gives up, with the covariance spoilt, so it never has to decide a rank or name an error.
    #[inline(always)]
    fn update_row_by_row<const M: usize>(
        &mut self,
        &Measurement { h, z, r }: &Measurement<'_, M, N, T>,
        before: &Factor<Whole<N>, T>,
    ) -> Option<([T; N], Innovation<M, T>)> {
        let (h, z, r) = (&h.data.0, entries(&z), &r.factor);
        let predicted = product::<Whole<M>, Whole<N>, T>(h, entries(&self.mean));
        let residual: [T; M] = array::from_fn(|i| z[i] - predicted[i]);
        let correlated = !r.is_diagonal();
        let (h, mut y) = if correlated {
            (&h.map(|column| r.solve(column)), r.solve(residual))
        } else {
            (h, residual)
        };

        // From the last row to the first, so that S comes out as a U D Uᵀ factor too.
        let factor = &mut self.covariance.factor;
        let mut s = Factor::<Whole<M>, T>::zero();
        let (mut shift, mut nis) = ([T::ZERO; N], T::ZERO);
        for j in (0..M).rev() {
            let (gain, variance) = factor.observe(|k| h[k][j], r.d[j]);
            if r.d[j] < tolerance::resolution::<T>() * variance {
                factor.drop_residues(&before.snapshot());
            }
            s.d[j] = variance;
            nis += y[j] / variance * y[j];
            for k in 0..N {
                shift[k] += gain[k] * y[j];
            }
            for i in 0..j {
                s.u[j][i] = (0..N).fold(T::ZERO, |sum, k| sum + h[k][i] * gain[k]);
                y[i] -= s.u[j][i] * y[j];
            }
        }
        if correlated {
            s = recorrelated(&s, r)?;
        }

        let mean: [T; N] = array::from_fn(|k| entries(&self.mean)[k] + shift[k]);
        let total = mean.iter().fold(nis, |sum, &x| sum + x);
        factor.check_overflow().ok()?;
        s.check_overflow().ok()?;
        let covariance = Covariance { factor: s };
        total
            .is_finite()
            .then_some((mean, Innovation { residual: residual.into(), covariance, nis }))
    }
}

/// The innovation covariance in the sensor's own components, from that of the decorrelated rows.
/// `None` where decorrelating cost too many digits: a precise row swamped one that it was
/// subtracted from.
fn recorrelated<const M: usize, T: Real>(
    decorrelated: &Factor<Whole<M>, T>,
    r: &Factor<Whole<M>, T>,
) -> Option<Factor<Whole<M>, T>> {
    let u = decorrelated.u.map(|column| product::<Whole<M>, Whole<M>, T>(&r.u, &column));
    let s = Factor::<Whole<M>, T> { u, d: decorrelated.d };
    let accurate = |i| decorrelated.entry(i, i) / tolerance::inflation() <= s.entry(i, i);
    (0..M).all(accurate).then_some(s)
}
