//! Takes the distribution's library where upstream compiles a one-file copy of it into what it installs.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use walkdir::WalkDir;

use super::Learner;
use crate::cmake::fileapi::Configured;
use crate::deps::Reached;
use crate::profile::{Language, Sought};
use crate::recipe::{Define, Recipe, flags};
use crate::{embedded, files, text};

const LINKING_LANGUAGES: [&str; 3] = ["C", "CXX", "CUDA"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Copied {
    library: String,
    /// The names of the copy's headers, each with the distribution's header that takes its place.
    headers: BTreeMap<String, String>,
}

/// Links the libraries last of all, and so in a way that no CMake export hands on to its users.
fn link_libraries(recipe: &mut Recipe, tree: &Path, table: &BTreeMap<String, Copied>) {
    // The record may name files of an earlier release.
    let present = recipe.profile.edit.copied_files.keys().filter(|file| tree.join(file).is_file());
    let replaced = present.filter_map(|file| table.get(text::base_name(file)));
    let flags: Vec<String> = replaced.map(|copied| format!("-l{}", copied.library)).collect();
    for language in LINKING_LANGUAGES.iter().filter(|_| !flags.is_empty()) {
        let define = Define::text(&format!("CMAKE_{language}_STANDARD_LIBRARIES"), &flags.join(" "));
        recipe.guess(define, "the distribution's library takes the place of upstream's copy");
    }
}

impl Learner<'_> {
    /// The file of that name that has the most directories in common with `source`.
    fn nearest(&self, source: &str, name: &str) -> Option<String> {
        let tree = self.upstream.tree;
        let entries = WalkDir::new(tree).sort_by_file_name().into_iter().flatten();
        let namesakes = entries.filter(|entry| entry.file_type().is_file() && entry.file_name() == name);
        let shared = |path: &String| path.split('/').zip(source.split('/')).take_while(|(a, b)| a == b).count();
        namesakes.filter_map(|entry| files::relative(entry.path(), tree).ok()).max_by_key(shared)
    }

    fn replace_copy(&mut self, recipe: &mut Recipe, source: &str, copied: &Copied) -> Result<()> {
        let library = Reached::unmet(Sought::Library, &copied.library).lookup;
        let found = |(name, header): (&String, &String)| Some((self.nearest(source, name)?, header.clone()));
        let headers: Vec<(String, String)> = copied.headers.iter().filter_map(found).collect();
        // Without any of the headers, the source is only a namesake.
        if headers.is_empty() || !self.supplier.provide(recipe, &library)? {
            return Ok(());
        }
        let edit = &mut recipe.profile.edit;
        edit.copied_files.insert(source.to_owned(), String::new());
        edit.copied_files.extend(headers);
        for header in copied.headers.values() {
            if let Some(home) = self.supplier.home_of(&library, header)?.filter(|home| home != "/usr/include") {
                let flag = format!("{}{home}", flags::SEARCH_LAST);
                edit.added_flags.entry(Language::Cxx).or_default().insert(flag);
            }
        }
        Ok(())
    }

    /// A copy stays if its headers are installed, since it is then a part of what the project offers.
    pub(super) fn replace_copied_libraries(&mut self, recipe: &mut Recipe, configured: &Configured) -> Result<()> {
        let table: BTreeMap<String, Copied> = embedded::table("copied-libraries.yaml")?;
        let linked = configured.compilations.iter().filter(|made| !made.path.ends_with(".a"));
        for source in linked.flat_map(|made| &made.sources) {
            let Some(copied) = table.get(text::base_name(source)) else { continue };
            let source = text::resolve_in_tree(&recipe.cmake_directory, source);
            let is_offered =
                configured.installed.iter().any(|file| copied.headers.contains_key(text::base_name(&file.path)));
            if !is_offered && !recipe.layout.copies.are_needed && self.upstream.tree.join(&source).is_file() {
                self.replace_copy(recipe, &source, copied)?;
            }
        }
        link_libraries(recipe, self.upstream.tree, &table);
        Ok(())
    }
}
