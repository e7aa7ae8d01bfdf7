//! What gpack does about a project that does not build as it is.

use serde_json::json;

use crate::support::{Desk, column, libdir};

/// A library and its header, with `rest` after the library's target.
pub fn tongs(rest: &str) -> Desk {
    let desk = Desk::new();
    desk.sh("mkdir -p tongs-1.0/include; cp kiln/LICENSE tongs-1.0/");
    desk.write("tongs-1.0/README", "Tongs is a library for holding hot numbers.\n");
    desk.write("tongs-1.0/include/tongs.h", "#ifndef TONGS_H\n#define TONGS_H\nint hold();\n#endif\n");
    desk.write("tongs-1.0/tongs.cpp", "#include <tongs.h>\nint hold() { return 1; }\n");
    desk.write(
        "tongs-1.0/CMakeLists.txt",
        format!(
            "cmake_minimum_required(VERSION 3.16)\nproject(tongs CXX)\ninclude(GNUInstallDirs)\n\
             include_directories(include)\nadd_library(tongs tongs.cpp)\nset_target_properties(tongs PROPERTIES SOVERSION 1)\n{rest}\n"
        ),
    );
    desk
}

pub const INSTALL: &str = "install(TARGETS tongs)\ninstall(FILES include/tongs.h TYPE INCLUDE)";

