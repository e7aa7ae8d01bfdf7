//! Upstream's source, from wherever the user has it, as a tree and as a versioned tarball.

mod apt;
mod directory;
mod git;
mod prebuilt;
mod release;
pub mod version;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use tempfile::TempDir;

pub use directory::list;
pub use git::start_offline;
pub use release::{Release, Tarball, now};

use crate::cache::Context;
use crate::distro::Target;
use crate::profile::Upstream;
use crate::{archive, embedded, files, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Directory(PathBuf),
    Tarball(PathBuf),
    Git { url: String, reference: Option<String> },
    Apt { name: String, version: Option<String> },
}

impl Location {
    pub fn parse(typed: &str) -> Result<Self> {
        let split = |text: &str, separator: char| match text.rsplit_once(separator) {
            Some((first, second)) => (first.to_owned(), Some(second.to_owned())),
            None => (text.to_owned(), None),
        };
        if let Some(package) = typed.strip_prefix("apt:") {
            let (name, version) = split(package, '=');
            return Ok(Self::Apt { name: name.to_lowercase(), version });
        }
        let path = Path::new(typed);
        if path.is_file() {
            return Ok(Self::Tarball(std::path::absolute(path)?));
        }
        if path.is_dir() && !(path.join("HEAD").is_file() && git2::Repository::open_bare(path).is_ok()) {
            return Ok(Self::Directory(path.canonicalize()?));
        }
        // pip's `URL@tag` is as common as `URL#tag`.
        let separator = if typed.contains("://") && !typed.contains('#') && text::base_name(typed).contains('@') {
            '@'
        } else {
            '#'
        };
        let (url, reference) = split(typed, separator);
        if Path::new(&url).is_dir() {
            return Ok(Self::Git { url: Path::new(&url).canonicalize()?.to_string_lossy().into_owned(), reference });
        }
        ensure!(
            archive::compression(&url).is_none() || !url.contains("://"),
            "gpack does not download tarballs; get {url} and name the file"
        );
        if url.contains("://") || url.starts_with("git@") {
            return Ok(Self::Git { url, reference });
        }
        Err(anyhow!(
            "`{typed}` is not a file, a directory, a git URL, apt:NAME or a built-in profile ({}){}",
            text::list(embedded::project_names()),
            text::suggestion(typed, embedded::project_names())
        ))
    }

    /// The last part of its path or URL.
    pub fn file_name(&self) -> String {
        match self {
            Self::Directory(path) | Self::Tarball(path) => {
                path.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
            Self::Git { url, .. } => text::base_name(url.trim_end_matches('/')).to_owned(),
            Self::Apt { name, .. } => name.clone(),
        }
    }
}

/// Upstream's files on this machine. The tree may be the user's own, and is only read.
pub struct Fetched {
    pub tree: PathBuf,
    pub homepage: Option<String>,
    /// The tarballs that the tree came from, the main one first.
    tarballs: Vec<PathBuf>,
    top: Option<String>,
    newest: Option<i64>,
    revision: Option<git::Revision>,
    /// Versions from the source's label, which outrank what its CMake files say, and those that do not.
    labelled: Option<String>,
    guessed: Option<String>,
    /// A repository on this machine that holds the tree's commit.
    repository: Option<PathBuf>,
    _unpacked: Option<TempDir>,
}

/// The directory that a further tarball such as `x_1.orig-data.tar.gz` unpacks to.
fn component(tarball: &Path) -> Option<String> {
    let name = tarball.file_name()?.to_str()?;
    Some(name.split_once(".orig-")?.1.split(".tar").next()?.to_owned())
}

/// An orig tarball, and the further ones of the same release that lie beside it.
fn with_components(tarball: &Path) -> Result<Vec<PathBuf>> {
    let name = tarball.file_name().unwrap_or_default().to_string_lossy();
    let Some((release, _)) = name.split_once(".orig.tar") else { return Ok(vec![tarball.to_owned()]) };
    let is_component =
        |other: &String| other.starts_with(&format!("{release}.orig-")) && archive::compression(other).is_some();
    let others = files::names(&tarball.with_file_name(""))?.into_iter().filter(is_component);
    Ok([tarball.to_owned()].into_iter().chain(others.map(|other| tarball.with_file_name(other))).collect())
}

fn unpack_all<'a>(tarballs: impl IntoIterator<Item = &'a Path>, destination: &Path) -> Result<archive::Unpacked> {
    let mut tarballs = tarballs.into_iter();
    let main = archive::unpack(tarballs.next().ok_or_else(|| anyhow!("there is no tarball"))?, destination)?;
    for tarball in tarballs {
        archive::unpack(tarball, &destination.join(component(tarball).unwrap_or_default()))?;
    }
    // As dpkg-source does: upstream's own packaging is not part of the source.
    files::remove(&destination.join("debian"))?;
    Ok(main)
}

