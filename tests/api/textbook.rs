//! Well-conditioned problems against the textbook formulas, worked in `f64` with inverses.

use std::f64::consts::TAU;

use condgauss::nalgebra::DMatrix;
use condgauss::{Covariance, Gaussian, Mvn, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    covariances,
    densities,
    images_and_marginals,
    blocks_and_conditionals,
    predictions,
    updates,
    more_states_than_are_unrolled,
);

fn inverse<const N: usize>(matrix: Matrix<N, N>) -> Matrix<N, N> {
    matrix.cholesky().unwrap().inverse()
}

fn ln_determinant<const N: usize>(matrix: Matrix<N, N>) -> f64 {
    DMatrix::from_column_slice(N, N, matrix.as_slice()).determinant().ln()
}

fn ln_pdf<const N: usize>(offset: Vector<N>, p: Matrix<N, N>) -> f64 {
    -0.5 * (N as f64 * TAU.ln() + ln_determinant(p) + offset.dot(&(inverse(p) * offset)))
}

fn covariances<T: Real>() {
    for_all(
        (any_covariance::<4>(), any_matrix::<4, 2>(), any_matrix::<4, 7>()),
        |(p, few, many)| {
            let full = covariance::<T, 4>(p);
            let thin = Covariance::<4, T>::from_factor(narrow(few)).unwrap();
            assert_entries(full.matrix(), p);
            assert_eq!(full.matrix(), full.matrix().transpose());
            assert_entries(full.variances(), p.diagonal());
            assert_close(full.ln_pseudo_determinant(), ln_determinant(p));
            assert_entries(full.scaled(narrow(Vector::from([0.3]))[0]).unwrap().matrix(), 0.3 * p);
            assert_entries(thin.matrix(), few * few.transpose());
            assert_eq!(thin.rank(), DMatrix::from_column_slice(4, 2, few.as_slice()).rank(1e-9));
            assert_entries(thin.sum(&full).unwrap().matrix(), p + few * few.transpose());
            assert_eq!(thin.sum(&thin).unwrap().rank(), thin.rank());
            let wide = Covariance::<4, T>::from_factor(narrow(many)).unwrap();
            assert_entries(wide.matrix(), many * many.transpose());

            let diagonal = Matrix::from_diagonal(&p.diagonal());
            let sd = narrow::<T, 4, 1>(p.diagonal().map(f64::sqrt));
            assert_entries(Covariance::from_std_devs(sd).unwrap().matrix(), diagonal);
            assert_entries(
                Covariance::from_variances(full.variances()).unwrap().matrix(),
                diagonal,
            );
        },
    );
}

fn densities<T: Real>() {
    for_all((any_moments::<4>(), any_matrix()), |((mean, p), x)| {
        let (g, offset, x) = (gaussian::<T, 4>(mean, p), x - mean, narrow(x));
        assert_close(g.ln_pdf(&x), ln_pdf(offset, p));
        assert_close(g.pdf(&x).ln(), ln_pdf(offset, p));
        assert_close(g.mahalanobis(&x), offset.dot(&(inverse(p) * offset)).sqrt());
        assert_eq!(g.density().ln_pdf(&x), g.ln_pdf(&x));
        assert_eq!(g.density().pdf(&x), g.pdf(&x));
    });
}

fn images_and_marginals<T: Real>() {
    for_all((any_moments::<3>(), any_matrix::<5, 3>(), any_matrix()), |((mean, p), a, b)| {
        let g = gaussian::<T, 3>(mean, p);
        let image = g.affine(&narrow(a), &narrow(b)).unwrap();
        assert_moments(&image, (a * mean + b, a * p * a.transpose()));
        let rank = DMatrix::from_column_slice(5, 3, a.as_slice()).rank(1e-9);
        assert_eq!(image.covariance().rank(), rank);
        assert!(image.is_on_support(&narrow(a * (mean + p.column(0)) + b)));

        let pick = Matrix::<2, 3>::new(0.0, 0.0, 1.0, 1.0, 0.0, 0.0);
        assert_moments(&g.marginal([2, 0]).unwrap(), (pick * mean, pick * p * pick.transpose()));
    });
}

