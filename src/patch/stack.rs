//! The patches that a quilt directory or a spec lists, and the edits that keep that list current.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use walkdir::WalkDir;

use super::refresh::{Change, Outcome, Status};
use super::{Patch, series};
use crate::files::{self, Content, MIB};
use crate::text;
use crate::transaction::Changes;

/// Ends the name of the directory with a conflicting patch's marked files.
pub const MARKED: &str = ".conflict";
/// In that directory: the files as they were before the patch.
const BEFORE: &str = ".before";

static PATCH_TAG: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?i)^Patch(\d*)\s*:\s*(\S+)"));
static PATCH_CALL: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^%patch(?:.*-P\s*|\s*)(\d+)\b"));
static STRIP: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\s-p\s*(\d+)"));

pub struct Listed {
    pub patch: Patch,
    /// The lines of the list that name it, counted from 1.
    lines: Vec<usize>,
}

pub struct Stack {
    pub directory: PathBuf,
    /// `series`, or the spec's name.
    pub list_name: String,
    /// The list exactly as it is on disk.
    list: String,
    pub patches: Vec<Listed>,
}

/// The value of a tag such as `Name` in a spec.
pub fn spec_tag<'a>(spec: &'a str, tag: &str) -> Option<&'a str> {
    spec.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim_end().eq_ignore_ascii_case(tag))
        .map(|(_, value)| value.trim())
}

fn read_spec(path: &Path, spec: &str) -> Result<Vec<Listed>> {
    let strip_of = |line: &str| STRIP.captures(line).and_then(|found| found[1].parse().ok());
    let automatic = spec.lines().find(|line| line.starts_with("%autosetup") || line.starts_with("%autopatch"));
    let default_strip = spec
        .lines()
        .filter(|line| line.starts_with("%auto"))
        .find_map(strip_of)
        .or(automatic.filter(|line| line.contains("git")).map(|_| 1));
    let mut patches = Vec::new();
    for (number, tag) in (1..).zip(spec.lines()).filter_map(|(number, line)| Some((number, PATCH_TAG.captures(line)?)))
    {
        let name = ["name", "version"].iter().fold(tag[2].to_owned(), |name, known| {
            name.replace(&format!("%{{{known}}}"), spec_tag(spec, known).unwrap_or_default())
        });
        let name = text::base_name(&name);
        if name.contains('%') {
            bail!(
                "{}:{number}: gpack expands only %{{name}} and %{{version}} in a patch's name; spell it out",
                path.display()
            );
        }
        let is_its_call = |line: &str| {
            PATCH_CALL.captures(line).is_some_and(|call| call[1].parse::<u32>().ok() == tag[1].parse().ok())
        };
        let call = (1..).zip(spec.lines()).find(|(_, line)| is_its_call(line));
        let strip = call.map_or(default_strip, |(_, line)| strip_of(line)).unwrap_or(0);
        let patch = series::read_patch(&path.with_file_name(name), name, strip)?;
        patches.push(Listed { patch, lines: [number].into_iter().chain(call.map(|(number, _)| number)).collect() });
    }
    Ok(patches)
}

impl Stack {
    /// The directory that holds the patches of a quilt directory or a spec.
    pub fn directory_of(path: &Path) -> PathBuf {
        if path.extension().is_some_and(|extension| extension == "spec") {
            Path::new(".").join(path).with_file_name("")
        } else {
            path.to_owned()
        }
    }

    /// Reads a spec, or a quilt directory, which need not exist yet.
    pub fn read(path: &Path) -> Result<Self> {
        let directory = Self::directory_of(path);
        let is_spec = directory != path;
        let list_path = if is_spec { path.to_owned() } else { path.join("series") };
        let list = if list_path.exists() || is_spec { files::read_limited(&list_path, MIB)? } else { Vec::new() };
        let list = String::from_utf8(list)
            .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", list_path.display()))?;
        let patches = if is_spec {
            read_spec(path, &text::normalise(&list))?
        } else {
            series::read_listed(path, &text::normalise(&list))?
                .into_iter()
                .map(|(patch, line)| Listed { patch, lines: vec![line] })
                .collect()
        };
        Ok(Self {
            directory,
            list_name: list_path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            list,
            patches,
        })
    }

