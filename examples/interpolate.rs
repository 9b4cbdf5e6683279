//! Fills the gaps in a series with a Gaussian process. The series is the Nile's flow of the example `tune`.

mod common;

use std::{array, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use condgauss::nalgebra::{self, SMatrix, SVector, vector};
use condgauss::{Accumulator, Gaussian};

use common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel, RED};

/// Withholds some years of the Nile's flow, fills them in from the others, and writes interpolate.svg.
#[derive(Parser)]
struct Arguments {
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/interpolate")]
    out: PathBuf,
}

const YEARS: usize = 64;

/// A year, its flow, and whether that is withheld.
type Series = [(f64, f64, bool); YEARS];

fn main() -> ExitCode {
    common::finish(run(&Arguments::parse()))
}

fn run(Arguments { out }: &Arguments) -> Result<()> {
    let series = nile()?;
    let (length, share) = best_kernel(&series)?;
    println!(
        "The kernel's length is {length} years, and it explains {:.0} % of the variance.",
        share * 100.0
    );
    let filled = fill(&series, length, share)?;
    let (inside, withheld) = coverage(&series, &filled);
    println!("The 95 % band holds {inside} of the {withheld} withheld years.");
    let panel = figure(&series, &filled);
    common::save(out, "interpolate.svg", |path| {
        plot::write_svg(path, "The Nile, given the years that are known", &[panel])
    })
}

/// The first years of the record, less three stretches of six.
fn nile() -> Result<Series> {
    let mut table = csv::Reader::from_reader(&include_bytes!("tune/nile.csv")[..]);
    let rows: Vec<(f64, f64)> = table.deserialize().collect::<Result<_, _>>()?;
    Ok(array::from_fn(|i| (rows[i].0, rows[i].1, (9..15).contains(&(i % 20)))))
}

/// The joint distribution of all the years, with the mean and the variance of those that are known. A `share` of the variance
/// changes smoothly over `length` years, and the rest is each year's own.
fn prior(series: &Series, length: f64, share: f64) -> Result<Gaussian<YEARS>> {
    let mut known = Accumulator::<1>::new();
    series.iter().filter(|year| !year.2).try_for_each(|year| known.push(&vector![year.1]))?;
    let known = known.fit_unbiased()?;
    let correlation = SMatrix::from_fn(|i, j| {
        let apart = (series[i].0 - series[j].0) / length;
        if i == j { 1.0 } else { share * (-apart * apart / 2.0).exp() }
    });
    Ok(Gaussian::new(
        SVector::repeat(known.mean().x),
        correlation * known.covariance().variances().x,
    )?)
}

fn fill(series: &Series, length: f64, share: f64) -> Result<Gaussian<YEARS>> {
    Ok(prior(series, length, share)?
        .given(series.map(|(_, flow, is_withheld)| (!is_withheld).then_some(flow)))?)
}

/// The length and the share that make the known years most likely, on a coarse grid.
fn best_kernel(series: &Series) -> Result<(f64, f64)> {
    let mut best = (f64::NEG_INFINITY, (0.0, 0.0));
    for length in [1.0, 2.0, 3.0, 5.0, 8.0, 15.0, 30.0] {
        for share in [0.2, 0.4, 0.6, 0.8] {
            // p(known) = p(all) / p(withheld | known), whatever values the withheld years are given.
            let filled = fill(series, length, share)?;
            let likelihood =
                prior(series, length, share)?.ln_pdf(filled.mean()) - filled.ln_pdf(filled.mean());
            if likelihood > best.0 {
                best = (likelihood, (length, share));
            }
        }
    }
    Ok(best.1)
}

/// How many withheld years are within the 95 % band, and how many there are.
fn coverage(series: &Series, filled: &Gaussian<YEARS>) -> (usize, usize) {
    let (sd, withheld) = (filled.covariance().std_devs(), (0..YEARS).filter(|&i| series[i].2));
    let is_inside = |&i: &usize| (series[i].1 - filled.mean()[i]).abs() <= 1.96 * sd[i];
    (withheld.clone().filter(is_inside).count(), withheld.count())
}

fn figure(series: &Series, filled: &Gaussian<YEARS>) -> Panel {
    let (mut panel, sd) =
        (Panel::new("year", "flow (10⁸ m³)", 320), filled.covariance().std_devs());
    let line =
        |sds: f64| (0..YEARS).map(move |i| vector![series[i].0, filled.mean()[i] + sds * sd[i]]);
    let dots = |withheld| {
        series.iter().filter(move |year| year.2 == withheld).map(|year| vector![year.0, year.1])
    };
    panel.add("95 % band", Mark::Thin, GREEN, line(-1.96));
    panel.add("95 % band", Mark::Thin, GREEN, line(1.96));
    panel.add("conditional mean", Mark::Line, BLUE, line(0.0));
    panel.add("known", Mark::Dots, ORANGE, dots(false));
    panel.add("withheld", Mark::Dots, RED, dots(true));
    panel
}

#[test]
fn the_gaps_get_the_textbook_conditional() {
    let check = || {
        let series = nile().unwrap();
        let (prior, filled) = (prior(&series, 3.0, 0.6).unwrap(), fill(&series, 3.0, 0.6).unwrap());
        let known: Vec<_> = (0..YEARS).filter(|&i| !series[i].2).collect();
        let (p, flows) = (prior.covariance().matrix(), SVector::from(series.map(|year| year.1)));
        let rows = p.select_rows(&known);
        let gain = rows.select_columns(&known).cholesky().unwrap().solve(&rows).transpose();
        let mean = prior.mean() + &gain * (flows - prior.mean()).select_rows(&known);
        assert!((filled.mean() - mean).amax() < 1e-8);
        assert!((filled.covariance().matrix() - (p - gain * rows)).amax() < 1e-6);
    };
    // Unoptimised, a few dozen matrices of this size fill a test's own stack.
    std::thread::Builder::new().stack_size(1 << 25).spawn(check).unwrap().join().unwrap();
}
