//! The anonymous reads of Launchpad's API that `publish` needs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::publish::http::{self, Client};
use crate::text;

pub struct Api<'a> {
    pub http: &'a Client<'a>,
    pub root: &'a str,
}

/// One version of a source package in one series of an archive.
#[derive(Deserialize)]
pub struct Publication {
    self_link: String,
    distro_series_link: String,
    #[serde(rename = "source_package_version")]
    pub version: String,
    pub status: String,
}

#[derive(Deserialize)]
pub struct BuildRecord {
    pub arch_tag: String,
    pub buildstate: String,
    pub web_link: Option<String>,
    pub build_log_url: Option<String>,
    pub upload_log_url: Option<String>,
    /// What a build in "Dependency wait" lacks.
    pub dependencies: Option<String>,
}

#[derive(Deserialize)]
struct Page<T> {
    entries: Vec<T>,
    next_collection_link: Option<String>,
}

impl Publication {
    pub fn series(&self) -> &str {
        text::base_name(&self.distro_series_link)
    }

    pub fn is_current(&self) -> bool {
        ["Pending", "Published"].contains(&self.status.as_str())
    }
}

impl Api<'_> {
    /// The object at `path`, if there is one.
    pub fn entry(&self, path: &str) -> Result<Option<serde_json::Value>> {
        let reply = self.http.get(&http::address(self.root, path, &[])?)?;
        (reply.status != 404).then(|| reply.json()).transpose()
    }

    fn collection<T: DeserializeOwned>(&self, first: Url) -> Result<Vec<T>> {
        let (mut entries, mut next) = (Vec::new(), Some(first));
        while let Some(url) = next {
            let page: Page<T> = self.http.get(&url)?.json()?;
            let link = page.next_collection_link.filter(|_| !page.entries.is_empty());
            next = link.map(|link| http::address(&link, "", &[])).transpose()?;
            entries.extend(page.entries);
        }
        Ok(entries)
    }

    /// Every version of a source package that the archive at `path` has ever had.
    pub fn publications(&self, path: &str, source: &str) -> Result<Vec<Publication>> {
        let query = [("ws.op", "getPublishedSources"), ("source_name", source), ("exact_match", "true")];
        self.collection(http::address(self.root, path, &query)?)
    }

    pub fn builds(&self, publication: &Publication) -> Result<Vec<BuildRecord>> {
        self.collection(http::address(&publication.self_link, "", &[("ws.op", "getBuilds")])?)
    }

    /// The SHA-256 of each of its files that Launchpad still keeps, by name.
    pub fn checksums(&self, publication: &Publication) -> Result<BTreeMap<String, String>> {
        #[derive(Deserialize)]
        struct File {
            url: Option<String>,
            sha256: Option<String>,
        }
        let url = http::address(&publication.self_link, "", &[("ws.op", "sourceFileUrls"), ("include_meta", "true")])?;
        let files: Vec<File> = self.http.get(&url)?.json()?;
        Ok(files.into_iter().filter_map(|file| Some((http::file_name(&file.url?), file.sha256?))).collect())
    }

    /// The fingerprints on a person's account. A team has none.
    pub fn keys(&self, owner: &str) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Key {
            fingerprint: String,
        }
        let keys: Vec<Key> = self.collection(http::address(self.root, &format!("/~{owner}/gpg_keys"), &[])?)?;
        Ok(keys.into_iter().map(|key| key.fingerprint).collect())
    }
}
