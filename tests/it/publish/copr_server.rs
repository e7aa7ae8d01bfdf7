//! The project `potter/kiln` on a COPR that behaves as the `apiv3_ns` views of its frontend do.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::server::{Request, Response, Server, Service};

pub const TOKEN: &str = "qvsecrettokenzw";
const CHROOTS: [&str; 4] = ["epel-9-x86_64", "fedora-43-x86_64", "fedora-44-aarch64", "fedora-44-x86_64"];
/// How many requests a build spends being opened, and after how many it has ended.
const OPENING: u32 = 2;
const BUILDING: u32 = 6;

#[derive(Clone, Default)]
pub struct Submission {
    pub file_name: String,
    pub bytes: Vec<u8>,
    pub options: Value,
    pub name: String,
    pub version: String,
    /// How each chroot ends.
    pub chroots: BTreeMap<String, &'static str>,
    pub age: u32,
    /// Whether every earlier build had ended when this one came.
    pub came_after_the_others: bool,
}

#[derive(Default)]
pub struct Copr {
    /// A build's id is its place here, from 1.
    pub submissions: Vec<Submission>,
    /// The chroots in which new builds end otherwise than by succeeding.
    pub endings: BTreeMap<&'static str, &'static str>,
    pub sources_fail: bool,
    pub is_stalled: bool,
    /// How many of the next requests get a 504.
    pub outages: u32,
    /// For each of the next uploads: it gets a 504, and whether it is taken all the same.
    pub upload_timeouts: Vec<bool>,
}

pub fn configuration(server: &Server<Copr>) -> String {
    format!(
        "[copr-cli]\nlogin = abc\nusername = potter\ntoken = {TOKEN}\ncopr_url = {}\nencrypted = False\n",
        server.url
    )
}

fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({"error": message}))
}

