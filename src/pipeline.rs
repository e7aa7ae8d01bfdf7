//! `gpack init --pipelines`: the files that make a repository publish its packaging by itself.
//!
//! Every service runs the same fixed script. What is particular to a project goes into that script's settings as
//! shell words, and so never meets make's syntax or a workflow's.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;
use serde_json::json;

use crate::build::{self, Goal, Order, Outcome};
use crate::cache::Context;
use crate::distro::Target;
use crate::files::{self, Content, FileSet};
use crate::maintainer::Maintainer;
use crate::project::Project;
use crate::publish::{Archive, Service};
use crate::record::Record;
use crate::source::Location;
use crate::{embedded, text};

/// What gpack's version of a file is called beside a different one of the user's.
pub const PROPOSED: &str = ".gpack-new";
const SCRIPT: &str = ".gpack/pipeline";
/// What compiling and running gpack takes on Fedora.
const FEDORA_TOOLS: [&str; 7] = ["cargo", "gcc", "jq", "make", "openssl-devel", "rpm-build", "zlib-devel"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Copr,
    Packit,
    Github,
    Gitlab,
}

pub struct Request<'a> {
    pub kinds: &'a [Kind],
    /// One for each target, alike in all else.
    pub orders: &'a [Order],
    pub archives: &'a [Archive],
    /// gpack's own git URL or packaged crate.
    pub gpack_from: Option<&'a str>,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub packaging: Vec<Outcome>,
    pub written: Vec<String>,
    /// The user's files that differ from gpack's, and have been left alone.
    pub kept: Vec<String>,
}

/// Where a pipeline gets upstream's releases.
struct Upstream {
    /// A repository in which new releases can be looked for.
    url: Option<String>,
    /// The packaging's record, and not the source, says which release to build.
    is_pinned: bool,
}

impl Request<'_> {
    fn first(&self) -> &Order {
        &self.orders[0]
    }

    fn has_any(&self, kinds: [Kind; 2]) -> bool {
        self.kinds.iter().any(|kind| kinds.contains(kind))
    }

    fn targets(&self) -> impl Iterator<Item = &Target> {
        self.orders.iter().map(|order| &order.target)
    }

    /// The target whose spec COPR and Packit build.
    fn fedora(&self) -> Option<&Target> {
        self.targets().find(|target| target.distro == "fedora")
    }

    fn packaging(&self) -> String {
        let out = self.first().out.as_deref().unwrap_or(Path::new("packaging"));
        out.components().collect::<PathBuf>().to_string_lossy().into_owned()
    }

    fn folder(&self, target: &Target) -> String {
        format!("{}/{}", self.packaging(), target.label().replace(':', "-"))
    }

    fn check(&self, upstream: &Upstream) -> Result<()> {
        let first = self.first();
        let words = [Some(first.named.src.as_str()), first.named.source.as_deref(), self.gpack_from];
        let paths = words.into_iter().flatten().filter(|word| !word.contains("://")).map(PathBuf::from);
        for path in paths.chain(first.request.patches.clone()).chain([self.packaging().into()]) {
            ensure!(
                path.is_relative() && !path.starts_with(".."),
                "a pipeline has only its own repository, and {} may be outside it; give a path from this directory",
                path.display()
            );
        }
        ensure!(
            !self.has_any([Kind::Copr, Kind::Packit]) || self.fedora().is_some(),
            "COPR and Packit make the source RPM on Fedora; add `--distro fedora`"
        );
        if self.has_any([Kind::Github, Kind::Gitlab]) {
            ensure!(!self.archives.is_empty(), "a workflow needs somewhere to publish; name a PPA or COPR with --to");
            ensure!(
                upstream.url.is_some(),
                "a workflow finds new releases among a repository's tags; give --source a git URL with no #TAG"
            );
        }
        for archive in self.archives {
            let has_target = self.targets().any(|target| archive.builds_for(target));
            ensure!(has_target, "{archive} builds for none of the targets; add `{}`", archive.distro_option());
        }
        Ok(())
    }
}

