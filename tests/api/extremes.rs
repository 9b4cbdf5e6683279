//! The edges of the scalar types' range and precision, and of size.

use std::{cell::Cell, hint::black_box};

use condgauss::nalgebra::{convert, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Measurement, Motion, Mvn, Real};

use crate::support::*;

in_both_types!(
    largest_variance_as_a_prior,
    largest_variance_as_noise,
    largest_variances_in_a_matrix,
    thin_is_not_zero,
    correlated_noise_of_very_different_sizes,
    underflow_passes_variance_on,
    correlated_readings_underflow_as_many_pivots,
    a_step_from_the_largest_variance_is_finite,
    size_zero,
    constraint_too_steep_for_its_coefficients,
);

fn largest_variance_as_a_prior<T: Real>() {
    let max = largest::<T>();
    for r in [1e-20, 1e-3, 1e20] {
        let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * max);
        state.predict(&narrow(Matrix::identity()), &covariance(Matrix::identity())).unwrap();
        update(&mut state, Matrix::identity(), vector![3.0, -4.0], Matrix::identity() * r).unwrap();
        assert_moments(&state, (vector![3.0, -4.0], Matrix::identity() * r));
    }
    let mut state = gaussian::<T, 2>(Vector::zeros(), matrix![max, 0.0; 0.0, 0.0]);
    update(&mut state, matrix![1.0, 1.0], vector![3.0], matrix![1e-8]).unwrap();
    assert_moments(&state, (vector![3.0, 0.0], matrix![1e-8, 0.0; 0.0, 0.0]));
}

fn largest_variance_as_noise<T: Real>() {
    let (mean, p) = (vector![1.0, 2.0], matrix![2e-12, 1e-12; 1e-12, 2e-12]);
    let mut state = gaussian::<T, 2>(mean, p);
    let r = Matrix::identity() * largest::<T>();
    let report = update(&mut state, Matrix::identity(), vector![5.0, 5.0], r).unwrap();
    assert_moments(&state, (mean, p));
    assert_eq!(report.variances().map(wide), r.diagonal());
}

fn largest_variances_in_a_matrix<T: Real>() {
    let p = matrix![0.9, 0.8, 0.8; 0.8, 0.9, 0.8; 0.8, 0.8, 0.9] * largest::<T>();
    assert_moments(&gaussian::<T, 3>(Vector::zeros(), p), (Vector::zeros(), p));
    let line = covariance::<T, 2>(Matrix::repeat(largest::<T>()));
    assert_close(line.ln_pseudo_determinant(), 2f64.ln() + largest::<T>().ln());
}

/// Two components differ by far less than ε of their spread, and the factor still knows by how much.
fn thin_is_not_zero<T: Real>() {
    let thin = epsilon::<T>().powi(3);
    let mut state = gaussian::<T, 2>(Vector::zeros(), matrix![1.0, 0.0; 0.0, thin]);
    state.predict(&narrow(matrix![1.0, 0.0; 1.0, 1.0]), &Covariance::zero()).unwrap();
    assert_eq!(state.covariance().rank(), 2);
    let difference = state.affine(&narrow(matrix![-1.0, 1.0]), &narrow(vector![0.0])).unwrap();
    assert_moments(&difference, (vector![0.0], matrix![thin]));
}

/// Decorrelating would subtract a huge multiple of the precise row from the other.
fn correlated_noise_of_very_different_sizes<T: Real>() {
    let small = epsilon::<T>();
    let (h, z) = (matrix![0.3, -0.7; 0.9, 0.4], vector![1.0, 2.0]);
    let r = matrix![1.0, 0.5 * small; 0.5 * small, small * small];
    let k = h.transpose() * (h * h.transpose() + r).try_inverse().unwrap();
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity());
    update(&mut state, h, z, r).unwrap();
    assert_moments(&state, (k * z, Matrix::identity() - k * h));
}

fn underflow_passes_variance_on<T: Real>() {
    let tiny = 1.0 / largest::<T>();
    let mut state = gaussian::<T, 2>(Vector::zeros(), matrix![2.0, 1.0; 1.0, 2.0]);
    state.predict(&narrow(matrix![1.0, 0.0; 0.0, tiny]), &Covariance::zero()).unwrap();
    assert_moments(&state, (Vector::zeros(), matrix![2.0, 0.0; 0.0, 0.0]));

    let wide_first = covariance::<T, 2>(matrix![2e20, 1e10; 1e10, 1.0]);
    let scaled = wide_first.scaled(convert(tiny)).unwrap();
    assert_eq!(scaled.rank(), 1);
    assert_close::<T>(convert(wide(scaled.variances()[0]) / tiny), 2e20);
    assert_eq!(Covariance::<1, T>::from_variances(narrow(vector![tiny])).unwrap().rank(), 0);
}

/// The variances fall below the range, and are then zero.
fn correlated_readings_underflow_as_many_pivots<T: Real>() {
    let least = 4.0 / largest::<T>();
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * 64.0 * least);
    update(
        &mut state,
        Matrix::identity() * 64.0,
        Vector::zeros(),
        matrix![2.0, 1.0; 1.0, 2.0] * 64.0 * least,
    )
    .unwrap();
    assert_eq!(state.covariance().rank(), 0);
}

