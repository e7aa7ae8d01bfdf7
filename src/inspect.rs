//! `gpack inspect`: the facts and findings of files, trees and packages that gpack did not build.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use crate::check::{self, Finding, Findings, Surroundings, compilation};
use crate::elf::Object;
use crate::inventory::{Inventory, PackageInfo, is_package};
use crate::root::Root;
use crate::toolchain::{self, Coverage};

#[derive(Debug, Serialize)]
pub struct Inspected {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    #[serde(flatten)]
    pub object: Object,
    /// Each generation of the vendors that it has code for.
    pub coverage: IndexMap<String, Coverage>,
}

#[derive(Debug, Default, Serialize)]
pub struct Inspection {
    pub packages: Vec<PackageInfo>,
    pub objects: Vec<Inspected>,
    pub findings: Vec<Finding>,
}

/// Packages are read together, as if installed; every other path stands alone.
pub fn inspect(paths: &[PathBuf]) -> Result<Inspection> {
    let (packages, others): (Vec<PathBuf>, Vec<PathBuf>) = paths.iter().cloned().partition(|path| is_package(path));
    let mut inventories = vec![Inventory::of_packages(&packages)?];
    for path in &others {
        inventories.push(if path.is_dir() { Inventory::of_tree(path) } else { Inventory::of_file(path) }?);
    }
    let (system_libraries, toolchains) = (Root::Host.libraries()?.into_keys().collect(), toolchain::all()?);
    let around = Surroundings { system_libraries: &system_libraries, plan: None, build_directory: None };
    let (mut inspection, mut findings) = (Inspection::default(), Findings::new()?);
    for inventory in &inventories {
        check::inspect(inventory, &around, &mut findings)?;
        compilation::check_recorded_flags(inventory, &mut findings);
        inspection.packages.extend(inventory.packages.iter().cloned());
        for (path, object) in inventory.objects() {
            let vendors = toolchains
                .values()
                .filter(|toolchain| object.gpu.iter().any(|architecture| toolchain.owns(architecture)));
            inspection.objects.push(Inspected {
                path: path.to_owned(),
                package: inventory.owners.get(path).cloned(),
                coverage: vendors.flat_map(|toolchain| toolchain.coverage(&object.gpu)).collect(),
                object: object.clone(),
            });
        }
    }
    Ok(Inspection { findings: findings.finish(&IndexMap::new())?, ..inspection })
}
