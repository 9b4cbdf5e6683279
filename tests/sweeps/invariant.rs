//! Two simulations in which no sensor sees the heading, each with the invariant filter and with the ordinary one.
//!
//! `cargo test --test sweeps invariant -- --nocapture` prints the figures of docs/models.md.

use condgauss::nalgebra::{
    self, SVector, UnitComplex, UnitQuaternion, Vector2, Vector3, convert, vector,
};
use condgauss::{
    Consistency, Covariance, Dual, ErrorState, ExtendedPose2, ExtendedPose3, Manifold, Measurement,
    Motion, Real, manifold, rotation_exp,
};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::support::*;

in_both_types!(
    a_robot_that_maps_landmarks_never_learns_its_heading,
    a_vehicle_at_rest_never_learns_its_heading
);

const RUNS: usize = 20;
/// The standard deviation of the first heading. An error of the heading also turns the other errors, by half its angle. No
/// Gaussian shows that, so at 0.3 the robot's NEES is a third too large.
const HEADING: f64 = 0.1;

/// The least standard deviation of the heading in any step, and the last NEES of each run.
struct Record {
    least: f64,
    nees: Consistency,
    rng: StdRng,
}

impl Record {
    fn of(name: &str, run: impl Fn(&mut Self)) -> Self {
        let mut record =
            Self { least: f64::MAX, nees: Consistency::new(), rng: StdRng::seed_from_u64(seed()) };
        (0..RUNS).for_each(|_| run(&mut record));
        println!(
            "{name}: the heading's standard deviation falls to {:.4}; {}",
            record.least, record.nees
        );
        record
    }

    fn noise<const N: usize>(&mut self) -> Vector<N> {
        Vector::from_fn(|_, _| self.rng.sample(StandardNormal))
    }

    /// The heading is the last component.
    fn see<S: Manifold<Scalar = T>, const N: usize, T: Real>(
        &mut self,
        filter: &ErrorState<S, N, T>,
    ) {
        self.least = self.least.min(wide(filter.covariance().std_devs()[N - 1]));
    }

    fn judge<T: Real>(invariant: Self, ordinary: Self) {
        assert!(invariant.least >= HEADING * (1.0 - tolerance::<T>()));
        assert!(invariant.nees.is_within(1.0 - 1e-6), "{}", invariant.nees);
        assert!(ordinary.least < 0.95 * HEADING);
    }
}

// The same fields as the poses have, but each takes its step alone.
manifold! {
    struct Plain2<T>, PlainStep2 { vectors: [Vector2<T>; 3], rotation: UnitComplex<T> }
}
manifold! {
    struct Plain3<T>, PlainStep3 { vectors: [Vector3<T>; 1], rotation: UnitQuaternion<T> }
}
type Scene<T> = ExtendedPose2<T, 3>;
type Vehicle<T> = ExtendedPose3<T, 1>;

