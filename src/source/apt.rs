//! Gets upstream tarballs from the archive's source packages.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use debversion::Version;

use crate::apt::Apt;
use crate::cache::Context;
use crate::distro::Target;
use crate::files::{self, Content};
use crate::{mirror, text};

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
fn candidates(apt: &Apt, name: &str) -> Result<Vec<Candidate>> {
    let start = format!("Package: {name}\n");
    let mut found = Vec::new();
    for list in apt.lists("_Sources")? {
        let index = Content::read(&list)?.bytes;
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
    let apt = Apt::open(context, "sources", &mirror::sources("deb-src", &target.builder()?.release)?)?;
    let is_wanted = |candidate: &Candidate| {
        let upstream = &candidate.version.upstream_version;
        wanted.is_none_or(|wanted| {
            candidate.version.to_string() == wanted || upstream == wanted || upstream.starts_with(&format!("{wanted}+"))
        })
    };
    let mut all = Vec::new();
    if apt.is_fresh() {
        all = candidates(&apt, name)?;
    }
    if !all.iter().any(is_wanted) {
        context.reporter.step("Reading the archive's index of sources");
        apt.update("")?;
        all = candidates(&apt, name)?;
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
        Ok(context.entry("tarballs", text::base_name(sum))?.join(text::base_name(file)))
    };
    let paths: Vec<PathBuf> = chosen.tarballs.iter().map(stored).collect::<Result<_>>()?;
    let is_intact = |path: &Path, sum: &str| files::sha256(path).is_ok_and(|found| found == sum);
    if !paths.iter().zip(&chosen.tarballs).all(|(path, (_, sum))| is_intact(path, sum)) {
        context.reporter.step(&format!("Downloading {name} {}", chosen.version));
        let exact = format!("{name}={}", chosen.version);
        let downloads = apt.download(&["source", "--download-only", "--only-source", "--", &exact])?;
        for (path, tarball) in paths.iter().zip(&chosen.tarballs) {
            let download = downloads.path().join(text::base_name(&tarball.0));
            ensure!(
                is_intact(&download, &tarball.1),
                "{} does not have the checksum that the archive lists; try again",
                tarball.0
            );
            files::copy(&download, path).context("cannot fill the cache")?;
        }
    }
    Ok(Published { tarballs: paths, version: chosen.version, homepage: chosen.homepage })
}
