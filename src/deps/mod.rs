//! What upstream looks for, and the packages that provide it.

mod catalogue;
mod lookups;
pub mod namesakes;
mod providers;
mod reached;

use std::collections::BTreeMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

pub use lookups::{Lookup, lookups};
pub use providers::{Provider, Providers, provider_in};
pub use reached::{Reached, reached};

use crate::cmake::listing::Listing;
use crate::cmake::options::conjunction;
use crate::distro::{Format, Target};
use crate::embedded;
use crate::profile::{DependencyEntry, Profile, Sought};

/// The table's entries for what comes with the compiler, and for pkg-config itself.
pub const COMPILER: &str = "compiler";
pub const PKG_CONFIG: &str = "pkg-config";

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

    /// The entry for a search, and its name.
    pub fn entry_of(&self, lookup: &Lookup) -> Option<(&str, &DependencyEntry)> {
        let entry_for = |name: &String| {
            let is_it = |known: &String| {
                known.eq_ignore_ascii_case(name)
                    || (lookup.kind == Sought::Library && name.strip_prefix("lib") == Some(known))
                    || ((known.ends_with('/') || known.ends_with('*')) && name.starts_with(known.trim_suffix('*')))
            };
            self.0
                .iter()
                .find(|(_, entry)| entry.found_as.get(&lookup.kind).is_some_and(|names| names.iter().any(is_it)))
        };
        let flavoured = |name: &String| Some(format!("{}/{name}", lookup.flavour.as_ref()?));
        let flavoured: Vec<String> = lookup.names.iter().filter_map(flavoured).collect();
        flavoured.iter().chain(&lookup.names).find_map(entry_for).map(|(name, entry)| (name.as_str(), entry))
    }

    /// What `--with` calls the thing that a search is for.
    pub fn feature_name(&self, lookup: &Lookup) -> String {
        self.entry_of(lookup).map_or_else(|| lookup.names[0].to_lowercase(), |(name, _)| name.to_owned())
    }

    /// The target's packages for a search: from the table, or else by what RPMs provide.
    fn packages_of(&self, lookup: &Lookup, target: &Target) -> Vec<String> {
        match (self.entry_of(lookup), target.format) {
            (Some((_, entry)), _) => target.pick(&entry.packages).cloned().unwrap_or_default(),
            (None, Format::Rpm) => Vec::from_iter(rpm_capability(lookup.kind, &lookup.names[0])),
            (None, Format::Deb) => Vec::new(),
        }
    }
}

/// What every RPM that meets a search provides, where there is such a thing.
pub fn rpm_capability(kind: Sought, name: &str) -> Option<String> {
    match kind {
        Sought::Package => Some(format!("cmake({name})")),
        Sought::Module => Some(format!("pkgconfig({name})")),
        Sought::Program => Some(format!("/usr/bin/{name}")),
        Sought::Library | Sought::Header | Sought::PythonModule => None,
    }
}

/// Everything that the CMake files look for, once each. A package that the project finds with a
/// module of its own stands for what that module looks for.
pub fn needed(listing: &Listing, table: &Table, target: &Target) -> Vec<Needed> {
    let all = lookups(listing);
    let mut inside_modules = BTreeMap::<String, Vec<&Lookup>>::new();
    all.iter().for_each(|lookup| {
        lookup.module().iter().for_each(|module| inside_modules.entry(module.to_lowercase()).or_default().push(lookup))
    });
    let mut needed = IndexMap::<(Sought, String), Needed>::new();
    for lookup in &all {
        let name = &lookup.names[0];
        let inner = inside_modules
            .get(&name.to_lowercase())
            .filter(|_| lookup.kind == Sought::Package && table.entry_of(lookup).is_none());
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
            file: lookup.place.file.clone(),
            line: lookup.place.line,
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
