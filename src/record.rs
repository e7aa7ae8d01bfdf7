//! Writes packaging without losing what a person changed in it. A record kept with the packaging
//! holds what gpack last wrote, which is the base of a three-way merge.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::files::{self, Content, FileSet};
use crate::text;

const FORMAT: u32 = 1;
pub const NAME: &str = "gpack.json";
/// Ends the name of the copy in which a conflict is marked.
const CONFLICT: &str = ".gpack-conflict";

/// Generated files, by their paths in the output directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packaging {
    pub files: FileSet,
    pub place: Place,
}

/// Where one format's packaging lies in the output directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub record: String,
    /// A directory that is all packaging, whoever wrote it.
    pub directory: Option<&'static str>,
    /// The file with the changelog, and the text at which that begins in it.
    pub changelog: (String, &'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Written {
    Lines(Vec<String>),
    /// For patches, which cannot be merged as text.
    Fingerprint(String),
}

/// What the packaging is of, for the commands that start from an output directory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Subject {
    pub source: String,
    /// As `--distro` takes it.
    pub target: String,
    /// The rules that the profile allows, with its reasons.
    pub allow: IndexMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Record {
    format: u32,
    subject: Subject,
    files: BTreeMap<String, Written>,
}

/// The packaging in an output directory as it is now.
pub struct Existing {
    directory: PathBuf,
    place: Place,
    record: Option<Record>,
    files: FileSet,
}

/// What an output directory should hold next.
#[derive(Debug)]
pub struct Merged {
    pub files: FileSet,
    /// Files in which a person's changes were kept.
    pub edited: Vec<String>,
    /// Copies with conflict markers, beside files that were left alone.
    pub conflicts: FileSet,
}

/// Whether gpack has written into a directory, which is then no part of anyone's source.
pub fn is_output(directory: &Path) -> bool {
    let has_record = || {
        directory.join("debian").join(NAME).exists()
            || files::names(directory).unwrap_or_default().iter().any(|name| name.ends_with(NAME))
    };
    !directory.join(crate::cmake::listing::LISTS).exists() && has_record()
}

pub fn subject_of(directory: &Path) -> Result<Subject> {
    let beside = files::names(directory)?.into_iter().filter(|name| name.ends_with(NAME));
    let record = [format!("debian/{NAME}")]
        .into_iter()
        .chain(beside)
        .map(|name| directory.join(name))
        .find(|path| path.exists());
    let record = record.with_context(|| {
        format!("{} holds no packaging of gpack's; name the --out directory of `gpack build`", directory.display())
    })?;
    Ok(read_record(&record)?.subject)
}

impl Written {
    fn of(name: &str, content: &Content) -> Self {
        let is_patch = name.ends_with(".patch") || (name.contains("/patches/") && !name.ends_with("/series"));
        match std::str::from_utf8(&content.bytes) {
            Ok(text) if !is_patch => Self::Lines(text.split('\n').map(str::to_owned).collect()),
            _ => Self::Fingerprint(files::fingerprint([&content.bytes])),
        }
    }
}

