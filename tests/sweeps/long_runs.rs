//! Thousands of steps, over which rounding could build up.

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Measurement, Real};

use crate::support::*;

in_both_types!(
    constraints_hold_under_a_moving_mean,
    idle_steps_change_nothing,
    allowance_is_bounded
);

/// Two constraints, read one at a time, with noise that respects both.
fn constraints_hold_under_a_moving_mean<T: Real>() {
    let rows = [matrix![0.3, 0.7, 1.1, -0.4], matrix![0.9, -0.2, 0.1, 0.6]];
    let h = Matrix::<2, 4>::from_rows(&rows);
    let free =
        Matrix::<4, 4>::identity() - h.transpose() * (h * h.transpose()).try_inverse().unwrap() * h;
    let (f, q) = (narrow(Matrix::identity()), covariance(free * 1e-4));
    let (sensor, noise) = (narrow(matrix![1.0, 0.0, 0.0, 0.0]), covariance(matrix![0.01]));
    let mut state = gaussian::<T, 4>(Vector::zeros(), Matrix::identity());
    for step in 0..3000 {
        state.predict(&f, &q).unwrap();
        for (row, z) in rows.into_iter().zip([1.0, -2.0]) {
            let report = update(&mut state, row, vector![z], matrix![0.0]).unwrap();
            assert_eq!(report.degrees_of_freedom(), usize::from(step == 0), "step {step}");
        }
        let z = narrow(vector![50.0 * (0.01 * f64::from(step)).sin()]);
        state.update(&Measurement::linear(&sensor, z, &noise)).unwrap();
    }
    assert_eq!(state.covariance().rank(), 2);
    assert_entries(narrow(h) * state.mean(), vector![1.0, -2.0]);
}

fn idle_steps_change_nothing<T: Real>() {
    let p = matrix![2.3, 0.7, 0.1; 0.7, 3.1, 0.4; 0.1, 0.4, 1.7];
    let before = gaussian::<T, 3>(vector![1.0, 2.0, 3.0], p);
    let (mut state, f) = (before, narrow(Matrix::identity()));
    for _ in 0..1000 {
        state.predict(&f, &Covariance::zero()).unwrap();
    }
    assert_eq!(state, before);
}

/// This F is stable, but its absolute values are not.
fn allowance_is_bounded<T: Real>() {
    let (f, start) = (matrix![1.9, -1.0; 1.0, 0.0], vector![1.0, 1.0]);
    let mut state = gaussian::<T, 2>(start, Matrix::zeros());
    for _ in 0..1000 {
        state.predict(&narrow(f), &Covariance::zero()).unwrap();
    }
    let end = f.pow(1000) * start;
    assert!(state.is_on_support(&narrow(end)));
    assert!(!state.is_on_support(&narrow(end.add_scalar(0.01))));
}
