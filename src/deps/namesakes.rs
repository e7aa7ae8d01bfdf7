//! Lists the files of the archive's packages that are named like a project, and so may be another build of it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::catalogue::Catalogue;
use crate::apt::Apt;
use crate::cache::Context;
use crate::distro::Target;

/// Each path with its package. `names` are those of the project and its main library.
pub fn files(context: Context<'_>, target: &Target, names: &[&str]) -> Result<BTreeMap<String, String>> {
    let apt = Apt::of_known_packages(context, &target.builder()?)?;
    let mut owners = BTreeMap::new();
    for package in Catalogue::of(&apt)?.namesakes(names)? {
        let contents = String::from_utf8_lossy_owned(package.contents(&apt)?);
        // Packaging compresses manual pages and documents.
        let paths = contents.lines().filter_map(|line| Some(line.rsplit_once(' ')?.0.trim_suffix(".gz")));
        owners.extend(paths.map(|path| (format!("/{path}"), package.name.to_owned())));
    }
    Ok(owners)
}
