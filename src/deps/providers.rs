//! Asks Debian's archive which package has a file that a build looks for.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use anyhow::Result;
use regex::bytes::Regex;

use crate::apt::Apt;
use crate::cache::{self, Context};
use crate::distro::Target;
use crate::files::{self, Content, MIB};
use crate::inventory::Inventory;
use crate::profile::Sought;
use crate::{archive, mirror, process, text};

const FILE_INDEX_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Without the index of files, this many packages of at most this size are opened for one search.
const CANDIDATES: usize = 6;
const CANDIDATE_LIMIT: u64 = 24 * MIB;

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

struct Listed {
    name: String,
    source: String,
    version: String,
}

pub struct Providers<'a> {
    context: Context<'a>,
    builder: Target,
    /// The packages of this source are never the answer.
    project: String,
    /// Lines of `PATH SECTION/PACKAGE`; empty if the mirror's index cannot be had.
    file_index: Option<Vec<u8>>,
    packages: Vec<Listed>,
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

/// A name without what packages add to the names of things: `libfoo-bar2-dev` and `FooBar` are both `foobar`.
fn stem(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.trim_start_matches("python3-").trim_start_matches("lib").trim_end_matches("-dev");
    name.chars().filter(char::is_ascii_alphabetic).collect()
}

/// How like its name is to one of the stems, the best first, if at all. `sources` have a package of that very name.
fn likeness(
    package: &Listed,
    stems: &[String],
    sources: &BTreeSet<&str>,
    kind: Sought,
) -> Option<(usize, bool, bool, usize)> {
    let is_for_building = ["-dev", "-headers"].iter().any(|ending| package.name.ends_with(ending));
    let suits = match kind {
        Sought::PythonModule => package.name.starts_with("python3-"),
        _ => is_for_building != (kind == Sought::Program),
    };
    let (name, source) = (stem(&package.name), stem(&package.source));
    let rank = |sought: &String| {
        let is_related =
            suits && sought.len() > 2 && (name.contains(sought) || (name.len() > 3 && sought.starts_with(&name)));
        [name == *sought, suits && (source == *sought || sources.contains(package.source.as_str())), is_related]
            .iter()
            .position(|holds| *holds)
    };
    let (rank, is_partial) = stems.iter().filter_map(|sought| Some((rank(sought)?, *sought != stems[0]))).min()?;
    Some((rank, is_partial, !suits, package.name.len()))
}

fn listed(stanza: &str) -> Option<Listed> {
    let field = |name: &str| stanza.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let name = field("Package:")?;
    (field("Size:")?.parse::<u64>().ok()? <= CANDIDATE_LIMIT).then_some(())?;
    Some(Listed {
        name: name.to_owned(),
        source: field("Source:").unwrap_or(name).to_owned(),
        version: field("Version:")?.to_owned(),
    })
}

