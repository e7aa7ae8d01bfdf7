//! Spares one configure the probes of the compiler that the one before has passed. With hipcc they take most of its time.

use std::sync::LazyLock;

use regex::Regex;

use crate::profile::{Edits, Mend};
use crate::recipe::{Define, Recipe};
use crate::text::pattern;

/// How the names of the variables begin that no probe depends on.
const HARMLESS: [&str; 3] = ["CMAKE_DISABLE_FIND_PACKAGE_", "CMAKE_INSTALL_", "CMAKE_SKIP_"];

/// An entry of `CMakeCache.txt` as CMake's own `check_*` commands leave it on success.
static PASSED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^//(Test \w+|Have (?:includes?|function|symbol|library) [\w./;+-]+)\n(\w+):INTERNAL=1$")
});

/// What failed is probed again, since the next package may be what it lacked.
#[derive(Default)]
pub struct Probes {
    /// For `cmake -C`.
    script: String,
    packages: Vec<String>,
    conditions: Conditions,
}

/// What can turn a result, or keep upstream from asking for it.
#[derive(Default, PartialEq)]
struct Conditions {
    defines: Vec<Define>,
    edit: Edits,
    is_native_code_out: bool,
}

impl Conditions {
    fn of(recipe: &Recipe) -> Self {
        let mut defines = recipe.defines();
        defines.extend(recipe.features.iter().flat_map(|feature| feature.defines.clone()));
        defines.retain(|define| !HARMLESS.iter().any(|start| define.name.starts_with(start)));
        let profile = &recipe.profile;
        Self { defines, edit: profile.edit.clone(), is_native_code_out: profile.mend.contains(&Mend::NativeCode) }
    }
}

impl Probes {
    pub fn passed(cache: &str, recipe: &Recipe) -> Self {
        let entries = PASSED.captures_iter(cache).map(|found| found.extract().1);
        let script = entries.map(|[help, name]| format!("set({name} 1 CACHE INTERNAL \"{help}\")\n")).collect();
        Self { script, packages: recipe.root_packages(), conditions: Conditions::of(recipe) }
    }

    /// None if they may not hold for the recipe as it is now.
    pub fn script_for(&self, recipe: &Recipe) -> Option<&str> {
        let packages = recipe.root_packages();
        let holds =
            self.packages.iter().all(|package| packages.contains(package)) && self.conditions == Conditions::of(recipe);
        Some(self.script.as_str()).filter(|script| holds && !script.is_empty())
    }
}
