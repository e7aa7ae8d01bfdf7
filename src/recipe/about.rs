//! What upstream's own files say that the project is.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::guess::project_argument;
use super::{Upstream, summary};
use crate::cmake::listing::dispensable;
use crate::files::{self, MIB};
use crate::profile::Profile;
use crate::report::Reporter;
use crate::text::{self, pattern};

const README_HOMES: [&str; 3] = ["", "docs", ".github"];
/// How far into a README a paragraph may stand, and still introduce the project.
const LEADING_PARAGRAPHS: usize = 6;

static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"!\[[^\]]*\]\([^)]*\)|\[([^\]]*)\](\([^)]*\)|\[[^\]]*\])"));
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<sup>\w*</sup>| <http[^>]*>|<[^>]*>|[*`®™]|\((R|TM)\)|\b_+|_+\b|^h1\. "));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([[:punct:]])"));
/// A line of a heading, a list, a table, a quotation, a picture or a shell session.
static NO_PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([#=|!><-]|([$+*]|(\d+\.)+\d*|[IVX]+\.) )|\[!\["));
/// What a template has left in a field that nobody has filled in.
static UNFILLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[@$]|^$|placeholder|\b(deb|rpm) package"));
static ONLY_LINKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\W*\[[^\]]*\]\([^)]*\))+\W*$"));
static UNDERLINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^.+\n[=~^-]{3,}[ \t]*$"));
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^#+ (.+)$|^(.+)\n[=~^-]{3,}[ \t]*$"));
/// A heading that is about the README, or about a part of it.
static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)readme|contents|\b(how|what|about|build(ing)?|install\w*|getting|deprecated|notice|note|status|version)\b|[\[\]?!]",
    )
});
/// Legal notices, labels, dates and commands.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)copyright|subject to the [^.]*licen[cs]e|^table of contents|^[\w ]{1,24}:( v?\d|$)|^(licen[cs]e|authors?): |^(cd|mkdir|git|cmake -\S+) ",
    )
});
static DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[^.]{0,40}? ((is|provides|implements) (an?|the)|stands for) "));
/// Says whose the project is, and not what.
static AFFILIATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^.]{0,40}? is (?:(?:a )?part of |an? (?:[A-Z]\w+ )+project\.$)"));
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{L}\S*( \S+){4,}[\w)]\.( |$)"));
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

fn plain(marked_up: &str) -> String {
    let unlinked = LINK.replace_all(marked_up, "$1");
    let unescaped = ESCAPE.replace_all(&unlinked, "$1");
    text::one_line(&html_escape::decode_html_entities(&MARKUP.replace_all(&unescaped, "")))
}

fn paragraphs(readme: &str) -> Vec<String> {
    // The list that such a sentence announces is left out.
    let without_announcement = |paragraph: String| match paragraph.rsplit_once(". ") {
        Some((before, last)) if last.ends_with(':') => format!("{before}."),
        _ => paragraph,
    };
    let readme = UNDERLINED.replace_all(readme, "\n");
    let blocks = readme.split("\n\n").filter(|block| !block.contains("```") && !block.trim_start().starts_with(".. "));
    let texts = blocks.map(|block| block.lines().filter(|line| !NO_PROSE.is_match(line)).collect::<Vec<_>>().join(" "));
    let paragraphs = texts.filter(|text| !ONLY_LINKS.is_match(text)).map(|text| without_announcement(plain(&text)));
    let is_drawing =
        |paragraph: &str| paragraph.matches(char::is_alphanumeric).count() * 2 <= paragraph.chars().count();
    paragraphs
        .filter(|paragraph| {
            !is_drawing(paragraph) && !BOILERPLATE.is_match(paragraph) && !AFFILIATION.is_match(paragraph)
        })
        .collect()
}

/// The first heading, if it is long enough to be more than a name.
fn title(readme: &str) -> Option<String> {
    let (_, [heading]) = HEADING.captures(readme)?.extract();
    let title = plain(heading.split("[![").next()?.trim_end_matches('#'));
    (title.split(' ').count() > 2 && !SECTION.is_match(&title)).then_some(title)
}

