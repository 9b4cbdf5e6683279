//! A joint normal distribution in two blocks.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::blocks::stack;
use super::normal::Normal;
use super::{Covariance, Gaussian};
use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, MatrixRef, Source, Through, lend, split};
use crate::number::hints::{counted, rolled};
use crate::number::loops::each;
use crate::number::{Entries, Real, Scalar, built_in_place, check_indices, check_rows, entries};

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
#[must_use]
pub struct Mvn<const D1: usize, const D2: usize, T: Real = f64> {
    /// x₁ given x₂ = μ₂.
    pub(super) conditional: Gaussian<D1, T>,
    /// The block of U through which the coordinates of x₂ move x₁.
    pub(super) u12: [[T; D1]; D2],
    pub(super) marginal2: Gaussian<D2, T>,
    /// Kept so that conditioning need not look at every pivot.
    pub(super) is_full_rank: bool,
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
        let fill = |joint: &mut Self, scratch: &mut [T]| {
            *joint = Self::ZERO;
            let n = D1 + D2;
            let ([mean], scratch) = split(scratch, n);
            stack(entries(&mean1), entries(&mean2), mean);
            check_rows(mean, n)?;
            let ([matrix], scratch) = split(scratch, n * n);
            for j in 0..D1 {
                let below: [T; D2] = array::from_fn(|i| cov12.data.0[i][j]);
                stack(&cov11.data.0[j], &below, matrix.after_mut(j * n));
            }
            for j in 0..D2 {
                stack(&cov12.data.0[j], &cov22.data.0[j], matrix.after_mut((D1 + j) * n));
            }
            let (mut factor, scratch) = FactorMut::zero_in(scratch, n);
            factor.decompose(&MatrixRef::new(matrix, n), scratch)?;
            factor.check_overflow()?;
            joint.fill(&Normal { mean, reach: None, factor: factor.as_ref() });
            Ok(())
        };
        let room = |n| 2 * n * n + 2 * n + FactorMut::<T>::room_to_decompose(n);
        Self::built(|joint| {
            let is_done =
                joint.decompose((&mean1, &mean2), &cov11.data.0, &cov12.data.0, &cov22.data.0);
            if is_done { Ok(()) } else { lend(room(D1 + D2), |scratch| fill(joint, scratch)) }
        })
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
        Self::built(|joint| joint.observe(prior, h, b, noise))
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
        let source = |i: usize| first.iter().chain(&second).nth(i).copied().unwrap_or(N);
        Self::built(|joint| {
            let is_full_rank = whole.factor().is_full_rank();
            if is_full_rank
                && (0..D1).all(|i| first[i] == i)
                && (0..D2).all(|i| second[i] == D1 + i)
            {
                joint.cut(whole);
                return Ok(());
            }
            check_indices(first.iter().chain(&second), N)?;
            if is_full_rank
                && joint.choose(whole.factor(), |i| whole.mean.value().at(i), (&first, &second))
            {
                return Ok(());
            }
            lend(Normal::<T>::room_to_select(N, N), |scratch| {
                whole.normal().select(N, &source, true, scratch).map(|normal| joint.fill(&normal))
            })
        })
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
        check_indices(first.iter().chain(&second), N)?;
        let mut rows = [0; N];
        for (i, &place) in rolled(first.iter().chain(&second).enumerate()) {
            rows.get_mut(place).into_iter().for_each(|row| *row = i);
        }
        built_in_place(
            |_| Gaussian::ZERO,
            (),
            |whole, ()| {
                let is_done =
                    self.is_full_rank && whole.choose(&self.source(), |i| self.mean_at(i), &rows);
                if is_done {
                    Ok(())
                } else {
                    self.select(&|i| rows.get(i).copied().unwrap_or(N), whole)
                }
            },
        )
    }

    /// The same distribution with the blocks exchanged, to condition on x₁. Costs O((D1 + D2)³).
    ///
    /// # Errors
    /// [`Error::Overflow`], only at the edge of `T`'s range.
    pub fn swapped(&self) -> Result<Mvn<D2, D1, T>, Error> {
        let source = |i: usize| if i < D2 { D1 + i } else { i - D2 };
        Mvn::built(|swapped| {
            let rows = (&array::from_fn(|i| D1 + i), &array::from_fn(|i| i));
            if self.is_full_rank && swapped.choose(&self.source(), |i| self.mean_at(i), rows) {
                return Ok(());
            }
            lend(Self::ROOM + Normal::<T>::room_to_select(D1 + D2, D1 + D2), |scratch| {
                let (joint, scratch) = self.gather(scratch);
                joint.select(D1 + D2, &source, true, scratch).map(|normal| swapped.fill(&normal))
            })
        })
    }

    /// The distribution of x₁ alone.
    ///
    /// # Errors
    /// [`Error::Overflow`], only at the edge of `T`'s range.
    pub fn marginal1(&self) -> Result<Gaussian<D1, T>, Error> {
        // Σ₁₁ is the Schur complement plus U₁₂D₂U₁₂ᵀ, so its pivots are no smaller than the complement's.
        built_in_place(
            |_| Gaussian::ZERO,
            self,
            |marginal, joint| {
                let (given, second) = (joint.conditional.factor(), joint.marginal2.factor());
                if !given.is_full_rank() {
                    return joint.select(&|i| i, marginal);
                }
                marginal.mean.assign(&joint.conditional.mean.compensated());
                let factor = &mut marginal.covariance.factor;
                factor.take_block(given, 0);
                factor.add_without_carries(&Through::new::<D2>(
                    &joint.u12,
                    FactorRef::diagonal(second.pivots()),
                ));
                factor.check_overflow()
            },
        )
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
        let mut block = self.conditional.factor().matrix();
        for (column, &d) in rolled(self.u12.iter().zip(self.marginal2.factor().pivots())) {
            for j in counted(0, D1) {
                for i in counted(0, j + 1) {
                    block[j][i] += d * column[i] * column[j];
                    block[i][j] = block[j][i];
                }
            }
        }
        block.into()
    }

    /// The block Σ₁₂. Its transpose is Σ₂₁.
    pub fn cov12(&self) -> SMatrix<T, D1, D2> {
        // That is U₁₂D₂U₂₂ᵀ.
        let (mut block, second) = (self.u12, self.marginal2.factor());
        each!(D2, for k in rolled 0..D2 => {
            let mut weighted = block[k];
            each!(D1, for i in 0..D1 => weighted[i] *= second.pivot(k));
            each!(D2, for j in rolled 0..k => {
                let u = second.above_diagonal(j, k);
                each!(D1, for i in 0..D1 => block[j][i] += weighted[i] * u);
            });
            block[k] = weighted;
        });
        block.into()
    }

    /// The block Σ₂₂.
    pub fn cov22(&self) -> SMatrix<T, D2, D2> {
        self.marginal2.covariance().matrix()
    }

    /// Makes `selected` the distribution of `K` of the components, whatever their rank: `source(i)` becomes the i-th.
    #[cold]
    #[inline(never)]
    fn select<const K: usize>(
        &self,
        source: &dyn Fn(usize) -> usize,
        selected: &mut Gaussian<K, T>,
    ) -> Result<(), Error> {
        lend(Self::ROOM + Normal::<T>::room_to_select(K, D1 + D2), |scratch| {
            let (joint, scratch) = self.gather(scratch);
            joint.select(K, source, false, scratch).map(|normal| selected.fill(&normal))
        })
    }

    /// The same distribution in another scalar type, with the same rank.
    ///
    /// # Errors
    /// Those of [`Gaussian::cast`], with x₂'s components counted after x₁'s.
    pub fn cast<U: Real>(&self) -> Result<Mvn<D1, D2, U>, Error> {
        Mvn::built(|joint| {
            joint.conditional = self.conditional.cast()?;
            joint.marginal2 = self.marginal2.cast().map_err(|error| match error {
                Error::Underflow { component } => Error::Underflow { component: D1 + component },
                error => error,
            })?;
            (joint.u12, joint.is_full_rank) = (
                self.u12.map(|column| column.map(|u| U::narrowed(u.widened()))),
                self.is_full_rank,
            );
            // A component that x₂ determines is rounded at the size of its whole variance.
            if !self.conditional.factor().is_full_rank() {
                let cov11 = self.cov11().data.0;
                joint.conditional.mean = self
                    .conditional
                    .mean
                    .cast(Some(array::from_fn(|i| cov11.as_flattened().at(i * D1 + i))))?;
            }
            lend(Self::ROOM, |scratch| joint.gather_factor(scratch).0.check_overflow())
        })
    }
}
