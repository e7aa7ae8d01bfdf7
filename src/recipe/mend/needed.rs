//! Tells from a configured build which of gpack's own patches it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{BARE_PYTHON, FATAL_WARNINGS, LIST_AS_PROPERTY, LTO_FLAG, NO_FORMAT, WERROR};
use crate::cmake::fileapi::{Compilation, Configured};
use crate::installed::{Installed, Kind};
use crate::patch::Tree;
use crate::profile::Mend;
use crate::python;
use crate::recipe::{Recipe, Upstream, build_flags, examples, flags, guess, headers, install_rules, misplaced};
use crate::text::{self, pattern};

/// What the path of a vendor's library becomes below `/usr`, or if the variable is empty. Debian has no libraries there.
static MISPLACED_LIBRARY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(/usr)?/lib(64)?/lib[\w+-]+\.so$"));
static FOREIGN_RUN_PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"-Wl,-rpath,(\S*:)?/usr/lib"));
static PLAIN_LIBDIR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(/usr(/local)?|\$ORIGIN/\.\.)/lib(32|64)?/?$"));

fn has_list_as_property(upstream: &Upstream<'_>) -> bool {
    let files = upstream.listing.commands("set_target_properties").map(|statement| &statement.file);
    let written =
        BTreeSet::from_iter(files).into_iter().filter_map(|file| text::read_unless_link(&upstream.tree.join(file)));
    written.into_iter().any(|written| LIST_AS_PROPERTY.is_match(written.as_bytes()))
}

