//! Compiled and minified files in upstream's source.

use crate::mending::{INSTALL, tongs};
use crate::support::Desk;

fn with_prebuilt_files() -> Desk {
    let desk = tongs(&format!(
        "{INSTALL}\ninstall(FILES rom/boot.wasm DESTINATION share/tongs)\ninstall(DIRECTORY ${{PROJECT_SOURCE_DIR}}/docs/site/ TYPE DOC)\n\
         if(WIN32)\nfile(COPY win/heat.dll DESTINATION .)\nendif()"
    ));
    for library in ["win/heat.dll", "win/x 64/heat.dll"] {
        desk.write(&format!("tongs-1.0/{library}"), b"MZ\x90\0");
    }
    desk.write("tongs-1.0/win/MZ.txt", "MZ is how they start.\n");
    desk.write("tongs-1.0/rom/boot.wasm", b"\0asm\x01\0\0\0");
    for script in ["docs/site/menu.js", "docs/old search.js", "web/app.js"] {
        desk.write(&format!("tongs-1.0/{script}"), "a=1;".repeat(200));
    }
    desk.sh("cd tongs-1.0; mkdir -p tools/bin; cp /bin/true tools/bin/stamp; ar rc tools/bin/libold.a README; ln -s bin/stamp tools/link");
    desk
}

fn members(desk: &Desk, out: &str) -> String {
    desk.sh(&format!("tar -tf {out}/*.orig.tar.gz | grep -v /$ | cut -d/ -f2- | grep / | tr '\\n' ' '"))
}

#[test]
fn they_stay_out_of_the_tarball_unless_the_build_asks_for_them() {
    let desk = with_prebuilt_files();
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("left 5 prebuilt files out");
    assert_eq!(
        members(&desk, "out").trim(),
        "docs/site/menu.js include/tongs.h rom/boot.wasm tools/link web/app.js win/MZ.txt"
    );
    assert!(desk.read("out/debian/changelog").starts_with("tongs (1.0+ds-1"));
    let copyright = desk.read("out/debian/copyright");
    assert!(copyright.contains("Files-Excluded:\n *.dll\n docs/old?search.js\n tools/bin\n"), "{copyright}");

    desk.write("tongs-1.0/tools/CMakeLists.txt", "install(DIRECTORY ${HELPERS} DESTINATION libexec)\n");
    desk.gpack("emit tongs-1.0 --out more").exits(0).says("left 3 prebuilt files out");

    desk.write("tongs.yaml", "upstream: {keep: ['*']}\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out whole").exits(0);
    assert!(members(&desk, "whole").contains("win/heat.dll"));
    assert!(desk.read("whole/debian/changelog").starts_with("tongs (1.0-1"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn the_linters_take_what_is_left_and_a_library_of_constants() {
    let desk = with_prebuilt_files();
    desk.append("tongs-1.0/CMakeLists.txt", "add_library(tongsids STATIC ids.cpp)\ninstall(TARGETS tongsids)\n");
    desk.write("tongs-1.0/ids.cpp", "extern const int first_id = 7;\n");
    let lint = desk.gpack("build tongs-1.0 --out out --format json").exits(0).json()["lint"].to_string();
    assert!(!lint.contains("excluded") && !lint.contains("windows-binary"), "{lint}");
    desk.gpack("build tongs-1.0 --distro fedora --out rpm").exits(0);
    assert!(desk.read("rpm/tongs.spec").contains("# Left out of the tarball: *.dll (compiled code)\n"));
}
