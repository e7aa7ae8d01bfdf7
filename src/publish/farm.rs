//! What a build service has to provide for `publish`.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::package::SourcePackage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The service shows no upload for it.
    Absent,
    Unfinished,
    Succeeded,
    /// The package excludes this architecture.
    Skipped,
    Failed,
}

/// One package's build in one chroot, or for one series and architecture.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Build {
    pub name: String,
    pub state: State,
    /// The state in the service's own words.
    pub status: String,
    pub page: Option<String>,
    pub log: Option<String>,
    /// The lines of the log that tell why it failed.
    pub cause: Vec<String>,
}

impl Build {
    pub(super) fn new(name: &str, state: State, status: &str) -> Self {
        Self { name: name.to_owned(), state, status: status.to_owned(), page: None, log: None, cause: Vec::new() }
    }

    pub(super) fn absent(name: &str) -> Self {
        Self::new(name, State::Absent, "not listed")
    }
}

/// How a transfer ended that the service did not refuse.
pub enum Delivery {
    Arrived,
    /// It broke off before the service had all of it.
    Lost(anyhow::Error),
    /// It broke off, but the service may have taken it.
    Unsure(anyhow::Error),
}

pub trait Farm {
    /// Tells this server from any other.
    fn address(&self) -> &str;
    /// How long an upload that the service accepts may take to show.
    fn arrival_time(&self) -> Duration;
    /// Whether a version can be uploaded a second time, after its build has failed.
    fn takes_a_version_twice(&self) -> bool;
    /// Where to look when an upload never shows.
    fn rejection_advice(&self) -> &'static str;

    /// The package's builds as they stand; at least one. Refuses a package that the service would reject.
    fn builds(&self, package: &SourcePackage) -> Result<Vec<Build>>;
    /// Gets an upload ready in the empty directory `parcel`, and names its files.
    fn pack(&self, package: &SourcePackage, parcel: &Path) -> Result<Vec<String>>;
    /// Uploads what was packed, to get the builds that are named.
    fn send(&self, package: &SourcePackage, parcel: &Path, builds: &[String]) -> Result<Delivery>;
}
