//! Asks a configured build what it will install and how it compiles, through CMake's File API.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::installing;
use super::listing::is_example;
use super::reply::{CodeModel, CompileGroup, Directory, Index, Installer, Reply, Target};
use super::trace::Call;
use crate::files::{self, Content};
use crate::installed::{self, Installed, Kind};
use crate::text;

const API: &str = ".cmake/api/v1";
pub const QUERY: &str = ".cmake/api/v1/query/codemodel-v2";

/// What a configured build says about itself.
#[derive(Debug, Default)]
pub struct Configured {
    pub installed: Vec<Installed>,
    /// The files and directories that are installed as they are, each with where it lies while the build is there.
    pub origins: Vec<(String, PathBuf)>,
    /// The same for the files that `install(EXPORT)` has written.
    pub exports: Vec<(String, PathBuf)>,
    pub compilations: Vec<Compilation>,
    /// What the rules of each source directory install.
    pub installed_by: BTreeMap<String, Vec<Installed>>,
    /// The source directories that are part of the build, relative to the top.
    pub directories: Vec<String>,
    /// What the install script falls back on, which upstream may have set without the cache.
    pub prefix: String,
    pub has_tests: bool,
    /// Whether any installed file gets a run path.
    pub has_run_paths: bool,
    /// The directories in those that CMake sets while installing.
    pub run_paths: BTreeSet<String>,
    /// Whether one is given as a linker's flag, which CMake leaves as it is when installing.
    pub has_run_path_flags: bool,
    /// The targets of the shared libraries that installed files link, and that are not installed themselves.
    pub uninstalled_libraries: BTreeSet<String>,
    /// Whether any target is one, installed or not.
    pub has_shared_libraries: bool,
    /// The programs, by the names of their targets.
    programs: BTreeMap<String, Program>,
}

#[derive(Debug)]
struct Program {
    /// From the top of the build.
    path: String,
    needs_gpu: bool,
}

/// How one installed file is made.
#[derive(Debug)]
pub struct Compilation {
    pub path: String,
    /// That path and the links to it.
    pub names: Vec<String>,
    pub target: String,
    /// The subdirectory of the build that installs it, and the one in which it is linked.
    pub installed_from: String,
    pub linked_in: String,
    /// The flags of all its sources.
    pub flags: BTreeSet<String>,
    /// The flags of any of its sources, those of the static libraries in it included.
    pub occasional_flags: BTreeSet<String>,
    /// The static libraries in it.
    pub archives: Vec<Archive>,
    pub defines: Vec<String>,
    /// What is compiled for it and for those libraries, from the top CMake file's directory.
    pub sources: BTreeSet<String>,
    /// Whether another installed file links it, and whether a CMake export offers it to other projects.
    pub is_linked: bool,
    pub is_exported: bool,
    /// Whether all its own sources lie among the examples.
    pub is_from_examples: bool,
    pub needs_gpu: bool,
}

#[derive(Clone, Debug)]
pub struct Archive {
    pub target: String,
    /// Where it is made, from the top of the build.
    pub path: String,
    /// The directory of the source that defines it.
    pub directory: String,
    /// The flags of all its sources.
    pub flags: BTreeSet<String>,
}

pub static RUN_PATH_FLAG: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r#" ?-Wl,--?rpath[,=](\\"[^"]*"|[^\s";>)])+"#));

/// Makes the next configure of `build` answer.
pub fn ask(build: &Path) -> Result<()> {
    files::write(&build.join(QUERY), &Content::default())
}

impl Configured {
    /// Each file of the `origins` that are wanted, with where it lies.
    pub fn copied_files(&self, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = (String, PathBuf)> {
        self.origins.iter().filter(move |(path, _)| is_wanted(path)).flat_map(|(path, source)| {
            walkdir::WalkDir::new(source).follow_root_links(false).into_iter().flatten().map(move |entry| {
                let below = entry.path().strip_prefix(source).unwrap_or(Path::new(""));
                (text::resolve(path, &below.to_string_lossy()), entry.into_path())
            })
        })
    }

    pub fn exports_programs(&self) -> bool {
        self.compilations.iter().any(|made| made.is_exported && self.programs.contains_key(&made.target))
    }

    /// Each test's name, with the project's programs that it runs.
    fn tests<'a>(&'a self, calls: &'a [Call]) -> impl Iterator<Item = (&'a str, Vec<&'a Program>)> {
        calls.iter().filter(|call| call.name == "add_test").filter_map(|call| {
            let name = call.after("NAME").or(call.arguments.first().map(String::as_str))?;
            let command = call.arguments.iter().skip(if call.after("NAME").is_some() { 2 } else { 1 });
            let targets =
                command.map(|word| text::base_name(word).trim_start_matches("$<TARGET_FILE:").trim_end_matches('>'));
            Some((name, targets.filter_map(|target| self.programs.get(target)).collect()))
        })
    }

