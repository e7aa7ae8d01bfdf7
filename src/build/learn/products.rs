//! Gets upstream to build the libraries and programs that it skips by default.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Attempt, Learner, failure};
use crate::cmake::fileapi::Configured;
use crate::cmake::options::truth;
use crate::deps::Reached;
use crate::installed::Kind;
use crate::recipe::{Define, Recipe, optional};

/// The switches for a project's own library and programs, as against those for extras.
static FOR_LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(^|_)(BUILD|STATIC)_LIB(S|RARY)?$").expect("a valid pattern"));
static FOR_PROGRAMS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(^|_)(BUILD|ENABLE|WITH)_(TOOLS?|UTILS|UTILITIES|CLI|PROGRAMS|EXECUTABLES?)$")
        .expect("a valid pattern")
});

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

    /// Where no library or no program gets installed, tries the switch for one. Returns whether there is such a switch.
    pub(super) fn switch_products_on(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        configured: &Configured,
    ) -> bool {
        let has = |is_it: fn(&Kind) -> bool| configured.installed.iter().any(|file| is_it(&file.kind));
        let has_library = has(|kind| matches!(kind, Kind::Library { .. } | Kind::Compiled));
        let has_program = has(|kind| *kind == Kind::Program);
        let is_off = |switch: &str| attempt.cache.get(switch).is_some_and(|value| truth(value) == Some(false));
        for product in self.upstream.listing.products() {
            let (is_there, name, what) = match product.command.name.ends_with("library") {
                true => (has_library, &FOR_LIBRARY, "library"),
                false => (has_program, &FOR_PROGRAMS, "program"),
            };
            let mut switches = optional::switches(&product.command.guards, self.upstream.declared).into_iter();
            let found = switches.find(|(switch, value)| !is_there && *value && name.is_match(switch) && is_off(switch));
            if let Some((switch, _)) = found.filter(|(switch, _)| recipe.is_free(switch))
                && self.tried.insert(switch.to_owned())
            {
                self.before_trial = Some((recipe.clone(), None));
                recipe.guess(Define::switch(switch, true), &format!("no {what} would be installed otherwise"));
                return true;
            }
        }
        false
    }
}
