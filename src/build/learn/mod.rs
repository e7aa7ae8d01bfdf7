//! Learns from each configure what the recipe lacks, until the build is ready to compile.

mod absent;
mod bare;
pub mod complaints;
mod copied;
mod cpm;
mod downloads;
mod failure;
mod headers;
pub mod imports;
mod pointers;
mod portable;
mod products;
mod supply;
mod suspects;
pub mod unbundle;
pub mod underlinked;
mod unincluded;
pub mod unrunnable;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use self::supply::Supplier;
use super::Order;
use crate::cache::Context;
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::Place;
use crate::cmake::options::{CmakeOption, truth};
use crate::cmake::syntax::Command;
use crate::cmake::trace::Call;
use crate::deps::{self, Lookup, Reached};
use crate::distro::Target;
use crate::profile::{Mend, Sought};
use crate::recipe::{Define, Recipe, Upstream, destdir, guess, mend, optional};
use crate::root::Sandbox;
use crate::{python, text};

const RELOCATABLE_CODE: &str = "CMAKE_POSITION_INDEPENDENT_CODE";
const STATIC_CUDA_RUNTIME: &str = "CUDA_USE_STATIC_CUDA_RUNTIME";
const SKIP_RUN_PATHS: &str = "CMAKE_SKIP_INSTALL_RPATH";
/// The words of the switches that ask for what a mend takes away.
const ASKED_BY: [(&[&str], Mend); 3] = [
    (&["WERROR"], Mend::Werror),
    (&["LTO", "INTERPROCEDURAL"], Mend::Lto),
    (&["TIDY", "CPPCHECK", "CPPLINT", "IWYU"], Mend::Analysers),
];

/// All that one configure has left behind.
pub struct Attempt {
    pub sandbox: Sandbox,
    /// The build directory, relative to the sandbox's.
    pub build: String,
    pub calls: Vec<Call>,
    pub cache: BTreeMap<String, String>,
    pub output: String,
    pub configured: Result<Configured>,
}

pub struct Learner<'a> {
    upstream: &'a Upstream<'a>,
    supplier: Supplier<'a>,
    /// What earlier compiles did not find.
    missed: &'a BTreeSet<(Sought, String)>,
    kept_copies: &'a BTreeSet<String>,
    /// The optional dependencies that the sources turn out to need.
    needed: BTreeSet<String>,
    /// The recipe before a change that may do no good, and the error that it was meant to end, if any.
    before_trial: Option<(Recipe, Option<String>)>,
    /// The recipe before a package was added in the hope that a download stops, and that download.
    before_search: Option<(Recipe, Place)>,
    /// The recipe before a switch was turned on, and what that should bring.
    before_switch: Option<(Recipe, products::Product)>,
    /// Why the last configure may have failed, beyond what CMake says.
    likely_cause: Option<String>,
    /// What has been tried once, and is not tried again.
    tried: BTreeSet<String>,
}

impl Attempt {
    /// Whether a switch was on or off, if it was either.
    fn switch(&self, name: &str) -> Option<bool> {
        truth(self.cache.get(name)?)
    }

    /// Whether the root has a file in one of the directories for libraries and their descriptions.
    fn has_library_file(&self, target: &Target, name: &str) -> bool {
        let directories = [&format!("/usr/lib/{}", target.cpu.triplet()), &target.libdir(), "/usr/lib", "/usr/share"];
        directories.iter().any(|directory| self.sandbox.has(&format!("{directory}/{name}")))
    }
}

impl<'a> Learner<'a> {
    pub fn new(context: Context<'a>, order: &'a Order, recipe: &Recipe, upstream: &'a Upstream<'a>) -> Result<Self> {
        let supplier = Supplier::new(context, order, recipe, upstream.listing)?;
        Ok(Self {
            upstream,
            supplier,
            missed: &order.request.carried.lessons.missed,
            kept_copies: &order.request.carried.lessons.kept_copies,
            needed: BTreeSet::new(),
            before_trial: None,
            before_search: None,
            before_switch: None,
            likely_cause: None,
            tried: BTreeSet::new(),
        })
    }

