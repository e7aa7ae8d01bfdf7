//! How CMake and pkg-config find the installed project, and a test that they do.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Link, Package, PlannedFile};
use crate::recipe::Recipe;
use crate::recipe::hidden::package_in;
use crate::text::{self, pattern};

/// A package's file, where `find_package` looks for one.
static CMAKE_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^/(?:cmake/(?<in>[^/]+)|(?<above>[^/]+)(?:/(?i:cmake))?)/(?<name>\w[\w+-]*?)(?:Config|-config)\.cmake$")
});
static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^/pkgconfig/(?<name>\w[\w.+-]*)\.pc$"));

pub const SCRIPT: &str = "discover";
pub const SCRIPT_TEXT: &str = r#"#!/bin/sh
# Checks that the installed CMake packages and pkg-config modules load, and that a program links with what they give.
# Arguments: [--no-link] cmake:PACKAGE... pkg-config:MODULE...
set -eu
cd "${AUTOPKGTEST_TMP:-$(mktemp -d)}"
echo 'int main() {}' >main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(discover C CXX)
foreach(sibling IN LISTS SIBLINGS)
  find_package(${sibling} CONFIG QUIET)
endforeach()
find_package(${SOUGHT} CONFIG REQUIRED)
add_executable(discover main.cpp)
get_directory_property(targets IMPORTED_TARGETS)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  string(TOLOWER "${target};${SOUGHT}" names)
  string(FIND ${names} at)
  if(LINK AND at EQUAL 0 AND type MATCHES "(SHARED|STATIC|INTERFACE)_LIBRARY")
    target_link_libraries(discover PRIVATE ${target})
  endif()
endforeach()
END

link=ON
for sought; do
    name=${sought#*:}
    case $sought in
    --no-link) link=OFF ;;
    cmake:*)
        # A package may expect its user to have loaded others of the project.
        siblings=$(printf '%s\n' "$@" | grep -vxF "$sought" | sed -n 's/^cmake://p' | paste -sd';')
        cmake -B "with-$name" -DCMAKE_BUILD_TYPE=Release -DSOUGHT="$name" -DLINK=$link ||
            cmake -B "with-$name" -DSIBLINGS="$siblings"
        cmake --build "with-$name"
        ;;
    *)
        flags=$(pkg-config --cflags --libs "$name")
        # shellcheck disable=SC2086 # The flags are several words.
        [ $link = OFF ] || c++ -o discover main.cpp $flags
        ;;
    esac
done
echo "found $*"
"#;

/// Links through which CMake and pkg-config find a project in its private directory. What it
/// bundles gets none, so that it cannot hide the system's copy.
pub fn links(recipe: &Recipe, files: &[PlannedFile]) -> Vec<Link> {
    let own = recipe.layout.own_directory();
    let mut links: Vec<Link> = Vec::new();
    for file in files.iter().filter(|file| recipe.layout.private && !recipe.layout.hidden.holds(&file.path)) {
        let parts = Vec::from_iter(text::below(&file.path, &own).unwrap_or_default().split('/'));
        let (kind, name, target) = match parts[..] {
            // CMake looks only in a directory of the package's name.
            ["cmake", file] if let Some(name) = package_in(file) => ("cmake", name, format!("{own}/cmake")),
            [kind @ "cmake", name, _, ..] | [kind @ "pkgconfig", name] => (kind, name, format!("{own}/{kind}/{name}")),
            _ => continue,
        };
        let path = format!("{}/{kind}/{name}", recipe.layout.libdir);
        let is_bundled = recipe.bundled.iter().any(|bundled| name.trim_end_matches(".pc") == bundled.name);
        if !is_bundled && links.iter().all(|link| link.path != path) {
            links.push(Link { path, target });
        }
    }
    links
}

/// What a package offers to build systems, as arguments of [`SCRIPT`].
pub fn offers(recipe: &Recipe, package: &Package) -> BTreeSet<String> {
    let offer = |file: &PlannedFile| {
        let linked = |link: &Link| Some(format!("{}{}", link.path, text::beyond(&file.path, &link.target)?));
        let path = package.links.iter().find_map(linked).unwrap_or_else(|| file.path.clone());
        let rest = [&recipe.layout.libdir, "/usr/lib", "/usr/share"].iter().find_map(|top| text::beyond(&path, top))?;
        if let Some(module) = MODULE.captures(rest) {
            return Some(format!("pkg-config:{}", &module["name"]));
        }
        let (_, [directory, name]) = CMAKE_PACKAGE.captures(rest)?.extract();
        directory.to_lowercase().starts_with(&name.to_lowercase()).then(|| format!("cmake:{name}"))
    };
    package.files.iter().filter_map(offer).collect()
}
