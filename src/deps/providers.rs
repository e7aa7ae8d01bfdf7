//! Asks Debian's archive which package has a file that a build looks for.

use std::cell::{Cell, OnceCell};
use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::Result;
use regex::bytes::Regex;

use super::catalogue::{Catalogue, Listed, stem};
use crate::apt::Apt;
use crate::cache::{self, Context};
use crate::distro::Target;
use crate::files::{self, Content};
use crate::profile::Sought;
use crate::{archive, mirror, process};

const FILE_INDEX_LIFETIME: Duration = Duration::from_hours(30 * 24);
/// Without the index of files, this many packages are opened for one search.
const CANDIDATES: usize = 6;

const PYTHON: &str = "usr/lib/python3/dist-packages";
const TRIPLET: &str = r"(?:[\w-]+-linux-\w+/)?";

const ONLY_CONTENTS: &str = r#"#clear Acquire::IndexTargets;
    Acquire::IndexTargets::deb::Packages::DefaultEnabled "false";
    Acquire::IndexTargets::deb::Contents-deb {
        MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)"; ShortDescription "Contents"; Description "Contents";
        KeepCompressed "true"; KeepCompressedAs "gz";
    };
    "#;

/// A package that has the file, and what RPMs that hold the same software provide.
#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    pub package: String,
    pub rpm_capability: Option<String>,
}

/// Picks a provider from lines of the index of files.
type Pick<'a> = &'a dyn Fn(&[u8]) -> Result<Option<Provider>>;

pub struct Providers<'a> {
    context: Context<'a>,
    builder: Target,
    /// The packages of this source are never the answer.
    project: String,
    /// Lines of `PATH SECTION/PACKAGE`; empty if the mirror's index cannot be had.
    file_index: Option<Vec<u8>>,
    catalogue: OnceCell<Catalogue>,
    /// The major version of the LLVM that the build has found.
    pub llvm: Option<String>,
}

fn line_pattern(path: &str, package: &str) -> Result<Regex> {
    Ok(Regex::new(&format!(r"(?m-u)^{path} +(?:[\w-]+/)+(?<package>{package})(?:,|$)"))?)
}

fn module(name: &str) -> String {
    format!(r"usr/(?:lib|share)/{TRIPLET}pkgconfig/(?<name>{name})\.pc")
}

/// Searches lines of the archive's index of files.
pub fn provider_in(index: &[u8], kind: Sought, name: &str) -> Result<Option<Provider>> {
    let name = regex::escape(name);
    let path = match kind {
        Sought::Package => format!(r"usr/(?:lib|share)/\S*/(?:{name}Config|{}-config)\.cmake", name.to_lowercase()),
        Sought::Library => format!(r"usr/lib/(?:llvm-\d+/lib/)?{TRIPLET}(?:lib)?{name}(?:\.so|\.a)?"),
        Sought::Header => format!(r"usr/include/{TRIPLET}{name}"),
        Sought::Program => format!("usr/bin/{name}"),
        Sought::Module => module(&name),
        Sought::PythonModule => format!(r"{PYTHON}/{name}(?:/__init__)?\.py"),
    };
    provider_of(index, kind, &path)
}

/// `path` is a pattern.
fn provider_of(index: &[u8], kind: Sought, path: &str) -> Result<Option<Provider>> {
    let group = |line: &regex::bytes::Captures<'_>, name: &str| String::from_utf8_lossy(&line[name]).into_owned();
    let pattern = line_pattern(path, "[a-z0-9.+-]+")?;
    let all = pattern.captures_iter(index).map(|line| group(&line, "package"));
    let Some(package) = all.min_by_key(|package| (!package.ends_with("-dev"), package.len())) else { return Ok(None) };
    let mut capabilities = Vec::new();
    for (form, path) in [
        ("pkgconfig", module(r"[^/\s]+")),
        ("cmake", r"usr/\S*/(?<name>[^/\s]+)(?:Config|-config)\.cmake".to_owned()),
        ("python3dist", format!(r"{PYTHON}/(?<name>[^/\s-]+)-[^/\s]+-info/(?:METADATA|PKG-INFO)")),
    ] {
        let pattern = line_pattern(&path, &regex::escape(&package))?;
        let shortest = pattern.captures_iter(index).map(|line| group(&line, "name")).min_by_key(String::len);
        capabilities.extend(shortest.map(|name| {
            format!(
                "{form}({})",
                if kind == Sought::PythonModule { name.to_lowercase().replace('_', "-") } else { name }
            )
        }));
    }
    Ok(Some(Provider { package, rpm_capability: capabilities.into_iter().next() }))
}