    /// The tests that run a program for a GPU, or that say by their names that they need one.
    pub fn gpu_tests(&self, calls: &[Call]) -> BTreeSet<String> {
        let says_so =
            |name: &str| name.to_lowercase().split(['_', '-', '.']).any(|word| ["gpu", "cuda", "hip"].contains(&word));
        let tests = self
            .tests(calls)
            .filter(|(name, programs)| says_so(name) || programs.iter().any(|program| program.needs_gpu));
        tests.map(|(name, _)| name.to_owned()).collect()
    }

    /// The tests that run a program which none of the build's `commands` makes.
    pub fn unbuilt_tests(&self, calls: &[Call], commands: &str) -> BTreeSet<String> {
        let made: BTreeSet<&str> = commands.split(" -o ").filter_map(|rest| rest.split_whitespace().next()).collect();
        let is_unbuilt = |program: &&Program| {
            // A program with a version is linked under a longer name.
            let next = made.range(program.path.as_str()..).next();
            !commands.is_empty()
                && !program.path.contains(' ')
                && next.is_none_or(|file| !file.starts_with(&program.path))
        };
        self.tests(calls)
            .filter(|(_, programs)| programs.iter().any(is_unbuilt))
            .map(|(name, _)| name.to_owned())
            .collect()
    }
}

