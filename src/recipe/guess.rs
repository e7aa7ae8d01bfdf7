//! What upstream's own files say about the project, for where the profile is silent.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use serde::Deserialize;

use super::{Define, Recipe, Upstream, check_package_name};
use crate::cmake::listing::{LISTS, Listing, Statement};
use crate::cmake::options::{CmakeOption, Declared, truth};
use crate::embedded;
use crate::files::{self, MIB};
use crate::profile::Profile;
use crate::text;
use crate::toolchain::version_key;

/// Where GPU vendors' own installers put their SDKs.
pub const VENDOR_PREFIXES: [&str; 2] = ["/opt/rocm", "/usr/local/cuda"];
/// Only CMake 4 reads this, so an older one calls it unused.
pub const OLDEST_POLICY: &str = "CMAKE_POLICY_VERSION_MINIMUM";
const BUILD_TYPE: &str = "CMAKE_BUILD_TYPE";
const SUMMARY_WIDTH: usize = 56;

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[([^\]]*)\](\([^)]*\)|\[[^\]]*\])|<[^>]*>|[*`]").expect("a valid pattern"));
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(.{1,60}? (is|are|provides|contains|implements|stands for [^,]+,) |welcome to )?((an?|the) )?")
        .expect("a valid pattern")
});

#[derive(Deserialize)]
struct Guess {
    name: String,
    value: Option<String>,
    #[serde(default)]
    reason: String,
}

pub struct About {
    pub summary: String,
    pub description: String,
    pub homepage: Option<String>,
}

/// The value after `keyword` in the top `project` command, or its name if there is no keyword.
pub(super) fn project_argument(listing: &Listing, keyword: Option<&str>) -> Option<String> {
    let arguments = &listing.commands("project").next()?.command.arguments;
    let index = keyword.map_or(Some(0), |keyword| Some(arguments.iter().position(|word| word == keyword)? + 1))?;
    arguments.get(index).filter(|value| !value.contains("${")).cloned()
}

/// The source package's name. `label` is what the source was called where it came from.
pub fn project_name(profile: &Profile, listing: &Listing, label: Option<&str>) -> Result<String> {
    let guessed = || {
        Some(
            label
                .map(str::to_owned)
                .or_else(|| project_argument(listing, None))?
                .to_lowercase()
                .replace(['_', ' '], "-"),
        )
    };
    let name = profile
        .name
        .clone()
        .or_else(guessed)
        .context("the project has no name in its CMake files; give `name` in a profile")?;
    check_package_name(&name, "the name").context("give another `name` in a profile")?;
    Ok(name)
}

pub fn cmake_directory(listing: &Listing) -> String {
    let top = listing.statements.first().filter(|statement| text::base_name(&statement.file) == LISTS);
    top.map(|statement| text::parent(&statement.file)).unwrap_or_default().to_owned()
}

/// The first paragraph of the README that is prose.
fn introduction(upstream: &Upstream<'_>) -> Option<String> {
    let position = |name: &String| name.to_lowercase().find("readme");
    let name =
        files::names(upstream.tree).ok()?.into_iter().filter(|name| position(name).is_some()).min_by_key(position)?;
    let readme = text::read_unless_link(&upstream.tree.join(name))?;
    let is_text =
        |line: &&str| !line.trim_start().starts_with(['#', '=', '-', '|', '!', '>', '<']) && !line.contains("[![");
    let paragraphs = readme
        .split("\n\n")
        .filter(|block| !block.contains("```") && !block.trim_start().starts_with(".. "))
        .map(|block| {
            text::one_line(&MARKUP.replace_all(&block.lines().filter(is_text).collect::<Vec<_>>().join(" "), "$1"))
        });
    let paragraphs: Vec<String> =
        paragraphs.filter(|paragraph| !paragraph.to_lowercase().contains("copyright")).collect();
    let has_words = |least: usize| paragraphs.iter().find(|paragraph| paragraph.split(' ').count() >= least);
    has_words(5).or(has_words(2)).cloned()
}

/// What upstream says about itself to CPack or pkg-config.
fn told_to_tools(upstream: &Upstream<'_>) -> Option<String> {
    let constants = upstream.listing.constants();
    let to_cpack = constants.get("CPACK_PACKAGE_DESCRIPTION_SUMMARY").map(|summary| (*summary).to_owned());
    let to_pkg_config = upstream.listing.templates.iter().filter_map(|name| {
        let template = text::read(&upstream.tree.join(name), MIB).ok()?;
        template.lines().find_map(|line| line.strip_prefix("Description:")).map(text::one_line)
    });
    to_cpack.into_iter().chain(to_pkg_config).find(|told| !told.is_empty() && !told.contains(['@', '$']))
}