impl<'a> Providers<'a> {
    pub fn new(context: Context<'a>, target: &Target, project: &str) -> Result<Self> {
        Ok(Self {
            context,
            builder: target.builder()?,
            project: project.to_owned(),
            file_index: None,
            catalogue: OnceCell::new(),
            llvm: None,
        })
    }

    /// The lines of the archive's index of files that could be what a build looks for.
    fn read_file_index(&self) -> Result<Vec<u8>> {
        let apt = Apt::open(self.context, "files", &mirror::sources("deb", &self.builder.release)?[..1])?;
        let (index, failure) = (apt.path("files"), apt.path("failed"));
        if cache::is_fresh(&index, FILE_INDEX_LIFETIME) {
            return Ok(Content::read(&index)?.bytes);
        }
        if cache::is_fresh(&failure, crate::apt::INDEX_LIFETIME) {
            return Ok(Vec::new());
        }
        self.context.reporter.step("Reading the archive's index of files");
        if let Err(error) = apt.update(ONLY_CONTENTS) {
            process::check_interrupt()?;
            self.context.reporter.note(&format!("packages are searched by their names instead, since {error:#}"));
            return files::write(&failure, &Content::default()).map(|()| Vec::new());
        }
        let is_wanted = Regex::new(
            r"(?-u)^usr/(include/|bin/|lib/python3/dist-packages/[^/\s]+(\.py|/__init__\.py|/METADATA|/PKG-INFO) |\S*(\.so|\.a|\.pc|onfig\.cmake) )",
        )?;
        let mut wanted = Vec::new();
        for list in apt.lists("_Contents-")? {
            let stream = archive::decompress(&list.to_string_lossy(), BufReader::new(files::open(&list)?))?;
            for line in BufReader::with_capacity(1 << 16, stream).split(b'\n') {
                let line = line?;
                if is_wanted.is_match(&line) {
                    wanted.extend(line.into_iter().chain(*b"\n"));
                }
            }
        }
        files::write(&index, &Content::plain(wanted.clone()))?;
        files::remove(&apt.path("lists"))?;
        Ok(wanted)
    }

    fn catalogue(&self) -> Result<&Catalogue> {
        if let Some(catalogue) = self.catalogue.get() {
            return Ok(catalogue);
        }
        let catalogue = Catalogue::of(&Apt::of_packages(self.context, &self.builder)?)?;
        Ok(self.catalogue.get_or_init(|| catalogue))
    }

    fn contents(&self, package: &Listed<'_>) -> Result<Vec<u8>> {
        package.contents(&Apt::of_packages(self.context, &self.builder)?)
    }

    /// Opens the packages whose names resemble what is sought, until one has it.
    fn by_name(&self, kind: Sought, name: &str, pick: Pick<'_>) -> Result<Option<Provider>> {
        for package in self.catalogue()?.alike(kind, name, &self.project)?.iter().take(CANDIDATES) {
            if let Some(provider) = pick(&self.contents(package)?)? {
                return Ok(Some(provider));
            }
        }
        Ok(None)
    }

