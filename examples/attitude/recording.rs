//! Where the samples come from: a log, or a simulation.

use anyhow::{Result, bail, ensure};
use condgauss::nalgebra::{Quaternion, UnitQuaternion, Vector3};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::common::inertial::{IMU_COLUMNS, imu_sample};
use crate::common::log;
use models::simulated::imu;

pub struct Row {
    /// The line of the log, or the row's own number in a simulation.
    pub line: usize,
    pub t: f64,
    /// The gyro and the accelerometer, unless the row belongs to another sensor.
    pub reading: Option<[Vector3<f32>; 2]>,
    pub magnetometer: Option<Vector3<f32>>,
    /// The true attitude, on the rows that are scored.
    pub reference: Option<UnitQuaternion<f32>>,
}

pub fn read(source: &log::Log) -> Result<Vec<Row>> {
    let optional =
        ["mag_x_ut", "mag_y_ut", "mag_z_ut", "ref_qw", "ref_qx", "ref_qy", "ref_qz", "moving"];
    let (mut rows, mut last_field) = (Vec::new(), None);
    for log::Row { line, t, values, extras } in log::read(source, IMU_COLUMNS, optional)? {
        let reading = imu_sample(line, values)?;
        let [x, y, z, reference @ ..] = extras;
        let field = match [x, y, z] {
            [Some(x), Some(y), Some(z)] => Some(Vector3::new(x, y, z).cast()),
            [None, None, None] => None,
            _ => bail!(
                "line {line}: a magnetic reading needs all of mag_x_uT, mag_y_uT and mag_z_uT"
            ),
        };
        // Many loggers repeat a slow sensor's reading until the next comes, and write zeros until the first.
        let magnetometer = field.filter(|field| Some(*field) != last_field && field.amax() > 0.0);
        last_field = field.or(last_field);
        let reference = match reference {
            [Some(w), Some(x), Some(y), Some(z), moving] if moving != Some(0.0) => {
                UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.5).map(UnitQuaternion::cast)
            }
            _ => None,
        };
        rows.push(Row { line, t, reading, magnetometer, reference });
    }
    ensure!(rows.iter().any(|row| row.reading.is_some()), "no row has a sample");
    let mut strengths = rows.iter().filter_map(|row| Some(row.magnetometer?.norm())).peekable();
    ensure!(
        strengths.peek().is_none() || strengths.any(|strength| (5.0..1000.0).contains(&strength)),
        "mag_x_uT to mag_z_uT are not in µT: the Earth's field is between 20 and 70"
    );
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
            magnetometer: sample.magnetometer.map(|field| field + noise(0.5)),
            reference: (step >= 1000).then(|| imu::true_attitude(step)),
        }
    };
    (0..6000).map(row).collect()
}
