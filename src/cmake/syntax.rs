//! Turns the text of one CMake file into its commands, with the conditions around each.
//!
//! The parser crates for CMake lose the commands that follow text they cannot read. This one goes
//! on at the next line.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

/// A command's name and its opening parenthesis.
static OPENING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^([A-Za-z_][A-Za-z0-9_]*)[ \t]*\("));
/// After this many commands without an end, a file is not CMake, and reading on would take long.
const MAX_UNCLOSED: usize = 100;

#[derive(Clone, Debug)]
pub struct Command {
    /// In lower case.
    pub name: String,
    /// Without their quotes.
    pub arguments: Vec<String>,
    pub line: usize,
    pub last_line: usize,
    /// The conditions that must all hold, outermost first.
    pub guards: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub commands: Vec<Command>,
    /// Lines at which the text stops being CMake.
    pub unreadable: Vec<usize>,
}

/// An `if` block: the conditions of the branches passed, and that of the current one.
struct Branch {
    passed: Vec<String>,
    current: Option<String>,
}

fn negated(condition: &str) -> String {
    match condition.strip_prefix("NOT ") {
        Some(rest) if !rest.contains(' ') => rest.to_owned(),
        _ if condition.contains(' ') => format!("NOT ({condition})"),
        _ => format!("NOT {condition}"),
    }
}

/// If `text` starts with `[[` or `[=[`: the length of that opening, and of the whole up to its end.
fn bracket(text: &str) -> Option<(usize, usize)> {
    let equals = text.strip_prefix('[')?.bytes().take_while(|byte| *byte == b'=').count();
    text[equals + 1..].starts_with('[').then_some(())?;
    let closing = format!("]{}]", "=".repeat(equals));
    Some((closing.len(), text.find(&closing).map_or(text.len(), |at| at + closing.len())))
}

fn after_line(text: &str) -> &str {
    text.find('\n').map_or("", |end| &text[end..])
}

fn after_blanks_and_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let Some(comment) = text.strip_prefix('#') else { return text };
        text = bracket(comment).map_or_else(|| after_line(comment), |(_, length)| &comment[length..]);
    }
}

/// The length of the argument that `text` starts with. Quotes may open inside it, as in `-DX="a b"`.
fn argument_length(text: &str) -> Option<usize> {
    if let Some((_, length)) = bracket(text) {
        return Some(length);
    }
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' if is_quoted && text.starts_with('"') => return Some(at + 1),
            '"' => is_quoted = !is_quoted,
            _ if !is_quoted && (c.is_whitespace() || "()#".contains(c)) => return Some(at),
            _ => {}
        }
    }
    None
}

/// The arguments and inner parentheses of a command as written, and the text after it.
fn words(mut text: &str) -> Option<(Vec<&str>, &str)> {
    let (mut words, mut depth) = (Vec::new(), 0);
    loop {
        text = after_blanks_and_comments(text);
        let length = match text.chars().next()? {
            ')' if depth == 0 => return Some((words, &text[1..])),
            parenthesis @ ('(' | ')') => {
                depth += if parenthesis == '(' { 1 } else { -1 };
                1
            }
            _ => argument_length(text)?,
        };
        words.push(&text[..length]);
        text = &text[length..];
    }
}

fn unquoted(argument: &str) -> String {
    if let Some(inner) = argument.strip_circumfix('"', '"') {
        return inner.replace("\\\n", "").replace("\\\"", "\"").replace("\\\\", "\\");
    }
    bracket(argument).and_then(|(fence, length)| argument.get(fence..length - fence)).unwrap_or(argument).to_owned()
}

pub fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut branches: Vec<Branch> = Vec::new();
    let (mut rest, mut line, mut counted, mut unclosed) = (after_blanks_and_comments(text), 1, 0, 0);
    while !rest.is_empty() && unclosed < MAX_UNCLOSED {
        let position = text.len() - rest.len();
        line += text[counted..position].matches('\n').count();
        counted = position;
        let opening = OPENING.find(rest).map(|found| found.as_str());
        let Some((opening, (words, after))) =
            opening.and_then(|opening| Some((opening, words(&rest[opening.len()..])?)))
        else {
            parsed.unreadable.push(line);
            unclosed += usize::from(opening.is_some());
            rest = after_blanks_and_comments(after_line(rest));
            continue;
        };
        rest = after_blanks_and_comments(after);
        // A web page has pulled a variable apart. The command is kept, for what can still be made of it.
        if words.array_windows().any(|[word, next]| word.ends_with("${") || (word.ends_with('$') && *next == "{")) {
            parsed.unreadable.push(line);
        }
        let name = opening.trim_end_matches(['(', ' ', '\t']).to_lowercase();
        let condition = || crate::text::one_line(&words.join(" ")).replace("( ", "(").replace(" )", ")");
        match (name.as_str(), branches.last_mut()) {
            ("if", _) => branches.push(Branch { passed: Vec::new(), current: Some(condition()) }),
            ("elseif" | "else", Some(branch)) => {
                branch.passed.extend(branch.current.take());
                branch.current = (name == "elseif").then(condition);
            }
            ("endif", _) => drop(branches.pop()),
            _ => {
                let of_branch = |branch: &Branch| {
                    branch.passed.iter().map(|passed| negated(passed)).chain(branch.current.clone()).collect::<Vec<_>>()
                };
                let guards = branches.iter().flat_map(of_branch).collect();
                parsed.commands.push(Command {
                    name,
                    arguments: words.into_iter().map(unquoted).collect(),
                    line,
                    last_line: line + text[position..text.len() - after.len()].matches('\n').count(),
                    guards,
                });
            }
        }
    }
    parsed
}
