//! Gets upstream to build the libraries and programs that it skips by default.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Attempt, Learner, failure};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::{Statement, dispensable};
use crate::cmake::options::truth;
use crate::deps::Reached;
use crate::installed::Kind;
use crate::recipe::{Define, Recipe, optional};
use crate::text;

/// The switches for a project's own library and programs, as against those for extras.
static FOR_LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(^|_)(BUILD|STATIC)_LIB(S|RARY)?$").expect("a valid pattern"));
static FOR_PROGRAMS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(^|_)(BUILD|ENABLE|WITH)_(TOOLS?|UTILS|UTILITIES|CLI|PROGRAMS|EXECUTABLES?)$")
        .expect("a valid pattern")
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Library,
    Program,
}

impl Product {
    fn is_in(self, configured: &Configured) -> bool {
        configured.installed.iter().any(|file| match self {
            Self::Library => matches!(file.kind, Kind::Library { .. } | Kind::Compiled),
            Self::Program => file.kind == Kind::Program,
        })
    }

    /// Whether a switch is named for such products, or for this program.
    fn has_switch(self, target: &str, switch: &str) -> bool {
        let is_for_it = |(_, name): (&str, &str)| {
            name.split('_').all(|word| dispensable(word).is_none())
                && text::letters(target).ends_with(&text::letters(name))
        };
        match self {
            Self::Library => FOR_LIBRARY.is_match(switch),
            Self::Program => FOR_PROGRAMS.is_match(switch) || switch.split_once("BUILD_").is_some_and(is_for_it),
        }
    }
}

impl Learner<'_> {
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
        let is_off = |switch: &str| attempt.cache.get(switch).is_some_and(|value| truth(value) == Some(false));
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
