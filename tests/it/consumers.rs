//! Whether other software can be built against what gpack has packaged.

use serde_json::json;

use crate::mending::{INSTALL, tongs};
use crate::support::{column, libdir};

const EXPORT: &str = "install(TARGETS tongs EXPORT tongs)\ninstall(EXPORT tongs FILE tongsConfig.cmake NAMESPACE tongs:: \
                      DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tongs)";

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_carelessly_installed_library_is_linked_whole_and_can_be_found() {
    let desk = tongs(&format!(
        "enable_language(C)\nfind_package(Threads REQUIRED)\ntarget_link_libraries(tongs PUBLIC Threads::Threads)\n\
         target_include_directories(tongs INTERFACE $<INSTALL_INTERFACE:include>)\n{EXPORT}\n\
         install(FILES include/tongs.h include/utils.h DESTINATION ${{CMAKE_INSTALL_INCLUDEDIR}})\n\
         add_library(tongs-arc arc.c)\nadd_library(tongs-bow bow.c)\ntarget_link_libraries(tongs-bow tongs-arc)\n\
         set_target_properties(tongs-arc tongs-bow PROPERTIES SOVERSION 1)\ninstall(TARGETS tongs-arc tongs-bow)\n\
         configure_file(tongs.pc.in tongs.pc @ONLY)\ninstall(FILES ${{CMAKE_BINARY_DIR}}/tongs.pc DESTINATION lib/pkg-config)\n\
         install(FILES README DESTINATION bin/tongs/tests)\ninstall(DIRECTORY starter DESTINATION share/tongs)\n\
         install(CODE [[file(WRITE $ENV{{DESTDIR}}${{CMAKE_INSTALL_PREFIX}}/modules/FindTongs.cmake \"\")]])\n\
         install(FILES README DESTINATION share/modulefiles)"
    ));
    desk.write("tongs-1.0/include/utils.h", "#define TONGS_LENGTH 2\n");
    desk.write("tongs-1.0/arc.c", "#include <math.h>\ndouble arc(double x) { return atan(x); }\n");
    desk.write("tongs-1.0/bow.c", "double arc(double), by_user(void);\ndouble bow(void) { return arc(by_user()); }\n");
    desk.write("tongs-1.0/starter/CMakeLists.txt", "find_package(tongs)\n");
    desk.write(
        "tongs-1.0/tongs.pc.in",
        "prefix=/usr\r\nincludedir=${prefix}/include\r\nName: tongs\r\nDescription: Holds\r\nVersion: 1\r\n\
         Cflags: -I${includedir}\r\nLibs: -ltongs\r\n",
    );

    let ran = desk.gpack("build tongs-1.0 --out out --format json").exits(0);
    let built = ran.says("libm is linked").says("libc is linked").says("nothing that it links has by_user").json();
    assert_eq!(built["lint"]["errors"], json!([]));
    assert_eq!(column(&built["packages"], "name"), ["libtongs1", "libtongs-dev"]);
    assert_eq!(column(&built["findings"], "rule"), ["undefined-symbol"]);
    let listed = desk.sh("dpkg-deb -c out/libtongs-dev_*.deb");
    let module = format!("{}/pkgconfig/tongs.pc", libdir());
    for path in
        ["/usr/include/tongs/utils.h", &module, "/usr/share/tongs/starter/", "/usr/share/tongs/modules/FindTongs.cmake"]
    {
        assert!(listed.contains(path), "{listed}");
    }

    // Only the build has seen what `install(CODE)` makes.
    desk.sh("cp -a out/debian built");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("diff -r built out/debian");

    let tools = ["cmake", "g++", "make", "pkgconf"].map(str::to_owned);
    let (system, _guard) = desk.fresh_system_with(&tools, "out");
    system.install(&desk.named("out", &["libtongs1_", "libtongs-dev_"], ".deb")).unwrap();
    let test = desk.sh("sed -n 's/^Test-Command: //p' out/debian/tests/control");
    assert_eq!(test, "debian/tests/discover cmake:tongs pkg-config:tongs\n");
    let used = system
        .run(&format!(
            "{} && grep -h 'INCLUDE_DIRECTORIES' {}/cmake/tongs/* && echo '#include <utils.h>' | cpp $(pkg-config --cflags tongs)",
            test.trim(),
            libdir()
        ))
        .unwrap();
    assert!(used.succeeded() && used.text.contains("${_IMPORT_PREFIX}/include/tongs\""), "{}", used.text);
    let unmended = format!(
        "mkdir -p /tmp/a/b/c; cp -r {}/cmake/tongs /tmp/a/b/c; sed -i 1,4d /tmp/a/b/c/tongs/*Config.cmake; ln -s /usr/* /tmp",
        libdir()
    );
    let broken = system.run(&format!("{unmended}; tongs_DIR=/tmp/a/b/c/tongs {test}")).unwrap();
    assert!(!broken.succeeded() && broken.text.contains("Threads::Threads"), "{}", broken.text);
}

