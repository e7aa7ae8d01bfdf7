//! All the CMake commands of a source tree, in the order in which CMake would meet them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;
use walkdir::WalkDir;

use super::syntax::{self, Command, Parsed};
use crate::files::{self, MIB};
use crate::text;

pub const LISTS: &str = "CMakeLists.txt";
pub const EXAMPLE_WORDS: [&str; 4] = ["EXAMPLE", "SAMPLE", "DEMO", "TUTORIAL"];
const TEMPLATE: &str = ".pc.in";
const FILE_LIMIT: u64 = 16 * MIB;
const MAX_NESTING: usize = 64;

const SOURCE_ENDINGS: [&str; 7] = [".c", ".cc", ".cpp", ".h", ".hh", ".hpp", ".hxx"];

static DISPENSABLE: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?i)^((unit|g|google)_?)?(tests?|testing|test_?suite|mock|examples?|samples?|demos?|tutorials?|bench(marks?)?|docs?)$",
    )
});

static OTHER_SYSTEM: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^(WIN32|MSVC|APPLE|ANDROID|MINGW)( AND .*)?$"));

static OWN_DIRECTORY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^\$\{(?:PROJECT|CMAKE|CMAKE_CURRENT)_(?:SOURCE|LIST)_DIR\}/(?<path>.+)$"));

fn is_for_other_system(guards: &[String]) -> bool {
    guards.iter().any(|guard| OTHER_SYSTEM.is_match(guard))
}

/// The outermost directory of tests, examples or documentation on a path.
pub fn dispensable(path: &str) -> Option<&str> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|directory| DISPENSABLE.is_match(text::base_name(directory)))
}

/// Whether a path leads through a directory of examples.
pub fn is_example(path: &str) -> bool {
    path.split('/').any(|name| EXAMPLE_WORDS.contains(&name.to_uppercase().trim_suffix('S')))
}

