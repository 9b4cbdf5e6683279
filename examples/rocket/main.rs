//! A rocket's altitude, speed and apogee, in `f32`. The filter is in `filter.rs`.

#[path = "../common/mod.rs"]
mod common;
mod filter;
mod flight;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use condgauss::Error;
use condgauss::nalgebra::{self, vector};

use common::plot::{self, BLUE, Mark, ORANGE, Panel, RED};
use filter::{Filter, Phase};
use flight::{Row, Simulation};

/// Fuses a barometer and an axial accelerometer, and writes rocket.csv and rocket.svg.
/// A log has the columns t_s and baro_alt_m, and acc_axial_m_s2 if it has an accelerometer.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/rocket")]
    out: PathBuf,
}

#[derive(Clone, Copy)]
struct Estimate {
    t: f64,
    altitude: f32,
    speed: f32,
    phase: Phase,
    /// The row's barometer reading, and its weight.
    reading: Option<(f64, f32)>,
}

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, out }: &Arguments) -> Result<()> {
    let rows = source.load(out, "rocket", flight::read, || Ok(Simulation::default().run().0))?;
    let estimates = follow(&rows)?;
    let known = || estimates.iter().flatten();

    let weights = || known().filter_map(|e| Some(e.reading?.1));
    println!("Rows: {} over {:.1} s", rows.len(), rows[rows.len() - 1].t - rows[0].t);
    println!(
        "Altitudes: {}, of which {} were weakened or dropped",
        weights().count(),
        weights().filter(|&w| w < 1.0).count()
    );
    if rows.iter().all(|row| row.extras == [None]) {
        println!("No row has a value in acc_axial_m_s2, so the speed is from the barometer alone.");
    }
    println!("Highest speed: {:.1} m/s", known().map(|e| e.speed).fold(0.0, f32::max));
    match apogee(&estimates) {
        Some((t, altitude)) => println!("Apogee: {altitude:.1} m at {t:.2} s"),
        None => println!("The log ends before an apogee."),
    }

    let table = rows
        .iter()
        .zip(&estimates)
        .map(|(row, e)| (row.t, e.map(|e| e.altitude), e.map(|e| e.speed)));
    common::save(out, "rocket.csv", |path| {
        common::write_csv(path, ["t_s", "altitude_m", "speed_m_s"], table)
    })?;
    common::save(out, "rocket.svg", |path| write_svg(path, &estimates))
}

/// The estimate at each row, from the first altitude on. None depends on a later row.
fn follow(rows: &[Row]) -> Result<Vec<Option<Estimate>>> {
    let (mut filter, mut now) = (None::<Filter>, 0.0);
    let mut step = |&Row { t, values: [altitude], extras: [force], .. }: &Row| -> Result<_, Error> {
        let dt = (t - std::mem::replace(&mut now, t)) as f32;
        let filter = match (&mut filter, altitude) {
            (Some(filter), _) => filter.predict(dt).map(|()| filter)?,
            (waiting, Some(altitude)) => waiting.insert(Filter::new(altitude as f32)?),
            (None, None) => return Ok(None),
        };
        force.map(|force| filter.fuse_force(force as f32)).transpose()?;
        let weight = altitude.map(|altitude| filter.fuse_altitude(altitude as f32)).transpose()?;
        let (mean, phase) = (filter.state.mean(), filter.phase);
        Ok(Some(Estimate {
            t,
            altitude: mean.x,
            speed: mean.y,
            phase,
            reading: altitude.zip(weight),
        }))
    };
    rows.iter()
        .map(|row| step(row).with_context(|| format!("the row on line {}", row.line)))
        .collect()
}

/// When the speed first turns negative after lift-off, and the highest altitude.
fn apogee(estimates: &[Option<Estimate>]) -> Option<(f64, f32)> {
    let turn = estimates.iter().flatten().find(|e| e.phase != Phase::Pad && e.speed < 0.0)?;
    Some((turn.t, estimates.iter().flatten().map(|e| e.altitude).fold(f32::MIN, f32::max)))
}

fn write_svg(path: &Path, estimates: &[Option<Estimate>]) -> Result<()> {
    let mut altitude = Panel::new("time (s)", "altitude (m)", 340);
    for (label, colour, is_weakened) in [("barometer", ORANGE, false), ("outliers", RED, true)] {
        let reading = |e: &Estimate| {
            e.reading.filter(|r| (r.1 < 1.0) == is_weakened).map(|r| vector![e.t, r.0])
        };
        altitude.add(label, Mark::Dots, colour, estimates.iter().flatten().filter_map(reading));
    }
    altitude.add(
        "estimate",
        Mark::Line,
        BLUE,
        estimates.iter().flatten().map(|e| vector![e.t, e.altitude.into()]),
    );
    let mut speed = Panel::new("time (s)", "speed (m/s)", 180);
    speed.add(
        "estimate",
        Mark::Line,
        BLUE,
        estimates.iter().flatten().map(|e| vector![e.t, e.speed.into()]),
    );
    plot::write_svg(path, "A rocket's altitude and speed", &[altitude, speed])
}
