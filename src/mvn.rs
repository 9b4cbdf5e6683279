//! A joint normal distribution in two blocks.

use core::array;

use nalgebra::{SMatrix, SVector};

use crate::arrays::{check_indices, entries};
use crate::factor::{Factor, Pair, Split, Whole, check_finite, check_rows};
use crate::normal::Normal;
use crate::{Covariance, Error, Gaussian, Real};

/// The joint normal distribution of x₁, with `D1` components, and x₂, with `D2`.
///
/// It is stored as p(x₁ | x₂) p(x₂), so [`condition`](Self::condition) has only a mean to work out.
/// Either block, or the whole, may be singular.
///
/// ```
/// use approx::assert_relative_eq;
/// use condgauss::{Gaussian, Mvn, nalgebra::{self, matrix, vector}};
///
/// let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
/// let x1 = joint.condition(&vector![3.0])?;
/// assert_relative_eq!(x1, Gaussian::new(vector![0.5], matrix![0.75])?);
/// let x2 = joint.swapped()?.condition(&vector![2.0])?;
/// assert_relative_eq!(x2, Gaussian::new(vector![3.0], matrix![3.0])?);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Mvn<const D1: usize, const D2: usize, T: Real = f64> {
    /// x₁ given x₂ = μ₂.
    pub(crate) conditional: Gaussian<D1, T>,
    /// The block of U through which the coordinates of x₂ move x₁.
    pub(crate) u12: [[T; D1]; D2],
    pub(crate) marginal2: Gaussian<D2, T>,
    /// Kept so that conditioning need not look at every pivot.
    pub(crate) is_full_rank: bool,
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// From the means μ₁ and μ₂ and the blocks of Σ = [Σ₁₁ Σ₁₂; Σ₁₂ᵀ Σ₂₂]. Costs O((D1 + D2)³).
    ///
    /// # Errors
    /// Those of [`Gaussian::new`] for the whole, with x₂'s components counted after x₁'s.
    pub fn new(
        mean1: SVector<T, D1>,
        mean2: SVector<T, D2>,
        cov11: SMatrix<T, D1, D1>,
        cov12: SMatrix<T, D1, D2>,
        cov22: SMatrix<T, D2, D2>,
    ) -> Result<Self, Error> {
        let mean = Pair(mean1.into(), mean2.into());
        check_rows::<Split<D1, D2>, Whole<1>, T>(&[mean])?;
        let (cov11, cov12, cov22) = (&cov11.data.0, &cov12.data.0, &cov22.data.0);
        let matrix = Pair(
            array::from_fn(|j| Pair(cov11[j], array::from_fn(|i| cov12[i][j]))),
            array::from_fn(|j| Pair(cov12[j], cov22[j])),
        );
        Ok(Self::from_normal(Normal { mean, reach: &None, factor: &Factor::from_matrix(&matrix)? }))
    }

    /// The joint of x₁ ~ `prior` and the observation x₂ = H x₁ + b + noise.
    ///
    /// Conditioning it is Bayes' rule, and [`marginal2`](Self::marginal2) predicts the observation.
    ///
    /// # Errors
    /// [`Error::NotFinite`], [`Error::Overflow`].
    pub fn from_observation(
        prior: &Gaussian<D1, T>,
        h: &SMatrix<T, D2, D1>,
        b: &SVector<T, D2>,
        noise: &Covariance<D2, T>,
    ) -> Result<Self, Error> {
        check_finite(h)?;
        check_finite(b)?;
        let none = Factor::<Whole<D1>, T>::zero();
        let a = array::from_fn(|j| Pair(none.u[j], h.data.0[j]));
        let b = Pair([T::ZERO; D1], (*b).into());
        let noise = Factor::from_blocks(&none, &[[T::ZERO; D1]; D2], &noise.factor);
        prior.normal().image(&a, &b, &noise, Self::from_normal)
    }

    /// Splits a Gaussian: x₁ is its components at `first`, and x₂ those at `second`.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::RepeatedIndex`], [`Error::Overflow`].
    ///
    /// ```
    /// # use condgauss::{Gaussian, Mvn, nalgebra::{self, Matrix3, vector}};
    /// let whole = Gaussian::new(vector![1.0, 2.0, 3.0], Matrix3::identity())?;
    /// let joint = Mvn::split(&whole, [2, 0], [1])?;
    /// assert_eq!(joint.mean1(), &vector![3.0, 1.0]);
    /// assert_eq!(joint.join([2, 0], [1])?, whole);
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    ///
    /// Blocks that do not add up to the whole do not build:
    ///
    /// ```compile_fail,E0080
    /// # use condgauss::{Gaussian, Mvn, nalgebra::{self, Matrix3, vector}};
    /// let whole = Gaussian::new(vector![1.0, 2.0, 3.0], Matrix3::identity())?;
    /// let joint = Mvn::split(&whole, [2], [1])?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn split<const N: usize>(
        whole: &Gaussian<N, T>,
        first: [usize; D1],
        second: [usize; D2],
    ) -> Result<Self, Error> {
        const { assert!(D1 + D2 == N, "the two blocks must add up to the whole") };
        whole.normal().select(&Pair(first, second), Self::from_normal)
    }

    /// Undoes [`split`](Self::split): one Gaussian, with x₁ at `first` and x₂ at `second`.
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], [`Error::RepeatedIndex`], [`Error::Overflow`].
    ///
    /// A whole of the wrong size does not build:
    ///
    /// ```compile_fail,E0080
    /// # use condgauss::{Gaussian, Mvn, nalgebra::{self, matrix, vector}};
    /// let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
    /// let whole: Gaussian<3> = joint.join([0], [1])?;
    /// # Ok::<(), condgauss::Error>(())
    /// ```
    pub fn join<const N: usize>(
        &self,
        first: [usize; D1],
        second: [usize; D2],
    ) -> Result<Gaussian<N, T>, Error> {
        const { assert!(D1 + D2 == N, "the two blocks must add up to the whole") };
        let places = Pair(first, second);
        check_indices::<Split<D1, D2>>(&places, N)?;
        let sources = array::from_fn(|place| (0..N).position(|i| places[i] == place).unwrap_or(N));
        self.with_normal(|joint| joint.select(&sources, Gaussian::from_normal))
    }

    /// The same distribution with the blocks exchanged, to condition on x₁. Costs O((D1 + D2)³).
    ///
    /// # Errors
    /// [`Error::Overflow`], only at the edge of `T`'s range.
    pub fn swapped(&self) -> Result<Mvn<D2, D1, T>, Error> {
        let sources = Pair(array::from_fn(|i| D1 + i), array::from_fn(|i| i));
        self.with_normal(|joint| joint.select(&sources, Mvn::from_normal))
    }

    /// The distribution of x₁ alone.
    ///
    /// # Errors
    /// [`Error::Overflow`], only at the edge of `T`'s range.
    pub fn marginal1(&self) -> Result<Gaussian<D1, T>, Error> {
        self.with_normal(|joint| joint.select(&array::from_fn(|i| i), Gaussian::from_normal))
    }

    /// The distribution of x₂ alone, which is stored.
    pub fn marginal2(&self) -> &Gaussian<D2, T> {
        &self.marginal2
    }

    /// The Schur complement Σ/Σ₂₂ = Σ₁₁ − KΣ₂₁: the covariance of x₁ given any x₂, which is stored.
    pub fn schur_complement(&self) -> &Covariance<D1, T> {
        self.conditional.covariance()
    }

    /// The mean μ₁.
    pub fn mean1(&self) -> &SVector<T, D1> {
        self.conditional.mean()
    }

    /// The mean μ₂.
    pub fn mean2(&self) -> &SVector<T, D2> {
        self.marginal2.mean()
    }

    /// The block Σ₁₁.
    pub fn cov11(&self) -> SMatrix<T, D1, D1> {
        self.block(0)
    }

    /// The block Σ₁₂. Its transpose is Σ₂₁.
    pub fn cov12(&self) -> SMatrix<T, D1, D2> {
        self.block(D1)
    }

    /// The block Σ₂₂.
    pub fn cov22(&self) -> SMatrix<T, D2, D2> {
        self.marginal2.covariance().matrix()
    }

    /// The logarithm of the joint density, as [`Gaussian::ln_pdf`] defines it for the whole.
    ///
    /// It is the conditional's plus the marginal's, unless x₂ determines some direction of x₁. The
    /// support is then slanted, and the two differ by a constant.
    pub fn ln_pdf(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        self.with_normal(|joint| joint.ln_pdf(&Pair(*entries(x1), *entries(x2))))
    }

    /// The joint density: the exponential of [`ln_pdf`](Self::ln_pdf).
    pub fn pdf(&self, x1: &SVector<T, D1>, x2: &SVector<T, D2>) -> T {
        self.ln_pdf(x1, x2).exp()
    }

    /// `C` columns of the first `D1` rows of Σ.
    #[inline(always)]
    fn block<const C: usize>(&self, first_column: usize) -> SMatrix<T, D1, C> {
        self.with_normal(|joint| {
            array::from_fn(|j| array::from_fn(|i| joint.factor.entry(i, first_column + j))).into()
        })
    }

    pub(crate) fn with_normal<V>(&self, then: impl FnOnce(Normal<Split<D1, D2>, T>) -> V) -> V {
        let (first, second) = (self.conditional.normal(), self.marginal2.normal());
        then(Normal {
            mean: Pair(first.mean, second.mean),
            reach: &Some(Pair(first.magnitude(), second.magnitude())),
            factor: &Factor::from_blocks(first.factor, &self.u12, second.factor),
        })
    }

    #[inline]
    fn from_normal(Normal { mean, reach, factor }: Normal<Split<D1, D2>, T>) -> Self {
        let first = Normal { mean: mean.0, reach: &reach.map(|r| r.0), factor: &factor.first() };
        let second = Normal { mean: mean.1, reach: &reach.map(|r| r.1), factor: &factor.second() };
        Self {
            conditional: Gaussian::from_normal(first),
            u12: factor.u12(),
            marginal2: Gaussian::from_normal(second),
            is_full_rank: factor.is_full_rank(),
        }
    }
}
