//! The way from a source to packages: survey, plan, emit, compile once, check, package, lint.

mod configure;
mod debian;
mod development;
mod exports;
mod learn;
mod opened;
mod outcome;
mod packager;
mod probes;
mod rivals;
mod rpm;
mod staged;
mod survey;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use outcome::Outcome;
pub use packager::{Lint, Packager, Workshop, packager, products};
pub use survey::Survey;
pub use writer::{Destination, Writer};

use self::packager::{Failed, Site};
use crate::cache::Context;
use crate::check::abi::Abi;
use crate::check::{self, Surroundings};
use crate::distro::Target;
use crate::files::{self, FileSet};
use crate::inventory::Inventory;
use crate::maintainer::Maintainer;
use crate::plan::Plan;
use crate::project::{Named, Project};
use crate::recipe::Request;
use crate::root::Isolation;
use crate::{text, transaction};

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

/// The files that the distribution's tools have made.
#[derive(Default)]
struct Products {
    source: Vec<PathBuf>,
    binary: Vec<PathBuf>,
}

pub fn survey(context: Context<'_>, order: &Order) -> Result<Survey> {
    Survey::make(context, order, Project::open(context, &order.named, &order.target)?)
}

/// Builds for several targets, each in a folder of its own. All take their source from where the first does.
pub fn run_matrix(context: Context<'_>, orders: &[Order], goal: Goal) -> Result<Vec<Outcome>> {
    let Some(first) = orders.first() else { return Ok(Vec::new()) };
    let name = first.request.choices.source_name(&Project::open(context, &first.named, &first.target)?.name()?);
    let out = first.out.clone().unwrap_or_else(|| format!("{name}-packages").into());
    let run_all = |goal: Goal| {
        let run_one = |order: &Order| {
            context.reporter.step(&format!("Packaging for {}", order.target.label()));
            let order = Order { out: Some(out.join(order.target.label().replace(':', "-"))), ..order.clone() };
            run_project(context, &order, &first.target, goal)
        };
        orders.iter().map(run_one).collect::<Result<Vec<_>>>()
    };
    // What one target refuses must not come to light after hours of compiling for another.
    if goal == Goal::BinaryPackages {
        run_all(Goal::Packaging)?;
    }
    run_all(goal)
}

pub fn run(context: Context<'_>, order: &Order, goal: Goal) -> Result<Outcome> {
    run_project(context, order, &order.target, goal)
}

/// Builds, and builds again while a failed compile shows something that gpack can mend.
/// `origin` is the target whose archive an `apt:` source comes from.
fn run_project(context: Context<'_>, order: &Order, origin: &Target, goal: Goal) -> Result<Outcome> {
    let mut order = order.clone();
    loop {
        let error = match run_once(context, &order, Project::open(context, &order.named, origin)?, goal) {
            Err(error) => error,
            done => return done,
        };
        let Some(Failed { lessons, news }) = error.downcast_ref::<Failed>() else { return Err(error) };
        news.iter().for_each(|lesson| context.reporter.note(lesson));
        order.request.carried.lessons = lessons.clone();
    }
}

fn run_once(context: Context<'_>, order: &Order, project: Project, goal: Goal) -> Result<Outcome> {
    let maintainer = Maintainer::find(&project.loaded.profile)?;
    let is_input =
        order.out.as_ref().and_then(|out| out.canonicalize().ok()).is_some_and(|out| out == project.fetched.tree);
    ensure!(!is_input, "--out is the source directory, which gpack does not change; give another directory");
    let source = order.request.choices.source_name(&project.name()?);
    let out = order.out.clone().unwrap_or_else(|| format!("{source}-{}", order.target.distro).into());
    transaction::recover(&out)?;
    let destination = Destination::open(&out, &order.target, &source)?;
    let mut carried = destination.carried();
    carried.lessons.absorb(&order.request.carried.lessons);
    let order = &Order { request: Request { carried, ..order.request.clone() }, ..order.clone() };
    let survey = Survey::make(context, order, project)?;
    let (recipe, packager) = (&survey.plan.recipe, packager(&order.target));
    let mut outcome = Outcome {
        source: recipe.source_name(),
        version: packager.version(recipe),
        target: order.target.label(),
        out,
        findings: survey.findings()?.finish(&recipe.profile.allow)?,
        ..Outcome::default()
    };
    if outcome.has_errors() {
        return Ok(outcome);
    }

    let writer = Writer::new(context, order, &survey, &destination, maintainer)?;
    let packaging = writer.write(&survey.plan)?;
    outcome.describe(&survey.plan);
    outcome.files.extend(packaging.keys().cloned());

    let site = Site { context, order, recipe, work: &survey.work.path };
    if order.lint && goal != Goal::Packaging {
        // A linter that cannot be had must not come to light after hours of compiling.
        site.workshop().root(&[packager::owned(packager.linter())])?;
    }
    let products = match goal {
        Goal::Packaging => Products::default(),
        Goal::SourcePackage => Products { source: packager.source_package(&site, &packaging)?, binary: Vec::new() },
        Goal::BinaryPackages => build_packages(&site, &writer, packaging, &mut outcome)?,
    };
    for tarball in &recipe.release.tarballs {
        deliver(&tarball.path, &tarball.name, &mut outcome)?;
    }
    for product in products.source.iter().chain(products.binary.iter().filter(|_| !packager.is_rehearsal(&site))) {
        deliver(product, &product.file_name().unwrap_or_default().to_string_lossy(), &mut outcome)?;
    }
    let products = [products.source, products.binary].concat();
    if order.lint && !products.is_empty() {
        outcome.take_in(packager.lint(&site.workshop(), &products)?);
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
) -> Result<Products> {
    let (packager, survey, allowed) = (writer.packager, writer.survey, &site.recipe.profile.allow);
    let mut source = packager.source_package(site, &packaging)?;
    let mut compiled = packager.compile(site, &packaging, survey.plan.partial.as_ref())?;
    let mut findings = survey.findings()?;
    let (plan, abi) =
        compiled.as_ref().map(|compiled| staged::inspect(site, survey, compiled, &mut findings)).transpose()?.unzip();
    let plan = plan.unwrap_or_else(|| survey.plan.clone());
    let baseline = outcome.out.join(Abi::file_name(&outcome.source));
    abi.iter().try_for_each(|abi| abi.check(&baseline, &mut findings))?;
    outcome.findings = findings.clone().finish(allowed)?;
    if outcome.has_errors() {
        return Ok(Products::default());
    }
    if !plan.packs_like(&survey.plan) {
        site.context
            .reporter
            .note("the installed files differ from CMake's forecast, so the packaging is written again");
        packaging = writer.write(&plan)?;
        outcome.describe(&plan);
        source = packager.source_package(site, &packaging)?;
        if packager.build_depends(&plan.recipe) != packager.build_depends(&survey.plan.recipe) {
            compiled = packager.compile(site, &packaging, plan.partial.as_ref())?;
        }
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
    outcome.rehearsal = packager.is_rehearsal(site).then(|| site.rehearsal());
    outcome.install = outcome.rehearsal.is_none().then(|| install_command(packager, &plan, outcome));
    abi.iter().try_for_each(|abi| abi.write(&baseline))?;
    Ok(Products { source, binary: binaries })
}
