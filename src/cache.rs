//! The cache directory, and the locks that let several runs share it.

use std::env;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};

use crate::report::Reporter;
use crate::{files, process};

/// What every long operation needs: somewhere to keep things and someone to tell.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub cache: &'a Path,
    pub reporter: &'a dyn Reporter,
}

/// A cache directory that belongs to this run until it is dropped.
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

impl Context<'_> {
    /// Takes `area/name`, waiting for any other run that holds it.
    pub fn hold(&self, area: &str, name: &str) -> Result<Held> {
        let path = self.cache.join(area).join(name);
        files::create_dir(&path)?;
        let lock = files::open(&path)?;
        let mut announced = false;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error).context(files::cannot("lock", &path)),
                Err(TryLockError::WouldBlock) if announced => {}
                Err(TryLockError::WouldBlock) => {
                    self.reporter.note(&format!("waiting for another gpack that uses {}", path.display()));
                    announced = true;
                }
            }
            process::check_interrupt()?;
            std::thread::sleep(Duration::from_millis(100));
        }
        // Whatever is unfinished here was left by a run that was killed.
        for leftover in files::names(&path)?.iter().filter(|name| name.starts_with(files::UNFINISHED)) {
            files::remove(&path.join(leftover))?;
        }
        Ok(Held { path, _lock: lock })
    }
}

/// Whether `path` exists and was written less than `age` ago.
pub fn is_fresh(path: &Path, age: Duration) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed < age))
}
