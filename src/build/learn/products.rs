//! Gets upstream to build the libraries and programs that it skips by default.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Attempt, Learner, failure};
use crate::cmake::fileapi::{Archive, Configured};
use crate::cmake::listing::{Statement, dispensable};
use crate::cmake::syntax::Command;
use crate::deps::Reached;
use crate::installed::Kind;
use crate::recipe::{Define, Recipe, edits, guess, install_rules, optional};
use crate::text;

const SHARED: &str = "BUILD_SHARED_LIBS";

/// The switches for a project's own library and programs, as against those for extras.
static FOR_LIBRARY: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?i)(^|_)(BUILD|STATIC)_LIB(S|RARY)?$"));
static FOR_PROGRAMS: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"(?i)(^|_)(BUILD|ENABLE|WITH)_(TOOLS?|UTILS|UTILITIES|CLI|PROGRAMS|EXECUTABLES?)$")
});
static FOR_DEBUGGING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"/lib[^/]+[-_](debug|dbg|d)\.(so[.\d]*|a)$"));

#[derive(Clone, PartialEq, Eq)]
pub enum Product {
    Library,
    Program,
    Target(String),
    /// Libraries with the names that upstream gives them in a release.
    Release,
}

impl Product {
    fn is_in(&self, configured: &Configured) -> bool {
        let mut kinds = configured.installed.iter().map(|file| &file.kind);
        match self {
            Self::Library => kinds.any(|kind| matches!(kind, Kind::Library { .. } | Kind::Compiled)),
            Self::Program => kinds.any(|kind| *kind == Kind::Program),
            Self::Target(name) => configured.compilations.iter().any(|made| made.target == *name),
            Self::Release => !configured.compilations.iter().any(|made| FOR_DEBUGGING.is_match(&made.path)),
        }
    }

    /// Whether a switch is named for such products, or for this program.
    fn has_switch(&self, target: &str, switch: &str) -> bool {
        let is_for_it = |(_, name): (&str, &str)| {
            name.split('_').all(|word| dispensable(word).is_none())
                && text::letters(target).ends_with(&text::letters(name))
        };
        match self {
            Self::Library => FOR_LIBRARY.is_match(switch),
            _ => FOR_PROGRAMS.is_match(switch) || switch.split_once("BUILD_").is_some_and(is_for_it),
        }
    }
}

