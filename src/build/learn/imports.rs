//! Finds the packages that a project's Python modules cannot be imported without.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Attempt, Learner};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::dispensable;
use crate::deps::Reached;
use crate::profile::Sought;
use crate::recipe::Recipe;
use crate::{process, python, text};

const LIST_STANDARD: &str =
    "import pkgutil, sys; print(*sys.builtin_module_names, *(m.name for m in pkgutil.iter_modules()))";

impl Learner<'_> {
    /// `commands` are those that the build would run.
    pub(super) fn meet_imports(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        configured: &Configured,
        commands: &str,
    ) -> Result<()> {
        let (mut imported, mut own) = (BTreeSet::new(), BTreeSet::new());
        for (path, source) in configured.copied_files(python::is_module) {
            if path.ends_with(".py") && dispensable(&path).is_none() {
                imported.extend(python::imports(&text::read_unless_link(&source).unwrap_or_default()));
            }
            own.extend(path.split(['/', '.']).map(str::to_owned));
        }
        let mut modules = configured.installed.iter().filter_map(|file| python::split(&file.path)).peekable();
        recipe.uses_numpy = modules.peek().is_some()
            && (commands.contains("/numpy/") || recipe.root_packages().iter().any(|name| name.contains("numpy")));
        own.extend(modules.flat_map(|(_, rest)| rest.split(['/', '.'])).map(str::to_owned));
        let mut standard = String::new();
        if !imported.is_empty() && attempt.sandbox.has("/usr/bin/python3") {
            // These flags keep all but Python's own directories out of its path.
            standard = process::capture(attempt.sandbox.command("", &["python3", "-IS", "-c", LIST_STANDARD]))?.text;
        }
        own.extend(standard.split_whitespace().map(str::to_owned));
        recipe.python_needs.clear();
        for name in imported.difference(&own) {
            let packages = self.supplier.packages_for(&Reached::unmet(Sought::PythonModule, name).lookup)?;
            recipe.python_needs.insert(name.clone(), packages);
        }
        Ok(())
    }
}
