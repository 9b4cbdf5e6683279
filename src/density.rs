//! Evaluating a Gaussian at a point.

use nalgebra::SVector;

use crate::arrays::entries;
use crate::normal::ln_peak;
use crate::{Gaussian, Real};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The logarithm of the density at `x`: −∞ off the support, NaN for NaN.
    ///
    /// At rank k, with positive eigenvalues λ₁…λₖ and Mahalanobis distance m, the density is
    /// (2π)^(−k/2) (λ₁⋯λₖ)^(−1/2) exp(−m²/2), per unit of k-dimensional volume on the support.
    ///
    /// Costs O(N²) and N logarithms at full rank. [`density`](Self::density) pays for those once.
    pub fn ln_pdf(&self, x: &SVector<T, N>) -> T {
        self.normal().ln_pdf(entries(x))
    }

    /// The density at `x`: 0 off the support, NaN for NaN. It leaves the range of `T` far sooner
    /// than [`ln_pdf`](Self::ln_pdf) does.
    pub fn pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_pdf(x).exp()
    }

    /// How many standard deviations `x` is from the mean, √((x − μ)ᵀ Σ⁺ (x − μ)), not squared.
    /// It is ∞ off the support or where the square overflows, and NaN for NaN.
    pub fn mahalanobis(&self, x: &SVector<T, N>) -> T {
        self.normal().mahalanobis_squared(entries(x)).sqrt()
    }

    /// Whether `x` is finite and, up to rounding, obeys every exact constraint of the distribution.
    pub fn is_on_support(&self, x: &SVector<T, N>) -> bool {
        let full_rank = self.factor().is_full_rank();
        (full_rank && x.iter().all(|x| x.is_finite()))
            || self.normal().coordinates(entries(x)).is_ok()
    }

    /// The density with its normaliser worked out, for many evaluations.
    pub fn density(&self) -> Density<N, T> {
        Density { gaussian: *self, ln_peak: ln_peak(self.factor()) }
    }
}

/// A copy of a [`Gaussian`] that keeps its normaliser, so that an evaluation takes no logarithm.
///
/// ```
/// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
///
/// let gaussian = Gaussian::new(vector![0.0], matrix![1.0])?;
/// let density = gaussian.density();
/// let area: f64 = (-80..80).map(|i| 0.1 * density.pdf(&vector![0.1 * f64::from(i)])).sum();
/// assert!((area - 1.0).abs() < 1e-12);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Density<const N: usize, T: Real = f64> {
    gaussian: Gaussian<N, T>,
    ln_peak: T,
}

impl<const N: usize, T: Real> Density<N, T> {
    /// The same as [`Gaussian::ln_pdf`].
    pub fn ln_pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_peak - T::of(0.5) * self.gaussian.normal().mahalanobis_squared(entries(x))
    }

    /// The same as [`Gaussian::pdf`].
    pub fn pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_pdf(x).exp()
    }
}
