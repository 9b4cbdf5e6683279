//! Σ ← F Σ Fᵀ + Q the plain way, for noise that renews every column: form F·U, and add the two factors.

use heapless::Vec;

use super::Factor;
use crate::number::hints::{IS_FIRMWARE, keep_rolled, rolled};
use crate::number::loops::{descend, unrolled};
use crate::number::{Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Starts from Q, and absorbs each column of F·U.
    ///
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
        (self.ceiling, self.precision.coarse) = (ceiling, false);
        // Either of the ways for a host would add several kilobytes to firmware.
        if !IS_FIRMWARE && let Some(columns) = columns.first_chunk_mut() {
            match self.product(columns, q) {
                Some((new, _)) => self.take_plain(&new, 0),
                None => self.absorb_together(columns, q),
            }
            return true;
        }
        let weights = core::mem::replace(&mut self.d, q.d);
        for (column, &weight) in rolled(columns.iter().zip(&weights)) {
            self.absorb(weight, column, N - 1, column[N - 1]);
        }
        true
    }

    /// Adds all the `columns`, weighted by the old pivots, to Q at once, as [`orthogonalise`](Self::orthogonalise)
    /// does. That takes twice the products of rotations, but whole columns at a time, and N divisions in place of a
    /// chain of N². So it suits a processor with vector instructions.
    #[inline(always)]
    fn absorb_together(&mut self, columns: &mut [[T; N]; N], q: &Self) {
        let (weights, mut own, own_weights) = (self.d, self.u, q.d);
        for (k, column) in own.iter_mut().enumerate() {
            column[k] = T::ONE;
        }
        descend::<N>(
            N,
            #[inline(always)]
            |j| {
                // Whole groups of four lanes cost no more than parts of them.
                let (rows, mut products) = ((j + 1).next_multiple_of(4).min(N), [T::ZERO; N]);
                for (columns, weights) in
                    [(&columns[..], &weights[..]), (&own[j..], &own_weights[j..])]
                {
                    for (column, &weight) in columns.iter().zip(weights) {
                        let weighted = weight * column[j];
                        (0..rows).for_each(|i| products[i] += column[i] * weighted);
                    }
                }
                let (inverse, mut u) = (T::ONE / products[j], [T::ZERO; N]);
                (0..j).for_each(|i| u[i] = products[i] * inverse);
                (self.u[j], self.d[j]) = (u, products[j]);
                for columns in [&mut columns[..], &mut own[j..]] {
                    for column in columns {
                        let entry = column[j];
                        (0..j.next_multiple_of(4).min(N)).for_each(|i| column[i] -= u[i] * entry);
                    }
                }
                true
            },
        );
    }

    /// [`rebuild`](Self::rebuild) for a small F that is upper triangular with a unit diagonal, as kinematics give.
    /// Then F·U is a U.
    #[inline(always)]
    pub fn shear(&mut self, f: &[[T; N]; N], norm: T, q: &Self) -> bool {
        let Some(ceiling) = self.moderate_after(norm, q) else { return false };
        unrolled!(N, for i in 0..N => unrolled!(N, for j in i + 1..N => if !f[j][i].is_positive_zero() {
            self.u[j][i] += f[j][i];
            unrolled!(N, for k in j + 1..N => self.u[k][i] += f[j][i] * self.u[k][j]);
        }));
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
