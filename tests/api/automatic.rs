//! Motions and measurements from closures, on a plain `Gaussian`, against the textbook's extended filter.

use condgauss::nalgebra::{self, Vector2, Vector3, convert, matrix, vector};
use condgauss::{Angle, Dual, Error, Gate, Measurement, Motion, Number, Real, wrap_angle};

use crate::support::*;

in_both_types!(
    motions_are_the_extended_ones_at_any_width,
    an_input_brings_its_noise,
    readings_take_every_option,
    a_model_without_a_derivative_changes_nothing,
);

/// East, north and heading, driven by a distance and a turn.
fn drive<U: Number>(x: &Vector3<U>, u: &Vector2<U>) -> Vector3<U> {
    vector![u.x * x.z.cos(), u.x * x.z.sin(), u.y]
}

/// Its moments, F and G, by hand.
fn driven((mean, p): (Vector<3>, Matrix<3, 3>), noise: Matrix<2, 2>) -> (Vector<3>, Matrix<3, 3>) {
    let (sin, cos) = mean.z.sin_cos();
    let f = matrix![1.0, 0.0, -2.0 * sin; 0.0, 1.0, 2.0 * cos; 0.0, 0.0, 1.0];
    let g = matrix![cos, 0.0; sin, 0.0; 0.0, 1.0];
    let q = g * noise * g.transpose() + Matrix::identity() * 0.25;
    (mean + vector![2.0 * cos, 2.0 * sin, 0.5], f * p * f.transpose() + q)
}

fn motions_are_the_extended_ones_at_any_width<T: Real>() {
    fn check<const W: usize, T: Real>(prior: (Vector<3>, Matrix<3, 3>)) {
        let (q, right) =
            (covariance::<T, 3>(Matrix::identity() * 0.25), driven(prior, Matrix::zeros()));
        let change = |x: &Vector3<Dual<W, T>>| drive(x, &vector![2.0, 0.5].cast());
        let [mut a, mut b, mut c] = [gaussian::<T, 3>(prior.0, prior.1); 3];
        a.advance(&Motion::incremental_automatic(change, &q)).unwrap();
        b.advance(&Motion::automatic(|x: &_| x + change(x), &q)).unwrap();
        let step = c.advance_recorded(&Motion::incremental_automatic(change, &q)).unwrap();
        [a, b, c].iter().for_each(|state| assert_moments(state, right));
        assert_moments(&c.smooth(&[step]).last().unwrap().unwrap(), prior);
    }
    for_all(any_moments(), |prior| {
        check::<1, T>(prior);
        check::<2, T>(prior);
        check::<3, T>(prior);
        check::<4, T>(prior);
    });
}

fn an_input_brings_its_noise<T: Real>() {
    for_all((any_moments(), any_covariance()), |(prior, noise)| {
        let (q, u) = (covariance::<T, 3>(Matrix::identity() * 0.25), narrow(vector![2.0, 0.5]));
        let (right, noise) = (driven(prior, noise), covariance(noise));
        let [mut a, mut b] = [gaussian::<T, 3>(prior.0, prior.1); 2];
        a.advance(&Motion::incremental_driven(drive::<Dual<1, T>>, u, &noise, &q)).unwrap();
        b.advance(&Motion::driven(|x: &_, u: &_| x + drive::<Dual<3, T>>(x, u), u, &noise, &q))
            .unwrap();
        [a, b].iter().for_each(|state| assert_moments(state, right));
    });
}

pub fn radar<U: Number>(x: &Vector3<U>) -> Vector2<U> {
    vector![x.xy().norm(), x.y.atan2(x.x) - x.z]
}

pub fn radar_slope(x: &Vector<3>) -> Matrix<2, 3> {
    let (range, square) = (x.xy().norm(), x.xy().norm_squared());
    matrix![x.x / range, x.y / range, 0.0; -x.y / square, x.x / square, -1.0]
}

fn readings_take_every_option<T: Real>() {
    for_all((any_covariance(), any_covariance::<2>()), |(p, r)| {
        let (mean, z) = (vector![-8.0, 0.5, 0.0], vector![9.0, -3.0]);
        let (h, y) = (radar_slope(&mean), z - radar(&mean) + Vector::y() * std::f64::consts::TAU);
        let (prior, noise) = (gaussian::<T, 3>(mean, p), covariance(r));
        let wrapped = |a: &Vector2<T>, b: &Vector2<T>| vector![a.x - b.x, wrap_angle(a.y - b.y)];
        let reading =
            |z| Measurement::automatic(radar::<Dual<3, T>>, narrow(z), &noise).difference(&wrapped);
        let [mut all, mut held, mut masked, mut gated, mut bearing] = [prior; 5];

        let (right, nis) = joseph((mean, p), (h, h * mean + y, r), Vector::repeat(1.0));
        assert_close(all.innovation(&reading(z)).unwrap().nis(), nis);
        assert_entries(*all.update(&reading(z)).unwrap().residual(), y);
        assert_moments(&all, right);
        held.update(&reading(z).holding(&[2])).unwrap();
        assert_moments(&held, joseph((mean, p), (h, h * mean + y, r), vector![1.0, 1.0, 0.0]).0);
        let gate = Gate::threshold(convert(0.99 * nis)).unwrap();
        assert!(!gated.update(&reading(z).gate(&gate)).unwrap().is_accepted() && gated == prior);

        let (h, r) = (h.row(1).into_owned(), matrix![r.m22]);
        let right = joseph((mean, p), (h, h * mean + vector![y.y], r), Vector::repeat(1.0)).0;
        masked.update(&reading(vector![f64::NAN, z.y]).mask([false, true])).unwrap();
        let angle = |x: &Vector3<Dual<1, T>>| Angle(radar(x).y);
        bearing
            .update(&Measurement::automatic(angle, Angle(convert(z.y)), &covariance(r)))
            .unwrap();
        [masked, bearing].iter().for_each(|state| assert_moments(state, right));
    });
}

fn a_model_without_a_derivative_changes_nothing<T: Real>() {
    let prior = gaussian::<T, 2>(Vector::zeros(), Matrix::identity());
    let (mut state, noise) = (prior, *prior.covariance());
    let speed = |x: &Vector2<Dual<2, T>>| vector![x.x, x.norm()];
    let refusal = Some(Error::NotFinite { component: 1 });
    assert_eq!(state.advance(&Motion::automatic(speed, &noise)).err(), refusal);
    assert_eq!(
        state.update(&Measurement::automatic(speed, Vector2::zeros(), &noise)).err(),
        refusal
    );
    let corrupt = narrow(vector![0.0, f64::NAN]);
    let pushed = |_: &Vector2<Dual<2, T>>, u: &Vector2<Dual<2, T>>| *u;
    assert_eq!(
        state.advance(&Motion::incremental_driven(pushed, corrupt, &noise, &noise)).err(),
        refusal
    );
    assert_eq!(state, prior);
}
