//! What upstream's own files say that the project is.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::Upstream;
use super::guess::project_argument;
use crate::files::{self, MIB};
use crate::profile::Profile;
use crate::text::{self, pattern};

const SUMMARY_WIDTH: usize = 56;
const README_HOMES: [&str; 3] = ["", "docs", ".github"];
/// A summary that is cut short does not end in these.
const LEADING_ON: [&str; 20] = [
    "a", "an", "and", "as", "be", "by", "can", "for", "from", "in", "into", "its", "of", "on", "or", "that", "the",
    "to", "with", "your",
];
/// How far into a README a paragraph may stand, and still introduce the project.
const LEADING_PARAGRAPHS: usize = 6;

static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[([^\]]*)\](\([^)]*\)|\[[^\]]*\])|<[^>]*>|[*`]"));
static UNDERLINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^.+\n[=~^-]{3,}[ \t]*$"));
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[^.]{0,40}? ((is|provides) (an?|the)|stands for) "));
static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^(.{1,60}?\ (is|are|provides|contains|houses|hosts|implements|stands\ for\ [^,]+,)\ |welcome\ to\ )?
        ((an?|the)\ )?((source\ code|sources?|code)\ (for|of)\ (the\ )?)?",
    )
});

pub struct About {
    pub summary: String,
    pub description: String,
    pub homepage: Option<String>,
}

fn readme_in(directory: &Path) -> Option<String> {
    let names = files::names(directory).ok().filter(|_| !directory.is_symlink())?;
    let readmes = names.into_iter().filter(|name| name.to_lowercase().contains("readme"));
    // `README-extras.txt` is about a part.
    text::read_unless_link(&directory.join(readmes.min_by_key(|name| name.split('.').next().map(str::len))?))
}

/// The paragraph of the README that says what the project is, or else the first that is prose.
fn introduction(upstream: &Upstream<'_>) -> Option<String> {
    let readme = README_HOMES.iter().find_map(|home| readme_in(&upstream.tree.join(home)))?;
    let is_text =
        |line: &&str| !line.trim_start().starts_with(['#', '=', '-', '|', '!', '>', '<']) && !line.contains("[![");
    let readme = UNDERLINED.replace_all(&readme, "\n");
    let paragraphs = readme
        .split("\n\n")
        .filter(|block| !block.contains("```") && !block.trim_start().starts_with(".. "))
        .map(|block| {
            text::one_line(&MARKUP.replace_all(&block.lines().filter(is_text).collect::<Vec<_>>().join(" "), "$1"))
        });
    let paragraphs: Vec<String> = paragraphs
        .filter(|paragraph| !paragraph.is_empty() && !paragraph.to_lowercase().contains("copyright"))
        .collect();
    let has_words = |least: usize| paragraphs.iter().find(|paragraph| paragraph.split(' ').count() >= least);
    let defines_it = |paragraph: &&String| {
        DEFINITION
            .find(paragraph)
            .is_some_and(|start| text::letters(start.as_str()).contains(&text::letters(upstream.name)))
    };
    paragraphs.iter().take(LEADING_PARAGRAPHS).find(defines_it).or(has_words(5)).or(has_words(2)).cloned()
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
    while words.len() > 1 && words.last().is_some_and(|word| LEADING_ON.contains(word)) {
        words.pop();
    }
    words.join(" ")
}

pub fn read(profile: &Profile, upstream: &Upstream<'_>) -> Result<About> {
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
