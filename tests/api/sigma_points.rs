//! Prediction and update by sigma points.

use condgauss::nalgebra::{self, SVector, convert, matrix, vector};
use condgauss::{Covariance, Measurement, Motion, Real, wrap_angle};

use crate::support::*;

in_both_types!(
    a_linear_motion_gives_the_linear_result,
    a_square_has_its_true_moments,
    the_result_is_that_of_central_differences,
    ten_thousand_steps_far_from_zero,
    a_spread_below_the_last_digit_is_kept,
    an_exact_reading_can_be_repeated,
    a_wrapping_motion_needs_only_its_difference,
);

/// The prior has full rank or rank 2.
fn a_linear_motion_gives_the_linear_result<T: Real>() {
    let problem =
        (any_moments::<4>(), any_matrix::<4, 2>(), any_matrix::<4, 4>(), any_covariance());
    for_all(problem, |((mean, full), g, f, q)| {
        for p in [full, g * g.transpose()] {
            let (mut state, narrow_f) = (gaussian::<T, 4>(mean, p), narrow::<T, 4, 4>(f));
            state.advance(&Motion::sigma_points(&|x| narrow_f * x, &covariance(q))).unwrap();
            assert_moments(&state, (f * mean, f * p * f.transpose() + q));
        }
    });
}

fn a_square_has_its_true_moments<T: Real>() {
    for mean in [0.0, 3.0] {
        let mut state = gaussian::<T, 1>(vector![mean], matrix![4.0]);
        state.advance(&Motion::sigma_points(&|x| x * x, &Covariance::zero())).unwrap();
        assert_moments(&state, (vector![mean * mean + 4.0], matrix![16.0 * mean * mean + 32.0]));
    }
}

fn the_result_is_that_of_central_differences<T: Real>() {
    fn bent<T: Real>(x: &SVector<T, 3>) -> SVector<T, 2> {
        vector![x.x * x.y + x.z, x.z.sin() + x.x * x.x]
    }
    for_all((any_moments::<3>(), any_matrix::<2, 1>(), any_covariance()), |((mean, p), z, r)| {
        // Reversing the order turns Cholesky's lower factor into the upper one.
        let flip = Matrix::<3, 3>::from_fn(|i, j| f64::from(i + j == 2));
        let root = flip * (flip * p * flip).cholesky().unwrap().l() * flip;
        let (mut predicted, mut s, mut cross) = (bent(&mean), r, Matrix::<3, 2>::zeros());
        // Nørgaard, Poulsen and Ravn's DD2, with h² = 3.
        for column in root.column_iter() {
            let [up, down] = [1.0, -1.0].map(|sign| bent(&(mean + column * sign * 3f64.sqrt())));
            let (first, second) = ((up - down) / 12f64.sqrt(), up + down - bent(&mean) * 2.0);
            predicted += second / 6.0;
            s += first * first.transpose() + second * second.transpose() / 18.0;
            cross += column * first.transpose();
        }
        let k = cross * s.try_inverse().unwrap();

        let (mut state, r) = (gaussian::<T, 3>(mean, p), covariance(r));
        let report = state.update(&Measurement::sigma_points(&bent, narrow(z), &r)).unwrap();
        assert_entries(report.covariance().matrix(), s);
        assert_moments(&state, (mean + k * (z - predicted), p - k * s * k.transpose()));
    });
}

fn ten_thousand_steps_far_from_zero<T: Real>() {
    let mean = vector![1000.0, 1.0];
    let mut state = gaussian::<T, 2>(mean, Matrix::identity() * 0.01);
    let q = covariance(Matrix::identity() * 1e-6);
    for _ in 0..10_000 {
        state.advance(&Motion::sigma_points(&|x| *x, &q)).unwrap();
    }
    assert_eq!(moments(&state).0, mean);
    let error = (moments(&state).1 / 0.02 - Matrix::identity()).amax();
    println!("relative error {error:.1e}");
    assert!(error < 1e-3);

    update(&mut state, matrix![1.0, 1.0], vector![1001.0], matrix![0.0]).unwrap();
    state.advance(&Motion::sigma_points(&|x| *x, &Covariance::zero())).unwrap();
    assert_eq!(state.covariance().rank(), 1);
    assert!((moments(&state).1 - matrix![0.01, -0.01; -0.01, 0.01]).amax() < 1e-5);
}

fn a_spread_below_the_last_digit_is_kept<T: Real>() {
    let (mean, p) = (vector![1.0, -7.0] / epsilon::<T>(), matrix![2.0, 1.0; 1.0, 2.0] * 1e-4);
    let mut state = gaussian::<T, 2>(mean, p);
    state.advance(&Motion::sigma_points(&|x| x + x, &Covariance::zero())).unwrap();
    assert_moments(&state, (mean * 2.0, p * 4.0));
}

fn an_exact_reading_can_be_repeated<T: Real>() {
    for_all((any_moments::<3>(), any_matrix::<1, 3>()), |((mean, p), h)| {
        let (mean, h) = (mean * 100.0, h + matrix![0.0, 3.0, 0.0]);
        let (z, exact) = (narrow::<T, 1, 1>(h * mean + vector![1.0]), Covariance::zero());
        let (mut state, h) = (gaussian::<T, 3>(mean, p), narrow::<T, 1, 3>(h));
        for told in [1, 0, 0] {
            let report = state.update(&Measurement::sigma_points(&|x| h * x, z, &exact)).unwrap();
            assert_eq!((report.degrees_of_freedom(), state.covariance().rank()), (told, 2));
        }
    });
}

fn a_wrapping_motion_needs_only_its_difference<T: Real>() {
    let mut state = gaussian::<T, 1>(vector![3.0], matrix![0.04]);
    let turn = |x: &SVector<T, 1>| x.map(|x| wrap_angle(x + convert(0.1)));
    let q = covariance(matrix![0.01]);
    state
        .advance(&Motion::sigma_points(&turn, &q).difference(&|a, b| (a - b).map(wrap_angle)))
        .unwrap();
    assert_moments(&state, (vector![3.1], matrix![0.05]));
}
