//! Filtering with several models at once: the interacting multiple model filter.

use heapless::Vec;
use nalgebra::{SMatrix, SVector};

use super::{Innovation, Sensor};
use crate::distribution::{Gaussian, Mixture, Weights};
use crate::error::Error;
use crate::model::Measurement;
use crate::number::hints::counted;
use crate::number::{Real, Scalar, tolerance};

impl<const K: usize, const N: usize, T: Real> Mixture<K, N, T> {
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
        mut step: impl FnMut(usize, &mut Gaussian<N, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let into = &transition.data.0;
        // Each weight is shared out by its row's own sum, so that the rounding of typed digits does not add up.
        let mut from = self.weights.plain;
        for i in 0..K {
            let sum = into.iter().fold(T::ZERO, |sum, into| sum + into[i]);
            let is_one = (sum - T::ONE).absolute() <= T::narrowed(128.0) * tolerance::single();
            if !is_one || into.iter().any(|into| into[i] < T::ZERO) {
                return Err(Error::InvalidWeights);
            }
            from[i] /= sum;
        }
        let before = self.modes;
        let mut weights = self.weights;
        for j in counted(0, K) {
            let (mode, mut shares, mut total) = (&mut self.modes[j], [T::ZERO; K], T::ZERO);
            for i in 0..K {
                shares[i] = into[j][i] * from[i];
                total += shares[i];
            }
            // A mode too unlikely for plain numbers stays what it was.
            let is_faint = total < T::MIN_POSITIVE / T::EPSILON;
            weights.plain[j] = total;
            weights.ln[j] =
                if is_faint { self.weights.ln[j] + into[j][j].ln() } else { total.ln() };
            let mixed = if is_faint { Ok(()) } else { mode.blend(j, &before, &shares) };
            if let Err(error) = mixed.and_then(|()| step(j, mode)) {
                self.modes = before;
                return Err(error);
            }
        }
        self.weights = weights;
        Ok(())
    }

    /// Updates each mode, and weighs it by how well it foresaw the reading. Returns the log-likelihood of the
    /// reading, or `None`, with nothing changed, if every mode's gate rejected it.
    ///
    /// A mode that rejects the reading alone keeps its state, and is weighed like the others.
    ///
    /// # Errors
    /// Those of [`Gaussian::update`], but [`Error::OutsideSupport`] only if no mode can explain the reading. The
    /// mixture is then unchanged.
    #[inline(always)]
    pub fn update<const M: usize>(
        &mut self,
        measurement: &Measurement<'_, M, N, T, impl Sensor<SVector<T, N>, M, N, T>>,
    ) -> Result<Option<T>, Error> {
        self.update_each(|_, mode| mode.update(measurement))
    }

    /// [`update`](Self::update) where the modes see the reading differently. `update` gets the number and the
    /// state of each, and must leave that as it was unless it takes the reading.
    ///
    /// # Errors
    /// The same.
    #[inline]
    pub fn update_each<const M: usize>(
        &mut self,
        mut update: impl FnMut(usize, &mut Gaussian<N, T>) -> Result<Innovation<M, T>, Error>,
    ) -> Result<Option<T>, Error> {
        // The last needs no copy, since it changes only if it takes the reading, and then all is well.
        let mut before = Vec::<_, K>::new();
        let (mut ln, mut ranks) = (self.weights.ln, [0; K]);
        let (mut is_taken, mut fault) = (false, None);
        for k in counted(0, K) {
            let mode = &mut self.modes[k];
            if ln[k] < -T::MAX {
                continue;
            } else if k + 1 < K {
                before.push((k, *mode)).ok();
            }
            match update(k, mode) {
                Ok(report) => {
                    (ln[k], ranks[k]) =
                        (ln[k] + report.ln_likelihood(), report.degrees_of_freedom());
                    if report.is_accepted() {
                        (ln[k], is_taken) = (ln[k].at_least(-T::MAX), true);
                    }
                }
                Err(error @ Error::OutsideSupport { .. }) => {
                    (ln[k], fault) = (-T::INFINITY, Some(error))
                }
                Err(error) => {
                    (is_taken, fault) = (false, Some(error));
                    break;
                }
            }
        }
        if is_taken && let Some((weights, likelihood)) = Weights::normalised(ln, ranks) {
            self.weights = weights;
            return Ok(Some(likelihood));
        }
        for (k, old) in &before {
            self.modes.get_mut(*k).into_iter().for_each(|mode| *mode = *old);
        }
        fault.map_or(Ok(None), Err)
    }
}
