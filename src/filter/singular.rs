//! What singular states and exact readings add to the update.

use core::array;

use heapless::Vec;
use nalgebra::SVector;

use super::fuse::{Gains, Reading};
use crate::arrays::{check_result, entries};
use crate::factor::{Factor, Sum, Whole, correction, tolerance};
use crate::{Error, Gaussian, Innovation, Mvn, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Finishes a noisy update that left zero pivots. Fails if one is new, and so has underflowed.
    #[cold]
    #[inline(never)]
    pub(super) fn keep_constraints(&mut self, prior: &Factor<Whole<N>, T>) -> bool {
        let factor = &mut self.covariance.factor;
        if (0..N).any(|j| tolerance::underflows(factor.d[j]) && !prior.d[j].is_nil()) {
            return false;
        }
        if factor.reimpose(&[], prior).is_err() {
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
        let innovation = reading.judged((value - predicted.mean).into(), predicted.factor(), nis);
        if reading.is_trial || reading.gate.is_some() && !innovation.accepted {
            return Ok(innovation);
        }

        let mut posterior = joint.condition_with_care(value)?;
        posterior.mend_constraints(self, reading, entries(&z), nis.sqrt())?;
        if !nis.is_finite() {
            return Err(Error::Overflow);
        }
        if let Some(gains) = gains {
            *gains = joint.u12;
        }
        *self = posterior;
        Ok(innovation)
    }

    /// Makes what is known exactly hold to the last digits. Otherwise rounding builds up until a
    /// repeated exact reading passes for news, or for a contradiction.
    fn mend_constraints<const M: usize>(
        &mut self,
        prior: &Self,
        Reading { h, r, .. }: &Reading<'_, M, N, T>,
        z: &[T; M],
        distance: T,
    ) -> Result<(), Error> {
        // Each constraint of R is a combination of the readings that is free of noise.
        let (mut rows, mut values) = (Vec::<_, M>::new(), Vec::<_, M>::new());
        for n in r.factor.constraints() {
            let combine = |x: &[T; M]| Sum::of((0..M).map(|i| n[i] * x[i]));
            rows.push(array::from_fn(|k| combine(&h.data.0[k]).cleaned())).ok();
            values.push(combine(z).value).ok();
        }
        self.covariance.factor.reimpose(&rows, prior.factor())?;
        let variances = prior.factor().variances();
        for (row, &value) in rows.iter().zip(&values) {
            // Every component takes its share, or one with a tiny coefficient would take it all.
            let (magnitude, mean) = (self.normal().magnitude(), self.normal().mean);
            let miss = (0..N).fold(value, |miss, i| miss - row[i] * mean[i]);
            let mut step = correction::<Whole<N>, T>(row, &magnitude, miss);
            // It still does where the others' means are zero, and hide the size of their move.
            let moved: [T; N] =
                array::from_fn(|i| magnitude[i].max(variances[i].sqrt() * distance));
            if (0..N).any(|i| step[i].size() > tolerance::accumulated::<T>() * moved[i]) {
                step = correction::<Whole<N>, T>(row, &moved, miss);
            }
            self.mean += SVector::from(step);
            let shown = |i: usize| moved[i].min(step[i].size() / tolerance::resolution());
            self.reach = self.reach.map(|_| array::from_fn(|i| magnitude[i].max(shown(i))));
        }
        check_result::<Whole<N>, T>(entries(&self.mean))
    }
}
