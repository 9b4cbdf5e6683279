//! Which columns of a factor keep carries.
//!
//! In `f32`, a variance of 1 does not grow by 1e-8, however often that is added. So each pivot and each
//! entry of U has a *carry*, which collects what additions round away until it shows. That doubles the cost
//! of a column. It is spared where noise *renews* the column, by adding so much to its pivot that the filter
//! forgets the rounding long before it could build up.

use core::array;

use super::Factor;
use crate::number::hints::{counted, keep_rolled};
use crate::number::{Entries, Real, Scalar, tolerance};

/// How many readings and resets a column may take without a carry, after noise has renewed it.
const CREDIT: u8 = 32;

/// How the rounding of a factor is handled, beside the carries.
#[derive(Clone, Copy, PartialEq)]
pub struct Precision<const N: usize> {
    /// The columns that keep no carry, because the last prediction's noise [renewed] them.
    ///
    /// [renewed]: tolerance::renewal
    pub renewed: [bool; N],
    /// How many more readings that renewal covers.
    pub credit: u8,
    /// Whether the constraints were cast from `f32`, and hold only to its digits.
    pub coarse: bool,
}

impl<const N: usize> Precision<N> {
    pub const FRESH: Self = Self { renewed: [false; N], credit: 0, coarse: false };

    #[inline(always)]
    pub fn is_all_renewed(&self) -> bool {
        are_equal(&self.renewed, &[true; N])
    }
}

/// Without the call of `memcmp` that `==` would be.
#[inline(always)]
fn are_equal<const N: usize>(a: &[bool; N], b: &[bool; N]) -> bool {
    let ((words, rest), (others, other_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    words.iter().zip(others).all(|(a, b)| a == b)
        && rest.iter().zip(other_rest).all(|(a, b)| a == b)
}

impl<const N: usize, T: Real> Factor<N, T> {
    /// Whether the noise `q` renews every column.
    #[inline(always)]
    pub fn is_renewed_by(&self, q: &Self) -> bool {
        T::all_negative((0..N).map(|j| tolerance::renewal::<T>() * self.d[j] - q.d[j]))
    }

    /// Marks the columns that the noise `q` renews, and drops their carries.
    #[cfg_attr(optimised_for = "speed", inline(never))]
    pub(super) fn renew(&mut self, q: &Self) {
        let renewed = array::from_fn(|j| q.d[j] > tolerance::renewal::<T>() * self.d[j]);
        if !are_equal(&renewed, &self.precision.renewed) {
            self.change_renewed(renewed);
        }
        self.precision.credit = CREDIT;
    }

    #[cold]
    #[inline(never)]
    fn change_renewed(&mut self, renewed: [bool; N]) {
        for j in counted(0, N) {
            if renewed[j] && !self.precision.renewed[j] {
                self.clear_carries(j);
            }
        }
        self.precision.renewed = renewed;
    }

    /// The same for noise that [renews them all](Self::is_renewed_by).
    #[inline(always)]
    pub(super) fn renew_all(&mut self) {
        if !self.precision.is_all_renewed() {
            self.change_renewed([true; N]);
        }
        self.precision.credit = CREDIT;
    }

    /// Zeroes the carries of column j and of its pivot.
    #[inline(never)]
    pub(super) fn clear_carries(&mut self, j: usize) {
        for mirror in self.u.iter_mut().take(j + 1) {
            keep_rolled();
            mirror.set(j, T::ZERO);
        }
    }

    /// Counts steps that add no noise. After many, no column can be trusted to forget its rounding.
    #[inline]
    pub fn spend_credit(&mut self, steps: usize) {
        self.precision.credit = usize::from(self.precision.credit).saturating_sub(steps) as u8;
        if self.precision.credit == 0 {
            self.precision.renewed = [false; N];
        }
    }

    /// Whether each carry fits its number, in a column that keeps carries.
    #[cfg(feature = "serde")]
    pub fn has_valid_carries(&self) -> bool {
        let number = |i: usize, j: usize| if i == j { self.d[j] } else { self.u[j][i] };
        let mut valid = true;
        for j in 0..N {
            for i in 0..j + 1 {
                let carry = self.u[i][j];
                valid &= crate::number::is_carry_of(number(i, j), carry);
                valid &= carry.is_nil() || !self.precision.renewed[j];
            }
        }
        valid
    }
}
