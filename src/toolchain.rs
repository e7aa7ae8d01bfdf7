//! GPU toolchains, as `profiles/toolchains.yaml` describes them.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::distro::Cpu;
use crate::{embedded, text};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Toolchain {
    pub title: String,
    /// CMake's name for its language.
    pub language: String,
    pub compiler: String,
    /// The variables, beside CMake's own, in which projects take the list of architectures.
    pub architecture_variables: Vec<String>,
    pub cpus: Vec<Cpu>,
    /// The CMake variables that hold its version.
    pub version_variables: Vec<String>,
    pub flags: Vec<String>,
    /// What hands a flag to the host compiler alone.
    pub host_flag_prefix: String,
    /// The distribution's flags that need that prefix; all of them, if none is listed.
    pub host_only_flags: Vec<String>,
    pub options: IndexMap<String, String>,
    pub breaks_lto: bool,
    pub breaks_dwz: bool,
    pub mib_per_job: u64,
    /// The sonames that come with the GPU's driver.
    pub drivers: Vec<String>,
    pub driver_packages: BTreeMap<String, Vec<String>>,
    /// What the sonames of its libraries begin with.
    pub runtimes: Vec<String>,
    pub sdks: BTreeMap<String, Option<Sdk>>,
    /// What `--vendor-sdk` takes instead.
    pub vendor_sdks: BTreeMap<String, Option<Sdk>>,
    architectures: IndexMap<String, Architectures>,
    generations: IndexMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Sdk {
    pub version: String,
    pub non_free: bool,
    pub packages: Vec<String>,
    pub environment: IndexMap<String, String>,
    /// Where its packages come from, if not from the distribution.
    pub repository: Option<Repository>,
    /// The package of each soname, where the SDK's packages do not declare that themselves.
    pub libraries: BTreeMap<String, String>,
}

/// A flat apt repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repository {
    pub url: String,
    /// The URL of its binary OpenPGP key.
    pub key: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Architectures {
    supported: String,
    default: String,
}

/// How well a binary serves one GPU generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Coverage {
    Native,
    /// Machine code for some of its chips only.
    Partial,
    /// The driver has to compile it first.
    Ptx,
    None,
}

pub fn all() -> Result<IndexMap<String, Toolchain>> {
    embedded::table("toolchains.yaml")
}

pub fn version_key(version: &str) -> Vec<u32> {
    let mut parts: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
    parts.resize(4, 0);
    parts
}

/// The chip that an architecture's name stands for: `gfx90a` of `gfx90a:xnack+`, `sm_86` of `compute_86`.
fn chip(architecture: &str) -> String {
    architecture.split(':').next().unwrap_or_default().replace("compute_", "sm_")
}

/// The number of an NVIDIA architecture, and whether its code runs on that one chip only.
fn capability(architecture: &str, prefix: &str) -> Option<(u32, bool)> {
    let rest = architecture.strip_prefix(prefix)?;
    Some((rest.trim_end_matches(['a', 'f']).parse().ok()?, rest.ends_with('a')))
}

fn chip_coverage(wanted: &str, present: &[String]) -> Coverage {
    let number = capability(wanted, "sm_").map(|(number, _)| number);
    let serves = |prefix: &str, same_major: bool| {
        let mut found = present.iter().filter_map(|architecture| number.zip(capability(architecture, prefix)));
        found.any(|(wanted, (has, exact))| {
            has == wanted || (!exact && has < wanted && (!same_major || has / 10 == wanted / 10))
        })
    };
    // `gfx10-3-generic` serves every `gfx103x`, and `gfx9-generic` the chips before CDNA.
    let generic = |architecture: &String| match chip(architecture).strip_suffix("-generic") {
        Some("gfx9") => matches!(wanted, "gfx900" | "gfx906"),
        family => family.is_some_and(|family| wanted.starts_with(&family.replace('-', ""))),
    };
    if serves("sm_", true)
        || present
            .iter()
            .any(|architecture| generic(architecture) || (number.is_none() && chip(architecture) == wanted))
    {
        Coverage::Native
    } else if serves("compute_", false) {
        Coverage::Ptx
    } else {
        Coverage::None
    }
}

