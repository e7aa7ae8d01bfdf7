//! Gets upstream tarballs and the index of files from the archive, with the host's apt but none of its state.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use debversion::Version;

use crate::cache::{self, Context};
use crate::distro::Target;
use crate::files::{self, Content};
use crate::{mirror, process, text};

const FILE_INDEX_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
const INDEX_LIFETIME: Duration = Duration::from_secs(6 * 3600);

/// A version of a source package in the archive.
pub struct Published {
    pub version: Version,
    pub homepage: Option<String>,
    /// The main tarball first.
    pub tarballs: Vec<PathBuf>,
}

struct Candidate {
    version: Version,
    homepage: Option<String>,
    /// Names and SHA-256 sums.
    tarballs: Vec<(String, String)>,
}

fn apt(state: &Path) -> Command {
    let mut command = Command::new("apt-get");
    command.arg("-q").arg("-c").arg(state.join("apt.conf"));
    for (option, name) in [
        ("Dir::Etc::SourceList", "sources.list"),
        ("Dir::Etc::SourceParts", "none"),
        ("Dir::State::Lists", "lists"),
        ("Dir::State::Status", "status"),
        ("Dir::Cache", "cache"),
    ] {
        command.arg("-o").arg(format!("{option}={}", state.join(name).display()));
    }
    command
}

/// `more` are further settings for apt.
fn update(state: &Path, sources: &str, more: &str) -> Result<()> {
    // The host's hooks would act on the host's own apt state.
    let settings = "#clear APT::Update;\nAcquire::GzipIndexes \"false\";\nAPT::Sandbox::User \"root\";\nAPT::Update::Error-Mode \"any\";\n";
    for (name, content) in
        [("apt.conf", format!("{settings}{more}").as_str()), ("sources.list", sources), ("status", "")]
    {
        files::write(&state.join(name), &Content::plain(content))?;
    }
    ["lists/partial", "cache", "none"].iter().try_for_each(|name| files::create_dir(&state.join(name)))?;
    let mut command = apt(state);
    command.arg("update");
    process::run(command, "reading the archive's index", &state.join("apt.log"))?;
    files::write(&state.join("updated"), &Content::default())
}

fn candidate(stanza: &str) -> Option<Candidate> {
    let paragraph = debcontrol::parse_str(stanza).ok()?.pop()?;
    let field = |name: &str| paragraph.fields.iter().find(|field| field.name == name).map(|field| field.value.as_str());
    let listed =
        field("Checksums-Sha256")?.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [sum, _, name] if name.contains(".orig") && !name.ends_with(".asc") => {
                Some((name.to_owned(), sum.to_owned()))
            }
            _ => None,
        });
    let mut tarballs: Vec<_> = listed.collect();
    tarballs.sort_by_key(|(name, _)| (name.contains(".orig-"), name.clone()));
    Some(Candidate {
        version: field("Version")?.parse().ok()?,
        homepage: field("Homepage").map(str::to_owned),
        tarballs,
    })
}

/// Every version of the package in the index, oldest first.
fn candidates(state: &Path, name: &str) -> Result<Vec<Candidate>> {
    let start = format!("Package: {name}\n");
    let mut found = Vec::new();
    for list in files::names(&state.join("lists"))?.iter().filter(|list| list.ends_with("_Sources")) {
        let index = Content::read(&state.join("lists").join(list))?.bytes;
        for at in memchr::memmem::find_iter(&index, &start).filter(|at| *at == 0 || index[at - 1] == b'\n') {
            let end = memchr::memmem::find(&index[at..], b"\n\n").map_or(index.len(), |length| at + length + 1);
            found.extend(candidate(&String::from_utf8_lossy(&index[at..end])));
        }
    }
    found.sort_by(|a, b| a.version.cmp(&b.version));
    Ok(found)
}

