//! Configures a release, again and again while each time shows something that the recipe should have.

use std::path::Path;

use anyhow::{Result, bail};

use super::learn::{Attempt, Learner, imports};
use super::packager::{Site, ensure_real, find_build};
use super::probes::Probes;
use super::{Order, development, exports, packager, rivals};
use crate::cache::Context;
use crate::cmake::fileapi::{self, Configured};
use crate::cmake::listing::Listing;
use crate::cmake::options::Declared;
use crate::cmake::trace;
use crate::distro::Format;
use crate::files::{self, Content};
use crate::profile::{Loaded, Profile};
use crate::recipe::patches::{self, Patched};
use crate::recipe::{self, Recipe, Request, Upstream};
use crate::report::{Reporter, Silent};
use crate::root::Isolation;
use crate::source::Release;
use crate::{process, python, text};

const TRACE: &str = "trace.json";
const PROBES: &str = "probes.cmake";
/// Far more than any project has needed. Each round adds something, so only a fault could reach it.
const ROUNDS: usize = 100;

/// What it takes to make the patched tree afresh.
pub struct Unpatched<'a> {
    pub loaded: Loaded,
    pub declared: Declared,
    pub tree: &'a Path,
    /// An unpacked copy that saves unpacking once.
    pub spare: Option<&'a Path>,
}

impl Unpatched<'_> {
    /// Returns the profile with its bundles taken in, and the patches. `learnt` has more for gpack to write.
    pub fn lay_out(
        &self,
        release: &Release,
        request: &Request,
        learnt: &Profile,
        reporter: &dyn Reporter,
    ) -> Result<(Loaded, Patched)> {
        files::empty_dir(&self.tree.with_file_name(""))?;
        // Parts of the cache may lie on different file systems.
        if self.spare.is_none_or(|spare| std::fs::rename(spare, self.tree).is_err()) {
            release.unpack(self.tree)?;
        }
        let mut loaded = self.loaded.clone();
        loaded.profile.mend.extend(&learnt.mend);
        loaded.profile.edit.absorb(&learnt.edit);
        let patched = patches::apply(&mut loaded, request, (self.tree, &release.version), &self.declared, reporter)?;
        Ok((loaded, patched))
    }
}

fn unused_variables<'a>(output: &'a str, listing: &Listing) -> Vec<&'a str> {
    let listed = output.split("Manually-specified variables were not used by the project:").nth(1).unwrap_or_default();
    let names = listed.lines().filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("    "));
    // CMake does not count `if(DEFINED X)` as a use.
    let is_tested = |name: &str| listing.tested_for_definition().any(|variable| variable == name);
    names.filter(|name| *name != recipe::guess::OLDEST_POLICY && !is_tested(name)).collect()
}