/// `outside` gives this machine's path for one that CMake saw.
pub fn read(build: &Path, prefix: &str, outside: &dyn Fn(&str) -> PathBuf) -> Result<Configured> {
    let reply = Reply(build.join(API).join("reply"));
    let newest = files::names(&reply.0)?.into_iter().rfind(|name| name.starts_with("index-"));
    let index: Index = reply.read(&newest.context("CMake left no File API reply")?)?;
    let object = |kind: &str| {
        let found = index.objects.iter().find(|object| object.kind == kind);
        found.map(|object| object.json_file.as_str()).with_context(|| format!("CMake's reply has no {kind}"))
    };
    let model: CodeModel = reply.read(object("codemodel")?)?;
    let configuration = model.configurations.first().context("CMake's reply has no configuration")?;
    let mut targets = BTreeMap::new();
    for reference in &configuration.targets {
        let target: Target = reply.read(&reference.json_file)?;
        targets.insert(target.id.clone(), target);
    }
    let mut configured = Configured {
        programs: targets
            .values()
            .filter_map(|target| {
                let path = target.artifacts.first().filter(|_| target.kind == "EXECUTABLE")?.path.clone();
                Some((target.name.clone(), Program { path, needs_gpu: target.needs_gpu() }))
            })
            .collect(),
        has_tests: build.join("CTestTestfile.cmake").exists(),
        ..Configured::default()
    };
    let directories = configuration.directories.iter().map(|reference| reply.read(&reference.json_file));
    let directories: Vec<Directory> = directories.collect::<Result<_>>()?;
    let scripts = installing::scripts(build, &model.paths.build);
    let stated =
        scripts.get("").and_then(|script| script.split("set(CMAKE_INSTALL_PREFIX \"").nth(1)?.split('"').next());
    configured.prefix = text::resolve("", stated.unwrap_or(prefix));
    let lists = scripts.values().flat_map(|script| script.split("NEW_RPATH \"").skip(1));
    let entries = lists.filter_map(|rest| rest.split('"').next()).flat_map(|list| list.split(':'));
    configured.run_paths = entries.filter(|entry| !entry.is_empty()).map(|entry| entry.replace('\\', "")).collect();
    let installers = || {
        directories
            .iter()
            .filter(|directory| scripts.contains_key(&text::resolve_in_tree("", &directory.paths.build)))
            .flat_map(|directory| directory.installers.iter().map(move |installer| (directory, installer)))
    };
    let exported: BTreeSet<&String> =
        installers().flat_map(|(_, installer)| &installer.export_targets).map(|target| &target.id).collect();
    let mut links = installers()
        .filter_map(|(_, installer)| targets.get(&installer.target_id))
        .flat_map(|target| &target.link.command_fragments);
    let linked: BTreeSet<&str> = links.clone().map(|linked| text::base_name(&linked.fragment)).collect();
    let named = installers().flat_map(|(_, installer)| installer.named(prefix));
    let delivered: BTreeSet<&str> = named.map(|(from, _)| text::base_name(from)).collect();
    let is_lacking = |target: &&Target| {
        let file = target.artifacts.first().map_or("", |artifact| text::base_name(&artifact.path));
        let is_it = |name: &&str| name.starts_with(file);
        target.kind == "SHARED_LIBRARY" && linked.iter().any(is_it) && !delivered.iter().any(is_it)
    };
    // A script, or the copy of a directory of the build, may install them unseen.
    let is_opaque = |(_, installer): (_, &Installer)| match installer.kind.as_str() {
        "directory" => installer
            .named(prefix)
            .iter()
            .any(|(from, _)| text::beyond(&text::resolve(&model.paths.source, from), &model.paths.build).is_some()),
        kind => ["code", "script"].contains(&kind),
    };
    if !installers().any(is_opaque) {
        configured.uninstalled_libraries =
            targets.values().filter(is_lacking).map(|target| target.name.clone()).collect();
    }
    configured.has_shared_libraries = targets.values().any(|target| target.kind == "SHARED_LIBRARY");
    // A target can be linked with its final run path at once.
    configured.has_run_paths =
        !configured.run_paths.is_empty() || links.clone().any(|linked| linked.fragment.starts_with("-Wl,-rpath,/usr"));
    configured.has_run_path_flags =
        links.any(|linked| linked.role == "flags" && RUN_PATH_FLAG.is_match(&linked.fragment));
    let on_disk = |from: &str| outside(&text::resolve(&model.paths.source, from));
    let mut trees = Vec::new();
    for (directory, installer) in installers().filter(|(_, installer)| !installer.is_exclude_from_all) {
        let target = targets.get(&installer.target_id);
        let earlier_trees = trees.len();
        let installed = predict(installer, target, prefix, &on_disk, &mut trees);
        let whole =
            trees[earlier_trees..].iter().map(|(path, _)| Installed { path: path.clone(), kind: Kind::Directory });
        let by_directory = configured.installed_by.entry(directory.paths.source.clone()).or_default();
        by_directory.extend(installed.iter().cloned().chain(whole));
        let copied = installer
            .named(prefix)
            .into_iter()
            .filter(|_| ["file", "fileSet", "directory"].contains(&installer.kind.as_str()));
        configured.origins.extend(copied.map(|(from, path)| (path, on_disk(from))));
        let written = installer.named(prefix).into_iter().filter(|_| installer.kind == "export");
        configured
            .exports
            .extend(written.map(|(from, path)| (path, outside(&text::resolve(&model.paths.build, from)))));
        if let (Some(target), Some(first)) = (target, installed.first().filter(|first| first.kind != Kind::LinkerName))
        {
            configured.compilations.push(Compilation {
                is_linked: linked.contains(text::base_name(&first.path)),
                names: installed.iter().map(|file| file.path.clone()).collect(),
                is_exported: exported.contains(&target.id),
                ..compilation(&first.path, &directory.paths.build, target, &targets)
            });
        }
        let exports_binaries = installer
            .export_targets
            .iter()
            .filter_map(|id| targets.get(&id.id))
            .any(|target| !target.artifacts.is_empty());
        let build_type =
            Some(configuration.name.to_lowercase()).filter(|name| !name.is_empty()).unwrap_or("noconfig".to_owned());
        let of_build_type = |export: &Installed| {
            Some(Installed {
                path: format!("{}-{build_type}.cmake", export.path.strip_suffix(".cmake")?),
                kind: Kind::Other,
            })
        };
        configured.installed.extend(installed.first().filter(|_| exports_binaries).and_then(of_build_type));
        configured.installed.extend(installed);
    }
    configured.directories = directories.into_iter().map(|directory| directory.paths.source).collect();
    configured.installed.sort();
    let members: Vec<Installed> = trees
        .into_iter()
        .flat_map(|(path, source)| installing::members(path, &source, &configured.installed))
        .collect();
    configured.installed.extend(members);
    configured.installed.sort();
    configured.installed.dedup_by(|a, b| a.path == b.path);
    Ok(configured)
}

