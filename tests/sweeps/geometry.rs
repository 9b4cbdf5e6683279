//! nalgebra's geometry and decompositions through `Dual`: at rest, near rest and in general position. Each ends, has
//! the value that it has on plain numbers, and has a slope that is right or refused.

use condgauss::nalgebra::{
    self, Isometry3, Matrix2, Matrix3, Quaternion, RealField, Rotation2, Rotation3, Unit,
    UnitComplex, UnitDualQuaternion, UnitQuaternion, Vector3, convert, matrix, vector,
};
use condgauss::{Dual, Real, jacobian};
use proptest::prelude::*;

use crate::support::*;
use Kind::*;

in_both_types!(
    at_rest,
    near_rest,
    in_general_position,
    from_matrix_far_from_its_guess_is_right_or_refused,
    a_sharp_bend_nearby_leaves_a_right_slope_alone,
    noisy_samples_still_replace_a_slope_that_is_far_off,
    euler_angles_at_the_pole_are_refused,
    eigenvectors_of_a_diagonal_matrix_obey_their_equation_or_are_refused,
);

const CASES: u32 = 60;

trait Scalar: RealField + Copy {}
impl<U: RealField + Copy> Scalar for U {}

type Function<U> = fn(Vector3<U>) -> Vector3<U>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A formula, whose slope keeps half the digits where 1 − cos θ has lost them all.
    Closed,
    /// It goes through an arccosine or an iteration, and near rest its slope keeps a quarter of the digits.
    Inexact,
    /// The same, and near a diagonal matrix it may be refused.
    Decomposition,
}

fn number<U: Scalar>(x: f64) -> U {
    convert(x)
}

fn turn<U: Scalar>(v: Vector3<U>) -> UnitQuaternion<U> {
    UnitQuaternion::from_scaled_axis(v)
}

fn tilted<U: Scalar>() -> UnitQuaternion<U> {
    turn(vector![0.3, -0.5, 0.4].map(number))
}

fn arm<U: Scalar>() -> Vector3<U> {
    vector![0.36, -0.48, 0.8].map(number)
}

/// Diagonal at rest, and positive definite throughout the sweep.
fn symmetric<U: Scalar>(v: Vector3<U>) -> Matrix3<U> {
    let [a, b, c] = [11.0, 8.0, 6.0].map(number::<U>);
    matrix![a + v.x, v.x, v.y; v.x, b, v.z; v.y, v.z, c - v.y]
}

fn lopsided<U: Scalar>(v: Vector3<U>) -> Matrix3<U> {
    symmetric(v) + v.yzx().cross_matrix() * number::<U>(0.5)
}

/// The vector that belongs to the largest value, times its own first entry so that its sign does not matter.
fn principal<U: Scalar>(values: Vector3<U>, vectors: Matrix3<U>) -> Vector3<U> {
    let vector = vectors.column(values.imax());
    vector * vector.x
}

