//! Keeps a build to the instructions that every CPU of its kind has.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::check::compilation;
use crate::cmake::fileapi::Configured;
use crate::cmake::options::{CmakeOption, Declared, truth};
use crate::profile::Mend;
use crate::recipe::{Define, Recipe, Upstream, flags, misplaced};
use crate::text;

static SWITCH: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(^|_)(S?SSE[\d_]*|AVX\w*|FMA|F16C|BMI2?|POPCNT)$"));
/// In the name of a variable or a file that is about one kind of CPU.
static INSTRUCTIONS: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)(\b|_)(s?sse|avx|amx|fma|f16c|bmi|simd|m?arch\b|cpu\b)"));
/// How code finds out what the CPU can do, by itself or through a library.
static ASKS_CPU: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"(?i-u)cpu_?(id|info|supports|features?|has|caps?\b)|getauxval|ifunc|has_?(avx|sse)\w*\(")
});

/// The switches for instructions that not every CPU has, and that upstream may turn on.
fn instruction_sets(declared: &Declared) -> impl Iterator<Item = &str> {
    let is_off = |option: &&CmakeOption| {
        truth(&option.default) == Some(false) || option.name.contains("DISABLE") || option.name.contains("NO_")
    };
    declared
        .values()
        .filter(move |option| option.kind == "BOOL" && SWITCH.is_match(&option.name) && !is_off(option))
        .map(|option| option.name.as_str())
}

/// Whether a person may have asked for the flags, or the files are variants for one CPU each.
fn are_meant(recipe: &Recipe, configured: &Configured) -> bool {
    let files = configured
        .compilations
        .iter()
        .filter(|made| !compilation::unportable_flags(&made.path, &made.flags).is_empty());
    let mut names = recipe.chosen().map(Define::variable).chain(files.map(|made| text::base_name(&made.path)));
    recipe.profile.plugins.iter().any(|plugins| !plugins.cpu_variants.is_empty())
        || names.any(|name| INSTRUCTIONS.is_match(name))
}

/// Turns upstream's switches off, and takes out the flags that remain after that.
pub fn keep_to_baseline(recipe: &mut Recipe, configured: &Configured, upstream: &Upstream<'_>) {
    let is_native = recipe.asks_for("NATIVE") || recipe.profile.allow.contains_key("cpu-above-baseline");
    let are_meant = is_native || are_meant(recipe, configured);
    if are_meant {
        recipe.profile.edit.dropped_flags.clear();
    }
    if is_native {
        recipe.profile.mend.remove(&Mend::NativeCode);
        return;
    }
    let own = configured.compilations.iter().map(|made| (&made.path, &made.flags));
    // The project may choose among its own libraries at run time, but not among those of a copy.
    let archives = configured.compilations.iter().flat_map(|made| &made.archives);
    let may_choose =
        LazyCell::new(|| misplaced::sources(upstream.tree).any(|(_, written)| ASKS_CPU.is_match(&written)));
    let always_run = archives.filter(|archive| {
        !compilation::unportable_flags(&archive.path, &archive.flags).is_empty()
            && (recipe.layout.copies.holding(&archive.directory).is_some() || !*may_choose)
    });
    let all = own.chain(always_run.map(|archive| (&archive.path, &archive.flags)));
    let unportable: BTreeSet<&String> =
        all.flat_map(|(path, flags)| compilation::unportable_flags(path, flags)).collect();
    let before = recipe.guessed.len();
    if recipe.profile.mend.contains(&Mend::NativeCode) || !unportable.is_empty() {
        for switch in instruction_sets(upstream.declared) {
            recipe.guess(Define::switch(switch, false), "packages run on other CPUs than the builder's");
        }
    }
    if !are_meant && recipe.guessed.len() == before {
        let fixed = unportable.into_iter().filter(|flag| flags::is_flag(flag) && !flag.ends_with("=native"));
        recipe.profile.edit.dropped_flags.extend(fixed.cloned());
    }
}