fn blocks_and_conditionals<T: Real>() {
    let order = Just([0, 1, 2, 3, 4]).prop_shuffle();
    for_all(
        (any_moments::<5>(), order, any_matrix(), any_matrix()),
        |((mean, p), order, x1, x2)| {
            let [a, b, c, d, e]: [usize; 5] = order;
            let (first, second) = ([a, b], [c, d, e]);
            let m1 = Vector::<2>::from_fn(|i, _| mean[first[i]]);
            let m2 = Vector::<3>::from_fn(|i, _| mean[second[i]]);
            let p11 = Matrix::<2, 2>::from_fn(|i, j| p[(first[i], first[j])]);
            let p12 = Matrix::<2, 3>::from_fn(|i, j| p[(first[i], second[j])]);
            let p22 = Matrix::<3, 3>::from_fn(|i, j| p[(second[i], second[j])]);
            let (k, k_swapped) = (p12 * inverse(p22), p12.transpose() * inverse(p11));

            let built = Mvn::new(narrow(m1), narrow(m2), narrow(p11), narrow(p12), narrow(p22));
            for joint in [built, Mvn::split(&gaussian::<T, 5>(mean, p), first, second)] {
                let joint = joint.unwrap();
                assert_entries(*joint.mean1(), m1);
                assert_entries(*joint.mean2(), m2);
                assert_entries(joint.cov11(), p11);
                assert_entries(joint.cov12(), p12);
                assert_entries(joint.cov22(), p22);
                assert_entries(joint.gain(), k);
                assert_moments(&joint.marginal1().unwrap(), (m1, p11));
                assert_moments(joint.marginal2(), (m2, p22));
                assert_moments(&joint.join(first, second).unwrap(), (mean, p));
                let given2 = joint.condition(&narrow(x2)).unwrap();
                assert_moments(&given2, (m1 + k * (x2 - m2), p11 - k * p12.transpose()));
                let given1 = joint.swapped().unwrap().condition(&narrow(x1)).unwrap();
                assert_moments(&given1, (m2 + k_swapped * (x1 - m1), p22 - k_swapped * p12));
                let ordered = Matrix::<5, 5>::from_fn(|i, j| p[(order[i], order[j])]);
                let expected = ln_pdf(stacked(x1 - m1, x2 - m2), ordered);
                assert_close(joint.ln_pdf(&narrow(x1), &narrow(x2)), expected);
            }
        },
    );
}

/// F is dense, triangular, or triangular but for one entry; Q has full rank, rank 2 or none.
fn predictions<T: Real>() {
    let noise = (any_covariance::<5>(), any_matrix::<5, 2>());
    for_all((any_moments::<5>(), any_matrix::<5, 5>(), noise), |((mean, p), dense, (full, g))| {
        let mut nearly = dense.upper_triangle();
        nearly[(3, 2)] = 0.7;
        for f in [dense, dense.upper_triangle(), nearly] {
            for q in [full, g * g.transpose(), Matrix::zeros()] {
                let mut state = gaussian::<T, 5>(mean, p);
                state.predict(&narrow(f), &covariance(q)).unwrap();
                assert_moments(&state, (f * mean, f * p * f.transpose() + q));
            }
        }
    });
}

fn check_update<T: Real, const M: usize, const N: usize>(
    state: &mut Gaussian<N, T>,
    (h, z, r): (Matrix<M, N>, Vector<M>, Matrix<M, M>),
) {
    let (mean, p) = moments(state);
    let (y, s) = (z - h * mean, h * p * h.transpose() + r);
    let report = update(state, h, z, r).unwrap();
    assert_moments(state, joseph((mean, p), (h, z, r), Vector::repeat(1.0)).0);
    assert_entries(*report.residual(), y);
    assert_entries(report.variances(), s.diagonal());
    assert_entries(report.covariance().matrix(), s);
    assert_close(report.nis(), y.dot(&(inverse(s) * y)));
    assert_eq!(report.degrees_of_freedom(), M);
    assert_close(report.ln_likelihood(), ln_pdf(y, s));
}

fn updates<T: Real>() {
    let reading = (any_matrix::<3, 4>(), any_matrix(), any_covariance());
    for_all((any_moments::<4>(), any_matrix::<4, 2>(), reading), |((mean, p), g, reading)| {
        check_update(&mut gaussian::<T, 4>(mean, p), reading);
        let singular = Covariance::<4, T>::from_factor(narrow(g)).unwrap();
        check_update(&mut Gaussian::from_covariance(narrow(mean), singular).unwrap(), reading);
    });
}

fn more_states_than_are_unrolled<T: Real>() {
    let (mean, f) = (Vector::from_fn(wave), Matrix::identity() + 0.1 * Matrix::from_fn(wave));
    let mut state = gaussian::<T, 26>(mean, Matrix::identity());
    state.predict(&narrow(f), &covariance(Matrix::identity())).unwrap();
    assert_moments(&state, (f * mean, f * f.transpose() + Matrix::identity()));
    check_update(&mut state, (Matrix::from_fn(wave), Vector::<2>::zeros(), Matrix::identity()));
}
