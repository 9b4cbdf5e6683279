//! What singular states and exact readings add to the update.

use core::array;

use nalgebra::SVector;

use super::fuse::{Gains, Reading};
use crate::factor::{Factor, Sum, Whole, correction, tolerance};
use crate::normal::{check_result, entries};
use crate::{Error, Gaussian, Innovation, Mvn, Real};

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
        reading: &Reading<'_, M, N, T>,
        gains: Option<&mut Gains<M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let Reading { h, value, r, .. } = reading;
        let zero = SVector::from([T::ZERO; M]);
        let mut joint = Mvn::from_observation(self, h, &zero, r)?;
        let mut z = *value;
        if reading.is_residual {
            z += joint.marginal2.mean;
            joint.marginal2.mean = zero;
        }
        let predicted = joint.marginal2();
        let nis = predicted.normal().mahalanobis_squared(entries(value));
        let innovation = reading.judged(value - predicted.mean, predicted.covariance, nis);
        if reading.is_trial || reading.gate.is_some() && !innovation.accepted {
            return Ok(innovation);
        }

        let mut posterior = joint.condition(value)?;
        for _ in 0..SWEEPS {
            if !posterior.mend_constraints(self, reading, entries(&z)) {
                break;
            }
        }
        check_result::<Whole<N>, T>(entries(&posterior.mean))?;
        posterior.factor().check_overflow()?;
        if !nis.is_finite() {
            return Err(Error::Overflow);
        }
        if let Some(gains) = gains {
            *gains = joint.u12;
        }
        *self = posterior;
        Ok(innovation)
    }

    /// Makes what is known exactly hold to the last digits, and tells whether U had to change.
    /// Otherwise rounding builds up until a repeated exact reading passes for news, or for a
    /// contradiction.
    fn mend_constraints<const M: usize>(
        &mut self,
        prior: &Self,
        Reading { h, r, .. }: &Reading<'_, M, N, T>,
        z: &[T; M],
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
            let miss = (0..N).fold(combine(z).value, |miss, i| miss - row[i] * mean[i]);
            let step = correction::<Whole<N>, T>(&row, &leeway, miss);
            *mean = array::from_fn(|i| mean[i] + step[i]);
        }
        changed
    }
}
