//! Install rules for a project that has none, or none for its headers.

use anyhow::Result;
use indexmap::IndexSet;

use super::guess;
use super::rewrite::{self, Rewritten};
use crate::cmake::listing::{LISTS, Listing, dispensable};
use crate::patch::Tree;
use crate::text;

const INCLUDE: &str = "include/";
const NAME_SIGNS: &str = "_.+-";
const NAME_VARIABLES: [&str; 2] = ["${PROJECT_NAME}", "${CMAKE_PROJECT_NAME}"];

/// Whether a target's name starts with the project's, and is not that of a test or an example.
pub fn is_namesake(target: &str, project: &str) -> bool {
    text::is_plain(target, NAME_SIGNS)
        && !project.is_empty()
        && text::letters(target).starts_with(&text::letters(project))
        && target.split(['_', '-']).all(|word| dispensable(word).is_none())
}

/// The targets that a command makes outside of tests and examples, and whose names start with the project's.
fn namesakes(listing: &Listing, command: &str, project: &str) -> Vec<String> {
    let own = listing
        .statements
        .iter()
        .filter(|statement| statement.command.name.ends_with(command) && dispensable(&statement.file).is_none());
    let names = own.filter_map(|statement| match &statement.command.arguments[..] {
        [_, kind, ..] if ["ALIAS", "IMPORTED", "MODULE", "OBJECT"].contains(&kind.as_str()) => None,
        [name, ..] => Some(NAME_VARIABLES.iter().fold(name.clone(), |name, variable| name.replace(variable, project))),
        [] => None,
    });
    names.filter(|name| is_namesake(name, project)).collect::<IndexSet<_>>().into_iter().collect()
}

fn directory_rule(directory: &str) -> String {
    format!("install(DIRECTORY {directory} TYPE INCLUDE FILES_MATCHING REGEX \"[.](h|hh|hpp|cuh|inl)$\")\n")
}

/// The rules for the headers, and the directories of headers, that have the project's name and lie in one of `homes`.
fn namesake_headers(tree: &Tree, top: &str, project: &str, homes: &[&str]) -> Result<String> {
    let stems = [project.to_lowercase(), project.to_owned()]
        .into_iter()
        .filter(|stem| !stem.is_empty() && text::is_plain(stem, NAME_SIGNS));
    let mut rules = IndexSet::new();
    for (home, path) in stems.flat_map(|stem| homes.iter().map(move |home| (*home, format!("{home}{stem}")))) {
        if home == INCLUDE && tree.has_directory(&text::resolve_in_tree(top, &path)) {
            rules.insert(directory_rule(&path));
        }
        for header in ["h", "hpp"].map(|ending| format!("{path}.{ending}")) {
            let found = tree.read(&text::resolve_in_tree(top, &header))?;
            rules.extend(found.map(|_| format!("install(FILES {header} TYPE INCLUDE)\n")));
        }
    }
    Ok(rules.into_iter().collect())
}

fn appended(tree: &Tree, top: &str, rules: &str) -> Result<Rewritten> {
    let file = (!rules.is_empty()).then(|| text::resolve_in_tree(top, LISTS));
    rewrite::files(tree, &file, |_, written| [written, b"\ninclude(GNUInstallDirs)\n", rules.as_bytes()].concat())
}

/// For a library that upstream installs without headers. Others than its namesakes may be private.
pub fn append_for_headers(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let (project, top) = (guess::project_argument(listing, None).unwrap_or_default(), guess::cmake_directory(listing));
    appended(tree, &top, &namesake_headers(tree, &top, &project, &[INCLUDE])?)
}

/// Appends rules for the project's namesakes: its libraries, programs and public headers.
pub fn append(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let project = guess::project_argument(listing, None).unwrap_or_default();
    let top = guess::cmake_directory(listing);
    let libraries = namesakes(listing, "add_library", &project);
    let targets = [libraries.clone(), namesakes(listing, "add_executable", &project)].concat();
    let mut rules: String =
        targets.iter().map(|name| format!("if(TARGET {name})\n  install(TARGETS {name})\nendif()\n")).collect();
    if !libraries.is_empty() || listing.products().next().is_none() {
        rules += &match tree.has_directory(&text::resolve_in_tree(&top, INCLUDE)) {
            true => directory_rule(INCLUDE),
            false => namesake_headers(tree, &top, &project, &["", "src/", &format!("{project}/")])?,
        };
    }
    appended(tree, &top, &rules)
}
