//! What gets built and where it is installed, when upstream's defaults do not suit a package.

use crate::mending::{INSTALL, tongs};
use crate::support::{Desk, column, libdir};

pub fn planned_files(desk: &Desk) -> String {
    desk.gpack("plan tongs-1.0 --format json").exits(0).json()["packages"].to_string()
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn programs_are_switched_on_unless_that_does_no_good() {
    let desk = tongs(&format!(
        "macro(tongs_option NAME DEFAULT)\noption(TONGS_${{NAME}} \"\" ${{DEFAULT}})\nendmacro()\n\
         tongs_option(BUILD_TOOLS OFF)\nif(TONGS_BUILD_TOOLS)\nadd_executable(pinch tongs.cpp)\ninstall(TARGETS pinch)\nendif()\n{INSTALL}"
    ));
    assert!(planned_files(&desk).contains("/usr/bin/pinch"));
    desk.sh("sed -i s/BUILD_TOOLS/BUILD_PINCH/ tongs-1.0/CMakeLists.txt");
    assert!(planned_files(&desk).contains("/usr/bin/pinch"));
    for (old, new) in [("install(TARGETS pinch)", ""), ("pinch tongs.cpp", "pinch absent.cpp")] {
        desk.replace("tongs-1.0/CMakeLists.txt", old, new);
        assert!(!desk.gpack("plan tongs-1.0").exits(0).err.contains("BUILD_PINCH"));
    }
}

#[test]
fn upstreams_own_prefix_and_link_paths_give_way() {
    let desk = tongs(&format!(
        "set(CMAKE_INSTALL_PREFIX\n  ${{CMAKE_SOURCE_DIR}}/stage)\nset_property(TARGET tongs PROPERTY SOVERSION)\n\
         set_target_properties(tongs PROPERTIES INSTALL_RPATH_USE_LINK_PATH TRUE)\ntarget_link_directories(tongs PRIVATE /usr/lib/apt)\ntarget_link_libraries(tongs PRIVATE m)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert_eq!(desk.read("out/debian/patches/series"), "gpack-link-paths.patch\ngpack-prefix.patch\n");
    assert!(desk.read("out/debian/patches/gpack-prefix.patch").contains("+# set(CMAKE_INSTALL_PREFIX\n+#   $"));
}

#[test]
fn what_upstream_installs_beside_the_prefix_goes_below_it() {
    let desk = tongs(
        "install(TARGETS tongs LIBRARY DESTINATION \"${CMAKE_BINARY_DIR}/out\")\n\
         set(SETTINGS ${CMAKE_INSTALL_PREFIX}/etc/tongs CACHE PATH \"\")\ninstall(FILES README DESTINATION ${SETTINGS})\n\
         install(FILES include/tongs.h DESTINATION /usr/local/include/tongs)",
    );
    let files = planned_files(&desk);
    assert!(files.contains(&format!("\"{}/libtongs.so.1\"", libdir())), "{files}");
    assert!(files.contains("\"/usr/include/tongs/tongs.h\"") && files.contains("\"/etc/tongs/README\""), "{files}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_part_that_is_turned_off_takes_its_dependencies_along() {
    let desk = tongs(&format!(
        "option(TONGS_VIEWER \"\" ON)\nif(TONGS_VIEWER)\nfind_package(ZLIB REQUIRED)\nfind_package(Unobtainium REQUIRED)\nendif()\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-DTONGS_VIEWER=OFF");
    assert!(!desk.read("out/debian/control").contains("zlib"));
    desk.append("tongs-1.0/tongs.cpp", "#include <zlib.h>\n");
    desk.gpack("plan tongs-1.0").exits(0).says("zlib1g-dev");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn what_only_upstreams_developers_have_is_done_without() {
    let desk = tongs(&format!(
        "if(NOT DEFINED ENV{{VULKAN_SDK}})\nmessage(FATAL_ERROR \"Run the setup script first\")\nendif()\n\
         if(NOT EXISTS $ENV{{VULKAN_SDK}}/include/stdio.h)\nmessage(FATAL_ERROR \"Incomplete\")\nendif()\n\
         cmake_dependent_option(TONGS_SHINY \"\" ON UNIX OFF)\n\
         set_target_properties(tongs PROPERTIES CXX_CLANG_TIDY \"clang-tidy;-checks=*\")\n{INSTALL}"
    ));
    let built = desk.gpack("build tongs-1.0 --out out --no-lint").exits(0);
    built.says("-DCMAKE_PROJECT_INCLUDE=CMakeDependentOption");
    assert_eq!(desk.read("out/debian/patches/series"), "gpack-analysers.patch\ngpack-sdk-variables.patch\n");
}

#[test]
fn a_package_found_in_one_directory_can_be_linked_in_another() {
    let desk =
        tongs(&format!("add_subdirectory(external)\ntarget_link_libraries(tongs PRIVATE ZLIB::ZLIB)\n{INSTALL}"));
    desk.write("tongs-1.0/external/CMakeLists.txt", "find_package(ZLIB REQUIRED)\n");
    desk.gpack("plan tongs-1.0").exits(0).says("-DCMAKE_FIND_PACKAGE_TARGETS_GLOBAL=ON");
}

#[test]
fn broken_tests_and_a_probe_of_the_network_do_not_stop_configuring() {
    let desk = tongs(&format!("include(probe.cmake)\nadd_subdirectory(test)\nadd_subdirectory(demo)\n{INSTALL}"));
    desk.write("tongs-1.0/probe.cmake", "file(DOWNLOAD http://127.0.0.1:9/online online STATUS online)\n");
    desk.write("tongs-1.0/test/CMakeLists.txt", "no_such_command()\n");
    desk.write("tongs-1.0/demo/CMakeLists.txt", "file(DOWNLOAD http://127.0.0.1:9/data data EXPECTED_MD5 00)\n");
    desk.gpack("plan tongs-1.0").exits(0).says("test is left out of the build").says("demo is left out");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_build_type_a_location_and_a_version_are_given_where_upstream_insists() {
    let desk = tongs(&format!(
        "if(NOT CMAKE_BUILD_TYPE STREQUAL release)\nmessage(FATAL_ERROR \"Only release will do, not ${{CMAKE_BUILD_TYPE}}\")\nendif()\n\
         get_filename_component(HINT ${{ZLIB_DIR}} ABSOLUTE)\nstring(TOUPPER ${{TONGS_VERSION}} SHOUTED)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0")
        .exits(0)
        .says("-DCMAKE_BUILD_TYPE=release")
        .says("-DZLIB_DIR=/usr")
        .says("-DTONGS_VERSION=1.0");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_readme_is_read_past_its_heading_and_its_news() {
    let desk = tongs(INSTALL);
    desk.sh("rm tongs-1.0/README");
    desk.write("tongs-1.0/docs/README.de.md", "Tongs ist eine Zange fuer heisse Zahlen.\n");
    desk.write(
        "tongs-1.0/docs/README.md",
        "Tongs\n=====\nThe mailing list has moved to a new server.\n\nAbout\n-----\nTongs is a holder of hot numbers.\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("summary: holder of hot numbers\n").says("\n  Tongs is a holder");
    desk.write(
        "tongs-1.0/docs/README.md",
        "Tongs is a very fast and easy-to-use library for holding hot numbers of any size on several GPUs.\n\n\
         It needs https://github.com/smiths/anvil. Clone https://github.com/smiths/Tongs.git.\n",
    );
    let init = desk.gpack("init tongs-1.0").exits(0).says("summary: library for holding hot numbers of any size\n");
    init.says("homepage: https://github.com/smiths/Tongs\n");
    desk.write(
        "tongs-1.0/docs/README.md",
        "[Join the chat of the smiths](https://example.org)\n\nA set of jaws, grips and hooks for holding hot numbers \
         between GPUs&mdash;safely. So far it has:\n\n- jaws\n",
    );
    let init = desk.gpack("init tongs-1.0").exits(0).says("summary: jaws, grips and hooks for holding hot numbers\n");
    init.says("GPUs—safely.\n");
    desk.write(
        "tongs-1.0/docs/README.md",
        "    _|_ /\\ |\\| (_ _\\ __ a\n\nWhen numbers are hot, hands hurt. This library provides grips for them.\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("summary: grips for them\n");
    for (readme, summary) in [
        (
            "Table of contents\n\nTongs is a library that allows any application to hold numbers that are hot.",
            "library to hold numbers that are hot",
        ),
        ("# Tongs (Hot Number Holder)\n\nThe manual is available here:\n", "Hot Number Holder"),
        ("The purpose of this tool is to hold hot numbers.", "hold hot numbers"),
        (
            "Tongs is a holder of hot numbers for the easy and efficient everyday cooling.",
            "holder of hot numbers for the everyday cooling",
        ),
    ] {
        desk.write("tongs-1.0/docs/README.md", readme);
        desk.gpack("init tongs-1.0").exits(0).says(&format!("summary: {summary}\n"));
    }
    desk.write("tongs-1.0/docs/README.md", "# Hot number holder\n\nThe manual is available here:\n");
    desk.gpack("init tongs-1.0").exits(0).says("summary: Hot number holder\n");
}

#[test]
fn a_shim_does_not_take_the_place_of_another_projects_library() {
    let desk = tongs("set_target_properties(tongs PROPERTIES OUTPUT_NAME OpenCL)\ninstall(TARGETS tongs)");
    desk.sh("mv tongs-1.0/include/tongs.h tongs-1.0/include/own.h; echo 'int hold();' > tongs-1.0/tongs.cpp");
    let planned = planned_files(&desk);
    assert!(planned.contains("/tongs/libOpenCL.so.1") && planned.contains("\"libtongs1\""), "{planned}");
}

#[test]
fn a_library_that_no_patch_reaches_is_moved_to_where_its_pkg_config_file_says() {
    let desk = tongs(
        "string(TOLOWER LIB HOME)\ninstall(TARGETS tongs DESTINATION ${HOME})\ninstall(FILES include/tongs.h TYPE INCLUDE)\n\
         configure_file(tongs.pc.in tongs.pc @ONLY)\ninstall(FILES ${CMAKE_BINARY_DIR}/tongs.pc DESTINATION lib/pkgconfig)",
    );
    desk.write("tongs-1.0/tongs.pc.in", "prefix=/usr\nlibdir=${prefix}/lib\nName: tongs\nLibs: -L${libdir} -ltongs\n");
    let files = planned_files(&desk);
    assert!(files.contains(&format!("\"{}/libtongs.so.1\"", libdir())), "{files}");
}

#[test]
fn the_release_answers_where_configuring_cannot_do_without_git() {
    let desk = tongs(&format!(
        "execute_process(COMMAND git describe --tags\n  OUTPUT_VARIABLE TAG RESULT_VARIABLE FAILED)\n\
         execute_process(COMMAND git rev-parse HEAD OUTPUT_VARIABLE COMMIT)\n\
         string(REGEX REPLACE \"^v([0-9]+).*\" \"\\\\1\" MAJOR ${{TAG}})\n\
         set_property(TARGET tongs PROPERTY SOVERSION ${{MAJOR}}${{FAILED}}${{COMMIT}})\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("TAG gets the version");
    assert!(desk.read("out/debian/control").contains("Package: libtongs10\n"));
    desk.sh("mv tongs-1.0 tongs-2.0");
    desk.gpack("update out --to tongs-2.0").exits(0);
    assert!(desk.read("out/debian/control").contains("Package: libtongs20\n"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_program_of_the_projects_name_brings_its_optional_dependency_if_it_is_installed() {
    let desk = tongs(&format!(
        "find_package(ZLIB)\nif(ZLIB_FOUND)\nadd_executable(tongs-squeeze tongs.cpp)\ninstall(TARGETS tongs-squeeze)\nendif()\n{INSTALL}"
    ));
    assert!(planned_files(&desk).contains("/usr/bin/tongs-squeeze"));
    assert!(!desk.gpack("plan tongs-1.0 --without zlib").exits(0).out.contains("squeeze"));
    desk.replace("tongs-1.0/CMakeLists.txt", "install(TARGETS tongs-squeeze)", "");
    assert!(!desk.gpack("plan tongs-1.0").exits(0).out.contains("zlib1g-dev"));
}

#[test]
fn the_project_is_found_below_a_superbuild_and_is_not_named_after_its_neighbour() {
    let desk = tongs(INSTALL);
    desk.sh("mkdir -p smithy/tools; mv tongs-1.0 smithy/core; mv smithy/core/{README,LICENSE} smithy/");
    desk.write("smithy/tools/CMakeLists.txt", "project(gauges)\n");
    desk.write(
        "smithy/CMakeLists.txt",
        "project(SuperBuild NONE)\ninclude(ExternalProject)\nExternalProject_Add(all SOURCE_DIR ${PROJECT_SOURCE_DIR}/core)\n",
    );
    desk.gpack("plan smithy --upstream-version 1").exits(0).says("Preparing tongs 1").says("libtongs.so.1");
    desk.replace("smithy/core/CMakeLists.txt", "project(tongs CXX)", "");
    desk.gpack("plan smithy --upstream-version 1").exits(0).says("Preparing smithy 1");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_library_that_is_linked_but_not_installed_stays_static() {
    let desk = tongs(&format!("add_library(\n  jaw tongs.cpp)\ntarget_link_libraries(tongs PRIVATE jaw)\n{INSTALL}"));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-DCMAKE_POSITION_INDEPENDENT_CODE=ON");
    assert!(desk.read("out/debian/patches/gpack-static-libraries.patch").contains("+  jaw STATIC tongs.cpp)"));
    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "set_target_properties(jaw PROPERTIES SOVERSION 2)\ninstall(TARGETS jaw)\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/control").contains("Package: libjaw2"));
    let desk = tongs("add_executable(pinch tongs.cpp)\ntarget_link_libraries(pinch tongs)\ninstall(TARGETS pinch)");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-DBUILD_SHARED_LIBS=OFF");
    assert!(!desk.path("out/debian/patches").exists());
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn targets_of_other_names_are_installed_where_none_has_the_projects() {
    let desk = tongs("add_executable(speed_test tongs.cpp)\nadd_subdirectory(gauge)");
    desk.write("tongs-1.0/gauge/CMakeLists.txt", "project(gauge)\nadd_executable(measure ../tongs.cpp)\n");
    desk.replace("tongs-1.0/CMakeLists.txt", "project(tongs", "project(smithy");
    let files = planned_files(&desk);
    assert!(files.contains("libtongs.so.1") && files.contains("tongs.h") && !files.contains("/bin/"), "{files}");
    desk.append("tongs-1.0/CMakeLists.txt", "add_executable(pinch tongs.cpp)\n");
    let files = planned_files(&desk);
    assert!(
        files.contains("/usr/bin/pinch") && !["measure", "speed_test", ".so"].iter().any(|name| files.contains(name)),
        "{files}"
    );
}

#[test]
fn what_upstream_drops_into_its_prefix_is_moved_unless_a_source_looks_there() {
    let desk = tongs(
        "add_executable(tongs-cli cli.cpp)\ninstall(FILES FindTongs.cmake DESTINATION .)\n\
         install(FILES jaws.txt DESTINATION data)\ninstall(FILES jaws.txt DESTINATION kernels)",
    );
    desk.sh("cd tongs-1.0; touch FindTongs.cmake jaws.txt");
    desk.write("tongs-1.0/cli.cpp", "#include \"include/data/none.h\"\nconst char *home = PREFIX \"/kernels/\";\n");
    let files = planned_files(&desk);
    for path in ["share/tongs/FindTongs.cmake", "share/tongs/data/jaws.txt", "kernels/jaws.txt"] {
        assert!(files.contains(&format!("\"/usr/{path}\"")), "{path}: {files}");
    }

    desk.replace("tongs-1.0/CMakeLists.txt", "FindTongs.cmake", "README");
    desk.write("tongs-1.0/include/utils.h", "");
    let files = planned_files(&desk);
    assert!(files.contains("\"/usr/bin/tongs-cli\"") && files.contains("\"/usr/include/tongs"), "{files}");
    assert!(!files.contains("/usr/include/utils.h"), "{files}");

    desk.append(
        "tongs-1.0/CMakeLists.txt",
        "install(TARGETS tongs EXPORT tongs)\ninstall(EXPORT tongs FILE TongsConfig.cmake DESTINATION cmake)",
    );
    assert!(planned_files(&desk).contains(&format!("{}/cmake/tongs/TongsConfig.cmake", libdir())));
}

#[test]
fn a_library_that_is_declared_shared_but_not_installed_is_linked_in() {
    let desk = tongs(
        "set(PART jaw)\nadd_library(${PART} SHARED tongs.cpp)\nadd_executable(pinch pinch.cpp)\n\
         target_link_libraries(pinch jaw)\ninstall(TARGETS pinch)",
    );
    desk.write("tongs-1.0/pinch.cpp", "#include <tongs.h>\nint main() { return !hold(); }\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("jaw is static");
    let patch = desk.read("out/debian/patches/gpack-static-libraries.patch");
    assert!(patch.contains("+add_library(${PART} STATIC tongs.cpp)"), "{patch}");
}

#[test]
fn targets_that_variables_name_get_install_rules() {
    let desk = tongs("set(TOOL ${PROJECT_NAME}-pinch)\nadd_subdirectory(gauge)\nadd_subdirectory(tools)");
    desk.write("tongs-1.0/gauge/CMakeLists.txt", "set(TOOL gauge)\nadd_executable(${TOOL} ../tongs.cpp)\n");
    desk.write("tongs-1.0/tools/CMakeLists.txt", "add_executable(${TOOL} ../tongs.cpp)\n");
    let files = planned_files(&desk);
    assert!(files.contains("/usr/bin/tongs-pinch") && !files.contains("gauge"), "{files}");
}

#[test]
fn example_programs_stay_out_of_the_packages_unless_they_are_products() {
    let desk = tongs(&format!(
        "{INSTALL}\nforeach(NAME simple tongs-grip gauge)\nadd_executable(${{NAME}} samples/main.cpp)\n\
         install(TARGETS ${{NAME}})\nendforeach()\nset_target_properties(simple PROPERTIES VERSION 1.0)\n\
         install(FILES README DESTINATION share/man/man1 RENAME gauge.1)"
    ));
    desk.write("tongs-1.0/samples/main.cpp", "int main() {}\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("/usr/bin/simple, /usr/bin/simple-1.0");
    let tools = desk.read("out/debian/tongs-tools.install");
    assert!(tools.contains("tongs-grip") && tools.contains("bin/gauge") && !tools.contains("simple"), "{tools}");

    desk.write("tongs.yaml", "format: 1\nplace: {bin/simple*: tools}\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out placed").exits(0);
    assert!(desk.read("placed/debian/tongs-tools.install").contains("simple"));
}

#[test]
fn a_program_keeps_its_cmake_files_where_there_is_nothing_to_link_or_include() {
    let desk = tongs("install(PROGRAMS tongs TYPE BIN)\ninstall(FILES grip.cmake DESTINATION share/tongs/cmake)");
    desk.sh(
        "cd tongs-1.0; echo '#!/bin/sh' > tongs; touch grip.cmake; sed -i '/add_library\\|set_target/d' CMakeLists.txt",
    );
    assert_eq!(column(&desk.gpack("plan tongs-1.0 --format json").exits(0).json()["packages"], "name"), ["tongs"]);
}

#[test]
fn initials_give_way_to_the_name_that_they_stand_for() {
    let desk = tongs(INSTALL);
    desk.sh("sed -i s/project.tongs/project\\(SHT/ tongs-1.0/CMakeLists.txt; cp -r tongs-1.0 smithy-HotTongs; mv tongs-1.0 checkout");
    desk.gpack("plan smithy-HotTongs").exits(0).says("Preparing smithy-hottongs ");
    desk.gpack("plan checkout").exits(0).says("Preparing sht ");
}

#[test]
fn a_name_that_any_project_could_have_gives_way_to_the_directorys() {
    let desk = tongs(INSTALL);
    desk.sh("sed -i 's/project(tongs/project(Example/' tongs-1.0/CMakeLists.txt; mv tongs-1.0 tongs");
    desk.gpack("init tongs").exits(0).says("name: tongs\n");
}

#[test]
fn files_for_build_systems_are_put_where_those_look() {
    let desk = tongs(&format!(
        "set_property(TARGET tongs PROPERTY SOVERSION)\nset(TONGS_MODULES lib/cmake)\n\
         install(FILES TongsConfig.cmake FindOre.cmake DESTINATION ${{TONGS_MODULES}})\n\
         install(FILES tongs.pc DESTINATION share)\n{INSTALL}"
    ));
    desk.sh("cd tongs-1.0; touch TongsConfig.cmake FindOre.cmake tongs.pc");
    desk.append("tongs-1.0/include/tongs.h", "#ifndef TONGS_WITHOUT_ZLIB\n#include <zlib.h>\n#endif\n");
    desk.replace("tongs-1.0/tongs.cpp", "#include", "#define TONGS_WITHOUT_ZLIB\n#include");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let links = desk.read("out/debian/libtongs-dev.links");
    assert!(links.lines().count() == 1 && links.ends_with("/cmake/Tongs\n"), "{links}");
    assert!(desk.read("out/debian/tests/control").contains("discover cmake:Tongs pkg-config:tongs\n"));
    assert!(desk.read("out/debian/control").contains("zlib1g-dev"));
}

#[test]
fn tests_that_fail_only_while_generating_are_left_out() {
    let desk = tongs(&format!("add_subdirectory(test)\n{INSTALL}"));
    desk.write(
        "tongs-1.0/test/CMakeLists.txt",
        "add_executable(grip grip.cpp)\nset_source_files_properties(grip.cpp PROPERTIES LANGUAGE Fortran)\n",
    );
    desk.write("tongs-1.0/test/grip.cpp", "\n");
    desk.gpack("plan tongs-1.0").exits(0).says("test is left out of the build");
}

#[test]
fn the_package_for_an_absent_copy_goes_with_the_part_that_needed_it() {
    let desk = tongs(&format!("option(TONGS_CLI \"\" ON)\nif(TONGS_CLI)\nadd_subdirectory(cli)\nendif()\n{INSTALL}"));
    desk.write("tongs-1.0/cli/CMakeLists.txt", "add_subdirectory(nlohmann_json)\nadd_subdirectory(iron-ore)\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("chose -DTONGS_CLI=OFF");
    assert!(!desk.read("out/debian/control").contains("nlohmann"));
}

#[test]
fn the_standard_directories_are_defined_where_upstream_takes_them_for_granted() {
    for destination in ["${CMAKE_INSTALL_INCLUDEDIR}", "${CMAKE_INSTALL_INCLUDEDIR}/tongs"] {
        let desk = tongs(&format!("install(TARGETS tongs)\ninstall(FILES include/tongs.h DESTINATION {destination})"));
        desk.replace("tongs-1.0/CMakeLists.txt", "include(GNUInstallDirs)", "");
        assert!(planned_files(&desk).contains("/usr/include/tongs"));
    }
}

#[test]
fn python_sources_beside_a_public_library_go_with_the_programs() {
    let desk = tongs(&format!(
        "{INSTALL}\ninstall(PROGRAMS run TYPE BIN)\ninstall(FILES reader.py DESTINATION ${{CMAKE_INSTALL_LIBDIR}}/tongs)"
    ));
    desk.sh("cd tongs-1.0; echo '#!/bin/sh' > run; touch reader.py");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/tongs-tools.install").contains("/tongs"));
    assert!(!desk.read("out/debian/libtongs1.install").contains("/tongs"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_switch_for_shared_libraries_is_passed_only_where_it_does_something() {
    let desk = tongs(INSTALL);
    let switch = "BUILD_SHARED_LIBS=ON";
    desk.gpack("plan tongs-1.0").exits(0).says(switch);
    desk.replace("tongs-1.0/CMakeLists.txt", "add_library", "add_executable");
    assert!(!desk.gpack("emit tongs-1.0 --out out").exits(0).err.contains(switch));
    assert!(!desk.read("out/debian/rules").contains(switch));
    desk.append("tongs-1.0/CMakeLists.txt", "if(NOT BUILD_SHARED_LIBS)\nadd_link_options(-static)\nendif()\n");
    desk.gpack("plan tongs-1.0").exits(0).says(switch);
}

#[test]
fn tools_for_upstreams_developers_are_no_build_dependencies() {
    let desk = tongs(&format!(
        "option(ENABLE_GIT \"\" ON)\noption(ENABLE_ASTYLE \"\" ON)\nif(ENABLE_GIT)\nfind_package(Git)\nendif()\n\
         if(ENABLE_ASTYLE)\nfind_program(STYLER astyle)\nendif()\n{INSTALL}"
    ));
    let plan = desk.gpack("plan tongs-1.0 --format json").exits(0).json();
    let declared = plan["build_depends"].to_string();
    assert!(declared.contains("cmake") && !declared.contains("git") && !declared.contains("astyle"), "{declared}");
}

#[test]
fn a_module_that_names_the_library_directory_leaves_share_also_through_a_variable() {
    let desk = tongs(&format!(
        "set(MODULES \"${{CMAKE_INSTALL_PREFIX}}/share/pkgconfig\" CACHE PATH \"\")\nconfigure_file(tongs.pc.in tongs.pc @ONLY)\n\
         install(FILES ${{PROJECT_BINARY_DIR}}/tongs.pc DESTINATION ${{MODULES}})\n{INSTALL}"
    ));
    desk.write("tongs-1.0/tongs.pc.in", "prefix=/usr\nlibdir=${prefix}/lib\nName: tongs\nLibs: -L${libdir} -ltongs\n");
    assert!(planned_files(&desk).contains(&format!("{}/pkgconfig/tongs.pc", libdir())));
}

#[test]
fn a_library_is_not_named_for_debugging_and_a_manual_page_goes_with_its_program() {
    let desk = tongs(&format!(
        "if(NOT CMAKE_BUILD_TYPE STREQUAL Release)\nset_target_properties(tongs PROPERTIES OUTPUT_NAME tongs_debug)\nendif()\n\
         install(PROGRAMS tongs-config TYPE BIN)\ninstall(FILES tongs-config.1 DESTINATION share/man/man1)\n{INSTALL}"
    ));
    desk.write("tongs-1.0/tongs-config", "#!/bin/sh\necho -ltongs\n");
    desk.write("tongs-1.0/tongs-config.1", ".TH TONGS-CONFIG 1\n");
    let plan = desk.gpack("plan tongs-1.0 --format json").exits(0).json();
    assert_eq!(column(&plan["packages"], "name"), ["libtongs1", "libtongs-dev"]);
    assert!(plan["packages"][1].to_string().contains("man1/tongs-config.1"), "{plan}");
}

#[test]
fn a_sample_in_a_project_of_mesons_is_not_packaged_in_its_place() {
    let desk = tongs(INSTALL);
    desk.sh("mkdir -p bellows-1.0/dev && mv tongs-1.0 bellows-1.0/dev/cmake");
    desk.write("bellows-1.0/meson.build", "\u{feff}project(\r\n  'bellows', 'c')\r\n");
    desk.gpack("plan bellows-1.0").exits(2).says("dev/cmake/CMakeLists.txt is another project");
}
