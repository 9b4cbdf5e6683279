//! A user's own names for the columns of a log, and its latitudes and longitudes.

use anyhow::{Result, bail, ensure};
use map_3d::{Ellipsoid, geodetic2enu};

pub const PLANE: [&str; 2] = ["east_m", "north_m"];
pub const GLOBE: [&str; 2] = ["lon_deg", "lat_deg"];

/// How far a flat map reaches, in m. There it shortens distances by 0.05 %, and its up is 2° off the vertical.
const FLAT_RANGE: f64 = 200e3;

#[derive(clap::Args, Default)]
pub struct Columns {
    /// Reads the column NAME from the one with this HEADER, in the same unit. It may be given more than once.
    #[arg(long, value_name = "NAME=HEADER", value_parser = pair, requires = "log")]
    pub column: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String)> {
    match text.to_lowercase().split_once('=').map(|(name, header)| (name.trim(), header.trim())) {
        Some((name, header)) if !header.is_empty() => Ok((name.into(), header.into())),
        _ => bail!("expected NAME=HEADER"),
    }
}

impl Columns {
    pub fn renames(&self, name: &str) -> bool {
        self.column.iter().any(|(renamed, _)| renamed == name)
    }

    /// The header of each of `names`, in lower case.
    pub fn headers<'a>(&'a self, names: &[&'a str]) -> Result<Vec<&'a str>> {
        for (i, (name, _)) in self.column.iter().enumerate() {
            ensure!(
                names.contains(&&**name),
                "--column {name}: the columns that are read are {}",
                names.join(", ")
            );
            ensure!(
                self.column[..i].iter().all(|other| other.0 != *name),
                "--column {name} is given twice"
            );
        }
        let header = |name: &&'a str| {
            self.column.iter().find(|pair| pair.0 == *name).map_or(*name, |pair| &pair.1)
        };
        Ok(names.iter().map(header).collect())
    }
}

/// Turns a longitude and a latitude into metres east and north of the `origin`, on WGS 84. The first sets that.
/// Receivers log 0, 0 while they have no fix, so that is `None`.
pub fn flatten([lon, lat]: [f64; 2], origin: &mut Option<[f64; 2]>) -> Result<Option<[f64; 2]>> {
    ensure!(
        lat.abs() <= 90.0 && lon.abs() <= 360.0,
        "{lat}, {lon} is no latitude and longitude in degrees"
    );
    if lat == 0.0 && lon == 0.0 {
        return Ok(None);
    }
    let first = *origin.get_or_insert([lon, lat]);
    let ([lon0, lat0], [x, y]) = (first.map(f64::to_radians), [lon, lat].map(f64::to_radians));
    let (east, north, up) = geodetic2enu(y, x, 0.0, lat0, lon0, 0.0, Ellipsoid::WGS84);
    let distance = east.hypot(north).hypot(up);
    ensure!(
        distance <= FLAT_RANGE,
        "the fix {lat}, {lon} is {:.0} km from the first, {}, {}, and a flat map holds only for {} km",
        distance / 1e3,
        first[1],
        first[0],
        FLAT_RANGE / 1e3
    );
    Ok(Some([east, north]))
}
