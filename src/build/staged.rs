//! Plans again on what a compile has really installed, and checks that.

use anyhow::Result;

use super::learn::{complaints, unbundle, underlinked};
use super::packager::{Compiled, Site};
use super::{Survey, opened};
use crate::check::abi::Abi;
use crate::check::loading::Undefined;
use crate::check::{self, Findings, Surroundings};
use crate::installed::{Installed, Kind};
use crate::inventory::{Entry, Inventory};
use crate::plan::{Plan, Unforeseen};
use crate::root::Isolation;
use crate::{python, text};

/// What each shared library lacks, by the path at which upstream installs it. A plugin has its host's symbols too.
fn undefined_symbols(staged: &Inventory, survey: &Survey, compiled: &Compiled) -> Result<Undefined> {
    let layout = &survey.plan.recipe.layout;
    let is_library = |path: &&str| {
        let path = layout.moved(path).unwrap_or((*path).to_owned());
        let is_it = |file: &Installed| file.path == path && matches!(file.kind, Kind::Library { .. });
        survey.installed.iter().any(is_it) && !python::is_module(&path)
    };
    underlinked::undefined_in(staged.objects().map(|(path, _)| path).filter(is_library), staged, compiled)
}

/// Fails with the lessons for another build, if that would link better.
fn check_linking(
    site: &Site<'_>,
    survey: &Survey,
    staged: &Inventory,
    undefined: &Undefined,
    compiled: &Compiled,
) -> Result<()> {
    let mut lessons = site.lessons();
    underlinked::learn(&mut lessons, undefined, staged, &site.recipe.target, compiled)?;
    let complaints = undefined.values().flatten().map(|symbol| format!("{}{symbol}\n", complaints::UNDEFINED));
    lessons.kept_copies.extend(unbundle::needed_after_all(&complaints.collect::<String>(), &survey.tree, site.recipe)?);
    site.taught(lessons).map_or(Ok(()), |failed| Err(anyhow::Error::msg(failed)))
}

pub fn inspect(site: &Site<'_>, survey: &Survey, compiled: &Compiled, findings: &mut Findings) -> Result<(Plan, Abi)> {
    site.context.reporter.step("Inspecting the installed files");
    let mut staged = Inventory::of_tree_at(&compiled.staged, &compiled.staged)?;
    let undefined = undefined_symbols(&staged, survey, compiled)?;
    check_linking(site, survey, &staged, &undefined, compiled)?;
    check::loading::report_undefined(&undefined, findings);

    let mut recipe = survey.forecast.recipe.clone();
    recipe.layout.take_in(&site.recipe.profile, &staged.installed(&survey.configured.installed), &survey.tree);
    staged.entries =
        staged.entries.into_iter().map(|(path, entry)| (recipe.layout.moved(&path).unwrap_or(path), entry)).collect();
    let installed = [staged.installed(&survey.installed), survey.unbuilt.clone()].concat();
    let empty = staged.entries.iter().filter(|(_, entry)| matches!(entry, Entry::Archive { is_empty: true, .. }));
    let empty_archives = empty.map(|(path, _)| text::base_name(path).to_owned()).collect();
    let mut plan = Plan { empty_archives, ..Plan::make(&recipe, &installed, survey.plan.partial.clone())? };
    if !plan.splits_like(&survey.forecast) {
        let foreseen = [survey.installed.as_slice(), &survey.unbuilt].concat();
        plan.unforeseen = Some(Unforeseen::between((&survey.forecast, &foreseen), (&plan, &installed)));
    }
    let system = compiled.root.libraries()?;
    // A host may have anything installed.
    let can_tell = recipe.profile.may_guess() && site.order.isolation == Isolation::Clean;
    plan.recommend(if can_tell {
        opened::packages(&staged, &recipe, compiled, &system)?
    } else {
        survey.plan.opened.clone()
    });
    let around = Surroundings {
        system_libraries: &system.into_keys().collect(),
        plan: Some(&plan),
        build_directory: Some(&format!("{}/", compiled.sandbox.inside(""))),
    };
    check::inspect(&staged, &around, findings)?;
    check::compilation::check_plugin_directory(site.recipe, &survey.configured.compilations, &staged, findings);
    let abi = Abi::of(&plan, &staged);
    Ok((plan, abi))
}
