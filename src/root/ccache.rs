//! Makes CMake compile through ccache, with nothing in the packaging to show for it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{CCACHE, Root, Sandbox};
use crate::files::{self, Content};
use crate::process;

const REMOTE: &str = "CCACHE_REMOTE_STORAGE";

/// ccache takes `-Xarch_host FLAG` for an option of Apple's compiler and drops it in silence, and with
/// it the hardening of GPU code's host side. This hands each such pair past ccache's own reading.
const LAUNCHER: &str = r#"#!/bin/sh
previous=
for word; do
    shift
    case "$previous $word" in -Xarch_* | *\ -Xarch_*) set -- "$@" --ccache-skip ;; esac
    set -- "$@" "$word"
    previous=$word
done
exec ccache "$@"
"#;

impl Sandbox {
    /// A clean root has no network, so it shares only a directory. Each project has its own part of that.
    fn with_remote_storage(mut self, project: &str) -> Result<Self> {
        let Some(setting) = std::env::var(REMOTE).ok().filter(|setting| !setting.trim().is_empty()) else {
            return Ok(self);
        };
        let (url, attributes) = setting.trim().split_at(setting.trim().find('|').unwrap_or(setting.trim().len()));
        let Some(directory) =
            url.strip_prefix("file:").map(|path| PathBuf::from(path.trim_start_matches("//")).join(project))
        else {
            // The URL may hold a password, so it is not shown.
            let is_on_host = matches!(self.root, Root::Host);
            ensure!(
                is_on_host,
                "a clean root has no network, so {REMOTE} must be file:/DIRECTORY; unset it, or use `--root host`"
            );
            return Ok(self.with_variable(REMOTE, setting));
        };
        ensure!(directory.is_absolute(), "{REMOTE} must name an absolute directory, as in file:/srv/ccache");
        files::create_dir(&directory)?;
        let inside = self.share(&directory, "/mnt");
        Ok(self.with_variable(REMOTE, format!("file:{inside}{attributes}")))
    }

    /// `directory` is the project's own, and is named after it.
    pub fn with_ccache(mut self, directory: &Path) -> Result<Self> {
        if matches!(self.root, Root::Host) && !process::is_installed("ccache") {
            return Ok(self);
        }
        files::write(&directory.join("launcher"), &Content::script(LAUNCHER))?;
        let inside = self.share(directory, CCACHE);
        for language in ["C", "CXX", "CUDA", "HIP"] {
            self = self.with_variable(&format!("CMAKE_{language}_COMPILER_LAUNCHER"), format!("{inside}/launcher"));
        }
        // Going by the compiler's list of headers spares a run of the preprocessor for each miss.
        // Roots share their headers by hard links, so making one root changes the ctime of those in the others.
        self.with_variable("CCACHE_DIR", inside)
            .with_variable("CCACHE_SLOPPINESS", "include_file_ctime")
            .with_variable("CCACHE_COMPILERCHECK", "content")
            .with_variable("CCACHE_DEPEND", "1")
            .with_remote_storage(&directory.file_name().unwrap_or_default().to_string_lossy())
    }
}
