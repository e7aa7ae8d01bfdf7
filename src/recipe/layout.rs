//! Where libraries, headers and plugins go, and the CMake variables that put them there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use super::copies::Copies;
use super::hidden::Hidden;
use super::loaded::Loaded;
use super::resolve::check_package_name;
use super::{Define, Upstream, Value, misplaced};
use crate::cmake::fileapi::Configured;
use crate::deps::{Reached, Table};
use crate::distro::{Format, Target};
use crate::installed::{Installed, Kind, split_soname};
use crate::profile::{Mend, Profile, Sought};
use crate::python;
use crate::text;

static PLUGIN_OPTION: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(^|_)(BACKEND|PLUGIN)S?_?(INSTALL_)?(DIR|PATH)$"));

/// What the RPM distributions' `%cmake` set in different ways or not at all, and what a spec says instead.
/// Without a value, upstream's own default holds.
pub const RPM_DIRECTORIES: [(&str, Option<&str>); 10] = [
    ("CMAKE_INSTALL_DOCDIR", Some("share/doc/%{name}")),
    ("CMAKE_INSTALL_LOCALSTATEDIR", Some("%{_localstatedir}")),
    ("CMAKE_INSTALL_RUNSTATEDIR", Some("/run")),
    ("CMAKE_INSTALL_SBINDIR", Some("bin")),
    ("CMAKE_INSTALL_SYSCONFDIR", Some("%{_sysconfdir}")),
    ("INCLUDE_INSTALL_DIR", None),
    ("LIB_INSTALL_DIR", None),
    ("LIB_SUFFIX", None),
    ("SHARE_INSTALL_PREFIX", None),
    ("SYSCONF_INSTALL_DIR", None),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The distribution's library directory.
    pub libdir: String,
    name: String,
    pub private: bool,
    /// The main library's name, without `lib` and `.so`.
    pub library: String,
    /// The version in its soname; empty if it has none.
    pub abi: String,
    pub loaded: Loaded,
    pub copies: Copies,
    /// The libraries and their links that the packaging moves into `libdir`.
    pub strays: BTreeSet<String>,
    /// Other files and directories that it moves, and the directory that it moves each into.
    pub stray_trees: BTreeMap<String, String>,
    /// Where Python's modules belong, and where upstream is known to put them.
    pub site: &'static str,
    pub upstream_sites: BTreeSet<String>,
    /// The variables of [`RPM_DIRECTORIES`] that upstream's CMake files read.
    pub read_directories: Vec<&'static str>,
    pub hidden: Hidden,
    /// Upstream declares CMake's directories as paths, which makes a value without a type absolute.
    needs_types: bool,
    plugin_option: Option<String>,
    /// The cache variable whose name suggests that it takes the plugin directory.
    likely_plugin_option: Option<String>,
    plugin_directory: String,
}

/// Whether a library has the name of another project's and comes with nothing to build against, as a shim for
/// `LD_PRELOAD` does. In the library directory it would replace the real one for every program.
fn is_shim(libraries: &[(&str, Option<&str>)], installed: &[Installed], project: &str, table: &Table) -> bool {
    let is_anothers = |(name, _): &(&str, Option<&str>)| {
        let entry = table.entry_of(&Reached::unmet(Sought::Library, name).lookup);
        entry.is_some() && !project.ends_with(&name.to_lowercase())
    };
    libraries.iter().any(is_anothers) && !installed.iter().any(misplaced::is_for_building)
}

fn expected_library<'a>(profile: &'a Profile, project: &'a str) -> &'a str {
    profile.library.as_deref().unwrap_or(project.trim_start_matches("lib"))
}