/// What a configured build shows the need for. `commands` are those that it would run, on the files that `inputs` lists.
pub fn needed(
    recipe: &Recipe,
    upstream: &Upstream<'_>,
    configured: &Configured,
    cache: &BTreeMap<String, String>,
    commands: &str,
    inputs: &str,
) -> Result<Vec<Mend>> {
    let (layout, examples) = (&recipe.layout, examples::among(configured, upstream.name));
    let mut installed = configured.installed.clone();
    // The packaging moves Python's modules from wherever they are.
    installed.retain(|file| !python::is_module(&file.path));
    let is_misfiled = |(path, source): &(String, PathBuf)| {
        let names_libdir = |written: String| written.contains(text::base_name(&layout.libdir));
        path.starts_with("/usr/share/pkgconfig/") && text::read_unless_link(source).is_some_and(names_libdir)
    };
    let would_change = |mend: Mend| mend.patch(&Tree::new(upstream.tree), upstream.listing).map(|it| it.is_some());
    let lacks_build_flags = build_flags::are_dropped(commands, cache) && would_change(Mend::BuildFlags)?;
    let has_wrong_template = installed.iter().any(|file| file.path.ends_with(".pc")) && would_change(Mend::PkgConfig)?;
    let (of_copies, own) = layout.copies.theirs_and_own(configured);
    // A library without a version may be only for the project's programs, or a plugin for another's.
    let is_for_others = |file: &Installed| match file.kind {
        Kind::Library { .. } => {
            text::parent(&file.path) == layout.library_directory()
                && installed.iter().all(|other| other.kind != Kind::Program)
        }
        _ => file.kind == Kind::LinkerName || file.path.ends_with(".a"),
    };
    let lacks_headers = installed.iter().any(is_for_others)
        && !own.iter().any(|file| file.path.contains("/include") && !python::is_module(&file.path))
        && would_change(Mend::Headers)?;
    let is_in_the_open = |file: &&Installed| {
        text::below(&file.path, "/usr/include").is_some_and(|rest| text::beyond(rest, &recipe.name).is_none())
    };
    let disagrees = recipe.has_own_include_directory()
        && installed.iter().any(misplaced::is_description)
        && (headers::is_variable_read(upstream.listing) || !headers::crowding(configured).is_empty());
    let has_fixed_include_directory = (disagrees || (layout.private && of_copies.iter().any(is_in_the_open)))
        && would_change(Mend::IncludeDirectory)?;
    let lacks_products = configured.compilations.is_empty()
        && configured.installed.iter().all(|file| {
            file.kind == Kind::Other && !misplaced::is_for_building(file) && !python::is_module(&file.path)
        })
        && upstream
            .listing
            .products()
            .any(|product| install_rules::is_namesake(&product.command.arguments[0], upstream.name));
    let is_astray = |file: &Installed| {
        let is_for_linker = matches!(file.kind, Kind::Library { .. } | Kind::Plugin | Kind::Compiled)
            || ["/cmake/", "/pkgconfig/"].iter().any(|directory| file.path.contains(directory));
        let is_in_lib = ["/usr/lib/", "/usr/lib32/", "/usr/lib64/"].iter().any(|top| file.path.starts_with(top));
        is_for_linker && is_in_lib && text::below(&file.path, &layout.library_directory()).is_none()
    };
    let is_beside_prefix = |file: &Installed| {
        file.path.starts_with("/usr/local/") || !["/usr/", "/etc/"].iter().any(|top| file.path.starts_with(top))
    };
    // Packaging strips the rest, and leaves a library with nothing in it.
    let lacks_machine_code = |made: &Compilation| {
        let is_fat = made.flags.contains("-ffat-lto-objects") && !made.flags.contains("-fno-fat-lto-objects");
        made.path.ends_with(".a") && !is_fat && made.flags.iter().any(|flag| LTO_FLAG.is_match(flag))
    };
    // CMake looks for a package in the directories whose names start with its own.
    let project = guess::project_argument(upstream.listing, None).unwrap_or_default().to_lowercase();
    let is_as_on_windows = |file: &Installed| {
        let path = file.path.to_lowercase();
        let package = path.strip_circumfix("/usr/cmake/", "config.cmake");
        package.is_some_and(|package| project.starts_with(package.trim_end_matches('-')))
    };
    let is_needed = |mend: &Mend| match mend {
        Mend::LibraryDirectory => installed.iter().any(is_astray) || configured.origins.iter().any(is_misfiled),
        Mend::RunPaths => configured.has_run_path_flags && !layout.needs_run_paths(&configured.installed),
        Mend::LinkPaths => layout.needs_run_paths(&configured.installed) && FOREIGN_RUN_PATH.is_match(commands),
        Mend::PrivateRunPath => {
            layout.sets_run_path() && configured.run_paths.iter().any(|path| PLAIN_LIBDIR.is_match(path))
        }
        Mend::Prefix => configured.prefix != "/usr" || installed.iter().any(is_beside_prefix),
        Mend::Lto => configured.compilations.iter().any(lacks_machine_code),
        Mend::BuildFlags => lacks_build_flags,
        Mend::Headers => lacks_headers,
        Mend::IncludeDirectory => has_fixed_include_directory,
        // A failed configure shows these, or the root or the trace does.
        Mend::SdkVariables | Mend::HostCompiler | Mend::Destdir | Mend::Cpm => false,
        Mend::Quotes => recipe.gpus().any(|gpu| gpu.architectures.len() > 1) && has_list_as_property(upstream),
        Mend::Python3 => BARE_PYTHON.is_match(commands),
        Mend::CmakeDirectory => installed.iter().any(is_as_on_windows),
        Mend::Analysers => commands.contains("__run_co_compile"),
        Mend::PkgConfig => has_wrong_template,
        Mend::InstallRules => configured.installed.iter().all(|file| examples.contains(&file.path)) || lacks_products,
        Mend::NativeCode => flags::NATIVE.iter().any(|flag| commands.contains(flag)),
        Mend::Werror => [&WERROR, &FATAL_WARNINGS, &NO_FORMAT].iter().any(|flag| flag.is_match(commands)),
        Mend::VendorPaths => {
            guess::VENDOR_PREFIXES.iter().any(|prefix| commands.contains(prefix)) || MISPLACED_LIBRARY.is_match(inputs)
        }
    };
    Ok(Mend::ALL.into_iter().filter(is_needed).collect())
}
