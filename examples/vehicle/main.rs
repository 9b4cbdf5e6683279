//! Navigates a car through GNSS outages and outliers. The filter is in `filter.rs`.

#[path = "../common/mod.rs"]
mod common;
mod drive;
mod filter;
mod navigator;
mod noise;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use condgauss::Gaussian;

use common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel};
use drive::Sample;
use navigator::Navigator;

/// Fuses a gyro, GNSS fixes and what else the log has, and writes vehicle.csv and vehicle.svg.
/// A log has the columns t_s, gyr_z_rad_s, east_m and north_m (or lat_deg and lon_deg), and if possible acc_x_m_s2,
/// gyr_y_rad_s, wheel_speed_m_s and gnss_sd_m.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/vehicle")]
    out: PathBuf,
}

/// The estimate at each sample, from the first fix on.
type Positions = Vec<Option<Gaussian<2>>>;

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, out }: &Arguments) -> Result<()> {
    let (samples, truth) = source.load(
        out,
        "vehicle",
        |log| Ok((drive::read(log)?, Vec::new())),
        || Ok(drive::simulate()),
    )?;
    let mut navigator = Navigator::new()?;
    let positions = follow(&mut navigator, samples[0].t, &samples)?;

    let fixes = samples.iter().filter(|sample| sample.fix.is_some()).count();
    println!(
        "Samples: {} over {:.1} s",
        samples.len(),
        samples[samples.len() - 1].t - samples[0].t
    );
    println!("Fixes: {fixes}, of which {} were rejected", navigator.rejected);
    println!("Restarts after a lock-out: {}", navigator.restarts);
    if let Some(Some(last)) = positions.last() {
        println!("Last position: {last:.3}");
    }
    let errors =
        positions.iter().flatten().zip(&truth).map(|(at, truth)| (at.mean() - truth).norm());
    if let Some(largest) = errors.clone().reduce(f64::max) {
        let mean = errors.sum::<f64>() / truth.len() as f64;
        println!("Error against the true path: mean {mean:.2} m, largest {largest:.2} m");
    }

    common::save(out, "vehicle.csv", |path| write_csv(path, &samples, &positions))?;
    common::save(out, "vehicle.svg", |path| write_svg(path, &samples, &positions))
}

/// Takes the navigator on from the time `now`.
fn follow(navigator: &mut Navigator, mut now: f64, samples: &[Sample]) -> Result<Positions> {
    let step = |sample: &Sample| {
        let dt = sample.t - std::mem::replace(&mut now, sample.t);
        let position = navigator.step(dt, sample).and_then(|()| navigator.position());
        position.with_context(|| format!("the sample on line {}", sample.line))
    };
    samples.iter().map(step).collect()
}

fn write_csv(path: &Path, samples: &[Sample], positions: &Positions) -> Result<()> {
    let rows = samples.iter().zip(positions).map(|(sample, position)| {
        [Some(sample.t), position.map(|at| at.mean().x), position.map(|at| at.mean().y)]
    });
    common::write_csv(path, ["t_s", "east_m", "north_m"], rows)
}

fn write_svg(path: &Path, samples: &[Sample], positions: &Positions) -> Result<()> {
    let mut map = Panel::new("east (m)", "north (m)", 480).with_equal_units();
    map.add("fixes", Mark::Dots, ORANGE, samples.iter().filter_map(|s| Some(s.fix?.position)));
    map.add("estimate", Mark::Line, BLUE, positions.iter().flatten().map(|at| *at.mean()));

    let known = samples.iter().zip(positions).filter_map(|(sample, at)| Some((sample.t, (*at)?)));
    let mut regions = Vec::new();
    // The first few show only that the velocity is not known yet.
    for (t, position) in known.skip(samples.len() / 100).step_by(samples.len().div_ceil(1000)) {
        regions.push((t, position.ellipsoid_holding(0.95)?));
    }
    // One scale for all ellipses, so that the largest shows on a map of any size.
    let largest = regions.iter().map(|(_, region)| region.semi_axes().x).fold(0.0, f64::max);
    let scale = (map.extent() / 15.0 / largest).floor().max(1.0);
    for (_, region) in regions.iter().step_by(20) {
        let centre = region.centre();
        let outline = plot::outline(region).map(|p| centre + (p - centre) * scale);
        map.add(&format!("95 % ellipse × {scale}"), Mark::Thin, GREEN, outline);
    }
    let mut doubt = Panel::new("time (s)", "semi-axis (m)", 140);
    let longest = regions.iter().map(|(t, region)| [*t, region.semi_axes().x].into());
    doubt.add("95 % ellipse", Mark::Thin, GREEN, longest);
    plot::write_svg(path, "A car through outages and wild fixes", &[map, doubt])
}
