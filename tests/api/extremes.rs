//! The edges of the scalar types' range and precision, and of size.

use condgauss::nalgebra::{convert, matrix, vector};
use condgauss::{Covariance, Gaussian, Mvn, Real};

use crate::support::*;

in_both_types!(
    largest_variance_as_a_prior,
    largest_variance_as_noise,
    largest_variances_in_a_matrix,
    thin_is_not_zero,
    correlated_noise_of_very_different_sizes,
    underflow_passes_variance_on,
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
