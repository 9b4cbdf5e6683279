//! Where the fixes come from: a log, or a simulation.

use anyhow::{Result, ensure};
use condgauss::Gaussian;
use condgauss::nalgebra::{self, Vector2, vector};
use rand::{SeedableRng, rngs::StdRng};
use rand_distr::{Distribution, Normal};

use crate::common::{fixes::position, log};

pub struct Fix {
    /// The line of the log, or the fix's own number in a simulation.
    pub line: usize,
    pub t: f64,
    pub position: Vector2<f64>,
}

/// The rows that hold a fix. Others belong to other sensors.
pub fn read(source: &log::Log) -> Result<Vec<Fix>> {
    let mut fixes = Vec::new();
    for log::Row { line, t, values, .. } in log::read(source, ["east_m", "north_m"], [])? {
        fixes.extend(position(line, values)?.map(|position| Fix { line, t, position }));
    }
    ensure!(!fixes.is_empty(), "no row has a fix in east_m and north_m");
    Ok(fixes)
}

/// A minute of fixes at 5 Hz from a car on a figure of eight.
pub fn simulate(fix_sd: f64) -> Result<Vec<Fix>> {
    let (mut rng, noise) = (StdRng::seed_from_u64(1), Normal::new(0.0, fix_sd)?);
    let fix = |line| {
        let t = (line - 1) as f64 / 5.0;
        let error = Vector2::from_fn(|_, _| noise.sample(&mut rng));
        Fix { line, t, position: simulated_position(t) + error }
    };
    Ok((1..=300).map(fix).collect())
}

/// The RMS distance from the simulated path of the fixes, and of the states.
pub fn simulation_errors(fixes: &[Fix], states: &[Gaussian<4>]) -> (f64, f64) {
    let squares = fixes.iter().zip(states).map(|(fix, state)| {
        let truth = simulated_position(fix.t);
        vector![(fix.position - truth).norm_squared(), (state.mean().xy() - truth).norm_squared()]
    });
    let rms = (squares.sum::<Vector2<f64>>() / fixes.len() as f64).map(f64::sqrt);
    (rms[0], rms[1])
}

fn simulated_position(t: f64) -> Vector2<f64> {
    vector![60.0 * (0.1 * t).sin(), 25.0 * (0.2 * t).sin()]
}
