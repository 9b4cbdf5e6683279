//! Rounding is not rank, and thin is not zero.
//!
//! A sum of columns is first formed without any decision. Each small pivot then proposes a
//! constraint nᵀx = 0, and is zero only if every column that went into the sum obeys it.

use super::{Factor, Matrix, Shape, Sum, Vector, tolerance};
use crate::Real;

/// A factor that went into a sum, with the sizes at which it was rounded.
pub struct Source<'a, S: Shape, T: Real> {
    factor: &'a Factor<S, T>,
    /// The variance that each component would have if nothing had cancelled in making it.
    spread: Vector<S, T>,
}

impl<'a, S: Shape, T: Real> Source<'a, S, T> {
    pub fn new(factor: &'a Factor<S, T>) -> Self {
        // A constrained component was made from the free ones, and has their rounding where they
        // dominate it. That is capped, since an unlucky order of components inflates it without limit.
        let squared = tolerance::dominance::<T>() * tolerance::dominance();
        let mut spread = factor.variances();
        for j in (0..S::LEN).filter(|&j| factor.d[j].is_nil()) {
            let n = factor.constraint(j);
            let terms = (0..S::LEN).fold(T::ZERO, |sum, i| sum + spread[i] * n[i] * n[i]);
            spread[j] = (terms / squared).max(spread[j]).min(spread[j] * squared);
        }
        Self { factor, spread }
    }

    pub fn with_spread(factor: &'a Factor<S, T>, spread: Vector<S, T>) -> Self {
        Self { factor, spread }
    }

    /// Whether hᵀx has no variance beyond rounding, column by column.
    fn is_exact_along(&self, mut h: Vector<S, Sum<T>>, limit: Limit<T>) -> bool {
        let Factor { u, d } = self.factor;
        // The terms of a constrained component include those of the free ones that make it.
        for j in 0..S::LEN {
            if d[j].is_nil() && !h[j].terms.is_nil() {
                let (n, terms) = (self.factor.constraint(j), h[j].terms);
                for i in j + 1..S::LEN {
                    h[i].terms += terms * n[i].size();
                }
            }
        }
        (0..S::LEN).filter(|&k| !d[k].is_nil()).all(|k| {
            let mut f = h[k];
            for i in 0..k {
                f.value += h[i].value * u[k][i];
                f.terms += h[i].terms * u[k][i].size();
            }
            let small = d[k] * f.value * f.value <= limit.at(self.spread[k] / d[k]);
            f.value.is_nil() || small && f.is_below(tolerance::cancelled())
        })
    }
}

impl<S: Shape, T: Real> Factor<S, T> {
    /// Zeroes the pivots that hold only rounding, given that `self` is `base` + A·`source`·Aᵀ.
    #[cold]
    #[inline(never)]
    pub(super) fn settle_rank<C: Shape>(
        &mut self,
        base: &Source<S, T>,
        a: &Matrix<S, C, T>,
        source: &Source<C, T>,
    ) {
        let spread = S::array(|i| {
            (0..C::LEN).fold(base.spread[i], |sum, k| sum + source.spread[k] * a[k][i] * a[k][i])
        });
        for j in (0..S::LEN).rev() {
            // The base's own pivot is a lower bound: what noise reaches is never exact. And no
            // more is ever dropped than the rounding of a variance.
            let most = tolerance::residue::<T>() * spread[j];
            if !base.factor.d[j].is_nil() || self.d[j] > most {
                continue;
            }
            let n = self.constraint(j);
            let share = S::array(|i| spread[i] * n[i] * n[i]);
            let total = (0..S::LEN).fold(T::ZERO, |sum, i| sum + share[i]);
            let limit = Limit { total, most };
            // Coefficients at the level of rounding are usually zeros, so try without them first.
            for floor in [tolerance::accumulated(), T::ZERO] {
                let small = |i| i != j && share[i] < floor * floor * total;
                let n = S::array(|i| if small(i) { T::ZERO } else { n[i] });
                let h = C::array(|k| Sum::of((0..S::LEN).map(|i| n[i] * a[k][i])));
                if source.is_exact_along(h, limit)
                    && base.is_exact_along(S::array(|i| Sum::from(n[i])), limit)
                {
                    self.impose(j, &n, spread[j]);
                    break;
                }
            }
        }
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
