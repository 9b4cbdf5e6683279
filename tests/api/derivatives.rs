//! Dual numbers against closed forms and differences. A derivative is right or refused, never a silent zero.

use condgauss::nalgebra::{
    self, ComplexField, Matrix3, RealField, Rotation3, SVector, UnitQuaternion, Vector2, Vector3,
    convert, matrix, vector,
};
use condgauss::{Dual, Real, jacobian, rotation_exp, rotation_log, sin_cos, wrap_angle};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    every_function_has_its_slope,
    powers_of_negative_numbers_and_of_zero,
    a_corner_in_a_part_leaves_the_whole_smooth,
    what_has_no_derivative_is_refused,
    constants_have_no_corners,
    a_branch_gives_the_slope_of_its_side,
    rotations_at_and_near_zero,
    rotations_of_a_difference_that_is_zero,
    the_exponential_and_the_logarithm_at_any_angle,
);

type D<T> = Dual<2, T>;
type OfTwo<T> = fn(D<T>, D<T>) -> D<T>;

fn number<const N: usize, T: Real>(x: f64) -> Dual<N, T> {
    convert(x)
}

fn slopes<T: Real>(at: [f64; 2], f: impl Fn(D<T>, D<T>) -> D<T>) -> Matrix<1, 2> {
    jacobian(&narrow::<T, 2, 1>(at.into()), |x| vector![f(x.x, x.y)]).1.map(wide)
}

#[track_caller]
fn assert_near<const R: usize, const C: usize, T: Real>(got: Matrix<R, C>, right: Matrix<R, C>) {
    let allowed = 16.0 * epsilon::<T>() * right.amax().max(1.0);
    assert!((got - right).iter().all(|miss| miss.abs() <= allowed), "{got} is not {right}");
}

/// Each is checked against a central difference of the same expression in plain `f64`.
fn every_function_has_its_slope<T: Real>() {
    fn all<U: RealField + Copy>(x: U, y: U) -> [U; 40] {
        [
            x + y,
            x - y,
            x * y,
            x / y,
            -x,
            (x + y + y) % y,
            x.recip(),
            x.sqrt(),
            (-x).cbrt(),
            x.exp(),
            x.exp2(),
            x.exp_m1(),
            x.ln(),
            x.ln_1p(),
            x.log2(),
            x.log10(),
            x.log(y),
            x.sin(),
            x.cos(),
            x.tan(),
            x.asin(),
            x.acos(),
            x.atan(),
            x.atan2(-y),
            x.sinh(),
            x.cosh(),
            x.tanh(),
            x.asinh(),
            y.acosh(),
            x.atanh(),
            x.hypot(y),
            x.powi(-3),
            x.powf(y),
            (x - y).abs(),
            x.max(y) - x.min(y),
            y.fract() + y.floor(),
            x.mul_add(y, x),
            x.copysign(-y),
            x.sinc() + y.sinc(),
            x.sinhc() + y.sinhc(),
        ]
    }
    for_all((0.1..0.9, 1.2..1.8), |(x, y): (f64, f64)| {
        let at = narrow::<T, 2, 1>(vector![x, y]);
        let (value, slope) = jacobian(&at, |x| all(x.x, x.y).into());
        let plain = |step: Vector<2>| Vector::from(all(wide(at.x) + step.x, wide(at.y) + step.y));
        assert_entries(value, plain(Vector::zeros()));
        for (j, step) in [Vector::x() * 1e-6, Vector::y() * 1e-6].into_iter().enumerate() {
            for (i, right) in ((plain(step) - plain(-step)) / 2e-6).iter().enumerate() {
                near(slope[(i, j)], *right, (1e-8 + 32.0 * epsilon::<T>()) * right.abs().max(1.0));
            }
        }
    });
}

fn powers_of_negative_numbers_and_of_zero<T: Real>() {
    let power = |x, n| slopes::<T>([x, 0.0], |x, _| x.powf(number(n)));
    assert_eq!([power(-2.0, 2.0), power(-2.0, 3.0)], [matrix![-4.0, 0.0], matrix![12.0, 0.0]]);
    assert_eq!([0.0, 1.0, 2.0].map(|n| power(0.0, n).x), [0.0, 1.0, 0.0]);
    assert_eq!([0, 1, 2].map(|n| slopes::<T>([0.0; 2], |x, _| x.powi(n)).x), [0.0, 1.0, 0.0]);
    assert_eq!(slopes::<T>([0.0, 2.0], |x, y| x.powf(y)), matrix![0.0, 0.0]);
    assert!(slopes::<T>([-2.0, 2.0], |x, y| x.powf(y)).y.is_nan());
}

