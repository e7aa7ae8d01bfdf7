//! Finds, checks and merges profile files.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{FORMAT, Profile};
use crate::embedded::{self, Document};
use crate::text;

const MAX_EXTENDS: usize = 16;

static UNKNOWN: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"unknown (field|variant) `([^`]*)`, expected (?:one of )?(.*)"));

/// A profile with everything that it extends merged in.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub profile: Profile,
    documents: Vec<Document>,
}

pub fn is_profile_file(name: &str) -> bool {
    let name = name.to_lowercase();
    name.ends_with(".yaml") || name.ends_with(".yml")
}

impl Loaded {
    pub fn built_in(name: &str) -> Result<Option<Self>> {
        let document = embedded::profile(&format!("projects/{}.yaml", name.to_lowercase()))?;
        document.map(|document| Self::from_document(document, None, 0)).transpose()
    }

    /// A profile file, or a built-in profile of a project or of what several share.
    pub fn named(name: &str) -> Result<Self> {
        Self::named_from(name, Path::new(""), 0)
    }

    fn named_from(name: &str, directory: &Path, depth: usize) -> Result<Self> {
        if is_profile_file(name) {
            let path = directory.join(name);
            let text = text::read(&path, embedded::TEXT_LIMIT)?;
            return Self::from_document(Document { origin: path.display().to_string(), text }, path.parent(), depth);
        }
        for folder in ["projects", "shared"] {
            if let Some(document) = embedded::profile(&format!("{folder}/{}.yaml", name.to_lowercase()))? {
                return Self::from_document(document, None, depth);
            }
        }
        Err(anyhow!("there is no built-in profile `{name}`{}", text::suggestion(name, embedded::project_names())))
    }

    fn from_document(document: Document, directory: Option<&Path>, depth: usize) -> Result<Self> {
        ensure!(depth < MAX_EXTENDS, "{} extends itself; remove `extends` from one profile", document.origin);
        let mut profile = parse(&document)?;
        if let Some(directory) = directory {
            anchor_paths(&mut profile, directory);
        }
        let Some(base) = profile.extends.take() else {
            return Ok(Self { profile, documents: vec![document] });
        };
        let mut loaded = Self::named_from(&base, directory.unwrap_or(Path::new("")), depth + 1)
            .map_err(|error| if depth == 0 { error.context(place(&document, &base)) } else { error })?;
        loaded.documents.insert(0, document);
        loaded.profile = merged(&loaded.profile, &profile)?;
        Ok(loaded)
    }

    /// Takes in what a bundled project's profile says about building it, with its paths moved to `directory`.
    pub fn absorb(&mut self, bundled: Self, directory: &str) -> Result<()> {
        let Profile { mut requires, options, options_if_declared, dependencies, define_dependencies, .. } =
            bundled.profile;
        let Profile { plugins, features, .. } = bundled.profile;
        for file in requires.iter_mut().filter_map(|requirement| requirement.that.file.as_mut()) {
            *file = format!("{directory}/{file}");
        }
        let taken = Profile {
            requires,
            options,
            options_if_declared,
            dependencies,
            define_dependencies,
            plugins,
            features,
            ..Profile::default()
        };
        self.profile = merged(&taken, &self.profile)?;
        self.documents.extend(bundled.documents);
        Ok(())
    }

    /// `file:line` of the first mention of `word`, for messages.
    pub fn place_of(&self, word: &str) -> String {
        let document = self.documents.iter().find(|document| line_of(document, word).is_some());
        document.map_or_else(|| "the profile".to_owned(), |document| place(document, word))
    }
}

fn line_of(document: &Document, word: &str) -> Option<usize> {
    let mentions = |line: &str| {
        let mut words = line.split(|c: char| c.is_whitespace() || ":,[]{}\"'".contains(c));
        !line.trim_start().starts_with('#') && words.any(|candidate| candidate == word)
    };
    document.text.lines().position(mentions).map(|index| index + 1)
}

fn place(document: &Document, word: &str) -> String {
    line_of(document, word).map_or_else(|| document.origin.clone(), |line| format!("{}:{line}", document.origin))
}

/// Makes the file names in a profile independent of the current directory.
fn anchor_paths(profile: &mut Profile, directory: &Path) {
    let patches = profile.patches.iter_mut().map(|patch| &mut patch.file);
    for name in patches.chain(profile.bundles.iter_mut().filter_map(|bundle| bundle.profile.as_mut())) {
        let beside = directory.join(&*name);
        if beside.exists() || name.contains('/') {
            *name = Path::new(".").join(beside).to_string_lossy().into_owned();
        }
    }
}

fn parse(document: &Document) -> Result<Profile> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    // Checked first, since a later format's keys would be reported as misspelt.
    if let Ok(Versioned { format }) = serde_yaml::from_str(&document.text) {
        ensure!(
            format <= FORMAT,
            "{} has profile format {format}, and this gpack reads up to {FORMAT}; upgrade gpack",
            document.origin
        );
    }
    let profile: Option<Profile> = serde_yaml::from_str(&document.text).map_err(|error| explain(document, &error))?;
    Ok(profile.unwrap_or_default())
}

fn explain(document: &Document, error: &serde_yaml::Error) -> anyhow::Error {
    let line = error.location().map_or(1, |location| location.line());
    let message = error.to_string();
    let message = message.split(" at line ").next().unwrap_or_default();
    let cause = match UNKNOWN.captures(message) {
        Some(found) => {
            let noun = if &found[1] == "field" { "key" } else { "value" };
            let hint = text::suggestion(&found[2], found[3].split('`').skip(1).step_by(2));
            let hint = if hint.is_empty() { format!("; expected {}", &found[3]) } else { hint };
            format!("unknown {noun} `{}`{hint}", &found[2])
        }
        None => message.to_owned(),
    };
    let shown = document.text.lines().nth(line - 1).unwrap_or_default();
    let tabs = if shown.starts_with('\t') { "; indent with spaces, not tabs" } else { "" };
    anyhow!("{}:{line}: {cause}{tabs}\n  {line} | {shown:.200}", document.origin)
}

fn merged(base: &Profile, over: &Profile) -> Result<Profile> {
    let mut value = serde_json::to_value(base)?;
    overlay(&mut value, serde_json::to_value(over)?);
    serde_json::from_value(value).context("cannot merge the profiles")
}

fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Array(items), Value::Array(more)) => {
            for item in more {
                if !items.contains(&item) {
                    items.push(item);
                }
            }
        }
        (Value::Object(fields), Value::Object(more)) => {
            for (key, value) in more {
                overlay(fields.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
