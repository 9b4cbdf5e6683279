//! Noise from data. `nile.csv` is the yearly flow of the Nile at Aswan from 1871 to 1970, in 10⁸ m³, as G. W. Cobb
//! published it in 1978. It is in the public domain.

#[path = "../common/mod.rs"]
mod common;
mod fit;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use condgauss::Gaussian;
use condgauss::nalgebra::{self, vector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel};
use fit::{Run, fit};

/// Fits the drift and the noise of the Nile's flow, and of a simulated river, and writes tune.svg.
#[derive(Parser)]
struct Arguments {
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/tune")]
    out: PathBuf,
}

/// Q and R of the simulated river.
const TRUTH: [f64; 2] = [1500.0, 15000.0];

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { out }: &Arguments) -> Result<()> {
    let (years, flows) = nile()?;
    let report = |name: &str, readings: &[f64]| -> Result<Run> {
        let (run, likelihoods) = fit(readings)?;
        let (q, r, rounds) = (run.q.variances().x, run.r.variances().x, likelihoods.len());
        println!("{name}: Q = {q:.1} and R = {r:.0}, after {rounds} rounds");
        println!(
            "  The log-likelihood rose from {:.4} to {:.4}.",
            likelihoods[0], run.ln_likelihood
        );
        Ok(run)
    };
    let fitted = report("The Nile", &flows)?;
    report(
        &format!("1,000 simulated years with Q = {} and R = {}", TRUTH[0], TRUTH[1]),
        &simulate(),
    )?;
    common::save(out, "tune.svg", |path| write_svg(path, &years, &flows, &fitted))
}

fn nile() -> Result<(Vec<f64>, Vec<f64>)> {
    let mut table = csv::Reader::from_reader(&include_bytes!("nile.csv")[..]);
    Ok(table.deserialize::<(f64, f64)>().collect::<Result<_, _>>()?)
}

fn simulate() -> Vec<f64> {
    let (mut rng, mut level) = (StdRng::seed_from_u64(1), 1000.0);
    let year = |_| {
        let [drift, noise] =
            TRUTH.map(|variance| variance.sqrt() * rng.sample::<f64, _>(StandardNormal));
        level += drift;
        level + noise
    };
    (0..1000).map(year).collect()
}

fn write_svg(path: &Path, years: &[f64], flows: &[f64], run: &Run) -> Result<()> {
    let panel = |name: &str, states: &[Gaussian<1>]| {
        let mut panel =
            Panel::new("year", "flow (10⁸ m³)", 240).with_ranges(1868.0..1973.0, 400.0..1450.0);
        panel.add(
            "readings",
            Mark::Dots,
            ORANGE,
            years.iter().zip(flows).map(|(&year, &z)| vector![year, z]),
        );
        let line = |sds: f64| {
            let point = move |(&year, x): (&f64, &Gaussian<1>)| {
                vector![year, x.mean().x + sds * x.covariance().std_devs().x]
            };
            years.iter().zip(states).map(point)
        };
        panel.add(name, Mark::Line, BLUE, line(0.0));
        [-1.96, 1.96]
            .into_iter()
            .for_each(|sds| panel.add("95 % band", Mark::Thin, GREEN, line(sds)));
        panel
    };
    plot::write_svg(
        path,
        "The Nile under its fitted drift and noise",
        &[panel("filtered level", &run.filtered), panel("smoothed level", &run.smoothed)],
    )
}

#[test]
fn the_nile_gives_its_known_variances_and_no_round_lowers_the_likelihood() {
    let (run, likelihoods) = fit(&nile().unwrap().1).unwrap();
    approx::assert_relative_eq!(run.q.variances().x, 1469.1, max_relative = 1e-4);
    approx::assert_relative_eq!(run.r.variances().x, 15099.0, max_relative = 1e-4);
    approx::assert_abs_diff_eq!(run.ln_likelihood, -632.5456, epsilon = 1e-4);
    assert!(likelihoods.is_sorted());
}
