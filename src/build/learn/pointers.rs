//! Shows CMake what the root has, where upstream's search would not find it.

use std::collections::BTreeSet;

use super::Attempt;
use crate::cmake::listing::Listing;
use crate::cmake::trace::Call;
use crate::deps::{Lookup, Reached};
use crate::profile::Sought;
use crate::recipe::{Define, Recipe, Value, edits};
use crate::text;

const INSTALL_MODULE: &str = "GNUInstallDirs";
const INSTALL_DIRECTORIES: [&str; 4] =
    ["CMAKE_INSTALL_BINDIR", "CMAKE_INSTALL_DATADIR", "CMAKE_INSTALL_INCLUDEDIR", "CMAKE_INSTALL_MANDIR"];
/// Commands of CMake's own modules that a bundled project often loads for its host, each with its module.
const MODULES: [(&str, &str); 9] = [
    ("check_c_compiler_flag", "CheckCCompilerFlag"),
    ("check_cxx_compiler_flag", "CheckCXXCompilerFlag"),
    ("check_cxx_source_compiles", "CheckCXXSourceCompiles"),
    ("check_symbol_exists", "CheckSymbolExists"),
    ("cmake_dependent_option", "CMakeDependentOption"),
    ("configure_package_config_file", "CMakePackageConfigHelpers"),
    ("cpack_add_", "CPackComponent"),
    ("generate_export_header", "GenerateExportHeader"),
    ("write_basic_package_version_file", "CMakePackageConfigHelpers"),
];

/// Returns whether the variable was free to be set.
fn point(recipe: &mut Recipe, variable: &str, value: Value, reason: &str) -> bool {
    let define = Define { name: variable.to_owned(), value };
    let is_free = define.has_valid_name() && recipe.is_free(variable);
    if is_free {
        recipe.guess(define, reason);
    }
    is_free
}

/// A find module that a package keeps in its own directory, as HIP does. `words` are those of the error.
pub fn at_module<'a>(recipe: &mut Recipe, attempt: &Attempt, mut words: impl Iterator<Item = &'a str>) -> bool {
    let directory = |module: &str| {
        let name = module.strip_circumfix("Find", ".cmake")?.to_lowercase();
        attempt.has_library_file(&recipe.target, &format!("cmake/{name}/{module}")).then(|| format!("/cmake/{name}"))
    };
    let reason = "upstream looks for a find module in the vendor's directory";
    words.find_map(directory).is_some_and(|found| point(recipe, "CMAKE_MODULE_PATH", Value::InLibdir(found), reason))
}

/// The module for a command that upstream uses without loading it. CMake takes a module's name here from 3.29.
pub fn at_command(recipe: &mut Recipe, error: &str) -> bool {
    let error = error.to_lowercase();
    let found = MODULES.iter().find(|(command, _)| error.contains(&format!("unknown cmake command \"{command}")));
    let reason = "upstream uses a command of that module without loading it";
    found.is_some_and(|(_, module)| point(recipe, "CMAKE_PROJECT_INCLUDE", Value::Text((*module).to_owned()), reason))
}

/// Loads GNUInstallDirs for upstream, whose install rules may have had its variables from a copy that is now gone.
pub fn at_install_directories(recipe: &mut Recipe, attempt: &Attempt, listing: &Listing) -> bool {
    let names = |command: &str, word: &str| {
        listing.commands(command).any(|it| it.command.arguments.first().is_some_and(|first| first == word))
    };
    let is_lacking = |variable: &&str| {
        let read = format!("${{{variable}}}");
        let mut words = listing.commands("install").flat_map(|install| &install.command.arguments);
        !attempt.cache.contains_key(*variable) && words.any(|word| word.contains(&read)) && !names("set", variable)
    };
    let reason = "upstream uses the variables of that module without loading it";
    !names("include", INSTALL_MODULE)
        && INSTALL_DIRECTORIES.iter().any(is_lacking)
        && point(recipe, "CMAKE_PROJECT_INCLUDE", Value::Text(INSTALL_MODULE.to_owned()), reason)
}

/// A package's targets are known only in the directory that has looked for it, unlike those of a bundled copy.
pub fn at_target(recipe: &mut Recipe, attempt: &Attempt, error: &str) -> bool {
    let is_missed = |call: &Call| {
        call.name == "add_library"
            && call.arguments.iter().any(|word| word == "IMPORTED")
            && error.contains(&format!(" {} but the target was not found", call.arguments[0]))
    };
    attempt.calls.iter().any(is_missed) && make_targets_global(recipe)
}

