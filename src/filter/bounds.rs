//! Knowing that a component, or a combination y = hᵀx of them, lies between bounds.
//!
//! The cut normal of y has some mean and variance, and the state follows it by regression:
//!
//! ```text
//! μ ← μ + (Σh/σ²)·Δy      Σ ← Σ − (1 − v)·ΣhhᵀΣ/σ²
//! ```
//!
//! where v is the share of σ² that is left. The second is an update with noise σ²·v/(1 − v). To keep a state
//! within bounds is the first alone, with the Δy that reaches the bound.

use nalgebra::SMatrix;

use super::ErrorState;
use super::estimate::InChart;
use crate::distribution::{Compensated, Covariance, Gaussian};
use crate::error::Error;
use crate::model::fields::combined;
use crate::model::{Manifold, Measurement};
use crate::number::hints::counted;
use crate::number::{Entries, Real, Scalar, Sum, Tail, check_overflow, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Takes the mean and the covariance that the state has, given that its component at `index` lies between
    /// `lower` and `upper`. Either may be infinite. Returns the logarithm of the probability that this had.
    ///
    /// The result is a Gaussian again, which reaches beyond the bounds. So truncating twice counts them twice,
    /// and doing it at every step pushes a state that rests on its bound away from it. So truncate a copy for the
    /// output, and use [`keep_within`](Self::keep_within) in the filter's loop.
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
        self.truncate_to(&Bounded::component(index, lower, upper)?)
    }

    /// Moves the mean of the component at `index` to the nearer bound if it lies outside them, and tells whether it did.
    /// Either bound may be infinite.
    ///
    /// The other components follow as far as they are correlated with it, which makes the new mean the most probable point
    /// within the bounds. The covariance stays, so this can be called after every step. It may move another bounded
    /// component beyond its own bounds. Costs O(N²).
    ///
    /// # Errors
    /// Those of [`truncate`](Self::truncate).
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// let mut state = Gaussian::new(vector![1.5, 0.0], matrix![2.0, 1.0; 1.0, 2.0])?;
    /// assert!(state.keep_within(0, 0.0, 1.0)?);
    /// assert_eq!(state, Gaussian::new(vector![1.0, -0.25], matrix![2.0, 1.0; 1.0, 2.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "clamp", alias = "project", alias = "constrain")]
    pub fn keep_within(&mut self, index: usize, lower: T, upper: T) -> Result<bool, Error> {
        self.keep_to(&Bounded::component(index, lower, upper)?)
    }

    #[inline(never)]
    fn keep_to(&mut self, bounded: &Bounded<N, T>) -> Result<bool, Error> {
        let Some(y) = self.regression(bounded)?.filter(|y| y.peak != y.centre) else {
            return Ok(false);
        };
        let moved = self.moved_along(&y, &bounded.h, T::ZERO)?;
        self.take_mean(&moved);
        Ok(true)
    }

    #[inline(never)]
    fn truncate_to(
        &mut self,
        bounded @ &Bounded { lower, upper, .. }: &Bounded<N, T>,
    ) -> Result<T, Error> {
        let Some(y) = self.regression(bounded)? else { return Ok(T::ZERO) };
        let sd = y.variance.sqrt();
        let Some(cut) = Tail::between(y.to_peak / sd, (y.peak - lower) / sd, (upper - y.peak) / sd)
        else {
            return Ok(T::ZERO);
        };
        let noise = y.variance * (cut.variance / (T::ONE - cut.variance));
        let (moved, h) = (
            self.moved_along(&y, &bounded.h, sd * cut.mean)?,
            SMatrix::from(bounded.h.map(|entry| [entry])),
        );
        if cut.variance < T::ONE && noise <= T::MAX {
            let r = Covariance::from_variances([noise].into())?;
            self.update(&Measurement::linear(&h, [y.centre].into(), &r))?;
        }
        self.take_mean(&moved);
        Ok(cut.ln_probability)
    }

    /// `None` for a combination that is known exactly, and lies within its bounds.
    #[inline(never)]
    fn regression(
        &self,
        &Bounded { ref h, lower, upper }: &Bounded<N, T>,
    ) -> Result<Option<Regression<N, T>>, Error> {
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
        let peak = centre.at_least(lower).at_most(upper);
        if tolerance::underflows(variance) {
            let rounding = tolerance::accumulated::<T>() * Sum::dot(h, &mean.magnitude()).terms;
            let agrees = (peak - centre).absolute() <= rounding;
            return if agrees { Ok(None) } else { Err(Error::OutsideSupport { component: first }) };
        }
        Ok(Some(Regression { centre, variance, peak, to_peak: (peak - centre) - carry, weighted }))
    }

    /// The mean for which hᵀμ is `beyond` the peak, and the step to it.
    #[inline(never)]
    fn moved_along(
        &self,
        y: &Regression<N, T>,
        h: &[T; N],
        beyond: T,
    ) -> Result<(Compensated<N, T>, [T; N]), Error> {
        let (mean, factor, _) = self.parts();
        let step = factor
            .multiply(y.weighted.map(|weighted| weighted / y.variance * (y.to_peak + beyond)));
        let mut moved = mean.plus(&step).ok_or(Error::Overflow)?;
        let mut used = counted(0, N).filter(|&i| !h.at(i).is_nil());
        if let (Some(only), None) = (used.next(), used.next())
            && h.at(only) == T::ONE
        {
            // A single component starts from the bound itself, so that no rounding leaves it outside.
            moved.set(only, y.peak + beyond);
        }
        Ok((moved, step))
    }

    fn take_mean(&mut self, (moved, step): &(Compensated<N, T>, [T; N])) {
        let (mean, factor, _) = self.parts_mut();
        if !factor.is_full_rank() {
            let reach = mean.widen_reach();
            counted(0, N).for_each(|i| reach[i] = reach[i].at_least(step[i].absolute()));
        }
        mean.assign(moved);
    }
}

