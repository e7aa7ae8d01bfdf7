//! `ppa:potter/kiln` on a Launchpad that takes uploads from a directory, and serves the API's reads.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use gpack::files;
use serde_json::{Value, json};

use super::server::{Request, Response, Service};
use crate::support::run;

const PAGE: usize = 2;
/// After how many looks a publication's builds have ended.
const BUILDING: u32 = 3;

#[derive(Clone, Default)]
pub struct Publication {
    /// In Ubuntu's own archive, and not in the PPA.
    pub is_ubuntus: bool,
    pub name: String,
    pub version: String,
    pub series: String,
    pub status: &'static str,
    /// SHA-256 by name.
    pub files: BTreeMap<String, String>,
    pub looks: u32,
}

#[derive(Default)]
pub struct Launchpad {
    pub incoming: PathBuf,
    /// The gpg home that knows the uploader's key.
    pub keys: PathBuf,
    pub publications: Vec<Publication>,
    /// Uploads stay in the queue.
    pub is_stalled: bool,
    /// How the arm64 builds end, if not well.
    pub arm_ending: Option<&'static str>,
    pub obsolete_series: Option<&'static str>,
    /// How many of the next requests get a 504.
    pub outages: u32,
    pub requests: u32,
}

fn checksums(control: &str) -> BTreeMap<String, String> {
    let lines = control.split_once("\nChecksums-Sha256:\n").unwrap().1.lines().map_while(|line| line.strip_prefix(' '));
    lines
        .map(|line| line.split(' ').collect::<Vec<_>>())
        .map(|words| (words[2].to_owned(), words[0].to_owned()))
        .collect()
}

fn page(request: &Request, entries: Vec<Value>) -> Response {
    let start = request.query.get("ws.start").map_or(0, |start| start.parse().unwrap());
    let mut page = json!({"start": start, "entries": entries.iter().skip(start).take(PAGE).collect::<Vec<_>>()});
    if start + PAGE < entries.len() {
        let mut query = request.query.clone();
        query.insert("ws.start".to_owned(), (start + PAGE).to_string());
        let next = url::Url::parse_with_params(&format!("{}{}", request.origin, request.path), query).unwrap();
        page["next_collection_link"] = next.as_str().into();
    }
    Response::json(200, page)
}

impl Launchpad {
    fn signed_text(&self, name: &str) -> String {
        let mut gpg = Command::new("gpg");
        gpg.env("GNUPGHOME", &self.keys).args(["--batch", "--no-autostart", "--decrypt"]);
        run(gpg.arg(self.incoming.join(name))).exits(0).says("Good signature").out
    }

    /// Panics on whatever Launchpad would reject, since gpack must not have sent it.
    fn accept(&mut self, upload: &str) {
        let changes = self.signed_text(upload);
        let field = |name: &str| changes.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned();
        let (name, version, mut files) = (field("Source: "), field("Version: "), checksums(&changes));
        assert!(files.iter().all(|(name, sha256)| files::sha256(&self.incoming.join(name)).unwrap() == *sha256));
        let dsc = files.keys().find(|name| name.ends_with(".dsc")).unwrap();
        let sha1 = run(Command::new("sha1sum").arg(dsc).current_dir(&self.incoming)).exits(0).out;
        assert!(changes.contains(&sha1[..40]), "{changes}");
        for (file, sha256) in checksums(&self.signed_text(dsc)) {
            let held = self.publications.iter().find_map(|old| old.files.get(&file));
            assert_eq!(held.or(files.get(&file)), Some(&sha256), "{file}");
            files.insert(file, sha256);
        }
        assert!(self.publications.iter().all(|old| (&old.name, &old.version) != (&name, &version)));
        let series = field("Distribution: ");
        self.publications.push(Publication { name, version, series, status: "Pending", files, ..Default::default() });
        std::fs::remove_file(self.incoming.join(upload)).unwrap();
    }

    fn list(&self, request: &Request, is_ubuntus: bool) -> Response {
        assert_eq!(request.query["exact_match"], "true");
        let (origin, name) = (&request.origin, &request.query["source_name"]);
        let describe = |(id, found): (usize, &Publication)| {
            json!({
                "self_link": format!("{origin}/devel/~potter/+archive/ubuntu/kiln/+sourcepub/{id}"),
                "distro_series_link": format!("{origin}/devel/ubuntu/{}", found.series),
                "source_package_version": found.version,
                "status": found.status,
            })
        };
        let all = self.publications.iter().enumerate().rev();
        page(request, all.filter(|(_, one)| one.name == *name && one.is_ubuntus == is_ubuntus).map(describe).collect())
    }

    fn builds(&mut self, request: &Request, id: usize) -> Response {
        self.publications[id].looks += 1;
        let (looks, origin) = (self.publications[id].looks, &request.origin);
        let describe = |architecture: &str| {
            let ending = self.arm_ending.filter(|_| architecture == "arm64").unwrap_or("Successfully built");
            json!({
                "arch_tag": architecture,
                "buildstate": if looks < BUILDING { "Currently building" } else { ending },
                "web_link": format!("{origin}/+build/{id}-{architecture}"),
                "build_log_url": (looks >= BUILDING).then(|| format!("{origin}/buildlog.txt.gz")),
                "upload_log_url": null,
                "dependencies": (ending == "Dependency wait").then_some("libglaze-dev"),
            })
        };
        // Builds are made a little after the publication.
        page(request, ["amd64", "ppc64el", "arm64"].into_iter().filter(|_| looks > 1).map(describe).collect())
    }
}

impl Service for Launchpad {
    fn answer(&mut self, request: &Request) -> Response {
        self.requests += 1;
        if self.outages > 0 {
            self.outages -= 1;
            return Response::gateway_timeout();
        }
        for name in files::names(&self.incoming).unwrap() {
            if name.ends_with(".changes") && !self.is_stalled {
                self.accept(&name);
            }
        }
        let operation = request.query.get("ws.op").map(String::as_str);
        match (&request.path.split('/').skip(1).collect::<Vec<_>>()[..], operation) {
            (["devel", "~potter", "+archive", "ubuntu", "kiln"], None) => Response::json(200, json!({"name": "kiln"})),
            (["devel", "~potter", "+archive", "ubuntu", "kiln"], Some("getPublishedSources")) => {
                self.list(request, false)
            }
            (["devel", "ubuntu", "+archive", "primary"], Some("getPublishedSources")) => self.list(request, true),
            (["devel", "~potter", "gpg_keys"], None) => page(request, vec![json!({"fingerprint": "0".repeat(40)})]),
            (["devel", "ubuntu", series], None) => {
                Response::json(200, json!({"active": self.obsolete_series != Some(series)}))
            }
            ([.., "+sourcepub", id], Some("getBuilds")) => self.builds(request, id.parse().unwrap()),
            ([.., "+sourcepub", id], Some("sourceFileUrls")) => {
                let describe = |(name, sha256): (&String, &String)| json!({"url": format!("{}/+sourcefiles/{}", request.origin, name.replace('~', "%7E")), "sha256": sha256});
                Response::json(
                    200,
                    self.publications[id.parse::<usize>().unwrap()].files.iter().map(describe).collect(),
                )
            }
            (["buildlog.txt.gz"], None) => Response::failed_log(),
            _ => Response(404, b"Object not found".to_vec()),
        }
    }
}
