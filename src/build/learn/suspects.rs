//! Guesses what a configure lacks when its error follows no failed search.

use anyhow::Result;

use super::{Attempt, Learner, failure};
use crate::cmake::trace::Call;
use crate::deps::{Lookup, Reached};
use crate::profile::Sought;
use crate::recipe::{Define, Recipe};
use crate::text::{self, pattern};

/// The versions of LLVM before the default that gpack's table has, the newest first.
pub const OLDER_LLVMS: [&str; 2] = ["18", "17"];

/// A target whose sources are all in a language that is off has none to be linked in.
const LACKS_LANGUAGE: [&str; 2] = ["language CUDA was requested", "determine linker language"];

/// The programs with which upstream's developers tidy and check their sources. No configure fails for want of one in silence.
const FOR_TIDINESS: &str = "astyle black clang-apply clang-format clang-query clang-tidy cmake-format cppcheck cpplint \
                            flake8 gcov genhtml include-what-you-use iwyu lcov uncrustify valgrind yapf";

pub fn is_for_tidiness(lookup: &Lookup) -> bool {
    lookup.kind == Sought::Program && FOR_TIDINESS.split(' ').any(|name| lookup.names[0].starts_with(name))
}

/// The packages that conditions ask about, although upstream has looked for them in a way of its own.
pub fn tested_packages(told: &str) -> Vec<Reached> {
    let tests = pattern(r"NOT \(?(\w+)_FOUND\b");
    tests.captures_iter(told).map(|found| Reached::unmet(Sought::Package, &found[1])).collect()
}

/// The libraries and headers that upstream has probed for in vain, where conditions ask about the result.
pub fn failed_probes(attempt: &Attempt, told: &str) -> Vec<Reached> {
    let sought = |call: &Call| {
        let (kind, names, result) = match (call.name.as_str(), &call.arguments[..]) {
            ("check_library_exists", [name, .., result]) => (Sought::Library, name, result),
            (probe, [names, result, ..]) if probe.starts_with("check_include_file") => (Sought::Header, names, result),
            _ => return None,
        };
        let has_failed = attempt.cache.get(result).is_some_and(String::is_empty);
        // The headers before the last are those that it needs.
        let name = names.rsplit(';').next().filter(|_| has_failed && failure::words(told).any(|word| word == result));
        name.map(|name| Reached::unmet(kind, name))
    };
    attempt.calls.iter().filter(|call| call.is_own).filter_map(sought).collect()
}

/// Whether a variable in the conditions has what a search is for as a word, as `APP_HAVE_VULKAN` does.
pub fn is_word_of(conditions: &str, search: &Reached) -> bool {
    let variables = conditions.split([' ', '(', ')']).filter(|word| text::is_plain(word, "_"));
    let mut words = variables.flat_map(|variable| variable.split('_').skip(1));
    words.any(|word| word.eq_ignore_ascii_case(&search.lookup.names[0]))
}

impl Learner<'_> {
    /// The conditions under which the targets that an error calls empty would get sources.
    pub(super) fn conditions_for_sources(&self, error: &str) -> String {
        let empty: Vec<&str> =
            error.split("No SOURCES given to target: ").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
        let commands = self.upstream.listing.commands("target_sources").map(|statement| &statement.command);
        let of_empty =
            commands.filter(|command| command.arguments.first().is_some_and(|name| empty.contains(&&**name)));
        of_empty.filter_map(|command| command.guards.last().cloned()).collect::<Vec<_>>().join(" ")
    }

    /// Adds CUDA, with its switches as upstream has them, if an error shows that sources in that language cannot be done
    /// without. Returns whether that is a change.
    pub(super) fn allow_cuda(&mut self, recipe: &mut Recipe, error: &str) -> Result<bool> {
        let is_needed = LACKS_LANGUAGE.iter().any(|sign| error.contains(sign))
            && self.upstream.listing.arguments().any(|word| word.ends_with(".cu"));
        if !is_needed || recipe.unwished.contains("cuda") {
            return Ok(false);
        }
        let is_off = |(define, _): &mut (Define, String)| {
            define.name.ends_with("_CUDA") && *define == Define::switch(&define.name, false)
        };
        let was_off = recipe.guessed.extract_if(.., is_off).count() > 0;
        Ok(self.supplier.add_known(recipe, &Reached::unmet(Sought::Package, "CUDAToolkit").lookup)? || was_off)
    }

    /// Puts another LLVM in the place of the one that gpack has added. Returns whether the target has it.
    pub(super) fn change_llvm(&mut self, recipe: &mut Recipe, major: &'static str) -> Result<bool> {
        let mut lookup = Reached::unmet(Sought::Package, "LLVM").lookup;
        lookup.flavour = recipe.llvm.map(str::to_owned);
        let (present, mut changed) = (self.supplier.packages_for(&lookup)?, recipe.clone());
        changed.dependencies.retain(|dependency| {
            dependency.sought.is_none() || !dependency.packages.iter().any(|package| present.contains(package))
        });
        (lookup.flavour, changed.llvm) = (Some(major.to_owned()), Some(major));
        let is_changed =
            changed.dependencies.len() < recipe.dependencies.len() && self.supplier.add_known(&mut changed, &lookup)?;
        if is_changed {
            *recipe = changed;
        }
        Ok(is_changed)
    }
}
