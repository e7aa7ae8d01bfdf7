//! A profile resolved against one release, one target and the command line. It has no conditions left.

pub mod about;
pub mod architectures;
mod build_flags;
pub mod copies;
pub mod cpm;
mod define;
pub mod destdir;
pub mod edits;
mod examples;
mod features;
pub mod flags;
pub mod git;
mod gpu;
pub mod guess;
pub mod headers;
pub mod hidden;
pub mod install_rules;
mod layout;
mod learnt;
pub mod loaded;
pub mod mend;
pub mod misplaced;
pub mod optional;
pub mod patches;
mod resolve;
mod rewrite;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use define::{Define, Value};
pub use features::ensure_used;
pub use gpu::Gpu;
pub use guess::project_name;
pub use layout::{Layout, RPM_DIRECTORIES};

use crate::cmake::listing::Listing;
use crate::cmake::options::Declared;
use crate::distro::{Cpu, Format, Target};
use crate::patch::Patch;
use crate::pattern::Pattern;
use crate::profile::{Profile, Strength};
use crate::source::Release;
use crate::text;
use crate::toolchain::Repository;

/// What the command line asks for beyond the profile. The record keeps it for the next release.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Choices {
    pub with: Vec<String>,
    pub without: Vec<String>,
    pub only: Option<String>,
    pub gpu_architectures: Vec<String>,
    /// Take GPU toolkits from their vendors' repositories, and not from the distribution.
    pub vendor_sdk: bool,
    pub defines: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub choices: Choices,
    pub patches: Vec<PathBuf>,
    pub carried: patches::Carried,
    /// The build runs on the target itself, and not in a Debian root that stands in for it.
    pub on_target: bool,
}

#[derive(Clone, Debug)]
pub struct Dependency {
    /// The target's packages.
    pub packages: Vec<String>,
    /// Those that stand in for them in the clean root; `None` where it has nothing suitable.
    pub in_root: Option<Vec<String>>,
    /// What the build looks for, if gpack added it for that reason.
    pub sought: Option<String>,
}

/// A feature that is on.
#[derive(Clone, Debug, Default)]
pub struct Feature {
    pub name: String,
    pub title: String,
    pub description: Option<String>,
    pub defines: Vec<Define>,
    /// What holds only on the target itself, and not in a clean root that stands in for it.
    pub target_defines: Vec<Define>,
    /// What turns it off again, where upstream's default does not.
    pub off_defines: Vec<Define>,
    pub dependencies: Vec<Dependency>,
    /// Empty for all.
    pub cpus: Vec<Cpu>,
    /// The files of its package, the plugin first. Empty if it is not a backend.
    pub files: Vec<Pattern>,
    pub recommended: bool,
    pub works_with: Vec<String>,
    pub gpu: Option<Gpu>,
}

/// A bundled project that gets built.
#[derive(Clone, Debug)]
pub struct Bundled {
    pub name: String,
    pub version: Option<String>,
}

/// Another package's target that a CMake export links, although the project's `config` file does not load it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unloaded {
    pub config: String,
    pub target: String,
    pub package: String,
    pub components: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub name: String,
    pub summary: String,
    pub description: String,
    pub homepage: Option<String>,
    /// The directory of the top `CMakeLists.txt`; empty for the top of the tree.
    pub cmake_directory: String,
    /// The names at the top of the source tree.
    pub top_names: Vec<String>,
    pub profile: Profile,
    pub target: Target,
    pub release: Release,
    pub layout: Layout,
    pub options: Vec<Define>,
    /// Switches that gpack sets of its own accord, with the reasons.
    pub guessed: Vec<(Define, String)>,
    pub dependencies: Vec<Dependency>,
    pub features: Vec<Feature>,
    /// GPU backends that are off here, but may come from a source package of their own.
    pub separate_backends: Vec<String>,
    pub patches: Vec<Patch>,
    /// See [`patches::Carried::superseded`].
    pub superseded_patches: BTreeMap<String, String>,
    pub bundled: Vec<Bundled>,
    /// The one backend that this source package holds, if it holds only one.
    pub only: Option<String>,
    /// Whether there are tests for CTest to run. Known once CMake has run.
    pub has_tests: bool,
    /// The tests that a builder cannot run, having no GPU.
    pub gpu_tests: BTreeSet<String>,
    /// The tests whose programs are no part of the default build.
    pub unbuilt_tests: BTreeSet<String>,
    /// The tests that an earlier build has seen fail for want of something on the builder.
    pub unrunnable_tests: BTreeSet<String>,
    /// The target's packages that the headers and the files for build systems need.
    pub development_needs: BTreeSet<String>,
    pub unloaded: BTreeSet<Unloaded>,
    vital_switches: BTreeSet<(String, bool)>,
    /// The paths that a package of the distribution has too, each with that package.
    pub rivals: BTreeMap<String, String>,
    /// What the Python modules import from other projects, with the target's packages for each.
    pub python_needs: BTreeMap<String, (Strength, Vec<String>)>,
    /// Whether they are compiled against NumPy.
    pub uses_numpy: bool,
    /// Whether a CMake export names a program, and so cannot be loaded without it.
    pub exports_programs: bool,
    /// The variables that upstream asks git for.
    pub git_variables: BTreeSet<String>,
    /// The major version of LLVM, if upstream has refused the default.
    pub llvm: Option<&'static str>,
    /// Whether upstream has Clang compile its sources.
    pub runs_clang: bool,
    /// Whether the build may leave Python's bytecode in a directory that it installs.
    pub installs_bytecode: bool,
    pub installed_targets: BTreeSet<String>,
    /// The paths of the example programs that no package gets.
    pub examples: BTreeSet<String>,
    /// The optional dependencies that `--with` and `--without` name, and those that `--with` could add.
    pub wishes: BTreeSet<String>,
    pub unwished: BTreeSet<String>,
    pub offered: BTreeSet<String>,
    /// The root's packages in the order in which they were found to be needed, so that each root builds on the last.
    pub root_stages: Vec<Vec<String>>,
}

