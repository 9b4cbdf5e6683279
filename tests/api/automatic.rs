//! Motions and measurements from closures, on a plain `Gaussian`, against the textbook's extended filter.

use condgauss::nalgebra::{self, ComplexField, Vector1, Vector2, Vector3, convert, matrix, vector};
use condgauss::{
    Angle, Covariance, Dual, Error, Gate, Gaussian, Measurement, Motion, Number, Real, wrap_angle,
};

use crate::support::*;

in_both_types!(
    motions_are_the_extended_ones_at_any_width,
    an_input_brings_its_noise,
    readings_take_every_option,
    a_model_without_a_derivative_changes_nothing,
    iterating_finds_the_most_probable_state,
    iterating_settles_where_plain_rounds_would_swing,
    iterating_is_all_or_nothing,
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

fn radar<U: Number>(x: &Vector3<U>) -> Vector2<U> {
    vector![x.xy().norm(), x.y.atan2(x.x) - x.z]
}

fn radar_slope(x: &Vector<3>) -> Matrix<2, 3> {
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

/// There the gradient of the log density is zero, and the covariance is the inverse of Gauss's Hessian.
fn iterating_finds_the_most_probable_state<T: Real>() {
    for_all(any_covariance(), |p| {
        let (mean, z, r) =
            (vector![6.0, 1.0, 0.0], vector![4.0, 0.9], matrix![1e-2, 0.0; 0.0, 1e-2]);
        let mut state = gaussian::<T, 3>(mean, p);
        state
            .update(
                &Measurement::automatic(radar::<Dual<3, T>>, narrow(z), &covariance(r))
                    .iterated(40),
            )
            .unwrap();
        let ((x, got), [p, r]) =
            (moments(&state), [p, Matrix::identity() * 1e-2].map(|m| m.try_inverse().unwrap()));
        let h = radar_slope(&x);
        let right = (p + h.transpose() * h * r.m11).try_inverse().unwrap();
        let gradient = p * (mean - x) + h.transpose() * (z - radar(&x)) * r.m11;
        assert!(gradient.dot(&(right * gradient)).sqrt() < 0.01);
        assert!((got - right).amax() < 0.01 * right.amax());
    });
}

/// Newton's method on atan runs away from any start beyond 1.39.
fn iterating_settles_where_plain_rounds_would_swing<T: Real>() {
    let (mut state, r) =
        (gaussian::<T, 1>(vector![2.0], matrix![100.0]), covariance(matrix![1e-6]));
    let reading = Measurement::automatic(|x: &Vector1<Dual<1, T>>| x.x.atan(), T::zero(), &r);
    state.update(&reading.iterated(12)).unwrap();
    near(state.mean().x, 0.0, 1e-5);
    near(state.covariance().std_devs().x, 1e-3, 1e-6);
}

fn iterating_is_all_or_nothing<T: Real>() {
    let (prior, r) = (gaussian::<T, 1>(vector![1.0], matrix![1.0]), covariance(matrix![1e-4]));
    let reading =
        |z: f64| Measurement::automatic(|x: &Vector1<Dual<1, T>>| x.x.ln(), convert(z), &r);
    let after = |z, rounds, gate: f64| {
        let (mut state, gate) = (prior, Gate::thresholds([convert(gate)]).unwrap());
        (
            state
                .update(&reading(z).gate(&gate).iterated(rounds))
                .map(|report| report.is_accepted()),
            state,
        )
    };
    assert_eq!(after(f64::NAN, 5, 9.0), (Err(Error::NotFinite { component: 0 }), prior));
    assert_eq!(after(3.0, 9, 10.0), (Ok(false), prior));
    assert_eq!(after(1e30, 9, 10.0), (Ok(false), prior));
    // The first round leaves the domain of ln, so it is the last.
    assert_eq!(after(-2.0, 9, 10.0), after(-2.0, 1, 10.0));
    assert_eq!(after(0.5, 0, 10.0), after(0.5, 1, 10.0));
    // The gate is the last round's: there the NIS is (1 − e^z)², and in the first z².
    assert_eq!([1, 9].map(|rounds| after(-0.9, rounds, 0.5).0), [Ok(false), Ok(true)]);
    near(after(0.5, 9, 10.0).1.mean().x, 0.5_f64.exp(), 1e-3);
    let none = Covariance::<1, T>::zero();
    let exact = Measurement::automatic(|x: &Vector1<Dual<1, T>>| x.x.ln(), T::one(), &none);
    let mut state: Gaussian<1, T> = prior;
    state.update(&exact.iterated(9)).unwrap();
    assert_close(state.mean().x, 1_f64.exp());
}
