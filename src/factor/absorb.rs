//! Adding a weighted column to a factor: Σ ← Σ + w g gᵀ for w ≥ 0, the rank-one update of Agee and Turner (1972).
//!
//! g is [rotated](super::rotation) against each column of U, from the last to the first, and its zeros are skipped.
//! No variance is subtracted from another, so pivots only grow. A zero pivot takes all the weight that reaches it, so
//! k columns raise the rank by k at most.

use super::rotation::{Rotation, rotate};
use super::{Factor, FactorMut};
use crate::number::hints::{keep_rolled, rarely, rarely_if, rolled};
use crate::number::loops::{SMALL, Sweep, Turn, each_entry, is_inlined, map_below, sweep};
use crate::number::{Entries, Real, Scalar, tolerance};

impl<const N: usize, T: Real> Factor<N, T> {
    /// Adds w g gᵀ.
    pub(super) fn absorb(&mut self, w: T, g: &[T; N]) {
        let (last, p) = last_entry(g);
        self.absorb_down_to(w, g, last, p);
    }

    /// Adds w g gᵀ, where g is `column` above row `last`, has `p` in that row, and is zero below it. So it can be a
    /// column of another U, whose diagonal of ones is not stored.
    #[inline(never)]
    pub(super) fn absorb_down_to(&mut self, w: T, column: &[T; N], last: usize, p: T) {
        self.absorb_watched(w, column, (last, p), |_, _, _, _| ());
    }

    /// Adds column j of `other` with the weight w. For a tiny state, a call would cost as much as the arithmetic.
    #[inline(always)]
    pub(super) fn absorb_column_of(&mut self, w: T, other: &Self, j: usize) {
        if const { is_inlined(N) && (N <= 3 || cfg!(optimised_for = "speed")) } {
            self.absorb_watched(w, &other.u[j], (j, T::ONE), |_, _, _, _| ());
        } else {
            self.absorb_down_to(w, &other.u[j], j, T::ONE);
        }
    }

    /// The same, and `watch` sees the index of each pivot that grows, its old value, the entry p that meets it, and the
    /// rotation. Returns the weight that is left at the end.
    #[inline(always)]
    pub(super) fn absorb_watched(
        &mut self,
        w: T,
        column: &[T; N],
        (last, p): (usize, T),
        watch: impl FnMut(usize, T, T, Rotation<T>),
    ) -> T {
        let mut kernel = AgeeTurner { factor: self, g: &mut { *column }, w, p, watch };
        sweep::<N, false>(&mut kernel, last + 1);
        kernel.w
    }
}

/// The last row in which a column is not zero, and its entry there.
#[inline(always)]
pub(super) fn last_entry<const N: usize, T: Real>(column: &[T; N]) -> (usize, T) {
    let mut last = N.saturating_sub(1);
    while last > 0 && column[last].is_positive_zero() {
        keep_rolled();
        last -= 1;
    }
    (last, column.at_or_zero(last))
}

/// A column g of weight w on its way through a factor.
struct AgeeTurner<'a, const N: usize, T, Watch> {
    factor: &'a mut Factor<N, T>,
    g: &'a mut [T; N],
    w: T,
    /// The entry of g in the row of the next pivot.
    p: T,
    watch: Watch,
}

impl<const N: usize, T: Real, Watch: FnMut(usize, T, T, Rotation<T>)> Sweep<N>
    for AgeeTurner<'_, N, T, Watch>
{
    /// The entry of g in the row above the pivot.
    type Start = T;

    /// For a column that stays in its place, and keeps no carries.
    #[inline(always)]
    fn quick(&mut self, j: usize) -> Turn<T> {
        let (p, above) = (self.p, j.saturating_sub(1));
        if (self.w * p).is_nil() {
            rarely();
            self.p = self.g[above];
            return Turn::Done;
        }
        if self.factor.keeps_carries(j) || Rotation::exchanges(self.factor.d[j], self.w, p) {
            rarely_if(N > SMALL);
            return Turn::General(self.g[above]);
        }
        let Self { factor: Factor { u, d, .. }, g, w, watch, .. } = self;
        let rotation @ Rotation { added, beta, .. } = Rotation::in_place(d[j], w, p);
        watch(j, d[j], p, rotation);
        d[j] += added;
        map_below(
            j,
            &mut u[j],
            #[inline(always)]
            |i, u| rotate_plainly(u, &mut g[i], p, beta),
        );
        self.p = g[above];
        Turn::Done
    }

    #[inline(always)]
    fn general<const IS_SHARED: bool>(&mut self, j: usize, mut g_above: T) -> bool {
        let (mut p, above) = (self.p, j.saturating_sub(1));
        let Self { factor, g, w, watch, .. } = self;
        let Some(rotation @ Rotation { added, exchange, beta }) = Rotation::new(factor.d[j], w, p)
        else {
            self.p = g_above;
            return true;
        };
        watch(j, factor.d[j], p, rotation);
        if let Some(scale) = exchange {
            let u = &mut factor.u;
            (p, g_above) = (T::ONE, u[j][above]);
            each_entry::<N, IS_SHARED>(
                j,
                #[inline(always)]
                |i| (u[j][i], g[i], u[i][j]) = (g[i] * scale, u[j][i], T::ZERO),
            );
            // The pivot was zero, and has taken all the weight.
            if w.is_positive_zero() {
                factor.d[j] += added;
                return false;
            }
        }
        if !factor.keeps_carries(j) {
            factor.d[j] += added;
            self.p = rotate(factor.u[j][above], g_above, p, beta).0;
            each_entry::<N, IS_SHARED>(
                j,
                #[inline(always)]
                |i| factor.u[j][i] = rotate_plainly(factor.u[j][i], &mut g[i], p, beta),
            );
            return true;
        }
        factor.add_to_pivot(j, added);
        self.p = rotate(factor.u[j][above], g_above, p, beta).0;
        each_entry::<N, IS_SHARED>(
            j,
            #[inline(always)]
            |i| {
                let change;
                (g[i], change) = rotate(factor.u[j][i], g[i], p, beta);
                factor.add_with_carry(i, j, change);
            },
        );
        true
    }
}

