//! `debian/copyright`, in the machine-readable format.

use std::collections::BTreeSet;

use chrono::Datelike;

use super::{Stanza, paragraphs};
use crate::emit::Input;
use crate::license::{License, Licensing};
use crate::text;

/// The texts that every Debian system has, and that a package must refer to and not repeat.
const COMMON: [&str; 13] = [
    "Apache-2.0",
    "CC0-1.0",
    "GFDL-1.2",
    "GFDL-1.3",
    "GPL-1",
    "GPL-2",
    "GPL-3",
    "LGPL-2",
    "LGPL-2.1",
    "LGPL-3",
    "MPL-1.1",
    "MPL-2.0",
    "Artistic",
];

/// The format's short name for an SPDX identifier.
fn short_name(id: &str) -> String {
    let is_gnu = ["GPL-", "LGPL-", "AGPL-", "GFDL-"].iter().any(|family| id.starts_with(family));
    match id {
        "MIT" => "Expat".to_owned(),
        _ if is_gnu => id.replace("-only", "").replace("-or-later", "+").replace(".0", ""),
        _ => id.replace("-Clause", "-clause"),
    }
}

fn term_name(term: &str) -> String {
    match term.split_once(" WITH ") {
        Some((id, exception)) => format!("{} with {} exception", short_name(id), exception.replace("-exception", "")),
        None => short_name(term),
    }
}

fn expression(license: &License) -> String {
    let clauses: Vec<String> = license
        .clauses
        .iter()
        .map(|clause| clause.iter().map(|term| term_name(term)).collect::<Vec<_>>().join(" or "))
        .collect();
    // The comma makes `or` bind more tightly than `and`.
    clauses.join(if license.clauses.iter().any(|clause| clause.len() > 1) { ", and " } else { " and " })
}

fn term_text(term: &str, licensing: &Licensing) -> String {
    let (id, exception) = term.split_once(" WITH ").map_or((term, None), |(id, exception)| (id, Some(exception)));
    let name = short_name(id);
    let file = name.trim_end_matches('+');
    let mut text = licensing.text(id);
    if COMMON.contains(&file) {
        let later = if name.ends_with('+') { " or, at your option, any later version" } else { "" };
        text = format!(
            "These files may be used under the terms of the {file} license{later}.\n\nOn Debian systems, its full text is in /usr/share/common-licenses/{file}."
        );
    }
    if let Some(exception) = exception {
        text += &format!("\n\n{}", licensing.text(exception));
    }
    let fitted = |paragraph: &str| match paragraph.lines().any(|line| line.len() > 79) {
        true => text::wrap_paragraphs(paragraph, 76).join("\n"),
        false => paragraph.replace(|c: char| c.is_control() && c != '\n', " "),
    };
    text.split("\n\n").map(fitted).collect::<Vec<_>>().join("\n\n")
}

/// The format has no way to write a space, but `?` matches one.
fn file_pattern(path: &str) -> String {
    path.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?").replace(char::is_whitespace, "?")
}

pub fn write(input: &Input<'_>) -> String {
    let (recipe, licensing) = (&input.plan.recipe, input.licensing);
    let excluded = &recipe.release.excluded;
    let mut header = Stanza::default();
    header
        .field("Format", "https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/")
        .field("Upstream-Name", &recipe.name)
        .field("Source", recipe.homepage.as_deref().unwrap_or_default())
        .field("Files-Excluded", &excluded.iter().map(|(pattern, _)| format!("\n{pattern}")).collect::<String>());
    let mut comments: Vec<String> = excluded
        .iter()
        .map(|(pattern, reason)| format!("{pattern} is left out: {}.", text::one_line(reason)))
        .collect();
    if let Some((area, cause)) = super::area(input) {
        header.field(
            "Disclaimer",
            &format!("This package is in {area}, and not part of Debian, because it is\n{cause}."),
        );
    }
    comments = comments.iter().flat_map(|comment| text::wrap_paragraphs(comment, 76)).collect();
    header.field("Comment", &comments.iter().map(|line| format!("\n{line}")).collect::<String>());

    let mut stanzas = vec![header];
    let mut add = |patterns: Vec<String>, holders: Vec<String>, license: &License| {
        let holders =
            if holders.is_empty() { "The source names no copyright holder.".to_owned() } else { holders.join("\n") };
        let mut stanza = Stanza::default();
        stanza.field("Files", &patterns.join("\n")).field("Copyright", &holders).field("License", &expression(license));
        stanzas.push(stanza);
    };
    for group in &licensing.groups {
        let whole = group
            .directories
            .iter()
            .map(|directory| format!("{}/*", file_pattern(directory)).trim_start_matches('/').to_owned());
        add(
            whole.chain(group.files.iter().map(|file| file_pattern(file))).collect(),
            group.holders.lines(),
            &group.license,
        );
    }
    // The packaging takes upstream's licence, so that its patches can go back upstream.
    add(
        vec!["debian/*".to_owned()],
        vec![format!("{} {}", input.date().year(), input.maintainer)],
        &licensing.groups[0].license,
    );

    let mut named = BTreeSet::new();
    for term in
        licensing.groups.iter().flat_map(|group| group.license.terms()).filter(|term| named.insert(term_name(term)))
    {
        let mut stanza = Stanza::default();
        stanza.field("License", &format!("{}\n{}", term_name(term), term_text(term, licensing)));
        stanzas.push(stanza);
    }
    paragraphs(stanzas)
}
