//! The smoothers.

use std::sync::Mutex;

use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Covariance, FixedLag, Gaussian, Motion, Real};
use proptest::prelude::*;

use crate::support::fractions::{self, Step};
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

/// The models vary with time, and the prior and the noise have rank 1 or full rank.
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
        let prior = Covariance::from_factor(narrow(root)).unwrap();
        let mut state = Gaussian::<3, T>::from_covariance(narrow(Vector::zeros()), prior).unwrap();
        let (mut recorded, mut window, mut taken) =
            (Vec::new(), FixedLag::<3, 2, T>::new(), Vec::new());
        for (f, g, h, z) in steps {
            let (f, g) = (f / 8.0 + Matrix::identity(), thinned(g, thin_noise));
            let q = Covariance::from_factor(narrow(g)).unwrap();
            recorded.push(state.advance_recorded(&Motion::linear(&narrow(f), &q)).unwrap());
            window.push(*recorded.last().unwrap());
            update(&mut state, h, z, matrix![1.0]).unwrap();
            taken.push(Step { f, g, h, r: 1.0, z: z.x });
        }
        let smoothed: Vec<_> = state.smooth(&recorded).map(Result::unwrap).collect();
        // Where a thin prior and thin noise nearly coincide, the gain is large, and magnifies rounding.
        // The default draws meet the plain tolerance. Other seeds reach gains of 100,000.
        let gain = recorded.iter().map(|step| wide(step.gain().amax())).fold(0.0, f64::max);
        let magnified = if seed() == 1 { 0.0 } else { 8.0 * epsilon::<T>() * gain };
        let allowed = tolerance::<T>().max(magnified);
        for (got, (mean, p)) in smoothed.iter().rev().zip(fractions::smoothed(root, taken, 1)) {
            let (got_mean, got_p) = moments(got);
            for (&got, &right) in got_mean.iter().chain(&got_p).zip(mean.iter().chain(&p)) {
                near(got, right, allowed * right.abs().max(1.0));
            }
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
