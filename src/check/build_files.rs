//! Do the installed CMake and pkg-config files work, and is the build's path gone from everything?

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::placement::is_standard;
use super::{Findings, Subject};
use crate::cmake::options::truth;
use crate::cmake::syntax::{self, Command};
use crate::distro::Format;
use crate::inventory::{Entry, Extent};
use crate::profile::Strength;
use crate::text::{self, pattern};

/// The paths that CMake insists on: exported files, and those that a config file checks.
static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m)^[^#\n]*(?:IMPORTED_LOCATION\w*\s+|set_and_check\(\w+\s+|INTERFACE_INCLUDE_DIRECTORIES\s+)"(\$\{_IMPORT_PREFIX\}|\$\{PACKAGE_PREFIX_DIR\}|)(/[^"$;]*)""#,
    )
});
static SOURCE_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"/(build|builddir|home|tmp|root)/[\w.+~/-]+(\.(c|cc|cpp|cu|h|hpp)|/(src|build|include))\b")
});

pub fn check(subject: &Subject<'_>, findings: &mut Findings) {
    for (path, entry) in subject.entries() {
        let leak = match entry {
            Entry::Object(object) => first_leak(subject, &object.mentions.paths),
            // Its debug data is not told apart, and RPM distributions leave the build's path in that.
            Entry::Archive { paths, .. } if !is_for_rpm(subject) => first_leak(subject, paths),
            Entry::BuildFile(content) => {
                if path.starts_with("/usr/") {
                    let named = if path.ends_with(".pc") {
                        named_by_pkg_config(subject, path, content)
                    } else {
                        named_by_cmake(content)
                    };
                    named.iter().for_each(|named| check_named(subject, path, named, findings));
                }
                content
                    .split(['"', '\n', ' ', ';', '='])
                    .find_map(|word| build_path(subject, word.trim_start_matches("-I").trim_start_matches("-L")))
            }
            _ => None,
        };
        if let Some(leak) = leak {
            findings.add("build-path", path, format!("it names {leak}"));
        }
    }
}

/// RPM distributions build at a fixed path, and leave it in `__FILE__`.
fn is_assertion_text(subject: &Subject<'_>, named: &str) -> bool {
    let is_source =
        [".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".inc"].iter().any(|ending| named.ends_with(ending));
    is_source && is_for_rpm(subject)
}

fn is_for_rpm(subject: &Subject<'_>) -> bool {
    subject.around.plan.is_some_and(|plan| plan.recipe.target.format == Format::Rpm)
}

fn first_leak<'a>(subject: &Subject<'_>, paths: impl IntoIterator<Item = &'a String>) -> Option<&'a str> {
    paths.into_iter().filter(|named| !is_assertion_text(subject, named)).find_map(|named| build_path(subject, named))
}

fn build_path<'a>(subject: &Subject<'_>, named: &'a str) -> Option<&'a str> {
    let is_of_build = match subject.around.build_directory {
        Some(directory) => named.starts_with(directory),
        None => SOURCE_FILE.find(named).is_some_and(|found| found.start() == 0),
    };
    is_of_build.then_some(named)
}

fn named_by_cmake(content: &str) -> BTreeSet<String> {
    // A template's `if(@WITH_PYTHON@)` or `if(NOT "@HOME@" STREQUAL "")` has become a constant.
    let is_false = |guard: &String| truth(guard) == Some(false) || guard.replace([' ', '"'], "") == "NOTSTREQUAL";
    let is_dead = |command: &Command| command.guards.iter().any(is_false);
    let dead = syntax::parse(content).commands.into_iter().filter(is_dead);
    let dead: BTreeSet<usize> = dead.flat_map(|command| command.line..=command.last_line).collect();
    let live: String =
        content.split_inclusive('\n').zip(1..).filter(|(_, at)| !dead.contains(at)).map(|(line, _)| line).collect();
    REQUIRED
        .captures_iter(&live)
        .map(|found| text::resolve("", &format!("{}{}", if found[1].is_empty() { "" } else { "/usr" }, &found[2])))
        .collect()
}

/// The include and library directories that a `.pc` file hands out, and its project's own libraries in them.
fn named_by_pkg_config(subject: &Subject<'_>, path: &str, content: &str) -> BTreeSet<String> {
    let mut variables = BTreeMap::from([("pcfiledir".to_owned(), text::parent(path).to_owned())]);
    let mut flags = Vec::new();
    for line in content.lines() {
        let Some((name, value)) = line.split_once(['=', ':']) else { continue };
        // Bounded, since a variable may repeat an earlier one many times over.
        let value = variables.iter().fold(value.trim().to_owned(), |value, (name, known)| {
            value.replace(&format!("${{{name}}}"), known).chars().take(4096).collect()
        });
        match name.trim() {
            "Libs" | "Cflags" => flags.extend(value.split_whitespace().map(|flag| flag.replace('"', ""))),
            name if variables.len() < 256 => drop(variables.insert(name.to_owned(), value)),
            _ => {}
        }
    }
    let values = |option: &'static str| flags.iter().filter_map(move |flag| flag.strip_prefix(option));
    let directories = |option: &'static str| {
        values(option).filter(|directory| directory.starts_with('/')).map(|directory| text::resolve("", directory))
    };
    let mut named: BTreeSet<String> = directories("-I")
        .chain(directories("-L"))
        .filter(|directory| directory != "/usr/include" && !is_standard(directory))
        .collect();
    for library in values("-l").map(|name| format!("lib{name}.so")) {
        let places: Vec<String> = directories("-L").map(|directory| format!("{directory}/{library}")).collect();
        let home = subject.inventory.entries.keys().find(|path| text::base_name(path) == library);
        let is_reached = home.is_none_or(|home| is_standard(text::parent(home)))
            || places.iter().any(|place| subject.inventory.has(place));
        named.extend(places.into_iter().next().filter(|_| !is_reached));
    }
    named
}

fn check_named(subject: &Subject<'_>, path: &str, named: &str, findings: &mut Findings) {
    let inventory = subject.inventory;
    let is_systems = ["/usr", "/usr/bin", "/usr/include", "/usr/share"].contains(&named) || is_standard(named);
    let is_left_out = inventory.entries.contains_key(named) && !subject.is_shipped(named);
    if (!inventory.has(named) && !is_systems && inventory.extent == Extent::Tree) || is_left_out {
        // A directory of headers may come from a dependency.
        findings.add_if_sure(
            !named.starts_with("/usr/include/"),
            "config-names-missing-file",
            path,
            format!("it names {named}, which is not installed"),
        );
    }
    let stranger = match (subject.around.plan, subject.roles.get(path), subject.roles.get(named)) {
        (Some(plan), Some(own), Some(other)) if own != other => {
            let mut relations =
                plan.packages.iter().filter(|package| package.role == **own).flat_map(|package| &package.relations);
            (!relations.any(|(strength, role)| *strength == Strength::Depends && role == *other))
                .then(|| format!("the {} package", other.name()))
        }
        _ => inventory.owners.get(path).zip(inventory.owners.get(named)).filter(|(own, other)| own != other).and_then(
            |(own, other)| {
                let mut depends = inventory
                    .packages
                    .iter()
                    .filter(|package| package.name == *own)
                    .flat_map(|package| &package.depends);
                (!depends.any(|relation| relation.split([' ', '(']).next() == Some(other))).then(|| other.clone())
            },
        ),
    };
    if let Some(package) = stranger {
        findings.add("config-names-other-package", path, format!("it names {named}, which is in {package}"));
    }
}
