//! The headers that gpack installs where upstream does not.

use crate::mending::tongs;
use crate::products::planned_files;

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn headers_are_installed_where_nothing_is_compiled() {
    let desk = tongs("");
    desk.sh("cd tongs-1.0; mv include/tongs.h Tongs.hpp; rmdir include");
    desk.write(
        "tongs-1.0/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nset(NAME Tongs)\nproject(${NAME} CXX)\nadd_executable(example tongs.cpp)\n",
    );
    assert!(planned_files(&desk).contains("/usr/include/Tongs.hpp"));
    desk.sh("cd tongs-1.0; mkdir -p src/tongs; mv Tongs.hpp src/tongs/jaw.hxx");
    assert!(planned_files(&desk).contains("\"/usr/include/tongs\""));
}

#[test]
fn a_library_gets_the_header_of_its_name_and_no_other() {
    let desk = tongs("install(TARGETS tongs)");
    desk.write("tongs-1.0/include/private.h", "");
    let files = planned_files(&desk);
    assert!(files.contains("/usr/include/tongs.h") && !files.contains("private.h"), "{files}");
}

#[test]
fn the_headers_that_a_library_offers_to_its_users_are_installed() {
    let desk = tongs(
        "target_include_directories(tongs PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include> PRIVATE own/include)",
    );
    desk.sh("cd tongs-1.0; mkdir -p core own/include; mv include core/; touch core/include/jaw.h own/include/rivet.h");
    let files = planned_files(&desk);
    assert!(files.contains("/usr/include/jaw.h") && !files.contains("rivet.h"), "{files}");

    desk.sh("cd tongs-1.0; mv core/include grips; echo '#pragma once' > grips/jaw.h");
    desk.write(
        "tongs-1.0/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(tongs CXX)\nadd_library(tongs INTERFACE)\n\
         target_sources(tongs INTERFACE ${PROJECT_SOURCE_DIR}/grips/jaw.h)\ntarget_include_directories(tongs INTERFACE .)\n",
    );
    assert!(planned_files(&desk).contains("/usr/include/grips"));
}

#[test]
fn a_static_library_gets_its_header_too() {
    let desk = tongs("install(TARGETS tongs)");
    desk.replace("tongs-1.0/CMakeLists.txt", "tongs tongs.cpp", "tongs STATIC tongs.cpp");
    let files = planned_files(&desk);
    assert!(files.contains("libtongs.a") && files.contains("/usr/include/tongs.h"), "{files}");
}

#[test]
fn the_headers_of_an_inner_library_in_the_interface_are_installed_apart() {
    let desk = tongs(
        "add_library(jaws INTERFACE)\ntarget_include_directories(jaws INTERFACE ${tongs_SOURCE_DIR}/jaws/include)\n\
         add_library(rivet INTERFACE)\ntarget_include_directories(rivet INTERFACE rivet/include)\n\
         target_link_libraries(tongs PRIVATE rivet PUBLIC jaws)",
    );
    desk.write("tongs-1.0/jaws/include/jaws.h", "\n");
    desk.write("tongs-1.0/rivet/include/rivet.h", "\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let patch = desk.read("out/debian/patches/gpack-install-rules.patch");
    assert!(
        patch.contains("jaws/include/ DESTINATION include/tongs ") && !patch.contains("rivet/include/ "),
        "{patch}"
    );
}

#[test]
fn headers_are_found_in_inc_too() {
    let desk = tongs("");
    desk.sh("cd tongs-1.0; mv include inc; mv inc/tongs.h inc/grip.h; sed -i s/tongs.h/grip.h/ tongs.cpp");
    desk.replace("tongs-1.0/CMakeLists.txt", "directories(include)", "directories(inc)");
    assert!(planned_files(&desk).contains("/usr/include/grip.h"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_project_named_after_its_language_installs_its_library_and_header() {
    let desk = tongs("set_property(TARGET tongs PROPERTY SOVERSION)\ninstall(TARGETS tongs)");
    desk.replace("tongs-1.0/CMakeLists.txt", "project(tongs ", "project(Tongs.cpp ");
    assert!(planned_files(&desk).contains("/tongs.h\""));
    desk.replace("tongs-1.0/CMakeLists.txt", "install(TARGETS tongs)", "add_executable(convert tongs.cpp)");
    let files = planned_files(&desk);
    assert!(files.contains("/libtongs.so\"") && files.contains("\"/usr/include/tongs"), "{files}");
}

#[test]
fn the_libraries_that_a_function_makes_get_install_rules_too() {
    let desk = tongs(
        "function(AddPart name kind)\nadd_library(${name} ${kind} ${PROJECT_SOURCE_DIR}/tongs.cpp)\nendfunction()\n\
                      addpart(tongs_jaws STATIC)\nadd_subdirectory(tests)",
    );
    desk.write("tongs-1.0/tests/CMakeLists.txt", "AddPart(tongs_dummy STATIC)\n");
    let files = planned_files(&desk);
    assert!(files.contains("/libtongs_jaws.a") && !files.contains("dummy"), "{files}");
}
