//! Reads the `find_*` and `pkg_check_modules` commands of a project.

use crate::cmake::listing::{Listing, Statement};
use crate::profile::Sought;
use crate::text;

#[derive(Clone, Debug)]
pub struct Lookup {
    pub kind: Sought,
    /// Alternatives; never empty.
    pub names: Vec<String>,
    /// The variable that gets the result of a search for a file.
    pub variable: Option<String>,
    pub required: bool,
    pub guards: Vec<String>,
    /// `X`, if this stands in the project's own `FindX.cmake`.
    pub module: Option<String>,
    pub file: String,
    pub line: usize,
}

fn is_keyword(word: &str) -> bool {
    let listed = [
        "COMPONENTS",
        "DOC",
        "GLOBAL",
        "HINTS",
        "IMPORTED_TARGET",
        "NAMES",
        "NAMES_PER_DIR",
        "PATHS",
        "PATH_SUFFIXES",
        "QUIET",
        "REQUIRED",
    ];
    listed.contains(&word) || word.starts_with("NO_") || word.ends_with("CMAKE_FIND_ROOT_PATH")
}

/// A pkg-config module without the version that is asked of it.
pub fn module_name(requirement: &str) -> &str {
    requirement.split(['<', '>', '=', ' ']).next().unwrap_or_default()
}

/// The kind of thing that a command looks for, and for each such thing its alternative names.
fn sought(statement: &Statement) -> Option<(Sought, Vec<Vec<&str>>)> {
    let (first, rest) = statement.command.arguments.split_first()?;
    let words = || rest.iter().map(String::as_str);
    let file_names = || match words().position(|word| word == "NAMES") {
        Some(at) => words().skip(at + 1).take_while(|word| !is_keyword(word)).collect(),
        None => words().take(1).collect(),
    };
    let modules = || words().filter(|word| !is_keyword(word)).map(module_name);
    Some(match statement.command.name.as_str() {
        "find_package" | "find_dependency" => (Sought::Package, vec![vec![first.as_str()]]),
        "find_library" => (Sought::Library, vec![file_names()]),
        "find_path" | "find_file" => (Sought::Header, vec![file_names()]),
        "find_program" => (Sought::Program, vec![file_names()]),
        "pkg_check_modules" => (Sought::Module, modules().map(|module| vec![module]).collect()),
        "pkg_search_module" => (Sought::Module, vec![modules().collect()]),
        _ => return None,
    })
}

pub fn lookups(listing: &Listing) -> Vec<Lookup> {
    let constants = listing.constants();
    let spelt_out = |name: &&str| {
        let variable = name.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let name = variable.and_then(|variable| constants.get(variable)).unwrap_or(name);
        (!name.is_empty() && !name.contains(['$', '@', '{', '}'])).then(|| (*name).to_owned())
    };
    let mut found = Vec::new();
    for statement in &listing.statements {
        let Some((kind, things)) = sought(statement) else { continue };
        let command = &statement.command;
        let module = text::base_name(&statement.file).strip_prefix("Find").and_then(|name| name.strip_suffix(".cmake"));
        for names in things
            .iter()
            .map(|names| names.iter().filter_map(spelt_out).collect::<Vec<_>>())
            .filter(|names| !names.is_empty())
        {
            found.push(Lookup {
                kind,
                names,
                variable: command
                    .arguments
                    .first()
                    .filter(|_| !matches!(kind, Sought::Package | Sought::Module))
                    .cloned(),
                required: command.arguments.iter().any(|word| word == "REQUIRED"),
                guards: command.guards.clone(),
                module: module.map(str::to_owned),
                file: statement.file.clone(),
                line: command.line,
            });
        }
    }
    found
}