fn development_stanza(desk: &Desk, out: &str) -> String {
    let control = desk.read(&format!("{out}/debian/control"));
    control.split("\n\n").find(|stanza| stanza.starts_with("Package: libtongs-dev")).unwrap().to_owned()
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_neglected_project_is_mended_until_it_builds_and_the_mends_are_remembered() {
    let desk = tongs(
        "add_subdirectory(third_party/zlib\n  EXCLUDE_FROM_ALL)\ntarget_link_libraries(tongs PRIVATE ZLIB::ZLIB)\n\
         enable_testing()\nadd_subdirectory(examples)\n\
         add_executable(grip EXCLUDE_FROM_ALL examples/old.cpp)\nadd_test(NAME grips COMMAND grip)\n\
         add_executable(slip examples/old.cpp)",
    );
    desk.sh("cd tongs-1.0; mkdir -p third_party/zlib examples build; touch build/keep");
    desk.write("tongs-1.0/examples/CMakeLists.txt", "add_executable(old old.cpp)\n");
    desk.write("tongs-1.0/examples/old.cpp", "int main() { return gone(); }\n");
    desk.write(
        "tongs-1.0/include/tongs.h",
        "#ifndef TONGS_H\r\n#define TONGS_H\r\n#include <zlib.h>\r\nstd::uint32_t hold();\r\n#endif\r\n",
    );
    desk.write(
        "tongs-1.0/tongs.cpp",
        "#include <tongs.h>\n#include <stdio.h>\nstd::uint32_t hold() { return puts(zlibVersion()); }\n\
         namespace thrust {}\nint held = thrust::count_if;\n",
    );
    desk.write("tongs-1.0/include/thrust/count.h", "namespace thrust { const int count_if = 1; }\n");
    desk.sh("cd tongs-1.0; mv tongs.cpp 'tongs(1).cpp'; sed -i 's/ tongs.cpp/ \"tongs(1).cpp\"/' CMakeLists.txt");

    let ran = desk.gpack("build tongs-1.0 --out out --format json").exits(0);
    let built = ran
        .says("find_package(ZLIB REQUIRED GLOBAL) takes the place of third_party/zlib")
        .says("include/tongs.h has to include cstdint")
        .says("tongs(1).cpp has to include cstdint, thrust/count.h")
        .says("examples is left out of the build")
        .says("slip is left out of the build")
        .says("does not make their programs: grips")
        .json();
    assert_eq!(built["lint"]["errors"], json!([]));
    assert_eq!(column(&built["packages"], "name"), ["libtongs1", "libtongs-dev"]);
    assert!(desk.sh("dpkg-deb -f out/libtongs-dev_*.deb Depends").contains("zlib1g-dev"));
    let header = desk.sh("dpkg-deb --fsys-tarfile out/libtongs-dev_*.deb | tar -xO ./usr/include/tongs.h");
    assert!(header.contains("TONGS_H\r\n#include <cstdint>\r\n#include <zlib.h>"), "{header}");

    desk.sh("cp -a out/debian first");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("diff -r first out/debian");
    desk.sh("cp -a tongs-1.0 tongs-1.1; sed -i '1i # Moves every line.' tongs-1.1/CMakeLists.txt");
    desk.gpack("update out --to tongs-1.1").exits(0);
    assert_eq!(
        desk.read("out/debian/patches/series"),
        "gpack-install-rules.patch\ngpack-subdirectories.patch\ngpack-includes.patch\n"
    );
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_unconditional_download_gives_way_to_the_distributions_copy_and_init_writes_that_down() {
    let desk = tongs(&format!(
        "if(NOT DEFINED NUMA_SOURCE_DIR)\nfile(DOWNLOAD https://example.org/numa.tar numa.tar)\nset(NUMA_SOURCE_DIR numa)\nendif()\n\
         add_subdirectory(${{NUMA_SOURCE_DIR}} numa)\ntarget_link_libraries(tongs PRIVATE numa)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("chose -DNUMA_SOURCE_DIR=/usr").says("added libnuma-dev");
    assert!(!development_stanza(&desk, "out").contains("numa"));
    desk.write("tongs.yaml", desk.gpack("init tongs-1.0").exits(0).out + "guess: false\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out again").exits(0);
    desk.sh("diff -r -x gpack.json out/debian again/debian");
}

#[test]
fn a_switch_that_leads_to_a_refusal_is_turned_unless_it_was_asked_for() {
    let desk = tongs(&format!(
        "option(TONGS_GILDED \"\" ON)\nif(TONGS_GILDED)\nmessage(FATAL_ERROR \"check out the submodules\")\nendif()\n\
         if(NOT CMAKE_BUILD_TYPE MATCHES \"Rel|Debug\")\nmessage(FATAL_ERROR \"Unknown build type\")\nendif()\n{INSTALL}"
    ));
    let ran = desk.gpack("plan tongs-1.0").exits(0);
    ran.says("-DTONGS_GILDED=OFF: configuring stops at CMakeLists.txt:9").says("-DCMAKE_BUILD_TYPE=RelWithDebInfo");
    desk.gpack("plan tongs-1.0 -D TONGS_GILDED=ON").exits(1).says("check out the submodules");
}

#[test]
fn an_absent_directory_that_nothing_replaces_is_an_error() {
    let desk = tongs(&format!("add_subdirectory(tongs)\n{INSTALL}"));
    desk.gpack("plan tongs-1.0").exits(1).says("CMakeLists.txt:7").says("not an existing directory");
}

#[test]
fn the_development_package_depends_on_what_its_files_name() {
    let desk = tongs(&format!(
        "{INSTALL}\ninstall(FILES tongs.pc DESTINATION share/pkgconfig)\ninstall(FILES tongs-config.cmake DESTINATION share/cmake/tongs)\n\
         install(PROGRAMS tongs-config TYPE BIN)"
    ));
    desk.append("tongs-1.0/include/tongs.h", "#ifdef WITH_MPI\n#include <mpi.h>\n#endif\n");
    desk.write("tongs-1.0/tongs.pc", "Name: tongs\nRequires.private: libdrm >= 2.4\n");
    desk.write("tongs-1.0/tongs-config", "#!/bin/sh\necho -ltongs\n");
    desk.write(
        "tongs-1.0/tongs-config.cmake",
        "find_dependency(Threads)\nfind_dependency(Eigen3)\nif(TONGS_STATIC)\nfind_dependency(CURL)\nendif()\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let stanza = development_stanza(&desk, "out");
    assert!(stanza.contains("),\n libdrm-dev,\n libeigen3-dev,\n ${misc:Depends},\n"), "{stanza}");
    assert!(
        desk.read("out/debian/libtongs-dev.install").contains("usr/bin/tongs-config") && !stanza.contains("Multi-Arch")
    );
    desk.gpack("emit tongs-1.0 --distro fedora --out rpm").exits(0);
    assert_eq!(desk.sh("grep '^Requires:' rpm/tongs.spec | grep -v '%' | tr -s ' '").trim(), "Requires: eigen3-devel");
}

#[test]
fn a_description_and_a_licence_are_found_away_from_their_usual_places() {
    let desk = tongs(INSTALL);
    desk.sh("cd tongs-1.0; rm LICENSE README");
    desk.write("tongs-1.0/tongs.pc.in", "Name: tongs\nDescription: Holds hot numbers\n");
    desk.gpack("emit tongs-1.0 --out out").exits(2).says("upstream's licence is unknown");
    desk.sh("cd tongs-1.0; sed -i '1i // Copyright 2026 The Tongs authors\\n// SPDX-License-Identifier: MIT' tongs.cpp include/tongs.h");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(desk.read("out/debian/copyright").contains("Files: *\nCopyright: 2026 The Tongs authors\nLicense: Expat"));
    assert!(development_stanza(&desk, "out").contains("Description: Holds hot numbers"));
}

#[test]
fn plugins_among_the_programs_move_by_the_variable_named_for_them() {
    let desk = Desk::new();
    let plan = desk
        .gpack("plan kiln --format json")
        .exits(0)
        .says("taken for the plugin directory, by its name: KILN_BACKEND_DIR");
    let files = plan.json()["packages"].to_string();
    assert!(files.contains("/kiln/plugins1/libkiln-cpu.so") && !files.contains("/usr/bin/libkiln"), "{files}");
}

#[test]
fn an_edit_in_a_profile_stays_inside_the_source() {
    let desk = tongs(INSTALL);
    desk.write("tongs.yaml", "edit: {includes: {../outside.h: [cstdint]}}\n");
    desk.gpack("plan tongs.yaml --source tongs-1.0").exits(2).says("give a path from the top of the source");
    desk.write("tongs.yaml", "edit: {includes: {tongs.cpp: [<cstdint>]}}\n");
    desk.gpack("plan tongs.yaml --source tongs-1.0").exits(2).says("without brackets");
}

#[test]
fn an_error_is_put_down_to_a_distant_search_under_the_same_switch() {
    let others: String = (0..5).map(|number| format!("find_package(Unheard{number} QUIET)\n")).collect();
    let desk = tongs(&format!(
        "option(TONGS_PLAIN \"\" OFF)\nif(NOT TONGS_PLAIN)\nfind_package(ZLIB)\nendif()\n{others}\
         if(ZLIB_FOUND)\nset(PACKERS /usr/include)\nendif()\n\
         if(NOT TONGS_PLAIN)\ninclude_directories(\"${{PACKERS}}\")\nendif()\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("added zlib1g-dev");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn several_libraries_and_an_exported_program_build_beside_another_build_system() {
    let desk = tongs(
        "set_target_properties(tongs PROPERTIES OUTPUT_NAME grip)\nset(CPU native)\nadd_compile_options(-march=${CPU})\n\
         add_library(jaw jaw.cpp)\nset_target_properties(jaw PROPERTIES SOVERSION 2)\n\
         add_executable(pinch pinch.cpp)\ninstall(TARGETS tongs jaw pinch EXPORT tongs)\n\
         install(EXPORT tongs DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tongs)\ninstall(FILES include/tongs.h TYPE INCLUDE)\n\
         install(CODE \"execute_process(COMMAND ${CMAKE_COMMAND} -E create_symlink ${CMAKE_INSTALL_PREFIX}/bin/pinch\n\
         \\${CMAKE_INSTALL_PREFIX}/bin/nip)\")\ninstall(CODE [[configure_file(${CMAKE_INSTALL_PREFIX}/include/tongs.h ${CMAKE_INSTALL_PREFIX}/include/made.h COPYONLY)]])",
    );
    desk.sh("cd tongs-1.0; mv LICENSE MIT-LICENSE.txt; echo 'AC_INIT(' > configure.ac");
    desk.write(
        "tongs-1.0/README",
        ".. image:: a badge of no interest to anyone\n\n.tng files are held by this library.\n",
    );
    desk.write(
        "tongs-1.0/jaw.cpp",
        "#include <stdio.h>\nint bite() { return printf(\"%d\", std::numeric_limits<int>::max()); }\n",
    );
    desk.write("tongs-1.0/pinch.cpp", "#include <sys/sysctl.h>\nint main() {}\n");

    let built =
        desk.gpack("build tongs-1.0 --out out --format json").exits(0).says("jaw.cpp has to include limits").json();
    assert_eq!(built["lint"]["errors"], json!([]));
    assert_eq!(column(&built["packages"], "name"), ["tongs-tools", "libgrip1", "libjaw2", "libtongs-dev"]);
    let fields = desk.sh("dpkg-deb -f out/libtongs-dev_*.deb Depends Description");
    assert!(fields.contains("tongs-tools (= ") && fields.contains("  .tng files are held"), "{fields}");
    assert!(desk.read("out/debian/patches/series").contains("gpack-native-code.patch"));
    let listed = desk.sh("dpkg-deb -c out/tongs-tools_*.deb; dpkg-deb -c out/libtongs-dev_*.deb");
    assert!(listed.contains("/usr/bin/nip -> pinch\n") && listed.contains("/usr/include/made.h"), "{listed}");
    assert!(desk.read("out/debian/copyright").contains("License: Expat"));
}

#[test]
fn a_file_that_moves_in_a_later_revision_is_taken_over() {
    let desk = tongs(INSTALL);
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.write("tongs.yaml", "place: {tongs.h: data}\nrevision: \"2\"\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out out").exits(0);
    let control = desk.read("out/debian/control");
    assert!(
        control.contains("Breaks:\n libtongs-dev (<< 1.0-2),\nReplaces:\n libtongs-dev (<< 1.0-2),\n"),
        "{control}"
    );
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_outdated_library_that_upstream_skips_and_misplaces_is_built_and_moved_for_both_formats() {
    let desk = tongs("");
    desk.write(
        "tongs-1.0/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(tongs CXX)\ninclude_directories(include)\nfind_package(ZLIB)\n\
         install(FILES include/tongs.h TYPE INCLUDE)\nif(ZLIB_FOUND)\nadd_library(tongs tongs.cpp)\n\
         set_target_properties(tongs PROPERTIES SOVERSION 1 LINK_FLAGS \"-Wl,-z,now -Wl,--rpath,$ORIGIN/../lib\")\n\
         add_library(tongsmain STATIC nothing.cpp)\nstring(TOLOWER LIB HOME)\n\
         install(TARGETS tongs DESTINATION ${HOME})\ninstall(TARGETS tongsmain DESTINATION lib)\nendif()\n\
         install(FILES README DESTINATION doc)\nconfigure_file(made.in made.h)\ninclude_directories(${CMAKE_BINARY_DIR})\n",
    );
    desk.write("tongs-1.0/nothing.cpp", "#ifdef _WIN32\nint main() {}\n#endif\n");
    desk.write("tongs-1.0/made.in", "std::uint32_t hold();\n");
    desk.write(
        "tongs-1.0/tongs.cpp",
        "#include <stdio.h>\n#include <made.h>\nunsigned hold() { char *word = (void *) stdout; return puts(word); }\n",
    );

    let built = desk.gpack("build tongs-1.0 --out out --format json").exits(0).says("added zlib1g-dev").json();
    assert_eq!(built["lint"]["errors"], json!([]));
    assert!(desk.sh("dpkg-deb -c out/libtongs1_*.deb").contains(&format!("{}/libtongs.so.1", libdir())));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(
        desk.read("out/debian/libtongs-dev.lintian-overrides").ends_with("\nno-code-sections [*/libtongsmain.a]\n")
    );
    assert!(desk.read("out/debian/rules").contains("DEB_CXXFLAGS_MAINT_APPEND = --include=cstdint -fpermissive\n"));
    assert!(desk.sh("dpkg-deb -c out/tongs-doc_*.deb").contains("/usr/share/doc/tongs/doc/README"));
    desk.write("tongs.yaml", "edit: {added-flags: {cxx: [--include=cstdint, -fpermissive]}}\n");
    desk.gpack("build tongs.yaml --source tongs-1.0 --distro fedora --no-lint --out rpm").exits(0);
    assert!(desk.read("rpm/tongs.spec").contains("\n%{_libdir}/libtongs.so.1"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_librarys_module_leaves_the_shared_directory() {
    let desk = tongs(&format!("{INSTALL}\ninstall(FILES tongs.pc DESTINATION ${{CMAKE_INSTALL_DATADIR}}/pkgconfig)"));
    desk.write("tongs-1.0/tongs.pc", format!("libdir={}\nName: tongs\n", libdir()));
    let plan = desk.gpack("plan tongs-1.0 --format json").exits(0).json();
    assert!(plan["packages"].to_string().contains(&format!("{}/pkgconfig/tongs.pc", libdir())));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_switch_for_the_systems_copy_brings_that_copy_and_a_static_part_becomes_relocatable() {
    let desk = tongs(&format!(
        "option(TONGS_USE_SYSTEM_LIBZLIB \"\" OFF)\nif(TONGS_USE_SYSTEM_LIBZLIB)\nfind_package(ZLIB)\nendif()\n\
         find_package(eigen REQUIRED NAMES Eigen3)\n\
         add_library(part STATIC tongs.cpp)\ntarget_link_libraries(tongs PRIVATE part)\n{INSTALL}"
    ));
    let ran = desk.gpack("plan tongs-1.0").exits(0);
    ran.says("added zlib1g-dev").says("added libeigen3-dev").says("-DCMAKE_POSITION_INDEPENDENT_CODE=ON");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_refusal_brings_the_header_that_it_names_and_a_found_package_brings_no_extras() {
    let desk = tongs(&format!(
        "list(APPEND CMAKE_MODULE_PATH ${{CMAKE_SOURCE_DIR}})\nfind_package(Anvil REQUIRED)\n\
         if(NOT EXISTS /usr/include/zlib.h)\nMESSAGE(FATAL_ERROR \"Missing zlib.h\")\nendif()\n{INSTALL}"
    ));
    desk.write("tongs-1.0/FindAnvil.cmake", "find_package(X11 REQUIRED)\nset(Anvil_FOUND 0)\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("added libx11-dev").says("added zlib1g-dev");
    assert!(!desk.read("out/debian/control").contains("libxft-dev"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_development_package_depends_on_what_it_makes_its_users_link() {
    let desk = tongs(
        "find_library(NODES numa REQUIRED)\ntarget_link_libraries(tongs PUBLIC ${NODES} m PRIVATE z)\n\
         install(TARGETS tongs EXPORT tongs)\ninstall(EXPORT tongs DESTINATION share/cmake/tongs)\n\
         install(FILES include/tongs.h TYPE INCLUDE)\ninstall(FILES tongs.pc DESTINATION share/pkgconfig)",
    );
    desk.write(
        "tongs-1.0/tongs.pc",
        "Name: tongs\r\nLibs: -ltongs -lblas\r\nLibs.private: -lz\r\nRequires: OpenCL-Headers\r\n",
    );
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let stanza = development_stanza(&desk, "out");
    assert!(stanza.contains("),\n libblas-dev,\n libnuma-dev,\n opencl-c-headers,\n ${misc:Depends},\n"), "{stanza}");
}

#[test]
fn an_export_outside_the_library_directory_keeps_other_cpus_packages_away() {
    let desk =
        tongs("install(TARGETS tongs EXPORT all)\ninstall(EXPORT all FILE tongs-config.cmake DESTINATION share/tongs)");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(!development_stanza(&desk, "out").contains("Multi-Arch"));
    desk.replace("tongs-1.0/CMakeLists.txt", "share/tongs", "${CMAKE_INSTALL_LIBDIR}/cmake/tongs");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(development_stanza(&desk, "out").contains("Multi-Arch: same"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn upstreams_run_path_follows_its_libraries_into_the_private_directory() {
    let desk = tongs(&format!(
        "set_property(TARGET tongs PROPERTY SOVERSION)\nset(CMAKE_INSTALL_RPATH \"${{CMAKE_INSTALL_PREFIX}}/lib\")\n\
         foreach(program grip pinch)\nadd_executable(${{program}} main.cpp)\ntarget_link_libraries(${{program}} tongs)\nendforeach()\n\
         set_target_properties(pinch PROPERTIES INSTALL_RPATH $ORIGIN/../lib)\ninstall(TARGETS grip pinch)\n{INSTALL}"
    ));
    desk.write("tongs-1.0/main.cpp", "#include <tongs.h>\nint main() { return hold() - 1; }\n");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("gpack-private-run-path.patch");
    desk.gpack("verify out --no-lint").exits(0).says("every symbol resolves").says("0 FAILED");
    let listed = desk.sh("dpkg-deb -x out/tongs-tools_*.deb x; readelf -d x/usr/bin/grip x/usr/bin/pinch");
    assert_eq!(listed.matches(&format!("runpath: [{}/tongs]", libdir())).count(), 2, "{listed}");
}
