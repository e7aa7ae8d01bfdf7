//! Finds the distribution's packages that have the same files as the project: another build of it, or of its interface.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::cache::Context;
use crate::cmake::fileapi::Configured;
use crate::deps::{Reached, Table, namesakes};
use crate::files::{self, MIB};
use crate::installed::{Kind, split_soname};
use crate::profile::Sought;
use crate::recipe::Recipe;
use crate::root::Sandbox;
use crate::text;

/// Where dpkg lists the files of each package.
pub const DPKG_LISTS: &str = "/var/lib/dpkg/info";

fn paths(configured: &Configured) -> impl Iterator<Item = String> {
    let made = configured.installed.iter().filter(|file| file.kind != Kind::Directory).map(|file| file.path.clone());
    let copied = configured.copied_files(|_| true).filter(|(_, source)| !source.is_dir()).map(|(path, _)| path);
    made.chain(copied)
}

/// The files that the project installs, and that the root has already.
pub fn taken(configured: &Configured, sandbox: &Sandbox) -> BTreeSet<String> {
    paths(configured).filter(|path| sandbox.has(path)).collect()
}

/// The paths that the distribution's own packages of the project have too, each with that package.
pub fn in_archive(context: Context<'_>, recipe: &Recipe, configured: &Configured) -> Result<BTreeMap<String, String>> {
    let copies = &recipe.layout.copies;
    let has_public_copy = !recipe.layout.private && !copies.theirs_and_own(configured).0.is_empty();
    let copied = Vec::from_iter(copies.names().filter(|_| has_public_copy));
    let names = [&recipe.name, &recipe.layout.library].into_iter().chain(&copied).map(String::as_str);
    let mut owners = namesakes::files(context, &recipe.target, &Vec::from_iter(names))?;
    if owners.is_empty() {
        return Ok(owners);
    }
    let planned = paths(configured).map(|path| recipe.layout.moved(&path).unwrap_or(path));
    Ok(planned.filter_map(|path| owners.remove_entry(&path)).collect())
}

/// The entries of gpack's table of which the project is a part itself. Their packages cannot be installed beside it.
pub fn in_table<'a>(table: &'a Table, taken: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let entry = |path: &String| {
        let (kind, name) = match text::below(path, "/usr/include") {
            Some(header) => (Sought::Header, header),
            None if path.ends_with(".so") => (Sought::Library, split_soname(text::base_name(path)).0),
            None => return None,
        };
        Some(table.entry_of(&Reached::unmet(kind, name).lookup)?.0)
    };
    taken.iter().filter_map(entry).collect()
}

/// The paths that a package of the root has too, each with that package.
pub fn in_root(taken: &BTreeSet<String>, sandbox: &Sandbox) -> Result<BTreeMap<String, String>> {
    if taken.is_empty() {
        return Ok(BTreeMap::new());
    }
    let (lists, mut owners) = (sandbox.outside(DPKG_LISTS), BTreeMap::new());
    for name in &files::names(&lists)? {
        let Some(package) = name.strip_suffix(".list").and_then(|name| name.split(':').next()) else { continue };
        let listed = String::from_utf8_lossy_owned(files::read_limited(&lists.join(name), 64 * MIB)?);
        owners.extend(listed.lines().filter_map(|path| Some((taken.get(path)?.clone(), package.to_owned()))));
    }
    Ok(owners)
}