fn a_corner_in_a_part_leaves_the_whole_smooth<T: Real>() {
    let at_rest = Vector3::<T>::zeros();
    let (value, slope) = jacobian(&at_rest, |v| v - v * v.norm());
    assert_eq!(value, at_rest);
    assert_near::<3, 3, T>(slope.map(wide), Matrix::identity());
    for at in [[0.0, 0.0], [0.25, -0.5]] {
        let drag = |length: OfTwo<T>| {
            slopes::<T>(at, |x, y| {
                y + (x - number(at[0])) * length(x - number(at[0]), y - number(at[1]))
            })
        };
        assert_near::<1, 2, T>(drag(|x, y| (x * x + y * y).sqrt()), matrix![0.0, 1.0]);
        assert_near::<1, 2, T>(drag(|x, y| x.hypot(y)), matrix![0.0, 1.0]);
        assert_near::<1, 2, T>(drag(|x, y| vector![x, y].norm()), matrix![0.0, 1.0]);
    }
    assert_near::<1, 2, T>(
        slopes::<T>([0.0; 2], |x, y| vector![x, y].norm().cos()),
        Matrix::zeros(),
    );
}

fn what_has_no_derivative_is_refused<T: Real>() {
    let corners: [OfTwo<T>; 10] = [
        |x, y| vector![x, y].norm(),
        |x, y| vector![x, y].norm() * number(1e-4),
        |x, y| vector![x, y].normalize().x,
        |x, y| (x * x + y * y).sqrt(),
        |x, y| x.hypot(y),
        |x, y| x.atan2(y),
        |x, y| x / vector![x, y].norm().sqrt(),
        |x, _| x.sqrt(),
        |x, _| x.cbrt(),
        |x, y| rotation_exp(&vector![x, y, y]).angle(),
    ];
    for (n, corner) in corners.into_iter().enumerate() {
        for at in [[0.0, 0.0], [3.0, -5.0]] {
            let slope = slopes::<T>(at, |x, y| corner(x - number(at[0]), y - number(at[1])));
            assert!(!slope.x.is_finite(), "corner {n} at {at:?} has the slope {slope}");
        }
    }
    // The other rows are unharmed.
    let slope = jacobian(&Vector2::<T>::zeros(), |x| vector![x.norm(), x.y]).1;
    assert_eq!(slope.row(1).map(wide), matrix![0.0, 1.0]);
}

fn constants_have_no_corners<T: Real>() {
    let zero = number::<2, T>(0.0);
    // An empty tank, no wind, and a step of no time.
    assert_eq!(slopes::<T>([-1.0, 1.0], |x, y| y - x.max(zero).sqrt()), matrix![0.0, 1.0]);
    assert_eq!(
        slopes::<T>([1.0, 1.0], |x, y| y + x * vector![zero, zero].norm()),
        matrix![0.0, 1.0]
    );
    let turned =
        |x, y| (UnitQuaternion::from_scaled_axis(vector![x, y, y] * zero) * vector![x, y, x]).y;
    assert_eq!(slopes::<T>([1.0, 2.0], turned), matrix![0.0, 1.0]);
}

fn a_branch_gives_the_slope_of_its_side<T: Real>() {
    let at_zero = |f: OfTwo<T>| slopes::<T>([0.0; 2], |x, _| f(x, number(0.0))).x;
    assert_eq!(at_zero(|x, _| x.abs()), 1.0);
    assert_eq!(
        at_zero(|x, zero| zero.max(x) + x.max(zero) + zero.min(x) + x.clamp(zero, zero)),
        2.0
    );
    assert_eq!(at_zero(|x, zero| if x > zero { x } else { x + x }), 2.0);
    assert_eq!(slopes::<T>([7.0, 0.0], |x, _| wrap_angle(x)).x, 1.0);
}

type V<T> = Vector3<Dual<3, T>>;

