//! Patches and configures a release, without compiling, to learn what it installs.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};

use super::configure::{self, Unpatched};
use super::{Order, packager};
use crate::cache::{Context, Held};
use crate::check::{Findings, compilation};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::Listing;
use crate::cmake::options;
use crate::installed::{Installed, Kind};
use crate::license::Licensing;
use crate::outline::Outline;
use crate::plan::{PartialBuild, Plan};
use crate::profile::{Edits, Profile};
use crate::project::Project;
use crate::recipe::{Recipe, Upstream};
use crate::text;

pub struct Survey {
    pub work: Held,
    /// The patched source.
    pub tree: PathBuf,
    pub configured: Configured,
    /// CMake's forecast of what gets built here.
    pub installed: Vec<Installed>,
    /// The plugins of backends that only the target itself can build, as the profile names them.
    pub unbuilt: Vec<Installed>,
    /// The plan of the forecast alone.
    pub forecast: Plan,
    /// The same with what the last full build has shown.
    pub plan: Plan,
    /// The edits that no profile gave.
    pub learnt_edits: Edits,
    /// See [`Project::profile_name`].
    pub profile_name: Option<String>,
}

/// For a backend-only package: the part of the build that makes the backend, and what that part installs.
fn partial_build(recipe: &Recipe, configured: &Configured) -> Result<Option<(PartialBuild, Vec<Installed>)>> {
    let Some(feature) = recipe.only.as_deref().and_then(|name| recipe.feature(name)) else { return Ok(None) };
    let plugin = configured.compilations.iter().find(|compilation| feature.files[0].matches(&compilation.path));
    let directory = match plugin {
        Some(plugin) => plugin.installed_from.clone(),
        None if !feature.builds_in_root() => ".".to_owned(),
        None => bail!("the {} backend is on, but upstream installs no {}", feature.name, feature.files[0].typed),
    };
    let made_by = |file: &Installed| configured.compilations.iter().find(|compilation| compilation.path == file.path);
    let core_libraries = configured.installed.iter().filter_map(|file| match &file.kind {
        Kind::Library { soname } => Some((soname.clone(), made_by(file)?.linked_in.clone())),
        _ => None,
    });
    let is_made_there = |file: &&Installed| {
        directory == "." || made_by(file).is_some_and(|compilation| compilation.installed_from == directory)
    };
    let installed = configured.installed.iter().filter(is_made_there).cloned().collect();
    let there = configured
        .compilations
        .iter()
        .filter(|compilation| plugin.is_some() && compilation.installed_from == directory);
    let partial = PartialBuild {
        targets: there.map(|compilation| compilation.target.clone()).collect(),
        core_libraries: core_libraries.collect(),
        directory,
    };
    Ok(Some((partial, installed)))
}

fn unbuilt_plugins(recipe: &Recipe) -> Result<Vec<Installed>> {
    let unbuilt =
        recipe.features.iter().filter(|feature| !feature.builds_in_root() || !feature.builds_on(recipe.target.cpu));
    let plugin = |feature: &crate::recipe::Feature| {
        let place =
            recipe.layout.plugins().zip(feature.files.first()).filter(|(_, plugin)| !plugin.typed.contains(['*', '/']));
        let ((_, directory), plugin) = place.with_context(|| {
            format!(
                "{} cannot be configured in a Debian root; run gpack on {} with `--root host`",
                feature.name,
                recipe.target.label()
            )
        })?;
        Ok(Installed { path: format!("{directory}/{}", plugin.typed), kind: Kind::Plugin })
    };
    unbuilt.filter(|feature| feature.is_backend() || !feature.builds_in_root()).map(plugin).collect()
}

