//! Kernels on Σ = U D Uᵀ. They know nothing of distributions.

mod absorb;
mod constraint;
mod determinant;
mod finite;
mod image;
mod jacobi;
mod observe;
mod pivoted;
mod rank;
mod reimpose;
mod scatter;
mod shape;
mod solve;
mod sum;
pub mod tolerance;

pub use finite::{all_finite, check_finite, check_rows};
pub use image::product;
pub use reimpose::correction;
pub use scatter::Scatter;
pub use shape::{Matrix, Pair, Shape, Split, Vector, Whole};
pub use sum::{Sum, add_compensated, long_product};

use crate::{Error, Real};

/// A positive semidefinite matrix as U D Uᵀ: x = U w, where the wⱼ are independent with variances dⱼ.
///
/// `u[j]` is column j of the unit upper triangular U, stored whole. Each pivot `d[j]` is zero or a
/// positive normal number, and the column of a zero pivot is that of the identity.
#[derive(Clone, Copy)]
pub struct Factor<S: Shape, T: Real> {
    pub u: Matrix<S, S, T>,
    pub d: Vector<S, T>,
}

impl<S: Shape, T: Real> Factor<S, T> {
    #[inline]
    pub fn diagonal(d: Vector<S, T>) -> Self {
        let mut u = S::filled(S::filled(T::ZERO));
        for j in 0..S::LEN {
            u[j][j] = T::ONE;
        }
        Self { u, d }
    }

    #[inline]
    pub fn zero() -> Self {
        Self::diagonal(S::filled(T::ZERO))
    }

    /// `*self = *other`, moving only what can differ: half the words, and no call to `memcpy`.
    #[inline(always)]
    pub fn copy_from(&mut self, other: &Self) {
        S::each(
            #[inline(always)]
            |j| {
                self.d[j] = other.d[j];
                for i in 0..j {
                    self.u[j][i] = other.u[j][i];
                }
            },
        );
    }

    /// `*self`, for undoing a change. The constant half is never stored, so long as the copy is not
    /// lent to a function that is not inlined.
    #[inline(always)]
    pub fn snapshot(&self) -> Self {
        let mut copy = Self::zero();
        copy.copy_from(self);
        copy
    }

    pub fn rank(&self) -> usize {
        (0..S::LEN).fold(0, |rank, j| rank + usize::from(!self.d[j].is_nil()))
    }

    #[inline]
    pub fn is_full_rank(&self) -> bool {
        // Not `all`, which can stay out of line and keep its bounds check.
        for j in 0..S::LEN {
            if self.d[j].is_nil() {
                return false;
            }
        }
        true
    }

    #[inline]
    pub fn is_diagonal(&self) -> bool {
        (0..S::LEN).all(|j| (0..j).all(|i| self.u[j][i].is_nil()))
    }

    #[inline(never)]
    pub fn variances(&self) -> Vector<S, T> {
        S::array(|i| self.entry(i, i))
    }

    /// Σᵢⱼ, with the same bits as Σⱼᵢ.
    #[inline(always)]
    pub fn entry(&self, i: usize, j: usize) -> T {
        let (i, j) = (i.min(j), i.max(j));
        (j..S::LEN).fold(T::ZERO, |sum, k| sum + self.d[k] * self.u[k][i] * self.u[k][j])
    }

    /// Fails unless every variance is finite, which a finite U and D alone do not ensure.
    #[cold]
    #[inline(never)]
    pub fn check_overflow(&self) -> Result<(), Error> {
        if all_finite::<S, T>(&self.variances()) { Ok(()) } else { Err(Error::Overflow) }
    }

    /// The same test for the hot paths, where a cheap bound on the variances nearly always settles it.
    #[inline(always)]
    pub fn is_finite(&self) -> bool {
        // Starting from 2 leaves room for the rounding of a variance.
        let (mut entries, mut pivots) = (T::of(2.0), T::ZERO);
        S::each(
            #[inline(always)]
            |j| {
                pivots += self.d[j];
                for i in 0..j {
                    entries += self.u[j][i].size();
                }
            },
        );
        pivots * entries * entries < T::INFINITY || self.check_overflow().is_ok()
    }
}
