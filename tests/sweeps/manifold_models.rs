//! A model by hand, by closure and by sigma points, on each kind of manifold.

use condgauss::nalgebra::{
    self, Isometry3, SVector, UnitQuaternion, Vector2, Vector3, convert, vector,
};
use condgauss::{
    Angle, Covariance, Dual, Error, ErrorState, Gaussian, Manifold, Measurement, Motion, Number,
    Real, jacobian, manifold, wrap_angle,
};

use crate::operations::direction::Direction;
use crate::support::*;

in_both_types!(
    three_ways_agree_to_first_order,
    rounding_in_a_difference_is_no_jump,
    components_read_numbers_and_angles,
    a_model_for_vectors_may_not_reach_a_rotation,
    a_state_of_numbers_takes_every_model,
    a_new_state_keeps_the_covariance,
    a_difference_wraps_the_mean_of_any_motion,
);

manifold! {
    struct Gimbal<T>, GimbalStep { place: Vector2<T>, pan: Angle<T>, attitude: UnitQuaternion<T> }
}
manifold! {
    struct Sighting<T>, SightingStep { place: Vector3<T>, pan: Angle<T>, sun: Direction<T> }
}

fn list<S: Manifold>(step: &S) -> SVector<S::Scalar, 6> {
    let mut numbers = Vec::new();
    step.map_numbers(|x| *numbers.push_mut(x));
    SVector::from_iterator(numbers)
}

fn step<S: Manifold>(list: SVector<S::Scalar, 6>) -> S {
    let mut numbers = list.iter();
    S::origin().map_numbers(|x| x).map_numbers(|_| *numbers.next().unwrap())
}

/// A change in which each component depends on all the numbers of the state.
fn change<S: Manifold<Scalar = U>, U: Number>(x: &S) -> S::Tangent {
    let (mut sums, mut k) = (SVector::<U, 6>::zeros(), 0);
    x.map_numbers(|number| {
        (sums, k) = (
            sums + Vector::<6>::from_fn(|i, _| 0.1 * wave(i, k)).map(convert::<f64, U>)
                * number.sin(),
            k + 1,
        );
        number
    });
    step(sums)
}

fn three_ways_agree_to_first_order<T: Real>() {
    // The second order is about the standard deviation, as a share of it.
    const SPREAD: f64 = 1e-3;

    fn check<S: Manifold<Scalar = f64>, T: Real>(reach: f64) {
        for_some(4, (any_moments::<6>(), any_covariance::<6>()), |((start, p), q)| {
            let (x, p, q) =
                (S::origin().plus(&step(start * reach)), p * SPREAD.powi(2), q * SPREAD.powi(2));
            let (next, nearby) = (|x: &S| x.plus(&change(x)), |e| x.plus(&step(e)));
            let f = differences(|e| list(&next(&nearby(e)).minus(&next(&x))));
            let prior = ErrorState::<_, 6, T>::new(x.map_numbers(convert::<f64, T>), covariance(p))
                .unwrap();
            let assert_is = |filter: &ErrorState<S::In<T>, 6, T>, right: &S, p| {
                let got: S = filter.state().map_numbers(wide);
                assert!(list(&got.minus(right)).amax() < 0.03 * SPREAD);
                assert_covariance(filter.covariance().matrix(), p, 10.0 * SPREAD);
            };
            type X<S, T> = <<S as Manifold>::In<T> as Manifold>::In<Dual<2, T>>;

            let (mut filters, noise) = ([prior; 5], covariance(q));
            let whole = || Motion::automatic(|x: &X<S, T>| x.plus(&change(x)), &noise);
            let incremental = || Motion::incremental_automatic(|x: &X<S, T>| change(x), &noise);
            filters[0]
                .advance(&Motion::incremental(&narrow(f), narrow(list(&change(&x))), &noise))
                .unwrap();
            filters[1].advance(&whole()).unwrap();
            filters[2].advance(&incremental()).unwrap();
            filters[3].advance(&whole().by_sigma_points()).unwrap();
            filters[4].advance(&incremental().by_sigma_points()).unwrap();
            filters
                .iter()
                .for_each(|filter| assert_is(filter, &next(&x), f * p * f.transpose() + q));

            let (h, residual) = (differences(|e| list(&change(&nearby(e)))), start * SPREAD);
            let ((error, posterior), _) =
                joseph((Vector::zeros(), p), (h, residual, q), Vector::repeat(1.0));
            // Where the axes of the error turn with the estimate, so does the covariance.
            let turn = differences(|e| list(&nearby(error + e).minus(&nearby(error))));
            let z = narrow::<T, 6, 1>(list(&change(&x)) + residual);
            let (mut filters, h) = ([prior; 3], narrow(h));
            let (by_hand, automatic) =
                (Measurement::extended(&h, narrow(residual), &noise), || {
                    Measurement::automatic(|x: &X<S, T>| list(&change(x)), z, &noise)
                });
            assert!(
                (prior.gain(&by_hand).unwrap().map(wide) * residual - error).amax() < 1e-3 * SPREAD
            );
            filters[0].update(&by_hand).unwrap();
            filters[1].update(&automatic()).unwrap();
            filters[2].update(&automatic().by_sigma_points()).unwrap();
            filters.iter().for_each(|filter| {
                assert_is(filter, &nearby(error), turn * posterior * turn.transpose())
            });
        });
    }
    check::<Gimbal<f64>, T>(0.4);
    check::<Isometry3<f64>, T>(0.4);
    // The axes of a direction jump at 45° from its origin. The model is given in them, so it jumps there too.
    check::<Sighting<f64>, T>(0.25);
}

