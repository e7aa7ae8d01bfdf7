//! Finds the packages that a project's Python modules cannot be imported without.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Attempt;
use super::bare::Commands;
use super::supply::Supplier;
use crate::build::Order;
use crate::cache::Context;
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::{Listing, dispensable};
use crate::deps::Reached;
use crate::profile::{Sought, Strength};
use crate::recipe::Recipe;
use crate::{process, python, text};

const NUMPY: &str = "numpy";
const LIST_MODULES: &str =
    "import pkgutil, sys; print(*sys.builtin_module_names, *(m.name for m in pkgutil.iter_modules()))";

/// What the installed sources import from neither the project nor Python itself. A submodule that only the user
/// imports, such as an adapter for some framework, makes no dependency.
fn foreign_imports(attempt: &Attempt, configured: &Configured) -> Result<BTreeMap<String, Strength>> {
    let copied: Vec<_> = configured.copied_files(python::is_module).collect();
    let sources = copied.iter().filter(|(path, _)| path.ends_with(".py") && dispensable(path).is_none());
    let sources: BTreeMap<String, String> =
        sources.map(|(path, source)| (path.clone(), text::read_unless_link(source).unwrap_or_default())).collect();
    let optional = sources.values().map(|source| (source, Strength::Suggests));
    let needed = python::always_run(&sources).into_iter().map(|path| (&sources[path], Strength::Depends));
    let mut imported = BTreeMap::new();
    for (source, strength) in optional.chain(needed) {
        imported.extend(python::imports(source).into_iter().map(|name| (name, strength)));
    }
    // These flags keep all but Python's own directories out of its path.
    let standard = process::capture(attempt.sandbox.command("", &["python3", "-IS", "-c", LIST_MODULES]))?;
    let paths = configured.installed.iter().map(|file| &file.path).chain(copied.iter().map(|(path, _)| path));
    let own = paths.filter_map(|path| python::split(path)).flat_map(|(_, rest)| rest.split(['/', '.']));
    let at_hand: BTreeSet<&str> = own.chain(standard.text.split_whitespace()).collect();
    imported.retain(|name, _| !at_hand.contains(name.as_str()));
    Ok(imported)
}

pub fn meet(
    context: Context<'_>,
    order: &Order,
    recipe: &mut Recipe,
    listing: &Listing,
    (attempt, configured): (&Attempt, &Configured),
) -> Result<()> {
    let mut supplier = Supplier::new(context, order, recipe, listing)?;
    recipe.uses_numpy = configured.compilations.iter().any(|made| python::is_module(&made.path))
        && (Commands::of(attempt)?.text.contains("/numpy/")
            || recipe.root_packages().iter().any(|package| package.contains(NUMPY)));
    let linked = recipe.uses_numpy.then(|| (NUMPY.to_owned(), Strength::Depends));
    for (name, strength) in foreign_imports(attempt, configured)?.into_iter().chain(linked) {
        let packages = supplier.packages_for(&Reached::unmet(Sought::PythonModule, &name).lookup)?;
        recipe.python_needs.insert(name, (strength, packages));
    }
    Ok(())
}
