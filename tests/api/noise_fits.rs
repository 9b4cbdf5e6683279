//! Q and R from a log.

use condgauss::nalgebra::{self, SMatrix, convert, matrix, vector};
use condgauss::{Covariance, Error, Measurement, Motion, NoiseFit, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    three_rounds_agree_with_pykalman,
    no_round_lowers_the_likelihood_whatever_is_missing,
    half_a_reading_is_filled_in_by_regression,
    inputs_and_shifts_of_the_mean_are_no_noise,
    a_variance_that_starts_at_zero_stays_there,
);

type Noises<T> = (Covariance<2, T>, Covariance<2, T>);

/// The log-likelihood under these noises, and the new fits. With a `push`, the state has that input at each step,
/// and then the origin moves back by as much.
fn round<T: Real>(
    (f, h): (Matrix<2, 2>, Matrix<2, 2>),
    (q, r): &Noises<T>,
    readings: &[[Option<f64>; 2]],
    push: f64,
) -> (f64, [NoiseFit<2, T>; 2]) {
    let (f, h, push): (SMatrix<T, 2, 2>, _, _) =
        (narrow(f), narrow(h), narrow(Vector::repeat(push)));
    let (mut state, mut steps, mut likelihood) =
        (gaussian(Vector::zeros(), Matrix::identity()), Vec::new(), 0.0);
    for z in readings {
        steps.push(
            state.advance_recorded(&Motion::extended(&f, f * state.mean() + push, q)).unwrap(),
        );
        state.set_mean(state.mean() - push).unwrap();
        let reading = Measurement::linear(&h, narrow(z.map(|z| z.unwrap_or(f64::NAN)).into()), r);
        likelihood +=
            wide(state.update(&reading.mask(z.map(|z| z.is_some()))).unwrap().ln_likelihood());
    }
    let [mut new_q, mut new_r] = [NoiseFit::new(); 2];
    for ((step, z), smoothed) in
        steps.iter().zip(readings).rev().zip(state.smooth(&steps).map(Result::unwrap))
    {
        new_q.push_step(&smoothed, step, &f).unwrap();
        new_r.push_reading(&smoothed, &h, z.map(|z| z.map(convert)), r).unwrap();
    }
    (likelihood, [new_q, new_r])
}

fn after_three_rounds<T: Real>(push: f64) {
    let (case, one) = (outside_answers("noise"), covariance::<T, 2>(Matrix::identity()));
    let readings: Vec<_> = serde_json::from_value(case["readings"].clone()).unwrap();
    let (q, r) = (0..3).fold((one, one), |noises, _| {
        round((rows(&case["f"]), rows(&case["h"])), &noises, &readings, push)
            .1
            .map(|fit| fit.whole().unwrap())
            .into()
    });
    assert_covariance(q.matrix(), rows(&case["q"]), tolerance::<T>());
    assert_covariance(r.matrix(), rows(&case["r"]), tolerance::<T>());
}

fn three_rounds_agree_with_pykalman<T: Real>() {
    after_three_rounds::<T>(0.0);
}

fn inputs_and_shifts_of_the_mean_are_no_noise<T: Real>() {
    after_three_rounds::<T>(16.0);
}

fn no_round_lowers_the_likelihood_whatever_is_missing<T: Real>() {
    let readings =
        prop::collection::vec([(); 2].map(|()| prop::option::weighted(0.7, -5.0..5.0)), 20);
    for_some(
        20,
        (any_matrix::<2, 2>(), any_matrix(), readings, any::<bool>()),
        |(f, h, readings, is_whole)| {
            let (mut noises, mut last) = (
                (covariance(Matrix::identity()), covariance::<T, 2>(Matrix::identity())),
                f64::MIN,
            );
            for _ in 0..8 {
                let (likelihood, fits) = round((f / 3.0, h), &noises, &readings, 0.0);
                assert!(
                    likelihood >= last - tolerance::<T>() * likelihood.abs(),
                    "from {last} to {likelihood}"
                );
                let fitted =
                    fits.map(|fit| if is_whole { fit.whole() } else { fit.diagonal() }.unwrap());
                assert!(is_whole || fitted[1].matrix().m12 == T::zero());
                (noises, last) = (fitted.into(), likelihood);
            }
        },
    );
}

/// The noise that is seen is 3 ± 1, so its square is 10 on average. The other is half of it, ± √3.
fn half_a_reading_is_filled_in_by_regression<T: Real>() {
    let (state, r) =
        (gaussian::<T, 1>(vector![1.0], matrix![1.0]), covariance(matrix![4.0, 2.0; 2.0, 4.0]));
    let (mut fit, h) = (NoiseFit::new(), narrow(vector![f64::NAN, 1.0]));
    fit.push_reading(&state, &h, [None, None], &r).unwrap();
    assert_eq!(
        fit.push_reading(&state, &h, [Some(T::one()), None], &r),
        Err(Error::NotFinite { component: 0 })
    );
    assert_eq!(fit.whole(), Err(Error::TooFewSamples));
    fit.push_reading(&state, &h, [None, Some(convert(4.0))], &r).unwrap();
    assert_entries(fit.whole().unwrap().matrix(), matrix![5.5, 5.0; 5.0, 10.0]);
}

fn a_variance_that_starts_at_zero_stays_there<T: Real>() {
    let readings: Vec<_> = (0..30).map(|i| [0, 1].map(|j| Some(wave(i, j)))).collect();
    let (h, on_second) =
        (matrix![0.3, 0.7; 1.0, 0.0], covariance::<T, 2>(matrix![0.0, 0.0; 0.0, 0.3]));
    for f in
        [matrix![1.0, 0.1; 0.0, 1.0], matrix![1.0, 0.0; 0.3, 0.9], matrix![0.7, -0.4; 0.2, 0.5]]
    {
        let mut noises = (on_second, on_second);
        for _ in 0..3 {
            noises =
                round((f, h), &noises, &readings, 0.0).1.map(|fit| fit.whole().unwrap()).into();
            for noise in [noises.0, noises.1] {
                assert!(noise.variances().x == T::zero() && noise.rank() == 1, "{noise:?}");
            }
        }
    }
}
