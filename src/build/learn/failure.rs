//! Works out why a configure has failed, and what to try next.

use anyhow::Result;

use super::absent::SYSTEM;
use super::{Attempt, Learner, complaints, pointers, suspects};
use crate::cmake::listing::{LISTS, Place};
use crate::deps::{self, Lookup, Reached};
use crate::profile::{Mend, Sought};
use crate::recipe::{Define, Recipe, guess, mend, optional};
use crate::text;

/// An error that names nothing is put down to one of this many searches before it.
pub const SUSPECTS: usize = 4;
/// The errors that say that upstream cannot do without something. Any other is a fault, which no switch should hide.
const REFUSALS: [&str; 4] = ["(message)", "(add_subdirectory)", "cannot find source file", "does not exist"];
/// Distributions call ROCm's compiler by the first name only.
const HIP_COMPILERS: [&str; 2] = ["hipcc", "amdclang++"];

/// CMake's errors, without the rest of its output.
pub fn errors(output: &str) -> String {
    let indented = |block: &str| {
        let (first, rest) = block.split_once('\n').unwrap_or((block, ""));
        let goes_on = |line: &&str| {
            line.starts_with([' ', 'P'])
                || line.starts_with("Call Stack")
                || !line.trim_end_matches(" (ADVANCED)").contains(' ')
        };
        format!("{first} {}", rest.lines().take_while(goes_on).collect::<Vec<_>>().join(" "))
    };
    text::one_line(&output.split("CMake Error").skip(1).map(indented).collect::<Vec<_>>().join(" "))
}

/// Whether two errors differ at most in the versions that they name. A line's number follows a colon.
pub fn is_same(one: &str, other: &str) -> bool {
    let version = text::pattern(r"[ \-(\x22]\d[\d.]*");
    version.split(one).eq(version.split(other))
}

/// Whether an error is about a variable that has been pointed at the system since `before`.
pub fn blames_pointer(error: &str, before: &Recipe, recipe: &Recipe) -> bool {
    let is_new = |word: &str| before.is_free(word) && recipe.defines().contains(&Define::text(word, SYSTEM));
    words(error).any(is_new)
}

pub fn words(error: &str) -> impl Iterator<Item = &str> {
    let words = error.split(|c: char| !c.is_alphanumeric() && !"_:-.+".contains(c));
    words.map(|word| word.trim_matches(['.', ':'])).filter(|word| !word.is_empty())
}

/// Whether an error names a search's variable, or what it is for, as `Foo::Bar` does `FooBar`.
pub fn names(error: &str, lookup: &Lookup, is_part: bool) -> bool {
    let is_about = |word: &str| {
        let is_thing = |name: &String| {
            let before = |mark: &str| word.split(mark).next().unwrap_or(word);
            // `cuda_add_library` is a command of the module for CUDA.
            ["::", "_add_", "_FOUND", "_INCLUDE_DIR", "_LIBRAR"]
                .map(before)
                .map(text::letters)
                .contains(&text::letters(name))
        };
        // pkg-config's target is named after the prefix of its variables.
        let variable = word.strip_prefix("PkgConfig::").map_or(word.to_owned(), |prefix| format!("{prefix}_FOUND"));
        // A found package makes `OpenGL::GLU` only if it has found that library too.
        let is_target = is_part
            && lookup.kind == Sought::Library
            && word.split_once("::").is_some_and(|(_, name)| lookup.names[0] == name);
        lookup.variable == Some(variable) || is_target || (!is_part && lookup.names.iter().any(is_thing))
    };
    let is_spelt_out = |name: &String| lookup.kind == Sought::Header && name.contains('/') && error.contains(name);
    // `X11_Xi_FOUND` is about `X11_Xi_LIB`.
    let is_result = |word: &str| {
        let stem = word.strip_suffix("FOUND").filter(|stem| stem.matches('_').count() > 1);
        stem.zip(lookup.variable.as_ref()).is_some_and(|(stem, variable)| variable.starts_with(stem))
    };
    words(error).any(|word| is_about(word) || is_result(word)) || lookup.names.iter().any(is_spelt_out)
}

