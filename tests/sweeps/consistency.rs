//! On simulated data with known truth, each filter's errors are as large as it says.

use condgauss::nalgebra::{self, SMatrix, SVector, convert, matrix, vector};
use condgauss::{
    Consistency, Covariance, Gaussian, Innovation, Measurement, Motion, Real, constant_velocity,
};
use rand::{SeedableRng, distr::Distribution, rngs::StdRng};

use crate::support::*;

in_both_types!(linear, extended, sigma_points);

const RUNS: usize = 1000;
const STEPS: usize = 8;

type State<T> = SVector<T, 4>;

/// Simulates `motion` and `sensor`. `step` advances a filter and returns the report on the reading.
fn assert_consistent<T: Real>(
    motion: impl Fn(&State<f64>) -> State<f64>,
    sensor: impl Fn(&State<f64>) -> Vector<2>,
    step: impl Fn(
        &mut Gaussian<4, T>,
        &Covariance<4, T>,
        SVector<T, 2>,
        &Covariance<2, T>,
    ) -> Innovation<2, T>,
) {
    let rng = &mut StdRng::seed_from_u64(seed());
    let prior = gaussian::<f64, 4>(vector![100.0, 50.0, 3.0, -2.0], Matrix::identity());
    let push = Gaussian::from_covariance(Vector::zeros(), constant_velocity(1.0, 0.05).unwrap().1)
        .unwrap();
    let error = gaussian::<f64, 2>(Vector::zeros(), matrix![1.0, 0.005; 0.005, 1e-4]);
    let (q, r) = (push.covariance().cast().unwrap(), error.covariance().cast().unwrap());
    let (mut nees, mut nis) = (Consistency::new(), Consistency::new());
    for _ in 0..RUNS {
        let (mut truth, mut state) = (prior.sample(rng), prior.cast::<T>().unwrap());
        for _ in 0..STEPS {
            truth = motion(&truth) + push.sample(rng);
            nis.push_nis(&step(&mut state, &q, narrow(sensor(&truth) + error.sample(rng)), &r));
        }
        // Errors are correlated within a run, so only its last counts.
        nees.push_nees(state.mahalanobis(&narrow(truth)), 4);
    }
    // A right filter leaves these bands for one seed in 500 million. They are ±14 % and ±7 % wide.
    assert!(nees.is_within(1.0 - 2e-9), "NEES: {nees}");
    assert!(nis.is_within(1.0 - 2e-9), "NIS: {nis}");
}

/// With 100 degrees of freedom, the central 95 % lie between 74.222 and 129.561.
#[test]
fn the_band_is_that_of_chi_squared() {
    let of = |sum: f64| {
        let mut nees = Consistency::new();
        (0..50).for_each(|_| nees.push_nees((sum / 50.0).sqrt(), 2));
        nees
    };
    assert_eq!(
        [74.21, 74.23, 129.55, 129.57].map(|sum| of(sum).is_within(0.95)),
        [false, true, true, false]
    );
    assert!(
        !(of(f64::NAN).is_within(0.95)
            || of(100.0).is_within(95.0)
            || Consistency::new().is_within(0.95))
    );
    let verdict = "the mean of 50 values is 2.591, where 2.000 is expected: the errors are larger than the filter says, \
        as happens by chance with probability 5.0e-2";
    assert_eq!(of(129.561).to_string(), verdict);
}

fn linear<T: Real>() {
    let (f, h) =
        (constant_velocity(1.0, 0.0).unwrap().0, matrix![1.0, 0.0, 0.0, 0.0; 0.0, 0.01, 0.0, 0.0]);
    assert_consistent::<T>(
        |x| f * x,
        |x| h * x,
        |state, q, z, r| {
            state.predict(&narrow(f), q).unwrap();
            state.update(&Measurement::linear(&narrow(h), z, r)).unwrap()
        },
    );
}

/// Each velocity is slowed by quadratic drag.
fn drag<T: Real>(x: &State<T>) -> State<T> {
    let slowed = |v: T| v - v * v.abs() * convert(0.01);
    vector![x[0] + x[2], x[1] + x[3], slowed(x[2]), slowed(x[3])]
}

fn range_and_bearing<T: Real>(x: &State<T>) -> SVector<T, 2> {
    vector![x.xy().norm(), x.y.atan2(x.x)]
}

fn extended<T: Real>() {
    assert_consistent::<T>(drag, range_and_bearing, |state, q, z, r| {
        let (x, mut f) = (moments(state).0, constant_velocity::<4, f64>(1.0, 0.0).unwrap().0);
        (f[(2, 2)], f[(3, 3)]) = (1.0 - 0.02 * x[2].abs(), 1.0 - 0.02 * x[3].abs());
        state.advance(&Motion::extended(&narrow(f), drag(state.mean()), q)).unwrap();

        let (x, residual) = (moments(state).0, z - range_and_bearing(state.mean()));
        let (range, square) = (x.xy().norm(), x.xy().norm_squared());
        let h: SMatrix<T, 2, 4> = narrow(
            matrix![x.x / range, x.y / range, 0.0, 0.0; -x.y / square, x.x / square, 0.0, 0.0],
        );
        state.update(&Measurement::extended(&h, residual, r)).unwrap()
    });
}

fn sigma_points<T: Real>() {
    assert_consistent::<T>(drag, range_and_bearing, |state, q, z, r| {
        state.advance(&Motion::sigma_points(&drag, q)).unwrap();
        state.update(&Measurement::sigma_points(&range_and_bearing, z, r)).unwrap()
    });
}