/// The files of one rule. Its directories go to `trees`, each with its source.
fn predict(
    installer: &Installer,
    target: Option<&Target>,
    prefix: &str,
    on_disk: &dyn Fn(&str) -> PathBuf,
    trees: &mut Vec<(String, PathBuf)>,
) -> Vec<Installed> {
    let named = installer.named(prefix);
    let kind = match (installer.kind.as_str(), target.map(|target| target.kind.as_str())) {
        ("directory", _) => Kind::Directory,
        ("target", _) if installer.target_install_namelink == "only" => Kind::LinkerName,
        ("target", Some("EXECUTABLE")) => Kind::Program,
        ("target", Some("MODULE_LIBRARY")) => Kind::Plugin,
        // The reply has no soname, but lists the real file first and the link under the soname after it.
        ("target", Some("SHARED_LIBRARY")) => {
            Kind::Library { soname: named.last().map_or("", |(_, path)| text::base_name(path)).to_owned() }
        }
        ("target", _) => Kind::Compiled,
        _ => Kind::Other,
    };
    let script = |from: &str| {
        let mut start = Vec::new();
        let path = Some(on_disk(from))
            .filter(|path| installer.kind == "file" && path.symlink_metadata().is_ok_and(|found| found.is_file()))?;
        files::open(&path).ok()?.take(installed::SHEBANG_LENGTH).read_to_end(&mut start).ok()?;
        Kind::of_script(&start)
    };
    let files = |(from, path): &(&str, String)| match (path.clone(), &kind) {
        _ if installer.is_optional && target.is_none() && !on_disk(from).exists() => Vec::new(),
        (path, Kind::Directory) => {
            trees.push((path, on_disk(from)));
            Vec::new()
        }
        (path, _) => vec![Installed { path, kind: script(from).unwrap_or(kind.clone()) }],
    };
    named.iter().flat_map(files).collect()
}

fn compilation(path: &str, installed_from: &str, target: &Target, targets: &BTreeMap<String, Target>) -> Compilation {
    let flags = |group: &CompileGroup| -> BTreeSet<String> {
        let fragments = group.compile_command_fragments.iter();
        fragments.flat_map(|fragment| fragment.fragment.split_whitespace()).map(str::to_owned).collect()
    };
    let parts = target.dependencies.iter().filter_map(|dependency| targets.get(&dependency.id));
    let parts = parts.filter(|other| matches!(other.kind.as_str(), "STATIC_LIBRARY" | "OBJECT_LIBRARY"));
    let parts: Vec<&Target> = parts.chain([target]).collect();
    let groups: Vec<&CompileGroup> = parts.iter().flat_map(|target| &target.compile_groups).collect();
    let common = |target: &Target| target.compile_groups.iter().map(flags).reduce(|a, b| &a & &b).unwrap_or_default();
    let archive = |part: &&Target| {
        let made = part.artifacts.first().filter(|_| part.kind == "STATIC_LIBRARY" && part.id != target.id)?;
        Some(Archive {
            target: part.name.clone(),
            path: made.path.clone(),
            directory: part.paths.source.clone(),
            flags: common(part),
        })
    };
    Compilation {
        path: path.to_owned(),
        names: Vec::new(),
        target: target.name.clone(),
        installed_from: installed_from.to_owned(),
        linked_in: target.artifacts.first().map(|artifact| text::parent(&artifact.path)).unwrap_or_default().to_owned(),
        flags: common(target),
        archives: parts.iter().filter_map(archive).collect(),
        occasional_flags: groups.iter().copied().flat_map(flags).collect(),
        defines: groups.iter().flat_map(|group| &group.defines).map(|define| define.fragment.clone()).collect(),
        sources: parts.iter().flat_map(|part| part.compiled()).map(str::to_owned).collect(),
        is_linked: false,
        is_exported: false,
        is_from_examples: !target.compile_groups.is_empty() && target.compiled().all(is_example),
        needs_gpu: target.needs_gpu(),
    }
}
