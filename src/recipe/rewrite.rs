//! Turns changes to upstream's files into the patches that gpack writes itself.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::cmake::listing::{LISTS, Statement};
use crate::files::Content;
use crate::patch::refresh::{Versions, file_diff};
use crate::patch::{Patch, Tree};
use crate::text;

/// The new bytes of each file.
pub type Rewritten = BTreeMap<String, Vec<u8>>;

pub fn patch_name(name: &str) -> String {
    format!("gpack-{name}.patch")
}

/// Passes the lines of each statement through `edit`, which must keep their number.
pub fn statements<'a>(
    tree: &Tree,
    statements: impl Iterator<Item = &'a Statement>,
    edit: impl Fn(&Statement, &str) -> String,
) -> Result<Rewritten> {
    let mut by_file = BTreeMap::<&str, Vec<&Statement>>::new();
    statements.for_each(|statement| by_file.entry(&statement.file).or_default().push(statement));
    let mut rewritten = Rewritten::new();
    for (file, statements) in by_file {
        let Some(Ok(written)) = tree.read(file)?.map(|content| String::from_utf8(content.bytes)) else { continue };
        let mut lines: Vec<String> = written.split_inclusive('\n').map(str::to_owned).collect();
        for statement in statements {
            let Some(own) = lines.get_mut(statement.command.line - 1..statement.command.last_line) else { continue };
            let edited = edit(statement, &own.concat());
            own.iter_mut().zip(edited.split_inclusive('\n')).for_each(|(line, edited)| edited.clone_into(line));
        }
        rewritten.insert(file.to_owned(), lines.concat().into_bytes());
    }
    Ok(rewritten)
}

/// The lines of a command as comments, with another command, or none, before the first.
pub fn commented_out(written: &str, instead: &str) -> String {
    let (indent, rest) = written.split_at(written.len() - written.trim_start_matches(['\u{feff}', ' ', '\t']).len());
    let commented: String = rest.split_inclusive('\n').map(|line| format!("# {line}")).collect();
    format!("{indent}{}", format!("{instead} {commented}").trim_start())
}

/// Passes each of the files that exist through `edit`.
pub fn files<'a>(
    tree: &Tree,
    names: impl IntoIterator<Item = &'a String>,
    edit: impl Fn(&str, &[u8]) -> Vec<u8>,
) -> Result<Rewritten> {
    let mut rewritten = Rewritten::new();
    for name in names {
        rewritten.extend(tree.read(name)?.map(|content| (name.clone(), edit(name, &content.bytes))));
    }
    Ok(rewritten)
}

/// None if nothing has changed.
pub fn patch(name: &str, description: &str, tree: &Tree, rewritten: Rewritten) -> Result<Option<Patch>> {
    let mut diffs = Vec::new();
    for (file, bytes) in rewritten {
        let before = tree.read(&file)?;
        let after = before.as_ref().map(|before| Content { bytes, executable: before.executable });
        diffs.extend(file_diff(&file, &Versions { before, after })?);
    }
    let header = format!(
        "Description: {description}\n gpack writes this patch anew for each release.\nOrigin: vendor\nForwarded: not-needed\n---\n"
    );
    Ok((!diffs.is_empty()).then(|| Patch::of_diffs(&patch_name(name), diffs).with_header(&header)))
}

/// Adds rules at the end of the CMake file in `directory`, if there are any.
pub fn appended(tree: &Tree, directory: &str, rules: &str) -> Result<Rewritten> {
    let file = (!rules.is_empty()).then(|| text::resolve_in_tree(directory, LISTS));
    files(tree, &file, |_, written| [written, rules.as_bytes()].concat())
}
