//! The patches for a profile's `edit`: subdirectories and targets that the build does without, and includes that sources lack.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use super::{guess, rewrite};
use crate::cmake::listing::{LISTS, Listing, Statement};
use crate::patch::{Patch, Tree};
use crate::profile::{Edits, Mend};
use crate::{includes, text};

const SUBDIRECTORIES: &str = "subdirectories";
const INCLUDES: &str = "includes";

static DISPENSABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^((unit|g|google)_?)?(tests?|testing|test_?suite|mock|examples?|samples?|demos?|bench(marks?)?|docs?)$",
    )
    .expect("a valid pattern")
});

/// Whether a patch is one that gpack writes anew for each release.
pub fn is_generated(patch: &str) -> bool {
    Mend::of_patch(patch).is_some()
        || [SUBDIRECTORIES, INCLUDES].map(rewrite::patch_name).iter().any(|name| name == patch)
}

/// The outermost directory of tests, examples or documentation on a path.
pub fn dispensable(path: &str) -> Option<&str> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|directory| DISPENSABLE.is_match(text::base_name(directory)))
}

/// What `edit.subdirectories` calls an `add_subdirectory`.
pub fn subdirectory(statement: &Statement) -> Option<String> {
    let argument = statement.command.arguments.first().filter(|_| statement.command.name == "add_subdirectory")?;
    let argument = argument.trim_start_matches("${CMAKE_CURRENT_SOURCE_DIR}/");
    // Another file runs in the directory that includes it.
    let directory = statement.file.strip_suffix(LISTS).unwrap_or_default();
    Some(text::resolve_in_tree(directory, argument))
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Its own entries win.
    pub fn absorb(&mut self, other: &Self) {
        for (directory, command) in &other.subdirectories {
            self.subdirectories.entry(directory.clone()).or_insert_with(|| command.clone());
        }
        self.targets.extend(other.targets.iter().cloned());
        for (file, headers) in &other.includes {
            self.includes.entry(file.clone()).or_default().extend(headers.iter().cloned());
        }
    }

    /// What it has that `given` has not.
    pub fn beyond(&self, given: &Self) -> Self {
        let mut rest = self.clone();
        rest.subdirectories.retain(|directory, _| !given.subdirectories.contains_key(directory));
        rest.targets.retain(|target| !given.targets.contains(target));
        rest.includes.retain(|file, headers| given.includes.get(file) != Some(headers));
        rest
    }

    pub fn in_words(&self) -> Vec<String> {
        let subdirectories = self.subdirectories.iter().map(|(directory, command)| match command.as_str() {
            "" => format!("{directory} is left out of the build: it is absent, or cannot be built"),
            command => format!("{directory} is absent, so {command} takes its place"),
        });
        let includes =
            self.includes.iter().map(|(file, headers)| format!("{file} has to include {}", text::list(headers)));
        let targets =
            self.targets.iter().map(|target| format!("{target} is left out of the build: it cannot be compiled"));
        subdirectories.chain(targets).chain(includes).collect()
    }

    /// The patches change different files, so both are for the tree as it is.
    pub fn patches(&self, tree: &Tree, listing: &Listing) -> Result<Vec<Patch>> {
        let is_name = |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_./+-".contains(c));
        ensure!(
            self.targets.iter().all(is_name),
            "`edit.targets` takes the names of CMake targets, one for each entry"
        );
        for (file, headers) in &self.includes {
            ensure!(text::stays_inside(file), "`edit.includes` names {file}; give a path from the top of the source");
            ensure!(
                headers.iter().all(is_name),
                "`edit.includes` of {file} takes names such as cstdint, without brackets"
            );
        }
        let replacement = |statement: &Statement| self.subdirectories.get(&subdirectory(statement)?);
        let replace = |statement: &Statement, written: &str| {
            let command = replacement(statement).map(|command| text::one_line(command)).unwrap_or_default();
            let (indent, rest) =
                written.split_at(written.len() - written.trim_start_matches(['\u{feff}', ' ', '\t']).len());
            let commented: String = rest.split_inclusive('\n').map(|line| format!("# {line}")).collect();
            format!("{indent}{}", format!("{command} {commented}").trim_start())
        };
        let replaced = listing.statements.iter().filter(|statement| replacement(statement).is_some());
        let mut replaced = rewrite::statements(tree, replaced, replace)?;
        let top = text::resolve_in_tree(&guess::cmake_directory(listing), LISTS);
        let written = tree.read(&top)?.unwrap_or_default().bytes;
        for name in &self.targets {
            let rule =
                format!("\nif(TARGET {name})\n  set_property(TARGET {name} PROPERTY EXCLUDE_FROM_ALL ON)\nendif()\n");
            replaced.entry(top.clone()).or_insert_with(|| written.clone()).extend(rule.bytes());
        }
        let completed =
            rewrite::files(tree, self.includes.keys(), |file, source| includes::with(source, &self.includes[file]))?;
        let patches = [
            rewrite::patch(
                SUBDIRECTORIES,
                "Do without subdirectories and targets that are absent or cannot be built",
                tree,
                replaced,
            )?,
            rewrite::patch(INCLUDES, "Include the standard headers that the sources use", tree, completed)?,
        ];
        Ok(patches.into_iter().flatten().collect())
    }
}
