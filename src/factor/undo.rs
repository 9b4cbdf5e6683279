//! The way back from an update, which changes a factor and may yet be rejected.

use heapless::Vec;

use super::{Digits, Factor, FactorRef};
use crate::number::Real;
use crate::number::hints::{copied, keep_rolled};
use crate::number::loops::{ascend, each};

/// The U and D that a factor had before an update.
#[derive(Clone, Copy)]
pub struct Prior<'a, const N: usize, T> {
    pub(super) u: &'a [[T; N]],
    d: &'a [T; N],
    digits: Digits,
}

impl<'a, const N: usize, T: Real> Prior<'a, N, T> {
    pub fn view(self) -> FactorRef<'a, T> {
        FactorRef::new(self.u.as_flattened(), self.d, self.digits)
    }
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// This factor, as the prior of an update that works on a [duplicate](Self::duplicate).
    pub fn as_prior(&self) -> Prior<'_, N, T> {
        Prior { u: &self.u, d: &self.d, digits: self.digits }
    }

    /// Runs an `update` of so many `rows` in place, and puts the factor back unless it returns true beside its result.
    #[inline(always)]
    pub fn all_or_nothing<R>(
        &mut self,
        rows: usize,
        update: impl FnOnce(&mut Self, Prior<N, T>) -> (R, bool),
    ) -> R {
        // Saving one column at a time takes half as long as a plain copy.
        let (mut u, d) = (Vec::<_, N>::new(), copied(&self.d));
        ascend::<N>(
            0,
            #[inline(always)]
            |j| {
                keep_rolled();
                u.push(copied(&self.u[j])).is_ok()
            },
        );
        let Self { ceiling, renewal, digits, .. } = *self;
        self.count_steps_without_noise(rows);
        let (result, stands) = update(self, Prior { u: &u, d: &d, digits });
        if let (false, Some(u)) = (stands, u.first_chunk()) {
            self.u = *u;
            (self.d, self.ceiling, self.renewal, self.digits) = (d, ceiling, renewal, digits);
        }
        result
    }

    /// A copy of a small factor, which can live in registers.
    pub fn duplicate(&self) -> Self {
        let mut copy = Self::zero();
        copy.assign(self);
        copy
    }

    /// Takes over a small factor, number by number.
    #[inline(always)]
    pub fn assign(&mut self, other: &Self) {
        each!(N, for j in 0..N => {
            each!(N, for i in 0..N => self.u[j][i] = other.u[j][i]);
            self.d[j] = other.d[j];
        });
        (self.ceiling, self.digits) = (other.ceiling, other.digits);
    }
}
