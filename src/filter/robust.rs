//! Weakening an outlier.
//!
//! A reading whose NIS is beyond the limit gets so much more noise that it is just at the limit. With the weight
//! w = limit/NIS, that is R ← R + (1/w − 1)·S. The residual's covariance is then S/w, and so the gain is w times
//! the usual one, whether the reading or the state is the less certain. Scaling R alone would not weaken a
//! sharp sensor.

use super::Innovation;
use crate::distribution::Gaussian;
use crate::error::Error;
use crate::model::{Gate, Measurement};
use crate::number::{Real, Scalar};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The update for any options. A reading within the limit costs no more than a gated one.
    #[inline(always)]
    pub(super) fn take_weighted<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T>,
        is_trial: bool,
    ) -> Result<Innovation<M, T>, Error> {
        let Some(soft) = measurement.robust else { return self.take(measurement, is_trial) };
        let hard = measurement.gate;
        let first = hard.map_or(*soft, |hard| Gate::stricter(hard, soft));
        let report = self.take(&measurement.with(measurement.r, Some(&first)), is_trial)?;
        let freedom = report.degrees_of_freedom();
        if report.is_accepted() || hard.is_some_and(|hard| report.nis > hard.limit(freedom)) {
            return Ok(report);
        }
        // An impossible reading, or one so far off that its noise overflows, has no weight left.
        let weight = soft.limit(freedom) / report.nis;
        let more = report.covariance.scaled(T::ONE / weight - T::ONE);
        let r = match more.and_then(|more| more.sum(measurement.r)) {
            Err(Error::InvalidScale | Error::Overflow) => return Ok(report),
            r => r?,
        };
        // The second gate turns what is still an overflow into a rejection.
        let taken = self.take(&measurement.with(&r, Some(&Gate::OPEN)), is_trial)?;
        Ok(Innovation { weight: if taken.is_accepted() { weight } else { T::ZERO }, ..report })
    }
}
