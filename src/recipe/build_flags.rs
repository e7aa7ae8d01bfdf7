//! Keeps the distribution's compiler and linker flags where upstream sets its own in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};

use super::rewrite::{self, Rewritten};
use crate::cmake::listing::{Listing, Statement};
use crate::patch::Tree;
use crate::text::pattern;

/// The variables into which CMake takes `CFLAGS`, `CXXFLAGS` and `LDFLAGS`.
const VARIABLES: &str = "CMAKE_(C|CXX|(EXE|MODULE|SHARED)_LINKER)_FLAGS";

static READ: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"\$\{{{VARIABLES}\}}")));
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?<start>\(\s*(?<variable>{VARIABLES})\s+)("|(?<bare>[^\s"()]+))"#)));

/// Whether one of a build's `commands` compiles C or C++ without most of the flags that CMake was given.
pub fn are_dropped(commands: &str, cache: &BTreeMap<String, String>) -> bool {
    ["C", "CXX"].into_iter().any(|language| {
        let setting = |name: &str| cache.get(&format!("CMAKE_{language}_{name}"));
        let Some((compiler, given)) = setting("COMPILER").zip(setting("FLAGS")) else { return false };
        let (compiler, given) = (format!("{compiler} "), Vec::from_iter(given.split_whitespace()));
        let mut compiles = commands.lines().filter(|line| line.contains(&compiler) && line.contains(" -MD -MT "));
        compiles.any(|line| given.iter().filter(|flag| line.contains(*flag)).count() * 2 < given.len())
    })
}

/// Makes each `set` that would replace the flags add to them. One that restores a saved copy stays as it is.
pub fn keep<'a>(tree: &Tree, listing: &Listing, built: impl Iterator<Item = &'a Statement>) -> Result<Rewritten> {
    let sets = listing.commands("set").filter_map(|set| set.command.arguments.split_first());
    let copies = sets.filter(|(_, values)| values.iter().any(|value| READ.is_match(value)));
    let copies: BTreeSet<String> = copies.map(|(name, _)| format!("${{{name}}}")).collect();
    let replaces = |statement: &&Statement| {
        let (name, words) = (&statement.command.name, &statement.command.arguments);
        let has = |word: &str| words.iter().any(|other| other == word);
        let keeps = |value: &String| READ.is_match(value) || copies.iter().any(|copy| value.contains(copy));
        name == "set" && has("CACHE") == has("FORCE") && !words.iter().any(keeps)
    };
    let added = |found: &Captures<'_>| {
        let rest = found.name("bare").map_or_default(|bare| format!("{}\"", bare.as_str()));
        format!("{}\"${{{}}} {rest}", &found["start"], &found["variable"])
    };
    rewrite::statements(tree, built.filter(replaces), |_, written| ASSIGNMENT.replace(written, added).into_owned())
}
