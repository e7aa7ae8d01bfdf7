//! Writes packaging without losing what a person changed in it, by merging three ways against the record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use walkdir::WalkDir;

use crate::files::{self, Content, FileSet};
use crate::outline::Renamed;
use crate::patch::merge::{self, Sides, Touching};
use crate::patch::stack::MARKED;
use crate::record::{Record, Subject, Written};
use crate::text;
use crate::transaction::Changes;

/// Ends the name of the copy in which a conflict is marked.
const CONFLICT: &str = ".gpack-conflict";

/// Where one format's packaging lies in the output directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub record: String,
    /// A directory that is all packaging, whoever wrote it. Files in it may be named after packages.
    pub directory: Option<&'static str>,
    /// The file with the changelog, and the text at which that begins in it.
    pub changelog: (String, &'static str),
    /// The quilt directory or spec that lists the patches.
    pub patches: String,
}

/// The packaging in an output directory.
#[derive(Clone)]
pub struct Existing {
    directory: PathBuf,
    place: Place,
    pub record: Option<Record>,
    on_disk: FileSet,
    /// The same, with the changes that are to be made before the merge.
    files: FileSet,
}

/// What an output directory should hold next.
#[derive(Debug, Default)]
pub struct Merged {
    pub files: FileSet,
    /// Files in which a person's changes were kept.
    pub edited: Vec<String>,
    /// Copies with conflict markers, beside files that were left alone.
    pub conflicts: FileSet,
}

/// An editor's line ends are not an edit, and make and rpm cannot read them.
fn as_unix_text(name: &str, content: Content) -> Content {
    match (Written::of(name, &content), std::str::from_utf8(&content.bytes)) {
        (Written::Lines(_), Ok(text)) => Content { bytes: text::normalise(text).into_bytes(), ..content },
        _ => content,
    }
}

fn merge_file(
    name: &str,
    base: Option<Written>,
    ours: Content,
    theirs: &Content,
    conflicts: &mut FileSet,
) -> Result<Content> {
    let outcome = match base {
        Some(Written::Lines(lines)) => {
            let sides = Sides {
                base: &lines.join("\n").into_bytes(),
                ours: &ours.bytes,
                theirs: &theirs.bytes,
                labels: ["yours", "gpack before", "gpack now"],
            };
            merge::merge(&sides, Touching::Lenient)?
        }
        _ => Err(theirs.bytes.clone()),
    };
    Ok(match outcome {
        Ok(bytes) => Content { bytes, executable: theirs.executable },
        Err(marked) => {
            conflicts.insert(format!("{name}{CONFLICT}"), Content::plain(marked));
            ours
        }
    })
}

fn rename_keys<T>(files: &mut BTreeMap<String, T>, old: &str, new: &str) {
    let named: Vec<String> = files.keys().filter(|name| name.starts_with(old)).cloned().collect();
    for name in named {
        if let Some(content) = files.remove(&name) {
            files.entry(name.replacen(old, new, 1)).or_insert(content);
        }
    }
}

impl Existing {
    /// `others` names further files of the packaging, such as the patches that a spec lists.
    pub fn read(directory: &Path, place: &Place, source: &str, others: &[String]) -> Result<Self> {
        let path = directory.join(&place.record);
        let record = path.exists().then(|| Record::read(&path)).transpose()?;
        if let Some(other) = record.as_ref().map(|record| &record.subject.source).filter(|other| *other != source) {
            bail!(
                "{} holds the packaging of {other}; give {source} a directory of its own with --out",
                directory.display()
            );
        }
        let mut names: BTreeSet<String> = record.iter().flat_map(|record| record.files.keys().cloned()).collect();
        names.extend([place.changelog.0.clone(), place.record.clone()].into_iter().chain(others.iter().cloned()));
        if let Some(inner) = place.directory.map(|name| directory.join(name)).filter(|path| path.exists()) {
            let is_marked = |entry: &walkdir::DirEntry| {
                entry.file_type().is_dir() && entry.file_name().to_string_lossy().ends_with(MARKED)
            };
            for entry in WalkDir::new(inner).into_iter().filter_entry(|entry| !is_marked(entry)) {
                names.insert(files::relative(entry?.path(), directory)?);
            }
        }
        let present = names.into_iter().filter(|name| directory.join(name).is_file());
        let on_disk: FileSet =
            present.map(|name| Ok((name.clone(), Content::read(&directory.join(name))?))).collect::<Result<_>>()?;
        Ok(Self { directory: directory.to_owned(), place: place.clone(), record, files: on_disk.clone(), on_disk })
    }

