//! Finds where a file of the old release went in the new one.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::hunks::lines;
use crate::files::{self, Content};
use crate::text;

/// The share of lines that two files must have in common, as for git.
const ALIKE: f64 = 0.5;

pub struct Renames {
    old: PathBuf,
    new: PathBuf,
    /// The files that only the new release has, with their sizes. Listed on first need.
    added: Option<Vec<(String, u64)>>,
    found: BTreeMap<String, Option<String>>,
}

fn likeness(old: &HashSet<&[u8]>, new: &[u8]) -> f64 {
    let new: HashSet<&[u8]> = lines(new).into_iter().collect();
    let size = |lines: &mut dyn Iterator<Item = &&[u8]>| lines.map(|line| line.len()).sum::<usize>() as f64;
    size(&mut old.intersection(&new)) / size(&mut old.iter()).max(size(&mut new.iter())).max(1.0)
}

impl Renames {
    pub fn new(old: &Path, new: &Path) -> Self {
        Self { old: old.to_owned(), new: new.to_owned(), added: None, found: BTreeMap::new() }
    }

    fn list_added(&self) -> Result<Vec<(String, u64)>> {
        let mut added = Vec::new();
        for entry in WalkDir::new(&self.new)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || ![".git", ".pc"].iter().any(|name| entry.file_name() == *name))
        {
            let entry = entry?;
            let name = files::relative(entry.path(), &self.new)?;
            if entry.file_type().is_file() && !self.old.join(&name).exists() {
                added.push((name, entry.metadata()?.len()));
            }
        }
        Ok(added)
    }

    pub fn find(&mut self, path: &str) -> Result<Option<String>> {
        if let Some(known) = self.found.get(path) {
            return Ok(known.clone());
        }
        let Ok(original) = Content::read(&self.old.join(path)) else { return Ok(None) };
        if self.added.is_none() {
            self.added = Some(self.list_added()?);
        }
        let (old_lines, size): (HashSet<&[u8]>, u64) =
            (lines(&original.bytes).into_iter().collect(), original.bytes.len() as u64);
        let mut best: Option<((f64, bool), &String)> = None;
        for (name, _) in self.added.iter().flatten().filter(|(_, other)| (size / 2..=size * 2).contains(other)) {
            let rank = (
                likeness(&old_lines, &Content::read(&self.new.join(name))?.bytes),
                text::base_name(name) == text::base_name(path),
            );
            if rank.0 >= ALIKE && best.is_none_or(|(other, _)| rank > other) {
                best = Some((rank, name));
            }
        }
        Ok(self.found.entry(path.to_owned()).or_insert(best.map(|(_, name)| name.clone())).clone())
    }
}
