use std::net::TcpListener;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Desk, run};

#[test]
fn upstreams_code_reaches_neither_the_home_directory_nor_the_network() {
    let desk = Desk::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    desk.write("secret", "token");
    let (home, port) = (desk.path("").display().to_string(), server.local_addr().unwrap().port());
    desk.append(
        "kiln/CMakeLists.txt",
        &format!(
            r#"file(DOWNLOAD http://127.0.0.1:{port}/ /tmp/got TIMEOUT 2)
            execute_process(COMMAND touch "{home}/escaped" /usr/escaped)
            if(EXISTS "{home}/secret" OR EXISTS /usr/escaped OR DEFINED ENV{{API_TOKEN}})
                message(FATAL_ERROR "the sandbox leaks")
            endif()"#
        ),
    );
    run(desk.gpack_command("plan profiles/kiln.yaml --source kiln --without zip").env("API_TOKEN", "x")).exits(0);
    assert!(server.accept().is_err() && !desk.path("escaped").exists());
}

#[test]
#[ignore = "slow; scripts/test --all runs it"]
fn an_interrupted_or_killed_build_leaves_nothing_running_and_the_next_one_succeeds() {
    let desk = Desk::new();
    let original = desk.read("kiln/CMakeLists.txt");
    let marker = format!("600.{}", std::process::id());
    desk.append("kiln/CMakeLists.txt", &format!("add_custom_target(slow ALL sleep {marker})\n"));
    let is_sleeping = || {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        processes.any(|entry| {
            std::fs::read(entry.path().join("cmdline"))
                .is_ok_and(|line| line == format!("sleep\0{marker}\0").as_bytes())
        })
    };
    let wait_until = |wanted: bool, seconds: u64| {
        let deadline = Instant::now() + Duration::from_secs(seconds);
        while is_sleeping() != wanted {
            assert!(
                Instant::now() < deadline,
                "the compile is still {}",
                if wanted { "not running" } else { "running" }
            );
            std::thread::sleep(Duration::from_millis(100));
        }
    };
    for (signal, status) in [("INT", Some(130)), ("KILL", None)] {
        let mut command = desk.gpack_command("build profiles/kiln.yaml --source kiln --without zip --out out");
        let mut build = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(true, 600);
        desk.sh(&format!("kill -{signal} {}", build.id()));
        assert_eq!(build.wait().unwrap().code(), status);
        wait_until(false, 10);
        assert_eq!(desk.sh("ls -A out"), "debian\n");
    }
    desk.write("kiln/CMakeLists.txt", original);
    desk.kiln("build", "--without zip --no-lint --out out").exits(0);
}

#[test]
fn a_failure_is_told_by_its_cause_and_not_by_the_tools_around_it() {
    let excerpt = |log: &str| gpack::process::excerpt(log.as_bytes());
    let of_script = "[1/2] cc\nFAILED: stamp\nusage: stamp.py DIR\nninja: build stopped: subcommand failed.\ndh_auto_build: error: ninja\n";
    assert_eq!(excerpt(of_script), ["FAILED: stamp", "usage: stamp.py DIR"]);
    let of_generating = "CMake Error at CMakeLists.txt:8\n  No SOURCES\n-- Looking for puts\nCMake Generate step failed.\n==> CMakeCache.txt <==\n";
    assert_eq!(excerpt(of_generating), ["CMake Error at CMakeLists.txt:8", "  No SOURCES"]);
}
