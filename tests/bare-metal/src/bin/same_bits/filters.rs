//! Filters that run through each branch of the prediction and of the update.

use condgauss::nalgebra::{self, SMatrix, UnitQuaternion, Vector3, convert, vector};
use condgauss::{
    Covariance, Dual, ErrorState, Gate, Gaussian, Innovation, Measurement, Motion, Real,
};
use serde::Serialize;

use crate::recorder::Recorder;

const STEPS: usize = 24;

fn record_report<const M: usize, T: Real + Serialize>(
    recorder: &mut Recorder,
    report: Innovation<M, T>,
) {
    recorder.record(report.covariance());
    recorder.record_numbers(report.residual());
    recorder.record_numbers(&[report.nis(), report.weight(), report.ln_likelihood()]);
}

fn spread<const K: usize, T: Real>(recorder: &mut Recorder, sd: f64) -> Covariance<K, T> {
    let sds = recorder.sparse::<K, 1, T>(1.0, sd / 2.0).add_scalar(convert(sd));
    Covariance::from_std_devs(sds).unwrap()
}

/// Nothing here needs the feature `singular`, though some runs start with no variance at all.
pub fn linear<const N: usize, const M: usize, T: Real + Serialize>(recorder: &mut Recorder) {
    // The prior's standard deviation, that of the noise, and the share and the size of the entries of F − I.
    let runs =
        [(1.0, 1e-4, 0.2, 0.01), (1e3, 0.3, 1.0, 0.1), (0.0, 0.1, 0.3, 0.05), (1.0, 2.0, 0.3, 0.9)];
    for (prior, noise, share, size) in runs {
        let prior = spread::<N, T>(recorder, prior);
        let mut state = Gaussian::from_covariance(recorder.sparse(1.0, 100.0), prior).unwrap();
        let (q, input) = (spread::<N, T>(recorder, noise), spread::<1, T>(recorder, noise));
        let (independent, gate) =
            (spread::<M, T>(recorder, 0.5), Gate::probability(convert(0.9)).unwrap());
        let correlated = Covariance::from_factor(recorder.sparse::<M, 1, T>(1.0, 0.5)).unwrap();
        let correlated = correlated.sum(&independent).unwrap();
        for step in 0..STEPS {
            let f = SMatrix::<T, N, N>::identity() + recorder.sparse(share, size / N as f64 * 2.0);
            let (g, change) = (recorder.sparse::<N, 1, T>(1.0, 1.0), recorder.sparse(0.5, 1e-5));
            match step % 4 {
                0 => state
                    .advance(&Motion::incremental(&f.upper_triangle(), change, &input).through(&g)),
                1 => state.advance(&Motion::linear(&f, &q).over(convert(0.1))),
                2 => state.predict(&f, &q),
                _ => state.reset(&f),
            }
            .unwrap();
            recorder.record(&state);

            let (h, r) = (
                recorder.sparse::<M, N, T>(0.5, 1.0),
                if step % 3 == 2 { &correlated } else { &independent },
            );
            let reading = Measurement::extended(&h, recorder.sparse(1.0, 1.5), r);
            let reading = match step % 5 {
                0 => Measurement::components(
                    core::array::from_fn(|i| N - 1 - i),
                    recorder.sparse(1.0, 1.0),
                    r,
                ),
                1 => reading.gate(&gate),
                2 => reading.holding(&[0]),
                3 => reading.mask(core::array::from_fn(|i| i != 1)),
                _ => reading.robust(&gate),
            };
            let report = state.update(&reading).unwrap();
            record_report(recorder, report);
            recorder.record(&state);
        }
    }
}

/// Exact readings, first of something new and then of something known.
#[cfg(feature = "singular")]
pub fn exact<const N: usize, T: Real + Serialize>(recorder: &mut Recorder) {
    let mut state =
        Gaussian::from_covariance(SMatrix::zeros(), spread::<N, T>(recorder, 1.0)).unwrap();
    let (q, r) = (
        spread::<N, T>(recorder, 0.1),
        Covariance::from_variances(vector![T::zero(), T::one()]).unwrap(),
    );
    for _ in 0..STEPS {
        state.predict(&(SMatrix::identity() + recorder.sparse(0.3, 0.05)), &q).unwrap();
        let (h, z) = (recorder.sparse::<2, N, T>(1.0, 1.0), recorder.sparse(1.0, 1.0));
        for _ in 0..2 {
            let report = state.update(&Measurement::linear(&h, z, &r)).unwrap();
            record_report(recorder, report);
            recorder.record(&state);
        }
    }
}

/// Automatic Jacobians through nalgebra's geometry and the elementary functions, which `std` would compute otherwise.
pub fn attitude(recorder: &mut Recorder) {
    type D = Dual<3, f32>;
    let (q, r) = (spread::<3, f32>(recorder, 0.01), spread::<3, f32>(recorder, 0.1));
    let mut filter =
        ErrorState::new(UnitQuaternion::<f32>::identity(), spread(recorder, 0.3)).unwrap();
    for _ in 0..10 * STEPS {
        let turn = recorder.sparse::<3, 1, f32>(1.0, 0.1).map(D::from);
        let moved = |x: &UnitQuaternion<D>| x * UnitQuaternion::from_scaled_axis(turn);
        filter.advance(&Motion::automatic(moved, &q)).unwrap();
        let seen = |x: &UnitQuaternion<D>| {
            use nalgebra::{ComplexField, RealField};
            let down: Vector3<D> = x * Vector3::z();
            vector![
                down.x.atan2(down.z + 2.0),
                down.y.exp().ln_1p(),
                (down.z + 2.0).powf(1.5.into())
            ]
        };
        let z = vector![0.0, 0.7, 5.0] + recorder.sparse(1.0, 0.1);
        let report = filter.update(&Measurement::automatic(seen, z, &r)).unwrap();
        record_report(recorder, report);
        recorder.record_numbers(&filter.state().coords);
        recorder.record(filter.covariance());
    }
}
