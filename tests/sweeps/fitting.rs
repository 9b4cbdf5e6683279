//! `Gaussian::fit` and `Accumulator`.

use condgauss::nalgebra::{self, SVector, matrix, vector};
use condgauss::{Accumulator, Error, Gaussian, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    both_divisors,
    merging_is_fitting_all,
    bad_samples_spoil_nothing,
    samples_that_span_k_dimensions_give_rank_k,
    a_late_thin_direction_is_kept,
    a_few_last_digits_are_a_variance,
    many_draws_recover_their_gaussian,
);

fn accumulated<T: Real, const N: usize>(samples: &[SVector<T, N>]) -> Accumulator<N, T> {
    let mut accumulator = Accumulator::new();
    samples.iter().for_each(|sample| accumulator.push(sample).unwrap());
    accumulator
}

/// In `f64`, with divisor n.
fn two_pass<T: Real, const N: usize>(samples: &[SVector<T, N>]) -> (Vector<N>, Matrix<N, N>) {
    let (samples, n) = (samples.iter().map(|x| x.map(wide)), samples.len() as f64);
    let mean = samples.clone().sum::<Vector<N>>() / n;
    (mean, samples.map(|x| (x - mean) * (x - mean).transpose()).sum::<Matrix<N, N>>() / n)
}

fn both_divisors<T: Real>() {
    let three =
        accumulated::<T, 2>(&[[1.0, 2.0], [2.0, 0.0], [6.0, 1.0]].map(|x| narrow(x.into())));
    let (mean, scatter) = (vector![3.0, 1.0], matrix![14.0, -1.0; -1.0, 2.0]);
    assert_moments(&three.fit().unwrap(), (mean, scatter / 3.0));
    assert_moments(&three.fit_unbiased().unwrap(), (mean, scatter / 2.0));

    assert_eq!(Gaussian::<2, T>::fit([]), Err(Error::TooFewSamples));
    assert_eq!(accumulated::<T, 2>(&[narrow(mean)]).fit_unbiased(), Err(Error::TooFewSamples));
}

fn merging_is_fitting_all<T: Real>() {
    for_all((prop::collection::vec(any_matrix::<3, 1>(), 12), 0..=12usize), |(samples, cut)| {
        let samples: Vec<SVector<T, 3>> = samples.into_iter().map(narrow).collect();
        let mut merged = accumulated(&samples[..cut]);
        merged.merge(&accumulated(&samples[cut..])).unwrap();
        assert_eq!(merged.count(), 12);
        assert_moments(&merged.fit().unwrap(), two_pass(&samples));
    });
}

fn bad_samples_spoil_nothing<T: Real>() {
    let good = [vector![1.0, 2.0], vector![2.0, 0.0], vector![6.0, 1.0]].map(narrow::<T, 2, 1>);
    let mut accumulator = Accumulator::new();
    for sample in &good {
        for bad in [f64::NAN, f64::INFINITY] {
            let refusal = accumulator.push(&narrow(vector![1.0, bad]));
            assert_eq!(refusal, Err(Error::NotFinite { component: 1 }));
        }
        accumulator.push(sample).unwrap();
        let huge = narrow(vector![largest::<T>(), 0.0]);
        assert_eq!(accumulator.push(&huge), Err(Error::Overflow));
        assert_eq!(accumulator.merge(&accumulated(&[huge])), Err(Error::Overflow));
    }
    assert_eq!((accumulator.count(), accumulator.fit()), (3, Gaussian::fit(good)));
}

fn samples_that_span_k_dimensions_give_rank_k<T: Real>() {
    let counts = prop_oneof![Just(7usize), Just(24), Just(300)];
    let problem = (any_matrix::<5, 5>(), any_matrix::<5, 1>(), any_units(), 0..=5usize, counts);
    let standard = draws(&gaussian::<f64, 5>(Vector::zeros(), Matrix::identity()), 300);
    for_all(problem, |(mut basis, mean, units, k, count)| {
        basis.columns_mut(k, 5 - k).fill(0.0);
        // The entries are hundredths, so a singular value is either zero or far from it.
        let rank = basis.rank(1e-12);
        let sample =
            |z: &Vector<5>| narrow::<T, 5, 1>((mean * 10.0 + basis * z).component_mul(&units));
        let samples: Vec<_> = standard[..count].iter().map(sample).collect();
        let mut merged = accumulated(&samples[..count / 3]);
        merged.merge(&accumulated(&samples[count / 3..])).unwrap();
        for fitted in [merged.fit().unwrap(), Gaussian::fit(samples.clone()).unwrap()] {
            assert_eq!(fitted.covariance().rank(), rank);
            assert!(samples.iter().all(|x| fitted.ln_pdf(x).is_finite()));
        }
    });
}

fn a_late_thin_direction_is_kept<T: Real>() {
    let thin = 512.0 * epsilon::<T>();
    let along = |i: i32| vector![0.3, 0.7, 1.0] * f64::from(i).sin();
    let line = accumulated::<T, 3>(&(0..10_000).map(|i| narrow(along(i))).collect::<Vec<_>>());
    assert_eq!(line.fit().unwrap().covariance().rank(), 1);
    for component in 0..3 {
        let late = narrow(along(1) + Vector::ith(component, thin));
        let (mut pushed, mut merged) = (line, accumulated(&[late]));
        pushed.push(&late).unwrap();
        merged.merge(&line).unwrap();
        for fitted in [pushed.fit().unwrap(), merged.fit().unwrap()] {
            assert_eq!(fitted.covariance().rank(), 2);
            assert!(fitted.is_on_support(&late));
            let across = 1.0 - along(1).normalize()[component].powi(2);
            let variance = wide(fitted.principal_axes().variances()[1]);
            assert!((variance / (thin * thin * across / 10_001.0) - 1.0).abs() < 0.02);
        }
    }
}

fn a_few_last_digits_are_a_variance<T: Real>() {
    let far = 1.0 / epsilon::<T>();
    let near = [vector![0.0, 0.0], vector![1.0, 1.0], vector![2.0, 3.0], vector![1.0, 0.0]];
    let fitted = Gaussian::<2, T>::fit(near.map(|x| narrow(x.add_scalar(far)))).unwrap();
    assert_moments(&fitted, (Vector::repeat(far + 1.0), matrix![0.5, 0.75; 0.75, 1.5]));
}

fn many_draws_recover_their_gaussian<T: Real>() {
    for_some(40, any_moments::<3>(), |(mean, p)| {
        let fitted = Gaussian::fit(draws(&gaussian::<T, 3>(mean, p), 2500)).unwrap();
        let ((got_mean, got_p), sd) = (moments(&fitted), p.diagonal().map(f64::sqrt));
        // Six standard errors.
        let error = 6.0 / 2500f64.sqrt();
        assert!((got_mean - mean).abs() < sd * error);
        assert!((got_p - p).abs() < sd * sd.transpose() * error * 2f64.sqrt());
    });
}

#[test]
fn a_million_pressures_keep_their_covariance_in_f32() {
    let pressures = gaussian::<f32, 2>(Vector::repeat(101_325.0), matrix![1.0, 0.6; 0.6, 1.0]);
    let samples = draws(&pressures, 1_000_000);
    let ((mean, p), fitted) = (two_pass(&samples), Gaussian::fit(samples).unwrap());
    assert_eq!(*fitted.mean(), narrow(mean));
    let error = (moments(&fitted).1 - p).component_div(&p).amax();
    println!("relative error {error:.1e}");
    assert!(error < 1e-6);
}
