//! Covariance intersection (Julier and Uhlmann 1997).
//!
//! For any weight ω between 0 and 1, the estimate with
//!
//! ```text
//! Σ⁻¹ = ω·A⁻¹ + (1 − ω)·B⁻¹      Σ⁻¹μ = ω·A⁻¹a + (1 − ω)·B⁻¹b
//! ```
//!
//! is never too sure of itself, however the errors of the two are correlated. It is the update of N(a, A/ω) by a reading b whose
//! noise is B/(1 − ω). If λᵢ are the variances of B in coordinates where A = I, then |Σ| is least where
//! Σᵢ (λᵢ − 1)/(ω·λᵢ + 1 − ω) = 0. That sum falls as ω grows.

use core::array;

use nalgebra::SMatrix;

use crate::distribution::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::Factor;
use crate::model::Measurement;
use crate::number::hints::rolled;
use crate::number::{Entries, Real, Scalar, check_overflow, product, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// Fuses two estimates of the same state whose errors have an unknown correlation, as two nodes must if they have shared
    /// readings before. This is covariance intersection, with the weight that gives the least determinant.
    ///
    /// Unlike an update, it counts nothing twice: an estimate that is intersected with itself stays as it is. If one estimate is
    /// better in every direction, the result is that one. What either knows exactly, the result knows too. Costs about as much
    /// as [`principal_axes`](Self::principal_axes).
    ///
    /// # Errors
    /// [`Error::OutsideSupport`] if the two contradict each other in what they know exactly, or [`Error::Overflow`].
    ///
    /// ```
    /// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    ///
    /// // One node knows east well, and the other north.
    /// let first = Gaussian::new(vector![0.0, 0.0], matrix![1.0, 0.0; 0.0, 4.0])?;
    /// let second = Gaussian::new(vector![5.0, 5.0], matrix![4.0, 0.0; 0.0, 1.0])?;
    /// let fused = Gaussian::new(vector![1.0, 4.0], matrix![1.6, 0.0; 0.0, 1.6])?;
    /// approx::assert_relative_eq!(first.intersect(&second)?, fused, max_relative = 1e-12);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    #[doc(alias = "covariance intersection", alias = "fuse")]
    pub fn intersect(&self, other: &Self) -> Result<Self, Error> {
        // With each other's constraints, the two have the same support.
        let (first, second) = (self.within_support_of(other)?, other.within_support_of(self)?);
        let weight = best_weight(&first, second.covariance())?;
        let mut fused = if weight.is_nil() { second } else { first };
        if weight > T::ZERO && weight < T::ONE {
            let noise = other.covariance().scaled(T::ONE / (T::ONE - weight))?;
            fused = *self;
            fused.parts_mut().1.scale(T::ONE / weight)?;
            fused.update(&Measurement::components(array::from_fn(|i| i), *other.mean(), &noise))?;
        }
        // This is no update, so a smoother cannot pass it.
        *fused.parts_mut().2 = *self.parts().2;
        fused.parts_mut().2.count_change();
        Ok(fused)
    }

    /// This distribution, given that the constraints of `other` hold.
    #[inline(never)]
    fn within_support_of(&self, other: &Self) -> Result<Self, Error> {
        let (mut within, is_exact) = (*self, other.factor().pivots().map(|d| d.is_nil()));
        if is_exact.contains(&true) {
            let h = rows_of_inverse(other.factor(), |d| if d.is_nil() { T::ONE } else { T::ZERO })?;
            let z = product(&h, other.mean());
            check_overflow(z.as_slice())?;
            // z has been rounded at the size of the other mean, which z itself may not show.
            let (own, others) = (self.parts().0.magnitude(), other.parts().0.magnitude());
            within.parts_mut().0.set_reach(Some(array::from_fn(|i| own[i].at_least(others[i]))));
            within.update(&Measurement::linear(&h, z, &Covariance::zero()).mask(is_exact))?;
        }
        Ok(within)
    }
}

/// U⁻¹, with each row multiplied by the `scale` of its pivot.
#[inline(never)]
fn rows_of_inverse<const N: usize, T: Real>(
    factor: &Factor<N, T>,
    scale: fn(T) -> T,
) -> Result<SMatrix<T, N, N>, Error> {
    let (mut columns, mut row) = ([[T::ZERO; N]; N], [T::ZERO; N]);
    for (i, &d) in rolled(factor.pivots().iter().enumerate()).filter(|&(_, &d)| !scale(d).is_nil())
    {
        factor.view().constraint(i, &mut row);
        rolled(columns.iter_mut().zip(row))
            .for_each(|(column, entry)| column.set(i, entry * scale(d)));
    }
    check_overflow(columns.as_flattened()).map(|()| columns.into())
}

/// The ω for two estimates that have the same support. It is ½ if every weight gives the same covariance.
#[inline(never)]
fn best_weight<const N: usize, T: Real>(
    first: &Gaussian<N, T>,
    second: &Covariance<N, T>,
) -> Result<T, Error> {
    let whitening =
        rows_of_inverse(first.factor(), |d| if d.is_nil() { d } else { T::ONE / d.sqrt() })?;
    let axes = Gaussian::from_covariance([T::ZERO; N].into(), second.through(&whitening)?)?
        .principal_axes();
    let slope = |weight: T| {
        let ratios = rolled(axes.variances().iter().take(first.covariance().rank()));
        let differing =
            ratios.filter(|&&ratio| (ratio - T::ONE).absolute() > tolerance::accumulated());
        differing.fold(T::ZERO, |sum, &ratio| {
            sum + (ratio - T::ONE) / (weight * ratio + (T::ONE - weight))
        })
    };
    let (mut low, mut high) = (T::ZERO, T::ONE);
    match (slope(low) > T::ZERO, slope(high) < T::ZERO) {
        (false, false) => return Ok(T::narrowed(0.5)),
        (false, true) => return Ok(low),
        (true, false) => return Ok(high),
        (true, true) => {}
    }
    while high - low > T::EPSILON {
        let middle = (low + high) * T::narrowed(0.5);
        if slope(middle) > T::ZERO { low = middle } else { high = middle }
    }
    Ok(if low.is_nil() { high } else { low })
}
