//! The way back from an update, which changes a factor in place and may yet be rejected.

use heapless::Vec;

use super::{Factor, FactorRef, Renewal};
use crate::number::Real;
use crate::number::hints::copied;
use crate::number::loops::each;

/// A factor as it was. Saving one column at a time takes half as long as a plain copy.
pub struct Undo<const N: usize, T> {
    u: Vec<[T; N], N>,
    d: [T; N],
    ceiling: T,
    renewal: Renewal<N>,
    is_from_f32: bool,
}

impl<const N: usize, T: Real> Undo<N, T> {
    /// Runs an `update` of so many `rows` on the factor, and puts the factor back unless the result `stands`.
    #[inline(always)]
    pub fn around<R>(
        factor: &mut Factor<N, T>,
        rows: usize,
        update: impl FnOnce(&mut Factor<N, T>, &Self) -> R,
        stands: impl FnOnce(&R) -> bool,
    ) -> R {
        let Factor { d, ceiling, renewal, is_from_f32, .. } = *factor;
        let mut old = Self { u: Vec::new(), d, ceiling, renewal, is_from_f32 };
        each!(N, for j in rolled 0..N => _ = old.u.push(copied(&factor.u[j])));
        factor.count_steps_without_noise(rows);
        let result = update(factor, &old);
        if !stands(&result) {
            old.restore(factor);
        }
        result
    }

    #[cold]
    #[inline(never)]
    fn restore(&self, factor: &mut Factor<N, T>) {
        if let Some(&u) = self.u.first_chunk() {
            let Self { d, ceiling, renewal, is_from_f32, .. } = *self;
            *factor = Factor { u, d, ceiling, renewal, is_from_f32 };
        }
    }

    #[inline(always)]
    pub fn columns(&self) -> &[[T; N]] {
        &self.u
    }

    pub fn view(&self) -> FactorRef<'_, T> {
        FactorRef::new(self.u.as_flattened(), &self.d, self.is_from_f32)
    }
}
