//! Between `f32` and `f64`.

use condgauss::nalgebra::{matrix, vector};
use condgauss::{Covariance, Error, Gaussian};

use crate::support::*;

#[test]
fn singular_stays_singular_and_keeps_its_support() {
    let g = vector![0.1, 0.3, 0.7];
    let narrow_line = gaussian::<f32, 3>(g, g * g.transpose());
    let wide_line = narrow_line.cast::<f64>().unwrap();
    assert_eq!(wide_line.covariance().rank(), 1);
    assert!(wide_line.is_on_support(&(g * 2.5)));

    let back = wide_line.cast::<f32>().unwrap();
    assert_eq!(back, narrow_line);
    let beside = g * 2.5 + vector![0.001, 0.0, 0.0];
    assert!(!wide_line.is_on_support(&beside) && !back.is_on_support(&narrow(beside)));
}

#[test]
fn thin_stays_thin() {
    let p = matrix![1.0 + 1e-12, 1.0; 1.0, 1.0];
    let narrowed = gaussian::<f64, 2>(vector![1.0, 2.0], p).cast::<f32>().unwrap();
    assert_eq!(narrowed.covariance().rank(), 2);
    assert_moments(&narrowed, (vector![1.0, 2.0], p));
}

#[test]
fn what_f32_cannot_hold_is_refused() {
    let cast = |variance| Covariance::from_variances(vector![1.0, variance])?.cast::<f32>();
    assert_eq!(cast(1e-40), Err(Error::Underflow { component: 1 }));
    assert_eq!(cast(1e40), Err(Error::Overflow));
    let far = Gaussian::new(vector![1e40], matrix![1.0]).unwrap();
    assert_eq!(far.cast::<f32>(), Err(Error::Overflow));
}
