//! Finds the headers that the sources need, and that are not where a package would simply put them.

use anyhow::Result;

use super::Learner;
use super::bare::Headers;
use crate::deps::Reached;
use crate::profile::Sought;
use crate::recipe::{Recipe, flags};
use crate::text;

impl Learner<'_> {
    /// Meets the optional search that the sources cannot do without. Returns whether there is one.
    fn need_optional(&mut self, recipe: &mut Recipe, reached: &[Reached], headers: &Headers) -> Result<bool> {
        for search in reached.iter().filter(|search| !search.is_met && search.lookup.kind != Sought::Program) {
            let name = self.supplier.table.feature_name(&search.lookup);
            if recipe.unwished.contains(&name) || self.supplier.is_toolchain(&search.lookup)? {
                continue;
            }
            let is_namesake =
                |header: &String| header.split(['/', '.']).next().map(text::letters) == Some(text::letters(&name));
            let mut helps = headers.alternatives.iter().any(is_namesake);
            for header in &headers.missing {
                helps = helps || self.supplier.home_of(&search.lookup, header)?.is_some();
            }
            if helps && self.supplier.supply(recipe, search)? {
                self.needed.insert(name);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the recipe has changed.
    pub(super) fn find_headers(&mut self, recipe: &mut Recipe, reached: &[Reached], headers: &Headers) -> Result<bool> {
        if headers.missing.is_empty() {
            return Ok(false);
        }
        if self.need_optional(recipe, reached, headers)? {
            return Ok(true);
        }
        // Upstream's own path leads to a bundled copy that is absent.
        let mut has_changed = false;
        for header in &headers.missing {
            let Some(directory) = self.supplier.provide_nested(recipe, header)? else { continue };
            let flag = format!("{}{directory}", flags::SEARCH_LAST);
            for language in &headers.languages {
                has_changed |= recipe.profile.edit.added_flags.entry(*language).or_default().insert(flag.clone());
            }
        }
        Ok(has_changed)
    }
}
