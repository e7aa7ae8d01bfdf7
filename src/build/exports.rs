//! Reads what a project's CMake exports make their users link, and finds the packages that nothing loads for them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cmake::fileapi::Configured;
use crate::cmake::syntax;
use crate::cmake::trace::Call;
use crate::recipe::{Unloaded, edits, hidden, misplaced};
use crate::text;

/// What ends the components in a `find_package`.
const KEYWORDS: [&str; 10] =
    ["CONFIG", "EXACT", "GLOBAL", "HINTS", "MODULE", "NAMES", "NO_", "OPTIONAL_", "PATH", "QUIET"];

/// The libraries, flags and other projects' targets in an export.
pub fn linked_by(export: &Path) -> BTreeSet<String> {
    let commands = syntax::parse(&text::read_unless_link(export).unwrap_or_default()).commands;
    let is_own = |word: &&str| {
        commands
            .iter()
            .any(|command| command.name == "add_library" && command.arguments.first().is_some_and(|name| name == word))
    };
    let lists = commands.iter().filter_map(|command| text::after(&command.arguments, "INTERFACE_LINK_LIBRARIES"));
    let words = lists.flat_map(|list| list.split([';', ' ']));
    let words = words.map(|word| word.split_once("<LINK_ONLY:").map_or(word, |(_, rest)| rest.trim_suffix('>')));
    words.filter(|word| !is_own(word)).map(str::to_owned).collect()
}

/// Upstream's search for the package that has a target, unless a find module of its own makes that: users lack it.
fn search_for<'a>(target: &str, calls: &'a [Call]) -> Option<&'a Call> {
    let (namespace, name) = target.split_once("::").filter(|_| text::is_plain(target, edits::IN_TARGET))?;
    let is_made = |call: &&Call| call.name == "add_library" && call.arguments[0] == target;
    let made = calls.iter().find(is_made).filter(|made| !made.is_own)?;
    let package = |search: &Call| {
        search
            .arguments
            .first()
            .filter(|name| search.is_own && text::is_plain(name, "_+-"))
            .map(|name| text::letters(name))
    };
    let (namespace, name) = (text::letters(namespace), text::letters(name));
    // An unrelated package may have been the first to bring it along.
    let is_related = |package: String| package.starts_with(&namespace) || name.starts_with(&package);
    let maker = made.within.map(|index| &calls[index]).filter(|search| package(search).is_some_and(is_related));
    maker
        .or_else(|| calls.iter().find(|call| call.name == "find_package" && package(call).as_ref() == Some(&namespace)))
}

fn components(search: &Call) -> Vec<String> {
    let announces = |word: &&String| ["REQUIRED", "COMPONENTS"].contains(&word.as_str());
    let words = search.arguments.iter().skip_while(|word| !announces(word)).filter(|word| !announces(word));
    let is_one = |word: &&String| text::is_plain(word, "_+-") && !KEYWORDS.iter().any(|start| word.starts_with(start));
    words.take_while(is_one).cloned().collect()
}

/// The targets that an export links, and whose package no file beside it speaks of.
pub fn unloaded(configured: &Configured, calls: &[Call]) -> BTreeSet<Unloaded> {
    let mut found = BTreeSet::new();
    for (path, export) in &configured.exports {
        let is_beside = |other: &str| text::parent(other) == text::parent(path);
        let mut configs = configured
            .installed
            .iter()
            .filter(|file| is_beside(&file.path) && hidden::package_in(text::base_name(&file.path)).is_some());
        let (Some(config), None) = (configs.next(), configs.next()) else { continue };
        let beside = configured.origins.iter().filter(|(other, _)| is_beside(other));
        let words = misplaced::words_of(beside.map(|(_, source)| source));
        for target in linked_by(export) {
            let Some(search) = search_for(&target, calls) else { continue };
            let (config, package) = (config.path.clone(), search.arguments[0].clone());
            if !words.contains(package.as_str()) {
                found.insert(Unloaded { config, target, package, components: components(search) });
            }
        }
    }
    found
}
