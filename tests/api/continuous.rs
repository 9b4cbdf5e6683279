//! Continuous models made discrete, and models side by side.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Covariance, Error, Real, constant_acceleration, discretise, random_walk, stacked};

use crate::support::*;

in_both_types!(
    every_entry_and_the_determinant_agree_with_mpmath,
    a_decay_of_any_stiffness,
    a_long_chain_of_integrators_keeps_its_tiny_entries,
    a_stack_is_the_model_of_both,
    bad_input_and_growth_are_errors,
    discretise_keeps_small_noise_beside_a_large_unit,
    the_units_change_nothing,
    a_conserved_sum_loses_the_digits_of_its_stiffness,
);

fn every_entry_and_the_determinant_agree_with_mpmath<T: Real>() {
    for case in outside_answers("discretise").as_array().unwrap() {
        println!("{}", case["name"]);
        let density = Covariance::from_factor(narrow::<T, 4, 4>(rows(&case["root"]))).unwrap();
        let (f, q) =
            discretise(&narrow(rows(&case["a"])), &density, convert(case["dt"].as_f64().unwrap()))
                .unwrap();
        for (&got, &right) in f.iter().zip(&rows::<4, 4>(&case["f"])) {
            near(got, right, tolerance::<T>() * right.abs() + 1e-37);
        }
        assert_covariance(q.matrix(), rows(&case["q"]), tolerance::<T>() / 10.0);
        assert_eq!(q.rank(), case["rank"]);
        near(q.ln_pseudo_determinant(), case["ln_determinant"].as_f64().unwrap(), tolerance::<T>());
    }
}

fn a_decay_of_any_stiffness<T: Real>() {
    for rate in [0.0, 1e-9, 1.0, 200.0, 2e4, 1e12, 1e30] {
        let (a, dt): (T, T) = (convert(-rate), convert(0.02));
        let (f, q) = discretise(&matrix![a], &variance(T::one()), dt).unwrap();
        let power = wide(a) * wide(dt);
        let right = if rate == 0.0 { wide(dt) } else { (2.0 * power).exp_m1() / (2.0 * wide(a)) };
        near(
            f.x,
            power.exp(),
            4.0 * epsilon::<T>() * (1.0 - power) * power.exp() + 1.0 / largest::<T>(),
        );
        near(q.variances().x, right, 8.0 * epsilon::<T>() * right);
    }
}

/// Q[i, j] = dt^(a + b + 1)/(a!·b!·(a + b + 1)), where a and b count from the last state.
fn a_long_chain_of_integrators_keeps_its_tiny_entries<T: Real>() {
    let factorial = |n: usize| (1..=n).product::<usize>() as f64;
    for dt in [1.0 / 16.0, 8.0_f64] {
        let a = Matrix::<7, 7>::from_fn(|i, j| f64::from(j == i + 1));
        let density = covariance::<T, 7>(Matrix::from_diagonal(&Vector::ith(6, 1.0)));
        let (f, q) = discretise(&narrow(a), &density, convert(dt)).unwrap();
        near(f[(0, 6)], dt.powi(6) / 720.0, 16.0 * epsilon::<T>() * dt.powi(6) / 720.0);
        let entry = |i, j| {
            dt.powi((13 - i - j) as i32)
                / (factorial(6 - i) * factorial(6 - j) * (13 - i - j) as f64)
        };
        assert_covariance(q.matrix(), Matrix::from_fn(entry), 32.0 * epsilon::<T>());
        assert_eq!(q.rank(), 7);
    }
}

fn a_stack_is_the_model_of_both<T: Real>() {
    let [dt, jerk, drift]: [T; 3] = [0.25, 9.0, 0.01].map(convert);
    let (f, q) = stacked(
        &constant_acceleration::<3, T>(dt, jerk).unwrap(),
        &random_walk::<2, T>(dt, drift).unwrap(),
    );
    let a = Matrix::<5, 5>::from_fn(|i, j| f64::from(j == i + 1 && i < 2));
    let density =
        Covariance::from_variances([T::zero(), T::zero(), jerk, drift, drift].into()).unwrap();
    let (right_f, right_q) = discretise(&narrow(a), &density, dt).unwrap();
    assert_entries(f, right_f.map(wide));
    assert_covariance(q.matrix(), right_q.matrix().map(wide), 16.0 * epsilon::<T>());
}

