//! Between `f32` and `f64`.

use condgauss::nalgebra::{Matrix3, Vector3, matrix, vector};
use condgauss::{Covariance, Error, Gaussian, Measurement};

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

#[test]
fn exact_reading_repeated_after_a_cast() {
    let h = matrix![0.3f32, 0.7, 1.1];
    let mut narrow = Gaussian::<3, f32>::new(Vector3::zeros(), Matrix3::identity()).unwrap();
    narrow.update(&Measurement::linear(&h, vector![1.0], &Covariance::zero())).unwrap();
    let mut wide = narrow.cast::<f64>().unwrap();
    wide.update(&Measurement::linear(&h.cast(), vector![1.0], &Covariance::zero())).unwrap();
    near(wide.mean().y, 0.7 / 1.79, 1e-5);
    assert_eq!(wide.covariance().rank(), 2);
}

/// A noisy reading and a step come between the cast and the repeat.
#[test]
fn a_cast_constraint_is_no_news_later_on() {
    for_all((any_moments::<4>(), any_matrix::<1, 4>(), any_matrix()), |((mean, p), h, other)| {
        let h = narrow::<f32, 1, 4>(h + matrix![0.0, 3.0, 0.0, 0.0]).cast::<f64>();
        let mut state = gaussian::<f32, 4>(mean, p);
        update(&mut state, h, vector![1.0], matrix![0.0]).unwrap();
        let mut state = state.cast::<f64>().unwrap();
        update(&mut state, other, vector![0.5], matrix![1.0]).unwrap();
        state.predict(&Matrix::identity(), &Covariance::zero()).unwrap();
        let (mean, p) = moments(&state);
        let report = update(&mut state, h, vector![1.0], matrix![0.0]).unwrap();
        assert_eq!((report.degrees_of_freedom(), state.covariance().rank()), (0, 3));
        assert!((moments(&state).0 - mean).amax() < 1e-4 && (moments(&state).1 - p).amax() < 1e-4);
    });
}
