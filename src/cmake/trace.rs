//! The commands that a configure really ran, with their variables expanded, from CMake's JSON trace.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use super::listing::Place;
use super::options::truth;
use crate::files;
use crate::text;

/// What the names of the commands worth keeping begin with.
const KEPT: [&str; 17] = [
    "install",
    "find_",
    "pkg_",
    "check_include_file",
    "check_library_exists",
    "project",
    "enable_language",
    "externalproject_add",
    "fetchcontent_",
    "execute_process",
    "file",
    "add_library",
    "add_test",
    "add_subdirectory",
    "add_custom_command",
    "add_dependencies",
    "target_link_libraries",
];

#[derive(Debug)]
pub struct Call {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<String>,
    /// The project's lines that led to it, outermost first. Never empty.
    pub places: Vec<Place>,
    /// Whether the project wrote it, or included the module that did.
    pub is_own: bool,
    /// The index of the outermost `find_package` that it is part of.
    pub within: Option<usize>,
    /// What a `find_package` ended with, if a find module said so.
    pub found: Option<bool>,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    cmd: Cow<'a, str>,
    #[serde(borrow)]
    args: Vec<Cow<'a, str>>,
    #[serde(borrow)]
    file: Cow<'a, str>,
    line: usize,
    frame: usize,
    /// Counts the directories above too. CMake 3.22 lacks it.
    global_frame: Option<usize>,
}

struct Frame {
    depth: usize,
    place: Option<Place>,
    is_include: bool,
    /// The index of its call, if it is a `find_package`.
    search: Option<usize>,
}

/// The arguments that make CMake write its trace to `path`.
pub fn arguments(path: &str) -> Vec<String> {
    vec!["--trace-expand".to_owned(), "--trace-format=json-v1".to_owned(), format!("--trace-redirect={path}")]
}

fn note_result(calls: &mut [Call], stack: &[Frame], arguments: &[Cow<'_, str>]) {
    let [variable, value, ..] = arguments else { return };
    let Some(name) = variable.strip_suffix("_FOUND") else { return };
    for index in stack.iter().filter_map(|frame| frame.search) {
        if calls[index].arguments.first().is_some_and(|sought| sought.eq_ignore_ascii_case(name)) {
            calls[index].found = Some(truth(value).unwrap_or(!value.ends_with("NOTFOUND")));
        }
    }
}

/// `top` is the source tree's path as CMake saw it.
pub fn read(path: &Path, top: &str) -> Result<Vec<Call>> {
    let (mut calls, mut stack) = (Vec::<Call>::new(), Vec::<Frame>::new());
    for line in BufReader::new(files::open(path)?).split(b'\n') {
        let line = line?;
        // The first line states the format, and is no command.
        let Ok(line) = serde_json::from_slice::<Line<'_>>(&line) else { continue };
        let (name, depth) = (line.cmd.to_lowercase(), line.global_frame.unwrap_or(line.frame));
        stack.truncate(stack.partition_point(|frame| frame.depth < depth));
        let file = text::below(&line.file, top).filter(|file| !file.contains("/CMakeFiles/"));
        let place = file.map(|file| Place { file: text::resolve_in_tree("", file), line: line.line });
        if name == "set" {
            note_result(&mut calls, &stack, &line.args);
        }
        let is_kept = KEPT.iter().any(|start| name.starts_with(start))
            && (name != "file" || line.args.first().is_some_and(|mode| mode == "DOWNLOAD"))
            && (name != "add_custom_command" || line.args.first().is_some_and(|form| form == "TARGET"))
            && (name != "install" || line.args.iter().any(|word| word == "CODE"))
            && (name != "add_library" || line.args.iter().any(|word| word == "IMPORTED"));
        let places = || stack.iter().filter_map(|frame| frame.place.clone()).chain(place.clone()).collect::<Vec<_>>();
        let mut search = None;
        if let Some(places) = is_kept.then(places).filter(|places| !places.is_empty()) {
            search = (name == "find_package").then_some(calls.len());
            let arguments = line.args.iter().flat_map(|list| list.split(';')).filter(|word| !word.is_empty());
            calls.push(Call {
                name: name.clone(),
                arguments: arguments.map(str::to_owned).collect(),
                places,
                is_own: place.is_some() || stack.last().is_some_and(|above| above.is_include && above.place.is_some()),
                within: stack.iter().find_map(|frame| frame.search),
                found: None,
            });
        }
        stack.push(Frame { depth, place, is_include: name == "include", search });
    }
    Ok(calls)
}

/// The variables of `CMakeCache.txt`, which even a failed configure leaves.
pub fn cache(content: &str) -> BTreeMap<String, String> {
    let entry = |line: &str| {
        let (typed_name, value) = line.split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
        Some((typed_name.rsplit_once(':')?.0.to_owned(), value.to_owned()))
    };
    content.lines().filter_map(entry).collect()
}

impl Call {
    /// The line of the project that is nearest to it.
    pub fn place(&self) -> &Place {
        &self.places[self.places.len() - 1]
    }

    /// The argument that follows a keyword.
    pub fn after(&self, keyword: &str) -> Option<&str> {
        text::after(&self.arguments, keyword)
    }
}
