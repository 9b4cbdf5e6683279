//! The fast path of each operation gives what the general one does.

use condgauss::nalgebra::{SMatrix, SVector};
use condgauss::{Covariance, Gaussian, Measurement, Mvn, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(updates, predictions, images, given_matrices);

/// A further row that is exact and reads nothing sends the same reading to the general update.
fn updates<T: Real>() {
    fn check<const N: usize, T: Real>() {
        let reading = (any_matrix::<3, N>(), any_matrix::<3, 1>(), any_covariance::<3>());
        let options = (any::<[bool; 3]>(), prop::collection::vec(0..N, 0..3));
        for_some(
            40,
            (any_moments::<N>(), reading, options),
            |((mean, p), (h, z, r), ([a, b, c], held))| {
                let pad = Matrix::<4, 3>::identity();
                let (padded_h, padded_r) =
                    (narrow(pad * h), covariance::<T, 4>(pad * r * pad.transpose()));
                let (h, r) = (narrow(h), covariance(r));
                let [mut fast, mut general] = [gaussian::<T, N>(mean, p); 2];
                let reading = Measurement::linear(&h, narrow(z), &r).mask([a, b, c]);
                let padded = Measurement::linear(&padded_h, narrow(pad * z), &padded_r)
                    .mask([a, b, c, true]);
                let got = fast.update(&reading.holding(&held)).unwrap();
                let expected = general.update(&padded.holding(&held)).unwrap();

                assert_moments(&fast, moments(&general));
                assert_entries(*got.residual(), pad.transpose() * expected.residual().map(wide));
                let s = expected.covariance().matrix().map(wide);
                assert_entries(got.covariance().matrix(), pad.transpose() * s * pad);
                assert_close(got.nis(), wide(expected.nis()));
                assert_eq!(got.degrees_of_freedom(), expected.degrees_of_freedom());
            },
        );
    }
    check::<4, T>();
    check::<12, T>();
}

/// The joint of a state and the next is built by the code that serves every size. F is dense, triangular,
/// or the identity outside a block, and Q renews every column, or none, or is singular.
fn predictions<T: Real>() {
    fn check<const N: usize, T: Real>() {
        for_some(
            15,
            (any_moments::<N>(), any_matrix::<N, N>(), any_covariance()),
            |((mean, p), e, q)| {
                let block =
                    Matrix::from_fn(
                        |i, j| if i.min(j) > 0 && i.max(j) < 4 { e[(i, j)] } else { 0.0 },
                    );
                let near = [e.upper_triangle(), block].map(|e| Matrix::identity() + e / 16.0);
                let some = Matrix::from_diagonal(&Vector::from_fn(|i, _| (i % 2) as f64));
                for f in [e + Matrix::identity() * 8.0, near[0], near[1]].map(narrow::<T, N, N>) {
                    for q in [q, q * 1e-20, some].map(covariance) {
                        let mut state = gaussian::<T, N>(mean, p);
                        let joint =
                            Mvn::from_observation(&state, &f, &SVector::zeros(), &q).unwrap();
                        state.predict(&f, &q).unwrap();
                        assert_moments(&state, moments(joint.marginal2()));
                    }
                }
            },
        );
    }
    check::<4, T>();
    check::<12, T>();
}

fn images<T: Real>() {
    for_all((any_covariance::<3>(), any_matrix::<5, 3>()), |(p, g)| {
        let source = gaussian::<T, 3>(Vector::zeros(), p);
        let fast = source.covariance().through(&narrow(g)).unwrap();
        let general = source.affine(&narrow(g), &SVector::zeros()).unwrap();
        assert_moments(
            &Gaussian::from_covariance(SVector::zeros(), fast).unwrap(),
            moments(&general),
        );
        assert_eq!(fast.rank(), general.covariance().rank());
    });
}

/// A joint is always factored with pivoting.
fn given_matrices<T: Real>() {
    for_all(any_covariance::<6>().prop_map(narrow::<T, 6, 6>), |p| {
        let general = Mvn::<6, 0, T>::new(
            SVector::zeros(),
            SVector::zeros(),
            p,
            SMatrix::zeros(),
            SMatrix::zeros(),
        );
        assert_entries(Covariance::new(p).unwrap().matrix(), general.unwrap().cov11().map(wide));
    });
}
