//! Finds the symbols that built libraries use without linking anything that has them, and what would have them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::build::packager::{Compiled, STAGED};
use crate::check::loading::Undefined;
use crate::distro::{Format, Target};
use crate::elf::{self, Object};
use crate::installed::split_soname;
use crate::inventory::Inventory;
use crate::process;
use crate::profile::Sought;
use crate::recipe::flags::C_LIBRARY;
use crate::recipe::patches::Lessons;
use crate::text::{self, pattern};

/// A line of `nm --print-file-name`.
static DEFINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(.+):[0-9a-f]+ \w ([^\s@]+)"));
/// A routine of BLAS or LAPACK: a letter for the type of number, and Fortran's underscore.
static NUMERICAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[sdcz][a-z][a-z0-9]{2,5}_$"));
/// The linker finds these in GCC's own directory.
const WITH_COMPILER: [&str; 2] = ["atomic", "gomp"];
/// RPM distributions have these under other names than the root that stands in for them.
const NAMED_OTHERWISE: [&str; 2] = ["blas", "lapack"];

/// The symbols that the loader cannot resolve for each of these staged libraries. With a library absent, it cannot tell.
pub fn undefined_in<'a>(
    libraries: impl Iterator<Item = &'a str>,
    staged: &Inventory,
    compiled: &Compiled,
) -> Result<Undefined> {
    let inside = |path: &str| compiled.sandbox.inside(&format!("{STAGED}{path}"));
    let homes =
        staged.objects().filter(|(_, object)| object.kind.is_shared()).map(|(path, _)| inside(text::parent(path)));
    let search_path = format!("LD_LIBRARY_PATH={}", Vec::from_iter(homes.collect::<BTreeSet<_>>()).join(":"));
    let mut undefined = Undefined::new();
    for path in libraries {
        let library = inside(path);
        let report =
            process::capture(compiled.sandbox.command("", &["env", &search_path, "ldd", "-r", &library]))?.text;
        if !report.contains("not found") {
            let own = report.lines().filter_map(elf::undefined_symbol).filter(|(_, user)| *user == library);
            undefined.insert(path.to_owned(), own.map(|(symbol, _)| symbol.to_owned()).collect());
        }
    }
    Ok(undefined)
}

/// For each of the symbols that the root can be linked for, the name of the library.
fn providers(symbols: &BTreeSet<&str>, target: &Target, compiled: &Compiled) -> Result<BTreeMap<String, String>> {
    let libraries = compiled.root.libraries()?;
    let name_of = |path: &str| split_soname(text::base_name(path)).0.to_owned();
    let can_be_linked = |path: &&str| {
        let name = name_of(path);
        (WITH_COMPILER.contains(&name.as_str())
            || compiled.sandbox.has(&format!("{}/lib{name}.so", text::parent(path))))
            && text::is_plain(&name, "_.+-")
            && (target.format == Format::Deb || !NAMED_OTHERWISE.contains(&name.as_str()))
    };
    let paths = libraries.values().map(String::as_str).filter(can_be_linked);
    let words: Vec<&str> =
        ["nm", "--dynamic", "--defined-only", "--print-file-name"].into_iter().chain(paths).collect();
    let listing = process::capture(compiled.sandbox.command("", &words))?.text;
    let mut providers = BTreeMap::<String, String>::new();
    for [path, symbol] in DEFINED.captures_iter(&listing).map(|found| found.extract().1) {
        // Of `curses` and `ncursesw`, the plainer one is the likelier.
        let is_plainer = || providers.get(symbol).is_none_or(|known| name_of(path).len() < known.len());
        if symbols.contains(symbol) && is_plainer() {
            providers.insert(symbol.to_owned(), name_of(path));
        }
    }
    Ok(providers)
}

/// lintian refuses such a library, which the linker makes of code that calls only other libraries.
fn lacks_c_library(object: &Object) -> bool {
    let needed = &object.needed;
    object.kind.is_shared() && !needed.is_empty() && !needed.iter().any(|name| name.starts_with("libc.so."))
}

/// Adds what the next build should link, or have at hand for upstream's own probes.
pub fn learn(
    lessons: &mut Lessons,
    undefined: &Undefined,
    staged: &Inventory,
    target: &Target,
    compiled: &Compiled,
) -> Result<()> {
    let linked = &mut lessons.edits.linked_libraries;
    if target.format == Format::Deb && staged.objects().any(|(_, object)| lacks_c_library(object)) {
        linked.insert(C_LIBRARY.to_owned());
    }
    let mut symbols: BTreeSet<&str> = undefined.values().flatten().map(String::as_str).collect();
    if symbols.is_empty() {
        return Ok(());
    }
    staged.objects().flat_map(|(_, object)| &object.exports).for_each(|own| _ = symbols.remove(own.as_str()));
    let providers = providers(&symbols, target, compiled)?;
    if symbols.iter().any(|symbol| !providers.contains_key(*symbol) && NUMERICAL.is_match(symbol)) {
        lessons.missed.insert((Sought::Library, "lapack".to_owned()));
    }
    linked.extend(providers.into_values());
    Ok(())
}
