//! Finds the installed files that no variable or patch has brought to their place, and that the packaging moves.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::cmake::fileapi::Configured;
use crate::installed::{Installed, Kind};
use crate::text::{self, pattern};

/// Directories that the system does not read, or keeps for links or for the administrator, each with the directory
/// that it is moved into. The first match decides.
const HOMES: [(&str, &str); 15] = [
    ("/bin", "/usr"),
    ("/lib", "/usr"),
    ("/sbin", "/usr"),
    ("/etc/systemd/system", "/usr/lib/systemd"),
    ("/etc/udev/rules.d", "/usr/lib/udev"),
    ("/usr/etc/OpenCL", "/etc"),
    ("/usr/etc/ld.so.conf.d", "/etc"),
    ("/usr/etc/modprobe.d", "/etc"),
    ("/usr/etc/profile.d", "/etc"),
    ("/usr/etc/systemd/system", "/usr/lib/systemd"),
    ("/usr/etc/udev/rules.d", "/usr/lib/udev"),
    ("/usr/etc/vulkan", "/usr/share"),
    ("/usr/etc/xdg", "/etc"),
    ("/usr/info", "/usr/share"),
    ("/usr/man", "/usr/share"),
];

/// What the Filesystem Hierarchy Standard has in `/usr`, and what [`HOMES`] sees to.
const IN_USR: [&str; 14] = [
    "bin", "etc", "games", "include", "info", "lib", "lib32", "lib64", "libexec", "local", "man", "sbin", "share",
    "src",
];

static SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.([ch](pp|xx)?|cc|cuh?|hip|in|py|sh)$"));
static DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^/usr/(?i:docs?|examples?|samples?|(readme|licen[cs]e|copying|notice|change|authors|news)[\w.-]*)(/|$)")
});
/// A pkg-config file beside pkg-config's directory, or in one that is only meant to be that.
static UNSEEN_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^/usr/(pkgconfig|share|lib(64|/[\w-]+-linux-\w+)?|([\w./+-]+/)?pkg[-_]config)/[\w.+-]+\.pc$")
});

pub fn is_description(file: &Installed) -> bool {
    file.path.ends_with(".pc") || file.path.ends_with(".cmake")
}

/// The words in files for build systems, among which are the names of the packages that they speak of.
pub fn words_of<'a>(sources: impl Iterator<Item = &'a PathBuf>) -> BTreeSet<String> {
    let written: String = sources.filter_map(|source| text::read_unless_link(source)).collect();
    written.split(|c: char| !c.is_alphanumeric() && !"_+-".contains(c)).map(str::to_owned).collect()
}

pub fn is_for_building(file: &Installed) -> bool {
    text::beyond(&file.path, "/usr/include").is_some() || is_description(file)
}

/// The libraries that lie in another CPU's or no CPU's directory, unless a file for build systems would still name it.
pub fn libraries(configured: &Configured, libdir: &str) -> BTreeSet<String> {
    let names_libdir = |file: &Installed| {
        let source = configured.origins.iter().find(|(path, _)| *path == file.path);
        let written = source.and_then(|(_, source)| text::read_unless_link(source));
        written.is_some_and(|written| written.contains(libdir.trim_start_matches("/usr")))
    };
    let is_described = configured.installed.iter().any(|file| is_description(file) && !names_libdir(file));
    let is_stray = |path: &&String| {
        let directory = text::parent(path);
        !is_described && path.contains(".so") && directory != libdir && ["/usr/lib", "/usr/lib64"].contains(&directory)
    };
    configured.installed.iter().map(|file| &file.path).filter(is_stray).cloned().collect()
}

/// The sources and scripts of a tree, each with its text.
pub fn sources(tree: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let files = WalkDir::new(tree).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let sources = files.filter(|file| SOURCE.is_match(&file.file_name().to_string_lossy())).map(DirEntry::into_path);
    sources.filter_map(|source| text::read_unless_link(&source).map(|written| (source, written)))
}

/// Whether a program of the project may make a path to that name from the prefix, or a public header climbs up to it.
fn is_spelt_in(tree: &Path, name: &str) -> bool {
    let path = pattern(&format!(
        r#"(?m)^[^#\n"]*("[^"\n]*"[^"\n]*)*"[^"\n]*/{}[/"]|^\s*#\s*define.*/{0}[/"]"#,
        regex::escape(name)
    ));
    let upwards = pattern(&format!(r#"(?m)^\s*#\s*include\s*"(\.\./)+{}/"#, regex::escape(name)));
    sources(tree).any(|(source, written)| {
        let is_public = source.strip_prefix(tree).is_ok_and(|own| own.iter().any(|part| part == "include"));
        path.is_match(&written) || (is_public && upwards.is_match(&written))
    })
}

/// What lies in `/usr` under a name that no system has there, each with its home.
fn beside_the_standard(installed: &[Installed], project: &str, tree: &Path) -> BTreeMap<String, String> {
    let mut by_name = BTreeMap::<&str, Vec<&Installed>>::new();
    for file in installed {
        let name = text::below(&file.path, "/usr").and_then(|rest| rest.split('/').next());
        let name =
            name.filter(|name| !IN_USR.contains(name) && !name.contains("-linux-") && text::is_plain(name, "._+-"));
        name.into_iter().for_each(|name| by_name.entry(name).or_default().push(file));
    }
    // Run paths and CMake's exports count the steps up to the prefix.
    let is_data = |file: &&Installed| {
        let is_find_module = text::base_name(&file.path).starts_with("Find");
        matches!(file.kind, Kind::Other | Kind::Directory | Kind::Script { .. })
            && (is_find_module || !is_description(file))
    };
    let home = |(name, files): (&str, Vec<&Installed>)| {
        let path = format!("/usr/{name}");
        let home = match files[..] {
            [file] if file.path == path && file.kind == Kind::Program => "/usr/bin".to_owned(),
            _ if files.iter().all(is_data) => format!("/usr/share/{project}"),
            _ => return None,
        };
        (!is_spelt_in(tree, name)).then_some((path, home))
    };
    by_name.into_iter().filter_map(home).collect()
}

/// Other files and directories, each with the directory that it is moved into. Upstream may take its prefix for a
/// folder of its own, but what its programs could look for there has to stay.
pub fn trees(installed: &[Installed], project: &str, libdir: &str, tree: &Path) -> BTreeMap<String, String> {
    let home = |file: &Installed| {
        let known = HOMES.iter().find(|(top, _)| text::beyond(&file.path, top).is_some());
        let document = || Some(DOCUMENT.find(&file.path)?.as_str().trim_end_matches('/').to_owned());
        match known {
            Some((top, home)) => Some(((*top).to_owned(), (*home).to_owned())),
            None if UNSEEN_MODULE.is_match(&file.path) => Some((file.path.clone(), format!("{libdir}/pkgconfig"))),
            None => Some((document()?, format!("/usr/share/doc/{project}"))),
        }
    };
    beside_the_standard(installed, project, tree).into_iter().chain(installed.iter().filter_map(home)).collect()
}
