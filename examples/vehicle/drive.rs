//! Where the samples come from: a log, or a simulation.

use anyhow::{Result, ensure};
use condgauss::nalgebra::{self, Vector2, vector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::common::fixes::{FIX_SD, Fix, Receiver};
use crate::common::log;

#[derive(Clone, Copy)]
pub struct Sample {
    /// The line of the log, or the sample's own number in a simulation.
    pub line: usize,
    pub t: f64,
    pub imu: Imu,
    pub wheel_speed: Option<f64>,
    pub fix: Option<Fix>,
}

/// Rates to the left and nose up in rad/s, and the specific force ahead in m/s².
#[derive(Clone, Copy, Default)]
pub struct Imu {
    pub yaw_rate: f64,
    pub pitch_rate: Option<f64>,
    pub forward: Option<f64>,
}

pub fn read(source: &log::Log) -> Result<Vec<Sample>> {
    let required = ["gyr_z_rad_s", "east_m", "north_m"];
    let optional = ["gyr_y_rad_s", "acc_x_m_s2", "wheel_speed_m_s", "gnss_sd_m"];
    let rows = log::read(source, required, optional)?;
    ensure!(rows.iter().any(|row| row.values[0].is_some()), "no row has a value in gyr_z_rad_s");

    let (mut samples, mut imu, mut receiver) = (Vec::new(), Imu::default(), Receiver::default());
    for log::Row { line, t, values: [gyr_z, east, north], extras } in rows {
        let [gyr_y, acc_x, wheel_speed, sd] = extras;
        // A row of another sensor keeps the last inertial reading.
        if let Some(yaw_rate) = gyr_z {
            imu = Imu { yaw_rate, pitch_rate: gyr_y.map(|nose_down| -nose_down), forward: acc_x };
        }
        let fix = receiver.news(line, [east, north, sd], gyr_z.is_some())?;
        samples.push(Sample { line, t, imu, wheel_speed, fix });
    }
    receiver.finish()?;
    Ok(samples)
}

/// 100 s on a winding loop, with a 15 s outage and a few wild fixes. Also returns the true path.
pub fn simulate() -> (Vec<Sample>, Vec<Vector2<f64>>) {
    const DT: f64 = 0.02;
    let mut rng = StdRng::seed_from_u64(1);
    let mut noise = |sd: f64| sd * rng.sample::<f64, _>(StandardNormal);
    let (mut position, mut heading) = (Vector2::zeros(), 0.0);
    let sample = |line: usize| {
        let t = line as f64 * DT;
        let (speed, push) = (7.0 + 2.0 * (0.2 * t).sin(), 0.4 * (0.2 * t).cos());
        let turn = 0.055 + 0.16 * (0.25 * t).sin();
        position += vector![f64::cos(heading), f64::sin(heading)] * speed * DT;
        heading += turn * DT;

        let imu = Imu {
            yaw_rate: turn + 0.003 + noise(0.01),
            pitch_rate: Some(noise(0.01)),
            forward: Some(push + 0.1 + noise(0.3)),
        };
        let wild = if line.is_multiple_of(700) { 25.0 } else { 0.0 };
        let error = vector![noise(FIX_SD) + wild, noise(FIX_SD)];
        let in_view = line.is_multiple_of(20) && !(55.0..70.0).contains(&t);
        let fix = (in_view || line == 1).then_some(Fix { position: position + error, sd: FIX_SD });
        (Sample { line, t, imu, wheel_speed: Some(1.02 * speed + noise(0.1)), fix }, position)
    };
    (1..=5000).map(sample).unzip()
}
