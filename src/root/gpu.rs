//! Lends this machine's GPUs to a sandbox.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Root;
use crate::files;

/// How the names in `/dev` begin.
const DEVICES: [&str; 3] = ["dri", "kfd", "nvidia"];
/// NVIDIA's libraries work only with the kernel module of their own version, so no archive's will do.
const DRIVER_LIBRARIES: [&str; 2] = ["libcuda.", "libnvidia-"];
const DRIVER: &str = "/tmp/driver";

/// Bubblewrap's arguments for a machine with these names in `/dev`, and these libraries at these paths.
pub fn arguments(devices: &[String], libraries: &BTreeMap<String, String>) -> Vec<String> {
    let starts = |name: &str, starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let mut all = vec![["--ro-bind-try", "/sys", "/sys"].map(str::to_owned)];
    for device in devices.iter().filter(|name| starts(name, &DEVICES)).map(|name| format!("/dev/{name}")) {
        all.push(["--dev-bind-try".to_owned(), device.clone(), device]);
    }
    for (name, path) in libraries.iter().filter(|(name, _)| starts(name, &DRIVER_LIBRARIES)) {
        all.push(["--ro-bind-try".to_owned(), path.clone(), format!("{DRIVER}/{name}")]);
    }
    all.push(["--setenv", "LD_LIBRARY_PATH", DRIVER].map(str::to_owned));
    all.concat()
}

pub fn lend(bubblewrap: &mut Command) -> Result<()> {
    bubblewrap.args(arguments(&files::names(Path::new("/dev"))?, &Root::Host.libraries()?));
    Ok(())
}
