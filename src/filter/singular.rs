//! The update in full generality: singular states, exact readings, and every error.

use core::array;

use nalgebra::SVector;

use crate::factor::{Sum, Whole};
use crate::normal::{check_result, entries};
use crate::{Error, Gaussian, Innovation, Measurement, Mvn, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    #[cold]
    #[inline(never)]
    pub(super) fn update_through_joint<const M: usize>(
        &mut self,
        &Measurement { h, z, r }: &Measurement<'_, M, N, T>,
    ) -> Result<Innovation<M, T>, Error> {
        let joint = Mvn::from_observation(self, h, &SVector::from([T::ZERO; M]), r)?;
        let mut posterior = joint.condition(&z)?;
        let predicted = joint.marginal2();
        let nis = predicted.normal().mahalanobis_squared(entries(&z));
        if !nis.is_finite() {
            return Err(Error::Overflow);
        }

        // Each zero pivot of R is a combination n of the readings that is free of noise.
        for j in (0..M).filter(|&j| r.factor.d[j].is_nil()) {
            let n = r.factor.constraint(j);
            let combine = |x: &[T; M]| Sum::of((0..M).map(|i| n[i] * x[i]));
            let row = array::from_fn(|k| combine(&h.data.0[k]).cleaned());
            posterior.reimpose(&row, combine(entries(&z)).value)?;
        }
        *self = posterior;
        Ok(Innovation { residual: z - predicted.mean(), covariance: predicted.covariance, nis })
    }

    /// Makes hᵀx = z hold to the last digits. Without this, rounding builds up over thousands of
    /// steps until a repeated exact reading passes for news or for a contradiction.
    fn reimpose(&mut self, h: &[T; N], z: T) -> Result<(), Error> {
        let step = self.factor().correction(h, &self.normal().magnitude());
        let [mean] = &mut self.mean.data.0;
        let miss = (0..N).fold(z, |miss, i| miss - h[i] * mean[i]);
        for i in 0..N {
            mean[i] += miss * step[i];
        }
        check_result::<Whole<N>, T>(mean)?;
        self.covariance.factor.reimpose(h);
        self.factor().check_overflow()
    }
}
