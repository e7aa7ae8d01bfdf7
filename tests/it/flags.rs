//! The compiler flags that gpack takes out of upstream's build, and those that it adds.

use crate::mending::{INSTALL, tongs};

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn flags_for_newer_cpus_go_unless_they_are_meant() {
    let desk = tongs(&format!(
        "set(CPU corei7)\nset(TONGS_SIMD \"\" CACHE STRING \"\")\nadd_library(part OBJECT tongs.cpp)\n\
         target_compile_options(part PRIVATE -msse4.1)\ntarget_compile_options(tongs PRIVATE\n  -msse4\n  -march=${{CPU}} -pedantic-errors)\n\
         set_target_properties(tongs PROPERTIES COMPILE_WARNING_AS_ERROR ON)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("-march=corei7, -msse4 taken out");
    desk.sh("cp -a tongs-1.0 patched; cd patched; QUILT_PATCHES=../out/debian/patches quilt push -a");
    let patched = desk.read("patched/CMakeLists.txt");
    assert!(patched.contains("PRIVATE -msse4.1)") && patched.contains("PRIVATE\n \n  -pedantic)"), "{patched}");
    assert!(patched.contains("COMPILE_WARNING_AS_ERROR OFF"), "{patched}");

    desk.gpack("emit tongs-1.0 -D TONGS_SIMD=sse4 --out out").exits(1).says("cpu-above-baseline");
    desk.write("tongs.yaml", "allow: {cpu-above-baseline: our machines are new}\n");
    desk.gpack("emit tongs.yaml --source tongs-1.0 --out out").exits(0);
    assert_eq!(desk.read("out/debian/patches/series"), "gpack-werror.patch\n");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn code_that_needs_newer_cpus_is_refused_with_the_way_out() {
    let desk = tongs(&format!("target_compile_options(tongs PRIVATE -msse4.1)\n{INSTALL}"));
    desk.append("tongs-1.0/tongs.cpp", "#include <smmintrin.h>\n__m128 up(__m128 x) { return _mm_ceil_ps(x); }\n");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(1).says("cannot do without -msse4.1").says("allow:");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_later_request_takes_an_earlier_mend_back() {
    let desk = tongs(&format!(
        "option(TONGS_NATIVE \"\" OFF)\nmessage(STATUS ${{TONGS_NATIVE}})\ntarget_compile_options(tongs PRIVATE -march=native)\n{INSTALL}"
    ));
    desk.gpack("emit tongs-1.0 --out out").exits(0).says("gpack-native-code.patch");
    desk.gpack("emit tongs-1.0 -D TONGS_NATIVE=ON --out out").exits(1).says("compiled with -march=native");
}

#[test]
fn a_flag_in_a_profile_stays_one_word() {
    let desk = tongs(INSTALL);
    desk.write("tongs.yaml", "edit: {added-flags: {c: ['-O1 $(shell id)']}}\n");
    desk.gpack("plan tongs.yaml --source tongs-1.0").exits(2).says("is not one flag");
}

#[test]
fn a_static_library_is_not_left_without_machine_code() {
    let desk = tongs(&format!(
        "set(ALLOWED ON)\nset(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${{ALLOWED}})\nadd_library(jaws STATIC tongs.cpp)\n\
         target_compile_options(jaws PRIVATE -flto=auto -flto-partition=none)\n{INSTALL}"
    ));
    assert!(!desk.gpack("plan tongs-1.0").exits(0).err.contains("gpack-lto.patch"));
    desk.append("tongs-1.0/CMakeLists.txt", "install(TARGETS jaws)\nmessage(STATUS ${BUILD_CLTOOLS})\n");
    desk.gpack("emit tongs-1.0 -D BUILD_CLTOOLS=ON --out out").exits(0);
    let patch = desk.read("out/debian/patches/gpack-lto.patch");
    assert!(patch.contains("OPTIMIZATION OFF)") && patch.contains("PRIVATE -fno-lto -flto-partition=none)"), "{patch}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_probe_that_has_passed_is_not_repeated_unless_upstream_would_no_longer_make_it() {
    let probing = |rest: &str| {
        let desk = tongs(&format!(
            "include(CheckCXXCompilerFlag)\noption(GRIP \"\" ON)\nif(GRIP)\ncheck_cxx_compiler_flag(-Wall HAS_WALL)\n{rest}\nendif()\n\
             if(HAS_WALL)\ninstall(FILES README DESTINATION share/doc/tongs RENAME probed)\nendif()\n{INSTALL}"
        ));
        let planned = desk.gpack("plan tongs-1.0").exits(0).out;
        let log = desk.sh("cat \"$GPACK_CACHE\"/work/tongs-*/logs/configure.log");
        (planned.contains("probed"), log.contains("Performing Test HAS_WALL"))
    };
    assert_eq!(probing("target_compile_options(tongs PRIVATE -Werror)"), (true, false));
    assert_eq!(probing("message(FATAL_ERROR \"no grip\")"), (false, false));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn upstreams_flags_are_added_to_the_distributions_and_do_not_replace_them() {
    let probe = "set(SAVED ${CMAKE_CXX_FLAGS})\nset(CMAKE_CXX_FLAGS -Wextra)\nset(CMAKE_CXX_FLAGS \"${SAVED}\")";
    let desk = tongs(&format!("{probe}\n{INSTALL}"));
    assert!(!desk.gpack("plan tongs-1.0").exits(0).err.contains("gpack-build-flags.patch"));

    desk.append("tongs-1.0/CMakeLists.txt", "SET(CMAKE_CXX_FLAGS\r\n  \"-Wall -DHOT\")\r\n");
    desk.append("tongs-1.0/tongs.cpp", "#if !defined HOT || !defined __SSP_STRONG__\n#error flags\n#endif\n");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0);
    let patch = desk.read("out/debian/patches/gpack-build-flags.patch");
    assert!(patch.contains("\n set(CMAKE_CXX_FLAGS \"${SAVED}\")"), "{patch}");
}

#[test]
fn a_failed_configure_names_the_switches_that_gpack_has_set() {
    let desk = tongs(&format!(
        "option(TONGS_AVX2 \"\" ON)\nif(NOT TONGS_AVX2)\nmessage(FATAL_ERROR \"too slow\")\nendif()\n\
         target_compile_options(tongs PRIVATE -mavx2)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0").exits(1).says("gpack has chosen -DTONGS_AVX2=OFF").says("too slow");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn upstream_may_turn_format_warnings_off_and_take_a_newer_standard_for_granted() {
    let desk = tongs(&format!("target_compile_options(tongs PRIVATE -Wno-format -Wno-format-extra-args)\n{INSTALL}"));
    desk.append("tongs-1.0/tongs.cpp", "struct Jaw { bool operator==(const Jaw &) const = default; };\n");
    desk.gpack("build tongs-1.0 --no-lint --out out").exits(0);
    assert!(desk.read("out/debian/patches/gpack-werror.patch").contains("PRIVATE -Wformat -Wno-format-extra-args)"));
    assert!(desk.read("out/debian/rules").contains("DEB_CXXFLAGS_MAINT_APPEND = -std=gnu++20\n"));
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_inner_library_keeps_flags_for_newer_cpus_only_if_the_project_asks_the_cpu() {
    let desk = tongs(&format!(
        "add_library(jaws STATIC tongs.cpp)\ntarget_compile_options(jaws PRIVATE -fPIC -mavx2)\n\
         target_link_libraries(tongs PRIVATE jaws)\n{INSTALL}"
    ));
    desk.gpack("plan tongs-1.0").exits(0).says("-mavx2 taken out");
    desk.append("tongs-1.0/tongs.cpp", "bool is_wide() { return __builtin_cpu_supports(\"avx2\"); }\n");
    assert!(!desk.gpack("plan tongs-1.0").exits(0).err.contains("taken out"));
}
