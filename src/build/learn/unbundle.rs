//! Takes the distribution's library where upstream adds a directory with a copy of it, and goes back if that fails.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use regex::Regex;
use serde::Deserialize;
use walkdir::WalkDir;

use super::absent::{GLOBAL_SINCE, global_search};
use super::{Attempt, Learner, complaints};
use crate::deps::Reached;
use crate::profile::Sought;
use crate::recipe::{Recipe, edits};
use crate::{embedded, text};

const TABLE: &str = "copied-projects.yaml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Copied {
    /// What `find_package` calls it.
    package: String,
    /// A pattern for its names in a compiler's or a linker's message.
    symbols: String,
    /// The copy's targets, each with the package's that takes its place.
    #[serde(default)]
    aliases: BTreeMap<String, String>,
}

fn table() -> Result<BTreeMap<String, Copied>> {
    embedded::table(TABLE)
}

/// The replaced copies that a failed compile shows to be needed: for a symbol, or for a further header in them.
pub fn needed_after_all(output: &str, tree: &Path, recipe: &Recipe) -> Result<BTreeSet<String>> {
    let (table, missed) = (table()?, complaints::missed_by_compile(output));
    let mut needed = BTreeSet::new();
    for (directory, command) in &recipe.profile.edit.subdirectories {
        let Some(copied) = table.values().find(|copied| global_search(&copied.package) == *command) else { continue };
        let symbols = Regex::new(&copied.symbols).with_context(|| format!("{TABLE} has an invalid `symbols`"))?;
        let faults = ["error: ", complaints::UNDEFINED]
            .iter()
            .flat_map(|sign| output.lines().filter_map(move |line| Some(line.split_once(sign)?.1)));
        let is_missed = |path: &Path| missed.iter().any(|(kind, name)| *kind == Sought::Header && path.ends_with(name));
        let files = || WalkDir::new(tree.join(directory)).min_depth(1).into_iter().flatten();
        let is_blamed = faults.into_iter().any(|fault| symbols.is_match(fault));
        if files().any(|file| is_blamed || is_missed(file.path())) {
            needed.insert(directory.clone());
        }
    }
    Ok(needed)
}

impl Learner<'_> {
    /// Replaces one copy, on trial. Returns whether there was any.
    pub(super) fn unbundle(&mut self, recipe: &mut Recipe, attempt: &Attempt) -> Result<bool> {
        if recipe.layout.copies.are_needed || !recipe.target.has_cmake(GLOBAL_SINCE) {
            return Ok(false);
        }
        let (table, listing) = (table()?, self.upstream.listing);
        let added = attempt.calls.iter().filter(|call| call.name == "add_subdirectory");
        for directory in added.filter_map(|call| edits::subdirectory(listing.at(call.place())?)) {
            let project = listing.commands("project").find(|project| text::parent(&project.file) == directory);
            let name = project.and_then(|project| project.command.arguments.first()).map(|name| name.to_lowercase());
            let Some(copied) = name.filter(|name| !recipe.name.contains(name)).and_then(|name| table.get(&name)) else {
                continue;
            };
            let (before, search) = (recipe.clone(), Reached::unmet(Sought::Package, &copied.package).lookup);
            if self.kept_copies.contains(&directory)
                || recipe.profile.edit.subdirectories.contains_key(&directory)
                || !self.tried.insert(format!("{TABLE} {directory}"))
                || !self.supplier.provide(recipe, &search)?
            {
                continue;
            }
            let outside = listing.statements.iter().filter(|it| text::below(&it.file, &directory).is_none());
            let words: BTreeSet<&String> = outside.flat_map(|statement| &statement.command.arguments).collect();
            let used = copied.aliases.iter().filter(|(name, _)| words.contains(name));
            recipe.profile.edit.aliases.extend(used.map(|(name, target)| (name.clone(), target.clone())));
            recipe.replace_subdirectory(&directory, &global_search(&copied.package));
            self.before_trial = Some((before, None));
            return Ok(true);
        }
        Ok(false)
    }
}
