//! `track.csv` and `track.svg`.

use std::path::Path;

use anyhow::Result;
use condgauss::Gaussian;

use crate::common::plot::{self, BLUE, Mark, ORANGE, Panel};
use crate::drive::Fix;

pub fn write_csv(path: &Path, fixes: &[Fix], states: &[Gaussian<4>]) -> Result<()> {
    let mut csv = csv::Writer::from_path(path)?;
    csv.write_record(["t_s", "east_m", "north_m", "ve_m_s", "vn_m_s", "sd_east_m"])?;
    for (fix, state) in fixes.iter().zip(states) {
        let (x, sd_east) = (state.mean(), state.covariance().variances()[0].sqrt());
        csv.serialize([fix.t, x[0], x[1], x[2], x[3], sd_east])?;
    }
    Ok(csv.flush()?)
}

pub fn write_svg(path: &Path, fixes: &[Fix], states: &[Gaussian<4>]) -> Result<()> {
    let mut panel = Panel::new("east (m)", "north (m)", 520).with_equal_units();
    panel.add("fixes", Mark::Dots, ORANGE, fixes.iter().map(|fix| fix.position));
    panel.add("filtered track", Mark::Line, BLUE, states.iter().map(|state| state.mean().xy()));
    plot::write_svg(path, &[panel])
}
