//! Kernels on Σ = U D Uᵀ. They know nothing of distributions, or of nalgebra.
//!
//! A filter's step takes three of them: `transform.rs` multiplies by F, `absorb.rs` adds the columns of Q, and
//! `observe.rs` conditions on one row of H. Those are methods of [`Factor`], with a copy for each size N. The code for
//! rarer cases works on the views of `view.rs`, and has one copy for all sizes.

mod absorb;
mod backward;
mod blend;
mod blocks;
mod carries;
mod ceiling;
mod choose;
mod columns;
mod decompose;
mod determinant;
mod eliminate;
mod image;
mod jacobi;
mod mask;
mod noise;
mod observe;
mod pivoted;
mod rotation;
#[cfg(test)]
mod samples;
mod scale;
mod scatter;
mod scratch;
pub mod singular;
mod solve;
mod step_rank;
mod transform;
mod undo;
mod view;

pub use blocks::{Recorder, UpperRows};
#[cfg(feature = "serde")]
pub use carries::Renewal;
#[cfg(not(feature = "serde"))]
use carries::Renewal;
pub use choose::Source;
pub use columns::{Columns, Scaled, Through};
pub use decompose::proves_full_rank;
pub use eliminate::Elimination;
pub use image::Image;
pub use noise::Noise;
pub use scatter::Scatter;
pub use scratch::{Lender, lend, lender, split};
pub use solve::substitute;
pub use transform::{Alone, Follower, Transform, keeps};
pub use undo::Prior;
pub use view::{FactorMut, FactorRef, MatrixRef, add_scaled};

use crate::error::Error;
use crate::number::hints::{counted, keep_rolled, rolled, zeros};
use crate::number::loops::{all, ascend, each, is_unrolled};
use crate::number::{Entries, Real, Scalar, are_nil, tolerance};

/// A positive semidefinite matrix as U D Uᵀ. It is the covariance of x = U w, where the wⱼ are independent and have the
/// variances dⱼ.
///
/// U is unit upper triangular. Each pivot dⱼ is zero or a positive normal number, and the column of a zero pivot is
/// that of the identity. The fields are private to this folder, and every operation that it offers keeps all of them
/// true.
#[derive(Clone, Copy)]
pub struct Factor<const N: usize, T> {
    /// For i < j, `u[j][i]` is Uᵢⱼ. The other half holds the [`carries`]: that of Uᵢⱼ is in its mirror image
    /// `u[i][j]`, and that of dⱼ is in `u[j][j]`.
    u: [[T; N]; N],
    d: [T; N],
    /// No variance is above this, up to rounding. See [`ceiling`].
    ceiling: T,
    renewal: Renewal<N>,
    digits: Digits,
}

/// To how many digits the constraints hold: to those of `T`, or to those of the `f32` from which they were cast.
///
/// It is no `bool` or enum. A `Result` would keep its tag in the spare values of one, and then be moved byte by byte.
#[derive(Clone, Copy, PartialEq)]
pub struct Digits(u8);

impl Digits {
    pub const OWN: Self = Self(0);
    pub const F32: Self = Self(1);

