//! One test for each rule, on libraries compiled on the spot.

use crate::containers::{fatbin, plugin_with_section};
use crate::support::{Desk, column};

/// `lib NAME [FLAGS]` makes a sound library, `so FILE SOURCE [FLAGS]` any shared object.
const HELPERS: &str = r#"L=t/usr/lib64; mkdir -p $L/app/plugins $L/cmake/app $L/pkgconfig t/usr/bin elsewhere
so() { echo "$2" | cc -shared -fPIC -w -o "$1" -xc - -xnone -Wl,--no-as-needed "${@:3}"; }
lib() { so $L/$1.0 'int f;' -Wl,-soname,$1 "${@:2}"; ln -s $1.0 $L/$1; }
opener() { echo "void *dlopen(); void *f() { return dlopen(\"$1\", 2); }"; }
"#;

#[track_caller]
fn assert_finds(script: &str, expected: &[&str]) {
    let desk = Desk::new();
    desk.sh(&format!("{HELPERS}{script}"));
    assert_findings(&desk, "t", expected);
}

#[track_caller]
fn assert_findings(desk: &Desk, paths: &str, expected: &[&str]) {
    let has_errors = expected.iter().any(|finding| finding.starts_with("error"));
    let found = &desk.gpack(&format!("inspect {paths} --format json")).exits(has_errors.into()).json()["findings"];
    let names = column(found, "severity").into_iter().zip(column(found, "rule"));
    assert_eq!(names.map(|(severity, rule)| format!("{severity} {rule}")).collect::<Vec<_>>(), expected, "{found:#}");
    for rule in column(found, "rule") {
        desk.gpack(&format!("explain {rule}")).exits(0).says("Fix: ");
    }
}

#[test]
fn a_sound_tree_has_no_findings() {
    assert_finds(
        r#"lib libcore.so.1; ln -s libcore.so.1 $L/libcore.so
        so $L/app/libown.so "$(opener /usr/lib64/app/plugins)" -Wl,-soname,libown.so
        so $L/app/plugins/libextra.so 'int g;' $L/libcore.so $L/app/libown.so -Wl,-rpath,'$ORIGIN/..'"#,
        &[],
    );
}

#[test]
fn sonames() {
    assert_finds("so $L/libcore.so.1 'int f;'", &["error soname-missing"]);
    assert_finds("so $L/libcore.so 'int f;' -Wl,-soname,libcore.so", &["error soname-missing"]);
    assert_finds("so $L/libcore.so.2 'int f;' -Wl,-soname,libcore.so.1", &["error soname-mismatch"]);
}

#[test]
fn broken_links() {
    assert_finds("ln -s libgone.so.1 $L/libgone.so; ln -s loop $L/loop", &["error broken-link", "error broken-link"]);
}

#[test]
fn wrong_directories() {
    assert_finds("so t/usr/bin/libcore.so.1 'int f;' -Wl,-soname,libcore.so.1", &["error library-misplaced"]);
    assert_finds("so t/usr/bin/libapp-cpu.so 'int f;'", &["error plugin-misplaced"]);
    assert_finds(
        "so $L/libapp.so.1 \"$(opener /usr/lib64/app/modules)\" -Wl,-soname,libapp.so.1; so $L/app/plugins/libcpu.so 'int f;'",
        &["error plugin-directory-mismatch"],
    );
}

#[test]
fn a_plugin_directory_that_the_compiler_cut_into_pieces_is_not_a_mismatch() {
    let tree = |named: &str| {
        format!(
            "so $L/libapp.so.1 \"$(opener /usr/lib64/app/{named})\" -Wl,-soname,libapp.so.1; so $L/app/plugins/libcpu.so 'int f;'"
        )
    };
    assert_finds(&tree("p"), &[]);
    assert_finds(&tree("plug"), &["error plugin-directory-mismatch"]);
}

#[test]
fn run_paths() {
    for entry in ["/opt/rocm/lib", ".", "/usr/lib64/app:", "/usr/lib64", "/home/someone/build"] {
        assert_finds(&format!("lib libcore.so.1 -Wl,-rpath,{entry}"), &["error bad-runpath"]);
    }
    assert_finds("lib libcore.so.1 -Wl,-rpath,/usr/lib64/cuda/stubs", &["error stub-in-search-path"]);
}

#[test]
fn unresolved_libraries() {
    let needing = |place: &str| {
        format!("so {place}/libown.so.1 'int f;' -Wl,-soname,libown.so.1; lib libcore.so.1 {place}/libown.so.1")
    };
    assert_finds(&needing("elsewhere"), &["error unresolved-library"]);
    assert_finds(&needing("$L/app"), &["error unresolved-library"]);
}

