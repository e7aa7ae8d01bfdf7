//! The record that gpack keeps with its packaging: what that is of, and what gpack last wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::files::{self, Content};
use crate::outline::Outline;
use crate::plan::{Opened, Unforeseen};
use crate::recipe::Choices;
use crate::recipe::patches::Lessons;
use crate::toolchain::Repository;
use crate::{output, stored, text};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Written {
    Lines(Vec<String>),
    /// For patches, which cannot be merged as text.
    Fingerprint(String),
}

/// What the packaging is of, for the commands that start from an output directory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Subject {
    pub source: String,
    /// As `--distro` takes it.
    pub target: String,
    /// A built-in profile's name, or a profile file's path from the output directory.
    pub profile: Option<String>,
    pub choices: Choices,
    /// The names of upstream's tarballs, the main one first.
    pub tarballs: Vec<String>,
    /// The rules that the profile allows, with its reasons.
    pub allow: IndexMap<String, String>,
    pub repositories: Vec<Repository>,
    /// The patches that `update` has refreshed or dropped, with their fingerprints as they were given.
    pub superseded_patches: BTreeMap<String, String>,
    #[serde(flatten)]
    pub lessons: Lessons,
    /// The names of the static libraries that the last compile left without code.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub empty_archives: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Opened::is_empty")]
    pub opened: Opened,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unforeseen: Option<Unforeseen>,
    pub outline: Outline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub subject: Subject,
    pub files: BTreeMap<String, Written>,
}

impl Written {
    pub fn of(name: &str, content: &Content) -> Self {
        let is_patch = name.ends_with(".patch")
            || name.ends_with(".diff")
            || (name.contains("/patches/") && !name.ends_with("/series"));
        match std::str::from_utf8(&content.bytes) {
            Ok(text) if !is_patch => Self::Lines(text.split('\n').map(str::to_owned).collect()),
            _ => Self::Fingerprint(files::fingerprint([&content.bytes])),
        }
    }
}

impl Record {
    pub fn new(subject: Subject, written: &files::FileSet) -> Self {
        Self {
            format: FORMAT,
            subject,
            files: written.iter().map(|(name, content)| (name.clone(), Written::of(name, content))).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let record: Self = stored::read_versioned(path, FORMAT)?;
        let stays_inside = record.files.keys().chain(&record.subject.tarballs).all(|name| text::stays_inside(name));
        ensure!(stays_inside, "{} names files outside its directory; restore it from version control", path.display());
        Ok(record)
    }

    /// The record in an output directory, whichever format its packaging has.
    pub fn find(directory: &Path) -> Result<Option<Self>> {
        output::record_in(directory).map(|name| Self::read(&directory.join(name))).transpose()
    }

    pub fn to_content(&self) -> Result<Content> {
        Ok(Content::plain(serde_json::to_string_pretty(self)? + "\n"))
    }
}