impl Existing {
    pub fn read(directory: &Path, place: &Place, source: &str) -> Result<Self> {
        let path = directory.join(&place.record);
        let record = path.exists().then(|| read_record(&path)).transpose()?;
        if let Some(other) = record.as_ref().map(|record| &record.subject.source).filter(|other| *other != source) {
            bail!(
                "{} holds the packaging of {other}; give {source} a directory of its own with --out",
                directory.display()
            );
        }
        let mut names: BTreeSet<String> = record.iter().flat_map(|record| record.files.keys().cloned()).collect();
        names.insert(place.changelog.0.clone());
        for entry in place
            .directory
            .map(|name| directory.join(name))
            .filter(|path| path.exists())
            .into_iter()
            .flat_map(WalkDir::new)
        {
            names.insert(files::relative(entry?.path(), directory)?);
        }
        let mut found = FileSet::new();
        for name in names.into_iter().filter(|name| *name != place.record && directory.join(name).is_file()) {
            if text::base_name(&name).starts_with(files::UNFINISHED) {
                files::remove(&directory.join(name))?;
            } else {
                found.insert(name.clone(), Content::read(&directory.join(name))?);
            }
        }
        Ok(Self { directory: directory.to_owned(), place: place.clone(), record, files: found })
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

    /// What gpack wrote last time. The changelog counts as gpack's, since `new` continues it.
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

    pub fn merge(&self, new: &Packaging, subject: Subject) -> Result<Merged> {
        let mut merged = Merged { files: FileSet::new(), edited: Vec::new(), conflicts: FileSet::new() };
        for name in
            self.files.keys().chain(new.files.keys()).filter(|name| !name.ends_with(CONFLICT)).collect::<BTreeSet<_>>()
        {
            let path = self.directory.join(name);
            let on_disk = self.files.get(name).cloned().map_or_else(
                || path.is_file().then(|| Content::read(&path)).transpose(),
                |content| Ok(Some(content)),
            )?;
            let ours = on_disk.map(|content| as_unix_text(name, content));
            let (theirs, base) = (new.files.get(name), self.base(name));
            let written = |content: Option<&Content>| content.map(|content| Written::of(name, content));
            let result = if written(ours.as_ref()) == base || written(ours.as_ref()) == written(theirs) {
                theirs.cloned()
            } else {
                ensure!(
                    self.record.is_some(),
                    "{} was not written by gpack, and is left as it is; give another directory with --out",
                    path.display()
                );
                merged.edited.push(name.clone());
                match (ours, theirs) {
                    (Some(ours), Some(theirs)) if written(Some(theirs)) != base => {
                        Some(merge_file(name, base, ours, theirs, &mut merged.conflicts))
                    }
                    (ours, _) => ours,
                }
            };
            merged.files.extend(result.map(|content| (name.clone(), content)));
            // A conflict stands until its copy is deleted.
            let marked = format!("{name}{CONFLICT}");
            if !merged.conflicts.contains_key(&marked) && self.directory.join(&marked).exists() {
                merged.conflicts.insert(marked.clone(), Content::read(&self.directory.join(marked))?);
            }
        }
        let written = new.files.iter().map(|(name, content)| (name.clone(), Written::of(name, content))).collect();
        let record = serde_json::to_string_pretty(&Record { format: FORMAT, subject, files: written })?;
        merged.files.insert(self.place.record.clone(), Content::plain(record + "\n"));
        Ok(merged)
    }

    /// Writes every file completely before replacing any, and the record last. If that is cut
    /// short, the next merge finds each file either as it was or as it should be.
    pub fn write(&self, merged: &Merged) -> Result<()> {
        let changed = merged
            .files
            .iter()
            .chain(&merged.conflicts)
            .filter(|(name, content)| self.files.get(*name) != Some(content));
        let mut staged = Vec::new();
        for (name, content) in changed {
            let path = self.directory.join(name);
            staged.push((*name == self.place.record, files::content_beside(&path, content)?, path));
        }
        staged.sort_by_key(|(is_record, ..)| *is_record);
        for gone in self.files.keys().filter(|name| !merged.files.contains_key(*name) && !name.ends_with(CONFLICT)) {
            files::remove(&self.directory.join(gone))?;
        }
        staged.into_iter().try_for_each(|(_, file, path)| files::persist(file, &path))
    }
}

fn read_record(path: &Path) -> Result<Record> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let content = text::read(path, 64 * files::MIB)?;
    let damaged = || format!("{} is damaged; restore it from version control", path.display());
    let Versioned { format } = serde_json::from_str(&content).with_context(damaged)?;
    ensure!(
        format <= FORMAT,
        "{} has format {format}, and this gpack reads up to {FORMAT}; upgrade gpack",
        path.display()
    );
    let record: Record = serde_json::from_str(&content).with_context(damaged)?;
    ensure!(record.files.keys().all(|name| text::resolve("", name)[1..] == *name), damaged());
    Ok(record)
}

/// An editor's line ends are not an edit, and make and rpm cannot read them.
fn as_unix_text(name: &str, content: Content) -> Content {
    match (Written::of(name, &content), std::str::from_utf8(&content.bytes)) {
        (Written::Lines(_), Ok(text)) => Content { bytes: text::normalise(text).into_bytes(), ..content },
        _ => content,
    }
}

fn merge_file(name: &str, base: Option<Written>, ours: Content, theirs: &Content, conflicts: &mut FileSet) -> Content {
    let outcome = match base {
        Some(Written::Lines(lines)) => diffy::merge_bytes(lines.join("\n").as_bytes(), &ours.bytes, &theirs.bytes),
        _ => Err(theirs.bytes.clone()),
    };
    match outcome {
        Ok(bytes) => Content { bytes, executable: theirs.executable },
        Err(marked) => {
            conflicts.insert(format!("{name}{CONFLICT}"), Content::plain(marked));
            ours
        }
    }
}
