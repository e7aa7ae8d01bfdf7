//! Keeps a private copy's programs, and its files for CMake and pkg-config, from taking the place of the distribution's.

use std::collections::BTreeSet;
use std::path::Path;

use super::copies::Copies;
use super::misplaced;
use crate::cmake::fileapi::Configured;
use crate::installed::Installed;
use crate::text;

/// A copy's CMake package, which one of the project's own has to be shown the way to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signpost {
    /// The project's own file.
    pub config: String,
    pub package: String,
    pub directory: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    /// The files and directories that get no link in the system's directories.
    paths: BTreeSet<String>,
    pub signposts: BTreeSet<Signpost>,
    /// The programs that are left out.
    pub programs: BTreeSet<String>,
}

/// The CMake package that a file of this name is the start of.
pub fn package_in(file: &str) -> Option<&str> {
    file.strip_suffix("Config.cmake").or(file.strip_suffix("-config.cmake")).filter(|name| !name.is_empty())
}

/// The words in those of the installed files that are wanted.
fn words_in(configured: &Configured, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let sources = configured.origins.iter().chain(&configured.exports).filter(|(path, _)| is_wanted(path));
    misplaced::words_of(sources.map(|(_, source)| source))
}

fn signposts(config: &str, theirs: &[&Installed], configured: &Configured) -> Vec<Signpost> {
    let words = words_in(configured, |path| text::parent(path) == text::parent(config));
    let signpost = |file: &&Installed| {
        let (name, directory) = (package_in(text::base_name(&file.path))?, text::parent(&file.path));
        // The variable has the letter case of the search, and the file may not.
        let package = words.get(name).or_else(|| words.iter().find(|word| word.eq_ignore_ascii_case(name)))?;
        (text::is_plain(package, "_+-") && text::is_plain(directory, "_.+-/")).then(|| Signpost {
            config: config.to_owned(),
            package: package.clone(),
            directory: directory.to_owned(),
        })
    };
    theirs.iter().filter_map(signpost).collect()
}

/// The programs of copies that no CMake export holds, and that no source of the project's own could run.
fn idle_programs(copies: &Copies, theirs: &[&Installed], configured: &Configured, tree: &Path) -> BTreeSet<String> {
    let mut idle: BTreeSet<String> =
        theirs.iter().map(|file| &file.path).filter(|path| text::parent(path) == "/usr/bin").cloned().collect();
    if idle.is_empty() {
        return idle;
    }
    let is_own =
        |source: &Path| source.strip_prefix(tree).is_ok_and(|path| copies.around(&path.to_string_lossy()).is_none());
    let own = misplaced::sources(tree).filter(|(source, _)| is_own(source)).map(|(_, written)| written);
    for written in own.chain(configured.exports.iter().filter_map(|(_, export)| text::read_unless_link(export))) {
        idle.retain(|path| !written.contains(text::base_name(path)));
    }
    idle
}

impl Hidden {
    pub fn holds(&self, path: &str) -> bool {
        self.paths.iter().any(|hidden| text::beyond(path, hidden).is_some())
    }

    pub fn among(copies: &Copies, configured: &Configured, tree: &Path) -> Self {
        let (mut theirs, own) = copies.theirs_and_own(configured);
        let programs = idle_programs(copies, &theirs, configured, tree);
        theirs.retain(|file| misplaced::is_description(file));
        if theirs.is_empty() {
            return Self { programs, ..Self::default() };
        }
        // One pkg-config module cannot tell where another lies.
        let required = words_in(configured, |path| path.ends_with(".pc") && own.iter().any(|file| file.path == path));
        let is_required =
            |path: &str| text::base_name(path).strip_suffix(".pc").is_some_and(|name| required.contains(name));
        let is_config = |file: &&&Installed| package_in(text::base_name(&file.path)).is_some();
        let configs = own.iter().filter(is_config);
        let is_theirs_alone = |directory: &&str| configs.clone().all(|own| text::below(&own.path, directory).is_none());
        let directories = theirs.iter().filter(is_config).map(|file| text::parent(&file.path)).filter(is_theirs_alone);
        let files = theirs.iter().map(|file| file.path.as_str()).filter(|path| !is_required(path));
        Self {
            paths: files.chain(directories.filter(|path| path.contains("/cmake/"))).map(str::to_owned).collect(),
            signposts: configs.flat_map(|config| signposts(&config.path, &theirs, configured)).collect(),
            programs,
        }
    }
}
