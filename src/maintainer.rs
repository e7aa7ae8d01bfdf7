//! Who signs the packaging.

use std::fmt;

use anyhow::{Context, Result};

use crate::profile::Profile;
use crate::text;

#[derive(Clone, Debug)]
pub struct Maintainer {
    pub name: String,
    pub address: String,
}

impl Maintainer {
    fn parse(written: &str) -> Option<Self> {
        let (name, address) = written.trim().strip_suffix('>')?.rsplit_once('<')?;
        let is_address = address.contains('@') && !address.contains(char::is_whitespace);
        Some(Self { name: text::one_line(name), address: address.to_owned() })
            .filter(|found| is_address && !found.name.is_empty())
    }

    /// From the profile, else from `DEBFULLNAME` and `DEBEMAIL`, else from git's configuration.
    pub fn find(profile: &Profile) -> Result<Self> {
        let setting = |variable: &str, key: &str| {
            let from_git = || {
                git2::Repository::discover(".")
                    .and_then(|repository| repository.config())
                    .or_else(|_| git2::Config::open_default())
                    .ok()?
                    .get_string(key)
                    .ok()
            };
            std::env::var(variable).ok().filter(|value| !value.trim().is_empty()).or_else(from_git)
        };
        let written = profile.maintainer.clone().or_else(|| match setting("DEBEMAIL", "user.email")? {
            whole if whole.contains('<') => Some(whole),
            address => Some(format!("{} <{}>", setting("DEBFULLNAME", "user.name")?, address.trim())),
        });
        let written = written.context("the maintainer is unknown; set DEBFULLNAME and DEBEMAIL, git's user.name and user.email, or `maintainer` in the profile")?;
        Self::parse(&written)
            .with_context(|| format!("the maintainer `{written}` does not have the form `Name <user@host>`"))
    }
}

impl fmt::Display for Maintainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <{}>", self.name, self.address)
    }
}
