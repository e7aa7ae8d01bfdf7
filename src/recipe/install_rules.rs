//! Install rules for a project that has none.

use anyhow::Result;

use super::rewrite::{self, Rewritten};
use super::{edits, guess};
use crate::cmake::listing::{LISTS, Listing};
use crate::patch::Tree;
use crate::text;

const NAME_VARIABLES: [&str; 2] = ["${PROJECT_NAME}", "${CMAKE_PROJECT_NAME}"];

/// The targets that a command makes outside of tests and examples, and whose names start with the project's.
fn namesakes(listing: &Listing, command: &str, project: &str) -> Vec<String> {
    let own = listing.commands(command).filter(|statement| edits::dispensable(&statement.file).is_none());
    let names = own.filter_map(|statement| match &statement.command.arguments[..] {
        [_, kind, ..] if ["ALIAS", "IMPORTED", "MODULE", "OBJECT"].contains(&kind.as_str()) => None,
        [name, ..] => Some(NAME_VARIABLES.iter().fold(name.clone(), |name, variable| name.replace(variable, project))),
        [] => None,
    });
    let is_namesake = |name: &String| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c))
            && text::letters(name).starts_with(&text::letters(project))
            && name.split(['_', '-']).all(|word| edits::dispensable(word).is_none())
    };
    names.filter(is_namesake).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Appends rules for the project's namesakes: its libraries, programs and public headers.
pub fn append(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let Some(project) = guess::project_argument(listing, None) else { return Ok(Rewritten::new()) };
    let top = guess::cmake_directory(listing);
    let libraries = namesakes(listing, "add_library", &project);
    let targets = [libraries.clone(), namesakes(listing, "add_executable", &project)].concat();
    let mut rules: String =
        targets.iter().map(|name| format!("if(TARGET {name})\n  install(TARGETS {name})\nendif()\n")).collect();
    if !libraries.is_empty() {
        let headers = ["", "src/"]
            .iter()
            .flat_map(|directory| ["h", "hpp"].map(|ending| format!("{directory}{}.{ending}", project.to_lowercase())));
        if tree.has_directory(&text::resolve_in_tree(&top, "include")) {
            rules += "install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING REGEX \"[.](h|hh|hpp|cuh|inl)$\")\n";
        } else {
            for header in headers {
                let is_there = tree.read(&text::resolve_in_tree(&top, &header))?.is_some();
                rules.extend(is_there.then(|| format!("install(FILES {header} TYPE INCLUDE)\n")));
            }
        }
    }
    let file = (!targets.is_empty()).then(|| text::resolve_in_tree(&top, LISTS));
    rewrite::files(tree, &file, |_, written| [written, b"\ninclude(GNUInstallDirs)\n", rules.as_bytes()].concat())
}
