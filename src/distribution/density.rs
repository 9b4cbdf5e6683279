//! Evaluating a Gaussian at a point.

use nalgebra::SVector;

use super::Gaussian;
use crate::factor::Factor;
use crate::number::{Real, Scalar, all_finite, entries};

/// The log density at the mean.
pub fn ln_peak<const N: usize, T: Real>(factor: &Factor<N, T>) -> T {
    ln_peak_of(factor.view().rank(), factor.ln_pseudo_determinant())
}

/// The exponent of 2π is the rank, not the dimension.
pub fn ln_peak_of<T: Real>(rank: usize, ln_pseudo_determinant: T) -> T {
    const LN_TWO_PI: f64 = 1.837_877_066_409_345_6;
    let constant = (0..rank).fold(T::ZERO, |sum, _| sum + T::narrowed(LN_TWO_PI));
    T::narrowed(-0.5) * (constant + ln_pseudo_determinant)
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The logarithm of the density at `x`: −∞ off the support, NaN for NaN.
    ///
    /// At rank k, with positive eigenvalues λ₁…λₖ and Mahalanobis distance m, the density is
    /// (2π)^(−k/2) (λ₁⋯λₖ)^(−1/2) exp(−m²/2), per unit of k-dimensional volume on the support.
    ///
    /// Costs O(N²) and N logarithms at full rank. [`density`](Self::density) pays for those once.
    pub fn ln_pdf(&self, x: &SVector<T, N>) -> T {
        ln_peak(self.factor()) - T::narrowed(0.5) * self.mahalanobis_squared(x)
    }

    /// The density at `x`: 0 off the support, NaN for NaN. It leaves the range of `T` far sooner
    /// than [`ln_pdf`](Self::ln_pdf) does.
    pub fn pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_pdf(x).exp()
    }

    /// How many standard deviations `x` is from the mean, √((x − μ)ᵀ Σ⁺ (x − μ)), not squared.
    /// It is ∞ off the support or where the square overflows, and NaN for NaN.
    pub fn mahalanobis(&self, x: &SVector<T, N>) -> T {
        self.mahalanobis_squared(x).sqrt()
    }

    /// Whether `x` is finite and, up to rounding, obeys every exact constraint of the distribution.
    pub fn is_on_support(&self, x: &SVector<T, N>) -> bool {
        let (mut w, mut scratch) = ([T::ZERO; N], [[T::ZERO; N]; 3]);
        self.factor().is_full_rank() && all_finite(entries(x))
            || self
                .normal()
                .coordinates(entries(x), false, &mut w, scratch.as_flattened_mut())
                .is_ok()
    }

    /// The density with its normaliser worked out, for many evaluations.
    pub fn density(&self) -> Density<N, T> {
        Density { gaussian: *self, ln_peak: ln_peak(self.factor()) }
    }

    fn mahalanobis_squared(&self, x: &SVector<T, N>) -> T {
        // Any case that needs care, such as a zero pivot, makes the plain formula infinite or NaN.
        let squared = self.factor().squared_length((x - self.mean()).into());
        if squared <= T::MAX { squared } else { self.mahalanobis_squared_with_care(x) }
    }

    #[cold]
    #[inline(never)]
    fn mahalanobis_squared_with_care(&self, x: &SVector<T, N>) -> T {
        self.normal().mahalanobis_squared(entries(x), [[T::ZERO; N]; 4].as_flattened_mut())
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
        self.ln_peak - T::narrowed(0.5) * self.gaussian.mahalanobis_squared(x)
    }

    /// The same as [`Gaussian::pdf`].
    pub fn pdf(&self, x: &SVector<T, N>) -> T {
        self.ln_pdf(x).exp()
    }
}
