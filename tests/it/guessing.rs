use gpack::deps::provider_in;
use gpack::profile::Sought;
use serde_json::json;

use crate::support::{Desk, column};

/// A project with no profile, whose top CMakeLists.txt is in a subdirectory.
fn plain_project() -> Desk {
    let desk = Desk::new();
    desk.sh("mkdir -p anvil-0.4/src; cp kiln/LICENSE anvil-0.4/; cp kiln/backends/zip/zip.c kiln/src/kiln.c kiln/include/kiln.h anvil-0.4/src/");
    desk.write(
        "anvil-0.4/README.md",
        "# anvil\n\n[![ci](x)](y)\n\n[**anvil**](z) is a library for striking numbers, which it does well.\n",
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
        desk.gpack("build anvil-0.4 --out out --format json").exits(0).says("added zlib1g-dev: the build looks for");
    let built = ran.says("chose -DANVIL_INSTALL=ON").says("chose -DROCM_PATH=/usr").says("private directory").json();
    assert_eq!(
        (column(&built["packages"], "name"), &built["lint"]["errors"]),
        (vec!["libanvil".to_owned(), "libanvil-dev".to_owned()], &json!([]))
    );
    assert!(
        desk.read("out/debian/control")
            .contains("Description: library for striking numbers, which it does well - shared")
    );
    assert!(desk.read("out/debian/control").contains("\n anvil is a library"));
    assert!(!desk.read("out/debian/rules").contains("WERROR"));
    desk.gpack("build anvil-0.4 --distro fedora --no-lint --out rpm").exits(0).says("added zlib-devel");

    desk.write("anvil.yaml", desk.gpack("init anvil-0.4").exits(0).out + "guess: false\n");
    desk.gpack("emit anvil.yaml --source anvil-0.4 --out again").exits(0);
    desk.sh("diff -r -x gpack.json out/debian again/debian");
}

#[test]
fn deps_reads_names_from_a_list_and_passes_over_the_templates_of_sources() {
    let desk = Desk::new();
    desk.write("vise/CMakeLists.txt", "if(APPLE)\ninclude(Algebra)\nelse()\ninclude(Algebra)\nendif()\n");
    desk.write(
        "vise/Algebra.cmake",
        "if(WIN32)\r\nset(WAYS winblas)\r\nendif()\r\nset(WAYS ${WAYS} blas)\r\nlist(APPEND WAYS cblas)\r\n\
         find_library(ALGEBRA NAMES ${WAYS} PATHS /usr/lib)\r\n",
    );
    desk.write("vise/config.h.cmake", "/* Made by CMake. */\nint width = @WIDTH@;\n");
    let listed = desk.gpack("deps vise --format json").exits(0).json();
    assert!(listed["dependencies"].to_string().contains("libblas-dev"), "{listed}");
    assert!(!listed.to_string().contains("winblas") && !listed.to_string().contains("config.h"), "{listed}");
}

#[test]
fn the_file_index_names_a_package_and_what_its_rpm_would_provide() {
    let index = b"usr/lib/x86_64-linux-gnu/cmake/bar/bar-config.cmake    libdevel/libbar-dev\n\
                  usr/share/cmake/FooBar/FooBarConfig.cmake devel/other\n\
                  usr/lib/cmake/BAR/BARConfig.cmake devel/shouting-dev\n\
                  usr/include/foo/foo.h   non-free/libdevel/libfoo-dev,libs/second\n\
                  usr/share/pkgconfig/libfoo.pc   non-free/libdevel/libfoo-dev,libs/second\n";
    let find = |kind, name| {
        provider_in(index, kind, name).unwrap().map(|found| (found.package, found.rpm_capability.unwrap()))
    };
    assert_eq!(find(Sought::Package, "Bar"), Some(("libbar-dev".to_owned(), "cmake(bar)".to_owned())));
    assert_eq!(find(Sought::Header, "foo/foo.h"), Some(("libfoo-dev".to_owned(), "pkgconfig(libfoo)".to_owned())));
    assert_eq!(find(Sought::Module, "foo"), None);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_optional_dependency_is_a_feature_that_no_builder_turns_on_by_chance() {
    let desk = plain_project();
    let optional = "option(USE_SQUASH \"\" OFF)\nif(USE_SQUASH)\nfind_package(ZLIB)\nendif()\nfind_package(CURL)";
    desk.replace("anvil-0.4/src/CMakeLists.txt", "find_package(Squeeze REQUIRED)", optional);
    desk.write("anvil-0.4/src/anvil.c", "int strike(void) { return 1; }\n");
    let plan = |arguments: &str| desk.gpack(&format!("plan anvil-0.4 --format json {arguments}"));
    let has_zlib = |plan: &serde_json::Value| plan["build_depends"].as_array().unwrap().contains(&json!("zlib1g-dev"));
    let plain = plan("").exits(0).says("chose -DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON").json();
    assert_eq!((has_zlib(&plain), &plain["optional_features"]), (false, &json!(["curl", "ibverbs", "nccl", "zlib"])));
    assert!(has_zlib(&plan("--with zlib").exits(0).says("chose -DUSE_SQUASH=ON").json()));
    assert!(has_zlib(&plan("-D USE_SQUASH=ON").exits(0).json()));
    plan("--with zlip").exits(2).says("did you mean `zlib`");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_header_that_only_the_compile_misses_is_added_and_remembered() {
    let desk = plain_project();
    desk.replace("anvil-0.4/src/CMakeLists.txt", "find_package(Squeeze REQUIRED)", "link_libraries(z)");
    desk.replace(
        "anvil-0.4/src/anvil.c",
        "#include <zlib.h>",
        "#define HIDDEN <numa.h>\n#include HIDDEN\n#include <zlib.h>",
    );
    desk.gpack("build anvil-0.4 --no-lint --out out").exits(0).says("the compile lacks numa.h");
    desk.gpack("emit anvil-0.4 --out out").exits(0).says("added libnuma-dev");
    assert!(desk.read("out/debian/control").contains("libnuma-dev"));
}
