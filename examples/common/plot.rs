//! The look of every figure: panels one above the other, each with its legend at the right.

use std::{ops::Range, path::Path};

use anyhow::{Result, ensure};
use condgauss::Ellipsoid;
use condgauss::nalgebra::{self, Vector2, vector};
use plotters::{coord::Shift, element::DashedPathElement, prelude::*};

pub const BLUE: RGBColor = RGBColor(20, 80, 160);
pub const ORANGE: RGBColor = RGBColor(230, 140, 30);
pub const GREEN: RGBColor = RGBColor(20, 140, 100);
pub const RED: RGBColor = RGBColor(220, 20, 20);
pub const GREY: RGBColor = RGBColor(90, 90, 90);

/// plotters rounds to whole units, which makes a small ellipse lumpy. So a pixel is this many.
const FINE: u32 = 10;
/// The width of a plotting area and the room around it.
const WIDTH: u32 = 640 * FINE;
const LEFT: u32 = 90 * FINE;
const BELOW: u32 = 50 * FINE;
const MARGIN: u32 = 15 * FINE;
const LEGEND: u32 = 220 * FINE;
const TITLE: u32 = 36 * FINE;
const FONT: (&str, u32) = ("sans-serif", 17 * FINE);

pub type Point = Vector2<f64>;

#[derive(Clone, Copy)]
pub enum Mark {
    Dots,
    Line,
    Thin,
    Dashed,
    /// A wide, pale line, to mark a stretch of another.
    Band,
}

struct Series {
    label: String,
    mark: Mark,
    colour: RGBColor,
    points: Vec<Point>,
}

pub struct Panel {
    labels: [String; 2],
    height: u32,
    ranges: Option<[Range<f64>; 2]>,
    to_scale: bool,
    series: Vec<Series>,
}

impl Panel {
    /// A panel whose axes fit what is drawn in it.
    pub fn new(x: &str, y: &str, height: u32) -> Self {
        let labels = [x.into(), y.into()];
        Self { labels, height: height * FINE, ranges: None, to_scale: false, series: Vec::new() }
    }

    /// Makes a unit as long on one axis as on the other.
    pub fn with_equal_units(self) -> Self {
        Self { to_scale: true, ..self }
    }

    pub fn with_ranges(self, x: Range<f64>, y: Range<f64>) -> Self {
        Self { ranges: Some([x, y]), ..self }
    }

    /// The legend shows each label once, and no empty one.
    pub fn add(
        &mut self,
        label: &str,
        mark: Mark,
        colour: RGBColor,
        points: impl IntoIterator<Item = Point>,
    ) {
        let is_new = self.series.iter().all(|series| series.label != label);
        let label = if is_new { label.into() } else { String::new() };
        self.series.push(Series { label, mark, colour, points: points.into_iter().collect() });
    }

    /// The longer side of the box around what has been added.
    pub fn extent(&self) -> f64 {
        let (low, high) = self.corners();
        (high - low).max()
    }

    fn corners(&self) -> (Point, Point) {
        let points = || self.series.iter().flat_map(|series| series.points.iter().copied());
        let low = points().reduce(|low, p| low.inf(&p)).unwrap_or_default();
        let high = points().reduce(|high, p| high.sup(&p)).unwrap_or_default();
        (low, high)
    }

