//! What a manifold is made of, and its steps as plain vectors.

use nalgebra::{SVector, UnitQuaternion};

use super::Manifold;
use crate::number::Number;

/// The kinds of manifold, from the simplest to the most general. A struct has the most general kind among its fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Numbers, which are their own coordinates.
    Vector,
    /// So are angles, but they wrap.
    Angle,
    /// Unit quaternions, whose steps and derivatives have closed forms.
    Rotation,
    /// A Lie group with its step on the left. A step then has the same axes at every point.
    Group,
    /// Nothing is known but ⊞ and ⊟.
    General,
}

impl Shape {
    /// The more general of the two.
    pub const fn or(self, other: Self) -> Self {
        if self.is_at_most(other) { other } else { self }
    }

    pub(crate) const fn is_at_most(self, other: Self) -> bool {
        self as u8 <= other as u8
    }

    /// Whether its values are vectors, so that a Gaussian's mean can hold them.
    pub(crate) const fn is_flat(self) -> bool {
        self.is_at_most(Self::Angle)
    }

    /// Whether it can be moved and differentiated [part by part](Part), without a call of its ⊞ or ⊟.
    pub(crate) const fn has_closed_forms(self) -> bool {
        self.is_at_most(Self::Rotation)
    }
}

/// One field of a manifold, or one entry of a field.
pub enum Part<'a, T> {
    /// One component.
    Number(&'a mut T),
    /// One component.
    Angle(&'a mut T),
    /// Three components.
    Rotation(&'a mut UnitQuaternion<T>),
    /// A pose, or a user's own manifold. It is reached only through ⊞ and ⊟ of the whole.
    Other {
        /// Its number of components.
        dimension: usize,
        /// Its kind.
        shape: Shape,
    },
}

/// Shows `visit` each part with the index of its first component.
#[inline(always)]
pub fn each_part<S: Manifold>(value: &mut S, visit: impl FnMut(usize, Part<'_, S::Scalar>)) {
    _ = value.visit_parts(0, visit);
}

/// Shows `visit` each number that the `value` is stored as.
pub fn each_number<S: Manifold>(value: &S, mut visit: impl FnMut(S::Scalar)) {
    value.map_numbers(|x| {
        visit(x);
        x
    });
}

/// Calls `visit` with the index of the first component of each quaternion in `S`.
#[inline(always)]
pub fn each_rotation<S: Manifold>(mut visit: impl FnMut(usize)) {
    each_part(
        &mut S::origin(),
        #[inline(always)]
        |i, part| {
            if let Part::Rotation(_) = part {
                visit(i)
            }
        },
    );
}

/// Calls `visit` with the index of each component of `S` whose part has a shape that `is_wanted`.
#[inline(always)]
pub fn each_component<S: Manifold>(
    is_wanted: impl Fn(Shape) -> bool,
    mut visit: impl FnMut(usize),
) {
    each_part(
        &mut S::origin(),
        #[inline(always)]
        |first, part| {
            let (dimension, shape) = match part {
                Part::Number(_) => (1, Shape::Vector),
                Part::Angle(_) => (1, Shape::Angle),
                Part::Rotation(_) => (3, Shape::Rotation),
                Part::Other { dimension, shape } => (dimension, shape),
            };
            if is_wanted(shape) {
                (first..first + dimension).for_each(&mut visit);
            }
        },
    );
}

/// The same for each angle.
#[inline(always)]
pub fn each_angle<S: Manifold>(visit: impl FnMut(usize)) {
    each_component::<S>(|shape| shape == Shape::Angle, visit);
}

/// The same for each *curved* component, which is any but a number or an angle.
#[inline(always)]
pub fn each_curved<S: Manifold>(visit: impl FnMut(usize)) {
    each_component::<S>(|shape| !shape.is_flat(), visit);
}

/// The components of a step. Of any other value, these are its numbers and angles, and zero for each curved component.
#[inline(always)]
pub fn flat<const N: usize, S: Manifold<Scalar = T>, T: Number>(mut step: S) -> SVector<T, N> {
    const { check_dimension::<S, N>() };
    let mut list = [T::zero(); N];
    each_part(&mut step, |i, part| {
        if let (Part::Number(x) | Part::Angle(x), Some(entry)) = (part, list.get_mut(i)) {
            *entry = *x;
        }
    });
    list.into()
}

/// The step with these components.
#[inline(always)]
pub fn named<const N: usize, S: Manifold<Scalar = T>, T: Number>(vector: SVector<T, N>) -> S {
    const { check_dimension::<S, N>() };
    let (mut step, [list]) = (S::origin(), vector.data.0);
    each_part(&mut step, |i, part| {
        if let (Part::Number(x), Some(entry)) = (part, list.get(i)) {
            *x = *entry;
        }
    });
    step
}

/// Stops the build unless `S` has `N` components.
pub const fn check_dimension<S: Manifold, const N: usize>() {
    assert!(
        S::DIMENSION == N,
        "a covariance or a vector has another size than the `DIMENSION` of its manifold"
    );
}
