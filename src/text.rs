//! Small helpers for text that people wrote.

use std::path::Path;

use anyhow::{Context, Result};

use crate::files;

/// Removes what editors add without being asked: a byte order mark and carriage returns.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Reads a UTF-8 file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let text = String::from_utf8(files::read_limited(path, limit)?)
        .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))?;
    Ok(normalise(&text))
}

/// `; did you mean …?` naming the closest candidate, or nothing when none is close.
pub fn suggestion<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
    known
        .into_iter()
        .map(|name| (likeness(name.as_ref()), name))
        .filter(|(score, _)| *score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| format!("; did you mean `{}`?", name.as_ref()))
        .unwrap_or_default()
}

/// The words of `text` on one line, so that it cannot start a new field or directive.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Paragraphs wrapped at `width`, with an empty line between two of them.
pub fn wrap_paragraphs(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let paragraphs = text.split("\n\n").map(one_line).filter(|paragraph| !paragraph.is_empty());
    let wrapped: Vec<String> = paragraphs.map(|paragraph| textwrap::fill(&paragraph, &options)).collect();
    wrapped.join("\n\n").lines().map(str::to_owned).collect()
}

/// One shell word that stands for exactly `text`.
pub fn shell_word(text: &str) -> String {
    // Quoting libraries also quote `=` and `~`, which stand in most options and file names here.
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+=.,:/@~".contains(c);
    let names_home = text.starts_with('~') || text.contains("=~") || text.contains(":~");
    if !text.is_empty() && text.chars().all(plain) && !names_home {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

/// A name in lower case without its punctuation, for comparing two spellings of it.
pub fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

/// The last component of a `/`-separated path.
pub fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A `/`-separated path without its last component.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// What follows `directory/` in `path`.
pub fn below<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    path.strip_prefix(directory)?.strip_prefix('/')
}

/// What `path` has beyond `top`, if it is that or lies below it: nothing, or a `/` and more.
pub fn beyond<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    path.strip_prefix(top).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The word that follows a keyword.
pub fn after<'a>(words: &'a [String], keyword: &str) -> Option<&'a str> {
    words.iter().skip_while(|word| *word != keyword).nth(1).map(String::as_str)
}

/// The absolute path that `path` names when read from `directory`, without `.` and `..`.
pub fn resolve(directory: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { directory };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

/// Like [`resolve`], but relative to the top of a tree.
pub fn resolve_in_tree(directory: &str, path: &str) -> String {
    resolve(directory, path).split_off(1)
}

/// Whether a path is relative and already resolved, so that it cannot name anything above its tree.
pub fn stays_inside(path: &str) -> bool {
    resolve_in_tree("", path) == path
}

/// A small file of upstream's. None for a link, which may lead anywhere on this machine.
pub fn read_unless_link(path: &std::path::Path) -> Option<String> {
    Some(path).filter(|path| !path.is_symlink()).and_then(|path| read(path, crate::files::MIB).ok())
}

/// For the patterns that are written in gpack's own source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}

/// The same for text that may not be UTF-8.
pub fn byte_pattern(source: &str) -> regex::bytes::Regex {
    regex::bytes::Regex::new(source).expect("a valid pattern")
}

/// Whether the text has only ASCII letters, digits and these signs.
pub fn is_plain(text: &str, signs: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

/// The directories above a relative path, from the innermost to the empty one.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |directory| (!directory.is_empty()).then(|| parent(directory)))
}
