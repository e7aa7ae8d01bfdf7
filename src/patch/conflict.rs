//! Explains why a patch could not be taken to the new release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;
use serde::Serialize;

use super::hunks::lines;
use super::merge::{self, Sides};
use super::refresh::{Change, Merged, bytes};

use crate::text;

/// Names of code, as opposed to the words of a comment.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| text::byte_pattern(r"(?-u)\b[A-Za-z]\w*(_|[a-z][A-Z])\w+"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    TargetGone,
    EarlierConflict,
    UpstreamInOtherWords,
    PartlyUpstream,
    BothChanged,
    /// Its marked files still have markers.
    Unresolved,
    FitsNeitherRelease,
}

#[derive(Debug, Serialize)]
pub struct Conflict {
    pub kind: Kind,
    pub explanation: String,
    pub places: Vec<Place>,
}

/// The three sides of one conflict.
#[derive(Debug, Default, Serialize)]
pub struct Place {
    pub file: String,
    /// In the marked file.
    pub line: usize,
    pub upstream: Vec<String>,
    pub base: Vec<String>,
    pub patch: Vec<String>,
    /// The upstream commit that last changed these lines, where the history is at hand.
    pub commit: Option<String>,
}

/// Marks a file that one side removed and the other changed.
pub fn whole_file(sides: &Sides<'_>) -> Vec<u8> {
    let [ours, base, theirs] = sides.labels;
    let parts = [
        (format!("<<<<<<< {ours}\n"), sides.ours),
        (format!("||||||| {base}\n"), sides.base),
        ("=======\n".to_owned(), sides.theirs),
        (format!(">>>>>>> {theirs}\n"), &[]),
    ];
    let end = |text: &[u8]| if text.is_empty() || text.ends_with(b"\n") { &b""[..] } else { b"\n" };
    parts.iter().flat_map(|(marker, text)| [marker.as_bytes(), text, end(text)].concat()).collect()
}

fn places(file: &str, marked: &[u8]) -> Vec<Place> {
    let (mut places, mut side) = (Vec::<Place>::new(), None);
    for (number, line) in (1..).zip(lines(marked)) {
        let text = String::from_utf8_lossy(line).trim_end().to_owned();
        match (text.get(..7), side, places.last_mut()) {
            (Some("<<<<<<<"), ..) => {
                places.push(Place { file: file.to_owned(), line: number, ..Place::default() });
                side = Some(0);
            }
            (Some("|||||||"), Some(0), _) => side = Some(1),
            (Some("======="), Some(0 | 1), _) if text.len() == 7 => side = Some(2),
            (Some(">>>>>>>"), Some(2), _) => side = None,
            (_, Some(side), Some(place)) => [&mut place.upstream, &mut place.base, &mut place.patch][side].push(text),
            _ => {}
        }
    }
    places
}

pub fn without_merge(resolution: Option<&Change>) -> Conflict {
    let (kind, explanation) = match resolution {
        Some(_) => (Kind::Unresolved, "its marked files still have conflict markers"),
        None => (
            Kind::FitsNeitherRelease,
            "it applies to neither release without fuzz; is the old release the one that it was made for?",
        ),
    };
    let places = resolution.into_iter().flatten().flat_map(|(path, file)| places(path, bytes(&file.after))).collect();
    Conflict { kind, explanation: explanation.to_owned(), places }
}

/// How often each name stands in one side of the files.
fn identifiers<'a>(texts: impl Iterator<Item = &'a [u8]>) -> BTreeMap<&'a [u8], usize> {
    let mut counts = BTreeMap::new();
    texts
        .flat_map(|text| IDENTIFIER.find_iter(text))
        .for_each(|found| *counts.entry(found.as_bytes()).or_default() += 1);
    counts
}

