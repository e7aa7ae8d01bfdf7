//! Headers and tests that need more than upstream's CMake says.

use gpack::cache::Context;
use gpack::deps::Providers;
use gpack::distro::Target;
use gpack::profile::Sought;

use crate::mending::{INSTALL, tongs};
use crate::support::{Silent, cache, column};

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_header_is_found_in_its_packages_directory_or_through_an_optional_search() {
    let desk = tongs(&format!(
        "find_package(ZLIB)\nif(ZLIB_FOUND)\nadd_compile_definitions(HAS_ZLIB)\nendif()\nfind_package(BZip2)\n\
         find_library(NODES numa)\nmark_as_advanced(NODES)\ntarget_link_libraries(tongs PRIVATE ${{NODES}})\n\
         include_directories(third_party/stb)\n{INSTALL}"
    ));
    desk.append(
        "tongs-1.0/tongs.cpp",
        "#ifdef HAS_ZLIB\n#include <zlib.h>\n#else\n#include <bundled_squeezer.h>\n#endif\n#include <stb_image.h>\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let (control, rules) = (desk.read("out/debian/control"), desk.read("out/debian/rules"));
    assert!(["zlib1g-dev", "libstb-dev", "libnuma-dev"].iter().all(|name| control.contains(name)), "{control}");
    assert!(!control.contains("bz2"), "{control}");
    assert!(rules.contains("DEB_CXXFLAGS_MAINT_APPEND = -idirafter/usr/include/stb\n"), "{rules}");
    assert!(!rules.contains("DEB_CFLAGS_MAINT_APPEND"), "{rules}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn tests_that_lack_a_device_are_left_out_but_not_those_that_show_a_fault() {
    let test = |name: &str, script: &str| format!("add_test(NAME {name} COMMAND sh -c \"{script}\")\n");
    let (sees, holds) = (test("sees", "echo No OpenCL platforms && false"), test("holds", "echo 3 not found && false"));
    let desk = tongs(&format!("enable_testing()\n{sees}{holds}add_executable(grip_test tongs.cpp)\n{INSTALL}"));
    desk.sh("mv tongs-1.0 pliers-1.0");
    desk.gpack("build pliers-1.0 --no-lint --out out")
        .exits(1)
        .says("grip_test is left out")
        .says("upstream's tests fail");
    desk.replace("pliers-1.0/CMakeLists.txt", "found && false", "found");
    desk.gpack("build pliers-1.0 --no-lint --out out").exits(0).says("a builder lacks what these tests need: sees");
    desk.gpack("emit pliers-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/rules").contains("-E '^(sees)$$'"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_distributions_package_stands_in_for_a_submodule_that_upstream_insists_on() {
    let desk = tongs(&format!(
        "if(NOT EXISTS \"${{CMAKE_SOURCE_DIR}}/ext/FMT/CMakeLists.txt\")\n  message(FATAL_ERROR \"Get the submodules\")\nendif()\n\
         add_subdirectory(ext/FMT)\ntarget_link_libraries(tongs PRIVATE fmt-header-only)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let patch = desk.read("out/debian/patches/gpack-subdirectories.patch");
    for line in ["+  # message(", "+find_package(fmt REQUIRED GLOBAL)", "(fmt-header-only ALIAS fmt::fmt-header-only)"]
    {
        assert!(patch.contains(line), "{patch}");
    }
    assert!(desk.read("out/debian/control").contains("libfmt-dev"));
    desk.sh("sed -i s/FMT/anvilworks/ tongs-1.0/CMakeLists.txt");
    desk.gpack("plan tongs-1.0").exits(1).says("Get the submodules");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_dependency_is_found_from_an_empty_target_or_from_upstreams_own_probe() {
    let others: String = (1..=5).map(|number| format!("find_package(Unheard{number} QUIET)\n")).collect();
    for needs_zlib in [
        format!(
            "find_package(ZLIB)\nset(TONGS_HAVE_ZLIB ${{ZLIB_FOUND}})\n{others}add_library(squeezer STATIC)\n\
             if(TONGS_HAVE_ZLIB)\ntarget_sources(squeezer PRIVATE tongs.cpp)\nendif()"
        ),
        "if(EXISTS /usr/include/zlib.h)\nset(ZLIB_FOUND ON)\nendif()\nif(NOT ZLIB_FOUND)\nmessage(FATAL_ERROR Alas)\nendif()"
            .to_owned(),
    ] {
        tongs(&format!("{needs_zlib}\n{INSTALL}")).gpack("plan tongs-1.0").exits(0).says("added zlib1g-dev");
    }
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_search_is_met_before_any_language_or_inside_a_wrapper_and_one_that_cannot_be_is_named() {
    let desk = tongs(&format!(
        "option(TONGS_USE_ZLIB \"\" ON)\nset(CMAKE_MODULE_PATH ${{CMAKE_SOURCE_DIR}})\n\
         if(TONGS_USE_ZLIB)\nfind_package(Squeezer)\nendif()\n{INSTALL}"
    ));
    desk.write("tongs-1.0/FindSqueezer.cmake", "find_package(ZLIB)\nset(Squeezer_FOUND ${ZLIB_FOUND} \"\")\n");
    desk.gpack("plan tongs-1.0").exits(0).says("added zlib1g-dev");
    desk.write("tongs-1.0/FindSqueezer.cmake", "");
    desk.replace("tongs-1.0/CMakeLists.txt", " CXX)", " NONE)\nfind_package(fmt REQUIRED)\nenable_language(CXX)");
    desk.gpack("plan tongs-1.0").exits(0).says("added libfmt-dev").says("-DCMAKE_PREFIX_PATH=");
    desk.replace("tongs-1.0/CMakeLists.txt", "fmt", "Anvilworks");
    desk.gpack("plan tongs-1.0").exits(1).says("gpack finds no package for Anvilworks in debian:trixie");
}

#[test]
fn a_library_in_an_absent_sdk_gives_way_to_the_distributions() {
    let desk = tongs(&format!("target_link_libraries(tongs PRIVATE \"${{VULKAN_SDK}}/lib/libz.so\")\n{INSTALL}"));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("added zlib1g-dev");
    assert!(desk.read("out/debian/patches/gpack-vendor-paths.patch").contains("PRIVATE \"-lz\")"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_search_that_looks_only_in_a_vendors_directory_is_given_its_result() {
    let desk = tongs(&format!(
        "find_path(Z_INCLUDE_DIR zlib.h PATHS /opt/smith NO_DEFAULT_PATH REQUIRED)\n\
         find_library(Z_LIBRARY z PATHS /opt/smith NO_DEFAULT_PATH REQUIRED)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-DZ_INCLUDE_DIR=/usr/include");
    assert!(desk.read("out/debian/rules").contains("-DZ_LIBRARY=/usr/lib/$(DEB_HOST_MULTIARCH)/libz.so"));
}

#[test]
fn a_condition_that_a_list_of_architectures_breaks_gets_quotes() {
    let desk = tongs(&format!("set(GPU_TARGETS a b)\nif(${{GPU_TARGETS}} STREQUAL all)\nendif()\n{INSTALL}"));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/patches/gpack-quotes.patch").contains("+if(\"${GPU_TARGETS}\" STREQUAL all)"));
}

#[test]
fn a_package_is_found_under_the_name_in_its_homepage() {
    let context = Context { cache: &cache(), reporter: &Silent };
    let mut providers = Providers::new(context, &Target::parse("debian").unwrap(), "tongs").unwrap();
    assert_eq!(providers.find(Sought::Package, "FunctionalPlus").unwrap().unwrap().package, "libfplus-dev");
}

#[test]
fn a_prefix_that_upstream_expects_to_be_told_is_that_of_the_system() {
    let desk = tongs(&format!(
        "add_custom_target(tables ALL DEPENDS ${{CMAKE_SOURCE_DIR}}/README ${{TERMS_INSTALL_DIR}}/share/common-licenses/GPL-3)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0").exits(0).says("chose -DTERMS_INSTALL_DIR=/usr");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_shared_target_stands_in_for_the_static_one_that_a_package_lacks() {
    let desk =
        tongs(&format!("find_package(Anvil REQUIRED PATHS ${{CMAKE_SOURCE_DIR}})\nadd_subdirectory(tool)\n{INSTALL}"));
    desk.write(
        "tongs-1.0/AnvilConfig.cmake",
        "add_library(anvil_lib SHARED IMPORTED)\n\
         set_target_properties(anvil_lib PROPERTIES IMPORTED_LOCATION /usr/lib/libanvil.so)\n",
    );
    desk.write(
        "tongs-1.0/tool/CMakeLists.txt",
        "add_executable(pinch ../tongs.cpp)\ntarget_link_libraries(pinch anvil_static)\ninstall(TARGETS pinch)\n",
    );
    desk.gpack("plan tongs-1.0").exits(0).says("anvil_lib is linked where upstream names anvil_static");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_optional_module_is_added_where_its_target_is_linked_all_the_same() {
    let later: String = (1..6).map(|number| format!("find_program(FILE{number} rasp{number})\n")).collect();
    let desk = tongs(&format!(
        "find_package(PkgConfig)\npkg_check_modules(SQUEEZE zlib IMPORTED_TARGET)\n{later}\
         target_link_libraries(tongs PRIVATE PkgConfig::SQUEEZE)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0").exits(0).says("added zlib1g-dev");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_library_that_is_opened_at_run_time_is_recommended() {
    let desk = tongs(&format!(
        "find_package(ZLIB REQUIRED)\n{INSTALL}\ninstall(FILES README DESTINATION share/aclocal)\ninstall(FILES README TYPE DOC)"
    ));
    let opens =
        ["libz.so.1", "libz.so", "libdl.so.2", "libabsent.so.4"].map(|name| format!("!dlopen(\"{name}\", RTLD_NOW)"));
    desk.write("tongs-1.0/tongs.cpp", format!("#include <dlfcn.h>\nint hold() {{ return {}; }}\n", opens.join(" + ")));
    let built = desk.gpack("build tongs-1.0 --out out --format json").exits(0).json();
    assert_eq!(column(&built["packages"], "name"), ["libtongs1", "libtongs-dev"]);
    assert_eq!(desk.sh("dpkg-deb -f out/libtongs1_*.deb Recommends").trim(), "zlib1g");
    let record = desk.read("out/debian/gpack.json");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert_eq!(desk.read("out/debian/gpack.json"), record);

    desk.gpack("build tongs-1.0 --distro fedora --out rpm").exits(0);
    assert!(desk.read("rpm/tongs.spec").contains(" libz.so.1()(64bit)\n"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_switch_that_is_on_by_default_gets_what_it_is_named_after_and_blas_needs_none() {
    let desk = tongs(&format!(
        "option(TONGS_ZLIB Squeeze ON)\nif(TONGS_ZLIB)\nfind_package(ZLIB)\nendif()\n\
         option(TONGS_NO_BZIP2 Never OFF)\nif(NOT TONGS_NO_BZIP2)\nfind_package(BZip2)\nendif()\n\
         option(TONGS_CUDA Fly ON)\nif(TONGS_CUDA)\nfind_package(CUDAToolkit)\nendif()\n\
         option(ENABLE_DBUS Talk ON)\nfind_package(PkgConfig)\npkg_check_modules(BUS dbus-1)\n\
         option(TONGS_SAMPLES_INSTALL Show OFF)\nfunction(put)\ncmake_parse_arguments(PUT INSTALL X Y)\n\
         if(PUT_INSTALL)\ninstall(FILES README TYPE DOC)\nendif()\nendfunction()\nfind_library(ALGEBRA blas)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let control = desk.read("out/debian/control");
    assert!(
        ["zlib1g-dev", "libdbus-1-dev", "libblas-dev"].iter().all(|name| control.contains(name))
            && !control.contains("bz2"),
        "{control}"
    );
    assert!(!control.contains("cuda"), "{control}");
    assert!(!desk.read("out/debian/rules").contains("_INSTALL=ON"));
    desk.gpack("emit tongs-1.0 --without blas,lapack --out out").exits(0);
    assert!(!desk.read("out/debian/control").contains("blas"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_failed_probe_and_a_missing_target_of_a_found_package_bring_their_libraries() {
    let desk = tongs(&format!(
        "include(CheckLibraryExists)\ncheck_library_exists(numa numa_available \"\" CAN_PLACE)\n\
         check_library_exists(bz2 BZ2_bzread \"\" CAN_SQUEEZE)\nif(NOT CAN_PLACE)\nmessage(FATAL_ERROR Unfit)\nendif()\n\
         find_package(X11 REQUIRED)\ntarget_link_libraries(tongs PRIVATE X11::Xcursor)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let control = desk.read("out/debian/control");
    assert!(
        control.contains("libnuma-dev") && control.contains("libxcursor-dev") && !control.contains("bz2"),
        "{control}"
    );
}
