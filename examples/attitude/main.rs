//! Estimates attitude from a gyro and an accelerometer, in `f32`, with the firmware's own filter.

#[path = "../firmware/src/attitude.rs"]
mod attitude;
#[path = "../common/mod.rs"]
mod common;
#[path = "../firmware/src/imu.rs"]
mod imu;
mod recording;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use condgauss::nalgebra::{self, UnitQuaternion, Vector3, vector};

use attitude::{Attitude, Sample, inclination_error};
use common::plot::{self, BLUE, Mark, ORANGE, Panel, RED};
use recording::Row;

/// Estimates attitude from a gyro and an accelerometer, and writes attitude.csv and attitude.svg.
/// A log has the columns t_s, gyr_x_rad_s to gyr_z_rad_s and acc_x_m_s2 to acc_z_m_s2.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/attitude")]
    out: PathBuf,
}

/// The estimate at each row, from the first sample on.
type Estimates = Vec<Option<UnitQuaternion<f32>>>;

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, out }: &Arguments) -> Result<()> {
    let rows = source.load(out, "attitude", recording::read, || Ok(recording::simulate()))?;
    let (estimates, bias) = follow(&rows)?;
    println!("Rows: {} over {:.1} s", rows.len(), rows[rows.len() - 1].t - rows[0].t);
    println!("Last gyro bias: {:.3?} °/s", bias.map(f32::to_degrees).as_slice());
    let errors = errors(&rows, &estimates);
    if !errors.is_empty() {
        println!(
            "Inclination RMSE: {:.3}° over {} rows with a reference",
            rmse(&errors),
            errors.len()
        );
    }

    let table = rows.iter().zip(&estimates).map(|(row, estimate)| {
        let [w, x, y, z] = [3, 0, 1, 2].map(|i| estimate.map(|q| q.coords[i]));
        (row.t, w, x, y, z)
    });
    common::save(out, "attitude.csv", |path| {
        common::write_csv(path, ["t_s", "qw", "qx", "qy", "qz"], table)
    })?;
    common::save(out, "attitude.svg", |path| write_svg(path, &rows, &estimates, errors))
}

/// Also returns the last estimate of the gyro's bias.
fn follow(rows: &[Row]) -> Result<(Estimates, Vector3<f32>)> {
    let (mut filter, mut last_t, mut estimate) = (None::<Attitude>, None, None);
    let mut estimates = Vec::new();
    for row in rows {
        if let Some([gyro, accelerometer]) = row.reading {
            // Times are subtracted in f64, since f32 holds a clock far less well than a time step.
            let dt = last_t.replace(row.t).map_or(0.0, |last| row.t - last) as f32;
            let filter = filter.insert(filter.map_or_else(|| Attitude::new(accelerometer), Ok)?);
            let step = filter.step(&Sample { dt, gyro, accelerometer });
            estimate = Some(step.with_context(|| format!("the sample on line {}", row.line))?);
        }
        estimates.push(estimate);
    }
    Ok((estimates, filter.map_or(Vector3::zeros(), |filter| filter.0.state().gyro_bias)))
}

/// The time and the inclination error of each row that is scored.
fn errors(rows: &[Row], estimates: &Estimates) -> Vec<plot::Point> {
    let error = |(row, estimate): (&Row, &Option<_>)| {
        Some(vector![row.t, inclination_error(estimate.as_ref()?, &row.reference?).into()])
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
    errors: Vec<plot::Point>,
) -> Result<()> {
    let known =
        rows.iter().zip(estimates).filter_map(|(row, q)| Some((row.t, (*q)?.euler_angles())));
    let mut panels = vec![Panel::new("time (s)", "angle (°)", 320)];
    let point = |t, angle: f32| vector![t, angle.to_degrees().into()];
    panels[0].add("roll", Mark::Thin, BLUE, known.clone().map(|(t, angles)| point(t, angles.0)));
    panels[0].add("pitch", Mark::Thin, ORANGE, known.map(|(t, angles)| point(t, angles.1)));
    if !errors.is_empty() {
        panels.push(Panel::new("time (s)", "error (°)", 180));
        panels[1].add("inclination error", Mark::Thin, RED, errors);
        // Unseen points at both ends give this panel the other's time axis, and a zero.
        for row in [&rows[0], &rows[rows.len() - 1]] {
            panels[1].add("", Mark::Thin, RED, [vector![row.t, 0.0]]);
        }
    }
    plot::write_svg(path, "Attitude from a gyro and an accelerometer", &panels)
}
