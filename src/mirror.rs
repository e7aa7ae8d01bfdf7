//! Which Debian mirror to use: the setting, the host's, or mmdebstrap's default.

use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::distro::{Release, Target};
use crate::process;

/// mmdebstrap, in a mode in which a killed run leaves no mount behind.
pub fn mmdebstrap() -> Command {
    let mut command = Command::new("mmdebstrap");
    command.arg(if rustix::process::geteuid().is_root() { "--mode=unshare" } else { "--mode=auto" }).current_dir("/");
    command
}

/// The mirror that mmdebstrap takes when given none. It is stopped as soon as it has written that down.
fn of_mmdebstrap(suite: &str) -> Result<String> {
    let mut command = mmdebstrap();
    command.args([
        "--quiet",
        "--variant=extract",
        r#"--setup-hook=cat "$1"/etc/apt/sources.list; false"#,
        suite,
        "/dev/null",
    ]);
    let written = process::capture(command)?.text;
    let uri = written
        .lines()
        .filter(|line| line.starts_with("deb "))
        .flat_map(str::split_whitespace)
        .find(|word| word.contains("://"));
    uri.map(str::to_owned).context("neither this host nor mmdebstrap names a Debian mirror; set GPACK_MIRROR")
}

fn of_host() -> Result<Option<String>> {
    if !process::is_installed("apt-get") {
        return Ok(None);
    }
    let mut command = Command::new("apt-get");
    command.args(["indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)"]);
    // apt would first read every package that it knows, which takes half a second where it keeps no cache.
    for setting in ["Cache::pkgcache=", "Cache::srcpkgcache=", "State::Lists=/nonexistent", "State::Status=/dev/null"] {
        command.arg("-o").arg(format!("Dir::{setting}"));
    }
    let listed = process::capture(command)?.text;
    // Other vendors' repositories borrow Debian's suite names, but not this path.
    let is_debian = |uri: &str, suite: &str| {
        uri.starts_with("http") && uri.ends_with("/debian/") && Target::parse(&format!("debian:{suite}")).is_ok()
    };
    Ok(listed.lines().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [uri, suite, "main"] if is_debian(uri, suite) => Some(uri.trim_end_matches('/').to_owned()),
        _ => None,
    }))
}

/// The `sources.list` lines of `kind` for a release and its backports.
pub fn sources(kind: &str, release: &Release) -> Result<Vec<String>> {
    // Every use of a root needs the answer.
    static CHOSEN: OnceLock<String> = OnceLock::new();
    let mirror = match CHOSEN.get().cloned().or(std::env::var("GPACK_MIRROR").ok().filter(|mirror| !mirror.is_empty()))
    {
        Some(mirror) => mirror,
        None => of_host()?.map_or_else(|| of_mmdebstrap(&release.root), Ok)?,
    };
    let mirror = CHOSEN.get_or_init(|| mirror);
    let suites = [&release.root].into_iter().chain(&release.backports);
    Ok(suites.map(|suite| format!("{kind} {mirror} {suite} main contrib non-free")).collect())
}

/// The host's choices about how old a mirror's index may be, as `NAME=VALUE`.
pub fn age_settings() -> Result<Vec<String>> {
    let mut settings = Vec::new();
    for name in ["Acquire::Check-Valid-Until", "Acquire::Check-Date"] {
        settings.extend(host_setting(name)?.map(|value| format!("{name}={value}")));
    }
    Ok(settings)
}

fn host_setting(name: &str) -> Result<Option<String>> {
    if !process::is_installed("apt-config") {
        return Ok(None);
    }
    let mut command = Command::new("apt-config");
    command.args(["dump", "--format", "%v%n", name]);
    Ok(process::capture(command)?.text.lines().next().filter(|value| !value.is_empty()).map(str::to_owned))
}

/// The variables through which apt reaches the mirror on this host.
pub fn proxy_environment() -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for scheme in ["http", "https"] {
        let configured = host_setting(&format!("Acquire::{scheme}::Proxy"))?;
        variables.extend(configured.filter(|url| url.contains("://")).map(|url| (format!("{scheme}_proxy"), url)));
    }
    let inherited =
        ["http_proxy", "https_proxy", "no_proxy"].map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
    variables.extend(inherited.into_iter().flatten());
    Ok(variables)
}
