//! Finds the packages that a project's headers, pkg-config files and CMake configuration need in their turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::learn::{Attempt, Learner};
use super::{exports, rivals};
use crate::cmake::fileapi::Configured;
use crate::cmake::syntax;
use crate::deps::{self, Reached, Table, provider_in};
use crate::distro::Format;
use crate::files::{self, MIB};
use crate::profile::Sought;
use crate::recipe::{Recipe, hidden};
use crate::{includes, text, toolchain};

/// What installed files name, and whether that is surely another project's and needed under no condition.
type Named = BTreeMap<(Sought, String), bool>;

/// A library by its flag, its path or its bare name. A target has `::` in its name, or is one of the project's own.
static LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^(?:-l([\w+.-]+)|/usr/\S*/lib([\w+.-]+)\.(?:so|a)|(\w[\w+-]*))$"));

fn library(word: &str) -> Option<(Sought, String, bool)> {
    let (_, [name]) = LIBRARY.captures(word)?.extract();
    Some((Sought::Library, name.to_owned(), true))
}

fn named_by(path: &str, source: &Path) -> Vec<(Sought, String, bool)> {
    let read = || text::read_unless_link(source).unwrap_or_default();
    if path.starts_with("/usr/include/") {
        let includes = includes::of_file(source).into_iter();
        includes.map(|include| (Sought::Header, include.name, include.is_default)).collect()
    } else if path.ends_with(".pc") {
        let written = read();
        let lists = written.lines().filter_map(|line| line.strip_prefix("Requires")?.split_once(':'));
        let words = lists.flat_map(|(_, list)| list.split([' ', ',', '<', '>', '=']));
        let modules = words.filter(|word| word.starts_with(char::is_alphabetic));
        let flags = written.lines().filter_map(|line| line.strip_prefix("Libs:")).flat_map(str::split_whitespace);
        modules.map(|name| (Sought::Module, name.to_owned(), true)).chain(flags.filter_map(library)).collect()
    } else if hidden::package_in(text::base_name(path)).is_some() {
        let commands = syntax::parse(&read()).commands.into_iter();
        let holds = |guard: &String| crate::cmake::options::truth(guard) == Some(true);
        let searches = commands.filter(|command| {
            let is_required = command.name == "find_package" && command.arguments.iter().any(|word| word == "REQUIRED");
            (command.name == "find_dependency" || is_required) && command.guards.iter().all(holds)
        });
        searches.filter_map(|mut command| Some((Sought::Package, command.arguments.drain(..).next()?, true))).collect()
    } else {
        Vec::new()
    }
}

fn named(configured: &Configured, recipe: &Recipe) -> Named {
    let mut named = Named::new();
    let mut paths: Vec<String> = configured.installed.iter().map(|file| file.path.clone()).collect();
    for (path, source) in configured.copied_files(|_| true) {
        for (kind, name, is_plain) in named_by(&path, &source) {
            *named.entry((kind, name)).or_default() |= is_plain;
        }
        paths.push(path);
    }
    let linked = configured.exports.iter().flat_map(|(_, export)| exports::linked_by(export));
    named.extend(linked.filter_map(|word| library(&word)).map(|(kind, name, is_plain)| ((kind, name), is_plain)));
    named.extend(recipe.unloaded.iter().map(|unloaded| ((Sought::Package, unloaded.package.clone()), true)));
    let tails = |path: String| path.match_indices('/').map(|(at, _)| path[at + 1..].to_lowercase()).collect::<Vec<_>>();
    let own: BTreeSet<String> = paths.into_iter().flat_map(tails).collect();
    let is_own =
        |name: &str, endings: &[&str]| endings.iter().any(|ending| own.contains(&(name.to_lowercase() + ending)));
    named.retain(|(kind, name), _| *kind != Sought::Library || !is_own(&format!("lib{name}"), &[".so", ".a"]));
    for ((kind, name), is_plain) in &mut named {
        *is_plain &= *kind == Sought::Library || !is_own(name, &["", ".pc", "config.cmake", "-config.cmake"]);
    }
    named
}

