//! Who holds the copyright of each file of a source tree, and under which licence.

mod expression;
mod notice;
mod unlisted;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use walkdir::WalkDir;

pub use expression::License;
pub use notice::{Holders, is_license_file};

use self::notice::Notice;
use crate::cmake::listing::LISTS;
use crate::files;
use crate::profile::Profile;
use crate::text::{self, ancestors};

const SHORTEST_TEXT: usize = 200;
const COMPILED: [&str; 13] = ["c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hh", "hpp", "hip", "cl", "comp", "inc"];

/// Files with one licence and one set of holders. A later group overrides an earlier one.
#[derive(Clone, Debug)]
pub struct Group {
    /// Whole directories; the top of the tree is the empty one.
    pub directories: Vec<String>,
    pub files: Vec<String>,
    pub license: License,
    pub holders: Holders,
}

#[derive(Clone, Debug)]
pub struct Licensing {
    /// The first is for the whole tree.
    pub groups: Vec<Group>,
    /// The whole tree is under terms that neither gpack nor the profile knows, and that may not be free.
    pub is_unreviewed: bool,
    /// The files that hold a licence's text, and that licence.
    pub license_files: BTreeMap<String, License>,
    /// Upstream's wording of a licence, where it has a file for it alone.
    texts: BTreeMap<String, String>,
    /// The licence of each file that can be compiled or is a licence, by the directory of its `CMakeLists.txt`.
    by_cmake_directory: BTreeMap<String, BTreeSet<License>>,
    license_file_homes: BTreeMap<String, String>,
}

fn read_notices(root: &Path) -> Result<BTreeMap<String, Notice>> {
    let mut names = Vec::new();
    for entry in WalkDir::new(root) {
        let entry = entry?;
        if entry.file_type().is_file() {
            names.push(files::relative(entry.path(), root)?);
        }
    }
    let has_usual_file = names.iter().any(|name| is_license_file(name));
    let read = |name: &str| {
        let path = root.join(name);
        if !has_usual_file && notice::may_be_license_file(name) {
            notice::read_as(&path, true)
        } else {
            notice::read(&path)
        }
    };
    names.into_par_iter().map(|name| Ok((name.clone(), read(&name)?))).collect()
}

fn is_compiled(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| COMPILED.contains(&extension))
}

/// The licence that most sources state themselves, or that the README or the `LICENSES` folder has too.
fn prevailing(notices: &BTreeMap<String, Notice>) -> Option<(License, Holders)> {
    let sources: Vec<&Notice> =
        notices.iter().filter(|(name, _)| is_compiled(name)).map(|(_, notice)| notice).collect();
    let mut stated = BTreeMap::<&License, Vec<&Holders>>::new();
    for notice in &sources {
        notice.license.iter().for_each(|license| stated.entry(license).or_default().push(&notice.holders));
    }
    let readme = notices.iter().find(|(name, _)| name.to_lowercase().starts_with("readme"));
    let in_readme = readme.and_then(|(_, notice)| notice.license.as_ref());
    let is_most = |count: usize| count * 2 > sources.len();
    // A file under `A OR B` speaks for A too.
    let support = |license: &License| {
        let has_it = |other: &License| license.terms().iter().all(|term| other.terms().contains(term));
        stated.iter().filter(|(other, _)| has_it(other)).map(|(_, claims)| claims.len()).sum::<usize>()
    };
    let (&license, claims) = stated.iter().max_by_key(|(license, claims)| (is_most(claims.len()), support(license)))?;
    let is_listed = license.terms().iter().all(|term| notices.contains_key(&format!("LICENSES/{term}.txt")));
    (is_most(support(license)) || in_readme == Some(license) || is_listed).then_some(())?;
    let mut holders = Holders::default();
    claims.iter().for_each(|claim| holders.merge(claim));
    Some((license.clone(), holders))
}

