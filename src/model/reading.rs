//! The linear reading to which every `Measurement` is reduced.

use core::ops::Range;

use nalgebra::SMatrix;

use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::FactorRef;
use crate::number::hints::{counted, zeros};
use crate::number::{Entries, Real, Scalar, all_finite, check_rows, span_of};

/// z = H x + noise, with any number of components.
pub struct Reading<'a, const N: usize, T> {
    pub h: &'a dyn Rows<N, T>,
    /// z, or z − Hμ. It may be anything for an absent component.
    pub value: &'a [T],
    pub is_residual: bool,
    /// An absent component has independent noise of variance 1, and so tells nothing.
    pub r: FactorRef<'a, T>,
    /// Empty where all are.
    pub present: &'a [bool],
    /// The gate's largest NIS for 1, 2, … degrees of freedom. Empty where there is no gate.
    pub limits: &'a [T],
    /// Whether only the innovation is wanted.
    pub is_trial: bool,
}

/// The same in fixed sizes, with all its components and no option but a gate.
pub struct PlainReading<'a, const M: usize, const N: usize, T> {
    /// By columns.
    pub h: &'a [[T; M]; N],
    pub value: [T; M],
    pub is_residual: bool,
    /// The largest NIS that passes.
    pub limit: T,
}

/// The matrix H, whatever its number of rows.
pub trait Rows<const N: usize, T> {
    /// Also returns the span outside which the row is zero. Sensors seldom see many states.
    fn copy_row(&self, j: usize, row: &mut [T; N]) -> Range<usize>;
}

impl<const M: usize, const N: usize, T: Real> Rows<N, T> for SMatrix<T, M, N> {
    fn copy_row(&self, j: usize, row: &mut [T; N]) -> Range<usize> {
        if j < M {
            (0..N).for_each(|k| row[k] = self.data.0[k][j]);
        }
        span_of(row)
    }
}

/// Row j picks the component at the j-th index.
impl<const M: usize, const N: usize, T: Real> Rows<N, T> for [usize; M] {
    fn copy_row(&self, j: usize, row: &mut [T; N]) -> Range<usize> {
        *row = zeros();
        let index = self.get(j).copied().unwrap_or(N);
        row.set(index, T::ONE);
        index..index + 1
    }
}

impl<const N: usize, T: Real> Reading<'_, N, T> {
    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn is_present(&self, j: usize) -> bool {
        self.present.get(j).is_none_or(|&present| present)
    }

    /// Entry j of z − Hμ, given the product with row j of H.
    #[inline(always)]
    pub fn residual(&self, j: usize, mean: &Mean<N, T>, dot: impl Fn(&[T; N]) -> T) -> T {
        // The caller's residual is from the mean that it can see, which lacks the carry.
        let predicted = if self.is_residual { T::ZERO } else { dot(mean.value()) };
        (self.value.at(j) - predicted) - dot(mean.carry())
    }

    /// Names the first component whose value is not finite, or else the first whose row of H is not.
    #[cold]
    #[inline(never)]
    pub fn check_finite(&self) -> Result<(), Error> {
        let (mut row, mut fault) = ([T::ZERO; N], Ok(()));
        for component in counted(0, self.value.len()).filter(|&j| self.is_present(j)) {
            if !all_finite(&[self.value.at(component)]) {
                return Err(Error::NotFinite { component });
            }
            self.h.copy_row(component, &mut row);
            if fault.is_ok() && check_rows(&row, N).is_err() {
                fault = Err(Error::NotFinite { component });
            }
        }
        fault
    }

    /// Whether a NIS with this many degrees of freedom passes the gate, if there is one.
    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn admits(&self, nis: T, freedom: usize) -> bool {
        nis <= T::MAX && self.limits.get(freedom.wrapping_sub(1)).is_none_or(|&most| nis <= most)
    }

    /// Whether an impossible reading is to be reported as rejected, and not as an error.
    #[inline]
    pub fn is_judged(&self) -> bool {
        self.is_trial || !self.limits.is_empty()
    }
}