impl Fetched {
    fn of_tree(tree: PathBuf, revision: Option<git::Revision>) -> Self {
        Self {
            tree,
            homepage: None,
            tarballs: Vec::new(),
            top: None,
            newest: None,
            revision,
            labelled: None,
            guessed: None,
            repository: None,
            _unpacked: None,
        }
    }

    fn of_tarballs(context: Context<'_>, tarballs: Vec<PathBuf>, upstream: &Upstream) -> Result<Self> {
        let scratch = context.scratch()?;
        let tree = scratch.path().join("tree");
        let archive::Unpacked { top, newest } = unpack_all(tarballs.iter().map(PathBuf::as_path), &tree)?;
        let guessed = top.as_deref().and_then(|top| version::split_name(top, upstream).1);
        Ok(Self { tarballs, top, newest: Some(newest), guessed, _unpacked: Some(scratch), ..Self::of_tree(tree, None) })
    }

    /// The tree, if gpack unpacked it from exactly the release's tarballs, so that it may be taken away.
    pub fn spare_tree(&self, release: &Release) -> Option<&Path> {
        let is_same = release.tarballs.iter().map(|tarball| &tarball.path).eq(&self.tarballs);
        is_same.then_some(self.tree.as_path())
    }

    /// The repository and the commit of the tree, where its history is on this machine.
    pub fn history(&self) -> Option<(git2::Repository, git2::Oid)> {
        let repository = git2::Repository::open(self.repository.as_ref()?).ok()?;
        let commit = repository.revparse_single(&self.revision.as_ref()?.commit).ok()?.id();
        Some((repository, commit))
    }

    /// `wanted` picks a version where the location has several.
    pub fn get(
        context: Context<'_>,
        location: &Location,
        target: &Target,
        upstream: &Upstream,
        wanted: Option<&str>,
    ) -> Result<Self> {
        let named_version = version::split_name(&location.file_name(), upstream).1;
        Ok(match location {
            Location::Directory(path) => Self {
                guessed: named_version,
                repository: Some(path.clone()),
                ..Self::of_tree(path.clone(), directory::revision(path, upstream)?)
            },
            Location::Tarball(path) => {
                Self { labelled: named_version, ..Self::of_tarballs(context, with_components(path)?, upstream)? }
            }
            Location::Git { url, reference } => {
                let (tree, revision) = git::checkout(context, url, reference.as_deref(), wanted, upstream)?;
                Self {
                    repository: Some(url.trim_start_matches("file://").into()),
                    ..Self::of_tree(tree, Some(revision))
                }
            }
            Location::Apt { name, version } => {
                let published = apt::fetch(context, target, name, version.as_deref().or(wanted))?;
                let labelled = Some(published.version.upstream_version.replace('-', "."));
                Self {
                    labelled,
                    homepage: published.homepage,
                    ..Self::of_tarballs(context, published.tarballs, upstream)?
                }
            }
        })
    }
}
