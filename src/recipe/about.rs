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
const CLAUSE_STARTS: [&str; 6] = [", ", " that ", " which ", " (", " - ", "; "];
const PHRASE_STARTS: [&str; 10] =
    [" for ", " with ", " on ", " in ", " using ", " based ", " from ", " by ", " to ", " and "];
/// A summary keeps at least this many characters.
const SUMMARY_LEAST: usize = 16;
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

/// Praise at the start of a summary, which is the first thing to go.
static PRAISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^(((very|extremely|highly)\ )?(fast|simple|small|tiny|modern|powerful|efficient|flexible|free|light-?weight
        |easy[\ -]to[\ -]use|open[\ -]source|high[\ -]performance|cross[\ -]platform|performant),?\ (and\ )?)+",
    )
});
static REPOSITORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w.-]+/(?<name>[\w.-]*\w)"));

pub struct About {
    pub summary: String,
    pub description: String,
    pub homepage: Option<String>,
}

fn readme_in(directory: &Path) -> Option<String> {
    let names = files::names(directory).ok().filter(|_| !directory.is_symlink())?;
    let readmes = names.into_iter().filter(|name| name.to_lowercase().contains("readme"));
    // `README-extras.txt` is about a part, and `README.ja.md` is a translation.
    let plainest = readmes.min_by_key(|name| (name.split('.').next().map(str::len), name.matches('.').count() > 1))?;
    text::read_unless_link(&directory.join(plainest))
}

/// The paragraph of the README that says what the project is, or else the first that is prose.
fn introduction(readme: &str, name: &str) -> Option<String> {
    let is_text =
        |line: &&str| !line.trim_start().starts_with(['#', '=', '-', '|', '!', '>', '<']) && !line.contains("[![");
    let readme = UNDERLINED.replace_all(readme, "\n");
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
        DEFINITION.find(paragraph).is_some_and(|start| text::letters(start.as_str()).contains(&text::letters(name)))
    };
    paragraphs.iter().take(LEADING_PARAGRAPHS).find(defines_it).or(has_words(5)).or(has_words(2)).cloned()
}

/// What upstream says about itself in a variable of CPack's, or a field of pkg-config's.
fn told_to_tools(upstream: &Upstream<'_>, variable: &str, field: &str) -> Option<String> {
    let to_cpack = upstream.listing.constants().get(variable).map(|told| (*told).to_owned());
    let to_pkg_config = upstream.listing.templates.iter().filter_map(|name| {
        let template = text::read(&upstream.tree.join(name), MIB).ok()?;
        template.lines().find_map(|line| line.strip_prefix(field)).map(text::one_line)
    });
    to_cpack.into_iter().chain(to_pkg_config).find(|told| !told.is_empty() && !told.contains(['@', '$']))
}

/// The first link to a repository of the project's name. A checkout's remote may be private, or a fork.
fn own_repository(readme: &str, name: &str) -> Option<String> {
    let repository = |link: regex::Captures<'_>| {
        let is_own = text::letters(link["name"].trim_end_matches(".git")) == text::letters(name);
        is_own.then(|| link[0].trim_end_matches(".git").to_owned())
    };
    REPOSITORY.captures_iter(readme).find_map(repository)
}

/// Drops praise, then clauses, then phrases, and only then words.
fn shortened(gist: &str) -> String {
    if gist.len() <= SUMMARY_WIDTH {
        return gist.to_owned();
    }
    let gist = PRAISE.replace(gist, "");
    let ends_before = |starts: &'static [&str]| {
        let ends = starts.iter().flat_map(|start| gist.match_indices(start)).map(|(at, _)| at);
        ends.filter(|at| gist.len() > SUMMARY_WIDTH && (SUMMARY_LEAST..=SUMMARY_WIDTH).contains(at))
    };
    let end = ends_before(&CLAUSE_STARTS).min().or(ends_before(&PHRASE_STARTS).max());
    text::wrap_paragraphs(&gist[..end.unwrap_or(gist.len())], SUMMARY_WIDTH).into_iter().next().unwrap_or_default()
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
    let line = shortened(gist.trim_end_matches('.'));
    let mut words: Vec<&str> = line.trim_end_matches(['.', ',', ':']).split(' ').collect();
    while words.len() > 1 && words.last().is_some_and(|word| LEADING_ON.contains(word)) {
        words.pop();
    }
    words.join(" ")
}

pub fn read(profile: &Profile, upstream: &Upstream<'_>) -> Result<About> {
    let stated = project_argument(upstream.listing, Some("DESCRIPTION"));
    let readme = README_HOMES.iter().find_map(|home| readme_in(&upstream.tree.join(home))).unwrap_or_default();
    let description = profile.description.clone().or_else(|| introduction(&readme, upstream.name));
    let description = description.or(stated.clone()).or(profile.summary.clone());
    let description =
        description.or_else(|| told_to_tools(upstream, "CPACK_PACKAGE_DESCRIPTION_SUMMARY", "Description:"));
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
        .or(upstream.homepage.map(str::to_owned))
        .or_else(|| own_repository(&readme, upstream.name))
        .or_else(|| {
            told_to_tools(upstream, "CPACK_PACKAGE_HOMEPAGE_URL", "URL:").filter(|url| url.starts_with("http"))
        });
    Ok(About { summary, description, homepage: homepage.map(|url| text::one_line(&url).replace(' ', "%20")) })
}
