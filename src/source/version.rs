//! Turns tags and file names into package versions that sort in release order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use walkdir::WalkDir;

use crate::cmake::listing::Listing;
use crate::profile::Upstream;
use crate::text;

static VERSION: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^[0-9][0-9A-Za-z.+~]*$"));
static PRERELEASE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?i)(\d)[-._]?(alpha|beta|pre|rc|dev)"));
static MACRO: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r#"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+[("]?(v?\d[\w.-]*)[)"]?[ \t]*(?:/[/*].*)?$"#)
});

/// As far as `src/include/NAME/version.h`.
const HEADER_DEPTH: usize = 4;
const COMMON_PREFIXES: [&str; 5] = ["PROJECT", "PACKAGE", "META", "CPACK_PACKAGE", ""];
/// Where build numbers go: below any semantic version that follows them.
const BUILD_SERIES: &str = "0.0.";

/// The version that a tag or a typed version stands for.
pub fn from_tag(tag: &str, upstream: &Upstream) -> Option<String> {
    let number = upstream.build_tag_prefix.as_deref().and_then(|prefix| tag.strip_prefix(prefix));
    let version = match number.filter(|number| number.starts_with(|c: char| c.is_ascii_digit())) {
        Some(number) => format!("{BUILD_SERIES}{number}"),
        None => PRERELEASE.replace(tag.trim_start_matches(['v', 'V']), "$1~$2").into_owned(),
    };
    let version = version.replacen('-', "+", 1).replace(['-', '_'], ".");
    VERSION.is_match(&version).then_some(version)
}

pub fn from_typed(typed: &str, upstream: &Upstream) -> Result<String> {
    from_tag(typed, upstream).with_context(|| format!("`{typed}` is not a version; give one such as 1.2.3 or v1.2.3"))
}

/// The version of a tag that marks a release, as opposed to a candidate or someone's variant.
pub fn of_release(tag: &str, upstream: &Upstream) -> Option<String> {
    from_tag(tag, upstream)
        .filter(|version| version.contains('.') && version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

pub fn sort_key(version: &str) -> Option<debversion::Version> {
    version.parse().ok()
}

pub fn build_number(version: &str, upstream: &Upstream) -> Option<u64> {
    upstream.build_tag_prefix.as_ref()?;
    let rest = version.strip_prefix(BUILD_SERIES)?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Splits `name-1.2.3` or `name_1.2.3.orig.tar.gz` into the name and the version.
pub fn split_name<'a>(file_name: &'a str, upstream: &Upstream) -> (&'a str, Option<String>) {
    let stem = [".orig", ".tar", ".tgz", ".git"]
        .iter()
        .fold(file_name, |stem, suffix| stem.split(suffix).next().unwrap_or(stem));
    let version_at = |start: usize| from_tag(&stem[start..], upstream).filter(|version| version.contains(['.', '~']));
    let separators = stem.match_indices('_').chain(stem.match_indices('-'));
    let split = separators.into_iter().find_map(|(at, _)| Some((&stem[..at], Some(version_at(at + 1)?))));
    split.unwrap_or_else(|| version_at(0).map_or((stem, None), |version| ("", Some(version))))
}

/// The version that upstream's CMake files state.
pub fn declared(listing: &Listing, upstream: &Upstream) -> Option<String> {
    let constants = listing.constants();
    let parts: Option<Vec<&str>> =
        upstream.version_variables.iter().map(|name| constants.get(name.as_str()).copied()).collect();
    let stated = parts.filter(|parts| !parts.is_empty()).map(|parts| parts.join(".")).or_else(|| {
        let arguments = &listing.commands("project").next()?.command.arguments;
        let value = arguments.iter().skip_while(|word| *word != "VERSION").nth(1)?;
        Some(
            constants
                .iter()
                .fold(value.clone(), |value, (name, constant)| value.replace(&format!("${{{name}}}"), constant)),
        )
    });
    from_tag(&stated?, upstream)
}

/// The version among named values: `FOO_VERSION` itself, or its parts, in any letter case.
fn of_names(project: &str, values: &BTreeMap<&str, &str>, upstream: &Upstream) -> Option<String> {
    let value = |part: &&str| {
        let wanted =
            [format!("{project}VERSION{part}"), format!("{project}{part}VERSION")].map(|name| text::letters(&name));
        values.iter().find(|(name, _)| wanted.contains(&text::letters(name))).map(|(_, value)| *value)
    };
    let parts: Vec<&str> = ["MAJOR", "MINOR", "PATCH"].iter().map_while(value).collect();
    value(&"").into_iter().chain([parts.join(".").as_str()]).find_map(|stated| dotted(stated, upstream))
}

fn dotted(stated: &str, upstream: &Upstream) -> Option<String> {
    from_tag(stated.trim(), upstream).filter(|version| version.contains('.'))
}

/// The version in the macros of a header that is named after the project, or after what it holds.
fn of_headers(project: &str, tree: &Path, upstream: &Upstream) -> Option<String> {
    let stems = [project, "version", &format!("{project}version")].map(text::letters);
    let is_it = |name: &str| {
        name.rsplit_once('.')
            .is_some_and(|(stem, ending)| ["h", "hpp"].contains(&ending) && stems.contains(&text::letters(stem)))
    };
    let entries = WalkDir::new(tree).max_depth(HEADER_DEPTH).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file() && is_it(&entry.file_name().to_string_lossy())).find_map(
        |entry| {
            let header = text::read_unless_link(entry.path())?;
            let macros =
                MACRO.captures_iter(&header).map(|found| found.extract()).map(|(_, [name, value])| (name, value));
            of_names(project, &macros.collect(), upstream)
        },
    )
}

/// The version in variables of the top file that any project could have. Those of a deeper file may be a copy's.
fn of_common_names(listing: &Listing, top: &str, upstream: &Upstream) -> Option<String> {
    let sets = listing.commands("set").filter(|set| set.file == top);
    let own: BTreeSet<&str> = sets.filter_map(|set| Some(set.command.arguments.first()?.as_str())).collect();
    let mut constants = listing.constants();
    constants.retain(|name, _| own.contains(name));
    COMMON_PREFIXES.iter().find_map(|prefix| of_names(prefix, &constants, upstream))
}

/// The version in variables or macros, or in a file that holds nothing else.
pub fn implied(listing: &Listing, tree: &Path, upstream: &Upstream) -> Option<String> {
    let top = listing.commands("project").next()?;
    let project = top.command.arguments.first()?;
    let of_file = |name: &&str| dotted(&text::read_unless_link(&tree.join(name))?, upstream);
    of_names(project, &listing.constants(), upstream)
        .or_else(|| ["VERSION", "VERSION.txt", "version.txt"].iter().find_map(of_file))
        .or_else(|| of_headers(project, tree, upstream))
        .or_else(|| of_common_names(listing, &top.file, upstream))
}
