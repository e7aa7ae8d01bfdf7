//! Tells the shared objects that are loaded by name from those that are linked, where no profile does.

use std::collections::BTreeSet;

use crate::cmake::fileapi::Configured;
use crate::installed::{Installed, Kind, split_soname};
use crate::{python, text};

/// A plugin that upstream installs among the libraries, and that the packaging moves to the plugin directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoosePlugin {
    pub file: String,
    /// The ICD or layer manifest through which a loader finds it.
    pub manifest: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    pub loose: Vec<LoosePlugin>,
    /// The sonames of plugins that are declared SHARED and have a version, and so can stay where they are.
    pub versioned: BTreeSet<String>,
    /// The paths of the plugins that are declared SHARED, and are for Python or all that a project has.
    pub guests: BTreeSet<String>,
    /// The directories of the build in which upstream's tests have to find those that need no GPU.
    pub linked_in: BTreeSet<String>,
}

pub fn is_manifest(path: &str) -> bool {
    let is_listed = text::parent(path).ends_with(".d") || text::parent(path).ends_with("/vendors");
    is_listed && (path.ends_with(".json") || path.ends_with(".icd"))
}

/// The manifest whose name is the plugin's, or the only one where there is only one plugin.
fn manifest_of(plugin: &str, plugins: usize, manifests: &[&String]) -> Option<String> {
    let name = text::letters(split_soname(plugin).0);
    let is_namesake =
        |manifest: &&&String| text::letters(text::base_name(manifest).split('.').next().unwrap_or_default()) == name;
    let only = manifests.first().filter(|_| plugins == 1 && manifests.len() == 1);
    manifests.iter().find(is_namesake).or(only).map(|manifest| (*manifest).clone())
}

impl LoosePlugin {
    pub fn is_for_java(&self) -> bool {
        self.file.to_lowercase().split(['-', '_', '.']).any(|word| word == "jni")
    }
}

impl Loaded {
    pub fn of(configured: &Configured, libdir: &str) -> Self {
        let manifests: Vec<&String> =
            configured.installed.iter().map(|file| &file.path).filter(|path| is_manifest(path)).collect();
        let soname = |path: &str| {
            configured.installed.iter().find(|file| file.path == path).and_then(|file| match &file.kind {
                Kind::Library { soname } => Some(Some(soname.as_str())),
                Kind::Plugin => Some(None),
                _ => None,
            })
        };
        let public = configured.compilations.iter().filter(|made| text::parent(&made.path) == libdir);
        let public = public.filter(|made| !python::is_for_wheel(&made.path, libdir, &configured.installed));
        let public: Vec<_> = public.filter_map(|made| Some((made, soname(&made.path)?))).collect();
        let has_version = |soname: &Option<&str>| soname.is_some_and(|soname| split_soname(soname).1.is_some());
        let has_stable_library = public.iter().any(|(_, soname)| has_version(soname));
        let is_for_others = |file: &Installed| file.kind == Kind::Program || file.path.starts_with("/usr/include/");
        let has_only_guests = public.is_empty() && !configured.installed.iter().any(is_for_others);
        let is_with_host =
            |path: &str| python::is_module(path) || (has_only_guests && text::below(path, libdir).is_some());
        let guests = configured
            .compilations
            .iter()
            .filter(|made| is_with_host(&made.path) && !made.is_linked && !made.is_exported);
        let guests = guests.filter(|made| soname(&made.path).is_some_and(|soname| !has_version(&soname)));
        let mut loaded = Self { guests: guests.map(|made| made.path.clone()).collect(), ..Self::default() };
        let has_module = |library: &str| {
            let name = split_soname(text::base_name(library)).0;
            configured.installed.iter().any(|file| {
                [format!("/{name}.pc"), format!("/lib{name}.pc")].iter().any(|end| file.path.ends_with(end))
            })
        };
        for (made, soname) in
            public.iter().filter(|(made, _)| !made.is_linked && !made.is_exported && !has_module(&made.path))
        {
            let file = text::base_name(&made.path).to_owned();
            let manifest = manifest_of(&file, public.len(), &manifests);
            let is_extension_of = |library: &str| {
                split_soname(&file)
                    .0
                    .strip_prefix(split_soname(library).0)
                    .is_some_and(|rest| rest.starts_with(['-', '_']))
            };
            let has_host =
                public.iter().any(|(other, soname)| other.is_exported && soname.is_some_and(is_extension_of));
            let is_plain = text::is_plain(&file, "._+-");
            if has_version(soname) && has_host {
                loaded.versioned.extend(soname.map(str::to_owned));
            } else if !has_version(soname) && is_plain && (soname.is_none() || manifest.is_some() || has_stable_library)
            {
                loaded.loose.push(LoosePlugin { file, manifest });
            } else {
                continue;
            }
            loaded.linked_in.extend((!made.needs_gpu).then(|| made.linked_in.clone()));
        }
        loaded
    }
}

impl super::Layout {
    /// Where a loose plugin goes.
    pub fn home_of(&self, plugin: &LoosePlugin) -> String {
        let directory = if plugin.is_for_java() { format!("{}/jni", self.libdir) } else { self.plugin_home() };
        format!("{directory}/{}", plugin.file)
    }

    /// Where its manifest ends up.
    pub fn manifest_of(&self, plugin: &LoosePlugin) -> Option<String> {
        plugin.manifest.as_ref().map(|path| self.moved(path).unwrap_or_else(|| path.clone()))
    }

    /// Where a file that upstream installs ends up, if not there.
    pub fn moved(&self, path: &str) -> Option<String> {
        if let Some((_, rest)) = python::split(path) {
            return Some(format!("{}{rest}", self.site));
        }
        if self.strays.contains(path) {
            return Some(format!("{}/{}", self.libdir, text::base_name(path)));
        }
        let is_in = |(top, _): &(&String, &String)| path == *top || text::below(path, top).is_some();
        if let Some((top, home)) = self.stray_trees.iter().find(is_in) {
            return Some(format!("{home}{}", &path[top.rfind('/')?..]));
        }
        let name = text::below(path, &self.libdir)?;
        self.loaded.loose.iter().find(|plugin| plugin.file == name).map(|plugin| self.home_of(plugin))
    }

    /// A planned path, and those at which upstream may have installed that file. A profile can name it by any.
    pub fn names_of(&self, path: &str) -> Vec<String> {
        let module = path.strip_prefix(self.site).into_iter();
        let in_sites = module.flat_map(|rest| self.upstream_sites.iter().map(move |site| format!("{site}{rest}")));
        let in_trees = self.stray_trees.iter().filter_map(|(top, home)| {
            let origin = format!("{}{}", &top[..top.rfind('/')?], path.strip_prefix(home)?);
            (self.moved(&origin)? == path).then_some(origin)
        });
        in_sites.chain(in_trees).chain([path.to_owned()]).collect()
    }

    /// The forecast with the loose plugins, and the stray libraries and trees, in their places.
    pub fn arranged(&self, installed: &[Installed]) -> Vec<Installed> {
        let arranged = |file: &Installed| {
            let moved = self.moved(&file.path);
            let is_plugin =
                self.loaded.guests.contains(&file.path) || (moved.is_some() && text::parent(&file.path) == self.libdir);
            let kind = if is_plugin { Kind::Plugin } else { file.kind.clone() };
            Installed { path: moved.unwrap_or_else(|| file.path.clone()), kind }
        };
        installed.iter().map(arranged).collect()
    }
}
