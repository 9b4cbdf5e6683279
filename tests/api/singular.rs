//! Singular covariances and exact readings, with answers worked by hand.

use std::f64::consts::TAU;

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Mvn, Real};

use crate::support::*;

in_both_types!(
    coefficients_at_rounding_level_act_like_zeros,
    redundant_rows_add_no_degrees_of_freedom,
    sensors_that_share_their_noise,
    vagueness_excuses_no_contradiction,
    an_exact_reading_is_met_exactly,
    rounding_of_a_large_mean_is_remembered,
    rounding_of_large_readings_is_remembered,
    constrained_components_at_zero,
    pseudo_determinant_in_mixed_units,
    singular_joint,
    repeats_with_tiny_noise_tell_nothing_new,
    a_tiny_coefficient_amplifies_no_rounding,
);

fn redundant_rows_add_no_degrees_of_freedom<T: Real>() {
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * 4.0);
    let (h, z) = (matrix![1.0, 0.0; 2.0, 0.0], vector![3.0, 6.0]);
    let first = update(&mut state, h, z, Matrix::zeros()).unwrap();
    assert_eq!(first.degrees_of_freedom(), 1);
    assert_entries(first.variances(), vector![4.0, 16.0]);
    assert_close(first.nis(), 2.25);
    assert_close(first.ln_likelihood(), -0.5 * ((TAU * 20.0).ln() + 2.25));

    let again = update(&mut state, h, z, Matrix::zeros()).unwrap();
    assert_eq!((again.degrees_of_freedom(), wide(again.nis())), (0, 0.0));
    assert_close(again.ln_likelihood(), 0.0);
}

fn sensors_that_share_their_noise<T: Real>() {
    let (prior, r) =
        (gaussian::<T, 1>(vector![0.0], matrix![1.0]), matrix![0.09, 0.21; 0.21, 0.49]);
    // The second is a multiple of the first, so it adds nothing, and it must agree.
    let (mut state, h) = (prior, matrix![0.3; 0.7]);
    let refusal = update(&mut state, h, vector![0.6, 1.5], r).unwrap_err();
    assert_eq!((refusal, state), (Error::OutsideSupport { component: 0 }, prior));
    update(&mut state, h, vector![0.6, 1.4], r).unwrap();
    assert_moments(&state, (vector![1.0], matrix![0.5]));

    // The second reads the noise alone, which makes the first exact.
    let mut state = prior;
    update(&mut state, matrix![1.0; 0.0], vector![2.3, 0.7], r).unwrap();
    assert_moments(&state, (vector![2.0], matrix![0.0]));
}

fn vagueness_excuses_no_contradiction<T: Real>() {
    for variance in [1.0, 1e12, 1e36] {
        let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * variance);
        let twice = matrix![1.0, 0.0; 1.0, 0.0];
        assert!(update(&mut state, twice, vector![3.0, 3.01], Matrix::zeros()).is_err());
        update(&mut state, matrix![1.0, -1.0], vector![1.0], matrix![0.0]).unwrap();
        assert!(update(&mut state, matrix![1.0, -1.0], vector![1.01], matrix![0.0]).is_err());

        // Nor does it hide news, once other readings have made the state precise.
        update(&mut state, matrix![0.0, 1.0], vector![2.0], matrix![1e-6]).unwrap();
        update(&mut state, matrix![1.0, 0.0], vector![3.001], matrix![0.0]).unwrap();
        assert_moments(&state, (vector![3.001, 2.001], Matrix::zeros()));
    }
}

fn an_exact_reading_is_met_exactly<T: Real>() {
    let mut state = gaussian::<T, 1>(vector![1e6], matrix![1e12]);
    update(&mut state, matrix![1.0], vector![0.1], matrix![0.0]).unwrap();
    assert_eq!(state.mean(), &narrow(vector![0.1]));
}

fn rounding_of_a_large_mean_is_remembered<T: Real>() {
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * 1e6);
    update(&mut state, matrix![0.3, 0.7], vector![0.1], matrix![0.0]).unwrap();
    for (z, r) in [(1234.5, 1.0), (0.2, 1e-9)] {
        update(&mut state, matrix![1.0, 0.0], vector![z], matrix![r]).unwrap();
    }
    state.predict(&narrow(matrix![0.0, 1.0; 1.0, 0.0]), &Covariance::zero()).unwrap();
    assert!(update(&mut state, matrix![0.7, 0.3], vector![0.2], matrix![0.0]).is_err());
    let report = update(&mut state, matrix![0.7, 0.3], vector![0.1], matrix![0.0]).unwrap();
    assert_eq!(report.degrees_of_freedom(), 0);
    assert_close(narrow(vector![0.7, 0.3]).dot(state.mean()), 0.1);
}

/// The readings are x + v − w, v and w. So x is small, but only as right as the last digits of the other two.
fn rounding_of_large_readings_is_remembered<T: Real>() {
    let (mut state, g) = (
        gaussian::<T, 1>(vector![0.0], matrix![1.0]),
        matrix![1.0, -1.0; 1.0, 0.0; 0.0, 1.0] * 1024.0,
    );
    let z = vector![0.1 + 0.3 - 0.7, 5000.3, 5000.7];
    update(&mut state, matrix![1.0; 0.0; 0.0], z, g * g.transpose()).unwrap();
    assert!(update(&mut state, matrix![1.0], vector![0.5], matrix![0.0]).is_err());
    update(&mut state, matrix![1.0], vector![0.1], matrix![0.0]).unwrap();
    assert_moments(&state, (vector![0.1], matrix![0.0]));
}