fn a_robot_that_maps_landmarks_never_learns_its_heading<T: Real>() {
    let (odometer, sensor) = (vector![0.05, 0.02], 0.1);
    let (q, r) = (
        Covariance::from_std_devs(narrow::<T, 2, 1>(odometer)).unwrap(),
        covariance::<T, 2>(Matrix::identity() * sensor * sensor),
    );
    // The robot starts at the origin, and drives in a circle between two landmarks.
    macro_rules! run {
        ($State:ident) => {
            |record: &mut Record| {
                let prior = Covariance::from_std_devs(narrow(vector![
                    0.01, 0.01, 1.0, 1.0, 1.0, 1.0, HEADING
                ]))
                .unwrap();
                let mut filter =
                    ErrorState::<$State<T>, 7, T>::new($State::default(), prior).unwrap();
                let mut truth: $State<f64> = filter.draw(&narrow(record.noise())).map_numbers(wide);
                truth.vectors[1..].copy_from_slice(&[vector![4.0, 1.0], vector![-2.0, 5.0]]);
                for step in 0..40 {
                    for k in 1..3 {
                        let z = narrow(
                            truth.rotation.inverse() * (truth.vectors[k] - truth.vectors[0])
                                + record.noise() * sensor,
                        );
                        let place = |x: &$State<Dual<7, T>>, z: &Vector2<_>| {
                            let mut x = *x;
                            x.vectors[k] = x.vectors[0] + x.rotation * z;
                            x
                        };
                        let see = |x: &$State<Dual<7, T>>| {
                            x.rotation.inverse() * (x.vectors[k] - x.vectors[0])
                        };
                        if step == 0 {
                            filter.set_from(place, z, &r).unwrap();
                        } else {
                            filter.update(&Measurement::automatic(see, z, &r)).unwrap();
                        }
                        record.see(&filter);
                    }
                    let drive = |x: &$State<Dual<7, T>>, u: &Vector2<Dual<7, T>>| {
                        let mut x = *x;
                        x.vectors[0] += x.rotation * Vector2::x() * u.x;
                        $State { rotation: x.rotation * UnitComplex::new(u.y), ..x }
                    };
                    truth.vectors[0] += truth.rotation * vector![0.5, 0.0];
                    truth.rotation *= UnitComplex::new(0.2);
                    let u = narrow(vector![0.5, 0.2] + odometer.component_mul(&record.noise()));
                    filter.advance(&Motion::driven(drive, u, &q, &Covariance::zero())).unwrap();
                }
                record.nees.push_nees(filter.mahalanobis(&truth.map_numbers(convert)), 7);
            }
        };
    }
    Record::judge::<T>(
        Record::of("robot, invariant", run!(Scene)),
        Record::of("robot, ordinary", run!(Plain2)),
    );
}

fn a_vehicle_at_rest_never_learns_its_heading<T: Real>() {
    let (imu, sensor, gravity) =
        (vector![0.1, 0.1, 0.1, 0.01, 0.01, 0.01], 0.01, vector![0.0, 0.0, -9.8]);
    let (q, r) = (
        Covariance::from_std_devs(narrow::<T, 6, 1>(imu)).unwrap(),
        covariance::<T, 3>(Matrix::identity() * sensor * sensor),
    );
    // The state is the velocity and the attitude. Wheels that stand still read the velocity in the body's frame.
    macro_rules! run {
        ($State:ident) => {
            |record: &mut Record| {
                let prior = Covariance::from_std_devs(narrow(vector![
                    0.01, 0.01, 0.01, 0.02, 0.02, HEADING
                ]))
                .unwrap();
                let mut filter =
                    ErrorState::<$State<T>, 6, T>::new($State::default(), prior).unwrap();
                let rotation = filter.draw(&narrow(record.noise())).map_numbers(wide).rotation;
                for _ in 0..50 {
                    let fly = |x: &$State<Dual<6, T>>, u: &SVector<Dual<6, T>, 6>| {
                        let (dt, rate) =
                            (convert::<f64, Dual<6, T>>(0.1), vector![u[3], u[4], u[5]]);
                        let velocity =
                            x.vectors[0] + (x.rotation * u.xyz() + gravity.map(convert)) * dt;
                        $State {
                            vectors: [velocity],
                            rotation: x.rotation * rotation_exp(&(rate * dt)),
                        }
                    };
                    let force = rotation.inverse() * -gravity;
                    let u = vector![force.x, force.y, force.z, 0.0, 0.0, 0.0]
                        + imu.component_mul(&record.noise());
                    filter
                        .advance(&Motion::driven(fly, narrow(u), &q, &Covariance::zero()))
                        .unwrap();
                    let wheels = |x: &$State<Dual<6, T>>| x.rotation.inverse() * x.vectors[0];
                    filter
                        .update(&Measurement::automatic(
                            wheels,
                            narrow(record.noise() * sensor),
                            &r,
                        ))
                        .unwrap();
                    record.see(&filter);
                }
                let truth = $State { rotation, ..$State::default() };
                record.nees.push_nees(filter.mahalanobis(&truth.map_numbers(convert)), 6);
            }
        };
    }
    Record::judge::<T>(
        Record::of("vehicle, invariant", run!(Vehicle)),
        Record::of("vehicle, ordinary", run!(Plain3)),
    );
}
