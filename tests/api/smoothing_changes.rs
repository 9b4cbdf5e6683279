//! Smoothing across a change that is neither a recorded step nor an update.

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Error, FixedLag, Gaussian, Measurement, Motion, Real, wrap_angle};

use crate::support::*;

in_both_types!(an_error_state_smooths_like_the_whole_state, a_missing_step_is_named);

/// The first state, given one step, one reading and then `change`.
fn after(change: impl Fn(&mut Gaussian<1>)) -> Result<Gaussian<1>, Error> {
    let (mut state, noise) = (independent([3.1], [1.0]), variance(0.01));
    let steps = [state.advance_recorded(&Motion::linear(&matrix![1.0], &noise)).unwrap()];
    state.update(&Measurement::components([0], vector![3.2], &noise)).unwrap();
    change(&mut state);
    state.smooth(&steps).last().unwrap()
}

#[test]
fn set_mean() {
    for first in [
        after(|state| state.set_mean(vector![0.0]).unwrap()),
        after(|state| state.set_mean(state.mean().map(wrap_angle)).unwrap()),
    ] {
        near(first.unwrap().mean().x, 3.1 + 0.1 / 1.02, 1e-9);
        near(first.unwrap().covariance().variances().x, 0.02 / 1.02, 1e-9);
    }
}

#[test]
fn reinitialise() {
    let first = after(|state| state.reinitialise([0], &independent([50.0], [4.0])).unwrap());
    assert_eq!(first, Err(Error::UnrecordedChange));
}

#[test]
fn reset() {
    assert_eq!(after(|state| state.reset(&matrix![2.0]).unwrap()), Err(Error::UnrecordedChange));
}

#[test]
fn cap_variance() {
    let first = after(|state| assert!(state.cap_variance(0, 0.001).unwrap()));
    assert_eq!(first, Err(Error::UnrecordedChange));
    assert_eq!(after(|state| assert!(!state.cap_variance(0, 9.0).unwrap())), after(|_| ()));
}

#[test]
fn unrecorded_step() {
    let first = after(|state| state.predict(&matrix![2.0], &variance(0.01)).unwrap());
    assert_eq!(first, Err(Error::UnrecordedChange));
}

/// One filter moves its mean into a nominal state after each reading, and the other keeps it.
fn an_error_state_smooths_like_the_whole_state<T: Real>() {
    let model = (any_matrix::<3, 3>(), any_covariance::<3>(), any_matrix::<1, 3>());
    for_all(
        (any_moments::<3>(), model, any_matrix::<5, 1>()),
        |((mean, p), (f, q, h), readings)| {
            let (f, q) = (Matrix::identity() + f / 8.0, covariance::<T, 3>(q));
            let (mut whole, mut error) = (gaussian::<T, 3>(mean, p), gaussian(Vector::zeros(), p));
            let (mut nominal, mut nominals, mut steps) = (mean, vec![], [vec![], vec![]]);
            for z in readings.iter().map(|&z| vector![z]) {
                nominals.push(nominal);
                nominal = f * nominal;
                for (state, steps) in [&mut whole, &mut error].into_iter().zip(&mut steps) {
                    steps.push(state.advance_recorded(&Motion::linear(&narrow(f), &q)).unwrap());
                }
                update(&mut whole, h, z, matrix![1.0]).unwrap();
                update(&mut error, h, z - h * nominal, matrix![1.0]).unwrap();
                nominal += moments(&error).0;
                error.set_mean(narrow(Vector::zeros())).unwrap();
            }
            let smoothed = whole.smooth(&steps[0]).zip(error.smooth(&steps[1])).skip(1);
            for ((whole, error), nominal) in smoothed.zip(nominals.iter().rev()) {
                let (mean, p) = moments(&whole.unwrap());
                assert_moments(&error.unwrap(), (mean - nominal, p));
            }
        },
    );
}

/// The states after the gap are still given.
fn a_missing_step_is_named<T: Real>() {
    let mut state = gaussian::<T, 2>(vector![1.0, 2.0], Matrix::identity());
    let (f, q) = (narrow(matrix![1.0, 0.5; 0.0, 1.0]), Covariance::zero());
    let mut window = FixedLag::<2, 4, T>::new();
    for t in 0..5 {
        let step = state.advance_recorded(&Motion::linear(&f, &q)).unwrap();
        if t != 2 {
            window.push(step);
        }
    }
    let errors: Vec<_> = state.smooth(window.steps()).map(Result::err).collect();
    assert_eq!(errors, [None, None, None, Some(Error::UnrecordedChange)]);
    assert_eq!(window.oldest(&state), Err(Error::UnrecordedChange));
}
