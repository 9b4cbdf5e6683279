//! A component between bounds.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Error, ErrorState, Real};

use crate::support::*;

in_both_types!(
    the_moments_agree_with_quadrature_however_far_out,
    the_other_components_follow,
    constraints_and_far_bounds_stay_as_they_are,
    bounds_that_meet_are_an_exact_reading,
    bad_bounds_change_nothing,
);

fn the_moments_agree_with_quadrature_however_far_out<T: Real>() {
    for case in outside_answers("truncate").as_array().unwrap() {
        let [lower, upper, mean, variance, ln] =
            ["lower", "upper", "mean", "variance", "ln_probability"].map(|key| case[key].as_f64());
        let (lower, upper) = (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY));
        let ([mean, variance, ln], allowed) =
            ([mean, variance, ln].map(Option::unwrap), 32.0 * epsilon::<T>());
        for unit in [1.0, 1024.0] {
            let mut state = gaussian::<T, 1>(vector![0.0], matrix![unit * unit]);
            near(
                state.truncate(0, convert(lower * unit), convert(upper * unit)).unwrap(),
                ln,
                allowed * (1.0 - ln),
            );
            near(
                state.mean().x,
                mean * unit,
                (allowed * variance.sqrt() + epsilon::<T>() * mean.abs()) * unit,
            );
            near(
                state.covariance().variances().x,
                variance * unit * unit,
                allowed * variance * unit * unit,
            );
            assert!((lower * unit..=upper * unit).contains(&wide(state.mean().x)));
        }
    }
}

/// Above its mean, a normal value has the mean σ√(2/π) and the variance σ²(1 − 2/π).
fn the_other_components_follow<T: Real>() {
    for_all((any_moments::<3>(), 0..3_usize), |((mean, p), index)| {
        let (mut state, share) = (gaussian::<T, 3>(mean, p), std::f64::consts::FRAC_2_PI);
        let mut named = ErrorState::new(*state.mean(), *state.covariance()).unwrap();
        assert_close(
            state.truncate(index, state.mean()[index], convert(f64::INFINITY)).unwrap(),
            0.5_f64.ln(),
        );
        let column = p.column(index) / p[(index, index)].sqrt();
        assert_moments(
            &state,
            (mean + column * share.sqrt(), p - column * column.transpose() * share),
        );
        named.truncate(|x| x[index], convert(mean[index]), convert(f64::INFINITY)).unwrap();
        assert_eq!((named.state(), named.covariance()), (state.mean(), state.covariance()));
    });
}

fn constraints_and_far_bounds_stay_as_they_are<T: Real>() {
    let prior = gaussian::<T, 3>(
        vector![1.0, 3.0, 7.0],
        matrix![1.0, 3.0, 0.0; 3.0, 9.0, 0.0; 0.0, 0.0, 0.0],
    );
    let (mut state, [low, high]) = (prior, [-20.0, 20.0].map(convert));
    assert_eq!([0, 2].map(|i| state.truncate(i, low, high)), [Ok(T::zero()); 2]);
    assert_eq!(state.truncate(2, low, T::one()), Err(Error::OutsideSupport { component: 2 }));
    assert_eq!(state, prior);
    state.truncate(0, convert(41.0), convert(1e30)).unwrap();
    assert!(state.covariance().rank() == 1 && state.is_on_support(&narrow(vector![0.1, 0.3, 7.0])));
}

fn bounds_that_meet_are_an_exact_reading<T: Real>() {
    let mut state = gaussian::<T, 2>(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0]);
    assert_eq!(state.truncate(1, convert(3.0), convert(3.0)).map(wide), Ok(f64::NEG_INFINITY));
    assert_moments(&state, (vector![0.5, 3.0], matrix![0.75, 0.0; 0.0, 0.0]));
}

fn bad_bounds_change_nothing<T: Real>() {
    let (prior, far) = (gaussian::<T, 1>(vector![0.0], matrix![1.0]), f64::INFINITY);
    let mut state = prior;
    for (lower, upper) in [(2.0, 1.0), (f64::NAN, 1.0), (0.0, f64::NAN), (far, far), (-far, -far)] {
        assert_eq!(state.truncate(0, convert(lower), convert(upper)), Err(Error::InvalidBounds));
    }
    assert_eq!(state.truncate(1, T::zero(), T::one()), Err(Error::IndexOutOfRange { index: 1 }));
    assert_eq!(state, prior);
}
