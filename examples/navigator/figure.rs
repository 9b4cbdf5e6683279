//! The map, and the error over time.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use condgauss::nalgebra::{self, Vector3, vector};

use crate::common::plot::{self, BLUE, GREEN, GREY, Mark, ORANGE, Panel, RED};
use crate::drive::{Drive, Row};
use crate::follow::Estimate;
use models::navigator::Verdict;

/// More seconds than this without a fix are an outage.
const OUTAGE: f64 = 2.0;

/// The rows from the last fix before each outage to the first after it, or to the end.
pub fn outages(rows: &[Row]) -> Vec<RangeInclusive<usize>> {
    let fixes: Vec<_> =
        (0..rows.len()).filter(|&i| rows[i].fix.is_some()).chain([rows.len() - 1]).collect();
    let gaps = fixes.windows(2).filter(|pair| rows[pair[1]].t - rows[pair[0]].t > OUTAGE);
    gaps.map(|pair| pair[0]..=pair[1]).collect()
}

pub fn write_svg(
    path: &Path,
    Drive { rows, origin }: &Drive,
    estimates: &[Option<Estimate>],
) -> Result<()> {
    let place = |position: Vector3<f32>| (origin + position.cast()).xy();
    let known =
        || rows.iter().zip(estimates).filter_map(|(row, estimate)| Some((row, (*estimate)?)));
    let mut map = Panel::new("east (m)", "north (m)", 420).with_equal_units();
    let mut errors = Panel::new("time (s)", "level error (m)", 200);
    for outage in outages(rows) {
        let ends = [outage.start(), outage.end()].map(|&i| vector![rows[i].t, 0.0]);
        errors.add("outage", Mark::Band, GREY, ends);
        map.add(
            "outage",
            Mark::Band,
            GREY,
            estimates[outage].iter().flatten().map(|e| place(e.position)),
        );
    }

    let is_rejected = |e: &Estimate| e.verdict.is_some_and(|verdict| verdict != Verdict::Fused);
    for (label, colour, rejected) in [("fixes", ORANGE, false), ("rejected fixes", RED, true)] {
        let fixes =
            known().filter(|(_, e)| is_rejected(e) == rejected).filter_map(|(row, _)| row.fix);
        map.add(label, Mark::Dots, colour, fixes.map(|fix| place(fix.position)));
    }
    map.add("estimate", Mark::Line, BLUE, known().map(|(_, e)| place(e.position)));

    // The first second shows only that the velocity is not known yet.
    let start = known().next().map_or(0.0, |(row, _)| row.t + 1.0);
    let settled =
        || known().filter(|(row, e)| row.t > start && (row.truth.is_some() || !is_rejected(e)));
    let gaps: Vec<_> =
        outages(rows).iter().map(|gap| rows[*gap.start()].t..rows[*gap.end()].t).collect();
    let shown = settled()
        .filter(|(row, e)| e.miss.is_some() || gaps.iter().any(|gap| gap.contains(&row.t)));
    errors.add(
        "95 % bound",
        Mark::Thin,
        GREEN,
        shown.map(|(row, e)| vector![row.t, e.bound.into()]),
    );
    let misses = settled().filter_map(|(row, e)| Some(vector![row.t, e.miss?.into()]));
    match rows[0].truth {
        Some(_) => errors.add("from the truth", Mark::Line, BLUE, misses),
        None => errors.add("from the next fix", Mark::Dots, BLUE, misses),
    }
    plot::write_svg(path, "A GNSS/INS navigator through outages", &[map, errors])
}
