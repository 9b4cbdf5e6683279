//! Constraints that follow from an exact reading together with earlier ones.
//!
//! A target that is on a road now, and was on it a step ago, moves along the road. No reading states that constraint
//! on its velocity, so `reimpose.rs` cannot restore it, and its coefficients keep the rounding of the update that
//! derived it. That is far more than ε of their size where a noisy reading had first tied the velocity's components
//! together. The next exact reading then misses by that rounding, and must not be taken for a reading of the speed.
//!
//! A slight loss of digits is remembered in the mean's reach, by which that reading is recognised as a repeat. After
//! a larger loss the constraint is not stored as exact at all. It gets the variance of its rounding, and the next
//! exact reading removes that variance and so corrects the coefficients.

use crate::factor::{FactorMut, FactorRef};
use crate::number::hints::{counted, rolled};
use crate::number::{Entries, Real, Scalar, Sum, tolerance};

impl<T: Real> FactorMut<'_, T> {
    /// Allows for the rounding of the constraints, after the `exact` rows have made this factor of `prior`.
    #[inline(never)]
    pub fn allow_for_derived(&mut self, prior: &FactorRef<T>, exact: &[T], reach: &mut [T]) {
        let n = self.len();
        for i in counted(0, n) {
            if !self.d.at(i).is_nil() {
                continue;
            }
            // The old entries of its row count in the new standard deviations, so a vague prior alone adds nothing.
            let terms = counted(i + 1, n).fold(T::ZERO, |sum, k| {
                let u = prior.above_diagonal(i, k);
                sum + self.d.at(k) * u * u
            });
            // The margin is for those growing again before the next reading.
            reach.set(i, reach.at(i).at_least(tolerance::dominance::<T>() * terms.sqrt()));
            let is_derived = rows_with(i, exact, n) == 0 && !prior.d.at(i).is_nil();
            let left = self.as_ref().variance(i);
            if is_derived && !left.is_nil() && left < terms / tolerance::inflation() {
                let rounding = tolerance::accumulated::<T>() * terms.sqrt();
                self.d.set(i, tolerance::unless_underflown(rounding * rounding));
            }
        }
    }

    /// Makes hᵀU = 0 hold, if it misses only by the rounding that the `reach` of the constrained components recalls.
    /// The one that has the most of that rounding takes the correction, unless another of the `exact` rows
    /// involves it too.
    #[inline(never)]
    pub fn recognise_repeat(&mut self, h: &[T], exact: &[T], reach: &[T]) {
        let (mut worst, mut rounding) = (0, T::ZERO);
        for i in counted(0, self.len()).filter(|&i| self.d.at(i).is_nil()) {
            let own = tolerance::rounding::<T>() * (h.at(i) * reach.at(i)).absolute();
            if own > rounding && rows_with(i, exact, h.len()) == 1 && !self.as_ref().is_constant(i)
            {
                (worst, rounding) = (i, own);
            }
        }
        let is_rounding = |k: usize| {
            let sd = self.as_ref().column_dot(k, h).value.absolute() * self.d.at(k).sqrt();
            sd <= if k > worst { rounding } else { T::ZERO }
        };
        if rounding.is_nil() || !counted(0, self.len()).all(is_rounding) {
            return;
        }
        for k in counted(worst + 1, self.len()) {
            let (miss, u) =
                (self.as_ref().column_dot(k, h), self.as_ref().above_diagonal(worst, k));
            if !self.d.at(k).is_nil() && !miss.is_below(tolerance::rounding()) {
                self.set(worst, k, Sum::from(u).plus(-miss.value / h.at(worst)).cleaned());
            }
        }
    }
}

/// How many of the `rows`, each of `len` entries, involve component i.
#[inline(never)]
fn rows_with<T: Real>(i: usize, rows: &[T], len: usize) -> usize {
    rolled(rows.chunks(len.max(1))).filter(|h| !h.at(i).is_nil()).count()
}
