//! A value of any manifold as plain numbers, so that the filter's code depends on its size alone.

use nalgebra::{Quaternion, SVector, UnitQuaternion, Vector3};

use super::Manifold;
use super::manifold::{Part, each_part};
use super::rotation::each;
use crate::number::{Entries, Number, Real, Scalar};

#[derive(Clone, Copy)]
pub struct Point<const N: usize, T> {
    /// Each number and angle, and the vector part of each quaternion.
    pub components: [T; N],
    /// The scalar part of each quaternion, at the index of its first component.
    scalars: [T; N],
}

impl<const N: usize, T: Real> Point<N, T> {
    pub const ZERO: Self = Self { components: [T::ZERO; N], scalars: [T::ZERO; N] };

    /// Without any derivatives.
    pub fn of<S: Manifold<Scalar: Number<Real = T>>>(mut value: S) -> Self {
        let mut point = Self::ZERO;
        point.take(&mut value);
        point
    }

    #[inline(always)]
    pub fn take<S: Manifold<Scalar: Number<Real = T>>>(&mut self, value: &mut S) {
        const { assert!(S::DIMENSION == N, "the size differs from the manifold's dimension") };
        each_part(
            value,
            #[inline(always)]
            |i, part| match part {
                Part::Number(x) | Part::Angle(x) => self.components.set(i, x.value()),
                Part::Rotation(q) => self.set_rotation(i, &each(q, Number::value)),
            },
        );
    }

    /// With no derivatives, if the numbers are dual.
    #[inline(always)]
    pub fn value<S: Manifold<Scalar: Number<Real = T>>>(&self) -> S {
        const { assert!(S::DIMENSION == N, "the size differs from the manifold's dimension") };
        let mut value = S::origin();
        each_part(
            &mut value,
            #[inline(always)]
            |i, part| match part {
                Part::Number(x) | Part::Angle(x) => *x = self.components.at(i).into(),
                Part::Rotation(q) => *q.as_mut_unchecked() = each(&self.rotation(i), From::from),
            },
        );
        value
    }

    pub fn rotation(&self, first: usize) -> UnitQuaternion<T> {
        let vector = three(&self.components, first);
        UnitQuaternion::new_unchecked(Quaternion::from_parts(self.scalars.at(first), vector))
    }

    pub fn set_rotation(&mut self, first: usize, q: &Quaternion<T>) {
        set_three(&mut self.components, first, &Vector3::new(q.i, q.j, q.k));
        self.scalars.set(first, q.w);
    }
}

pub fn three<T: Real>(list: &[T], first: usize) -> Vector3<T> {
    Vector3::new(list.at(first), list.at(first + 1), list.at(first + 2))
}

pub fn set_three<T: Real>(list: &mut [T], first: usize, x: &Vector3<T>) {
    list.set(first, x.x);
    list.set(first + 1, x.y);
    list.set(first + 2, x.z);
}

/// Calls `visit` with the index of the first component of each rotation in `S`.
#[inline(always)]
pub fn each_rotation<S: Manifold>(visit: impl FnMut(usize)) {
    each_index::<S>(|part| matches!(part, Part::Rotation(_)), visit);
}

/// The same for each angle.
#[inline(always)]
pub fn each_angle<S: Manifold>(visit: impl FnMut(usize)) {
    each_index::<S>(|part| matches!(part, Part::Angle(_)), visit);
}

#[inline(always)]
fn each_index<S: Manifold>(
    is_wanted: impl Fn(Part<S::Scalar>) -> bool,
    mut visit: impl FnMut(usize),
) {
    each_part(
        &mut S::origin(),
        #[inline(always)]
        |i, part| {
            if is_wanted(part) {
                visit(i);
            }
        },
    );
}

/// The components of a step, which has no rotations.
#[inline(always)]
pub fn flat<const N: usize, S: Manifold<Scalar = T>, T: Number>(mut step: S) -> SVector<T, N> {
    let mut list = [T::zero(); N];
    each_part(&mut step, |i, part| {
        if let (Part::Number(x), Some(entry)) = (part, list.get_mut(i)) {
            *entry = *x;
        }
    });
    list.into()
}

/// The step with these components.
#[inline(always)]
pub fn named<const N: usize, S: Manifold<Scalar = T>, T: Number>(vector: SVector<T, N>) -> S {
    let (mut step, [list]) = (S::origin(), vector.data.0);
    each_part(&mut step, |i, part| {
        if let (Part::Number(x), Some(entry)) = (part, list.get(i)) {
            *x = *entry;
        }
    });
    step
}