/// The step and the new state are worked out apart, and may differ in their last digits.
fn a_step_from_the_largest_variance_is_finite<T: Real>() {
    let taken = Cell::new(0);
    for_all((any_matrix::<2, 2>(), any_covariance()), |(f, q)| {
        let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity() * largest::<T>());
        // A variance of the largest size survives any F that shrinks it, unless rounding takes it over the edge.
        match state.advance_recorded(&Motion::linear(&narrow(f / 4.0), &covariance(q))) {
            Ok(step) => {
                assert!(step.cov11().iter().chain(&step.cov22()).all(|x| x.is_finite()));
                let (got, right) = (step.cov22().map(wide), f * f.transpose() / 16.0);
                assert!((got / largest::<T>() - right).amax() <= tolerance::<T>());
                taken.set(taken.get() + 1);
            }
            Err(error) => assert_eq!(error, Error::Overflow),
        }
    });
    assert!(taken.get() > 40, "only {} of 100 steps were taken", taken.get());
}

fn size_zero<T: Real>() {
    let before = gaussian::<T, 1>(vector![1.0], matrix![2.0]);
    let mut state = before;
    let report = update::<T, 0, 1>(&mut state, Matrix::zeros(), Vector::zeros(), Matrix::zeros());
    assert_eq!((state, report.unwrap().degrees_of_freedom()), (before, 0));
    let joint = Mvn::split(&before, [0], []).unwrap();
    assert_eq!(joint.condition(&narrow(Vector::zeros())), Ok(before));

    let mut nothing = before.marginal([]).unwrap();
    nothing.predict(&narrow(Matrix::zeros()), &Covariance::zero()).unwrap();
    assert_close(nothing.ln_pdf(nothing.mean()), 0.0);
    assert_close(
        update(&mut nothing, Matrix::zeros(), vector![2.0], matrix![1.0]).unwrap().nis(),
        4.0,
    );
}

/// The constraint is x₀ − a·x₁ + a²·x₂ = 0, and a² overflows.
fn constraint_too_steep_for_its_coefficients<T: Real>() {
    let (a, s) = (largest::<T>().powf(0.75), 4.0 / largest::<T>().sqrt());
    let g = matrix![a * s, 0.0; s, a * s; 0.0, s];
    let covariance = Covariance::<3, T>::from_factor(narrow(g)).unwrap();
    assert_eq!(covariance.rank(), 2);
    // |GᵀG| = s⁴(a⁴ + a² + 1).
    assert_close(covariance.ln_pseudo_determinant(), 4.0 * (a * s).ln());
    let state = Gaussian::from_covariance(narrow(Vector::zeros()), covariance).unwrap();
    assert_entries(state.draw(&narrow(vector![0.0, 1.0, 1.0])), g * vector![1.0, 1.0]);
}

/// When Rust 1.95 optimises for x86-64, the probe of a stack frame over 32 KiB can move behind an early
/// return and overwrite a live register. So these two tests matter most with `--release`.
#[test]
fn exact_reading_at_64_states() {
    let run = || {
        let mut state = Gaussian::<64>::new(Vector::zeros(), Matrix::identity()).unwrap();
        let (h, r) = (Matrix::<3, 64>::identity(), Covariance::zero());
        let reading =
            Measurement::linear(black_box(&h), black_box(Vector::repeat(1.0)), black_box(&r));
        assert_eq!(
            black_box(&mut state).update(&reading).map(|innovation| innovation.nis()),
            Ok(3.0)
        );
    };
    std::thread::Builder::new().stack_size(16 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_filter_and_its_smoother_at_64_states() {
    let run = || {
        let (mean, one) = (Vector::<64>::from_fn(wave), Matrix::<64, 64>::identity());
        let (f, g) = (one + Matrix::from_fn(wave) / 64.0, Matrix::<64, 2>::from_fn(wave));
        let (mut state, q) = (gaussian::<f64, 64>(mean, one), covariance(g * g.transpose()));
        let steps = [state.advance_recorded(&Motion::linear(black_box(&f), &q)).unwrap()];
        let p = f * f.transpose() + g * g.transpose();
        state.advance(&Motion::sigma_points(&|x| *x, &Covariance::zero())).unwrap();
        assert_moments(&state, (f * mean, p));

        let mut state = *steps[0].marginal2();
        let (h, z, r) = (Matrix::<2, 64>::from_fn(wave), vector![1.0, 2.0], Matrix::identity());
        update(black_box(&mut state), h, z, r).unwrap();
        assert_moments(&state, joseph((f * mean, p), (h, z, r), Vector::repeat(1.0)).0);
        let through = (h * f, z, r + h * g * (h * g).transpose());
        let first = state.smooth(&steps).last().unwrap().unwrap();
        assert_moments(&first, joseph((mean, one), through, Vector::repeat(1.0)).0);
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(run).unwrap().join().unwrap();
}

/// The state's variance over the reading's is beyond the range of `f32`.
#[test]
fn a_reading_in_tiny_units_shrinks_a_large_variance() {
    let mut state = independent([0.0_f32], [1e12]);
    state.update(&Measurement::linear(&[[2e-21]].into(), [0.0].into(), &variance(1e-30))).unwrap();
    near(state.covariance().variances().x, 2e11, 1e5);
}
