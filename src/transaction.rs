//! Changes several files of a directory so that a killed run leaves the old ones, or a journal
//! from which the next run completes the new ones.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::files::{self, Content};
use crate::text;

const JOURNAL: &str = ".gpack-journal";
const MANIFEST: &str = "manifest.json";

/// New contents by relative path. `None` removes a file or a directory.
pub type Changes = BTreeMap<String, Option<Content>>;

pub fn commit(directory: &Path, changes: &Changes) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let journal = directory.join(JOURNAL);
    let staging = files::dir_beside(&journal)?;
    for (index, content) in changes.values().enumerate() {
        content.iter().try_for_each(|content| files::write(&staging.path().join(index.to_string()), content))?;
    }
    let manifest: Vec<(&String, bool)> = changes.iter().map(|(name, content)| (name, content.is_some())).collect();
    files::write(&staging.path().join(MANIFEST), &Content::plain(serde_json::to_vec(&manifest)?))?;
    // From this rename on, the change counts as made.
    files::rename(staging.path(), &journal)?;
    complete(directory, true)
}

/// A journal that this run did not write may have come with a stranger's tree, so no link in it is followed.
fn complete(directory: &Path, is_own: bool) -> Result<()> {
    let journal = directory.join(JOURNAL);
    let path = journal.join(MANIFEST);
    ensure!(!journal.is_symlink(), "{} is a link, which gpack did not make; delete it", journal.display());
    if path.exists() {
        let manifest: Vec<(String, bool)> =
            serde_json::from_slice(&Content::read(&path)?.bytes).with_context(|| files::cannot("understand", &path))?;
        // A path sorts before what lies below it, so a directory is emptied before it is filled again.
        for (index, (name, is_written)) in manifest.iter().enumerate() {
            let has_link = !is_own && name.match_indices('/').any(|(end, _)| directory.join(&name[..end]).is_symlink());
            let stays_inside = !name.is_empty() && text::stays_inside(name) && !has_link;
            ensure!(stays_inside, "{} names {name}, which leads out of its directory; delete it", path.display());
            let (staged, target) = (journal.join(index.to_string()), directory.join(name));
            let done = journal.join(format!("{index}.removed"));
            if *is_written && staged.exists() {
                target.parent().map_or(Ok(()), files::create_dir)?;
                files::rename(&staged, &target)?;
            } else if !is_written && !done.exists() {
                files::remove(&target)?;
                files::write(&done, &Content::default())?;
            }
        }
        files::remove(&path)?;
    }
    files::remove(&journal)
}

/// Completes a change that a killed run had committed, and discards one that it had not.
pub fn recover(directory: &Path) -> Result<()> {
    let names = if directory.is_dir() { files::names(directory)? } else { Vec::new() };
    names
        .iter()
        .filter(|name| name.starts_with(files::UNFINISHED))
        .try_for_each(|name| files::remove(&directory.join(name)))?;
    complete(directory, false)
}

/// Recovers, or for a run that must not write, fails if the directory is halfway between two states.
pub fn prepare(directory: &Path, may_write: bool) -> Result<()> {
    if may_write {
        return recover(directory);
    }
    ensure!(
        !directory.join(JOURNAL).exists(),
        "an interrupted run left {} half changed; run the command without --check or --diff to complete it",
        directory.display()
    );
    Ok(())
}
