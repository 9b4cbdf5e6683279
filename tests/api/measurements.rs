//! The models and options of `Measurement`.

use condgauss::nalgebra::{self, SVector, convert, matrix, vector};
use condgauss::{Covariance, Error, Gate, Measurement, Real, wrap_angle};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    the_gain_is_what_moves_the_mean,
    every_model_gives_the_textbook_update,
    half_a_reading,
    a_mask_is_the_smaller_reading,
    held_states_follow_the_joseph_form,
    a_gate_follows_the_degrees_of_freedom,
    a_gate_rejects_the_impossible,
    headings_meet_across_the_wrap,
    an_exact_residual_keeps_its_digits,
    bad_options_are_refused,
);

fn any_reading<const M: usize>() -> impl Strategy<Value = (Matrix<M, 4>, Vector<M>, Matrix<M, M>)> {
    (any_matrix(), any_matrix(), any_covariance())
}

fn every_model_gives_the_textbook_update<T: Real>() {
    for_all((any_moments(), any_reading::<2>()), |(prior, (_, z, r))| {
        let h = matrix![0.0, 0.0, 0.0, 1.0; 0.0, 1.0, 0.0, 0.0];
        let (expected, nis) = joseph(prior, (h, z, r), Vector::repeat(1.0));
        let residual = z - h * prior.0;
        let (h, z, r) = (narrow::<T, 2, 4>(h), narrow(z), covariance(r));
        let function = |x: &SVector<T, 4>| h * x;
        for measurement in [
            Measurement::components([3, 1], z, &r),
            Measurement::extended(&h, narrow(residual), &r),
            Measurement::sigma_points(&function, z, &r),
            Measurement::linear(&h, z, &r).difference(&|a, b| a - b),
        ] {
            let mut state = gaussian(prior.0, prior.1);
            let trial = state.innovation(&measurement).unwrap();
            let report = state.update(&measurement).unwrap();
            assert_moments(&state, expected);
            assert_close(report.nis(), nis);
            assert_entries(*report.residual(), residual);
            assert!(report.is_accepted() && trial.is_accepted() && trial.nis() == report.nis());
        }
    });
}

fn half_a_reading<T: Real>() {
    let mut state = gaussian::<T, 2>(Vector::zeros(), matrix![2.0, 1.0; 1.0, 2.0]);
    let (z, r) = (narrow(vector![3.0, f64::NAN]), covariance(Matrix::identity()));
    let (before, reading) = (state, Measurement::components([0, 1], z, &r));
    let nothing = state.update(&reading.mask([false, false])).unwrap();
    assert_eq!((state, nothing.degrees_of_freedom(), wide(nothing.nis())), (before, 0, 0.0));
    state.update(&reading.mask([true, false])).unwrap();
    assert_moments(&state, (vector![2.0, 1.0], matrix![2.0, 1.0; 1.0, 5.0] / 3.0));
}

/// R is correlated, and of full rank or rank 1.
fn a_mask_is_the_smaller_reading<T: Real>() {
    for_all(
        (any_moments(), any_reading::<3>(), any_matrix::<3, 1>()),
        |(prior, (h, z, full), g)| {
            let h = h + Matrix::<3, 4>::identity() * 5.0;
            for r in [full, g * g.transpose()] {
                let pick = matrix![1.0, 0.0, 0.0; 0.0, 0.0, 1.0];
                let mut expected = gaussian::<T, 4>(prior.0, prior.1);
                let smaller =
                    update(&mut expected, pick * h, pick * z, pick * r * pick.transpose());
                let smaller = smaller.unwrap();

                let (mut h, mut z, r) = (h, z, covariance(r));
                (h[(1, 2)], z[1]) = (f64::NAN, f64::INFINITY);
                let (h, z) = (narrow::<T, 3, 4>(h), narrow(z));
                let function = |x: &SVector<T, 4>| h * x;
                for reading in
                    [Measurement::linear(&h, z, &r), Measurement::sigma_points(&function, z, &r)]
                {
                    let mut state = gaussian(prior.0, prior.1);
                    let report = state.update(&reading.mask([true, false, true])).unwrap();
                    assert_entries(*state.mean(), moments(&expected).0);
                    assert_entries(state.covariance().matrix(), moments(&expected).1);
                    assert_eq!(state.covariance().rank(), expected.covariance().rank());
                    assert_close(report.ln_likelihood(), wide(smaller.ln_likelihood()));
                    assert_entries(
                        report.variances(),
                        pick.transpose() * smaller.variances().map(wide),
                    );
                    assert_eq!(report.degrees_of_freedom(), 2);
                }
            }
        },
    );
}

