//! The numbers that a model is written for.

use nalgebra::RealField;

use super::{Real, Scalar};

/// A [`Real`] or a [`Dual`](crate::Dual). A function that is generic over this runs on plain numbers, and
/// can be differentiated.
///
/// ```
/// use condgauss::{Number, jacobian, nalgebra::{self, Vector2, vector}};
///
/// fn drag<T: Number<Real = f32>>(velocity: &Vector2<T>) -> Vector2<T> {
///     velocity * velocity.norm() * T::from(-0.5)
/// }
///
/// let (value, slope) = jacobian(&vector![2.0, 0.0], drag);
/// assert_eq!((value, slope.m11), (drag(&vector![2.0, 0.0]), -2.0));
/// ```
pub trait Number: RealField + Copy + From<Self::Real> + Sealed {
    /// `f32` or `f64`.
    type Real: Real;

    /// The number, without derivatives.
    fn value(self) -> Self::Real;

    /// f(self), given f and its slope at the [`value`](Self::value). This lets a function that exists only
    /// for plain numbers, such as a table, take part in a model.
    fn chain(self, value: Self::Real, slope: Self::Real) -> Self;
}

pub trait Sealed {}

impl<T: Real> Sealed for T {}

impl<T: Real> Number for T {
    type Real = T;

    fn value(self) -> T {
        self
    }

    fn chain(self, value: T, _: T) -> T {
        value
    }
}

/// The sine and the cosine of an angle in radians. In `f32` they are within 2ε for any finite angle, and take
/// no `f64`, which a Cortex-M4F does in software. [`Dual`](crate::Dual) and the rotations use them.
///
/// ```
/// let (sin, cos) = condgauss::sin_cos(core::f32::consts::FRAC_PI_6);
/// assert!((sin - 0.5).abs() < 1e-7 && (cos * cos - 0.75).abs() < 2e-7);
/// ```
#[inline]
pub fn sin_cos<T: Number>(angle: T) -> (T, T) {
    let (sin, cos) = angle.value().sine_and_cosine();
    (angle.chain(sin, cos), angle.chain(cos, -sin))
}
