//! Answers in git's place where upstream asks for its own version, since a release has no history.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::rewrite::{self, Rewritten};
use crate::cmake::listing::{Listing, Statement};
use crate::patch::Tree;
use crate::text::{self, pattern};

static QUESTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"COMMAND (git|\$\{GIT\w*\}) (.* )?(describe|log|rev-parse|show) "));
/// Asks for a path, a state or a date.
static OTHER_QUESTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"--(show-|git-|is-|absolute-|date)|%[ac]"));
/// A pattern that counts on tags such as `v1.2`.
static EXPECTS_V: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\^?v\(?\[0-9"));

fn after<'a>(statement: &'a Statement, keyword: &str) -> Option<&'a str> {
    text::after(&statement.command.arguments, keyword).filter(|name| text::is_plain(name, "_"))
}

/// Each command that asks git, with the variable for its answer.
fn questions(listing: &Listing) -> impl Iterator<Item = (&Statement, &str)> {
    let runs = listing.commands("execute_process");
    let asking = runs.filter(|statement| {
        let written = statement.command.arguments.join(" ");
        QUESTION.is_match(&written) && !OTHER_QUESTION.is_match(&written)
    });
    asking.filter_map(|statement| Some((statement, after(statement, "OUTPUT_VARIABLE")?)))
}

pub fn variables(listing: &Listing) -> BTreeSet<String> {
    questions(listing).map(|(_, variable)| variable.to_owned()).collect()
}

pub fn answered(tree: &Tree, listing: &Listing, variables: &BTreeSet<String>, version: &str) -> Result<Rewritten> {
    // The rest is the packaging's, as in `1.2+dfsg`.
    let version = version.split(['+', '~']).next().unwrap_or(version);
    let asked = questions(listing).filter(|(_, variable)| variables.contains(*variable));
    rewrite::statements(tree, asked.map(|(statement, _)| statement), |statement, written| {
        let beside = listing.statements.iter().filter(|other| other.file == statement.file);
        let mut words = beside.flat_map(|other| &other.command.arguments);
        let prefix = if words.any(|word| EXPECTS_V.is_match(word)) { "v" } else { "" };
        let outputs = ["OUTPUT_VARIABLE", "RESULT_VARIABLE"].into_iter();
        let outputs = outputs.filter_map(|keyword| Some(format!(" {keyword} {}", after(statement, keyword)?)));
        // One command has to set both, so that the later lines keep their numbers.
        let echo = format!("${{CMAKE_COMMAND}} -E echo_append {prefix}{version}{}", String::from_iter(outputs));
        rewrite::commented_out(written, &format!("execute_process(COMMAND {echo})"))
    })
}