#[test]
fn headers_stay_where_nothing_could_tell_of_another_place() {
    let plain = tongs(&format!("{INSTALL}\ninstall(FILES include/tongs.h TYPE INCLUDE RENAME utils.h)"));
    let fixed = tongs(&format!(
        "{EXPORT}\nset(HOME include)\ninstall(FILES include/tongs.h DESTINATION ${{HOME}} RENAME utils.h)\n\
         target_include_directories(tongs INTERFACE $<INSTALL_INTERFACE:${{CMAKE_INSTALL_INCLUDEDIR}}>)"
    ));
    for desk in [plain, fixed] {
        desk.gpack("emit tongs-1.0 --out out").exits(0);
        assert!(!desk.read("out/debian/rules").contains("include/tongs"));
    }
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn another_build_of_a_dependency_takes_its_place() {
    let desk = tongs(&format!("{INSTALL}\nfind_package(ZLIB REQUIRED)\ninstall(DIRECTORY fork/ TYPE INCLUDE)"));
    desk.write("tongs-1.0/fork/zconf.h", "#include <zlib.h>\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let control = desk.read("out/debian/control");
    let (library, development) = control.split_once("Package: libtongs-dev").unwrap();
    assert!(development.contains("${misc:Depends},\nConflicts:\n zlib1g-dev,\nReplaces:\n zlib1g-dev,\n"), "{control}");
    assert_eq!((library.matches("zlib1g-dev").count(), development.matches("zlib1g-dev").count()), (1, 2), "{control}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_target_is_put_down_to_the_package_that_has_made_it() {
    let desk = tongs(&format!(
        "file(WRITE /tmp/hotter/hotter-config.cmake \"\")\n\
         file(WRITE /tmp/coal/coal-config.cmake \"find_package(Threads)\\nadd_library(hot::coal INTERFACE IMPORTED)\")\n\
         find_package(hotter REQUIRED PATHS /tmp/hotter)\nfind_package(coal REQUIRED lumps PATHS /tmp/coal)\nfind_package(Threads)\n\
         target_link_libraries(tongs PUBLIC hot::coal Threads::Threads)\n{EXPORT}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    let searches = desk.sh("grep -o 'find_dependency([^)]*)' out/debian/rules");
    assert_eq!(searches, "find_dependency(Threads)\nfind_dependency(coal COMPONENTS lumps)\n");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_project_that_knows_no_variable_for_its_headers_is_packaged_alike_each_time() {
    let desk = tongs(
        "install(TARGETS tongs EXPORT tongs DESTINATION lib)\ninstall(EXPORT tongs FILE tongsConfig.cmake DESTINATION lib/cmake/tongs)\n\
         install(FILES include/tongs.h DESTINATION include RENAME utils.h)",
    );
    desk.replace("tongs-1.0/CMakeLists.txt", "include(GNUInstallDirs)\n", "");
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("applied gpack-include-directory.patch");
    desk.sh("cp -a out/debian first");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    desk.sh("diff -r -x gpack.json first out/debian; grep -q INCLUDEDIR:PATH=include/tongs out/debian/rules");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_header_that_gpack_installs_brings_its_parts() {
    let headers = |includes: &str| {
        let desk = tongs("install(TARGETS tongs)");
        desk.write(
            "tongs-1.0/include/tongs.h",
            format!("#ifdef HAVE_CONFIG_H\n#include \"config.h\"\n#endif\n{includes}\n"),
        );
        desk.write(
            "tongs-1.0/include/jaw/left.h",
            "#pragma once\r\n#include \"../tongs_types.h\"\r\n#include \"../../secret.h\"\r\n",
        );
        desk.sh("cd tongs-1.0; touch secret.h include/config.h; echo '#include <tongs.h>' > include/tongs_types.h");
        let planned = desk.gpack("plan tongs-1.0").exits(0).out;
        planned.split_whitespace().filter_map(|word| word.strip_prefix("/usr/include/")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(headers("#include <tongs_types.h>"), "tongs.h tongs_types.h");
    assert_eq!(
        headers("#if defined(OWN_JAW)\n#include <secret.h>\n#else\n#include \"jaw/left.h\"\n#endif"),
        "tongs/jaw/left.h tongs/tongs.h tongs/tongs_types.h"
    );
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_distributions_own_packages_of_the_project_give_way() {
    let desk = tongs(
        "install(TARGETS tongs)\ninstall(FILES include/tongs.h TYPE INCLUDE RENAME lz4.h)\n\
         install(PROGRAMS run TYPE BIN RENAME lz4)\ninstall(FILES README DESTINATION share/man/man1 RENAME lz4.1)",
    );
    desk.write("tongs-1.0/run", "#!/bin/sh\n");
    desk.write("lz4.yaml", "name: lz4\n");
    desk.gpack("emit lz4.yaml --source tongs-1.0 --out out").exits(0);
    let control = desk.read("out/debian/control");
    assert!(control.contains("Conflicts:\n liblz4-dev,\nReplaces:\n liblz4-dev,\n"), "{control}");
    assert!(control.contains("Conflicts:\n lz4,\nReplaces:\n lz4,\n"), "{control}");

    // The header moves between two packages that both sources make.
    desk.append("tongs-1.0/CMakeLists.txt", "set_target_properties(tongs PROPERTIES OUTPUT_NAME lz4)\n");
    desk.append("tongs-1.0/CMakeLists.txt", "install(FILES include/tongs.h TYPE INCLUDE)\n");
    desk.append("lz4.yaml", "place: {lz4.h: tools}\n");
    desk.gpack("emit lz4.yaml --source tongs-1.0 --out moved").exits(0);
    let control = desk.read("moved/debian/control");
    assert!(control.contains("Conflicts:\n lz4,\nBreaks:\n liblz4-dev (<< ${source:Version}),\n"), "{control}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_header_for_a_feature_that_is_off_brings_no_dependency() {
    let desk = tongs(&format!("find_package(MPI)\n{INSTALL}\ninstall(FILES tongs-mpi.h TYPE INCLUDE)"));
    desk.write("tongs-1.0/tongs-mpi.h", "#include <mpi.h>\n");
    desk.gpack("emit tongs-1.0 --out out").exits(0);
    assert!(!desk.read("out/debian/control").contains("mpi"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_old_project_builds_with_python3_openmp_and_a_package_file_with_dead_branches() {
    let desk = tongs(&format!(
        "add_custom_command(OUTPUT made.cpp COMMAND python -c \"open('made.cpp', 'w')\" VERBATIM)\n\
         target_sources(tongs PRIVATE made.cpp)\nif(${{TONGS_INSTALL}})\n{INSTALL}\n\
         install(FILES tongsConfig.cmake DESTINATION ${{CMAKE_INSTALL_LIBDIR}}/cmake/tongs)\nendif()"
    ));
    desk.write(
        "tongs-1.0/tongsConfig.cmake",
        "if(OFF)\n  set_and_check(PYTHON \"/usr/share/tongs/python\")\nendif()\n\
         if (NOT \"\" STREQUAL \"\")\n  set_and_check(OCTAVE \"/usr/share/tongs/octave\")\nendif()\n",
    );
    desk.append("tongs-1.0/tongs.cpp", "#include <omp.h>\nint hands() { return omp_get_max_threads(); }\n");
    let built =
        desk.gpack("build tongs-1.0 --no-lint --out out --format json").exits(0).says("libgomp is linked").json();
    assert_eq!(built["findings"], json!([]));
    assert_eq!(desk.read("out/debian/patches/series"), "gpack-python3.patch\n");
}