impl Learner<'_> {
    /// Turning shared libraries on reaches those too that upstream only means to link in.
    pub(super) fn keep_internal_libraries_static(&self, recipe: &mut Recipe, configured: &Configured) {
        let internal = &configured.uninstalled_libraries;
        let declared = edits::shared_libraries(self.upstream.listing, internal);
        let can_switch =
            !recipe.is_chosen(SHARED) && !declared.iter().any(|(_, statement)| edits::is_always_shared(statement));
        if !Product::Library.is_in(configured) && !internal.is_empty() && can_switch {
            recipe
                .guess(Define::switch(SHARED, false), "upstream installs none of the libraries that its programs link");
            return;
        }
        let kept = &mut recipe.profile.edit.static_libraries;
        // The record may have one from a release that did not install it yet.
        kept.retain(|name| !Product::Target(name.clone()).is_in(configured));
        kept.extend(declared.into_iter().map(|(name, _)| name));
    }

    /// Nobody could link an installed static library without the code of those that it needs.
    pub(super) fn complete_static_libraries(recipe: &mut Recipe, attempt: &Attempt, configured: &Configured) {
        let installed: BTreeSet<&str> = configured.installed.iter().map(|file| text::base_name(&file.path)).collect();
        let is_installed = |part: &Archive| {
            installed.contains(text::base_name(&part.path)) || Product::Target(part.target.clone()).is_in(configured)
        };
        let named_by = |command: &str| {
            let calls = attempt.calls.iter().filter(|call| call.name == command);
            calls.flat_map(|call| call.arguments.iter().skip(1)).collect::<BTreeSet<_>>()
        };
        let only_ordered = &named_by("add_dependencies") - &named_by("target_link_libraries");
        // Upstream may merge them itself, with a command after the build.
        let has_command = |target: &str| {
            attempt.calls.iter().any(|call| call.name == "add_custom_command" && call.after("TARGET") == Some(target))
        };
        let merged = &mut recipe.profile.edit.merged;
        for made in
            configured.compilations.iter().filter(|made| made.path.ends_with(".a") && !has_command(&made.target))
        {
            for part in made.archives.iter().filter(|part| !is_installed(part) && !only_ordered.contains(&part.target))
            {
                merged.entry(made.target.clone()).or_default().insert(part.target.clone());
            }
        }
    }

    /// Takes the switch for shared libraries out of the packaging if it makes none, and upstream does not read it.
    pub(super) fn forget_idle_switch(&self, recipe: &mut Recipe, configured: &Configured) {
        let mut commands = self.upstream.listing.statements.iter().map(|statement| &statement.command);
        let reads_it =
            |command: &Command| command.arguments.iter().chain(&command.guards).any(|word| word.contains(SHARED));
        if !configured.has_shared_libraries && !commands.any(reads_it) {
            recipe.guessed.retain(|(define, _)| *define != Define::switch(SHARED, true));
        }
    }

    /// Where nothing compiled gets installed, meets the optional searches without which upstream skips its targets.
    pub(super) fn unlock_products(
        &mut self,
        recipe: &mut Recipe,
        configured: &Configured,
        reached: &[Reached],
    ) -> Result<bool> {
        if !configured.compilations.is_empty() {
            return Ok(false);
        }
        let Some(product) = self.upstream.listing.products().next() else { return Ok(false) };
        let (conditions, mut has_added) = (product.command.guards.join(" "), false);
        for search in reached.iter().filter(|search| !search.is_met) {
            let is_free = !self.supplier.is_toolchain(&search.lookup)?
                && !recipe.unwished.contains(&self.supplier.table.feature_name(&search.lookup));
            if is_free && failure::names(&conditions, &search.lookup, false) {
                has_added |= self.supplier.supply(recipe, search)?;
            }
        }
        Ok(has_added)
    }

    /// Meets an optional search without which upstream skips a target that has the project's name, and takes that back
    /// if the target is still not installed. Returns whether the recipe has changed.
    pub(super) fn unlock_namesakes(
        &mut self,
        recipe: &mut Recipe,
        configured: &Configured,
        reached: &[Reached],
    ) -> Result<bool> {
        for Statement { command, .. } in self.upstream.listing.products() {
            let product = Product::Target(command.arguments[0].clone());
            if !install_rules::is_namesake(&command.arguments[0], &recipe.name) || product.is_in(configured) {
                continue;
            }
            let is_condition = |search: &&Reached| {
                let found = format!("{}_FOUND", search.lookup.names[0]);
                !search.is_met && command.guards.iter().any(|guard| guard.eq_ignore_ascii_case(&found))
            };
            let Some(search) = reached.iter().find(is_condition) else { continue };
            let (name, before) = (self.supplier.table.feature_name(&search.lookup), recipe.clone());
            if !self.supplier.is_toolchain(&search.lookup)?
                && !recipe.unwished.contains(&name)
                && self.tried.insert(format!("{name} for a target"))
                && self.supplier.supply(recipe, search)?
            {
                recipe.wishes.insert(name);
                self.before_trial = Some((before.clone(), None));
                self.before_switch = Some((before, product));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Upstream may take the distribution's own build type for a debug build, and name its libraries so. Tries CMake's
    /// types, and takes back one that changes no name. Returns whether the recipe has changed.
    pub(super) fn name_libraries_for_release(&mut self, recipe: &mut Recipe, configured: &Configured) -> bool {
        let is_about_type = |guard: &String| guard.contains(guess::BUILD_TYPE_VARIABLE);
        if Product::Release.is_in(configured)
            || !self.upstream.listing.statements.iter().flat_map(|it| it.command.guards.last()).any(is_about_type)
        {
            return false;
        }
        for kind in [guess::BUILD_TYPE, "Release"] {
            let before = recipe.clone();
            if self.tried.insert(format!("names for {kind}")) && guess::name_build_type(recipe, kind) {
                self.before_trial = Some((before.clone(), None));
                self.before_switch = Some((before, Product::Release));
                return true;
            }
        }
        false
    }

    /// Where no library or no program gets installed, tries the switch for one, and takes that back if it brings none.
    /// Returns whether the recipe has changed.
    pub(super) fn switch_products_on(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        configured: &Configured,
    ) -> bool {
        if let Some((before, _)) = self.before_switch.take().filter(|(_, product)| !product.is_in(configured)) {
            *recipe = before;
            return true;
        }
        let is_off = |switch: &str| attempt.switch(switch) == Some(false);
        let lacking: Vec<Product> =
            [Product::Library, Product::Program].into_iter().filter(|product| !product.is_in(configured)).collect();
        for Statement { command, .. } in self.upstream.listing.products() {
            let (product, what) = if command.name.ends_with("library") {
                (Product::Library, "library")
            } else {
                (Product::Program, "program")
            };
            let mut switches = optional::switches(&command.guards, self.upstream.declared).into_iter();
            let found = switches
                .find(|(switch, value)| *value && is_off(switch) && product.has_switch(&command.arguments[0], switch));
            if let Some((switch, _)) = found.filter(|(switch, _)| lacking.contains(&product) && recipe.is_free(switch))
                && self.tried.insert(switch.to_owned())
            {
                self.before_trial = Some((recipe.clone(), None));
                self.before_switch = Some((recipe.clone(), product));
                recipe.guess(Define::switch(switch, true), &format!("no {what} would be installed otherwise"));
                return true;
            }
        }
        false
    }
}
