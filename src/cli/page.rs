//! A result, written once and printed as text or as Markdown.

use std::fmt::Write;

pub enum Block {
    Heading(String),
    Line(String),
    /// Something to copy into a shell.
    Command(String),
    /// The text of a file.
    Verbatim(String),
    /// A Mermaid diagram.
    Diagram(String),
    /// What would only clutter a terminal.
    MarkdownOnly(Vec<Block>),
    /// The column titles show in Markdown only.
    Table(&'static [&'static str], Vec<Vec<String>>),
    /// A table that hangs from the block before it.
    Branches(&'static [&'static str], Vec<Vec<String>>),
}

/// A wider cell overflows its column instead of pushing every row apart.
const COLUMN_LIMIT: usize = 64;

/// Upstream's text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
}

fn aligned(rows: &[Vec<String>], lead: impl Fn(usize) -> &'static str) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .filter(|width| *width <= COLUMN_LIMIT)
            .max()
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(|column| width(column).unwrap_or(0)).collect();
    let line = |(index, row): (usize, &Vec<String>)| {
        let cells = row.iter().zip(&widths).fold(String::new(), |mut cells, (cell, width)| {
            let _ = write!(cells, "{cell:width$}  ");
            cells
        });
        format!("{}{}\n", lead(index), cells.trim_end())
    };
    rows.iter().enumerate().map(line).collect()
}

pub fn text(blocks: &[Block]) -> String {
    let mut out = String::new();
    for block in blocks {
        out += &match block {
            Block::Heading(title) => format!("{}{title}\n", if out.is_empty() { "" } else { "\n" }),
            Block::Line(line) => format!("{line}\n"),
            Block::Command(command) => format!("  {command}\n"),
            Block::Verbatim(text) | Block::Diagram(text) => text.clone(),
            Block::MarkdownOnly(_) => String::new(),
            Block::Table(_, rows) => aligned(rows, |_| "  "),
            Block::Branches(_, rows) => {
                aligned(rows, |index| if index + 1 == rows.len() { "└── " } else { "├── " })
            }
        };
    }
    printable(&out)
}

fn escaped(text: &str) -> String {
    let escape = |c: char| ["\\`*_[]<>|#~&$@".contains(c).then_some('\\'), Some(if c == '\n' { ' ' } else { c })];
    text.chars().flat_map(escape).flatten().collect()
}

pub fn markdown(blocks: &[Block]) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let paragraphs = blocks.iter().filter_map(|block| match block {
        Block::Heading(title) => Some(format!("## {}\n", escaped(title))),
        Block::Line(line) => Some(format!("{}\n", escaped(line.trim()))),
        Block::Command(command) | Block::Verbatim(command) => {
            Some(format!("    {}\n", command.replace('\n', "\n    ")))
        }
        Block::Diagram(diagram) => Some(format!("```mermaid\n{diagram}\n```\n")),
        Block::MarkdownOnly(blocks) => Some(markdown(blocks)),
        Block::Table(_, rows) | Block::Branches(_, rows) if rows.is_empty() => None,
        Block::Table(titles, rows) | Block::Branches(titles, rows) => {
            let head = row(titles.iter().map(|title| (*title).to_owned()).collect())
                + &row(vec!["---".to_owned(); titles.len()]);
            Some(
                head + &rows
                    .iter()
                    .map(|cells| row(cells.iter().map(|cell| escaped(cell)).collect()))
                    .collect::<String>(),
            )
        }
    });
    printable(&paragraphs.collect::<Vec<_>>().join("\n"))
}
