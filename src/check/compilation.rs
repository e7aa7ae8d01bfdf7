//! What the compile lines show before anything is compiled.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Findings;
use crate::cmake::fileapi::Compilation;
use crate::inventory::Inventory;
use crate::pattern::Pattern;
use crate::recipe::Recipe;
use crate::text;

static ABOVE_BASELINE: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"^-m(sse[34].*|ssse3|avx.*|amx.*|fma4?|f16c|bmi2?|popcnt|lzcnt|aes|pclmul|sha|lasx|(arch|cpu)=.*)$")
});
static BASELINE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"=(x86-64|armv8-a|generic|power8|powerpc64le|rv64gc|z196|loongarch64)$"));

/// A static library that is named for its instructions is a part of another, which chooses it at run time.
static KERNEL_ARCHIVE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)[_-](s?sse\d|avx|amx|fma|f16c)[^/]*\.a$"));

fn above_baseline(flags: &BTreeSet<String>) -> Vec<&String> {
    flags.iter().filter(|flag| ABOVE_BASELINE.is_match(flag) && !BASELINE.is_match(flag)).collect()
}

/// The flags with which all of a file's code may use instructions that some CPUs lack.
pub fn unportable_flags<'a>(path: &str, flags: &'a BTreeSet<String>) -> Vec<&'a String> {
    if KERNEL_ARCHIVE.is_match(path) { Vec::new() } else { above_baseline(flags) }
}

pub fn check_cpu_flags(recipe: &Recipe, compilations: &[Compilation], findings: &mut Findings) -> Result<()> {
    let variants = Pattern::all(recipe.profile.plugins.iter().flat_map(|plugins| &plugins.cpu_variants))?;
    for compilation in compilations {
        let mut flags = above_baseline(&compilation.occasional_flags);
        let is_native = |flag: &&String| flag.ends_with("=native");
        if variants.iter().any(|pattern| pattern.matches(&compilation.path)) {
            flags.retain(is_native);
        }
        if !flags.is_empty() {
            let is_sure =
                flags.iter().any(is_native) || !unportable_flags(&compilation.path, &compilation.flags).is_empty();
            let extent = if is_sure { "it is" } else { "some of it is" };
            findings.add_if_sure(
                is_sure,
                "cpu-above-baseline",
                &compilation.path,
                format!("{extent} compiled with {}", text::list(flags)),
            );
        }
    }
    Ok(())
}

/// For files that gpack did not build, the flags that GCC recorded in the debug data have to do.
pub fn check_recorded_flags(inventory: &Inventory, findings: &mut Findings) {
    for (path, object) in inventory.objects().filter(|(_, object)| object.kind != crate::elf::ObjectKind::Plugin) {
        let flags = above_baseline(&object.mentions.machine_flags);
        if !flags.is_empty() {
            findings.add_if_sure(
                false,
                "cpu-above-baseline",
                path,
                format!("some of it was compiled with {}", text::list(flags.iter().take(8))),
            );
        }
    }
}

/// The plugin directory has to reach the core, as a definition or as a string in its data.
pub fn check_plugin_directory(
    recipe: &Recipe,
    compilations: &[Compilation],
    staged: &Inventory,
    findings: &mut Findings,
) {
    let Some((option, directory)) = recipe.layout.plugins().filter(|_| recipe.only.is_none()) else { return };
    let definitions = || {
        compilations.iter().flat_map(|compilation| {
            compilation.defines.iter().filter_map(|define| Some((&compilation.path, define.split_once('=')?)))
        })
    };
    let is_it = |value: &str| value.trim_matches('"').trim_end_matches('/') == directory;
    if let Some((path, (_, value))) = definitions().find(|(_, (name, value))| *name == option && !is_it(value)) {
        return findings.add(
            "plugin-directory-mismatch",
            path,
            format!("it looks in {value}, but the plugins are in {directory}"),
        );
    }
    let is_named = staged
        .objects()
        .any(|(_, object)| object.mentions.paths.iter().any(|named| super::placement::may_name(named, &directory)));
    if staged.has(&directory) && !is_named && !definitions().any(|(_, (_, value))| is_it(value)) {
        findings.add(
            "plugin-directory-mismatch",
            &directory,
            format!("no library or program knows this directory, although {option} names it"),
        );
    }
}
