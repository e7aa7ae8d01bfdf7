//! Builds with Debian's own tools: debhelper, dpkg-buildpackage and lintian.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::packager::{Compiled, Lint, Packager, Site, Workshop, ensure_real, products};
use crate::cmake::fileapi;
use crate::debian::{self, control};
use crate::distro::{Cpu, Target};
use crate::emit::Input;
use crate::files::{self, Content, FileSet};
use crate::packaging::Place;
use crate::plan::{PartialBuild, Plan, Role};
use crate::recipe::Recipe;
use crate::root::Sandbox;
use crate::{process, text};

/// Debug data takes longer to compress at dpkg's level than all else takes to package, and is never uploaded from here.
const QUICK_DPKG_DEB: &str = r#"#!/bin/sh
case "$*" in *--build*/dbgsym-root*) set -- -z1 "$@" ;; esac
PATH=${PATH#*:} exec dpkg-deb "$@"
"#;

pub struct Debian;

fn build_directory(recipe: &Recipe) -> String {
    format!("obj-{}", recipe.target.cpu.triplet())
}

/// One relation without its restrictions, if it applies to a build for `cpu` with no build profile.
fn unrestricted(relation: &str, cpu: Cpu) -> Option<String> {
    let inside =
        |open: char, close: char| relation.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0));
    let names_cpu =
        |word: &str| [cpu.debian_name(), "any", "linux-any", &format!("any-{}", cpu.debian_name())].contains(&word);
    let suits_cpu =
        |list: &str| list.contains('!') != list.split_whitespace().any(|word| names_cpu(word.trim_start_matches('!')));
    let formulas: Vec<&str> = relation.rsplit(')').next()?.split('<').skip(1).collect();
    let suits_profiles = formulas.is_empty()
        || formulas.iter().any(|formula| formula.split_whitespace().all(|word| word.starts_with('!')));
    let end = relation.find(')').map(|close| close + 1).or(relation.find(['[', '<'])).unwrap_or(relation.len());
    (suits_profiles && inside('[', ']').all(suits_cpu)).then(|| text::one_line(&relation[..end]))
}

/// The build profiles that turn off what only the target can compile.
fn profiles_beyond_root(recipe: &Recipe) -> Vec<String> {
    recipe.beyond_root().map(|feature| debian::build_profile(recipe, &feature.name)).collect()
}

/// What the control file asks for beyond the build tools, a maintainer's additions included.
fn declared_packages(packaging: &FileSet, recipe: &Recipe) -> Result<Vec<String>> {
    let switched_off: Vec<String> = profiles_beyond_root(recipe).iter().map(|name| format!("<!{name}>")).collect();
    let cpu = recipe.target.cpu;
    let control = String::from_utf8_lossy(
        &packaging.get("debian/control").context("debian/control is missing; restore it")?.bytes,
    )
    .into_owned();
    let paragraphs =
        debcontrol::parse_str(&control).map_err(|error| anyhow::anyhow!("debian/control is not valid: {error}"))?;
    let fields = paragraphs
        .iter()
        .take(1)
        .flat_map(|source| &source.fields)
        .filter(|field| field.name.to_lowercase().starts_with("build-depends"));
    let applying = |relation: &str| {
        relation.split('|').filter_map(|alternative| unrestricted(alternative, cpu)).collect::<Vec<_>>().join(" | ")
    };
    let relations = fields.flat_map(|field| field.value.split(','));
    let relations = relations.filter(|relation| !switched_off.iter().any(|off| relation.contains(off))).map(applying);
    Ok(relations
        .filter(|relation| !relation.is_empty() && !control::BUILD_TOOLS.contains(&relation.as_str()))
        .collect())
}

/// Gives dpkg the target's build flags, and turns off the backends that only the target can compile.
fn as_target(site: &Site<'_>, sandbox: Sandbox) -> Result<Sandbox> {
    if !site.is_stand_in() {
        return Ok(sandbox);
    }
    let (recipe, target) = (site.recipe, &site.recipe.target);
    let origins = sandbox.work.join("origins");
    files::write(&origins.join("debian"), &Content::plain("Vendor: Debian\n"))?;
    files::write(
        &origins.join(&target.distro),
        &Content::plain(format!("Vendor: {}\nParent: Debian\n", target.title)),
    )?;
    let directory = sandbox.inside("origins");
    Ok(sandbox
        .with_variable("DPKG_ORIGINS_DIR", directory)
        .with_variable("DEB_VENDOR", &target.title)
        .with_variable("DEB_BUILD_PROFILES", profiles_beyond_root(recipe).join(" ")))
}

