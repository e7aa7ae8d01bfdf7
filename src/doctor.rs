//! What this host has and lacks for running gpack.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde::Serialize;

use crate::maintainer::Maintainer;
use crate::{files, process};

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub subject: &'static str,
    pub ok: bool,
    /// What was found, or else what to do.
    pub detail: String,
}

fn diagnosis(subject: &'static str, outcome: std::result::Result<String, String>) -> Diagnosis {
    Diagnosis { subject, ok: outcome.is_ok(), detail: outcome.unwrap_or_else(|advice| advice) }
}

fn present(is_there: bool, package: &str) -> std::result::Result<String, String> {
    if is_there { Ok("installed".to_owned()) } else { Err(format!("run `sudo apt install {package}`")) }
}

fn sandbox() -> Result<std::result::Result<String, String>> {
    if !process::is_installed("bwrap") {
        return Ok(present(false, "bubblewrap"));
    }
    let mut command = Command::new("bwrap");
    command.args(["--ro-bind", "/", "/", "--proc", "/proc", "--unshare-pid", "--unshare-net", "true"]);
    let tried = process::capture(command)?;
    let advice = || format!("{}; allow user namespaces, or build with `--root host`", tried.text.trim());
    Ok(if tried.succeeded() { Ok("starts a sandbox".to_owned()) } else { Err(advice()) })
}

/// mmdebstrap needs a range of user ids to stand in for root.
fn subordinate_ids() -> Result<std::result::Result<String, String>> {
    if rustix::process::geteuid().is_root() {
        return Ok(Ok("not needed for root".to_owned()));
    }
    if !process::is_installed("newuidmap") {
        return Ok(present(false, "uidmap"));
    }
    let mut command = Command::new("id");
    command.arg("-un");
    let user = process::capture(command)?.text.trim().to_owned();
    let has_range = std::fs::read_to_string("/etc/subuid")
        .is_ok_and(|ranges| ranges.lines().any(|line| line.starts_with(&format!("{user}:"))));
    let advice = format!("run `sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 {user}`");
    Ok(if has_range { Ok("assigned".to_owned()) } else { Err(advice) })
}

pub fn examine(cache: &Path) -> Result<Vec<Diagnosis>> {
    let keyring = Path::new("/usr/share/keyrings/debian-archive-keyring.gpg");
    let writable = files::dir_beside(&cache.join("probe")).map(|_| cache.display().to_string());
    Ok(vec![
        diagnosis("mmdebstrap", present(process::is_installed("mmdebstrap"), "mmdebstrap")),
        diagnosis("Debian's keyring", present(keyring.exists(), "debian-archive-keyring")),
        diagnosis("bubblewrap", sandbox()?),
        diagnosis("subordinate ids", subordinate_ids()?),
        diagnosis("cache", writable.map_err(|error| format!("{error:#}; set GPACK_CACHE"))),
        diagnosis(
            "maintainer",
            Maintainer::find(&Default::default()).map(|found| found.to_string()).map_err(|error| error.to_string()),
        ),
    ])
}
