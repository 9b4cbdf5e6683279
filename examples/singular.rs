//! Recovers a linear constraint from samples, and evaluates the density on and beside it.

mod common;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::Parser;
use condgauss::Gaussian;
use condgauss::nalgebra::{self, matrix, vector};
use rand::{SeedableRng, distr::Distribution, rngs::StdRng};

use common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel, RED};

/// How far beside the support the density is also evaluated.
const BESIDE: f64 = 0.25;

/// Fits samples that lie on a line, and writes singular.svg.
#[derive(Parser)]
struct Arguments {
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/singular")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::finish(run(Arguments::parse()))
}

fn run(Arguments { out }: Arguments) -> Result<()> {
    // One source of randomness drives both components, so x₂ = x₁/2 + 1.
    let source = Gaussian::new(vector![0.0], matrix![1.0])?;
    let truth = source.affine(&matrix![1.0; 0.5], &vector![0.0, 1.0])?;
    let samples: Vec<_> = truth.sample_iter(StdRng::seed_from_u64(1)).take(60).collect();

    let fitted = Gaussian::fit(samples.iter().copied())?;
    let axes = fitted.principal_axes();
    let normal = axes.constraints().next().context("the samples obey no constraint")?;
    let level = normal.dot(fitted.mean());
    println!("Fit to {} samples: {fitted:.4}", samples.len());
    println!("Rank: {}", fitted.covariance().rank());
    println!("Principal variances: {:.4?}", axes.variances().as_slice());
    println!("Constraint: {:.4} x1 + {:.4} x2 = {level:.4}", normal.x, normal.y);

    let point = |along: f64, beside: f64| axes.reconstruct(&vector![along, beside]);
    println!("Along the support   Density   {BESIDE} beside it");
    for along in [-2.0, -1.0, 0.0, 1.0, 2.0] {
        let [on, off] = [0.0, BESIDE].map(|beside| fitted.pdf(&point(along, beside)));
        println!("{along:17.1} {on:9.4} {off:16}");
    }

    let mut plane = Panel::new("x₁", "x₂", 360).with_equal_units();
    let mut density = Panel::new("distance from the mean, along the support", "density", 200);
    let beside = format!("{BESIDE} beside it");
    for (label, mark, colour, offset) in
        [("the support", Mark::Line, BLUE, 0.0), (&beside, Mark::Dashed, RED, BESIDE)]
    {
        plane.add(label, mark, colour, [point(-4.0, offset), point(4.0, offset)]);
        let curve = plot::curve(-4.0..4.0, |along| fitted.pdf(&point(along, offset)));
        density.add(label, mark, colour, curve);
    }
    plane.add("constraint's normal", Mark::Line, GREEN, [point(0.0, 0.0), point(0.0, 1.0)]);
    plane.add("samples", Mark::Dots, ORANGE, samples);
    common::save(&out, "singular.svg", |path| {
        plot::write_svg(path, "A Gaussian that lives on a line", &[plane, density])
    })
}
