//! Matrices as people come by them: typed to seven digits, or computed in `f32`.

use condgauss::nalgebra::{Matrix3, Rotation3, matrix, vector};
use condgauss::{Covariance, Real};

use crate::support::*;

in_both_types!(singular_noise_typed_to_seven_digits, variances_rotated_in_f32);

/// Noise of rank 1, as NumPy prints it.
#[test]
fn matrix_typed_to_nine_digits() {
    let q = matrix![5.19230270e-13, 8.65037630e-10; 8.65037630e-10, 1.44115269e-06];
    near(Covariance::<2>::new(q).unwrap().matrix().m12, q.m12, 1e-16);
}

/// R P Rᵀ in `f32`, with standard deviations 1, 1 and 100.
#[test]
fn matrix_rotated_in_f32() {
    let p = matrix![0.9999588f32, -5.6892633e-5, 0.0; 1.0164085e-4, 1.000037, 0.0; 6.763391e-5, 1.6433e-4, 1e4];
    near(Covariance::new(p).unwrap().matrix().m12, 2.2e-5, 1e-4);
}

fn singular_noise_typed_to_seven_digits<T: Real>() {
    fn check<T: Real, const K: usize>() {
        for_all((any_matrix::<4, K>(), any_units::<4>()), |(g, units)| {
            let g = Matrix::from_diagonal(&units) * g;
            let typed = (g * g.transpose()).map(|x| format!("{x:.6e}").parse().unwrap());
            let (got, sd) =
                (covariance::<T, 4>(typed).matrix().map(wide), typed.diagonal().map(f64::sqrt));
            assert!((got - typed).abs() <= sd * 2e-5 * sd.transpose());
        });
    }
    check::<T, 1>();
    check::<T, 2>();
}

/// The small variances are turned into the large one's frame and back.
fn variances_rotated_in_f32<T: Real>() {
    for_all((any_matrix::<3, 1>(), 0.0..4f64), |(axis, power)| {
        let (r, large) =
            (Rotation3::new(axis.cast::<f32>()).into_inner(), 10f32.powf(power as f32));
        let turned = r * Matrix3::from_diagonal(&vector![1.0, 1.0, large]) * r.transpose();
        for p in [turned, r.transpose() * turned * r].map(Matrix3::cast::<f64>) {
            let (got, defect) =
                (covariance::<T, 3>(p).matrix().map(wide), (p - p.transpose()).abs());
            let sd = p.diagonal().map(f64::sqrt);
            assert!((got - p).abs() <= defect + sd * 16.0 * epsilon::<T>() * sd.transpose());
        }
    });
}
