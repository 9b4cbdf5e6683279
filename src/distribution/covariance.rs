//! A covariance that cannot be invalid.

use nalgebra::{SMatrix, SVector};

use crate::error::Error;
use crate::factor::{Factor, Through};
use crate::number::hints::counted;
use crate::number::{Real, Scalar, built_in_place, check_rows, entries, tolerance};

/// An N×N covariance: symmetric, positive semidefinite and finite. It may be singular.
///
/// It is checked and factored once, as U D Uᵀ, so build a constant Q or R outside the filter's loop.
/// A variance below `T::MIN_POSITIVE` counts as zero.
///
/// ```
/// use condgauss::{Covariance, nalgebra::{self, matrix, vector}};
///
/// // One acceleration drives both position and velocity.
/// let noise = Covariance::from_factor(matrix![0.5; 1.0])?;
/// assert_eq!(noise.matrix(), matrix![0.25, 0.5; 0.5, 1.0]);
/// assert_eq!((noise.rank(), noise.std_devs()), (1, vector![0.5, 1.0]));
///
/// // Units do not decide the rank.
/// assert_eq!(Covariance::<2, f32>::from_variances(vector![1e4, 1e-8])?.rank(), 2);
/// # Ok::<(), condgauss::Error>(())
/// ```
///
/// More than 64 components do not build:
///
/// ```compile_fail,E0080
/// let _ = condgauss::Covariance::<65>::zero();
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Covariance<const N: usize, T: Real = f64> {
    pub(super) factor: Factor<N, T>,
}

impl<const N: usize, T: Real> Covariance<N, T> {
    /// Checks and factors a matrix, in O(N³).
    ///
    /// Symmetry, definiteness and rank are judged at unit diagonal. A matrix that was typed to seven
    /// digits or computed in `f32` passes in either type, and the result differs from it by no more
    /// than its own flaws. A matrix cannot show a direction with less than about 10ε of its components'
    /// variance; [`from_factor`](Self::from_factor) can.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::NotSymmetric`], [`Error::Indefinite`], [`Error::Overflow`].
    pub fn new(matrix: SMatrix<T, N, N>) -> Result<Self, Error> {
        built_in_place(
            |_| Self::of(Factor::cleared()),
            &matrix,
            |new, matrix| new.factor.set_to_matrix(&matrix.data.0),
        )
    }

    /// Independent components with these variances.
    ///
    /// # Errors
    /// [`Error::NotFinite`], or [`Error::Indefinite`] for a negative variance.
    pub fn from_variances(variances: SVector<T, N>) -> Result<Self, Error> {
        Self::independent(&variances, false)
    }

    /// Independent components with these standard deviations.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Indefinite`] for a negative one, or [`Error::Overflow`].
    pub fn from_std_devs(std_devs: SVector<T, N>) -> Result<Self, Error> {
        Self::independent(&std_devs, true)
    }

    /// `variance`·I.
    ///
    /// # Errors
    /// Those of [`from_variances`](Self::from_variances).
    #[inline]
    pub fn isotropic(variance: T) -> Result<Self, Error> {
        Self::from_variances([variance; N].into())
    }

    #[inline]
    fn independent(spreads: &SVector<T, N>, are_std_devs: bool) -> Result<Self, Error> {
        let mut d = *entries(spreads);
        match into_pivots(&mut d, are_std_devs) {
            Some(sum) => Ok(Self { factor: Factor::diagonal(d, sum) }),
            None => Err(fault_of_spreads(entries(spreads))),
        }
    }

