//! Closures that name components of an `ErrorState`, and what becomes of arithmetic in them.

use condgauss::nalgebra::{self, UnitQuaternion, convert, matrix, vector};
use condgauss::{Covariance, Dual, Error, ErrorState, Measurement, Real, manifold};

use crate::support::*;

in_both_types!(
    marginal_of_a_difference_of_fields,
    truncating_a_difference_of_fields_leaves_the_attitude,
    what_is_not_linear_is_an_error,
    elsewhere_any_arithmetic_is_an_error,
);

manifold! {
    struct State<T>, Step { attitude: UnitQuaternion<T>, own: T, other: T }
}

fn pair<T: Real>() -> ErrorState<State<T>, 5, T> {
    let state = State { own: convert(10.0), other: convert(20.0), ..State::default() };
    let sd = narrow(vector![0.1, 0.1, 0.1, 3.0, 4.0]);
    ErrorState::new(state, Covariance::from_std_devs(sd).unwrap()).unwrap()
}

/// The difference of two independent fields has the variance 9 + 16.
fn marginal_of_a_difference_of_fields<T: Real>() {
    let got =
        pair::<T>().marginal(|x| vector![x.other - x.own, x.own * convert(0.5) + convert(1e4)]);
    assert_moments(&got.unwrap(), (vector![10.0, 10_005.0], matrix![25.0, -4.5; -4.5, 2.25]));
}

/// Above its mean, the difference has the mean 10 + 5√(2/π). Each field follows by its share of the variance.
fn truncating_a_difference_of_fields_leaves_the_attitude<T: Real>() {
    let (mut filter, share) = (pair::<T>(), std::f64::consts::FRAC_2_PI);
    let ln_probability =
        filter.truncate(|x| x.other - x.own - convert(4.0), convert(6.0), convert(f64::INFINITY));
    assert_close(ln_probability.unwrap(), 0.5_f64.ln());
    let column = vector![-9.0, 16.0] / 5.0;
    let right = (
        vector![10.0, 20.0] + column * share.sqrt(),
        matrix![9.0, 0.0; 0.0, 16.0] - column * column.transpose() * share,
    );
    assert_moments(&filter.marginal(|x| vector![x.own, x.other]).unwrap(), right);
    assert_eq!(filter.state().attitude, UnitQuaternion::identity());
    assert_entries(filter.std_devs().attitude, Vector::repeat(0.1));
}

fn what_is_not_linear_is_an_error<T: Real>() {
    let closures: [fn(Step<T>) -> T; 7] = [
        |x| x.own * x.other,
        |x| x.own.abs(),
        |x| x.own.max(x.other),
        |x| x.own.min(x.other),
        |x| x.own.min(convert(1e6)),
        |x| x.own / x.attitude.x,
        |x| x.attitude.norm(),
    ];
    let mut filter = pair::<T>();
    for field in closures {
        assert_eq!(filter.marginal(|x| vector![field(x)]), Err(Error::NotAComponent));
        assert_eq!(filter.truncate(field, T::zero(), T::one()), Err(Error::NotAComponent));
        assert_eq!(filter.cap_variance(field, T::one()), Err(Error::NotAComponent));
    }
    assert_eq!(filter, pair());
}

fn elsewhere_any_arithmetic_is_an_error<T: Real>() {
    let closures: [fn(Step<T>) -> T; 6] = [
        |x| x.other - x.own,
        |x| x.attitude.y + x.attitude.y,
        |x| x.own + T::one(),
        |x| x.own + x.own - x.other,
        |x| x.own + x.other * convert(1e-20),
        |_| T::one(),
    ];
    let (mut filter, one) = (pair::<T>(), variance(T::one()));
    for field in closures {
        assert_eq!(filter.cap_variance(field, T::one()), Err(Error::NotAComponent));
        assert_eq!(
            filter.reinitialise(State::default(), |x| vector![field(x)], &one),
            Err(Error::NotAComponent)
        );
        let held = filter.indices(|x| vector![field(x)]);
        let reading = Measurement::automatic(|x: &State<Dual<1, T>>| x.own, T::one(), &one);
        assert_eq!(filter.update(&reading.holding(&held)).err(), Some(Error::NotAComponent));
    }
    assert_eq!(filter, pair());
}
