//! Asks a configured build what it will install and how it compiles, through CMake's File API.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Content};
use crate::installed::{Installed, Kind};
use crate::text;

const API: &str = ".cmake/api/v1";

/// What a configured build says about itself.
#[derive(Debug, Default)]
pub struct Configured {
    pub installed: Vec<Installed>,
    pub compilations: Vec<Compilation>,
    pub cache: BTreeMap<String, String>,
    /// The source directories that are part of the build, relative to the top.
    pub directories: Vec<String>,
    pub has_tests: bool,
}

/// How one installed file is made.
#[derive(Debug)]
pub struct Compilation {
    pub path: String,
    pub target: String,
    /// The subdirectory of the build that installs it, and the one in which it is linked.
    pub installed_from: String,
    pub linked_in: String,
    /// The flags of all its sources.
    pub flags: BTreeSet<String>,
    /// The flags of any of its sources, those of the static libraries in it included.
    pub occasional_flags: BTreeSet<String>,
    pub defines: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    #[serde(default)]
    kind: String,
    json_file: String,
}

#[derive(Deserialize)]
struct Index {
    objects: Vec<Reference>,
}

#[derive(Deserialize)]
struct Cache {
    entries: Vec<CacheEntry>,
}

#[derive(Deserialize)]
struct CacheEntry {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct CodeModel {
    configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
struct Configuration {
    directories: Vec<Reference>,
    targets: Vec<Reference>,
}

#[derive(Deserialize)]
struct Directory {
    paths: DirectoryPaths,
    installers: Vec<Installer>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Installer {
    #[serde(rename = "type")]
    kind: String,
    destination: String,
    paths: Vec<InstalledPath>,
    is_exclude_from_all: bool,
    target_id: String,
    target_install_namelink: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum InstalledPath {
    Plain(String),
    Renamed { to: String },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Target {
    id: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    compile_groups: Vec<CompileGroup>,
    dependencies: Vec<TargetId>,
    artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
struct DirectoryPaths {
    source: String,
    build: String,
}

#[derive(Deserialize)]
struct Artifact {
    path: String,
}

#[derive(Deserialize)]
struct TargetId {
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CompileGroup {
    compile_command_fragments: Vec<Fragment>,
    defines: Vec<Fragment>,
}

#[derive(Deserialize)]
struct Fragment {
    #[serde(alias = "define")]
    fragment: String,
}

struct Reply(PathBuf);

impl Reply {
    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.0.join(text::base_name(name));
        serde_json::from_slice(&Content::read(&path)?.bytes).with_context(|| files::cannot("understand", &path))
    }
}

/// Makes the next configure of `build` answer.
pub fn ask(build: &Path) -> Result<()> {
    ["codemodel-v2", "cache-v2"]
        .iter()
        .try_for_each(|query| files::write(&build.join(API).join("query").join(query), &Content::default()))
}

pub fn read(build: &Path) -> Result<Configured> {
    let reply = Reply(build.join(API).join("reply"));
    let newest = files::names(&reply.0)?.into_iter().rfind(|name| name.starts_with("index-"));
    let index: Index = reply.read(&newest.context("CMake left no File API reply")?)?;
    let object = |kind: &str| {
        let found = index.objects.iter().find(|object| object.kind == kind);
        found.map(|object| object.json_file.as_str()).with_context(|| format!("CMake's reply has no {kind}"))
    };
    let cache: Cache = reply.read(object("cache")?)?;
    let model: CodeModel = reply.read(object("codemodel")?)?;
    let configuration = model.configurations.first().context("CMake's reply has no configuration")?;
    let mut targets = BTreeMap::new();
    for reference in &configuration.targets {
        let target: Target = reply.read(&reference.json_file)?;
        targets.insert(target.id.clone(), target);
    }
    let mut configured = Configured {
        cache: cache.entries.into_iter().map(|entry| (entry.name, entry.value)).collect(),
        has_tests: build.join("CTestTestfile.cmake").exists(),
        ..Configured::default()
    };
    let prefix = configured.cache.get("CMAKE_INSTALL_PREFIX").cloned().unwrap_or_default();
    for reference in &configuration.directories {
        let directory: Directory = reply.read(&reference.json_file)?;
        for installer in directory.installers.iter().filter(|installer| !installer.is_exclude_from_all) {
            let target = targets.get(&installer.target_id);
            let installed = predict(installer, target, &prefix);
            if let (Some(target), Some(first)) =
                (target, installed.first().filter(|first| first.kind != Kind::LinkerName))
            {
                configured.compilations.push(compilation(&first.path, &directory.paths.build, target, &targets));
            }
            configured.installed.extend(installed);
        }
        configured.directories.push(directory.paths.source);
    }
    configured.installed.sort();
    configured.installed.dedup_by(|a, b| a.path == b.path);
    Ok(configured)
}

fn predict(installer: &Installer, target: Option<&Target>, prefix: &str) -> Vec<Installed> {
    let destination = text::resolve(prefix, &installer.destination);
    let names = installer.paths.iter().map(|path| match path {
        InstalledPath::Plain(source) => text::base_name(source),
        InstalledPath::Renamed { to } => to,
    });
    let names: Vec<&str> = names.collect();
    let kind = match (installer.kind.as_str(), target.map(|target| target.kind.as_str())) {
        ("directory", _) => Kind::Directory,
        ("target", _) if installer.target_install_namelink == "only" => Kind::LinkerName,
        ("target", Some("EXECUTABLE")) => Kind::Program,
        ("target", Some("MODULE_LIBRARY")) => Kind::Plugin,
        // The reply has no soname, but lists the real file first and the link under the soname after it.
        ("target", Some("SHARED_LIBRARY")) => {
            Kind::Library { soname: names.last().copied().unwrap_or_default().to_owned() }
        }
        ("target", _) => Kind::Compiled,
        _ => Kind::Other,
    };
    names.iter().map(|name| Installed { path: text::resolve(&destination, name), kind: kind.clone() }).collect()
}

fn compilation(path: &str, installed_from: &str, target: &Target, targets: &BTreeMap<String, Target>) -> Compilation {
    let flags = |group: &CompileGroup| -> BTreeSet<String> {
        let fragments = group.compile_command_fragments.iter();
        fragments.flat_map(|fragment| fragment.fragment.split_whitespace()).map(str::to_owned).collect()
    };
    let parts = target.dependencies.iter().filter_map(|dependency| targets.get(&dependency.id));
    let parts = parts.filter(|other| matches!(other.kind.as_str(), "STATIC_LIBRARY" | "OBJECT_LIBRARY"));
    let groups: Vec<&CompileGroup> = parts.chain([target]).flat_map(|target| &target.compile_groups).collect();
    Compilation {
        path: path.to_owned(),
        target: target.name.clone(),
        installed_from: installed_from.to_owned(),
        linked_in: target.artifacts.first().map(|artifact| text::parent(&artifact.path)).unwrap_or_default().to_owned(),
        flags: target.compile_groups.iter().map(flags).reduce(|a, b| &a & &b).unwrap_or_default(),
        occasional_flags: groups.iter().copied().flat_map(flags).collect(),
        defines: groups.iter().flat_map(|group| &group.defines).map(|define| define.fragment.clone()).collect(),
    }
}
