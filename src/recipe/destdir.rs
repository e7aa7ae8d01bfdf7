//! Makes the code that upstream runs while installing write below `DESTDIR`, as CMake's own rules do.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

/// Not just any program: one that updates the system's caches must find nothing to work on.
static WRITES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)configure_file|make_directory|-E\s+(create_symlink|copy)"));
/// `file(INSTALL)` heeds `DESTDIR` by itself, and a path in a file's text must stay as it is.
static IS_SETTLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"DESTDIR|(?i:file)\s*\(\s*(INSTALL|WRITE|APPEND)"));
/// What a link points at is a path on the user's system.
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<target>create_symlink\s+\S+)|(?<before>[\s("])(?<prefix>\\?\$\{CMAKE_INSTALL_(PREFIX|FULL_\w+)\})"#)
});

pub fn is_ignored_by(code: &str) -> bool {
    WRITES.is_match(code) && !IS_SETTLED.is_match(code)
}

/// An `install` command as it is written, with `DESTDIR` before the paths in its code.
pub fn heeded(written: &str) -> String {
    if !written.contains("CODE") || !is_ignored_by(written) {
        return written.to_owned();
    }
    // In quotes, it would be read while configuring.
    let escape = if ["[[", "[="].iter().any(|bracket| written.contains(bracket)) { "" } else { "\\" };
    let staged = |found: &Captures<'_>| match found.name("target") {
        Some(target) => target.as_str().to_owned(),
        None => format!("{}{escape}$ENV{{DESTDIR}}{}", &found["before"], &found["prefix"]),
    };
    PATH.replace_all(written, staged).into_owned()
}
