//! A manifold as a user would write one: a direction in space, whose axes jump where |x| = |z|.

use condgauss::nalgebra::{Vector2, Vector3};
use condgauss::{Manifold, Number, rotation_exp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Direction<T>(pub Vector3<T>);

/// nalgebra's own products link a panic at `opt-level = "z"`.
fn dot<T: Number>(a: &Vector3<T>, b: &Vector3<T>) -> T {
    a.x * b.x + a.y * b.y + a.z * b.z
}

fn cross<T: Number>(a: &Vector3<T>, b: &Vector3<T>) -> Vector3<T> {
    Vector3::new(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
}

impl<T: Number> Direction<T> {
    pub fn axes(&self) -> [Vector3<T>; 2] {
        let (v, zero) = (self.0, T::zero());
        let first = if v.x.abs() < v.z.abs() {
            Vector3::new(zero, v.z, -v.y)
        } else {
            Vector3::new(v.y, -v.x, zero)
        };
        let first = first / dot(&first, &first).sqrt();
        [first, cross(&v, &first)]
    }
}

impl<T: Number> Manifold for Direction<T> {
    type Scalar = T;
    type Tangent = Vector2<T>;
    type In<U: Number> = Direction<U>;

    fn plus(&self, step: &Vector2<T>) -> Self {
        let [a, b] = self.axes();
        let turn = rotation_exp(&(a * step.x + b * step.y));
        let v = Vector3::new(turn.i, turn.j, turn.k);
        let twice = cross(&(v + v), &self.0);
        Self(self.0 + twice * turn.w + cross(&v, &twice))
    }

    fn minus(&self, other: &Self) -> Vector2<T> {
        let (normal, [a, b]) = (cross(&other.0, &self.0), other.axes());
        let (sin, cos) = (dot(&normal, &normal).sqrt(), dot(&other.0, &self.0));
        let turn =
            if sin > T::default_epsilon() { normal * (sin.atan2(cos) / sin) } else { normal };
        Vector2::new(dot(&turn, &a), dot(&turn, &b))
    }

    fn origin() -> Self {
        Self(Vector3::new(T::zero(), T::zero(), T::one()))
    }

    fn map_numbers<U: Number>(&self, f: impl FnMut(T) -> U) -> Direction<U> {
        Direction(self.0.map_numbers(f))
    }
}
