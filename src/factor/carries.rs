//! Carries, which keep what additions to U and D round away.
//!
//! In `f32`, a variance of 1 does not grow by 1e-8, however often that is added. So each pivot and each entry of U has
//! a *carry*, in which such amounts collect until they show (Kahan's summation).
//!
//! Carries double the cost of a column, so a large factor skips them where they cannot matter. If process noise adds a
//! fair share to a pivot in each step, the filter forgets the rounding of that column long before it could build up.
//! We call such a column *renewed*. A small factor keeps all its carries, since the test would cost as much.

use super::Factor;
use crate::number::hints::{copied, keep_rolled};
use crate::number::loops::SMALL;
use crate::number::{Entries, Indices, Real, Scalar, add_compensated, tolerance};

/// How many readings and resets may follow a prediction before its noise no longer counts as recent.
const STEPS_WITHOUT_NOISE: u8 = 32;

/// Which columns of a factor go without carries. Theirs are zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Renewal<const N: usize> {
    /// The columns whose pivots the last prediction's noise raised by [a fair share](tolerance::renewal).
    pub columns: Indices<N>,
    /// For how many more readings and resets that holds.
    pub steps_left: u8,
}

impl<const N: usize> Renewal<N> {
    pub const NONE: Self = Self { columns: Indices::NONE, steps_left: 0 };
}

impl<const N: usize, T: Real> Factor<N, T> {
    pub(super) fn keeps_carries(&self, j: usize) -> bool {
        N <= SMALL || !self.renewal.columns.contains(j)
    }

    /// Uᵢⱼ ← Uᵢⱼ + `change`, for i < j.
    #[inline(always)]
    pub(super) fn add_with_carry(&mut self, i: usize, j: usize, change: T) {
        self.u[j][i] = add_compensated(self.u[j][i], change, &mut self.u[i][j]);
    }

    /// dⱼ ← dⱼ + `change`.
    #[inline(always)]
    pub(super) fn add_to_pivot(&mut self, j: usize, change: T) {
        self.d[j] = add_compensated(self.d[j], change, &mut self.u[j][j]);
    }

    /// For a column that has been through the general form of a kernel, which always leaves carries.
    pub(super) fn drop_carries_if_renewed(&mut self, j: usize) {
        if !self.keeps_carries(j) {
            self.clear_carries(j);
        }
    }

    /// Runs `add_noise`, and notes which columns that has renewed.
    #[inline(always)]
    pub(super) fn renewed_by(&mut self, add_noise: impl FnOnce(&mut Self)) {
        if const { N <= SMALL } {
            return add_noise(self);
        }
        let before = copied(&self.d);
        add_noise(self);
        let share = T::ONE + tolerance::renewal::<T>();
        let columns = Indices::from_fn(|j| self.d[j] > share * before[j]);
        columns.without(self.renewal.columns).for_each(|j| self.clear_carries(j));
        self.renewal = Renewal { columns, steps_left: STEPS_WITHOUT_NOISE };
    }

    /// Runs a sum that is too short to need carries, on a factor that has none.
    #[inline(always)]
    pub(super) fn without_carries(&mut self, add: impl FnOnce(&mut Self)) {
        self.renewal.columns = Indices::ALL;
        add(self);
        self.renewal.columns = Indices::NONE;
    }

    /// Counts readings and resets. After many of them, no column can be trusted to forget its rounding.
    #[inline(always)]
    pub(super) fn count_steps_without_noise(&mut self, steps: usize) {
        if const { N > SMALL } {
            self.renewal.steps_left =
                usize::from(self.renewal.steps_left).saturating_sub(steps) as u8;
            if self.renewal.steps_left == 0 {
                self.renewal.columns = Indices::NONE;
            }
        }
    }

    /// Whether a stored factor leaves out the carries of column j.
    #[cfg(feature = "serde")]
    pub fn stores_no_carries(&self, j: usize) -> bool {
        self.renewal.columns.contains(j)
            && self.u.iter().take(j + 1).all(|mirror| mirror.at(j).is_nil())
    }

    /// Zeroes the carries of column j and of its pivot.
    pub(super) fn clear_carries(&mut self, j: usize) {
        for mirror in self.u.iter_mut().take(j + 1) {
            keep_rolled();
            mirror.set(j, T::ZERO);
        }
    }

    /// Whether each carry is as small as rounding leaves it, and zero in a renewed column.
    #[cfg(feature = "serde")]
    pub fn has_valid_carries(&self) -> bool {
        let number = |i: usize, j: usize| if i == j { self.d[j] } else { self.u[j][i] };
        let mut valid = true;
        for j in 0..N {
            for i in 0..j + 1 {
                keep_rolled();
                let carry = self.u[i][j];
                valid &= crate::number::is_carry_of(number(i, j), carry);
                valid &= carry.is_nil() || self.keeps_carries(j);
            }
        }
        valid
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_factor_drops_carries_and_only_while_noise_renews_a_column() {
        fn after_noise<const N: usize>() -> Factor<N, f32> {
            let mut factor = Factor::diagonal([1.0; N], 1.0);
            factor.renewed_by(|factor| {
                [1e-2, 1e-6].iter().enumerate().for_each(|(j, &q)| factor.add_to_pivot(j, q))
            });
            factor
        }
        assert!(after_noise::<SMALL>().keeps_carries(0));
        let mut factor = after_noise::<{ SMALL + 1 }>();
        assert!(!factor.keeps_carries(0) && factor.u[0][0] == 0.0 && factor.keeps_carries(1));
        factor.count_steps_without_noise(usize::from(STEPS_WITHOUT_NOISE) - 1);
        assert!(!factor.keeps_carries(0));
        factor.count_steps_without_noise(1);
        assert!(factor.keeps_carries(0));
    }
}
