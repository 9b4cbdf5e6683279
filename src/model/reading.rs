//! The linear reading to which every `Measurement` is reduced.

use crate::distribution::Mean;
use crate::factor::FactorRef;
use crate::number::loops::{ascend, counted, keep_rolled, rarely};
use crate::number::{Entries, Real, Scalar, all_finite};

/// z = H x + noise, with any number of components.
pub struct Reading<'a, T> {
    pub h: Rows<'a, T>,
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

#[derive(Clone, Copy)]
pub enum Rows<'a, T> {
    /// Column by column.
    Matrix(&'a [T]),
    /// Row j picks the component at this index.
    Components(&'a [usize]),
}

/// One component of a reading, on its way through an update. It starts as zeros, and an absent one
/// stays so.
#[derive(Clone, Copy)]
pub struct Row<const N: usize, T> {
    /// Its row of H, which is zero outside `first..end`. Sensors seldom see more than a few states.
    pub h: [T; N],
    pub first: usize,
    pub end: usize,
    /// z − Hμ.
    pub residual: T,
    /// The part of the residual that the later rows have predicted.
    pub predicted: T,
    /// The variance of that part, and of what decorrelating has subtracted from the row.
    pub explained: T,
    pub subtracted: T,
    /// The variance of the rest: its pivot of S.
    pub pivot: T,
}

impl<const N: usize, T: Real> Row<N, T> {
    pub const ZERO: Self = Self {
        h: [T::ZERO; N],
        first: 0,
        end: 0,
        residual: T::ZERO,
        predicted: T::ZERO,
        explained: T::ZERO,
        subtracted: T::ZERO,
        pivot: T::ZERO,
    };
}

impl<T: Real> Reading<'_, T> {
    #[inline]
    pub fn is_present(&self, j: usize) -> bool {
        self.present.get(j).is_none_or(|&present| present)
    }

    /// Writes H and the residual into rows of zeros. Fails with the first component whose value or row of
    /// H is not finite.
    #[inline(always)]
    pub fn load<const N: usize>(
        &self,
        mean: &Mean<N, T>,
        rows: &mut [Row<N, T>],
    ) -> Result<(), usize> {
        let m = rows.len();
        for (j, row) in rows.iter_mut().enumerate().filter(|&(j, _)| self.is_present(j)) {
            let (mut first, mut end) = (N, 0);
            match self.h {
                Rows::Components(indices) => {
                    first = indices.get(j).copied().unwrap_or(0);
                    end = first + 1;
                    row.h.set(first, T::ONE);
                }
                Rows::Matrix(entries) => ascend::<N>(
                    0,
                    #[inline(always)]
                    |k| {
                        let entry = entries.at(k * m + j);
                        if !entry.is_positive_zero() {
                            rarely();
                            (row.h[k], first, end) = (entry, first.min(k), k + 1);
                        }
                        true
                    },
                ),
            }
            let (mut predicted, mut carried) = (T::ZERO, T::ZERO);
            for k in first..end.min(N) {
                keep_rolled();
                predicted += row.h[k] * mean.value()[k];
                carried += row.h[k] * mean.carry()[k];
            }
            // The caller's residual is from the mean that it can see, which lacks the carry.
            let (value, predicted) =
                (self.value.at(j), if self.is_residual { T::ZERO } else { predicted });
            (row.first, row.end, row.residual) = (first, end, (value - predicted) - carried);
            // A sum is not finite unless its terms are, so the row itself seldom needs a look.
            if !all_finite(&[value, carried]) {
                rarely();
                if !all_finite(&[value]) || counted(0, N).any(|k| !all_finite(&[row.h[k]])) {
                    return Err(j);
                }
            }
        }
        Ok(())
    }

    /// Whether a NIS with this many degrees of freedom passes the gate, if there is one.
    #[inline]
    pub fn admits(&self, nis: T, freedom: usize) -> bool {
        nis < T::INFINITY
            && self.limits.get(freedom.wrapping_sub(1)).is_none_or(|&most| nis <= most)
    }

    /// Whether an impossible reading is to be reported as rejected, and not as an error.
    #[inline]
    pub fn is_judged(&self) -> bool {
        self.is_trial || !self.limits.is_empty()
    }
}
