//! Measures the cache, keeps it below its limit, and clears it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::Serialize;
use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use crate::cache::{self, Context};
use crate::error::WorkFailed;
use crate::files::{self, Content};

const DEFAULT_LIMIT: &str = "40 GiB";
/// Measuring takes seconds, so a build does it no more often than this.
const INTERVAL: Duration = Duration::from_hours(1);
/// Touched at each measuring.
pub const STAMP: &str = "measured";

/// What can be made again. The receipts of uploads cannot, and are in no such area.
const AREAS: [(&str, &str); 7] = [
    ("roots", "clean roots"),
    ("work", "sources, objects and logs of the last builds"),
    ("ccache", "compiler caches"),
    ("tarballs", "upstream tarballs"),
    ("checkouts", "git checkouts"),
    ("archives", "the archive's indexes"),
    ("unpacked", "temporary files"),
];

#[derive(Debug, Serialize)]
pub struct Area {
    pub name: &'static str,
    pub holds: &'static str,
    pub bytes: u64,
}

#[derive(Debug, Serialize)]
pub struct Usage {
    pub directory: PathBuf,
    pub bytes: u64,
    pub limit: u64,
    pub areas: Vec<Area>,
}

struct Entry {
    area: &'static str,
    path: PathBuf,
    bytes: u64,
}

pub fn limit() -> Result<u64> {
    let typed = std::env::var("GPACK_CACHE_LIMIT").ok().filter(|typed| !typed.trim().is_empty());
    let typed = typed.as_deref().map_or(DEFAULT_LIMIT, str::trim);
    let size = typed.parse::<bytesize::ByteSize>().ok().filter(|_| !typed.ends_with(|c: char| c.is_ascii_digit()));
    Ok(size.with_context(|| format!("GPACK_CACHE_LIMIT is `{typed}`; give a size with its unit, such as 20G"))?.0)
}

/// The most recently used first. A file that several share counts for the first of them, so that
/// the sizes of any number of leading entries add up to what keeping those takes.
fn entries(cache: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (area, _) in AREAS.iter().filter(|(area, _)| cache.join(area).is_dir()) {
        let paths = files::names(&cache.join(area))?.into_iter().map(|name| cache.join(area).join(name));
        entries.extend(paths.map(|path| Entry { area, path, bytes: 0 }));
    }
    entries
        .sort_by_cached_key(|entry| std::cmp::Reverse(entry.path.metadata().and_then(|found| found.modified()).ok()));
    let mut seen = HashSet::new();
    for entry in &mut entries {
        // Another run may be deleting its temporary files.
        let all = WalkDir::new(&entry.path).into_iter().filter_map(|file| file.ok()?.metadata().ok());
        entry.bytes =
            all.filter(|file| file.nlink() == 1 || seen.insert(file.ino())).map(|file| file.blocks() * 512).sum();
    }
    Ok(entries)
}

/// A half-deleted root must not be taken for a whole one.
fn evict(entry: &Entry) -> Result<()> {
    let doomed = files::dir_beside(&entry.path)?;
    files::rename(&entry.path, &doomed.path().join("evicted"))?;
    files::remove(doomed.path())
}

pub fn usage(cache: &Path) -> Result<Usage> {
    let entries = entries(cache)?;
    let bytes = |name: &str| entries.iter().filter(|entry| entry.area == name).map(|entry| entry.bytes).sum();
    let areas: Vec<Area> = AREAS.iter().map(|(name, holds)| Area { name, holds, bytes: bytes(name) }).collect();
    Ok(Usage { directory: cache.to_owned(), bytes: areas.iter().map(|area| area.bytes).sum(), limit: limit()?, areas })
}

fn shrink_to(cache: &Path, limit: u64) -> Result<()> {
    let mut kept = 0;
    for entry in entries(cache)? {
        let is_leftover = entry.area == "unpacked" || entry.path.to_string_lossy().contains(files::UNFINISHED);
        kept += if is_leftover { 0 } else { entry.bytes.max(1) };
        if is_leftover || kept > limit {
            evict(&entry)?;
        }
    }
    files::write(&cache.join(STAMP), &Content::default())
}

/// Evicts the least recently used entries until `limit` holds.
pub fn shrink(context: Context<'_>, limit: u64) -> Result<()> {
    let busy = || WorkFailed("another gpack is using the cache; try again when it has finished".to_owned());
    shrink_to(&context.hold_all()?.ok_or_else(busy)?.path, limit)
}

/// Keeps to the limit after a build, if that is due and no other run is in the way.
pub fn tidy(context: Context<'_>, limit: u64) -> Result<()> {
    let is_due = !cache::is_fresh(&context.cache.join(STAMP), INTERVAL);
    let held = is_due.then(|| context.hold_all()).transpose()?.flatten();
    held.map_or(Ok(()), |held| shrink_to(&held.path, limit))
}