/// The first component is 1e-4 of the third. Both are zero here, and the others are not.
fn constrained_components_at_zero<T: Real>() {
    let p = matrix![
        9e-6, 0.9, 0.09, 9e-7;
        0.9, 1.08e6, 9000.0, 0.72;
        0.09, 9000.0, 900.0, 0.009;
        9e-7, 0.72, 0.009, 5.4e-7
    ];
    let g = gaussian::<T, 4>(Vector::zeros(), p);
    assert!(g.is_on_support(&narrow(vector![0.0, 1080.0, 0.0, 0.00027])));
    assert!(!g.is_on_support(&narrow(vector![1e-6, 1080.0, 0.0, 0.00027])));
}

/// With columns (a, 0, 2a) and (0, 1/a, 0), the positive eigenvalues are 5a² and 1/a².
fn pseudo_determinant_in_mixed_units<T: Real>() {
    for a in [1e-15, 1.0, 1e15] {
        let g = narrow::<T, 3, 2>(matrix![a, 0.0; 0.0, 1.0 / a; 2.0 * a, 0.0]);
        assert_close(Covariance::from_factor(g).unwrap().ln_pseudo_determinant(), 5f64.ln());
        let line = Covariance::<2, T>::from_factor(narrow(vector![a, 1.0 / a])).unwrap();
        assert_close(line.ln_pseudo_determinant(), (a * a + 1.0 / (a * a)).ln());
    }
}

/// x₁ = t and x₂ = (t, 2t), for a standard normal t.
fn singular_joint<T: Real>() {
    let (t, h) = (gaussian::<T, 1>(vector![0.0], matrix![1.0]), narrow(matrix![1.0; 2.0]));
    let joint =
        Mvn::from_observation(&t, &h, &narrow(Vector::zeros()), &Covariance::zero()).unwrap();
    assert_entries(joint.gain() * joint.cov22(), matrix![1.0, 2.0]);
    let (x1, x2) = (narrow(vector![3.0]), narrow(vector![3.0, 6.0]));
    assert_close(joint.ln_pdf(&x1, &x2), -0.5 * ((TAU * 6.0).ln() + 9.0));
    assert_eq!(wide(joint.pdf(&-x1, &x2)), 0.0);
    let given = joint.swapped().unwrap().condition(&x1).unwrap();
    assert_moments(&given, (vector![3.0, 6.0], Matrix::zeros()));
}

/// The rounding of the first reading is far larger than the noise of the second.
fn repeats_with_tiny_noise_tell_nothing_new<T: Real>() {
    let tiny = epsilon::<T>().powi(3);
    let full = matrix![1.3, 0.4, -0.7; 0.2, 1.1, 0.9; -0.6, 0.3, 1.7];
    let singular = full * Matrix::from_diagonal(&vector![1.0, 1.0, 0.0]);
    for (g, h) in [full, singular]
        .into_iter()
        .flat_map(|g| [(g, matrix![0.3, 0.7, 1.1]), (g, matrix![0.0, 0.7, 0.0])])
    {
        let prior = Covariance::<3, T>::from_factor(narrow(g)).unwrap();
        let prior = Gaussian::from_covariance(narrow(Vector::zeros()), prior).unwrap();
        let p = g * g.transpose();
        let k = p * h.transpose() / (h * p).dot(&h);
        for first in [tiny, 0.0] {
            let (mut apart, mut together) = (prior, prior);
            update(&mut apart, h, vector![1.0], matrix![first]).unwrap();
            update(&mut apart, h, vector![1.0], matrix![tiny]).unwrap();
            let (rows, r) = (Matrix::from_rows(&[3.0 * h, h]), matrix![tiny, 0.0; 0.0, first]);
            update(&mut together, rows, vector![3.0, 1.0], r).unwrap();
            for state in [apart, together] {
                assert_entries(*state.mean(), k);
                assert_entries(state.covariance().matrix(), p - k * h * p);
            }
        }
    }
}

/// The first component becomes the constrained one, though the reading says almost nothing of it.
fn a_tiny_coefficient_amplifies_no_rounding<T: Real>() {
    let mean = vector![0.2, -1.3, 0.6, 0.9];
    let p = matrix![
        2.3, 0.7, -0.9, 0.1;
        0.7, 3.1, 0.4, 0.8;
        -0.9, 0.4, 1.7, -0.3;
        0.1, 0.8, -0.3, 1.1
    ];
    for power in 2..20 {
        let h = matrix![10f64.powi(-power), -0.9, 0.0, 0.3];
        let k = p * h.transpose() / (h * p).dot(&h);
        let mut state = gaussian::<T, 4>(mean, p);
        for _ in 0..2 {
            update(&mut state, h, vector![0.7], matrix![0.0]).unwrap();
            assert_moments(&state, (mean + k * (vector![0.7] - h * mean), p - k * h * p));
        }
    }
}

/// As where a rotation by a right angle leaves cos(π/2) in H.
fn coefficients_at_rounding_level_act_like_zeros<T: Real>() {
    let reading = (any_matrix::<2, 3>(), any_matrix::<2, 3>(), any_matrix::<2, 1>());
    for_all((any_moments::<3>(), reading), |(prior, (h, dust, z))| {
        if (h * h.transpose()).try_inverse().is_none_or(|inverse| inverse.amax() > 10.0) {
            return;
        }
        for size in [1e-3, 0.3, 10.0] {
            let (mut state, h) =
                (gaussian::<T, 3>(prior.0, prior.1), h + dust * size * epsilon::<T>());
            let (expected, _) = joseph(prior, (h, z, Matrix::zeros()), Vector::repeat(1.0));
            for told in [2, 0] {
                let report = update(&mut state, h, z, Matrix::zeros()).unwrap();
                assert_eq!((report.degrees_of_freedom(), state.covariance().rank()), (told, 1));
                assert_entries(*state.mean(), expected.0);
                assert_entries(state.covariance().matrix(), expected.1);
            }
        }
    });
}