#[test]
fn recorded_cpu_flags() {
    let flag = if cfg!(target_arch = "x86_64") { "-mavx2" } else { "-mcpu=native" };
    assert_finds(&format!("lib libcore.so.1 -g {flag}"), &["warning cpu-above-baseline"]);
}

#[test]
fn drivers_and_runtimes() {
    assert_finds("lib libcuda.so.1", &["error driver-shipped"]);
    let vendor =
        "so elsewhere/cuda 'int f;' -Wl,-soname,libcuda.so.1; so $L/app/plugins/libgpu.so 'int f;' elsewhere/cuda";
    assert_finds(vendor, &[]);
    assert_finds(&format!("{vendor}; lib libcore.so.1 elsewhere/cuda"), &["error gpu-runtime-in-core"]);
}

#[test]
fn libraries_opened_at_run_time() {
    assert_finds("so $L/app/plugins/libnet.so \"$(opener libibverbs.so)\"", &["warning dlopen-unversioned"]);
    assert_finds("so $L/app/plugins/libnet.so \"$(opener libibverbs.so.1)\"", &["info dlopen-library"]);
}

#[test]
fn a_fat_binary_near_two_gigabytes() {
    let desk = Desk::new();
    let small = fatbin(&[(2, 86, 0)]);
    plugin_with_section(&desk, "huge.so", ".nv_fatbin", &small);
    // The container, its entry and its section are each declared larger, over a hole in the file.
    let mut bytes = std::fs::read(desk.path("huge.so")).unwrap();
    let elf = goblin::elf::Elf::parse(&bytes).unwrap();
    let index = elf
        .section_headers
        .iter()
        .position(|section| elf.shdr_strtab.get_at(section.sh_name) == Some(".nv_fatbin"))
        .unwrap();
    let (start, size_field) =
        (elf.section_headers[index].sh_offset as usize, elf.header.e_shoff as usize + index * 64 + 32);
    let size = 1_900_000_000u64;
    for (at, value) in [(size_field, size), (start + 8, size - 16), (start + 24, size - 80)] {
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
    }
    desk.write("huge.so", bytes);
    desk.sh("truncate -s 2G huge.so");
    assert_findings(&desk, "huge.so", &["warning fat-binary-size"]);
}

#[test]
fn cmake_and_pkg_config_files() {
    let config =
        r#"echo 'IMPORTED_LOCATION_NONE "${_IMPORT_PREFIX}/lib64/app/plugins/libgpu.so"' > $L/cmake/app/app.cmake"#;
    assert_finds(config, &["error config-names-missing-file"]);
    assert_finds(
        r"printf 'prefix=/usr\nLibs: -L${prefix}//usr/lib64 -lcore\n' > $L/pkgconfig/app.pc",
        &["error config-names-missing-file"],
    );

    let desk = Desk::new();
    desk.sh(&format!(
        "{HELPERS}{config}; so $L/app/plugins/libgpu.so 'int f;'
        for part in cmake app; do
            mkdir -p $part/DEBIAN $part/usr/lib64; mv $L/$part $part/usr/lib64/
            printf 'Package: %s\\nVersion: 1\\nArchitecture: all\\n' $part > $part/DEBIAN/control
            chmod -R go=u-w $part; dpkg-deb --root-owner-group -b $part $part.deb 2>/dev/null
        done"
    ));
    assert_findings(&desk, "cmake.deb app.deb", &["error config-names-other-package"]);
    desk.sh("head -c -300 app.deb > cut.deb");
    desk.gpack("inspect cut.deb").exits(2).says("cut.deb is damaged");
}

#[test]
fn the_build_path() {
    assert_finds(
        r#"so $L/app/plugins/libcpu.so 'const char *f = "/build/app-1.0/src/cpu.c";'"#,
        &["warning build-path"],
    );
}

#[test]
fn damaged_objects() {
    assert_finds("lib libcore.so.1; truncate -s 3000 $L/libcore.so.1.0", &["error damaged-object"]);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_hand_edit_that_moves_a_file_is_pointed_out() {
    let desk = Desk::new();
    desk.kiln("emit", "--without zip --out out").exits(0);
    desk.replace("out/debian/libkiln-dev.install", "usr/include/kiln.h\n", "");
    desk.append("out/debian/kiln-tools.install", "usr/include/kiln.h\n");
    desk.kiln("build", "--without zip --no-lint --out out")
        .exits(0)
        .says("package-differs-from-plan")
        .says("but it is in kiln-tools");
}
