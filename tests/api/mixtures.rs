//! Mixtures, and the interacting multiple model filter.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement, Mixture, Real, constant_velocity};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::support::*;

in_both_types!(
    the_density_and_the_collapse_are_the_textbook_ones,
    singular_modes_keep_their_constraints,
    the_switching_filter_agrees_with_filterpy,
    a_mode_whose_weight_underflows_can_come_back,
    what_is_refused_changes_nothing,
    two_modes_beat_either_alone,
    a_robust_spike_does_not_decide_a_mixture,
    a_gate_judges_for_the_whole_mixture,
    a_mode_that_masks_the_reading_does_not_kill_the_others,
    modes_with_different_masks_compare_what_they_share,
    the_way_through_a_faint_mode,
);

/// The log-likelihood of a reading that the mixture has taken.
fn taken<const M: usize, T: Real>(report: condgauss::Innovation<M, T>) -> Option<T> {
    report.is_accepted().then(|| report.ln_likelihood())
}

fn the_density_and_the_collapse_are_the_textbook_ones<T: Real>() {
    for_all(
        ([(); 3].map(|()| any_moments::<3>()), any_matrix::<3, 1>(), any_matrix::<3, 1>()),
        |(modes, weights, x)| {
            let weights = weights.abs() + Vector::y() * 0.01;
            let mixture = Mixture::new(
                modes.map(|(mean, p)| gaussian::<T, 3>(mean, p)),
                narrow(weights).into(),
            )
            .unwrap();
            let terms = || modes.iter().zip(weights.iter().map(|weight| weight / weights.sum()));
            let mean: Vector<3> = terms().map(|((mean, _), w)| mean * w).sum();
            let p = terms()
                .map(|((own, p), w)| (p + (own - mean) * (own - mean).transpose()) * w)
                .sum();
            assert_moments(&mixture.collapse().unwrap(), (mean, p));
            let density = |((mean, p), w): (&(Vector<3>, Matrix<3, 3>), f64)| {
                let square = (x - mean).dot(&(p.try_inverse().unwrap() * (x - mean)));
                w * (-square / 2.0).exp() / (p * std::f64::consts::TAU).determinant().sqrt()
            };
            assert_close(mixture.ln_pdf(&narrow(x)), terms().map(density).sum::<f64>().ln());
            assert!(mixture.ln_pdf(&narrow(Vector::repeat(1e3))).is_finite());
        },
    );
}

fn singular_modes_keep_their_constraints<T: Real>() {
    let on_line = |x: f64, variance: f64| {
        gaussian::<T, 2>(vector![x, 2.0 * x], matrix![1.0, 2.0; 2.0, 4.0] * variance)
    };
    let mut mixture = Mixture::new([on_line(0.1, 0.0), on_line(0.7, 0.3)], [T::one(); 2]).unwrap();
    let whole = mixture.collapse().unwrap();
    assert_moments(&whole, moments(&on_line(0.4, 0.24)));
    assert_eq!(whole.covariance().rank(), 1);
    // The point has half of all the probability, and the line none off itself.
    let at = |x: f64, y: f64| wide(mixture.pdf(&narrow(vector![x, y])));
    assert!((at(0.1, 0.2) - 0.5).abs() < 1e-6 && at(1.0, 0.0) == 0.0 && at(f64::NAN, 0.0).is_nan());

    let exact = Covariance::zero();
    for (z, weights) in [(0.1, [1.0, 0.0]), (0.2, [0.0, 1.0])] {
        let mut copy = mixture;
        copy.update(&Measurement::components([0], narrow(vector![z]), &exact))
            .map(taken)
            .unwrap()
            .unwrap();
        assert_eq!(copy.weights().map(wide), weights);
    }
    let off = mixture.update(&Measurement::components(
        [0, 1],
        narrow(vector![1.0, 0.0]),
        &Covariance::zero(),
    ));
    assert!(matches!(off, Err(Error::OutsideSupport { .. })));
}

fn the_switching_filter_agrees_with_filterpy<T: Real>() {
    let (case, start) =
        (outside_answers("switching"), gaussian::<T, 2>(Vector::zeros(), Matrix::identity()));
    let mut mixture = Mixture::new([start; 3], [2.0, 1.0, 1.0].map(convert)).unwrap();
    let predict = |k: usize, mode: &mut Gaussian<2, T>| {
        mode.predict(
            &narrow(rows(&case["models"][k]["f"])),
            &covariance(rows(&case["models"][k]["q"])),
        )
    };
    for step in case["steps"].as_array().unwrap() {
        mixture.advance(&narrow(rows(&case["transition"])), predict).unwrap();
        let (z, before) = (narrow(vector![step["z"].as_f64().unwrap()]), mixture);
        let likelihood = mixture
            .update(&Measurement::components([0], z, &variance(T::one())))
            .map(taken)
            .unwrap()
            .unwrap();
        assert_moments(&mixture.collapse().unwrap(), (rows(&step["mean"]), rows(&step["p"])));
        (0..3)
            .for_each(|k| assert_close(mixture.weights()[k], step["weights"][k].as_f64().unwrap()));

        let foreseen = before.modes().map(|mode| {
            gaussian(vector![wide(mode.mean().x)], matrix![moments(&mode).1.m11 + 1.0])
        });
        assert_close(
            likelihood,
            wide(Mixture::new(foreseen, *before.weights()).unwrap().ln_pdf(&z)),
        );
    }
}

