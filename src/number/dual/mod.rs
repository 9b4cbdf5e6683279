//! Dual numbers: forward-mode automatic differentiation.

mod arithmetic;
mod field;
mod functions;
mod trace;

pub use trace::Trace;

use super::generic::Sealed;
use super::hints::rarely;
use super::{Entries, Number, Real, Scalar, tolerance};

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
/// Comparisons look at values alone, and its epsilon is that of `T`. So a function takes the same branches as on
/// plain numbers, and has the same value, except that the `f32` sine, cosine and tangent are those of
/// [`sin_cos`](crate::sin_cos). [`jacobian`](crate::jacobian) says what becomes of the slope at a branch or a corner.
#[derive(Clone, Copy, Debug)]
pub struct Dual<const N: usize, T: Real = f64> {
    value: T,
    partials: [T; N],
    trace: Trace,
}

impl<const N: usize, T: Real> Dual<N, T> {
    /// The number itself.
    pub fn value(self) -> T {
        self.value
    }

    /// The derivative by each variable.
    pub fn partials(&self) -> &[T; N] {
        &self.partials
    }

    /// The first variable, at this `value`.
    pub(crate) fn variable(value: T) -> Self {
        let mut x = Self::from(value);
        x.seed(Trace::variable(0, 0), 0, &[T::ONE]);
        x
    }

    pub(crate) fn trace(&self) -> Trace {
        self.trace
    }

    /// Makes this a variable with this `trace`. Its partials from `first` on get the `slopes`, and the others
    /// zero. `first` may have wrapped below zero.
    #[inline(always)]
    pub(crate) fn seed<const K: usize>(&mut self, trace: Trace, first: usize, slopes: &[T; K]) {
        self.trace = trace;
        for i in 0..N {
            self.partials[i] = slopes.at_or_zero(i.wrapping_sub(first));
        }
    }

    fn varies(&self) -> bool {
        self.trace.has(Trace::VARIES)
    }

    #[inline(always)]
    fn marked_if(mut self, applies: bool, mark: u32) -> Self {
        if applies {
            rarely();
            self.trace.marks |= mark;
        }
        self
    }

    /// The value with which this number enters a comparison with `other`.
    fn against(&self, other: &Self) -> T {
        let is_widened = self.trace.has(Trace::TOLERANCE)
            && self.trace.joined(other.trace).has(Trace::WIDENS_TOLERANCES);
        if is_widened { self.value * tolerance::dominance() } else { self.value }
    }

    /// This number as the argument of a function that has the given `slope` there.
    ///
    /// Far out on a logistic curve 1/(1 + eᵘ), the partials of eᵘ have overflowed and the slope of 1/x has
    /// underflowed. Their product would be NaN, where the curve is flat, so those partials become zero.
    #[inline(always)]
    fn as_argument(self, slope: T) -> Self {
        if !(self.value.absolute() > T::SQRT_MAX) {
            return self;
        }
        rarely();
        let is_flat = self.varies() && tolerance::underflows(slope.absolute());
        let partial = |_, x: T| if is_flat && !(x.absolute() <= T::MAX) { T::ZERO } else { x };
        self.mapped(self.value, partial).marked_if(is_flat, Trace::SINGULAR)
    }

    /// f(a, b), given f and its slopes by a and by b. The slope by a constant may be anything.
    fn chain_both(self, other: Self, value: T, [by_self, by_other]: [T; 2]) -> Self {
        let (first, second) = (self.chain(value, by_self), other.chain(T::ZERO, by_other));
        first.combined(&second, value, |a, b| a + b)
    }

    /// The result of an operation on two numbers, whose `partial` follows from one of each.
    #[inline(always)]
    fn combined(self, other: &Self, value: T, partial: impl Fn(T, T) -> T) -> Self {
        let result = self.mapped(value, |i, own| partial(own, other.partials[i]));
        Self { trace: self.trace.joined(other.trace), ..result }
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
    fn from(value: T) -> Self {
        Self { value, partials: [T::ZERO; N], trace: Trace::CONSTANT }
    }
}

impl<const N: usize, T: Real> Sealed for Dual<N, T> {}

impl<const N: usize, T: Real> Number for Dual<N, T> {
    type Real = T;

    fn value(self) -> T {
        self.value
    }

    #[inline(always)]
    fn chain(self, value: T, slope: T) -> Self {
        if !self.varies() {
            return value.into();
        }
        let result = self.as_argument(slope).mapped(value, |_, partial| slope * partial);
        Self { trace: result.trace.mapped(), ..result }
    }
}
