//! What a project installs, whether predicted after configure or found after the build.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Installed {
    /// Absolute, as on the user's system.
    pub path: String,
    pub kind: Kind,
}

/// The record stores it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub enum Kind {
    Program,
    /// A shared library, or a link to it under its soname.
    Library {
        soname: String,
    },
    /// The link that only the linker uses.
    LinkerName,
    Plugin,
    /// A link through which a library doubles as a plugin.
    PluginLink {
        soname: String,
    },
    Script {
        interpreter: String,
        is_through_env: bool,
    },
    /// An ELF file for a GPU, which the host's tools must not touch.
    DeviceCode,
    /// Any other compiled file, such as a static library.
    Compiled,
    /// A directory whose contents are not known before the build.
    Directory,
    Other,
}

/// How much of a file's start tells whether it is a script.
pub const SHEBANG_LENGTH: u64 = 128;

impl Kind {
    pub fn of_script(start: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
        let mut programs = line.lines().next()?.split_whitespace().map(crate::text::base_name);
        let interpreter = programs.find(|program| *program != "env" && !program.starts_with('-'))?;
        let is_plain = interpreter.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        is_plain.then(|| Self::Script {
            interpreter: interpreter.to_owned(),
            is_through_env: line.lines().take(1).any(|first| first.contains("/env ")),
        })
    }
}

/// Whether a script is one such as `foo-config`, which prints the flags for building against a library.
pub fn prints_build_flags(path: &str, kind: &Kind) -> bool {
    matches!(kind, Kind::Script { .. }) && path.starts_with("/usr/bin/") && path.ends_with("-config")
}

/// Splits `libfoo.so.1.2` into `foo` and `1.2`, and `libfoo-3.so` into `foo` and `3`.
pub fn split_soname(soname: &str) -> (&str, Option<&str>) {
    let bare = soname.trim_prefix("lib");
    if let Some((name, version)) = bare.split_once(".so.") {
        return (name, Some(version));
    }
    let bare = bare.trim_suffix(".so");
    match bare.rsplit_once('-') {
        Some((name, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => (name, Some(version)),
        _ => (bare, None),
    }
}
