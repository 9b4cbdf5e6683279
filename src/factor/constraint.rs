//! The linear constraints of a singular factor: one for each zero pivot.

use core::mem;

use super::{Factor, Shape, Sum, Vector, tolerance};
use crate::Real;

impl<S: Shape, T: Real> Factor<S, T> {
    /// Row j of U⁻¹: the n for which nᵀx = wⱼ has variance dⱼ. Apart from nⱼ = 1, it involves only
    /// later components with positive pivots.
    pub fn constraint(&self, j: usize) -> Vector<S, T> {
        let mut n = S::unit::<T>(j);
        for k in 0..S::LEN {
            if k > j {
                n[k] = -self.column_dot(k, &n).cleaned();
            }
        }
        n
    }

    /// Entry k of Uᵀh.
    #[inline(always)]
    fn column_dot(&self, k: usize, h: &Vector<S, T>) -> Sum<T> {
        let u = &self.u[k];
        Sum::of((0..S::LEN).map(|i| h[i] * u[i]))
    }

    /// The n for which nᵀx is exactly zero.
    pub fn constraints(&self) -> impl Iterator<Item = Vector<S, T>> {
        (0..S::LEN).filter(|&j| self.d[j].is_nil()).map(|j| self.constraint(j))
    }

    /// Zeroes pivot j. Returns it, with the part of its column that lay above the diagonal.
    #[inline(always)]
    pub(super) fn take_pivot(&mut self, j: usize) -> (T, Vector<S, T>) {
        let mut column = mem::replace(&mut self.u[j], S::filled(T::ZERO));
        (self.u[j][j], column[j]) = (T::ONE, T::ZERO);
        (mem::replace(&mut self.d[j], T::ZERO), column)
    }

    /// Makes component j the function of the later ones that the constraint `n` states, as far as
    /// that changes it by no more than the rounding of the variance `spread`.
    #[inline(always)]
    pub(super) fn impose(&mut self, j: usize, n: &Vector<S, T>, spread: T) {
        // The pivot goes, but the variance that its column gave to earlier components stays.
        let (weight, column) = self.take_pivot(j);
        self.absorb(weight, column);

        let coefficients = S::array(|i| if i == j { T::ZERO } else { -n[i] });
        for k in j + 1..S::LEN {
            let implied = self.column_dot(k, &coefficients);
            // An entry that already agrees is left alone, or repeating this would make it drift.
            let agrees = implied.plus(-self.u[k][j]).is_below(tolerance::rounding());
            let change = (implied.cleaned() - self.u[k][j]) / tolerance::residue();
            if (!agrees || implied.cleaned().is_nil()) && self.d[k] * change * change <= spread {
                self.u[k][j] = implied.cleaned();
            }
        }
    }

    /// Reimposes the constraints of `prior`, which shows them in full where a precise reading has
    /// since cancelled entries of U. Tells whether U changed.
    pub fn inherit_constraints(&mut self, prior: &Self) -> bool {
        prior.constraints().fold(false, |changed, n| self.reimpose(&n, prior) | changed)
    }

    /// Removes the rounding by which U misses hᵀU = 0, for an h along which Σ is exact. `prior` is
    /// the factor at whose size it was rounded. Tells whether there was any.
    pub fn reimpose(&mut self, h: &Vector<S, T>, prior: &Self) -> bool {
        let mut missed = false;
        for k in 0..S::LEN {
            let miss = self.column_dot(k, h);
            if self.d[k].is_nil() || miss.is_below(tolerance::rounding()) || miss.value.is_nil() {
                continue;
            }
            let (u, sd) = (self.u[k], self.d[k].sqrt());
            let limit = S::array(|i| tolerance::accumulated::<T>() * prior.entry(i, i).sqrt() / sd);
            // A constrained row that has cancelled to zero can still take up the rounding of what it was.
            let least = |i| if self.d[i].is_nil() { tolerance::cancelled() } else { T::ZERO };
            let spread = |i| self.entry(i, i).sqrt().max(least(i) * prior.entry(i, i).sqrt());
            let leeway = S::array(|i| if i < k { spread(i) } else { T::ZERO });
            // Constrained components move first, and their zeros last, since rounding in place of
            // a zero looks like dependence. But one with a tiny coefficient would move too far.
            for (zeros_too, free_too) in [(false, false), (true, false), (true, true)] {
                let movable = |i| (zeros_too || !u[i].is_nil()) && (free_too || self.d[i].is_nil());
                let leeway = S::array(|i| if movable(i) { leeway[i] } else { T::ZERO });
                let step = correction::<S, T>(h, &leeway, -miss.value);
                let moves = (0..S::LEN).any(|i| !step[i].is_nil());
                if moves && (free_too || (0..S::LEN).all(|i| step[i].size() <= limit[i])) {
                    self.u[k] = S::array(|i| Sum::from(u[i]).plus(step[i]).cleaned());
                    missed = true;
                    break;
                }
            }
        }
        missed
    }

    /// The logarithm of the product of the positive eigenvalues.
    pub fn ln_pseudo_determinant(&self) -> T {
        let free = (0..S::LEN).filter(|&j| !self.d[j].is_nil());
        let pivots = free.fold(T::ZERO, |sum, j| sum + self.d[j].ln());
        if self.is_full_rank() { pivots } else { pivots + self.ln_stretch() }
    }

    /// ln |I + NᵀN|, where N gives the constrained components from the free ones: how much larger
    /// the support is, squared, than its shadow on the free components.
    #[cold]
    fn ln_stretch(&self) -> T {
        let rows = S::array(|j| {
            let n = if self.d[j].is_nil() { self.constraint(j) } else { S::filled(T::ZERO) };
            S::array(|i| if i == j { T::ZERO } else { n[i] })
        });
        // Column i is divided by √largest[i], so that no square overflows.
        let largest = S::array(|i| (0..S::LEN).fold(T::ONE, |most, j| most.max(rows[j][i].size())));
        let mut gram = Self::diagonal(S::array(|i| T::ONE / largest[i]));
        for j in 0..S::LEN {
            gram.absorb(T::ONE, S::array(|i| rows[j][i] / largest[i].sqrt()));
        }
        (0..S::LEN).fold(T::ZERO, |sum, i| sum + gram.d[i].ln() + largest[i].ln())
    }
}

/// The shortest step, in units of `leeway`, that raises hᵀx by `rise`; zero if there is none. Being
/// a projection, it cannot amplify the miss of another constraint.
pub fn correction<S: Shape, T: Real>(
    h: &Vector<S, T>,
    leeway: &Vector<S, T>,
    rise: T,
) -> Vector<S, T> {
    let pull = S::array(|i| h[i] * leeway[i]);
    let largest = (0..S::LEN).fold(T::ZERO, |largest, i| largest.max(pull[i].size()));
    let share = S::array(|i| (pull[i] / largest) * (pull[i] / largest));
    let total = (0..S::LEN).fold(T::ZERO, |sum, i| sum + share[i]);
    S::array(|i| if share[i] > T::ZERO { rise * (share[i] / total) / h[i] } else { T::ZERO })
}
