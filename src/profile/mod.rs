//! A profile: what a person wrote about a project. The comments here are the published schema's.

mod load;

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use load::{Loaded, is_profile_file};

use crate::distro::Cpu;

/// The newest profile format that this release reads.
pub const FORMAT: u32 = 1;

/// CMake variables and their values, exactly as typed.
pub type Options = IndexMap<String, Scalar>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(extend("type" = ["string", "number", "boolean"]))]
pub struct Scalar(pub String);

/// How to package one project. Every key is optional.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Profile {
    /// The version of the profile format: 1.
    pub format: Option<u32>,
    /// A built-in profile or a profile file to start from. Maps are merged and lists are appended.
    pub extends: Option<String>,
    /// The source package's name.
    pub name: Option<String>,
    /// What the project is, in one line without a full stop.
    pub summary: Option<String>,
    /// One or more paragraphs about the project.
    pub description: Option<String>,
    /// The project's web page.
    pub homepage: Option<String>,
    /// `Name <address>` of whoever maintains the packages.
    pub maintainer: Option<String>,
    /// The SPDX expression for files that state no licence, in place of what gpack has read.
    /// `LicenseRef-NAME` stands for the terms in upstream's own licence file.
    pub license: Option<String>,
    /// The copyright holder of files that name none, such as `2026 The authors`.
    pub copyright: Option<String>,
    /// The packaging's part of the version, in place of the target's default.
    pub revision: Option<String>,
    /// The version's epoch, for replacing a package whose version sorts higher.
    pub epoch: Option<u32>,
    /// The number of the Debian bug that the first upload closes.
    pub closes: Option<u32>,
    /// The Debian section of the programs' package.
    pub section: Option<String>,
    /// Where releases come from and how they are numbered.
    pub upstream: Upstream,
    /// The main library, without `lib` and `.so`. It names the library packages.
    pub library: Option<String>,
    /// Put libraries and headers in directories of their own, since their ABI is not stable.
    pub private: Option<bool>,
    /// Let gpack guess switches and add the dependencies that configuring misses. The default is true.
    pub guess: Option<bool>,
    /// Copies of other projects inside this one.
    pub bundles: Vec<Bundle>,
    /// What a release must have for this profile to serve it.
    pub requires: Vec<Requirement>,
    /// CMake variables to set. One that upstream does not use is an error.
    pub options: Options,
    /// CMake variables to set in the releases that declare them.
    pub options_if_declared: Options,
    /// Build dependencies, by their names in gpack's table or under `define-dependencies`.
    pub dependencies: Vec<String>,
    /// Additions to gpack's table of dependencies.
    pub define_dependencies: IndexMap<String, DependencyEntry>,
    /// Where plugins go, for a project that loads its backends at run time.
    pub plugins: Option<Plugins>,
    /// Patches, applied in this order.
    pub patches: Vec<PatchEntry>,
    /// Patches for gpack to write itself. While it may guess, it adds those that the build shows the need for.
    pub mend: BTreeSet<Mend>,
    /// Small changes to the source, for which gpack writes the patches. While it may guess, it adds its own.
    pub edit: Edits,
    /// What `--with` and `--without` switch.
    pub features: IndexMap<String, Feature>,
    /// Installed files that gpack would place wrongly: a pattern, and the kind of package it belongs in.
    pub place: IndexMap<String, Placement>,
    /// Installed files to ship in no package: a pattern, and the reason.
    pub leave_out: IndexMap<String, String>,
    /// How strongly a backend asks for its GPU's driver. The default is `recommends`.
    pub driver_dependency: Option<Strength>,
    /// Rules whose findings are acceptable here: the rule, and the reason.
    pub allow: IndexMap<String, String>,
    /// Checks of the installed packages.
    pub tests: Tests,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Upstream {
    /// The URL of upstream's git repository.
    pub git: Option<String>,
    /// What precedes the number in tags that count builds. With `b`, tag `b9585` is version 0.0.9585.
    pub build_tag_prefix: Option<String>,
    /// The CMake variables that hold the parts of the version.
    pub version_variables: Vec<String>,
    /// The CMake variable that takes the build number, which upstream would ask git for.
    pub build_number_option: Option<String>,
    /// The CMake variable that takes the commit, which upstream would ask git for.
    pub commit_option: Option<String>,
    /// Files to keep out of a tarball that gpack makes: a pattern from the top of the tree, and the reason.
    pub exclude: IndexMap<String, String>,
    /// Patterns from the top of the tree, for prebuilt files that stay in such a tarball.
    pub keep: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Bundle {
    /// The bundled project's name.
    pub name: String,
    /// Where it lies in the source tree.
    pub directory: String,
    /// A profile whose options, features, plugins and patches apply to the copy.
    pub profile: Option<String>,
    /// The feature that uses the system's copy instead.
    pub replaced_by: Option<String>,
}

/// Something that a release has or lacks. All the keys given must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Condition {
    /// A CMake option or cache variable that upstream declares.
    pub option: Option<String>,
    /// A file that exists.
    pub file: Option<String>,
    /// Text in that file.
    pub contains: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Requirement {
    /// What must hold.
    pub that: Condition,
    /// What to tell the user when it does not.
    pub otherwise: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct DependencyEntry {
    /// The packages, by `DISTRO` or `DISTRO:RELEASE`. An empty list means that there are none.
    pub packages: BTreeMap<String, Vec<String>>,
    /// The names under which CMake files look for it: as a `package`, `library`, `header`, `program`, pkg-config `module`
    /// or `python-module`.
    /// A name that ends in `/` stands for every header below it, and one that ends in `*` for every name that starts so.
    pub found_as: BTreeMap<Sought, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sought {
    Package,
    Library,
    Header,
    Program,
    Module,
    PythonModule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mend {
    LibraryDirectory,
    PkgConfig,
    NativeCode,
    Werror,
    VendorPaths,
    InstallRules,
    RunPaths,
    LinkPaths,
    Prefix,
    Headers,
    Lto,
    Quotes,
    Analysers,
    SdkVariables,
    HostCompiler,
    CmakeDirectory,
    Destdir,
    IncludeDirectory,
    BuildFlags,
    Cpm,
    Python3,
    PrivateRunPath,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Edits {
    /// The `add_subdirectory` commands to take out: the directory as written, from the top of the tree, and the command
    /// to put in its place, or `""`.
    pub subdirectories: BTreeMap<String, String>,
    /// The `message(FATAL_ERROR)` commands to take out: the condition of the `if` around each, and the command to put in
    /// its place, or `""`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub checks: BTreeMap<String, String>,
    /// Names that upstream links, each with the imported target that it stands for, such as `fmt: fmt::fmt`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, String>,
    /// The names under which upstream would download projects with FetchContent, each with the distribution's CMake
    /// package, such as `json: nlohmann_json`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub downloads: BTreeMap<String, String>,
    /// The names of the packages that CPM.cmake would download, each with the command to put in its place, or `""`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub cpm_packages: BTreeMap<String, String>,
    /// The variables that upstream asks git for, and that get the release's version instead.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub from_git: BTreeSet<String>,
    /// The targets to leave out of the default build.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub targets: BTreeSet<String>,
    /// Libraries that upstream does not install, and that are static although `SHARED` or `BUILD_SHARED_LIBS` says otherwise.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub static_libraries: BTreeSet<String>,
    /// The static libraries that take in the code of others, which are not installed: the target, and those targets.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub merged: BTreeMap<String, BTreeSet<String>>,
    /// The directories with other projects' copies, which are built only as far as they are needed and not installed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub uninstalled: BTreeSet<String>,
    /// The files of a library that is copied among the sources: each header with the distribution's that takes its place,
    /// such as `GL/glew.h`, and each source with `""`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub copied_files: BTreeMap<String, String>,
    /// The headers that sources use without including them: the file, and names such as `cstdint`.
    pub includes: BTreeMap<String, BTreeSet<String>>,
    /// The flags to take out of upstream's CMake files, such as `-mavx2`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub dropped_flags: BTreeSet<String>,
    /// The flags to add to the distribution's, for `c` or `cxx`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub added_flags: BTreeMap<Language, BTreeSet<String>>,
    /// The libraries that upstream uses without linking them, such as `m`.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub linked_libraries: BTreeSet<String>,
    /// The CUDA architecture, such as 50, that takes the place of each older one in upstream's CMake files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest_cuda_architecture: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    C,
    Cxx,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Plugins {
    /// The CMake variable that takes the plugin directory.
    pub option: Option<String>,
    /// The directory's name, under the project's own in the library directory. The ABI number is appended.
    pub directory: Option<String>,
    /// The plugins that the core cannot work without.
    pub core: Vec<String>,
    /// The plugins among which one is chosen for the CPU at run time. They may use any instructions.
    pub cpu_variants: Vec<String>,
    /// A C++ program that computes on the backend that its argument names, linked like `tests.consumer`.
    /// It exits with 77 if there is no device.
    pub probe_source: Option<String>,
    /// That program's argument for the core's own backend.
    pub core_probe: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct PatchEntry {
    /// A patch file or quilt directory, relative to the profile, or the name of a patch that gpack ships.
    pub file: String,
    /// Apply it only to releases where this holds.
    pub when: Option<Condition>,
    /// Skip it in releases where this holds.
    pub unless: Option<Condition>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Feature {
    /// On without being asked for, wherever the release and the target allow.
    pub default: Option<bool>,
    /// Its name in a package's summary.
    pub title: Option<String>,
    /// What its package is for.
    pub description: Option<String>,
    /// CMake variables to set. A release that does not declare the first one lacks the feature.
    pub options: Options,
    /// CMake variables to set in the releases that declare them.
    pub options_if_declared: Options,
    /// CMake variables to set on one distribution only.
    pub distro_options: BTreeMap<String, Options>,
    /// Its build dependencies.
    pub dependencies: Vec<String>,
    /// The GPU toolchain that compiles it: `cuda` or `hip`.
    pub toolchain: Option<String>,
    /// The CPU architectures that it builds on, if not all.
    pub architectures: Vec<Cpu>,
    /// The files of its backend package. The first pattern is the plugin, which must get installed.
    pub files: Vec<String>,
    /// How to run `plugins.probe-source` on this backend.
    pub probe: Option<Probe>,
    /// The core recommends its package, instead of only suggesting it.
    pub recommended: Option<bool>,
    /// Packages that make the backend useful, by distribution. One of them is recommended.
    pub works_with: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strength {
    Depends,
    Recommends,
    Suggests,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Placement {
    Library,
    Development,
    Tools,
    Data,
    Documentation,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Tests {
    /// Run upstream's CTest suite in the package build, if it has one. By default it runs without the tests that
    /// have failed for want of something on the builder; `true` runs those too.
    pub ctest: Option<bool>,
    /// The names of CTest tests to leave out. gpack adds those that need a GPU.
    pub skip: Vec<String>,
    /// Shell commands that must succeed once the programs are installed.
    pub commands: Vec<String>,
    /// A program that must build and run against the development package.
    pub consumer: Option<Consumer>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Consumer {
    /// The name for `find_package`.
    pub cmake_package: String,
    /// The target to link.
    pub cmake_target: String,
    /// The pkg-config module.
    pub pkg_config: Option<String>,
    /// The program, in C++.
    pub source: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Probe {
    /// The backend's name, as the program knows it.
    pub argument: String,
    /// Further Debian packages to install, such as a driver.
    pub needs: Vec<String>,
    /// Environment variables to set.
    pub environment: Options,
}

impl Profile {
    pub fn may_guess(&self) -> bool {
        self.guess.unwrap_or(true)
    }
}

/// The JSON Schema of a profile, for editors.
pub fn schema() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Profile>().to_value()
}
