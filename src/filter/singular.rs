//! What singular states and exact readings add to the update.

use core::array;

use nalgebra::SVector;

use crate::factor::{Factor, Sum, Whole, correction, tolerance};
use crate::normal::{check_result, entries};
use crate::{Error, Gaussian, Innovation, Measurement, Mvn, Real};

/// Mending one constraint can disturb another, by less each time.
const SWEEPS: usize = 8;

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Finishes a noisy update that left zero pivots. Fails if one is new, and so has underflowed.
    #[cold]
    #[inline(never)]
    pub(super) fn keep_constraints(&mut self, prior: &Factor<Whole<N>, T>) -> bool {
        let factor = &mut self.covariance.factor;
        if (0..N).any(|j| tolerance::underflows(factor.d[j]) && !prior.d[j].is_nil()) {
            return false;
        }
        // Each constraint has a row of its own here, so one sweep is enough.
        factor.inherit_constraints(prior);
        if factor.check_overflow().is_err() {
            return false;
        }
        self.reach = Some(self.normal().magnitude());
        true
    }

    /// The update in full generality.
    #[cold]
    #[inline(never)]
    pub(super) fn update_through_joint<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
    ) -> Result<Innovation<M, T>, Error> {
        let Measurement { h, z, r } = measurement;
        let joint = Mvn::from_observation(self, h, &SVector::from([T::ZERO; M]), r)?;
        let mut posterior = joint.condition(z)?;
        let predicted = joint.marginal2();
        let nis = predicted.normal().mahalanobis_squared(entries(z));

        for _ in 0..SWEEPS {
            if !posterior.mend_constraints(self, measurement) {
                break;
            }
        }
        check_result::<Whole<N>, T>(entries(&posterior.mean))?;
        posterior.factor().check_overflow()?;
        if !nis.is_finite() {
            return Err(Error::Overflow);
        }
        *self = posterior;
        Ok(Innovation { residual: z - predicted.mean(), covariance: predicted.covariance, nis })
    }

    /// Makes what is known exactly hold to the last digits, and tells whether U had to change.
    /// Otherwise rounding builds up until a repeated exact reading passes for news, or for a
    /// contradiction.
    fn mend_constraints<const M: usize>(
        &mut self,
        prior: &Self,
        Measurement { h, z, r }: &Measurement<'_, M, N, T>,
    ) -> bool {
        let mut changed = self.covariance.factor.inherit_constraints(prior.factor());
        // Each constraint of R is a combination of the readings that is free of noise.
        for n in r.factor.constraints() {
            let combine = |x: &[T; M]| Sum::of((0..M).map(|i| n[i] * x[i]));
            let row = array::from_fn(|k| combine(&h.data.0[k]).cleaned());
            changed |= self.covariance.factor.reimpose(&row, prior.factor());

            // Every component takes its share, or one with a tiny coefficient would take it all.
            let leeway = self.normal().magnitude();
            let [mean] = &mut self.mean.data.0;
            let miss = (0..N).fold(combine(entries(z)).value, |miss, i| miss - row[i] * mean[i]);
            let step = correction::<Whole<N>, T>(&row, &leeway, miss);
            *mean = array::from_fn(|i| mean[i] + step[i]);
        }
        changed
    }
}
