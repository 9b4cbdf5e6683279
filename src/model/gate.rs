//! Outlier gates.

use core::array;

use crate::error::Error;
use crate::number::{Real, Scalar, chi_squared_quantile};

/// The largest NIS that a reading of `M` components may have, for each number of degrees of freedom
/// that a mask can leave it. Build it once: an update only looks the limit up.
///
/// ```
/// use condgauss::Gate;
///
/// let gate = Gate::<2, f32>::probability(0.99)?;
/// assert!((gate.limit(2) - 9.2103).abs() < 1e-4 && (gate.limit(1) - 6.6349).abs() < 1e-4);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Gate<const M: usize, T: Real = f64> {
    pub(crate) limits: [T; M],
}

impl<const M: usize, T: Real> Gate<M, T> {
    /// Lets through every reading that is possible.
    pub(crate) const OPEN: Self = Self { limits: [T::INFINITY; M] };

    pub(crate) fn stricter(a: &Self, b: &Self) -> Self {
        Self { limits: array::from_fn(|i| a.limits[i].at_most(b.limits[i])) }
    }

    /// Lets through this share of the readings that fit the model.
    ///
    /// # Errors
    /// [`Error::InvalidProbability`] outside (0, 1).
    pub fn probability(probability: T) -> Result<Self, Error> {
        let mut limits = [T::ZERO; M];
        for (i, limit) in limits.iter_mut().enumerate() {
            *limit = chi_squared_quantile(probability, i + 1)?;
        }
        Ok(Self { limits })
    }

    /// Lets through a reading whose NIS is at most `nis`, however many of its components are present. It is
    /// [`thresholds`](Self::thresholds) with that limit for each number of them.
    ///
    /// # Errors
    /// [`Error::InvalidThreshold`].
    pub fn threshold(nis: T) -> Result<Self, Error> {
        Self::thresholds([nis; M])
    }

    /// From the limits for 1 to `M` degrees of freedom. This links no χ² code.
    ///
    /// # Errors
    /// [`Error::InvalidThreshold`].
    pub fn thresholds(limits: [T; M]) -> Result<Self, Error> {
        let valid = limits.iter().all(|&limit| limit >= T::ZERO);
        if valid { Ok(Self { limits }) } else { Err(Error::InvalidThreshold) }
    }

    /// The largest NIS that passes. It is ∞ for 0 degrees of freedom, and for more than `M`.
    pub fn limit(&self, degrees_of_freedom: usize) -> T {
        self.limits.get(degrees_of_freedom.wrapping_sub(1)).copied().unwrap_or(T::INFINITY)
    }
}
