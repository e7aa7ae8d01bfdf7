//! Finds the system's libraries that built files open at run time, which neither dpkg nor rpm sees a need for.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::packager::Compiled;
use super::rivals;
use crate::distro::Format;
use crate::inventory::Inventory;
use crate::plan::{Opened, stem};
use crate::recipe::Recipe;
use crate::text;

/// Only those count that the build's root has, and so that the project has been built for. `system` has their paths.
pub fn packages(
    staged: &Inventory,
    recipe: &Recipe,
    compiled: &Compiled,
    system: &BTreeMap<String, String>,
) -> Result<Opened> {
    let own: BTreeSet<&str> = staged.entries.keys().map(|path| text::base_name(path)).collect();
    // A toolkit's stub or a driver must not decide whose GPU the user has.
    let is_driver = |soname: &String| recipe.gpus().any(|gpu| gpu.toolchain.drivers.contains(soname));
    // A name without a version is the link in a development package.
    let is_foreign = |name: &&String| !name.ends_with(".so") && !own.contains(name.as_str()) && !is_driver(name);
    // dpkg lists no file below the link `/lib`.
    let path_of = |soname: &String| Some(format!("/usr{}", system.get(soname)?.trim_prefix("/usr")));
    let mut opened = Opened::new();
    for (path, object) in staged.objects().filter(|(_, object)| object.opens_libraries) {
        let named = object.mentions.libraries.iter().filter(is_foreign);
        let named: BTreeSet<String> = named.filter(|name| !object.needed.contains(name)).filter_map(path_of).collect();
        if named.is_empty() {
            continue;
        }
        let linked: BTreeSet<String> = object.needed.iter().filter_map(path_of).collect();
        let owners = rivals::in_root(&(&named | &linked), &compiled.sandbox)?;
        let present: BTreeSet<&String> = linked.iter().filter_map(|path| owners.get(path)).collect();
        for (library, owner) in owners.iter().filter(|(_, owner)| !present.contains(owner)) {
            let package = match recipe.target.format {
                Format::Deb => owner.clone(),
                Format::Rpm => format!("{}()(64bit)", text::base_name(library)),
            };
            opened.entry(stem(path).to_owned()).or_default().insert(package);
        }
    }
    Ok(opened)
}