    /// Changes the recipe by what the attempt shows. Returns whether it has to be configured again.
    pub fn improve(&mut self, recipe: &mut Recipe, attempt: &Attempt) -> Result<bool> {
        let error = attempt.configured.as_ref().err().map(|_| failure::errors(&attempt.output));
        if let Some((before, meant_to_end)) = self.before_trial.take()
            && let Some(error) = &error
            && (meant_to_end.is_none_or(|earlier| failure::is_same(&earlier, error))
                || failure::blames_pointer(error, &before, recipe))
        {
            *recipe = before;
            return Ok(true);
        }
        self.supplier.begin_round(recipe, &attempt.cache);
        let has_module = |name: &str| attempt.has_library_file(&recipe.target, &format!("pkgconfig/{name}.pc"));
        let reached = deps::reached(&attempt.calls, &attempt.cache, &has_module, self.upstream.listing, recipe.llvm);
        let has_added = self.add_wanted(recipe, &reached, attempt)?;
        match (&attempt.configured, error) {
            (Ok(configured), _) => Ok(has_added
                || self.avoid_downloads(recipe, attempt, &reached)?
                || self.complete(recipe, attempt, configured, &reached)?),
            (Err(_), error) => self.end_failure(recipe, attempt, &reached, &error.unwrap_or_default(), has_added),
        }
    }

    pub fn packages_for(&mut self, lookup: &Lookup) -> Result<Vec<String>> {
        self.supplier.packages_for(lookup)
    }

    /// Adds what is required, and optional things that are asked for: by the user, by a switch of upstream's that is on, or by gpack.
    fn add_wanted(&mut self, recipe: &mut Recipe, reached: &[Reached], attempt: &Attempt) -> Result<bool> {
        let always = guess::always_wanted()?;
        let mut has_added = false;
        for search in reached.iter().filter(|search| !search.is_met) {
            let name = self.supplier.table.feature_name(&search.lookup);
            let is_on = |switch: &str| attempt.switch(switch) == Some(true);
            let guarding = optional::switches(&search.lookup.guards, self.upstream.declared);
            let chosen = guarding.iter().map(|(switch, _)| *switch).filter(|switch| recipe.is_chosen(switch));
            let declared = self.upstream.declared.keys().map(String::as_str);
            let named = declared.filter(|switch| optional::turns_on(switch, &name, &search.lookup));
            let is_about_it = |option: &&CmakeOption| {
                recipe.is_chosen(&option.name)
                    && option.help.split(|c: char| !c.is_alphanumeric()).any(|word| word == search.lookup.names[0])
            };
            let described = self.upstream.declared.values().filter(is_about_it).map(|option| option.name.as_str());
            // A find module of upstream's may wrap the search that a switch is named for.
            let wrapped = guarding
                .iter()
                .map(|(switch, _)| *switch)
                .filter(|switch| search.unmet_parts().any(|part| optional::turns_on(switch, &name, &part.lookup)));
            // Upstream's defaults may be meant for its developers, who work in a checkout.
            let is_for_developers = suspects::is_for_tidiness(&search.lookup) || name == supply::GIT;
            let counts = |switch: &&str| !is_for_developers || recipe.is_chosen(switch);
            let plain =
                guarding.iter().filter(|(switch, value)| *value && optional::ends_in(switch, &name, &search.lookup));
            // A name such as `APP_CUDA` is too weak a sign to bring a GPU toolchain, which is large and may not be free.
            let is_switched_on = chosen.chain(wrapped.chain(named).filter(counts)).chain(described).any(is_on)
                || (plain.map(|(switch, _)| *switch).filter(counts).any(is_on)
                    && !self.supplier.is_toolchain(&search.lookup)?);
            let is_named = recipe.wishes.contains(&name) || self.needed.contains(&name) || always.contains(&name);
            let is_wanted = search.lookup.required || is_switched_on || is_named;
            if is_wanted && !recipe.unwished.contains(&name) {
                has_added |= self.supplier.supply(recipe, search)?;
            }
        }
        Ok(has_added)
    }

