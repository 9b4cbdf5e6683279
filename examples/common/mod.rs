//! What the desktop examples share. Each uses a part.
#![allow(dead_code)]

pub mod columns;
pub mod fixes;
pub mod inertial;
pub mod log;
pub mod plot;

use std::path::{Path, PathBuf};
use std::{fs, process::ExitCode};

use anyhow::{Context, Result, ensure};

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

/// Reads the log, unless the files that the example `name` writes would replace it, or simulates.
pub fn load<V>(
    (log, columns): (&Option<PathBuf>, &columns::Columns),
    out: &Path,
    name: &str,
    read: impl FnOnce(&log::Log) -> Result<V>,
    simulate: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let Some(log) = log else {
        println!("No log given: running a seeded simulation.");
        return simulate();
    };
    for extension in ["csv", "svg"] {
        let is_log = same_file::is_same_file(log, out.join(name).with_extension(extension));
        ensure!(!is_log.unwrap_or(false), "the output would overwrite the log: change --out");
    }
    read(&log::Log { path: log.clone(), columns }).with_context(|| log.display().to_string())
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
pub fn recording(name: &str) -> PathBuf {
    let folder = std::env::var_os("CONDGAUSS_LOGS").expect("CONDGAUSS_LOGS names the folder");
    Path::new(&folder).join(format!("{name}.csv"))
}
