//! `PrincipalAxes`.

use condgauss::nalgebra::{self, SMatrix, matrix, vector};
use condgauss::{Covariance, Gaussian, Real};

use crate::support::*;

in_both_types!(
    a_small_block_beside_a_large_one,
    rank_one_has_exact_zeros,
    axes_rebuild_the_covariance_in_any_units,
    whitening_undoes_a_draw_in_any_units,
    projection_is_the_nearest_point,
    the_edges_of_the_range,
);

fn a_small_block_beside_a_large_one<T: Real>() {
    let p = matrix![1e8, 0.0, 0.0; 0.0, 2.0, 1.0; 0.0, 1.0, 2.0];
    let (axes, s) = (gaussian::<T, 3>(Vector::zeros(), p).principal_axes(), 0.5f64.sqrt());
    assert_entries(*axes.variances(), vector![1e8, 3.0, 1.0]);
    assert_entries(*axes.axes(), matrix![1.0, 0.0, 0.0; 0.0, s, s; 0.0, s, -s]);
    assert_close(axes.explained()[1] / axes.explained()[2], 3.0);
    assert_close(axes.explained().sum(), 1.0);
}

fn rank_one_has_exact_zeros<T: Real>() {
    let v = vector![300.0, 100.0, 100.0, 300.0, 20.0];
    let axes = gaussian::<T, 5>(Vector::zeros(), v * v.transpose()).principal_axes();
    assert_close(axes.variances()[0], 200_400.0);
    assert_eq!(axes.variances().as_slice()[1..], [T::zero(); 4]);
    assert_eq!((axes.support().count(), axes.constraints().count()), (1, 4));
    assert_entries(axes.support().next().unwrap(), v.normalize());
    axes.constraints().for_each(|n| assert_close(n.dot(&narrow(v.normalize())), 0.0));
}

fn axes_rebuild_the_covariance_in_any_units<T: Real>() {
    for_all((any_matrix::<5, 5>(), any_units(), 0..=5usize), |(mut g, units, k)| {
        g.columns_mut(k, 5 - k).fill(0.0);
        let g = Matrix::from_diagonal(&units) * g;
        let covariance = Covariance::<5, T>::from_factor(narrow(g)).unwrap();
        let axes =
            Gaussian::from_covariance(SMatrix::zeros(), covariance).unwrap().principal_axes();
        let (a, variances) = (axes.axes().map(wide), axes.variances().map(wide));
        assert_entries(axes.axes().tr_mul(axes.axes()), Matrix::identity());
        assert!(variances.as_slice().is_sorted_by(|a, b| a >= b));
        assert!(a.column_iter().all(|axis| axis.max() > 0.999 * axis.amax()));
        assert_eq!(axes.support().count(), covariance.rank());

        let p = g * g.transpose();
        let sd = p.diagonal().map(f64::sqrt);
        let error = a * Matrix::from_diagonal(&variances) * a.transpose() - p;
        assert!(error.abs() <= sd * sd.transpose() * tolerance::<T>());
    });
}

fn whitening_undoes_a_draw_in_any_units<T: Real>() {
    for_all((any_covariance::<4>(), any_units(), any_matrix::<4, 1>()), |(p, units, z)| {
        let units = Matrix::from_diagonal(&units);
        let state = gaussian::<T, 4>(Vector::zeros(), units * p * units);
        let white = state.principal_axes().whiten(&state.draw(&narrow(z)));
        assert_close(white.norm(), z.norm());
    });
    let flat = gaussian::<T, 2>(vector![1.0, 1.0], matrix![4.0, 0.0; 0.0, 0.0]).principal_axes();
    assert_entries(flat.whiten(&narrow(vector![7.0, 5.0])), vector![3.0, 0.0]);
}

fn projection_is_the_nearest_point<T: Real>() {
    for_all((any_moments::<4>(), any_matrix::<4, 1>()), |((mean, p), x)| {
        let axes = gaussian::<T, 4>(mean, p).principal_axes();
        assert_entries(axes.reconstruct(&axes.project::<4>(&narrow(x))), x);
        let left_out = narrow(x) - axes.reconstruct(&axes.project::<2>(&narrow(x)));
        assert_entries(axes.axes().fixed_columns::<2>(0).tr_mul(&left_out), Vector::zeros());
    });
}

fn the_edges_of_the_range<T: Real>() {
    let p = matrix![1.0, 0.6; 0.6, 1.0];
    for scale in [0.9 * largest::<T>(), 64.0 / largest::<T>()] {
        let axes = gaussian::<T, 2>(Vector::zeros(), p * scale).principal_axes();
        assert_entries(axes.explained(), vector![0.8, 0.2]);
        assert!((wide(axes.std_devs()[1]) / (0.4 * scale).sqrt() - 1.0).abs() < tolerance::<T>());
    }
    let point = gaussian::<T, 2>(Vector::zeros(), Matrix::zeros()).principal_axes();
    assert_eq!((point.explained(), *point.axes()), (SMatrix::zeros(), SMatrix::identity()));
}

/// The last two components differ by far less than the rounding of either.
#[test]
fn an_axis_lost_to_rounding_is_still_orthogonal() {
    let [a, b, c] = [2.247118661204574e307, 2004004.0, 1.370212208871259e305].map(f64::sqrt);
    let g = matrix![a, 3.348600037193672e150 * b, c; 0.0, b, c; 0.0, 0.0, c];
    let state = Gaussian::from_covariance(Vector::zeros(), Covariance::from_factor(g).unwrap());
    let axes = *state.unwrap().principal_axes().axes();
    assert_entries(axes.tr_mul(&axes), Matrix::identity());
}
