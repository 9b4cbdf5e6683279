//! Closures with branches and corners: they end, have their plain values, and get the slopes that `jacobian` lists.

use std::{sync::mpsc, thread, time::Duration};

use condgauss::nalgebra::{
    self, ComplexField, RealField, Rotation3, UnitQuaternion, Vector2, Vector3, convert, matrix,
    vector,
};
use condgauss::{
    Covariance, Dual, ErrorState, Measurement, Motion, Real, jacobian, rotation_exp, rotation_log,
};

use crate::support::*;

in_both_types!(
    from_matrix_ends,
    renormalize_ends,
    slerp_near_its_target,
    rotation_between_near_level,
    a_small_turn_through_a_rotation_matrix,
    max_plus_min_at_zero,
    signum_times_abs_at_zero,
    a_state_on_its_bound_keeps_its_slope,
    a_guard_against_zero_holds,
    a_branch_of_the_model_has_its_own_slope,
    a_logistic_switch_far_off,
    an_epsilon_in_a_divisor_keeps_the_slope,
);

type D<T> = Dual<3, T>;

fn slope_at<T: Real>(x: f64, f: impl Fn(Dual<1, T>) -> Dual<1, T>) -> T {
    jacobian(&narrow(vector![x]), |x| vector![f(x.x)]).1.x
}

/// These take microseconds on plain numbers.
fn ends_with_unit_slope<T: Real>(f: fn(Rotation3<D<T>>) -> Rotation3<D<T>>) {
    for at in [Vector::zeros(), vector![1e-6, 0.0, -1e-6], vector![0.3, -0.2, 0.1]] {
        let (send, receive) = mpsc::channel();
        let turn = move |x: &_| rotation_log(&f(rotation_exp(x).to_rotation_matrix()).into());
        thread::spawn(move || send.send(jacobian(&narrow(at), turn).1.map(wide)));
        let slope = receive.recv_timeout(Duration::from_secs(60)).expect("it never ends");
        assert!((slope - Matrix::identity()).iter().all(|miss| miss.abs() < 1e-3), "{slope}");
    }
}

fn from_matrix_ends<T: Real>() {
    ends_with_unit_slope::<T>(|rotation| Rotation3::from_matrix(rotation.matrix()));
}

fn renormalize_ends<T: Real>() {
    ends_with_unit_slope::<T>(|mut rotation| {
        rotation.renormalize();
        rotation
    });
}

fn level<T: Real>() -> ErrorState<UnitQuaternion<T>, 3, T> {
    ErrorState::new(UnitQuaternion::identity(), covariance(Matrix::identity() * 0.01)).unwrap()
}

/// Moving a share t of the way to a target shrinks the error by 1 − t.
fn slerp_near_its_target<T: Real>() {
    for share in [0.25, 0.001] {
        let lag =
            |q: &UnitQuaternion<Dual<1, T>>| q.slerp(&UnitQuaternion::identity(), convert(share));
        let mut filter = level::<T>();
        filter.advance(&Motion::automatic(lag, &Covariance::zero())).unwrap();
        near(filter.std_devs().x, 0.1 * (1.0 - share), 0.001 * share);
    }
}

/// A tilt of 0.1 rad, read to 0.01, on a prior of 0.1.
fn rotation_between_near_level<T: Real>() {
    let tilt = |q: &UnitQuaternion<Dual<1, T>>| {
        UnitQuaternion::rotation_between(&Vector3::z(), &(q * Vector3::z())).unwrap().scaled_axis()
    };
    let (mut filter, r) = (level::<T>(), covariance(Matrix::<3, 3>::identity() * 1e-4));
    filter.update(&Measurement::automatic(tilt, narrow(vector![0.1, 0.0, 0.0]), &r)).unwrap();
    near(rotation_log(filter.state()).x, 0.1 / 1.01, 2e-4);
}

fn a_small_turn_through_a_rotation_matrix<T: Real>() {
    let slope = jacobian(&narrow::<T, 3, 1>(vector![3.6e-4, -1.8e-4, 3e-4]), |v| {
        Rotation3::new(*v).scaled_axis()
    })
    .1;
    assert!((slope.map(wide) - Matrix::identity()).iter().all(|miss| miss.abs() < 1e-4), "{slope}");
}