/// The word in a target's name that marks it as a test, an example or documentation.
pub fn dispensable_word(name: &str) -> Option<&str> {
    name.split(['_', '-']).find(|word| dispensable(word).is_some())
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub file: String,
    /// Its guards include those of the commands that led to its file.
    pub command: Command,
    /// Whether an `if` of its own file stands around it.
    pub is_conditional: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

#[derive(Debug, Default)]
pub struct Listing {
    pub statements: Vec<Statement>,
    pub unreadable: Vec<Place>,
    /// The files from which pkg-config files are made.
    pub templates: Vec<String>,
    /// How many of the statements the top file is seen to lead to.
    reached: usize,
    /// The index of the statement on each line of each file.
    by_place: OnceLock<BTreeMap<(String, usize), usize>>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Statement {
    pub fn place(&self) -> Place {
        Place { file: self.file.clone(), line: self.command.line }
    }

    /// `cuda_add_library` and its like count too.
    pub fn adds_target(&self) -> bool {
        ["add_library", "add_executable"].iter().any(|name| self.command.name.ends_with(name))
    }

    /// Whether it has a library or a program compiled, outside of tests and examples.
    pub fn is_product(&self) -> bool {
        let arguments = &self.command.arguments;
        self.adds_target()
            && arguments.get(1).is_some_and(|kind| !["ALIAS", "INTERFACE"].contains(&kind.as_str()))
            && arguments.iter().all(|word| word != "IMPORTED")
            && dispensable(&self.file).is_none()
            && !arguments[1..].iter().all(|source| source.contains('/') && is_example(source))
    }
}

struct Walk {
    unvisited: BTreeMap<String, Parsed>,
    by_name: BTreeMap<String, Vec<String>>,
    /// The files that another system enters, with its guards. They wait, since Linux may enter them further on.
    postponed: Vec<(String, Vec<String>)>,
    listing: Listing,
}

fn cmake_files(root: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    let wanted = |entry: &walkdir::DirEntry| {
        let is_build = || entry.file_type().is_dir() && entry.path().join("CMakeCache.txt").exists();
        entry.depth() == 0 || !(entry.file_name().as_encoded_bytes().starts_with(b".") || is_build())
    };
    for entry in WalkDir::new(root).into_iter().filter_entry(wanted) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        // `config.h.cmake` is what a source is made from.
        let is_script =
            name.strip_suffix(".cmake").is_some_and(|stem| !SOURCE_ENDINGS.iter().any(|end| stem.ends_with(end)));
        if entry.file_type().is_file() && (name == LISTS || is_script || name.ends_with(TEMPLATE)) {
            found.push(files::relative(entry.path(), root)?);
        }
    }
    Ok(found)
}

/// The project proper, if the top file is a superbuild: one that only has CMake run on a directory of its own.
fn own_external_project(top: &str, all: &BTreeMap<String, Parsed>) -> Option<String> {
    let commands = &all.get(top)?.commands;
    let builds = |command: &Command| ["add_subdirectory", "add_library", "add_executable"].contains(&&*command.name);
    let lists_of = |command: &Command| {
        let directory = OWN_DIRECTORY.captures(text::after(&command.arguments, "SOURCE_DIR")?)?.name("path")?;
        Some(text::resolve_in_tree(text::parent(top), &format!("{}/{LISTS}", directory.as_str())))
    };
    let external = commands.iter().filter(|command| command.name == "externalproject_add").filter_map(lists_of);
    let own: BTreeSet<String> = external.filter(|file| all.contains_key(file) && dispensable(file).is_none()).collect();
    own.first().filter(|_| own.len() == 1 && !commands.iter().any(builds)).cloned()
}

impl Listing {
    /// Reads a tree, or a single CMake file.
    pub fn read(path: &Path) -> Result<Self> {
        let (root, names) = match (path.is_file(), path.parent()) {
            (true, Some(parent)) => (parent, vec![files::relative(path, parent)?]),
            _ => (path, cmake_files(path)?),
        };
        let (mut templates, names): (Vec<String>, Vec<String>) =
            names.into_iter().partition(|name| name.ends_with(TEMPLATE));
        templates.sort();
        ensure!(!names.is_empty(), "the source holds no {LISTS}; gpack packages CMake projects");
        let parse = |name: &String| {
            let bytes = files::read_limited(&root.join(name), FILE_LIMIT)?;
            ensure!(!bytes.contains(&0), "{name} is not UTF-8 text, which CMake needs; save it as UTF-8");
            Ok((name.clone(), syntax::parse(&text::normalise(&String::from_utf8_lossy(&bytes)))))
        };
        let unvisited: BTreeMap<String, Parsed> = names.par_iter().map(parse).collect::<Result<_>>()?;
        let mut by_name = BTreeMap::<String, Vec<String>>::new();
        for name in unvisited.keys() {
            by_name.entry(text::base_name(name).to_owned()).or_default().push(name.clone());
        }
        let shallowest =
            |name: &&String| (text::base_name(name) != LISTS, name.matches('/').count(), dispensable(name).is_some());
        let top = unvisited.keys().min_by_key(shallowest).cloned().unwrap_or_default();
        let top = own_external_project(&top, &unvisited).unwrap_or(top);
        let mut walk =
            Walk { unvisited, by_name, postponed: Vec::new(), listing: Self { templates, ..Self::default() } };
        walk.visit(&top, &[], 0);
        walk.visit_postponed();
        walk.listing.reached = walk.listing.statements.len();
        while let Some(name) = walk.unvisited.keys().next().cloned() {
            walk.visit(&name, &[], 0);
            walk.visit_postponed();
        }
        Ok(walk.listing)
    }

    pub fn commands<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Statement> {
        self.statements.iter().filter(move |statement| statement.command.name == name)
    }

    /// The statements that are not plainly for another system.
    pub fn for_linux(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| !is_for_other_system(&statement.command.guards))
    }

    /// The top `project` command. That of a directory beside the top one is another project's.
    pub fn project(&self) -> Option<&Command> {
        self.statements[..self.reached]
            .iter()
            .map(|statement| &statement.command)
            .find(|command| command.name == "project")
    }

    pub fn products(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.is_product())
    }

    /// The directories of each `project()` after the first.
    pub fn inner_projects(&self) -> Vec<&str> {
        self.commands("project").skip(1).map(|project| text::parent(&project.file)).collect()
    }

    /// The arguments of all commands.
    pub fn arguments(&self) -> impl Iterator<Item = &String> {
        self.statements.iter().flat_map(|statement| &statement.command.arguments)
    }

    /// The variables that conditions test with `DEFINED`.
    pub fn tested_for_definition(&self) -> impl Iterator<Item = &str> {
        let guards = self.statements.iter().filter_map(|statement| statement.command.guards.last());
        guards.flat_map(|guard| guard.split("DEFINED ").skip(1)).filter_map(|rest| rest.split([' ', ')']).next())
    }

    pub fn at(&self, place: &Place) -> Option<&Statement> {
        let indexed =
            |(index, statement): (usize, &Statement)| ((statement.file.clone(), statement.command.line), index);
        let by_place = self.by_place.get_or_init(|| self.statements.iter().enumerate().map(indexed).collect());
        by_place.get(&(place.file.clone(), place.line)).map(|index| &self.statements[*index])
    }

    /// The variables that a command reads, and that no `set` gives a value.
    pub fn unset_at(&self, place: &Place) -> Vec<&str> {
        let arguments = self.at(place).into_iter().flat_map(|statement| &statement.command.arguments);
        let read = arguments.flat_map(|word| word.split("${").skip(1)).filter_map(|rest| Some(rest.split_once('}')?.0));
        let set: BTreeSet<&str> =
            self.commands("set").filter_map(|set| Some(set.command.arguments.first()?.as_str())).collect();
        read.filter(|variable| !set.contains(variable)).collect()
    }

    /// The conditions around a chain of calls, outermost first.
    pub fn guards_of(&self, places: &[Place]) -> Vec<String> {
        let statements = places.iter().filter_map(|place| self.at(place));
        let guards = statements.flat_map(|statement| statement.command.guards.iter().cloned());
        guards.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The variables that every `set` gives the same plain value.
    pub fn constants(&self) -> BTreeMap<&str, &str> {
        let mut values = BTreeMap::<&str, BTreeSet<&str>>::new();
        for statement in self.commands("set") {
            if let [name, value, rest @ ..] = &statement.command.arguments[..] {
                let is_plain = rest.is_empty() && !statement.is_conditional && !value.contains('$');
                values.entry(name).or_default().extend(if is_plain { vec![value.as_str()] } else { vec!["", "$"] });
            }
        }
        values
            .into_iter()
            .filter(|(_, all)| all.len() == 1)
            .filter_map(|(name, all)| Some((name, *all.first()?)))
            .collect()
    }
}

