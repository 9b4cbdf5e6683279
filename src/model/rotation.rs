//! Rotation vectors and unit quaternions.
//!
//! The closed forms divide by the angle θ, so near zero each gives way to its series in θ². Both are worked out in
//! plain numbers, together with their slopes, so a [`Dual`](crate::Dual) sees one smooth function and no branch.

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use super::Manifold;
use super::parts::{Part, Shape};
use crate::number::hints::rolled;
use crate::number::{Number, Real, Scalar, add_compensated, are_nil, entries, sin_cos, tolerance};

/// The rotation by |v| radians about v. Unlike `UnitQuaternion::from_scaled_axis` it takes no detour at zero,
/// and in `f32` links no `f64`.
///
/// ```
/// use condgauss::nalgebra::{self, Vector3, vector};
/// use condgauss::{rotation_exp, rotation_log};
///
/// let turn = vector![0.0, 0.0, core::f32::consts::FRAC_PI_2];
/// approx::assert_relative_eq!(rotation_exp(&turn) * Vector3::x(), Vector3::y());
/// approx::assert_relative_eq!(rotation_log(&rotation_exp(&turn)), turn);
/// ```
pub fn rotation_exp<T: Number>(v: &Vector3<T>) -> UnitQuaternion<T> {
    let s = square(v);
    let ([sine, sine_slope], cosine) = half_angle(s.value());
    let cosine = s.chain(cosine, sine * Scalar::narrowed(-0.25));
    UnitQuaternion::new_unchecked(Quaternion::from_parts(cosine, v * s.chain(sine, sine_slope)))
}

/// The rotation vector of `q`, no longer than π: the inverse of [`rotation_exp`].
pub fn rotation_log<T: Number>(q: &UnitQuaternion<T>) -> Vector3<T> {
    let (v, w) = (Vector3::new(q.i, q.j, q.k), q.w);
    let (v, w) = if w < T::zero() { (-v, -w) } else { (v, w) };
    let s = square(&v);
    let [ratio, by_square, by_w] = half_angle_per_length(s.value(), w.value());
    let ratio = s.chain(ratio, by_square) + w.chain(Scalar::ZERO, by_w);
    v * (ratio + ratio)
}

impl<T: Number> Manifold for UnitQuaternion<T> {
    type Scalar = T;
    type Tangent = Vector3<T>;
    type In<U: Number> = UnitQuaternion<U>;
    const SHAPE: Shape = Shape::Rotation;

    fn plus(&self, step: &Vector3<T>) -> Self {
        normalised(&(rotation_exp(step) * self))
    }

    fn minus(&self, other: &Self) -> Vector3<T> {
        // q·p⁻¹ is 1 + (q − p)·p⁻¹. The difference is taken first, so that a small turn keeps its digits.
        let w = self.w * other.w + self.i * other.i + self.j * other.j + self.k * other.k;
        let (w, near) =
            if w < T::zero() { (-w, -other.into_inner()) } else { (w, other.into_inner()) };
        let turn = (self.into_inner() - near) * near.conjugate();
        rotation_log(&Self::new_unchecked(Quaternion::new(w, turn.i, turn.j, turn.k)))
    }

    #[inline(always)]
    fn origin() -> Self {
        Self::identity()
    }

    fn map_numbers<U: Number>(&self, f: impl FnMut(T) -> U) -> UnitQuaternion<U> {
        UnitQuaternion::new_unchecked(self.coords.map_numbers(f).into())
    }

    #[inline(always)]
    fn visit_parts<V: FnMut(usize, Part<'_, T>)>(&mut self, first: usize, mut visit: V) -> V {
        visit(first, Part::Rotation(self));
        visit
    }
}

/// θ/2|v| for the quaternion (w, v), and its slopes by the `square` |v|² and by w.
#[inline]
fn half_angle_per_length<T: Real>(square: T, w: T) -> [T; 3] {
    let by_w = -T::ONE / (square + w * w);
    if square < T::SQRT_EPSILON * w * w {
        // θ/2 = atan x for x = |v|/w, and atan(x)/x = 1 − x²/3 + x⁴/5 − …
        let x_squared = square / (w * w);
        let slope = series(x_squared, [-1.0 / 3.0, 2.0 / 5.0, -3.0 / 7.0]) / (w * w * w);
        return [series(x_squared, [1.0, -1.0 / 3.0, 1.0 / 5.0]) / w, slope, by_w];
    }
    let ratio = square.sqrt().atan2(w) / square.sqrt();
    [ratio, -(w * by_w + ratio) / (square + square), by_w]
}

#[inline]
pub fn square<T: Number>(v: &Vector3<T>) -> T {
    v.x * v.x + v.y * v.y + v.z * v.z
}

#[inline(always)]
fn series<T: Real>(s: T, terms: [f64; 3]) -> T {
    let term = |i: usize| T::narrowed(terms[i]);
    term(0) + s * (term(1) + s * term(2))
}

/// Whether three terms of a series in θ² give all the digits, of its slope too.
#[inline]
pub fn is_small<T: Real>(square: T) -> bool {
    square < T::narrowed(128.0) * T::SQRT_EPSILON
}

/// sin(θ/2)/θ with its slope by the `square` θ², and cos(θ/2).
#[inline]
fn half_angle<T: Real>(square: T) -> ([T; 2], T) {
    if is_small(square) {
        let sine = series(square, [0.5, -1.0 / 48.0, 1.0 / 3840.0]);
        let slope = series(square, [-1.0 / 48.0, 1.0 / 1920.0, -1.0 / 215_040.0]);
        return ([sine, slope], series(square, [1.0, -1.0 / 8.0, 1.0 / 384.0]));
    }
    let (angle, half) = (square.sqrt(), T::narrowed(0.5));
    let (sine, cosine) = sin_cos(angle * half);
    ([sine / angle, (half * cosine - sine / angle) * half / square], cosine)
}

