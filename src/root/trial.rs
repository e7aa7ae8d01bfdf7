//! A throwaway root to install built packages in and try them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::make::{self, APT};
use super::{WORK, bubblewrap, gpu, index};
use crate::cache::Context;
use crate::distro::Target;
use crate::files;
use crate::process::{self, Captured};
use crate::toolchain::Repository;

/// What any installation changes.
const BOOKKEEPING: [&str; 7] =
    ["build", "etc/ld.so.cache", "tmp", "var/cache", "var/lib/apt", "var/lib/dpkg", "var/log"];

/// apt takes seconds to load the archive's index, and most installations need nothing from it.
const WITHOUT_ARCHIVE: &str = "--no-remove -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts=/dev/null \
                               -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=";

pub struct Trial {
    directory: TempDir,
    log: PathBuf,
}

impl Trial {
    /// A minimal root that has `tools` and knows the archive. `fill` gets the directory that programs in it start in.
    pub fn new(
        context: Context<'_>,
        target: &Target,
        repositories: &[Repository],
        tools: &[String],
        work: &Path,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Self> {
        let minimal = make::with_repositories(context, make::base(context, target)?, repositories)?;
        let trial = Self::copy_of(&make::extended(context, &minimal, tools)?, work, &work.join("logs/install.log"))?;
        fill(&trial.directory.path().join(&WORK[1..]))?;
        index::bring(context, trial.directory.path(), "reading the archive's index", &trial.log)?;
        Ok(trial)
    }

    fn copy_of(root: &Path, work: &Path, log: &Path) -> Result<Self> {
        let directory = files::dir_beside(&work.join("root"))?;
        make::copy(root, directory.path())?;
        Ok(Self { directory, log: log.to_owned() })
    }

    /// Another root in the same state, whose installations are logged under `name`.
    pub fn fork(&self, name: &str) -> Result<Self> {
        let root = self.directory.path();
        Self::copy_of(root, root.parent().unwrap_or(root), &self.log.with_file_name(format!("{name}.log")))
    }

    /// Runs a shell script that may change the root. `what` names it in the error.
    pub fn administer(&self, script: &str, arguments: &[String], what: &str) -> Result<()> {
        process::run(
            make::administer(self.directory.path(), &format!("cd {WORK}; {script}"), arguments)?,
            what,
            &self.log,
        )
    }

    fn apt(&self, command: &str, arguments: &[String], what: &str) -> Result<()> {
        let script = format!(
            r#"options="{WITHOUT_ARCHIVE}"
            {APT} $options --simulate {command} -- "$@" >/dev/null 2>&1 || options=
            {APT} $options {command} -- "$@""#
        );
        self.administer(&script, arguments, what)
    }

    /// Installs from the archive, without recommended packages.
    pub fn satisfy(&self, relations: &[String]) -> Result<()> {
        if relations.is_empty() {
            return Ok(());
        }
        self.apt("satisfy", relations, "installing dependencies")
    }

    /// Installs package files that `fill` put there.
    pub fn install(&self, names: &[String]) -> Result<()> {
        let paths: Vec<String> = names.iter().map(|name| format!("./{name}")).collect();
        self.apt("install", &paths, "installing")
    }

    pub fn purge(&self, packages: &[String]) -> Result<()> {
        self.administer("dpkg --purge -- \"$@\"", packages, "removing")
    }

    /// Runs a shell command without a network, and with nothing to write to but `/tmp`.
    pub fn run(&self, command: &str) -> Result<Captured> {
        let mut sandbox = bubblewrap(self.directory.path(), false);
        gpu::lend(&mut sandbox)?;
        sandbox.args(["--unshare-net", "--chdir", WORK, "--", "sh", "-ec", command]);
        process::capture(sandbox)
    }

    /// Every path in it, apart from the package manager's own.
    pub fn paths(&self) -> Result<BTreeSet<String>> {
        let root = self.directory.path();
        let is_content = |entry: &walkdir::DirEntry| !BOOKKEEPING.iter().any(|own| entry.path() == root.join(own));
        WalkDir::new(root)
            .into_iter()
            .filter_entry(is_content)
            .map(|entry| Ok(format!("/{}", files::relative(entry?.path(), root)?)))
            .collect()
    }
}

/// Roots with the archive's packages that tests name. Most tests name the same, and share a template.
pub struct Benches<'a> {
    make_template: &'a dyn Fn(&[String]) -> Result<Trial>,
    by_tools: BTreeMap<Vec<String>, Trial>,
}

impl<'a> Benches<'a> {
    pub fn new(make_template: &'a dyn Fn(&[String]) -> Result<Trial>) -> Self {
        Self { make_template, by_tools: BTreeMap::new() }
    }

    /// A new root with these packages, whose installations are logged under `name`.
    pub fn fresh(&mut self, tools: Vec<String>, name: &str) -> Result<Trial> {
        match self.by_tools.entry(tools) {
            Entry::Occupied(known) => known.get().fork(name),
            Entry::Vacant(new) => {
                let template = (self.make_template)(new.key())?;
                new.insert(template).fork(name)
            }
        }
    }
}