impl Layout {
    /// The ABI starts as a guess, which [`Self::corrected`] checks once CMake has run.
    pub fn new(upstream: &Upstream<'_>, profile: &Profile, target: &Target, version: &str) -> Result<Self> {
        let name = upstream.name;
        let is_read = |variable: &&str| {
            let mut words = upstream.listing.arguments();
            let full = variable.replace("CMAKE_INSTALL_", "CMAKE_INSTALL_FULL_");
            words.any(|word| word.split(['{', '}']).any(|part| part == *variable || part == full))
        };
        let plugins = profile.plugins.clone().unwrap_or_default();
        let plugin_directory = plugins.directory.unwrap_or_else(|| "plugins".to_owned());
        check_package_name(&plugin_directory, "the plugin directory")?;
        Ok(Self {
            libdir: target.libdir(),
            name: name.to_owned(),
            private: profile.private.unwrap_or(false),
            library: expected_library(profile, name).to_owned(),
            abi: version.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default().to_owned(),
            loaded: Loaded::default(),
            copies: Copies::of(upstream, profile),
            strays: BTreeSet::new(),
            hidden: Hidden::default(),
            stray_trees: BTreeMap::new(),
            site: python::site(target.format),
            upstream_sites: BTreeSet::new(),
            read_directories: RPM_DIRECTORIES
                .iter()
                .map(|(variable, _)| *variable)
                .filter(|_| target.format == Format::Rpm)
                .filter(is_read)
                .collect(),
            needs_types: upstream.declared.get("CMAKE_INSTALL_LIBDIR").is_some_and(|option| option.kind == "PATH"),
            plugin_option: plugins.option,
            likely_plugin_option: upstream.declared.keys().find(|name| PLUGIN_OPTION.is_match(name)).cloned(),
            plugin_directory,
        })
    }