    /// The name that follows a package from one version to the next, where the archive has one.
    fn without_version(&self, package: String) -> Result<String> {
        let Some(stem) =
            package.strip_suffix("-dev").map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        else {
            return Ok(package);
        };
        let (lasting, is_dotted) = (format!("{stem}-dev"), package[stem.len()..].contains('.'));
        let exists = is_dotted && self.catalogue()?.get(&lasting)?.is_some();
        Ok(if exists { lasting } else { package })
    }

    /// Of the packages that exist once for each LLVM, the one that suits the build's.
    fn for_same_llvm(&self, package: String) -> Result<String> {
        let major: String = package.chars().filter(char::is_ascii_digit).collect();
        let Some(wanted) = self.llvm.clone().filter(|_| !major.is_empty()) else { return Ok(package) };
        let (twin, all) = (package.replace(&major, &wanted), self.catalogue()?);
        let has_twin = all.get(&format!("llvm-{major}-runtime"))?.is_some() && all.get(&twin)?.is_some();
        Ok(if has_twin { twin } else { package })
    }

    pub fn find(&mut self, kind: Sought, name: &str) -> Result<Option<Provider>> {
        self.search(kind, name, &|index| provider_in(index, kind, name))
    }

    /// The same as [`Self::find`], for a file whose project is known and has another name.
    pub fn find_in(&mut self, project: &str, kind: Sought, name: &str) -> Result<Option<Provider>> {
        self.search(kind, project, &|index| provider_in(index, kind, name))
    }

    /// What `find_package` has to call a package whose name is known but for its letter case, or a version
    /// as in `glfw3`.
    pub fn spelling(&mut self, name: &str) -> Result<Option<String>> {
        let path = format!(r"usr/(?:lib|share)/\S*/(?<name>(?i:{})\d?)(?:Config|-config)\.cmake", regex::escape(name));
        let (pattern, spelt) = (line_pattern(&path, r"[^\s,]+")?, Cell::new(None));
        let found = self.search(Sought::Package, name, &|index| {
            let spellings =
                pattern.captures_iter(index).map(|line| String::from_utf8_lossy(&line["name"]).into_owned());
            spelt.set(spellings.min_by_key(String::len));
            provider_of(index, Sought::Package, &path)
        })?;
        Ok(found.and(spelt.take()))
    }

    /// The package with a header below a directory that is named for the header's first word, as in `stb/stb_image.h`.
    pub fn find_nested(&mut self, header: &str) -> Result<Option<Provider>> {
        let word = header.split(|c: char| !c.is_ascii_alphabetic()).next().filter(|word| word.len() > 2);
        let Some(word) = word else { return Ok(None) };
        let path = format!(r"usr/include/(?i:(?:lib)?{word})\d*/(?:\S+/)?{}", regex::escape(header));
        self.search(Sought::Header, word, &|index| provider_of(index, Sought::Header, &path))
    }

    /// The shallowest directory in which a package has a header.
    pub fn home_of(&self, package: &str, header: &str) -> Result<Option<String>> {
        let Some(package) = self.catalogue()?.get(package)? else { return Ok(None) };
        let contents = self.contents(&package)?;
        let pattern = line_pattern(&format!(r"(?<home>usr/include\S*)/{}", regex::escape(header)), r"\S+")?;
        let homes = pattern.captures_iter(&contents).map(|line| format!("/{}", String::from_utf8_lossy(&line["home"])));
        Ok(homes.min_by_key(String::len))
    }

    fn search(&mut self, kind: Sought, name: &str, pick: Pick<'_>) -> Result<Option<Provider>> {
        let index = self.file_index.take().map_or_else(|| self.read_file_index(), Ok)?;
        let found = match self.file_index.insert(index) {
            index if index.is_empty() => self.by_name(kind, name, pick)?,
            index => pick(index)?.filter(|found| stem(&found.package) != stem(&self.project)),
        };
        let Some(found) = found else { return Ok(None) };
        let package = self.for_same_llvm(found.package)?;
        Ok(Some(Provider { package: self.without_version(package)?, ..found }))
    }
}
