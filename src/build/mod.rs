//! The way from a source to packages: survey, plan, emit, compile once, check, package, lint.

mod debian;
mod packager;
mod rpm;
mod survey;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

pub use packager::{Lint, Packager, Workshop, packager, products};
pub use survey::Survey;

use self::packager::{Compiled, Site};
use crate::cache::Context;
use crate::check::{self, Finding, Findings, Surroundings};
use crate::distro::Target;
use crate::emit::Input;
use crate::error::WorkFailed;
use crate::files::{self, FileSet};
use crate::inventory::{Inventory, PackageInfo};
use crate::license::Licensing;
use crate::maintainer::Maintainer;
use crate::plan::Plan;
use crate::project::{Named, Project};
use crate::recipe::Request;
use crate::record::{Existing, Subject};
use crate::root::Isolation;
use crate::text;

/// Everything that the command line says about one build.
#[derive(Clone, Debug)]
pub struct Order {
    pub named: Named,
    pub target: Target,
    pub request: Request,
    pub isolation: Isolation,
    pub out: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub lint: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Packaging,
    SourcePackage,
    BinaryPackages,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub source: String,
    pub version: String,
    pub target: String,
    pub out: PathBuf,
    /// What this run put into `out`.
    pub files: Vec<String>,
    pub packages: Vec<PackageInfo>,
    /// Why `packages` are not the target's, if they were built only to prove the packaging.
    pub rehearsal: Option<String>,
    pub findings: Vec<Finding>,
    pub lint: Option<Lint>,
    pub install: Option<String>,
}

impl Outcome {
    pub fn has_errors(&self) -> bool {
        check::has_errors(&self.findings) || self.lint.as_ref().is_some_and(|lint| !lint.errors.is_empty())
    }
}

/// Turns plans into the packaging of one output directory.
struct Writer<'a> {
    context: Context<'a>,
    packager: &'a dyn Packager,
    survey: &'a Survey,
    licensing: Licensing,
    maintainer: Maintainer,
    documents: Vec<String>,
    out: PathBuf,
}

impl Writer<'_> {
    /// Emits the plan, merges a maintainer's edits in, and writes the result.
    fn write(&self, plan: &Plan) -> Result<FileSet> {
        let source = plan.recipe.source_name();
        let existing = Existing::read(&self.out, &self.packager.place(&plan.recipe), &source)?;
        let input = Input {
            plan,
            licensing: &self.licensing,
            built_directories: &self.survey.built_directories(),
            documents: &self.documents,
            maintainer: &self.maintainer,
            changelog: &existing.changelog(),
        };
        let subject = Subject { source, target: plan.recipe.target.label(), allow: plan.recipe.profile.allow.clone() };
        let merged = existing.merge(&self.packager.emit(&input)?, subject)?;
        existing.write(&merged)?;
        if !merged.conflicts.is_empty() {
            let marked = text::list(merged.conflicts.keys().map(|name| self.out.join(name).display().to_string()));
            return Err(WorkFailed(format!(
                "your edits and gpack's changes touch the same lines, so your files were left as they are.\nTake what you need from {marked}, delete that, and run gpack again"
            ))
            .into());
        }
        if !merged.edited.is_empty() {
            self.context.reporter.note(&format!("kept your changes to {}", text::list(&merged.edited)));
        }
        Ok(merged.files)
    }
}

fn documents(survey: &Survey) -> Result<Vec<String>> {
    let is_document = |name: &String| {
        let stem = name.split('.').next().unwrap_or_default().to_lowercase();
        ["readme", "news", "notice", "changelog", "changes"].contains(&stem.as_str())
            && survey.tree.join(name).is_file()
    };
    Ok(files::names(&survey.tree)?.into_iter().filter(is_document).collect())
}

pub fn plan(context: Context<'_>, order: &Order) -> Result<Plan> {
    let project = Project::open(context, &order.named, &order.target)?;
    Ok(Survey::make(context, order, project)?.plan)
}

pub fn run(context: Context<'_>, order: &Order, goal: Goal) -> Result<Outcome> {
    let project = Project::open(context, &order.named, &order.target)?;
    let maintainer = Maintainer::find(&project.loaded.profile)?;
    let is_input =
        order.out.as_ref().and_then(|out| out.canonicalize().ok()).is_some_and(|out| out == project.fetched.tree);
    ensure!(!is_input, "--out is the source directory, which gpack does not change; give another directory");
    let survey = Survey::make(context, order, project)?;
    let (recipe, packager) = (&survey.plan.recipe, packager(&order.target));
    let out = order.out.clone().unwrap_or_else(|| format!("{}-{}", recipe.source_name(), order.target.distro).into());
    let mut outcome = Outcome {
        source: recipe.source_name(),
        version: packager.version(recipe),
        target: order.target.label(),
        out: out.clone(),
        findings: survey.findings()?.finish(&recipe.profile.allow)?,
        ..Outcome::default()
    };
    if outcome.has_errors() {
        return Ok(outcome);
    }

    context.reporter.step("Writing the packaging");
    let licensing = Licensing::scan(&survey.tree, &recipe.profile)?;
    if licensing.groups[0].holders.is_empty() {
        context.reporter.note("upstream's licence names no copyright holder; give `copyright` in a profile");
    }
    let writer =
        Writer { context, packager, survey: &survey, licensing, maintainer, documents: documents(&survey)?, out };
    let packaging = writer.write(&survey.plan)?;
    outcome.files.extend(packaging.keys().cloned());
    let mut products: Vec<PathBuf> = Vec::new();
    let site = Site { context, order, recipe, work: &survey.work.path };
    match goal {
        Goal::Packaging => {}
        Goal::SourcePackage => products = packager.source_package(&site, &packaging)?,
        Goal::BinaryPackages => products = build_packages(&site, &writer, packaging, &mut outcome)?,
    }
    for tarball in &recipe.release.tarballs {
        deliver(&tarball.path, &tarball.name, &mut outcome)?;
    }
    for product in products.iter().filter(|product| !packager.is_rehearsed(&site, product)) {
        deliver(product, &product.file_name().unwrap_or_default().to_string_lossy(), &mut outcome)?;
    }
    if order.lint && !products.is_empty() {
        outcome.lint = Some(packager.lint(&site.workshop(), &products)?);
    }
    Ok(outcome)
}

