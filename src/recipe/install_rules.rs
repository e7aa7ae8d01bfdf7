//! Install rules for a project that has none, or none for its headers.

use std::sync::LazyLock;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use regex::Regex;

use super::copies::AMONG_COPIES;
use super::guess;
use super::headers::COMMON_NAMES;
use super::rewrite::{self, Rewritten};
use crate::cmake::listing::{Listing, Statement, dispensable, dispensable_word};
use crate::cmake::targets;
use crate::patch::Tree;
use crate::{includes, text};

const INCLUDE: &str = "include/";
const HEADERS: [&str; 8] = ["h", "hh", "hpp", "hxx", "cuh", "inl", "ipp", "tpp"];
const NAME_SIGNS: &str = "_.+-";

/// A path in the source, from the top or from the directory of its command.
static OWN_PATH: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?x)^(\$<BUILD_INTERFACE:)?
        (\$\{(CMAKE_CURRENT_(SOURCE|LIST)|(?<top>\w+)_SOURCE)_DIR\}/?)? (?<path>[\w.][^$>]*)? >?$",
    )
});

/// Whether a target's name starts with the project's, and is not that of a test or an example.
pub fn is_namesake(target: &str, project: &str) -> bool {
    text::is_plain(target, NAME_SIGNS)
        && !project.is_empty()
        && is_named_after(target, project)
        && dispensable_word(target).is_none()
}

/// The commands of that kind, outside of tests and examples, whose target's name starts with the project's.
fn about_namesakes<'a>(
    listing: &'a Listing,
    kind: &'a str,
    project: &'a str,
) -> impl Iterator<Item = (String, &'a Statement)> {
    targets::commands(listing).into_iter().filter(move |(name, statement)| {
        statement.command.name.ends_with(kind) && dispensable(&statement.file).is_none() && is_namesake(name, project)
    })
}

fn namesakes(listing: &Listing, kind: &str, project: &str) -> Vec<String> {
    let is_no_product = |kind: &String| ["ALIAS", "IMPORTED", "MODULE", "OBJECT"].contains(&kind.as_str());
    let made = about_namesakes(listing, kind, project)
        .filter(|(_, statement)| !statement.command.arguments.get(1).is_some_and(is_no_product));
    made.map(|(name, _)| name).collect::<IndexSet<_>>().into_iter().collect()
}

/// What a command gives for whatever links its target.
fn interface(statement: &Statement) -> impl Iterator<Item = &String> {
    let is_scope = |word: &String| ["INTERFACE", "PRIVATE", "PUBLIC"].contains(&word.as_str());
    let scopes = statement.command.arguments.chunk_by(move |_, word| !is_scope(word));
    scopes.skip(1).filter(|scope| scope[0] != "PRIVATE").flat_map(|scope| &scope[1..])
}

/// The paths in a command's interface, from `top`.
fn offered_by(statement: &Statement, project: &str, top: &str) -> Vec<String> {
    let path = |word: &String| {
        let found = OWN_PATH.captures(word)?;
        let from = match found.name("top").map(|name| name.as_str()) {
            None => text::parent(&statement.file),
            Some(name) if ["CMAKE", "PROJECT"].contains(&name) || is_named_after(name, project) => top,
            Some(_) => return None,
        };
        let path = text::resolve(from, found.name("path").map_or("", |path| path.as_str()));
        let rest = text::beyond(path.trim_end_matches('/'), text::resolve("", top).trim_end_matches('/'))?;
        Some(rest.trim_start_matches('/').to_owned())
    };
    let is_usable = |path: &String| text::is_plain(path, "_.+-/") && dispensable(path).is_none();
    interface(statement).filter_map(path).filter(is_usable).collect()
}

/// The paths that such commands give for whatever links the project's namesakes.
fn offered(listing: &Listing, kind: &str, project: &str, top: &str) -> IndexSet<String> {
    about_namesakes(listing, kind, project).flat_map(|(_, statement)| offered_by(statement, project, top)).collect()
}