fn a_mode_whose_weight_underflows_can_come_back<T: Real>() {
    let mut bank = Mixture::new(
        [0.0, 100.0].map(|x| gaussian::<T, 1>(vector![x], matrix![0.0])),
        [T::one(); 2],
    )
    .unwrap();
    for (z, second) in [(0.0, 0.0), (0.0, 0.0), (100.0, 0.0), (100.0, 0.5), (100.0, 1.0)] {
        bank.advance(&narrow(Matrix::identity()), |_, _| Ok(())).unwrap();
        bank.update(&Measurement::components([0], narrow(vector![z]), &variance(T::one())))
            .unwrap();
        near(bank.weights()[1], second, 1e4 * epsilon::<T>());
    }
}

fn what_is_refused_changes_nothing<T: Real>() {
    let modes = [0.0, 5.0].map(|x| gaussian::<T, 1>(vector![x], matrix![1.0]));
    for weights in [[0.0, 0.0], [-1.0, 2.0], [f64::NAN, 1.0], [f64::INFINITY, 1.0]] {
        assert_eq!(Mixture::new(modes, weights.map(convert)), Err(Error::InvalidWeights));
    }
    let (start, r) = (Mixture::new(modes, [T::one(); 2]).unwrap(), variance(T::one()));
    let mut mixture = start;
    // The first is transposed.
    for transition in [matrix![0.9, 0.3; 0.1, 0.7], matrix![1.5, -0.5; 0.0, 1.0]] {
        assert_eq!(mixture.advance(&narrow(transition), |_, _| Ok(())), Err(Error::InvalidWeights));
    }
    let failing =
        |k, mode: &mut Gaussian<1, T>| mode.predict(&narrow(matrix![[2.0, f64::NAN][k]]), &r);
    assert!(mixture.advance(&narrow(Matrix::repeat(0.5)), failing).is_err());
    let (gate, reading) = (Gate::thresholds([convert(9.0)]).unwrap(), |z| {
        Measurement::components([0], narrow(vector![z]), &r)
    });
    assert!(mixture.update_each(|k, mode| mode.update(&reading([1.0, f64::NAN][k]))).is_err());
    assert_eq!(mixture.update(&reading(20.0).gate(&gate)).map(taken), Ok(None));
    assert_eq!(mixture, start);
}

/// The target cruises for 40 steps, and then accelerates hard for 5.
fn two_modes_beat_either_alone<T: Real>() {
    let (mut rng, r) = (StdRng::seed_from_u64(seed()), variance(T::one()));
    let models =
        [1e-3, 2.0].map(|density| constant_velocity::<2, T>(T::one(), convert(density)).unwrap());
    let mut alone = [gaussian::<T, 2>(Vector::zeros(), Matrix::identity()); 2];
    let (mut both, mut truth, mut errors) =
        (Mixture::new(alone, [T::one(); 2]).unwrap(), vector![0.0, 0.0], [0.0; 3]);
    for step in 0..1800 {
        let push = if step % 45 < 40 { 0.0 } else { [1.5, -1.5, -1.5, 1.5][step / 45 % 4] };
        truth += vector![truth.y + push / 2.0, push];
        let reading = Measurement::components(
            [0],
            narrow(vector![truth.x + rng.sample::<f64, _>(StandardNormal)]),
            &r,
        );
        let predict =
            |k: usize, mode: &mut Gaussian<2, T>| mode.predict(&models[k].0, &models[k].1);
        both.advance(&narrow(matrix![0.97, 0.03; 0.15, 0.85]), predict)
            .and(both.update(&reading))
            .unwrap();
        (0..2).for_each(|k| _ = predict(k, &mut alone[k]).and(alone[k].update(&reading)).unwrap());
        for (error, state) in errors.iter_mut().zip([alone[0], alone[1], both.collapse().unwrap()])
        {
            *error += (moments(&state).0 - truth).norm_squared();
        }
    }
    println!("RMS errors {:.2?}", errors.map(|sum| (sum / 1800.0).sqrt()));
    assert!(errors[2] < 0.8 * errors[0].min(errors[1]));
}