    fn fitted_ranges(&self) -> Result<[Range<f64>; 2]> {
        let (low, high) = self.corners();
        // Far beyond this, a unit is lost in rounding and the axes have no ticks to find.
        ensure!(low.amax().max(high.amax()) < 1e12, "values beyond 1e12 cannot be drawn");
        let pixels = vector![WIDTH, self.height].cast::<f64>();
        let span = (high - low).map(|span| span.max(0.1));
        let span = if self.to_scale { pixels * span.component_div(&pixels).max() } else { span };
        let centre = (low + high) / 2.0;
        Ok([0, 1].map(|i| centre[i] - 0.53 * span[i]..centre[i] + 0.53 * span[i]))
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>) -> Result<()> {
        let [x, y] = self.ranges.clone().map_or_else(|| self.fitted_ranges(), Ok)?;
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN)
            .margin_right(LEGEND)
            .x_label_area_size(BELOW)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1).stroke_width(FINE))
            .label_style(FONT);
        mesh.axis_style(BLACK.stroke_width(FINE)).set_all_tick_mark_size(5 * FINE);
        let plain = |x: &f64| format!("{}", (x * 1e6).round() / 1e6 + 0.0);
        mesh.y_labels((self.height / FINE / 35) as usize)
            .x_label_formatter(&plain)
            .y_label_formatter(&plain);
        mesh.x_desc(&self.labels[0]).y_desc(&self.labels[1]).draw()?;

        let (left, top) = area.get_base_pixel();
        let step = 10 * FINE as i32;
        let (x, mut y) = ((MARGIN + LEFT + WIDTH) as i32 + 2 * step, MARGIN as i32 + step);
        for series in &self.series {
            let pixels = series.points.iter().map(|p| chart.backend_coord(&(p.x, p.y)));
            series.draw(area, pixels.map(|(x, y)| (x - left, y - top)).collect())?;
            if !series.label.is_empty() {
                series.draw(area, vec![(x, y), (x + step, y), (x + 2 * step, y)])?;
                area.draw(&Text::new(&*series.label, (x + 3 * step, y - step * 2 / 3), FONT))?;
                y += step * 12 / 5;
            }
        }
        Ok(())
    }
}

impl Series {
    fn draw(
        &self,
        area: &DrawingArea<SVGBackend, Shift>,
        mut pixels: Vec<(i32, i32)>,
    ) -> Result<()> {
        // Points that would not show apart only make the file larger.
        let near = if let Mark::Dots = self.mark { FINE } else { FINE / 2 };
        pixels.dedup_by(|a, b| a.0.abs_diff(b.0).max(a.1.abs_diff(b.1)) < near);
        let (dot, line) = (self.colour.filled(), |pixels| self.colour.stroke_width(pixels * FINE));
        Ok(match self.mark {
            Mark::Dots => {
                pixels.into_iter().try_for_each(|p| area.draw(&Circle::new(p, 2 * FINE, dot)))
            }
            Mark::Line => area.draw(&PathElement::new(pixels, line(2))),
            Mark::Thin => area.draw(&PathElement::new(pixels, line(1))),
            Mark::Band => {
                area.draw(&PathElement::new(pixels, self.colour.mix(0.3).stroke_width(12 * FINE)))
            }
            Mark::Dashed => area.draw(&DashedPathElement::new(pixels, 7 * FINE, 5 * FINE, line(2))),
        }?)
    }
}

pub fn write_svg(path: &Path, title: &str, panels: &[Panel]) -> Result<()> {
    let height = |panel: &Panel| panel.height + BELOW + 2 * MARGIN;
    let (size, mut svg) = (
        (MARGIN + LEFT + WIDTH + LEGEND, TITLE + panels.iter().map(height).sum::<u32>()),
        String::new(),
    );
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw(&Text::new(title, ((MARGIN + LEFT) as i32, MARGIN as i32), (FONT.0, 22 * FINE)))?;
        let mut rest = page.split_vertically(TITLE).1;
        for panel in panels {
            let (area, below) = rest.split_vertically(height(panel));
            panel.draw(&area)?;
            rest = below;
        }
        page.present()?;
    }
    let shown =
        |fine: u32| format!("<svg width=\"{}\" height=\"{}\"", size.0 / fine, size.1 / fine);
    Ok(std::fs::write(path, svg.replacen(&shown(1), &shown(FINE), 1))?)
}

/// The boundary of an ellipse as a closed line.
pub fn outline(ellipse: &Ellipsoid<2>) -> impl Iterator<Item = Point> + use<> {
    ellipse.boundary(72).cycle().take(73)
}

/// The graph of `f`.
pub fn curve(x: Range<f64>, f: impl Fn(f64) -> f64) -> impl Iterator<Item = Point> {
    (0..=100)
        .map(move |i| x.start + (x.end - x.start) * f64::from(i) / 100.0)
        .map(move |x| vector![x, f(x)])
}