/// What the licence files of each directory say about everything below it.
fn directory_defaults(notices: &BTreeMap<String, Notice>) -> BTreeMap<String, (License, Holders)> {
    let mut defaults = BTreeMap::<String, (License, Holders)>::new();
    // In a folder of other projects' licences, each file speaks of something else.
    let speaks_for_directory = |name: &str| !text::base_name(text::parent(name)).to_lowercase().starts_with("licen");
    for (name, notice) in notices.iter().filter(|(name, notice)| notice.text.is_some() && speaks_for_directory(name)) {
        if let Some(license) = &notice.license {
            let (all, holders) = defaults.entry(text::parent(name).to_owned()).or_default();
            *all = all.and(license);
            holders.merge(&notice.holders);
        }
    }
    if !defaults.contains_key("") {
        defaults.extend(prevailing(notices).map(|found| (String::new(), found)));
    }
    defaults
}

/// The profile's licence. An unlisted one is that of the licence file at the top, unless `LICENSES/` has its text.
fn stated(profile: &Profile, notices: &mut BTreeMap<String, Notice>) -> Result<Option<License>> {
    let Some(stated) = &profile.license else { return Ok(None) };
    let license = License::parse(stated).with_context(|| {
        format!(
            "the profile's `license`, {stated}, is not an SPDX expression; write {} for upstream's own terms",
            unlisted::identifier("name")
        )
    })?;
    for term in license.unlisted_terms() {
        let has_text = |notice: &Notice| notice.text.is_some() && notice.license == Some(License::single(term));
        ensure!(
            notices.values().any(has_text) || unlisted::name_top(notices, term),
            "the profile's `license` has {term}, and the source has no licence file for it; add LICENSES/{term}.txt with a patch"
        );
    }
    Ok(Some(license))
}

impl Licensing {
    pub fn scan(root: &Path, profile: &Profile, project: &str) -> Result<Self> {
        let mut notices = read_notices(root)?;
        unlisted::name_below_top(&mut notices);
        let stated = stated(profile, &mut notices)?;
        let mut defaults = directory_defaults(&notices);
        if stated.is_none()
            && !defaults.contains_key("")
            && unlisted::name_top(&mut notices, &unlisted::identifier(project))
        {
            defaults = directory_defaults(&notices);
        }
        if let Some(license) = stated {
            defaults.entry(String::new()).or_default().0 = license;
        }
        let (license, holders) = defaults.get_mut("").context(
            "upstream's licence is unknown: the top of its tree has no file with a licence's terms; give `license` in a profile, as an SPDX expression",
        )?;
        let is_unreviewed = profile.license.is_none() && license.unlisted_terms().next().is_some();
        if let Some(stated) = &profile.copyright {
            *holders = Holders::default();
            stated.lines().for_each(|line| holders.add(line));
        }
        let whole = |(directory, (license, holders)): (&String, &(License, Holders))| Group {
            directories: vec![directory.clone()],
            files: Vec::new(),
            license: license.clone(),
            holders: holders.clone(),
        };
        let mut licensing = Self {
            groups: defaults.iter().map(whole).collect(),
            is_unreviewed,
            license_files: BTreeMap::new(),
            texts: BTreeMap::new(),
            by_cmake_directory: BTreeMap::new(),
            license_file_homes: BTreeMap::new(),
        };
        let mut sizes = BTreeMap::<&str, usize>::new();
        let mut exceptions = BTreeMap::<(License, Vec<String>), (Holders, Vec<&str>)>::new();
        for (name, notice) in &notices {
            ancestors(name).for_each(|directory| *sizes.entry(directory).or_default() += 1);
            let Some((inherited, inherited_holders)) = ancestors(name).find_map(|directory| defaults.get(directory))
            else {
                continue;
            };
            let is_covered = notice.text.is_some() && defaults.contains_key(text::parent(name));
            let license = notice.license.as_ref().filter(|_| !is_covered).unwrap_or(inherited);
            licensing.note_use(name, notice, license, &notices);
            if license != inherited || !(is_covered || inherited_holders.includes(&notice.holders)) {
                let mut holders = notice.holders.clone();
                if notice.is_partial {
                    holders.merge(inherited_holders);
                }
                let (all, names) = exceptions.entry((license.clone(), holders.names())).or_default();
                all.merge(&holders);
                names.push(name);
            }
        }
        let mut groups: Vec<Group> = exceptions
            .into_iter()
            .map(|((license, _), (holders, names))| compact(license, holders, &names, &sizes))
            .collect();
        groups.sort_by_key(|group| group.directories.iter().chain(&group.files).min().cloned());
        licensing.groups.extend(groups);
        Ok(licensing)
    }

