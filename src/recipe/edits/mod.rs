//! A profile's `edit`: what its keys name in upstream's CMake files, and how its entries are merged, checked and told.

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

    /// Its own entries win.
    pub fn absorb(&mut self, other: &Self) {
        for (own, others) in [
            (&mut self.subdirectories, &other.subdirectories),
            (&mut self.checks, &other.checks),
            (&mut self.aliases, &other.aliases),
            (&mut self.downloads, &other.downloads),
            (&mut self.copied_files, &other.copied_files),
        ] {
            *own = others.clone().into_iter().chain(std::mem::take(own)).collect();
        }
        self.from_git.extend(other.from_git.iter().cloned());
        self.targets.extend(other.targets.iter().cloned());
        self.static_libraries.extend(other.static_libraries.iter().cloned());
        self.uninstalled.extend(other.uninstalled.iter().cloned());
        for (file, headers) in &other.includes {
            self.includes.entry(file.clone()).or_default().extend(headers.iter().cloned());
        }
        self.oldest_cuda_architecture = self.oldest_cuda_architecture.max(other.oldest_cuda_architecture);
        self.dropped_flags.extend(other.dropped_flags.iter().cloned());
        for (language, flags) in &other.added_flags {
            self.added_flags.entry(*language).or_default().extend(flags.iter().cloned());
        }
    }

    /// What it has that `given` has not.
    pub fn beyond(&self, given: &Self) -> Self {
        let mut rest = self.clone();
        rest.subdirectories.retain(|directory, _| !given.subdirectories.contains_key(directory));
        rest.checks.retain(|condition, _| !given.checks.contains_key(condition));
        rest.aliases.retain(|name, _| !given.aliases.contains_key(name));
        rest.downloads.retain(|name, _| !given.downloads.contains_key(name));
        rest.copied_files.retain(|file, _| !given.copied_files.contains_key(file));
        rest.from_git.retain(|variable| !given.from_git.contains(variable));
        rest.targets.retain(|target| !given.targets.contains(target));
        rest.static_libraries.retain(|target| !given.static_libraries.contains(target));
        rest.uninstalled.retain(|directory| !given.uninstalled.contains(directory));
        rest.includes.retain(|file, headers| given.includes.get(file) != Some(headers));
        rest.oldest_cuda_architecture.take_if(|oldest| given.oldest_cuda_architecture == Some(*oldest));
        rest.dropped_flags.retain(|flag| !given.dropped_flags.contains(flag));
        rest.added_flags.retain(|language, flags| given.added_flags.get(language) != Some(flags));
        rest
    }

    pub fn in_words(&self) -> Vec<String> {
        let subdirectories = self.subdirectories.iter().map(|(directory, command)| match command.as_str() {
            "" => format!("{directory} is left out of the build: it is absent, or cannot be built"),
            command => format!("{directory} is absent, so {command} takes its place"),
        });
        let includes =
            self.includes.iter().map(|(file, headers)| format!("{file} has to include {}", text::list(headers)));
        let targets =
            self.targets.iter().map(|target| format!("{target} is left out of the build: it cannot be compiled"));
        let dropped = (!self.dropped_flags.is_empty())
            .then(|| format!("{} taken out: packages run on every CPU of their kind", text::list(&self.dropped_flags)));
        let added =
            self.flag_variables().map(|(variable, flags)| format!("{variable} gets {flags}. {}", self.flags_reason()));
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
        let from_git =
            self.from_git.iter().map(|variable| format!("{variable} gets the version: a release has no git history"));
        let kept_static =
            self.static_libraries.iter().map(|target| format!("{target} is static: upstream does not install it"));
        let uninstalled = self
            .uninstalled
            .iter()
            .map(|directory| format!("{directory} is not installed: it is another project's copy"));
        let copied = self.copied_files.iter().filter(|(_, header)| header.is_empty());
        let copied = copied.map(|(file, _)| format!("{file} is not compiled: the distribution has that library"));
        let of_cmake = subdirectories
            .chain(uninstalled)
            .chain(downloads)
            .chain(checks)
            .chain(aliases)
            .chain(targets)
            .chain(from_git)
            .chain(kept_static);
        of_cmake.chain(copied).chain(includes).chain(dropped).chain(added).chain(raised).collect()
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
            self.downloads.values().all(is_name),
            "`edit.downloads` takes the names of CMake packages, such as `json: nlohmann_json`"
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
