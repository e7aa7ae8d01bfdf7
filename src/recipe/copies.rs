//! Other projects that the source holds a copy of. What they install would clash with the distribution's own packages.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Recipe, Upstream, guess, install_rules, misplaced};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::LISTS;
use crate::installed::{Installed, Kind};
use crate::profile::Profile;
use crate::text::{self, pattern};

/// What the name of a copy has beyond its project's: a branch, a version, or that it is a copy.
pub static CHECKOUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)[-_](main|master|src|source|external|ext|dep|repo|v?\d+(\.\d+)+)$"));
pub static AMONG_COPIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(^|/)((third|3rd)[-_]?party|ext|extern|externals?|deps|dependencies|vendor(ed)?|submodules)/")
});
static SUBMODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*path\s*=\s*(\S+)"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copies {
    /// The directory of the top CMake file.
    top: String,
    /// From the top of the tree.
    directories: BTreeSet<String>,
    /// Whether their files are known to belong in the packages.
    pub are_needed: bool,
}

impl Copies {
    pub fn of(upstream: &Upstream<'_>, profile: &Profile) -> Self {
        let (top, modules) = (guess::cmake_directory(upstream.listing), upstream.tree.join(".gitmodules"));
        let modules = text::read_unless_link(&modules).unwrap_or_default();
        let submodules: Vec<&str> = SUBMODULE.captures_iter(&modules).map(|found| found.extract::<1>().1[0]).collect();
        let is_foreign = |name: &String| !name.contains('$') && !install_rules::is_namesake(name, upstream.name);
        let projects = upstream.listing.commands("project").filter(|statement| {
            text::base_name(&statement.file) == LISTS && statement.command.arguments.first().is_some_and(is_foreign)
        });
        let is_copy = |directory: &&str| {
            let within = directory.strip_prefix(&top).filter(|within| !within.is_empty());
            within.is_some_and(|within| {
                AMONG_COPIES.is_match(within) || CHECKOUT.is_match(within) || submodules.contains(directory)
            })
        };
        let directories = projects.map(|statement| text::parent(&statement.file)).filter(is_copy);
        // These keys may be about a copy's files.
        let are_needed = !profile.bundles.is_empty()
            || profile.plugins.is_some()
            || profile.library.is_some()
            || profile.private.is_some();
        Self { directories: directories.map(str::to_owned).collect(), top, are_needed }
    }

    /// The outermost copy that a directory belongs to, which is given from that of the top CMake file.
    pub fn holding(&self, directory: &str) -> Option<&String> {
        self.around(&text::resolve_in_tree(&self.top, directory))
    }

    /// The same for a path from the top of the tree.
    pub fn around(&self, path: &str) -> Option<&String> {
        self.directories.iter().find(|copy| text::beyond(path, copy).is_some())
    }

    /// Each installed file, with the outermost copy whose rules install it, if any.
    fn installed<'a>(
        &'a self,
        configured: &'a Configured,
    ) -> impl Iterator<Item = (Option<&'a String>, &'a Installed)> {
        configured.installed_by.iter().flat_map(|(directory, files)| {
            let copy = self.holding(directory);
            files.iter().map(move |file| (copy, file))
        })
    }

    /// The copies that install something, if programs can have them linked in. The project's own libraries would each
    /// get one, and its files to build against may name theirs.
    fn needlessly_installed(&self, configured: &Configured) -> BTreeSet<String> {
        let shows_need = |(copy, file): (Option<_>, &Installed)| match copy {
            Some(_) => file.kind == Kind::Plugin,
            None => matches!(file.kind, Kind::Library { .. }) || misplaced::is_for_building(file),
        };
        let is_needed = self.are_needed || self.installed(configured).any(shows_need);
        self.installed(configured).filter(|_| !is_needed).filter_map(|(copy, _)| copy.cloned()).collect()
    }

    /// Whether some are installed that the next configure will leave out.
    pub fn are_about_to_go(&self, profile: &Profile, configured: &Configured) -> bool {
        !self.needlessly_installed(configured).is_subset(&profile.edit.uninstalled)
    }

    /// The files that the copies install, and those that the project itself does.
    pub fn theirs_and_own<'a>(&'a self, configured: &'a Configured) -> (Vec<&'a Installed>, Vec<&'a Installed>) {
        let of = |is_copied: bool| {
            self.installed(configured).filter(|(copy, _)| copy.is_some() == is_copied).map(|(_, file)| file).collect()
        };
        (of(true), of(false))
    }

    /// The projects that they are copies of, going by their directories.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.directories.iter().map(|directory| CHECKOUT.replace(text::base_name(directory), "").into_owned())
    }

    /// The sonames of the shared libraries that the copies install.
    pub fn libraries<'a>(&'a self, configured: &'a Configured) -> Vec<&'a str> {
        let soname = |(copy, file): (Option<_>, &'a Installed)| match &file.kind {
            Kind::Library { soname } => copy.and(Some(soname.as_str())),
            _ => None,
        };
        self.installed(configured).filter_map(soname).collect()
    }
}

impl Recipe {
    /// Returns whether that is a change.
    pub fn leave_copies_out(&mut self, configured: &Configured) -> bool {
        let is_change = self.layout.copies.are_about_to_go(&self.profile, configured);
        self.profile.edit.uninstalled.extend(self.layout.copies.needlessly_installed(configured));
        is_change
    }

    /// Installs the copies after all, if a library cannot be made static. Returns whether that is a change.
    pub fn take_copies_back(&mut self, configured: &Configured) -> bool {
        let is_change = !self.profile.edit.uninstalled.is_empty() && !configured.uninstalled_libraries.is_empty();
        if is_change {
            self.layout.copies.are_needed = true;
            self.profile.edit.uninstalled.clear();
        }
        is_change
    }
}