/// One row of a rotation without a carry. It moves g on, and returns the new u.
#[inline]
pub(super) fn rotate_plainly<T: Real>(u: T, g: &mut T, p: T, beta: T) -> T {
    let change;
    (*g, change) = rotate(u, *g, p, beta);
    u + change
}

impl<T: Real> FactorMut<'_, T> {
    /// Adds w g gᵀ to a factor of any size, and uses g up.
    ///
    /// With `cleans`, an entry of g that cancels to rounding becomes zero. In a joint, that rounding would otherwise
    /// correlate the two blocks, and a precise reading of one would seem to tell something about the other.
    #[inline(never)]
    pub fn absorb(&mut self, mut w: T, mut g: &mut [T], cleans: bool) {
        let least = if cleans { tolerance::residue::<T>() + tolerance::residue() } else { T::ZERO };
        while let Some((&mut mut p, above)) = g.split_last_mut() {
            g = above;
            let (j, d) = (g.len(), self.d.at(g.len()));
            if (w * p).is_nil() {
                continue;
            }
            let Some(Rotation { added, exchange, beta }) = Rotation::new(d, &mut w, p) else {
                continue;
            };
            self.d.set(j, d + added);
            let column = self.above_mut(j);
            if let Some(scale) = exchange {
                for (u, g) in rolled(column.iter_mut().zip(&mut *g)) {
                    (*u, *g) = (*g * scale, *u);
                }
                if w.is_positive_zero() {
                    return;
                }
                p = T::ONE;
            }
            for (u, g) in rolled(column.iter_mut().zip(&mut *g)) {
                let (left, change) = rotate(*u, *g, p, beta);
                if left.absolute() < least * g.absolute() {
                    rarely();
                    *g = T::ZERO;
                } else {
                    (*u, *g) = (*u + change, left);
                }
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

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;

    #[test]
    fn a_column_adds_its_outer_product() {
        fn check<const N: usize>() {
            for (w, is_renewed) in [(0.01, false), (0.01, true), (100.0, false), (100.0, true)] {
                let (mut factor, g) = (dense::<N>(1), irregular::<N, 1>(2));
                let right = matrix_of(&factor) + g * g.transpose() * w;
                let mut by_view = factor;
                if is_renewed {
                    factor.without_carries(|factor| factor.add_column(w, &g.into()));
                } else {
                    factor.add_column(w, &g.into());
                }
                assert_is(&factor, right);
                by_view.view_mut().absorb(w, &mut <[f64; N]>::from(g), false);
                assert_is(&by_view, right);
            }
        }
        at_each_size!(check);
    }

    #[test]
    fn k_columns_make_rank_k() {
        let mut factor = Factor::<5, f64>::zero();
        for (k, g) in irregular::<5, 3>(3).data.0.iter().enumerate() {
            factor.add_column(2.0, g);
            assert_eq!(factor.view().rank(), k + 1);
        }
    }

    #[test]
    fn additions_below_the_last_digit_add_up() {
        let mut factor = Factor::diagonal([1.0_f32], 1.0);
        (0..100_000).for_each(|_| factor.add_column(1e-8, &[1.0]));
        approx::assert_relative_eq!(factor.d[0], 1.001, max_relative = f32::EPSILON);
    }
}