    /// G Gᵀ, without forming it: the covariance of G times K independent standard normal values.
    /// Costs O(KN²).
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`].
    pub fn from_factor<const K: usize>(g: SMatrix<T, N, K>) -> Result<Self, Error> {
        Covariance { factor: Factor::diagonal([T::ONE; K], T::ONE) }.through(&g)
    }

    /// No uncertainty: the noise of an exact model or an exact reading.
    pub const fn zero() -> Self {
        Self { factor: Factor::zero() }
    }

    /// The matrix, exactly symmetric. Costs O(N³).
    pub fn matrix(&self) -> SMatrix<T, N, N> {
        self.factor.matrix().into()
    }

    /// U of Σ = U D Uᵀ: upper triangular, with ones on its diagonal.
    pub fn u(&self) -> SMatrix<T, N, N> {
        core::array::from_fn(|j| self.factor.column(j)).into()
    }

    /// The diagonal of D: the variance of each component, given those after it.
    pub fn d(&self) -> SVector<T, N> {
        (*self.factor.pivots()).into()
    }

    /// The diagonal of the matrix. Costs O(N²).
    pub fn variances(&self) -> SVector<T, N> {
        self.factor.variances().into()
    }

    /// The square roots of the variances. Costs O(N²).
    pub fn std_devs(&self) -> SVector<T, N> {
        self.factor.variances().map(T::sqrt).into()
    }

    /// The number of independent directions that vary.
    pub fn rank(&self) -> usize {
        self.factor.view().rank()
    }

    /// The logarithm of the product of the positive eigenvalues: ln |Σ| at full rank, 0 at rank 0.
    pub fn ln_pseudo_determinant(&self) -> T {
        self.factor.ln_pseudo_determinant()
    }

    /// The matrix times `scale`. Costs O(N²). To multiply a noise density by each time step,
    /// [`Motion::over`](crate::Motion::over) is faster.
    ///
    /// # Errors
    /// [`Error::InvalidScale`], [`Error::Overflow`].
    #[inline]
    pub fn scaled(&self, scale: T) -> Result<Self, Error> {
        built_in_place(|&(old, _)| *old, (self, scale), |new, (_, scale)| new.factor.scale(scale))
    }

    /// G Σ Gᵀ, without forming it: the covariance of noise that enters through the matrix G. Costs
    /// O(MN·max(M, N)), and far less for a sparse G. For noise that changes with each step,
    /// [`Motion::through`](crate::Motion::through) is faster.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`].
    #[inline]
    pub fn through<const M: usize>(&self, g: &SMatrix<T, M, N>) -> Result<Covariance<M, T>, Error> {
        built_in_place(
            |_| Covariance::zero(),
            (g, self),
            |new, (g, source)| {
                Through::new::<N>(&g.data.0, source.factor.sparse_view()).build(&mut new.factor)
            },
        )
    }

    /// The sum of the two matrices: the covariance of a sum of independent terms. Costs O(N³).
    ///
    /// # Errors
    /// [`Error::Overflow`].
    #[inline]
    pub fn sum(&self, other: &Self) -> Result<Self, Error> {
        built_in_place(
            |&(first, _)| *first,
            (self, other),
            |new, (first, second)| new.factor.set_to_sum(&first.factor, &second.factor),
        )
    }

    /// The same covariance in another scalar type, with the same rank.
    ///
    /// # Errors
    /// [`Error::Overflow`] or [`Error::Underflow`] where `f32` cannot hold a variance.
    pub fn cast<U: Real>(&self) -> Result<Covariance<N, U>, Error> {
        built_in_place(
            |_| Covariance::of(Factor::cleared()),
            self,
            |new, old| old.factor.cast_into(&mut new.factor),
        )
    }

    #[inline]
    pub(crate) const fn of(factor: Factor<N, T>) -> Self {
        Self { factor }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn factor_mut(&mut self) -> &mut Factor<N, T> {
        &mut self.factor
    }

    #[inline]
    pub(crate) const fn factor(&self) -> &Factor<N, T> {
        &self.factor
    }
}

impl<const N: usize, T: Real> TryFrom<SMatrix<T, N, N>> for Covariance<N, T> {
    type Error = Error;

    /// [`Covariance::new`].
    fn try_from(matrix: SMatrix<T, N, N>) -> Result<Self, Error> {
        Self::new(matrix)
    }
}

/// Turns variances or standard deviations into pivots, and returns their sum. `None` for a fault.
#[inline(never)]
fn into_pivots<T: Real>(spreads: &mut [T], are_std_devs: bool) -> Option<T> {
    // A choice inside the loop would have it compiled twice.
    let [square, plain] = if are_std_devs { [T::ONE, T::ZERO] } else { [T::ZERO, T::ONE] };
    let mut sum = T::ZERO;
    for i in counted(0, spreads.len()) {
        let variance = spreads[i] * (square * spreads[i] + plain);
        if !(spreads[i] >= T::ZERO && variance <= T::MAX) {
            return None;
        }
        (spreads[i], sum) = (tolerance::unless_underflown(variance), sum + variance);
    }
    Some(sum)
}

/// Why variances or standard deviations were refused.
#[cold]
#[inline(never)]
fn fault_of_spreads<T: Real>(spreads: &[T]) -> Error {
    match (check_rows(spreads, spreads.len()), spreads.iter().position(|&x| x < T::ZERO)) {
        (Err(error), _) => error,
        (_, Some(component)) => Error::Indefinite { component },
        _ => Error::Overflow,
    }
}
