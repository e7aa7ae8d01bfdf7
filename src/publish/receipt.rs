//! Remembers an upload for the time in which the service does not show it yet.

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::files::{self, Content};
use crate::stored;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Receipt {
    format: u32,
    /// That of the package which was sent.
    pub fingerprint: String,
    /// The chroots or the series that it was sent for.
    pub builds: Vec<String>,
    /// False from just before the transfer until it is known to be complete.
    pub arrived: bool,
    /// Seconds since 1970, rounded up.
    time: u64,
}

fn path(directory: &Path) -> PathBuf {
    directory.join("receipt.json")
}

impl Receipt {
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = path(directory);
        let read = || stored::read_versioned(&path, FORMAT);
        path.exists()
            .then(read)
            .transpose()
            .context("cannot tell what was uploaded before; deleting this file forgets it")
    }

    pub fn write(directory: &Path, fingerprint: &str, builds: &[String], arrived: bool) -> Result<Self> {
        let time = UNIX_EPOCH.elapsed()?.as_secs() + 1;
        let receipt =
            Self { format: FORMAT, fingerprint: fingerprint.to_owned(), builds: builds.to_vec(), arrived, time };
        files::write(&path(directory), &Content::plain(serde_json::to_string_pretty(&receipt)? + "\n"))?;
        Ok(receipt)
    }

    pub fn remove(directory: &Path) -> Result<()> {
        files::remove(&path(directory))
    }

    pub fn is_older_than(&self, age: Duration) -> bool {
        UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(Duration::from_secs(self.time)) > age)
    }
}
