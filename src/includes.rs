//! Reads and adds the `#include` lines of a C or C++ source, without running the preprocessor.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use crate::files::{self, MIB};
use crate::text;

const SOURCE_LIMIT: u64 = 8 * MIB;
/// Headers that the C library no longer has, each with one that does as well on Linux.
const RETIRED: [(&str, &str); 2] = [("sys/sysctl.h", "unistd.h"), ("xlocale.h", "locale.h")];

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    text::byte_pattern(
        r#"(?m-u)^(?:\xEF\xBB\xBF)?(?<line>[ \t]*#[ \t]*(?<word>\w+)(?:[ \t]*[<"](?<name>[\w./+-]+)[>"])?.*\n?)"#,
    )
});

/// Names that begin with an underscore are the compiler's to define.
static MACRO_TEST: LazyLock<Regex> = LazyLock::new(|| {
    text::byte_pattern(
        r"(?-u)#\s*if(?:(?<not>n)?def\s+|\s+(?<bang>!\s*)?defined\s*\(?\s*)[A-Za-z]\w*\s*\)?\s*(?:/[/*].*\s*)?$",
    )
});

pub struct Include {
    pub name: String,
    /// Whether an `#if` stands around it, other than the file's own guard.
    pub is_conditional: bool,
    /// Whether it is read by a user who defines no macro, as far as plain tests for one tell.
    pub is_default: bool,
    offset: usize,
}

fn after_mark(source: &[u8]) -> usize {
    if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }
}

fn line_ending(source: &[u8]) -> &'static str {
    if memchr::memmem::find(source, b"\r\n").is_some() { "\r\n" } else { "\n" }
}

/// The includes, and where the part begins that is read once.
fn scan(source: &[u8]) -> (Vec<Include>, usize) {
    let directives: Vec<_> = DIRECTIVE.captures_iter(source).collect();
    let words: Vec<&[u8]> = directives.iter().take(2).map(|directive| &directive["word"]).collect();
    let (opening, mut guards) = match words[..] {
        [b"ifndef", b"define"] => (2, 1),
        [b"pragma", ..] => (1, 0),
        _ => (0, 0),
    };
    let body = directives[..opening].last().map_or(after_mark(source), |directive| directive.get_match().end());
    // For each open condition, whether its branch is taken with no macro defined, if that can be told.
    let (mut includes, mut open) = (Vec::new(), Vec::<Option<bool>>::new());
    for directive in &directives {
        let line = directive.name("line").map_or_default(|line| line.as_bytes());
        match (&directive["word"], directive.name("name"), directive.name("line")) {
            (b"if" | b"ifdef" | b"ifndef", ..) => {
                open.push(MACRO_TEST.captures(line).map(|test| test.name("not").or(test.name("bang")).is_some()));
            }
            (b"else", ..) => open.last_mut().into_iter().flatten().for_each(|is_taken| *is_taken = !*is_taken),
            (b"elif", ..) => open.last_mut().into_iter().for_each(|is_taken| *is_taken = None),
            (b"endif", ..) => {
                open.pop();
                guards = guards.min(open.len());
            }
            (b"include", Some(name), Some(line)) => includes.push(Include {
                name: String::from_utf8_lossy(name.as_bytes()).into_owned(),
                is_conditional: open.len() > guards,
                is_default: open.len() <= guards || open.iter().all(|is_taken| *is_taken == Some(true)),
                offset: line.start(),
            }),
            _ => {}
        }
    }
    (includes, body)
}

pub fn of_source(source: &[u8]) -> Vec<Include> {
    scan(source).0
}

/// None for a link, which in a root may lead anywhere on this machine.
pub fn of_file(path: &Path) -> Vec<Include> {
    let content =
        Some(path).filter(|path| !path.is_symlink()).and_then(|path| files::read_limited(path, SOURCE_LIMIT).ok());
    of_source(&content.unwrap_or_default())
}

pub fn successor(header: &str) -> Option<&'static str> {
    RETIRED.iter().find(|(retired, _)| *retired == header).map(|(_, successor)| *successor)
}

/// Puts each of the headers in the place of any that it succeeds.
fn without_retired(source: &[u8], headers: &BTreeSet<String>) -> Vec<u8> {
    let renamed = |directive: &Captures<'_>| {
        let (whole, name) = (directive.get_match(), directive.name("name")?);
        let successor = successor(str::from_utf8(name.as_bytes()).ok()?).filter(|name| headers.contains(*name))?;
        Some([&source[whole.start()..name.start()], successor.as_bytes(), &source[name.end()..whole.end()]].concat())
    };
    DIRECTIVE
        .replace_all(source, |found: &Captures<'_>| renamed(found).unwrap_or_else(|| found[0].to_vec()))
        .into_owned()
}

/// Adds the headers that it lacks before its first include, and so after the macros that choose the C library's features.
pub fn with(source: &[u8], headers: &BTreeSet<String>) -> Vec<u8> {
    let source = &without_retired(source, headers);
    let (includes, body) = scan(source);
    let plain = || includes.iter().filter(|include| !include.is_conditional);
    let at = plain().next().map_or(body, |include| include.offset);
    let ending = line_ending(source);
    let lacking = headers.iter().filter(|header| plain().all(|include| include.name != **header));
    let lines: String = lacking.map(|header| format!("#include <{header}>{ending}")).collect();
    [&source[..at], lines.as_bytes(), &source[at..]].concat()
}

/// Hides all of a file from the compiler, and hands over to the system's header, if one is named. The patch stays a few
/// lines long, where deleting the file would take megabytes.
pub fn instead_of(source: &[u8], header: &str) -> Vec<u8> {
    let ((mark, body), ending) = (source.split_at(after_mark(source)), line_ending(source));
    let handover = if header.is_empty() { String::new() } else { format!("#include_next <{header}>{ending}") };
    [mark, format!("{handover}#if 0{ending}").as_bytes(), body, format!("{ending}#endif{ending}").as_bytes()].concat()
}
