//! On simulated data with known truth, each filter's errors are as large as it says.

use condgauss::nalgebra::{self, SMatrix, SVector, convert, matrix, vector};
use condgauss::{
    Covariance, Gaussian, Measurement, Motion, Real, chi_squared_quantile, constant_velocity,
};
use rand::{SeedableRng, distr::Distribution, rngs::StdRng};

use crate::support::*;

in_both_types!(linear, extended, sigma_points);

const RUNS: usize = 1000;
const STEPS: usize = 8;

type State<T> = SVector<T, 4>;

/// Simulates `motion` and `sensor`. `step` advances a filter and returns the NIS of the reading.
fn assert_consistent<T: Real>(
    motion: impl Fn(&State<f64>) -> State<f64>,
    sensor: impl Fn(&State<f64>) -> Vector<2>,
    step: impl Fn(&mut Gaussian<4, T>, &Covariance<4, T>, SVector<T, 2>, &Covariance<2, T>) -> T,
) {
    let rng = &mut StdRng::seed_from_u64(seed());
    let prior = gaussian::<f64, 4>(vector![100.0, 50.0, 3.0, -2.0], Matrix::identity());
    let push = Gaussian::from_covariance(Vector::zeros(), constant_velocity(1.0, 0.05).unwrap().1)
        .unwrap();
    let error = gaussian::<f64, 2>(Vector::zeros(), matrix![1.0, 0.005; 0.005, 1e-4]);
    let (q, r) = (push.covariance().cast().unwrap(), error.covariance().cast().unwrap());
    let (mut nees, mut nis) = (0.0, 0.0);
    for _ in 0..RUNS {
        let (mut truth, mut state) = (prior.sample(rng), prior.cast::<T>().unwrap());
        for _ in 0..STEPS {
            truth = motion(&truth) + push.sample(rng);
            nis += wide(step(&mut state, &q, narrow(sensor(&truth) + error.sample(rng)), &r));
        }
        // Errors are correlated within a run, so only its last counts.
        nees += wide(state.mahalanobis(&narrow(truth))).powi(2);
    }
    for (name, sum, freedom) in [("NEES", nees, 4 * RUNS), ("NIS", nis, 2 * RUNS * STEPS)] {
        // A right filter leaves this band for one seed in 500 million. It is ±14 % and ±7 % wide.
        let [low, high] = [1e-9, 1.0 - 1e-9].map(|p| chi_squared_quantile(p, freedom).unwrap());
        assert!((low..high).contains(&sum), "{name} {sum:.0} is not within {low:.0} to {high:.0}");
    }
}

fn linear<T: Real>() {
    let (f, h) =
        (constant_velocity(1.0, 0.0).unwrap().0, matrix![1.0, 0.0, 0.0, 0.0; 0.0, 0.01, 0.0, 0.0]);
    assert_consistent::<T>(
        |x| f * x,
        |x| h * x,
        |state, q, z, r| {
            state.predict(&narrow(f), q).unwrap();
            state.update(&Measurement::linear(&narrow(h), z, r)).unwrap().nis()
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
        state.update(&Measurement::extended(&h, residual, r)).unwrap().nis()
    });
}

fn sigma_points<T: Real>() {
    assert_consistent::<T>(drag, range_and_bearing, |state, q, z, r| {
        state.advance(&Motion::sigma_points(&drag, q)).unwrap();
        state.update(&Measurement::sigma_points(&range_and_bearing, z, r)).unwrap().nis()
    });
}
