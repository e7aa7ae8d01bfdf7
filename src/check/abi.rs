//! What users of a soname rely on, and whether a later build still gives it to them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::files::{self, Content};
use crate::inventory::Inventory;
use crate::plan::Plan;
use crate::{stored, text};

const FORMAT: u32 = 1;
const NAMES_SHOWN: usize = 6;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Abi {
    format: u32,
    /// The exported symbols of each public library, by soname.
    symbols: BTreeMap<String, BTreeSet<String>>,
    /// The GPU architectures of each file, by its soname or else its path below the library directory.
    gpu_architectures: BTreeMap<String, BTreeSet<String>>,
}

impl Abi {
    pub fn file_name(source: &str) -> String {
        format!("{source}.gpack-abi.json")
    }

    pub fn of(plan: &Plan, staged: &Inventory) -> Self {
        let (mut abi, libdir) = (Self { format: FORMAT, ..Self::default() }, &plan.recipe.layout.libdir);
        let shipped: BTreeSet<&str> = plan.files().map(|(_, file)| file.path.as_str()).collect();
        for (path, object) in staged.objects().filter(|(path, _)| shipped.contains(path)) {
            if let Some(soname) = object.soname.clone().filter(|_| text::parent(path) == libdir) {
                abi.symbols.insert(soname, object.exports.iter().cloned().collect());
            }
            if !object.gpu.is_empty() {
                let name = object.soname.as_deref().or(text::below(path, libdir)).unwrap_or(path);
                abi.gpu_architectures.insert(name.to_owned(), object.gpu.iter().cloned().collect());
            }
        }
        abi
    }

    /// Compares with the build that `path` was written for, if there was one.
    pub fn check(&self, path: &Path, findings: &mut Findings) -> Result<()> {
        let last: Self = if path.exists() { stored::read_versioned(path, FORMAT)? } else { Self::default() };
        for (rule, before, now) in [
            ("symbols-removed", &last.symbols, &self.symbols),
            ("gpu-architectures-lost", &last.gpu_architectures, &self.gpu_architectures),
        ] {
            for (name, kept) in now {
                let lost: Vec<&String> =
                    before.get(name).into_iter().flat_map(|before| before.difference(kept)).collect();
                if !lost.is_empty() {
                    let more = if lost.len() > NAMES_SHOWN {
                        format!(" and {} more", lost.len() - NAMES_SHOWN)
                    } else {
                        String::new()
                    };
                    findings.add(
                        rule,
                        name,
                        format!(
                            "it no longer has {}{more}, which {} lists",
                            text::list(lost.iter().take(NAMES_SHOWN)),
                            path.display()
                        ),
                    );
                }
            }
        }
        Ok(())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, &Content::plain(serde_json::to_string_pretty(self)? + "\n"))
    }
}
