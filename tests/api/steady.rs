//! The steady state, and the filter with its gain.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{
    ConstantGain, Covariance, Error, Gaussian, Measurement, Real, constant_acceleration,
    constant_velocity, random_walk, stacked, steady_state,
};

use crate::support::*;

in_both_types!(
    the_joint_agrees_with_scipy,
    it_is_a_fixed_point_of_the_filter,
    a_filter_that_remembers_long_keeps_its_digits,
    what_does_not_converge_is_an_error,
    an_unstable_state_needs_no_noise,
    a_steady_state_in_mixed_units,
    a_steady_state_at_100_khz,
    the_units_change_nothing,
    the_constant_gain_follows_the_settled_filter,
    small_steps_add_up_and_bad_readings_change_nothing,
);

fn the_joint_agrees_with_scipy<T: Real>() {
    for case in outside_answers("steady_state").as_array().unwrap() {
        println!("{}", case["name"]);
        let q = Covariance::from_factor(narrow::<T, 4, 4>(rows(&case["q_root"]))).unwrap();
        let r = Covariance::from_factor(narrow::<T, 2, 2>(rows(&case["r_root"]))).unwrap();
        let joint =
            steady_state(&narrow(rows(&case["f"])), &q, &narrow(rows(&case["h"])), &r).unwrap();
        // SciPy's own answers have about nine digits, and its zeros are only tiny.
        let (allowed, p, gain) =
            (tolerance::<T>().max(1e-8), rows::<4, 4>(&case["p"]), rows::<4, 2>(&case["gain"]));
        let floor =
            Matrix::from_diagonal(&p.diagonal().map(|x| if x < 1e-25 { 1e-12 } else { 0.0 }));
        assert_covariance(joint.cov11().map(wide) + floor, p + floor, allowed);
        for (got, right) in joint.gain().map(wide).row_iter().zip(gain.row_iter()) {
            assert!((got - right).amax() <= allowed * right.amax() + 1e-15, "{got} is not {right}");
        }
    }
}

fn it_is_a_fixed_point_of_the_filter<T: Real>() {
    for_all((any_matrix::<3, 3>(), any_covariance(), any_covariance::<3>()), |(f, q, r)| {
        let (f, h) = (f / 2.0, matrix![1.0, 0.5, 0.0; 0.0, 1.0, -0.5; 0.25, 0.0, 1.0]);
        let p = steady_state(&narrow::<T, 3, 3>(f), &covariance(q), &narrow(h), &covariance(r))
            .unwrap()
            .cov11();
        let updated =
            joseph((Vector::zeros(), p.map(wide)), (h, Vector::zeros(), r), Vector::repeat(1.0))
                .0
                .1;
        assert_covariance(p, f * updated * f.transpose() + q, tolerance::<T>());
    });
}

/// For a random walk, P = (q + √(q² + 4qr))/2.
fn a_filter_that_remembers_long_keeps_its_digits<T: Real>() {
    for q in [1e-2, 1e-6, 1e4 * epsilon::<T>().powi(2)] {
        let one = matrix![T::one()];
        let p =
            steady_state(&one, &variance(convert(q)), &one, &variance(T::one())).unwrap().cov11().x;
        let right = (q + (q * q + 4.0 * q).sqrt()) / 2.0;
        near(p, right, 64.0 * epsilon::<T>() * right);
    }
}

fn what_does_not_converge_is_an_error<T: Real>() {
    let of = |f: Matrix<3, 3>, q: [f64; 3]| {
        let q = covariance::<T, 3>(Matrix::from_diagonal(&q.into()));
        steady_state(&narrow(f), &q, &narrow(matrix![1.0, 0.0, 0.0]), &variance(T::one())).err()
    };
    let (diagonal, never) =
        (|a, b| Matrix::from_diagonal(&vector![a, b, 0.5]), Some(Error::NoSteadyState));
    assert_eq!(of(diagonal(1.0, 0.99), [1.0; 3]), None);
    // Unseen: a drift, a growth, a constant, and a rotation. Then a constant that is seen.
    assert_eq!([1.0, -1.0, 1.001, 50.0].map(|b| of(diagonal(1.0, b), [1.0; 3])), [never; 4]);
    assert_eq!(of(diagonal(1.0, 1.0), [1.0, 0.0, 1.0]), never);
    for angle in [0.1, 0.7, 2.0_f64] {
        let (sin, cos) = angle.sin_cos();
        assert_eq!(of(matrix![1.0, 0.0, 0.0; 0.0, cos, -sin; 0.0, sin, cos], [1.0; 3]), never);
    }
    assert_eq!(of(diagonal(1.0, 0.5), [0.0, 1.0, 1.0]), never);
    assert_eq!(of(diagonal(1.0, f64::NAN), [1.0; 3]), Some(Error::NotFinite { component: 1 }));
}

/// For F = 2 and R = 1, P = 4P/(P + 1) is solved by 3.
fn an_unstable_state_needs_no_noise<T: Real>() {
    let joint = steady_state(
        &narrow(matrix![2.0]),
        &Covariance::zero(),
        &matrix![T::one()],
        &variance(T::one()),
    );
    assert_close(joint.unwrap().cov11().x, 3.0);
}