/// The parts of a form that Flask takes for files: those with a file name.
fn uploaded_files(request: &Request) -> BTreeMap<String, (String, Vec<u8>)> {
    let boundary = regex::escape(request.headers["content-type"].split_once("boundary=").unwrap().1);
    let parts = regex::bytes::Regex::new(&format!("(\r\n)?--{boundary}")).unwrap();
    let part = regex::bytes::Regex::new(r#"(?si-u) name="(\w+)"; filename="([^"]+)".*?\r\n\r\n(.*)"#).unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let files = parts.split(&request.body).filter_map(|one| part.captures(one));
    files.map(|found| (text(&found[1]), (text(&found[2]), found[3].to_vec()))).collect()
}

fn page(request: &Request, newest_first: Vec<Value>) -> Response {
    let number = |name: &str| request.query.get(name).map(|value| value.parse::<usize>().unwrap());
    let (limit, offset) = (number("limit"), number("offset").unwrap_or(0));
    let items: Vec<Value> = newest_first.into_iter().skip(offset).take(limit.unwrap_or(usize::MAX)).collect();
    Response::json(
        200,
        json!({"items": items, "meta": {"limit": limit, "offset": offset, "order": "id", "order_type": "DESC"}}),
    )
}

impl Copr {
    fn is_opened(&self, build: &Submission) -> bool {
        build.age >= OPENING && !self.sources_fail
    }

    fn chroot_state(&self, build: &Submission, ending: &'static str) -> &'static str {
        match build.age {
            _ if !self.is_opened(build) => "waiting",
            ..BUILDING => "running",
            _ => ending,
        }
    }

    fn describe(&self, id: usize, origin: &str) -> Value {
        let build = &self.submissions[id - 1];
        let has = |state: &&str| build.chroots.values().any(|ending| self.chroot_state(build, ending) == *state);
        let of_source = if build.age < OPENING { "pending" } else { "failed" };
        let state = ["running", "failed", "succeeded", "skipped"].into_iter().find(has).unwrap_or(of_source);
        let once_opened = |value: &str| self.is_opened(build).then(|| value.to_owned());
        json!({
            "id": id, "state": state, "ownername": "potter", "projectname": "kiln", "project_dirname": "kiln",
            "repo_url": format!("{origin}/results/potter/kiln"), "chroots": build.chroots.keys().collect::<Vec<_>>(),
            "source_package": {
                "name": once_opened(&build.name),
                "version": once_opened(&build.version),
                "url": format!("{origin}/tmp/tmp{id}/{}", build.file_name),
            },
        })
    }

    fn refuse(request: &Request, options: &Value) -> Option<Response> {
        let wanted = format!("Basic {}", BASE64_STANDARD.encode(format!("abc:{TOKEN}")));
        let given = request.headers.get("authorization").cloned().unwrap_or_default();
        let is_unknown = |chroot: &Value| !CHROOTS.contains(&chroot.as_str().unwrap());
        if given != wanted {
            // COPR does not repeat the credentials, but a proxy's error page may.
            Some(refusal(401, &format!("Login invalid/expired. ({given})")))
        } else if options["ownername"] != "potter" || options["projectname"] != "kiln" {
            Some(refusal(404, "Project does not exist."))
        } else if options["chroots"].as_array().is_some_and(|chroots| chroots.iter().any(is_unknown)) {
            Some(refusal(400, "Bad request parameters: {'chroots': ['Not a valid choice']}"))
        } else if options["timeout"].as_u64().is_some_and(|seconds| seconds > 108_000) {
            Some(refusal(400, "Bad request parameters: {'timeout': ['Number must be between 0 and 108000.']}"))
        } else {
            None
        }
    }

    fn upload(&mut self, request: &Request) -> Response {
        let mut files = uploaded_files(request);
        let options: Value = serde_json::from_slice(&files["json"].1).unwrap();
        if let Some(refused) = Self::refuse(request, &options) {
            return refused;
        }
        let timeout = self.upload_timeouts.pop();
        if timeout != Some(false) {
            let (file_name, bytes) = files.remove("pkgs").unwrap();
            let header = rpm::PackageMetadata::parse(&mut &bytes[..]).unwrap();
            let chroots = options["chroots"].as_array().unwrap().iter().map(|chroot| chroot.as_str().unwrap());
            let ending = |chroot: &str| self.endings.get(chroot).copied().unwrap_or("succeeded");
            let submission = Submission {
                name: header.get_name().unwrap().to_owned(),
                version: format!("{}-{}", header.get_version().unwrap(), header.get_release().unwrap()),
                chroots: chroots.map(|chroot| (chroot.to_owned(), ending(chroot))).collect(),
                came_after_the_others: self.submissions.iter().all(|other| other.age >= BUILDING),
                age: 0,
                file_name,
                bytes,
                options,
            };
            self.submissions.push(submission);
        }
        match timeout {
            Some(_) => Response::gateway_timeout(),
            None => Response::json(200, self.describe(self.submissions.len(), &request.origin)),
        }
    }

    fn list_chroots(&self, request: &Request) -> Response {
        let build = &self.submissions[request.query["build_id"].parse::<usize>().unwrap() - 1];
        let describe = |(name, ending): (&String, &&'static str)| {
            let results = self.is_opened(build).then(|| format!("{}/results/{name}/", request.origin));
            json!({"name": name, "state": self.chroot_state(build, ending), "result_url": results})
        };
        page(request, build.chroots.iter().map(describe).collect())
    }
}

impl Service for Copr {
    fn answer(&mut self, request: &Request) -> Response {
        if self.outages > 0 {
            self.outages -= 1;
            return Response::gateway_timeout();
        }
        for build in &mut self.submissions {
            build.age += u32::from(!self.is_stalled);
        }
        let (query, origin) = (&request.query, &request.origin);
        if query.get("projectname").is_some_and(|name| name != "kiln") {
            return refusal(404, &format!("Project potter/{} does not exist.", query["projectname"]));
        }
        match (request.method.as_str(), &request.path.split('/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", ["api_3", "project", ""]) => {
                let repositories =
                    BTreeMap::from(CHROOTS.map(|chroot| (chroot, format!("{origin}/results/{chroot}/"))));
                Response::json(200, json!({"name": "kiln", "chroot_repos": repositories}))
            }
            ("POST", ["api_3", "build", "check-before-build"]) => {
                let accepted = Response::json(200, json!({"message": "It should be safe"}));
                Self::refuse(request, &serde_json::from_slice(&request.body).unwrap()).unwrap_or(accepted)
            }
            ("POST", ["api_3", "build", "create", "upload"]) => self.upload(request),
            ("GET", ["api_3", "build", "list"]) => {
                let is_wanted = |build: &Value| {
                    query.get("packagename").is_none_or(|name| build["source_package"]["name"] == *name)
                };
                let all = (1..=self.submissions.len()).rev().map(|id| self.describe(id, origin));
                page(request, all.filter(is_wanted).collect())
            }
            ("GET", ["api_3", "build-chroot", "list"]) => self.list_chroots(request),
            ("GET", ["api_3", "build", "source-chroot", _]) => {
                Response::json(200, json!({"state": "failed", "result_url": format!("{origin}/results/srpm-builds")}))
            }
            ("GET", ["api_3", "build", id]) => Response::json(200, self.describe(id.parse().unwrap(), origin)),
            ("GET", ["results", "srpm-builds", "builder-live.log.gz"]) => {
                Response(200, b"error: bad header\n".to_vec())
            }
            ("GET", ["results", _, "builder-live.log.gz"]) => Response::failed_log(),
            _ => refusal(404, "Such API endpoint doesn't exist"),
        }
    }
}
