//! What the desktop examples share. Each uses a part.
#![allow(dead_code)]

pub mod columns;
pub mod fixes;
pub mod inertial;
pub mod log;
pub mod plot;
pub mod source;

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, Result};

/// Prints a failure with its causes, on one line.
pub fn finish(outcome: Result<()>) -> ExitCode {
    outcome
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Has `write` make the file `name` in the folder `out`.
pub fn save(out: &Path, name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let path = out.join(name);
    let folder = fs::create_dir_all(out).map_err(anyhow::Error::from);
    folder.and_then(|()| write(&path)).with_context(|| format!("writing {}", path.display()))?;
    println!("Wrote {}", path.display());
    Ok(())
}

pub fn write_csv<const K: usize>(
    path: &Path,
    header: [&str; K],
    mut rows: impl Iterator<Item: serde::Serialize>,
) -> Result<()> {
    let mut csv = csv::Writer::from_path(path)?;
    csv.write_record(header)?;
    rows.try_for_each(|row| csv.serialize(row))?;
    Ok(csv.flush()?)
}

/// One of the recordings that the ignored tests read.
#[cfg(test)]
pub fn recording(name: &str) -> std::path::PathBuf {
    let folder = std::env::var_os("CONDGAUSS_LOGS").expect("CONDGAUSS_LOGS names the folder");
    Path::new(&folder).join(format!("{name}.csv"))
}
