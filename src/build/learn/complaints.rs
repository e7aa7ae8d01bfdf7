//! Reads what a failed compile or configure says that it lacks.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::unincluded;
use crate::cmake::listing::{LISTS, dispensable, dispensable_word};
use crate::deps::Reached;
use crate::includes;
use crate::profile::{Language, Sought};
use crate::recipe::Recipe;
use crate::recipe::patches::Lessons;
use crate::text::{self, pattern};

pub const UNDEFINED: &str = "undefined reference to ";
/// The lines of a compile's output that hold one of these are worth keeping.
pub const SIGNS: [&str; 8] =
    ["not found", "No such file", "cannot find", "No module named", "error: ", "note: ", "FAILED: ", UNDEFINED];

/// What follows a file's name in the messages of GCC and Clang, and in nvcc's.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r":|\(\d+\):"));

static UNDECLARED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"error: (?:.([A-Z_]+). (?:was not declared|undeclared)|use of undeclared identifier '([A-Z_]+)')")
});

const PYTHON_MODULE: (Sought, &str) = (Sought::PythonModule, r"No module named '(\w+)");
const OF_COMPILE: [(Sought, &str); 5] = [
    (Sought::Header, unincluded::NOT_FOUND),
    (Sought::Library, r"cannot find -l([\w.+-]+)"),
    (Sought::Program, r"(?m)(?:^|: \W?)(?:/usr/bin/)?([a-z][\w+-]+)\W?:? (?:command )?not found"),
    (Sought::Program, r"env: \W?([a-z][\w+-]+)\W?: No such file"),
    PYTHON_MODULE,
];
/// An export can name files that the distribution has put in other packages.
const OF_CONFIGURE: [(Sought, &str); 3] = [
    (Sought::PythonModule, r"missing: [^)]*Python3?_(NumPy)_INCLUDE_DIRS"),
    (Sought::Library, r#"references the file "[^"]*/lib([\w+-]+)\.(?:so|a)\b"#),
    (Sought::Program, r#"references the file "[^"]*/bin/([\w.+-]+)""#),
];

/// What upstream's compiler accepts, and the flag with which this one does too. Faults that can cut a pointer short stay errors.
const OUTDATED: [(&str, Language, &str); 6] = [
    (r"error: .* only available with .-std=c\+\+20", Language::Cxx, "-std=gnu++20"),
    (r"error: .*\[-fpermissive\]", Language::Cxx, "-fpermissive"),
    (r"error: .*\[-Wtemplate-body\]", Language::Cxx, "-Wno-template-body"),
    (r"error: .*\[-Wincompatible-pointer-types\]", Language::C, "-Wno-error=incompatible-pointer-types"),
    (r"error: .*\[-Wimplicit-int\]", Language::C, "-Wno-error=implicit-int"),
    (
        r"note: .*keyword with .-std=c23. onwards|error: too many arguments to function .*; expected 0",
        Language::C,
        "-std=gnu17",
    ),
];

fn missed(ways: &[(Sought, &str)], output: &str) -> BTreeSet<(Sought, String)> {
    let found = |(kind, way): &(Sought, &str)| {
        pattern(way).captures_iter(output).map(|found| (*kind, found[1].to_owned())).collect::<Vec<_>>()
    };
    ways.iter().flat_map(found).collect()
}

pub fn missed_by_compile(output: &str) -> BTreeSet<(Sought, String)> {
    missed(&OF_COMPILE, output).into_iter().filter(|(_, name)| includes::successor(name).is_none()).collect()
}

pub fn of_configure(output: &str, error: &str) -> Vec<Reached> {
    let all = missed(&[PYTHON_MODULE], output).into_iter().chain(missed(&OF_CONFIGURE, error));
    all.map(|(kind, name)| Reached::unmet(kind, &name)).collect()
}

/// The headers that upstream's own error speaks of, and so may have probed for.
pub fn named_headers(error: &str) -> Vec<Reached> {
    let message = if error.to_lowercase().contains("(message)") { error } else { "" };
    let named = missed(&[(Sought::Header, r"[ (<'](\w[\w/+-]*\.h(?:pp)?)\b")], message);
    named.iter().map(|(kind, name)| Reached::unmet(*kind, name)).collect()
}

/// The file of the source that a compiler's message is about. The build ran in a copy of `tree`.
fn source_of(message: &str, tree: &Path) -> Option<String> {
    let path = text::resolve("", &message[..PLACE.find(message)?.start()]);
    let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    tails.filter(|_| !path.starts_with("/usr/")).find(|tail| tree.join(tail).is_file()).map(str::to_owned)
}

/// What the next compile should do differently. Tests are given up only if they are all that fails, and nothing else helps.
pub fn of_compile(output: &str, tree: &Path, known: &Lessons, recipe: &Recipe) -> Lessons {
    let mut lessons = known.clone();
    lessons.missed.extend(missed_by_compile(output));
    let mut previous = "";
    for line in output.lines() {
        // GCC gives the same advice with mere warnings.
        let header = unincluded::header(line).filter(|_| line.contains("error: ") || previous.contains("error: "));
        match header.map(|header| (header, source_of(line, tree))) {
            Some(((header, _), Some(file))) => drop(lessons.edits.includes.entry(file).or_default().insert(header)),
            // No patch reaches a generated source.
            Some(((header, language), None)) => {
                lessons.edits.added_flags.entry(language).or_default().insert(format!("--include={header}"));
            }
            None => {}
        }
        let undeclared = UNDECLARED.captures(line).map(|found| found.extract::<1>().1[0]);
        lessons
            .edits
            .from_git
            .extend(undeclared.filter(|name| recipe.git_variables.contains(*name)).map(str::to_owned));
        previous = line;
    }
    // A missing header leads to such errors too, and is the better thing to mend.
    if lessons == *known {
        for (_, language, flag) in OUTDATED.iter().filter(|(error, ..)| pattern(error).is_match(output)) {
            lessons.edits.added_flags.entry(*language).or_default().insert((*flag).to_owned());
        }
    }
    let failed =
        output.lines().filter_map(|line| line.strip_prefix("FAILED: ")?.split(' ').find(|word| !word.starts_with('[')));
    if recipe.asks_for("TEST") || lessons != *known {
        return lessons;
    }
    let is_dispensable =
        |(target, source): &(&str, &str)| dispensable(source).is_some() && !recipe.installed_targets.contains(*target);
    for made in failed {
        let directory = dispensable(made).filter(|directory| tree.join(directory).join(LISTS).is_file());
        let object = made.split_once("CMakeFiles/").and_then(|(_, rest)| rest.split_once(".dir/"));
        // A program that does not link is mostly named as its target is.
        let linked = dispensable_word(text::base_name(made)).filter(|_| !made.contains('.'));
        let linked = linked.map(|word| (text::base_name(made), word));
        match (directory, object.or(linked).filter(is_dispensable)) {
            (Some(directory), _) => drop(lessons.edits.subdirectories.entry(directory.to_owned()).or_default()),
            (None, Some((target, _))) => drop(lessons.edits.targets.insert(target.to_owned())),
            (None, None) => return known.clone(),
        }
    }
    lessons
}
