//! The fast path of each operation gives what the general one does.

use condgauss::nalgebra::{SMatrix, SVector, convert};
use condgauss::{Covariance, Gate, Gaussian, Measurement, Motion, Mvn, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(
    small_steps,
    a_control_input,
    selections,
    updates,
    predictions,
    images,
    given_matrices
);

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

/// Optimised, these sizes stay in registers, for a triangular, a kinematic and a dense F, once noise has renewed them.
fn small_steps<T: Real>() {
    fn check<const N: usize, const M: usize, T: Real>() {
        let inputs = (
            any_moments::<N>(),
            any_matrix::<N, N>(),
            any_covariance(),
            any_matrix::<M, N>(),
            any_matrix::<M, 1>(),
        );
        for_some(15, inputs, |((mean, p), e, q, h, z)| {
            let unit =
                Matrix::from_fn(|i, j| if i < j { e[(i, j)] / 4.0 } else { f64::from(i == j) });
            for f in [e / 2.0, e.upper_triangle() / 2.0, unit] {
                let (mut state, r) =
                    (gaussian::<T, N>(mean, p), Matrix::from_diagonal(&z.abs().add_scalar(0.5)));
                let predicted = (f * mean, f * p * f.transpose() + q);
                state.predict(&narrow(f), &covariance(q)).unwrap();
                assert_moments(&state, predicted);

                let ((right, nis), before) =
                    (joseph(predicted, (h, z, r), Vector::repeat(1.0)), state);
                let (model, noise) = (narrow(h), covariance(r));
                let (reading, gate) = (
                    Measurement::linear(&model, narrow(z), &noise),
                    Gate::thresholds([convert(nis * 0.9); M]).unwrap(),
                );
                assert!(
                    nis < 1e-3
                        || !state.update(&reading.gate(&gate)).unwrap().is_accepted()
                            && state == before
                );
                let report = state.update(&reading).unwrap();
                assert_moments(&state, right);
                assert_close(report.nis(), nis);
                assert_covariance(
                    report.covariance().matrix(),
                    h * predicted.1 * h.transpose() + r,
                    tolerance::<T>(),
                );
            }
        });
    }
    check::<1, 1, T>();
    check::<2, 3, T>();
    check::<4, 2, T>();
    check::<6, 6, T>();
    check::<9, 3, T>();
}

fn a_control_input<T: Real>() {
    fn check<const N: usize, T: Real>() {
        for_some(
            15,
            (any_moments::<N>(), any_matrix::<N, N>(), any_matrix::<N, 2>()),
            |((mean, p), f, b)| {
                for q in [Matrix::identity(), Matrix::identity() * 1e-9] {
                    let (mut state, u, f) = (
                        gaussian::<T, N>(mean, p),
                        Vector::from([3.0, -1.0]),
                        f + Matrix::identity() * 8.0,
                    );
                    state
                        .advance(&Motion::controlled(
                            &narrow(f),
                            &narrow(b),
                            &narrow(u),
                            &covariance(q),
                        ))
                        .unwrap();
                    assert_moments(&state, (f * mean + b * u, f * p * f.transpose() + q));
                }
            },
        );
    }
    check::<3, T>();
    check::<12, T>();
}

/// A joint from its blocks, and its parts, are those of the whole.
fn selections<T: Real>() {
    for_all(any_moments::<5>(), |(mean, p)| {
        let pick = |indices: [usize; 3]| {
            (
                Vector::from(indices.map(|i| mean[i])),
                Matrix::from_fn(|i, j| p[(indices[i], indices[j])]),
            )
        };
        let (first, (mean2, p22)) = (p.fixed_view::<2, 2>(0, 0).into_owned(), pick([2, 3, 4]));
        let cross = narrow(p.fixed_view::<2, 3>(0, 2).into_owned());
        let joint = Mvn::<2, 3, T>::new(
            narrow(mean.xy()),
            narrow(mean2),
            narrow(first),
            cross,
            narrow(p22),
        )
        .unwrap();
        let whole = joint.swapped().unwrap().join([2, 3, 4], [0, 1]).unwrap();
        assert_moments(&whole, (mean, p));
        assert_moments(&whole.marginal([4, 0, 3]).unwrap(), pick([4, 0, 3]));
        let (u, d) = (
            whole.covariance().u().map(wide),
            Matrix::from_diagonal(&whole.covariance().d().map(wide)),
        );
        assert_covariance(u * d * u.transpose(), p, tolerance::<T>());
        assert!(u.lower_triangle().is_identity(0.0));
    });
}