    fn note_use(&mut self, name: &str, notice: &Notice, license: &License, notices: &BTreeMap<String, Notice>) {
        let home = ancestors(name).find(|directory| notices.contains_key(&text::resolve_in_tree(directory, LISTS)));
        let home = home.unwrap_or_default().to_owned();
        if let (Some(text), Some(own)) = (&notice.text, &notice.license) {
            self.license_files.insert(name.to_owned(), own.clone());
            self.license_file_homes.insert(name.to_owned(), home);
            if let [only] = &own.terms()[..] {
                // The top directory's wording is the project's own.
                if !name.contains('/') || !self.texts.contains_key(*only) {
                    self.texts.insert((*only).to_owned(), notice::without_heading(text));
                }
            }
        } else if is_compiled(name) {
            self.by_cmake_directory.entry(home).or_default().insert(license.clone());
        }
    }

    /// The licence of the binaries, given the source directories that are part of the build.
    pub fn of_binaries(&self, built: &[String]) -> License {
        let compiled = built.iter().filter_map(|directory| self.by_cmake_directory.get(directory)).flatten();
        compiled.fold(self.groups[0].license.clone(), |all, license| all.and(license))
    }

    /// The licence files that go with the binaries.
    pub fn files_for_binaries(&self, built: &[String]) -> Vec<&str> {
        let applies = |(name, home): &(&String, &String)| {
            let directory = text::parent(name);
            let is_collection = text::parent(directory).is_empty() && directory.to_lowercase().starts_with("licen");
            directory.is_empty() || is_collection || (directory == *home && built.contains(home))
        };
        self.license_file_homes.iter().filter(applies).map(|(name, _)| name.as_str()).collect()
    }

    /// The text of one licence or exception.
    pub fn text(&self, id: &str) -> String {
        let bare = id.trim_end_matches('+');
        let standard = || {
            spdx::license_id(bare).map(spdx::LicenseId::text).or(spdx::exception_id(bare).map(spdx::ExceptionId::text))
        };
        // A much longer file holds other licences too, and one of a few lines only names this one.
        let is_it =
            |own: &&String| standard().is_none_or(|standard| (SHORTEST_TEXT..standard.len() * 2).contains(&own.len()));
        let own = self.texts.get(id).filter(is_it);
        let text = own.cloned().or_else(|| standard().map(notice::without_heading));
        text.unwrap_or_else(|| "The source names this license, and does not have its text.".to_owned())
    }

    /// What a person has to read, since gpack cannot tell what it allows.
    pub fn doubts(&self) -> Vec<String> {
        let own: Vec<&str> = self.groups[0].license.unlisted_terms().collect();
        let others =
            self.groups.iter().flat_map(|group| group.license.unlisted_terms()).filter(|term| !own.contains(term));
        let others = text::list(others.collect::<BTreeSet<_>>());
        let whole = format!(
            "upstream's licence is none that gpack knows, so Debian packages are marked non-free; if it is free, give `license: {}` in a profile",
            self.groups[0].license
        );
        [
            (
                self.groups[0].holders.is_empty(),
                "upstream's licence names no copyright holder; give `copyright` in a profile".to_owned(),
            ),
            (self.is_unreviewed, whole),
            (
                !others.is_empty(),
                format!("some files are under licences that gpack does not know; read them before an upload: {others}"),
            ),
        ]
        .into_iter()
        .filter_map(|(holds, doubt)| holds.then_some(doubt))
        .collect()
    }
}

/// Names a directory instead of its files where all of them are in the group.
fn compact(license: License, holders: Holders, names: &[&str], sizes: &BTreeMap<&str, usize>) -> Group {
    let mut counts = BTreeMap::<&str, usize>::new();
    names.iter().flat_map(|name| ancestors(name)).for_each(|directory| *counts.entry(directory).or_default() += 1);
    let (mut directories, mut files) = (BTreeSet::new(), Vec::new());
    for name in names {
        match ancestors(name)
            .filter(|directory| !directory.is_empty() && counts[directory] > 1 && counts[directory] == sizes[directory])
            .last()
        {
            Some(directory) => drop(directories.insert(directory.to_owned())),
            None => files.push((*name).to_owned()),
        }
    }
    Group { directories: directories.into_iter().collect(), files, license, holders }
}
