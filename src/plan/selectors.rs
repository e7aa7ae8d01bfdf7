//! Shortens a package's list of files to directories and wildcards that take nothing of another's.

use std::collections::{BTreeMap, BTreeSet};

use super::{PlannedFile, Role};
use crate::installed::Kind;
use crate::recipe::Recipe;
use crate::{python, text};

/// Fewer files than this read better spelt out.
const FAMILY_SIZE: usize = 4;

/// Directories in which a project may make one of its own; the library directory is one too.
const PARENTS: [&str; 9] = [
    "/etc",
    "/usr/include",
    "/usr/lib",
    "/usr/lib/cmake",
    "/usr/libexec",
    "/usr/share",
    "/usr/share/cmake",
    "/usr/share/doc",
    "/var/lib",
];
/// Names in those directories that belong to the system.
const SHARED: [&str; 18] = [
    "applications",
    "bash-completion",
    "cmake",
    "doc",
    "icons",
    "init.d",
    "ld.so.conf.d",
    "licenses",
    "locale",
    "man",
    "metainfo",
    "modprobe.d",
    "pixmaps",
    "pkgconfig",
    "python3",
    "systemd",
    "udev",
    "zsh",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    File(String),
    /// A directory with everything in it.
    Tree(String),
    /// The names in one directory that begin and end so. `prefix` includes the directory.
    Wildcard {
        prefix: String,
        suffix: String,
    },
}

impl Selector {
    pub fn selects(&self, path: &str) -> bool {
        match self {
            Self::File(own) | Self::Tree(own) => path == own || text::below(path, own).is_some(),
            Self::Wildcard { prefix, suffix } => path
                .strip_prefix(prefix)
                .and_then(|rest| rest.split('/').next())
                .is_some_and(|rest| rest.ends_with(suffix)),
        }
    }

    fn start(&self) -> &str {
        match self {
            Self::File(path) | Self::Tree(path) | Self::Wildcard { prefix: path, .. } => path,
        }
    }
}

/// Every installed path with its owner.
pub struct Index<'a> {
    recipe: &'a Recipe,
    owners: BTreeMap<&'a str, Option<&'a Role>>,
}

impl<'a> Index<'a> {
    pub fn new(recipe: &'a Recipe, owned: &'a BTreeMap<Role, Vec<PlannedFile>>, left_out: &'a [PlannedFile]) -> Self {
        let owned =
            owned.iter().flat_map(|(role, files)| files.iter().map(move |file| (file.path.as_str(), Some(role))));
        Self { recipe, owners: owned.chain(left_out.iter().map(|file| (file.path.as_str(), None))).collect() }
    }

    /// How many files the selector takes, if all of them are this package's.
    fn count_own(&self, selector: &Selector, role: &Role) -> Option<usize> {
        let near = self.owners.range(selector.start()..).take_while(|(path, _)| path.starts_with(selector.start()));
        near.filter(|(path, _)| selector.selects(path))
            .try_fold(0, |count, (_, owner)| (*owner == Some(role)).then_some(count + 1))
    }

