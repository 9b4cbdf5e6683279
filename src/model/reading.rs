//! The linear reading to which every `Measurement` is reduced.

use crate::distribution::Mean;
use crate::error::Error;
use crate::factor::FactorRef;
use crate::number::{Entries, Real, Scalar, check_present_rows, check_rows};

/// z = H x + noise, with any number of components.
pub struct Reading<'a, T> {
    pub h: Rows<'a, T>,
    /// z, or z − Hμ. It is zero for an absent component.
    pub value: &'a [T],
    pub is_residual: bool,
    /// An absent component has independent noise of variance 1, and so tells nothing.
    pub r: FactorRef<'a, T>,
    /// Empty where all are.
    pub present: &'a [bool],
    /// The gate's largest NIS for 1, 2, … degrees of freedom.
    pub limits: Option<&'a [T]>,
    pub held: &'a [usize],
}

#[derive(Clone, Copy)]
pub enum Rows<'a, T> {
    /// Column by column.
    Matrix(&'a [T]),
    /// Row j picks the component at this index.
    Components(&'a [usize]),
}

impl<T: Real> Reading<'_, T> {
    #[inline]
    pub fn is_present(&self, j: usize) -> bool {
        self.present.get(j).is_none_or(|&present| present)
    }

    /// Writes the rows of H and the residual z − Hμ, with zeros for what is absent. Returns how many
    /// columns of H are in use, since sensors seldom see the last states, such as rates and biases.
    #[inline(never)]
    pub fn load<const N: usize>(
        &self,
        mean: &Mean<N, T>,
        rows: &mut [[T; N]],
        residual: &mut [T],
    ) -> usize {
        let mut width = 0;
        for (j, (row, residual)) in rows.iter_mut().zip(residual).enumerate() {
            let (mut predicted, mut carried) = (T::ZERO, T::ZERO);
            let mut take = |k: usize, h: T| {
                predicted += h * mean.value().at(k);
                carried += h * mean.carry().at(k);
                width = width.max(k + 1);
                row.set(k, h);
            };
            match self.h {
                _ if !self.is_present(j) => {}
                Rows::Components(indices) => take(indices.get(j).copied().unwrap_or(0), T::ONE),
                Rows::Matrix(entries) => {
                    for k in 0..N {
                        let h = entries.at(k * self.value.len() + j);
                        if !h.is_nil() {
                            take(k, h);
                        }
                    }
                }
            }
            // The caller's residual is from the mean that it can see, which lacks the carry.
            let predicted = if self.is_residual { T::ZERO } else { predicted };
            *residual = (self.value.at(j) - predicted) - carried;
        }
        width
    }

    /// Names the first component whose value is not finite, or else the first whose row of H is not.
    #[cold]
    #[inline(never)]
    pub fn check_finite(&self) -> Result<(), Error> {
        let len = self.value.len();
        check_rows(self.value, len)?;
        match self.h {
            Rows::Matrix(entries) => check_present_rows(entries, len, self.present),
            Rows::Components(_) => Ok(()),
        }
    }

    /// Whether a NIS with this many degrees of freedom passes the gate, if there is one.
    #[inline]
    pub fn admits(&self, nis: T, freedom: usize) -> bool {
        let limit = self.limits.and_then(|limits| limits.get(freedom.wrapping_sub(1)));
        nis < T::INFINITY && limit.is_none_or(|&limit| nis <= limit)
    }
}
