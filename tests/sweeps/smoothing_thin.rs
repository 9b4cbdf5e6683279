//! Smoothing over hundreds of steps in which a direction grows thin, and the gain would amplify rounding.

use condgauss::nalgebra::{Matrix2, Vector2, convert, matrix, vector};
use condgauss::{Covariance, Gaussian, Measurement, Motion, Real};
use proptest::prelude::*;

use crate::support::fractions::{Step, smoothed};
use crate::support::*;

/// Two temperatures cool without noise, so the first state is a plain regression on the readings.
fn cooling<T: Real>(readings: bool, tolerance: f64) {
    let f = matrix![0.75, 0.125; 0.125, 0.75];
    let mut state = Gaussian::<2, T>::new(Vector2::zeros(), Matrix2::identity()).unwrap();
    let (mut h, mut precision, mut sum) =
        (matrix![1.0, 0.0], Matrix2::identity(), Vector2::zeros());
    let mut steps = vec![];
    for t in 0..150 {
        steps.push(
            state.advance_recorded(&Motion::linear(&f.map(convert), &Covariance::zero())).unwrap(),
        );
        h *= f;
        if readings {
            let z = f64::from(((h * vector![1.5, -0.5]).x + 0.125 * f64::from(t).sin()) as f32);
            state
                .update(&Measurement::components(
                    [0],
                    vector![convert(z)],
                    &variance(convert(1.0 / 64.0)),
                ))
                .unwrap();
            (precision, sum) =
                (precision + h.transpose() * h * 64.0, sum + h.transpose() * z * 64.0);
        }
    }
    let (first, right) =
        (state.smooth(&steps).last().unwrap().unwrap(), precision.try_inverse().unwrap());
    for i in 0..2 {
        near(first.mean()[i], (right * sum)[i], tolerance * right[(i, i)].sqrt());
        near(first.covariance().variances()[i], right[(i, i)], tolerance * right[(i, i)]);
    }
}

#[test]
fn without_readings() {
    cooling::<f64>(false, 1e-6);
    cooling::<f32>(false, 1e-2);
}

#[test]
fn with_readings() {
    cooling::<f64>(true, 1e-6);
    cooling::<f32>(true, 1e-2);
}

/// A moving average of white noise, read exactly. The value is from 200-digit arithmetic.
fn moving_average<T: Real>(tolerance: f64) {
    let f = matrix![0.0, 1.0; 0.0, 0.0].map(convert);
    let q = Covariance::from_factor(vector![1.0, 0.4].map(convert)).unwrap();
    let mut state = Gaussian::<2, T>::new(Vector2::zeros(), Matrix2::identity()).unwrap();
    let mut steps = vec![];
    for t in 0..100 {
        steps.push(state.advance_recorded(&Motion::linear(&f, &q)).unwrap());
        state
            .update(&Measurement::components(
                [0],
                vector![convert(f64::from(t).sin())],
                &Covariance::zero(),
            ))
            .unwrap();
    }
    near(state.smooth(&steps).last().unwrap().unwrap().mean()[1], -0.114887368126753, tolerance);
}

#[test]
fn exact_readings() {
    moving_average::<f64>(1e-6);
    moving_average::<f32>(1e-2);
}

const STEPS: usize = 200;
/// The states that are compared.
const EVERY: usize = 20;

/// x₀ ~ N(0, I), x ← F x + g·noise, and z = h x + noise of variance r.
#[derive(Debug)]
struct Problem<const N: usize> {
    f: Matrix<N, N>,
    g: Vector<N>,
    h: Matrix<1, N>,
    r: f64,
    readings: Vec<f64>,
}

/// F is stable. Without process noise the readings are noisy, and with it they are exact or noisy. All
/// numbers are short binary fractions, which either type holds exactly.
fn any_problem<const N: usize>() -> impl Strategy<Value = Problem<N>> {
    let quarters = |count, most: i32| {
        prop::collection::vec((-most..=most).prop_map(|n| f64::from(n) / 4.0), count)
    };
    let kind = prop::sample::select(&[(0.0, 0.25), (1.0, 0.25), (1.0, 0.0)]);
    let draws = (quarters(N, 6), quarters(STEPS, 6), quarters(STEPS, 6));
    (quarters(N * N, 3), quarters(N, 4), quarters(N, 4), kind, draws)
        .prop_map(|(f, g, h, (noise, r), (start, pushes, errors))| {
            let (f, h) = (Matrix::<N, N>::from_iterator(f), Matrix::<1, N>::from_iterator(h));
            let (g, mut x) = (Vector::from_iterator(g) * noise, Vector::from_iterator(start));
            let read = |(push, error): (f64, f64)| {
                x = f * x + g * push;
                (((h * x).x + error * f64::sqrt(r)) * 64.0).round() / 64.0
            };
            Problem { f, g, h, r, readings: pushes.into_iter().zip(errors).map(read).collect() }
        })
        .prop_filter(
            "F is stable, and any exact reading is possible",
            |Problem { f, g, h, r, .. }: &Problem<N>| {
                let settled: Matrix<N, N> = (0..6).fold(*f, |power, _| power * power);
                settled.amax() < 0.1 && (*r > 0.0 || (h * g).x.abs() >= 0.25)
            },
        )
}

impl<const N: usize> Problem<N> {
    fn exactly(&self) -> Vec<(Vector<N>, Matrix<N, N>)> {
        let Self { f, g, h, r, .. } = *self;
        let steps = self.readings.iter().map(|&z| Step { f, g, h, r, z });
        smoothed(Matrix::identity(), steps, EVERY)
    }

    /// Half the digits of the filtered standard deviations, or of the means where those are larger.
    fn assert_smooths_to<T: Real>(&self, right: &[(Vector<N>, Matrix<N, N>)]) {
        let (f, h) = (narrow::<T, N, N>(self.f), narrow(self.h));
        let (q, r) = (Covariance::from_factor(narrow(self.g)).unwrap(), variance(convert(self.r)));
        let (mut state, mut steps) =
            (gaussian::<T, N>(Vector::zeros(), Matrix::identity()), vec![]);
        for &z in &self.readings {
            steps.push(state.advance_recorded(&Motion::linear(&f, &q)).unwrap());
            state.update(&Measurement::linear(&h, vector![convert(z)], &r)).unwrap();
        }
        let smoothed: Vec<_> = state.smooth(&steps).map(Result::unwrap).collect();
        for (t, (got, (mean, p))) in smoothed.iter().rev().step_by(EVERY).zip(right).enumerate() {
            let (step, (got_mean, got_p)) = (&steps[t * EVERY], moments(got));
            let sd = (wide(step.cov11().trace()) + wide(step.cov22().trace())).sqrt() + 1e-15;
            let size = sd + mean.amax() + step.mean1().map(wide).amax();
            let error = ((got_mean - mean).amax() / size).max((got_p - p).amax() / (sd * sd));
            assert!(error <= 100.0 * epsilon::<T>().sqrt(), "{error} at step {}", t * EVERY);
        }
    }
}

fn agrees_with_exact_fractions<const N: usize>(cases: u32) {
    for_some(cases, any_problem::<N>(), |problem| {
        let right = problem.exactly();
        problem.assert_smooths_to::<f32>(&right);
        problem.assert_smooths_to::<f64>(&right);
    });
}

#[test]
fn two_states_agree_with_exact_fractions() {
    agrees_with_exact_fractions::<2>(24);
}

#[test]
fn three_states_agree_with_exact_fractions() {
    agrees_with_exact_fractions::<3>(9);
}
