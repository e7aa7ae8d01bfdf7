//! The user's COPR account, from the file that copr-cli reads too.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::publish::http;
use crate::{files, text};

const SECTION: &str = "copr-cli";
const WAY_OUT: &str = "save there the text that your COPR's /api page shows";

/// Has no `Debug`, so that the token cannot be printed by accident.
pub struct Account {
    pub file: PathBuf,
    pub url: String,
    login: String,
    token: String,
}

impl Account {
    pub fn read(given: Option<&Path>) -> Result<Self> {
        let file = given.map(Path::to_owned).or_else(|| Some(std::env::home_dir()?.join(".config/copr")));
        let file = file.context("there is no home directory; name COPR's configuration with --copr-config")?;
        let content = text::read(&file, files::MIB).map_err(|error| anyhow!("{error:#}; {WAY_OUT}"))?;
        // The parser's own message may quote the token.
        let parsed = ini::Ini::load_from_str_noescape(&content)
            .map_err(|error| anyhow!("{} is not valid near line {}; {WAY_OUT}", file.display(), error.line))?;
        let optional = |key: &str| {
            let sections =
                parsed.iter().filter(|(name, _)| name.is_some_and(|name| name.eq_ignore_ascii_case(SECTION)));
            let mut entries = sections.flat_map(|(_, entries)| entries.iter());
            entries.find(|(name, value)| name.eq_ignore_ascii_case(key) && !value.is_empty()).map(|(_, value)| value)
        };
        let required = |key: &str| {
            let value = optional(key).map(str::to_owned);
            value.with_context(|| format!("{} has no `{key}` under [{SECTION}]; {WAY_OUT}", file.display()))
        };
        let (login, token, url) = (required("login")?, required("token")?, required("copr_url")?);
        let scheme = http::address(&url, "", &[]).context(files::cannot("use", &file))?.scheme().to_owned();
        let allows_plain = optional("encrypted")
            .is_some_and(|value| ["false", "no", "off", "0"].contains(&value.to_lowercase().as_str()));
        ensure!(
            scheme == "https" || allows_plain,
            "`copr_url` in {} would send the token unencrypted; use https, or set `encrypted = False`",
            file.display()
        );
        Ok(Self { url: url.trim_end_matches('/').to_owned(), file, login, token })
    }

    fn encoded(&self) -> String {
        BASE64_STANDARD.encode(format!("{}:{}", self.login, self.token))
    }

    pub fn authorization(&self) -> String {
        format!("Basic {}", self.encoded())
    }

    /// For text from a server, which may repeat the request.
    pub fn without_token(&self, text: &str) -> String {
        text.replace(&self.encoded(), "[token]").replace(&self.token, "[token]")
    }
}