fn deliver(from: &Path, name: &str, outcome: &mut Outcome) -> Result<()> {
    let to = outcome.out.join(name);
    if !outcome.files.iter().any(|delivered| delivered == name) {
        files::copy(from, &to)?;
        outcome.files.push(name.to_owned());
    }
    outcome.packages.iter_mut().filter(|package| package.file == from).for_each(|package| package.file.clone_from(&to));
    Ok(())
}

/// Plans again on what was really installed, and checks that.
fn inspect_staged(site: &Site<'_>, survey: &Survey, compiled: &Compiled, findings: &mut Findings) -> Result<Plan> {
    site.context.reporter.step("Inspecting the installed files");
    let staged = Inventory::of_tree_at(&compiled.staged, &compiled.staged)?;
    let installed = [staged.installed(&survey.installed), survey.unbuilt.clone()].concat();
    let plan = Plan::make(site.recipe, &installed, survey.plan.partial.clone())?;
    let around = Surroundings {
        system_libraries: &compiled.root.libraries()?,
        plan: Some(&plan),
        build_directory: Some(&format!("{}/", compiled.sandbox.inside(""))),
    };
    check::inspect(&staged, &around, findings)?;
    check::compilation::check_plugin_directory(site.recipe, &survey.configured.compilations, &staged, findings);
    Ok(plan)
}

fn install_command(packager: &dyn Packager, plan: &Plan, outcome: &Outcome) -> String {
    let is_optional = |name: &str| {
        let mut roles = plan.packages.iter().map(|package| &package.role);
        roles.any(|role| !plan.is_installed_by_default(role) && packager.package_name(plan, role) == name)
    };
    // Without a directory, apt would take a file's name for a package's.
    let directory: PathBuf = Path::new(".").join(&outcome.out).components().collect();
    let wanted = outcome.packages.iter().filter(|package| !is_optional(&package.name));
    let paths = wanted.filter_map(|package| package.file.file_name()).map(|name| directory.join(name));
    paths.fold(packager.installer(&plan.recipe.target), |command, path| {
        format!("{command} {}", text::shell_word(&path.to_string_lossy()))
    })
}

/// Returns the source and binary packages, or nothing if the staged tree has errors.
fn build_packages(
    site: &Site<'_>,
    writer: &Writer<'_>,
    mut packaging: FileSet,
    outcome: &mut Outcome,
) -> Result<Vec<PathBuf>> {
    let (packager, survey, allowed) = (writer.packager, writer.survey, &site.recipe.profile.allow);
    let mut products = packager.source_package(site, &packaging)?;
    let compiled = packager.compile(site, &packaging, survey.plan.partial.as_ref())?;
    let mut findings = survey.findings()?;
    let plan = match &compiled {
        Some(compiled) => inspect_staged(site, survey, compiled, &mut findings)?,
        None => survey.plan.clone(),
    };
    outcome.findings = findings.clone().finish(allowed)?;
    if outcome.has_errors() {
        return Ok(Vec::new());
    }
    if !plan.packs_like(&survey.plan) {
        site.context
            .reporter
            .note("the installed files differ from CMake's forecast, so the packaging is written again");
        packaging = writer.write(&plan)?;
        products = packager.source_package(site, &packaging)?;
    }

    let binaries = packager.binary_packages(site, &packaging, compiled.as_ref())?;
    let for_users: Vec<PathBuf> = binaries.iter().filter(|path| packager.is_for_users(path)).cloned().collect();
    let built = Inventory::of_packages(&for_users)?;
    if compiled.is_none() {
        check::inspect(
            &built,
            &Surroundings { system_libraries: &Default::default(), plan: Some(&plan), build_directory: None },
            &mut findings,
        )?;
    }
    check::compare(&plan, &built, &|role| packager.package_name(&plan, role), &mut findings);
    outcome.findings = findings.finish(allowed)?;
    outcome.packages = built.packages;
    outcome.packages.sort_by_key(|built| {
        plan.packages.iter().position(|planned| packager.package_name(&plan, &planned.role) == built.name)
    });
    outcome.rehearsal = packager.rehearsal(site);
    outcome.install = outcome.rehearsal.is_none().then(|| install_command(packager, &plan, outcome));
    products.extend(binaries);
    Ok(products)
}
