//! A target on a straight road through the origin. The exact reading across it is always 0, so none contradicts
//! another, and from the second on they also hold the velocity to the road.

use condgauss::nalgebra::{self, convert, matrix, vector};
use condgauss::{Covariance, Real};

use crate::support::*;

in_both_types!(a_road_constraint_at_every_step, the_same_after_each_noisy_reading);

/// Compares the speed with that of a filter that has only the distance along the road and its rate.
fn drive<T: Real>(degrees: f64, prior: f64, (dt, noise): (f64, f64), is_together: bool) {
    let (s, c) = degrees.to_radians().sin_cos();
    let [s, c] = [s, c].map(|x| wide::<T>(convert(x)));
    let f = matrix![1.0, 0.0, dt, 0.0; 0.0, 1.0, 0.0, dt; 0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 0.0, 1.0];
    let q = Covariance::from_factor(narrow(vector![0.0, 0.0, c, s] * 0.3)).unwrap();
    let (across, along) = (matrix![-s, c, 0.0, 0.0], matrix![c, s, 0.0, 0.0]);
    let mut state = gaussian::<T, 4>(Vector::zeros(), Matrix::identity() * prior);
    let mut line = gaussian::<f64, 2>(Vector::zeros(), Matrix::identity() * prior);
    for k in 0..40 {
        let z = 5.0 * dt * k as f64 + noise.sqrt() * [0.8, -1.1, 0.3][k % 3];
        line.predict(&matrix![1.0, dt; 0.0, 1.0], &covariance(matrix![0.0, 0.0; 0.0, 0.09]))
            .unwrap();
        update(&mut line, matrix![1.0, 0.0], vector![z], matrix![noise]).unwrap();
        state.predict(&narrow(f), &q).unwrap();
        let outcome = if is_together {
            let h = Matrix::from_rows(&[across, along]);
            update(&mut state, h, vector![0.0, z], matrix![0.0, 0.0; 0.0, noise]).map(drop)
        } else {
            update(&mut state, along, vector![z], matrix![noise]).unwrap();
            update(&mut state, across, vector![0.0], matrix![0.0]).map(drop)
        };
        assert_eq!(outcome, Ok(()), "at {degrees}° from {prior}, in step {k}");
        let ((mean, p), sd) = (moments(&state), line.covariance().std_devs().y);
        if k > 1 {
            near(c * mean.z + s * mean.w, line.mean().y, 0.01 * sd);
            near((p.m33 + p.m44).sqrt(), sd, 0.01 * sd);
        }
    }
}

/// Near an axis, the constraint on the velocity has one small coefficient.
fn headings() -> impl Iterator<Item = f64> {
    (85..=95).map(f64::from).chain([0.0, 1.0, 45.0, 82.0, 89.9])
}

fn a_road_constraint_at_every_step<T: Real>() {
    for degrees in headings() {
        for prior in [1.0, 1e4, 1e6, 1e12] {
            drive::<T>(degrees, prior, (0.1, 1.0), true);
            drive::<T>(degrees, prior, (1.0, 0.01), true);
        }
    }
}

fn the_same_after_each_noisy_reading<T: Real>() {
    for degrees in headings().filter(|&degrees| degrees != 90.0) {
        for prior in [1e2, 1e4] {
            drive::<T>(degrees, prior, (0.1, 1.0), false);
            drive::<T>(degrees, prior, (1.0, 0.01), false);
        }
    }
}
