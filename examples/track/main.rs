//! Follows a vehicle from its position fixes with a Kalman filter. The filter is in `filter.rs`.

#[path = "../common/mod.rs"]
mod common;
mod drive;
mod filter;
mod output;
#[cfg(test)]
mod tests;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use condgauss::nalgebra::convert;
use condgauss::{Gaussian, Innovation, Real};

use drive::Fix;
use filter::Tracker;

/// Follows a vehicle from its position fixes, and writes track.csv and track.svg.
/// A log has the columns t_s, east_m and north_m (or lat_deg and lon_deg).
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// The standard deviation of a fix on each axis.
    #[arg(long, value_name = "METRES", default_value_t = 1.0, allow_negative_numbers = true)]
    fix_sd: f64,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/track")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, fix_sd, out }: &Arguments) -> Result<()> {
    ensure!(fix_sd.is_finite() && *fix_sd >= 0.0, "--fix-sd must be finite and not negative");
    let fixes = source.load(out, "track", drive::read, || drive::simulate(*fix_sd))?;
    let track = follow::<f64>(&fixes, *fix_sd)?;
    summarise(&fixes, &track, source.log.is_none());

    common::save(out, "track.csv", |path| output::write_csv(path, &fixes, &track))?;
    common::save(out, "track.svg", |path| output::write_svg(path, &fixes, &track))
}

struct Track<T: Real> {
    /// One for each fix.
    states: Vec<Gaussian<4, T>>,
    smoothed: Vec<Gaussian<4, T>>,
    /// One for each fix but the first.
    innovations: Vec<Innovation<2, T>>,
}

fn follow<T: Real>(fixes: &[Fix], fix_sd: f64) -> Result<Track<T>> {
    let mut tracker = Tracker::new(fixes[0].position.map(convert), convert(fix_sd))
        .context("starting from the first fix and --fix-sd")?;
    let mut track =
        Track { states: vec![tracker.state], smoothed: Vec::new(), innovations: Vec::new() };
    for (last, fix) in fixes.iter().zip(&fixes[1..]) {
        // Times are subtracted in f64, since f32 holds a clock far less well than a time step.
        let step = tracker.step(convert(fix.t - last.t), fix.position.map(convert));
        track.innovations.push(step.with_context(|| format!("the fix on line {}", fix.line))?);
        track.states.push(tracker.state);
    }
    Ok(Track { smoothed: tracker.smoothed().context("smoothing")?, ..track })
}

fn summarise(fixes: &[Fix], Track { states, smoothed, innovations }: &Track<f64>, simulated: bool) {
    let last = fixes.len() - 1;
    let (x, std_devs) = (states[last].mean(), states[last].covariance().std_devs());
    println!("Fixes: {} over {:.1} s", fixes.len(), fixes[last].t - fixes[0].t);
    println!(
        "Last state: east {:.2} m, north {:.2} m, each ± {:.3} m; speed {:.2} m/s",
        x[0],
        x[1],
        std_devs[0],
        x[2].hypot(x[3]),
    );
    if !innovations.is_empty() {
        let nis = innovations.iter().map(Innovation::nis).sum::<f64>() / innovations.len() as f64;
        let ln_likelihood: f64 = innovations.iter().map(Innovation::ln_likelihood).sum();
        println!("Mean NIS: {nis:.2} (2 where the model fits); log-likelihood {ln_likelihood:.1}");
    }
    if simulated {
        let (raw, filtered) = drive::simulation_errors(fixes, states);
        let smoothed = drive::simulation_errors(fixes, smoothed).1;
        println!("RMS error: fixes {raw:.2} m, filter {filtered:.2} m, smoother {smoothed:.2} m");
    }
}