impl<'a> Providers<'a> {
    pub fn new(context: Context<'a>, target: &Target, project: &str) -> Result<Self> {
        Ok(Self {
            context,
            builder: target.builder()?,
            project: project.to_owned(),
            file_index: None,
            packages: Vec::new(),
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
                    wanted.extend(line.into_iter().chain([b'\n']));
                }
            }
        }
        files::write(&index, &Content::plain(wanted.clone()))?;
        files::remove(&apt.path("lists"))?;
        Ok(wanted)
    }

    fn packages(&mut self) -> Result<&[Listed]> {
        if self.packages.is_empty() {
            for list in Apt::of_packages(self.context, &self.builder)?.lists("_Packages")? {
                self.packages
                    .extend(String::from_utf8_lossy(&Content::read(&list)?.bytes).split("\n\n").filter_map(listed));
            }
        }
        Ok(&self.packages)
    }

    /// A package's files as lines of the index, from the package itself.
    fn contents(apt: &Apt, package: &Listed) -> Result<Vec<u8>> {
        let kept = apt.path(&format!("contents/{}", files::fingerprint([&package.name, &package.version])));
        if !kept.exists() {
            let downloads = apt.download(&["download", "--", &package.name])?;
            let paths: Vec<_> =
                files::names(downloads.path())?.iter().map(|name| downloads.path().join(name)).collect();
            let entries = Inventory::of_packages(&paths)?.entries;
            let lines: String = entries.keys().map(|path| format!("{} any/{}\n", &path[1..], package.name)).collect();
            files::write(&kept, &Content::plain(lines))?;
        }
        Ok(Content::read(&kept)?.bytes)
    }

    /// Opens the packages whose names resemble what is sought, until one has it.
    fn by_name(&mut self, kind: Sought, name: &str, pick: Pick<'_>) -> Result<Option<Provider>> {
        self.packages()?;
        let apt = &Apt::of_packages(self.context, &self.builder)?;
        let without_ending = text::base_name(name).split('.').next().unwrap_or_default();
        // `nlohmann/json.hpp` has many namesakes, but only one for its whole path.
        let stems =
            [name.split('.').next(), name.split('/').next().filter(|_| name.contains('/')), Some(without_ending)];
        let stems: Vec<String> = stems.into_iter().flatten().map(stem).collect();
        let namesakes = self.packages.iter().filter(|package| stems.contains(&stem(&package.name)));
        let sources: BTreeSet<&str> = namesakes.map(|package| package.source.as_str()).collect();
        let others = self.packages.iter().filter(|package| package.source != self.project);
        let mut alike: Vec<_> =
            others.filter_map(|package| Some((likeness(package, &stems, &sources, kind)?, package))).collect();
        alike.sort_by_key(|(likeness, _)| *likeness);
        for (_, package) in alike.into_iter().take(CANDIDATES) {
            if let Some(provider) = pick(&Self::contents(apt, package)?)? {
                return Ok(Some(provider));
            }
        }
        Ok(None)
    }

    /// The name that follows a package from one version to the next, where the archive has one.
    fn without_version(&mut self, package: String) -> Result<String> {
        let Some(stem) =
            package.strip_suffix("-dev").map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        else {
            return Ok(package);
        };
        let (lasting, is_dotted) = (format!("{stem}-dev"), package[stem.len()..].contains('.'));
        let exists = is_dotted && self.packages()?.iter().any(|other| other.name == lasting);
        Ok(if exists { lasting } else { package })
    }

    /// Of the packages that exist once for each LLVM, the one that suits the build's.
    fn for_same_llvm(&mut self, package: String) -> Result<String> {
        let major: String = package.chars().filter(char::is_ascii_digit).collect();
        let Some(wanted) = self.llvm.clone().filter(|_| !major.is_empty()) else { return Ok(package) };
        let (twin, all) = (package.replace(&major, &wanted), self.packages()?);
        let exists = |name: &String| all.iter().any(|other| other.name == *name);
        Ok(if exists(&format!("llvm-{major}-runtime")) && exists(&twin) { twin } else { package })
    }

    pub fn find(&mut self, kind: Sought, name: &str) -> Result<Option<Provider>> {
        self.search(kind, name, &|index| provider_in(index, kind, name))
    }

    /// The same as [`Self::find`], for a file whose project is known and has another name.
    pub fn find_in(&mut self, project: &str, kind: Sought, name: &str) -> Result<Option<Provider>> {
        self.search(kind, project, &|index| provider_in(index, kind, name))
    }

    /// What `find_package` has to call a package whose name is known but for its letter case.
    pub fn spelling(&mut self, name: &str) -> Result<Option<String>> {
        let path = format!(r"usr/(?:lib|share)/\S*/(?<name>(?i:{}))(?:Config|-config)\.cmake", regex::escape(name));
        let (pattern, spelt) = (line_pattern(&path, r"[^\s,]+")?, Cell::new(None));
        let found = self.search(Sought::Package, name, &|index| {
            spelt.set(pattern.captures(index).map(|line| String::from_utf8_lossy(&line["name"]).into_owned()));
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
    pub fn home_of(&mut self, package: &str, header: &str) -> Result<Option<String>> {
        self.packages()?;
        let Some(package) = self.packages.iter().find(|listed| listed.name == package) else { return Ok(None) };
        let contents = Self::contents(&Apt::of_packages(self.context, &self.builder)?, package)?;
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
