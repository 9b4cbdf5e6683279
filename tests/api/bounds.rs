//! Keeping a state within bounds in the filter's loop.

use condgauss::nalgebra::{self, Vector2, convert, matrix, vector};
use condgauss::{Covariance, Dual, Error, ErrorState, Measurement, Motion, Number, Real, manifold};

use crate::support::*;

in_both_types!(
    the_mean_goes_to_the_likeliest_point_of_the_bound,
    a_full_battery_is_not_lost_beyond_its_table
);

fn the_mean_goes_to_the_likeliest_point_of_the_bound<T: Real>() {
    for_all(any_moments::<4>(), |(mean, p)| {
        let (mut state, bound) = (gaussian::<T, 4>(mean, p), mean[2].clamp(-0.5, 1.0));
        let before = state;
        assert_eq!(state.keep_within(2, convert(-0.5), T::one()), Ok(bound != mean[2]));
        assert_moments(&state, (mean + p.column(2) / p[(2, 2)] * (bound - mean[2]), p));
        assert_eq!((state.mean()[2], state.covariance()), (convert(bound), before.covariance()));
        assert_eq!(state.keep_within(2, convert(-0.5), T::one()), Ok(false));
    });
    let mut known = independent([T::pi()], [T::zero()]);
    assert_eq!(
        known.keep_within(0, T::zero(), T::one()),
        Err(Error::OutsideSupport { component: 0 })
    );
    assert_eq!(known.keep_within(0, T::one(), T::zero()), Err(Error::InvalidBounds));
    assert_eq!(known.keep_within(1, T::zero(), T::one()), Err(Error::IndexOutOfRange { index: 1 }));
}

manifold! {
    struct Battery<T>, BatteryStep { charge: T, offset: T }
}

/// The table ends at a full charge, and beyond that it has no slope.
fn volts<U: Number>(charge: U) -> U {
    convert::<f64, U>(3.0) + charge.min(U::one()).powi(2) * convert(1.2)
}

fn a_full_battery_is_not_lost_beyond_its_table<T: Real>() {
    let error_after_a_discharge = |is_bounded: bool| {
        let prior = Covariance::from_std_devs(narrow(vector![0.02, 0.002])).unwrap();
        let mut filter =
            ErrorState::new(Battery { charge: convert(0.99), offset: T::zero() }, prior).unwrap();
        let (f, q, r) = (
            narrow(Matrix::<2, 2>::identity()),
            covariance(matrix![1e-9, 0.0; 0.0, 0.0]),
            variance(convert(1e-4)),
        );
        // The charger goes on driving a current into the full battery, which is then drained by 5 %.
        for step in -80..50 {
            let (charge, counted) =
                if step < 0 { (1.0, 0.001) } else { (0.999 - 0.001 * f64::from(step), -0.001) };
            filter.advance(&Motion::incremental(&f, narrow(Vector2::x() * counted), &q)).unwrap();
            let sensor = |x: &Battery<Dual<2, T>>| volts(x.charge) + x.offset;
            filter.update(&Measurement::automatic(sensor, convert(volts(charge)), &r)).unwrap();
            if is_bounded {
                filter.keep_within(|x| x.charge, T::zero(), T::one()).unwrap();
            }
        }
        (wide(filter.state().charge) - 0.95).abs()
    };
    let errors = [true, false].map(error_after_a_discharge);
    assert!(errors[0] < 0.003 && errors[1] > 0.03, "{errors:?}");
}
