//! Takes patches from one release to the next, by merging three ways and never by fuzz.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::conflict::{self, Conflict};
use super::merge::{self, Sides, Touching};
use super::renames::Renames;
use super::{FileDiff, Patch, Relocation, Tree, hunks};
use crate::files::Content;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Unchanged,
    Refreshed,
    MergedUpstream,
    Conflict,
}

/// One file before and after a change. `None` stands for no file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    pub before: Option<Content>,
    pub after: Option<Content>,
}

pub type Change = BTreeMap<String, Versions>;

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<Conflict>,
    /// The patch for the new release, if there is still one that applies.
    #[serde(skip)]
    pub patch: Option<Patch>,
    /// For a new conflict: the new release's files, and what they should become, with markers.
    #[serde(skip)]
    pub marked: Change,
}

/// The two releases, each with the patches so far applied.
pub struct Refresher {
    old: Tree,
    new: Tree,
    renames: Renames,
    /// The first conflicting patch that touches each file.
    blocked: BTreeMap<String, String>,
}

/// A file that a patch changes, as it is in the new release.
pub struct Merged<'a> {
    pub old_path: &'a str,
    pub path: String,
    pub old: &'a Versions,
    pub new: Versions,
    pub is_conflict: bool,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unchanged => "unchanged",
            Self::Refreshed => "refreshed",
            Self::MergedUpstream => "merged-upstream",
            Self::Conflict => "conflict",
        }
    }
}

pub fn bytes(content: &Option<Content>) -> &[u8] {
    content.as_ref().map_or(&[], |content| &content.bytes)
}

/// What a patch would do to a tree, if it applies.
fn effect(tree: &Tree, patch: &Patch) -> Result<Option<Change>> {
    let Ok(after) = tree.preview(patch)? else { return Ok(None) };
    after
        .into_iter()
        .map(|(path, after)| Ok((path.clone(), Versions { before: tree.read(&path)?, after })))
        .collect::<Result<_>>()
        .map(Some)
}

/// The diff of one file, or nothing if it is the same.
pub fn file_diff(path: &str, versions: &Versions) -> Result<Option<FileDiff>> {
    let is_executable = |content: &Option<Content>| content.as_ref().is_some_and(|content| content.executable);
    let changes_mode = versions.after.is_some() && is_executable(&versions.before) != is_executable(&versions.after);
    let diff = FileDiff {
        old: versions.before.as_ref().map(|_| path.to_owned()),
        new: versions.after.as_ref().map(|_| path.to_owned()),
        executable: changes_mode.then(|| is_executable(&versions.after)),
        hunks: merge::difference(bytes(&versions.before), bytes(&versions.after))?,
        ..FileDiff::default()
    };
    Ok((versions.before != versions.after).then_some(diff))
}