/// The include directories of the other targets that the project's namesakes hand on to whatever links them.
fn linked_homes(listing: &Listing, project: &str, top: &str) -> Vec<String> {
    let commands = targets::commands(listing);
    let of_kind = |kind: &'static str| commands.iter().filter(move |(_, statement)| statement.command.name == kind);
    let links = about_namesakes(listing, "target_link_libraries", project);
    let mut linked: IndexSet<&String> = links.flat_map(|(_, statement)| interface(statement)).collect();
    let mut next = 0;
    while let Some(target) = linked.get_index(next).copied() {
        let links = of_kind("target_link_libraries").filter(|(name, _)| name == target);
        linked.extend(links.flat_map(|(_, statement)| interface(statement)));
        next += 1;
    }
    let of_linked = of_kind("target_include_directories").filter(|(name, _)| linked.contains(name));
    of_linked.flat_map(|(_, statement)| offered_by(statement, project, top)).map(|directory| directory + "/").collect()
}

/// The directories from which other projects include the namesakes' headers, each ready for a name to follow.
fn homes(listing: &Listing, project: &str, top: &str) -> Vec<String> {
    let directories = offered(listing, "target_include_directories", project, top);
    directories.into_iter().map(|directory| if directory.is_empty() { directory } else { directory + "/" }).collect()
}

fn directory_rule_to(directory: &str, destination: &str) -> String {
    format!("install(DIRECTORY {directory} {destination} FILES_MATCHING REGEX \"[.]({})$\")\n", HEADERS.join("|"))
}

fn directory_rule(directory: &str) -> String {
    directory_rule_to(directory, "TYPE INCLUDE")
}

/// The rules for whole directories of headers. They get one of the project's name if their names could be anybody's,
/// as those of its inner libraries can.
fn home_rules(tree: &Tree, project: &str, top: &str, homes: &IndexSet<&str>) -> String {
    let is_present = |name: &&str| {
        let path = text::resolve_in_tree(top, &format!("{}{name}", homes[0]));
        let has_header = |ending: &&str| tree.read(&format!("{path}.{ending}")).is_ok_and(|found| found.is_some());
        tree.has_directory(&path) || HEADERS.iter().any(has_header)
    };
    let is_common = homes.len() > 1 || COMMON_NAMES.iter().any(is_present);
    let rule = |home: &&str| match is_common && !project.is_empty() && text::is_plain(project, NAME_SIGNS) {
        true => directory_rule_to(home, &format!("DESTINATION include/{}", project.to_lowercase())),
        false => directory_rule(home),
    };
    homes.iter().map(rule).collect()
}

fn file_rule(header: &str) -> String {
    format!("install(FILES {header} TYPE INCLUDE)\n")
}

fn is_header(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| HEADERS.contains(&ending))
}

/// A header and those that it cannot do without, each with the first of `homes` that has it. None if the first lacks it.
fn with_parts<'a>(
    tree: &Tree,
    top: &str,
    homes: &[&'a str],
    header: &str,
    project: &str,
) -> Result<IndexMap<String, &'a str>> {
    let read = |home: &str, name: &str| tree.read(&text::resolve_in_tree(top, &text::resolve_in_tree(home, name)));
    let mut found = IndexMap::from_iter(read(homes[0], header)?.map(|_| (header.to_owned(), homes[0])));
    let mut next = 0;
    while let Some((name, home)) = found.get_index(next).map(|(name, home)| (name.clone(), *home)) {
        for include in includes::of_source(&read(home, &name)?.unwrap_or_default().bytes) {
            // Below a made-up directory, a path that climbs out of it shows.
            let path = text::resolve(&format!("/home/{}", text::parent(&name)), &include.name);
            let Some(path) = text::below(&path, "/home").filter(|path| is_header(path)) else { continue };
            let is_needed = include.is_default || is_named_after(path, project);
            for home in [&home].into_iter().chain(homes).filter(|_| is_needed) {
                if read(home, path)?.is_some() {
                    found.entry(path.to_owned()).or_insert(home);
                    break;
                }
            }
        }
        next += 1;
    }
    Ok(found)
}

