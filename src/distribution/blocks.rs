//! Between the two blocks of an `Mvn` and the one list of components that the kernels take.

use nalgebra::SMatrix;

use super::normal::{Map, Normal};
use super::{Covariance, Gaussian, Mvn};
use crate::error::Error;
use crate::factor::{FactorMut, FactorRef, MatrixRef, Upkeep, lend, split};
use crate::number::{Entries, Real, Scalar, copy};

/// Writes `first`, and `second` after it.
pub fn stack<T: Real>(first: &[T], second: &[T], whole: &mut [T]) {
    copy(whole, first);
    copy(whole.after_mut(first.len()), second);
}

impl<const D1: usize, const D2: usize, T: Real> Mvn<D1, D2, T> {
    /// What [`gather`](Self::gather) takes of the scratch.
    pub(crate) const ROOM: usize = (D1 + D2) * (D1 + D2 + 3);

    /// For valid parts.
    pub(crate) fn from_parts(
        conditional: Gaussian<D1, T>,
        u12: [[T; D1]; D2],
        marginal2: Gaussian<D2, T>,
    ) -> Self {
        let is_full_rank = conditional.factor().is_full_rank() && marginal2.factor().is_full_rank();
        Self { conditional, u12, marginal2, is_full_rank }
    }

    /// x₁ given x₂ = μ₂, the block U₁₂, and x₂.
    pub(crate) fn parts(&self) -> (&Gaussian<D1, T>, &[[T; D1]; D2], &Gaussian<D2, T>) {
        (&self.conditional, &self.u12, &self.marginal2)
    }

    /// For a factor with the same zero pivots.
    pub(crate) fn set_marginal2(&mut self, marginal2: &Gaussian<D2, T>) {
        self.marginal2 = *marginal2;
    }

    /// The joint that `build` makes of a zero one, with `room` numbers of scratch.
    #[inline(always)]
    pub(crate) fn built(
        room: usize,
        mut build: impl FnMut(&mut Self, &mut [T]) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut result =
            Ok(Self::from_parts(Gaussian::origin(), [[T::ZERO; D1]; D2], Gaussian::origin()));
        if let Ok(joint) = &mut result
            && let Err(error) = lend(room, |scratch| build(joint, scratch))
        {
            result = Err(error);
        }
        result
    }

    /// Becomes the joint of x₁ ~ `prior` and x₂ = H x₁ + b + noise, for finite H and b.
    #[inline(never)]
    pub(crate) fn observe(
        &mut self,
        prior: &Gaussian<D1, T>,
        h: &SMatrix<T, D2, D1>,
        b: &[T],
        noise: &Covariance<D2, T>,
        upkeep: Option<Upkeep>,
    ) -> Result<(), Error> {
        let (a, noise) = (MatrixRef::of(&h.data.0), noise.factor().view());
        let map = Map { copies: D1, a, b, noise, is_joint: true, upkeep };
        lend(Normal::<T>::room_to_map(D1 + D2, D1), |scratch| {
            prior.normal().map(&map, scratch).map(|normal| self.fill(&normal))
        })?;
        // Conditioning this joint is an update, so it hands on what the prior knew of itself.
        let reach = self.conditional.mean.reach().copied();
        (self.conditional.mean, self.conditional.lineage) = (prior.mean, prior.lineage);
        if upkeep == Some(Upkeep::State) {
            self.conditional.mean.set_reach(reach);
        }
        self.marginal2.lineage.changes = prior.lineage.changes;
        Ok(())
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
