//! Finds the package for what a failed configure missed: in gpack's table, or else in the archive's file index.

use std::path::Path;

use anyhow::Result;

use crate::cache::Context;
use crate::deps::{Lookup, Table, missing};
use crate::distro::Target;
use crate::files::Content;
use crate::process;
use crate::profile::Sought;
use crate::recipe::{Dependency, Recipe};
use crate::source::file_index;

/// Without the index, the configure's own error is still the one to show.
fn index_or_nothing(context: Context<'_>, builder: &Target) -> Result<Vec<u8>> {
    file_index(context, builder).or_else(|error| {
        process::check_interrupt()?;
        context.reporter.note(&format!("only gpack's own table of packages is searched, since {error:#}"));
        Ok(Vec::new())
    })
}

/// A dependency that the recipe lacks and that may get the configure further, with what it is for.
pub fn dependency(
    context: Context<'_>,
    recipe: &Recipe,
    lookups: &[Lookup],
    log: &Path,
) -> Result<Option<(Dependency, String)>> {
    let output = String::from_utf8_lossy(&Content::read(log)?.bytes).into_owned();
    let (table, builder, present) = (Table::load(&recipe.profile)?, recipe.target.builder()?, recipe.root_packages());
    let mut index = None;
    for (kind, name) in missing::complaints(&output, lookups) {
        let mut in_root = table.packages_for(kind, &name, &builder);
        // The archive has programs of every name, most of which no build needs.
        if in_root.is_empty() && (kind != Sought::Program || output.contains(&format!("names: {name}"))) {
            if index.is_none() {
                index = Some(index_or_nothing(context, &builder)?);
            }
            let pattern = missing::pattern(kind, &name)?;
            let providers = index
                .iter()
                .flat_map(|index| pattern.captures_iter(index))
                .map(|line| String::from_utf8_lossy(&line["package"]).into_owned());
            in_root.extend(providers.min_by_key(|package| (!package.ends_with("-dev"), package.len())));
        }
        let packages = if recipe.target.format == builder.format {
            in_root.clone()
        } else {
            table.packages_for(kind, &name, &recipe.target)
        };
        if !packages.is_empty()
            && in_root.iter().any(|package| !present.contains(package) && package != "build-essential")
        {
            return Ok(Some((Dependency { packages, in_root: Some(in_root) }, name)));
        }
    }
    Ok(None)
}