fn upstream(order: &Order, project: &Project) -> Result<Upstream> {
    let named = &order.named;
    let of_profile =
        project.loaded.profile.upstream.git.as_ref().filter(|_| project.profile_name.as_ref() == Some(&named.src));
    let typed = named.source.as_ref().or(of_profile).unwrap_or(&named.src);
    Ok(match Location::parse(typed)? {
        Location::Apt { .. } => {
            bail!("an archive drops old releases, so a pipeline cannot build {typed}; give a git URL")
        }
        Location::Git { reference: None, .. } => Upstream { url: Some(typed.clone()), is_pinned: true },
        _ => Upstream { url: None, is_pinned: named.version.is_some() },
    })
}

/// The options of `gpack build` that are the same for every target and release.
fn build_options(order: &Order) -> Vec<String> {
    let choices = &order.request.choices;
    let mut options: Vec<String> = order.named.source.iter().map(|source| format!("--source={source}")).collect();
    for (option, values) in
        [("with", &choices.with), ("without", &choices.without), ("gpu-arch", &choices.gpu_architectures)]
    {
        options.extend((!values.is_empty()).then(|| format!("--{option}={}", values.join(","))));
    }
    options.extend(choices.only.iter().map(|backend| format!("--only={backend}")));
    options.extend(choices.vendor_sdk.then(|| "--vendor-sdk".to_owned()));
    options.extend(choices.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
    options.extend(order.request.patches.iter().map(|patch| format!("--patch={}", patch.display())));
    options
}

fn shell_array<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    format!("({})", words.into_iter().map(|word| text::shell_word(word.as_ref())).collect::<Vec<_>>().join(" "))
}

fn settings(request: &Request<'_>, upstream: &Upstream, maintainer: &Maintainer) -> String {
    let word = text::shell_word;
    let lines = [
        "# shellcheck shell=bash disable=SC2016,SC2034".to_owned(),
        format!("# The settings of {SCRIPT}, written by `gpack init`.\n"),
        "# gpack's git URL[#COMMIT], or the path of its .crate file in this repository.".to_owned(),
        format!("GPACK_FROM={}", word(request.gpack_from.unwrap_or_default())),
        format!("export DEBFULLNAME={} DEBEMAIL={}\n", word(&maintainer.name), word(&maintainer.address)),
        "# The arguments of `gpack build`. Each target has a folder in $packaging.".to_owned(),
        format!("project={}", word(&request.first().named.src)),
        format!("options={}", shell_array(build_options(request.first()))),
        format!("targets={}", shell_array(request.targets().map(Target::label))),
        format!("packaging={}\n", word(&request.packaging())),
        "# Where new releases are looked for, and whether the packaging says which one to build.".to_owned(),
        format!("upstream={}", word(upstream.url.as_deref().unwrap_or_default())),
        format!("pinned={}\n", if upstream.is_pinned { "yes" } else { "no" }),
        "# Where to publish, and how long to follow each archive's builds. The next run follows them further."
            .to_owned(),
        format!("archives={}", shell_array(request.archives.iter().map(Archive::to_string))),
        "deadline=150m\n".to_owned(),
        "# The target whose spec COPR and Packit build, and what gpack needs on their Fedora.".to_owned(),
        format!("fedora={}", word(&request.fedora().map(Target::label).unwrap_or_default())),
        format!("fedora_tools={}\n", shell_array(FEDORA_TOOLS)),
    ];
    lines.join("\n")
}

