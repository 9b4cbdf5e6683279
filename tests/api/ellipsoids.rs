//! `Ellipsoid` and the χ² distribution.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Error, Real, chi_squared_cdf, chi_squared_quantile};

use crate::support::*;

in_both_types!(
    chi_squared_agrees_with_mpmath,
    the_radius_follows_the_rank,
    boundary_points_have_the_level,
    an_ellipsoid_holds_its_probability,
    impossible_sizes_are_refused,
);

/// Degrees of freedom, x, and the distribution function at 40 digits.
const CHI_SQUARED: [(usize, f64, f64); 14] = [
    (1, 9.094947017729282e-13, 7.609220130946583e-07),
    (1, 0.5, 0.5204998778130465),
    (1, 9.0, 0.9973002039367398),
    (2, 3.0, 0.7768698398515702),
    (3, 0.125, 0.011322857824208372),
    (3, 20.0, 0.9998302575644472),
    (6, 6.0, 0.5768099188731565),
    (15, 4.0, 0.002262655847083079),
    (15, 30.0, 0.9880785040618403),
    (100, 80.0, 0.07033506665939496),
    (101, 130.0, 0.9724685952464679),
    (4000, 4100.0, 0.8678507404035056),
    (3000000, 2999000.0, 0.34162894995650733),
    (5000001, 5004000.0, 0.896969045510316),
];

fn chi_squared_agrees_with_mpmath<T: Real>() {
    for (k, x, p) in CHI_SQUARED {
        let allowed = epsilon::<T>() + if k <= 101 { 1e-13 } else { 1e-8 };
        assert!((wide(chi_squared_cdf::<T>(convert(x), k)) - p).abs() < allowed * p.min(0.5) * 2.0);
        let quantile = wide(chi_squared_quantile::<T>(convert(p), k).unwrap());
        // Rounding p moves the quantile far where the tail is small.
        assert!((quantile / x - 1.0).abs() < allowed + epsilon::<T>() / (1.0 - p), "{k} {x}");
    }
    let cdf = |x: f64, k| wide(chi_squared_cdf::<T>(convert(x), k));
    assert_eq!([cdf(-1.0, 2), cdf(0.0, 1), cdf(0.0, 0), cdf(f64::INFINITY, 2)], [0., 0., 1., 1.]);
    assert!(cdf(f64::NAN, 2).is_nan());
}

fn the_radius_follows_the_rank<T: Real>() {
    for (rank, radius) in [0.0, 1.959964, 2.447747, 2.795483].into_iter().enumerate() {
        let sd = Vector::<3>::from_fn(|i, _| if i < rank { 3.0 - i as f64 } else { 0.0 });
        let state = gaussian::<T, 3>(sd, Matrix::from_diagonal(&sd.component_mul(&sd)));
        let region = state.ellipsoid_holding(convert(0.95)).unwrap();
        assert!((wide(region.radius()) - radius).abs() < 1e-6);
        assert_entries(region.semi_axes(), sd * wide(region.radius()));
        assert_close(region.probability(), if rank == 0 { 1.0 } else { 0.95 });
        assert!(region.centre() == state.mean() && region.contains(state.mean()));
        assert_eq!(region.contains(&narrow(sd + vector![0.0, 0.0, 0.01])), rank == 3);
    }
}

fn boundary_points_have_the_level<T: Real>() {
    let problem = (any_moments::<2>(), any_matrix::<2, 1>(), any_units(), 0.01..0.9);
    for_all(problem, |((mean, full), v, units, share)| {
        let units = Matrix::from_diagonal(&units);
        for p in [full, v * v.transpose()].into_iter().filter(|p| p.amax() > 0.0) {
            let state = gaussian::<T, 2>(units * mean, units * p * units);
            let level = state.pdf(state.mean()) * convert(share);
            let boundary = state.ellipsoid_at_level(level).unwrap().boundary(12);
            assert_eq!(boundary.len(), 12);
            boundary.clone().for_each(|x| assert_close(state.pdf(&x) / level, 1.0));
            let centre = boundary.map(|x| x.map(wide)).sum::<Vector<2>>() / 12.0;
            assert_entries::<T, 2, 1>(narrow(centre.component_div(&units.diagonal())), mean);
        }
    });
}

fn an_ellipsoid_holds_its_probability<T: Real>() {
    for_some(25, (any_moments::<3>(), any_matrix::<3, 2>()), |((mean, full), g)| {
        for p in [full, g * g.transpose()].into_iter().filter(|p| p.amax() > 0.0) {
            let state = gaussian::<T, 3>(mean, p);
            let region = state.ellipsoid_holding(convert(0.95)).unwrap();
            let inside = draws(&state, 4000).iter().filter(|x| region.contains(x)).count();
            // Six standard errors.
            assert!((3716..=3884).contains(&inside), "{inside}");
        }
    });
}

fn impossible_sizes_are_refused<T: Real>() {
    let state = gaussian::<T, 2>(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0]);
    let peak = 1.0 / (std::f64::consts::TAU * 3f64.sqrt());
    let radius = wide(state.ellipsoid_at_level(convert(peak)).unwrap().radius());
    assert!(radius * radius < tolerance::<T>());
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(state.ellipsoid_at_radius(convert(bad)).err(), Some(Error::InvalidRadius));
    }
    for bad in [-1.0, 0.0, 1.0, f64::NAN] {
        assert_eq!(state.ellipsoid_holding(convert(bad)).err(), Some(Error::InvalidProbability));
        let level = convert(bad * peak * 1.001);
        assert_eq!(state.ellipsoid_at_level(level).err(), Some(Error::InvalidLevel));
    }
    assert_eq!(state.ellipsoid_at_radius(convert(largest::<T>())).err(), Some(Error::Overflow));
}
