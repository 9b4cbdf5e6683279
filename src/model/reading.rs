//! The linear reading to which every `Measurement` is reduced.

use super::Gate;
use crate::error::Error;
use crate::factor::{Factor, FactorRef, MatrixRef};
use crate::number::{Entries, Real, Scalar, check_rows};

/// z = H x + noise, with `M` components.
#[derive(Clone, Copy)]
pub struct Reading<'a, const M: usize, const N: usize, T: Real> {
    /// By columns. The row of an absent component is zero, and so is its value.
    pub h: &'a [[T; M]; N],
    pub value: [T; M],
    /// Whether the value is the residual z − Hμ, and not z itself.
    pub is_residual: bool,
    /// An absent component has independent noise of variance 1, and so tells nothing.
    pub r: &'a Factor<M, T>,
    pub present: [bool; M],
    pub gate: Option<&'a Gate<M, T>>,
    /// Whether only the innovation is wanted.
    pub is_trial: bool,
}

/// The same with any number of components, for the code that is too seldom run to have a copy for each.
#[derive(Clone, Copy)]
pub struct ReadingRef<'a, T> {
    pub h: MatrixRef<'a, T>,
    pub value: &'a [T],
    pub is_residual: bool,
    pub r: FactorRef<'a, T>,
    pub present: &'a [bool],
    /// The gate's largest NIS for 1, 2, … degrees of freedom. It is empty if there is no gate.
    pub limits: &'a [T],
    pub is_trial: bool,
}

/// A [`Reading`] of any size. Its view is made only when it is needed.
pub trait AnyReading<T> {
    fn view(&self) -> ReadingRef<'_, T>;
}

impl<const M: usize, const N: usize, T: Real> AnyReading<T> for Reading<'_, M, N, T> {
    #[inline(always)]
    fn view(&self) -> ReadingRef<'_, T> {
        ReadingRef {
            h: MatrixRef::of(self.h),
            value: &self.value,
            is_residual: self.is_residual,
            r: self.r.sparse_view(),
            present: &self.present,
            limits: self.gate.map_or(&[], |gate| &gate.limits),
            is_trial: self.is_trial,
        }
    }
}

impl<T: Copy> AnyReading<T> for ReadingRef<'_, T> {
    fn view(&self) -> ReadingRef<'_, T> {
        *self
    }
}

impl<T: Real> ReadingRef<'_, T> {
    /// The number of components.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.value.len()
    }

    pub fn is_exact(&self, j: usize) -> bool {
        self.r.d.at(j).is_positive_zero()
    }

    /// The largest NIS that passes, for so many degrees of freedom. It is finite.
    #[inline(always)]
    pub fn limit(&self, freedom: impl FnOnce() -> usize) -> T {
        let limit =
            if self.limits.is_empty() { None } else { self.limits.get(freedom().wrapping_sub(1)) };
        limit.map_or(T::MAX, |limit| limit.at_most(T::MAX))
    }

    /// Names the first component whose value is not finite, or else the first whose row of H is not.
    #[inline(never)]
    pub fn check_finite(&self) -> Result<(), Error> {
        check_rows(self.value, self.len())?;
        check_rows(self.h.entries(), self.len())
    }

    /// Whether an impossible reading is to be reported as rejected, and not as an error.
    pub fn is_judged(&self) -> bool {
        self.is_trial || !self.limits.is_empty()
    }
}