/// All are smooth within 1 of rest. Further out, some have poles.
fn functions<U: Scalar>() -> Vec<(&'static str, Kind, Function<U>)> {
    vec![
        ("from_scaled_axis", Closed, |v| turn(v) * arm()),
        ("from_scaled_axis over a short step", Closed, |v| {
            (turn(v * number::<U>(1e-4)).imag()) * number::<U>(1e4)
        }),
        ("scaled_axis", Closed, |v| turn(v).scaled_axis()),
        ("powf", Closed, |v| turn(v).powf(number(0.3)) * arm()),
        ("slerp", Inexact, |v| turn(v).slerp(&UnitQuaternion::identity(), number(0.25)) * arm()),
        ("slerp, tilted", Inexact, |v| (turn(v) * tilted()).slerp(&tilted(), number(0.02)) * arm()),
        ("slerp to a moving target", Inexact, |v| {
            tilted().slerp(&(turn(v) * tilted()), number(0.7)) * arm()
        }),
        ("nlerp", Closed, |v| turn(v).nlerp(&UnitQuaternion::identity(), number(0.25)) * arm()),
        ("lerp at its end", Closed, |v| arm().lerp(&v, U::one() + v.x)),
        ("slerp of directions", Inexact, |v| {
            let from = Unit::new_normalize(arm() + v * number::<U>(0.5));
            from.slerp(&Unit::new_normalize(arm()), number(0.4)).into_inner()
        }),
        ("rotation_between", Inexact, |v| {
            UnitQuaternion::rotation_between(&Vector3::z(), &(turn(v) * Vector3::z())).unwrap()
                * arm()
        }),
        ("rotation_between, tilted", Inexact, |v| {
            UnitQuaternion::rotation_between(&arm(), &(turn(v) * arm())).unwrap() * Vector3::x()
        }),
        ("euler_angles", Closed, |v| {
            let (roll, pitch, yaw) = turn(v).euler_angles();
            vector![roll, pitch, yaw]
        }),
        ("from_euler_angles", Closed, |v| UnitQuaternion::from_euler_angles(v.x, v.y, v.z) * arm()),
        ("face_towards", Closed, |v| {
            UnitQuaternion::face_towards(&(Vector3::z() + v * number::<U>(0.5)), &Vector3::y())
                * arm()
        }),
        ("Quaternion::exp", Closed, |v| Quaternion::from_parts(v.x, v).exp().imag()),
        ("from_rotation_matrix", Closed, |v| {
            UnitQuaternion::from_rotation_matrix(&Rotation3::new(v)) * arm()
        }),
        ("Rotation3::new", Closed, |v| Rotation3::new(v) * arm()),
        ("Rotation3::scaled_axis", Inexact, |v| Rotation3::new(v).scaled_axis()),
        ("Rotation3::powf", Inexact, |v| Rotation3::new(v).powf(number(0.3)) * arm()),
        ("Rotation3::slerp", Inexact, |v| {
            Rotation3::new(v).slerp(&Rotation3::identity(), number(0.6)) * arm()
        }),
        ("Rotation3::rotation_between", Inexact, |v| {
            Rotation3::rotation_between(&Vector3::z(), &(Vector3::z() + v * number::<U>(0.5)))
                .unwrap()
                * arm()
        }),
        ("from_matrix", Inexact, |v| {
            let tolerance = U::default_epsilon() * number(8.0);
            Rotation3::from_matrix_eps(
                Rotation3::new(v).matrix(),
                tolerance,
                100,
                Rotation3::identity(),
            ) * arm()
        }),
        ("UnitComplex", Closed, |v| {
            let (a, b) = (UnitComplex::new(v.x), UnitComplex::new(v.y));
            let between = Rotation2::rotation_between(&arm().xy(), &(b * arm().xy()));
            vector![a.slerp(&b, number(0.3)).angle(), a.powf(number(0.5)).angle(), between.angle()]
        }),
        ("Isometry3::lerp_slerp", Inexact, |v| {
            let pose = Isometry3::new(v.zxy(), v).lerp_slerp(&Isometry3::identity(), number(0.25));
            (pose * nalgebra::Point3::from(arm())).coords
        }),
        ("UnitDualQuaternion::sclerp", Inexact, |v| {
            let pose = UnitDualQuaternion::from_isometry(&Isometry3::new(v.zxy(), v));
            (pose.sclerp(&UnitDualQuaternion::identity(), number(0.25))
                * nalgebra::Point3::from(arm()))
            .coords
        }),
        ("try_inverse", Closed, |v| lopsided(v).try_inverse().unwrap() * arm()),
        ("lu", Closed, |v| lopsided(v).lu().solve(&arm()).unwrap()),
        ("full_piv_lu", Closed, |v| lopsided(v).full_piv_lu().solve(&arm()).unwrap()),
        ("qr", Closed, |v| lopsided(v).qr().solve(&arm()).unwrap()),
        ("cholesky", Closed, |v| symmetric(v).cholesky().unwrap().l() * arm()),
        ("udu", Closed, |v| symmetric(v).udu().unwrap().u * arm()),
        ("symmetric_eigenvalues", Decomposition, |v| {
            let values = symmetric(v).symmetric_eigenvalues();
            vector![values.max(), values.min(), values.sum()]
        }),
        ("symmetric_eigen", Decomposition, |v| {
            let eigen = symmetric(v).symmetric_eigen();
            principal(eigen.eigenvalues, eigen.eigenvectors)
        }),
        ("symmetric_eigen, 2×2", Decomposition, |v| {
            let eigen = Matrix2::from(symmetric(v).fixed_view::<2, 2>(0, 0)).symmetric_eigen();
            let vector = eigen.eigenvectors.column(eigen.eigenvalues.imax());
            (vector * vector.x).push(eigen.eigenvalues.max())
        }),
        ("singular_values", Decomposition, |v| lopsided(v).singular_values()),
        ("svd", Decomposition, |v| {
            let svd = lopsided(v).svd(true, false);
            principal(svd.singular_values, svd.u.unwrap())
        }),
        ("polar", Decomposition, |v| lopsided(v).polar().1 * arm()),
    ]
}

/// A difference of fourth order in `f64`, whose step clears nalgebra's special cases. It is good to about 1e-7.
fn difference(f: Function<f64>, at: Vector<3>) -> Matrix<3, 3> {
    let column =
        |h: Vector<3>| ((f(at + h) - f(at - h)) * 8.0 - (f(at + h * 2.0) - f(at - h * 2.0))) / 0.12;
    Matrix::from_columns(&[0, 1, 2].map(|j| column(Vector::ith(j, 0.01))))
}

