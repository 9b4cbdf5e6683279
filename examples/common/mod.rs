//! What the desktop examples share. Each uses a part.
#![allow(dead_code)]

pub mod log;
pub mod plot;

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
