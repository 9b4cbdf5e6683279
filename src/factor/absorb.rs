//! The rank-one update Σ ← Σ + w g gᵀ, for w ≥ 0 (Agee and Turner 1972).
//!
//! g is rotated against each column of U, from the last to the first, and its zeros are skipped. Pivots
//! only grow, and a zero pivot takes all the weight that reaches it, so k columns make at most rank k.

use super::rotation::Rotation;
use super::{Factor, FactorMut};
use crate::number::hints::{keep_rolled, rarely, rolled};
use crate::number::loops::{descend, each_shared, has_own_loop, map_below};
use crate::number::{Entries, Real, Scalar, add_compensated, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds w g gᵀ, where g is `column` down to just above row `last`, has `p` in that row, and is zero
    /// below. The caller sees to the ceiling.
    #[inline(never)]
    pub fn absorb(&mut self, w: T, column: &[T; N], last: usize, p: T) {
        self.absorb_watched(w, column, (last + 1, p), |_, _, _| ());
    }

    /// Shows `watch` the index of each pivot that grows, its old value, and what is added to it.
    #[inline(always)]
    pub(super) fn absorb_watched(
        &mut self,
        mut w: T,
        column: &[T; N],
        (mut len, mut next): (usize, T),
        mut watch: impl FnMut(usize, T, T),
    ) {
        let Self { u, d, precision, .. } = self;
        // `next` is the entry of g in the row of the next pivot.
        let mut g = *column;
        // It goes round again only after a column whose loop is shared.
        loop {
            let mut postponed = None;
            descend::<N>(
                len,
                #[inline(always)]
                |j| {
                    let mut p = next;
                    if let Some((Rotation { exchange, beta }, added)) =
                        Rotation::new(d[j], &mut w, p)
                    {
                        watch(j, d[j], added);
                        if let Some(scale) = exchange {
                            for i in 0..j {
                                (u[j][i], g[i], u[i][j]) = (g[i] * scale, u[j][i], T::ZERO);
                            }
                            // An empty place has taken all the weight.
                            if w.is_positive_zero() {
                                d[j] += added;
                                return false;
                            }
                            p = T::ONE;
                        }
                        if precision.renewed[j] {
                            d[j] += added;
                            map_below(
                                j,
                                &mut u[j],
                                #[inline(always)]
                                |i, u| {
                                    let left = g[i] - p * u;
                                    let u = u + beta * left;
                                    g[i] = left;
                                    u
                                },
                            );
                        } else {
                            rarely();
                            d[j] = add_compensated(d[j], added, &mut u[j][j]);
                            if !has_own_loop::<N>(j) {
                                (postponed, next) =
                                    (Some((j, p, beta)), g[j - 1] - p * u[j][j - 1]);
                                return false;
                            }
                            for i in 0..j {
                                rotate_with_carry(u, (i, j), &mut g[i], p, beta);
                            }
                        }
                    }
                    next = g[j.saturating_sub(1)];
                    true
                },
            );
            let Some((j, p, beta)) = postponed.filter(|&(j, ..)| j < N) else { return };
            each_shared::<N>(
                j,
                #[inline(always)]
                |i| rotate_with_carry(u, (i, j), &mut g[i], p, beta),
            );
            len = j;
        }
    }

    /// Adds `other`, column by column. The rank is left unsettled, and the caller sees to the ceiling.
    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        for j in 0..N {
            keep_rolled();
            if !other.d[j].is_positive_zero() {
                self.absorb(other.d[j], &other.u[j], j, T::ONE);
            }
        }
    }
}

/// Entry i of a [`Rotation`] against column j.
#[inline(always)]
fn rotate_with_carry<const N: usize, T: Real>(
    u: &mut [[T; N]; N],
    (i, j): (usize, usize),
    g: &mut T,
    p: T,
    beta: T,
) {
    *g -= p * u[j][i];
    u[j][i] = add_compensated(u[j][i], beta * *g, &mut u[i][j]);
}

impl<T: Real> FactorMut<'_, T> {
    /// Adds w g gᵀ, and spoils g.
    ///
    /// With `cleans`, an entry of g that cancels to rounding becomes zero. In a joint, the
    /// rounding would pass for news about one block from a precise reading of the other.
    #[inline(never)]
    pub fn absorb(&mut self, mut w: T, mut g: &mut [T], cleans: bool) {
        let least = if cleans { tolerance::residue::<T>() + tolerance::residue() } else { T::ZERO };
        while let Some((&mut mut p, above)) = g.split_last_mut() {
            g = above;
            let (j, d) = (g.len(), self.d.at(g.len()));
            let Some((rotation, added)) = Rotation::new(d, &mut w, p) else { continue };
            self.d.set(j, d + added);
            let column = self.above_mut(j);
            if let Some(scale) = rotation.exchange {
                for (u, g) in rolled(column.iter_mut().zip(&mut *g)) {
                    (*u, *g) = (*g * scale, *u);
                }
                if w.is_positive_zero() {
                    return;
                }
                p = T::ONE;
            }
            for (u, g) in rolled(column.iter_mut().zip(&mut *g)) {
                let (old, mut left) = (*g, *g - p * *u);
                if left.absolute() < least * old.absolute() {
                    rarely();
                    left = T::ZERO;
                }
                (*u, *g) = (*u + rotation.beta * left, left);
            }
        }
    }

    /// Zeroes pivot j. The variance that its column gave to earlier components stays, with the weight
    /// `w` in place of the pivot. `scratch` holds one vector.
    #[inline(never)]
    pub fn fold_pivot(&mut self, j: usize, w: T, scratch: &mut [T], cleans: bool) {
        let column = scratch.get_mut(..j).unwrap_or_default();
        for (taken, u) in rolled(column.iter_mut().zip(self.above_mut(j))) {
            (*taken, *u) = (*u, T::ZERO);
        }
        self.d.set(j, T::ZERO);
        self.absorb(w, column, cleans);
    }
}
