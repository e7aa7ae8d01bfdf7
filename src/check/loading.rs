//! Will the loader find what each file needs, and look nowhere that it should not?

use std::collections::{BTreeMap, BTreeSet};

use super::placement::is_standard;
use super::{Findings, Subject};
use crate::elf::Object;
use crate::inventory::Extent;
use crate::text;

const SYMBOLS_NAMED: usize = 3;

/// The symbols that the loader cannot resolve for each library.
pub type Undefined = BTreeMap<String, BTreeSet<String>>;

pub fn report_undefined(undefined: &Undefined, findings: &mut Findings) {
    for (path, symbols) in undefined.iter().filter(|(_, symbols)| !symbols.is_empty()) {
        let more = if symbols.len() > SYMBOLS_NAMED { " and more" } else { "" };
        let named = text::list(symbols.iter().take(SYMBOLS_NAMED));
        findings.add("undefined-symbol", path, format!("nothing that it links has {named}{more}"));
    }
}

pub(super) fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let mut directories = BTreeMap::<&str, Vec<&str>>::new();
    for (path, _) in subject.entries().filter(|(path, _)| subject.inventory.object_at(path).is_some()) {
        directories.entry(text::base_name(path)).or_default().push(text::parent(path));
    }
    for (path, object) in subject.objects() {
        object.runpath.iter().for_each(|entry| check_run_path(subject, path, entry, findings));
        check_needed(subject, path, object, &directories, findings);
        check_opened(subject, path, object, &directories, findings);
    }
}

fn expand(entry: &str, path: &str) -> String {
    entry.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", text::parent(path))
}

fn check_run_path(subject: &Subject<'_>, path: &str, entry: &str, findings: &mut Findings) {
    let expanded = expand(entry, path);
    let directory = text::resolve("", &expanded);
    // A tree that gpack did not plan may live under any prefix.
    let is_own =
        subject.inventory.extent == Extent::Tree && subject.around.plan.is_none() && subject.inventory.has(&directory);
    let fault = if entry.split('/').any(|part| part == "stubs") {
        return findings.add("stub-in-search-path", path, format!("its run path has {entry}"));
    } else if !expanded.starts_with('/') {
        "is read from the current directory"
    } else if expanded != entry {
        return;
    } else if is_standard(&directory) {
        "is searched anyway"
    } else if !directory.starts_with("/usr/lib") && !is_own {
        "is outside the system's library directories"
    } else {
        return;
    };
    findings.add("bad-runpath", path, format!("its run path has `{entry}`, which {fault}"));
}

fn check_needed(
    subject: &Subject<'_>,
    path: &str,
    object: &Object,
    directories: &BTreeMap<&str, Vec<&str>>,
    findings: &mut Findings,
) {
    let searched: BTreeSet<String> =
        object.runpath.iter().map(|entry| subject.inventory.follow(&text::resolve("", &expand(entry, path)))).collect();
    let from_core =
        subject.around.plan.and_then(|plan| plan.partial.as_ref()).map_or(&[][..], |partial| &partial.core_libraries);
    let extent = subject.inventory.extent;
    for name in &object.needed {
        let homes = directories.get(name.as_str()).map_or(&[][..], Vec::as_slice);
        let is_found = homes.iter().any(|home| is_standard(home) || searched.contains(*home));
        if is_found || subject.is_driver(name) || from_core.iter().any(|(soname, _)| soname == name) {
            continue;
        }
        if let Some(home) = homes.first() {
            // A tree that is not laid out as a system says nothing about search paths.
            if home.starts_with("/usr/") {
                findings.add(
                    "unresolved-library",
                    path,
                    format!("it needs {name}, which is in {home}, but its run path does not lead there"),
                );
            }
        } else if extent != Extent::Packages && !subject.around.system_libraries.contains(name) {
            findings.add_if_sure(
                extent == Extent::Tree,
                "unresolved-library",
                path,
                format!("it needs {name}, which is neither among these files nor on the system"),
            );
        }
    }
}

fn check_opened(
    subject: &Subject<'_>,
    path: &str,
    object: &Object,
    directories: &BTreeMap<&str, Vec<&str>>,
    findings: &mut Findings,
) {
    let names = object.mentions.libraries.iter().map(|named| text::base_name(named)).filter(|_| object.opens_libraries);
    let is_foreign = |name: &&str| {
        let is_own =
            directories.contains_key(name) || object.soname.as_deref() == Some(name) || *name == text::base_name(path);
        !is_own && !object.needed.iter().any(|needed| needed == name)
    };
    let names: BTreeSet<&str> = names.filter(is_foreign).collect();
    for name in &names {
        if subject.is_driver(name) && subject.around.plan.is_some() {
            // The packaging already asks for the driver.
        } else if !name.ends_with(".so") {
            findings.add("dlopen-library", path, format!("it names {name}"));
        } else if !names.iter().any(|other| other.starts_with(&format!("{name}.")))
            && !subject.is_driver(&format!("{name}.1"))
        {
            findings.add("dlopen-unversioned", path, format!("it names {name}, and no soname of that library"));
        }
    }
}