fn bad_input_and_growth_are_errors<T: Real>() {
    let with = |a: f64, dt: f64| discretise(&narrow(matrix![a]), &variance(T::one()), convert(dt));
    assert_eq!(with(f64::NAN, 1.0).err(), Some(Error::NotFinite { component: 0 }));
    assert_eq!(
        [-1.0, f64::INFINITY].map(|dt| with(1.0, dt).err()),
        [Some(Error::InvalidTimeStep); 2]
    );
    assert_eq!(with(1000.0, 1.0).err(), Some(Error::Overflow));
    assert_eq!(with(-3.0, 0.0), Ok((matrix![T::one()], Covariance::zero())));
}

/// A clock's bias in metres, its drift and its ageing. The last is a random walk, so its variance is density·dt.
fn discretise_keeps_small_noise_beside_a_large_unit<T: Real>() {
    let density = Covariance::<3, T>::from_variances(narrow(vector![1e-2, 1e-20, 1e-30])).unwrap();
    // The same holds beside a fast decay.
    for rate in [0.0, -1e9] {
        let (_, q) = discretise(
            &narrow(matrix![rate, 3e8, 0.0; 0.0, 0.0, 1.0; 0.0, 0.0, 0.0]),
            &density,
            T::one(),
        )
        .unwrap();
        near(q.variances().z, 1e-30, 64.0 * epsilon::<T>() * 1e-30);
    }
}

fn the_units_change_nothing<T: Real>() {
    for_some(
        30,
        (any_matrix::<3, 3>(), any_covariance(), any_units::<3>()),
        |(a, density, units)| {
            let (right_f, right_q) = discretise(&a, &covariance(density), 0.5).unwrap();
            let [to, back] =
                [units, units.map(f64::recip)].map(|units| Matrix::from_diagonal(&units));
            let (f, q) = discretise(
                &narrow(to * a * back),
                &covariance::<T, 3>(to * density * to),
                convert(0.5),
            )
            .unwrap();
            assert_entries(narrow::<T, 3, 3>(back * f.map(wide) * to), right_f);
            assert_covariance(
                back * q.matrix().map(wide) * back,
                right_q.matrix(),
                tolerance::<T>(),
            );
        },
    );
}

/// Two tanks exchange their contents, so each column of F adds up to 1.
fn a_conserved_sum_loses_the_digits_of_its_stiffness<T: Real>() {
    for rate in [1.0, 1e2, 1e4] {
        let a = narrow::<T, 2, 2>(matrix![-0.3, 0.7; 0.3, -0.7] * rate);
        let (f, _) = discretise(&a, &Covariance::zero(), T::one()).unwrap();
        f.row_sum().iter().for_each(|&sum| near(sum, 1.0, 4.0 * epsilon::<T>() * rate));
    }
}

/// A lag with an integrator after it has a closed form, and a singular A.
#[test]
fn an_input_is_integrated_over_the_step() {
    fn check<T: Real>() {
        for (rate, dt) in [(0.5, 1e-3), (2.0, 1.5), (3e4, 0.1)] {
            let (a, b) =
                (nalgebra::matrix![0.0, 1.0; 0.0, -rate], nalgebra::matrix![0.0, 2.0; 3.0, 0.0]);
            let density = Covariance::<2, T>::isotropic(T::one()).unwrap();
            let (f, got, q) =
                condgauss::discretise_controlled(&narrow(a), &narrow(b), &density, convert(dt))
                    .unwrap();
            let lag = -f64::exp_m1(-rate * dt) / rate;
            let right = nalgebra::matrix![3.0 * (dt - lag) / rate, 2.0 * dt; 3.0 * lag, 0.0];
            let allowed = right.abs() * (30.0 * epsilon::<T>()).max(2e-12);
            assert!((got.map(wide) - right).abs() <= allowed, "{got} is not {right}");
            assert_eq!(Ok((f, q)), discretise(&narrow(a), &density, convert(dt)));
        }
    }
    check::<f32>();
    check::<f64>();
}
