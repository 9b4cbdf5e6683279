//! Dual numbers: forward-mode automatic differentiation.

mod arithmetic;
mod field;
mod functions;

use super::generic::Sealed;
use super::{Entries, Number, Real, Scalar};

/// A number together with its derivatives by `N` variables. Every operation applies the chain rule, so a
/// function of duals yields its exact Jacobian. [`jacobian`](crate::jacobian) and the `automatic` models
/// make the variables.
///
/// It is a nalgebra `RealField`, so it works in vectors, matrices and quaternions. It mixes with plain
/// numbers in arithmetic and in comparisons. Elsewhere make a constant with `Dual::from`, or with `cast`
/// for a whole vector. Its methods, such as `sin` and `sqrt`, need nalgebra's `ComplexField` or `RealField`
/// in scope.
///
/// ```
/// use condgauss::nalgebra::{self, ComplexField, Vector2, matrix, vector};
/// use condgauss::{Dual, jacobian};
///
/// let (dt, wind) = (0.5, vector![1.0, 0.0]);
/// let step = |x: &Vector2<Dual<2>>| vector![x[1] * dt, x[0].sin()] + wind.cast() * Dual::from(dt);
/// assert_eq!(jacobian(&vector![0.0, 4.0], step), (vector![2.5, 0.0], matrix![0.0, 0.5; 1.0, 0.0]));
/// ```
///
/// **Branches** compare values alone, and the derivative is that of the branch taken. So
/// `if x == 0.0 { Dual::from(1.0) } else { x.sin() / x + x }` has slope 0 at zero, where it should have 1:
/// let a special case return a series, and not a constant. `abs`, `min`, `max` and `clamp` give the slope of
/// one side at their corner.
///
/// **Its epsilon is zero,** so that nalgebra takes no small rotation for a constant. Give iterative routines,
/// such as `svd` or `from_matrix`, a tolerance and a limit of your own, or they may not end.
#[derive(Clone, Copy, Debug)]
pub struct Dual<const N: usize, T: Real = f64> {
    value: T,
    partials: [T; N],
    /// Any of the marks below. Arithmetic passes on those of both operands.
    marks: u32,
}

/// Not a constant. Zero partials do not show that, since x·x has them at zero, and its square root has no
/// derivative there.
const VARIES: u32 = 1;
/// Part of a squared norm.
const SQUARED: u32 = 2;
/// Part of the squared norm of a vector with an entry that is zero, and has a slope.
const LEAVES_ZERO: u32 = 4;

impl<const N: usize, T: Real> Dual<N, T> {
    /// The number itself.
    #[inline(always)]
    pub fn value(self) -> T {
        self.value
    }

    /// The derivative by each variable.
    #[inline(always)]
    pub fn partials(&self) -> &[T; N] {
        &self.partials
    }

    /// Makes this a variable. Its partials from `first` on get these values, and the others zero. `first` may
    /// have wrapped below zero.
    #[inline(always)]
    pub(crate) fn seed<const K: usize>(&mut self, first: usize, slopes: &[T; K]) {
        self.marks = VARIES;
        for i in 0..N {
            self.partials[i] = slopes.at(i.wrapping_sub(first));
        }
    }

    #[inline(always)]
    fn varies(&self) -> bool {
        self.marks & VARIES != 0
    }

    /// f(a, b), given f and its slopes by a and by b. The slope by a constant may be anything.
    #[inline(always)]
    fn chain_both(self, other: Self, value: T, [by_self, by_other]: [T; 2]) -> Self {
        let (first, second) = (self.chain(value, by_self), other.chain(T::ZERO, by_other));
        Self { value, ..first + second }
    }

    #[inline(always)]
    fn mapped(mut self, value: T, partial: impl Fn(usize, T) -> T) -> Self {
        for i in 0..N {
            self.partials[i] = partial(i, self.partials[i]);
        }
        Self { value, ..self }
    }
}

impl<const N: usize, T: Real> From<T> for Dual<N, T> {
    /// A constant.
    #[inline(always)]
    fn from(value: T) -> Self {
        Self { value, partials: [T::ZERO; N], marks: 0 }
    }
}

impl<const N: usize, T: Real> Sealed for Dual<N, T> {}

impl<const N: usize, T: Real> Number for Dual<N, T> {
    type Real = T;

    #[inline(always)]
    fn value(self) -> T {
        self.value
    }

    #[inline(always)]
    fn chain(self, value: T, slope: T) -> Self {
        if self.varies() { self.mapped(value, |_, partial| slope * partial) } else { value.into() }
    }
}
