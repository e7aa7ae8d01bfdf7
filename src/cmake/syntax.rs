//! Turns the text of one CMake file into its commands, with the conditions around each.

use anyhow::{Context, Result};
use tree_sitter::{Node, Parser};

#[derive(Clone, Debug)]
pub struct Command {
    /// In lower case.
    pub name: String,
    /// Without their quotes.
    pub arguments: Vec<String>,
    pub line: usize,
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
#[derive(Default)]
struct Branch {
    passed: Vec<String>,
    current: Option<String>,
}

pub fn negated(condition: &str) -> String {
    match condition.strip_prefix("NOT ") {
        Some(rest) if !rest.contains(' ') => rest.to_owned(),
        _ if condition.contains(' ') => format!("NOT ({condition})"),
        _ => format!("NOT {condition}"),
    }
}

fn unquoted(argument: &str) -> String {
    if let Some(inner) = argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return inner.replace("\\\n", "").replace("\\\"", "\"").replace("\\\\", "\\");
    }
    let fence =
        argument.strip_prefix('[').map(|rest| rest.trim_start_matches('=')).filter(|rest| rest.starts_with('['));
    let width = fence.map_or(0, |rest| argument.len() - rest.len() + 1);
    argument.get(width..argument.len() - width).unwrap_or(argument).to_owned()
}

/// The arguments and parentheses of a command, as written.
fn words<'a>(command: Node<'_>, text: &'a str) -> Vec<&'a str> {
    let mut spans: Vec<(usize, usize, bool)> = Vec::new();
    for list in command.children(&mut command.walk()).filter(|child| child.kind() == "argument_list") {
        for node in list.children(&mut list.walk()) {
            let is_argument = node.kind() == "argument";
            match spans.last_mut() {
                // The grammar splits `-DX="a b"` in two.
                Some((_, end, true)) if is_argument && *end == node.start_byte() => *end = node.end_byte(),
                _ if is_argument || matches!(node.kind(), "(" | ")") => {
                    spans.push((node.start_byte(), node.end_byte(), is_argument))
                }
                _ => {}
            }
        }
    }
    spans.into_iter().filter_map(|(start, end, _)| text.get(start..end)).collect()
}

pub fn parse(text: &str) -> Result<Parsed> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cmake::LANGUAGE.into())?;
    let tree = parser.parse(text, None).context("the CMake parser stopped")?;
    let mut parsed = Parsed::default();
    let mut branches: Vec<Branch> = Vec::new();
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        let line = node.start_position().row + 1;
        let is_command = node.kind().ends_with("_command");
        if (node.is_error() || node.is_missing() || (is_command && node.has_error()))
            && parsed.unreadable.last() != Some(&line)
        {
            parsed.unreadable.push(line);
        }
        if !is_command {
            let first = pending.len();
            pending.extend(node.children(&mut node.walk()));
            pending[first..].reverse();
            continue;
        }
        let name = node.child(0).and_then(|name| text.get(name.byte_range())).unwrap_or_default().to_lowercase();
        let words = words(node, text);
        let condition = || words.join(" ").replace("( ", "(").replace(" )", ")");
        match (name.as_str(), branches.last_mut()) {
            ("if", _) => branches.push(Branch { passed: Vec::new(), current: Some(condition()) }),
            ("elseif" | "else", Some(branch)) => {
                branch.passed.extend(branch.current.take());
                branch.current = (name == "elseif").then(condition);
            }
            ("endif", _) => drop(branches.pop()),
            _ => {
                let guards = branches.iter().flat_map(|branch| {
                    branch.passed.iter().map(|passed| negated(passed)).chain(branch.current.clone())
                });
                parsed.commands.push(Command {
                    guards: guards.collect(),
                    name,
                    arguments: words.into_iter().map(unquoted).collect(),
                    line,
                });
            }
        }
    }
    Ok(parsed)
}
