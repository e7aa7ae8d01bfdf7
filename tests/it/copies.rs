//! Projects that hold a copy of another, with that one's install rules.

use crate::mending::{INSTALL, tongs};
use crate::products::planned_files;
use crate::support::{Desk, column, libdir};

fn with_copy(directory: &str, rest: &str) -> Desk {
    let desk = tongs(&format!("add_subdirectory(${{PROJECT_SOURCE_DIR}}/{directory})\n{rest}"));
    desk.write(&format!("tongs-1.0/{directory}/anvil.cpp"), "int strike() { return 0; }\n");
    desk.write(&format!("tongs-1.0/{directory}/anvil.h"), "int strike();\n");
    desk.write(
        &format!("tongs-1.0/{directory}/CMakeLists.txt"),
        "project(Anvil CXX)\r\nadd_library(anvil anvil.cpp)\r\nset_target_properties(anvil PROPERTIES SOVERSION 3)\r\n\
         install(TARGETS anvil)\r\ninstall(FILES anvil.h TYPE INCLUDE)",
    );
    desk
}

fn packages(desk: &Desk) -> Vec<String> {
    column(&desk.gpack("plan tongs-1.0 --format json").exits(0).json()["packages"], "name")
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_copy_that_only_programs_need_is_linked_in_and_not_installed() {
    let desk = with_copy(
        "anvil-master",
        "add_executable(pinch pinch.cpp)\ntarget_link_libraries(pinch anvil)\ninstall(TARGETS pinch)",
    );
    desk.write("tongs-1.0/pinch.cpp", "int strike();\nint main() { return strike(); }\n");
    let built = desk.gpack("build tongs-1.0 --no-lint --out out --format json").exits(0);
    assert_eq!(column(&built.says("anvil-master is not installed").json()["packages"], "name"), ["tongs"]);
    desk.sh("dpkg-deb -x out/tongs_*.deb files; test -z \"$(find files -name '*anvil*')\"; files/usr/bin/pinch");

    // No patch of gpack's reaches a type that a variable holds.
    desk.replace(
        "tongs-1.0/anvil-master/CMakeLists.txt",
        "add_library(anvil ",
        "set(TYPE SHARED)\nadd_library(anvil ${TYPE} ",
    );
    desk.gpack("plan tongs-1.0").exits(0).says(&format!("{}/tongs/libanvil.so.3", libdir()));
}

#[test]
fn a_copy_that_other_projects_may_need_stays_private_and_names_no_package() {
    let desk = with_copy("third_party/anvil", "install(FILES include/tongs.h TYPE INCLUDE)");
    let plan = desk.gpack("plan tongs-1.0 --format json").exits(0).json();
    assert_eq!(column(&plan["packages"], "name"), ["libtongs3", "libtongs-dev"]);
    assert_eq!(plan["packages"][0]["files"][0], format!("{}/tongs/libanvil.so.3", libdir()));
}

#[test]
fn a_copy_does_not_name_the_packages_of_a_project_without_install_rules() {
    let desk = with_copy("deps/anvil", "target_link_libraries(tongs anvil)");
    desk.replace("tongs-1.0/CMakeLists.txt", "tongs tongs.cpp", "tongs STATIC tongs.cpp");
    desk.replace("tongs-1.0/deps/anvil/CMakeLists.txt", "anvil anvil.cpp", "anvil SHARED anvil.cpp");
    let names = packages(&desk);
    assert!(
        names.contains(&"libtongs-dev".to_owned()) && names.iter().all(|name| !name.contains("anvil")),
        "{names:?}"
    );
}

#[test]
fn a_part_of_the_project_is_no_copy_unless_it_is_a_submodule() {
    let desk = with_copy("anvil", INSTALL);
    assert_eq!(packages(&desk), ["libanvil3", "libtongs1", "libtongs-dev"]);
    desk.write("tongs-1.0/.gitmodules", "[submodule \"anvil\"]\r\n\tpath = anvil\r\n");
    assert_eq!(packages(&desk), ["libtongs1", "libtongs-dev"]);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_library_that_is_copied_as_one_file_gives_way_to_the_distributions() {
    let desk = tongs(&format!("enable_language(C)\ntarget_sources(tongs PRIVATE store/sqlite3.c)\n{INSTALL}"));
    desk.write("tongs-1.0/store/sqlite3.h", "\u{feff}#pragma once\r\n#error the copy's header");
    desk.write("tongs-1.0/store/sqlite3.c", "#error the copy\n");
    desk.write(
        "tongs-1.0/tongs.cpp",
        "#include \"store/sqlite3.h\"\nint hold() { return sqlite3_libversion_number(); }\n",
    );
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("store/sqlite3.c is not compiled");
    assert!(desk.sh("dpkg-deb -f out/libtongs1_*.deb Depends").contains("libsqlite3-0"));

    desk.sh("cp -a out/debian first");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("diff -r first out/debian");
    desk.append("tongs-1.0/CMakeLists.txt", "install(FILES store/sqlite3.h DESTINATION include/tongs)\n");
    desk.gpack("emit tongs-1.0 --out offered").exits(0);
    assert!(!desk.path("offered/debian/patches").exists());
}

#[test]
fn a_copy_that_is_linked_in_keeps_to_the_instructions_of_every_cpu() {
    let desk = with_copy(
        "third_party/anvil",
        "add_executable(pinch tongs.cpp)\ntarget_link_libraries(pinch anvil)\ninstall(TARGETS pinch)",
    );
    desk.append(
        "tongs-1.0/third_party/anvil/CMakeLists.txt",
        "\ntarget_compile_options(anvil PRIVATE -mavx2)\nadd_library(anvil_fma STATIC anvil.cpp)\n\
         target_compile_options(anvil_fma PRIVATE -mfma)\ntarget_link_libraries(anvil anvil_fma)\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("note: -mavx2 taken out");
    desk.sh("cd tongs-1.0; QUILT_PATCHES=../out/debian/patches quilt push -a");
    let patched = desk.read("tongs-1.0/third_party/anvil/CMakeLists.txt");
    assert!(patched.contains("-mfma") && !patched.contains("-mavx2"), "{patched}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_copy_lends_the_packages_neither_its_public_names_nor_its_summary() {
    let desk = with_copy("anvil", "target_link_libraries(tongs anvil)\ninstall(TARGETS tongs)");
    desk.write("tongs-1.0/.gitmodules", "[submodule \"anvil\"]\n\tpath = anvil\n");
    desk.write("tongs-1.0/README", "Holding of hot numbers in plain C++ with no dependencies\n");
    desk.write("tongs-1.0/anvil/anvil.pc.in", "Name: anvil\nDescription: Block for striking numbers\nVersion: 3\n");
    desk.replace(
        "tongs-1.0/anvil/CMakeLists.txt",
        "TYPE INCLUDE)",
        "DESTINATION include/anvil)\nconfigure_file(anvil.pc.in anvil.pc)\n\
         install(FILES ${CMAKE_CURRENT_BINARY_DIR}/anvil.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)",
    );
    let files = planned_files(&desk);
    assert!(
        files.contains("/usr/include/tongs/anvil/anvil.h") && files.contains("/usr/include/tongs/tongs.h"),
        "{files}"
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("! grep -rs anvil.pc out/debian/*.links");
    assert!(desk.read("out/debian/control").to_lowercase().contains("description: holding of hot numbers"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn only_the_projects_own_cmake_package_finds_that_of_a_private_copy() {
    let export = |name: &str| {
        format!("install(EXPORT {name} NAMESPACE {name}:: DESTINATION ${{CMAKE_INSTALL_LIBDIR}}/cmake/{name}")
    };
    let desk = with_copy(
        "third_party/anvil",
        &format!(
            "target_link_libraries(tongs PUBLIC anvil)\ninstall(TARGETS tongs EXPORT tongs)\n{})\n\
             install(FILES tongs-config.cmake DESTINATION ${{CMAKE_INSTALL_LIBDIR}}/cmake/tongs)",
            export("tongs")
        ),
    );
    desk.replace(
        "tongs-1.0/third_party/anvil/CMakeLists.txt",
        "install(TARGETS anvil)",
        &format!("install(TARGETS anvil EXPORT anvil)\n{} FILE anvil-config.cmake)", export("anvil")),
    );
    desk.write(
        "tongs-1.0/tongs-config.cmake",
        "find_package(anvil REQUIRED)\ninclude(${CMAKE_CURRENT_LIST_DIR}/tongs.cmake)\n",
    );
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0);
    desk.sh("! dpkg-deb -c out/libtongs-dev_*.deb | grep -e '-gnu/cmake/anvil'");
    let (system, _work) = desk.fresh_system_with(&["cmake", "g++", "make", "pkgconf"].map(String::from), "out");
    system.install(&desk.named("out", &["libtongs1_", "libtongs-dev_"], ".deb")).unwrap();
    let user = "project(user NONE)\nfind_package(tongs REQUIRED)\nget_target_property(kind anvil::anvil TYPE)";
    let found = system
        .run(&format!("cd /tmp; echo '{user}' > CMakeLists.txt; cmake -B b -DCMAKE_PREFIX_PATH={}/cmake", libdir()))
        .unwrap();
    assert!(found.succeeded(), "{}", found.text);
}

#[test]
fn a_public_header_of_a_copy_conflicts_with_the_distributions_package() {
    let desk = tongs(&format!("add_subdirectory(third_party/utfcpp)\n{INSTALL}"));
    desk.write("tongs-1.0/third_party/utfcpp/utf8.h", "\n");
    desk.write(
        "tongs-1.0/third_party/utfcpp/CMakeLists.txt",
        "project(utf8cpp NONE)\ninstall(FILES utf8.h TYPE INCLUDE)\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(
        desk.read("out/debian/control").contains("Conflicts:\n libutfcpp-dev"),
        "{}",
        desk.read("out/debian/control")
    );
}

/// A library that links a copy of zlib, which has a function of its own.
fn with_zlib(calls: &str) -> Desk {
    let desk = tongs(&format!("add_subdirectory(lib/z)\ntarget_link_libraries(tongs PRIVATE zlibstatic)\n{INSTALL}"));
    desk.write(
        "tongs-1.0/lib/z/z.cpp",
        "extern \"C\" int zlibVersion() { return 1; }\nextern \"C\" int zlibHeat() { return 2; }\n",
    );
    desk.write("tongs-1.0/lib/z/CMakeLists.txt", "project(zlib CXX)\nadd_library(zlibstatic STATIC z.cpp)\n");
    desk.write("tongs-1.0/tongs.cpp", format!("extern \"C\" int {calls}();\nint hold() {{ return {calls}(); }}\n"));
    desk
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_distributions_library_takes_the_place_of_a_copied_directory() {
    let desk = with_zlib("zlibVersion");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("takes the place of lib/z");
    assert!(desk.sh("dpkg-deb -f out/libtongs1_*.deb Depends").contains("zlib1g"));

    desk.write("tongs.yaml", "edit: {subdirectories: {lib/z: add_subdirectory(lib/z)}}\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out out").exits(0);
    assert!(!desk.read("out/debian/control").contains("zlib1g-dev"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_copy_comes_back_if_the_project_needs_what_only_that_has() {
    for linking in ["", "target_link_options(tongs PRIVATE -Wl,--no-undefined)\n"] {
        let desk = with_zlib("zlibHeat");
        desk.append("tongs-1.0/CMakeLists.txt", linking);
        desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("lib/z is built after all");
        desk.gpack("emit tongs-1.0 --out out").exits(0);
        assert!(!desk.read("out/debian/control").contains("zlib1g-dev"));
    }
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_copy_stays_if_upstream_configures_its_targets() {
    let desk = with_zlib("zlibVersion");
    desk.append("tongs-1.0/CMakeLists.txt", "target_compile_definitions(zlibstatic PRIVATE HOT)\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(!desk.read("out/debian/control").contains("zlib1g-dev"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_static_library_can_be_used_without_the_copy_that_is_not_installed() {
    let desk = with_copy(
        "third_party/anvil",
        "target_link_libraries(tongs PUBLIC anvil)\ntarget_include_directories(tongs PUBLIC .)",
    );
    desk.replace("tongs-1.0/CMakeLists.txt", "add_library(tongs ", "add_library(tongs STATIC ");
    desk.write(
        "tongs-1.0/third_party/anvil/CMakeLists.txt",
        "project(Anvil CXX)\nadd_library(anvil STATIC anvil.cpp)\ntarget_include_directories(anvil PUBLIC .)\n",
    );
    desk.sh("rm -r tongs-1.0/include");
    desk.write("tongs-1.0/tongs.h", "#include \"anvil.h\"\nint hold();\n");
    desk.write("tongs-1.0/tongs.cpp", "#include \"tongs.h\"\nint hold() { return strike(); }\n");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("tongs takes in anvil");
    desk.write("user.cpp", "#include <tongs/tongs.h>\nint main() { return hold(); }\n");
    desk.sh("dpkg-deb -x out/libtongs-dev_*.deb .; c++ -Iusr/include user.cpp $(find usr -name '*.a'); ./a.out");
}

#[test]
fn a_copys_programs_stay_out_unless_the_project_runs_them() {
    let desk = with_copy("third_party/anvil", "target_link_libraries(tongs anvil)\ninstall(TARGETS tongs)");
    desk.sh("cd tongs-1.0/third_party/anvil; printf '#!/bin/sh\\n' | tee anvil-bind > anvil-run");
    desk.append("tongs-1.0/third_party/anvil/CMakeLists.txt", "\ninstall(PROGRAMS anvil-bind anvil-run TYPE BIN)\n");
    desk.append("tongs-1.0/tongs.cpp", "const char *helper = \"anvil-run\";\n");
    let files = planned_files(&desk);
    assert!(files.contains("/usr/bin/anvil-run") && !files.contains("anvil-bind"), "{files}");
}
