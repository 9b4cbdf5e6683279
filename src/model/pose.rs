//! Poses: a rotation R with vectors that turn with it, as a Lie group (Barrau and Bonnabel 2017).
//!
//! A step has a rotation vector φ, and a translation ρ for each vector p. It is applied on the left:
//!
//! ```text
//! R ← exp(φ)·R      p ← exp(φ)·p + J ρ = p + J (ρ + φ×p)      J = I + a·φ× + b·(φ×)²
//! ```
//!
//! J is the left Jacobian of exp. The second form changes p by a small amount, and so keeps its digits far from the origin.
//! In the plane φ is a number, and φ×p is p turned by a right angle, times φ.

use nalgebra::{
    ComplexField, Isometry2, Isometry3, SVector, UnitComplex, UnitQuaternion, Vector2, Vector3,
    Vector6,
};

use super::Manifold;
use super::manifold::HasComponents;
use super::parts::{Part, Shape, flat, named};
use super::rotation::{is_small, square};
use crate::number::{Dual, Number, Real, Scalar};

/// The a and b of J, and the c of J⁻¹ = I − ½·φ× + c·(φ×)², given the `square` θ² of the angle.
fn coefficients<T: Number>(square: T) -> [T; 3] {
    // They are worked out apart from the caller's duals, which thus see three smooth functions and no branch.
    of_square(Dual::variable(square.value())).map(|y| square.chain(y.value(), y.partials()[0]))
}

#[inline(never)]
fn of_square<T: Real>(s: Dual<1, T>) -> [Dual<1, T>; 3] {
    if is_small(s.value()) {
        let series = |terms: [f64; 3]| {
            let [a, b, c] = terms.map(|term| T::narrowed(term));
            (s * c + b) * s + a
        };
        return [
            series([0.5, -1.0 / 24.0, 1.0 / 720.0]),
            series([1.0 / 6.0, -1.0 / 120.0, 1.0 / 5040.0]),
            series([1.0 / 12.0, 1.0 / 720.0, 1.0 / 30_240.0]),
        ];
    }
    let (half, one) = (s.sqrt() * T::narrowed(0.5), Dual::from(T::ONE));
    let (sin, cos) = half.sin_cos();
    [sin * sin * T::narrowed(2.0) / s, (one - sin * cos / half) / s, (one - half * cos / sin) / s]
}

fn cross2<T: Number>(turn: &T, v: &Vector2<T>) -> Vector2<T> {
    Vector2::new(-*turn * v.y, *turn * v.x)
}

fn cross3<T: Number>(turn: &Vector3<T>, v: &Vector3<T>) -> Vector3<T> {
    Vector3::new(
        turn.y * v.z - turn.z * v.y,
        turn.z * v.x - turn.x * v.z,
        turn.x * v.y - turn.y * v.x,
    )
}

