//! The names of the archive's packages, and which of them are like the name of something that a build looks for.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use crate::apt::{Apt, DIGEST};
use crate::files::{self, Content, MIB};
use crate::inventory::Inventory;
use crate::profile::Sought;
use crate::text;

/// A larger package is not worth opening on the strength of its name.
const SIZE_LIMIT: u64 = 24 * MIB;
/// A shorter name is too often the start of an unrelated one.
const SHORTEST_START: usize = 4;
/// More than the binary packages of all but the largest sources.
const NAMESAKES: usize = 40;

pub struct Listed<'a> {
    pub name: &'a str,
    pub version: &'a str,
    source: &'a str,
    stem: &'a str,
    source_stem: &'a str,
    /// Of the last part of its homepage, which is often upstream's own name for it.
    home_stem: &'a str,
}

/// A line for each package, with the fields of [`Listed`]. The archive's own index is too long to read in each run.
pub struct Catalogue(String);

/// A name without what packages add to the names of things: `libfoo-bar2-dev` and `FooBar` are both `foobar`.
pub fn stem(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.trim_start_matches("python3-").trim_start_matches("lib").trim_end_matches("-dev");
    name.chars().filter(char::is_ascii_alphabetic).collect()
}

fn line_for(stanza: &str) -> Option<String> {
    let field = |name: &str| stanza.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
    let name = field("Package:")?;
    (field("Size:")?.parse::<u64>().ok()? <= SIZE_LIMIT).then_some(())?;
    let source = field("Source:").unwrap_or(name);
    let home = text::base_name(field("Homepage:").unwrap_or(source).trim_end_matches('/'));
    Some(format!("{name} {} {source} {} {} {}\n", field("Version:")?, stem(name), stem(source), stem(home)))
}

impl<'a> Listed<'a> {
    fn of_line(line: &'a str) -> Option<Self> {
        let [name, version, source, stem, source_stem, home_stem] =
            line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        Some(Self { name, version, source, stem, source_stem, home_stem })
    }

    /// Its files as lines of the archive's index of files, from the package itself.
    pub fn contents(&self, apt: &Apt) -> Result<Vec<u8>> {
        let kept = apt.path(&format!("contents/{}", files::fingerprint([self.name, self.version])));
        if !kept.exists() {
            let downloads = apt.download(&["download", "--", self.name])?;
            let paths: Vec<_> =
                files::names(downloads.path())?.iter().map(|name| downloads.path().join(name)).collect();
            let entries = Inventory::of_packages(&paths)?.entries;
            let lines: String = entries.keys().map(|path| format!("{} any/{}\n", &path[1..], self.name)).collect();
            files::write(&kept, &Content::plain(lines))?;
        }
        Ok(Content::read(&kept)?.bytes)
    }

    /// How like its name is to one of the stems, the best first, if at all. `sources` have a package of that very name.
    fn likeness(&self, stems: &[String], sources: &BTreeSet<&str>, kind: Sought) -> Option<(usize, bool, bool, usize)> {
        let is_for_building = ["-dev", "-headers"].iter().any(|ending| self.name.ends_with(ending));
        let suits = match kind {
            Sought::PythonModule => self.name.starts_with("python3-"),
            _ => is_for_building != (kind == Sought::Program),
        };
        let rank = |sought: &String| {
            let is_its_start = self.stem.len() >= SHORTEST_START && sought.starts_with(self.stem);
            let is_related = suits && sought.len() > 2 && (self.stem.contains(sought) || is_its_start);
            let is_sibling = suits
                && ([self.source_stem, self.home_stem].contains(&sought.as_str()) || sources.contains(self.source));
            [self.stem == sought, is_sibling, is_related].iter().position(|holds| *holds)
        };
        let (rank, is_partial) = stems.iter().filter_map(|sought| Some((rank(sought)?, *sought != stems[0]))).min()?;
        Some((rank, is_partial, !suits, self.name.len()))
    }
}

impl Catalogue {
    pub fn of(apt: &Apt) -> Result<Self> {
        let kept = apt.path(DIGEST);
        if !kept.exists() {
            let mut lines = String::new();
            for list in apt.lists("_Packages")? {
                lines.extend(String::from_utf8_lossy(&Content::read(&list)?.bytes).split("\n\n").filter_map(line_for));
            }
            files::write(&kept, &Content::plain(lines))?;
        }
        Ok(Self(String::from_utf8(Content::read(&kept)?.bytes)?))
    }

    /// The packages whose lines hold any of the words.
    fn holding(&self, words: &[&str]) -> Result<Vec<Listed<'_>>> {
        let words: Vec<String> = words.iter().map(|word| regex::escape(word)).collect();
        let pattern = Regex::new(&format!("(?:{}).*", words.join("|")))?;
        let line = |rest: regex::Match<'_>| {
            let start = self.0[..rest.start()].rfind('\n').map_or(0, |end| end + 1);
            Listed::of_line(&self.0[start..rest.end()])
        };
        Ok(pattern.find_iter(&self.0).filter_map(line).collect())
    }

    pub fn get(&self, name: &str) -> Result<Option<Listed<'_>>> {
        Ok(self.holding(&[name])?.into_iter().find(|package| package.name == name))
    }

    /// The packages that have one of the names, or whose source or homepage has, the closest first.
    pub fn namesakes(&self, names: &[&str]) -> Result<Vec<Listed<'_>>> {
        let stems: Vec<String> = names.iter().map(|name| stem(name)).filter(|stem| !stem.is_empty()).collect();
        if stems.is_empty() {
            return Ok(Vec::new());
        }
        let words: Vec<String> = stems.iter().map(|stem| format!(" {stem}")).collect();
        let mut found = self.holding(&Vec::from_iter(words.iter().map(String::as_str)))?;
        found.retain(|package| {
            let is_alike = |stem: &String| [package.stem, package.source_stem, package.home_stem].contains(&&**stem);
            stems.iter().any(is_alike) && !package.name.ends_with("-dbg")
        });
        found.sort_by_key(|package| !names.contains(&package.source));
        found.truncate(NAMESAKES);
        Ok(found)
    }

    /// The packages of other sources than `project` that may have a file of that name, the likeliest first.
    pub fn alike(&self, kind: Sought, name: &str, project: &str) -> Result<Vec<Listed<'_>>> {
        let without_ending = text::base_name(name).split('.').next();
        // `nlohmann/json.hpp` has many namesakes, but only one for its whole path.
        let stems = [name.split('.').next(), name.split('/').next().filter(|_| name.contains('/')), without_ending];
        let stems: Vec<String> = stems.into_iter().flatten().map(stem).collect();
        let starts: Vec<&str> = stems.iter().map(|stem| stem.get(..SHORTEST_START).unwrap_or(stem)).collect();
        let namesakes = self.holding(&starts)?.into_iter().filter(|package| stems.iter().any(|it| it == package.stem));
        let sources: BTreeSet<&str> = namesakes.map(|package| package.source).collect();
        let candidates = self.holding(&[starts, Vec::from_iter(sources.clone())].concat())?;
        let others = candidates.into_iter().filter(|package| package.source != project);
        let mut alike: Vec<_> =
            others.filter_map(|package| Some((package.likeness(&stems, &sources, kind)?, package))).collect();
        alike.sort_by_key(|(likeness, _)| *likeness);
        Ok(alike.into_iter().map(|(_, package)| package).collect())
    }
}
