//! Process noise through a matrix G, and as a density.

use condgauss::nalgebra::{self, SVector, Vector2, convert, matrix, vector};
use condgauss::{Covariance, Dual, Error, Gaussian, Motion, Real};

use crate::support::*;

in_both_types!(
    a_step_adds_g_q_gt_dt,
    an_input_keeps_its_own_variance,
    slight_noise_adds_up,
    a_singular_state_gets_the_rank_of_its_noise,
    bad_noise_changes_nothing,
);

fn a_step_adds_g_q_gt_dt<T: Real>() {
    fn check<const N: usize, T: Real>() {
        let noise = (any_matrix::<N, 3>(), any_covariance::<3>(), 0.0..2.0);
        for_some(
            10,
            (any_moments::<N>(), any_matrix::<N, N>(), noise),
            |((mean, p), f, (g, q, dt)): (_, _, (_, _, f64))| {
                let f = Matrix::<N, N>::identity() + f * (0.5 / N as f64);
                let right = (f * mean, f * p * f.transpose() + g * q * g.transpose() * dt);
                let (prior, f, dt) = (gaussian::<T, N>(mean, p), narrow(f), convert(dt));
                let (noise, whole, g) =
                    (covariance(q), covariance(g * q * g.transpose()), narrow(g));
                let linear = |x: &SVector<T, N>| f * x;
                let motions = [
                    Motion::linear(&f, &noise).through(&g).over(dt),
                    Motion::linear(&f, &noise).over(dt).through(&g),
                    Motion::linear(&f, &whole).over(dt),
                    Motion::sigma_points(&linear, &noise).through(&g).over(dt),
                ];
                for motion in motions {
                    let (mut state, mut recorded) = (prior, prior);
                    state.advance(&motion).unwrap();
                    assert_moments(&state, right);
                    assert_moments(recorded.advance_recorded(&motion).unwrap().marginal2(), right);
                }
            },
        );
    }
    check::<2, T>();
    check::<6, T>();
    check::<10, T>();
}

/// The time step multiplies the density, and not the variance of a sample.
fn an_input_keeps_its_own_variance<T: Real>() {
    let mut state = gaussian::<T, 2>(Vector::zeros(), Matrix::identity());
    let change = |_: &Vector2<Dual<2, T>>, u: &Dual<2, T>| vector![*u, *u + *u];
    let (input, density, g) =
        (covariance(matrix![1.0]), covariance(matrix![8.0]), narrow(vector![1.0, -1.0]));
    let motion = Motion::incremental_driven(change, T::one(), &input, &density);
    state.advance(&motion.through(&g).over(convert(0.5))).unwrap();
    assert_moments(&state, (vector![1.0, 2.0], matrix![6.0, -2.0; -2.0, 9.0]));
}

/// Each step adds a tenth of the last digit.
fn slight_noise_adds_up<T: Real>() {
    fn check<const N: usize, T: Real>() {
        let mut state = gaussian::<T, N>(Vector::zeros(), Matrix::identity());
        let (f, g, q) = (
            narrow(Matrix::identity()),
            narrow(Vector::repeat(1.0)),
            covariance(matrix![10.0 * epsilon::<T>()]),
        );
        for _ in 0..2000 {
            state.advance(&Motion::linear(&f, &q).through(&g).over(convert(0.01))).unwrap();
        }
        let miss =
            moments(&state).1 - Matrix::<N, N>::identity().add_scalar(200.0 * epsilon::<T>());
        assert!(miss.amax() <= 2.0 * epsilon::<T>(), "{miss}");
    }
    check::<3, T>();
    check::<10, T>();
}

fn a_singular_state_gets_the_rank_of_its_noise<T: Real>() {
    let g = matrix![0.3, 0.6; 0.7, 1.4; -0.1, -0.2];
    let (f, q) = (narrow(Matrix::identity()), covariance(Matrix::identity()));
    let mut state =
        Gaussian::<3, T>::from_covariance(SVector::zeros(), Covariance::zero()).unwrap();
    for _ in 0..5 {
        state.advance(&Motion::linear(&f, &q).through(&narrow(g)).over(convert(0.2))).unwrap();
        assert_eq!(state.covariance().rank(), 1);
    }
    assert_moments(&state, (Vector::zeros(), g * g.transpose()));
}

fn bad_noise_changes_nothing<T: Real>() {
    let before = gaussian::<T, 2>(vector![1.0, 2.0], Matrix::identity());
    let (f, q) = (narrow(matrix![1.0, 1.0; 0.0, 1.0]), covariance(Matrix::identity()));
    let (corrupt, huge) =
        (narrow(matrix![1.0, 0.0; f64::NAN, 1.0]), f * convert::<_, T>(largest::<T>()));
    let plain = Motion::linear(&f, &q);
    let cases = [
        (plain.over(convert(-1.0)), Error::InvalidTimeStep),
        (plain.over(convert(f64::NAN)), Error::InvalidTimeStep),
        (plain.through(&f).over(convert(largest::<T>())), Error::Overflow),
        (plain.through(&corrupt), Error::NotFinite { component: 1 }),
        (plain.through(&huge), Error::Overflow),
        (plain.through(&f).through(&f), Error::SecondNoiseMatrix),
    ];
    for (motion, error) in cases {
        let mut state = before;
        assert_eq!((state.advance(&motion), state), (Err(error), before));
    }
}
