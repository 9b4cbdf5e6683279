//! Kernels on Σ = U D Uᵀ. They know nothing of distributions, or of nalgebra.
//!
//! The hot ones are methods of [`Factor`], with a copy for each size N. The rest work on the views of
//! `view.rs`, and have one copy for all sizes.

mod absorb;
mod backward;
mod blend;
mod carries;
mod decompose;
mod determinant;
mod image;
mod jacobi;
mod mask;
mod observe;
mod pivoted;
mod plain;
mod product;
mod rebuild;
mod rotation;
mod scale;
mod scatter;
mod scratch;
pub mod singular;
mod solve;
mod through;
mod transform;
mod undo;
mod view;

pub use carries::Precision;
pub use decompose::proves_full_rank;
pub use image::Image;
pub use scatter::Scatter;
pub use scratch::{Lender, lend, lender, split};
pub use singular::Upkeep;
pub use transform::{Transform, keeps};
pub use undo::Undo;
pub use view::{FactorMut, FactorRef, MatrixRef, add_scaled};

use crate::error::Error;
use crate::number::hints::{counted, keep_rolled, zeros};
use crate::number::{Entries, Real, Scalar, copy, tolerance};

/// A positive semidefinite matrix as U D Uᵀ: x = U w, where the wⱼ are independent with variances dⱼ.
///
/// U is unit upper triangular. Each pivot dⱼ is zero or a positive normal number, and the column of a
/// zero pivot is that of the identity.
#[derive(Clone, Copy)]
pub struct Factor<const N: usize, T> {
    /// For i < j, `u[j][i]` is Uᵢⱼ. The other half holds the carries (see `carries.rs`):
    /// that of Uᵢⱼ in its mirror image `u[i][j]`, and that of dⱼ in `u[j][j]`.
    u: [[T; N]; N],
    d: [T; N],
    /// No variance is above this, up to rounding. It spares most steps a check for overflow.
    ceiling: T,
    precision: Precision<N>,
}

impl<const N: usize, T: Real> Factor<N, T> {
    #[inline]
    pub const fn zero() -> Self {
        const { assert!(N <= 64, "condgauss supports at most 64 components in a block") };
        let u = [[T::ZERO; N]; N];
        Self { u, d: [T::ZERO; N], ceiling: T::ZERO, precision: Precision::FRESH }
    }

    /// The same in a third of the time, which `memclr` would take for a large one.
    #[inline(always)]
    pub fn cleared() -> Self {
        let zeros = zeros();
        Self { u: [zeros; N], d: zeros, ..Self::zero() }
    }

    /// For valid pivots.
    #[inline]
    pub const fn diagonal(d: [T; N], ceiling: T) -> Self {
        Self { d, ceiling, ..Self::zero() }
    }

    /// From its fields, unchecked. An infinite ceiling is always true.
    #[inline]
    pub fn from_parts(u: [[T; N]; N], d: [T; N], ceiling: T, precision: Precision<N>) -> Self {
        Self { u, d, ceiling, precision }
    }

    /// What [`from_parts`](Self::from_parts) takes.
    #[cfg(feature = "serde")]
    pub fn parts(&self) -> (&[[T; N]; N], &[T; N], &Precision<N>) {
        (&self.u, &self.d, &self.precision)
    }

    #[inline]
    pub fn pivots(&self) -> &[T; N] {
        &self.d
    }

    /// Column j of U, whole.
    pub fn column(&self, j: usize) -> [T; N] {
        let mut column = [T::ZERO; N];
        copy(&mut column, self.view().above(j));
        column.set(j, T::ONE);
        column
    }

    /// U D Uᵀ, with the bits of [`FactorRef::entry`].
    pub fn matrix(&self) -> [[T; N]; N] {
        let mut matrix = [zeros(); N];
        for k in counted(0, N) {
            let mut weighted = self.u[k];
            (0..N).for_each(|i| weighted[i] *= self.d[k]);
            for j in 0..k {
                for i in 0..j + 1 {
                    keep_rolled();
                    matrix[j][i] += weighted[i] * self.u[k][j];
                }
                matrix[k][j] = T::ZERO + weighted[j];
            }
            matrix[k][k] = self.d[k];
        }
        for j in counted(0, N) {
            for i in 0..j {
                keep_rolled();
                matrix[i][j] = matrix[j][i];
            }
        }
        matrix
    }

