//! Σ ← F Σ Fᵀ + Q the plain way: start from Q, and absorb each column of F·U.
//!
//! Where F is dense, there is too little structure to repay the search for it in `transform.rs`.
//! This way keeps no carries and decides no rank, so it is only for noise that renews every column.

use heapless::Vec;

use super::Factor;
use crate::number::hints::{IS_FIRMWARE, keep_rolled, rolled};
use crate::number::loops::up;
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// `norm` is at least the largest sum of absolute values in a row of F. False, with nothing changed,
    /// unless that rules out an overflow.
    #[inline(always)]
    pub fn rebuild(&mut self, f: &[[T; N]; N], norm: T, q: &Self) -> bool {
        let Some(ceiling) = self.moderate_after(norm, q) else { return false };
        let mut columns = Vec::<[T; N], N>::new();
        for k in 0..N {
            keep_rolled();
            let mut column = f[k];
            for j in 0..k {
                keep_rolled();
                let u = core::mem::replace(&mut self.u[k][j], q.u[k][j]);
                (0..N).for_each(|i| column[i] += f[j][i] * u);
            }
            columns.push(column).ok();
        }
        self.renew_all();
        let weights = core::mem::replace(&mut self.d, q.d);
        (self.ceiling, self.precision.coarse) = (ceiling, false);
        if !IS_FIRMWARE && let Some(columns) = columns.first_chunk_mut() {
            self.absorb_together(columns, &weights);
            return true;
        }
        for (column, &weight) in rolled(columns.iter().zip(&weights)) {
            self.absorb(weight, column, N - 1, column[N - 1]);
        }
        true
    }

    /// Adds all the weighted `columns` at once, as [`orthogonalise`](Self::orthogonalise) does. That takes twice
    /// the products of rotations, but whole columns at a time, and N divisions in place of a chain of N². So it
    /// suits a processor with vector instructions.
    #[inline(always)]
    fn absorb_together(&mut self, columns: &mut [[T; N]; N], weights: &[T; N]) {
        let (mut own, own_weights) = (self.u, self.d);
        for (k, column) in own.iter_mut().enumerate() {
            column[k] = T::ONE;
        }
        for j in (0..N).rev() {
            let mut products = [T::ZERO; N];
            let mut add = |column: &[T; N], weight: T| {
                let weighted = weight * column[j];
                (0..N).for_each(|i| products[i] += column[i] * weighted);
            };
            (0..N).for_each(|k| add(&columns[k], weights[k]));
            (j..N).for_each(|k| add(&own[k], own_weights[k]));
            let inverse = T::ONE / products[j];
            let u: [T; N] =
                core::array::from_fn(|i| if i < j { products[i] * inverse } else { T::ZERO });
            (self.u[j], self.d[j]) = (u, products[j]);
            let take_off = |column: &mut [T; N]| {
                let entry = column[j];
                (0..N).for_each(|i| column[i] -= u[i] * entry);
            };
            columns.iter_mut().for_each(take_off);
            own[j..].iter_mut().for_each(take_off);
        }
    }

    /// The same for a small F that is upper triangular with a unit diagonal, as kinematics give. Then F·U is a U.
    #[inline(always)]
    pub fn shear(&mut self, f: &[[T; N]; N], norm: T, q: &Self) -> bool {
        let Some(ceiling) = self.moderate_after(norm, q) else { return false };
        up::<N>(
            0..N,
            #[inline(always)]
            |i| {
                up::<N>(
                    i + 1..N,
                    #[inline(always)]
                    |j| {
                        if !f[j][i].is_positive_zero() {
                            self.u[j][i] += f[j][i];
                            up::<N>(
                                j + 1..N,
                                #[inline(always)]
                                |k| self.u[k][i] += f[j][i] * self.u[k][j],
                            );
                        }
                    },
                )
            },
        );
        self.renew_all();
        (self.ceiling, self.precision.coarse) = (ceiling, false);
        self.add(q);
        true
    }

    /// The ceiling after the step, if that is moderate.
    #[inline(always)]
    fn moderate_after(&mut self, norm: T, q: &Self) -> Option<T> {
        if !tolerance::is_moderate(self.ceiling_after(norm, Some(q))) {
            // So the way taken, and with it the last bits, depend on the numbers and not on their past.
            _ = self.lower_ceiling();
        }
        Some(self.ceiling_after(norm, Some(q))).filter(|&ceiling| tolerance::is_moderate(ceiling))
    }
}
