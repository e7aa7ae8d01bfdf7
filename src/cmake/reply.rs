//! The parts of a reply of CMake's File API that gpack reads, as cmake-file-api(7) describes them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Content};
use crate::text;

const GPU_RUNTIMES: [&str; 8] = ["cuda", "amdhip64", "hip_hcc", "hsa-runtime", "OpenCL", "vulkan", "ze_loader", "EGL"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    #[serde(default)]
    pub kind: String,
    pub json_file: String,
}

#[derive(Deserialize)]
pub struct Index {
    pub objects: Vec<Reference>,
}

#[derive(Deserialize)]
pub struct CodeModel {
    pub paths: DirectoryPaths,
    pub configurations: Vec<Configuration>,
}

#[derive(Deserialize)]
pub struct Configuration {
    pub name: String,
    pub directories: Vec<Reference>,
    pub targets: Vec<Reference>,
}

#[derive(Deserialize)]
pub struct Directory {
    pub paths: DirectoryPaths,
    pub installers: Vec<Installer>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Installer {
    #[serde(rename = "type")]
    pub kind: String,
    pub destination: String,
    pub paths: Vec<InstalledPath>,
    pub is_exclude_from_all: bool,
    pub is_optional: bool,
    pub target_id: String,
    pub target_install_namelink: String,
    pub export_targets: Vec<TargetId>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum InstalledPath {
    Plain(String),
    Renamed { from: String, to: String },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Target {
    pub id: String,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub paths: DirectoryPaths,
    pub compile_groups: Vec<CompileGroup>,
    pub sources: Vec<Source>,
    pub dependencies: Vec<TargetId>,
    pub artifacts: Vec<Artifact>,
    pub link: Link,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub path: String,
    pub compile_group_index: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Link {
    pub command_fragments: Vec<Fragment>,
}

#[derive(Default, Deserialize)]
pub struct DirectoryPaths {
    pub source: String,
    pub build: String,
}

#[derive(Deserialize)]
pub struct Artifact {
    pub path: String,
}

#[derive(Deserialize)]
pub struct TargetId {
    pub id: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CompileGroup {
    pub language: String,
    pub compile_command_fragments: Vec<Fragment>,
    pub defines: Vec<Fragment>,
}

#[derive(Deserialize)]
pub struct Fragment {
    #[serde(alias = "define")]
    pub fragment: String,
    #[serde(default)]
    pub role: String,
}

pub struct Reply(pub PathBuf);

impl Reply {
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.0.join(text::base_name(name));
        serde_json::from_slice(&Content::read(&path)?.bytes).with_context(|| files::cannot("understand", &path))
    }
}

impl Installer {
    /// Each source, with the path that it is installed at.
    pub fn named(&self, prefix: &str) -> Vec<(&str, String)> {
        let destination = text::resolve(prefix, &self.destination);
        let named = self.paths.iter().map(|path| match path {
            InstalledPath::Plain(from) => (from.as_str(), text::base_name(from)),
            InstalledPath::Renamed { from, to } => (from.as_str(), to.as_str()),
        });
        named.map(|(from, name)| (from, text::resolve(&destination, name))).collect()
    }
}

impl Target {
    pub fn compiled(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter(|source| source.compile_group_index.is_some()).map(|source| source.path.as_str())
    }

    fn links(&self, name: &str) -> bool {
        self.link.command_fragments.iter().any(|linked| text::base_name(&linked.fragment).starts_with(name))
    }

    pub fn needs_gpu(&self) -> bool {
        self.compile_groups.iter().any(|group| ["CUDA", "HIP"].contains(&group.language.as_str()))
            || GPU_RUNTIMES.iter().any(|name| self.links(&format!("lib{name}")) || self.links(&format!("-l{name}")))
    }
}