/// `Direction::minus` has a special case for equal directions, and beside it the value is all rounding.
fn rounding_in_a_difference_is_no_jump<T: Real>() {
    for_some(500, (any_matrix::<3, 1>(), 0..5), |(place, power)| {
        // The half step avoids |x| = |z|, where rounding would choose the axes.
        let place = place + vector![3.0, 0.1, 0.205];
        let (far, towards) = (place * 10.0_f64.powi(power), Direction(place.normalize()));
        let h = differences(|e| Direction((place + e).normalize()).minus(&towards));

        let bearing = |x: &Vector3<Dual<3, T>>| Direction(x.normalize());
        let seen = bearing(&narrow::<T, 3, 1>(far).map(Dual::from));
        let (_, slope) = jacobian(&narrow(far), |x| bearing(x).minus(&seen));
        assert!((slope.map(wide) * 10.0_f64.powi(power) - h).amax() < 1e-4);

        let (p, r) = (Matrix::identity() * 100.0_f64.powi(power), Matrix::identity());
        let mut state = gaussian::<T, 3>(far, p);
        let z = seen.map_numbers(Dual::value);
        state.update(&Measurement::automatic(bearing, z, &covariance(r))).unwrap();
        let right = (Matrix::identity() + h.transpose() * h).try_inverse().unwrap() * p;
        assert_covariance(state.covariance().matrix(), right, 1e-4);
    });
}

fn gimbal<T: Real>() -> ErrorState<Gimbal<T>, 6, T> {
    ErrorState::new(
        Gimbal { pan: Angle(convert(3.1)), ..Gimbal::default() },
        Covariance::isotropic(T::one()).unwrap(),
    )
    .unwrap()
}

fn components_read_numbers_and_angles<T: Real>() {
    let (mut filters, r) = ([gimbal::<T>(); 2], Covariance::isotropic(T::one()).unwrap());
    let (indices, z) =
        (filters[0].indices(|x| vector![x.pan, x.place.y]), narrow(vector![-3.0, 4.0]));
    filters[0].update(&Measurement::components(indices, z, &r)).unwrap();
    assert_entries(
        vector![filters[0].state().pan.0, filters[0].state().place.y],
        vector![wrap_angle(3.1 + wrap_angle(-6.1) / 2.0), 2.0],
    );

    // Sigma points follow the angle around its jump.
    let pan = |x: &Gimbal<Dual<0, T>>| x.pan;
    filters[1]
        .update(&Measurement::automatic(pan, Angle(z.x), &variance(T::one())).by_sigma_points())
        .unwrap();
    assert_close(filters[1].state().pan.0, wide(filters[0].state().pan.0));
    assert_close(filters[1].std_devs().pan, f64::sqrt(0.5));
}

