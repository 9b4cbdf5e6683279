//! Formatting and comparisons.

use approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq, assert_relative_ne};
use condgauss::nalgebra::{matrix, vector};
use condgauss::{Error, Gaussian, Mvn};

fn example() -> Gaussian<2> {
    Gaussian::new(vector![0.0, 1.0], matrix![1.0, 1.0; 1.0, 4.0]).unwrap()
}

#[test]
fn formats_show_moments() {
    let (g, joint) = (example(), Mvn::split(&example(), [0], [1]).unwrap());
    assert_eq!(g.to_string(), "mean [0, 1], covariance [1, 1; 1, 4]");
    assert_eq!(format!("{:.1}", g.covariance()), "[1.0, 1.0; 1.0, 4.0]");
    assert_eq!(joint.to_string(), "mean1 [0], mean2 [1], cov11 [1], cov12 [1], cov22 [4]");
    assert_eq!(format!("{g:.0?}"), "Gaussian { mean: [0, 1], covariance: [1, 1; 1, 4] }");
    assert_eq!(format!("{:?}", g.covariance()), "Covariance([1.0, 1.0; 1.0, 4.0])");
    let blocks = "Mvn { mean1: [0], mean2: [1], cov11: [1], cov12: [1], cov22: [4] }";
    assert_eq!(format!("{joint:.0?}"), blocks);
}

#[test]
fn comparisons_see_means_and_covariances() {
    let moved = Gaussian::new(vector![1e-6, 1.0], example().covariance().matrix()).unwrap();
    let tilted = Gaussian::new(*example().mean(), matrix![1.0, 1.000001; 1.000001, 4.0]).unwrap();
    let split = |g| Mvn::split(&g, [0], [1]).unwrap();
    for other in [moved, tilted] {
        assert_ne!(other, example());
        assert_abs_diff_eq!(other, example(), epsilon = 1e-5);
        assert_abs_diff_ne!(other, example(), epsilon = 1e-7);
        assert_relative_eq!(split(other), split(example()), epsilon = 1e-5);
        assert_relative_ne!(split(other), split(example()), max_relative = 1e-7);
    }
}

#[test]
fn the_error_is_small_and_says_where() {
    assert!(size_of::<Error>() <= 2 * size_of::<usize>());
    let error: &dyn core::error::Error = &Error::NotFinite { component: 2 };
    assert_eq!(error.to_string(), "component 2 is not finite");
}
