//! A normal distribution in one block.

use nalgebra::{SMatrix, SVector};

use crate::arrays::{check_result, entries};
use crate::factor::{Factor, Whole, check_finite};
use crate::normal::{Normal, Reach};
use crate::{Covariance, Error, Real};

/// A normal distribution N(μ, Σ) in N dimensions, and the state of a Kalman filter.
///
/// Σ may be singular. The distribution then lives on its *support*, μ + range(Σ).
///
/// ```
/// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
///
/// // The second component is always twice the first.
/// let line = Gaussian::new(vector![0.0, 0.0], matrix![1.0, 2.0; 2.0, 4.0])?;
/// assert_eq!(line.covariance().rank(), 1);
/// assert_eq!(line.mahalanobis(&vector![3.0, 6.0]), 3.0);
/// assert_eq!(line.pdf(&vector![3.0, 5.0]), 0.0);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Gaussian<const N: usize, T: Real = f64> {
    pub(crate) mean: SVector<T, N>,
    pub(crate) covariance: Covariance<N, T>,
    pub(crate) reach: Reach<Whole<N>, T>,
}

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// From a mean and a covariance matrix.
    ///
    /// # Errors
    /// [`Error::NotFinite`], and those of [`Covariance::new`].
    pub fn new(mean: SVector<T, N>, covariance: SMatrix<T, N, N>) -> Result<Self, Error> {
        Self::from_covariance(mean, Covariance::new(covariance)?)
    }

    /// From a mean and a covariance that is already checked.
    ///
    /// # Errors
    /// [`Error::NotFinite`].
    pub fn from_covariance(
        mean: SVector<T, N>,
        covariance: Covariance<N, T>,
    ) -> Result<Self, Error> {
        check_finite(&mean)?;
        Ok(Self { mean, covariance, reach: None })
    }

    /// The mean μ.
    pub fn mean(&self) -> &SVector<T, N> {
        &self.mean
    }

    /// The covariance Σ.
    pub fn covariance(&self) -> &Covariance<N, T> {
        &self.covariance
    }

    /// The distribution of A x + b. Costs O(MN·max(M, N)).
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`].
    pub fn affine<const M: usize>(
        &self,
        a: &SMatrix<T, M, N>,
        b: &SVector<T, M>,
    ) -> Result<Gaussian<M, T>, Error> {
        check_finite(a)?;
        check_finite(b)?;
        self.normal().image(&a.data.0, entries(b), &Factor::zero(), Gaussian::from_normal)
    }

    /// The distribution of the components at `indices`, in that order.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::RepeatedIndex`], [`Error::Overflow`].
    ///
    /// ```
    /// # use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    /// let both = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0])?;
    /// assert_eq!(both.marginal([1])?, Gaussian::new(vector![1.0], matrix![4.0])?);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    ///
    /// More indices than components do not build:
    ///
    /// ```compile_fail,E0080
    /// # use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    /// let both = Gaussian::new(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0])?;
    /// both.marginal([0, 1, 2])?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn marginal<const K: usize>(&self, indices: [usize; K]) -> Result<Gaussian<K, T>, Error> {
        const { assert!(K <= N, "a marginal cannot have more components than the whole") };
        self.normal().select(&indices, Gaussian::from_normal)
    }

    /// The same distribution in another scalar type, with the same rank.
    ///
    /// Points that were on the support stay on it. But widening cannot undo the rounding of a
    /// singular covariance's constraints: to `f64`, an exact reading that repeats one to only seven
    /// digits is a new one. Cast after such updates, not between them.
    ///
    /// # Errors
    /// [`Error::Overflow`] or [`Error::Underflow`] where `f32` cannot hold the mean or a variance.
    pub fn cast<U: Real>(&self) -> Result<Gaussian<N, U>, Error> {
        let covariance = self.covariance.cast()?;
        let mean = self.normal().mean.map(|x| U::of(x.widened()));
        check_result::<Whole<N>, U>(&mean)?;
        let reach = (covariance.rank() < N).then(|| {
            // The rounding stays what it was, so its size in units of the new ε changes.
            let ratio = T::EPSILON.widened() / U::EPSILON.widened();
            let (magnitude, variances) = (self.normal().magnitude(), self.factor().variances());
            core::array::from_fn(|i| {
                let spread = if ratio > 1.0 { variances[i].sqrt() } else { T::ZERO };
                U::of(magnitude[i].max(spread).widened() * ratio)
            })
        });
        Ok(Gaussian { mean: mean.into(), covariance, reach })
    }

    pub(crate) fn factor(&self) -> &Factor<Whole<N>, T> {
        &self.covariance.factor
    }

    pub(crate) fn normal(&self) -> Normal<'_, Whole<N>, T> {
        Normal { mean: self.mean.into(), reach: &self.reach, factor: self.factor() }
    }

    pub(crate) fn from_normal(Normal { mean, reach, factor }: Normal<Whole<N>, T>) -> Self {
        Self { mean: mean.into(), covariance: Covariance { factor: *factor }, reach: *reach }
    }
}
