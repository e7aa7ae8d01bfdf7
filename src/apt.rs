//! Reads an archive with the host's apt, but with none of its state. apt checks every signature and checksum.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use crate::cache::{self, Context, Held};
use crate::distro::Target;
use crate::files::{self, Content};
use crate::{mirror, process};

pub const INDEX_LIFETIME: Duration = Duration::from_hours(6);
/// A file for what is worked out from the indexes, which an update removes.
pub const DIGEST: &str = "catalogue";

/// The host's hooks would act on the host's own apt state. Containers turn apt's cache off, which costs seconds at each use.
const SETTINGS: &str = r#"#clear APT::Update;
Acquire::GzipIndexes "false";
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "srcpkgcache.bin";
"#;

pub struct Apt {
    state: Held,
    sources: String,
}

impl Apt {
    /// `sources` are lines of `sources.list`. Each purpose has indexes of its own.
    pub fn open(context: Context<'_>, purpose: &str, sources: &[String]) -> Result<Self> {
        let state = context.hold("archives", &format!("{purpose}-{}", files::fingerprint(sources)))?;
        Ok(Self { state, sources: sources.join("\n") + "\n" })
    }

    /// The current index of a release's binary packages, without its backports.
    pub fn of_packages(context: Context<'_>, target: &Target) -> Result<Self> {
        Self::of_packages_unless(context, target, Self::is_fresh)
    }

    /// The same as it was last read, so that it takes no network. The daily check of the roots renews it.
    pub fn of_known_packages(context: Context<'_>, target: &Target) -> Result<Self> {
        Self::of_packages_unless(context, target, |apt| apt.path("updated").exists())
    }

    fn of_packages_unless(context: Context<'_>, target: &Target, is_usable: fn(&Self) -> bool) -> Result<Self> {
        let apt = Self::open(context, "packages", &mirror::sources("deb", &target.release)?[..1])?;
        if !is_usable(&apt) {
            context.reporter.step("Reading the archive's index of packages");
            apt.update("")?;
        }
        Ok(apt)
    }

    /// The packages in a dpkg database of which the archive has newer versions.
    pub fn upgrades(&self, status: &Path) -> Result<Vec<String>> {
        let mut command = self.command();
        command.arg("-o").arg(format!("Dir::State::Status={}", status.display())).args(["--simulate", "dist-upgrade"]);
        let listed = process::capture(command)?.text;
        let upgrades = listed
            .lines()
            .filter_map(|line| line.strip_prefix("Inst ")?.split_once(" ["))
            .filter(|(name, _)| !name.contains(' '));
        Ok(upgrades.map(|(name, _)| name.to_owned()).collect())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.state.path.join(name)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("apt-get");
        command.arg("-q").arg("-c").arg(self.path("apt.conf"));
        for (option, name) in [
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "none"),
            ("Dir::State::Lists", "lists"),
            ("Dir::State::Status", "status"),
            ("Dir::Cache", "cache"),
        ] {
            command.arg("-o").arg(format!("{option}={}", self.path(name).display()));
        }
        command
    }

    pub fn is_fresh(&self) -> bool {
        cache::is_fresh(&self.path("updated"), INDEX_LIFETIME)
    }

    /// `more` are further settings for apt.
    pub fn update(&self, more: &str) -> Result<()> {
        let settings = format!("{SETTINGS}{more}");
        for (name, content) in [("apt.conf", settings.as_str()), ("sources.list", &self.sources), ("status", "")] {
            files::write(&self.path(name), &Content::plain(content))?;
        }
        ["lists/partial", "cache", "none"].iter().try_for_each(|name| files::create_dir(&self.path(name)))?;
        files::remove(&self.path(DIGEST))?;
        let mut command = self.command();
        command.arg("update");
        process::run(command, "reading the archive's index", &self.path("apt.log"))?;
        files::write(&self.path("updated"), &Content::default())
    }

    /// The indexes that have `kind` in their names.
    pub fn lists(&self, kind: &str) -> Result<Vec<PathBuf>> {
        let names = files::names(&self.path("lists"))?.into_iter();
        let names = names.filter(|name| name.contains(kind) && !name.ends_with(".diff_Index"));
        Ok(names.map(|name| self.path("lists").join(name)).collect())
    }

    /// Runs an apt-get command that downloads, in a directory that lasts as long as the result.
    pub fn download(&self, arguments: &[&str]) -> Result<TempDir> {
        let downloads = files::dir_beside(&self.path("downloads"))?;
        let mut command = self.command();
        command.args(arguments).current_dir(downloads.path());
        process::run(command, "the download", &self.path("apt.log")).map(|()| downloads)
    }
}