/// The gist of a first sentence, short enough to leave room for a package's role.
fn headline(sentence: &str, name: &str) -> String {
    let gist = |sentence| INTRODUCTION.replace(sentence, "");
    let first = gist(sentence.split(". ").next().unwrap_or_default());
    // Neither distribution lets a summary start with the package's name.
    let gist = match first.split_once(' ') {
        Some((word, rest)) if word.trim_end_matches([':', ',']).eq_ignore_ascii_case(name) => {
            gist(rest.trim_start_matches(|c: char| !c.is_alphanumeric()))
        }
        _ => first.clone(),
    };
    let is_cut = gist.len() > SUMMARY_WIDTH;
    let clause = [", ", " that ", " which ", " ("]
        .iter()
        .filter_map(|stop| gist.find(stop))
        .filter(|at| is_cut && *at > 15)
        .min();
    let line = text::wrap_paragraphs(&gist[..clause.unwrap_or(gist.len())], SUMMARY_WIDTH)
        .into_iter()
        .next()
        .unwrap_or_default();
    let mut words: Vec<&str> = line.trim_end_matches(['.', ',', ':']).split(' ').collect();
    while words.len() > 1
        && words
            .last()
            .is_some_and(|word| ["a", "an", "and", "by", "for", "in", "of", "on", "the", "to", "with"].contains(word))
    {
        words.pop();
    }
    words.join(" ")
}

pub fn about(profile: &Profile, upstream: &Upstream<'_>) -> Result<About> {
    let stated = project_argument(upstream.listing, Some("DESCRIPTION"));
    let description =
        profile.description.clone().or_else(|| introduction(upstream)).or(stated.clone()).or(profile.summary.clone());
    let description = description.or_else(|| told_to_tools(upstream));
    let description = description.with_context(|| {
        format!("{} says what it is neither in a README, nor in `project(DESCRIPTION)`, nor to CPack or pkg-config; give `summary` and `description` in a profile", upstream.name)
    })?;
    let summary = profile
        .summary
        .as_deref()
        .map_or_else(|| headline(stated.as_ref().unwrap_or(&description), upstream.name), text::one_line);
    let homepage = profile
        .homepage
        .clone()
        .or_else(|| project_argument(upstream.listing, Some("HOMEPAGE_URL")))
        .or(upstream.homepage.map(str::to_owned));
    Ok(About { summary, description, homepage: homepage.map(|url| text::one_line(&url).replace(' ', "%20")) })
}

/// The switches for instructions that not every CPU has.
pub fn instruction_sets(declared: &Declared) -> impl Iterator<Item = &str> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|_)(S?SSE[\d_]*|AVX\w*|FMA|F16C|BMI2?|POPCNT)$").expect("a valid pattern"));
    let is_off = |option: &&CmakeOption| {
        truth(&option.default) == Some(false) || option.name.contains("DISABLE") || option.name.contains("NO_")
    };
    declared
        .values()
        .filter(move |option| option.kind == "BOOL" && NAME.is_match(&option.name) && !is_off(option))
        .map(|option| option.name.as_str())
}

/// Returns whether none was set. debhelper's own is `None`.
pub fn name_build_type(recipe: &mut Recipe) -> bool {
    let is_free = recipe.is_free(BUILD_TYPE);
    if is_free {
        recipe.guess(
            Define::text(BUILD_TYPE, "RelWithDebInfo"),
            "upstream or a dependency knows only CMake's own build types",
        );
    }
    is_free
}

/// The optional dependencies that are worth having whenever upstream looks for them.
pub fn always_wanted() -> Result<Vec<String>> {
    embedded::table("wanted.yaml")
}

/// Values for upstream's switches that suit a distribution, where nobody has chosen one.
pub fn switches(recipe: &Recipe, upstream: &Upstream<'_>) -> Result<Vec<(Define, String)>> {
    let (declared, listing) = (upstream.declared, upstream.listing);
    let guesses: Vec<Guess> = embedded::table("guesses.yaml")?;
    let names = regex::RegexSet::new(guesses.iter().map(|guess| format!("(?i){}", guess.name)))?;
    // CMake and its modules read these whether or not upstream declares them.
    let undeclared = [("BUILD_SHARED_LIBS", "OFF"), ("BUILD_TESTING", "ON")]
        .into_iter()
        .filter(|(name, _)| !declared.contains_key(*name));
    let all = declared
        .values()
        .filter(|option| option.kind == "BOOL")
        .map(|option| (option.name.as_str(), option.default.as_str()));
    let guess = |(name, default): (&str, &str)| {
        let guess = &guesses[names.matches(name).iter().next()?];
        let value = guess.value.as_ref().filter(|value| truth(value) != truth(default) && !recipe.is_chosen(name))?;
        Some((Define::text(name, value), guess.reason.clone()))
    };
    let is_vendor_prefix = |option: &&CmakeOption| {
        VENDOR_PREFIXES.contains(&option.default.trim_end_matches('/'))
            && !option.name.starts_with("CMAKE_")
            && !option.name.starts_with("CPACK_")
    };
    let prefixes = declared.values().filter(is_vendor_prefix).filter(|option| !recipe.is_chosen(&option.name));
    let prefixes = prefixes
        .map(|option| (Define::text(&option.name, "/usr"), format!("distributions have no {}", option.default)));
    let is_too_old = |statement: &Statement| {
        let range = statement.command.arguments.iter().skip_while(|word| *word != "VERSION").nth(1);
        range
            .and_then(|range| range.rsplit("...").next())
            .is_some_and(|last| !last.contains('$') && version_key(last) < version_key("3.5"))
    };
    let is_refused = listing.commands("cmake_minimum_required").chain(listing.commands("cmake_policy")).any(is_too_old);
    let policy = (is_refused && !recipe.is_chosen(OLDEST_POLICY)).then(|| {
        (Define::text(OLDEST_POLICY, "3.5"), "CMake 4 refuses the older version that upstream names".to_owned())
    });
    Ok(all.chain(undeclared).filter_map(guess).chain(prefixes).chain(policy).collect())
}
