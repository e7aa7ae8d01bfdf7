//! The rules that give each installed file one owner.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{PlannedFile, Role};
use crate::cmake::listing::{LISTS, dispensable};
use crate::installed::{Installed, Kind, prints_build_flags, split_soname};
use crate::pattern::Pattern;
use crate::profile::Placement;
use crate::recipe::Recipe;
use crate::recipe::loaded::LoosePlugin;
use crate::{license, python, text};

/// An environment module, or a script that does the same.
static SETS_UP_SHELL: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"^/(etc|usr/share|usr/lib)/(.*/)?(modulefiles/|(setup[-_]?env|(set)?vars)\.c?sh$)")
});

const DOCUMENTATION: &str = "documentation";

pub struct Rules<'a> {
    recipe: &'a Recipe,
    pub core: Role,
    left_out: Vec<(Pattern, &'a String)>,
    placed: Vec<(Pattern, Placement)>,
    core_plugins: Vec<Pattern>,
    /// The names of the programs.
    programs: BTreeSet<&'a str>,
    python: Role,
    installed: &'a [Installed],
    has_headers: bool,
    has_services: bool,
    /// The directories below the project's own in `/usr/share` that are CMake projects themselves.
    sources: Vec<&'a str>,
    /// The public libraries, by name and ABI.
    libraries: BTreeSet<(&'a str, &'a str)>,
}

