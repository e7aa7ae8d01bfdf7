//! The cache directory, and the locks that let several runs share it.

use std::env;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result};

use crate::report::Reporter;
use crate::{files, process};

/// A shared lock on each cache that this run has used. Nothing is evicted while another run has one.
static IN_USE: Mutex<Vec<(PathBuf, File)>> = Mutex::new(Vec::new());

/// What every long operation needs: somewhere to keep things and someone to tell.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cache: &'a Path,
    pub reporter: &'a dyn Reporter,
}

/// A directory that belongs to this run until it is dropped.
pub struct Held {
    pub path: PathBuf,
    _lock: File,
}

pub fn default_location() -> Result<PathBuf> {
    let set = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let location = set("GPACK_CACHE")
        .or_else(|| Some(set("XDG_CACHE_HOME")?.join("gpack")))
        .or_else(|| Some(env::home_dir()?.join(".cache/gpack")))
        .context("there is no home directory for the cache; set GPACK_CACHE")?;
    Ok(std::path::absolute(location)?)
}

/// Returns whether the lock was free.
fn took(outcome: std::result::Result<(), TryLockError>, path: &Path) -> Result<bool> {
    match outcome {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error).context(files::cannot("lock", path)),
    }
}

impl Context<'_> {
    fn wait_for(&self, path: &Path, take: fn(&File) -> std::result::Result<(), TryLockError>) -> Result<File> {
        files::create_dir(path)?;
        let lock = files::open(path)?;
        if !took(take(&lock), path)? {
            self.reporter.note(&format!("waiting for another gpack that uses {}", path.display()));
            while !took(take(&lock), path)? {
                process::check_interrupt()?;
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(lock)
    }

    /// The path of `area/name`, which counts as just used and stays for as long as this run does.
    pub fn entry(&self, area: &str, name: &str) -> Result<PathBuf> {
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        if in_use.iter().all(|(cache, _)| cache != self.cache) {
            in_use.push((self.cache.to_owned(), self.wait_for(self.cache, File::try_lock_shared)?));
        }
        let path = self.cache.join(area).join(name);
        files::create_dir(&path)?;
        files::open(&path)?.set_modified(SystemTime::now()).with_context(|| files::cannot("write", &path))?;
        Ok(path)
    }

    /// Takes `area/name`, waiting for any other run that holds it.
    pub fn hold(&self, area: &str, name: &str) -> Result<Held> {
        let path = self.entry(area, name)?;
        let lock = self.wait_for(&path, File::try_lock)?;
        // Whatever is unfinished here was left by a run that was killed.
        for leftover in files::names(&path)?.iter().filter(|name| name.starts_with(files::UNFINISHED)) {
            files::remove(&path.join(leftover))?;
        }
        Ok(Held { path, _lock: lock })
    }

    /// A directory that vanishes with the result.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        files::dir_beside(&self.entry("unpacked", "scratch")?.join("new"))
    }

    /// Ends this run's use of the cache, and takes all of it unless another run is using it.
    pub fn hold_all(&self) -> Result<Option<Held>> {
        IN_USE.lock().unwrap_or_else(PoisonError::into_inner).retain(|(cache, _)| cache != self.cache);
        files::create_dir(self.cache)?;
        let lock = files::open(self.cache)?;
        Ok(took(lock.try_lock(), self.cache)?.then(|| Held { path: self.cache.to_owned(), _lock: lock }))
    }
}

/// Whether `path` exists and was written less than `age` ago.
pub fn is_fresh(path: &Path, age: Duration) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
}
