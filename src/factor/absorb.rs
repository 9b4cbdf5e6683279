//! The rank-one update Σ ← Σ + w g gᵀ, for w ≥ 0 (Agee and Turner 1972).
//!
//! g is rotated against each column of U, from the last to the first, and its zeros are skipped. Pivots
//! only grow, and a zero pivot takes all the weight that reaches it, so k columns make at most rank k.

use super::loops::{each_below, each_while};
use super::rotation::Rotation;
use super::{Factor, FactorMut};
use crate::number::{Entries, Real, Scalar, Sum, add_compensated};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds w g gᵀ, where the entries of g from `len` on count as zero. The caller raises the ceiling.
    #[inline(never)]
    pub(super) fn absorb(&mut self, w: T, g: &[T; N], len: usize) {
        self.absorb_watched(w, g, len, |_, _, _| ());
    }

    /// Shows `watch` the index of each pivot that grows, its old value, and what is added to it.
    #[inline(always)]
    pub(super) fn absorb_watched(
        &mut self,
        mut w: T,
        g: &[T; N],
        len: usize,
        mut watch: impl FnMut(usize, T, T),
    ) {
        let Self { u, d, precision, .. } = self;
        let mut g = *g;
        each_while::<N>(
            #[inline(always)]
            |from_last| {
                let j = N - 1 - from_last;
                if j >= len {
                    return true;
                }
                let p = g[j];
                let Some((rotation, added)) = Rotation::new(d[j], &mut w, p) else { return true };
                watch(j, d[j], added);
                match rotation {
                    Rotation::Light { beta } if precision.renewed[j] => {
                        d[j] += added;
                        each_below::<N>(
                            j,
                            #[inline(always)]
                            |i| {
                                g[i] -= p * u[j][i];
                                u[j][i] += beta * g[i];
                            },
                        );
                    }
                    Rotation::Light { beta } => {
                        d[j] = add_compensated(d[j], added, &mut u[j][j]);
                        for i in 0..j {
                            g[i] -= p * u[j][i];
                            u[j][i] = add_compensated(u[j][i], beta * g[i], &mut u[i][j]);
                        }
                    }
                    Rotation::Heavy { scale, beta } => {
                        d[j] += added;
                        for i in 0..j {
                            let heavier = g[i] * scale;
                            g[i] = u[j][i] - heavier;
                            (u[j][i], u[i][j]) = (heavier + beta * g[i], T::ZERO);
                        }
                        return !w.is_nil();
                    }
                }
                true
            },
        );
    }

    /// Adds w g gᵀ.
    pub fn add_column(&mut self, w: T, g: &[T; N]) {
        self.absorb(w, g, N);
        self.raise_ceiling(w, g);
    }

    pub(super) fn raise_ceiling(&mut self, w: T, g: &[T; N]) {
        self.ceiling = g.iter().fold(self.ceiling, |sum, &g| sum + w * g * g);
    }

    /// Adds `other`, column by column. The rank is left unsettled.
    #[inline]
    pub fn add(&mut self, other: &Self) {
        for j in 0..N {
            if !other.d[j].is_nil() {
                let mut column = other.u[j];
                column[j] = T::ONE;
                self.absorb(other.d[j], &column, j + 1);
            }
        }
        self.ceiling += other.ceiling;
    }
}

impl<T: Real> FactorMut<'_, T> {
    /// Adds w g gᵀ, and spoils g.
    ///
    /// With `cleans`, an entry of g that cancels to rounding becomes zero. That takes time, but in a
    /// joint the rounding would pass for news about one block from a precise reading of the other.
    #[inline(never)]
    pub fn absorb(&mut self, mut w: T, mut g: &mut [T], cleans: bool) {
        let minus = |a: T, b: T| if cleans { Sum::from(a).plus(-b).cleaned() } else { a - b };
        while let Some((&mut p, above)) = g.split_last_mut() {
            g = above;
            let (j, d) = (g.len(), self.d.at(g.len()));
            let Some((rotation, added)) = Rotation::new(d, &mut w, p) else { continue };
            self.d.set(j, d + added);
            for (u, g) in self.above_mut(j).iter_mut().zip(&mut *g) {
                match rotation {
                    Rotation::Light { beta } => {
                        *g = minus(*g, p * *u);
                        *u += beta * *g;
                    }
                    Rotation::Heavy { scale, beta } => {
                        let heavier = *g * scale;
                        *g = minus(*u, heavier);
                        *u = heavier + beta * *g;
                    }
                }
            }
        }
    }

    /// Zeroes pivot j. The variance that its column gave to earlier components stays, with the weight
    /// `w` in place of the pivot. `scratch` holds one vector.
    #[inline(never)]
    pub fn fold_pivot(&mut self, j: usize, w: T, scratch: &mut [T], cleans: bool) {
        let column = scratch.get_mut(..j).unwrap_or_default();
        for (taken, u) in column.iter_mut().zip(self.above_mut(j)) {
            (*taken, *u) = (*u, T::ZERO);
        }
        self.d.set(j, T::ZERO);
        self.absorb(w, column, cleans);
    }
}
