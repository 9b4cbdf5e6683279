//! Estimating Q and R by expectation maximisation (Shumway and Stoffer's method).
//!
//! The new estimate is the mean of E[n nᵀ] over the noise n of each step or reading, given all the readings.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::number::{Real, Scalar, check_finite, product};

/// A new estimate of one noise covariance, Q or R, from a smoothed run.
///
/// Filter a log with [`advance_recorded`](Gaussian::advance_recorded), [`smooth`](Gaussian::smooth) it, and give
/// one of these each step and another each reading. Then run again with the new estimates. No such round lowers
/// the likelihood, but it can take hundreds to converge. A variance that starts at zero stays there.
///
/// ```
/// use condgauss::nalgebra::{self, matrix, vector};
/// use condgauss::{Covariance, Gaussian, Measurement, Motion, NoiseFit};
///
/// let (one, mut q, mut r) = (matrix![1.0], Covariance::new(matrix![1.0])?, Covariance::new(matrix![1.0])?);
/// let readings = [Some(0.3), Some(-0.2), None, Some(0.5), Some(0.9), Some(0.6), Some(1.4), Some(1.1)];
/// for _ in 0..50 {
///     let (mut state, mut steps) = (Gaussian::new(vector![0.0], matrix![1.0])?, Vec::new());
///     for z in readings {
///         steps.push(state.advance_recorded(&Motion::linear(&one, &q))?);
///         state.update(&Measurement::linear(&one, vector![z.unwrap_or(0.0)], &r).mask([z.is_some()]))?;
///     }
///     let (mut new_q, mut new_r) = (NoiseFit::new(), NoiseFit::new());
///     for ((step, z), smoothed) in steps.iter().zip(readings).rev().zip(state.smooth(&steps)) {
///         new_q.push_step(&smoothed?, step, &one)?;
///         new_r.push_reading(&smoothed?, &one, [z], &r)?;
///     }
///     (q, r) = (new_q.whole()?, new_r.whole()?);
/// }
/// assert!(q.variances().x < 0.1 && r.variances().x < 0.1);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "EM")]
#[must_use]
pub struct NoiseFit<const N: usize, T: Real = f64> {
    sum: Covariance<N, T>,
    count: u64,
}

impl<const N: usize, T: Real> NoiseFit<N, T> {
    /// With no steps or readings yet.
    pub const fn new() -> Self {
        Self { sum: Covariance::zero(), count: 0 }
    }

    /// Adds the process noise of a recorded `step`, given the `smoothed` state that follows it, and the step's F.
    /// A control input needs no mention.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the row of F, or [`Error::Overflow`]. The fit is then unchanged.
    pub fn push_step(
        &mut self,
        smoothed: &Gaussian<N, T>,
        step: &Mvn<N, N, T>,
        f: &SMatrix<T, N, N>,
    ) -> Result<(), Error> {
        // With d = x₂ − μ₂, the step says x₁ = μ₁ + G d + e, where e is independent of all later readings. So the
        // noise d − F(x₁ − μ₁) is (I − FG)·d − F e.
        check_finite(f)?;
        let left_out = step.schur_complement().through(f)?;
        let mut map = product(f, &step.gain());
        for (j, column) in map.data.0.iter_mut().enumerate() {
            (0..N).for_each(|i| column[i] = if i == j { T::ONE } else { T::ZERO } - column[i]);
        }
        let mean = product(&map, &smoothed.moved_from(step.marginal2()).into());
        self.push(&mean, &smoothed.covariance().through(&map).map_err(overflown)?.sum(&left_out)?)
    }

    /// Adds the noise of a reading z = H x + noise, given the `smoothed` state at its time. An absent component is
    /// filled in by the `r` of this run, and a reading that is all absent counts for nothing.
    ///
    /// # Errors
    /// [`Error::NotFinite`] with the component of z or the row of H, or [`Error::Overflow`]. The fit is then
    /// unchanged.
    pub fn push_reading<const K: usize>(
        &mut self,
        smoothed: &Gaussian<K, T>,
        h: &SMatrix<T, N, K>,
        z: [Option<T>; N],
        r: &Covariance<N, T>,
    ) -> Result<(), Error> {
        if z.iter().all(Option::is_none) {
            return Ok(());
        }
        let (mut minus_h, mut picks) = (*h, [[T::ZERO; N]; N]);
        for i in 0..N {
            minus_h
                .data
                .0
                .iter_mut()
                .for_each(|column| column[i] = z[i].map_or(T::ZERO, |_| -column[i]));
            picks[i][i] = z[i].map_or(T::ZERO, |_| T::ONE);
        }
        let seen = smoothed.affine(&minus_h, &z.map(|z| z.unwrap_or(T::ZERO)).into())?;
        if z.iter().all(Option::is_some) {
            return self.push(seen.mean(), seen.covariance());
        }
        // The whole noise, given the part that was seen.
        let zero = SVector::from([T::ZERO; N]);
        let noise = Gaussian::from_covariance(zero, *r)?;
        let joint = Mvn::from_observation(&noise, &picks.into(), &zero, &Covariance::zero())?;
        let whole = seen.affine(&joint.gain(), &zero).map_err(overflown)?;
        self.push(whole.mean(), &whole.covariance().sum(joint.schur_complement())?)
    }

    /// The likeliest covariance.
    ///
    /// # Errors
    /// [`Error::TooFewSamples`] before the first step or reading.
    pub fn whole(&self) -> Result<Covariance<N, T>, Error> {
        if self.count == 0 {
            return Err(Error::TooFewSamples);
        }
        self.sum.scaled(T::narrowed(1.0 / self.count as f64))
    }

    /// The likeliest covariance of independent components, which takes less data.
    ///
    /// # Errors
    /// The same.
    pub fn diagonal(&self) -> Result<Covariance<N, T>, Error> {
        Covariance::from_variances(self.whole()?.variances())
    }

    /// E[n nᵀ] is the covariance of n, plus the outer product of its mean.
    fn push(&mut self, mean: &SVector<T, N>, covariance: &Covariance<N, T>) -> Result<(), Error> {
        let outer = Covariance::from_factor(*mean).map_err(overflown)?;
        *self = Self {
            sum: self.sum.sum(&covariance.sum(&outer)?)?,
            count: self.count.saturating_add(1),
        };
        Ok(())
    }
}

impl<const N: usize, T: Real> Default for NoiseFit<N, T> {
    fn default() -> Self {
        Self::new()
    }
}

/// For an operation on numbers that were worked out here, and not given.
fn overflown(error: Error) -> Error {
    if matches!(error, Error::NotFinite { .. }) { Error::Overflow } else { error }
}
