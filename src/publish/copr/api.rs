//! The calls of COPR's API, version 3, that `publish` needs.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::SendBody;
use ureq::typestate::WithBody;
use ureq::unversioned::multipart::{Form, Part};
use url::Url;

use super::account::Account;
use crate::error::WorkFailed;
use crate::publish::Archive;
use crate::publish::farm::Delivery;
use crate::publish::http::{self, Client, Reply};
use crate::{files, process, text};

const PAGE: usize = 100;

pub struct Api<'a> {
    pub http: &'a Client<'a>,
    pub account: Account,
    pub project: &'a Archive,
}

#[derive(Deserialize)]
pub struct Submission {
    pub id: u64,
    pub state: String,
    pub chroots: Vec<String>,
    pub source_package: Source,
}

/// The name and the version are unknown until a builder has opened the upload.
#[derive(Deserialize)]
pub struct Source {
    pub name: Option<String>,
    pub version: Option<String>,
    pub url: Option<String>,
}

#[derive(Deserialize)]
pub struct Chroot {
    #[serde(default)]
    pub name: String,
    pub state: String,
    pub result_url: Option<String>,
}

#[derive(Deserialize)]
struct Page<T> {
    items: Vec<T>,
}

/// Lets Ctrl-C end a long upload.
struct Interruptible<R>(R);

impl<R: Read> Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        process::check_interrupt().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

impl Api<'_> {
    fn address(&self, path: &str, query: &[(&str, &str)]) -> Result<Url> {
        http::address(&self.account.url, &format!("/api_3/{path}"), query)
    }

    fn project_query(&self) -> [(&str, &str); 2] {
        [("ownername", &self.project.owner), ("projectname", &self.project.name)]
    }

    fn understand<T: DeserializeOwned>(&self, mut reply: Reply) -> Result<T> {
        reply.text = self.account.without_token(&reply.text);
        let body: Value = serde_json::from_str(&reply.text).unwrap_or_default();
        let Some(message) = body["error"].as_str().map(text::one_line) else { return reply.json() };
        let way_out = match reply.status {
            401 => format!("\nPut a new login and token into {}", self.account.file.display()),
            404 => "\nCheck the name, or make the project with `copr-cli create`".to_owned(),
            _ => String::new(),
        };
        Err(anyhow!("{} refuses: {message}{way_out}", self.project))
    }

    fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.understand(self.http.get(&self.address(path, query)?)?)
    }

    fn page<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)], offset: usize) -> Result<Vec<T>> {
        let (limit, offset) = (PAGE.to_string(), offset.to_string());
        let paging = [("order", "id"), ("order_type", "DESC"), ("limit", &limit), ("offset", &offset)];
        Ok(self.get::<Page<T>>(path, &[query, &paging].concat())?.items)
    }

    fn all_pages<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let page = self.page(path, query, items.len())?;
            let is_last = page.len() < PAGE;
            items.extend(page);
            if is_last {
                return Ok(items);
            }
        }
    }

    /// Only these requests carry the token, and they follow no redirect.
    fn post(&self, url: &Url) -> ureq::RequestBuilder<WithBody> {
        let request = self.http.agent.post(url.as_str()).config().max_redirects(0).build();
        request.header("Authorization", self.account.authorization())
    }

    pub fn enabled_chroots(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Project {
            chroot_repos: BTreeMap<String, String>,
        }
        Ok(self.get::<Project>("project/", &self.project_query())?.chroot_repos.into_keys().collect())
    }

    /// The project's latest builds, whatever their package, the newest first.
    pub fn recent_submissions(&self) -> Result<Vec<Submission>> {
        self.page("build/list", &self.project_query(), 0)
    }

    pub fn submissions_of(&self, package: &str) -> Result<Vec<Submission>> {
        self.all_pages("build/list", &[&self.project_query()[..], &[("packagename", package)]].concat())
    }

    pub fn chroots_of(&self, submission: u64) -> Result<Vec<Chroot>> {
        self.all_pages("build-chroot/list", &[("build_id", &submission.to_string())])
    }

    /// The step that opens the source RPM, before any chroot is started.
    pub fn source_chroot_of(&self, submission: u64) -> Result<Chroot> {
        self.get(&format!("build/source-chroot/{submission}"), &[])
    }

    pub fn web_page(&self, submission: u64) -> String {
        format!("{}/coprs/build/{submission}", self.account.url)
    }

    fn options(&self, chroots: &[String], timeout: Option<u64>) -> String {
        let (owner, name) = (&self.project.owner, &self.project.name);
        let mut options = json!({"ownername": owner, "projectname": name, "chroots": chroots});
        if let Some(seconds) = timeout {
            options["timeout"] = seconds.into();
        }
        options.to_string()
    }

    /// Has COPR check the token, the right to build and the options, with no upload.
    pub fn check(&self, chroots: &[String], timeout: Option<u64>) -> Result<()> {
        let (url, options) = (self.address("build/check-before-build", &[])?, self.options(chroots, timeout));
        let reply = self.http.ask(&url, || self.post(&url).content_type("application/json").send(&options))?;
        self.understand::<Value>(reply).map(drop)
    }

    pub fn upload(&self, file: &Path, chroots: &[String], timeout: Option<u64>) -> Result<Delivery> {
        let (url, options) = (self.address("build/create/upload", &[])?, self.options(chroots, timeout));
        let package = Part::file(file).map_err(|error| anyhow!("{}: {error}", files::cannot("read", file)))?;
        // COPR looks for the options among the files, so their part needs a file name.
        let form = Form::new()
            .part("json", Part::text(&options).file_name("json").mime_str("application/json")?)
            .part("pkgs", package.mime_str("application/x-rpm")?);
        let mut request = self.post(&url).content_type(format!("multipart/form-data; boundary={}", form.boundary()));
        if let Some(length) = form.content_length() {
            request = request.header("Content-Length", length);
        }
        let sent = request.send(SendBody::from_reader(&mut Interruptible(form)));
        match Reply::read(&url, sent).and_then(|reply| self.understand::<Submission>(reply)) {
            Ok(_) => Ok(Delivery::Arrived),
            // A gateway that gives up says nothing of what the service behind it has done.
            Err(error) if error.is::<WorkFailed>() => Ok(Delivery::Unsure(error)),
            Err(error) => Err(error),
        }
    }
}
