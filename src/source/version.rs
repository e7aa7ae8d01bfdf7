//! Turns tags and file names into package versions that sort in release order.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::cmake::listing::Listing;
use crate::profile::Upstream;
use crate::text;

static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[0-9][0-9A-Za-z.+~]*$").expect("a valid pattern"));
static PRERELEASE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(\d)[-._]?(alpha|beta|pre|rc|dev)").expect("a valid pattern"));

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

/// The version in variables of the project's name, or in a file that holds nothing else.
pub fn implied(listing: &Listing, tree: &Path, upstream: &Upstream) -> Option<String> {
    let (constants, project) = (listing.constants(), listing.commands("project").next()?.command.arguments.first()?);
    let value = |ending: &&str| {
        let wanted = text::letters(&format!("{project}VERSION{ending}"));
        constants.iter().find(|(name, _)| text::letters(name) == wanted).map(|(_, value)| *value)
    };
    let parts: Vec<&str> = ["MAJOR", "MINOR", "PATCH"].iter().map_while(value).collect();
    let files = ["VERSION", "VERSION.txt", "version.txt"].map(|name| text::read_unless_link(&tree.join(name)));
    let mut stated = [value(&"").map(str::to_owned), Some(parts.join("."))].into_iter().chain(files).flatten();
    stated.find_map(|stated| from_tag(stated.trim(), upstream).filter(|version| version.contains('.')))
}
