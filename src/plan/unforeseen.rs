//! What a full build has installed differently from CMake's forecast, kept for the runs that do not compile.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::files;
use crate::installed::{Installed, Kind};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unforeseen {
    /// A fingerprint of the forecast. Another forecast is of another build, which may install other things.
    forecast: String,
    /// What each path really is; nothing if it is not installed after all.
    files: BTreeMap<String, Option<Kind>>,
    /// Files and directories that lie astray, each with the directory that it is moved into.
    moves: BTreeMap<String, String>,
}

fn fingerprint(forecast: &[Installed]) -> String {
    files::fingerprint(forecast.iter().map(|file| &file.path))
}

fn by_path(installed: &[Installed]) -> BTreeMap<&str, &Kind> {
    installed.iter().map(|file| (file.path.as_str(), &file.kind)).collect()
}

impl Unforeseen {
    /// Each plan comes with the files that it was made of.
    pub fn between(forecast: (&Plan, &[Installed]), real: (&Plan, &[Installed])) -> Self {
        let (foreseen, found) = (by_path(forecast.1), by_path(real.1));
        let differing = foreseen.keys().chain(found.keys()).filter(|path| foreseen.get(*path) != found.get(*path));
        let mut moves = real.0.recipe.layout.stray_trees.clone();
        moves.retain(|path, _| !forecast.0.recipe.layout.stray_trees.contains_key(path));
        Self {
            forecast: fingerprint(forecast.1),
            files: differing.map(|path| ((*path).to_owned(), found.get(path).copied().cloned())).collect(),
            moves,
        }
    }

    /// The plan that the full build has led to, if that was a build of this forecast.
    pub fn correct(&self, plan: &Plan, forecast: &[Installed]) -> Result<Option<Plan>> {
        if self.forecast != fingerprint(forecast) {
            return Ok(None);
        }
        let foreseen = forecast.iter().filter(|file| !self.files.contains_key(&file.path)).cloned();
        let found =
            self.files.iter().filter_map(|(path, kind)| Some(Installed { path: path.clone(), kind: kind.clone()? }));
        let mut installed: Vec<Installed> = foreseen.chain(found).collect();
        installed.sort();
        let mut recipe = plan.recipe.clone();
        recipe.layout.stray_trees.extend(self.moves.clone());
        let corrected = Plan::make(&recipe, &installed, plan.partial.clone())?;
        Ok(Some(Plan { empty_archives: plan.empty_archives.clone(), unforeseen: Some(self.clone()), ..corrected }))
    }
}