    /// The layout that suits the libraries which CMake is about to install.
    pub fn corrected(&self, profile: &Profile, configured: &Configured, tree: &Path) -> Result<Self> {
        let is_among_programs = |file: &Installed| file.kind == Kind::Plugin && text::parent(&file.path) == "/usr/bin";
        let is_unplaced =
            profile.may_guess() && self.plugin_option.is_none() && configured.installed.iter().any(is_among_programs);
        if let Some(option) = self.likely_plugin_option.clone().filter(|_| is_unplaced) {
            return Self { plugin_option: Some(option), ..self.clone() }.corrected(profile, configured, tree);
        }
        let may_infer = profile.may_guess() && self.plugin_option.is_none() && !self.private;
        let loaded = if may_infer { Loaded::of(configured, &self.libdir) } else { Loaded::default() };
        let is_past_mending = profile.mend.contains(&Mend::LibraryDirectory) && !self.private;
        let strays = if is_past_mending { misplaced::libraries(configured, &self.libdir) } else { BTreeSet::new() };
        let installed = Self { loaded: loaded.clone(), ..self.clone() }.arranged(&configured.installed);
        let sites = configured.installed.iter().filter_map(|file| Some(python::split(&file.path)?.0));
        let sonames =
            installed.iter().filter(|file| !python::is_module(&file.path)).filter_map(|file| match &file.kind {
                Kind::Library { soname } if !loaded.versioned.contains(soname) => Some(split_soname(soname)),
                _ => None,
            });
        let sonames: Vec<(&str, Option<&str>)> = sonames.collect();
        let expected = expected_library(profile, &self.name);
        let likeness = |name: &str| strsim::jaro_winkler(&name.to_lowercase(), &expected.to_lowercase());
        let main = sonames.iter().max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)));
        if let Some(wanted) = &profile.library {
            ensure!(
                main.is_some_and(|(name, _)| name == wanted),
                "the profile's `library` is lib{wanted}, but the build installs no shared library of that name"
            );
        }
        let (library, abi) = main.map_or((expected, None), |main| *main);
        let is_unversioned = |file: &Installed| {
            matches!(&file.kind, Kind::Library { soname } if split_soname(soname).1.is_none())
                && text::parent(&file.path) == self.libdir
        };
        let may_choose =
            profile.private.is_none() && profile.may_guess() && !self.copies.are_about_to_go(profile, configured);
        let is_shim = may_choose && is_shim(&sonames, &installed, &self.name, &Table::load(profile)?);
        let copied = self.copies.libraries(configured);
        let would_clash = installed.iter().any(is_unversioned) || !copied.is_empty();
        let private = self.private || is_shim || (may_choose && would_clash);
        // A package of the real library's name would still take its place.
        let is_copied = may_choose && copied.iter().any(|soname| split_soname(soname).0 == library);
        let library = if is_shim || is_copied { expected } else { library };
        let loaded = if private { Loaded::default() } else { loaded };
        Ok(Self {
            private,
            loaded,
            strays,
            hidden: if private { Hidden::among(&self.copies, configured, tree) } else { Hidden::default() },
            stray_trees: self.stray_trees_among(profile, &configured.installed, tree),
            upstream_sites: sites.map(str::to_owned).collect(),
            library: library.to_owned(),
            abi: abi.unwrap_or_default().to_owned(),
            ..self.clone()
        })
    }

    fn stray_trees_among(&self, profile: &Profile, installed: &[Installed], tree: &Path) -> BTreeMap<String, String> {
        if profile.may_guess() { misplaced::trees(installed, &self.name, &self.libdir, tree) } else { BTreeMap::new() }
    }

    /// Finds homes also for what no forecast has shown, such as the files that `install(CODE)` makes.
    pub fn take_in(&mut self, profile: &Profile, installed: &[Installed], tree: &Path) {
        let unmoved: Vec<Installed> =
            installed.iter().filter(|file| self.moved(&file.path).is_none()).cloned().collect();
        self.stray_trees.extend(self.stray_trees_among(profile, &unmoved, tree));
    }

    /// The project's own directory under the library directory.
    pub fn own_directory(&self) -> String {
        format!("{}/{}", self.libdir, self.name)
    }

    /// Where its shared libraries belong.
    pub fn library_directory(&self) -> String {
        if self.private { self.own_directory() } else { self.libdir.clone() }
    }

    fn plugin_tail(&self) -> String {
        format!("/{}/{}{}", self.name, self.plugin_directory, self.abi)
    }

    pub fn plugin_home(&self) -> String {
        format!("{}{}", self.libdir, self.plugin_tail())
    }

    /// The option that names the plugin directory, and that directory.
    pub fn plugins(&self) -> Option<(&str, String)> {
        Some((self.plugin_option.as_deref()?, self.plugin_home()))
    }

    pub fn sets_run_path(&self) -> bool {
        self.defines().iter().any(|define| define.name == "CMAKE_INSTALL_RPATH")
    }

    /// Whether any library or plugin lies where the loader does not look by itself.
    pub fn needs_run_paths(&self, installed: &[Installed]) -> bool {
        let is_private =
            |file: &Installed| matches!(file.kind, Kind::Library { .. }) && text::parent(&file.path) != self.libdir;
        self.sets_run_path() || self.arranged(installed).iter().any(is_private)
    }

    pub fn defines(&self) -> Vec<Define> {
        let define = |name: &str, value: Value| Define { name: name.to_owned(), value };
        let mut defines = Vec::new();
        let typed = |name: &str| if self.needs_types { format!("{name}:PATH") } else { name.to_owned() };
        if self.needs_types && !self.private {
            defines.push(define(&typed("CMAKE_INSTALL_LIBDIR"), Value::InRelativeLibdir(String::new())));
        }
        if self.private {
            defines.extend([
                define(&typed("CMAKE_INSTALL_LIBDIR"), Value::InRelativeLibdir(format!("/{}", self.name))),
                define(&typed("CMAKE_INSTALL_INCLUDEDIR"), Value::Text(format!("include/{}", self.name))),
                define("CMAKE_INSTALL_RPATH", Value::InLibdir(format!("/{}", self.name))),
            ]);
        }
        // dlopen searches the caller's run path.
        if self.loaded.loose.iter().any(|plugin| plugin.manifest.is_none() && !plugin.is_for_java()) {
            defines.push(define("CMAKE_INSTALL_RPATH", Value::InLibdir(self.plugin_tail())));
        }
        defines.extend(self.plugin_option.iter().map(|option| define(option, Value::InLibdir(self.plugin_tail()))));
        // Otherwise the length of the build's path shows in the binaries.
        defines.push(Define::text("CMAKE_BUILD_RPATH_USE_ORIGIN", "ON"));
        defines
    }
}
