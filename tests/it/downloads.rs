//! Projects that would download others.

use crate::mending::{INSTALL, tongs};

fn fetch(name: &str, repository: &str) -> String {
    format!(
        "include(FetchContent)\r\nFetchContent_Declare({name} # (pinned)\r\n  GIT_REPOSITORY https://example.org/{repository}.git\r\n\
         ) # for now :)\r\nFetchContent_MakeAvailable({name})\r\n"
    )
}

#[test]
fn a_download_is_switched_off_or_refused_with_its_line() {
    let clone = "include(ExternalProject)\nExternalProject_Add(ore URL https://example.org/ore.tar.gz)";
    let desk = tongs(&format!("option(TONGS_ORE \"\" ON)\nif(TONGS_ORE)\n{clone}\nendif()\n{INSTALL}"));
    desk.gpack("plan tongs-1.0").exits(0).says("chose -DTONGS_ORE=OFF: CMakeLists.txt:10 would download");
    desk.gpack("plan tongs-1.0 -D TONGS_ORE=ON")
        .exits(1)
        .says("CMakeLists.txt:10 downloads https://example.org/ore.tar.gz");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_distributions_package_stands_for_a_download_of_another_name() {
    let links = "target_link_libraries(tongs PRIVATE nlohmann_json::nlohmann_json numa)";
    let desk =
        tongs(&format!("{}{}{links}\n{INSTALL}", fetch("json", "nlohmann/json"), fetch("numa", "smith/numactl")));
    desk.gpack("emit tongs-1.0 --out out")
        .exits(0)
        .says("json is not downloaded")
        .says("FETCHCONTENT_SOURCE_DIR_NUMA=/usr");
    let (control, patch) = (desk.read("out/debian/control"), desk.read("out/debian/patches/gpack-downloads.patch"));
    assert!(control.contains("nlohmann-json3-dev") && control.contains("libnuma-dev"), "{control}");
    assert!(patch.contains("\n+ FIND_PACKAGE_ARGS NAMES nlohmann_json) # for now :)"), "{patch}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_library_does_not_stand_for_a_target_that_only_the_download_has() {
    let desk = tongs(&format!("{}target_link_libraries(tongs numa_static)\n{INSTALL}", fetch("numa", "smith/numactl")));
    desk.gpack("plan tongs-1.0").exits(1).says("CMakeLists.txt:8 downloads https://example.org/smith/numactl.git");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn cpm_is_taken_out_and_its_packages_come_from_the_distribution() {
    let desk = tongs(&format!(
        "include(cmake/get_cpm.cmake)\r\nCPMAddPackage(\"gh:nlohmann/json@3.1#v3.1\")\r\n\
         cpmaddpackage(NAME numa\r\n  GIT_REPOSITORY https://example.org/smith/numactl.git)\r\n\
         option(TONGS_ORE \"\" ON)\nif(TONGS_ORE)\n  CPMAddPackage(NAME iron-ore GITHUB_REPOSITORY smith/iron-ore)\nendif()\n\
         target_link_libraries(tongs PRIVATE nlohmann_json numa)\n{INSTALL}"
    ));
    desk.write(
        "tongs-1.0/cmake/get_cpm.cmake",
        "set(FILE ${CMAKE_BINARY_DIR}/CPM.cmake)\nfile(DOWNLOAD https://example.org/v1/CPM.cmake ${FILE})\ninclude(${FILE})\n",
    );
    let ran = desk.gpack("emit tongs-1.0 --out out").exits(0);
    ran.says("json is not downloaded").says("chose -DTONGS_ORE=OFF");
    let control = desk.read("out/debian/control");
    assert!(control.contains("nlohmann-json3-dev") && control.contains("libnuma-dev"), "{control}");

    desk.sh("cp -a out/debian first");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("diff -r first out/debian");
    desk.gpack("plan tongs-1.0 -D TONGS_ORE=ON").exits(1).says(":13 downloads https://github.com/smith/iron-ore");
}

#[test]
fn the_projects_library_is_not_switched_off_to_avoid_a_download() {
    let desk = tongs("install(TARGETS tongs)\nendif()\ninstall(FILES include/tongs.h TYPE INCLUDE)");
    let start = format!("option(TONGS_CPU \"\" ON)\nif(TONGS_CPU)\n{}add_library", fetch("iron-ore", "smith/iron-ore"));
    desk.replace("tongs-1.0/CMakeLists.txt", "add_library", &start);
    desk.gpack("plan tongs-1.0").exits(1).says("downloads https://example.org/smith/iron-ore.git");
    desk.sh("sed -i 's/TONGS_CPU/BUILD_CUDA/; /MakeAvailable/d' tongs-1.0/CMakeLists.txt");
    desk.gpack("plan tongs-1.0").exits(0).says("libtongs1");
}
