//! Where the samples come from: a log, or a simulation.

use anyhow::{Result, ensure};
use condgauss::nalgebra::{Quaternion, UnitQuaternion, Vector3};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::common::inertial::{IMU_COLUMNS, imu_sample};
use crate::common::log;
use crate::imu;

pub struct Row {
    /// The line of the log, or the row's own number in a simulation.
    pub line: usize,
    pub t: f64,
    /// The gyro and the accelerometer, unless the row belongs to another sensor.
    pub reading: Option<[Vector3<f32>; 2]>,
    /// The true attitude, on the rows that are scored.
    pub reference: Option<UnitQuaternion<f32>>,
}

pub fn read(source: &log::Log) -> Result<Vec<Row>> {
    let optional = ["ref_qw", "ref_qx", "ref_qy", "ref_qz", "moving"];
    let mut rows = Vec::new();
    for log::Row { line, t, values, extras } in log::read(source, IMU_COLUMNS, optional)? {
        let reading = imu_sample(line, values)?;
        let reference = match extras {
            [Some(w), Some(x), Some(y), Some(z), moving] if moving != Some(0.0) => {
                UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.5).map(UnitQuaternion::cast)
            }
            _ => None,
        };
        rows.push(Row { line, t, reading, reference });
    }
    ensure!(rows.iter().any(|row| row.reading.is_some()), "no row has a sample");
    Ok(rows)
}

/// A minute of the firmware's simulated sensor with noise, scored after the first ten seconds.
pub fn simulate() -> Vec<Row> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut noise = |sd: f32| Vector3::from_fn(|_, _| sd * rng.sample::<f32, _>(StandardNormal));
    let row = |step: u32| {
        let sample = imu::sample(step);
        Row {
            line: step as usize + 1,
            t: f64::from(step) / f64::from(imu::DT.recip()),
            reading: Some([sample.gyro + noise(0.002), sample.accelerometer + noise(0.03)]),
            reference: (step >= 1000).then(|| imu::true_attitude(step)),
        }
    };
    (0..6000).map(row).collect()
}
