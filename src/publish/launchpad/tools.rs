//! Signs with gpg, and uploads with dput.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Settings;
use crate::error::WorkFailed;
use crate::files::{self, Content};
use crate::publish::Archive;
use crate::publish::farm::Delivery;
use crate::{process, text};

const UPLOAD_HOST: &str = "ppa.launchpad.net";
const OWN_TARGET: &str = "gpack-ppa";

pub fn ensure_installed() -> Result<()> {
    for program in ["gpg", "dput"] {
        ensure!(process::is_installed(program), "an upload to a PPA needs {program}; run `sudo apt install {program}`");
    }
    Ok(())
}

/// The fingerprint of the first secret key that `wanted` names and that can sign.
pub fn find_key(wanted: &str) -> Result<String> {
    let mut command = Command::new("gpg");
    command.args(["--batch", "--with-colons", "--list-secret-keys", "--", wanted]);
    let listing = process::capture(command)?.text;
    let records = listing.lines().map(|line| line.split(':').collect::<Vec<_>>());
    // A capital S says that the key or one of its subkeys can sign, and has neither expired nor been revoked.
    let signs = |record: &Vec<&str>| record[0] == "sec" && record.get(11).is_some_and(|uses| uses.contains('S'));
    let fingerprint = records.skip_while(|record| !signs(record)).find(|record| record[0] == "fpr");
    fingerprint.and_then(|record| Some((*record.get(9)?).to_owned())).with_context(|| {
        format!("gpg has no secret key for {wanted} that can sign; name the one on your Launchpad account with --key")
    })
}

/// Writes `content` to `path` with a signature around it.
pub fn sign(content: &str, key: &str, path: &Path) -> Result<()> {
    let plain = path.with_extension("unsigned");
    // Without the empty line, readers of control files would take the signature for a field.
    files::write(&plain, &Content::plain(format!("{content}\n")))?;
    let mut command = Command::new("gpg");
    command.args(["--batch", "--yes", "--clearsign", "--digest-algo", "SHA512", "--local-user", key, "--output"]);
    command.arg(path).arg(&plain);
    let signed = process::capture(command)?;
    ensure!(
        signed.succeeded(),
        "gpg cannot sign with {key}: {}\nIf the key has a passphrase, run `export GPG_TTY=$(tty)` first",
        text::one_line(&signed.text)
    );
    files::remove(&plain)
}

/// Debian's dput has no target for PPAs, and without a target it sends to a distribution's own archive.
fn configuration(archive: &Archive) -> String {
    let incoming = format!("~{}/ubuntu/{}/", archive.owner, archive.name);
    format!("[{OWN_TARGET}]\nfqdn = {UPLOAD_HOST}\nmethod = ftp\nlogin = anonymous\nincoming = {incoming}\n")
}

fn dput(archive: &Archive, settings: &Settings, options: &[&str], changes: &Path) -> Result<Command> {
    let mut command = Command::new("dput");
    if let Some(config) = &settings.dput_config {
        command.arg("--config").arg(config);
    } else if settings.dput_target.is_none() {
        let config = changes.with_file_name("dput.cf");
        files::write(&config, &Content::plain(configuration(archive)))?;
        command.arg("--config").arg(config);
    }
    // gpack's receipt does the job of dput's own log of uploads.
    command.arg("--force").args(options).arg(settings.dput_target.as_deref().unwrap_or(OWN_TARGET)).arg(changes);
    command.env("PYTHONUNBUFFERED", "1");
    Ok(command)
}

/// Has dput check its target, the signatures and the checksums, with no connection.
pub fn check_upload(archive: &Archive, settings: &Settings, changes: &Path) -> Result<()> {
    let checked = process::capture(dput(archive, settings, &["--check-only"], changes)?)?;
    ensure!(
        checked.succeeded(),
        "dput would not upload this; check --dput-target and dput's configuration:\n{}",
        checked.text.trim_end()
    );
    Ok(())
}

pub fn upload(archive: &Archive, settings: &Settings, parcel: &Path, changes: &str) -> Result<Delivery> {
    let command = dput(archive, settings, &[], &parcel.join(changes))?;
    // The `.changes` goes last, and Launchpad does nothing without it.
    let (mut has_begun, mut may_be_whole) = (false, false);
    let ran = process::run_watched(command, "dput", &parcel.with_file_name("dput.log"), &mut |line| {
        has_begun |= line.starts_with("Uploading");
        may_be_whole |= line.contains(&format!("Uploading {changes}")) || line.starts_with("Successfully uploaded");
    });
    match ran {
        Ok(()) => Ok(Delivery::Arrived),
        Err(error) if error.is::<WorkFailed>() && may_be_whole => Ok(Delivery::Unsure(error)),
        Err(error) if error.is::<WorkFailed>() && has_begun => Ok(Delivery::Lost(error)),
        Err(error) => Err(error),
    }
}
