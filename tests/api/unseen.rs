//! A direction of a rotation that no reading sees stays unseen, however the estimate is corrected.

use condgauss::nalgebra::{self, UnitQuaternion, Vector3, convert, vector};
use condgauss::{Angle, Covariance, Dual, ErrorState, Measurement, Motion, Real, rotation_exp};
use nalgebra::RealField;

use crate::support::*;

in_both_types!(
    gravity_tells_nothing_of_the_heading,
    nor_does_it_when_iterated_from_far_off,
    a_held_tilt_keeps_its_variance,
    a_first_attitude_fix_leaves_its_own_noise,
);

type Attitude<T> = UnitQuaternion<Dual<3, T>>;

fn filter<T: Real>(sd: Vector<3>) -> ErrorState<UnitQuaternion<T>, 3, T> {
    ErrorState::new(UnitQuaternion::identity(), Covariance::from_std_devs(narrow(sd)).unwrap())
        .unwrap()
}

fn up<T: Real>(attitude: &Attitude<T>) -> Vector3<Dual<3, T>> {
    attitude.inverse() * Vector3::z()
}

fn gravity_tells_nothing_of_the_heading<T: Real>() {
    let mut filter = filter::<T>(vector![0.3, 0.3, 3.0]);
    let accelerometer = gaussian::<T, 3>(Vector::z(), Matrix::identity() * 0.02 * 0.02);
    let (q, mut steps) = (covariance(Matrix::identity() * 1e-6), Vec::new());
    for z in draws(&accelerometer, 1000) {
        let rest = Motion::incremental_automatic(|_: &Attitude<T>| Vector3::zeros(), &q);
        steps.push(filter.advance_recorded(&rest).unwrap());
        filter.update(&Measurement::automatic(up, z, accelerometer.covariance())).unwrap();
    }
    for state in [filter, filter.smooth(&steps).last().unwrap().unwrap()] {
        near(state.std_devs().z, 3.0, 0.001);
        near(state.state().euler_angles().2, 0.0, 0.1);
    }
}

fn nor_does_it_when_iterated_from_far_off<T: Real>() {
    let (mut filter, r) =
        (filter::<T>(vector![1.0, 0.5, 3.0]), covariance(Matrix::<3, 3>::identity() * 1e-4));
    let z = rotation_exp(&narrow::<T, 3, 1>(vector![0.9, -0.8, 0.0])).inverse() * Vector3::z();
    assert!(
        filter.update(&Measurement::automatic(up, z, &r).iterated(12)).unwrap().has_converged()
    );
    near(filter.std_devs().z, 3.0, 0.001);
    near((filter.state() * z).xy().norm(), 0.0, 0.001);
}

fn a_held_tilt_keeps_its_variance<T: Real>() {
    let heading = |attitude: &Attitude<T>| {
        let ahead = attitude * Vector3::x();
        Angle(ahead.y.atan2(ahead.x))
    };
    for rounds in [1, 5] {
        let (mut filter, r) = (filter::<T>(vector![0.1, 0.1, 2.0]), variance(convert(0.0025)));
        let (tilt, compass) =
            (filter.indices(|x| x.xy()), Measurement::automatic(heading, Angle(convert(3.0)), &r));
        filter.update(&compass.holding(&tilt).iterated(rounds)).unwrap();
        assert_entries(filter.std_devs().xy(), Vector::repeat(0.1));
        near(filter.state().euler_angles().2, 3.0, 0.01);
    }
}

/// The reading is sharp, and the prior vague.
fn a_first_attitude_fix_leaves_its_own_noise<T: Real>() {
    for turn in [vector![0.0, 0.0, 3.0], vector![1.5, -2.0, 0.5]] {
        let (mut filter, r) = (
            filter::<T>(Vector::repeat(3.0)),
            covariance(Matrix::<3, 3>::identity() * 0.02 * 0.02),
        );
        let z = rotation_exp(&narrow(turn));
        filter.update(&Measurement::automatic(|x: &Attitude<T>| *x, z, &r)).unwrap();
        filter.std_devs().iter().for_each(|&sd| near(sd, 0.02, 1e-5));
    }
}
