//! Filtering with several models at once: the interacting multiple model filter.

use nalgebra::SMatrix;

use super::evidence::reweighed;
use super::mixture::blend;
use super::sensor::Lower;
use super::{Estimate, Innovation, Mixture, Sensor};
use crate::error::Error;
use crate::model::{Gate, Measurement};
use crate::number::hints::counted;
use crate::number::{Real, Scalar, tolerance};

impl<const K: usize, const N: usize, T: Real, Mode: Estimate<N, T>> Mixture<K, N, T, Mode> {
    /// Lets the mode switch, and then calls `step` with the number and the state of each, to move it by its own
    /// model.
    ///
    /// `transition[(i, j)]` is the probability that mode i is followed by mode j, so each row adds up to 1. Each
    /// mode starts from the collapse of those that it may follow. With the identity, they stay a bank of
    /// separate filters.
    ///
    /// # Errors
    /// [`Error::InvalidWeights`] for the transition, [`Error::Overflow`], and whatever `step` fails with. The
    /// mixture is then unchanged.
    ///
    /// ```
    /// use condgauss::nalgebra::{self, Matrix2, matrix, vector};
    /// use condgauss::{Covariance, Gaussian, Measurement, Mixture, constant_velocity};
    ///
    /// let models = [constant_velocity(1.0, 1e-4)?, constant_velocity(1.0, 4.0)?];
    /// let mut target = Mixture::new([Gaussian::new(vector![0.0, 1.0], Matrix2::identity())?; 2], [1.0, 1.0])?;
    /// let r = Covariance::from_std_devs(vector![0.1])?;
    /// for (z, manoeuvres) in [(1.0, false), (2.0, false), (3.0, false), (6.0, true)] {
    ///     target.advance(&matrix![0.95, 0.05; 0.2, 0.8], |k, mode| mode.predict(&models[k].0, &models[k].1))?;
    ///     target.update(&Measurement::components([0], vector![z], &r))?;
    ///     assert_eq!(target.weights()[1] > 0.5, manoeuvres);
    /// }
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[inline]
    pub fn advance(
        &mut self,
        transition: &SMatrix<T, K, K>,
        mut step: impl FnMut(usize, &mut Mode) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let into = &transition.data.0;
        // Each weight is shared out by its row's own sum, so that the rounding of typed digits does not add up.
        let (mut from, mut sums) = (self.weights.plain, [T::ONE; K]);
        for i in 0..K {
            let sum = into.iter().fold(T::ZERO, |sum, into| sum + into[i]);
            let is_one = (sum - T::ONE).absolute() <= T::narrowed(128.0) * tolerance::single();
            if !is_one || into.iter().any(|into| into[i] < T::ZERO) {
                return Err(Error::InvalidWeights);
            }
            (from[i], sums[i]) = (from[i] / sum, sum);
        }
        let before = self.modes;
        let mut weights = self.weights;
        for j in counted(0, K) {
            let (mut shares, mut total) = ([T::ZERO; K], T::ZERO);
            for i in 0..K {
                shares[i] = into[j][i] * from[i];
                total += shares[i];
            }
            (weights.plain[j], weights.ln[j]) = (total, total.ln());
            if total < T::MIN_POSITIVE / T::EPSILON {
                (shares, weights.ln[j]) = self.weights.faint_inflow(&into[j], &sums);
            }
            let mixed = blend(&mut self.modes[j], j, &before, &shares);
            if let Err(error) = mixed.and_then(|()| step(j, &mut self.modes[j])) {
                self.modes = before;
                return Err(error);
            }
        }
        self.weights = weights;
        Ok(())
    }