/// y = hᵀx, and the bounds on it.
struct Bounded<const N: usize, T> {
    h: [T; N],
    lower: T,
    upper: T,
}

impl<const N: usize, T: Real> Bounded<N, T> {
    fn component(index: usize, lower: T, upper: T) -> Result<Self, Error> {
        let mut h = [T::ZERO; N];
        *h.get_mut(index).ok_or(Error::IndexOutOfRange { index })? = T::ONE;
        Ok(Self { h, lower, upper })
    }

    fn field<S: Manifold<Scalar = T>>(
        field: impl Fn(S) -> T,
        lower: T,
        upper: T,
    ) -> Result<Self, Error> {
        let (h, offset) = combined::<_, N, 1, T>(|x| [field(x)].into())?;
        Ok(Self {
            h: h.data.0.map(|[entry]| entry),
            lower: lower - offset.x,
            upper: upper - offset.x,
        })
    }
}

/// The distribution of a bounded y, and how the state follows it.
struct Regression<const N: usize, T> {
    centre: T,
    variance: T,
    /// The densest point within the bounds, and the way there from the mean with its carry.
    peak: T,
    to_peak: T,
    /// U⁻¹Σh.
    weighted: [T; N],
}

impl<S: Manifold<Scalar = T>, const N: usize, T: Real> ErrorState<S, N, T> {
    /// [`Gaussian::truncate`] for the component that `field` picks, or for a linear combination such as
    /// `|x| x.ceiling - x.height`. Bounds on a rotation or a pose are on its error, and those on an angle do not wrap.
    ///
    /// # Errors
    /// [`Error::NotAComponent`] if the closure is not linear, and those of that method.
    pub fn truncate(
        &mut self,
        field: impl Fn(S::Tangent) -> T,
        lower: T,
        upper: T,
    ) -> Result<T, Error> {
        let bounded = Bounded::field(field, lower, upper)?;
        self.change(|gaussian, _| gaussian.truncate_to(&bounded).map(|ln| (true, ln)))
    }

    /// [`Gaussian::keep_within`] for a `field` such as [`truncate`](Self::truncate) takes.
    ///
    /// # Errors
    /// The same.
    pub fn keep_within(
        &mut self,
        field: impl Fn(S::Tangent) -> T,
        lower: T,
        upper: T,
    ) -> Result<bool, Error> {
        let bounded = Bounded::field(field, lower, upper)?;
        self.change(|gaussian, _| {
            gaussian.keep_to(&bounded).map(|has_moved| (has_moved, has_moved))
        })
    }
}