impl Survey {
    pub fn make(context: Context<'_>, order: &Order, project: Project) -> Result<Self> {
        let (name, target, request) = (project.name()?, &order.target, &order.request);
        let source_name = request.choices.source_name(&name);
        let upstream = &project.loaded.profile.upstream;
        let release =
            project.fetched.release(context, &source_name, &project.listing, upstream, project.version.as_deref())?;
        let work = context
            .hold("work", &format!("{}-{}-{}", text::base_name(&source_name), target.distro, target.release_name))?;

        context.reporter.step(&format!("Preparing {source_name} {}", release.version));
        let tree = work.path.join("survey").join(&name);
        let given_edits = project.loaded.profile.edit.clone();
        let mut learnt = Profile::default();
        if project.loaded.profile.may_guess() {
            (learnt.mend, learnt.edit) = (request.carried.mends.clone(), request.carried.lessons.edits.clone());
        }
        let unpatched = Unpatched {
            loaded: project.loaded,
            declared: options::declared(&project.listing),
            tree: &tree,
            spare: project.fetched.spare_tree(&release),
        };
        let (loaded, patched) = unpatched.lay_out(&release, request, &learnt, context.reporter)?;
        let listing = if patched.touches_cmake { Listing::read(&tree)? } else { project.listing };
        let declared = options::declared(&listing);
        let upstream = Upstream {
            name: &name,
            tree: &tree,
            listing: &listing,
            declared: &declared,
            homepage: project.fetched.homepage.as_deref(),
        };
        let mut recipe = Recipe::resolve(&loaded, request, target, release, &upstream, patched, context.reporter)?;
        unbuilt_plugins(&recipe)?;

        let configured = configure::until_ready(context, order, &mut recipe, &work.path, &upstream, &unpatched);
        // A toolchain that the root cannot have is the cause of whatever CMake has said.
        let (unbuilt, configured) = (unbuilt_plugins(&recipe)?, configured?);
        recipe.has_tests = configured.has_tests && recipe.profile.tests.ctest != Some(false);
        recipe.exports_programs = configured.exports_programs();
        let (partial, installed) = partial_build(&recipe, &configured)?.unzip();
        let installed = installed.unwrap_or_else(|| recipe.layout.arranged(&configured.installed));
        let (all, carried) = ([installed.as_slice(), &unbuilt].concat(), &request.carried);
        let forecast = Plan { empty_archives: carried.empty_archives.clone(), ..Plan::make(&recipe, &all, partial)? };
        let corrected = carried.unforeseen.as_ref().map_or(Ok(None), |known| known.correct(&forecast, &all))?;
        let mut plan = corrected.unwrap_or_else(|| forecast.clone());
        plan.recommend(carried.opened.clone());
        recipe.decisions().iter().for_each(|decision| context.reporter.note(decision));
        let learnt_edits = recipe.profile.edit.beyond(&given_edits);
        Ok(Self {
            work,
            tree,
            configured,
            installed,
            unbuilt,
            forecast,
            plan,
            learnt_edits,
            profile_name: project.profile_name,
        })
    }

    pub fn licensing(&self) -> Result<Licensing> {
        Licensing::scan(&self.tree, &self.plan.recipe.profile, &self.plan.recipe.name)
    }

    pub fn outline(&self, licensing: &Licensing) -> Outline {
        let (plan, packager) = (&self.forecast, packager(&self.plan.recipe.target));
        Outline::of(
            plan,
            licensing,
            &|role| packager.package_name(plan, role),
            &packager.version(&plan.recipe),
            packager.build_depends(&plan.recipe),
        )
    }

    /// What is wrong before anything is compiled.
    pub fn findings(&self) -> Result<Findings> {
        let mut findings = Findings::new()?;
        compilation::check_cpu_flags(&self.plan.recipe, &self.configured.compilations, &mut findings)?;
        Ok(findings)
    }

    /// The source directories that are part of the build, relative to the top of the tree.
    pub fn built_directories(&self) -> Vec<String> {
        let top = &self.plan.recipe.cmake_directory;
        self.configured.directories.iter().map(|directory| text::resolve_in_tree(top, directory)).collect()
    }
}