/// The patch's own text around diffs that have the merged effect. Hunks that still do are kept.
fn rebuilt(patch: &Patch, merged: &[Merged<'_>]) -> Result<Patch> {
    let mut left: BTreeMap<&str, &Merged<'_>> = merged.iter().map(|file| (file.old_path, file)).collect();
    let (mut files, mut text) = (Vec::new(), Vec::new());
    for section in &patch.files {
        text.extend(&section.preamble);
        let mut own: Vec<&Merged<'_>> =
            section.new.iter().chain(&section.old).filter_map(|name| left.remove(name.as_str())).collect();
        let mut diffs = Vec::new();
        if let ([to, from], Some(Relocation::Rename)) = (&own[..], section.relocation)
            && let (None, Some(_), Some(_), None) = (&to.new.before, &to.new.after, &from.new.before, &from.new.after)
        {
            let moved =
                file_diff(&to.path, &Versions { before: from.new.before.clone(), after: to.new.after.clone() })?;
            diffs.push(FileDiff {
                old: Some(from.path.clone()),
                new: Some(to.path.clone()),
                relocation: section.relocation,
                ..moved.unwrap_or_default()
            });
            own.clear();
        }
        for file in own {
            let still_fits = hunks::apply(bytes(&file.new.before), &section.hunks)
                .is_ok_and(|result| result == bytes(&file.new.after));
            diffs.extend(
                file_diff(&file.path, &file.new)?
                    .map(|diff| if still_fits { FileDiff { hunks: section.hunks.clone(), ..diff } } else { diff }),
            );
        }
        files.extend(diffs.into_iter().map(|diff| FileDiff {
            preamble: std::mem::take(&mut text),
            is_git: section.is_git,
            ..diff
        }));
    }
    for file in left.into_values() {
        files.extend(
            file_diff(&file.path, &file.new)?.map(|diff| FileDiff { preamble: std::mem::take(&mut text), ..diff }),
        );
    }
    Ok(Patch { files, trailer: [text, patch.trailer.clone()].concat(), verbatim: None, ..patch.clone() })
}

impl Refresher {
    pub fn new(old: &Path, new: &Path) -> Self {
        Self { old: Tree::new(old), new: Tree::new(new), renames: Renames::new(old, new), blocked: BTreeMap::new() }
    }

    /// Passes over a patch that the new release does not get.
    pub fn skip(&mut self, patch: &Patch) -> Result<()> {
        self.old.try_apply(patch).map(drop)
    }

    /// A file's path and contents in the new release.
    fn follow(&mut self, old_path: &str, old: &Versions) -> Result<(String, Option<Content>)> {
        let upstream = self.new.read(old_path)?;
        let renamed = if old.before.is_some() && upstream.is_none() { self.renames.find(old_path)? } else { None };
        renamed.map_or(Ok((old_path.to_owned(), upstream)), |path| Ok((path.clone(), self.new.read(&path)?)))
    }

    fn merge_file<'a>(
        name: &str,
        (old_path, old): (&'a String, &'a Versions),
        (path, upstream): (String, Option<Content>),
    ) -> Result<Merged<'a>> {
        let (after, is_conflict) = if upstream == old.before || upstream == old.after {
            (old.after.clone(), false)
        } else {
            let sides = Sides {
                base: bytes(&old.before),
                ours: bytes(&upstream),
                theirs: bytes(&old.after),
                labels: ["new release", "old release", name],
            };
            let modes = [&old.before, &old.after, &upstream]
                .map(|content| content.as_ref().is_some_and(|content| content.executable));
            let executable = if modes[0] == modes[1] { modes[2] } else { modes[1] };
            let is_gone = upstream.is_none() || old.after.is_none();
            match merge::merge(&sides, Touching::Cautious)? {
                Ok(bytes) if !is_gone => (Some(Content { bytes, executable }), false),
                Ok(_) => (Some(Content { bytes: conflict::whole_file(&sides), executable }), true),
                Err(bytes) => (Some(Content { bytes, executable }), true),
            }
        };
        Ok(Merged { old_path, path, old, new: Versions { before: upstream, after }, is_conflict })
    }

    /// A rename carries upstream's changes to the old file over to the new one.
    fn merge_renamed(patch: &Patch, merged: &mut [Merged<'_>]) -> Result<()> {
        for section in patch.files.iter().filter(|section| section.relocation == Some(Relocation::Rename)) {
            let find = |name: &Option<String>| merged.iter().position(|file| Some(file.old_path) == name.as_deref());
            let (Some(from), Some(to)) = (find(&section.old), find(&section.new)) else { continue };
            if !merged[from].is_conflict || merged[from].new.before.is_none() || merged[to].new.before.is_some() {
                continue;
            }
            let sides = Sides {
                base: bytes(&merged[from].old.before),
                ours: bytes(&merged[from].new.before),
                theirs: bytes(&merged[to].old.after),
                labels: ["new release", "old release", &patch.name],
            };
            let result = merge::merge(&sides, Touching::Cautious)?;
            (merged[from].new.after, merged[from].is_conflict, merged[to].is_conflict) = (None, false, result.is_err());
            let (Ok(text) | Err(text)) = result;
            merged[to].new.after.iter_mut().for_each(|content| content.bytes.clone_from(&text));
        }
        Ok(())
    }

    /// `resolution` is what the maintainer made of this patch's marked files, if there are any.
    pub fn next(&mut self, patch: &Patch, resolution: Option<&Change>) -> Result<Outcome> {
        let outcome = |status: Status, kept: Option<Patch>| Outcome {
            name: patch.name.clone(),
            status,
            conflict: None,
            patch: kept,
            marked: Change::new(),
        };
        let (in_old, in_new) = rayon::join(|| effect(&self.old, patch), || effect(&self.new, patch));
        let (in_old, in_new) = (in_old?, in_new?);
        self.old.take(in_old.iter().flatten().map(|(path, file)| (path.clone(), file.after.clone())));
        let is_settled = |change: &&Change| {
            change
                .values()
                .all(|file| !merge::has_markers(bytes(&file.after)) || merge::has_markers(bytes(&file.before)))
        };
        let change = match (resolution.filter(is_settled), in_old.as_ref().filter(|_| resolution.is_none())) {
            (Some(change), _) | (None, Some(change)) => change,
            // It was refreshed before, or by hand.
            (None, None) if in_new.is_some() => {
                return self.new.apply(patch).map(|()| outcome(Status::Unchanged, Some(patch.clone())));
            }
            (None, None) => {
                return Ok(Outcome {
                    conflict: Some(conflict::without_merge(resolution)),
                    ..outcome(Status::Conflict, None)
                });
            }
        };
        let followed =
            change.iter().map(|(path, old)| Ok(((path, old), self.follow(path, old)?))).collect::<Result<Vec<_>>>()?;
        let merged = followed.into_par_iter().map(|(old, new)| Self::merge_file(&patch.name, old, new));
        let mut merged = merged.collect::<Result<Vec<_>>>()?;
        Self::merge_renamed(patch, &mut merged)?;
        let result: Change = merged.iter().map(|file| (file.path.clone(), file.new.clone())).collect();

        if merged.iter().any(|file| file.is_conflict) {
            let conflict = conflict::explain(&merged, &self.blocked)?;
            for path in merged.iter().flat_map(|file| [file.old_path, &file.path]).collect::<BTreeSet<_>>() {
                self.blocked.entry(path.to_owned()).or_insert_with(|| patch.name.clone());
            }
            return Ok(Outcome { conflict: Some(conflict), marked: result, ..outcome(Status::Conflict, None) });
        }
        if result.values().all(|file| file.before == file.after) {
            return Ok(outcome(Status::MergedUpstream, None));
        }
        if in_new.as_ref() == Some(&result) {
            self.new.take(result.into_iter().map(|(path, file)| (path, file.after)));
            return Ok(outcome(Status::Unchanged, Some(patch.clone())));
        }
        let kept = rebuilt(patch, &merged)?;
        self.new.apply(&kept)?;
        Ok(outcome(Status::Refreshed, Some(kept)))
    }
}