/// The name that the patch is about, if the new release has it too: the one it introduces and uses most.
fn adopted_name(merged: &[Merged<'_>]) -> Option<String> {
    let before = identifiers(merged.iter().map(|file| bytes(&file.old.before)));
    let after = identifiers(merged.iter().map(|file| bytes(&file.old.after)));
    let introduced = after.into_iter().filter(|(name, count)| *count > 1 && !before.contains_key(name));
    let (name, _) = introduced.max_by_key(|(name, count)| (*count, std::cmp::Reverse(*name)))?;
    identifiers(merged.iter().map(|file| bytes(&file.new.before)))
        .contains_key(name)
        .then(|| String::from_utf8_lossy(name).into_owned())
}

/// Whether upstream has made one of the patch's own edits, or added most of its lines.
fn is_partly_upstream(file: &Merged<'_>) -> Result<bool> {
    let base = bytes(&file.old.before);
    let (by_patch, by_upstream) =
        (merge::edits(base, bytes(&file.old.after))?, merge::edits(base, bytes(&file.new.before))?);
    let added = |edits: &[merge::Edit<'_>]| -> BTreeSet<Vec<u8>> {
        edits
            .iter()
            .flat_map(|edit| &edit.lines)
            .map(|line| line.trim_ascii().to_vec())
            .filter(|line| line.len() > 8)
            .collect()
    };
    let own = added(&by_patch);
    let shared = &own & &added(&by_upstream);
    Ok(by_patch.iter().any(|edit| by_upstream.contains(edit)) || shared.len() * 2 > own.len())
}

/// `blocked` gives the earlier conflicting patch for each file that has one.
pub fn explain(merged: &[Merged<'_>], blocked: &BTreeMap<String, String>) -> Result<Conflict> {
    let conflicting = || merged.iter().filter(|file| file.is_conflict);
    let is_partly = merged.iter().map(is_partly_upstream).collect::<Result<Vec<_>>>()?.contains(&true);
    let (kind, explanation) = if let Some(file) =
        conflicting().find(|file| file.new.before.is_none() && !blocked.contains_key(file.old_path))
    {
        (Kind::TargetGone, format!("the new release has no {}, and no file like it", file.old_path))
    } else if let Some(earlier) = conflicting().find_map(|file| blocked.get(file.old_path)) {
        (
            Kind::EarlierConflict,
            format!("it may be a result of the conflict in {earlier}, which changes the same file; settle that first"),
        )
    } else if let Some(name) = adopted_name(merged) {
        (
            Kind::UpstreamInOtherWords,
            format!("it seems to be upstream in other words: the new release has {name}, which the patch introduced"),
        )
    } else if is_partly {
        (Kind::PartlyUpstream, "it is partly upstream; keep only what the new release still lacks".to_owned())
    } else {
        (Kind::BothChanged, "both upstream and the patch changed these lines".to_owned())
    };
    Ok(Conflict {
        kind,
        explanation,
        places: conflicting().flat_map(|file| places(&file.path, bytes(&file.new.after))).collect(),
    })
}

/// The commit, up to `newest`, that wrote upstream's side of a conflict, or else last changed its file.
pub fn blame(repository: &git2::Repository, newest: git2::Oid, path: &str, place: &Place) -> Option<String> {
    let blob_at = |commit: &git2::Commit<'_>| Some(commit.tree().ok()?.get_path(Path::new(path)).ok()?.id());
    let has_upstream_side = |commit: &git2::Commit<'_>| {
        let text = blob_at(commit)
            .and_then(|blob| repository.find_blob(blob).ok())
            .map(|blob| String::from_utf8_lossy(blob.content()).into_owned());
        let text = text.unwrap_or_default();
        let present: BTreeSet<&str> = text.lines().map(str::trim_end).collect();
        let is_there = |line: &String| present.contains(line.as_str());
        // Where upstream only removed lines, it is their absence that counts.
        let mut written = place.upstream.iter().filter(|line| !place.base.contains(line)).peekable();
        if written.peek().is_some() { written.all(is_there) } else { !place.base.iter().all(is_there) }
    };
    let mut commit = repository.find_commit(newest).ok().filter(has_upstream_side)?;
    loop {
        let parent = commit.parents().find(|parent| blob_at(parent) == blob_at(&commit) || has_upstream_side(parent));
        match parent {
            Some(parent) => commit = parent,
            // Where the history ends, the change is older than what is known.
            None if commit.parent_count() == 0 => return None,
            None => {
                return Some(format!(
                    "{:.12} {}",
                    commit.id(),
                    String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default())
                ));
            }
        }
    }
}