/// What upstream says about itself in a variable of CPack's, or a field of pkg-config's.
fn told_to_tools(upstream: &Upstream<'_>, variable: &str, field: &str) -> Option<String> {
    // A deeper file may be that of a bundled project.
    let is_own = |file: &str| file.matches('/').count() < 2 && dispensable(file).is_none();
    let sets = upstream.listing.commands("set").filter(|set| is_own(&set.file));
    let to_cpack = sets.filter_map(|set| match &set.command.arguments[..] {
        [name, told, ..] if name == variable => Some(text::one_line(told)),
        _ => None,
    });
    // Each of several modules describes a part.
    let only_template = Some(&upstream.listing.templates[..]).filter(|all| all.len() == 1).unwrap_or_default();
    let to_pkg_config = only_template.iter().filter(|name| is_own(name)).filter_map(|name| {
        let template = text::read(&upstream.tree.join(name), MIB).ok()?;
        template.lines().find_map(|line| line.strip_prefix(field)).map(text::one_line)
    });
    to_cpack.chain(to_pkg_config).find(|told| !UNFILLED.is_match(told))
}

/// The first link to a repository of the project's name. A checkout's remote may be private, or a fork.
fn own_repository(readme: &str, name: &str) -> Option<String> {
    let repository = |link: regex::Captures<'_>| {
        let is_own = text::letters(link["name"].trim_end_matches(".git")) == text::letters(name);
        is_own.then(|| link[0].trim_end_matches(".git").to_owned())
    };
    REPOSITORY.captures_iter(readme).find_map(repository)
}

pub fn read(profile: &Profile, upstream: &Upstream<'_>, reporter: &dyn Reporter) -> Result<About> {
    let name = upstream.name;
    let readme = README_HOMES.iter().find_map(|home| readme_in(&upstream.tree.join(home))).unwrap_or_default();
    let paragraphs = paragraphs(&readme);
    let leading = || paragraphs.iter().take(LEADING_PARAGRAPHS);
    let defines_it = |paragraph: &&String| {
        DEFINITION.find(paragraph).is_some_and(|start| text::letters(start.as_str()).contains(&text::letters(name)))
    };
    let (definition, first_long) = (leading().find(defines_it), leading().find(|text| text.split(' ').count() > 4));
    let prose = first_long.filter(|text| text.ends_with(char::is_alphabetic) || SENTENCE.is_match(text));
    let stated = project_argument(upstream.listing, Some("DESCRIPTION"));
    let (told, title) = (told_to_tools(upstream, "CPACK_PACKAGE_DESCRIPTION_SUMMARY", "Description:"), title(&readme));

    let any = paragraphs.iter().find(|text| text.contains(' '));
    let short = [stated.as_ref(), profile.summary.as_ref(), told.as_ref(), title.as_ref()];
    let description = [profile.description.as_ref(), definition, prose].into_iter().chain(short).flatten().next();
    if description.is_none() && any.is_some() {
        reporter
            .note("the README has no sentence on what the project is; give `summary` and `description` in a profile");
    }
    let description = description.or(first_long).or(any).cloned().with_context(|| {
        format!("{name} says what it is neither in a README, nor in `project(DESCRIPTION)`, nor to CPack or pkg-config; give `summary` and `description` in a profile")
    })?;
    let texts = match &profile.description {
        Some(given) => vec![stated.as_ref().unwrap_or(given)],
        None => [stated.as_ref(), definition, told.as_ref(), title.as_ref(), Some(&description)]
            .into_iter()
            .flatten()
            .collect(),
    };
    let summary = profile.summary.as_deref().map_or_else(|| summary::of(texts.into_iter(), name), text::one_line);
    let homepage = profile
        .homepage
        .clone()
        .or_else(|| project_argument(upstream.listing, Some("HOMEPAGE_URL")))
        .or(upstream.homepage.map(str::to_owned))
        .or_else(|| own_repository(&readme, name))
        .or_else(|| {
            told_to_tools(upstream, "CPACK_PACKAGE_HOMEPAGE_URL", "URL:").filter(|url| url.starts_with("http"))
        });
    Ok(About { summary, description, homepage: homepage.map(|url| text::one_line(&url).replace(' ', "%20")) })
}
