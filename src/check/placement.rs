//! Are libraries and plugins named and placed so that they are found?

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Findings, Subject};
use crate::elf::Object;
use crate::installed::{Kind, split_soname};
use crate::inventory::{Entry, Extent};
use crate::{python, text};

static STANDARD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^(/usr)?/lib(32|64)?(/\w+-linux-\w+)?$"));

/// Whether the loader searches a directory by itself.
pub fn is_standard(directory: &str) -> bool {
    STANDARD.is_match(directory)
}

pub fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let planned = subject.around.plan.iter().flat_map(|plan| plan.files());
    let planned_plugins: BTreeSet<&str> =
        planned.filter(|(_, file)| file.kind == Kind::Plugin).map(|(_, file)| file.path.as_str()).collect();
    let needed: BTreeSet<&str> = subject.objects().flat_map(|(_, object)| &object.needed).map(String::as_str).collect();
    let mut plugins = Vec::new();
    for (path, object) in subject.objects().filter(|(_, object)| object.kind.is_shared()) {
        let name = text::base_name(path);
        let looks_like_library = object.soname.is_some()
            || needed.contains(name)
            || name.contains(".so.")
            || (name.starts_with("lib") && is_standard(text::parent(path)));
        if subject.around.plan.map_or(!looks_like_library, |_| planned_plugins.contains(path)) {
            check_plugin(subject, path, findings);
            plugins.push(path);
        } else {
            check_library(subject, path, object, needed.contains(name), findings);
        }
    }
    if subject.around.plan.is_none() && subject.inventory.extent != Extent::Loose {
        check_plugin_directory(subject, &plugins, findings);
    }
    for (path, entry) in subject.entries() {
        if let Entry::Link(target) = entry {
            check_link(subject, path, target, findings);
        }
    }
}

fn check_library(subject: &Subject<'_>, path: &str, object: &Object, is_needed: bool, findings: &mut Findings) {
    let (directory, name) = (text::parent(path), text::base_name(path));
    let inventory = subject.inventory;
    let is_public = is_standard(directory);
    match object.soname.as_deref() {
        None => findings.add_if_sure(
            is_public || name.contains(".so."),
            "soname-missing",
            path,
            "it has no soname".to_owned(),
        ),
        Some(soname) if is_public && split_soname(soname).1.is_none() => {
            findings.add("soname-missing", path, format!("its soname {soname} has no version"))
        }
        Some(_) => {}
    }
    if let Some(soname) = &object.soname {
        let is_found = match inventory.extent {
            Extent::Loose => {
                name == soname
                    || name.starts_with(&format!("{soname}."))
                    || split_soname(name).0 == split_soname(soname).0 && !name.contains(".so.")
            }
            _ => {
                inventory.object_at(&format!("{directory}/{soname}")).is_some_and(|found| found.soname == object.soname)
            }
        };
        // What is opened by its path needs no link.
        if !is_found && (is_public || is_needed || name.contains(".so.") || inventory.extent == Extent::Loose) {
            findings.add_if_sure(
                inventory.extent != Extent::Loose,
                "soname-mismatch",
                path,
                format!("its soname is {soname}, and no file of that name leads to it"),
            );
        }
    }
    let wanted = subject.around.plan.map(|plan| plan.recipe.layout.library_directory());
    let is_misplaced = match &wanted {
        Some(wanted) if is_public => directory != wanted,
        Some(_) => !directory.starts_with("/usr/lib"),
        None => {
            inventory.extent != Extent::Loose
                && (directory.ends_with("bin")
                    || ["/usr/share", "/usr/include", "/usr/local", "/opt"].iter().any(|top| path.starts_with(top)))
        }
    };
    if is_misplaced {
        findings.add(
            "library-misplaced",
            path,
            format!("it belongs in {}", wanted.as_deref().unwrap_or("the library directory")),
        );
    }
}

fn check_plugin(subject: &Subject<'_>, path: &str, findings: &mut Findings) {
    let directory = text::parent(path);
    let wanted = subject.around.plan.and_then(|plan| plan.recipe.layout.plugins()).map(|(_, directory)| directory);
    let is_shared_place = directory.ends_with("bin") || is_standard(directory) || directory.starts_with("/usr/share");
    if subject.inventory.extent != Extent::Loose
        && !python::is_module(path)
        && wanted.as_ref().map_or(is_shared_place, |wanted| text::below(path, wanted).is_none())
    {
        findings.add(
            "plugin-misplaced",
            path,
            format!(
                "it belongs in {}",
                wanted.as_deref().unwrap_or("a directory of its own below the library directory")
            ),
        );
    }
}

/// Compilers store a string that they copy inline as pieces of 16 bytes, of which only the first are found together.
pub fn may_name(mention: &str, directory: &str) -> bool {
    let shared = mention.bytes().zip(directory.bytes()).take_while(|(a, b)| a == b).count();
    shared == directory.len() || (shared > 0 && shared == directory.len() / 16 * 16)
}

/// Without a build to ask, the sign of a mismatch is a loader that names a directory like the plugins', but not theirs.
fn check_plugin_directory(subject: &Subject<'_>, plugins: &[&str], findings: &mut Findings) {
    let loaders: Vec<(&str, &Object)> =
        subject.objects().filter(|(path, object)| object.opens_libraries && !plugins.contains(path)).collect();
    let named = || {
        loaders.iter().flat_map(|(path, object)| {
            object.mentions.paths.iter().map(move |named| (*path, named.trim_end_matches('/')))
        })
    };
    for directory in plugins.iter().map(|path| text::parent(path)).collect::<BTreeSet<_>>() {
        let is_like = |other: &str| {
            let (parent, name) = (text::parent(other), text::base_name(other));
            let is_sibling = parent == text::parent(directory) && !is_standard(parent);
            !subject.inventory.has(other)
                && (is_sibling
                    || name == text::base_name(directory)
                    || name.starts_with("plugins")
                    || name.starts_with("backends"))
        };
        if !named().any(|(_, other)| may_name(other, directory))
            && let Some((loader, other)) = named().find(|(_, other)| is_like(other))
        {
            findings.add(
                "plugin-directory-mismatch",
                loader,
                format!("it looks in {other}, but the plugins are in {directory}"),
            );
        }
    }
}

fn check_link(subject: &Subject<'_>, path: &str, target: &str, findings: &mut Findings) {
    let inventory = subject.inventory;
    let real = inventory.follow(path);
    let is_lost = !inventory.has(path) || (inventory.entries.contains_key(&real) && !subject.is_shipped(&real));
    let leads_to_system =
        is_standard(text::parent(&real)) && subject.around.system_libraries.contains(text::base_name(&real));
    // In a development package this link leads into the library's package.
    let is_linker_name = inventory.extent == Extent::Packages && path.ends_with(".so");
    if is_lost && !leads_to_system && !is_linker_name {
        findings.add_if_sure(
            inventory.extent == Extent::Tree,
            "broken-link",
            path,
            format!("its target {target} is not there"),
        );
    }
}
