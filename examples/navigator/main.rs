//! A GNSS/INS navigator for a car, in `f32`, with the firmware's own filter.

#[path = "../common/mod.rs"]
mod common;
#[cfg(test)]
mod consistency;
mod drive;
mod figure;
mod follow;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use follow::Follower;
use models::navigator::Verdict;

/// Fuses an IMU and GNSS fixes, and writes navigator.csv and navigator.svg.
/// A log has the columns t_s, gyr_x_rad_s to gyr_z_rad_s, acc_x_m_s2 to acc_z_m_s2, east_m and north_m (or lat_deg
/// and lon_deg), and if possible up_m, gnss_sd_m, wheel_speed_m_s, and gnss_ve_m_s and gnss_vn_m_s (or gnss_speed_m_s and
/// gnss_course_rad).
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    source: common::source::Source,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/navigator")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { source, out }: &Arguments) -> Result<()> {
    let drive = source.load(out, "navigator", drive::read, || Ok(drive::simulate(0.5, 1.0)))?;
    let (rows, mut follower) = (&drive.rows, Follower::default());
    let estimates = follower.follow(rows)?;

    let count = |verdict| estimates.iter().flatten().filter(|e| e.verdict == Some(verdict)).count();
    let fixes = rows.iter().filter(|row| row.fix.is_some()).count();
    println!("Rows: {} over {:.1} s", rows.len(), rows[rows.len() - 1].t - rows[0].t);
    println!("Fixes: {fixes}, of which {} were rejected", count(Verdict::Rejected));
    println!("Restarts after a lock-out: {}", count(Verdict::Restarted));
    if let Some(navigator) = follower.navigator {
        let (x, sd) = (navigator.filter.state(), navigator.filter.std_devs());
        let [pitch, yaw] = x.mounting.map(f32::to_degrees).into();
        println!(
            "The IMU in the car: pitch {pitch:.1}°, yaw {yaw:.1}°, late by {:.0} ± {:.0} ms",
            x.delay * 1e3,
            sd.delay * 1e3
        );
    }
    for outage in figure::outages(rows) {
        let (start, end) = (rows[*outage.start()].t, rows[*outage.end()].t);
        if let Some(follow::Estimate { miss: Some(miss), bound, .. }) = estimates[*outage.end()] {
            println!(
                "Outage from {start:.1} to {end:.1} s: error {miss:.2} m, 95 % bound {bound:.2} m"
            );
        }
    }

    let table = rows.iter().zip(&estimates).map(|(row, estimate)| {
        let position =
            [0, 1, 2].map(|i| estimate.map(|e| drive.origin[i] + f64::from(e.position[i])));
        (row.t, position, [3, 0, 1, 2].map(|i| estimate.map(|e| e.attitude.coords[i])))
    });
    let header = ["t_s", "east_m", "north_m", "up_m", "qw", "qx", "qy", "qz"];
    common::save(out, "navigator.csv", |path| common::write_csv(path, header, table))?;
    common::save(out, "navigator.svg", |path| figure::write_svg(path, &drive, &estimates))
}
