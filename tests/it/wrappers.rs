//! The loom fixture, whose targets all come from wrappers and whose CMake fixes much in place.

use serde_json::json;

use crate::support::{Desk, column, libdir};

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn what_wrappers_make_is_mended_packaged_or_reported() {
    let desk = Desk::new();
    let ran = desk.gpack("build loom -D WITH_AMD_GPU=ON --out out --format json").exits(0);
    let ran = ran.says("added zlib1g-dev: the build looks for zlib.h").says("added ocl-icd-opencl-dev");
    let built = ran.says("since they need a GPU: weave_gpu_test").json();
    assert_eq!(column(&built["packages"], "name"), ["loom-tools", "libloom", "libloom-dev"]);
    assert_eq!(built["lint"]["errors"], json!([]));
    assert_eq!(column(&built["findings"], "rule"), ["build-path"]);
    assert_eq!(column(&built["findings"], "path"), [format!("{}/loom/libloom_merged.a", libdir())]);
    assert_eq!(
        desk.read("out/debian/patches/series"),
        ["library-directory", "native-code", "werror", "vendor-paths"]
            .map(|name| format!("gpack-{name}.patch\n"))
            .concat()
    );
    assert!(!desk.read("out/debian/control").contains("curses"));
    assert_eq!(desk.sh("dpkg-deb -f out/loom-tools_*.deb Depends | grep -c python3"), "1\n");
    assert_eq!(desk.sh("dpkg-deb -x out/libloom-dev_*.deb x; ar t x/usr/lib/*/loom/libloom_merged.a | wc -l"), "3\n");

    // The mends are written anew for a release that the old ones would not fit.
    desk.sh(
        "cp -r loom loom2; sed -i 's/0.3.0/0.4.0/; s/-march=native -Werror/-march=native -Wall/' loom2/CMakeLists.txt",
    );
    desk.gpack("update out --to loom2").exits(0);
    assert!(desk.read("out/debian/patches/gpack-native-code.patch").contains("-Wall"));
    assert!(!desk.path("out/debian/patches/gpack-werror.patch").exists());
}

#[test]
fn options_and_deps_say_which_lines_they_cannot_read() {
    let desk = Desk::new();
    desk.replace(
        "loom/cmake/wrappers.cmake",
        "function(nv_library name)",
        "C O M M A N D $ { A R } - x\nfind_package ( ZLIB REQUIRED ${ QUIETLY } )\nfunction(nv_library name)",
    );
    let listed = desk.gpack("deps loom --format json").exits(0).json();
    assert_eq!(column(&listed["dependencies"], "name"), ["nvcc", "ZLIB"]);
    assert_eq!(listed["unreadable"], json!([12, 13].map(|line| json!({"file": "cmake/wrappers.cmake", "line": line}))));
    desk.gpack("options loom").exits(0).says("WITH_AMD_GPU").says("cmake/wrappers.cmake:12");
}
