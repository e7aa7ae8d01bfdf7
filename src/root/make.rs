//! Makes clean roots: a minimal one with mmdebstrap, and others from it by installing packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};
use walkdir::WalkDir;

use super::{CCACHE, WORK, bubblewrap, index, outdated};
use crate::archive;
use crate::cache::Context;
use crate::distro::Target;
use crate::files::{self, Content};
use crate::toolchain::Repository;
use crate::{mirror, process, text};

/// Nobody answers questions or searches manual pages in a root, and each costs time at every installation.
const SPARE_WORK: &str =
    "rm -f /etc/apt/apt.conf.d/70debconf; echo man-db man-db/auto-update boolean false | debconf-set-selections";

/// Keeps packages from starting services. Every copy of a root shares it, and with it the time when the first was made.
pub const POLICY: &str = "usr/sbin/policy-rc.d";

/// Makes `roots/NAME/root` with `fill`, unless it is there. It appears only when complete.
fn cached(
    context: Context<'_>,
    name: &str,
    title: &str,
    fill: impl FnOnce(&Path, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let root = context.entry("roots", name)?.join("root");
    if root.exists() {
        return Ok(root);
    }
    let held = context.hold("roots", name)?;
    if !root.exists() {
        context.reporter.step(title);
        let staging = files::dir_beside(&root)?;
        let unfinished = staging.path().join("root");
        files::create_dir(&unfinished)?;
        fill(&unfinished, &held.path.join("make.log"))?;
        files::rename(&unfinished, &root)?;
    }
    Ok(root)
}

pub fn base(context: Context<'_>, target: &Target) -> Result<PathBuf> {
    let target = &target.builder()?;
    let (suite, sources) = (&target.release.root, mirror::sources("deb", &target.release)?);
    let generation = String::from_utf8_lossy_owned(outdated::generation(context, target));
    let name = format!("{suite}-{}-{}{generation}", target.cpu.debian_name(), files::fingerprint(&sources));
    cached(context, &name, &format!("Making a clean Debian {suite} root (first use only)"), |root, log| {
        let mut command = mirror::mmdebstrap();
        command.args([
            "--variant=apt",
            "--format=tar",
            "--include=fakeroot",
            "--dpkgopt=force-unsafe-io",
            "--aptopt=Acquire::Languages \"none\"",
        ]);
        command
            .args(mirror::age_settings()?.iter().map(|setting| format!("--aptopt={}\"", setting.replace('=', " \""))));
        if sources.iter().any(|line| line.contains("https://")) {
            command.arg("--include=ca-certificates");
        }
        command.args([suite, "-"]).args(&sources).envs(mirror::proxy_environment()?);
        // Unpacked here, every file belongs to the user, who needs no rights to use or delete the root.
        outdated::mark_checked(&log.with_file_name("root"))?;
        process::run_piped(command, "making the clean root", log, |tar| archive::unpack_stream(tar, root).map(drop))?;
        [WORK, CCACHE].iter().try_for_each(|directory| files::create_dir(&root.join(&directory[1..])))?;
        files::write(&root.join(POLICY), &Content::script("#!/bin/sh\nexit 101\n"))?;
        ["etc/hosts", "etc/resolv.conf", "etc/hostname"].iter().try_for_each(|name| {
            files::write(
                &root.join(name),
                &Content::plain(if *name == "etc/hosts" { "127.0.0.1 localhost\n" } else { "" }),
            )
        })?;
        process::run(administer(root, SPARE_WORK, &[])?, "making the clean root", log)
    })
}

/// Copies a root. Files under `/usr` are shared, since dpkg replaces them and never writes into them.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).min_depth(1) {
        process::check_interrupt()?;
        let entry = entry?;
        let relative = entry.path().strip_prefix(from)?;
        let path = to.join(relative);
        let copied = if entry.file_type().is_dir() {
            fs::create_dir(&path)
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, &path)
        } else if relative.starts_with("usr") || relative.starts_with(&WORK[1..]) || index::is_shared(relative) {
            fs::hard_link(entry.path(), &path)
        } else {
            fs::copy(entry.path(), &path).map(drop)
        };
        copied.with_context(|| files::cannot("write", &path))?;
    }
    Ok(())
}

/// Runs a shell script that may change the root and reach the mirror. Only the archive's own code runs so.
pub fn administer(root: &Path, script: &str, arguments: &[String]) -> Result<Command> {
    let mut command = bubblewrap(root, true);
    for file in ["/etc/resolv.conf", "/etc/hosts"] {
        command.args(["--ro-bind-try", file, file]);
    }
    // fakeroot lets dpkg believe in the owners that a single user cannot give to files.
    command.args(["--chdir", "/", "--", "fakeroot", "sh", "-ec", script, "sh"]).args(arguments);
    command
        .envs([("DEBIAN_FRONTEND", "noninteractive"), ("FAKEROOTDONTTRYCHOWN", "1")])
        .envs(mirror::proxy_environment()?);
    Ok(command)
}

pub const APT: &str = "apt-get -qy --no-install-recommends -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0";

/// A root like `parent` after `change`, which gets the words for its work and a log. `key` tells it from others.
fn derived(
    context: Context<'_>,
    parent: &Path,
    title: &str,
    key: &[String],
    change: impl FnOnce(&Path, &str, &Path) -> Result<()>,
) -> Result<PathBuf> {
    let parent_name = parent.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let name = files::fingerprint([&parent_name].into_iter().chain(key));
    cached(context, &name, &format!("Adding {title} to a clean root (first use only)"), |root, log| {
        copy(parent, root)?;
        // It is as old as the root that it is a copy of.
        if outdated::is_checked(parent) {
            outdated::mark_checked(&log.with_file_name("root"))?;
        }
        change(root, &format!("adding {title} to the clean root"), log)
    })
}

pub fn extended(context: Context<'_>, parent: &Path, relations: &[String]) -> Result<PathBuf> {
    let status = String::from_utf8_lossy_owned(Content::read(&parent.join("var/lib/dpkg/status"))?.bytes);
    if relations.iter().all(|name| status.contains(&format!("Package: {name}\n"))) {
        return Ok(parent.to_owned());
    }
    let mut relations = relations.to_vec();
    relations.sort();
    relations.dedup();
    derived(context, parent, &text::list(&relations), &relations, |root, what, log| {
        index::bring(context, root, what, log)?;
        process::run(administer(root, &format!("{APT} satisfy -- \"$@\""), &relations)?, what, log)?;
        index::remove(root)
    })
}

/// A root like `root`, able to install from these repositories too. Each one's key counts for it alone.
pub fn with_repositories(context: Context<'_>, mut root: PathBuf, repositories: &[Repository]) -> Result<PathBuf> {
    for Repository { url, key } in repositories {
        let script = r#"key=/etc/apt/keyrings/$3.gpg
            /usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file "$2" "$key"
            echo "deb [signed-by=$key] $1 ./" > "/etc/apt/sources.list.d/$3.list""#;
        root = extended(context, &root, &["ca-certificates".to_owned()])?;
        let arguments = [url.clone(), key.clone(), files::fingerprint([url])];
        root = derived(context, &root, url, &arguments, |root, what, log| {
            process::run(administer(root, script, &arguments)?, what, log)
        })?;
    }
    Ok(root)
}
