//! Steps far below the last digit of an `f32`, which must add up all the same.

use condgauss::nalgebra::{self, SVector, UnitQuaternion, Vector2, convert, matrix, vector};
use condgauss::{
    Covariance, Dual, ErrorState, Gaussian, Manifold, Measurement, Motion, Real, constant_velocity,
    rotation_exp,
};
use proptest::prelude::*;

use crate::support::*;

#[test]
fn position_far_from_the_origin() {
    for (x, v, right) in [(1000f32, 1.5, 1015.0), (5000.0, 0.2, 5002.0)] {
        let mut state = independent([x, v], [1e-4, 1e-6]);
        let (f, q) = constant_velocity(1e-3, 1e-6).unwrap();
        (0..10_000).for_each(|_| state.predict(&f, &q).unwrap());
        near(state.mean().x, right, 0.005);
    }
}

/// x + v·dt, written as `Motion::automatic` and `Motion::driven` ask for it.
#[test]
fn automatic_motion_far_from_zero() {
    type X = Vector2<Dual<2, f32>>;
    for (x, v, dt) in [(5000f32, 0.2, 1e-3f32), (-6e6, 30.0, 1e-3), (1.0, -0.01, 1e-6)] {
        let ([mut plain, mut driven], none) =
            ([independent([x, v], [1e-8; 2]); 2], Covariance::zero());
        for _ in 0..10_000 {
            plain.advance(&Motion::automatic(|x: &X| vector![x.x + x.y * dt, x.y], &none)).unwrap();
            let f = |x: &X, speed: &Dual<2, f32>| vector![*speed * dt + x.x, x.y];
            driven.advance(&Motion::driven(f, v, &variance(0.0), &none)).unwrap();
        }
        for state in [plain, driven] {
            near(state.mean().x, wide(x) + 1e4 * wide(v * dt), epsilon::<f32>() * wide(x.abs()));
        }
    }
}

#[test]
fn automatic_turns_below_the_last_digit() {
    let (start, turn) = (rotation_exp(&vector![1.0f32, -0.8, 0.6]), vector![3e-8, 1e-8, -2e-8]);
    let mut filter = ErrorState::new(start, Covariance::<3, f32>::isotropic(1.0).unwrap()).unwrap();
    let f = |q: &UnitQuaternion<Dual<3, f32>>| rotation_exp(&turn.cast()) * q;
    (0..10_000).for_each(|_| filter.advance(&Motion::automatic(f, &Covariance::zero())).unwrap());
    near((filter.state().minus(&start) - turn * 1e4).amax(), 0.0, 1e-5);
}

#[test]
fn rate_of_air_pressure() {
    let mut state = independent([101_325f32, 0.0], [1.0, 1.0]);
    let (f, q) = constant_velocity(0.01, 1e-6).unwrap();
    for i in 1..=60_000 {
        state.predict(&f, &q).unwrap();
        let z = (101_325.0 + 0.001 * f64::from(i)) as f32;
        state.update(&Measurement::components([0], vector![z], &variance(1.0))).unwrap();
    }
    near(state.mean().y, 0.1, 0.004);
}

#[test]
fn step_in_air_pressure() {
    let mut state = independent([101_325f32], [1e-3]);
    for _ in 0..50_000 {
        state.predict(&matrix![1.0], &variance(1e-6)).unwrap();
        state.update(&Measurement::components([0], vector![101_328.0], &variance(1.0))).unwrap();
    }
    near(state.mean().x, 101_328.0, 0.03);
}

#[test]
fn slow_growth_of_a_variance() {
    for (q, steps, right) in [(1e-8f32, 100_000, 1.001), (7e-8, 1_000_000, 1.07)] {
        let mut state = independent([0f32], [1.0]);
        (0..steps).for_each(|_| state.predict(&matrix![1.0], &variance(q)).unwrap());
        near(state.covariance().variances().x, right, 0.01 * (right - 1.0));
    }
}

#[test]
fn many_weak_readings() {
    let mut state = independent([0f32], [1.0]);
    for _ in 0..1_000_000 {
        state.update(&Measurement::components([0], vector![1.0], &variance(1e8))).unwrap();
    }
    near(state.covariance().variances().x, 1.0 / 1.01, 1e-4);
}

/// Each way to state a motion gives the same slow drift.
#[test]
fn a_change_adds_up_with_or_without_a_jacobian() {
    let (f, q) = constant_velocity(1e-3, 1e-6).unwrap();
    let change = |x: &SVector<f32, 2>| vector![x.y * 1e-3, 0.0];
    let [mut given, mut probed] = [independent([5000f32, 0.2], [1e-4, 1e-6]); 2];
    for _ in 0..10_000 {
        given.advance(&Motion::incremental(&f, change(given.mean()), &q)).unwrap();
        probed.advance(&Motion::incremental_sigma_points(&change, &q)).unwrap();
    }
    for state in [given, probed] {
        near(state.mean().x, 5002.0, 0.001);
        near(state.covariance().matrix().m12, 6e-5, 1e-8);
    }
}

/// Two correlated axes at 1 kHz, with a fix in every tenth step. Both types get the same numbers.
#[test]
fn long_runs_far_from_the_origin_agree_with_f64() {
    fn run<T: Real>(
        start: Gaussian<4, f32>,
        density: f32,
        sd: f32,
        is_linear: bool,
    ) -> Gaussian<4, T> {
        let (f, q) = constant_velocity::<4, f32>(1e-3, density).unwrap();
        let (f, q) = (f.map(|x| convert::<f64, T>(x.into())), q.cast().unwrap());
        let r = Covariance::from_std_devs(vector![sd, sd]).unwrap().cast().unwrap();
        let (mut state, truth) = (start.cast::<T>().unwrap(), moments(&start).0);
        for step in 1..=10_000 {
            let change = (f - narrow::<T, 4, 4>(Matrix::identity())) * state.mean();
            let motion = if is_linear {
                Motion::linear(&f, &q)
            } else {
                Motion::incremental(&f, change, &q)
            };
            state.advance(&motion).unwrap();
            if step % 10 == 0 {
                let t = f64::from(step) * 1e-3;
                let z = truth.xy()
                    + truth.fixed_rows::<2>(2) * t
                    + vector![t.sin(), t.cos()] * f64::from(sd);
                let z = narrow(z.map(|z| f64::from(z as f32)));
                state.update(&Measurement::components([0, 1], z, &r)).unwrap();
            }
        }
        state
    }
    let sizes = (3.0..6.0, -9.0..-3.0, -1.0..2.0, any::<bool>());
    for_some(8, (any_moments::<4>(), sizes), |((mean, p), (far, density, sd, is_linear))| {
        let [far, density, sd] = [far, density, sd].map(|power| 10f32.powf(power as f32));
        let start = gaussian(mean + vector![1.0, -1.0, 0.0, 0.0] * f64::from(far), p);
        let (got_mean, got_p) = moments(&run::<f32>(start, density, sd, is_linear));
        let (mean, p) = moments(&run::<f64>(start, density, sd, is_linear));
        let sd = p.diagonal().map(f64::sqrt);
        // What is read is the mean without its carry, and so is rounded once.
        assert!(
            (got_mean - mean).abs() <= sd * 0.01 + mean.abs() * epsilon::<f32>(),
            "{got_mean} {mean}"
        );
        assert!((got_p - p).abs() <= sd * 1e-3 * sd.transpose(), "{got_p} {p}");
    });
}