impl Walk {
    /// The project's own file that a command makes CMake read.
    fn entered_by(&self, file: &str, command: &Command) -> Option<String> {
        let argument = command.arguments.first()?;
        // What a variable at the start stands for is not known, so the rest of the path has to do.
        let tail = argument.rsplit_once("}/").map_or(argument.as_str(), |(_, tail)| tail);
        let tail = match command.name.as_str() {
            "add_subdirectory" => format!("{tail}/{LISTS}"),
            "include" if tail.ends_with(".cmake") => tail.to_owned(),
            "include" => format!("{tail}.cmake"),
            "find_package" => format!("Find{tail}.cmake"),
            _ => return None,
        };
        let from = |directory: &str| text::resolve_in_tree(directory, &tail);
        let candidates = self.by_name.get(text::base_name(&tail))?;
        let exact = [from(text::parent(file)), from("")].into_iter().find(|path| candidates.contains(path));
        let suffix = format!("/{}", from(""));
        let module = || candidates.iter().filter(|path| path.ends_with(&suffix)).min_by_key(|path| path.len()).cloned();
        exact.or_else(|| if command.name == "add_subdirectory" { None } else { module() })
    }

    fn visit(&mut self, file: &str, inherited: &[String], depth: usize) {
        let Some(parsed) = self.unvisited.remove(file) else { return };
        self.listing
            .unreadable
            .extend(parsed.unreadable.iter().map(|line| Place { file: file.to_owned(), line: *line }));
        for mut command in parsed.commands {
            let is_conditional = !command.guards.is_empty();
            command.guards.splice(..0, inherited.iter().cloned());
            let next = self.entered_by(file, &command).map(|next| (next, command.guards.clone()));
            self.listing.statements.push(Statement { file: file.to_owned(), command, is_conditional });
            match next.filter(|_| depth < MAX_NESTING) {
                Some(next) if is_for_other_system(&next.1) && !is_for_other_system(inherited) => {
                    self.postponed.push(next)
                }
                Some((next, guards)) => self.visit(&next, &guards, depth + 1),
                None => {}
            }
        }
    }

    fn visit_postponed(&mut self) {
        for (file, guards) in std::mem::take(&mut self.postponed) {
            self.visit(&file, &guards, 0);
        }
    }
}
