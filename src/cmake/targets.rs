//! The names of targets, as far as they can be told without configuring.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::listing::{LISTS, Listing, Statement, dispensable};
use crate::text;

/// Variables that repeat one another would otherwise grow without bound.
const LONGEST_NAME: usize = 200;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\$\{(\w+)\}"));

/// The values of variables, by the directory that sets them and by name.
#[derive(Default)]
struct Variables<'a>(HashMap<(&'a str, &'a str), String>);

impl Variables<'_> {
    /// What is unknown stays as written.
    fn expand(&self, word: &str, file: &str) -> String {
        let value = |found: &Captures<'_>| {
            let known = text::ancestors(file).find_map(|directory| self.0.get(&(directory, &found[1])));
            known.map_or(&found[0], String::as_str).to_owned()
        };
        VARIABLE.replace_all(word, value).into_owned()
    }
}

/// The functions and macros that make a target of their first argument's name, each with the command that does.
fn wrappers(listing: &Listing) -> HashMap<String, &Statement> {
    let (mut found, mut open) = (HashMap::new(), None);
    for statement @ Statement { command, .. } in &listing.statements {
        match (command.name.as_str(), &command.arguments[..]) {
            ("function" | "macro", [name, first, ..]) => open = Some((name.to_lowercase(), format!("${{{first}}}"))),
            ("endfunction" | "endmacro", _) => open = None,
            (_, [target, ..])
                if let Some((name, first)) = &open
                    && target == first
                    && statement.adds_target() =>
            {
                found.entry(name.clone()).or_insert(statement);
            }
            _ => {}
        }
    }
    found
}

/// The commands that make a target or add to one, each with that target's name.
pub fn commands(listing: &Listing) -> Vec<(String, &Statement)> {
    let (mut variables, mut found) = (Variables::default(), Vec::new());
    let wrappers = wrappers(listing);
    for statement @ Statement { file, command, .. } in &listing.statements {
        // Another file runs in the directory that includes it, which is most often the top one.
        let directory = if text::base_name(file) == LISTS { text::parent(file) } else { "" };
        let (variable, value) = match (command.name.as_str(), &command.arguments[..]) {
            ("project", [name, ..]) => ("PROJECT_NAME", name),
            ("set", [variable, value]) => (variable.as_str(), value),
            ("set", [variable, value, cache, ..]) if cache == "CACHE" => (variable.as_str(), value),
            (name, [target, ..]) if statement.adds_target() || name.contains("target_") => {
                found.push((variables.expand(target, file), statement));
                continue;
            }
            (name, [target, ..]) if let Some(inner) = wrappers.get(name) => {
                found.extend(dispensable(file).is_none().then(|| (variables.expand(target, file), *inner)));
                continue;
            }
            _ => continue,
        };
        let value = variables.expand(value, file);
        if value.len() <= LONGEST_NAME {
            if command.name == "project" {
                variables.0.entry(("", "CMAKE_PROJECT_NAME")).or_insert_with(|| value.clone());
            }
            variables.0.insert((directory, variable), value);
        }
    }
    found
}
