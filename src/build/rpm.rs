//! Builds with rpmbuild, mock and rpmlint. Without the target's own root, the spec is rehearsed in a Debian one.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::packager::{Compiled, Lint, Packager, Site, Workshop, ensure_real, find_build, owned, products};
use crate::cmake::fileapi;
use crate::distro::Target;
use crate::emit::Input;
use crate::files::{self, Content, FileSet};
use crate::packaging::Place;
use crate::plan::{PartialBuild, Plan, Role};
use crate::recipe::Recipe;
use crate::root::{Isolation, Root, Sandbox};
use crate::{embedded, process, rpm};

const RPM_TOOLS: [&str; 4] = ["debugedit", "elfutils", "pkgconf", "rpm"];
/// rpm forgets what `--load` gave it when a spec says `noarch`, but not this file in the home directory.
const MACROS: &str = ".rpmmacros";
const SOURCE_RPM: &str = ".src.rpm";

pub struct Rpm;

/// What makes the binary packages.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Host,
    Mock,
    Rehearsal,
}

fn way(site: &Site<'_>) -> Way {
    match site.order.isolation {
        _ if site.order.request.on_target => Way::Host,
        Isolation::Clean if process::is_installed("mock") => Way::Mock,
        _ => Way::Rehearsal,
    }
}

fn root(site: &Site<'_>, stages: &[Vec<String>]) -> Result<Root> {
    // The same chain as for Debian comes first, so that both formats share its roots.
    site.workshop().root(&[stages, &[owned(&RPM_TOOLS)]].concat())
}

/// rpmbuild with the sandbox's work directory as its only one.
fn rpmbuild(site: &Site<'_>, sandbox: &Sandbox, directory: &str, arguments: &[&str]) -> Result<Command> {
    let recipe = site.recipe;
    let mut command = sandbox.command(directory, &["rpmbuild"]);
    for name in ["_topdir", "_sourcedir", "_srcrpmdir", "_rpmdir"] {
        command.arg("--define").arg(format!("{name} {}", sandbox.inside("").replace('%', "%%")));
    }
    let time = recipe.time().to_string();
    for setting in [
        "_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
        &format!("_smp_build_ncpus {}", site.jobs()),
        // The same input gives the same bytes.
        "_buildhost localhost",
        "use_source_date_epoch_as_buildtime 1",
        "build_mtime_policy clamp_to_source_date_epoch",
    ] {
        command.args(["--define", setting]);
    }
    if !site.order.request.on_target {
        let macros = embedded::data(&format!("rpm/{}", recipe.target.rpm.macros))?;
        files::write(&sandbox.work.join(MACROS), &Content::plain(macros.text))?;
        // The root's packages are Debian's, of which rpm knows nothing.
        command.args(["--nodeps", "--define", "_binary_payload w3T0.zstdio"]).env("HOME", sandbox.inside(""));
        // The source RPM is for the target, and lists the dependencies of every backend.
        for feature in recipe.beyond_root().filter(|_| !arguments.contains(&"-bs")) {
            command.args(["--without", &rpm::switch(feature)]);
        }
    }
    command.args(arguments).env("SOURCE_DATE_EPOCH", time);
    Ok(command)
}

/// Puts the spec and everything that it names into a directory.
fn lay_out(site: &Site<'_>, packaging: &FileSet, directory: &Path) -> Result<()> {
    files::write_set(directory, packaging)?;
    site.recipe
        .release
        .tarballs
        .iter()
        .try_for_each(|tarball| files::copy(&tarball.path, &directory.join(&tarball.name)))
}

fn run_mock(site: &Site<'_>) -> Result<Vec<PathBuf>> {
    let (target, results) = (&site.recipe.target, site.work.join("build"));
    let configuration = format!("{}-{}", target.release.mock, target.cpu.rpm_name());
    site.context.reporter.step(&format!("Building with mock in {configuration}"));
    files::empty_dir(&results)?;
    let mut command = Command::new("mock");
    command.arg(format!("--root={configuration}")).arg(format!("--resultdir={}", results.display()));
    command.arg("--rebuild").args(products(&site.work.join("source"), &[SOURCE_RPM])?);
    let ran = process::run(command, "mock", &site.workshop().log("mock"));
    ran.with_context(|| format!("the build's own logs are in {}", results.display()))?;
    binaries(&results)
}

fn binaries(directory: &Path) -> Result<Vec<PathBuf>> {
    Ok(products(directory, &[".rpm"])?.into_iter().filter(|path| !is_source(path)).collect())
}

fn is_source(product: &Path) -> bool {
    product.to_string_lossy().ends_with(SOURCE_RPM)
}

/// Debian's rpmlint knows no licence at all.
fn lint_configuration() -> Result<String> {
    let licenses = spdx::identifiers::LICENSES.iter().map(|license| license.name);
    let exceptions = spdx::identifiers::EXCEPTIONS.iter().map(|exception| exception.name);
    let (licenses, exceptions) = (
        serde_json::to_string(&licenses.collect::<Vec<_>>())?,
        serde_json::to_string(&exceptions.collect::<Vec<_>>())?,
    );
    Ok(format!(
        "ValidLicenses = {licenses}\nValidLicenseExceptions = {exceptions}\n{}",
        embedded::data("rpm/rpmlint.toml")?.text
    ))
}