macro_rules! extended_pose {
    (
        $(#[$meta:meta])*
        $Pose:ident, $Step:ident: $Rotation:ident, $Vector:ident, $Turn:ty, $cross:ident, $square:expr
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $Pose<T: Number, const K: usize> {
            /// Positions, velocities and the like, in the outer frame.
            pub vectors: [$Vector<T>; K],
            /// From the body's frame to the outer one.
            pub rotation: $Rotation<T>,
        }

        #[doc = concat!("A step or an error of an [`", stringify!($Pose), "`]. As a vector, it has the rotation last.")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $Step<T: Number, const K: usize> {
            /// How far each vector moves, beyond turning about the origin with the rotation.
            pub vectors: [$Vector<T>; K],
            /// The turn, in radians.
            pub rotation: $Turn,
        }

        impl<T: Number, const K: usize> Manifold for $Pose<T, K> {
            type Scalar = T;
            type Tangent = $Step<T, K>;
            type In<U: Number> = $Pose<U, K>;
            const SHAPE: Shape = Shape::Group;

            fn plus(&self, $Step { vectors: shifts, rotation: turn }: &$Step<T, K>) -> Self {
                let (mut vectors, [a, b, _]) = (self.vectors, coefficients($square(turn)));
                for (p, shift) in vectors.iter_mut().zip(shifts) {
                    let v = shift + $cross(turn, p);
                    *p += v + $cross(turn, &(v * a + $cross(turn, &v) * b));
                }
                Self { vectors, rotation: self.rotation.plus(turn) }
            }

            fn minus(&self, other: &Self) -> $Step<T, K> {
                let turn = self.rotation.minus(&other.rotation);
                let (mut vectors, [.., c]) = (self.vectors.minus(&other.vectors), coefficients($square(&turn)));
                for (v, p) in vectors.iter_mut().zip(&other.vectors) {
                    *v += $cross(&turn, &($cross(&turn, v) * c - *v * T::from(Scalar::narrowed(0.5)) - p));
                }
                $Step { vectors, rotation: turn }
            }

            extended_pose!(@fields $Pose);
        }

        impl<T: Number, const K: usize> Manifold for $Step<T, K> {
            type Scalar = T;
            type Tangent = Self;
            type In<U: Number> = $Step<U, K>;
            const DIMENSION: usize = <[$Vector<T>; K]>::DIMENSION + <$Turn>::DIMENSION;
            const SHAPE: Shape = Shape::Vector;

            fn plus(&self, step: &Self) -> Self {
                Self { vectors: self.vectors.plus(&step.vectors), rotation: self.rotation + step.rotation }
            }

            fn minus(&self, other: &Self) -> Self {
                Self { vectors: self.vectors.minus(&other.vectors), rotation: self.rotation - other.rotation }
            }

            fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, visit: V) -> V {
                let visit = self.vectors.visit_parts(first, visit);
                self.rotation.visit_parts(first + <[$Vector<T>; K]>::DIMENSION, visit)
            }

            extended_pose!(@fields $Step);
        }

        impl<T: Number, const K: usize> Default for $Pose<T, K> {
            fn default() -> Self {
                Self::origin()
            }
        }

        impl<T: Number, const K: usize> Default for $Step<T, K> {
            fn default() -> Self {
                Self::origin()
            }
        }

        impl<T: Number, const K: usize, const N: usize> From<$Step<T, K>> for SVector<T, N> {
            fn from(step: $Step<T, K>) -> Self {
                flat(step)
            }
        }

        impl<T: Number, const K: usize, const N: usize> From<SVector<T, N>> for $Step<T, K> {
            fn from(vector: SVector<T, N>) -> Self {
                named(vector)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Number, const K: usize, const M: usize> HasComponents<M> for $Step<T, K> {}
    };
    (@fields $Name:ident) => {
        fn origin() -> Self {
            Self { vectors: Manifold::origin(), rotation: Manifold::origin() }
        }

        fn map_numbers<U: Number>(&self, mut f: impl FnMut(T) -> U) -> $Name<U, K> {
            $Name { vectors: self.vectors.map_numbers(&mut f), rotation: self.rotation.map_numbers(f) }
        }
    };
}

extended_pose! {
    /// A heading in the plane with `K` vectors that turn with it, such as a robot's position and its landmarks.
    ///
    /// To turn the whole scene about the origin is then the same error at every estimate. So an automatic filter on this
    /// state is the invariant extended Kalman filter, and cannot come to believe that it knows a heading which no sensor
    /// sees. The [manual](crate::guide::models) has a whole filter.
    #[doc(alias = "SE2", alias = "invariant")]
    ExtendedPose2, PoseStep2: UnitComplex, Vector2, T, cross2, |turn: &T| *turn * *turn
}

extended_pose! {
    /// An attitude with `K` vectors that turn with it: [`ExtendedPose2`] in space. With a position and a velocity it is
    /// the group SE₂(3) of inertial navigation.
    #[doc(alias = "SE3", alias = "SE23", alias = "invariant")]
    ExtendedPose3, PoseStep3: UnitQuaternion, Vector3, Vector3<T>, cross3, square
}

/// nalgebra's poses have one vector.
macro_rules! isometry {
    ($Isometry:ident as $Pose:ident, $Tangent:ident) => {
        impl<T: Number> From<$Isometry<T>> for $Pose<T, 1> {
            fn from(pose: $Isometry<T>) -> Self {
                Self { vectors: [pose.translation.vector], rotation: pose.rotation }
            }
        }

        impl<T: Number> From<$Pose<T, 1>> for $Isometry<T> {
            fn from($Pose { vectors: [position], rotation }: $Pose<T, 1>) -> Self {
                Self::from_parts(position.into(), rotation)
            }
        }

        impl<T: Number> Manifold for $Isometry<T> {
            type Scalar = T;
            type Tangent = $Tangent<T>;
            type In<U: Number> = $Isometry<U>;
            const SHAPE: Shape = Shape::Group;

            fn plus(&self, step: &$Tangent<T>) -> Self {
                $Pose::from(*self).plus(&named(*step)).into()
            }

            fn minus(&self, other: &Self) -> $Tangent<T> {
                flat($Pose::from(*self).minus(&(*other).into()))
            }

            fn origin() -> Self {
                $Pose::origin().into()
            }

            fn map_numbers<U: Number>(&self, f: impl FnMut(T) -> U) -> $Isometry<U> {
                $Pose::from(*self).map_numbers(f).into()
            }
        }
    };
}

isometry!(Isometry2 as ExtendedPose2, Vector3);
isometry!(Isometry3 as ExtendedPose3, Vector6);
