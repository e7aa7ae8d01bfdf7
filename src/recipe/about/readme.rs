//! Finds the prose and the title of a README, whichever markup it has.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::files;
use crate::text::{self, pattern};

const HOMES: [&str; 3] = ["", "docs", ".github"];

static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"!\[[^\]]*\]\([^)]*\)|\[([^\]]*)\](\([^)]*\)|\[[^\]]*\])"));
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<sup>\w*</sup>| <http[^>]*>|<[^>]*>|[*`®™]|&(reg|trade);|\((R|TM)\)|\b_+|_+\b|^h1\. "));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?-->"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\\([[:punct:]])"));
/// A line of a heading, a list, a table, a quotation, a picture or a shell session.
static NO_PROSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([#=|!><-]|([$+*]|(\d+\.)+\d*|[IVX]+\.) )|\[!\["));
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
        r"(?i)copyright|SPDX-License|subject to the [^.]*licen[cs]e|^table of contents|\b(contributed by|courtesy of|has been (integrated|merged) into|has moved to)\b|^[\w ]{1,24}:( v?\d|$)|^(licen[cs]e|authors?): |^(cd|mkdir|git|cmake -\S+) ",
    )
});
/// Says whose the project is, and not what.
static AFFILIATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[^.]{0,40}? is (?:(?:a )?part of |an? (?:[A-Z]\w+ )+project\.$)"));

fn readme_in(directory: &Path) -> Option<String> {
    let names = files::names(directory).ok().filter(|_| !directory.is_symlink())?;
    let readmes = names.into_iter().filter(|name| name.to_lowercase().contains("readme"));
    // `README-extras.txt` is about a part, and `README.ja.md` is a translation.
    let plainest = readmes.min_by_key(|name| (name.split('.').next().map(str::len), name.matches('.').count() > 1))?;
    text::read_unless_link(&directory.join(plainest))
}

pub fn read(tree: &Path) -> String {
    let written = HOMES.iter().find_map(|home| readme_in(&tree.join(home))).unwrap_or_default();
    COMMENT.replace_all(&written, "").into_owned()
}

fn plain(marked_up: &str) -> String {
    let unlinked = LINK.replace_all(marked_up, "$1");
    let unescaped = ESCAPE.replace_all(&unlinked, "$1");
    text::one_line(&html_escape::decode_html_entities(&MARKUP.replace_all(&unescaped, "")))
}

pub fn paragraphs(readme: &str) -> Vec<String> {
    let readme = UNDERLINED.replace_all(readme, "\n");
    let blocks = readme.split("\n\n").filter(|block| !block.contains("```") && !block.trim_start().starts_with(".. "));
    let texts = blocks.map(|block| block.lines().filter(|line| !NO_PROSE.is_match(line)).collect::<Vec<_>>().join(" "));
    let paragraphs = texts.filter(|text| !ONLY_LINKS.is_match(text)).map(|text| plain(&text));
    let is_drawing =
        |paragraph: &str| paragraph.matches(char::is_alphanumeric).count() * 2 <= paragraph.chars().count();
    paragraphs
        .filter(|paragraph| {
            !is_drawing(paragraph) && !BOILERPLATE.is_match(paragraph) && !AFFILIATION.is_match(paragraph)
        })
        .collect()
}

/// The first heading, if it is long enough to be more than a name.
pub fn title(readme: &str) -> Option<String> {
    let (_, [heading]) = HEADING.captures(readme)?.extract();
    let title = plain(heading.split("[![").next()?.trim_end_matches('#'));
    (title.split(' ').count() > 2 && !SECTION.is_match(&title) && !BOILERPLATE.is_match(&title)).then_some(title)
}