    pub fn marked_directory(name: &str) -> String {
        format!("{name}{MARKED}")
    }

    /// What the maintainer has made of a patch's marked files so far.
    pub fn resolution(&self, name: &str) -> Result<Option<Change>> {
        let directory = self.directory.join(Self::marked_directory(name));
        if !directory.is_dir() {
            return Ok(None);
        }
        let mut change = Change::new();
        for entry in WalkDir::new(&directory) {
            let entry = entry?;
            let path = files::relative(entry.path(), &directory)?;
            let is_editors = path.ends_with('~') || path.ends_with(".swp") || path.ends_with(".orig");
            if entry.file_type().is_file() && !is_editors {
                let content = Some(Content::read(entry.path())?);
                match text::below(&path, BEFORE) {
                    Some(path) => change.entry(path.to_owned()).or_default().before = content,
                    None => change.entry(path).or_default().after = content,
                }
            }
        }
        Ok(Some(change))
    }

    /// The marked files of the conflicts, and nothing else.
    pub fn marks(&self, outcomes: &[Outcome]) -> Changes {
        let mut changes = Changes::new();
        for outcome in outcomes.iter().filter(|outcome| !outcome.marked.is_empty()) {
            let directory = Self::marked_directory(&outcome.name);
            changes.insert(directory.clone(), None);
            for (path, file) in &outcome.marked {
                changes
                    .extend(file.before.clone().map(|content| (format!("{directory}/{BEFORE}/{path}"), Some(content))));
                changes.extend(file.after.clone().map(|content| (format!("{directory}/{path}"), Some(content))));
            }
        }
        changes
    }

    /// Rewrites the refreshed patches, and drops the merged ones from the list and from the disk.
    pub fn settled(&self, outcomes: &[Outcome]) -> Result<Changes> {
        let (mut changes, mut dropped) = (Changes::new(), Vec::new());
        for (listed, outcome) in
            self.patches.iter().zip(outcomes).filter(|(_, outcome)| outcome.status != Status::Conflict)
        {
            match &outcome.patch {
                Some(patch) if outcome.status == Status::Refreshed => {
                    drop(changes.insert(patch.name.clone(), Some(Content::plain(patch.to_bytes_as_listed()?))))
                }
                Some(_) => {}
                None => {
                    changes.insert(outcome.name.clone(), None);
                    dropped.extend(&listed.lines);
                }
            }
        }
        // Marked files are done with once their patch is settled, or has been taken off the list.
        let is_open =
            |name: &str| outcomes.iter().any(|outcome| outcome.status == Status::Conflict && outcome.name == name);
        let depth = if self.list_name == "series" { usize::MAX } else { 1 };
        for entry in WalkDir::new(&self.directory)
            .max_depth(depth)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_dir())
        {
            let marked = files::relative(entry.path(), &self.directory)?;
            if marked.strip_suffix(MARKED).is_some_and(|name| !is_open(name)) {
                changes.insert(marked, None);
            }
        }
        if !dropped.is_empty() {
            let kept = (1..).zip(self.list.split_inclusive('\n')).filter(|(number, _)| !dropped.contains(&number));
            changes
                .insert(self.list_name.clone(), Some(Content::plain(kept.map(|(_, line)| line).collect::<String>())));
        }
        Ok(changes)
    }

    /// Adds a patch at the end of a series.
    pub fn added(&self, patch: &Patch) -> Result<Changes> {
        if self.list_name != "series" {
            bail!("patches are added to a quilt directory; for a spec, add the file and its Patch line by hand");
        }
        series::parse("the patch's name", &patch.name)?;
        if self.directory.join(&patch.name).exists() {
            bail!("{} exists; give the new patch another name", self.directory.join(&patch.name).display());
        }
        let gap = if self.list.is_empty() || self.list.ends_with('\n') { "" } else { "\n" };
        let files = [
            (self.list_name.clone(), format!("{}{gap}{}\n", self.list, patch.name).into_bytes()),
            (patch.name.clone(), patch.to_bytes()?),
        ];
        Ok(files.into_iter().map(|(name, bytes)| (name, Some(Content::plain(bytes)))).collect())
    }
}