fn replace_packaging(tree: &Path, packaging: &FileSet) -> Result<()> {
    ensure_real(tree)?;
    files::remove(&tree.join("debian"))?;
    files::write_set(tree, packaging)
}

impl Packager for Debian {
    fn place(&self, _: &str) -> Place {
        debian::place()
    }

    fn version(&self, recipe: &Recipe) -> String {
        debian::version(recipe)
    }

    fn package_name(&self, plan: &Plan, role: &Role) -> String {
        debian::package_name(plan, role)
    }

    fn build_depends(&self, recipe: &Recipe) -> Vec<String> {
        control::build_depends(recipe)
    }

    fn emit(&self, input: &Input<'_>) -> Result<FileSet> {
        debian::emit(input)
    }

    fn installer(&self, _: &Target) -> String {
        "sudo apt install".to_owned()
    }

    fn survey_sandbox(&self, site: &Site<'_>) -> Result<Sandbox> {
        as_target(site, site.workshop().root(&site.recipe.root_stages)?.sandbox(&site.work.join("survey")))
    }

    fn configure(&self, site: &Site<'_>, sandbox: &Sandbox, more: &[String]) -> Result<Command> {
        let recipe = &site.recipe.for_root();
        let tree = sandbox.work.join(&recipe.name);
        replace_packaging(&tree, &debian::for_survey(recipe, more))?;
        let build = tree.join(build_directory(recipe));
        ensure_real(&build)?;
        fileapi::ask(&build)?;
        // Without its variables, make would start dpkg-architecture once for each of them.
        Ok(sandbox.command(&recipe.name, &["dpkg-architecture", "--command", "make", "-f", "debian/rules", "survey"]))
    }

    fn source_package(&self, site: &Site<'_>, packaging: &FileSet) -> Result<Vec<PathBuf>> {
        let (recipe, workshop) = (site.recipe, site.workshop());
        let sandbox = workshop.root(&[])?.sandbox(&site.work.join("source"));
        site.context.reporter.step("Making the source package");
        files::empty_dir(&sandbox.work)?;
        for tarball in &recipe.release.tarballs {
            files::copy(&tarball.path, &sandbox.work.join(&tarball.name))?;
        }
        let name = format!("{}-{}", recipe.source_name(), recipe.release.tarball_version());
        let tree = sandbox.work.join(&name);
        recipe.release.unpack(&tree)?;
        replace_packaging(&tree, packaging)?;
        let command = sandbox.command(
            &name,
            &["dpkg-buildpackage", "--build=source", "-sa", "--no-sign", "--no-pre-clean", "--no-check-builddeps"],
        );
        process::run(command, "making the source package", &workshop.log("source"))?;
        files::remove(&tree)?;
        products(&sandbox.work, &[""])
    }

    fn compile(
        &self,
        site: &Site<'_>,
        packaging: &FileSet,
        partial: Option<&PartialBuild>,
    ) -> Result<Option<Compiled>> {
        let (recipe, workshop) = (site.recipe, site.workshop());
        site.ensure_rehearsable()?;
        let declared = declared_packages(packaging, recipe)?;
        let root = workshop.root(&[recipe.stages_within(&declared), vec![declared]].concat())?;
        let sandbox =
            site.compile_sandbox(&root)?.with_variable("DEB_BUILD_OPTIONS", format!("parallel={}", site.jobs()));
        let tree = sandbox.work.join(&recipe.name);
        let (objects, kept, key_file) =
            (tree.join(build_directory(recipe)), site.work.join("objects"), site.work.join("objects.key"));

        // Objects are used again only if nothing that went into them has changed. ccache serves the rest.
        let mut inputs: Vec<Vec<u8>> = vec![root.identity().unwrap_or_default().into()];
        for tarball in &recipe.release.tarballs {
            inputs.push(files::sha256(&tarball.path)?.into());
        }
        let reaches_compiler =
            |name: &str| ["debian/rules", "debian/changelog"].contains(&name) || name.starts_with("debian/patches/");
        inputs.extend(
            packaging.iter().filter(|(name, _)| reaches_compiler(name)).map(|(_, content)| content.bytes.clone()),
        );
        let key = Content::plain(files::fingerprint(inputs));
        files::remove(&kept)?;
        if root.identity().is_some()
            && Content::read(&key_file).is_ok_and(|last| last == key)
            && !tree.is_symlink()
            && objects.is_dir()
        {
            files::rename(&objects, &kept)?;
        }
        files::remove(&key_file)?;
        files::empty_dir(&sandbox.work)?;
        let sandbox = as_target(site, sandbox)?;

        // From the source package, so that what is tested is what gets uploaded.
        let dsc = products(&site.work.join("source"), &[".dsc"])?.pop().context("dpkg-buildpackage made no .dsc")?;
        let extract =
            ["dpkg-source", "--no-copy", "-x", &files::relative(&dsc, site.work)?, &format!("build/{}", recipe.name)];
        process::run(
            root.sandbox(site.work).command("", &extract),
            "unpacking the source package",
            &workshop.log("unpack"),
        )?;
        if kept.exists() {
            files::rename(&kept, &objects)?;
        }
        site.run_compile(sandbox.command(&recipe.name, &["dpkg-buildpackage", "--rules-target=build"]))?;
        files::write(&key_file, &key)?;
        let staged = site.stage(&sandbox, &format!("{}/{}", recipe.name, build_directory(recipe)), partial)?;
        Ok(Some(Compiled { root, sandbox, staged }))
    }

