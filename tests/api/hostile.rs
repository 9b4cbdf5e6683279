//! Whatever the numbers, a step gives a valid state or an error and the old state.

use condgauss::{Covariance, Gaussian, Measurement, Real};
use proptest::prelude::*;

use crate::support::*;

in_both_types!(steps_are_all_or_nothing);

/// Each entry is an index into the values that the test chooses for its type.
fn any_picks<const R: usize, const C: usize>() -> impl Strategy<Value = Matrix<R, C>> {
    let pick = prop_oneof![40 => 0..4, 12 => 4..12, 1 => 12..14].prop_map(f64::from);
    prop::collection::vec(pick, R * C).prop_map(Matrix::from_iterator)
}

fn steps_are_all_or_nothing<T: Real>() {
    let (max, root) = (largest::<T>(), largest::<T>().sqrt());
    let edges = [max, -root, root / 2.0, root.sqrt(), 1.0 / max, 4.0 / root, -1.0 / root, 1e-7];
    let values = [&[0.0, 1.0, -0.3, 7.0][..], &edges, &[f64::NAN, f64::INFINITY]].concat();
    let value = |pick: f64| values[pick as usize];

    let motion = (any_picks::<3, 3>(), any_picks::<3, 2>());
    let reading = (any_picks::<2, 3>(), any_picks::<2, 1>(), any_picks::<2, 2>());
    for_all(prop::collection::vec((motion, reading), 20), |steps| {
        let mut state = gaussian::<T, 3>(Vector::zeros(), Matrix::identity());
        for ((f, g), (h, z, r)) in steps {
            let q = Covariance::from_factor(narrow(g.map(value))).unwrap_or(Covariance::zero());
            let r = Covariance::from_factor(narrow(r.map(value))).unwrap_or(Covariance::zero());
            let (f, h, z) = (narrow(f.map(value)), narrow(h.map(value)), narrow(z.map(value)));
            check(&mut state, |state| state.predict(&f, &q).is_ok());
            check(&mut state, |state| {
                let Ok(report) = state.update(&Measurement::linear(&h, z, &r)) else {
                    return false;
                };
                assert!(
                    report.variances().push(report.nis()).iter().all(T::is_finite),
                    "{report:?}"
                );
                true
            });
        }
    });
}

fn check<T: Real>(state: &mut Gaussian<3, T>, succeeds: impl Fn(&mut Gaussian<3, T>) -> bool) {
    let before = *state;
    if succeeds(state) {
        let (mean, p) = moments(state);
        assert!(mean.iter().chain(&p).all(|x| x.is_finite()), "{state}");
        assert!(state.is_on_support(state.mean()), "{state}");
    } else {
        assert_eq!(*state, before);
    }
}
