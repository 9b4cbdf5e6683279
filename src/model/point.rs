//! Numbers, angles and quaternions as plain lists, so that the code which differentiates depends on sizes alone.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::Manifold;
use super::parts::{Part, check_dimension, each_part};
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
        const { check_dimension::<S, N>() };
        each_part(
            value,
            #[inline(always)]
            |i, part| match part {
                Part::Number(x) | Part::Angle(x) => self.components.set(i, x.value()),
                Part::Rotation(q) => self.set_rotation(i, &each(q, Number::value)),
                Part::Other { .. } => {}
            },
        );
    }

    /// With no derivatives, if the numbers are dual.
    #[inline(always)]
    pub fn value<S: Manifold<Scalar: Number<Real = T>>>(&self) -> S {
        const { check_dimension::<S, N>() };
        let mut value = S::origin();
        each_part(
            &mut value,
            #[inline(always)]
            |i, part| match part {
                Part::Number(x) | Part::Angle(x) => *x = self.components.at(i).into(),
                Part::Rotation(q) => *q.as_mut_unchecked() = each(&self.rotation(i), From::from),
                Part::Other { .. } => {}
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
