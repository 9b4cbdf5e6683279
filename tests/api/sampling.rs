//! Draws.

use condgauss::nalgebra::{self, SVector, matrix, vector};
use condgauss::{Covariance, Gaussian, Mvn, Real};
use rand::{SeedableRng, distr::Distribution, rngs::StdRng};

use crate::support::*;

in_both_types!(
    draws_have_the_covariance,
    every_draw_has_a_density,
    a_draw_that_cancels_stays_on_the_support,
    a_joint_draws_like_the_whole,
);

fn draws_have_the_covariance<T: Real>() {
    for_all(any_covariance::<4>(), |p| {
        let state = gaussian::<T, 4>(Vector::zeros(), p);
        let columns = (0..4).map(|j| state.draw(&narrow(Vector::ith(j, 1.0))));
        assert_entries(columns.map(|x| x * x.transpose()).sum(), p);
    });
}

fn every_draw_has_a_density<T: Real>() {
    for_all((any_matrix::<5, 1>(), any_matrix::<5, 3>(), any_units()), |(mean, g, units)| {
        let units = Matrix::from_diagonal(&units);
        let covariance = Covariance::<5, T>::from_factor(narrow(units * g)).unwrap();
        for distance in [0.0, 1.0, 1e4] {
            let mean = narrow(units * mean * distance);
            let density = Gaussian::from_covariance(mean, covariance).unwrap();
            assert!(draws(&density, 30).iter().all(|x| density.ln_pdf(x).is_finite()));
        }
    });
}

fn a_draw_that_cancels_stays_on_the_support<T: Real>() {
    let g = narrow(matrix![0.3, 0.21; 1.0, 0.7; 0.0, 1.0]);
    let covariance = Covariance::<3, T>::from_factor(g).unwrap();
    let state = Gaussian::from_covariance(SVector::zeros(), covariance).unwrap();
    for z in (1..50).map(|i| f64::from(i) / 17.0) {
        assert!(state.is_on_support(&state.draw(&narrow(vector![0.0, -0.7 * z, z]))));
    }
}

fn a_joint_draws_like_the_whole<T: Real>() {
    for_all(any_moments::<5>(), |(mean, p)| {
        let whole = gaussian::<T, 5>(mean, p);
        let joint = Mvn::split(&whole, [0, 1], [2, 3, 4]).unwrap();
        let (x1, x2) = joint.sample(&mut StdRng::seed_from_u64(seed()));
        assert_entries(draws(&whole, 1)[0], stacked(x1.map(wide), x2.map(wide)));
    });
}