    /// Those of a result that inherits the constraints of both.
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<const N: usize, T: Real> Factor<N, T> {
    #[inline]
    pub const fn zero() -> Self {
        const { assert!(N <= 64, "condgauss supports at most 64 components in a block") };
        let (u, d) = ([[T::ZERO; N]; N], [T::ZERO; N]);
        Self { u, d, ceiling: T::ZERO, renewal: Renewal::NONE, digits: Digits::OWN }
    }

    /// The same in a third of the time, which `memclr` would take for a large one.
    #[inline(always)]
    pub fn cleared() -> Self {
        if const { !is_unrolled(N) } {
            return Self::zero();
        }
        let zeros = zeros();
        Self { u: [zeros; N], d: zeros, ..Self::zero() }
    }

    /// From valid pivots, and U above its diagonal with zeros elsewhere. The variances must be finite.
    #[inline(always)]
    pub fn new(u: [[T; N]; N], d: [T; N]) -> Self {
        Self { u, d, ceiling: T::INFINITY, ..Self::zero() }
    }

    /// The same for a factor that will go into a step, which is faster if it knows how large the variances are.
    #[inline(always)]
    pub fn measured(u: [[T; N]; N], d: [T; N]) -> Self {
        let mut factor = Self { u, d, ..Self::zero() };
        each!(N, for j in rolled 0..N => {
            let mut square = T::ONE;
            each!(N, for i in rolled 0..j => square += u[j][i] * u[j][i]);
            factor.raise_ceiling(d[j] * square);
        });
        factor
    }

    /// From valid pivots and a bound on them, with U = I.
    #[inline]
    pub const fn diagonal(d: [T; N], largest: T) -> Self {
        Self { d, ceiling: largest, ..Self::zero() }
    }

    /// For a stored factor to be written into a zero one. The caller checks it.
    #[cfg(feature = "serde")]
    pub fn parts_to_restore(
        &mut self,
        digits: Digits,
    ) -> (&mut [[T; N]; N], &mut [T; N], &mut Renewal<N>) {
        (self.ceiling, self.digits) = (T::INFINITY, digits);
        (&mut self.u, &mut self.d, &mut self.renewal)
    }

    /// All that is stored of a factor.
    #[cfg(feature = "serde")]
    pub fn parts(&self) -> (&[[T; N]; N], &[T; N], &Renewal<N>, Digits) {
        (&self.u, &self.d, &self.renewal, self.digits)
    }

    #[inline]
    pub fn pivots(&self) -> &[T; N] {
        &self.d
    }

    /// Column j of U, whole.
    pub fn column(&self, j: usize) -> [T; N] {
        let mut column = self.u.get(j).copied().unwrap_or([T::ZERO; N]);
        // Each store is written out, and j decides where to jump in.
        ascend::<N>(
            j,
            #[inline(always)]
            |i| {
                column[i] = T::ZERO;
                true
            },
        );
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

    /// With the bits of [`FactorRef::variance`].
    #[inline(never)]
    pub fn variances(&self) -> [T; N] {
        let mut variances = self.d;
        for (k, (column, &d)) in rolled(self.u.iter().zip(&self.d).enumerate()) {
            each!(N, for i in rolled 0..k => variances[i] += d * column[i] * column[i]);
        }
        variances
    }

    #[inline(always)]
    pub fn is_full_rank(&self) -> bool {
        all::<N>(
            #[inline(always)]
            |j| !self.d[j].is_positive_zero(),
        )
    }

    /// Whether every pivot is positive, and has left the range at neither end.
    #[inline(always)]
    pub fn has_valid_pivots(&self) -> bool {
        all::<N>(
            #[inline(always)]
            |j| tolerance::is_pivot(self.d[j]),
        )
    }

    #[inline(always)]
    fn is_diagonal(&self) -> bool {
        let mut is_diagonal = true;
        each!(N, for j in 1..N => {
            let column = &self.u[j];
            is_diagonal &= are_nil::<N, T>(0..j, |i| column.at(i));
        });
        is_diagonal
    }

    /// A view whose columns are empty if the factor is diagonal, as most noise is.
    #[inline(always)]
    pub fn sparse_view(&self) -> FactorRef<'_, T> {
        FactorRef::new(
            if self.is_diagonal() { &[] } else { self.u.as_flattened() },
            &self.d,
            self.digits,
        )
    }

    #[inline(always)]
    pub fn view(&self) -> FactorRef<'_, T> {
        FactorRef::new(self.u.as_flattened(), &self.d, self.digits)
    }

    /// For a factor that is being built, and so has no carries yet. The caller checks for overflow.
    #[inline]
    pub fn view_mut(&mut self) -> FactorMut<'_, T> {
        self.ceiling = T::INFINITY;
        FactorMut::new(self.u.as_flattened_mut(), &mut self.d, self.digits)
    }

    /// Takes the U and D of a valid factor, into one that has no carries.
    #[inline(never)]
    pub fn fill(&mut self, other: &FactorRef<T>) {
        self.view_mut().place(0, other);
        self.digits = other.digits_of_constraints();
    }

    /// The same for any factor. It keeps the carries that still fit.
    pub fn replace(&mut self, other: &FactorRef<T>) -> Result<(), Error> {
        self.edit(|factor| {
            factor.place(0, other);
            Ok(())
        })
    }

    /// Lets code that knows only U and D change the factor, and then puts the other fields in order. After a failure
    /// the factor is not valid.
    #[inline(always)]
    pub fn edit(
        &mut self,
        change: impl FnOnce(&mut FactorMut<T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut view = self.view_mut();
        change(&mut view)?;
        self.digits = view.tidy();
        self.check_overflow()
    }

    /// For a sum or a step. If it has constraints to look into, [settling](Self::settle) it finds out again whether
    /// they came from `f32`.
    #[inline(always)]
    fn forget_cast(&mut self) {
        self.digits = Digits::OWN;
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
        factor.renewal = self.renewal;
        let was_f32 = self.digits == Digits::F32 || T::EPSILON == tolerance::single();
        factor.digits =
            if was_f32 && U::EPSILON < tolerance::single() { Digits::F32 } else { Digits::OWN };
        factor.edit(|_| Ok(()))
    }
}
