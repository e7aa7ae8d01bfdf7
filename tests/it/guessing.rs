use gpack::deps::missing;
use gpack::profile::Sought;
use serde_json::json;

use crate::support::{Desk, column};

/// A project with no profile, whose top CMakeLists.txt is in a subdirectory.
fn plain_project() -> Desk {
    let desk = Desk::new();
    desk.sh("mkdir -p anvil-0.4/src; cp kiln/LICENSE anvil-0.4/; cp kiln/backends/zip/zip.c kiln/src/kiln.c kiln/include/kiln.h anvil-0.4/src/");
    desk.write(
        "anvil-0.4/README.md",
        "# anvil\n\n[![ci](x)](y)\n\n**anvil** is a library for striking numbers, which it does well.\n",
    );
    desk.write(
        "anvil-0.4/src/anvil.c",
        "#include <zlib.h>\n#include <stdio.h>\nint strike(void) { return puts(zlibVersion()); }\n",
    );
    desk.write(
        "anvil-0.4/src/FindSqueeze.cmake",
        "find_library(SQUEEZE_LIBRARY NAMES z zlib HINTS $ENV{SQUEEZE_ROOT})\nfind_path(SQUEEZE_INCLUDE_DIR zlib.h)\n\
         include(FindPackageHandleStandardArgs)\nfind_package_handle_standard_args(Squeeze DEFAULT_MSG SQUEEZE_LIBRARY)\n",
    );
    desk.write(
        "anvil-0.4/src/CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.16)
        project(Anvil C)
        include(GNUInstallDirs)
        option(ANVIL_BUILD_TESTS "Download and build the tests" ON)
        option(ANVIL_INSTALL "Install" OFF)
        option(ANVIL_GPU "Use GPUs" OFF)
        set(ROCM_PATH /opt/rocm CACHE PATH "ROCm")
        set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_SOURCE_DIR})
        find_package(Squeeze REQUIRED)
        if(ANVIL_GPU)
            find_package(NCCL REQUIRED)
            pkg_check_modules(MORE QUIET libibverbs>=1.5 unheard-of)
            option(ANVIL_GPU_WERROR "Never read" ON)
        endif()
        if(ANVIL_BUILD_TESTS)
            message(FATAL_ERROR "cannot download")
        endif()
        add_library(anvil anvil.c)
        target_link_libraries(anvil PRIVATE ${SQUEEZE_LIBRARY})
        if(ANVIL_INSTALL)
            install(TARGETS anvil)
            install(FILES kiln.h TYPE INCLUDE)
        endif()"#,
    );
    desk
}

#[test]
fn deps_looks_inside_find_modules_and_names_guards() {
    let desk = plain_project();
    let listed = &desk.gpack("deps anvil-0.4 --format json").exits(0).json()["dependencies"];
    assert_eq!(column(listed, "name"), ["Squeeze", "z", "zlib.h", "NCCL", "libibverbs", "unheard-of"]);
    let packages = |listed: &serde_json::Value| json!([0, 3, 4, 5].map(|index| &listed[index]["packages"]));
    assert_eq!(packages(listed), json!([["zlib1g-dev"], ["libnccl-dev"], ["libibverbs-dev"], []]));
    assert_eq!(
        json!([listed[3]["required"], listed[3]["guard"], listed[4]["required"]]),
        json!([true, "ANVIL_GPU", false])
    );
    let listed = &desk.gpack("deps anvil-0.4 --distro fedora --format json").exits(0).json()["dependencies"];
    assert_eq!(
        packages(listed),
        json!([["zlib-devel"], ["libnccl-devel"], ["rdma-core-devel"], ["pkgconfig(unheard-of)"]])
    );
}

#[test]
fn a_project_without_a_profile_is_packaged_on_guesses_that_init_writes_down() {
    let desk = plain_project();
    let ran =
        desk.gpack("build anvil-0.4 --out out --format json").exits(0).says("added zlib1g-dev: configuring looks for");
    let built = ran.says("chose -DANVIL_INSTALL=ON").says("chose -DROCM_PATH=/usr").says("private directory").json();
    assert_eq!(
        (column(&built["packages"], "name"), &built["lint"]["errors"]),
        (vec!["libanvil".to_owned(), "libanvil-dev".to_owned()], &json!([]))
    );
    assert!(
        desk.read("out/debian/control")
            .contains("Description: library for striking numbers, which it does well - shared")
    );
    assert!(!desk.read("out/debian/rules").contains("WERROR"));
    desk.gpack("build anvil-0.4 --distro fedora --no-lint --out rpm").exits(0).says("added zlib-devel");

    desk.write("anvil.yaml", desk.gpack("init anvil-0.4").exits(0).out + "guess: false\n");
    desk.gpack("emit anvil.yaml --source anvil-0.4 --out again").exits(0);
    desk.sh("diff -r -x gpack.json out/debian again/debian");
}

#[test]
fn a_guessed_summary_does_not_start_with_the_name() {
    let desk = plain_project();
    for opening in ["ANVIL stands for A Numeric VIse Library, a", "Anvil: a", "anvil - the"] {
        desk.write("anvil-0.4/README.md", format!("{opening} hammer for very hard numbers.\n"));
        let profile = desk.gpack("init anvil-0.4").exits(0).out;
        let summary = profile.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap();
        assert_eq!(summary.trim_matches('"'), "hammer for very hard numbers");
    }
}

#[test]
fn cmakes_complaints_lead_to_lines_of_the_file_index() {
    let output = "-- Package 'libfoo', required by 'virtual:world', not found\nCMake Error at x:1 (find_package):\n  \
                  Could not find a package configuration file provided by\n  \"Bar\" with any of the following names:";
    let complaints = missing::complaints(output, &[]);
    assert_eq!(complaints, [(Sought::Package, "Bar".to_owned()), (Sought::Module, "libfoo".to_owned())]);
    let listed = "  The following required packages were not found:\n\n   - xcb\n   - libnl-3.0>=3.2\n\nCall Stack";
    assert_eq!(missing::complaints(listed, &[]), ["xcb", "libnl-3.0"].map(|name| (Sought::Module, name.to_owned())));
    let index = b"usr/lib/x86_64-linux-gnu/cmake/bar/bar-config.cmake    libdevel/libbar-dev\n\
                  usr/share/cmake/FooBar/FooBarConfig.cmake devel/other\n\
                  usr/share/pkgconfig/libfoo.pc   non-free/libdevel/libfoo-dev,libs/second\n";
    let providers = |(kind, name): &(Sought, String)| {
        missing::pattern(*kind, name)
            .unwrap()
            .captures_iter(index)
            .map(|line| String::from_utf8_lossy(&line["package"]).into_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(complaints.iter().map(providers).collect::<Vec<_>>(), [["libbar-dev"], ["libfoo-dev"]]);
}
