//! Puts the distribution's packages in the place of those that CPM.cmake would download.

use anyhow::Result;

use super::downloads::{likely_packages, refusal};
use super::{Attempt, Learner};
use crate::cmake::listing::Place;
use crate::cmake::trace::Call;
use crate::profile::Mend;
use crate::recipe::{Recipe, cpm};

/// Whether a call downloads CPM, or is CPM's own way to download.
fn is_download(call: &Call) -> bool {
    match call.name.as_str() {
        "file" => call.after("DOWNLOAD").is_some_and(cpm::is_itself),
        name => name.starts_with("fetchcontent_") && cpm::is_itself(&call.place().file),
    }
}

impl Learner<'_> {
    /// Takes CPM out, and then each package at which configuring stops. Returns whether the recipe has changed, and
    /// fails for a package that the build cannot do without and the distribution lacks.
    pub(super) fn replace_cpm(&mut self, recipe: &mut Recipe, attempt: &Attempt, places: &[Place]) -> Result<bool> {
        if !recipe.profile.mend.contains(&Mend::Cpm) {
            return Ok(attempt.calls.iter().any(is_download) && recipe.profile.mend.insert(Mend::Cpm));
        }
        let package = places.first().and_then(|place| self.upstream.listing.at(place)).and_then(cpm::package);
        let Some(cpm::Package { name, address }) = package else { return Ok(false) };
        // Its line now has a command of gpack's, which has failed.
        if recipe.profile.edit.cpm_packages.contains_key(&name) {
            return Ok(false);
        }
        let mut known = None;
        for likely in likely_packages(&name, &address) {
            known = known.map_or_else(|| self.supplier.cmake_package(&likely), |known| Ok(Some(known)))?;
        }
        if let Some(command) = self.system_copy(recipe, known.as_ref().unwrap_or(&name))? {
            recipe.profile.edit.cpm_packages.insert(name, command);
            return Ok(true);
        }
        let (place, outermost_first) = (&places[0], Vec::from_iter(places.iter().rev().cloned()));
        let (guards, reason) =
            (self.upstream.listing.guards_of(&outermost_first), format!("{place} would download {address}"));
        let is_avoided =
            recipe.avoid(&guards, self.upstream.declared, &reason) || recipe.do_without_tests(&outermost_first);
        is_avoided.then_some(true).ok_or_else(|| refusal(place, &address))
    }
}