fn backend(name: &str) -> Role {
    Role::Backend(name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

fn is_under(path: &str, directories: &[&str]) -> bool {
    directories.iter().any(|directory| text::beyond(path, directory).is_some())
}

fn is_for_developers(path: &str) -> bool {
    let has_directory = |name: &str| path.split('/').any(|part| part == name);
    is_under(
        path,
        &["/usr/include", "/usr/share/aclocal", "/usr/share/gir-1.0", "/usr/share/man/man3", "/usr/share/vala"],
    ) || [".a", ".pc", ".cmake", ".mk"].iter().any(|suffix| path.ends_with(suffix))
        || has_directory("cmake")
        || has_directory("pkgconfig")
}

/// Whether a file at the top of the source is one that the packaging installs as a document by itself.
pub fn is_about_project(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    ["readme", "news", "notice", "changelog", "changes"].contains(&stem.as_str())
}

/// Takes out the documents if they are only those, which are not worth a package.
pub fn spare_documents(recipe: &Recipe, owned: &mut BTreeMap<Role, Vec<PlannedFile>>) -> Vec<PlannedFile> {
    let is_spare = |file: &PlannedFile| {
        let name = text::base_name(&file.path);
        file.reason == DOCUMENTATION
            && text::parent(text::parent(&file.path)) == "/usr/share/doc"
            && is_about_project(name)
            && recipe.top_names.iter().any(|top| top == name)
    };
    let has_other_home = [Role::Tools, Role::Development].iter().any(|role| owned.contains_key(role));
    let spare = owned
        .extract_if(.., |role, files| has_other_home && *role == Role::Documentation && files.iter().all(is_spare));
    let reason = "the packaging installs it in the distribution's own way";
    spare.flat_map(|(_, files)| files).map(|file| PlannedFile { reason: reason.to_owned(), ..file }).collect()
}

impl<'a> Rules<'a> {
    pub fn new(recipe: &'a Recipe, installed: &'a [Installed], is_partial: bool) -> Result<Self> {
        let (profile, layout) = (&recipe.profile, &recipe.layout);
        let libraries =
            installed.iter().filter(|file| !python::is_module(&file.path)).filter_map(|file| match &file.kind {
                Kind::Library { soname } if !layout.loaded.versioned.contains(soname) => Some(split_soname(soname)),
                _ => None,
            });
        let libraries: BTreeSet<(&str, &str)> = libraries.map(|(name, abi)| (name, abi.unwrap_or_default())).collect();
        let module = python::main_module(installed.iter().map(|file| file.path.as_str()), &recipe.name);
        let mut rules = Self {
            recipe,
            core: Role::Tools,
            left_out: Pattern::all(profile.leave_out.keys())?.into_iter().zip(profile.leave_out.values()).collect(),
            placed: Pattern::all(profile.place.keys())?.into_iter().zip(profile.place.values().copied()).collect(),
            core_plugins: Pattern::all(profile.plugins.iter().flat_map(|plugins| &plugins.core))?,
            programs: installed
                .iter()
                .filter(|file| is_under(&file.path, &["/usr/bin", "/usr/sbin"]))
                .map(|file| text::base_name(&file.path))
                .collect(),
            python: Role::Python(module.unwrap_or_else(|| recipe.name.clone())),
            installed,
            has_headers: installed
                .iter()
                .any(|file| is_under(&file.path, &["/usr/include"]) || file.path.ends_with(".a")),
            has_services: installed.iter().any(|file| file.path.contains("/systemd/system/")),
            sources: installed
                .iter()
                .filter_map(|file| file.path.strip_suffix(LISTS)?.strip_suffix('/'))
                .filter(|directory| text::below(directory, "/usr/share").is_some_and(|rest| rest.contains('/')))
                .collect(),
            libraries,
        };
        // Private libraries share one package, which the main one names.
        if is_partial || (layout.private && !rules.libraries.is_empty()) {
            rules.core = Role::Library { name: layout.library.clone(), abi: layout.abi.clone() };
        } else if !rules.libraries.is_empty() {
            rules.core = rules.package_of(&layout.library, &layout.abi);
        }
        Ok(rules)
    }

    /// The package of a file, or none if it is left out, and the reason.
    pub fn owner(&self, file: &Installed) -> (Option<Role>, String) {
        let names = self.recipe.layout.names_of(&file.path);
        let is_named = |pattern: &Pattern| names.iter().any(|name| pattern.matches(name));
        if let Some((_, reason)) = self.left_out.iter().find(|(pattern, _)| is_named(pattern)) {
            return (None, text::one_line(reason));
        }
        if let Some(feature) =
            self.recipe.features.iter().find(|feature| feature.files.iter().any(|pattern| pattern.matches(&file.path)))
        {
            return (Some(Role::Backend(feature.name.clone())), format!("part of the {} backend", feature.name));
        }
        if self.recipe.only.is_some() {
            return (None, "comes from the core's source package".to_owned());
        }
        if let Some((pattern, placement)) = self.placed.iter().find(|(pattern, _)| is_named(pattern)) {
            let role = match placement {
                Placement::Library => self.core.clone(),
                Placement::Development => Role::Development,
                Placement::Tools => Role::Tools,
                Placement::Data => Role::Data,
                Placement::Documentation => Role::Documentation,
            };
            return (Some(role), format!("the profile places {} here", pattern.typed));
        }
        if self.recipe.examples.contains(&file.path) {
            return (None, "an example program".to_owned());
        }
        if self.recipe.layout.hidden.programs.contains(&file.path) {
            return (None, "a program of another project, whose copy is only here for its libraries".to_owned());
        }
        if text::below(text::parent(&file.path), "/usr/bin").and_then(dispensable).is_some() {
            return (None, "upstream's tests or examples, in a directory where no system has programs".to_owned());
        }
        if python::is_for_wheel(&file.path, &self.recipe.layout.library_directory(), self.installed) {
            return (None, "part of a Python wheel, whose other files CMake does not install".to_owned());
        }
        if python::is_module(&file.path) {
            return (Some(self.python.clone()), "part of a Python module".to_owned());
        }
        if let Some(program) = self.described_by(&file.path)
            && let (role @ (None | Some(Role::Development)), _) = self.owner(program)
        {
            return (role, "a manual page goes with its program".to_owned());
        }
        if let Some((role, reason)) = self.by_manifest(&file.path) {
            return (Some(role), reason.to_owned());
        }
        let (role, reason) = self.by_kind(file).unwrap_or_else(|| self.by_path(&file.path));
        (role, reason.to_owned())
    }

    /// The program of which a file is the manual page.
    fn described_by(&self, path: &str) -> Option<&Installed> {
        let program = text::below(path, "/usr/share/man/man1")?.trim_suffix(".gz").strip_suffix(".1")?;
        self.installed.iter().find(|file| text::below(&file.path, "/usr/bin") == Some(program))
    }

    /// A plugin that a loader finds through a manifest goes with that, in a package of their own beside a library.
    fn by_manifest(&self, path: &str) -> Option<(Role, &'static str)> {
        let layout = &self.recipe.layout;
        let is_its = |plugin: &&LoosePlugin| {
            layout.manifest_of(plugin).is_some_and(|manifest| manifest == path || layout.home_of(plugin) == path)
        };
        let name = split_soname(&layout.loaded.loose.iter().find(is_its)?.file).0;
        let own = backend(name.split_once(['-', '_']).map_or(name, |(_, rest)| rest));
        Some((if self.core.is_library() { own } else { self.core.clone() }, "a plugin and its manifest go together"))
    }

    /// The program or library that a plugin's directory is named after, or else the core.
    fn host_of(&self, plugin: &str) -> Role {
        let directory = text::base_name(text::parent(plugin));
        if directory != self.recipe.name && self.programs.contains(directory) {
            return Role::Tools;
        }
        let host = self.libraries.iter().find(|(name, _)| directory.strip_prefix("lib") == Some(name));
        host.map_or(self.core.clone(), |(name, abi)| self.package_of(name, abi))
    }

    fn by_kind(&self, file: &Installed) -> Option<(Option<Role>, &'static str)> {
        let (role, reason) = match &file.kind {
            Kind::Library { .. } if text::parent(&file.path) != self.recipe.layout.libdir => {
                (self.core.clone(), "private library")
            }
            Kind::Library { soname } if self.recipe.layout.loaded.versioned.contains(soname) => {
                let suffix = split_soname(soname).0.rsplit(['-', '_']).next().unwrap_or_default();
                let is_for_gpu = self.recipe.feature(suffix).is_some_and(|feature| feature.gpu.is_some());
                (
                    if is_for_gpu { backend(suffix) } else { self.core.clone() },
                    "declared SHARED, but loaded by the core",
                )
            }
            Kind::Library { soname } => (self.library_package(soname), "shared library"),
            Kind::PluginLink { soname } => (self.library_package(soname), "makes the library a plugin too"),
            Kind::LinkerName if !self.has_headers && text::parent(&file.path) != self.recipe.layout.libdir => {
                (self.core.clone(), "with no headers to build against, it is a name for dlopen")
            }
            Kind::LinkerName => (Role::Development, "the linker's name for a library"),
            Kind::Plugin
                if self.core_plugins.is_empty()
                    || self.core_plugins.iter().any(|pattern| pattern.matches(&file.path)) =>
            {
                (self.host_of(&file.path), "plugin that the core needs")
            }
            Kind::Plugin => {
                let name = split_soname(text::base_name(&file.path)).0;
                (backend(name.rsplit(['-', '_']).next().unwrap_or(name)), "plugin that the core works without")
            }
            Kind::Program => (Role::Tools, "program"),
            kind if self.has_headers && prints_build_flags(&file.path, kind) => {
                (Role::Development, "prints the flags for building")
            }
            _ => return None,
        };
        Some((Some(role), reason))
    }

    /// Libraries share a package when their names and ABI numbers show that they change together.
    fn library_package(&self, soname: &str) -> Role {
        let (name, abi) = split_soname(soname);
        self.package_of(name, abi.unwrap_or_default())
    }

    fn package_of(&self, name: &str, abi: &str) -> Role {
        let leads = |(other, other_abi): &&(&str, &str)| {
            *other_abi == abi && name.strip_prefix(other).is_some_and(|rest| rest.starts_with(['-', '_']))
        };
        let leader = self.libraries.iter().find(leads).map_or(name, |(leader, _)| leader);
        Role::Library { name: leader.to_owned(), abi: abi.to_owned() }
    }

    fn by_path(&self, path: &str) -> (Option<Role>, &'static str) {
        let with_programs = [
            "/usr/share/man",
            "/usr/share/applications",
            "/usr/share/bash-completion",
            "/usr/share/zsh",
            "/usr/share/icons",
            "/usr/share/metainfo",
            "/usr/libexec",
            "/usr/lib/systemd",
            "/usr/lib/udev",
            "/usr/share/perl5",
            "/usr/share/pixmaps",
            "/etc/init.d",
        ];
        let is_in_licensing = is_under(path, &["/usr/share"])
            && !is_under(path, &["/usr/share/licenses"])
            && path.contains("/licensing/");
        // In the package of a public library, they would keep two of its versions apart.
        let is_module_of_scripts =
            path.ends_with(".py") && !self.recipe.layout.private && is_under(path, &[&self.recipe.layout.libdir]);
        let (role, reason) = if path.ends_with(".la") {
            return (None, "libtool archives are not shipped");
        } else if self.has_headers
            && self.core.is_library()
            && !self.recipe.layout.private
            && SETS_UP_SHELL.is_match(path)
        {
            return (None, "it adds directories to a shell's paths, and these are searched anyway");
        } else if self.has_services && is_under(path, &["/etc/init.d", "/etc/rc.d"]) {
            return (None, "the systemd units start the services");
        } else if (is_under(path, &["/usr/share/doc", "/usr/share/licenses"]) || is_in_licensing)
            && license::is_license_file(text::base_name(path))
        {
            return (None, "the packaging installs the licences in the distribution's own way");
        } else if is_under(path, &["/usr/share/doc"])
            || (is_in_licensing && self.core.is_library())
            || (is_under(path, &["/usr/share"]) && path.split('/').any(|part| part == "examples"))
        {
            (Role::Documentation, DOCUMENTATION)
        } else if self.core == Role::Tools && self.programs.is_empty() && !self.has_headers {
            (Role::Tools, "the project has nothing to link or include")
        } else if is_for_developers(path) && (self.has_headers || self.core != Role::Tools) {
            (Role::Development, "needed to build against the project")
        } else if is_under(path, &["/usr/bin", "/usr/sbin"]) {
            (Role::Tools, "program")
        } else if self.has_headers && self.core.is_library() && is_under(path, &self.sources) {
            (Role::Development, "sources to build against the project")
        } else if !self.programs.is_empty() && (is_under(path, &with_programs) || is_module_of_scripts) {
            (Role::Tools, "belongs with the programs")
        } else if self.core == Role::Tools && self.programs.is_empty() {
            (Role::Development, "the project has nothing to run")
        } else if self.core == Role::Tools || is_under(path, &[&self.recipe.layout.libdir]) {
            (self.host_of(path), "used at run time")
        } else {
            // Two ABI versions of a library can be installed together only if they share no file.
            (Role::Data, "used at run time, under a name that does not change with the ABI")
        };
        (Some(role), reason)
    }
}
