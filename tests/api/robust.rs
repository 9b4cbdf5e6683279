//! Outliers that are weakened.

use condgauss::nalgebra::{self, Vector1, convert, matrix, vector};
use condgauss::{Covariance, Dual, Gate, Measurement, Real};

use crate::support::*;

in_both_types!(
    an_outlier_gets_the_noise_that_brings_it_to_the_limit,
    it_combines_with_gates_masks_and_exact_readings,
    a_lasting_jump_is_followed_where_a_gate_locks_out,
);

fn an_outlier_gets_the_noise_that_brings_it_to_the_limit<T: Real>() {
    for_all(
        (any_moments::<3>(), any_matrix::<2, 3>(), any_covariance(), any_matrix::<2, 1>()),
        |(prior, h, r, z)| {
            let (z, all, mut state) =
                (z * 8.0, Vector::repeat(1.0), gaussian::<T, 3>(prior.0, prior.1));
            let (nis, s) = (joseph(prior, (h, z, r), all).1, h * prior.1 * h.transpose() + r);
            let weight = (4.0 / nis).min(1.0);
            let (model, noise, limits) =
                (narrow(h), covariance(r), Gate::thresholds([convert(4.0); 2]).unwrap());
            let reading = Measurement::linear(&model, narrow(z), &noise).robust(&limits);
            assert_close(state.innovation(&reading).unwrap().weight(), weight);
            let report = state.update(&reading).unwrap();
            assert!(report.is_accepted());
            assert_close(report.weight(), weight);
            assert_close(report.nis(), nis);
            assert_moments(&state, joseph(prior, (h, z, r + s * (1.0 / weight - 1.0)), all).0);
        },
    );
}

fn it_combines_with_gates_masks_and_exact_readings<T: Real>() {
    let prior = gaussian::<T, 2>(Vector::zeros(), matrix![1.0, 0.0; 0.0, 0.0]);
    let [soft, hard] =
        [[4.0, 9.0], [100.0, 100.0]].map(|limits| Gate::thresholds(limits.map(convert)).unwrap());
    let exact = Covariance::zero();
    let after = |z: [f64; 2], gate| {
        let reading =
            Measurement::components([0, 1], narrow(z.into()), &exact).mask(z.map(f64::is_finite));
        let (mut state, reading) = (prior, reading.robust(&soft));
        let weight =
            state.update(&if gate { reading.gate(&hard) } else { reading }).unwrap().weight();
        (wide(weight), moments(&state).0.x, moments(&state).1.m11)
    };
    assert_eq!(after([1.0, f64::NAN], true), (1.0, 1.0, 0.0));
    assert_eq!([f64::NAN, 0.0].map(|second| after([4.0, second], true)), [(0.25, 1.0, 0.75); 2]);
    assert_eq!(after([16.0, f64::NAN], false), (1.0 / 64.0, 0.25, 63.0 / 64.0));
    // Beyond the gate, impossible, and too far to square.
    for (z, gate) in
        [([16.0, f64::NAN], true), ([1.0, 5.0], false), ([largest::<T>(), f64::NAN], false)]
    {
        assert_eq!(after(z, gate), (0.0, 0.0, 1.0));
    }
}

fn a_lasting_jump_is_followed_where_a_gate_locks_out<T: Real>() {
    let [mut gated, mut robust] = [gaussian::<T, 1>(vector![0.0], matrix![1.0]); 2];
    let (q, r, limit) =
        (variance(convert(0.01)), variance(T::one()), Gate::thresholds([convert(9.0)]).unwrap());
    let reading = || Measurement::automatic(|x: &Vector1<Dual<1, T>>| x.x, convert(20.0), &r);
    for _ in 0..200 {
        gated.predict(&matrix![T::one()], &q).and(robust.predict(&matrix![T::one()], &q)).unwrap();
        gated
            .update(&reading().gate(&limit))
            .and(robust.update(&reading().robust(&limit)))
            .unwrap();
    }
    assert_eq!(gated.mean().x, T::zero());
    near(robust.mean().x, 20.0, 0.01);
}
