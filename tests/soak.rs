//! Ten million `f32` steps of a 15-state filter, beside the same filter in `f64`. It takes under a
//! minute with `cargo test --release --test soak -- --ignored --nocapture`.

use condgauss::nalgebra::{SMatrix, SVector, convert};
use condgauss::{Covariance, Error, Gate, Gaussian, Measurement, Real};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const STEPS: u32 = 10_000_000;
const DT: f64 = 0.01;
/// Three axes each of position in m, velocity in m/s, tilt in rad, accelerometer bias in m/s² and
/// gyro bias in rad/s: their first standard deviations, and those of one step's noise.
const PRIOR: [f64; 5] = [100.0, 1.0, 0.02, 0.05, 1e-4];
const NOISE: [f64; 5] = [1e-3, 2e-3, 1e-5, 1e-5, 1e-8];
/// Of the readings of position and velocity.
const SENSOR: [f64; 2] = [1.0, 0.05];
/// Nothing sees the heading or the bias of its gyro, and only the sum of a tilt and the
/// accelerometer's bias beside it.
const OBSERVABLE: [usize; 9] = [0, 1, 2, 3, 4, 5, 11, 12, 13];

fn transition() -> SMatrix<f64, 15, 15> {
    let mut f = SMatrix::identity();
    for i in 0..3 {
        (f[(i, i + 3)], f[(i + 3, i + 9)], f[(i + 6, i + 12)]) = (DT, -DT, -DT);
    }
    (f[(3, 7)], f[(4, 6)]) = (9.81 * DT, -9.81 * DT);
    f
}

fn by_threes<const N: usize, T: Real>(std_devs: &[f64]) -> Covariance<N, T> {
    Covariance::from_std_devs(SVector::from_fn(|i, _| convert(std_devs[i / 3]))).unwrap()
}

struct Filter<T: Real> {
    state: Gaussian<15, T>,
    f: SMatrix<T, 15, 15>,
    q: Covariance<15, T>,
    r: Covariance<6, T>,
    gate: Gate<6, T>,
}

impl<T: Real> Filter<T> {
    fn new() -> Self {
        Self {
            state: Gaussian::from_covariance(SVector::zeros(), by_threes(&PRIOR)).unwrap(),
            f: transition().map(convert),
            q: by_threes(&NOISE),
            r: by_threes(&SENSOR),
            gate: Gate::threshold(convert(100.0)).unwrap(),
        }
    }

    /// Whether the reading was accepted.
    fn step(&mut self, z: &SVector<f64, 6>) -> Result<bool, Error> {
        self.state.predict(&self.f, &self.q).unwrap();
        let reading = Measurement::components([0, 1, 2, 3, 4, 5], z.map(convert), &self.r);
        Ok(self.state.update(&reading.gate(&self.gate))?.is_accepted())
    }
}

#[test]
#[ignore = "ten million steps"]
fn f32_tracks_f64() {
    let (mut narrow, mut wide) = (Filter::<f32>::new(), Filter::<f64>::new());
    let sensor = Gaussian::from_covariance(SVector::zeros(), wide.r).unwrap();
    let mut rng = StdRng::seed_from_u64(1);
    let (mut worst_mean, mut worst_variance, mut refused) = (0.0_f64, 0.0_f64, 0);
    for step in 1..=STEPS {
        // The sensor stands still. One reading in 100 is wild, and one in 100 is NaN.
        let (mut z, component) = (rng.sample(sensor), rng.random_range(0..6));
        let (fault, expected) = match rng.random_range(0..100) {
            0 if step > 1000 => (500.0, Ok(false)),
            1 => (f64::NAN, Err(Error::NotFinite { component })),
            _ => (0.0, Ok(true)),
        };
        z[component] += fault;
        assert_eq!([narrow.step(&z), wide.step(&z)], [expected; 2], "step {step}");
        refused += u32::from(expected != Ok(true));
        assert_eq!(narrow.state.covariance().rank(), 15, "step {step}");

        if step % 100 == 0 {
            let widened = narrow.state.cast::<f64>().expect("all is finite");
            let [got, expected] = [widened, wide.state].map(|state| state.covariance().variances());
            for i in OBSERVABLE {
                let miss = (widened.mean()[i] - wide.state.mean()[i]) / expected[i].sqrt();
                worst_mean = worst_mean.max(miss.abs());
                worst_variance = worst_variance.max((got[i] / expected[i] - 1.0).abs());
            }
        }
    }
    println!("{refused} readings were refused. Of the observable states, at worst:");
    println!("means differ by {worst_mean:.1e} sd, and variances by {worst_variance:.1e}");
    assert!(worst_mean < 1e-5 && worst_variance < 5e-5);
}