    /// Updates each mode, and weighs it by how well it foresaw the reading. The report is that of the mode which is likeliest
    /// afterwards, but its [`ln_likelihood`](Innovation::ln_likelihood) is the whole mixture's. If every mode's gate rejects
    /// the reading, nothing changes, and it is not [accepted](Innovation::is_accepted).
    ///
    /// A gate judges for the whole mixture, so a reading that passes it in one mode is taken by all. A mode that
    /// [weakens](Measurement::robust) the reading is weighed as if that had the noise which it was given, so one spike
    /// cannot decide between the modes.
    ///
    /// # Errors
    /// Those of [`Gaussian::update`](crate::Gaussian::update), but [`Error::OutsideSupport`] only if no mode can explain the reading. The
    /// mixture is then unchanged.
    #[inline(always)]
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<Mode::State, M, N, T>>,
    ) -> Result<Innovation<M, T>, Error> {
        let open = Gate::OPEN;
        let ungated = |_, mode: &mut Mode| {
            mode.change(
                #[inline(always)]
                |gaussian, state| {
                    let report = Lower::lower(
                        measurement,
                        gaussian,
                        state,
                        #[inline(always)]
                        |gaussian, plain, search| {
                            gaussian.take_after(
                                search,
                                &plain.with(plain.r, plain.gate.and(Some(&open))),
                                false,
                            )
                        },
                    )?;
                    Ok((report.is_accepted(), report))
                },
            )
        };
        let passes = |report: &Innovation<M, T>| {
            let limit = measurement.gate.unwrap_or(&open).limit(report.degrees_of_freedom());
            report.is_accepted() && report.nis() <= limit
        };
        self.weigh(ungated, |reports, _| reports.iter().flatten().any(passes))
    }

    /// [`update`](Self::update) where the modes see the reading differently. `update` gets the number and the
    /// state of each, and must leave that as it was unless it takes the reading.
    ///
    /// A mode that [masks](Measurement::mask) components is compared with the others only on the components that all
    /// have read, so one that masks them all keeps its weight. The log-likelihood is then that of those components.
    ///
    /// A gate inside `update` cannot be overruled, so here the likeliest mode's gate judges for the whole mixture. If
    /// that passes the reading, a less likely mode that has rejected it keeps its state.
    ///
    /// # Errors
    /// The same.
    #[inline]
    pub fn update_each<const M: usize>(
        &mut self,
        update: impl FnMut(usize, &mut Mode) -> Result<Innovation<M, T>, Error>,
    ) -> Result<Innovation<M, T>, Error> {
        self.weigh(update, |_, likeliest| likeliest.is_accepted())
    }

    /// Updates the modes that have any weight, and keeps the result if it `stands`, given their reports and that
    /// of the likeliest.
    #[inline]
    fn weigh<const M: usize>(
        &mut self,
        mut update: impl FnMut(usize, &mut Mode) -> Result<Innovation<M, T>, Error>,
        stands: impl FnOnce(&[Option<Innovation<M, T>>; K], &Innovation<M, T>) -> bool,
    ) -> Result<Innovation<M, T>, Error> {
        let (before, mut reports, mut fault) = (self.modes, [None; K], None);
        for k in counted(0, K) {
            if self.weights.ln[k] < -T::MAX {
                continue;
            }
            match update(k, &mut self.modes[k]) {
                Ok(report) => reports[k] = Some(report),
                // The reading only rules this mode out.
                Err(error @ Error::OutsideSupport { .. }) => fault = Some(error),
                Err(error) => {
                    self.modes = before;
                    return Err(error);
                }
            }
        }
        let outcome = reweighed(&self.weights, &reports);
        let weights = if let Ok(Some((weights, _))) = &outcome { weights } else { &self.weights };
        let mut likeliest = None;
        for (report, &ln) in reports.iter().zip(&weights.ln) {
            if let Some(report) = report
                && likeliest.is_none_or(|(_, most)| ln > most)
            {
                likeliest = Some((report, ln));
            }
        }
        match (outcome, likeliest) {
            (Ok(Some((weights, ln_likelihood))), Some((report, _))) if stands(&reports, report) => {
                self.weights = weights;
                Ok(Innovation { ln_likelihood: Some(ln_likelihood), ..*report })
            }
            (outcome, likeliest) => {
                self.modes = before;
                let ln_likelihood = outcome?.map(|(_, ln_likelihood)| ln_likelihood);
                fault.map_or(Ok(()), Err)?;
                let (report, _) = likeliest.ok_or(Error::InvalidWeights)?;
                Ok(Innovation { weight: T::ZERO, ln_likelihood, ..*report })
            }
        }
    }
}