/// The project's own lines that an error names, the innermost first.
fn places(error: &str, recipe: &Recipe) -> Vec<Place> {
    let place = |word: &str| {
        let (file, line) = word.rsplit_once(':').filter(|_| !word.starts_with('/'))?;
        // An error that comes up while generating has a file, but no line.
        let line = if line.is_empty() && file.ends_with(LISTS) { 0 } else { line.parse().ok()? };
        Some(Place { file: text::resolve_in_tree(&recipe.cmake_directory, file), line })
    };
    error.split(' ').filter_map(place).collect()
}

/// Tells of the switches that gpack has set, and that an error or its conditions name.
fn own_switches(recipe: &Recipe, told: &str) -> Option<String> {
    let named = recipe.guessed.iter().filter(|(define, _)| words(told).any(|word| word == define.variable()));
    let named =
        text::list(named.map(|(define, reason)| format!("{} ({reason})", define.argument("", "", str::to_owned))));
    (!named.is_empty()).then(|| format!("gpack has chosen {named}; your own -D takes precedence"))
}

impl Learner<'_> {
    /// Adds to the error of the last configure what gpack could not supply, or has set itself.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match &self.likely_cause {
            Some(cause) => error.context(cause.clone()),
            None => error,
        }
    }

    /// The error, with the conditions around its lines and around the options that it names.
    fn with_conditions(&self, error: &str, places: &[Place]) -> String {
        let of_lines = places.iter().filter_map(|place| self.upstream.listing.at(place)?.command.guards.last());
        let of_options = words(error).filter_map(|word| self.upstream.declared.get(word)?.guard.as_ref());
        of_lines.chain(of_options).fold(error.to_owned(), |told, condition| format!("{told} {condition}"))
    }

    /// Makes a change that is taken back if the error stays. Each is tried once for an error.
    fn trial(
        &mut self,
        recipe: &mut Recipe,
        (name, error): (&str, &str),
        change: impl FnOnce(&mut Self, &mut Recipe) -> Result<bool>,
    ) -> Result<bool> {
        let before = recipe.clone();
        let is_changed = self.tried.insert(format!("{name} {error}")) && change(self, recipe)?;
        self.before_trial = is_changed.then(|| (before, Some(error.to_owned())));
        Ok(is_changed)
    }

    /// Returns whether there is anything left to try. `has_changed` says that the recipe is already another.
    pub(super) fn end_failure(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        reached: &[Reached],
        error: &str,
        mut has_changed: bool,
    ) -> Result<bool> {
        let places = places(error, recipe);
        let told = self.with_conditions(error, &places);
        let is_culprit = |search: &&Reached| {
            let is_named = names(&told, &search.lookup, false)
                || search
                    .unmet_parts()
                    .any(|part| part.lookup.kind != Sought::Program && names(error, &part.lookup, true));
            !search.is_met && (search.lookup.required || is_named)
        };
        // The error has come up inside of these.
        let under_way: Vec<&Reached> = reached.iter().filter(|search| places.contains(&search.lookup.place)).collect();
        let parts = reached.iter().filter(|search| search.is_met).flat_map(Reached::unmet_parts);
        let parts = parts.filter(|part| part.lookup.required || names(&told, &part.lookup, true));
        let helpers = under_way.iter().filter(|search| search.is_met).flat_map(|search| search.unmet_parts());
        let helpers = helpers.filter(|part| self.supplier.table.feature_name(&part.lookup) == deps::PKG_CONFIG);
        let culprits: Vec<&Reached> = reached.iter().filter(is_culprit).chain(parts).chain(helpers).collect();
        // Some of CMake's own modules stop the configure before they have a result.
        let cut_short =
            under_way.iter().filter(|search| search.lookup.required && search.lookup.kind == Sought::Package);
        for search in cut_short {
            has_changed |= self.supplier.add_known(recipe, &search.lookup)?;
        }
        for search in culprits.iter().copied().chain(&complaints::of_configure(&attempt.output, error)) {
            has_changed |= self.supplier.supply(recipe, search)?;
        }
        let asks_for_hipcc =
            HIP_COMPILERS.iter().any(|name| error.contains(name)) && error.to_lowercase().contains("compiler");
        if has_changed
            || (asks_for_hipcc && self.supplier.compile_with_hip(recipe)?)
            || recipe.drop_old_gpus(error)
            || pointers::at_module(recipe, attempt, words(error))
            || pointers::at_packages(recipe, attempt, error)
            || pointers::at_target(recipe, attempt, error)
            || (error.contains("DESTINATION")
                && pointers::at_install_directories(recipe, attempt, self.upstream.listing))
            || pointers::at_files(recipe, attempt, &culprits)
            || (["if given arguments", "incorrect number of arguments"].iter().any(|sign| error.contains(sign))
                && self.trial(recipe, ("quotes", error), |_, recipe| Ok(recipe.profile.mend.insert(Mend::Quotes)))?)
            || self.trial(recipe, ("module", error), |_, recipe| Ok(pointers::at_command(recipe, error)))?
            || self.replace_cpm(recipe, attempt, &places)?
            || self.avoid_downloads(recipe, attempt, reached)?
        {
            return Ok(true);
        }
        self.likely_cause = own_switches(recipe, &told);
        if let Some(search) = culprits.last() {
            let (name, label) = (&search.lookup.names[0], recipe.target.label());
            let reason = format!("it needs {name}, and gpack finds none that suits in {label}");
            if recipe.avoid(&search.lookup.guards, self.upstream.declared, &reason) {
                return Ok(true);
            }
            let mut is_found = self.supplier.is_toolchain(&search.lookup)?;
            for lookup in search.with_parts().map(|search| &search.lookup) {
                is_found = is_found || !self.supplier.packages_for(lookup)?.is_empty();
            }
            if !is_found {
                self.likely_cause = Some(format!(
                    "gpack finds no package for {name} in {label} (`define-dependencies` in a profile can name one)"
                ));
            }
        }
        let inside =
            under_way.iter().flat_map(|search| search.parts.iter().rev().filter(|part| !part.is_met).take(SUSPECTS));
        let before = reached.iter().rev().filter(|search| !search.is_met || search.lookup.required);
        let before = before.filter(|search| !suspects::is_for_tidiness(&search.lookup)).take(SUSPECTS);
        let guards = self.upstream.listing.guards_of(&places);
        let switches = optional::switches(&guards, self.upstream.declared);
        let shares_switch = |search: &&Reached| {
            let own = optional::switches(&search.lookup.guards, self.upstream.declared);
            !search.is_met && own.last().is_some_and(|switch| switches.contains(switch))
        };
        let conditions = self.conditions_for_sources(error);
        let fills_target = |search: &&Reached| !search.is_met && suspects::is_word_of(&conditions, search);
        Ok(self.try_suspects(recipe, error, inside.chain(reached.iter().filter(fills_target)))?
            || self.try_suspects(recipe, error, suspects::failed_probes(attempt, &told).iter())?
            || self.try_suspects(recipe, error, complaints::named_headers(error).iter())?
            || self.trial(recipe, ("location", error), |learner, recipe| {
                learner.point_at_system(recipe, &told, places.first())
            })?
            || (mend::SDK_VARIABLE.is_match(told.as_bytes())
                && self
                    .trial(recipe, ("sdk", error), |_, recipe| Ok(recipe.profile.mend.insert(Mend::SdkVariables)))?)
            || self.trial(recipe, ("version", error), |learner, recipe| Ok(learner.give_version(recipe, &places)))?
            || self.trial(recipe, ("git", error), |learner, recipe| Ok(learner.answer_for_git(recipe, &places)))?
            || places.first().map_or(Ok(false), |place| self.replace_absent(recipe, attempt, place))?
            || self.try_suspects(recipe, error, reached.iter().filter(shares_switch).take(SUSPECTS).chain(before))?
            || self.try_suspects(recipe, error, suspects::tested_packages(&told).iter())?
            || self.try_older_llvm(recipe, error)?
            || self.try_settings(recipe, attempt, error, &places)?
            || places.first().map_or(Ok(false), |place| self.replace_check(recipe, place))?
            || self.trial(recipe, ("tests", error), |_, recipe| Ok(recipe.do_without_tests(&places)))?
            || self.trial(recipe, ("cuda", error), |learner, recipe| learner.allow_cuda(recipe, error))?)
    }

    /// Sets a variable for the project's own version that upstream's scripts would pass. Returns whether there is one.
    fn give_version(&self, recipe: &mut Recipe, places: &[Place]) -> bool {
        let is_own = |variable: &&str| {
            let stem = variable.strip_suffix("VERSION").map(text::letters);
            stem.is_some_and(|stem| text::letters(&recipe.name).starts_with(&stem)) && recipe.is_free(variable)
        };
        let variable = places.iter().flat_map(|place| self.upstream.listing.unset_at(place)).find(is_own);
        let define = variable.map(|variable| Define::text(variable, &recipe.release.version));
        define.map(|define| recipe.guess(define, "upstream expects to be told its version")).is_some()
    }

    /// Gives the version to the variables from git that the failed commands read. Returns whether there are new ones.
    fn answer_for_git(&self, recipe: &mut Recipe, places: &[Place]) -> bool {
        let commands = places.iter().filter_map(|place| self.upstream.listing.at(place)).map(|found| &found.command);
        let texts = commands.flat_map(|command| command.arguments.iter().chain(command.guards.last()));
        let read = texts.flat_map(|text| words(text)).filter(|word| recipe.git_variables.contains(*word));
        let answered = &mut recipe.profile.edit.from_git;
        let before = answered.len();
        answered.extend(read.map(str::to_owned));
        answered.len() > before
    }

    fn try_suspects<'r>(
        &mut self,
        recipe: &mut Recipe,
        error: &str,
        suspects: impl Iterator<Item = &'r Reached>,
    ) -> Result<bool> {
        for search in suspects {
            let is_heavy = self.supplier.is_toolchain(&search.lookup)?;
            let supply = |learner: &mut Self, recipe: &mut Recipe| learner.supplier.supply(recipe, search);
            if !is_heavy && self.trial(recipe, (&search.lookup.names[0], error), supply)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn try_older_llvm(&mut self, recipe: &mut Recipe, error: &str) -> Result<bool> {
        let is_refused = ["llvm", "version"].iter().all(|word| error.to_lowercase().contains(word));
        for major in suspects::OLDER_LLVMS.into_iter().filter(|_| is_refused) {
            let is_older = recipe.llvm.is_none_or(|present| major < present);
            if is_older && self.trial(recipe, (major, error), |learner, recipe| learner.change_llvm(recipe, major))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries another build type, and the switches that the error names or that lead to it.
    fn try_settings(&mut self, recipe: &mut Recipe, attempt: &Attempt, error: &str, places: &[Place]) -> Result<bool> {
        let Some(place) = places.first().filter(|_| REFUSALS.iter().any(|sign| error.to_lowercase().contains(sign)))
        else {
            return Ok(false);
        };
        let is_about_type = text::letters(error).contains("buildtype")
            || words(error).any(|word| ["None", guess::BUILD_TYPE].contains(&word));
        let release = words(error).find(|word| word.eq_ignore_ascii_case("release")).unwrap_or("Release");
        for kind in [guess::BUILD_TYPE, release].into_iter().filter(|_| is_about_type) {
            if self.trial(recipe, (kind, error), |_, recipe| Ok(guess::name_build_type(recipe, kind)))? {
                return Ok(true);
            }
        }
        let declared = self.upstream.declared;
        let named = words(error).filter(|word| declared.get(*word).is_some_and(|option| option.kind == "BOOL"));
        let named = named.filter_map(|switch| Some((switch, attempt.switch(switch)?)));
        let guards = self.upstream.listing.guards_of(&Vec::from_iter(places.iter().rev().cloned()));
        let leading = optional::switches(&guards, declared).into_iter().rev();
        for (switch, value) in named.chain(leading) {
            let flip = |_: &mut Self, recipe: &mut Recipe| {
                recipe.guess(Define::switch(switch, !value), &format!("configuring stops at {place} otherwise"));
                Ok(true)
            };
            if recipe.may_flip(switch, value) && self.trial(recipe, (switch, error), flip)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