/// exp(`turn`)·q at unit length, and the turn that its rounding has left out.
///
/// As with a mean's carry, that goes in with the next turn, so that turns below the last digit add up.
#[inline(never)]
pub fn turned<T: Real>(
    q: &UnitQuaternion<T>,
    turn: &Vector3<T>,
) -> (UnitQuaternion<T>, Vector3<T>) {
    let (mut change, [x, y, z, w]) = (rotation_exp(turn).into_inner(), *entries(&q.coords));
    // Less the identity, and less half of what |q|² has gained.
    change.w = (change.w - T::ONE) - (x * x + y * y + z * z + w * w - T::ONE) * T::narrowed(0.5);
    let (step, mut carry) = (*entries(&product(&change, q).coords), [T::ZERO; 4]);
    let mut sum = [x, y, z, w];
    for i in 0..4 {
        sum[i] = add_compensated(sum[i], step[i], &mut carry[i]);
    }
    let q = UnitQuaternion::new_unchecked(sum.into());
    (q, turn_of(&carry.into(), &q))
}

/// q at unit length. Every entry is NaN if it has no length, or is not finite.
#[inline(never)]
pub fn normalised<T: Number>(q: &Quaternion<T>) -> UnitQuaternion<T> {
    let [x, y, z, w] = entries(&q.coords).map(T::value);
    let scale = T::from(scale_to_unit(w * w + x * x + y * y + z * z));
    UnitQuaternion::new_unchecked(each(q, |x| x * scale))
}

/// The factor that brings a rotation's numbers to unit length, given the `square` of their length.
pub fn scale_to_unit<T: Real>(square: T) -> T {
    // Dividing by a length that is 1 but for its rounding would only turn the rotation by a last digit.
    if (square - T::ONE).absolute() <= tolerance::stored() {
        T::ONE
    } else if square >= T::MIN_POSITIVE && square <= T::MAX {
        T::ONE / square.sqrt()
    } else {
        T::NAN
    }
}

/// The small turn that changes q by `change`: the vector part of 2·`change`·q⁻¹.
#[inline]
pub fn turn_of<T: Real>(change: &Quaternion<T>, q: &Quaternion<T>) -> Vector3<T> {
    let half = product(change, &q.conjugate());
    Vector3::new(half.i + half.i, half.j + half.j, half.k + half.k)
}

/// The quaternion of `f` of each entry.
#[inline(always)]
pub fn each<T: Number, U>(q: &Quaternion<T>, f: impl Fn(T) -> U) -> Quaternion<U> {
    Quaternion::new(f(q.w), f(q.i), f(q.j), f(q.k))
}

/// One copy for the whole crate.
#[inline(never)]
pub fn product<T: Real>(a: &Quaternion<T>, b: &Quaternion<T>) -> Quaternion<T> {
    a * b
}

/// The linear map x ↦ x + a·v×x + b·v×(v×x), of which all the derivatives of a rotation are.
#[derive(Clone, Copy)]
pub struct TurnJacobian<T> {
    /// Its matrix, by columns.
    columns: [Vector3<T>; 3],
}

impl<T: Real> TurnJacobian<T> {
    /// The left Jacobian J of the exponential: exp(v + x) ≈ exp(J x)·exp(v).
    #[inline(never)]
    pub fn of_exp(v: &Vector3<T>) -> Self {
        let (s, two) = (square(v), T::narrowed(2.0));
        let ([sine, _], cosine) = half_angle(s);
        let b = if is_small(s) {
            series(s, [1.0 / 6.0, -1.0 / 120.0, 1.0 / 5040.0])
        } else {
            (T::ONE - two * sine * cosine) / s
        };
        Self::new(v, two * sine * sine, b)
    }

    /// The rotation q itself.
    pub fn of_rotation(q: &UnitQuaternion<T>) -> Self {
        Self::new(&Vector3::new(q.i, q.j, q.k), q.w + q.w, T::narrowed(2.0))
    }

    #[inline(never)]
    fn new(v: &Vector3<T>, a: T, b: T) -> Self {
        let ([x, y, z], one) = (*entries(v), T::ONE);
        let (xy, xz, yz) = (b * x * y, b * x * z, b * y * z);
        let columns = [
            Vector3::new(one - b * (y * y + z * z), xy + a * z, xz - a * y),
            Vector3::new(xy - a * z, one - b * (x * x + z * z), yz + a * x),
            Vector3::new(xz + a * y, yz - a * x, one - b * (x * x + y * y)),
        ];
        Self { columns }
    }

    /// Maps the three rows from `first` on, in each column.
    #[inline(never)]
    pub fn apply<const M: usize>(&self, columns: &mut [[T; M]], first: usize) {
        let [a, b, c] = self.columns;
        for column in rolled(columns) {
            if let Some(x) = three_mut(column, first)
                && !are_nil::<3, T>(0..3, |i| x[i])
            {
                *x = core::array::from_fn(|i| a[i] * x[0] + b[i] * x[1] + c[i] * x[2]);
            }
        }
    }
}

/// The coordinates of a rotation in a list.
#[inline(always)]
pub fn three_mut<T>(list: &mut [T], first: usize) -> Option<&mut [T; 3]> {
    list.get_mut(first..)?.first_chunk_mut()
}
