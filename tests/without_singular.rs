//! What docs/firmware.md says still works without the feature `singular`. CI also runs it without.

use condgauss::nalgebra::{
    self, Matrix2, Matrix4, Vector4, convert, convert_unchecked, matrix, vector,
};
use condgauss::{Covariance, Gaussian, Measurement, Real, constant_velocity};

/// Against the Joseph form in `f64`, whose rounding is far below the tolerance.
fn track<T: Real>(prior: Vector4<f64>, dt: f64, g: nalgebra::Matrix4x2<f64>) {
    let (f, h) =
        (constant_velocity::<4, f64>(dt, 0.0).unwrap().0, nalgebra::Matrix2x4::<f64>::identity());
    let (q, r) = (
        Covariance::from_factor(g.map(convert)).unwrap(),
        Covariance::isotropic(T::one()).unwrap(),
    );
    let spread = Covariance::from_variances(prior.map(convert)).unwrap();
    let (mut state, mut p) = (
        Gaussian::from_covariance(Vector4::zeros(), spread).unwrap(),
        Matrix4::from_diagonal(&prior),
    );
    for _ in 0..10 {
        state.predict(&f.map(convert), &q).unwrap();
        state.update(&Measurement::components([0, 1], vector![T::one(), T::zero()], &r)).unwrap();
        p = f * p * f.transpose() + g * g.transpose();
        let k = p
            * h.transpose()
            * (h * p * h.transpose() + Matrix2::identity()).try_inverse().unwrap();
        let a = Matrix4::identity() - k * h;
        p = a * p * a.transpose() + k * k.transpose();
    }
    let (got, sd) =
        (state.covariance().matrix().map(convert_unchecked::<T, f64>), p.diagonal().map(f64::sqrt));
    assert!((got - p).abs() <= sd * 1e-4 * sd.transpose(), "{got} is not {p}");
}

#[test]
fn zero_prior_variances_and_noise_on_the_velocity_only() {
    for prior in [Vector4::zeros(), vector![0.0, 0.0, 1.0, 100.0], vector![1.0, 100.0, 0.0, 0.0]] {
        for (dt, sd) in [(1e-3, 1e-6), (0.01, 1.0), (0.1, 1e-4), (1.0, 1e-2)] {
            // The noise is a jump of the velocity, or an acceleration that is held over the step.
            for lever in [0.0, dt / 2.0] {
                let g = matrix![lever, 0.0; 0.0, lever; 1.0, 0.0; 0.0, 1.0] * sd;
                track::<f32>(prior, dt, g);
                track::<f64>(prior, dt, g);
            }
        }
    }
}
