//! The fast path of each operation gives what the general one does.

use condgauss::nalgebra::{self, SVector, convert, matrix, vector};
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
    given_matrices,
    exact_rows,
    exact_rows_that_leave_a_component_alone,
    thin_directions_under_any_noise,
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

/// A further component that is constant sends the same matrix to the elimination with pivoting.
fn given_matrices<T: Real>() {
    for_all(any_covariance::<6>(), |p| {
        let pad = Matrix::<7, 6>::identity();
        let general = covariance::<T, 7>(pad * p * pad.transpose()).matrix().map(wide);
        assert_entries(covariance::<T, 6>(p).matrix(), pad.transpose() * general * pad);
    });
}

/// Optimised, exact rows that are plainly news are taken like noisy ones. The state then has their constraints, so a
/// repeat tells nothing and a contradiction is refused.
fn exact_rows<T: Real>() {
    fn check<const N: usize, T: Real>() {
        let reading = (any_matrix::<3, N>(), any_matrix::<3, 1>(), any::<[bool; 3]>());
        for_some(40, (any_moments::<N>(), reading), |(prior, (dense, z, is_exact))| {
            let r = Matrix::from_diagonal(&is_exact.map(|is_exact| f64::from(!is_exact)).into());
            let (picks, count) =
                (Matrix::from_fn(|i, j| f64::from(j == 3 - i)), 3 - r.trace() as usize);
            for h in [picks, picks * 3.0 + dense / N as f64] {
                let (mut state, (right, nis)) = (
                    gaussian::<T, N>(prior.0, prior.1),
                    joseph(prior, (h, z, r), Vector::repeat(1.0)),
                );
                let report = update(&mut state, h, z, r).unwrap();
                assert_entries(*state.mean(), right.0);
                // An exact reading rounds at the size of the prior.
                assert_covariance(moments(&state).1 - right.1 + prior.1, prior.1, tolerance::<T>());
                assert_covariance(
                    report.covariance().matrix(),
                    h * prior.1 * h.transpose() + r,
                    tolerance::<T>(),
                );
                assert_close(report.nis(), nis);
                assert_eq!(state.covariance().rank(), N - count);

                let again = update(&mut state, h, z, r).unwrap();
                assert_eq!(
                    (again.degrees_of_freedom(), state.covariance().rank()),
                    (3 - count, N - count)
                );
                assert_eq!(update(&mut state, h, z.add_scalar(0.01), r).is_err(), count > 0);
            }
        });
    }
    check::<4, T>();
    check::<12, T>();
}

/// Neither exact row reads component 2, so the two constraints have zeros in its column. The noisy row between them
/// leaves rounding there, which a repeat must not take for an exact reading of that component.
fn exact_rows_that_leave_a_component_alone<T: Real>() {
    let (z, r) = (vector![0.0, -0.72, -0.18], Matrix::from_diagonal(&vector![0.0, 1.0, 0.0]));
    for_some(2000, (any_moments::<4>(), any_matrix::<3, 4>()), |(prior, dense)| {
        let mut h =
            matrix![0.0, 0.0, 0.0, 3.0; 0.0, 0.0, 3.0, 0.0; 0.0, 3.0, 0.0, 0.0] + dense / 4.0;
        (h.m13, h.m33) = (0.0, 0.0);
        let mut state = gaussian::<T, 4>(prior.0, prior.1);
        update(&mut state, h, z, r).unwrap();
        let again = update(&mut state, h, z, r).unwrap();
        assert_eq!((again.degrees_of_freedom(), state.covariance().rank()), (1, 2));
    });
}

/// Optimised, a dense step forms the matrix where the noise is a large share of every variance. This F has rank 1, so
/// the noise alone makes the thin directions, and the pivots are known: for Σ = v·11ᵀ + q·I, the variance given
/// k others is q·(1 + v/(q + k·v)).
fn thin_directions_under_any_noise<T: Real>() {
    fn check<const N: usize, T: Real>() {
        for_some(10, (any_moments::<N>(), any_matrix::<1, N>()), |((mean, p), row)| {
            let f = Vector::repeat(1.0) * row.abs().add_scalar(1.0) / 64.0;
            let v = (f * p * f.transpose())[(0, 0)];
            for q in [1.0, 1e-2, 5e-3, 1e-4].map(|share| share * v) {
                // Small pivots beforehand, as if the step would fill them.
                let mut state = gaussian::<T, N>(mean, p / 4096.0 / 4096.0);
                state
                    .predict(&narrow(f * 4096.0), &Covariance::isotropic(convert(q)).unwrap())
                    .unwrap();
                for (j, &d) in state.covariance().d().iter().enumerate() {
                    let right = q * (1.0 + v / (q + (N - 1 - j) as f64 * v));
                    near(d, right, tolerance::<T>() * right);
                }
            }
        });
    }
    check::<3, T>();
    check::<6, T>();
    check::<9, T>();
    check::<15, T>();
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