/// A central difference in `f64` with the step `h`, for a model that bends too sharply for [`difference`].
fn fine_difference(f: Function<f64>, at: Vector<3>, h: f64) -> Matrix<3, 3> {
    let column = |step: Vector<3>| (f(at + step) - f(at - step)) / (2.0 * h);
    Matrix::from_columns(&[0, 1, 2].map(|j| column(Vector::ith(j, h))))
}

/// A slope may be refused only for the functions that `may_refuse` names.
fn check_all<T: Real>(at: Vector<3>, may_refuse: impl Fn(&str, Kind) -> bool) {
    let (at, root) = (narrow::<T, 3, 1>(at), epsilon::<T>().sqrt());
    let all = functions::<Dual<3, T>>().into_iter().zip(functions::<T>()).zip(functions::<f64>());
    for (((name, kind, dual), (.., plain)), (.., exact)) in all {
        let (value, slope) = jacobian(&at, |x| dual(*x));
        let fine = fine_difference(exact, at.map(wide), 1e-6);
        // Only the sine and the cosine of `f32` differ, by their last digit, which an arccosine or a pole magnifies.
        let last_digit = if size_of::<T>() == 4 { 16.0 * epsilon::<T>() } else { 0.0 };
        let allowed = if kind == Closed { last_digit } else { last_digit.sqrt() };
        let allowed = allowed * if name == "euler_angles" { fine.amax().max(1.0) } else { 1.0 };
        assert!((value - plain(at)).map(wide).amax() <= allowed, "{name} at {at:?} is {value:?}");

        if slope.iter().all(|x| x.is_finite()) {
            let miss = (slope.map(wide) - difference(exact, at.map(wide))).amax();
            let miss = miss.min((slope.map(wide) - fine).amax() / (1.0 + fine.amax()));
            let allowed = if kind == Closed { root } else { root.sqrt() / 2.0 };
            assert!(miss <= allowed + 1e-7, "the slope of {name} at {at:?} is off by {miss:e}");
        } else {
            assert!(may_refuse(name, kind), "{name} is refused at {at:?}");
        }
    }
}

fn at_rest<T: Real>() {
    check_all::<T>(Vector::zeros(), |_, kind| kind == Decomposition);
}

fn near_rest<T: Real>() {
    // In `f32`, `from_matrix` ends here after five rounds, before its slopes have converged.
    check_all::<T>(vector![1.25e-4, 0.0, 0.0], |_, kind| kind == Decomposition);

    let digits = -epsilon::<T>().log10();
    for_some(
        CASES,
        (any_matrix::<3, 1>(), 1.0..digits + 4.0),
        |(direction, power): (Vector<3>, f64)| {
            // Two directions can be a rounding apart, where their arccosine has no digits left.
            let may_refuse =
                |name: &str, kind| kind == Decomposition || name == "slerp of directions";
            check_all::<T>(direction * 10f64.powf(-power), may_refuse);
        },
    );
}

fn in_general_position<T: Real>() {
    for_some(CASES, prop::array::uniform3((0.1..1.75, any::<bool>())), |parts| {
        let at =
            parts.map(|(size, is_negative): (f64, bool)| if is_negative { -size } else { size });
        let at = Vector::from(at);
        // Beyond 1 rad `from_matrix` is far from its guess, and Euler's angles can be at their pole.
        let is_far = at.norm() > 1.0;
        // By chance, two directions can be so close that their cosine is within rounding of 1.
        let are_close =
            1.0 - (arm::<f64>() + at / 2.0).normalize().dot(&arm()) < 256.0 * epsilon::<T>();
        check_all::<T>(at, |name, _| {
            is_far && ["from_matrix", "euler_angles"].contains(&name)
                || are_close && name == "slerp of directions"
        });
    });
}

/// Near 120° from its guess the iteration divides by nearly nothing, and the chain rule alone is off by up to 1e23.
fn from_matrix_far_from_its_guess_is_right_or_refused<T: Real>() {
    let miss = |at: Vector<3>, guess: Vector<3>| {
        let (at, guess) = (narrow::<T, 3, 1>(at), Rotation3::new(guess.map(number::<Dual<3, T>>)));
        let (_, slope) = jacobian(&at, |v| {
            let tolerance = Dual::from(T::default_epsilon() * number(8.0));
            Rotation3::from_matrix_eps(Rotation3::new(*v).matrix(), tolerance, 100, guess) * arm()
        });
        let right = difference(|v| Rotation3::new(v) * arm(), at.map(wide));
        slope.iter().all(|x| x.is_finite()).then(|| (slope.map(wide) - right).amax())
    };
    let allowed = epsilon::<T>().powf(0.25) / 2.0;
    for_some(CASES, (any_matrix::<3, 1>(), 1.5..3.1), |(axis, angle): (Vector<3>, f64)| {
        let at = axis.try_normalize(1e-3).unwrap_or(Vector::x()) * angle;
        let miss = miss(at, Vector::zeros());
        assert!(miss.is_none_or(|miss| miss <= allowed), "{miss:?} at {at:?}");
    });
    // At these two the samples nearby agree by chance.
    for at in [vector![-1.3480531, 0.0, 2.447235], vector![1.155665, -1.4503039, -0.27372852]] {
        assert!(miss(at, Vector::zeros()).is_none_or(|miss| miss <= allowed));
    }
    let at = vector![1.3311049, 0.52590865, 1.2956984];
    assert!(miss(at, Vector::zeros()).is_none_or(|miss| miss <= allowed));
    assert!(miss(at, at * 0.9).is_some_and(|miss| miss <= allowed));
}

