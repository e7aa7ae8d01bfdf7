//! The profiles, distribution data and patches that gpack ships. A user's file of the same name wins.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;

use crate::files::MIB;
use crate::text;

static PROFILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/profiles");
static PATCHES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/patches");

pub const TEXT_LIMIT: u64 = MIB;

/// A text file, and how to name it in a message.
#[derive(Clone, Debug)]
pub struct Document {
    pub origin: String,
    pub text: String,
}

fn user_file(name: &str) -> Option<PathBuf> {
    let base = env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
    let base = base.or_else(|| Some(env::home_dir()?.join(".config")))?;
    Some(base.join("gpack").join(name)).filter(|path| path.is_file())
}

fn find(directory: &Dir<'_>, top: &str, name: &str) -> Result<Option<Document>> {
    let name_with_top = format!("{top}/{name}");
    if let Some(path) = user_file(&name_with_top) {
        return Ok(Some(Document { origin: path.display().to_string(), text: text::read(&path, TEXT_LIMIT)? }));
    }
    let text = directory.get_file(name).and_then(|file| file.contents_utf8());
    Ok(text.map(|text| Document { origin: name_with_top, text: text.to_owned() }))
}

/// A file under `profiles/`.
pub fn profile(name: &str) -> Result<Option<Document>> {
    find(&PROFILES, "profiles", name)
}

pub fn patch(name: &str) -> Result<Option<Document>> {
    find(&PATCHES, "patches", name)
}

/// One of the data files directly under `profiles/`.
pub fn data(name: &str) -> Result<Document> {
    profile(name)?.with_context(|| format!("gpack was built without profiles/{name}"))
}

pub fn table<T: DeserializeOwned>(name: &str) -> Result<T> {
    let document = data(name)?;
    serde_yaml::from_str(&document.text).context(document.origin)
}

pub fn project_names() -> Vec<&'static str> {
    let projects = PROFILES.get_dir("projects").into_iter().flat_map(Dir::files);
    projects.filter_map(|file| file.path().file_stem()?.to_str()).collect()
}