/// CMake only warns about a variable that nothing reads, and then builds something else than was asked for.
fn refuse_unused(recipe: &Recipe, declared: &Declared, unused: &[&str]) -> Result<()> {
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

/// Keeps the stages that still hold, and adds one with the packages that none has.
fn restage(recipe: &mut Recipe) {
    let wanted = recipe.root_packages();
    let mut stages = recipe.stages_within(&wanted);
    let new: Vec<String> =
        wanted.into_iter().filter(|package| !stages.iter().flatten().any(|old| old == package)).collect();
    stages.extend((!new.is_empty()).then_some(new));
    recipe.root_stages = stages;
}

fn attempt(site: &Site<'_>, tree: &Path, probes: &mut Probes) -> Result<Attempt> {
    let (recipe, packager, log) = (site.recipe, packager(&site.recipe.target), site.workshop().log("configure"));
    let sandbox = packager.survey_sandbox(site)?;
    site.context.reporter.step("Configuring");
    let (trace, is_traced) = (sandbox.work.join(TRACE), recipe.profile.may_guess());
    files::remove(&trace)?;
    let mut more = if is_traced { trace::arguments(&sandbox.inside(TRACE)) } else { Vec::new() };
    if let Some(script) = probes.script_for(recipe) {
        files::write(&sandbox.work.join(PROBES), &Content::plain(script))?;
        more.push(format!("-C{}", sandbox.inside(PROBES)));
    }
    let ran = process::run(packager.configure(site, &sandbox, &more)?, "configuring", &log);
    process::check_interrupt()?;
    ensure_real(tree)?;
    let found =
        find_build(tree, fileapi::QUERY).and_then(|build| Ok((Content::read(&build.join("CMakeCache.txt"))?, build)));
    let ((cache, build), ran) = match (found, ran) {
        (Ok(found), ran) => (found, ran),
        (Err(_), Err(error)) | (Err(error), Ok(())) => return Err(error),
    };
    let cache = String::from_utf8_lossy_owned(cache.bytes);
    *probes = Probes::passed(&cache, recipe);
    let cache = trace::cache(&cache);
    let prefix = cache.get("CMAKE_INSTALL_PREFIX").map_or("", String::as_str);
    Ok(Attempt {
        configured: ran.and_then(|()| fileapi::read(&build, prefix, &|path| sandbox.outside(path))),
        calls: if trace.is_file() { trace::read(&trace, &sandbox.inside(&recipe.name))? } else { Vec::new() },
        output: String::from_utf8_lossy_owned(Content::read(&log)?.bytes),
        build: files::relative(&build, &sandbox.work)?,
        cache,
        sandbox,
    })
}

/// Returns whether that moves anything, so that CMake has to run again.
fn correct_layout(recipe: &mut Recipe, configured: &Configured, tree: &Path, reporter: &dyn Reporter) -> Result<bool> {
    let layout = recipe.layout.corrected(&recipe.profile, configured, tree)?;
    if layout.private != recipe.layout.private {
        reporter.note(
            "the libraries go in a private directory: some have no version in their soname, or are another project's",
        );
    }
    Ok(std::mem::replace(&mut recipe.layout, layout).defines() != recipe.layout.defines())
}

pub fn until_ready(
    context: Context<'_>,
    order: &Order,
    recipe: &mut Recipe,
    work: &Path,
    upstream: &Upstream<'_>,
    unpatched: &Unpatched<'_>,
) -> Result<Configured> {
    let architectures = &order.request.choices.gpu_architectures;
    let mut learner = recipe.profile.may_guess().then(|| Learner::new(context, order, recipe, upstream)).transpose()?;
    if learner.is_none() {
        recipe::ensure_used(architectures, recipe.gpus())?;
    }
    let mut probes = Probes::default();
    for _ in 0..ROUNDS {
        restage(recipe);
        let (pristine, before) = (files::names(upstream.tree)?, recipe.profile.clone());
        let attempt = attempt(&Site { context, order, recipe, work }, upstream.tree, &mut probes)?;
        let is_moved = attempt
            .configured
            .as_ref()
            .map_or(Ok(false), |configured| correct_layout(recipe, configured, upstream.tree, context.reporter))?;
        // Only Python can tell which of the imported modules are its own.
        let lacks_python = attempt.configured.as_ref().is_ok_and(|configured| python::is_among(&configured.installed))
            && recipe.add_from_table(python::INTERPRETER)?;
        let is_changed = is_moved
            || lacks_python
            || learner.as_mut().map_or(Ok(false), |learner| learner.improve(recipe, &attempt))?;
        if let (false, Ok(configured)) = (is_changed, &attempt.configured) {
            if recipe.profile.may_guess() {
                recipe.unloaded = exports::unloaded(configured, &attempt.calls);
            }
            let taken = rivals::taken(configured, &attempt.sandbox);
            // A host may have anything installed, such as the last build.
            if recipe.profile.may_guess() && order.isolation == Isolation::Clean {
                recipe.rivals = rivals::in_root(&taken, &attempt.sandbox)?;
                if recipe.target.format == Format::Deb {
                    let in_archive = rivals::in_archive(context, recipe, configured)?;
                    recipe.rivals.extend(in_archive);
                }
            }
            recipe.development_needs = development::needs(recipe, &attempt, configured, &taken, learner.as_mut())?;
            if python::is_among(&configured.installed) {
                imports::meet(context, order, recipe, upstream.listing, (&attempt, configured))?;
            }
        }
        // The next run, and the reading of the licences, must see upstream's files alone.
        let made = files::names(upstream.tree)?.into_iter().filter(|name| !pristine.contains(name));
        made.into_iter().try_for_each(|name| files::remove(&upstream.tree.join(name)))?;
        if recipe.profile.mend != before.mend || recipe.profile.edit != before.edit {
            let patches = unpatched.lay_out(&recipe.release, &order.request, &recipe.profile, &Silent)?.1.patches;
            let new = patches.iter().filter(|patch| recipe.patches.iter().all(|old| old.name != patch.name));
            new.for_each(|patch| context.reporter.note(&format!("applied {}", patch.name)));
            recipe.patches = patches;
        }
        if !is_changed {
            let configured =
                attempt.configured.map_err(|error| learner.iter().fold(error, |error, it| it.explain(error)))?;
            let unused = unused_variables(&attempt.output, upstream.listing);
            recipe.guessed.retain(|(define, _)| !unused.contains(&define.variable()));
            refuse_unused(recipe, upstream.declared, &unused)?;
            recipe::ensure_used(architectures, recipe.gpus())?;
            return Ok(configured);
        }
    }
    bail!("configuring does not settle; set `guess: false` in a profile, and name the dependencies there")
}
