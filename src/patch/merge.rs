//! Differences and three-way merges of single files, by git's algorithms.

use std::ops::Range;

use anyhow::Result;
use git2::{DiffOptions, MergeFileInput, MergeFileOptions};

use super::hunks::lines;
use super::{Hunk, Patch};

/// What to do with two edits that touch without overlapping, which git takes for a conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touching {
    /// Merge them if both change existing lines, or if we insert beside lines that they only remove.
    /// An insertion beside a changed line of code is too often wrong.
    Cautious,
    /// Also merge an insertion beside a changed line, as suits lists of independent lines.
    Lenient,
}

pub struct Sides<'a> {
    pub base: &'a [u8],
    pub ours: &'a [u8],
    pub theirs: &'a [u8],
    /// For the conflict markers: ours, base, theirs.
    pub labels: [&'a str; 3],
}

/// Lines of the base, and what replaces them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit<'a> {
    pub range: Range<usize>,
    pub lines: Vec<&'a [u8]>,
}

fn compare<'a>(old: &'a [u8], new: &'a [u8], context: u32) -> Result<git2::Patch<'a>> {
    let mut options = DiffOptions::new();
    options.context_lines(context).force_text(true).indent_heuristic(true);
    Ok(git2::Patch::from_buffers(old, None, new, None, Some(&mut options))?)
}

/// The hunks that turn `old` into `new`.
pub fn difference(old: &[u8], new: &[u8]) -> Result<Vec<Hunk>> {
    if old == new {
        return Ok(Vec::new());
    }
    let text = compare(old, new, 3)?.to_buf()?;
    Ok(Patch::parse("", "a new diff", &text, 1)?.files.remove(0).hunks)
}

pub fn edits<'a>(base: &[u8], side: &'a [u8]) -> Result<Vec<Edit<'a>>> {
    let (compared, side_lines) = (compare(base, side, 0)?, lines(side));
    // An empty range is given by the line before it.
    let range = |start: u32, count: u32| {
        let first = (start - u32::from(count > 0)) as usize;
        first..first + count as usize
    };
    let edit = |index: usize| {
        let (hunk, _) = compared.hunk(index)?;
        Ok(Edit {
            range: range(hunk.old_start(), hunk.old_lines()),
            lines: side_lines[range(hunk.new_start(), hunk.new_lines())].to_vec(),
        })
    };
    (0..compared.num_hunks()).map(edit).collect()
}

fn merge_touching(sides: &Sides<'_>, touching: Touching) -> Result<Option<Vec<u8>>> {
    let theirs = edits(sides.base, sides.theirs)?;
    let mut all = [edits(sides.base, sides.ours)?, theirs.clone()].concat();
    all.sort_by_key(|edit| (edit.range.start, edit.range.end));
    all.dedup();
    let clash = |pair: &[Edit<'_>]| {
        let insertions = pair.iter().filter(|edit| edit.range.is_empty()).count();
        let they_only_remove = pair.iter().any(|edit| edit.lines.is_empty() && theirs.contains(edit));
        let allowed = usize::from(touching == Touching::Lenient || they_only_remove);
        pair[0].range.end > pair[1].range.start || (pair[0].range.end == pair[1].range.start && insertions > allowed)
    };
    if all.windows(2).any(clash) {
        return Ok(None);
    }
    let mut merged = lines(sides.base);
    for edit in all.into_iter().rev() {
        merged.splice(edit.range, edit.lines);
    }
    // Two lines must not be joined because one was the last of its file.
    let is_whole = merged.iter().rev().skip(1).all(|line| line.ends_with(b"\n"));
    Ok(is_whole.then(|| merged.concat()))
}

/// The merged text, or else the text with its conflicts marked.
pub fn merge(sides: &Sides<'_>, touching: Touching) -> Result<std::result::Result<Vec<u8>, Vec<u8>>> {
    if sides.base == sides.ours || sides.ours == sides.theirs {
        return Ok(Ok(sides.theirs.to_vec()));
    }
    if sides.base == sides.theirs {
        return Ok(Ok(sides.ours.to_vec()));
    }
    let run = |shows_base: bool| {
        let [base, ours, theirs] = [sides.base, sides.ours, sides.theirs].map(|content| {
            let mut input = MergeFileInput::new();
            input.content(content);
            input
        });
        let mut options = MergeFileOptions::new();
        options
            .our_label(sides.labels[0])?
            .ancestor_label(sides.labels[1])?
            .their_label(sides.labels[2])?
            .style_diff3(shows_base);
        git2::merge_file(&base, &ours, &theirs, Some(&mut options))
    };
    // Showing the base makes git merge less eagerly, so that is asked for only once it has failed.
    let merged = run(false)?;
    if merged.is_automergeable() {
        return Ok(Ok(merged.content().to_vec()));
    }
    Ok(match merge_touching(sides, touching)? {
        Some(text) => Ok(text),
        None => Err(run(true)?.content().to_vec()),
    })
}

pub fn has_markers(text: &[u8]) -> bool {
    ["<<<<<<< ", ">>>>>>> "].iter().any(|marker| lines(text).iter().any(|line| line.starts_with(marker.as_bytes())))
}