fn packit(request: &Request<'_>) -> Result<String> {
    let fedora = request.fedora().context("there is no Fedora target")?;
    let folder = request.folder(fedora);
    let subject = Record::find(Path::new(&folder))?.with_context(|| format!("{folder} holds no packaging"))?.subject;
    let mut packages = subject.outline.build_depends;
    packages.extend(FEDORA_TOOLS.map(str::to_owned));
    // Packit builds one spec everywhere, so only for the targets that are written alike.
    let alike = request.targets().filter(|target| target.rpm.condition == fedora.rpm.condition);
    let targets: Vec<String> = alike.map(|target| format!("{}-{}", target.distro, target.release_name)).collect();
    let mut jobs = vec![json!({"job": "copr_build", "trigger": "pull_request", "targets": targets})];
    for project in request.archives.iter().filter(|archive| archive.service == Service::Copr) {
        jobs.push(json!({
            "job": "copr_build",
            "trigger": "commit",
            "identifier": format!("{}-{}", project.owner.trim_start_matches('@'), project.name),
            "owner": project.owner,
            "project": project.name,
            "targets": targets,
        }));
    }
    let configuration = json!({
        "specfile_path": format!("{folder}/{}.spec", subject.source),
        "downstream_package_name": subject.source,
        "srpm_build_deps": packages,
        "actions": {
            "get-current-version": [format!("bash {SCRIPT} version")],
            "create-archive": [format!("bash {SCRIPT} tarball")],
            // The spec already names that tarball and its version.
            "fix-spec-file": ["true"],
        },
        "jobs": jobs,
    });
    Ok(format!("# Written by `gpack init`.\n{}", serde_yaml::to_string(&configuration)?))
}

fn pipeline_files(request: &Request<'_>, settings: String) -> Result<FileSet> {
    let shipped = |name: &str| embedded::data(&format!("pipelines/{name}")).map(|document| document.text);
    let mut set = FileSet::from([
        (SCRIPT.to_owned(), Content::script(shipped("pipeline.sh")?)),
        (".gpack/settings".to_owned(), Content::plain(settings)),
        (format!("{}/.gitignore", request.packaging()), Content::plain(shipped("packaging.gitignore")?)),
    ]);
    for kind in request.kinds {
        let (name, content) = match kind {
            Kind::Copr => (".copr/Makefile", shipped("copr.mk")?),
            Kind::Packit => (".packit.yaml", packit(request)?),
            Kind::Github => (".github/workflows/gpack.yml", shipped("github.yml")?),
            Kind::Gitlab => (".gitlab-ci.yml", shipped("gitlab.yml")?),
        };
        set.insert(name.to_owned(), Content::plain(content));
    }
    Ok(set)
}

/// Writes the packaging of each target and the pipeline files, below the current directory.
pub fn run(context: Context<'_>, request: &Request<'_>) -> Result<Report> {
    let project = Project::open(context, &request.first().named, &request.first().target)?;
    let upstream = upstream(request.first(), &project)?;
    request.check(&upstream)?;
    let settings = settings(request, &upstream, &Maintainer::find(&project.loaded.profile)?);

    let mut report = Report::default();
    for order in request.orders {
        let order = Order { out: Some(request.folder(&order.target).into()), ..order.clone() };
        let outcome = build::run(context, &order, Goal::Packaging)?;
        ensure!(
            upstream.url.is_none() || !["+git", "~git"].iter().any(|mark| outcome.version.contains(mark)),
            "upstream has no release tag that a pipeline could get again; name a commit as URL#COMMIT"
        );
        report.packaging.push(outcome);
    }
    if report.packaging.iter().any(Outcome::has_errors) {
        return Ok(report);
    }
    for (name, content) in pipeline_files(request, settings)? {
        let path = Path::new(&name);
        let is_same = |found: String| found.as_bytes() == content.bytes;
        if path.symlink_metadata().is_err() {
            files::write(path, &content)?;
            report.written.push(name);
        } else if !text::read(path, files::MIB).is_ok_and(is_same) {
            files::write(Path::new(&format!("{name}{PROPOSED}")), &content)?;
            report.kept.push(name);
        }
    }
    Ok(report)
}
