//! Between the two blocks of an `Mvn` and the one list of components that the kernels take.

use core::array;

use nalgebra::{SMatrix, SVector};

use super::normal::{Map, Normal};
use super::{Covariance, Gaussian, Mean, Mvn};
use crate::error::Error;
use crate::factor::singular::{room_to_settle, settle};
use crate::factor::{
    Factor, FactorMut, FactorRef, Image, MatrixRef, Source, UpperRows, lend, proves_full_rank,
    split,
};
use crate::number::hints::{counted, keep_rolled};
use crate::number::loops::each;
use crate::number::{
    Entries, Real, Scalar, all_finite, built_in_place, check_finite, copy, entries, product,
};

/// Writes `first`, and `second` after it.
pub fn stack<T: Real>(first: &[T], second: &[T], whole: &mut [T]) {
    copy(whole, first);
    copy(whole.after_mut(first.len()), second);
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// What [`gather`](Self::gather) takes of the scratch.
    pub(crate) const ROOM: usize = (D1 + D2) * (D1 + D2 + 3);

    pub(crate) const ZERO: Self = Self {
        conditional: Gaussian::ZERO,
        u12: [[T::ZERO; D1]; D2],
        marginal2: Gaussian::ZERO,
        is_full_rank: false,
    };

    /// Lets `fill` write the [parts](Self::parts) of a zero joint.
    #[inline(always)]
    pub(crate) fn fill_parts<R>(
        &mut self,
        fill: impl FnOnce(&mut Gaussian<D1, T>, &mut [[T; D1]; D2], &mut Gaussian<D2, T>) -> R,
    ) -> R {
        let result = fill(&mut self.conditional, &mut self.u12, &mut self.marginal2);
        self.is_full_rank =
            self.conditional.factor().is_full_rank() && self.marginal2.factor().is_full_rank();
        result
    }

    /// x₁ given x₂ = μ₂, the block U₁₂, and x₂.
    pub(crate) fn parts(&self) -> (&Gaussian<D1, T>, &[[T; D1]; D2], &Gaussian<D2, T>) {
        (&self.conditional, &self.u12, &self.marginal2)
    }

    /// The joint that `build` makes of a zero one.
    #[inline(always)]
    pub(crate) fn built(build: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<Self, Error> {
        built_in_place(|_| Self::ZERO, (), |joint, ()| build(joint))
    }

    /// Fills a zero joint with these means and blocks, if they are finite and plainly positive definite:
    /// U₁₂ = Σ₁₂U₂₂⁻ᵀD₂⁻¹, and the conditional has Σ₁₁ − U₁₂D₂U₁₂ᵀ. Otherwise false, and it is not valid.
    #[inline(always)]
    pub(super) fn decompose(
        &mut self,
        (mean1, mean2): (&SVector<T, D1>, &SVector<T, D2>),
        cov11: &[[T; D1]; D1],
        cov12: &[[T; D1]; D2],
        cov22: &[[T; D2]; D2],
    ) -> bool {
        let (first, second) =
            (&mut self.conditional.covariance.factor, &mut self.marginal2.covariance.factor);
        if !second.decompose(cov22) {
            return false;
        }
        let (mut rest, d) = (*cov11, second.pivots());
        for i in counted(0, D1) {
            let row = second.solve(array::from_fn(|k| cov12[k][i]));
            (0..D2).for_each(|k| self.u12[k][i] = row[k] / d[k]);
            for j in 0..i + 1 {
                keep_rolled();
                let explained = (0..D2).fold(T::ZERO, |sum, k| sum + row[k] * self.u12[k][j]);
                (rest[j][i], rest[i][j]) = (cov11[j][i] - explained, cov11[i][j] - explained);
            }
        }
        if !(first.decompose(&rest) && all_finite(entries(mean1)) && all_finite(entries(mean2))) {
            return false;
        }
        (self.conditional.mean, self.marginal2.mean) =
            (Mean::new(*entries(mean1), None), Mean::new(*entries(mean2), None));
        self.is_full_rank = true;
        let shares = (0..D1)
            .map(|i| first.pivots()[i] / cov11[i][i])
            .chain((0..D2).map(|k| d[k] / cov22[k][k]));
        proves_full_rank(shares.fold(T::ONE, |product, share| product * share), D1 + D2)
    }

    /// Fills a zero joint with x₁ ~ `prior` and x₂ = H x₁ + b + noise.
    #[inline(always)]
    pub(super) fn observe(
        &mut self,
        prior: &Gaussian<D1, T>,
        h: &SMatrix<T, D2, D1>,
        b: &SVector<T, D2>,
        noise: &Covariance<D2, T>,
    ) -> Result<(), Error> {
        let mean2 = product(h, prior.mean()) + b;
        let (mut rows, second) = self.blocks_mut();
        if all_finite(entries(&mean2))
            && rows.observe(second, prior.factor(), &h.data.0, noise.factor())
        {
            self.marginal2.mean = Mean::new(mean2.into(), None);
            self.is_full_rank = self.conditional.factor().is_full_rank();
        }
        if !self.is_full_rank {
            check_finite(h).and(check_finite(b))?;
            let (a, noise) = (MatrixRef::of(&h.data.0), noise.factor().view());
            let map = Map { copies: D1, a, b: entries(b), noise, is_joint: true };
            lend(Normal::<T>::room_to_map(D1 + D2, D1), |scratch| {
                prior.normal().map(&map, scratch).map(|normal| self.fill(&normal))
            })?;
        }
        // Conditioning this joint is an update, so the result must keep the prior's carries and its count of changes.
        let reach = self.conditional.mean.reach().copied();
        (self.conditional.mean, self.conditional.lineage) = (prior.mean, prior.lineage);
        self.conditional.mean.set_reach(reach);
        self.marginal2.lineage.changes = prior.lineage.changes;
        Ok(())
    }

    /// The blocks of a factor that is being built.
    #[inline(always)]
    pub(super) fn blocks_mut(&mut self) -> (UpperRows<'_, D1, D2, T>, &mut Factor<D2, T>) {
        (
            UpperRows::new(&mut self.conditional.covariance.factor, &mut self.u12),
            &mut self.marginal2.covariance.factor,
        )
    }

    /// The factor, for choosing components from it if it has full rank.
    #[inline(always)]
    pub(super) fn source(&self) -> impl Source<T> {
        (self.conditional.factor(), &self.u12, self.marginal2.factor())
    }

    /// Entry i of the whole mean.
    #[inline(always)]
    pub(super) fn mean_at(&self, i: usize) -> T {
        if i < D1 {
            self.conditional.mean.value().at(i)
        } else {
            self.marginal2.mean.value().at(i - D1)
        }
    }

    /// Fills a zero joint with some components of a `source` of full rank. False if the rank needs a look.
    #[inline(always)]
    pub(super) fn choose(
        &mut self,
        source: &impl Source<T>,
        mean: impl Fn(usize) -> T,
        rows: (&[usize; D1], &[usize; D2]),
    ) -> bool {
        (self.conditional.mean, self.marginal2.mean) =
            (Mean::new(rows.0.map(&mean), None), Mean::new(rows.1.map(&mean), None));
        let (mut upper, second) = self.blocks_mut();
        self.is_full_rank = upper.choose(second, source, rows);
        self.is_full_rank
    }

    /// Fills a zero joint with a `whole` of full rank, in its own order. Its factor already has the blocks.
    #[inline(always)]
    pub(super) fn cut<const N: usize>(&mut self, whole: &Gaussian<N, T>) {
        let (mean, factor, _) = whole.parts();
        self.conditional.covariance.factor.take_block(factor, 0);
        self.marginal2.covariance.factor.take_block(factor, D1);
        each!(D2, for j in 0..D2 => each!(D1, for i in 0..D1 => self.u12[j][i] = factor.above_diagonal(i, D1 + j)));
        each!(D1, for i in 0..D1 => self.conditional.mean.replace_at(i, mean.value().at(i)));
        each!(D2, for i in 0..D2 => self.marginal2.mean.replace_at(i, mean.value().at(D1 + i)));
        self.is_full_rank = true;
    }

    /// Decides the rank of the second block of a recorded step, whose `image` it is.
    #[cold]
    #[inline(never)]
    pub(crate) fn settle_step(&mut self, image: &Image<T>, has_doubt: bool) -> Result<(), Error> {
        lend(Self::ROOM + room_to_settle(D1 + D2, D1), |scratch| {
            let (mut joint, scratch) = self.gather_factor(scratch);
            joint.check_overflow()?;
            if has_doubt && settle(&mut joint, image, D1, scratch)? {
                joint.check_overflow()?;
                let (first, u12, second) = joint.as_ref().blocks(D1);
                self.conditional.covariance.factor.replace(&first)?;
                self.marginal2.covariance.factor.replace(&second)?;
                counted(0, D2).for_each(|j| copy(&mut self.u12[j], u12.column(j)));
            }
            self.is_full_rank = joint.as_ref().is_full_rank();
            Ok(())
        })
    }

    /// The factor of the whole in `scratch`, and the rest of that.
    #[inline(never)]
    pub(crate) fn gather_factor<'s>(
        &self,
        scratch: &'s mut [T],
    ) -> (FactorMut<'s, T>, &'s mut [T]) {
        let (mut factor, scratch) = FactorMut::zero_in(scratch, D1 + D2);
        factor.place(0, &self.conditional.factor().view());
        factor.place(D1, &self.marginal2.factor().view());
        for (j, column) in self.u12.iter().enumerate() {
            copy(factor.above_mut(D1 + j), column);
        }
        (factor, scratch)
    }

    /// The same with its mean.
    #[inline(never)]
    pub(super) fn gather<'s>(&self, scratch: &'s mut [T]) -> (Normal<'s, T>, &'s mut [T]) {
        let (first, second) = (&self.conditional, &self.marginal2);
        let (factor, scratch) = self.gather_factor(scratch);
        let ([mean, reach], scratch) = split(scratch, D1 + D2);
        stack(first.mean.value(), second.mean.value(), mean);
        stack(&first.mean.magnitude(), &second.mean.magnitude(), reach);
        (Normal { mean, reach: Some(reach), factor: factor.into_ref() }, scratch)
    }

    /// Shows `look` the joint as one distribution, with `room` more numbers of scratch.
    #[inline(always)]
    pub(super) fn with_whole(&self, room: usize, mut look: impl FnMut(&Normal<T>, &mut [T])) {
        _ = lend(Self::ROOM + room, |scratch| {
            let (joint, scratch) = self.gather(scratch);
            look(&joint, scratch);
            Ok(())
        });
    }

    /// The same for its factor alone.
    #[inline(always)]
    pub(crate) fn with_factor(&self, room: usize, mut look: impl FnMut(&FactorRef<T>, &mut [T])) {
        self.with_whole(room, |joint, scratch| look(&joint.factor, scratch));
    }

    /// Undoes [`gather`](Self::gather).
    #[inline(never)]
    pub(super) fn fill(&mut self, whole: &Normal<T>) {
        let (first, u12, second) = whole.factor.blocks(D1);
        self.conditional.fill(&Normal { factor: first, ..*whole });
        let (mean, reach) = (whole.mean.after(D1), whole.reach.map(|reach| reach.after(D1)));
        self.marginal2.fill(&Normal { mean, reach, factor: second });
        self.u12.iter_mut().enumerate().for_each(|(j, column)| copy(column, u12.column(j)));
        self.is_full_rank = whole.factor.is_full_rank();
    }
}