/// nalgebra's ways and ours to turn a vector, and to go from a rotation vector back to itself.
fn assert_rotations<T: Real>(at: Vector<3>, turn: impl Fn(&V<T>) -> V<T>) {
    let (at, arm) = (narrow::<T, 3, 1>(at), vector![0.3, -0.5, 0.8]);
    let exponentials: [fn(V<T>) -> UnitQuaternion<_>; 3] =
        [UnitQuaternion::from_scaled_axis, |v| Rotation3::new(v).into(), |v| rotation_exp(&v)];
    for exp in exponentials {
        let turned = jacobian(&at, |x| exp(turn(x)) * arm.cast()).1;
        assert_near::<3, 3, T>(turned.map(wide), -arm.cross_matrix());
        for log in [UnitQuaternion::scaled_axis, rotation_log] {
            assert_near::<3, 3, T>(
                jacobian(&at, |x| log(&exp(turn(x)))).1.map(wide),
                Matrix::identity(),
            );
        }
    }
}

fn rotations_at_and_near_zero<T: Real>() {
    for size in [0.0, 1e-300, 1e-160, 1e-154, 1e-40, 1e-25, 1e-19, 1e-17, epsilon::<T>()] {
        assert_rotations::<T>(vector![size, -size, 0.0], |x| *x);
    }
    // This one goes through acos 1.
    let slope = jacobian(&Vector3::<T>::zeros(), |x| Rotation3::new(*x).scaled_axis()).1.map(wide);
    assert!(
        slope.iter().any(|x| !x.is_finite()) || (slope - Matrix::identity()).amax() < 1e-5,
        "{slope}"
    );
}

/// A gyro that reads exactly its bias.
fn rotations_of_a_difference_that_is_zero<T: Real>() {
    let bias = vector![0.01, -0.02, 0.0];
    assert_rotations::<T>(bias, |gyro| gyro - narrow::<T, 3, 1>(bias).map(Dual::from));
}

/// d(exp(v)·a) = −[exp(v)·a ×]·J·dv, with J as its power series.
fn the_exponential_and_the_logarithm_at_any_angle<T: Real>() {
    for_all((any_matrix::<3, 1>(), -8.0..0.49), |(axis, power): (Vector<3>, f64)| {
        let v = narrow::<T, 3, 1>((axis + Vector::x() * 1e-3).normalize() * 10f64.powf(power));
        let (arm, exact) = (vector![0.3, -0.5, 0.8], v.map(wide));
        let series = |sum, k: u8| Matrix3::identity() + exact.cross_matrix() * sum / f64::from(k);
        let (j, turned) =
            ((2..40).rev().fold(Matrix3::identity(), series), Rotation3::new(exact) * arm);
        let (value, slope) = jacobian(&v, |v| rotation_exp(v) * arm.cast());
        assert_near::<3, 1, T>(value.map(wide), turned);
        assert_near::<3, 3, T>(slope.map(wide), -turned.cross_matrix() * j);

        // q and −q are the same rotation.
        for sign in [1.0, -1.0] {
            let same =
                |v: &V<T>| UnitQuaternion::new_unchecked(*rotation_exp(v) * number::<3, T>(sign));
            let (value, slope) = jacobian(&v, |v| rotation_log(&same(v)));
            assert!((value.map(wide) - exact).norm() <= 8.0 * epsilon::<T>() * exact.norm());
            assert_near::<3, 3, T>(slope.map(wide), Matrix::identity());
        }
    });
}

#[test]
fn duals_mix_with_plain_numbers() {
    let (value, slope) = jacobian(&vector![2.0_f32, 4.0], |x| {
        let mut sum = 8.0 / x[1] - 1.0;
        sum *= 3.0;
        sum += 0.5 * x[0] + (1.0 - x[1]) / 2.0;
        SVector::from([if x[0] > 1.0 { sum } else { x[0] }])
    });
    assert_eq!((value.x, slope), (2.5, matrix![0.5, -2.0]));
}

#[test]
fn the_single_precision_sine_and_cosine_are_within_two_epsilon() {
    let check = |x: f32| {
        let ((sin, cos), right) = (sin_cos(x), f64::from(x).sin_cos());
        near(sin, right.0, 2.0 * epsilon::<f32>() * f64::from(x.abs()).min(1.0));
        near(cos, right.1, 2.0 * epsilon::<f32>());
    };
    (-200_000..=200_000).for_each(|i| check(i as f32 / 1000.0));
    (0..=u32::MAX).step_by(40_009).map(f32::from_bits).filter(|x| x.is_finite()).for_each(check);
    for_all(any::<u8>(), |quarters| check(f32::from(quarters) * std::f32::consts::FRAC_PI_4));
    for x in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert!(sin_cos(x).0.is_nan() && sin_cos(x).1.is_nan());
    }
}
