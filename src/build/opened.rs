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
    let paths_of = |names: &mut dyn Iterator<Item = &String>| names.filter_map(path_of).collect::<BTreeSet<_>>();
    let openers = staged.objects().filter(|(_, object)| object.opens_libraries).map(|(path, object)| {
        let named = paths_of(&mut object.mentions.libraries.iter().filter(is_foreign));
        (path, named, paths_of(&mut object.needed.iter()))
    });
    let openers: Vec<_> = openers.filter(|(_, named, linked)| !named.is_subset(linked)).collect();
    let all = openers.iter().flat_map(|(_, named, linked)| named | linked).collect();
    let (owners, mut opened) = (rivals::in_root(&all, &compiled.sandbox)?, Opened::new());
    for (path, named, linked) in &openers {
        let present: BTreeSet<&String> = linked.iter().filter_map(|path| owners.get(path)).collect();
        let owned = named.iter().filter_map(|library| owners.get_key_value(library));
        for (library, owner) in owned.filter(|(_, owner)| !present.contains(owner)) {
            let package = match recipe.target.format {
                Format::Deb => owner.clone(),
                Format::Rpm => format!("{}()(64bit)", text::base_name(library)),
            };
            opened.entry(stem(path).to_owned()).or_default().insert(package);
        }
    }
    Ok(opened)
}
