//! Where an example's readings come from: the user's log, or a simulation.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{columns::Columns, log::Log};

#[derive(clap::Args)]
pub struct Source {
    /// A CSV file with the columns named above. Without one, a seeded simulation runs.
    #[arg(value_name = "LOG.csv")]
    pub log: Option<PathBuf>,
    #[command(flatten)]
    columns: Columns,
}

impl Source {
    /// Reads the log, unless the files that the example `name` writes to `out` would replace it, or simulates.
    pub fn load<V>(
        &self,
        out: &Path,
        name: &str,
        read: impl FnOnce(&Log) -> Result<V>,
        simulate: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        let Some(log) = &self.log else {
            println!("No log given: running a seeded simulation.");
            return simulate();
        };
        for extension in ["csv", "svg"] {
            let is_log = same_file::is_same_file(log, out.join(name).with_extension(extension));
            ensure!(!is_log.unwrap_or(false), "the output would overwrite the log: change --out");
        }
        read(&Log { path: log.clone(), columns: &self.columns })
            .with_context(|| log.display().to_string())
    }

    #[cfg(test)]
    pub fn of(log: &Path) -> Self {
        Self { log: Some(log.into()), columns: Columns::default() }
    }
}

/// The CSV file that the example `name` writes for a log with this text. `run` gets the log, and the folder for output.
#[cfg(test)]
pub fn written_for(
    text: &str,
    name: &str,
    run: impl FnOnce(Source, PathBuf) -> Result<()>,
) -> Result<String> {
    let out = tempfile::tempdir()?;
    let log = out.path().join("log.csv");
    std::fs::write(&log, text)?;
    run(Source::of(&log), out.path().into())?;
    Ok(std::fs::read_to_string(out.path().join(name).with_extension("csv"))?)
}