/// Downloads the newest version, or the one whose full or upstream version is `wanted`.
pub fn fetch(context: Context<'_>, target: &Target, name: &str, wanted: Option<&str>) -> Result<Published> {
    let sources = mirror::sources("deb-src", &target.builder()?.release)?.join("\n") + "\n";
    let state = context.hold("archives", &files::fingerprint([&sources]))?;
    let is_wanted = |candidate: &Candidate| {
        let upstream = &candidate.version.upstream_version;
        wanted.is_none_or(|wanted| {
            candidate.version.to_string() == wanted || upstream == wanted || upstream.starts_with(&format!("{wanted}+"))
        })
    };
    let mut all = Vec::new();
    if cache::is_fresh(&state.path.join("updated"), INDEX_LIFETIME) {
        all = candidates(&state.path, name)?;
    }
    if !all.iter().any(is_wanted) {
        context.reporter.step("Reading the archive's index of sources");
        update(&state.path, &sources, "")?;
        all = candidates(&state.path, name)?;
    }
    let suite = &target.release.root;
    ensure!(
        !all.is_empty(),
        "Debian {suite} has no source package `{name}`; `apt-cache showsrc` gives a package's source name"
    );
    let versions = text::list(all.iter().map(|candidate| candidate.version.to_string()));
    let Some(chosen) = all.into_iter().rfind(is_wanted) else {
        bail!("Debian {suite} has no {name} {}; it has {versions}", wanted.unwrap_or_default());
    };
    ensure!(
        !chosen.tarballs.is_empty(),
        "{name} is a native package, with no upstream tarball; unpack it and name the directory"
    );

    let stored = |(file, sum): &(String, String)| {
        context.cache.join("tarballs").join(text::base_name(sum)).join(text::base_name(file))
    };
    let is_intact = |path: &Path, sum: &str| files::sha256(path).is_ok_and(|found| found == sum);
    if !chosen.tarballs.iter().all(|tarball| is_intact(&stored(tarball), &tarball.1)) {
        context.reporter.step(&format!("Downloading {name} {}", chosen.version));
        let downloads = files::dir_beside(&state.path.join("downloads"))?;
        let mut command = apt(&state.path);
        command
            .args(["source", "--download-only", "--only-source", "--"])
            .arg(format!("{name}={}", chosen.version))
            .current_dir(downloads.path());
        process::run(command, "the download", &state.path.join("apt.log"))?;
        for tarball in &chosen.tarballs {
            let download = downloads.path().join(text::base_name(&tarball.0));
            ensure!(
                is_intact(&download, &tarball.1),
                "{} does not have the checksum that the archive lists; try again",
                tarball.0
            );
            files::copy(&download, &stored(tarball)).context("cannot fill the cache")?;
        }
    }
    Ok(Published {
        tarballs: chosen.tarballs.iter().map(stored).collect(),
        version: chosen.version,
        homepage: chosen.homepage,
    })
}

/// The lines of the archive's index of files that could be what a build looks for.
pub fn file_index(context: Context<'_>, target: &Target) -> Result<Vec<u8>> {
    let sources = mirror::sources("deb", &target.release)?.swap_remove(0) + "\n";
    let state = context.hold("archives", &files::fingerprint([&sources]))?;
    let index = state.path.join("files");
    if !cache::is_fresh(&index, FILE_INDEX_LIFETIME) {
        context.reporter.step("Reading the archive's index of files");
        let only_contents = r#"#clear Acquire::IndexTargets;
            Acquire::IndexTargets::deb::Packages::DefaultEnabled "false";
            Acquire::IndexTargets::deb::Contents-deb {
                MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)"; ShortDescription "Contents"; Description "Contents";
                KeepCompressed "true"; KeepCompressedAs "gz";
            };
            "#;
        update(&state.path, &sources, only_contents)?;
        let is_wanted = regex::bytes::Regex::new(r"(?-u)^usr/(include/|bin/|\S*(\.so|\.pc|onfig\.cmake) )")?;
        let mut wanted = Vec::new();
        for list in files::names(&state.path.join("lists"))?.iter().filter(|list| list.contains("_Contents-")) {
            let stream =
                crate::archive::decompress(list, BufReader::new(files::open(&state.path.join("lists").join(list))?))?;
            for line in BufReader::with_capacity(1 << 16, stream).split(b'\n') {
                wanted.extend(
                    Some(line?)
                        .filter(|line| is_wanted.is_match(line))
                        .into_iter()
                        .flat_map(|line| line.into_iter().chain([b'\n'])),
                );
            }
        }
        files::write(&index, &Content::plain(wanted))?;
        files::remove(&state.path.join("lists"))?;
    }
    Ok(Content::read(&index)?.bytes)
}
