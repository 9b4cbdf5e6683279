//! The GNSS fixes of a car's log.

use anyhow::{Result, bail, ensure};
use condgauss::nalgebra::{self, Vector2, vector};

/// The error of a fix on each axis in m, where the log does not give it, and the least believed.
pub const FIX_SD: f64 = 1.0;
const LEAST_FIX_SD: f64 = 0.03;

#[derive(Clone, Copy)]
pub struct Fix {
    pub position: Vector2<f64>,
    pub sd: f64,
}

/// The cells `east_m` and `north_m`, unless the row belongs to another sensor.
pub fn position(line: usize, cells: [Option<f64>; 2]) -> Result<Option<Vector2<f64>>> {
    match cells {
        [Some(east), Some(north)] => Ok(Some(vector![east, north])),
        [None, None] => Ok(None),
        _ => bail!("line {line}: a fix needs both east_m and north_m"),
    }
}

#[derive(Default)]
pub struct Receiver {
    last: Option<Vector2<f64>>,
    has_had_one: bool,
}

impl Receiver {
    /// The fix in a row's cells `east_m`, `north_m` and `gnss_sd_m`. Many loggers write the last fix on every
    /// inertial row until the next comes, and it is news only once.
    pub fn news(
        &mut self,
        line: usize,
        [east, north, sd]: [Option<f64>; 3],
        is_inertial: bool,
    ) -> Result<Option<Fix>> {
        ensure!(sd.is_none_or(|sd| sd >= 0.0), "line {line}: gnss_sd_m is negative");
        let position = position(line, [east, north])?;
        let news = position.filter(|_| position != self.last);
        if position.is_some() || is_inertial {
            self.last = position;
        }
        self.has_had_one |= position.is_some();
        Ok(news.map(|position| Fix { position, sd: sd.map_or(FIX_SD, |sd| sd.max(LEAST_FIX_SD)) }))
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.has_had_one, "no row has a fix in east_m and north_m");
        Ok(())
    }
}

/// When the outages start by which a drive is scored: each second, from 5 s after the car first passes
/// 2 m/s. For each of `length` seconds, the first row without fixes, and the row of the fix that ends it.
#[cfg(test)]
pub fn outages(rows: &[(f64, Option<Vector2<f64>>)], length: f64) -> Vec<(usize, usize)> {
    let fixes: Vec<_> = rows.iter().filter_map(|&(t, fix)| Some((t, fix?))).collect();
    let moving = fixes.windows(5).find(|w| (w[4].1 - w[0].1).norm() > 2.0 * (w[4].0 - w[0].0));
    let outage = |second: u32| {
        let start = moving.unwrap()[2].0 + f64::from(second);
        let end = rows.iter().position(|(t, fix)| fix.is_some() && *t >= start + length)?;
        Some((rows.partition_point(|(t, _)| *t < start), end))
    };
    (5..).map_while(outage).collect()
}