fn held_states_follow_the_joseph_form<T: Real>() {
    for_all((any_moments(), any_reading::<2>()), |(prior, (h, z, noisy))| {
        let h = h + Matrix::<2, 4>::identity() * 5.0;
        for r in [noisy, Matrix::zeros()] {
            let (expected, _) = joseph(prior, (h, z, r), vector![1.0, 0.0, 1.0, 0.0]);
            let (mut state, h, r) = (gaussian::<T, 4>(prior.0, prior.1), narrow(h), covariance(r));
            let before = *state.mean();
            state.update(&Measurement::linear(&h, narrow(z), &r).holding(&[3, 1])).unwrap();
            assert_entries(*state.mean(), expected.0);
            assert_entries(state.covariance().matrix(), expected.1);
            assert_eq!((state.mean()[1], state.mean()[3]), (before[1], before[3]));
        }
    });
}

fn a_gate_follows_the_degrees_of_freedom<T: Real>() {
    let prior = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * 0.5);
    let r = covariance(Matrix::identity() * 0.5);
    assert_eq!(Gate::<2, T>::threshold(T::pi()), Gate::thresholds([T::pi(); 2]));
    // The 95 % limits are 3.84 and 5.99.
    for gate in [
        Gate::probability(convert(0.95)),
        Gate::thresholds([3.841_458_821, 5.991_464_547].map(convert)),
    ] {
        let gate = gate.unwrap();
        assert!((wide(gate.limit(1)) - 3.841_458_821).abs() < 1e-5);
        for (nis, second, accepted) in
            [(3.8, false, true), (3.9, false, false), (5.9, true, true), (6.1, true, false)]
        {
            let z = narrow(vector![f64::sqrt(nis), 0.0]);
            let reading = Measurement::components([0, 1], z, &r).mask([true, second]).gate(&gate);
            for reading in [reading, reading.holding(&[1])] {
                let mut state = prior;
                let report = state.update(&reading).unwrap();
                assert_close(report.nis(), nis);
                assert_eq!((report.is_accepted(), state != prior), (accepted, accepted));
                assert_eq!(prior.innovation(&reading).unwrap().is_accepted(), accepted);
            }
        }
    }
}

fn a_gate_rejects_the_impossible<T: Real>() {
    let prior = gaussian::<T, 2>(Vector::zeros(), matrix![1.0, 0.0; 0.0, 0.0]);
    let gate = Gate::probability(convert(0.99)).unwrap();
    let infinite = f64::INFINITY;
    for (index, z, r, nis) in
        [(0, largest::<T>(), 1.0, infinite), (1, 1.0, 0.0, infinite), (0, 4.0, 0.0, 16.0)]
    {
        let (mut state, r) = (prior, covariance(matrix![r]));
        let reading = Measurement::components([index], narrow(vector![z]), &r);
        let report = state.update(&reading.gate(&gate)).unwrap();
        assert_eq!((report.is_accepted(), wide(report.nis()), state), (false, nis, prior));
        assert_eq!(wide(state.innovation(&reading).unwrap().nis()), nis);
        assert_eq!(state.update(&reading).is_err(), nis == infinite);
    }
}