/// The files of a build dependency, as lines of the archive's index. There are none where dpkg is not in charge.
fn files_of(packages: &[String], attempt: &Attempt, recipe: &Recipe) -> String {
    let lines = |package: &String| {
        let lists = [package.clone(), format!("{package}:{}", recipe.target.cpu.debian_name())];
        let lists = lists.map(|name| attempt.sandbox.outside(&format!("{}/{name}.list", rivals::DPKG_LISTS)));
        let list = lists.iter().find_map(|list| files::read_limited(list, 64 * MIB).ok()).unwrap_or_default();
        String::from_utf8_lossy(&list)
            .lines()
            .map(|path| format!("{} any/{package}\n", path.trim_start_matches('/')))
            .collect::<String>()
    };
    packages.iter().map(lines).collect()
}

/// Of the packages that a build needs, those with headers.
fn with_headers(packages: &[String]) -> Vec<String> {
    let has_headers =
        |name: &&String| name.contains('(') || ["-dev", "-devel", "-headers"].iter().any(|end| name.ends_with(end));
    let chosen: Vec<String> = packages.iter().filter(has_headers).cloned().collect();
    if chosen.is_empty() { packages.to_vec() } else { chosen }
}

/// The target's packages that the development package has to depend on. A `learner` finds those that the build did without.
pub fn needs(
    recipe: &Recipe,
    attempt: &Attempt,
    configured: &Configured,
    taken: &BTreeSet<String>,
    mut learner: Option<&mut Learner<'_>>,
) -> Result<BTreeSet<String>> {
    let (table, target) = (Table::load(&recipe.profile)?, &recipe.target);
    let declared: Vec<_> = recipe
        .dependencies
        .iter()
        .map(|dependency| (dependency, files_of(dependency.in_root.as_deref().unwrap_or_default(), attempt, recipe)))
        .collect();
    let (own_entries, mut needs) = (rivals::in_table(&table, taken), BTreeSet::new());
    // rpm reads pkg-config files itself.
    let named = named(configured, recipe)
        .into_iter()
        .filter(|((kind, _), _)| *kind != Sought::Module || target.format == Format::Deb);
    for ((kind, name), is_plain) in named {
        let lookup = Reached::unmet(kind, &name).lookup;
        if let Some((entry_name, entry)) = table.entry_of(&lookup) {
            let packages = target.pick(&entry.packages).cloned().unwrap_or_default();
            let is_needed = if toolchain::all()?.contains_key(entry_name) {
                recipe.feature(entry_name).is_some_and(|feature| !feature.is_backend())
            } else {
                // The library is built without that feature, so only a header for its users includes it.
                let is_adapter = kind == Sought::Header
                    && !configured.compilations.is_empty()
                    && recipe.offered.contains(entry_name);
                (is_plain && !is_adapter && entry_name != deps::COMPILER)
                    || declared.iter().any(|(dependency, _)| dependency.packages == packages)
            };
            needs
                .extend(with_headers(&packages).into_iter().filter(|_| is_needed && !own_entries.contains(entry_name)));
            continue;
        }
        let mut owners = Vec::new();
        for (dependency, index) in declared.iter().filter(|(_, index)| kind == Sought::Package || index.contains(&name))
        {
            let owner = provider_in(index.as_bytes(), kind, &name)?.map(|provider| provider.package);
            owners.extend(owner.iter().flat_map(|owner| match target.format {
                Format::Deb => vec![owner.clone()],
                Format::Rpm => with_headers(&dependency.packages),
            }));
        }
        // A header's name alone has too many namesakes.
        if let Some(learner) = learner.as_mut().filter(|_| owners.is_empty() && is_plain && kind != Sought::Header) {
            owners = learner.packages_for(&lookup)?;
        }
        needs.extend(owners);
    }
    needs.retain(|package| !recipe.rivals.values().any(|rival| rival == package));
    Ok(needs)
}