fn is_named_after(name: &str, project: &str) -> bool {
    text::letters(name).starts_with(&text::letters(project))
}

/// The rules for one header. If its parts have names that could be anybody's, all get a directory of the project's.
fn file_rules(tree: &Tree, top: &str, project: &str, header: &str, linked: &[String]) -> Result<Vec<String>> {
    let homes: Vec<&str> =
        [text::parent(header)].into_iter().chain(linked.iter().map(|home| home.trim_matches('/'))).collect();
    let all = with_parts(tree, top, &homes, text::base_name(header), project)?;
    let is_apart = all.keys().skip(1).any(|part| !is_named_after(part, project)) && text::is_plain(project, NAME_SIGNS);
    let own = if is_apart { project.to_lowercase() } else { String::new() };
    let rule = |(part, home): (&String, &&str)| {
        let file = text::resolve_in_tree(home, part);
        match text::resolve_in_tree(&own, text::parent(part)).as_str() {
            "" => file_rule(&file),
            below => format!("install(FILES {file} DESTINATION ${{CMAKE_INSTALL_INCLUDEDIR}}/{below})\n"),
        }
    };
    Ok(all.iter().map(rule).collect())
}

/// The rules for the headers of the project's name in `homes` or `loose`, and for directories of its name in `homes`.
fn namesake_headers(
    tree: &Tree,
    listing: &Listing,
    project: &str,
    homes: &[String],
    loose: &[String],
) -> Result<String> {
    let top = &guess::cmake_directory(listing);
    let linked = linked_homes(listing, project, top);
    let stems = [project.to_lowercase(), project.to_owned(), project.to_lowercase().replace('-', "_")];
    let mut rules = IndexSet::new();
    for stem in stems.iter().filter(|stem| !stem.is_empty() && text::is_plain(stem, NAME_SIGNS)) {
        let directories = homes.iter().map(|home| format!("{home}{stem}"));
        let directories: Vec<String> =
            directories.filter(|path| tree.has_directory(&text::resolve_in_tree(top, path))).collect();
        rules.extend(directories.iter().map(|path| directory_rule(path)));
        let is_apart = |home: &&String| !directories.iter().any(|directory| text::below(home, directory).is_some());
        for home in homes.iter().chain(loose).filter(is_apart) {
            for header in ["h", "hpp"].map(|ending| format!("{home}{stem}.{ending}")) {
                rules.extend(file_rules(tree, top, project, &header, &linked)?);
            }
        }
    }
    Ok(rules.into_iter().collect())
}

/// The rules for the headers that the namesakes list as their interface, each with all of its directory in `homes`.
fn listed_headers(listing: &Listing, project: &str, top: &str, homes: &[String]) -> String {
    let listed = ["add_library", "target_sources"].into_iter().flat_map(|kind| offered(listing, kind, project, top));
    let headers = listed.filter(|path| is_header(path));
    let rule = |header: String| {
        let home = homes.iter().filter(|home| header.starts_with(*home)).min_by_key(|home| home.len())?;
        let directory = header[home.len()..].split_once('/').map(|(directory, _)| format!("{home}{directory}"));
        Some(directory.map_or_else(|| file_rule(&header), |directory| directory_rule(&directory)))
    };
    headers.filter_map(rule).collect::<IndexSet<_>>().into_iter().collect()
}

