//! Install rules for a project that has none.

use anyhow::Result;
use indexmap::IndexSet;

use super::guess;
use super::rewrite::{self, Rewritten};
use crate::cmake::listing::{LISTS, Listing, dispensable};
use crate::patch::Tree;
use crate::text;

const NAME_VARIABLES: [&str; 2] = ["${PROJECT_NAME}", "${CMAKE_PROJECT_NAME}"];

fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c))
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
    let is_namesake = |name: &String| {
        is_plain(name)
            && !project.is_empty()
            && text::letters(name).starts_with(&text::letters(project))
            && name.split(['_', '-']).all(|word| dispensable(word).is_none())
    };
    names.filter(is_namesake).collect::<IndexSet<_>>().into_iter().collect()
}

/// The rule for the headers in `include`, or else for those that have the project's name.
fn header_rule(tree: &Tree, top: &str, project: &str) -> Result<Option<String>> {
    if tree.has_directory(&text::resolve_in_tree(top, "include")) {
        return Ok(Some(
            "install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING REGEX \"[.](h|hh|hpp|cuh|inl)$\")\n".to_owned(),
        ));
    }
    let stems =
        [project.to_lowercase(), project.to_owned()].into_iter().filter(|stem| !stem.is_empty() && is_plain(stem));
    let mut headers = IndexSet::new();
    for path in stems.flat_map(|stem| [stem.clone(), format!("src/{stem}"), format!("{project}/{stem}")]) {
        for header in ["h", "hpp"].map(|ending| format!("{path}.{ending}")) {
            headers.extend(tree.read(&text::resolve_in_tree(top, &header))?.map(|_| header));
        }
    }
    Ok((!headers.is_empty()).then(|| format!("install(FILES {} TYPE INCLUDE)\n", Vec::from_iter(headers).join(" "))))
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
        rules.extend(header_rule(tree, &top, &project)?);
    }
    let file = (!rules.is_empty()).then(|| text::resolve_in_tree(&top, LISTS));
    rewrite::files(tree, &file, |_, written| [written, b"\ninclude(GNUInstallDirs)\n", rules.as_bytes()].concat())
}