fn a_model_for_vectors_may_not_reach_a_rotation<T: Real>() {
    let (mut filter, f, q, r) =
        (gimbal::<T>(), narrow(Matrix::identity()), Covariance::zero(), variance(T::one()));
    let (z, row) =
        (vector![T::one()], |i| narrow(Matrix::<1, 6>::from_fn(|_, j| f64::from(i == j))));
    let refused = |component| Some(Error::NotAVector { component });
    assert_eq!(filter.advance(&Motion::linear(&f, &q)).err(), refused(3));
    assert_eq!(filter.advance(&Motion::sigma_points(&|x| *x, &q)).err(), refused(3));
    assert_eq!(filter.update(&Measurement::components([4], z, &r)).err(), refused(4));
    assert_eq!(filter.update(&Measurement::linear(&row(5), z, &r)).err(), refused(5));
    assert_eq!(filter.update(&Measurement::linear(&row(2), z, &r)).err(), refused(2));
    assert_eq!(filter, gimbal());
    filter.update(&Measurement::linear(&row(0), z, &r)).unwrap();
    assert_close(filter.state().place.x, 0.5);
}

fn a_state_of_numbers_takes_every_model<T: Real>() {
    for_some(
        10,
        (any_moments::<4>(), any_matrix::<4, 4>(), any_covariance::<4>()),
        |((mean, p), f, q)| {
            let (mut plain, f, q) = (gaussian::<T, 4>(mean, p), narrow(f), covariance(q));
            let pairs = |x: &SVector<T, 4>| [x.xy(), vector![x.z, x.w]];
            let mut named = ErrorState::new(pairs(plain.mean()), *plain.covariance()).unwrap();
            let (motion, reading) =
                (Motion::linear(&f, &q), Measurement::linear(&f, narrow(mean), &q));
            plain.advance(&motion).and(named.advance(&motion)).unwrap();
            plain.update(&reading).and(named.update(&reading)).unwrap();
            assert_eq!(
                (*named.state(), named.covariance()),
                (pairs(plain.mean()), plain.covariance())
            );
        },
    );
}

fn a_new_state_keeps_the_covariance<T: Real>() {
    let (mut filter, q) = (gimbal::<T>(), Covariance::isotropic(T::one()).unwrap());
    let steps = [filter
        .advance_recorded(&Motion::incremental(
            &narrow(Matrix::identity()),
            narrow(Vector::zeros()),
            &q,
        ))
        .unwrap()];
    let (before, moved) = (
        filter,
        Gimbal { place: narrow(vector![5.0, 6.0]), pan: Angle(convert(-3.0)), ..*filter.state() },
    );
    filter.set_state(moved).unwrap();
    assert_eq!((filter.state(), filter.covariance()), (&moved, before.covariance()));
    let first = filter.smooth(&steps).last().unwrap().unwrap();
    approx::assert_abs_diff_eq!(first, gimbal(), epsilon = convert(tolerance::<T>()));

    filter
        .set_state(moved.plus(&GimbalStep { attitude: Vector3::x(), ..Default::default() }))
        .unwrap();
    assert_eq!(filter.smooth(&steps).last(), Some(Err(Error::UnrecordedChange)));
    let none = UnitQuaternion::new_unchecked(nalgebra::Quaternion::default());
    assert_eq!(
        filter.set_state(Gimbal { attitude: none, ..moved }),
        Err(Error::NotFinite { component: 3 })
    );
}

fn a_difference_wraps_the_mean_of_any_motion<T: Real>() {
    let (f, q) = (narrow(nalgebra::matrix![1.0, 1.0; 0.0, 1.0]), Covariance::zero());
    let wrapped = |a: &Vector2<T>, b: &Vector2<T>| vector![wrap_angle(a.x - b.x), a.y - b.y];
    let mut states: [Gaussian<2, T>; 2] = [gaussian(vector![3.0, 1.0], Matrix::identity()); 2];
    states[0].advance(&Motion::linear(&f, &q).difference(&wrapped)).unwrap();
    let turn = |x: &Vector2<Dual<2, T>>| vector![x.y, convert(0.0)];
    states[1].advance(&Motion::incremental_automatic(turn, &q).difference(&wrapped)).unwrap();
    states.iter().for_each(|state| {
        assert_moments(
            state,
            (vector![wrap_angle(4.0), 1.0], nalgebra::matrix![2.0, 1.0; 1.0, 1.0]),
        )
    });
}
