//! The level sets of a Gaussian.

use nalgebra::{SMatrix, SVector, Vector2};

use super::PrincipalAxes;
use crate::distribution::{Gaussian, ln_peak};
use crate::error::Error;
use crate::number::{
    Real, Scalar, check_overflow, chi_squared_cdf, chi_squared_quantile, entries, tolerance,
};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The points within a [`mahalanobis`](Self::mahalanobis) distance of the mean. Costs as much
    /// as [`principal_axes`](Self::principal_axes).
    ///
    /// # Errors
    /// [`Error::InvalidRadius`], [`Error::Overflow`].
    pub fn ellipsoid_at_radius(&self, radius: T) -> Result<Ellipsoid<N, T>, Error> {
        if !(radius.is_finite() && radius >= T::ZERO) {
            return Err(Error::InvalidRadius);
        }
        let ellipsoid = Ellipsoid { gaussian: *self, axes: self.principal_axes(), radius };
        let farthest = self.covariance().std_devs() * radius + self.mean().abs();
        check_overflow(entries(&farthest))?;
        check_overflow(entries(&ellipsoid.semi_axes()))?;
        Ok(ellipsoid)
    }

    /// The points where the [`pdf`](Self::pdf) is at least `level`.
    ///
    /// # Errors
    /// [`Error::InvalidLevel`] unless 0 < `level` ≤ the peak, [`Error::Overflow`].
    pub fn ellipsoid_at_level(&self, level: T) -> Result<Ellipsoid<N, T>, Error> {
        let ln_peak = ln_peak(self.factor());
        let drop = ln_peak - level.ln();
        // The peak itself is a valid level, however it was rounded.
        let rounding = tolerance::rounding::<T>() * (T::ONE + ln_peak.absolute());
        if !(drop.is_finite() && drop >= -rounding) {
            return Err(Error::InvalidLevel);
        }
        self.ellipsoid_at_radius((drop + drop).max(T::ZERO).sqrt())
    }

    /// The smallest region that holds `probability`. Its radius follows the rank, not `N`.
    ///
    /// # Errors
    /// [`Error::InvalidProbability`] outside (0, 1), [`Error::Overflow`].
    pub fn ellipsoid_holding(&self, probability: T) -> Result<Ellipsoid<N, T>, Error> {
        let squared = chi_squared_quantile(probability.widened(), self.covariance().rank())?;
        self.ellipsoid_at_radius(T::narrowed(libm::sqrt(squared)))
    }
}

/// The points of a [`Gaussian`]'s support within some Mahalanobis distance of its mean.
///
/// It is flat where the covariance is singular: at rank 1, a line segment.
///
/// ```
/// use approx::assert_relative_eq;
/// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
///
/// let position = Gaussian::new(vector![10.0, 20.0], matrix![4.0, 0.0; 0.0, 1.0])?;
/// let region = position.ellipsoid_holding(0.95)?;
/// assert_relative_eq!(region.semi_axes(), vector![4.895, 2.448], epsilon = 1e-3);
/// assert!(region.contains(&vector![14.0, 20.0]) && !region.contains(&vector![10.0, 24.0]));
/// for point in region.boundary(64) {
///     assert_relative_eq!(position.mahalanobis(&point), region.radius(), epsilon = 1e-12);
/// }
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Ellipsoid<const N: usize, T: Real = f64> {
    gaussian: Gaussian<N, T>,
    axes: PrincipalAxes<N, T>,
    radius: T,
}

impl<const N: usize, T: Real> Ellipsoid<N, T> {
    /// The mean of the Gaussian.
    pub fn centre(&self) -> &SVector<T, N> {
        self.gaussian.mean()
    }

    /// The Mahalanobis distance of the boundary.
    pub fn radius(&self) -> T {
        self.radius
    }

    /// The probability that a draw falls inside.
    pub fn probability(&self) -> T {
        chi_squared_cdf(self.radius * self.radius, self.gaussian.covariance().rank())
    }

    /// The lengths of the semi-axes, longest first, and 0 beyond the rank.
    pub fn semi_axes(&self) -> SVector<T, N> {
        self.axes.std_devs() * self.radius
    }

    /// The directions of the semi-axes, as [`PrincipalAxes::axes`] gives them.
    pub fn axes(&self) -> &SMatrix<T, N, N> {
        self.axes.axes()
    }

    /// Whether `x` is on the support and no farther out than the boundary. False for NaN.
    pub fn contains(&self, x: &SVector<T, N>) -> bool {
        self.gaussian.mahalanobis(x) <= self.radius
    }
}

impl<T: Real> Ellipsoid<2, T> {
    /// `count` points once round the boundary, from the end of the long axis. To draw a closed line,
    /// repeat the first. The boundary of a segment is its two ends, so at rank 1 each point is one.
    pub fn boundary(
        &self,
        count: usize,
    ) -> impl ExactSizeIterator<Item = Vector2<T>> + Clone + use<T> {
        let (axes, lengths) = (self.axes, self.semi_axes());
        (0..count).map(move |i| {
            let (sine, cosine) = T::sin_cos(T::two_pi() * T::narrowed(i as f64 / count as f64));
            let cosine = if lengths.y.is_nil() { cosine.signum() } else { cosine };
            axes.reconstruct(&Vector2::new(lengths.x * cosine, lengths.y * sine))
        })
    }
}