    fn binary_packages(
        &self,
        site: &Site<'_>,
        packaging: &FileSet,
        compiled: Option<&Compiled>,
    ) -> Result<Vec<PathBuf>> {
        let compiled = compiled.context("nothing has been compiled")?;
        site.context.reporter.step("Making the binary packages");
        let (sandbox, name) = (&compiled.sandbox, &site.recipe.name);
        files::remove(&compiled.staged)?;
        let tree = sandbox.work.join(name);
        replace_packaging(&tree, packaging)?;
        // dh skips the build for the packages that its stamp lists.
        let control = String::from_utf8_lossy(&packaging["debian/control"].bytes).into_owned();
        let built: String = control
            .lines()
            .filter_map(|line| line.strip_prefix("Package:"))
            .map(|package| format!("{}\n", package.trim()))
            .collect();
        files::write(&tree.join("debian/debhelper-build-stamp"), &Content::plain(built))?;
        files::empty_dir(&sandbox.work.join(".quick"))?;
        files::write(&sandbox.work.join(".quick/dpkg-deb"), &Content::script(QUICK_DPKG_DEB))?;
        let script = r#"PATH=$1:$PATH exec dpkg-buildpackage --build=binary --no-sign --no-pre-clean"#;
        let command = sandbox.command(name, &["sh", "-c", script, "sh", &sandbox.inside(".quick")]);
        process::run(command, "making the binary packages", &site.workshop().log("binary"))?;
        products(&sandbox.work, &[".deb", ".ddeb", ".buildinfo", ".changes"])
    }

    fn linter(&self) -> &'static [&'static str] {
        &["lintian"]
    }

    fn lint(&self, workshop: &Workshop<'_>, built: &[PathBuf]) -> Result<Lint> {
        let sandbox = workshop.lint_sandbox(self.linter(), built)?;
        let changes = files::names(&sandbox.work)?.into_iter().filter(|name| name.ends_with(".changes"));
        // lintian reads --include-dir only at the start of its arguments.
        files::create_dir(&sandbox.work.join("lintian"))?;
        let mut command = sandbox.command(
            "",
            &["lintian", "--include-dir", "lintian", "--no-cfg", "--allow-root", "--tag-display-limit", "0"],
        );
        if workshop.target.is_foreign() {
            // lintian knows only the series that came out before it did.
            let target = workshop.target;
            let series = format!("lintian/vendors/{}/main/data/changes-file/known-dists", target.distro);
            files::write(&sandbox.work.join(series), &Content::plain(format!("{}\n", target.release_name)))?;
            command.args(["--profile", &target.distro]);
        }
        command.args(changes);
        workshop.run_linter("lintian", command, |line| {
            line.split_once(": ").map(|(severity, tag)| (severity, tag.to_owned()))
        })
    }

    fn is_for_users(&self, product: &Path) -> bool {
        let name = product.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".deb") && !name.contains("-dbgsym_")
    }

    fn is_rehearsal(&self, site: &Site<'_>) -> bool {
        site.is_stand_in()
    }
}
