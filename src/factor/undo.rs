//! The way back from a step that changes a factor in place, and may fail.

use heapless::Vec;

use super::{Factor, FactorRef, Precision};
use crate::number::Real;
use crate::number::hints::{copied, keep_rolled_unless_small};
use crate::number::loops::ascend;

/// A factor as it was. Saving one column at a time takes half as long as a plain copy.
pub struct Undo<const N: usize, T> {
    u: Vec<[T; N], N>,
    d: [T; N],
    ceiling: T,
    precision: Precision<N>,
}

impl<const N: usize, T: Real> Undo<N, T> {
    /// Runs `step` on the factor, and puts that back as it was unless the step's result `stands`.
    #[inline(always)]
    pub fn around<R>(
        factor: &mut Factor<N, T>,
        step: impl FnOnce(&mut Factor<N, T>, &Self) -> R,
        stands: impl FnOnce(&R) -> bool,
    ) -> R {
        let Factor { d, ceiling, precision, .. } = *factor;
        let mut old = Self { u: Vec::new(), d, ceiling, precision };
        ascend::<N>(
            0,
            #[inline(always)]
            |j| {
                keep_rolled_unless_small::<N>();
                old.u.push(copied(&factor.u[j])).is_ok()
            },
        );
        let result = step(factor, &old);
        if let (false, Some(u)) = (stands(&result), old.u.first_chunk()) {
            factor.u = *u;
            (factor.d, factor.ceiling, factor.precision) = (old.d, old.ceiling, old.precision);
        }
        result
    }

    #[inline(always)]
    pub fn columns(&self) -> &[[T; N]] {
        &self.u
    }

    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn view(&self) -> FactorRef<'_, T> {
        FactorRef::new(self.u.as_flattened(), &self.d, self.precision.coarse)
    }
}
