//! Shows where four forms of the Kalman filter lose their digits in `f32`.

#[path = "../common/mod.rs"]
mod common;
mod problem;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use condgauss::nalgebra::{self, vector};
use rand::{SeedableRng, rngs::StdRng};

use common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel, RED};
use problem::{Form, Kind, Moments, Problem};

const FORMS: [Form; 4] = [Form::Textbook, Form::Joseph, Form::SquareRoot, Form::Condgauss];
const PROBLEMS: usize = 25;

/// Compares filters in f32 with exact fractions, and writes accuracy.svg.
#[derive(Parser)]
struct Arguments {
    /// Where the output goes.
    #[arg(long, value_name = "DIR", default_value = "target/accuracy")]
    out: PathBuf,
}

fn main() -> ExitCode {
    common::finish(run(Arguments::parse()))
}

/// Correct digits in the worst entry of the mean and the covariance, in standard deviations.
fn digits((mean, p): Moments<f32>, (exact_mean, exact_p): &Moments<f64>) -> f64 {
    let sd = exact_p.diagonal().map(f64::sqrt);
    let means = (mean.cast() - exact_mean).component_div(&sd);
    let entries = (p.cast() - exact_p).component_div(&(sd * sd.transpose()));
    // `max` turns the NaN of a failed filter into 0.
    let each = means.iter().chain(&entries).map(|error: &f64| (-error.abs().log10()).max(0.0));
    each.fold(f64::INFINITY, f64::min)
}

/// For each form, its digits on `count` problems, from the worst up.
fn scores(kind: Kind, power: i32, count: usize) -> Result<[Vec<f64>; 4]> {
    let (mut rng, mut scores) = (StdRng::seed_from_u64(1), FORMS.map(|_| Vec::new()));
    for _ in 0..count {
        let problem = Problem::random(kind, 10_f32.powi(power), &mut rng);
        let exact = problem.exactly();
        for (form, scores) in FORMS.into_iter().zip(&mut scores) {
            scores.push(digits(problem.in_f32(form)?, &exact));
        }
    }
    scores.iter_mut().for_each(|scores| scores.sort_by(f64::total_cmp));
    Ok(scores)
}

fn run(Arguments { out }: Arguments) -> Result<()> {
    println!("Correct digits in f32: the median of {PROBLEMS} problems, and the worst");
    let panels = [
        compare(Kind::VaguePrior, "a vague prior")?,
        compare(Kind::NearlyParallel, "nearly parallel readings")?,
    ];
    common::save(&out, "accuracy.svg", |path| {
        plot::write_svg(path, "The digits that four forms of the filter keep in f32", &panels)
    })
}

fn compare(kind: Kind, cause: &str) -> Result<Panel> {
    println!("Condition   Textbook      Joseph Square root   condgauss   from {cause}");
    let mut rows = Vec::new();
    for power in (0..=14).step_by(2) {
        let row = scores(kind, power, PROBLEMS)?.map(|scores| [scores[PROBLEMS / 2], scores[0]]);
        let cells = row.map(|[median, worst]| format!("{median:6.1} ({worst:.1})"));
        println!("    1e{power:<2}{}", cells.concat());
        rows.push((f64::from(power), row));
    }

    let x = format!("log₁₀ of the condition number, from {cause}");
    let mut panel = Panel::new(&x, "correct digits in f32", 250).with_ranges(0.0..14.0, -0.2..7.2);
    let looks =
        [("textbook", ORANGE), ("Joseph", GREEN), ("square root", RED), ("condgauss", BLUE)];
    for (form, (name, colour)) in looks.into_iter().enumerate() {
        for (i, (which, mark)) in
            [("median", Mark::Line), ("worst", Mark::Dashed)].iter().enumerate()
        {
            let points = rows.iter().map(|(power, row)| vector![*power, row[form][i]]);
            panel.add(&format!("{name}, {which}"), *mark, colour, points);
        }
    }
    Ok(panel)
}

#[test]
fn all_forms_agree_with_the_fractions_on_easy_problems() {
    for kind in [Kind::VaguePrior, Kind::NearlyParallel] {
        assert!(scores(kind, 0, 3).unwrap().concat().iter().all(|&digits| digits > 5.5));
    }
}

#[test]
fn only_factored_forms_keep_digits_on_hard_ones() {
    // Nearly parallel readings cost a factored form half of the eight digits.
    for (kind, kept) in [(Kind::VaguePrior, 5.0), (Kind::NearlyParallel, 2.5)] {
        let [textbook, joseph, root, condgauss] = scores(kind, 8, 3).unwrap();
        assert!(textbook[1] < 1.0 && joseph[1] < 1.0 && root[1] > 2.0 && condgauss[0] > kept);
    }
}

/// The bounds are the medians of docs/numerics.md, less half of their last digit.
#[test]
fn the_medians_are_as_documented() {
    for (kind, kept) in [(Kind::VaguePrior, [5.75, 6.25]), (Kind::NearlyParallel, [2.85, 3.65])] {
        let [textbook, joseph, root, condgauss] =
            scores(kind, 8, PROBLEMS).unwrap().map(|scores| scores[PROBLEMS / 2]);
        assert!(textbook < 0.05 && joseph < 0.05 && root >= kept[0] && condgauss >= kept[1]);
    }
}
