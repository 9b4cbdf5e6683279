//! Principal axes of the iris measurements. `iris.csv` is Edgar Anderson's table, as R. A. Fisher
//! published it in 1936.

#[path = "../common/mod.rs"]
mod common;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use condgauss::nalgebra::Vector4;
use condgauss::{Accumulator, Gaussian};

use common::plot::{self, BLUE, GREEN, GREY, Mark, ORANGE, Panel};

/// Projects the iris measurements on their first two principal axes, and writes pca.svg.
#[derive(Parser)]
struct Arguments {
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/pca")]
    out: PathBuf,
}

/// Sepal length and width and petal length and width in cm, then the species.
type Flower = ([f64; 4], String);

fn main() -> ExitCode {
    common::finish(run(Arguments::parse()))
}

fn run(Arguments { out }: Arguments) -> Result<()> {
    let flowers = read()?;
    let all = fit(&flowers)?;
    let axes = all.principal_axes();
    let percent = axes.explained() * 100.0;
    println!("{} irises, measured by Edgar Anderson (R. A. Fisher, 1936)", flowers.len());
    println!("Axis  Variance (cm²)  Explained  Sepal length, width, petal length, width");
    for (i, axis) in axes.axes().column_iter().enumerate() {
        let (number, variance) = (i + 1, axes.variances()[i]);
        println!("{number:4} {variance:15.6} {:8.2} %  {:7.4?}", percent[i], axis.as_slice());
    }

    let [x, y] =
        [0, 1].map(|i| format!("axis {} (cm): {:.1} % of the variance", i + 1, percent[i]));
    let mut panel = Panel::new(&x, &y, 340).with_equal_units();
    // Projecting is an affine map, so it takes a whole Gaussian as it takes a point.
    let onto = axes.axes().fixed_columns::<2>(0).transpose();
    for (species, colour) in flowers.chunk_by(|a, b| a.1 == b.1).zip([BLUE, ORANGE, GREEN]) {
        let points = species.iter().map(|flower| axes.project(&flower.0.into()));
        panel.add(&format!("Iris {}", species[0].1), Mark::Dots, colour, points);
        let projected = fit(species)?.affine(&onto, &(-onto * all.mean()))?;
        panel.add("", Mark::Dashed, colour, plot::outline(&projected.ellipsoid_holding(0.5)?));
        panel.add("", Mark::Line, colour, plot::outline(&projected.ellipsoid_holding(0.95)?));
    }
    panel.add("50 % of a species", Mark::Dashed, GREY, []);
    panel.add("95 % of a species", Mark::Line, GREY, []);
    common::save(&out, "pca.svg", |path| {
        plot::write_svg(path, "Iris flowers on their first two principal axes", &[panel])
    })
}

fn read() -> csv::Result<Vec<Flower>> {
    csv::Reader::from_reader(&include_bytes!("iris.csv")[..]).deserialize().collect()
}

fn fit(flowers: &[Flower]) -> Result<Gaussian<4>> {
    let mut accumulator = Accumulator::new();
    for (lengths, _) in flowers {
        accumulator.push(&Vector4::from(*lengths))?;
    }
    Ok(accumulator.fit_unbiased()?)
}

#[test]
fn the_principal_variances_are_the_published_ones() {
    let iris = fit(&read().unwrap()).unwrap();
    let single = iris.cast::<f32>().unwrap().principal_axes().variances().cast();
    let published = Vector4::new(4.228242, 0.242671, 0.078210, 0.023835);
    assert!((iris.principal_axes().variances() - published).amax() <= 5e-7);
    assert!((single - published).amax() <= 2e-6);
}
