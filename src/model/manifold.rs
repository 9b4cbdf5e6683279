//! States and readings that are not plain vectors.

use nalgebra::{SVector, UnitQuaternion, Vector3};

use super::{rotation_exp, rotation_log, wrap_angle};
use crate::number::Number;

/// A value that can take a step (⊞), and be subtracted from another (⊟).
///
/// | Type | Its step | x ⊞ δ |
/// |---|---|---|
/// | A [`Number`] or an `SVector` | The same | x + δ |
/// | [`Angle`] | A number | x + δ, wrapped |
/// | `UnitQuaternion` | A rotation vector in the **outer** frame, the one that it rotates into | exp(δ)·x |
/// | A struct of these, from [`manifold!`](crate::manifold) | A struct with the same fields | Field by field |
///
/// So for an attitude from the body to (east, north, up), the components of a step, and of the error that a
/// filter estimates, are the tilt about east, the tilt about north, and the heading.
pub trait Manifold: Copy {
    /// The type of its numbers.
    type Scalar: Number;
    /// A step, or a difference.
    type Tangent: Manifold<Scalar = Self::Scalar>;
    /// The same shape with numbers of another type.
    type In<U: Number>: Manifold<Scalar = U>;
    /// The number of components in a step.
    const DIMENSION: usize;

    /// self ⊞ `step`.
    fn plus(&self, step: &Self::Tangent) -> Self;

    /// self ⊟ `other`: the shortest step that leads from `other` to this.
    fn minus(&self, other: &Self) -> Self::Tangent;

    /// Zero in each number, and no rotation.
    fn origin() -> Self;

    /// `each_part`, counting from `first`. It hands `visit` back.
    #[doc(hidden)]
    fn visit_parts<V: FnMut(usize, Part<'_, Self::Scalar>)>(&mut self, first: usize, visit: V)
    -> V;
}

/// What every manifold is made of.
pub enum Part<'a, T> {
    /// One component.
    Number(&'a mut T),
    /// One component.
    Angle(&'a mut T),
    /// Three components.
    Rotation(&'a mut UnitQuaternion<T>),
}

/// Shows `visit` each part with the index of its first component.
#[inline(always)]
pub fn each_part<S: Manifold>(value: &mut S, visit: impl FnMut(usize, Part<'_, S::Scalar>)) {
    _ = value.visit_parts(0, visit);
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

impl<T: Number> Manifold for T {
    type Scalar = T;
    type Tangent = T;
    type In<U: Number> = U;
    const DIMENSION: usize = 1;

    fn plus(&self, step: &T) -> T {
        *self + *step
    }

    fn minus(&self, other: &T) -> T {
        *self - *other
    }

    #[inline(always)]
    fn origin() -> T {
        T::zero()
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Number(self));
        visit
    }
}

impl<const N: usize, T: Number> Manifold for SVector<T, N> {
    type Scalar = T;
    type Tangent = Self;
    type In<U: Number> = SVector<U, N>;
    const DIMENSION: usize = N;

    fn plus(&self, step: &Self) -> Self {
        self + step
    }

    fn minus(&self, other: &Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn origin() -> Self {
        [T::zero(); N].into()
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        for i in 0..N {
            visit(first + i, Part::Number(&mut self.data.0[0][i]));
        }
        visit
    }
}

impl<T: Number> Manifold for Angle<T> {
    type Scalar = T;
    type Tangent = T;
    type In<U: Number> = Angle<U>;
    const DIMENSION: usize = 1;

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

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Angle(&mut self.0));
        visit
    }
}

impl<T: Number> Manifold for UnitQuaternion<T> {
    type Scalar = T;
    type Tangent = Vector3<T>;
    type In<U: Number> = UnitQuaternion<U>;
    const DIMENSION: usize = 3;

    fn plus(&self, step: &Vector3<T>) -> Self {
        let mut turned = rotation_exp(step) * self;
        turned.renormalize_fast();
        turned
    }

    fn minus(&self, other: &Self) -> Vector3<T> {
        rotation_log(&(self * other.inverse()))
    }

    #[inline(always)]
    fn origin() -> Self {
        Self::identity()
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Rotation(self));
        visit
    }
}