fn make_targets_global(recipe: &mut Recipe) -> bool {
    let reason = "upstream uses a package outside the directory that looks for it";
    point(recipe, "CMAKE_FIND_PACKAGE_TARGETS_GLOBAL", Value::Text("ON".to_owned()), reason)
}

/// Distributions leave out a package's `foo_static`, and its shared target does as well. `linked` are left to the linker.
pub fn at_shared_targets(recipe: &mut Recipe, attempt: &Attempt, linked: &BTreeSet<&str>) {
    let shared = attempt.calls.iter().filter(|call| call.name == "add_library" && call.after("SHARED").is_some());
    for name in linked
        .iter()
        .filter(|name| !attempt.has_library_file(&recipe.target, &format!("lib{name}.a")))
        .collect::<Vec<_>>()
    {
        let Some(stem) = text::letters(name).strip_suffix("static").map(str::to_owned) else { continue };
        let is_twin = |target: &&String| {
            let own = text::letters(target.rsplit("::").next().unwrap_or_default());
            text::is_plain(target, edits::IN_TARGET)
                && own.strip_prefix(&stem).is_some_and(|rest| ["", "lib", "shared"].contains(&rest))
        };
        if let Some(twin) = shared.clone().map(|call| &call.arguments[0]).find(is_twin) {
            recipe.profile.edit.aliases.insert((*name).to_owned(), twin.clone());
        }
    }
    // Otherwise the alias, which comes last, would not reach the subdirectories.
    if recipe.profile.edit.aliases.keys().any(|name| text::letters(name).ends_with("static")) {
        make_targets_global(recipe);
    }
}

/// Until a language is enabled, CMake does not know the CPU's library directory.
pub fn at_packages(recipe: &mut Recipe, attempt: &Attempt, error: &str) -> bool {
    let has_language = ["C", "CXX"].iter().any(|name| attempt.cache.contains_key(&format!("CMAKE_{name}_COMPILER")));
    let reason = "upstream looks for packages before CMake knows the library directory";
    !has_language
        && error.contains("package configuration file")
        && point(recipe, "CMAKE_PREFIX_PATH", Value::InLibdir("/cmake".to_owned()), reason)
}

/// What a search for a file would give if it looked in the usual place.
fn usual_result(recipe: &Recipe, attempt: &Attempt, lookup: &Lookup) -> Option<Value> {
    let has = |path: String| attempt.sandbox.has(&path);
    let result = |name: &String| match lookup.kind {
        Sought::Header if lookup.variable.as_ref()?.to_uppercase().contains("INC") => {
            has(format!("/usr/include/{name}")).then(|| Value::Text("/usr/include".to_owned()))
        }
        Sought::Library => {
            let file = format!("/lib{}.so", name.trim_start_matches("lib").trim_end_matches(".so"));
            has(format!("/usr/lib/{}{file}", recipe.target.cpu.triplet())).then_some(Value::InLibdir(file))
        }
        _ => None,
    };
    lookup.names.iter().find_map(result)
}

/// The headers and libraries that upstream looks for only in a vendor's directories.
pub fn at_files(recipe: &mut Recipe, attempt: &Attempt, searches: &[&Reached]) -> bool {
    let mut has_changed = false;
    for Reached { lookup, .. } in searches.iter().flat_map(|search| search.with_unmet_parts()) {
        let Some((variable, value)) = lookup.variable.as_ref().zip(usual_result(recipe, attempt, lookup)) else {
            continue;
        };
        has_changed |= point(recipe, variable, value, "upstream does not look where the distribution has it");
    }
    has_changed
}

/// A dependency's prefix that upstream's own scripts would pass. Without it, the build's `inputs` name `/share/…`.
pub fn at_prefixes(recipe: &mut Recipe, attempt: &Attempt, listing: &Listing, inputs: &str) {
    let is_astray = |path: &&str| !attempt.sandbox.has(path) && attempt.sandbox.has(&format!("/usr{path}"));
    for path in inputs.lines().filter(|path| path.starts_with('/')).filter(is_astray) {
        let ending = format!("/{}", text::base_name(path));
        for statement in &listing.statements {
            let paths = statement.command.arguments.iter().filter(|word| word.ends_with(&ending));
            for variable in paths.filter_map(|word| Some(word.strip_prefix("${")?.split_once("}/")?.0)) {
                if !attempt.cache.contains_key(variable) && listing.unset_at(&statement.place()).contains(&variable) {
                    point(recipe, variable, Value::Text("/usr".to_owned()), "upstream expects to be told this prefix");
                }
            }
        }
    }
}