/// The patched release that a recipe is for.
pub struct Upstream<'a> {
    pub name: &'a str,
    pub tree: &'a Path,
    pub listing: &'a Listing,
    pub declared: &'a Declared,
    pub homepage: Option<&'a str>,
}

fn source_name(project: &str, only: Option<&str>) -> String {
    only.map_or(project.to_owned(), |backend| format!("{project}-{backend}"))
}

impl Choices {
    pub fn source_name(&self, project: &str) -> String {
        source_name(project, self.only.as_deref())
    }
}

impl Feature {
    pub fn is_backend(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn builds_on(&self, cpu: Cpu) -> bool {
        self.cpus.is_empty() || self.cpus.contains(&cpu)
    }

    /// Whether the clean root can compile it.
    pub fn builds_in_root(&self) -> bool {
        self.dependencies.iter().all(|dependency| dependency.in_root.is_some())
    }
}

impl Recipe {
    /// The variables that are set whichever features are on.
    pub fn defines(&self) -> Vec<Define> {
        let guessed = self.guessed.iter().map(|(define, _)| define);
        // CMake's languages have the toolchains' titles.
        let linking = self.profile.edit.linking_defines(self.gpus().map(|gpu| gpu.toolchain.title.as_str()));
        let linking = linking.into_iter().filter(|define| !self.is_chosen(define.variable()));
        let for_edits = linking.chain(self.default_include_directory());
        self.layout.defines().into_iter().chain(for_edits).chain(guessed.chain(&self.options).cloned()).collect()
    }

    pub fn source_name(&self) -> String {
        source_name(&self.name, self.only.as_deref())
    }

    pub fn revision(&self) -> String {
        let release = &self.target.release;
        let for_archive = self.profile.closes.filter(|_| release.suffix.is_empty()).map(|_| "1");
        format!("{}{}", self.profile.revision.as_deref().or(for_archive).unwrap_or(&release.revision), release.suffix)
    }

    pub fn feature(&self, name: &str) -> Option<&Feature> {
        self.features.iter().find(|feature| feature.name == name)
    }

    /// Whether the packaging lets its builder turn the feature off.
    pub fn is_optional(&self, feature: &Feature) -> bool {
        feature.is_backend() && self.only.is_none()
    }

    /// The features that only the target itself can compile.
    pub fn beyond_root(&self) -> impl Iterator<Item = &Feature> {
        self.features.iter().filter(|feature| !feature.builds_in_root())
    }

    /// The same recipe without the features that the clean root cannot compile and that have no switch.
    pub fn for_root(&self) -> Self {
        let mut recipe = self.clone();
        recipe.features.retain(|feature| feature.builds_in_root() || self.is_optional(feature));
        recipe
    }

    /// The non-free toolchain that puts the packages in Debian's contrib area.
    pub fn outside_main(&self) -> Option<&Gpu> {
        self.gpus().find(|gpu| gpu.sdk.non_free && !self.target.is_foreign())
    }

    pub fn gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.features.iter().filter_map(|feature| feature.gpu.as_ref())
    }

    /// The CPUs for which the whole project can be built; empty for all. Debian's builders wait for a free
    /// toolchain to reach theirs, but nobody builds contrib for them, and an RPM builder fails.
    pub fn cpus(&self) -> &[Cpu] {
        let of_project = self.features.iter().filter(|feature| feature.cpus.is_empty());
        let mut gpus = of_project.filter_map(|feature| feature.gpu.as_ref());
        gpus.find(|gpu| gpu.sdk.non_free || self.target.format == Format::Rpm).map_or(&[], |gpu| &gpu.toolchain.cpus)
    }

    /// The repositories beyond the distribution's that the build needs.
    pub fn repositories(&self) -> Vec<Repository> {
        self.gpus().filter_map(|gpu| gpu.sdk.repository.clone()).collect()
    }

    /// The packages that the clean root needs beyond the build tools.
    pub fn root_packages(&self) -> Vec<String> {
        let of_features = self
            .features
            .iter()
            .filter(|feature| feature.builds_in_root() && feature.builds_on(self.target.cpu))
            .flat_map(|feature| &feature.dependencies);
        self.dependencies
            .iter()
            .chain(of_features)
            .flat_map(|dependency| dependency.in_root.clone().unwrap_or_default())
            .collect()
    }

    /// The leading root stages whose packages are all still wanted, so that their roots serve again.
    pub fn stages_within(&self, wanted: &[String]) -> Vec<Vec<String>> {
        let holds = |stage: &&Vec<String>| stage.iter().all(|package| wanted.contains(package));
        self.root_stages.iter().take_while(holds).cloned().collect()
    }

    /// The tests that the package build leaves out, as a pattern for CTest.
    pub fn skipped_tests(&self) -> Option<String> {
        let names: BTreeSet<String> = self
            .gpu_tests
            .iter()
            .chain(&self.unbuilt_tests)
            .chain(&self.unrunnable_tests)
            .chain(&self.profile.tests.skip)
            .map(|name| regex::escape(&text::one_line(name)))
            .collect();
        (!names.is_empty()).then(|| format!("^({})$", Vec::from_iter(names).join("|")))
    }

    /// When the packaging is dated, in seconds since 1970.
    pub fn time(&self) -> i64 {
        self.release.time.max(self.target.release.since)
    }
}
