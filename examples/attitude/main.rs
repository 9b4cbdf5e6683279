//! Estimates attitude from a gyro, an accelerometer and a magnetometer, in `f32`, with the firmware's own filter.

#[path = "../common/mod.rs"]
mod common;
mod recording;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use condgauss::nalgebra::{self, UnitQuaternion, Vector3, vector};

use common::plot::{self, BLUE, GREEN, GREY, Mark, ORANGE, Panel, RED};
use models::attitude::{Attitude, Sample, inclination_error, whole_error};
use recording::Row;

/// Estimates attitude, and writes attitude.csv and attitude.svg.
/// A log has the columns t_s, gyr_x_rad_s to gyr_z_rad_s and acc_x_m_s2 to acc_z_m_s2, and for the heading mag_x_uT to
/// mag_z_uT.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// How long the gyro's own filters delay its readings. The attitude is turned ahead by that much.
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true)]
    delay: f32,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/attitude")]
    out: PathBuf,
}

/// The estimate at each row, from the first sample on.
type Estimates = Vec<Option<UnitQuaternion<f32>>>;

/// One measure of how far two attitudes are apart.
type Angle = fn(&UnitQuaternion<f32>, &UnitQuaternion<f32>) -> f32;

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, delay, out }: &Arguments) -> Result<()> {
    ensure!(delay.abs() <= 0.1, "--delay is in seconds, and at most 0.1");
    let rows = source.load(out, "attitude", recording::read, || Ok(recording::simulate()))?;
    let (estimates, bias) = follow(&rows, *delay)?;
    println!("Rows: {} over {:.1} s", rows.len(), rows[rows.len() - 1].t - rows[0].t);
    println!("Last gyro bias: {:.3?} °/s", bias.map(f32::to_degrees).as_slice());
    let mut scores = vec![("Inclination", errors(&rows, &estimates, inclination_error))];
    if rows.iter().any(|row| row.magnetometer.is_some()) {
        scores.push(("Whole angle", errors(&rows, &estimates, whole_error)));
    }
    scores.retain(|(_, errors)| !errors.is_empty());
    for (name, errors) in &scores {
        println!("{name} RMSE: {:.3}° over {} rows with a reference", rmse(errors), errors.len());
    }

    let table = rows.iter().zip(&estimates).map(|(row, estimate)| {
        let [w, x, y, z] = [3, 0, 1, 2].map(|i| estimate.map(|q| q.coords[i]));
        (row.t, w, x, y, z)
    });
    common::save(out, "attitude.csv", |path| {
        common::write_csv(path, ["t_s", "qw", "qx", "qy", "qz"], table)
    })?;
    common::save(out, "attitude.svg", |path| write_svg(path, &rows, &estimates, scores))
}

/// Also returns the last estimate of the gyro's bias.
fn follow(rows: &[Row], delay: f32) -> Result<(Estimates, Vector3<f32>)> {
    let (mut filter, mut last_t, mut estimate) = (None::<Attitude>, None, None);
    let (mut estimates, mut field) = (Vec::new(), None);
    for row in rows {
        // A magnetic reading on a row of its own waits for the next sample.
        field = row.magnetometer.or(field);
        if let Some([gyro, accelerometer]) = row.reading {
            // Times are subtracted in f64, since f32 holds a clock far less well than a time step.
            let dt = last_t.replace(row.t).map_or(0.0, |last| row.t - last) as f32;
            let filter = filter.insert(filter.map_or_else(|| Attitude::new(accelerometer), Ok)?);
            let step = filter.step(&Sample { dt, gyro, accelerometer, magnetometer: field.take() });
            step.with_context(|| format!("the sample on line {}", row.line))?;
            estimate = Some(filter.ahead(delay));
        }
        estimates.push(estimate);
    }
    Ok((estimates, filter.map_or(Vector3::zeros(), |filter| filter.tilt.filter.state().gyro_bias)))
}

/// The time and the error of each row that is scored.
fn errors(rows: &[Row], estimates: &Estimates, angle: Angle) -> Vec<plot::Point> {
    let error = |(row, estimate): (&Row, &Option<_>)| {
        Some(vector![row.t, angle(estimate.as_ref()?, &row.reference?).into()])
    };
    rows.iter().zip(estimates).filter_map(error).collect()
}

fn rmse(errors: &[plot::Point]) -> f64 {
    (errors.iter().map(|error| error.y * error.y).sum::<f64>() / errors.len() as f64).sqrt()
}

fn write_svg(
    path: &Path,
    rows: &[Row],
    estimates: &Estimates,
    scores: Vec<(&str, Vec<plot::Point>)>,
) -> Result<()> {
    let known =
        rows.iter().zip(estimates).filter_map(|(row, q)| Some((row.t, (*q)?.euler_angles())));
    let mut panels = vec![Panel::new("time (s)", "angle (°)", 320)];
    let point = |t, angle: f32| vector![t, angle.to_degrees().into()];
    panels[0].add("roll", Mark::Thin, BLUE, known.clone().map(|(t, angles)| point(t, angles.0)));
    panels[0].add("pitch", Mark::Thin, ORANGE, known.clone().map(|(t, angles)| point(t, angles.1)));
    if rows.iter().any(|row| row.magnetometer.is_some()) {
        panels[0].add("yaw", Mark::Thin, GREEN, known.map(|(t, angles)| point(t, angles.2)));
    }
    if !scores.is_empty() {
        panels.push(Panel::new("time (s)", "error (°)", 180));
        for ((name, errors), colour) in scores.into_iter().zip([RED, GREY]) {
            panels[1].add(name, Mark::Thin, colour, errors);
        }
        // Unseen points at both ends give this panel the other's time axis, and a zero.
        for row in [&rows[0], &rows[rows.len() - 1]] {
            panels[1].add("", Mark::Thin, RED, [vector![row.t, 0.0]]);
        }
    }
    plot::write_svg(path, "Attitude", &panels)
}
