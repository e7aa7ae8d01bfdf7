//! Install rules and flags that mislead: the packaging has to be right before anything is compiled.

use serde_json::json;

use crate::support::{Desk, column};

fn awkward_project() -> Desk {
    let desk = Desk::new();
    desk.sh(
        r"mkdir -p bell-rt-1.0/{vendored,lib,data/bell,data/man/man1}; cp kiln/LICENSE kiln/README.md bell-rt-1.0/; cd bell-rt-1.0
        echo '#include <stdio.h>
        int ring(void) { return fflush(stdout); }' | tee bell.c > vendored/clapper.c
        echo 'int ring(void);' > lib/bell.h; echo ding > data/bell/tone; echo '.TH BELL 1' > data/man/man1/bell.1; echo loud > bell.conf
        printf '#!/usr/bin/env python\nprint(1)\n' > bell",
    );
    desk.write(
        "bell-rt-1.0/vendored/CMakeLists.txt",
        "add_library(clapper SHARED clapper.c)\ninstall(TARGETS clapper)\n",
    );
    desk.write(
        "bell-rt-1.0/CMakeLists.txt",
        r#"cmake_minimum_required(VERSION 3.2)
        project(bell-rt C)
        set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
        include(GNUInstallDirs)
        set(CMAKE_INSTALL_RPATH /opt/bell/lib)
        option(BELL_LOCAL_INSTALL "" OFF)
        add_subdirectory(vendored EXCLUDE_FROM_ALL)
        add_library(bell bell.c)
        add_library(bell-rt bell.c)
        set_target_properties(bell bell-rt PROPERTIES COMPILE_FLAGS -march=native LINK_FLAGS -Werror SOVERSION 1)
        set(INSTALL_HEADERS lib/bell.h)
        install(TARGETS bell bell-rt EXPORT bell DESTINATION lib)
        install(EXPORT bell DESTINATION share/bell)
        install(FILES ${INSTALL_HEADERS} DESTINATION include)
        install(FILES bell.pdb DESTINATION libexec OPTIONAL)
        install(FILES bell.conf DESTINATION ${CMAKE_INSTALL_SYSCONFDIR})
        install(PROGRAMS bell DESTINATION bin)
        install(DIRECTORY data/ DESTINATION share)
        if(BELL_LOCAL_INSTALL)
            message(FATAL_ERROR "not for packages")
        endif()"#,
    );
    desk
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_forecast_needs_no_correction_for_debian() {
    let desk = awkward_project();
    desk.gpack("emit bell-rt-1.0 --out forecast").exits(0).says("chose -DCMAKE_POLICY_VERSION_MINIMUM=3.5");
    let built = desk.gpack("build bell-rt-1.0 --no-lint --out out --format json").exits(0).json();
    desk.sh("diff -r forecast/debian out/debian");
    assert_eq!(column(&built["packages"], "name"), ["bell-rt-tools", "libbell1", "libbell-rt-dev", "bell-rt-common"]);
    assert_eq!(built["findings"], json!([]));
    assert!(desk.sh("dpkg-deb -f out/libbell1_*.deb Depends").contains("bell-rt-common"));
    assert_eq!(desk.sh("dpkg-deb -x out/bell-rt-tools_*.deb x; head -1 x/usr/bin/bell"), "#!/usr/bin/python3\n");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_spec_pins_the_directories_that_distributions_differ_in() {
    let desk = awkward_project();
    desk.gpack("build bell-rt-1.0 --distro fedora --no-lint --out out").exits(0);
    assert!(desk.read("out/bell-rt.spec").contains("%config(noreplace) %{_sysconfdir}/bell.conf\n"));
}

#[test]
fn a_series_whose_cmake_is_too_old_is_refused() {
    let desk = awkward_project();
    desk.replace("bell-rt-1.0/CMakeLists.txt", "VERSION 3.2", "VERSION 3.25...4.0");
    desk.gpack("plan bell-rt-1.0 --distro ubuntu:jammy").exits(2).says("CMakeLists.txt:1 needs CMake 3.25");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_build_forgets_the_unforeseen_files_that_upstream_no_longer_installs() {
    let late = "install(CODE [[file(WRITE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/late/table.txt \"\")]])";
    let desk = crate::mending::tongs(&format!("{}\n{late}", crate::mending::INSTALL));
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0).says("tongs-common");
    desk.replace("tongs-1.0/CMakeLists.txt", late, "");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0);
    assert!(!desk.read("out/debian/gpack.json").contains("table.txt"));
    assert!(!desk.read("out/debian/rules").contains("late"));
}
