//! Gives a project's headers a directory of their own, and has all that names the include directory agree on it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Regex, bytes};

use super::rewrite::{self, Rewritten};
use super::{Define, Recipe, misplaced};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::Listing;
use crate::patch::Tree;
use crate::profile::Mend;
use crate::text::{self, pattern};

pub const VARIABLE: &str = "CMAKE_INSTALL_INCLUDEDIR";
/// No project can claim these for itself at the top of the include directory.
pub const COMMON_NAMES: [&str; 18] = [
    "base", "common", "config", "core", "detail", "fwd", "helpers", "impl", "include", "internal", "log", "logger",
    "misc", "timer", "types", "util", "utils", "version",
];

static FIXED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?<before>DESTINATION\s+"?|INSTALL_INTERFACE:)(?:\$\{\w*PREFIX\}/|\$<INSTALL_PREFIX>/)?include(?<after>[/\s")>])"#,
    )
});
static FIXED_IN_TEMPLATE: LazyLock<bytes::Regex> =
    LazyLock::new(|| text::byte_pattern(r"(?m)^(?<before>includedir *= *[^/\s]+)/include(?<after>/|\r?$)"));

/// The installed files and directories with common names at the top of the include directory.
pub fn crowding(configured: &Configured) -> BTreeSet<&str> {
    let paths = configured.installed.iter().filter_map(|file| text::below(&file.path, "/usr/include"));
    let tops = paths.filter_map(|path| path.split('/').next());
    tops.filter(|top| top.split('.').next().is_some_and(|stem| COMMON_NAMES.contains(&stem))).collect()
}

/// Whether some of upstream's files follow the variable, so that the others have to.
pub fn is_variable_read(listing: &Listing) -> bool {
    let is_default = |words: &[String]| text::after(words, "TYPE") == Some("INCLUDE");
    listing.arguments().any(|word| word.contains("INCLUDEDIR}"))
        || listing.commands("install").any(|install| is_default(&install.command.arguments))
}

/// Puts the variable where upstream has written `include`.
pub fn follow_variable(tree: &Tree, listing: &Listing) -> Result<Rewritten> {
    let installs = || listing.commands("install");
    let has_export = installs().any(|install| install.command.arguments.first().is_some_and(|kind| kind == "EXPORT"));
    let concerned = listing.statements.iter().filter(|statement| has_export || statement.command.name == "install");
    let mut rewritten = rewrite::statements(tree, concerned, |_, written| {
        FIXED.replace_all(written, format!("$before$${{{VARIABLE}}}$after")).into_owned()
    })?;
    rewritten.extend(rewrite::files(tree, &listing.templates, |_, template| {
        FIXED_IN_TEMPLATE.replace_all(template, format!("$before/@{VARIABLE}@$after").as_bytes()).into_owned()
    })?);
    Ok(rewritten)
}

fn define(directory: &str) -> Define {
    Define::text(&format!("{VARIABLE}:PATH"), directory)
}

impl Recipe {
    /// The patch reads the variable, which upstream may never set.
    pub(super) fn default_include_directory(&self) -> Option<Define> {
        let is_unset = self.is_free(VARIABLE) && !self.layout.private;
        (is_unset && self.profile.mend.contains(&Mend::IncludeDirectory)).then(|| define("include"))
    }

    pub fn has_own_include_directory(&self) -> bool {
        let mut guessed = self.guessed.iter().map(|(define, _)| define);
        self.layout.private || guessed.any(|define| define.variable() == VARIABLE)
    }

    /// Moves headers that would clash with other packages', if CMake or pkg-config can tell their users where they are.
    pub fn make_room_for_headers(&mut self, configured: &Configured) {
        let names = crowding(configured);
        let is_described = configured.installed.iter().any(misplaced::is_description);
        if names.is_empty() || !is_described || self.layout.private {
            return;
        }
        // They are still there although the variable is set, so an export that follows it would be wrong.
        let (directory, reason) = match self.is_free(VARIABLE) {
            true => (
                format!("include/{}", self.name),
                format!("other packages could have {} in /usr/include too", text::list(names)),
            ),
            false => ("include".to_owned(), "upstream's headers do not follow it".to_owned()),
        };
        self.guess(define(&directory), &reason);
    }
}
