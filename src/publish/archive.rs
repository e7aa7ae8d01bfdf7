//! What `--to` names: a PPA or a COPR project.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::distro::{Format, Target};
use crate::text;

static PPA: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^~?([a-z0-9][a-z0-9+.-]*)/(?:ubuntu/)?([a-z0-9][a-z0-9+.-]*)/?$"));
static COPR: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^(@?[A-Za-z0-9_][A-Za-z0-9_.-]*)/([A-Za-z0-9_][A-Za-z0-9_.+-]*)/?$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Launchpad,
    Copr,
}

/// Its names hold nothing that a URL's path, a shell or a configuration file would read as syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Archive {
    pub service: Service,
    pub owner: String,
    pub name: String,
}

impl FromStr for Archive {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Self> {
        let parse = || {
            let (scheme, path) = typed.trim().split_once(':')?;
            let (service, pattern, path) = match scheme.to_lowercase().as_str() {
                // Launchpad's names are all in lower case.
                "ppa" => (Service::Launchpad, &PPA, path.to_lowercase()),
                "copr" => (Service::Copr, &COPR, path.to_owned()),
                _ => return None,
            };
            let (_, [owner, name]) = pattern.captures(&path)?.extract();
            Some(Self { service, owner: owner.to_owned(), name: name.to_owned() })
        };
        parse().context("write it as ppa:OWNER/NAME or copr:OWNER/PROJECT")
    }
}

impl fmt::Display for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.service == Service::Copr { "copr" } else { "ppa" };
        write!(f, "{scheme}:{}/{}", self.owner, self.name)
    }
}

impl Archive {
    pub fn builds_for(&self, target: &Target) -> bool {
        match self.service {
            Service::Launchpad => target.distro == "ubuntu",
            Service::Copr => target.format == Format::Rpm,
        }
    }

    /// The option that gives packages which this archive takes.
    pub fn distro_option(&self) -> &'static str {
        match self.service {
            Service::Launchpad => "--distro ubuntu",
            Service::Copr => "--distro fedora",
        }
    }

    pub(super) fn enable_command(&self) -> String {
        match self.service {
            Service::Launchpad => format!("sudo add-apt-repository {self}"),
            Service::Copr => format!("sudo dnf copr enable {}/{}", self.owner, self.name),
        }
    }
}
