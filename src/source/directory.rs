//! Decides which files of a directory are upstream's, and what its git history says about them.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use git2::{Oid, Repository, StatusOptions};
use walkdir::WalkDir;

use super::git::{self, Revision};
use super::version;
use crate::files;
use crate::profile::Upstream;
use crate::report::Reporter;
use crate::{output, text};

const GITLINK: u32 = 0o160000;

fn repository(directory: &Path) -> Result<Option<Repository>> {
    let open = || Repository::open(directory).with_context(|| files::cannot("read the git checkout", directory));
    let repository = directory.join(".git").exists().then(open).transpose()?;
    Ok(repository.filter(|repository| repository.head().is_ok()))
}

/// The files that git tracks. Others may be private, and a source package is published.
fn tracked(repository: &Repository, directory: &Path, reporter: &dyn Reporter) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in repository.index()?.iter() {
        let name = String::from_utf8(entry.path).context("a tracked file's name is not UTF-8; rename it")?;
        let path = directory.join(&name);
        if entry.mode == GITLINK {
            let inner = if path.is_dir() { list(&path, reporter)? } else { Vec::new() };
            ensure!(
                !inner.is_empty(),
                "the submodule {} is empty; run `git submodule update --init --recursive`",
                path.display()
            );
            names.extend(inner.iter().map(|inner| format!("{name}/{inner}")));
        } else if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            names.push(name);
        }
    }
    let statuses = repository.statuses(Some(StatusOptions::new().include_untracked(true).exclude_submodules(true)))?;
    let untracked = statuses.iter().filter(|entry| entry.status().is_wt_new());
    let untracked = untracked.map(|entry| String::from_utf8_lossy(entry.path_bytes()).into_owned());
    let untracked: Vec<String> =
        untracked.filter(|name| name != "debian/" && !output::is_output(&directory.join(name))).collect();
    if !untracked.is_empty() {
        let shown = text::list(untracked.iter().take(5));
        reporter.note(&format!(
            "left out {} untracked paths ({shown}); `git add` what belongs to the source",
            untracked.len()
        ));
    }
    Ok(names)
}

fn walked(directory: &Path) -> Result<Vec<String>> {
    let wanted = |entry: &walkdir::DirEntry| {
        let is_made = || entry.path().join("CMakeCache.txt").exists() || output::is_output(entry.path());
        let is_private = [".git", ".hg", ".svn", ".pc"].iter().any(|name| entry.file_name() == *name);
        entry.depth() == 0 || !(is_private || (entry.file_type().is_dir() && is_made()))
    };
    let mut names = Vec::new();
    for entry in WalkDir::new(directory).into_iter().filter_entry(wanted) {
        let entry = entry?;
        if entry.file_type().is_file() || entry.file_type().is_symlink() {
            names.push(files::relative(entry.path(), directory)?);
        }
    }
    Ok(names)
}

/// Upstream's files, sorted, without any packaging.
pub fn list(directory: &Path, reporter: &dyn Reporter) -> Result<Vec<String>> {
    let mut names = match repository(directory)? {
        Some(repository) => tracked(&repository, directory, reporter)?,
        None => walked(directory)?,
    };
    names.retain(|name| !name.starts_with("debian/"));
    names.sort();
    names.dedup();
    Ok(names)
}

pub fn newest_time(directory: &Path, names: &[String]) -> i64 {
    names
        .iter()
        .filter_map(|name| directory.join(name).symlink_metadata().ok())
        .map(|found| found.mtime())
        .max()
        .unwrap_or(0)
}

fn releases(repository: &Repository, upstream: &Upstream) -> Result<BTreeMap<Oid, String>> {
    let mut found = Vec::new();
    for reference in repository.references_glob("refs/tags/*")?.flatten() {
        let version = version::of_release(&String::from_utf8_lossy(reference.shorthand_bytes()), upstream);
        found.extend(reference.peel_to_commit().ok().map(|commit| commit.id()).zip(version));
    }
    // Of two tags on one commit, the higher version stays.
    found.sort_by_cached_key(|(_, version)| version::sort_key(version));
    Ok(found.into_iter().collect())
}

/// Where a checkout stands: at a release, or some commits after one.
pub fn revision(directory: &Path, upstream: &Upstream) -> Result<Option<Revision>> {
    let Some(repository) = repository(directory)? else { return Ok(None) };
    let head = repository.head()?.peel_to_commit()?;
    let releases = releases(&repository, upstream)?;
    let mut revision = Revision {
        commit: git::short(head.id()),
        time: head.time().seconds(),
        version: releases.get(&head.id()).cloned(),
        count: None,
    };
    if revision.version.is_none() {
        let mut walk = repository.revwalk()?;
        walk.push_head()?;
        let history: Vec<Oid> = walk.map_while(Result::ok).collect();
        let base =
            history.iter().filter_map(|commit| releases.get(commit)).max_by_key(|version| version::sort_key(version));
        revision.version = Some(format!("{}+{}", base.map_or("", String::as_str), git::snapshot_suffix(&head)));
        revision.count = (!repository.is_shallow()).then_some(history.len() as u64);
    }
    Ok(Some(revision))
}
