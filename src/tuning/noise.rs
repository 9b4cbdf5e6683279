//! Estimating Q and R by expectation maximisation (Shumway and Stoffer's method).
//!
//! The new estimate is the mean of E[n nᵀ] over the noise n of each step or reading, given all the readings.

use nalgebra::{SMatrix, SVector};

use crate::distribution::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::filter::{Estimate, Lower, Sensor};
use crate::model::{Dynamics, Measurement, Motion};
use crate::number::hints::{counted, rolled};
use crate::number::{Real, Scalar, Sum, check_finite, product, tolerance};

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
    pub fn push_step<Filter: Estimate<N, T>>(
        &mut self,
        smoothed: &Filter,
        step: &Filter::Step,
        f: &SMatrix<T, N, N>,
    ) -> Result<(), Error> {
        let ([_, after], joint) = Filter::parts_of(step);
        let angles = smoothed.gaussian().mean_without_updates(joint.marginal2());
        smoothed.seen_from(after, &angles, |smoothed| self.push_joint(smoothed, joint, f))
    }

    /// [`push_step`](Self::push_step) with the F of the step's own `motion`, which may be a closure. The fit is that of all the
    /// noise that a step adds, including what enters through an input or a matrix G.
    ///
    /// # Errors
    /// The same, and those of the motion.
    pub fn push_motion<Filter: Estimate<N, T>, Kind: Dynamics<Filter::State, N, T>>(
        &mut self,
        smoothed: &Filter,
        step: &Filter::Step,
        motion: &Motion<'_, N, T, Kind>,
    ) -> Result<(), Error> {
        let ([before, _], joint) = Filter::parts_of(step);
        let f =
            Kind::reduce(motion, &mut joint.marginal1()?, &mut { *before }, |_, step| Ok(*step.f))?;
        self.push_step(smoothed, step, &f.into())
    }

    fn push_joint(
        &mut self,
        smoothed: &Gaussian<N, T>,
        step: &Mvn<N, N, T>,
        f: &SMatrix<T, N, N>,
    ) -> Result<(), Error> {
        // With d = x₂ − μ₂, the step says x₁ = μ₁ + G d + e, where e is independent of all later readings. So the
        // noise d − F(x₁ − μ₁) is (I − FG)·d − F e.
        check_finite(f)?;
        let (mut f, mut map) = (*f, product(f, &step.gain()));
        for (j, column) in map.data.0.iter_mut().enumerate() {
            (0..N).for_each(|i| column[i] = if i == j { T::ONE } else { T::ZERO } - column[i]);
        }
        // The rounding of these terms would otherwise start a variance that later rounds can grow.
        let has_noise = have_noise(step, &f);
        for i in counted(0, N) {
            if !has_noise[i] {
                counted(0, N).for_each(|j| (f.data.0[j][i], map.data.0[j][i]) = (T::ZERO, T::ZERO));
            }
        }
        let left_out = step.schur_complement().through(&f)?;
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
        // The noise of an exact component is zero, whatever rounding has left of its residual.
        let is_exact = |i: usize| r.factor().view().is_constant(i);
        let (mut minus_h, mut picks) = (*h, [[T::ZERO; N]; N]);
        let mut values = [T::ZERO; N];
        for i in counted(0, N) {
            let is_seen = z[i].is_some();
            let sign = if is_exact(i) { T::ZERO } else { -T::ONE };
            for column in rolled(&mut minus_h.data.0) {
                column[i] = if is_seen { sign * column[i] } else { T::ZERO };
            }
            (values[i], picks[i][i]) = z[i].map_or((T::ZERO, T::ZERO), |z| (-sign * z, T::ONE));
        }
        let seen = smoothed.affine(&minus_h, &values.into())?;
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

    /// [`push_reading`](Self::push_reading) for any `measurement` of either kind of filter. Its model is linearised at the
    /// smoothed state, and of its options only the mask and the difference count.
    ///
    /// # Errors
    /// The same, and those of the measurement.
    pub fn push_measurement<const K: usize, Filter: Estimate<K, T>>(
        &mut self,
        smoothed: &Filter,
        measurement: &Measurement<'_, N, K, T, impl Sensor<Filter::State, N, K, T>>,
    ) -> Result<(), Error> {
        Lower::lower(
            measurement,
            &mut { *smoothed.gaussian() },
            smoothed.estimate(),
            |gaussian, plain, _| {
                plain.reduce(gaussian, true, |gaussian, reading| {
                    if reading.is_residual {
                        gaussian.set_mean([T::ZERO; K].into())?;
                    }
                    let mut z = [None; N];
                    (0..N).for_each(|i| z[i] = reading.present[i].then_some(reading.value[i]));
                    self.push_reading(gaussian, &(*reading.h).into(), z, plain.r)
                })
            },
        )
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

/// Which components of x₂ − F x₁ vary by more than rounding in a recorded step.
fn have_noise<const N: usize, T: Real>(step: &Mvn<N, N, T>, f: &SMatrix<T, N, N>) -> [bool; N] {
    let (given, u12, next) = step.parts();
    let (given, next, mut variances) = (given.factor(), next.factor(), given.factor().variances());
    for (column, &d) in rolled(u12.iter().zip(next.pivots())) {
        counted(0, N).for_each(|j| variances[j] += d * column[j] * column[j]);
    }
    let (sd, mut found) = (variances.map(T::sqrt), [false; N]);
    for i in counted(0, N) {
        let row = f.data.0.map(|column| column[i]);
        let spread = Sum::dot(&row, &sd).terms + next.view().variance(i).sqrt();
        // Each column of the joint's factor adds to the variance, unless its terms cancel.
        let adds = |d: T, entry: Sum<T>| {
            !entry.is_below(tolerance::cancelled())
                && d.sqrt() * entry.value.absolute() > tolerance::residue::<T>() * spread
        };
        found[i] = !(spread <= T::MAX)
            || counted(0, N).any(|k| {
                let own = if k < i { T::ZERO } else { next.view().at(i, k) };
                adds(given.pivots()[k], Sum::dot(&row, &given.column(k)))
                    || adds(next.pivots()[k], Sum::dot(&row, &u12[k]).plus(-own))
            });
    }
    found
}

/// For an operation on numbers that were worked out here, and not given.
fn overflown(error: Error) -> Error {
    if matches!(error, Error::NotFinite { .. }) { Error::Overflow } else { error }
}
