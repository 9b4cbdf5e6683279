//! Identities that tie the operations together.

use condgauss::{Covariance, Gaussian, Measurement, Mvn, Real};

use crate::support::*;

in_both_types!(
    joint_is_conditional_times_marginal,
    update_is_conditioning_the_joint,
    results_follow_a_change_of_units,
);

fn joint_is_conditional_times_marginal<T: Real>() {
    for_all(
        (any_moments::<5>(), any_matrix::<2, 1>(), any_matrix::<3, 1>()),
        |((mean, p), x1, x2)| {
            let (whole, x) = (gaussian::<T, 5>(mean, p), narrow(stacked(x1, x2)));
            let (x1, x2) = (narrow(x1), narrow(x2));
            let joint = Mvn::split(&whole, [0, 1], [2, 3, 4]).unwrap();
            let swapped = joint.swapped().unwrap();
            let expected = wide(whole.ln_pdf(&x));
            assert_close(joint.ln_pdf(&x1, &x2), expected);
            assert_close(joint.pdf(&x1, &x2).ln(), expected);
            let via2 = joint.condition(&x2).unwrap().ln_pdf(&x1) + joint.marginal2().ln_pdf(&x2);
            let via1 =
                swapped.condition(&x1).unwrap().ln_pdf(&x2) + swapped.marginal2().ln_pdf(&x1);
            assert_close(via2, expected);
            assert_close(via1, expected);
        },
    );
}

/// R has full rank, rank 1 or none.
fn update_is_conditioning_the_joint<T: Real>() {
    let noise = (any_covariance::<2>(), any_matrix::<2, 1>());
    let draws = (any_matrix::<2, 1>(), any_matrix::<4, 1>());
    for_all((any_moments(), any_matrix(), noise, draws), |((mean, p), h, (full, g), (b, x))| {
        for r in [full, g * g.transpose(), Matrix::zeros()] {
            let z = h * x + r.column(0) / 2.0;
            let mut state = gaussian::<T, 4>(mean, p);
            let joint = Mvn::from_observation(&state, &narrow(h), &narrow(b), &covariance(r));
            let (joint, y) = (joint.unwrap(), narrow(z + b));
            assert_moments(joint.marginal2(), (h * mean + b, h * p * h.transpose() + r));

            let report = update(&mut state, h, z, r).unwrap();
            let conditional = joint.condition(&y).unwrap();
            assert_entries(*state.mean(), moments(&conditional).0);
            assert_entries(state.covariance().matrix(), moments(&conditional).1);
            assert_eq!(state.covariance().rank(), conditional.covariance().rank());
            assert_close(report.ln_likelihood(), wide(joint.marginal2().ln_pdf(&y)));
            assert_eq!(report.degrees_of_freedom(), joint.marginal2().covariance().rank());
        }
    });
}

/// The prior has full rank or rank 2, so that decisions on rank are covered too.
fn results_follow_a_change_of_units<T: Real>() {
    let motion = (any_matrix::<4, 4>(), any_matrix::<4, 1>());
    let reading = (any_matrix::<2, 4>(), any_matrix::<2, 1>(), any_covariance());
    let problem = (any_moments::<4>(), any_matrix::<4, 2>(), motion, reading);
    for_all((problem, any_units(), any_units()), |(problem, state_units, reading_units)| {
        let ((mean, full), thin, (f, g), (h, z, r)) = problem;
        for p in [full, thin * thin.transpose()] {
            let run = |u: Vector<4>, v: Vector<2>| {
                let back = Matrix::from_diagonal(&u.map(f64::recip));
                let ln_volume = v.product().ln();
                let (u, v) = (Matrix::from_diagonal(&u), Matrix::from_diagonal(&v));
                let mut state: Gaussian<4, T> = gaussian(u * mean, u * p * u);
                let q = Covariance::from_factor(narrow(u * g)).unwrap();
                state.predict(&narrow(u * f * back), &q).unwrap();
                let (h, r) = (narrow(v * h * back), covariance(v * r * v));
                let report = state.update(&Measurement::linear(&h, narrow(v * z), &r)).unwrap();
                let (mean, p) = moments(&state);
                let scores = [wide(report.nis()), wide(report.ln_likelihood()) + ln_volume];
                (back * mean, back * p * back, Vector::from(scores), state.covariance().rank())
            };
            let plain = run(Vector::repeat(1.0), Vector::repeat(1.0));
            let scaled = run(state_units, reading_units);
            assert_entries::<T, _, _>(narrow(scaled.0), plain.0);
            assert_entries::<T, _, _>(narrow(scaled.1), plain.1);
            assert_entries::<T, _, _>(narrow(scaled.2), plain.2);
            assert_eq!(scaled.3, plain.3);
        }
    });
}
