//! Principal axes.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::distribution::Gaussian;
use crate::number::{Real, Scalar, product, tolerance};

impl<const N: usize, T: Real> Gaussian<N, T> {
    /// The eigenvectors and eigenvalues of the covariance. Costs O(N³), with many square roots.
    pub fn principal_axes(&self) -> PrincipalAxes<N, T> {
        let axes = self.factor().axes();
        PrincipalAxes {
            mean: *self.mean(),
            axes: axes.map(|axis| with_fixed_sign(axis.direction)).into(),
            std_devs: axes.map(|axis| axis.length).into(),
            variances: axes.map(|axis| axis.length * axis.length).into(),
        }
    }
}

fn with_fixed_sign<const N: usize, T: Real>(axis: [T; N]) -> [T; N] {
    let largest = axis.iter().fold(T::ZERO, |largest, x| largest.max(x.absolute()));
    let tied = largest - tolerance::cancelled::<T>() * largest;
    let flip = axis.iter().find(|x| x.absolute() >= tied).is_some_and(|&x| x < T::ZERO);
    // Subtracted from zero rather than negated, so that no entry becomes −0.
    axis.map(|x| if flip { T::ZERO - x } else { x })
}

/// The directions along which a [`Gaussian`] varies independently, widest first.
///
/// A thin axis keeps its relative accuracy beside a wide one, and the variances beyond the rank are
/// exactly zero. Unlike the rank, the axes depend on the components' units. Methods that take a
/// point give NaN for NaN.
///
/// ```
/// use approx::assert_relative_eq;
/// use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
///
/// let line = Gaussian::new(vector![1.0, 1.0], matrix![9.0, 12.0; 12.0, 16.0])?;
/// let axes = line.principal_axes();
/// assert_relative_eq!(*axes.variances(), vector![25.0, 0.0]);
/// assert_relative_eq!(*axes.axes(), matrix![0.6, 0.8; 0.8, -0.6]);
///
/// let along = axes.project::<1>(&vector![7.0, 9.0]);
/// assert_relative_eq!(along, vector![10.0]);
/// assert_relative_eq!(axes.reconstruct(&along), vector![7.0, 9.0]);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PrincipalAxes<const N: usize, T: Real = f64> {
    mean: SVector<T, N>,
    axes: SMatrix<T, N, N>,
    std_devs: SVector<T, N>,
    variances: SVector<T, N>,
}

impl<const N: usize, T: Real> PrincipalAxes<N, T> {
    /// The variance along each axis, in descending order. At the very edge of `T`'s range one can
    /// overflow or underflow; [`std_devs`](Self::std_devs) and the other methods are unaffected.
    pub fn variances(&self) -> &SVector<T, N> {
        &self.variances
    }

    /// The standard deviation along each axis.
    pub fn std_devs(&self) -> &SVector<T, N> {
        &self.std_devs
    }

    /// The axes, as orthonormal columns. The entry of greatest size in each is positive; of several
    /// that tie to half their digits, the first is.
    pub fn axes(&self) -> &SMatrix<T, N, N> {
        &self.axes
    }

    /// Each axis's share of the total variance. The shares add up to 1, or are all 0 at rank 0.
    pub fn explained(&self) -> SVector<T, N> {
        let widest = self.std_devs.iter().fold(T::MIN_POSITIVE, |widest, &sd| widest.max(sd));
        let relative = self.std_devs.map(|sd| (sd / widest) * (sd / widest));
        relative / relative.sum().max(T::ONE)
    }

    /// The coordinates of `x` − μ along the first `K` axes.
    ///
    /// More axes than components do not build:
    ///
    /// ```compile_fail,E0080
    /// # use condgauss::{Gaussian, nalgebra::{self, matrix, vector}};
    /// Gaussian::new(vector![0.0], matrix![1.0])?.principal_axes().project::<2>(&vector![1.0]);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn project<const K: usize>(&self, x: &SVector<T, N>) -> SVector<T, K> {
        product(&self.first::<K>().transpose(), &(x - self.mean))
    }

    /// The point with these coordinates along the first `K` axes, and 0 along the others.
    pub fn reconstruct<const K: usize>(&self, coordinates: &SVector<T, K>) -> SVector<T, N> {
        self.mean + product(&self.first::<K>(), coordinates)
    }

    /// The coordinates of `x` − μ in standard deviations, and 0 along the axes that have none. For
    /// draws of the Gaussian, the first *rank* of them are independent standard normal values.
    pub fn whiten(&self, x: &SVector<T, N>) -> SVector<T, N> {
        let scaled = |y: T, sd: T| if sd.is_nil() { y * T::ZERO } else { y / sd };
        self.project::<N>(x).zip_map(&self.std_devs, scaled)
    }

    /// An orthonormal basis of the directions that vary: the first *rank* axes.
    pub fn support(&self) -> impl Iterator<Item = SVector<T, N>> + use<N, T> {
        self.axes_that(true)
    }

    /// An orthonormal basis of the other directions. Each n of them is a linear constraint:
    /// nᵀx = nᵀμ all over the support.
    pub fn constraints(&self) -> impl Iterator<Item = SVector<T, N>> + use<N, T> {
        self.axes_that(false)
    }

    fn axes_that(&self, vary: bool) -> impl Iterator<Item = SVector<T, N>> + use<N, T> {
        let all = self.axes.data.0.into_iter().zip(<[T; N]>::from(self.std_devs));
        all.filter(move |(_, sd)| sd.is_nil() != vary).map(|(axis, _)| axis.into())
    }

    fn first<const K: usize>(&self) -> SMatrix<T, N, K> {
        const { assert!(K <= N, "there are only as many axes as components") };
        array::from_fn(|j| self.axes.data.0[j]).into()
    }
}
