//! The iterated update.

use condgauss::nalgebra::{self, ComplexField, Vector1, Vector2, convert, matrix, vector};
use condgauss::{Covariance, Dual, Error, Gate, Gaussian, Measurement, Real};

use crate::automatic::{radar, radar_slope};
use crate::support::*;

in_both_types!(
    iterating_finds_the_most_probable_state,
    iterating_settles_where_plain_rounds_would_swing,
    iterating_is_all_or_nothing,
    iterating_past_the_edge_of_a_logarithm,
    iterating_on_a_sensor_that_saturates,
    no_number_of_rounds_raises_the_cost,
    a_sharp_reading_is_followed_round_its_bend,
);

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
    // The whole first step would leave the domain of ln.
    near(after(-2.0, 9, 10.0).1.mean().x, (-2.0_f64).exp(), 1e-5);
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

type Curve<T> = fn(Dual<1, T>) -> Dual<1, T>;

/// The state, and whether the search has converged.
fn iterated<T: Real>(
    h: Curve<T>,
    [mean, sd]: [f64; 2],
    [z, noise]: [f64; 2],
    rounds: usize,
) -> (f64, bool) {
    let (mut x, r) =
        (gaussian::<T, 1>(vector![mean], matrix![sd * sd]), variance(convert(noise * noise)));
    let reading = Measurement::automatic(|x: &Vector1<_>| h(x.x), convert(z), &r);
    let report = x.update(&reading.iterated(rounds)).unwrap();
    (wide(x.mean().x), report.has_converged())
}

/// A range from a signal's strength. The first full step is to a negative range. The right point is by SciPy.
fn iterating_past_the_edge_of_a_logarithm<T: Real>() {
    let after = |rounds| {
        iterated::<T>(|x| x.log10() * convert::<_, T>(-20.0), [10.0, 6.0], [-9.5, 1.0], rounds)
    };
    near(after(50).0, 3.00859, 5e-4);
    assert!(after(50).1 && !after(2).1 && after(2).0 > 0.0);
}

fn iterating_on_a_sensor_that_saturates<T: Real>() {
    let (x, has_converged) = iterated::<T>(|x| x.tanh(), [2.0, 1.27], [0.1, 0.01], 50);
    near(x, 0.100456, 2e-5);
    assert!(has_converged);
}

/// With enough of them it ends at a minimum.
fn no_number_of_rounds_raises_the_cost<T: Real>() {
    fn curves<T: Real>() -> [Curve<T>; 6] {
        [|x| x.ln(), |x| x.sqrt(), |x| x.tanh(), |x| x.atan(), |x| x.exp(), |x| x.recip()]
    }
    let inputs = (0..6_usize, 0.2..3.0, 0.2..3.0, 0.3..5.0, -2.5..0.0);
    for_all(inputs, |(which, mean, truth, sd, power): (usize, f64, f64, f64, f64)| {
        let h = |x: f64| curves::<f64>()[which](x.into()).value();
        let (z, noise) = (h(truth), 10f64.powf(power));
        let cost = |x: f64| ((x - mean) / sd).powi(2) + ((z - h(x)) / noise).powi(2);
        let after = |rounds| iterated::<T>(curves()[which], [mean, sd], [z, noise], rounds);
        for rounds in [2, 3, 5] {
            assert!(cost(after(rounds).0) <= cost(mean) + 1e-3);
        }
        let ((x, has_converged), step) = (after(100), 0.02 * sd.min(noise));
        assert!(has_converged && !(cost(x + step).min(cost(x - step)) < cost(x) - 1e-3), "{x}");
    });
}

/// The posterior is a thin arc. Its peak is where the prior's gradient is radial.
fn a_sharp_reading_is_followed_round_its_bend<T: Real>() {
    for noise in [1e-2, 1e-5, 0.0] {
        let (mean, p) = (vector![3.0, 2.0], matrix![4.0, 1.0; 1.0, 0.5]);
        let (mut state, r) = (gaussian::<T, 2>(mean, p), variance(convert(noise * noise)));
        let reading = Measurement::automatic(|x: &Vector2<Dual<2, T>>| x.norm(), convert(2.0), &r);
        assert!(state.update(&reading.iterated(12)).unwrap().has_converged());
        let x = state.mean().map(wide);
        near(x.norm(), 2.0, 1e-4);
        near((p.try_inverse().unwrap() * (mean - x)).perp(&x), 0.0, 0.01);
    }
}