    pub fn variances(&self) -> [T; N] {
        let mut variances = [T::ZERO; N];
        self.view().variances(&mut variances);
        variances
    }

    #[cfg_attr(optimised_for = "size", inline(never))]
    pub fn is_full_rank(&self) -> bool {
        (0..N).all(|j| !self.d[j].is_positive_zero())
    }

    #[inline]
    fn is_diagonal(&self) -> bool {
        (1..N).all(|j| T::all_nil((0..j).map(|i| self.u[j][i])))
    }

    /// A view whose columns are empty if the factor is diagonal, as most noise is.
    #[inline]
    pub fn sparse_view(&self) -> FactorRef<'_, T> {
        FactorRef::new(
            if self.is_diagonal() { &[] } else { self.u.as_flattened() },
            &self.d,
            self.precision.coarse,
        )
    }

    #[inline]
    pub fn view(&self) -> FactorRef<'_, T> {
        FactorRef::new(self.u.as_flattened(), &self.d, self.precision.coarse)
    }

    /// For a factor that is being built, and so has no carries yet. The caller checks for overflow.
    #[inline]
    pub fn view_mut(&mut self) -> FactorMut<'_, T> {
        self.ceiling = T::INFINITY;
        FactorMut::new(self.u.as_flattened_mut(), &mut self.d, self.precision.coarse)
    }

    /// Takes the U and D of a valid factor, into one that has no carries.
    #[inline(never)]
    pub fn fill(&mut self, other: &FactorRef<T>) {
        self.view_mut().place(0, other);
        self.precision.coarse = other.coarse && other.has_constraints();
    }

    /// Lets code that knows nothing of carries change the factor, and then puts those in order. After
    /// a failure the factor is spoilt.
    #[inline(always)]
    pub fn edit(
        &mut self,
        change: impl FnOnce(&mut FactorMut<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut view = self.view_mut();
        change(&mut view)?;
        (self.precision.coarse, self.ceiling) = view.tidy();
        if self.ceiling <= T::MAX { Ok(()) } else { Err(Error::Overflow) }
    }

    /// Fails unless every variance is finite, which a finite U and D alone do not ensure.
    #[inline(never)]
    pub fn check_overflow(&mut self) -> Result<(), Error> {
        if self.is_moderate() { Ok(()) } else { self.lower_ceiling() }
    }

    /// Whether the variances are known to be [far from overflow](tolerance::is_moderate).
    #[inline]
    pub fn is_moderate(&self) -> bool {
        tolerance::is_moderate(self.ceiling)
    }

    #[cold]
    #[inline(never)]
    fn lower_ceiling(&mut self) -> Result<(), Error> {
        self.ceiling = self.view().largest_variance();
        if self.ceiling <= T::MAX { Ok(()) } else { Err(Error::Overflow) }
    }

    /// Writes the same factor in another type, or names the component whose pivot underflows there.
    #[inline(always)]
    pub fn cast_into<U: Real>(&self, factor: &mut Factor<N, U>) -> Result<(), Error> {
        let cast = |x: T| if x.is_positive_zero() { U::ZERO } else { U::narrowed(x.widened()) };
        for component in counted(0, N) {
            (0..N).for_each(|i| factor.u[component][i] = cast(self.u[component][i]));
            factor.d[component] = cast(self.d[component]);
            if !self.d[component].is_nil() && tolerance::underflows(factor.d[component]) {
                return Err(Error::Underflow { component });
            }
        }
        factor.precision = self.precision;
        let is_wider = U::EPSILON.widened() < T::EPSILON.widened();
        factor.edit(|factor| {
            factor.coarse = (factor.coarse || is_wider) && U::EPSILON < tolerance::single();
            Ok(())
        })
    }
}
