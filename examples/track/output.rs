//! `track.csv` and `track.svg`.

use std::path::Path;

use anyhow::Result;
use condgauss::Gaussian;

use crate::Track;
use crate::common::plot::{self, BLUE, GREEN, Mark, ORANGE, Panel};
use crate::{common, drive::Fix};

pub const HEADER: [&str; 9] = [
    "t_s",
    "east_m",
    "north_m",
    "ve_m_s",
    "vn_m_s",
    "sd_east_m",
    "smooth_east_m",
    "smooth_north_m",
    "smooth_sd_east_m",
];

pub fn write_csv(path: &Path, fixes: &[Fix], track: &Track<f64>) -> Result<()> {
    common::write_csv(path, HEADER, rows(fixes, track))
}

pub fn rows(fixes: &[Fix], track: &Track<f64>) -> impl Iterator<Item = [f64; 9]> {
    let sd_east = |state: &Gaussian<4>| state.covariance().std_devs()[0];
    fixes.iter().zip(&track.states).zip(&track.smoothed).map(move |((fix, state), smoothed)| {
        let (x, s) = (state.mean(), smoothed.mean());
        [fix.t, x[0], x[1], x[2], x[3], sd_east(state), s[0], s[1], sd_east(smoothed)]
    })
}

pub fn write_svg(path: &Path, fixes: &[Fix], track: &Track<f64>) -> Result<()> {
    let position = |state: &Gaussian<4>| state.mean().xy();
    let mut panel = Panel::new("east (m)", "north (m)", 520).with_equal_units();
    panel.add("fixes", Mark::Dots, ORANGE, fixes.iter().map(|fix| fix.position));
    panel.add("filtered track", Mark::Thin, BLUE, track.states.iter().map(position));
    panel.add("smoothed track", Mark::Line, GREEN, track.smoothed.iter().map(position));
    plot::write_svg(path, "Position fixes, filtered and smoothed", &[panel])
}
