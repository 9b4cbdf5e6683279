//! The smoothers.

use std::sync::Mutex;

use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Covariance, FixedLag, Gaussian, Motion, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    a_vague_prior_gives_the_least_squares_line,
    a_singular_prediction_is_smoothed,
    smoothing_is_conditioning_on_all_readings,
);

/// The first state of a constant-velocity model without noise, given one reading a second.
fn first_state<T: Real>(p: Vector<2>, r: f64, readings: &[Option<f64>]) -> Gaussian<2, T> {
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::from_diagonal(&p));
    let (f, q, mut steps) = (narrow(matrix![1.0, 1.0; 0.0, 1.0]), Covariance::zero(), Vec::new());
    for (t, z) in readings.iter().enumerate() {
        if t > 0 {
            steps.push(state.advance_recorded(&Motion::linear(&f, &q)).unwrap());
        }
        if let Some(z) = *z {
            update(&mut state, matrix![1.0, 0.0], vector![z], matrix![r]).unwrap();
        }
    }
    assert_eq!(state.smooth(&steps).count(), readings.len());
    state.smooth(&steps).last().unwrap().unwrap()
}

fn a_vague_prior_gives_the_least_squares_line<T: Real>() {
    let first = first_state::<T>(vector![1e6, 1e6], 1e-4, &[Some(1.0), Some(2.0), Some(4.0)]);
    let (mean, p) = moments(&first);
    // The prior moves the answer by 1e-10.
    assert!((mean - vector![5.0 / 6.0, 1.5]).amax() < 1e-9 + tolerance::<T>());
    assert!((p * 1e4 - matrix![5.0 / 6.0, -0.5; -0.5, 0.5]).amax() < 1e-9 + tolerance::<T>());
}

fn a_singular_prediction_is_smoothed<T: Real>() {
    let first = first_state::<T>(vector![0.0, 1.0], 1.0, &[Some(1.0), None, Some(5.0)]);
    assert_moments(&first, (vector![0.0, 2.0], matrix![0.0, 0.0; 0.0, 0.2]));
}

/// The reference filters the state together with a copy of the one to be smoothed. The models vary
/// with time, and the prior and the noise have rank 1 or full rank.
fn smoothing_is_conditioning_on_all_readings<T: Real>() {
    let step =
        (any_matrix::<3, 3>(), any_matrix::<3, 3>(), any_matrix::<1, 3>(), any_matrix::<1, 1>());
    let problem = (any_matrix::<3, 3>(), prop::collection::vec(step, 4), any::<[bool; 2]>());
    for_all(problem, |(root, steps, [thin_prior, thin_noise])| {
        let thinned = |g: Matrix<3, 3>, thin| {
            if thin {
                g * Matrix::from_diagonal(&Vector::x())
            } else {
                g / 2.0 + Matrix::identity() * 2.0
            }
        };
        let root = thinned(root, thin_prior);
        let mut state = gaussian::<T, 3>(Vector::zeros(), root * root.transpose());
        let (mut recorded, mut window) = (Vec::new(), FixedLag::<3, 2, T>::new());
        let mut doubled: Vec<(Vector<6>, Matrix<6, 6>)> = Vec::new();
        let top = Matrix::<6, 3>::identity();
        let both = Matrix::<6, 3>::from_fn(|i, j| f64::from(i % 3 == j));
        let mut filtered = (Vector::zeros(), root * root.transpose());
        for (f, g, h, z) in steps {
            let (f, g) = (f / 8.0 + Matrix::identity(), thinned(g, thin_noise));
            let q = Covariance::from_factor(narrow(g)).unwrap();
            recorded.push(state.advance_recorded(&Motion::linear(&narrow(f), &q)).unwrap());
            window.push(*recorded.last().unwrap());
            update(&mut state, h, z, matrix![1.0]).unwrap();

            doubled.push((both * filtered.0, both * filtered.1 * both.transpose()));
            let f = Matrix::identity() + top * (f - Matrix::identity()) * top.transpose();
            for (mean, p) in &mut doubled {
                let predicted =
                    (f * *mean, f * *p * f.transpose() + top * g * (top * g).transpose());
                let reading = (h * top.transpose(), z, matrix![1.0]);
                (*mean, *p) = joseph(predicted, reading, Vector::repeat(1.0)).0;
            }
            filtered = (top.transpose() * doubled[0].0, top.transpose() * doubled[0].1 * top);
        }
        let smoothed: Vec<_> = state.smooth(&recorded).map(Result::unwrap).collect();
        for (got, (mean, p)) in smoothed.iter().rev().zip(doubled) {
            assert_entries(*got.mean(), mean.fixed_rows::<3>(3).into());
            assert_entries(got.covariance().matrix(), p.fixed_view::<3, 3>(3, 3).into());
        }
        assert_eq!((smoothed[0], window.oldest(&state)), (state, Ok(smoothed[2])));
    });
}

#[test]
fn a_window_can_be_static() {
    static WINDOW: Mutex<FixedLag<1, 3, f32>> = Mutex::new(FixedLag::new());
    let mut state = gaussian(vector![1.0], matrix![1.0]);
    let (f, q, mut window) = (matrix![2.0], covariance(matrix![1.0]), WINDOW.lock().unwrap());
    window.push(state.advance_recorded(&Motion::extended(&f, vector![7.0], &q)).unwrap());
    assert_moments(&window.oldest(&state).unwrap(), (vector![1.0], matrix![1.0]));
    window.clear();
    assert_eq!(window.oldest(&state), Ok(state));
}