/// What the project's targets and headers are named after: `foo.cpp` has a library `foo`.
fn project_stem(listing: &Listing) -> String {
    let name = guess::project_argument(listing, None).unwrap_or_default();
    [".cpp", ".c", ".cu"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

fn appended(tree: &Tree, top: &str, rules: &str) -> Result<Rewritten> {
    let rules = if rules.is_empty() { String::new() } else { format!("\ninclude(GNUInstallDirs)\n{rules}") };
    rewrite::appended(tree, top, &rules)
}

/// For a library that upstream installs without headers. Others than its namesakes may be private.
pub fn append_for_headers(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let (project, top) = (project_stem(listing), guess::cmake_directory(listing));
    let homes = [vec![INCLUDE.to_owned()], homes(listing, &project, &top)].concat();
    appended(tree, &top, &namesake_headers(tree, listing, &project, &homes, &[])?)
}

/// Whether all that upstream compiles is for tests and examples.
fn compiles_nothing(listing: &Listing) -> bool {
    listing.products().all(|product| dispensable_word(&product.command.arguments[0]).is_some())
}

fn public_headers(tree: &Tree, listing: &Listing, project: &str, top: &str) -> Result<String> {
    let homes = homes(listing, project, top);
    let is_for_headers = |home: &&str| {
        ["inc", "include"].contains(&text::base_name(home.trim_end_matches('/')))
            && tree.has_directory(&text::resolve_in_tree(top, home))
    };
    if let Some(home) =
        [INCLUDE].into_iter().chain(homes.iter().map(String::as_str)).chain(["inc/"]).find(is_for_headers)
    {
        let linked = linked_homes(listing, project, top);
        let own = linked.iter().map(String::as_str).filter(|home| !AMONG_COPIES.is_match(home));
        let all = [home].into_iter().chain(own.filter(is_for_headers));
        return Ok(home_rules(tree, project, top, &all.collect()));
    }
    let usual = vec![String::new(), "src/".to_owned()];
    let loose = [usual.clone(), vec![format!("{project}/")]].concat();
    // Beside sources, a directory of the project's name has its private headers too.
    let whole = if compiles_nothing(listing) { [homes.clone(), usual].concat() } else { homes.clone() };
    let named = namesake_headers(tree, listing, project, &whole, &loose)?;
    Ok(if named.is_empty() { listed_headers(listing, project, top, &homes) } else { named })
}

/// The targets of that kind that the top project compiles, whatever their names.
fn own_products(listing: &Listing, kind: &str) -> Vec<String> {
    let inner = listing.inner_projects();
    let is_own = |product: &Statement| {
        product.is_product()
            && product.command.name.ends_with(kind)
            && !AMONG_COPIES.is_match(&product.file)
            && inner.iter().all(|directory| text::below(&product.file, directory).is_none())
    };
    let names = targets::commands(listing).into_iter().filter(|(_, product)| is_own(product)).map(|(name, _)| name);
    let names = names.filter(|name| text::is_plain(name, NAME_SIGNS) && dispensable_word(name).is_none());
    names.collect::<IndexSet<_>>().into_iter().collect()
}

/// Appends rules for the project's namesakes: its libraries, programs and public headers. Without any, all its programs
/// are installed, or else its only library stands for it.
pub fn append(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let (mut project, top) = (project_stem(listing), guess::cmake_directory(listing));
    let mut programs = namesakes(listing, "add_executable", &project);
    let is_header_only = compiles_nothing(listing);
    if programs.is_empty() && namesakes(listing, "add_library", &project).is_empty() && !is_header_only {
        programs = own_products(listing, "add_executable");
        if let ([], [library]) = (&programs[..], &own_products(listing, "add_library")[..]) {
            project.clone_from(library);
        }
    }
    let libraries = namesakes(listing, "add_library", &project);
    let targets = [libraries.clone(), programs].concat();
    let mut rules: String =
        targets.iter().map(|name| format!("if(TARGET {name})\n  install(TARGETS {name})\nendif()\n")).collect();
    if !libraries.is_empty() || (targets.is_empty() && is_header_only) {
        rules += &public_headers(tree, listing, &project, &top)?;
    }
    appended(tree, &top, &rules)
}
