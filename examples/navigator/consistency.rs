//! On drives whose noise is what the filter assumes, its errors are as large as it says.

use condgauss::nalgebra::{self, Vector3, vector};
use condgauss::{Consistency, Gaussian, Manifold, Motion};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use models::navigator::filter::{self, Filter, Step};
use models::navigator::sensors::*;
use models::simulated::road::{Car, DT};

const RUNS: usize = 60;
const STEPS: usize = 100;
const PRIOR_SD: Step<f32> = Step {
    position: vector![0.5, 0.5, 0.5],
    velocity: vector![0.1, 0.1, 0.1],
    attitude: vector![0.01, 0.01, 0.02],
    force_bias: vector![0.05, 0.05, 0.05],
    gyro_bias: vector![2e-3, 2e-3, 2e-3],
    mounting: vector![0.01, 0.01],
    reach: 0.1,
    delay: 0.01,
    wheel_error: 0.01,
};

fn draw(rng: &mut StdRng, noise: Noise) -> Step<f32> {
    rng.sample(Gaussian::from_covariance([0.0; 20].into(), noise).unwrap()).into()
}

/// How far the truth is from the last state, and from the first and the middle one when smoothed.
fn run(rng: &mut StdRng) -> [f32; 3] {
    let (prior, q) = (spread(PRIOR_SD).unwrap(), spread(DRIFT_SD).unwrap().scaled(DT).unwrap());
    let mut car = Car::parked(rng.random_range(-3.0..3.0));
    (0..rng.random_range(700..1500)).for_each(|_| _ = car.drive(Vector3::x() * car.cruise()));
    let mut filter = Filter::new(car.state.plus(&draw(rng, prior)), prior).unwrap();
    let (mut truths, mut steps) = (vec![car.state], Vec::new());
    for step in 1..=STEPS {
        let mut normal = || rng.sample::<f32, _>(StandardNormal);
        let (slip, fix_error) =
            (ROLLING_SD.map(|sd| sd * normal()), Vector3::from_fn(|_, _| 0.1 * normal()));
        let (exact, drift) = (car.drive(vector![car.cruise(), slip.y, slip.z]), draw(rng, q));
        // The drift of velocity and attitude is the IMU's noise, and the rest is the car's own.
        let to_body = |drift: Vector3<f32>| car.state.attitude.inverse() * drift / DT;
        let imu = Imu {
            gyro: exact.gyro + to_body(drift.attitude),
            force: exact.force + to_body(drift.velocity),
        };
        car.state = car.state.plus(&Step {
            velocity: Vector3::zeros(),
            attitude: Vector3::zeros(),
            ..drift
        });
        truths.push(car.state);

        let motion = Motion::incremental_automatic(|x: &_| filter::change(x, &imu, DT), &q);
        steps.push(filter.advance_recorded(&motion).unwrap());
        if step % 5 == 0 {
            let fix = Fix {
                position: car.position() + fix_error,
                sd: Vector3::repeat(0.1),
                has_height: true,
                velocity: None,
            };
            filter::fuse_fix(&mut filter, &fix, Vector3::zeros()).unwrap();
            let wheels = (car.cruise() + slip.x) * (1.0 + car.state.wheel_error);
            filter::fuse_rolling(&mut filter, &imu, Some(wheels)).unwrap();
        }
    }
    let smoothed: Vec<_> = filter.smooth(&steps).map(Result::unwrap).collect();
    [STEPS, 0, STEPS / 2].map(|i| smoothed[STEPS - i].mahalanobis(&truths[i]))
}

#[test]
fn the_nees_lies_in_its_band_filtered_and_smoothed() {
    let mut rng =
        StdRng::seed_from_u64(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let runs: Vec<_> = (0..RUNS).map(|_| run(&mut rng)).collect();
    for (i, name) in
        ["filtered", "smoothed at the start", "smoothed midway"].into_iter().enumerate()
    {
        let mut nees = Consistency::new();
        runs.iter().for_each(|run| nees.push_nees(run[i], 20));
        println!("{name}: {nees}");
        assert!(nees.is_within(1.0 - 2e-6));
    }
}
