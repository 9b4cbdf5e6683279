//! Rounding is not rank, and thin is not zero.
//!
//! A sum of columns is first formed without any decision. Each small pivot then proposes a
//! constraint nᵀx = 0, and is zero only if every column that went into the sum obeys it.

use super::{Factor, Matrix, Shape, Sum, Vector, tolerance};
use crate::Real;

/// What a factor was made from: `base` + A·`source`·Aᵀ.
pub struct Origin<'a, S: Shape, C: Shape, T: Real> {
    pub base: &'a Factor<S, T>,
    pub a: &'a Matrix<S, C, T>,
    pub source: &'a Factor<C, T>,
    /// The variances from which the pivots of `source` were eliminated.
    pub spread: Vector<C, T>,
}

impl<S: Shape, T: Real> Factor<S, T> {
    /// Zeroes the pivots that hold only rounding.
    #[cold]
    #[inline(never)]
    pub(super) fn settle_rank<C: Shape>(&mut self, origin: &Origin<S, C, T>) {
        let scale = origin.variances_without_cancellation();
        for j in (0..S::LEN).rev() {
            // The base's own pivot is a lower bound: what noise reaches is never exact. And no
            // more is ever dropped than the rounding of a variance.
            let most = tolerance::residue::<T>() * scale[j];
            if !origin.base.d[j].is_nil() || self.d[j] > most {
                continue;
            }
            let n = self.constraint(j);
            let share = S::array(|i| scale[i] * n[i] * n[i]);
            let total = (0..S::LEN).fold(T::ZERO, |sum, i| sum + share[i]);
            // Small coefficients are usually rounding too, so try without them first.
            for floor in [tolerance::cancelled(), tolerance::accumulated(), T::ZERO] {
                let small = |i| i != j && share[i] < floor * floor * total;
                let n = S::array(|i| if small(i) { T::ZERO } else { n[i] });
                if origin.obeys(&n, Limit { total, most }) {
                    self.impose(j, &n);
                    break;
                }
            }
        }
    }

    /// Whether hᵀx has no variance beyond rounding, column by column.
    fn is_exact_along(
        &self,
        h: &Vector<S, Sum<T>>,
        spread: &Vector<S, T>,
        limit: Limit<T>,
    ) -> bool {
        (0..S::LEN).filter(|&k| !self.d[k].is_nil()).all(|k| {
            let mut f = h[k];
            for i in 0..k {
                f.value += h[i].value * self.u[k][i];
                f.terms += h[i].terms * self.u[k][i].size();
            }
            let variance = self.d[k] * f.value * f.value;
            f.value.is_nil()
                || f.is_below(tolerance::cancelled()) && variance <= limit.at(spread[k] / self.d[k])
        })
    }
}

impl<S: Shape, C: Shape, T: Real> Origin<'_, S, C, T> {
    fn variances_without_cancellation(&self) -> Vector<S, T> {
        let mut scale = self.base.variances();
        for k in 0..C::LEN {
            for i in 0..S::LEN {
                scale[i] += self.spread[k] * self.a[k][i] * self.a[k][i];
            }
        }
        scale
    }

    fn obeys(&self, n: &Vector<S, T>, limit: Limit<T>) -> bool {
        let h = C::array(|k| Sum::of((0..S::LEN).map(|i| n[i] * self.a[k][i])));
        let n = S::array(|i| Sum::from(n[i]));
        self.source.is_exact_along(&h, &self.spread, limit)
            && self.base.is_exact_along(&n, &self.base.variances(), limit)
    }
}

/// The variance that rounding can leave along a constraint.
#[derive(Clone, Copy)]
struct Limit<T> {
    /// What the variance would be if nothing cancelled.
    total: T,
    most: T,
}

impl<T: Real> Limit<T> {
    /// For a column whose pivot is 1 / `thinness` of its component's variance.
    fn at(self, thinness: T) -> T {
        let (plain, tilt) = (tolerance::accumulated::<T>(), tolerance::tilt::<T>());
        (self.total * (plain * plain).max(tilt * tilt * thinness)).min(self.most)
    }
}