fn headings_meet_across_the_wrap<T: Real>() {
    let (z, r) = (narrow::<T, 1, 1>(vector![-3.0]), covariance(matrix![0.01]));
    let (prior, one) = (gaussian(vector![3.1], matrix![0.01]), narrow(matrix![1.0]));
    let turn = |a: &SVector<T, 1>, b: &SVector<T, 1>| (a - b).map(wrap_angle);
    for reading in [
        Measurement::extended(&one, turn(&z, prior.mean()), &r),
        Measurement::components([0], z, &r).difference(&turn),
        Measurement::sigma_points(&|x: &SVector<T, 1>| x.map(wrap_angle), z, &r).difference(&turn),
    ] {
        let mut state = prior;
        state.update(&reading).unwrap();
        assert!((wide(wrap_angle(state.mean()[0])) + 3.091_593).abs() < 2e-6);
        assert_moments(&state, (vector![0.05 + std::f64::consts::PI], matrix![0.005]));
    }
    assert_eq!((wrap_angle(-T::pi()), wrap_angle(T::pi())), (T::pi(), T::pi()));
    assert_close(wrap_angle::<T>(convert(-100.0)), 32.0 * std::f64::consts::PI - 100.0);
    assert!(wide(wrap_angle::<T>(convert(f64::INFINITY))).is_nan());
}

fn an_exact_residual_keeps_its_digits<T: Real>() {
    let mut state =
        gaussian::<T, 2>(vector![1.0 / epsilon::<T>(), 0.0], matrix![1.0, 1.0; 1.0, 2.0]);
    let (h, r) = (narrow(matrix![1.0, 0.0]), Covariance::zero());
    state.update(&Measurement::extended(&h, narrow(vector![0.3]), &r)).unwrap();
    assert_close(state.mean()[1], 0.3);
    assert_entries(state.covariance().matrix(), matrix![0.0, 0.0; 0.0, 1.0]);
}

fn bad_options_are_refused<T: Real>() {
    let prior = gaussian::<T, 2>(Vector::zeros(), Matrix::identity());
    let (z, r) = (narrow(vector![1.0, 1.0]), covariance(Matrix::identity()));
    let (nan, bad_h) = (narrow(vector![1.0, f64::NAN]), narrow(matrix![1.0, 0.0; f64::NAN, 0.0]));
    let not_finite = Error::NotFinite { component: 1 };
    for (reading, error) in [
        (Measurement::components([0, 2], z, &r), Error::IndexOutOfRange { index: 2 }),
        (Measurement::components([1, 1], z, &r), Error::RepeatedIndex { index: 1 }),
        (Measurement::components([0, 1], z, &r).holding(&[5]), Error::IndexOutOfRange { index: 5 }),
        (Measurement::components([0, 1], nan, &r).difference(&|_, _| z), not_finite),
        (Measurement::extended(&bad_h, z, &r), not_finite),
        (
            Measurement::sigma_points(&|x: &SVector<T, 2>| vector![x.x, x.y.sqrt()], z, &r),
            not_finite,
        ),
    ] {
        let mut state = prior;
        assert_eq!((state.update(&reading).err(), state), (Some(error), prior));
    }
    for bad in [-1.0, f64::NAN] {
        assert_eq!(Gate::<2, T>::threshold(convert(bad)), Err(Error::InvalidThreshold));
        assert_eq!(Gate::<2, T>::probability(convert(bad)), Err(Error::InvalidProbability));
    }
}

/// With or without an exact row, which takes the other way.
fn the_gain_is_what_moves_the_mean<T: Real>() {
    let reading = (any_matrix::<3, 4>(), any_matrix::<3, 1>(), any_covariance::<3>());
    for_all(
        (any_moments::<4>(), reading, any::<[bool; 5]>()),
        |((mean, p), (mut h, z, mut r), options)| {
            let [is_present, is_exact, is_held, is_robust, is_gated] = options;
            if is_exact {
                r.row_mut(0).fill(0.0);
                r.column_mut(0).fill(0.0);
                h.m11 += 3.0;
            }
            let (prior, h, r) = (gaussian::<T, 4>(mean, p), narrow(h), covariance(r));
            let limit = Gate::thresholds([convert(3.0); 3]).unwrap();
            let mut reading = Measurement::linear(&h, narrow(z), &r).mask([true, is_present, true]);
            reading = reading.holding(if is_held { &[2] } else { &[] });
            reading = if is_robust { reading.robust(&limit) } else { reading };
            reading = if is_gated { reading.gate(&limit) } else { reading };
            let (gain, mut state) = (prior.gain(&reading).unwrap().map(wide), prior);
            let residual = state.update(&reading).unwrap().residual().map(wide);
            assert_entries(state.mean() - prior.mean(), gain * residual);
            assert!(is_present || gain.column(1).amax() == 0.0);
        },
    );
}
