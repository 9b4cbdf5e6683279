//! The covariance of a smooth curve at many points. About half of its eigenvalues are below its own rounding.

use condgauss::nalgebra::{DMatrix, DVector, convert};
use condgauss::{Covariance, Error, Gaussian, Measurement, Mvn, Real};

use crate::support::*;

in_both_types!(
    a_kernel_matrix_comes_back_as_it_was_given,
    it_keeps_its_covariances_through_other_operations,
    a_curve_from_noisy_samples,
    a_curve_from_exact_samples,
);

const N: usize = 24;

fn kernel(length: f64) -> Matrix<N, N> {
    Matrix::from_fn(|i, j| (-0.5 * ((i as f64 - j as f64) / length).powi(2)).exp())
}

/// Runs `test` on some fixed lengths, and on random ones.
fn for_lengths(test: impl Fn(f64)) {
    [2.5, 3.0, 4.0, 6.0].into_iter().for_each(&test);
    for_some(12, 1.5..30.0, test);
}

fn is_read(i: usize) -> bool {
    i % 3 != 1
}

fn curve(frequency: f64) -> Vector<N> {
    Vector::from_fn(|i, _| (i as f64 * frequency).sin())
}

fn interpolated<T: Real>(length: f64, z: Vector<N>, noise: f64) -> Result<Gaussian<N, T>, Error> {
    let (mut curve, r) =
        (gaussian(Vector::zeros(), kernel(length)), Covariance::isotropic(convert(noise))?);
    let reading = Measurement::components(std::array::from_fn(|i| i), narrow(z), &r);
    curve.update(&reading.mask(std::array::from_fn(is_read))).map(|_| curve)
}

/// The means and standard deviations by the textbook's formulas, in `f64`.
fn textbook(length: f64, z: Vector<N>, noise: f64) -> (DVector<f64>, DVector<f64>) {
    let (k, read) = (kernel(length), (0..N).filter(|&i| is_read(i)).collect::<Vec<_>>());
    let cross = DMatrix::from_fn(read.len(), N, |i, j| k[(read[i], j)]);
    let s = cross.select_columns(&read) + DMatrix::identity(read.len(), read.len()) * noise;
    let gain = s.cholesky().unwrap().solve(&cross).transpose();
    (
        &gain * z.select_rows(&read),
        (gain * cross).diagonal().map(|explained| (1.0 - explained).sqrt()),
    )
}

fn a_kernel_matrix_comes_back_as_it_was_given<T: Real>() {
    for_lengths(|length| {
        assert_covariance(
            covariance::<T, N>(kernel(length)).matrix(),
            kernel(length),
            125.0 * epsilon::<T>(),
        );
    });
}

fn it_keeps_its_covariances_through_other_operations<T: Real>() {
    for_lengths(|length| {
        let (k, mut state) = (kernel(length), gaussian::<T, N>(Vector::zeros(), kernel(length)));
        let [even, odd] = [0, 1].map(|first| std::array::from_fn::<_, 12, _>(|i| 2 * i + first));
        let joint = Mvn::split(&state, even, odd).unwrap();
        assert_covariance(
            joint.join::<N>(even, odd).unwrap().covariance().matrix(),
            k,
            tolerance::<T>(),
        );

        let f = Matrix::<N, N>::from_fn(|i, j| [0.6, 0.2, 0.0][i.abs_diff(j).min(2)]);
        state.predict(&narrow(f), &covariance(k)).unwrap();
        assert_covariance(state.covariance().matrix(), f * k * f.transpose() + k, tolerance::<T>());
    });
}

/// The noise is a thousand times the last digit of `f32`, so the matrix's own rounding shows by a few per cent.
fn a_curve_from_noisy_samples<T: Real>() {
    // By NumPy.
    let widest = interpolated::<T>(3.0, curve(0.25), 1e-4).unwrap().covariance().std_devs().max();
    near(widest, 0.01985, 0.05 * 0.01985);
    for_lengths(|length| {
        let z = curve(1.0 / length);
        let (got, (mean, sd)) =
            (interpolated::<T>(length, z, 1e-4).unwrap(), textbook(length, z, 1e-4));
        for i in 0..N {
            let allowed = sd[i] * (1e-8 + 128.0 * epsilon::<T>() / 1e-4);
            near(got.mean()[i], mean[i], allowed);
            near(got.covariance().std_devs()[i], sd[i], allowed);
        }
    });
}

/// Where the matrix's digits make the samples redundant, an exact update may be refused. It is never wrong by more than
/// those digits leave open, which is as if the samples had noise of their size.
fn a_curve_from_exact_samples<T: Real>() {
    assert!(interpolated::<T>(2.0, curve(0.25), 0.0).is_ok());
    for_lengths(|length| {
        let z = curve(1.5 / length);
        let (mean, sd) = textbook(length, z, 256.0 * epsilon::<T>());
        let assert_right = |i: usize, got: T| near(got, mean[i], 2.0 * sd[i]);
        match interpolated::<T>(length, z, 0.0) {
            Ok(got) => (0..N).for_each(|i| assert_right(i, got.mean()[i])),
            Err(error) => assert!(matches!(error, Error::OutsideSupport { .. })),
        }
        let gaps: [usize; 8] = std::array::from_fn(|i| 3 * i + 1);
        let read: [usize; 16] = std::array::from_fn(|i| i + i.div_ceil(2));
        let joint =
            Mvn::split(&gaussian::<T, N>(Vector::zeros(), kernel(length)), gaps, read).unwrap();
        match joint.condition(&narrow(read.map(|i| z[i]).into())) {
            Ok(got) => gaps.iter().zip(got.mean()).for_each(|(&i, &got)| assert_right(i, got)),
            Err(error) => assert!(matches!(error, Error::OutsideSupport { .. })),
        }
    });
}
