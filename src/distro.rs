//! The distributions that gpack packages for, and the CPU architectures they run on.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{embedded, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Deb,
    Rpm,
}

/// A CPU architecture, under the kernel's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cpu {
    X86_64,
    Aarch64,
    Ppc64le,
    Riscv64,
    S390x,
    Loongarch64,
}

impl Cpu {
    pub fn host() -> Result<Self> {
        Ok(match std::env::consts::ARCH {
            "x86_64" => Self::X86_64,
            "aarch64" => Self::Aarch64,
            "powerpc64" => Self::Ppc64le,
            "riscv64" => Self::Riscv64,
            "s390x" => Self::S390x,
            "loongarch64" => Self::Loongarch64,
            other => bail!("gpack does not build packages on {other}"),
        })
    }

    /// Its names for RPM, for Debian, and in a multiarch directory.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::X86_64 => ["x86_64", "amd64", "x86_64-linux-gnu"],
            Self::Aarch64 => ["aarch64", "arm64", "aarch64-linux-gnu"],
            Self::Ppc64le => ["ppc64le", "ppc64el", "powerpc64le-linux-gnu"],
            Self::Riscv64 => ["riscv64", "riscv64", "riscv64-linux-gnu"],
            Self::S390x => ["s390x", "s390x", "s390x-linux-gnu"],
            Self::Loongarch64 => ["loongarch64", "loong64", "loongarch64-linux-gnu"],
        }
    }

    pub fn rpm_name(self) -> &'static str {
        self.names()[0]
    }

    pub fn debian_name(self) -> &'static str {
        self.names()[1]
    }

    pub fn triplet(self) -> &'static str {
        self.names()[2]
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Distribution {
    format: Format,
    #[serde(default)]
    title: String,
    /// The distribution whose package names apply where this one has none of its own.
    like: Option<String>,
    /// The further `ID`s in `/etc/os-release` of the systems that it is for.
    #[serde(default)]
    hosts: Vec<String>,
    #[serde(default)]
    rpm: RpmStyle,
    /// The first is the default.
    releases: IndexMap<String, Release>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct RpmStyle {
    /// True in a spec only on this distribution.
    pub condition: String,
    /// Library packages carry the soname, and are not called `-libs`.
    pub soname_packages: bool,
    /// rpm adds the byte code of Python's modules, which `%files` has to list.
    pub compiles_python: bool,
    /// The file under `profiles/rpm/` that stands in for the distribution's macros.
    pub macros: String,
    /// The macro that names the directory of the top `CMakeLists.txt`.
    pub source_directory_macro: String,
    /// What precedes a target's name after `%cmake_build`.
    pub target_option: String,
    pub installer: String,
    /// The build directory, as a spec names it.
    pub build_directory: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Release {
    aliases: Vec<String>,
    /// The Debian suite of the clean root.
    pub root: String,
    /// A further suite of that root, used for what the first lacks.
    pub backports: Option<String>,
    /// Changelog entries are never older than this, in seconds since 1970.
    pub since: i64,
    /// The packaging's part of the version.
    pub revision: String,
    /// What follows the revision, even one that a profile gives.
    pub suffix: String,
    pub standards_version: String,
    /// Its CMake's major and minor version, if that is older than the clean root's.
    cmake: Option<(u32, u32)>,
    /// mock's name for the target, without the architecture.
    pub mock: String,
}

/// One release of one distribution, on this machine's CPU architecture.
#[derive(Clone, Debug)]
pub struct Target {
    pub distro: String,
    /// The distribution's own spelling of its name.
    pub title: String,
    pub release_name: String,
    pub format: Format,
    pub cpu: Cpu,
    pub release: Release,
    pub rpm: RpmStyle,
    like: Option<String>,
}

fn distributions() -> Result<IndexMap<String, Distribution>> {
    embedded::table("distros.yaml")
}

impl Target {
    /// Reads `NAME` or `NAME:RELEASE`.
    pub fn parse(typed: &str) -> Result<Self> {
        let typed = typed.to_lowercase();
        let (distro, wanted) = typed.split_once(':').map_or((typed.as_str(), None), |(a, b)| (a, Some(b)));
        let all = distributions()?;
        let found = all.get(distro).with_context(|| {
            let hint = text::suggestion(distro, all.keys());
            format!("unknown distribution `{distro}` (known: {}){hint}", text::list(all.keys()))
        })?;
        let is_wanted = |(name, release): &(&String, &Release)| {
            wanted.is_none_or(|wanted| *name == wanted || release.aliases.iter().any(|alias| alias == wanted))
        };
        let (release_name, release) = found.releases.iter().find(is_wanted).with_context(|| {
            format!("unknown release `{typed}`; {distro} has {}", text::list(found.releases.keys()))
        })?;
        Ok(Self {
            distro: distro.to_owned(),
            title: found.title.clone(),
            release_name: release_name.clone(),
            format: found.format,
            cpu: Cpu::host()?,
            release: release.clone(),
            rpm: found.rpm.clone(),
            like: found.like.clone(),
        })
    }

    /// The release that this machine runs, if gpack knows it.
    pub fn host() -> Option<Self> {
        let description = std::fs::read_to_string("/etc/os-release").ok()?;
        let field = |name: &str| {
            let value = description.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            value.map(|value| value.trim_matches('"'))
        };
        let id = field("ID")?;
        let all = distributions().ok()?;
        let (distro, _) = all.iter().find(|(name, found)| *name == id || found.hosts.iter().any(|host| host == id))?;
        let major = field("VERSION_ID").and_then(|version| version.split('.').next());
        let releases = [field("VERSION_CODENAME"), field("VERSION_ID"), major, id.rsplit('-').next()];
        releases.into_iter().flatten().find_map(|release| Self::parse(&format!("{distro}:{release}")).ok())
    }

    pub fn is_host(&self) -> bool {
        Self::host().is_some_and(|host| host.label() == self.label())
    }

    /// The Debian release whose clean root does this target's work.
    pub fn builder(&self) -> Result<Self> {
        Self::parse(&format!("debian:{}", self.release.root))
    }

    /// Whether the clean root is another distribution's, and only stands in for this one.
    pub fn is_foreign(&self) -> bool {
        self.distro != "debian"
    }

    pub fn has_cmake(&self, version: &str) -> bool {
        let mut parts = version.split('.').map(|part| part.parse::<u32>().unwrap_or(0));
        self.release.cmake.is_none_or(|own| own >= (parts.next().unwrap_or(0), parts.next().unwrap_or(0)))
    }

    pub fn label(&self) -> String {
        format!("{}:{}", self.distro, self.release_name)
    }

    pub fn libdir(&self) -> String {
        match self.format {
            Format::Deb => format!("/usr/lib/{}", self.cpu.triplet()),
            Format::Rpm => "/usr/lib64".to_owned(),
        }
    }

    /// The most specific entry of a table whose keys are `distro` or `distro:release`.
    pub fn pick<'a, T>(&self, table: &'a BTreeMap<String, T>) -> Option<&'a T> {
        let keys = [Some(self.label()), Some(self.distro.clone()), self.like.clone()];
        keys.iter().flatten().find_map(|key| table.get(key))
    }
}
