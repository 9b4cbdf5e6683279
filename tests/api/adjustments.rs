//! Extended prediction, the kinematic models, and changes between steps.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Covariance, Error, Motion, Real, constant_acceleration, constant_velocity};

use crate::support::*;

in_both_types!(
    an_extended_motion_with_noise_through_a_matrix,
    kinematic_models_have_their_integrals,
    a_reset_leaves_the_mean,
    reinitialising_leaves_the_others,
    a_cap_keeps_the_correlations,
    a_cap_overflows_no_other_variance,
    refusals_change_nothing,
);

fn an_extended_motion_with_noise_through_a_matrix<T: Real>() {
    let noise = (any_matrix::<4, 2>(), any_covariance::<2>());
    for_all(
        (any_moments::<4>(), any_matrix(), any_matrix(), noise),
        |((mean, p), f, to, (g, q))| {
            let (f, mut state) = (f + Matrix::identity() * 3.0, gaussian::<T, 4>(mean, p));
            let noise = covariance(q).through(&narrow(g)).unwrap();
            state.advance(&Motion::extended(&narrow(f), narrow(to), &noise)).unwrap();
            assert_moments(&state, (to, f * p * f.transpose() + g * q * g.transpose()));
        },
    );
}

fn kinematic_models_have_their_integrals<T: Real>() {
    for dt in [0.0, 0.01, 3.0] {
        let power = |n| f64::powi(dt, n);
        let check = |got: T, expected: f64| {
            assert!((wide(got) - expected).abs() <= tolerance::<T>() * expected)
        };
        let f = matrix![1.0, dt, power(2) / 2.0; 0.0, 1.0, dt; 0.0, 0.0, 1.0];
        let q = matrix![
            power(5) / 20.0, power(4) / 8.0, power(3) / 6.0;
            power(4) / 8.0, power(3) / 3.0, power(2) / 2.0;
            power(3) / 6.0, power(2) / 2.0, dt
        ] * 2.0;
        let (got_f, got_q) = constant_acceleration::<6, T>(convert(dt), convert(2.0)).unwrap();
        let axes = Matrix::<2, 2>::identity();
        assert_entries(got_f, f.kronecker(&axes));
        got_q.matrix().iter().zip(&q.kronecker(&axes)).for_each(|(&got, &q)| check(got, q));

        let (got_f, got_q) = constant_velocity::<6, T>(convert(dt), convert(2.0)).unwrap();
        let lower =
            |m: Matrix<3, 3>| m.fixed_view::<2, 2>(1, 1).kronecker(&Matrix::<3, 3>::identity());
        assert_entries(got_f, lower(f));
        got_q.matrix().iter().zip(&lower(q)).for_each(|(&got, &q)| check(got, q));
    }
    let refusal = |dt, density| constant_velocity::<2, T>(convert(dt), convert(density)).err();
    assert_eq!(refusal(-1.0, 1.0), Some(Error::InvalidTimeStep));
    assert_eq!(refusal(1.0, f64::NAN), Some(Error::InvalidScale));
    assert_eq!(refusal(largest::<T>().sqrt(), 1.0), Some(Error::Overflow));
}

fn a_reset_leaves_the_mean<T: Real>() {
    for_all((any_moments::<3>(), any_matrix::<3, 3>(), any_matrix()), |((mean, p), j, to)| {
        let (mut state, j) = (gaussian::<T, 3>(mean, p), j / 10.0 + Matrix::identity());
        state.set_mean(narrow(to)).unwrap();
        state.reset(&narrow(j)).unwrap();
        assert_moments(&state, (to, j * p * j.transpose()));
    });
}

fn reinitialising_leaves_the_others<T: Real>() {
    for_all((any_moments::<4>(), any_moments::<2>()), |((mean, p), (fresh_mean, fresh_p))| {
        let mut state = gaussian::<T, 4>(mean, p);
        state.reinitialise([3, 1], &gaussian(fresh_mean, fresh_p)).unwrap();
        let place = matrix![0.0, 0.0; 0.0, 1.0; 0.0, 0.0; 1.0, 0.0];
        let keep = Matrix::identity() - place * place.transpose();
        let expected = keep * p * keep + place * fresh_p * place.transpose();
        assert_moments(&state, (keep * mean + place * fresh_mean, expected));
    });
}

fn a_cap_keeps_the_correlations<T: Real>() {
    for_all((any_moments::<3>(), 0..3usize), |((mean, p), index)| {
        for cap in [0.3, 0.0] {
            let mut state = gaussian::<T, 3>(mean, p);
            assert_eq!(state.cap_variance(index, convert(cap)), Ok(true));
            assert_eq!(state.cap_variance(index, convert(cap)), Ok(false));
            let mut scale = Matrix::identity();
            scale[(index, index)] = (cap / p[(index, index)]).sqrt();
            assert_moments(&state, (mean, scale * p * scale));
        }
    });
}

/// The first variance is within rounding of the largest number, and the second is capped.
fn a_cap_overflows_no_other_variance<T: Real>() {
    let states = (2..200).map(f64::from).filter_map(|variance| {
        let map = narrow(vector![(largest::<T>() / variance).sqrt(), 1.0]);
        gaussian::<T, 1>(vector![0.0], matrix![variance])
            .affine(&map, &narrow(Vector::zeros()))
            .ok()
    });
    assert!(states.clone().count() > 20);
    for before in states {
        let mut state = before;
        let is_capped = state.cap_variance(1, T::one()).is_ok();
        assert!(state.covariance().variances().x.is_finite() && (is_capped || state == before));
    }
}

fn refusals_change_nothing<T: Real>() {
    let before = gaussian::<T, 2>(vector![1.0, 2.0], matrix![2.0, 1.0; 1.0, 2.0]);
    let (mut state, q) = (before, Covariance::zero());
    let (nan, one) = (narrow(vector![0.0, f64::NAN]), narrow(Matrix::identity()));
    let not_finite = Err(Error::NotFinite { component: 1 });
    assert_eq!(state.set_mean(nan), not_finite);
    assert_eq!(state.advance(&Motion::extended(&one, nan, &q)), not_finite);
    assert_eq!(state.reset(&narrow(matrix![1.0, 0.0; 0.0, f64::INFINITY])), not_finite);
    assert_eq!(state.reset(&(one * T::max_value().unwrap())), Err(Error::Overflow));
    assert_eq!(state.reinitialise([1, 1], &before), Err(Error::RepeatedIndex { index: 1 }));
    assert_eq!(state.cap_variance(2, T::one()), Err(Error::IndexOutOfRange { index: 2 }));
    assert_eq!(state.cap_variance(1, nan.y), not_finite.map(|()| true));
    assert_eq!(state.cap_variance(1, -T::one()), Err(Error::Indefinite { component: 1 }));
    assert_eq!(state, before);
}