    /// Sees to what a configure lets pass, but the compile or the packages would not.
    fn complete(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        configured: &Configured,
        reached: &[Reached],
    ) -> Result<bool> {
        if self.unbundle(recipe, attempt)?
            || recipe.leave_copies_out(configured)
            || self.unlock_products(recipe, configured, reached)?
            || self.switch_products_on(recipe, attempt, configured)
            || self.name_libraries_for_release(recipe, configured)
            || self.unlock_namesakes(recipe, configured, reached)?
        {
            return Ok(true);
        }
        let commands = bare::Commands::of(attempt)?;
        let of_nvcc = commands.of_nvcc(&attempt.sandbox);
        let before = (recipe.profile.mend.clone(), recipe.profile.edit.clone(), recipe.defines());
        recipe.make_room_for_headers(configured);
        let needed = mend::needed(recipe, self.upstream, configured, &attempt.cache, &commands.text, &commands.inputs)?;
        recipe.profile.mend.extend(needed);
        if bare::names_unfit_host_compiler(&of_nvcc, &attempt.sandbox) {
            recipe.profile.mend.insert(Mend::HostCompiler);
        }
        let mut codes =
            attempt.calls.iter().filter(|call| call.name == "install").filter_map(|call| call.after("CODE"));
        if codes.any(destdir::is_ignored_by) {
            recipe.profile.mend.insert(Mend::Destdir);
        }
        // A request for what a mend would take away is met or refused, and not undone.
        for (words, mend) in ASKED_BY {
            if words.iter().any(|word| recipe.asks_for(word)) {
                recipe.profile.mend.remove(&mend);
            }
        }
        self.keep_internal_libraries_static(recipe, configured);
        Self::complete_static_libraries(recipe, attempt, configured);
        self.replace_copied_libraries(recipe, configured)?;
        pointers::at_prefixes(recipe, attempt, self.upstream.listing, &commands.inputs);
        pointers::at_install_directories(recipe, attempt, self.upstream.listing);
        pointers::at_shared_targets(recipe, attempt, &commands.linked_by_name());
        absent::alias_targets(recipe, attempt, &commands);
        recipe.drop_old_gpus(&of_nvcc);
        portable::keep_to_baseline(recipe, configured, self.upstream);
        if recipe.layout.needs_run_paths(&configured.installed) {
            recipe.guessed.retain(|(define, _)| define.name != SKIP_RUN_PATHS);
        } else if configured.has_run_paths {
            recipe.guess(Define::switch(SKIP_RUN_PATHS, true), "the libraries lie where the loader looks anyway");
        }
        if configured.installed.iter().any(|file| file.path.starts_with("/usr/etc/")) {
            for (variable, value) in &attempt.cache {
                if let Some(rest) = text::beyond(value, "/usr/etc") {
                    recipe.guess(Define::text(variable, &format!("/etc{rest}")), "configuration belongs in /etc");
                }
            }
        }
        if commands.links_cuda_runtime_in() {
            // FindCUDA has a switch of its own, and a project may use both it and the CUDA language.
            let define = match attempt.switch(STATIC_CUDA_RUNTIME) {
                Some(true) => Define::switch(STATIC_CUDA_RUNTIME, false),
                _ => Define::text("CMAKE_CUDA_RUNTIME_LIBRARY", "Shared"),
            };
            recipe.guess(define, "CUDA's runtime is not free software, so the packages must not hold a copy");
        }
        if commands.links_fixed_code() {
            recipe.guess(Define::switch(RELOCATABLE_CODE, true), "a static library goes into a shared one");
        }
        if before != (recipe.profile.mend.clone(), recipe.profile.edit.clone(), recipe.defines()) {
            return Ok(true);
        }
        if recipe.take_copies_back(configured) {
            return Ok(true);
        }
        // An imported library has no file for a build type that its package does not know.
        if commands.lacks_imported_file()
            && recipe.is_free(guess::BUILD_TYPE_VARIABLE)
            && guess::name_build_type(recipe, guess::BUILD_TYPE)
        {
            return Ok(true);
        }
        let headers = commands.headers(attempt)?;
        let unmet = commands.unmet(attempt, reached, &headers, &recipe.target)?;
        if commands.hands_hip_to_gcc(&unmet) && self.supplier.compile_with_hip(recipe)? {
            return Ok(true);
        }
        let mut has_added = false;
        let missed = self.missed.iter().map(|(kind, name)| Reached::unmet(*kind, name));
        for search in unmet.iter().cloned().chain(missed) {
            has_added |= self.supplier.supply(recipe, &search)?;
        }
        if has_added
            || unmet.iter().any(|search| self.avoid_library(recipe, &search.lookup, attempt))
            || self.find_headers(recipe, reached, &headers)?
        {
            return Ok(true);
        }
        let with_all = recipe.clone();
        if self.supplier.withdraw(recipe, reached) {
            self.before_trial = Some((with_all, None));
            return Ok(true);
        }
        reached.iter().filter(|search| search.is_met).try_for_each(|search| self.supplier.declare(recipe, search))?;
        self.forget_idle_switch(recipe, configured);
        recipe.runs_clang = commands.runs_clang();
        recipe.installs_bytecode = commands.text.contains("python")
            && configured
                .copied_files(|path| !python::is_module(path) && !path.ends_with(".py"))
                .any(|(path, _)| path.ends_with(".py"));
        recipe.installed_targets = configured.compilations.iter().map(|made| made.target.clone()).collect();
        recipe.leave_examples_out(configured);
        recipe.gpu_tests = configured.gpu_tests(&attempt.calls);
        recipe.unbuilt_tests = configured.unbuilt_tests(&attempt.calls, &commands.text);
        self.settle_optional(recipe, reached)
    }