/// The variances are by mpmath.
fn settles_to<T: Real>(
    f: Matrix<2, 2>,
    q: Matrix<2, 2>,
    h: Matrix<1, 2>,
    r: f64,
    right: Vector<2>,
) {
    let joint =
        steady_state(&narrow(f), &covariance::<T, 2>(q), &narrow(h), &covariance(matrix![r]))
            .unwrap();
    (0..2).for_each(|i| near(joint.cov11()[(i, i)], right[i], 1e-5 * right[i]));
}

fn a_steady_state_in_mixed_units<T: Real>() {
    let (f, q) = (matrix![1.0, 0.0; 0.0, 0.9], matrix![1.0, 0.0; 0.0, 1e-8]);
    settles_to::<T>(f, q, matrix![1.0, 1e4], 1.0, vector![5.662152, 4.530857e-8]);
}

fn a_steady_state_at_100_khz<T: Real>() {
    let (f, q) = (matrix![1.0, 1e-5; 0.0, 1.0], matrix![3.333333e-14, 5e-9; 5e-9, 1e-3]);
    settles_to::<T>(f, q, matrix![1.0, 0.0], 1e-6, vector![2.546756e-8, 0.08002917]);
}

/// Position, speed and acceleration at any rate, and a bias that one of two sensors has.
fn the_units_change_nothing<T: Real>() {
    for_some(
        20,
        (-5.0..0.0, any_units::<4>(), any_units::<2>()),
        |(power, units, reading_units): (f64, _, _)| {
            let (f, q) = stacked(
                &constant_acceleration::<3, f64>(10f64.powf(power), 1e3).unwrap(),
                &random_walk::<1, f64>(1.0, 1e-8).unwrap(),
            );
            let (h, r) = (
                matrix![1.0, 0.0, 0.0, 0.0; 1.0, 0.0, 0.0, 1.0],
                covariance(Matrix::<2, 2>::identity() * 1e-4),
            );
            let right = steady_state(&f, &q, &h, &r).unwrap().cov11();

            let [to, back] =
                [units, units.map(f64::recip)].map(|units| Matrix::from_diagonal(&units));
            let to_reading = Matrix::from_diagonal(&reading_units);
            let (q, r) = (
                q.through(&to).unwrap().cast::<T>().unwrap(),
                r.through(&to_reading).unwrap().cast().unwrap(),
            );
            let mut f = to * f * back;
            f.fill_diagonal(1.0);
            let got =
                steady_state(&narrow(f), &q, &narrow(to_reading * h * back), &r).unwrap().cov11();
            assert_covariance(back * got.map(wide) * back, right, tolerance::<T>());
        },
    );
}

fn the_constant_gain_follows_the_settled_filter<T: Real>() {
    let refused = std::cell::Cell::new(0);
    for_some(
        20,
        (any_matrix::<3, 3>(), any_matrix::<2, 30>(), any_covariance::<2>()),
        |(f, readings, r)| {
            let (f, h) = (
                narrow(f / 5.0 + Matrix::identity() * 0.4),
                narrow(matrix![1.0, 0.5, 0.0; 0.0, 1.0, -0.5]),
            );
            let (q, r) = (covariance::<T, 3>(Matrix::identity()), covariance(r));
            // A model may by chance have a state that is not seen and does not decay.
            let Ok(joint) = steady_state(&f, &q, &h, &r) else {
                return refused.set(refused.get() + 1);
            };
            let mut full = Gaussian::from_covariance(
                narrow(vector![1.0, 2.0, 3.0]),
                *joint.schur_complement(),
            )
            .unwrap();
            let mut fixed = ConstantGain::new(*full.mean(), &f, &h, &joint.gain()).unwrap();
            for z in readings.column_iter().map(|z| narrow(z.into_owned())) {
                full.predict(&f, &q).and(fixed.predict()).unwrap();
                let report = full.update(&Measurement::linear(&h, z, &r)).unwrap();
                assert_entries(*fixed.update(&z).unwrap().residual(), report.residual().map(wide));
                assert_entries(*fixed.mean(), full.mean().map(wide));
            }
        },
    );
    assert!(refused.get() <= 2);
}

fn small_steps_add_up_and_bad_readings_change_nothing<T: Real>() {
    let (f, speed) =
        (constant_velocity::<2, T>(T::one(), T::one()).unwrap().0, epsilon::<T>() / 16.0);
    let (h, gain) = (narrow(matrix![1.0, 0.0]), narrow(vector![0.5, 4.0]));
    let mut filter = ConstantGain::new(narrow(vector![1.0, speed]), &f, &h, &gain).unwrap();
    (0..1600).for_each(|_| filter.predict().unwrap());
    filter.shift(&narrow(vector![0.0, 1.0])).unwrap();
    assert_eq!(
        filter.update(&narrow(vector![f64::NAN])).err(),
        Some(Error::NotFinite { component: 0 })
    );
    assert_eq!(filter.update(&narrow(vector![largest::<T>()])).err(), Some(Error::Overflow));
    assert_eq!(filter.mean().map(wide), vector![1.0 + 1600.0 * speed, 1.0]);
}
