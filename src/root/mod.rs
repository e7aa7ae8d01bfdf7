//! Where upstream's code runs: in a cached clean root without a network, or on the host.

mod ccache;
pub mod gpu;
mod index;
mod make;
mod outdated;
mod trial;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

pub use trial::{Benches, Trial};

use crate::cache::Context;
use crate::distro::{Format, Target};
use crate::files::{self, Content};
use crate::toolchain::Repository;
use crate::{process, text};

const PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin";
/// Where the work directory and the compiler cache appear in a clean root. Fixed paths keep both
/// the binaries and the cache's keys the same everywhere.
const WORK: &str = "/build";
const CCACHE: &str = "/ccache";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    Clean,
    Host,
}

impl Isolation {
    /// Whether the work is done on the target itself, and not on a system that stands in for it.
    pub fn runs_on(self, target: &Target) -> bool {
        self == Self::Host && target.is_host()
    }
}

#[derive(Clone, Debug)]
pub enum Root {
    Clean(PathBuf),
    Host,
}

/// A root with one directory that programs may write to.
#[derive(Clone)]
pub struct Sandbox {
    root: Root,
    pub work: PathBuf,
    shared: Vec<(PathBuf, &'static str)>,
    environment: Vec<(String, String)>,
}

/// Bubblewrap with a root of its own and nothing of the host's but the kernel.
fn bubblewrap(root: &Path, is_writable: bool) -> Command {
    let mut command = Command::new("bwrap");
    command.arg(if is_writable { "--bind" } else { "--ro-bind" }).arg(root).arg("/");
    command.args(["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]);
    command.args(["--die-with-parent", "--new-session"]);
    command.args(["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "localhost", "--cap-drop", "ALL"]);
    command.env_clear().envs([("PATH", PATH), ("HOME", "/tmp"), ("LC_ALL", "C.UTF-8"), ("TZ", "UTC")]);
    command
}

/// Fails unless the host has the packages. gpack does not install on the host.
fn check_host(context: Context<'_>, relations: &[String]) -> Result<()> {
    let scratch = context.scratch()?;
    let control = scratch.path().join("control");
    files::write(
        &control,
        &Content::plain(format!(
            "Source: check\nBuild-Depends: {}\n\nPackage: check\nArchitecture: any\n",
            text::list(relations)
        )),
    )?;
    let mut command = Command::new("dpkg-checkbuilddeps");
    command.arg("-I").arg(control);
    let checked = process::capture(command)?;
    let missing = checked.text.trim().rsplit("dependencies: ").next().unwrap_or_default();
    ensure!(checked.succeeded(), "this host lacks {missing}; install that with apt, or build without `--root host`");
    Ok(())
}

impl Root {
    /// A root with each list of packages added in turn. Each stage is cached, and shared by what builds on it.
    /// The first has the build tools, and so comes before any further repository.
    pub fn with(
        context: Context<'_>,
        isolation: Isolation,
        target: &Target,
        repositories: &[Repository],
        stages: &[Vec<String>],
    ) -> Result<Self> {
        if isolation.runs_on(target) && target.format == Format::Rpm {
            // rpmbuild checks the spec's own dependencies.
            return Ok(Self::Host);
        }
        if isolation == Isolation::Host {
            // ccache only saves time.
            check_host(context, &stages.concat().into_iter().filter(|name| name != "ccache").collect::<Vec<_>>())?;
            return Ok(Self::Host);
        }
        let make = || {
            let extend = |root: PathBuf, packages: &Vec<String>| make::extended(context, &root, packages);
            let tools = stages.iter().take(1).try_fold(make::base(context, target)?, extend)?;
            stages.iter().skip(1).try_fold(make::with_repositories(context, tools, repositories)?, extend)
        };
        let root = make()?;
        Ok(Self::Clean(if outdated::renew_if_outdated(context, &target.builder()?, &root)? { make()? } else { root }))
    }

    /// What tells this root from any other, as long as it cannot change.
    pub fn identity(&self) -> Option<String> {
        match self {
            Self::Clean(path) => Some(path.to_string_lossy().into_owned()),
            Self::Host => None,
        }
    }

    /// The libraries that its loader finds by itself, each with its path. Of two, the one for 64 bits counts.
    pub fn libraries(&self) -> Result<BTreeMap<String, String>> {
        let mut command = Command::new("/sbin/ldconfig");
        command.arg("-p");
        if let Self::Clean(path) = self {
            command.arg("-C").arg(path.join("etc/ld.so.cache"));
        }
        let library =
            |line: &str| Some((line.split_whitespace().next()?.to_owned(), line.split_once(" => ")?.1.to_owned()));
        // ldconfig lists that one first.
        Ok(process::capture(command)?.text.lines().rev().filter_map(library).collect())
    }

    pub fn sandbox(&self, work: &Path) -> Sandbox {
        Sandbox { root: self.clone(), work: work.to_owned(), shared: Vec::new(), environment: Vec::new() }
    }
}

impl Sandbox {
    pub fn with_variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.environment.push((name.to_owned(), value.into()));
        self
    }

    /// Lets programs write to a further directory, at `mount` in a clean root. Returns the path that they see.
    fn share(&mut self, directory: &Path, mount: &'static str) -> String {
        self.shared.push((directory.to_owned(), mount));
        if matches!(self.root, Root::Host) { directory.to_string_lossy().into_owned() } else { mount.to_owned() }
    }

    /// The path under which programs see `relative` of the work directory.
    pub fn inside(&self, relative: &str) -> String {
        let work = if matches!(self.root, Root::Host) { self.work.to_string_lossy() } else { WORK.into() };
        format!("{work}/{relative}").trim_end_matches('/').to_owned()
    }

    /// This machine's path for one that programs see.
    pub fn outside(&self, path: &str) -> PathBuf {
        match (&self.root, text::below(path, WORK)) {
            (Root::Host, _) => path.into(),
            (Root::Clean(_), Some(relative)) => self.work.join(relative),
            (Root::Clean(root), None) => root.join(path.trim_start_matches('/')),
        }
    }

    /// Links are not followed, since they would lead into this machine's own root.
    pub fn has(&self, path: &str) -> bool {
        self.outside(path).symlink_metadata().is_ok()
    }

    /// Runs `words` in `directory`, which is relative to the work directory.
    pub fn command(&self, directory: &str, words: &[&str]) -> Command {
        let mut command = match &self.root {
            Root::Clean(root) => {
                let mut command = bubblewrap(root, false);
                command.arg("--unshare-net").arg("--bind").arg(&self.work).arg(WORK);
                // CMake tries a host again for minutes, but gives up at once on a proxy that has no address.
                command.envs(["http_proxy", "https_proxy"].map(|name| (name, "http://no-network.invalid")));
                for (directory, mount) in &self.shared {
                    command.arg("--bind").arg(directory).arg(mount);
                }
                command.args(["--chdir", &self.inside(directory), "--"]);
                command
            }
            Root::Host => {
                let mut command = Command::new("env");
                command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
                // Upstream must not take a checkout that the cache lies in for its own.
                command
                    .env("HOME", &self.work)
                    .env("GIT_CEILING_DIRECTORIES", &self.work)
                    .envs([("LC_ALL", "C.UTF-8"), ("TZ", "UTC")]);
                command.current_dir(self.work.join(directory));
                command
            }
        };
        command.args(words).envs(self.environment.iter().cloned());
        command
    }
}