    /// Takes changes in as if a person had made them.
    pub fn edit(&mut self, changes: &Changes) {
        for (name, content) in changes {
            match content {
                Some(content) => self.files.insert(name.clone(), content.clone()),
                None => self.files.remove(name),
            };
        }
    }

    /// Lets the files named after a package follow it to its new name, whoever wrote them.
    pub fn follow(&mut self, renamed: &[Renamed]) {
        for (directory, Renamed { old, new }) in
            self.place.directory.iter().flat_map(|directory| renamed.iter().map(move |renamed| (directory, renamed)))
        {
            let (old, new) = (format!("{directory}/{old}."), format!("{directory}/{new}."));
            rename_keys(&mut self.files, &old, &new);
            self.record.iter_mut().for_each(|record| rename_keys(&mut record.files, &old, &new));
        }
    }

    /// The changelog so far, without the text that begins it.
    pub fn changelog(&self) -> String {
        let (name, start) = &self.place.changelog;
        let content = self
            .files
            .get(name)
            .map(|content| text::normalise(&String::from_utf8_lossy(&content.bytes)))
            .unwrap_or_default();
        content.split_once(start).map(|(_, entries)| entries.to_owned()).unwrap_or_default()
    }

    /// What gpack wrote last time. The changelog counts as gpack's, since the new one continues it.
    fn base(&self, name: &str) -> Option<Written> {
        let written = self.record.as_ref()?.files.get(name)?;
        match (written, &self.place.changelog) {
            (Written::Lines(lines), (file, start)) if file == name => {
                let whole = lines.join("\n");
                let head = whole.split_once(start).map_or(whole.as_str(), |(head, _)| head);
                Some(Written::of(name, &Content::plain(format!("{head}{start}{}", self.changelog()))))
            }
            _ => Some(written.clone()),
        }
    }

    /// A file as it is now, even if it is not known as part of the packaging.
    fn current(&self, name: &str) -> Result<Option<Content>> {
        let path = self.directory.join(name);
        let is_stranger = !self.on_disk.contains_key(name) && path.is_file();
        self.files.get(name).cloned().map(Ok).or_else(|| is_stranger.then(|| Content::read(&path))).transpose()
    }

    pub fn merge(&self, new: &FileSet, subject: Subject) -> Result<Merged> {
        let mut merged = Merged::default();
        let names: BTreeSet<&String> = self
            .files
            .keys()
            .chain(new.keys())
            .filter(|name| !name.ends_with(CONFLICT) && **name != self.place.record)
            .collect();
        for name in names {
            let (theirs, base) = (new.get(name), self.base(name));
            let ours =
                self.current(name)?.map(|content| if base.is_some() { as_unix_text(name, content) } else { content });
            let written = |content: Option<&Content>| content.map(|content| Written::of(name, content));
            let result = if written(ours.as_ref()) == base || written(ours.as_ref()) == written(theirs) {
                theirs.cloned()
            } else {
                ensure!(
                    self.record.is_some(),
                    "{} was not written by gpack, and is left as it is; use `gpack update`, or give another directory with --out",
                    self.directory.join(name).display()
                );
                merged.edited.push(name.clone());
                match (ours, theirs) {
                    (Some(ours), Some(theirs)) if written(Some(theirs)) != base => {
                        Some(merge_file(name, base, ours, theirs, &mut merged.conflicts)?)
                    }
                    (ours, _) => ours,
                }
            };
            merged.files.extend(result.map(|content| (name.clone(), content)));
            // A conflict stands until its copy is deleted.
            let marked = format!("{name}{CONFLICT}");
            if let Some(content) = self.current(&marked)? {
                merged.conflicts.entry(marked).or_insert(content);
            }
        }
        merged.files.insert(self.place.record.clone(), Record::new(subject, new).to_content()?);
        Ok(merged)
    }

    /// What has to change on disk for the directory to hold `merged`.
    pub fn changes(&self, merged: &Merged) -> Changes {
        let written = merged
            .files
            .iter()
            .chain(&merged.conflicts)
            .filter(|(name, content)| self.on_disk.get(*name) != Some(content));
        let gone = self.on_disk.keys().filter(|name| !merged.files.contains_key(*name) && !name.ends_with(CONFLICT));
        written
            .map(|(name, content)| (name.clone(), Some(content.clone())))
            .chain(gone.map(|name| (name.clone(), None)))
            .collect()
    }
}
