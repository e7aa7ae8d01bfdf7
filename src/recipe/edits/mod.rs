//! A profile's `edit`: what its keys name in upstream's CMake files, and how its entries are checked and told.

mod merge;
mod patches;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

pub use self::patches::is_generated;
use crate::cmake::listing::{LISTS, Listing, Statement};
use crate::cmake::syntax::Command;
use crate::cmake::targets;
use crate::profile::Edits;
use crate::text;

/// The signs that the name of a CMake target may have.
pub const IN_TARGET: &str = "_.+-:";

/// What `edit.subdirectories` calls an `add_subdirectory`.
pub fn subdirectory(statement: &Statement) -> Option<String> {
    let argument = statement.command.arguments.first().filter(|_| statement.command.name == "add_subdirectory")?;
    let argument = argument.trim_start_matches("${CMAKE_CURRENT_SOURCE_DIR}/");
    // Another file runs in the directory that includes it.
    let directory = statement.file.strip_suffix(LISTS).unwrap_or_default();
    Some(text::resolve_in_tree(directory, argument))
}

/// What `edit.checks` calls a command that stops the configure.
pub fn check(statement: &Statement) -> Option<&String> {
    let Command { name, arguments, guards, .. } = &statement.command;
    let is_fatal = name == "message" && arguments.first().is_some_and(|mode| mode.ends_with("_ERROR"));
    guards.last().filter(|_| is_fatal && statement.is_conditional)
}

/// What `edit.downloads` calls a `FetchContent_Declare` that says nothing of `find_package`.
pub fn plain_download(statement: &Statement) -> Option<&String> {
    let Command { name, arguments, .. } = &statement.command;
    arguments
        .first()
        .filter(|_| name == "fetchcontent_declare" && !arguments.iter().any(|word| word.contains("FIND_PACKAGE")))
}

/// Whether a command makes a library that is shared, whatever `BUILD_SHARED_LIBS` says.
pub fn is_always_shared(statement: &Statement) -> bool {
    statement.command.arguments.get(1).is_some_and(|kind| kind == "SHARED")
}

/// Those of the named libraries that `edit.static-libraries` can reach, with their commands.
pub fn shared_libraries<'a>(listing: &'a Listing, names: &BTreeSet<String>) -> Vec<(String, &'a Statement)> {
    if names.is_empty() {
        return Vec::new();
    }
    let is_other_type = |word: &String| {
        ["ALIAS", "INTERFACE", "MODULE", "OBJECT", "STATIC", "UNKNOWN"].contains(&word.as_str())
            || word.to_uppercase().contains("TYPE}")
    };
    let mut found = targets::commands(listing);
    found.retain(|(name, Statement { command, .. })| {
        names.contains(name)
            && ["add_library", "cuda_add_library", "hip_add_library"].contains(&command.name.as_str())
            && !command.arguments.get(1).is_some_and(is_other_type)
            && command.arguments.iter().all(|word| word != "IMPORTED")
    });
    found
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn in_words(&self) -> Vec<String> {
        let subdirectories = self.subdirectories.iter().map(|(directory, command)| match command.as_str() {
            "" => format!("{directory} is left out of the build: it is absent, or cannot be built"),
            command => format!("{command} takes the place of {directory}"),
        });
        let includes =
            self.includes.iter().map(|(file, headers)| format!("{file} has to include {}", text::list(headers)));
        let targets =
            self.targets.iter().map(|target| format!("{target} is left out of the build: it cannot be compiled"));
        let dropped = (!self.dropped_flags.is_empty())
            .then(|| format!("{} taken out: packages run on every CPU of their kind", text::list(&self.dropped_flags)));
        let added =
            self.flag_variables().map(|(variable, flags)| format!("{variable} gets {flags}. {}", self.flags_reason()));
        let linked = self.linked_libraries.iter().map(|name| format!("lib{name} is linked: upstream leaves that out"));
        let raised = self
            .oldest_cuda_architecture
            .map(|oldest| format!("sm_{oldest} takes the place of older GPUs: the toolkit has dropped them"));
        let aliases =
            self.aliases.iter().map(|(name, target)| format!("{target} is linked where upstream names {name}"));
        let checks =
            self.checks.keys().map(|condition| format!("{condition} is no error: the distribution has that project"));
        let downloads = self
            .downloads
            .iter()
            .map(|(name, package)| format!("{name} is not downloaded: the distribution has {package}"));
        let of_cpm = self.cpm_packages.keys().map(|name| format!("{name} is not downloaded: the distribution has it"));
        let from_git =
            self.from_git.iter().map(|variable| format!("{variable} gets the version: a release has no git history"));
        let kept_static =
            self.static_libraries.iter().map(|target| format!("{target} is static: upstream does not install it"));
        let merged = self.merged.iter().map(|(target, parts)| {
            format!("{target} takes in {}: it needs them, and upstream does not install them", text::list(parts))
        });
        let uninstalled = self
            .uninstalled
            .iter()
            .map(|directory| format!("{directory} is not installed: it is another project's copy"));
        let copied = self.copied_files.iter().filter(|(_, header)| header.is_empty());
        let copied = copied.map(|(file, _)| format!("{file} is not compiled: the distribution has that library"));
        let of_cmake = subdirectories
            .chain(uninstalled)
            .chain(downloads)
            .chain(of_cpm)
            .chain(checks)
            .chain(aliases)
            .chain(targets)
            .chain(from_git)
            .chain(kept_static)
            .chain(merged);
        of_cmake.chain(copied).chain(includes).chain(dropped).chain(added).chain(linked).chain(raised).collect()
    }

    fn validate(&self) -> Result<()> {
        let is_name = |name: &String| text::is_plain(name, "_./+-");
        ensure!(
            self.targets.iter().all(is_name),
            "`edit.targets` takes the names of CMake targets, one for each entry"
        );
        ensure!(
            self.aliases.iter().flat_map(|(name, target)| [name, target]).all(|name| text::is_plain(name, IN_TARGET)),
            "`edit.aliases` takes the names of CMake targets, such as `fmt: fmt::fmt`"
        );
        ensure!(
            self.merged.iter().all(|(target, parts)| is_name(target) && parts.iter().all(is_name)),
            "`edit.merged` takes the names of CMake targets, such as `foo: [foo-core]`"
        );
        ensure!(
            self.downloads.values().all(is_name),
            "`edit.downloads` takes the names of CMake packages, such as `json: nlohmann_json`"
        );
        ensure!(
            self.linked_libraries.iter().all(|name| text::is_plain(name, "_.+-") && !name.starts_with('-')),
            "`edit.linked-libraries` takes names such as m, without -l or lib"
        );
        for (file, headers) in &self.includes {
            ensure!(text::stays_inside(file), "`edit.includes` names {file}; give a path from the top of the source");
            ensure!(
                headers.iter().all(is_name),
                "`edit.includes` of {file} takes names such as cstdint, without brackets"
            );
        }
        for (file, header) in &self.copied_files {
            ensure!(
                text::stays_inside(file),
                "`edit.copied-files` names {file}; give a path from the top of the source"
            );
            ensure!(
                header.is_empty() || is_name(header),
                "`edit.copied-files` of {file} takes a name such as GL/glew.h, without brackets"
            );
        }
        self.check_flags()
    }
}
