//! States and readings that are not plain vectors.

use super::parts::{Part, Shape};
use crate::number::Number;

/// A value that can take a step (⊞), and be subtracted from another (⊟).
///
/// | Type | Its step | x ⊞ δ |
/// |---|---|---|
/// | A [`Number`] or an `SVector` | The same | x + δ |
/// | [`Angle`](crate::Angle) | A number | x + δ, wrapped |
/// | `UnitComplex` | An angle | exp(δ)·x |
/// | `UnitQuaternion` | A rotation vector | exp(δ)·x |
/// | `Isometry2`, `Isometry3` | A translation and then a rotation, in one vector | exp(δ)·x |
/// | [`ExtendedPose2`](crate::ExtendedPose2), [`ExtendedPose3`](crate::ExtendedPose3) | A translation for each vector, and a rotation | exp(δ)·x |
/// | An array of these | An array of their steps | Entry by entry |
/// | A struct of these, from [`manifold!`](crate::manifold) | A struct with the same fields | Field by field |
///
/// The step of a rotation or a pose is applied on the left, so it is in the **outer** frame, the one that the value rotates
/// into. For an attitude from the body to (east, north, up), the components of a step, and of the error that a filter
/// estimates, are the tilt about east, the tilt about north, and the heading.
///
/// # Your own manifold
///
/// Write ⊞ and ⊟ for any [`Number`], so that they can be differentiated. They must undo each other for small steps, and a
/// step of zero must change nothing. The axes of a step may differ from one point to the next, even abruptly, since the
/// filter carries the covariance along whenever it moves the estimate.
///
/// ```
/// use condgauss::nalgebra::{self, Vector2, Vector3, vector};
/// use condgauss::{Covariance, Dual, ErrorState, Manifold, Measurement, Number, rotation_exp};
///
/// /// A direction in space. Its step is a rotation about two axes that are at right angles to it.
/// #[derive(Clone, Copy)]
/// struct Direction<T>(Vector3<T>);
///
/// impl<T: Number> Direction<T> {
///     fn axes(&self) -> [Vector3<T>; 2] {
///         let helper = if self.0.x.abs() < self.0.z.abs() { Vector3::x() } else { Vector3::z() };
///         let first = self.0.cross(&helper).normalize();
///         [first, self.0.cross(&first)]
///     }
/// }
///
/// impl<T: Number> Manifold for Direction<T> {
///     type Scalar = T;
///     type Tangent = Vector2<T>;
///     type In<U: Number> = Direction<U>;
///
///     fn plus(&self, step: &Vector2<T>) -> Self {
///         let [a, b] = self.axes();
///         Self(rotation_exp(&(a * step.x + b * step.y)) * self.0)
///     }
///
///     fn minus(&self, other: &Self) -> Vector2<T> {
///         let (normal, [a, b]) = (other.0.cross(&self.0), other.axes());
///         let (sin, cos) = (normal.norm(), other.0.dot(&self.0));
///         let turn = if sin > T::default_epsilon() { normal * (sin.atan2(cos) / sin) } else { normal };
///         vector![turn.dot(&a), turn.dot(&b)]
///     }
///
///     fn origin() -> Self {
///         Self(Vector3::z())
///     }
///
///     fn map_numbers<U: Number>(&self, f: impl FnMut(T) -> U) -> Direction<U> {
///         Direction(self.0.map(f))
///     }
/// }
///
/// let mut sun = ErrorState::<_, 2>::new(Direction::origin(), Covariance::isotropic(1.0)?)?;
/// let (seen, r) = (vector![0.8, 0.0, 0.6], Covariance::isotropic(1e-4)?);
/// sun.update(&Measurement::automatic(|x: &Direction<Dual<2>>| x.0, seen, &r).iterated(10))?;
/// assert!((sun.state().0 - seen).norm() < 1e-3);
/// # Ok::<(), condgauss::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Manifold`, so it cannot be a state, a field of one, or a reading",
    note = "numbers, column vectors, `Angle`, rotations, poses, and arrays and `manifold!` structs of these are"
)]
pub trait Manifold: Copy {
    /// The type of its numbers.
    type Scalar: Number;
    /// A step, or a difference. It is made of plain numbers and vectors.
    type Tangent: Manifold<Scalar = Self::Scalar>;
    /// The same shape with numbers of another type.
    type In<U: Number>: Manifold<Scalar = U, In<Self::Scalar> = Self>;
    /// The number of components in a step.
    const DIMENSION: usize = Self::Tangent::DIMENSION;

    /// self ⊞ `step`.
    fn plus(&self, step: &Self::Tangent) -> Self;

    /// self ⊟ `other`: the shortest step that leads from `other` to this.
    fn minus(&self, other: &Self) -> Self::Tangent;

    /// Zero in each number, and no rotation. For a manifold of your own, any value will do.
    fn origin() -> Self;

    /// The same value with `f` applied to each of its numbers, always in the same order. By this a state becomes the
    /// argument of a model, and is stored.
    fn map_numbers<U: Number>(&self, f: impl FnMut(Self::Scalar) -> U) -> Self::In<U>;

    /// The most general kind of part that it has. The crate's own types say so, which saves work.
    #[doc(hidden)]
    const SHAPE: Shape = Shape::General;

    /// `each_part`, counting from `first`. It hands `visit` back.
    #[doc(hidden)]
    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, Self::Scalar>)>(
        &mut self,
        first: usize,
        mut visit: V,
    ) -> V {
        visit(first, Part::Other { dimension: Self::DIMENSION, shape: Self::SHAPE });
        visit
    }
}

/// Holds for a step of `M` components, so that noise of another size gets a plain message from the compiler.
#[diagnostic::on_unimplemented(
    message = "the noise has {M} components, but the closure's result has another number",
    label = "a difference of two such readings is a `{Self}`",
    note = "R needs one component for each number or angle, and three for a rotation in space"
)]
pub trait HasComponents<const M: usize> {}
