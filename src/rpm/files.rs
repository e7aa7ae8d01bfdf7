//! The `%files` sections.

use std::collections::BTreeSet;

use super::{blocks, section_argument, with_feature, with_macros};
use crate::emit::{Input, lines};
use crate::installed::Kind;
use crate::plan::{Package, Selector};
use crate::profile::Strength;
use crate::text;

/// rpm's releases disagree on how to quote these characters, but `?` matches them in all.
fn pattern(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || "%\"'\\*[]{}".contains(c), "?")
}

/// The licence files of the binaries, each with a name that no other has.
pub fn license_files<'a>(input: &'a Input<'_>) -> Vec<(&'a str, String)> {
    let mut sources = input.licensing.files_for_binaries(input.built_directories);
    sources.sort_by_key(|source| source.matches('/').count());
    let mut taken = BTreeSet::new();
    let name = |source: &'a str| match text::base_name(source) {
        plain if taken.insert(plain) => (source, plain.to_owned()),
        plain => (source, format!("{plain}.{}", text::parent(source).replace('/', "-"))),
    };
    sources.into_iter().map(name).collect()
}

fn section(input: &Input<'_>, package: &Package) -> String {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let mut entries = Vec::new();
    // Every other package gets the licences through one that it requires.
    if !package
        .relations
        .iter()
        .any(|(strength, role)| *strength == Strength::Depends && plan.has(role) && *role != crate::plan::Role::Data)
    {
        let place = |(source, name): (&str, String)| {
            if text::base_name(source) == name { pattern(source) } else { pattern(&name) }
        };
        entries.extend(license_files(input).into_iter().map(|file| format!("%license {}", place(file))));
    }
    if plan.documented().as_ref() == Some(&package.role) {
        entries.extend(input.documents.iter().map(|name| format!("%doc {}", pattern(name))));
    }
    entries
        .extend(package.directories.iter().map(|directory| format!("%dir {}", with_macros(plan, directory, pattern))));
    for selector in &package.selectors {
        let mut entry = match selector {
            Selector::File(path) => with_macros(plan, path, pattern),
            Selector::Tree(path) => format!("{}/", with_macros(plan, path, pattern)),
            Selector::Wildcard { prefix, suffix } => {
                format!("{}*{}", with_macros(plan, prefix, pattern), pattern(suffix))
            }
        };
        let is_script = || {
            package.files.iter().any(|file| matches!(file.kind, Kind::Script { .. }) && selector.selects(&file.path))
        };
        if entry.starts_with("%{_sysconfdir}") && !is_script() {
            entry = format!("%config(noreplace) {entry}");
        } else if recipe.target.rpm.compiles_python && entry.starts_with("%{python3_") && entry.ends_with(".py") {
            entry = format!("%pycached {entry}");
        } else if entry.starts_with("%{_mandir}") && !entry.ends_with(['/', '*']) {
            // rpm compresses manual pages as it sees fit.
            entry = format!("{}*", entry.trim_end_matches(".gz"));
        }
        entries.push(entry);
    }
    entries.extend(package.links.iter().map(|link| with_macros(plan, &link.path, pattern)));
    let text = format!("%files{}\n{}", section_argument(plan, &package.role), lines(entries));
    with_feature(recipe, plan.feature_of(&package.role), &text, "")
}

pub fn write(input: &Input<'_>) -> String {
    blocks(input.plan.packages.iter().map(|package| section(input, package)))
}
