//! The files that gpack keeps for later releases of itself, each with the version of its format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{files, text};

/// Reads a JSON file of gpack's whose `format` is at most `newest`.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let content = text::read(path, 64 * files::MIB)?;
    let damaged = || format!("{} is damaged; restore it from version control", path.display());
    let Versioned { format } = serde_json::from_str(&content).with_context(damaged)?;
    ensure!(
        format <= newest,
        "{} has format {format}, and this gpack reads up to {newest}; upgrade gpack",
        path.display()
    );
    serde_json::from_str(&content).with_context(damaged)
}
