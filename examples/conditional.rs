//! Conditions a joint normal on one of its two components, and draws both.

mod common;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clap::Parser;
use condgauss::nalgebra::{self, matrix, vector};
use condgauss::{Gaussian, Mvn};
use plotters::style::RGBColor;

use common::plot::{self, BLUE, GREY, Mark, Panel, RED};

/// Conditions N((0, 1), [1 1; 1 4]) on its second component, and writes conditional.svg.
#[derive(Parser)]
struct Arguments {
    /// The observed value.
    #[arg(long, default_value_t = 3.0, allow_negative_numbers = true)]
    x2: f64,
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/conditional")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::finish(run(Arguments::parse()))
}

fn run(Arguments { x2, out }: Arguments) -> Result<()> {
    ensure!(x2.abs() <= 100.0, "--x2 must be between -100 and 100, to fit in the figure");
    let joint = Mvn::new(vector![0.0], vector![1.0], matrix![1.0], matrix![1.0], matrix![4.0])?;
    let x1 = joint.condition(&vector![x2])?;
    println!("Joint: {joint}");
    println!("Gain: {}", joint.gain().x);
    println!("x1 given x2 = {x2}: {x1}");

    let panels = figure(&joint, x2, &x1)?;
    common::save(&out, "conditional.svg", |path| {
        plot::write_svg(path, "A joint normal, cut at an observation", &panels)
    })
}

fn figure(joint: &Mvn<1, 1>, x2: f64, conditional: &Gaussian<1>) -> Result<[Panel; 2]> {
    let (mean, sd) = (conditional.mean().x, conditional.covariance().std_devs().x);
    // The axes grow only to keep a far observation in view.
    let across = (mean - 2.0 * sd).min(-3.0)..(mean + 2.0 * sd).max(3.0);
    let up = (x2 - 0.2).min(-4.0)..(x2 + 0.2).max(6.0);
    let (at_mean, marginal) = (format!("mean of x₁ | x₂: {mean:.2}"), joint.marginal1()?);

    let mut above = Panel::new("x₁", "density", 190).with_ranges(across.clone(), 0.0..0.5);
    let density = |of: Gaussian<1>| plot::curve(across.clone(), move |x| of.pdf(&vector![x]));
    above.add(&format!("p(x₁ | x₂ = {x2:.2})"), Mark::Line, RED, density(*conditional));
    above.add("p(x₁)", Mark::Thin, BLUE, density(marginal));
    above.add(&at_mean, Mark::Dashed, GREY, [vector![mean, 0.0], vector![mean, 0.5]]);

    let mut below = Panel::new("x₁", "x₂", 420).with_ranges(across.clone(), up.clone());
    let whole: Gaussian<2> = joint.join([0], [1])?;
    for (percent, pale) in [(25, 0), (50, 45), (75, 90), (95, 140)] {
        let contour = whole.ellipsoid_holding(f64::from(percent) / 100.0)?;
        let shade = RGBColor(20 + pale, 70 + pale, 150 + pale / 2);
        below.add(&format!("{percent} % of the joint"), Mark::Line, shade, plot::outline(&contour));
    }
    let observed = [vector![across.start, x2], vector![across.end, x2]];
    below.add(&format!("observed x₂ = {x2:.2}"), Mark::Line, RED, observed);
    below.add(&at_mean, Mark::Dashed, GREY, [vector![mean, up.start], vector![mean, up.end]]);
    Ok([above, below])
}