impl Toolchain {
    /// Whether an architecture's name is of this toolchain's vendor.
    pub fn owns(&self, architecture: &str) -> bool {
        let family = |name: &str| chip(name).chars().take_while(|c| !c.is_ascii_digit()).collect::<String>();
        self.generations.values().any(|chips| family(chips) == family(architecture))
    }

    fn architectures_of(&self, sdk: &Sdk) -> Option<&Architectures> {
        let is_older = |(since, _): &(&String, &Architectures)| version_key(since) <= version_key(&sdk.version);
        self.architectures.iter().rfind(is_older).map(|(_, known)| known)
    }

    /// The number of the oldest NVIDIA architecture that an SDK compiles for.
    pub fn oldest_capability(&self, sdk: &Sdk) -> Option<u32> {
        let supported = self.architectures_of(sdk)?.supported.split(' ');
        supported.filter_map(|architecture| Some(capability(architecture, "sm_")?.0)).min()
    }

    /// The architectures asked for, checked against the SDK, or else its default ones.
    pub fn choose(&self, sdk: &Sdk, asked: &[String]) -> Result<Vec<String>> {
        let Some(known) = self.architectures_of(sdk) else {
            bail!("profiles/toolchains.yaml lists no architectures for {} {}", self.title, sdk.version);
        };
        let asked: Vec<String> = asked.iter().filter(|architecture| self.owns(architecture)).cloned().collect();
        for architecture in &asked {
            let features_are_known = architecture
                .split(':')
                .skip(1)
                .all(|feature| matches!(feature, "xnack+" | "xnack-" | "sramecc+" | "sramecc-"));
            if !features_are_known || !known.supported.split(' ').any(|supported| supported == chip(architecture)) {
                bail!(
                    "{} {} cannot compile for {architecture}; it knows {}",
                    self.title,
                    sdk.version,
                    text::list(known.supported.split(' '))
                );
            }
        }
        Ok(if asked.is_empty() { known.default.split(' ').map(str::to_owned).collect() } else { asked })
    }

    /// Each generation of this vendor's GPUs, and how the architectures in a binary serve it.
    pub fn coverage(&self, present: &[String]) -> Vec<(String, Coverage)> {
        let of_generation = |chips: &str| {
            let each: Vec<Coverage> = chips.split(' ').map(|chip| chip_coverage(chip, present)).collect();
            if each.iter().all(|coverage| *coverage == each[0]) { each[0] } else { Coverage::Partial }
        };
        self.generations.iter().map(|(name, chips)| (name.clone(), of_generation(chips))).collect()
    }
}

/// An architecture as `CMAKE_<LANG>_ARCHITECTURES` takes it.
pub fn cmake_name(architecture: &str) -> String {
    match architecture.split_once('_') {
        Some(("sm", number)) => format!("{number}-real"),
        Some(("compute", number)) => format!("{number}-virtual"),
        _ => architecture.to_owned(),
    }
}

/// Reads an architecture as people write it: `sm_86`, `SM86`, `86`, `8.6`, `86-virtual`, `gfx1030`.
pub fn parse_architecture(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    if matches!(name.as_str(), "native" | "all" | "all-major") {
        bail!(
            "--gpu-arch {name} depends on the builder; list architectures such as sm_86,gfx1030, or leave the option out"
        );
    }
    let is_ptx = name.starts_with("compute") || name.ends_with("-virtual");
    let number = name.trim_start_matches("compute").trim_start_matches("sm").trim_start_matches('_');
    let number = number.trim_end_matches("-real").trim_end_matches("-virtual").replace('.', "");
    if !number.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(name);
    }
    Ok(format!("{}_{number}", if is_ptx { "compute" } else { "sm" }))
}