    /// Turns off the switch that leads to linking a library that no package has. Returns whether there is one.
    fn avoid_library(&self, recipe: &mut Recipe, lookup: &Lookup, attempt: &Attempt) -> bool {
        let (name, label) = (&lookup.names[0], recipe.target.label());
        let links_it = |command: &&Command| {
            let is_it = |word: &String| {
                word.strip_prefix("-l") == Some(name) || (word == name && command.name.ends_with("link_libraries"))
            };
            let holds = |(switch, value): &(&str, bool)| attempt.switch(switch) != Some(!value);
            lookup.kind == Sought::Library
                && command.arguments.iter().any(is_it)
                && optional::switches(&command.guards, self.upstream.declared).iter().all(holds)
        };
        let reason = format!("it needs lib{name}, and gpack finds none in {label}");
        let commands = self.upstream.listing.statements.iter().map(|statement| &statement.command);
        commands.filter(links_it).any(|command| recipe.avoid(&command.guards, self.upstream.declared, &reason))
    }

    /// Keeps what was not found from being found on a builder that happens to have it.
    fn settle_optional(&mut self, recipe: &mut Recipe, reached: &[Reached]) -> Result<bool> {
        let table = &self.supplier.table;
        let is_met =
            |name: &String| reached.iter().any(|search| search.is_met && table.feature_name(&search.lookup) == *name);
        if let Some(name) = recipe.wishes.iter().find(|name| !is_met(name)) {
            anyhow::bail!(
                "cannot build {name}: configuring does not find it, or never looks for it; \
                 `gpack deps` shows upstream's conditions, and `dependencies` in a profile names packages"
            );
        }
        let is_added = |name: &String| {
            let packages = table.0.get(name).and_then(|entry| recipe.target.pick(&entry.packages));
            recipe.dependencies.iter().any(|dependency| Some(&dependency.packages) == packages)
        };
        recipe.offered = optional::offered(self.upstream, table, &recipe.target)
            .into_iter()
            .filter(|name| {
                !is_met(name) && !is_added(name) && *name != recipe.name && recipe.profile.features.is_empty()
            })
            .collect();
        let is_absent = |search: &&Reached| {
            let is_namesake = |other: &Reached| other.is_met && other.lookup.names == search.lookup.names;
            search.lookup.kind == Sought::Package
                && !reached.iter().any(|other| is_namesake(other) || other.parts.iter().any(is_namesake))
        };
        let absent: BTreeSet<&String> =
            reached.iter().filter(is_absent).map(|search| &search.lookup.names[0]).collect();
        let switches = absent.into_iter().map(|name| Define::text(&format!("CMAKE_DISABLE_FIND_PACKAGE_{name}"), "ON"));
        let switches: Vec<Define> =
            switches.filter(|switch| switch.has_valid_name() && !recipe.is_chosen(switch.variable())).collect();
        if switches.is_empty() || !self.tried.insert(text::list(switches.iter().map(Define::variable))) {
            return Ok(false);
        }
        self.before_trial = Some((recipe.clone(), None));
        let reason = "it is optional, and must not depend on what a builder happens to have";
        switches.into_iter().for_each(|switch| recipe.guess(switch, reason));
        Ok(true)
    }
}
