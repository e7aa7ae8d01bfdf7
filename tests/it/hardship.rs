//! Kills, full disks, a dead mirror and rivals: the next run succeeds, and nothing of the user's is lost.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Desk, cache_sharing, run};

const LIGHT: &str = "--without zip,net --no-lint";
const EDIT: &str = "# Edited by hand.\n";

/// Whether any process, this one included, has a mount whose source holds `text`.
fn is_mounted_anywhere(text: &str) -> bool {
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .any(|entry| std::fs::read_to_string(entry.path().join("mountinfo")).is_ok_and(|mounts| mounts.contains(text)))
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_build_killed_in_each_phase_leaves_no_process_or_mount_and_keeps_an_edit() {
    let desk = Desk::new();
    desk.kiln("emit", &format!("{LIGHT} --out out")).exits(0);
    desk.append("out/debian/rules", EDIT);
    let phases = [
        "Preparing",
        "Configuring",
        "Writing",
        "Making the source",
        "Compiling",
        "Inspecting",
        "Making the binary",
        "Running lintian",
    ];
    for phase in phases {
        let mut command = desk.gpack_command("build profiles/kiln.yaml --source kiln --without zip,net --out out");
        let mut build = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(build.stderr.take().unwrap()).lines().map_while(Result::ok);
        assert!(lines.any(|line| line.starts_with(phase)), "the build ended before `{phase}`");
        std::thread::sleep(Duration::from_millis(if phase.len() > 10 { 100 } else { 5 }));
        build.kill().unwrap();
        build.wait().unwrap();
        let deadline = Instant::now() + Duration::from_secs(20);
        while is_mounted_anywhere(desk.cache.path().file_name().unwrap().to_str().unwrap()) {
            assert!(Instant::now() < deadline, "a sandbox outlives a kill in `{phase}`");
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    desk.kiln("build", &format!("{LIGHT} --out out")).exits(0);
    assert!(desk.read("out/debian/rules").ends_with(EDIT));
    assert_eq!(desk.named("out", &["."], ""), Vec::<String>::new());
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_full_disk_is_named_and_costs_no_edit() {
    let desk = Desk::new();
    // The roots are made before the namespace, in which mmdebstrap could not work.
    desk.kiln("emit", &format!("{LIGHT} --out first")).exits(0);
    desk.write(
        "cramped.sh",
        format!(
            r#"work=$GPACK_CACHE/work/kiln-debian-trixie
            build() {{ "$1" build profiles/kiln.yaml --source kiln {LIGHT} --out out "${{@:2}}" 2>&1 || echo "exit $?"; }}
            mkdir out; mount -t tmpfs -o size=8m none out; cp -r first/. out; echo -n '{EDIT}' >> out/debian/rules
            cat /dev/zero > out/filler 2>/dev/null || build "$1" -D CMAKE_VERBOSE_MAKEFILE=ON
            rm out/filler; mount -t tmpfs -o size=200k none "$work"; build "$1"
            umount "$work"; build "$1" -D CMAKE_VERBOSE_MAKEFILE=ON; tail -1 out/debian/rules"#
        ),
    );
    let output =
        desk.sh(&format!("unshare --map-root-user --mount bash -e cramped.sh '{}'", env!("CARGO_BIN_EXE_gpack")));
    let runs: Vec<&str> = output.split("exit 1\n").collect();
    assert!(runs.len() == 3 && runs[..2].iter().all(|run| run.contains("No space left")), "{output}");
    assert!(runs[2].contains("To install:") && runs[2].ends_with(EDIT), "{output}");
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn a_mirror_that_is_cut_off_leaves_no_half_made_root() {
    let desk = Desk::new();
    desk.kiln("plan", LIGHT).exits(0);
    // A relation that no cached root was made for, and a package that has to be downloaded.
    let stamp = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let needs = format!(
        "dependencies: [sed]\ndefine-dependencies: {{sed: {{packages: {{debian: ['sed (>= 0.{stamp})', hello]}}}}}}\n"
    );
    desk.write("lonely.yaml", format!("extends: profiles/kiln.yaml\n{needs}"));
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    std::thread::spawn(move || proxy.incoming().for_each(drop));
    let arguments = format!("plan lonely.yaml --source kiln {LIGHT}");
    let cut = run(desk
        .gpack_command(&arguments)
        .envs([("http_proxy", &address), ("https_proxy", &address)])
        .env_remove("no_proxy"));
    cut.exits(1).says("to the clean root failed");
    desk.gpack(&arguments).exits(0);
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn two_builds_at_once_and_a_cold_one_elsewhere_give_the_same_bytes() {
    let desk = Desk::new();
    desk.sh("mv kiln kiln-1.2.0; tar -czf kiln-1.2.0.tar.gz kiln-1.2.0");
    let arguments = |out: &str| format!("build profiles/kiln.yaml --source kiln-1.2.0.tar.gz {LIGHT} --out {out}");
    std::thread::scope(|scope| {
        for out in ["one", "two"] {
            scope.spawn(|| desk.gpack(&arguments(out)).exits(0));
        }
    });
    // Another cache, with nothing in it but the roots, that shares compiled objects through a directory.
    let elsewhere = |name: &str| {
        let other = cache_sharing(&["roots"]);
        let shared = format!("file:{}", desk.path("shared").display());
        run(desk.gpack_command(&arguments(name)).env("GPACK_CACHE", other.path()).env("CCACHE_REMOTE_STORAGE", shared))
            .exits(0);
        desk.sh("find shared/kiln -type f -printf '%i %p\\n' | sort")
    };
    let (filled, used) = (elsewhere("cold"), elsewhere("served"));
    // Only CMake's own test compile, whose name is random, is stored a second time.
    let is_kept = filled.lines().all(|entry| used.contains(entry));
    assert!(
        is_kept && filled.lines().count() > 6 && used.lines().count() <= filled.lines().count() + 2,
        "{filled}\n{used}"
    );
    desk.sh("for file in $(cd one; echo *.deb *.dsc *.tar.*); do for out in two cold served; do cmp one/$file $out/$file; done; done");
}

#[test]
fn a_build_that_writes_outside_its_tree_gets_nowhere() {
    let desk = Desk::new();
    let home = desk.path("").display().to_string();
    desk.write(
        "kiln/rude.sh",
        format!("touch '{home}/escaped' /usr/escaped\nln -s '{home}' /build/staged\ntest ! -e '{home}/kiln'\n"),
    );
    desk.append("kiln/CMakeLists.txt", "add_custom_target(rude ALL sh ${PROJECT_SOURCE_DIR}/rude.sh)\n");
    desk.kiln("build", &format!("{LIGHT} --out out")).exits(0);
    assert!(!desk.path("escaped").exists() && !desk.path("usr").exists() && desk.path("kiln/rude.sh").exists());
}
