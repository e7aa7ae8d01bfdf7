//! Patches and configures a release, without compiling, to learn what it installs.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};

use super::packager::{Site, ensure_real};
use super::{Order, discover, packager};
use crate::cache::{Context, Held};
use crate::check::{Findings, compilation};
use crate::cmake::fileapi::{self, Configured};
use crate::cmake::listing::Listing;
use crate::cmake::options::{self, Declared};
use crate::deps::lookups;
use crate::error::WorkFailed;
use crate::installed::{Installed, Kind};
use crate::license::Licensing;
use crate::outline::Outline;
use crate::plan::{PartialBuild, Plan};
use crate::project::Project;
use crate::recipe::{Recipe, Upstream, patches};
use crate::{files, text};

pub struct Survey {
    pub work: Held,
    /// The patched source.
    pub tree: PathBuf,
    pub configured: Configured,
    /// CMake's forecast of what gets built here.
    pub installed: Vec<Installed>,
    /// The plugins of backends that only the target itself can build, as the profile names them.
    pub unbuilt: Vec<Installed>,
    pub plan: Plan,
    /// See [`Project::profile_name`].
    pub profile_name: Option<String>,
}

fn unused_variables(log: &Path) -> Result<Vec<String>> {
    let output = String::from_utf8_lossy(&files::Content::read(log)?.bytes).into_owned();
    let listed = output.split("Manually-specified variables were not used by the project:").nth(1).unwrap_or_default();
    Ok(listed
        .lines()
        .filter(|line| !line.is_empty())
        .map_while(|line| line.strip_prefix("    "))
        .map(str::to_owned)
        .collect())
}

/// CMake only warns about a variable that nothing reads, and then builds something else than was asked for.
fn refuse_unused(recipe: &Recipe, declared: &Declared, unused: &[String]) -> Result<()> {
    let unused: Vec<&str> = unused.iter().map(String::as_str).collect();
    let of_features =
        recipe.features.iter().flat_map(|feature| &feature.defines).filter(|define| !define.name.starts_with("CMAKE_"));
    if let Some(define) = recipe.options.iter().chain(of_features).find(|define| unused.contains(&define.variable())) {
        let name = define.variable();
        let hint = match declared.get(name).and_then(|option| option.guard.as_ref()) {
            Some(guard) => format!("; upstream reads it only if {guard}"),
            None => text::suggestion(name, declared.keys()),
        };
        bail!(
            "upstream's CMake does not use {name}, so setting it would do nothing{hint}\n`gpack options` lists what this release has"
        );
    }
    if let Some((option, _)) = recipe.layout.plugins().filter(|(option, _)| unused.contains(option)) {
        bail!(
            "upstream's CMake does not use {option}, which the profile gives as `plugins.option`{}",
            text::suggestion(option, declared.keys())
        );
    }
    Ok(())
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
    pub fn make(context: Context<'_>, order: &Order, mut project: Project) -> Result<Self> {
        let (name, target, request) = (project.name()?, &order.target, &order.request);
        let source_name = request.choices.source_name(&name);
        let upstream = &project.loaded.profile.upstream;
        let release =
            project.fetched.release(context, &source_name, &project.listing, upstream, project.version.as_deref())?;
        let work = context
            .hold("work", &format!("{}-{}-{}", text::base_name(&source_name), target.distro, target.release_name))?;

        context.reporter.step(&format!("Preparing {source_name} {}", release.version));
        files::empty_dir(&work.path.join("survey"))?;
        let tree = work.path.join("survey").join(&name);
        release.unpack(&tree)?;
        let patched = patches::apply(
            &mut project.loaded,
            request,
            &tree,
            &options::declared(&project.listing),
            context.reporter,
        )?;
        let listing = if patched.touches_cmake { Listing::read(&tree)? } else { project.listing };
        let declared = options::declared(&listing);
        let upstream = Upstream {
            name: &name,
            tree: &tree,
            listing: &listing,
            declared: &declared,
            homepage: project.fetched.homepage.as_deref(),
        };
        let mut recipe =
            Recipe::resolve(&project.loaded, request, target, release, &upstream, patched, context.reporter)?;
        unbuilt_plugins(&recipe)?;

        let mut configured = Self::configure(context, order, &mut recipe, &work.path, &upstream)?;
        let layout = recipe.layout.corrected(&recipe.profile, &configured.installed)?;
        let is_moved = layout.defines() != recipe.layout.defines();
        if layout.private != recipe.layout.private {
            context.reporter.note("the libraries go in a private directory: some have no version in their soname");
        }
        recipe.layout = layout;
        if is_moved {
            configured = Self::configure(context, order, &mut recipe, &work.path, &upstream)?;
        }
        recipe.has_tests = configured.has_tests && recipe.profile.tests.ctest != Some(false);
        let (partial, installed) = partial_build(&recipe, &configured)?.unzip();
        let (installed, unbuilt) =
            (installed.unwrap_or_else(|| configured.installed.clone()), unbuilt_plugins(&recipe)?);
        let plan = Plan::make(&recipe, &[installed.as_slice(), &unbuilt].concat(), partial)?;
        for (define, reason) in &recipe.guessed {
            context.reporter.note(&format!("chose {}: {reason}", define.argument("", "", str::to_owned)));
        }
        Ok(Self { work, tree, configured, installed, unbuilt, plan, profile_name: project.profile_name })
    }

    /// Configures, adding to the recipe what turns out to be missing and taking out guesses that nothing reads.
    fn configure(
        context: Context<'_>,
        order: &Order,
        recipe: &mut Recipe,
        work: &Path,
        upstream: &Upstream<'_>,
    ) -> Result<Configured> {
        let pristine = files::names(upstream.tree)?;
        let configured = loop {
            let site = Site { context, order, recipe, work };
            let log = site.workshop().log("configure");
            files::remove(&log)?;
            let outcome = packager(&recipe.target).configure(&site, &log).and_then(|build| fileapi::read(&build));
            // The next run, and the reading of the licences, must see upstream's files alone.
            ensure_real(upstream.tree)?;
            let made = files::names(upstream.tree)?.into_iter().filter(|name| !pristine.contains(name));
            made.into_iter().try_for_each(|name| files::remove(&upstream.tree.join(name)))?;
            match outcome {
                Ok(configured) => break (configured, unused_variables(&log)?),
                Err(error) if error.is::<WorkFailed>() && recipe.profile.may_guess() && log.exists() => {
                    let (dependency, sought) =
                        discover::dependency(context, recipe, &lookups(upstream.listing), &log)?.ok_or(error)?;
                    context
                        .reporter
                        .note(&format!("added {}: configuring looks for {sought}", text::list(&dependency.packages)));
                    recipe.dependencies.push(dependency);
                }
                Err(error) => return Err(error),
            }
        };
        let (configured, unused) = configured;
        recipe.guessed.retain(|(define, _)| !unused.contains(&define.name));
        refuse_unused(recipe, upstream.declared, &unused)?;
        Ok(configured)
    }

    pub fn outline(&self, licensing: &Licensing) -> Outline {
        let (plan, packager) = (&self.plan, packager(&self.plan.recipe.target));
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