    /// The project's own directories among `path` and those above it, outermost first.
    fn own_directories<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        let (libdir, site) = (self.recipe.layout.libdir.clone(), self.recipe.layout.site);
        let is_own = move |directory: &str| {
            let parent = text::parent(directory);
            let may_hold = PARENTS.contains(&parent)
                || parent == site
                || parent == libdir
                || parent.strip_suffix("/cmake") == Some(&libdir);
            may_hold && directory != libdir && !SHARED.contains(&text::base_name(directory))
        };
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.map(|end| &path[..end]).skip_while(move |directory| !is_own(directory))
    }

    /// The wildcards that would take a file and its like, with the least number of files worth one.
    fn wildcards(&self, file: &PlannedFile) -> Vec<(Selector, usize)> {
        let (directory, name) = (text::parent(&file.path), text::base_name(&file.path));
        let wildcard = |prefix: &str, suffix: &str| Selector::Wildcard {
            prefix: format!("{directory}/{prefix}"),
            suffix: suffix.to_owned(),
        };
        match &file.kind {
            // The rest of the name tells Python's version and the CPU.
            Kind::Plugin if python::is_module(&file.path) => {
                Vec::from_iter(name.split_once('.').map(|(module, _)| (wildcard(&format!("{module}."), "so"), 1)))
            }
            // A wildcard would miss the byte code that rpm adds.
            _ if python::is_module(&file.path) => Vec::new(),
            // The soname stays spelt out, so that a new one fails the build instead of slipping through.
            Kind::Library { soname } if name == soname => Vec::new(),
            Kind::Library { soname } => vec![(wildcard(&format!("{soname}."), ""), 1)],
            // Which variants there are depends on the CPU.
            Kind::Plugin => {
                let patterns = self.recipe.profile.plugins.iter().flat_map(|plugins| &plugins.core);
                patterns
                    .filter_map(|pattern| pattern.split_once('*'))
                    .map(|(prefix, suffix)| (wildcard(prefix, suffix), 1))
                    .collect()
            }
            _ => {
                let stem = &name[..name.find(['-', '_', '.']).unwrap_or(name.len())];
                let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
                if stem.is_empty() { Vec::new() } else { vec![(wildcard(stem, extension), FAMILY_SIZE)] }
            }
        }
    }

    /// The selectors for a package's files, and the directories that it must own beside them.
    pub fn select(&self, role: &Role, files: &[PlannedFile]) -> (Vec<Selector>, Vec<String>) {
        let layout = &self.recipe.layout;
        // Other builds of the same packaging put other packages' files here.
        let open = [Some(layout.own_directory()), layout.plugins().map(|(_, directory)| directory)];
        let scripts = files.iter().filter(|file| matches!(file.kind, Kind::Script { .. }));
        let scripts_in_etc: Vec<&str> =
            scripts.map(|file| file.path.as_str()).filter(|path| path.starts_with("/etc/")).collect();
        let mut counts = BTreeMap::<Selector, Option<usize>>::new();
        let (mut selectors, mut directories) = (BTreeSet::new(), BTreeSet::new());
        for file in files {
            let is_tree = file.kind == Kind::Directory;
            let above: Vec<&str> =
                self.own_directories(if is_tree { &file.path } else { text::parent(&file.path) }).collect();
            let trees = above.iter().filter(|directory| !open.iter().flatten().any(|open| open == *directory));
            // RPM treats scripts apart from the configuration beside them.
            let trees =
                trees.filter(|directory| !scripts_in_etc.iter().any(|script| text::below(script, directory).is_some()));
            let candidates =
                trees.map(|directory| (Selector::Tree((*directory).to_owned()), 1)).chain(self.wildcards(file));
            let mut is_safe = |(selector, least): &(Selector, usize)| {
                selector.selects(&file.path)
                    && counts
                        .entry(selector.clone())
                        .or_insert_with(|| self.count_own(selector, role))
                        .is_some_and(|count| count >= *least)
            };
            let exact = if is_tree { Selector::Tree(file.path.clone()) } else { Selector::File(file.path.clone()) };
            let selector =
                candidates.into_iter().find(|candidate| is_safe(candidate)).map_or(exact, |(selector, _)| selector);
            directories.extend(
                above.iter().filter(|directory| !selector.selects(directory)).map(|directory| (*directory).to_owned()),
            );
            selectors.insert(selector);
        }
        // A file that stood alone may have been taken by a wildcard that others brought.
        let broad: Vec<Selector> =
            selectors.iter().filter(|selector| matches!(selector, Selector::Wildcard { .. })).cloned().collect();
        let is_covered = |selector: &Selector| {
            let path = selector.start();
            broad.iter().filter(|other| *other != selector).any(|other| match (selector, other) {
                (Selector::Wildcard { suffix, .. }, Selector::Wildcard { suffix: wider, .. }) => {
                    text::parent(path) == text::parent(other.start())
                        && path.starts_with(other.start())
                        && suffix.ends_with(wider)
                }
                _ => other.selects(path),
            })
        };
        let mut selectors: Vec<Selector> = selectors.iter().filter(|selector| !is_covered(selector)).cloned().collect();
        selectors.sort_by(|a, b| a.start().cmp(b.start()));
        directories.retain(|directory| !broad.iter().any(|selector| selector.selects(directory)));
        (selectors, directories.into_iter().collect())
    }
}