/// Compares the slope with central differences in `f64`, whose step suits a model that bends within 0.01.
fn assert_slope<T: Real>(at: Vector<3>, dual: Function<Dual<3, T>>, exact: Function<f64>) {
    let at = narrow::<T, 3, 1>(at);
    let right = fine_difference(exact, at.map(wide), 1e-5);
    let slope = jacobian(&at, |x| dual(*x)).1.map(wide);
    assert!(
        (slope - right).iter().all(|miss| miss.abs() <= 1e-3 * right.amax()),
        "{slope} for {right}"
    );
}

/// Eigenvalues come within 0.5 of each other here, and the pitch within 1.3° of the pole.
fn a_sharp_bend_nearby_leaves_a_right_slope_alone<T: Real>() {
    fn extremes<U: Scalar>(v: Vector3<U>) -> Vector3<U> {
        let values = symmetric(v).symmetric_eigenvalues();
        vector![values.max(), values.min(), values.sum()]
    }
    fn angles<U: Scalar>(v: Vector3<U>) -> Vector3<U> {
        let (roll, pitch, yaw) = turn(v).euler_angles();
        vector![roll, pitch, yaw]
    }
    assert_slope::<T>(vector![-1.6963303, -0.5428402, 0.20120248], extremes, extremes);
    assert_slope::<T>(vector![-1.225315, 1.2270235, 1.205061], angles, angles);
}

/// So near a diagonal matrix the chain rule gives 0.125 in `f32` for a slope that is zero.
fn noisy_samples_still_replace_a_slope_that_is_far_off<T: Real>() {
    fn values<U: Scalar>(v: Vector3<U>) -> Vector3<U> {
        lopsided(v).singular_values()
    }
    assert_slope::<T>(vector![-8.370673e-6, 9.644471e-6, 1.2737981e-5], values, values);
    // The middle value is flat at rest, so the samples' noise is large beside its row.
    assert_slope::<T>(vector![0.0, -2.6451066e-6, -1.0977193e-4], values, values);
    assert_slope::<T>(vector![0.0, 3.728204e-5, 3.296278e-5], values, values);
}

fn euler_angles_at_the_pole_are_refused<T: Real>() {
    for pitch in [1.0, -1.0].map(|sign| sign * std::f64::consts::FRAC_PI_2) {
        let angles = |v: &Vector3<Dual<3, T>>| {
            let (roll, pitch, yaw) =
                (turn(*v) * turn(Vector3::y() * number::<Dual<3, T>>(pitch))).euler_angles();
            vector![roll, pitch, yaw]
        };
        let slope = jacobian(&Vector3::zeros(), angles).1;
        assert!(slope.row(1).iter().any(|x| !x.is_finite()), "{slope}");
    }
}

/// Their order and their signs jump there. A slope that is given must be that of A v = λ v.
fn eigenvectors_of_a_diagonal_matrix_obey_their_equation_or_are_refused<T: Real>() {
    for size in [0.0, 0.1 * epsilon::<T>(), 100.0 * epsilon::<T>()] {
        let at = narrow::<T, 3, 1>(vector![1.0, -0.7, 0.4] * size);
        let (pair, slope) = jacobian(&at, |v| {
            let eigen = symmetric(*v).symmetric_eigen();
            eigen.eigenvectors.column(0).push(eigen.eigenvalues.x)
        });
        let (pair, slope) = (pair.map(wide), slope.map(wide));
        for j in (0..3).filter(|_| slope.iter().all(|x| x.is_finite())) {
            let (a, change) = (symmetric(Vector::zeros()), slope.column(j));
            let miss = (symmetric(Vector::ith(j, 1.0)) - a) * pair.xyz() + a * change.xyz()
                - change.xyz() * pair.w
                - pair.xyz() * change[3];
            assert!(miss.amax() < 0.01, "{slope} at {size:e}");
        }
    }
}
