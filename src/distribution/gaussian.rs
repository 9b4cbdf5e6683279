//! A normal distribution in one block.

use nalgebra::{SMatrix, SVector};

use super::normal::Normal;
use super::{Covariance, Lineage, Mean};
use crate::error::Error;
use crate::factor::{Factor, MatrixRef, Source, Through, lend};
use crate::number::{
    Entries, Real, Scalar, all_finite, built_in_place, check_finite, check_indices, copy, entries,
    product,
};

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
#[must_use]
pub struct Gaussian<const N: usize, T: Real = f64> {
    pub(super) mean: Mean<N, T>,
    pub(super) covariance: Covariance<N, T>,
    pub(super) lineage: Lineage<N, T>,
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
        Ok(Self { mean: Mean::new(mean.into(), None), covariance, lineage: Lineage::FRESH })
    }

    /// The mean μ.
    pub fn mean(&self) -> &SVector<T, N> {
        self.mean.vector()
    }

    /// The covariance Σ.
    pub fn covariance(&self) -> &Covariance<N, T> {
        &self.covariance
    }

    /// Moves the mean, and leaves the covariance. A [smoother](Self::smooth) takes this for a shift of
    /// the coordinates, as when an angle is wrapped or an error goes into a nominal state.
    ///
    /// # Errors
    /// [`Error::NotFinite`]. The state is then unchanged.
    pub fn set_mean(&mut self, mean: SVector<T, N>) -> Result<(), Error> {
        check_finite(&mean)?;
        let (old, _, lineage) = self.parts_mut();
        lineage.count_shift(old.value(), entries(&mean));
        old.replace(entries(&mean));
        Ok(())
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
        built_in_place(
            |_| Gaussian::ZERO,
            (self, a, b),
            |image, (source, a, b)| {
                let mean = product(a, source.mean()) + b;
                if !all_finite(entries(&mean)) {
                    return check_finite(a).and(check_finite(b)).and(Err(Error::Overflow));
                }
                image.mean = Mean::new(mean.into(), None);
                Through::new::<N>(&a.data.0, source.factor().view())
                    .build(&mut image.covariance.factor)?;
                if !image.factor().is_full_rank() {
                    let mut reach = [T::ZERO; M];
                    MatrixRef::of(&a.data.0)
                        .raise_to_largest_terms(&source.mean.magnitude(), &mut reach);
                    image.mean.set_reach(Some(reach));
                }
                Ok(())
            },
        )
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
        check_indices(&indices, N)?;
        built_in_place(
            |_| Gaussian::ZERO,
            (self, &indices),
            |marginal, (whole, indices)| {
                if whole.factor().is_full_rank()
                    && marginal.choose(whole.factor(), |i| whole.mean.value().at(i), indices)
                {
                    return Ok(());
                }
                lend(Normal::<T>::room_to_select(K, N), |scratch| {
                    let source = |i: usize| indices.get(i).copied().unwrap_or(N);
                    whole
                        .normal()
                        .select(K, &source, false, scratch)
                        .map(|normal| marginal.fill(&normal))
                })
            },
        )
    }

    /// Fills a zero Gaussian with the components at `rows` of a `source` of full rank. False if the rank needs a look.
    #[inline(always)]
    pub(super) fn choose(
        &mut self,
        source: &impl Source<T>,
        mean: impl Fn(usize) -> T,
        rows: &[usize; N],
    ) -> bool {
        self.mean = Mean::new(rows.map(mean), None);
        self.covariance.factor.choose(source, rows)
    }

    /// The same distribution in another scalar type, with the same rank.
    ///
    /// Points that were on the support stay on it. A constraint that is cast to `f64` remembers that it
    /// has seven digits, so an exact reading that repeats it to those tells nothing new.
    ///
    /// # Errors
    /// [`Error::Overflow`] or [`Error::Underflow`] where `f32` cannot hold the mean or a variance.
    pub fn cast<U: Real>(&self) -> Result<Gaussian<N, U>, Error> {
        let covariance = self.covariance.cast()?;
        let mean = self.mean.cast((covariance.rank() < N).then(|| self.factor().variances()))?;
        Ok(Gaussian { mean, covariance, lineage: self.lineage.cast() })
    }

    #[inline]
    pub(crate) const fn from_parts(
        mean: Mean<N, T>,
        factor: Factor<N, T>,
        lineage: Lineage<N, T>,
    ) -> Self {
        Self { mean, covariance: Covariance { factor }, lineage }
    }

    #[inline]
    pub(crate) fn parts(&self) -> (&Mean<N, T>, &Factor<N, T>, &Lineage<N, T>) {
        (&self.mean, &self.covariance.factor, &self.lineage)
    }

    /// For the filter's steps, each of which leaves a valid state.
    #[inline]
    pub(crate) fn parts_mut(&mut self) -> (&mut Mean<N, T>, &mut Factor<N, T>, &mut Lineage<N, T>) {
        (&mut self.mean, &mut self.covariance.factor, &mut self.lineage)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn covariance_mut(&mut self) -> &mut Covariance<N, T> {
        &mut self.covariance
    }

    #[inline]
    pub(crate) fn factor(&self) -> &Factor<N, T> {
        &self.covariance.factor
    }

    /// How far updates have moved the mean from that of `predicted`. With their carries, and without what
    /// `set_mean` has shifted, two means differ by nothing else.
    pub(crate) fn moved_from(&self, predicted: &Self) -> [T; N] {
        let (new, old, shift) =
            (&self.mean, &predicted.mean, self.lineage.shift.unwrap_or([T::ZERO; N]));
        core::array::from_fn(|i| {
            ((new.value()[i] - old.value()[i]) - shift[i]) + (new.carry()[i] - old.carry()[i])
        })
    }

    /// Where the mean would be if no update had moved it since `predicted`.
    pub(crate) fn mean_without_updates(&self, predicted: &Self) -> SVector<T, N> {
        predicted.mean() + SVector::from(self.lineage.shift.unwrap_or([T::ZERO; N]))
    }

    pub(super) fn normal(&self) -> Normal<'_, T> {
        let reach = self.mean.reach().map(|reach| &reach[..]);
        Normal { mean: self.mean.value(), reach, factor: self.factor().view() }
    }

    /// To be filled.
    pub(crate) const ZERO: Self = Self {
        mean: Mean::ZERO,
        covariance: Covariance { factor: Factor::zero() },
        lineage: Lineage::FRESH,
    };

    /// Takes the first `N` components of the mean and the reach, and the whole factor.
    #[inline(never)]
    pub(super) fn fill(&mut self, normal: &Normal<T>) {
        let first = |list: &[T]| {
            let mut array = [T::ZERO; N];
            copy(&mut array, list);
            array
        };
        self.mean = Mean::new(first(normal.mean), normal.reach.map(first));
        self.covariance.factor = Factor::zero();
        self.covariance.factor.fill(&normal.factor);
        // That cannot fail here, and it spares each later step the check.
        _ = self.covariance.factor.check_overflow();
    }
}