fn bank<const K: usize, T: Real>(modes: [(f64, f64); K]) -> Mixture<K, 1, T> {
    Mixture::new(modes.map(|(mean, p)| gaussian(vector![mean], matrix![p])), [T::one(); K]).unwrap()
}

/// 40 readings say 0, and one spike is marked as an outlier by `robust`.
fn a_robust_spike_does_not_decide_a_mixture<T: Real>() {
    let (start, r) = (bank::<2, T>([(0.0, 0.01), (3.0, 0.01)]), variance(T::one()));
    let (mut bank, mut once, limit) = (start, start, Gate::thresholds([convert(9.0)]).unwrap());
    let reading = |z| Measurement::components([0], narrow(vector![z]), &r).robust(&limit);
    for step in 0..41 {
        bank.update(&reading(if step == 20 { 500.0 } else { 0.0 })).map(taken).unwrap().unwrap();
    }
    assert!(wide(bank.weights()[0]) > 0.99, "{:?}", bank.weights());
    // Under S/w, the density of an outlier falls only as one over its distance.
    once.update(&reading(500.0)).map(taken).unwrap().unwrap();
    assert_close(once.weights()[0], 497.0 / 997.0);
}

/// The reading is just beyond the narrow mode's gate, and yet that mode is by far the likelier.
fn a_gate_judges_for_the_whole_mixture<T: Real>() {
    let (start, r) = (bank::<2, T>([(0.0, 1.0), (0.0, 1e7)]), variance(T::one()));
    let (gate, reading) = (
        Gate::thresholds([convert(9.0)]).unwrap(),
        Measurement::components([0], narrow(vector![4.4]), &r),
    );
    let [mut gated, mut open, mut each] = [start; 3];
    assert_eq!(gated.update(&reading.gate(&gate)).map(taken), open.update(&reading).map(taken));
    assert!(gated == open && wide(gated.weights()[0]) > 0.9);
    assert_moments(&gated.modes()[0], (vector![2.2], matrix![0.5]));
    assert_eq!(
        (each.update_each(|_, mode| mode.update(&reading.gate(&gate))).map(taken), each),
        (Ok(None), start)
    );
}

/// The last mode stands for a failed sensor, and masks it. So the reading cannot tell for it or against it.
fn a_mode_that_masks_the_reading_does_not_kill_the_others<T: Real>() {
    for unit in [1e-4, 1.0, 1e4] {
        let mut bank = bank::<3, T>([(0.0, 0.0), (unit, 0.0), (3.0, 0.01)]);
        let r = variance(convert(unit * unit));
        let reading = Measurement::components([0], narrow(vector![0.0]), &r);
        bank.update_each(|k, mode| mode.update(&reading.mask([k < 2])))
            .map(taken)
            .unwrap()
            .unwrap();
        let first = 2.0 / 3.0 / (1.0 + (-0.5_f64).exp());
        assert_entries((*bank.weights()).into(), vector![first, 2.0 / 3.0 - first, 1.0 / 3.0]);
    }
}

fn modes_with_different_masks_compare_what_they_share<T: Real>() {
    let (start, h) = (bank::<2, T>([(0.0, 1.0), (2.0, 0.5)]), narrow(vector![1.0, 3.0]));
    let r = covariance(matrix![1.0, 0.5; 0.5, 2.0]);
    let (reading, [mut got, mut right]) =
        (Measurement::linear(&h, narrow(vector![0.3, 7.0]), &r), [start; 2]);
    let likelihood = got
        .update_each(|k, mode| mode.update(&reading.mask([true, k == 0])))
        .map(taken)
        .unwrap()
        .unwrap();
    assert_close(
        likelihood,
        wide(right.update(&reading.mask([true, false])).map(taken).unwrap().unwrap()),
    );
    assert_close(got.weights()[0], wide(right.weights()[0]));
}

/// Three phases in a row. The first reading makes the second phase very unlikely, and the next fits only the third.
fn the_way_through_a_faint_mode<T: Real>() {
    for level in [13.0, 15.0, 40.0] {
        let at = |k: usize| gaussian::<T, 1>(vector![[0.0, level, -2.0 * level][k]], matrix![0.0]);
        let mut x = Mixture::new([at(0); 3], [1.0, 0.0, 0.0].map(convert)).unwrap();
        for z in [0.0, -2.0 * level] {
            let enter = |k, mode: &mut _| {
                *mode = at(k);
                Ok(())
            };
            x.advance(&narrow(matrix![0.9, 0.1, 0.0; 0.0, 0.5, 0.5; 0.0, 0.0, 1.0]), enter)
                .unwrap();
            x.update(&Measurement::components([0], narrow(vector![z]), &variance(T::one())))
                .unwrap();
        }
        assert_close(x.weights()[2], 1.0);
    }
}
