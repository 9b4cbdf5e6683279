//! Angles, and rotations in the plane.

use nalgebra::{Complex, UnitComplex};

use super::Manifold;
use super::parts::{Part, Shape};
use super::rotation::scale_to_unit;
use crate::number::{Number, Real, Scalar, sin_cos};

/// The same angle in (−π, π], in radians. NaN for NaN or infinity.
///
/// ```
/// // From a heading of 3.1 to one of −3.0 is a small turn to the left.
/// let turn: f32 = condgauss::wrap_angle(-3.0 - 3.1);
/// assert!((turn - 0.183).abs() < 1e-3);
/// ```
pub fn wrap_angle<T: Number>(angle: T) -> T {
    angle.chain(wrapped(angle.value()), Scalar::ONE)
}

fn wrapped<T: Real>(angle: T) -> T {
    let (half, turn) = (T::pi(), T::two_pi());
    let angle = if angle.absolute() < turn { angle } else { angle % turn };
    if angle > half {
        angle - turn
    } else if angle <= -half {
        angle + turn
    } else {
        angle
    }
}

/// An angle in radians, as a field of a state or as a reading. Steps and differences wrap it into (−π, π].
///
/// ```
/// use condgauss::{Angle, Manifold};
///
/// assert!((Angle(-3.0_f32).minus(&Angle(3.1)) - 0.183).abs() < 1e-3);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Angle<T = f64>(pub T);

impl<T: Number> Manifold for Angle<T> {
    type Scalar = T;
    type Tangent = T;
    type In<U: Number> = Angle<U>;
    const SHAPE: Shape = Shape::Angle;

    fn plus(&self, step: &T) -> Self {
        Self(wrap_angle(self.0 + *step))
    }

    fn minus(&self, other: &Self) -> T {
        wrap_angle(self.0 - other.0)
    }

    #[inline(always)]
    fn origin() -> Self {
        Self(T::zero())
    }

    fn map_numbers<U: Number>(&self, mut f: impl FnMut(T) -> U) -> Angle<U> {
        Angle(f(self.0))
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Angle(&mut self.0));
        visit
    }
}

impl<T: Number> Manifold for UnitComplex<T> {
    type Scalar = T;
    type Tangent = T;
    type In<U: Number> = UnitComplex<U>;
    const SHAPE: Shape = Shape::Group;

    fn plus(&self, step: &T) -> Self {
        let (sin, cos) = sin_cos(*step);
        let turned = Complex::new(cos, sin) * self.into_inner();
        Self::new_unchecked(turned * T::from(scale_to_unit(turned.norm_sqr().value())))
    }

    fn minus(&self, other: &Self) -> T {
        // The difference is taken first, so that a small angle keeps its digits.
        let sin = other.re * (self.im - other.im) - other.im * (self.re - other.re);
        sin.atan2(self.re * other.re + self.im * other.im)
    }

    fn origin() -> Self {
        Self::identity()
    }

    fn map_numbers<U: Number>(&self, mut f: impl FnMut(T) -> U) -> UnitComplex<U> {
        UnitComplex::new_unchecked(Complex::new(f(self.re), f(self.im)))
    }
}