/// A gain that differs by sign, at rest.
fn max_plus_min_at_zero<T: Real>() {
    for [up, down] in [[0.9, 1.1], [2.0, -0.5], [1.0, 1.0]] {
        let gain = |x: Dual<1, T>| {
            x.max(convert(0.0)) * convert::<_, T>(up) + x.min(convert(0.0)) * convert::<_, T>(down)
        };
        assert_close(slope_at(0.0, gain), f64::max(up, down));
    }
    // The two corners cancel.
    assert_close(slope_at::<T>(0.0, |x| x.abs() - (Dual::from(T::zero()) - x).abs()), 0.0);
}

/// A saturated feedback −k·x, at rest. It is smooth there.
fn signum_times_abs_at_zero<T: Real>() {
    for gain in [-1.1, 3.0] {
        let feedback = |x: Dual<1, T>| {
            let command = x * convert::<_, T>(gain);
            command.signum() * command.abs().min(convert(2.0))
        };
        assert_close(slope_at(0.0, feedback), gain);
    }
}

fn a_state_on_its_bound_keeps_its_slope<T: Real>() {
    for x in [0.0, 100.0] {
        assert_close(slope_at::<T>(x, |x| x.clamp(convert(0.0), convert(100.0))), 1.0);
        assert_close(slope_at::<T>(x, |x| x.max(convert(0.0)).min(convert(100.0))), 1.0);
    }
}

/// A closure takes the same branch as on plain numbers.
fn a_guard_against_zero_holds<T: Real>() {
    let [zero, one]: [Dual<2, T>; 2] = [0.0, 1.0].map(convert);
    let h = |v: &Vector2<Dual<2, T>>| {
        vector![if v.norm() != zero { one + one } else { one } + v.x, v.norm_squared()]
    };
    let (value, slope) = jacobian(&Vector2::zeros(), h);
    assert_eq!(
        (value.map(wide), slope.map(wide)),
        (vector![1.0, 0.0], matrix![1.0, 0.0; 0.0, 0.0])
    );

    // Friction has no derivative at rest, and the guard says what to do there.
    for least in [0.0, 1e-6, 0.1] {
        let friction = |v: &Vector2<Dual<2, T>>| {
            if v.norm() > convert::<_, T>(least) { v - v / v.norm() } else { *v }
        };
        assert_eq!(jacobian(&Vector2::zeros(), friction).1.map(wide), Matrix::<2, 2>::identity());
    }
}

fn a_branch_of_the_model_has_its_own_slope<T: Real>() {
    let zero = Dual::from(T::zero());
    for width in [1e-6, 1e-3, 0.5] {
        let dead_band = |x: Dual<1, T>| {
            if x.abs() < convert::<_, T>(width) { zero } else { x.sin() / (x + T::one()) }
        };
        assert_eq!(slope_at(0.0, dead_band), T::zero());
    }
    // But a special case for a single point has the slope of its surroundings.
    assert_close(slope_at(0.0, |x| if x == zero { zero + T::one() } else { x.sin() / x + x }), 1.0);
}

/// A smooth switch, far on its off side, is 0 and has slope 0.
fn a_logistic_switch_far_off<T: Real>() {
    let overflow = largest::<T>().ln();
    for u in [0.9 * overflow, overflow - 0.5, overflow + 0.5, 1.2 * overflow, 1e6] {
        let mut x = gaussian::<T, 2>(vector![-u / 50.0, 1.0], Matrix::identity());
        let f = |x: &Vector2<Dual<2, T>>| {
            let power = (x.x * convert::<_, T>(-50.0)).exp();
            vector![
                x.x + (-power).exp(),
                x.y + x.y / (x.y * power + T::one()) + (power + T::one()).recip()
            ]
        };
        x.advance(&Motion::automatic(f, &Covariance::zero())).unwrap();
        assert_moments(&x, (vector![-u / 50.0, 1.0], Matrix::identity()));
    }
}

/// x/(|x| + ε + c) bends within c of zero. Adding ε to a divisor is a common guard, and no iteration.
fn an_epsilon_in_a_divisor_keeps_the_slope<T: Real>() {
    for (x, c) in [(1.0, 0.5), (0.02, 0.01), (1e-3, 1e-3), (-2e-4, 1e-4), (300.0, 0.0), (1e-3, 0.0)]
    {
        let guarded = |x: Dual<1, T>| {
            x / (x.abs()
                + <Dual<1, T> as approx::AbsDiffEq>::default_epsilon()
                + convert::<_, Dual<1, T>>(c))
        };
        let (c, size) = (c + epsilon::<T>(), f64::abs(x));
        let (slope, right) = (wide(slope_at(x, guarded)), c / (size + c).powi(2));
        assert!(
            (slope - right).abs() <= 16.0 * epsilon::<T>() / size,
            "{slope} for {right} at {x}"
        );
    }
}
