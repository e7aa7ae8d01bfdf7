//! `gpack publish`, against servers on the loopback interface and a local dput target only.

mod copr;
pub mod copr_server;
mod launchpad;
mod launchpad_server;
pub mod server;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Desk, repository};

/// kiln's source packages and a throwaway key, made once and held as a tarball.
static BUILT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let desk = Desk::new();
    let build = |options: &str| desk.kiln("build", &format!("--source-only --no-lint {options}")).exits(0);
    build("--without zip --distro ubuntu:noble,ubuntu:jammy,fedora:44,epel:9 --out core");
    build("--only zip --distro ubuntu:noble,fedora:44 --out zip");
    desk.sh("mkdir -m 700 keys; export GNUPGHOME=$PWD/keys
        gpg --batch --passphrase '' --quick-generate-key 'Kiln Packagers <packagers@example.org>' ed25519 sign never
        gpgconf --kill gpg-agent; tar -cf built.tar core zip keys");
    std::fs::read(desk.path("built.tar")).unwrap()
});

/// A desk with `core/` and `zip/`, which hold a folder for each target.
fn desk_with_packages() -> Desk {
    let desk = Desk::new();
    desk.write("built.tar", &*BUILT);
    desk.sh("tar -xf built.tar");
    desk
}

/// A program that `scripts/test-tools` installs.
pub fn tool(name: &str) -> PathBuf {
    let path = repository().join("target/tools/bin").join(name);
    assert!(path.exists(), "{name} is missing; run scripts/test-tools");
    path
}

fn without_proxy(command: &mut Command) -> &mut Command {
    command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1")
}

/// A program as a pipeline starts it in `directory`, with this gpack first on its path.
pub fn in_pipeline(desk: &Desk, directory: &str, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let own = Path::new(env!("CARGO_BIN_EXE_gpack")).parent().unwrap().display();
    let mut command = Command::new(program);
    command.current_dir(desk.path(directory)).env("HOME", desk.path("")).env("GPACK_CACHE", desk.cache.path());
    without_proxy(&mut command).env("PATH", format!("{own}:{}", std::env::var("PATH").unwrap())).env_remove("BRANCH");
    command
}

/// Each desk has receipts of its own.
fn publish_command(desk: &Desk, arguments: &str) -> Command {
    // A fault must fail the test, and not make it wait for a day.
    let deadline = if arguments.contains("--deadline") { "" } else { "--deadline 1m" };
    let mut command = desk.gpack_command(&format!("publish --poll 20ms {deadline} {arguments}"));
    without_proxy(&mut command).env("GPACK_CACHE", desk.path("cache"));
    command
}

/// Sends gpack a signal once the condition holds, and returns its exit status.
fn stop_when(mut command: Command, signal: Signal, condition: impl Fn() -> bool) -> Option<i32> {
    let (mut child, started) = (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), Instant::now());
    while !condition() && started.elapsed() < Duration::from_secs(60) {
        assert_eq!(child.try_wait().unwrap(), None, "gpack ended too early");
        std::thread::sleep(Duration::from_millis(10));
    }
    kill_process(Pid::from_child(&child), signal).unwrap();
    let status = child.wait().unwrap();
    assert!(condition(), "gpack never got that far");
    status.code()
}
