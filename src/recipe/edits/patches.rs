//! The patches for a profile's `edit`.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{check, plain_download, shared_libraries, subdirectory};
use crate::cmake::listing::{LISTS, Listing, Statement};
use crate::patch::{Patch, Tree};
use crate::profile::{Edits, Mend};
use crate::recipe::rewrite::{self, Rewritten};
use crate::recipe::{architectures, cpm, flags, git, guess};
use crate::{includes, text};

const SUBDIRECTORIES: &str = "subdirectories";
const DOWNLOADS: &str = "downloads";
const COPIED: &str = "copied-files";
const FLAGS: &str = "flags";
const INCLUDES: &str = "includes";
const STATIC: &str = "static-libraries";
const MERGED: &str = "merged-libraries";
const UNINSTALLED: &str = "uninstalled";
const VERSION: &str = "version";
const ARCHITECTURES: &str = "cuda-architectures";

static NAME_AND_TYPE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r#"(?<name>\(\s*[^\s)]+)(\s+"?SHARED"?(?<after>[\s)]))?"#));
/// It is on a command's last line, where a comment may follow.
static LAST_BRACKET: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?<before>(^|\n)[^#\n]*)(?<after>\)[ \t]*(#.*)?\r?\n?$)"));

type Step<'a> = &'a dyn Fn(&Edits, &Tree, &Listing) -> Result<Rewritten>;

/// Whether a patch is one that gpack writes anew for each release.
pub fn is_generated(patch: &str) -> bool {
    Mend::of_patch(patch).is_some()
        || [SUBDIRECTORIES, DOWNLOADS, COPIED, FLAGS, INCLUDES, ARCHITECTURES, VERSION, STATIC, MERGED, UNINSTALLED]
            .map(rewrite::patch_name)
            .iter()
            .any(|name| name == patch)
}

impl Edits {
    fn without_parts(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        let replacement = |statement: &Statement| match subdirectory(statement) {
            Some(directory) => self.subdirectories.get(&directory),
            None => self.checks.get(check(statement)?),
        };
        let replace = |statement: &Statement, written: &str| {
            rewrite::commented_out(written, &text::one_line(replacement(statement).map_or("", String::as_str)))
        };
        let replaced = listing.statements.iter().filter(|statement| replacement(statement).is_some());
        let mut replaced = rewrite::statements(tree, replaced, replace)?;
        let top = text::resolve_in_tree(&guess::cmake_directory(listing), LISTS);
        let rule = |name: &String| {
            format!("\nif(TARGET {name})\n  set_property(TARGET {name} PROPERTY EXCLUDE_FROM_ALL ON)\nendif()\n")
        };
        // The record keeps an alias for later releases, which may have the copy again.
        let alias = |(name, target): (&String, &String)| {
            format!("\nif(TARGET {target} AND NOT TARGET {name})\n  add_library({name} ALIAS {target})\nendif()\n")
        };
        let rules: String = self.aliases.iter().map(alias).chain(self.targets.iter().map(rule)).collect();
        if !rules.is_empty() {
            let written = tree.read(&top)?.unwrap_or_default().bytes;
            replaced.entry(top).or_insert(written).extend(rules.into_bytes());
        }
        Ok(replaced)
    }

    fn without_downloads(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        let package = |statement: &Statement| self.downloads.get(plain_download(statement)?);
        let command = |statement: &Statement| self.cpm_packages.get(&cpm::package(statement)?.name);
        let replaced = listing.statements.iter().filter(|it| package(it).or_else(|| command(it)).is_some());
        rewrite::statements(tree, replaced, |statement, written| match package(statement) {
            Some(name) => {
                LAST_BRACKET.replace(written, format!("$before FIND_PACKAGE_ARGS NAMES {name}$after")).into_owned()
            }
            None => rewrite::commented_out(written, &command(statement).map_or_default(|it| text::one_line(it))),
        })
    }

    fn without_flags(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        if self.dropped_flags.is_empty() {
            return Ok(Rewritten::new());
        }
        let dropped = flags::pattern(self.dropped_flags.iter().map(String::as_str), listing)?;
        // What single sources are compiled for may be chosen at run time.
        let is_general = |statement: &&Statement| {
            statement.command.name != "set_source_files_properties"
                && statement.command.arguments.first().is_none_or(|scope| scope != "SOURCE")
        };
        rewrite::statements(tree, listing.statements.iter().filter(is_general), |statement, written| {
            flags::without(&statement.command.name, written, &dropped)
        })
    }

    fn with_static_libraries(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        let named = shared_libraries(listing, &self.static_libraries).into_iter();
        rewrite::statements(tree, named.map(|(_, statement)| statement), |_, written| {
            NAME_AND_TYPE.replace(written, "$name STATIC$after").into_owned()
        })
    }

    fn with_merged_libraries(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        let pairs = self.merged.iter().flat_map(|(target, parts)| parts.iter().map(move |part| (target, part)));
        let rule = |(target, part): (&String, &String)| {
            format!(
                "\nif(TARGET {target} AND TARGET {part})\n  target_sources({target} PRIVATE $<TARGET_OBJECTS:{part}>)\nendif()\n"
            )
        };
        let rules: String = pairs.map(rule).collect();
        rewrite::appended(tree, &guess::cmake_directory(listing), &rules)
    }

    fn without_installing_copies(&self, tree: &Tree, _: &Listing) -> Result<Rewritten> {
        let lists: Vec<String> = self.uninstalled.iter().map(|copy| text::resolve_in_tree(copy, LISTS)).collect();
        rewrite::files(tree, &lists, |_, written| {
            [written, b"\nset_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)\n"].concat()
        })
    }

    fn without_copied_files(&self, tree: &Tree, _: &Listing) -> Result<Rewritten> {
        rewrite::files(tree, self.copied_files.keys(), |file, source| {
            includes::instead_of(source, &self.copied_files[file])
        })
    }

    fn without_old_gpus(&self, tree: &Tree, listing: &Listing) -> Result<Rewritten> {
        let Some(oldest) = self.oldest_cuda_architecture else { return Ok(Rewritten::new()) };
        rewrite::statements(tree, listing.statements.iter(), |statement, written| {
            architectures::raised(&statement.command, written, oldest)
        })
    }

    /// Hands each patch to `apply`, since the next is for the tree that this one leaves.
    pub fn patch(
        &self,
        tree: &mut Tree,
        listing: &Listing,
        version: &str,
        mut apply: impl FnMut(&mut Tree, Patch) -> Result<()>,
    ) -> Result<()> {
        self.validate()?;
        let with_includes = |edits: &Self, tree: &Tree, _: &Listing| {
            rewrite::files(tree, edits.includes.keys(), |file, source| includes::with(source, &edits.includes[file]))
        };
        let with_version =
            |edits: &Self, tree: &Tree, listing: &Listing| git::answered(tree, listing, &edits.from_git, version);
        let steps: [(&str, &str, Step<'_>); 10] = [
            (DOWNLOADS, "Take the distribution's packages in place of downloads", &Self::without_downloads),
            (COPIED, "Use the distribution's libraries in place of their copies", &Self::without_copied_files),
            (UNINSTALLED, "Do not install the copies of other projects", &Self::without_installing_copies),
            (STATIC, "Keep the libraries that are not installed static", &Self::with_static_libraries),
            (MERGED, "Give static libraries the code of those that are not installed", &Self::with_merged_libraries),
            (FLAGS, "Do not compile for more than the baseline CPU", &Self::without_flags),
            (ARCHITECTURES, "Do not compile for GPUs that the CUDA toolkit has dropped", &Self::without_old_gpus),
            (VERSION, "Give the release's version where upstream would ask git", &with_version),
            (
                SUBDIRECTORIES,
                "Do without copies, and without parts that are absent or cannot be built",
                &Self::without_parts,
            ),
            (INCLUDES, "Include the standard headers that the sources use", &with_includes),
        ];
        for (name, description, step) in steps {
            let patch = rewrite::patch(name, description, tree, step(self, tree, listing)?)?;
            patch.map_or(Ok(()), |patch| apply(tree, patch))?;
        }
        Ok(())
    }
}
