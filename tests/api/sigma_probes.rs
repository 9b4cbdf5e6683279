//! Where sigma points must look closer or farther: wide angles, many states, and large outputs.

use std::f64::consts::PI;

use condgauss::nalgebra::{self, SVector, Vector1, Vector2, convert, matrix, vector};
use condgauss::{Covariance, Measurement, Motion, Real, wrap_angle};

use crate::support::*;

in_both_types!(an_angle_of_any_width_is_read_as_a_line, a_slope_shows_under_any_offset);

fn turn<T: Real>(a: &Vector1<T>, b: &Vector1<T>) -> Vector1<T> {
    vector![wrap_angle(a.x - b.x)]
}

fn compass<const N: usize>(sd: f64) {
    let mut state = independent([0.0; N], [sd * sd; N]);
    let h = |x: &SVector<f64, N>| vector![x[N / 2]];
    state
        .update(&Measurement::sigma_points(&h, vector![0.5], &variance(0.0025)).difference(&turn))
        .unwrap();
    near(state.mean()[N / 2], 0.5 * sd * sd / (sd * sd + 0.0025), 1e-6);
}

#[test]
fn compass_with_an_unknown_heading() {
    compass::<1>(PI);
}

#[test]
fn compass_among_15_states() {
    compass::<15>(0.8);
}

#[test]
fn unknown_heading_stays_unknown() {
    let mut state = independent([0.0], [PI * PI]);
    let f = |x: &Vector1<f64>| x.map(wrap_angle);
    state.advance(&Motion::sigma_points(&f, &Covariance::zero()).difference(&turn)).unwrap();
    near(state.covariance().variances().x, PI * PI, 1e-6);
}

/// The square of a standard normal value has variance 2, whatever else the state holds.
#[test]
fn unrelated_states_change_nothing() {
    let h = |x: &SVector<f64, 15>| vector![x[0] * x[0]];
    let r = Covariance::zero();
    let innovation = independent([0.0; 15], [1.0; 15]).innovation(&Measurement::sigma_points(
        &h,
        vector![1.0],
        &r,
    ));
    near(innovation.unwrap().variances().x, 2.0, 1e-6);
}

#[test]
fn linear_motion_at_1_km() {
    let mut state = independent([1000f32, 0.0], [4e-4, 1e-4]);
    let f = |x: &Vector2<f32>| vector![x.x + x.y * 1e-3, x.y];
    (0..1000).for_each(|_| state.advance(&Motion::sigma_points(&f, &Covariance::zero())).unwrap());
    near(state.covariance().matrix().m12, 1e-4, 1e-5);
}

#[test]
fn range_to_a_satellite() {
    let mut state = independent([0f32, 0.0], [1.0, 1.0]);
    let h = |x: &Vector2<f32>| vector![(x - vector![1.2e7, 1.6e7]).norm()];
    let z = h(state.mean()) - vector![2.0];
    state.update(&Measurement::sigma_points(&h, z, &variance(1.0))).unwrap();
    near(state.mean().x, 0.6, 0.05);
    near(state.mean().y, 0.8, 0.05);
}

#[test]
fn latitude_and_speed() {
    let mut state = independent([0.8f32, 0.0], [6.371e6f32.powi(-2), 1.0]);
    let f = |x: &Vector2<f32>| vector![x.x + x.y * (0.1 / 6.371e6), x.y];
    state.advance(&Motion::sigma_points(&f, &Covariance::zero())).unwrap();
    near(state.covariance().matrix().m12, 1.5696e-8, 1e-9);
}

fn an_angle_of_any_width_is_read_as_a_line<T: Real>() {
    for_all((any_moments::<4>(), -1.0..2.0, -3.0..3.0), |((mean, p), power, miss)| {
        let (p, h) = (p * 100f64.powf(power), matrix![0.0, 1.0, 0.0, 0.0]);
        let (mut state, r) = (gaussian::<T, 4>(mean, p), matrix![p[(1, 1)] / 4.0]);
        let (compass, z) = (|x: &SVector<T, 4>| vector![wrap_angle(x.y)], vector![mean.y + miss]);
        let (wrapped, noise) = (narrow(z.map(wrap_angle)), covariance(r));
        state
            .update(&Measurement::sigma_points(&compass, wrapped, &noise).difference(&turn))
            .unwrap();
        assert_moments(&state, joseph((mean, p), (h, z, r), Vector::repeat(1.0)).0);
    });
}

/// The offset is up to 1/ε of the spread, so that the nearest points can all have the same image.
fn a_slope_shows_under_any_offset<T: Real>() {
    for_all((any_covariance::<3>(), any_matrix::<1, 3>(), 0.0..1f64), |(p, h, share)| {
        let (h, offset) = (h + matrix![3.0, 0.0, 0.0], convert(epsilon::<T>().powf(-share)));
        let sensor = |x: &SVector<T, 3>| (narrow::<T, 1, 3>(h) * x).add_scalar(offset);
        let mut state = gaussian::<T, 3>(Vector::zeros(), p);
        state
            .update(&Measurement::sigma_points(&sensor, vector![offset], &variance(T::one())))
            .unwrap();
        let (_, right) =
            joseph((Vector::zeros(), p), (h, vector![0.0], matrix![1.0]), Vector::repeat(1.0)).0;
        assert!((moments(&state).1 - right).amax() < 1e-3 * p.amax());
    });
}
