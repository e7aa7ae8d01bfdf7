//! A source tree with patches applied in memory, so that it is written whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{FileDiff, Patch, Relocation, hunks};
use crate::error::WorkFailed;
use crate::files::{self, Content};
use crate::transaction::{self, Changes};

/// Why a patch does not apply.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub cause: String,
    /// The line of the patch file at which the hunk begins.
    pub line: Option<usize>,
}

#[derive(Clone)]
pub struct Tree {
    root: PathBuf,
    changes: Changes,
}

impl Tree {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), changes: Changes::new() }
    }

    pub fn read(&self, name: &str) -> Result<Option<Content>> {
        if let Some(changed) = self.changes.get(name) {
            return Ok(changed.clone());
        }
        let mut path = self.root.clone();
        for part in name.split('/') {
            path.push(part);
            ensure!(
                !path.is_symlink(),
                "a patch changes {name}, but {} is a symbolic link, which could lead out of the source tree; \
                 name the real file",
                files::relative(&path, &self.root)?
            );
        }
        path.exists().then(|| Content::read(&path)).transpose()
    }

    pub fn has_directory(&self, name: &str) -> bool {
        self.root.join(name).symlink_metadata().is_ok_and(|found| found.is_dir())
    }

    pub fn changed(&self) -> impl Iterator<Item = &str> {
        self.changes.keys().map(String::as_str)
    }

    /// The files as the patch would leave them, or why it does not apply.
    pub fn preview(&self, patch: &Patch) -> Result<std::result::Result<Changes, Rejection>> {
        let mut pending = Changes::new();
        for file in &patch.files {
            if let Some(rejection) = self.apply_file(file, &mut pending)? {
                return Ok(Err(rejection));
            }
        }
        Ok(Ok(pending))
    }

    /// Takes in the files that [`Self::preview`] gave.
    pub fn take(&mut self, files: impl IntoIterator<Item = (String, Option<Content>)>) {
        self.changes.extend(files);
    }

    /// Applies all of the patch, or none of it and says why.
    pub fn try_apply(&mut self, patch: &Patch) -> Result<Option<Rejection>> {
        Ok(self.preview(patch)?.map(|pending| self.take(pending)).err())
    }

    pub fn apply(&mut self, patch: &Patch) -> Result<()> {
        let Some(Rejection { cause, line }) = self.try_apply(patch)? else {
            return Ok(());
        };
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Err(WorkFailed(format!(
            "{}{line}: {cause}; refresh the patch for this release. No file was changed",
            patch.origin
        ))
        .into())
    }

    fn apply_file(&self, file: &FileDiff, pending: &mut Changes) -> Result<Option<Rejection>> {
        let read = |name: &str| pending.get(name).map_or_else(|| self.read(name), |changed| Ok(changed.clone()));
        let reject = |cause: String, line: Option<usize>| Ok(Some(Rejection { cause, line }));
        let mut target = file.path();
        let mut before = read(target)?;
        let old_name = file.old.as_deref().unwrap_or(target);
        // Plain diffs often name a backup, such as `x.orig`, on one side.
        if file.relocation.is_some() || (before.is_none() && old_name != target) {
            before = read(old_name)?;
            if file.relocation.is_none() && before.is_some() {
                target = old_name;
            }
        }
        let creates = file.old.is_none()
            || matches!(&file.hunks[..], [hunk] if hunk.old_start == 0 && hunk.old_lines().next().is_none());
        let before = match before {
            Some(content) if file.old.is_none() && !content.bytes.is_empty() => {
                return reject(format!("{target} is to be created, but exists"), None);
            }
            Some(content) => content,
            None if creates => Content::default(),
            None => return reject(format!("{old_name} does not exist"), None),
        };
        let bytes = match hunks::apply(&before.bytes, &file.hunks) {
            Ok(bytes) => bytes,
            Err(hunk) => {
                let hint =
                    hunks::blank_difference(&before.bytes, hunk).map(|what| format!(" (it differs only in {what})"));
                let cause = format!(
                    "{target} does not have the text expected near line {}{}",
                    hunk.old_start,
                    hint.unwrap_or_default()
                );
                return reject(cause, Some(hunk.line));
            }
        };
        if file.new.is_none() && !bytes.is_empty() {
            return reject(format!("{target} is to be deleted, but has other contents"), None);
        }
        if file.relocation == Some(Relocation::Rename) {
            pending.insert(old_name.to_owned(), None);
        }
        let executable = file.executable.unwrap_or(before.executable);
        pending.insert(target.to_owned(), file.new.is_some().then_some(Content { bytes, executable }));
        Ok(None)
    }

    pub fn commit(self) -> Result<()> {
        transaction::commit(&self.root, &self.changes)
    }
}
