//! Knowing that a component, or a combination y = hᵀx of them, lies between bounds.
//!
//! The cut normal of y has some mean and variance, and the state follows it by regression:
//!
//! ```text
//! μ ← μ + (Σh/σ²)·Δy      Σ ← Σ − (1 − v)·ΣhhᵀΣ/σ²
//! ```
//!
//! where v is the share of σ² that is left. The second is an update with noise σ²·v/(1 − v).

use nalgebra::SMatrix;

use super::ErrorState;
use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::add_scaled;
use crate::model::fields::combined;
use crate::model::{Manifold, Measurement};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, Sum, Tail, check_overflow, tolerance};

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
        }
        let mut h = [T::ZERO; N];
        h[index] = T::ONE;
        self.truncate_along(&h, lower, upper)
    }

    /// The same for hᵀx.
    #[inline(never)]
    fn truncate_along(&mut self, h: &[T; N], lower: T, upper: T) -> Result<T, Error> {
        if !(lower <= upper && lower <= T::MAX && upper >= -T::MAX) {
            return Err(Error::InvalidBounds);
        }
        let (mean, factor, _) = self.parts();
        let used = || counted(0, N).filter(|&i| !h.at(i).is_nil());
        let (first, factor) = (used().next().unwrap_or(0), factor.view());
        // With f = Uᵀh, the variance is Σ dₖfₖ², and Σh is U times the vector of the dₖfₖ.
        let mut f = [Sum::from(T::ZERO); N];
        for i in used() {
            counted(i, N).for_each(|k| f[k] = f[k].plus(h.at(i) * factor.at(i, k)));
        }
        let (mut weighted, mut variance) = ([T::ZERO; N], T::ZERO);
        for k in counted(first, N) {
            weighted[k] = factor.d.at(k) * f[k].cleaned();
            variance += weighted[k] * f[k].value;
        }
        let (centre, carry) = (Sum::dot(h, mean.value()).value, Sum::dot(h, mean.carry()).value);
        check_overflow(&[centre, variance])?;
        // The densest point that is left.
        let peak = centre.at_least(lower).at_most(upper);
        if tolerance::underflows(variance) {
            let rounding = tolerance::accumulated::<T>() * Sum::dot(h, &mean.magnitude()).terms;
            let agrees = (peak - centre).absolute() <= rounding;
            return if agrees {
                Ok(T::ZERO)
            } else {
                Err(Error::OutsideSupport { component: first })
            };
        }
        let (sd, to_peak) = (variance.sqrt(), (peak - centre) - carry);
        let Some(cut) = Tail::between(to_peak / sd, (peak - lower) / sd, (upper - peak) / sd)
        else {
            return Ok(T::ZERO);
        };

        let (mut step, shift) = ([T::ZERO; N], to_peak + sd * cut.mean);
        for k in counted(first, N) {
            step[k] = weighted[k] / variance * shift;
            add_scaled(&mut step, weighted[k] / variance * shift, factor.above(k));
        }
        let mut moved = mean.plus(&step).ok_or(Error::Overflow)?;
        if h.at(first) == T::ONE && used().count() == 1 {
            // A single component starts from the bound itself, so that no rounding leaves it outside.
            moved.set(first, peak + sd * cut.mean);
        }
        let noise = variance * (cut.variance / (T::ONE - cut.variance));
        if cut.variance < T::ONE && noise <= T::MAX {
            let r = Covariance::from_variances([noise].into())?;
            let h = SMatrix::from(h.map(|entry| [entry]));
            self.update(&Measurement::linear(&h, [centre].into(), &r))?;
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
    /// [`Gaussian::truncate`] for the component that `field` picks, or for a linear combination such as
    /// `|x| x.ceiling - x.height`. Bounds on a rotation are on its error, and those on an angle do not wrap.
    ///
    /// # Errors
    /// [`Error::NotAComponent`] if the closure is not linear, and those of that method.
    pub fn truncate(
        &mut self,
        field: impl Fn(S::Tangent) -> T,
        lower: T,
        upper: T,
    ) -> Result<T, Error> {
        let (h, offset) = combined::<_, N, 1, T>(|x| [field(x)].into())?;
        let h = h.data.0.map(|[entry]| entry);
        let ln_probability =
            self.gaussian.truncate_along(&h, lower - offset.x, upper - offset.x)?;
        self.inject();
        Ok(ln_probability)
    }
}
