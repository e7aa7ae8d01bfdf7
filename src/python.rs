//! Where Python's modules lie, what they are called, and what they import.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::distro::Format;
use crate::installed::Installed;
use crate::text::{self, pattern};

/// The entries of the table of dependencies for Python, and for packaging modules and those that link NumPy.
pub const INTERPRETER: &str = "python";
pub const PACKAGING: &str = "python-packaging";
pub const NUMPY_PACKAGING: &str = "numpy-packaging";

/// Matches the directories of modules, in a syntax that `find` reads too. Each Python, and each way of asking it, names another.
pub const ANY_SITE: &str = "/usr(/local)?/lib[^/]*(/[^/]+){0,2}/python3[^/]*/(site|dist)-packages";

static IN_SITE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^(?<site>{ANY_SITE})(/|$)")));
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+?) *(?:#.*)?\r?$)"));
static IMPORT_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(from|import) (.*\([^)]*|.*)"));
static LONG_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?s)""".*?"""|'''.*?'''"#));

/// The directory into which the packaging gathers the modules. In a spec it stands for a macro, since it has
/// Python's version in its name.
pub fn site(format: Format) -> &'static str {
    match format {
        Format::Deb => "/usr/lib/python3/dist-packages",
        Format::Rpm => "/usr/lib64/python3/site-packages",
    }
}

/// Splits a path into any Python's directory of modules, and what follows it.
pub fn split(path: &str) -> Option<(&str, &str)> {
    Some(path.split_at(IN_SITE.captures(path)?.name("site")?.end()))
}

pub fn is_module(path: &str) -> bool {
    IN_SITE.is_match(path)
}

/// Whether an extension lies where it would in a wheel, whose top the prefix or the directory of `libraries` stands
/// for, and is `installed` without the package's sources.
pub fn is_for_wheel(path: &str, libraries: &str, installed: &[Installed]) -> bool {
    let is_extension = path.ends_with(".abi3.so") || (path.contains(".cpython-") && path.ends_with(".so"));
    let is_in_system = ["/usr/lib", "/usr/local/", "/usr/share/"].iter().any(|top| path.starts_with(top));
    is_extension
        && (!is_in_system || text::parent(path) == libraries)
        && !installed.iter().any(|file| file.path.ends_with("/__init__.py"))
}

pub fn is_among(installed: &[Installed]) -> bool {
    installed.iter().any(|file| is_module(&file.path))
}

/// What `import` calls the module at a path: a package's directory, or else the file. `all` are the paths of the project.
fn imported_as(path: &str, all: &BTreeSet<&str>) -> Option<String> {
    let (site, rest) = split(path)?;
    let ends = rest.match_indices('/').map(|(end, _)| end).skip(1);
    // A directory without this file is a namespace, which other projects share.
    let package = ends.map(|end| &rest[..end]).find(|inner| all.contains(&*format!("{site}{inner}/__init__.py")));
    let is_code = |file: &&str| file.ends_with(".py") || file.ends_with(".so") || !file.contains('.');
    let name = package.or_else(|| Some(rest).filter(is_code)?.split('.').next())?.strip_prefix('/')?.replace('/', ".");
    (text::is_plain(&name, "_.") && !name.contains("__")).then_some(name)
}

/// The module that stands for a project.
pub fn main_module<'a>(paths: impl Iterator<Item = &'a str>, project: &str) -> Option<String> {
    let all: BTreeSet<&str> = paths.filter(|path| is_module(path)).collect();
    let names: BTreeSet<String> = all.iter().filter_map(|path| imported_as(path, &all)).collect();
    let distance =
        |name: &String| (name.starts_with('_'), strsim::levenshtein(&text::letters(name), &text::letters(project)));
    names.into_iter().min_by_key(distance)
}

/// Both kinds of distribution name a package after its module.
pub fn package_name(module: &str) -> String {
    format!("python3-{}", module.trim_matches('_').to_lowercase().replace('_', "-"))
}

/// The paths among `sources` that Python runs when their top-level modules are imported, going by their names.
pub fn always_run(sources: &BTreeMap<String, String>) -> BTreeSet<&str> {
    let all: BTreeSet<&str> = sources.keys().map(String::as_str).collect();
    let stem = |path: &str| path.trim_end_matches(".py").trim_end_matches("/__init__").to_owned();
    let is_top =
        |path: &&str| imported_as(path, &all).is_some_and(|name| stem(path).ends_with(&name.replace('.', "/")));
    let (mut pending, mut rest): (Vec<&str>, Vec<&str>) = all.iter().copied().partition(is_top);
    let mut run = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let lines = IMPORT_LINE.find_iter(&sources[path]);
        let words: BTreeSet<&str> =
            lines.flat_map(|line| line.as_str().split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        pending.extend(rest.extract_if(.., |other| words.contains(text::base_name(&stem(other)))));
        run.insert(path);
    }
    run
}

/// The top-level modules that a source imports under no condition.
pub fn imports(source: &str) -> BTreeSet<String> {
    let code = LONG_STRING.replace_all(source, "");
    let lists = IMPORT.captures_iter(&code).map(|found| found.extract::<1>().1[0]);
    let names = lists.flat_map(|list| list.split(',')).filter_map(|name| name.trim().split(['.', ' ']).next());
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}
