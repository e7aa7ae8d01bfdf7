use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use gpack::cache::Context;
use gpack::distro::Target;
use gpack::housekeeping;
pub use gpack::report::Silent;
use gpack::root::{Isolation, Root, Sandbox, Trial};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(20_270_102), failure_persistence: None, ..Config::default() }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Shared by all tests and kept between runs, so that each root is made once.
pub fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

pub fn libdir() -> String {
    Target::parse("debian").unwrap().libdir()
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in:\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.out, self.err))
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

/// One field of each element of a JSON array.
pub fn column(array: &Value, field: &str) -> Vec<String> {
    array.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

/// A cache that has only these areas in common with other tests, so that none waits for another's work directory.
pub fn cache_sharing(areas: &[&str]) -> TempDir {
    fs::create_dir_all(cache()).unwrap();
    let own = tempfile::tempdir_in(cache()).unwrap();
    for area in areas {
        fs::create_dir_all(cache().join(area)).unwrap();
        symlink(cache().join(area), own.path().join(area)).unwrap();
    }
    // Otherwise the first build would measure all the roots, and might evict one that is in use.
    fs::write(own.path().join(housekeeping::STAMP), "").unwrap();
    own
}

/// A scratch directory with the fixtures in it.
pub struct Desk {
    directory: TempDir,
    pub cache: TempDir,
}

impl Desk {
    pub fn new() -> Self {
        // Paths with spaces and accents have to work everywhere.
        let desk = Self {
            directory: tempfile::Builder::new().prefix("bureau é ").tempdir().unwrap(),
            cache: cache_sharing(&["roots", "archives", "ccache"]),
        };
        run(Command::new("cp").arg("-r").arg(repository().join("tests/fixtures/.")).arg(desk.path(""))).exits(0);
        desk.sh("mkdir forge/third_party && cp -r kiln forge/third_party/ && cp kiln/LICENSE forge/");
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let content = self.read(name);
        assert!(content.contains(old), "no `{old}` in:\n{content}");
        self.write(name, content.replacen(old, new, 1));
    }

    pub fn append(&self, name: &str, more: &str) {
        self.write(name, self.read(name) + more);
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env("HOME", self.path("")).env("GPACK_CACHE", self.cache.path());
        command.env_remove("SOURCE_DATE_EPOCH").env_remove("XDG_CONFIG_HOME");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Tests").env(format!("GIT_{role}_EMAIL"), "tests@example.org");
            command.env(format!("GIT_{role}_DATE"), "2026-03-04T05:06:07Z");
        }
        command.env("DEBFULLNAME", "Kiln Packagers").env("DEBEMAIL", "packagers@example.org");
        command
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        run(self.command("bash").args(["-euo", "pipefail", "-c", script])).exits(0).out
    }

    /// `arguments` are split at spaces.
    pub fn gpack_command(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_gpack"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn gpack(&self, arguments: &str) -> Ran {
        run(&mut self.gpack_command(arguments))
    }

    /// Runs a command on the kiln fixture with its profile.
    pub fn kiln(&self, command: &str, arguments: &str) -> Ran {
        self.gpack(&format!("{command} profiles/kiln.yaml --source kiln {arguments}"))
    }

    /// Runs gpack until it is about to rename or remove a `path` for which the C expression holds, and kills it there.
    /// Returns whether it got that far. `count` is the number of such calls so far.
    pub fn run_killed(&self, arguments: &str, condition: &str) -> bool {
        let guard = |name: &str, parameters: &str, passed: &str| {
            format!(
                "int {name}({parameters}) {{ count++; if ({condition}) raise(SIGKILL); return ((int (*)({parameters})) dlsym(RTLD_NEXT, \"{name}\"))({passed}); }}\n"
            )
        };
        let guards = [
            guard("rename", "const char *from, const char *path", "from, path"),
            guard("unlink", "const char *path", "path"),
            guard("unlinkat", "int at, const char *path, int flags", "at, path, flags"),
        ];
        self.write("killer.c", format!("#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <signal.h>\n#include <string.h>\nstatic int count;\n{}", guards.concat()));
        self.sh("cc -shared -fPIC -o /tmp/killer-$$.so killer.c; ln -sf /tmp/killer-$$.so killer.so");
        // LD_PRELOAD cannot hold a path with spaces.
        let library = self.path("killer.so").read_link().unwrap();
        let was_killed = run(self.gpack_command(arguments).env("LD_PRELOAD", &library)).code == -1;
        fs::remove_file(library).unwrap();
        was_killed
    }

    /// Kills gpack at each of its changes in turn, runs it again, and checks the result. Returns how many there were.
    pub fn kill_at_each_change(&self, arguments: &str, prepare: &str, check: &str) -> usize {
        let survives = |point: &usize| {
            self.sh(prepare);
            let was_killed = self.run_killed(arguments, &format!("count == {point}"));
            self.gpack(arguments).exits(0);
            self.sh(check);
            was_killed
        };
        (1..).take_while(survives).count()
    }

    /// A clean root with these stages of packages, in which `directory` is all that can be written.
    pub fn sandbox(&self, directory: &str, stages: &[&[&str]]) -> Sandbox {
        let tools: &[&str] = &["build-essential", "ccache", "cmake", "debhelper", "ninja-build"];
        let stages = [&[tools], stages].concat();
        let stages: Vec<Vec<String>> =
            stages.iter().map(|stage| stage.iter().map(|name| name.to_string()).collect()).collect();
        let context = Context { cache: &cache(), reporter: &Silent };
        let root = Root::with(context, Isolation::Clean, &Target::parse("debian").unwrap(), &[], &stages).unwrap();
        root.sandbox(&self.path(directory))
    }

    /// A fresh minimal system with the packages of an output directory at hand. It lasts as long as the guard.
    pub fn fresh_system(&self, out: &str) -> (Trial, TempDir) {
        self.fresh_system_with(&[], out)
    }

    pub fn fresh_system_with(&self, tools: &[String], out: &str) -> (Trial, TempDir) {
        let work = tempfile::tempdir_in(cache()).unwrap();
        let context = Context { cache: &cache(), reporter: &Silent };
        let fill = |inside: &Path| {
            run(Command::new("cp").arg("-r").arg(self.path(out).join(".")).arg(inside)).exits(0);
            Ok(())
        };
        (Trial::new(context, &Target::parse("debian").unwrap(), &[], tools, work.path(), fill).unwrap(), work)
    }

    /// The names in a directory that begin with one of the prefixes and end in `suffix`.
    pub fn named(&self, directory: &str, prefixes: &[&str], suffix: &str) -> Vec<String> {
        let names = gpack::files::names(&self.path(directory)).unwrap().into_iter();
        names.filter(|name| name.ends_with(suffix) && prefixes.iter().any(|prefix| name.starts_with(prefix))).collect()
    }
}

#[track_caller]
pub fn inside(sandbox: &Sandbox, script: &str) -> String {
    run(&mut sandbox.command("", &["bash", "-euo", "pipefail", "-c", script])).exits(0).out
}
