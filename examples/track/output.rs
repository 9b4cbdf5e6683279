//! `track.csv` and `track.svg`.

use std::path::Path;

use anyhow::{Result, ensure};
use condgauss::Gaussian;
use condgauss::nalgebra::{self, Vector2, vector};
use plotters::prelude::*;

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
    let fixes: Vec<_> = fixes.iter().map(|fix| fix.position).collect();
    let track: Vec<_> = states.iter().map(|state| state.mean().xy()).collect();
    let (low, high) = frame(&[&fixes[..], &track].concat())?;

    let page = SVGBackend::new(path, (PLOT.x as u32 + 130, PLOT.y as u32 + 90)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(90)
        .build_cartesian_2d(low.x..high.x, low.y..high.y)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 16))
        .x_desc("east (m)")
        .y_desc("north (m)")
        .draw()?;

    let (dot, line) = (RGBColor(230, 140, 30).filled(), RGBColor(20, 80, 160).stroke_width(2));
    chart
        .draw_series(fixes.iter().map(|p| Circle::new((p.x, p.y), 2, dot)))?
        .label("fixes")
        .legend(move |(x, y)| Circle::new((x + 10, y), 3, dot));
    chart
        .draw_series(LineSeries::new(track.iter().map(|p| (p.x, p.y)), line))?
        .label("filtered track")
        .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], line));
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(("sans-serif", 16))
        .background_style(WHITE.mix(0.8))
        .border_style(BLACK)
        .draw()?;
    Ok(page.present()?)
}

/// The plotting area, in pixels.
const PLOT: Vector2<f64> = vector![800.0, 560.0];

/// The corners of a frame around `points` in which a metre is as long east as north.
fn frame(points: &[Vector2<f64>]) -> Result<(Vector2<f64>, Vector2<f64>)> {
    let low = points.iter().fold(points[0], |low, p| low.inf(p));
    let high = points.iter().fold(points[0], |high, p| high.sup(p));
    // Far beyond this, a metre is lost in rounding and the axes have no ticks to find.
    ensure!(low.amax().max(high.amax()) < 1e12, "positions beyond 1e12 m cannot be drawn");
    let metres_per_pixel = (high - low).add_scalar(1.0).component_div(&PLOT).max();
    let (centre, half) = ((low + high) / 2.0, PLOT * metres_per_pixel * 0.55);
    Ok((centre - half, centre + half))
}
