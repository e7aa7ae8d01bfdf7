//! What upstream looks for, and the packages that provide it.

mod lookups;
pub mod missing;

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

pub use lookups::{Lookup, lookups};

use crate::cmake::listing::Listing;
use crate::cmake::options::conjunction;
use crate::distro::{Format, Target};
use crate::embedded;
use crate::profile::{DependencyEntry, Profile, Sought};

/// gpack's table of dependencies, with a profile's additions.
pub struct Table(pub IndexMap<String, DependencyEntry>);

#[derive(Debug, Serialize)]
pub struct Needed {
    pub name: String,
    pub kind: Sought,
    /// Whether configuring fails without it whenever its guard holds.
    pub required: bool,
    pub guard: Option<String>,
    pub packages: Vec<String>,
    pub file: String,
    pub line: usize,
}

impl Table {
    pub fn load(profile: &Profile) -> Result<Self> {
        let mut table: IndexMap<String, DependencyEntry> = embedded::table("dependencies.yaml")?;
        for (name, entry) in &profile.define_dependencies {
            let known = table.entry(name.clone()).or_default();
            known.packages.extend(entry.packages.clone());
            known.found_as.extend(entry.found_as.clone());
        }
        Ok(Self(table))
    }

    pub fn entry_for(&self, kind: Sought, name: &str) -> Option<&DependencyEntry> {
        let is_it = |known: &String| {
            known.eq_ignore_ascii_case(name) || (kind == Sought::Library && name.strip_prefix("lib") == Some(known))
        };
        self.0.values().find(|entry| entry.found_as.get(&kind).is_some_and(|names| names.iter().any(is_it)))
    }

    /// The target's packages for one name: from the table, or else by what RPMs provide.
    pub fn packages_for(&self, kind: Sought, name: &str, target: &Target) -> Vec<String> {
        match (self.entry_for(kind, name), target.format, kind) {
            (Some(entry), ..) => target.pick(&entry.packages).cloned().unwrap_or_default(),
            (None, Format::Rpm, Sought::Package) => vec![format!("cmake({name})")],
            (None, Format::Rpm, Sought::Module) => vec![format!("pkgconfig({name})")],
            (None, Format::Rpm, Sought::Program) => vec![format!("/usr/bin/{name}")],
            _ => Vec::new(),
        }
    }

    fn packages_of(&self, lookup: &Lookup, target: &Target) -> Vec<String> {
        let name =
            lookup.names.iter().find(|name| self.entry_for(lookup.kind, name).is_some()).unwrap_or(&lookup.names[0]);
        self.packages_for(lookup.kind, name, target)
    }
}

/// Everything that the CMake files look for, once each. A package that the project finds with a
/// module of its own stands for what that module looks for.
pub fn needed(listing: &Listing, table: &Table, target: &Target) -> Vec<Needed> {
    let all = lookups(listing);
    let mut inside_modules = BTreeMap::<String, Vec<&Lookup>>::new();
    all.iter().for_each(|lookup| {
        lookup.module.iter().for_each(|module| inside_modules.entry(module.to_lowercase()).or_default().push(lookup))
    });
    let mut needed = IndexMap::<(Sought, String), Needed>::new();
    for lookup in &all {
        let name = &lookup.names[0];
        let inner = inside_modules
            .get(&name.to_lowercase())
            .filter(|_| lookup.kind == Sought::Package && table.entry_for(lookup.kind, name).is_none());
        let mut packages: Vec<String> =
            inner.map_or(vec![lookup], Vec::clone).iter().flat_map(|part| table.packages_of(part, target)).collect();
        packages.sort();
        packages.dedup();
        let found = Needed {
            name: name.clone(),
            kind: lookup.kind,
            required: lookup.required,
            guard: conjunction(&lookup.guards),
            packages,
            file: lookup.file.clone(),
            line: lookup.line,
        };
        // Of several mentions, the most binding one is shown.
        let rank = |needed: &Needed| (needed.guard.is_none(), needed.required);
        let key = (lookup.kind, name.to_lowercase());
        if needed.get(&key).is_none_or(|earlier| rank(&found) > rank(earlier)) {
            needed.insert(key, found);
        }
    }
    needed.into_values().collect()
}