impl Packager for Rpm {
    fn place(&self, source: &str) -> Place {
        rpm::place(source)
    }

    fn version(&self, recipe: &Recipe) -> String {
        rpm::version(recipe)
    }

    fn package_name(&self, plan: &Plan, role: &Role) -> String {
        rpm::package_name(plan, role)
    }

    fn build_depends(&self, recipe: &Recipe) -> Vec<String> {
        rpm::build_depends(recipe)
    }

    fn emit(&self, input: &Input<'_>) -> Result<FileSet> {
        rpm::emit(input)
    }

    fn installer(&self, target: &Target) -> String {
        target.rpm.installer.clone()
    }

    fn survey_sandbox(&self, site: &Site<'_>) -> Result<Sandbox> {
        Ok(root(site, &site.recipe.root_stages)?.sandbox(&site.work.join("survey")))
    }

    fn configure(&self, site: &Site<'_>, sandbox: &Sandbox, more: &[String]) -> Result<Command> {
        let recipe = site.recipe.for_root();
        ensure_real(&sandbox.work.join(&recipe.name))?;
        files::write(&sandbox.work.join("survey.spec"), &Content::plain(rpm::for_survey(&recipe, more)))?;
        // Only the distribution's macros know the build directory, so the spec copies the query there.
        files::remove(&sandbox.work.join("query"))?;
        fileapi::ask(&sandbox.work.join("query"))?;
        let arguments = ["--build-in-place", "--noprep", "--noclean", "-bc", "../survey.spec"];
        rpmbuild(site, sandbox, &recipe.name, &arguments)
    }

    fn source_package(&self, site: &Site<'_>, packaging: &FileSet) -> Result<Vec<PathBuf>> {
        let sandbox = root(site, &[])?.sandbox(&site.work.join("source"));
        site.context.reporter.step("Making the source RPM");
        files::empty_dir(&sandbox.work)?;
        lay_out(site, packaging, &sandbox.work)?;
        let command = rpmbuild(site, &sandbox, "", &["-bs", &rpm::spec_name(site.recipe)])?;
        process::run(command, "making the source RPM", &site.workshop().log("source"))?;
        products(&sandbox.work, &[SOURCE_RPM])
    }

    fn compile(
        &self,
        site: &Site<'_>,
        packaging: &FileSet,
        partial: Option<&PartialBuild>,
    ) -> Result<Option<Compiled>> {
        if way(site) == Way::Mock {
            return Ok(None);
        }
        let recipe = site.recipe;
        site.ensure_rehearsable()?;
        let root = root(site, &[recipe.root_stages.as_slice(), &[recipe.root_packages()]].concat())?;
        let sandbox = site.compile_sandbox(&root)?;
        files::empty_dir(&sandbox.work)?;
        lay_out(site, packaging, &sandbox.work)?;
        site.run_compile(rpmbuild(site, &sandbox, "", &["--noclean", "-bc", &rpm::spec_name(recipe)])?)?;
        let build = files::relative(&find_build(&sandbox.work.join("BUILD"), "CMakeCache.txt")?, &sandbox.work)?;
        let staged = site.stage(&sandbox, &build, partial)?;
        Ok(Some(Compiled { root, sandbox, staged }))
    }

    fn binary_packages(
        &self,
        site: &Site<'_>,
        packaging: &FileSet,
        compiled: Option<&Compiled>,
    ) -> Result<Vec<PathBuf>> {
        let Some(Compiled { sandbox, staged, .. }) = compiled else { return run_mock(site) };
        site.context.reporter.step(if way(site) == Way::Host {
            "Making the binary RPMs"
        } else {
            "Rehearsing the binary RPMs"
        });
        files::remove(staged)?;
        files::write_set(&sandbox.work, packaging)?;
        // Without %prep the objects stay, and %build finds nothing left to do.
        let command = rpmbuild(site, sandbox, "", &["--noprep", "-bb", &rpm::spec_name(site.recipe)])?;
        process::run(command, "making the binary RPMs", &site.workshop().log("binary"))?;
        binaries(&sandbox.work)
    }

    fn linter(&self) -> &'static [&'static str] {
        &["rpmlint", "rpm", "desktop-file-utils"]
    }

    fn lint(&self, workshop: &Workshop<'_>, built: &[PathBuf]) -> Result<Lint> {
        let sandbox = workshop.lint_sandbox(self.linter(), built)?;
        let mut command = sandbox.command("", &["rpmlint"]);
        command.args(files::names(&sandbox.work)?);
        if !workshop.isolation.runs_on(workshop.target) {
            files::write(&sandbox.work.join("rpmlint.toml"), &Content::plain(lint_configuration()?))?;
            command.args(["--config", "rpmlint.toml"]);
        }
        workshop.run_linter("rpmlint", command, |line| {
            let (package, rest) = line.split_once(": ")?;
            rest.split_once(": ").map(|(severity, finding)| (severity, format!("{package}: {finding}")))
        })
    }

    fn is_for_users(&self, product: &Path) -> bool {
        let name = product.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".rpm") && !is_source(product) && !name.contains("-debuginfo") && !name.contains("-debugsource")
    }

    fn is_rehearsal(&self, site: &Site<'_>) -> bool {
        way(site) == Way::Rehearsal
    }
}
