//! Knowing that a component lies between bounds.
//!
//! The cut normal of that one component has some mean and variance, and the others follow it by regression:
//!
//! ```text
//! μ ← μ + (Σeᵢ/σ²)·Δμᵢ      Σ ← Σ − (1 − v)·ΣeᵢeᵢᵀΣ/σ²
//! ```
//!
//! where v is the share of σ² that is left. The second is an update with noise σ²·v/(1 − v).

use super::ErrorState;
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::model::{Manifold, Measurement};
use crate::number::hints::counted;
use crate::number::{Real, Scalar, Tail, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Takes the mean and the covariance that the state has, given that its component at `index` lies between
    /// `lower` and `upper`. Either may be infinite. Returns the logarithm of the probability that this had.
    ///
    /// The result is a Gaussian again, which reaches beyond the bounds. So truncating twice counts them twice,
    /// and doing it at every step pushes a state that rests on its bound away from it. To keep that out of the
    /// filter, truncate a copy for the output.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::InvalidBounds`], [`Error::OutsideSupport`] for a component that is
    /// known exactly and lies outside, or [`Error::Overflow`]. The state is then unchanged.
    ///
    /// # Cost
    /// One scalar update and up to 64 exponentials, or 384 in `f64`. Bounds that are far off cost O(N).
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let mut level = Gaussian::new(vector![-1.0], matrix![1.0])?;
    /// level.truncate(0, 0.0, f64::INFINITY)?;
    /// approx::assert_relative_eq!(level, Gaussian::new(vector![0.525135], matrix![0.199098])?, max_relative = 1e-5);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn truncate(&mut self, index: usize, lower: T, upper: T) -> Result<T, Error> {
        if index >= N {
            return Err(Error::IndexOutOfRange { index });
        } else if !(lower <= upper && lower <= T::MAX && upper >= -T::MAX) {
            return Err(Error::InvalidBounds);
        }
        let (mean, factor, _) = self.parts();
        let (centre, carry, variance) =
            (mean.value()[index], mean.carry()[index], factor.view().variance(index));
        // The densest point that is left.
        let peak = centre.at_least(lower).at_most(upper);
        if variance.is_nil() {
            let agrees = (peak - centre).absolute()
                <= tolerance::accumulated::<T>() * mean.magnitude()[index];
            return if agrees {
                Ok(T::ZERO)
            } else {
                Err(Error::OutsideSupport { component: index })
            };
        }
        let (sd, to_peak) = (variance.sqrt(), (peak - centre) - carry);
        let Some(cut) = Tail::between(to_peak / sd, (peak - lower) / sd, (upper - peak) / sd)
        else {
            return Ok(T::ZERO);
        };

        let (mut step, shift) = ([T::ZERO; N], to_peak + sd * cut.mean);
        counted(0, N).for_each(|i| step[i] = factor.view().entry(i, index) / variance * shift);
        let mut moved = mean.plus(&step).ok_or(Error::Overflow)?;
        // From the bound itself, so that no rounding leaves the mean outside.
        moved.set_carry(index, T::ZERO);
        moved.step(index, false, peak + sd * cut.mean);
        let noise = variance * (cut.variance / (T::ONE - cut.variance));
        if cut.variance < T::ONE && noise <= T::MAX {
            let r = Covariance::from_variances([noise].into())?;
            self.update(&Measurement::components([index], [centre].into(), &r))?;
        }
        let (mean, factor, _) = self.parts_mut();
        if !factor.is_full_rank() {
            let reach = mean.widen_reach();
            counted(0, N).for_each(|i| reach[i] = reach[i].at_least(step[i].absolute()));
        }
        mean.assign(&moved);
        Ok(cut.ln_probability)
    }
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// [`Gaussian::truncate`] for the component that `field` picks. Bounds on a rotation are on its error, and
    /// those on an angle do not wrap.
    ///
    /// # Errors
    /// Those of that method.
    pub fn truncate(
        &mut self,
        field: impl FnOnce(S::Tangent) -> T,
        lower: T,
        upper: T,
    ) -> Result<T, Error> {
        let ([index], mut cut) = (self.indices(|x| [field(x)].into()), *self);
        let ln_probability = cut.gaussian.truncate(index, lower, upper)?;
        cut.inject()?;
        *self = cut;
        Ok(ln_probability)
    }
}
