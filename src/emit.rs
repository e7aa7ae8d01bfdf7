//! What both emitters are given, and the little that they write alike.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use indexmap::IndexSet;

use crate::distro::Format;
use crate::license::Licensing;
use crate::maintainer::Maintainer;
use crate::outline::Takeover;
use crate::plan::Plan;
use crate::recipe::hidden::Signpost;
use crate::recipe::{Layout, Unloaded};
use crate::{python, text};

/// A line for both make and the shell, with its reason.
pub const NO_BYTECODE: &str =
    "# Python would leave its bytecode in a directory that gets installed.\nexport PYTHONDONTWRITEBYTECODE=1\n";

pub struct Input<'a> {
    pub plan: &'a Plan,
    pub licensing: &'a Licensing,
    /// The source directories that are part of the build, relative to the top of the tree.
    pub built_directories: &'a [String],
    /// The README and release notes at the top of the tree.
    pub documents: &'a [String],
    pub maintainer: &'a Maintainer,
    /// The changelog so far, which a new version continues.
    pub changelog: &'a str,
    pub takeovers: &'a BTreeSet<Takeover>,
}

impl Input<'_> {
    /// The earlier packages whose files `package` now has.
    pub fn takeovers_by<'a>(&'a self, package: &'a str) -> impl Iterator<Item = &'a Takeover> {
        self.takeovers.iter().filter(move |takeover| takeover.package == package)
    }

    pub fn date(&self) -> DateTime<Utc> {
        DateTime::from_timestamp(self.plan.recipe.time(), 0).unwrap_or_default()
    }
}

/// A library's package, named after its soname as Debian and openSUSE both want it.
pub fn library_name(name: &str, abi: &str) -> String {
    let separator = if name.ends_with(|c: char| c.is_ascii_digit()) && !abi.is_empty() { "-" } else { "" };
    format!("lib{name}{separator}{abi}").to_lowercase().replace('_', "-")
}

/// Writes a path for the shell: in the tree being packaged, or on the user's system.
type Spelling<'a> = &'a dyn Fn(&str) -> String;

/// Moves the loose plugins, and points their manifests at them.
fn plugin_moves(layout: &Layout, staged: Spelling<'_>, installed: Spelling<'_>) -> Vec<String> {
    let mut commands = indexmap::IndexSet::new();
    for plugin in &layout.loaded.loose {
        let (name, home) = (&plugin.file, layout.home_of(plugin));
        commands.insert(format!("mkdir -p {}", staged(text::parent(&home))));
        commands.insert(format!(
            "mv {} {}/",
            staged(&format!("{}/{name}", layout.libdir)),
            staged(text::parent(&home))
        ));
        let edit = |manifest: &String| format!("sed -i 's|[^\" ]*{name}|{}|' {}", installed(&home), staged(manifest));
        commands.extend(plugin.manifest.as_ref().map(edit));
    }
    commands.into_iter().collect()
}

fn stray_moves(layout: &Layout, staged: Spelling<'_>) -> Vec<String> {
    let directory = staged(&layout.libdir);
    // On another CPU, or with another distribution's CMake modules, a file may be in its place already.
    let to_home = |path: &String| {
        let home = staged(&layout.moved(path).unwrap_or_default());
        format!("test -e {home} || mv {} {directory}/", staged(path))
    };
    let moves = layout.strays.iter().map(to_home);
    (!layout.strays.is_empty()).then(|| format!("mkdir -p {directory}")).into_iter().chain(moves).collect()
}

/// The directory may exist already, which `mv` refuses.
fn tree_moves(layout: &Layout, staged: Spelling<'_>) -> Vec<String> {
    let to_home = |home: &String| {
        let paths = layout.stray_trees.iter().filter(|(_, its)| *its == home).map(|(path, _)| staged(path));
        let (paths, home) = (paths.collect::<Vec<_>>().join(" "), staged(home));
        [format!("mkdir -p {home}"), format!("cp -a {paths} {home}/"), format!("rm -r {paths}")]
    };
    layout.stray_trees.values().collect::<IndexSet<_>>().into_iter().flat_map(to_home).collect()
}

fn module_moves(plan: &Plan, staged: Spelling<'_>) -> Vec<String> {
    let (recipe, mut files) = (&plan.recipe, plan.files().map(|(_, file)| file).chain(&plan.left_out));
    if !files.any(|file| python::is_module(&file.path)) {
        return Vec::new();
    }
    let (site, known) = (staged(recipe.layout.site), &recipe.layout.upstream_sites);
    // An RPM builder's Python names another directory than that of the root which has shown it.
    let moves = if recipe.target.format == Format::Rpm || known.is_empty() {
        vec![format!(
            "find {} -regextype egrep -regex '.*{}' -prune ! -samefile {site} -exec cp -a {{}}/. {site} ';' -exec rm -r {{}} ';'",
            staged("/usr"),
            python::ANY_SITE
        )]
    } else {
        let of_any_version = |path: &String| match path.rsplit_once("/python3.") {
            Some((before, after)) => format!("{}/python3.*/{}", staged(before), text::base_name(after)),
            None => staged(path),
        };
        let others = known.iter().filter(|path| *path != recipe.layout.site).map(of_any_version);
        others.flat_map(|path| [format!("cp -a {path}/. {site}"), format!("rm -r {path}")]).collect()
    };
    (!moves.is_empty()).then(|| format!("mkdir -p {site}")).into_iter().chain(moves).collect()
}

/// Corrects the first lines of scripts. No distribution has a plain `python`, and RPM's refuse `env`.
fn shebangs(plan: &Plan, staged: Spelling<'_>) -> Vec<String> {
    let refuses_env = plan.recipe.target.format == Format::Rpm;
    let wrong = plan.indirect_scripts().into_iter().filter(|(interpreter, _)| refuses_env || *interpreter == "python");
    let correct = |(interpreter, path): (&str, &str)| {
        let real = if interpreter == "python" { "python3" } else { interpreter };
        format!("sed -i '1s|.*[/ ]{interpreter}|#!/usr/bin/{real}|' {}", staged(path))
    };
    wrong.map(correct).collect()
}

/// A user who has found the package already, perhaps with other components, keeps that.
fn dependency_searches(plan: &Plan, staged: Spelling<'_>) -> Vec<String> {
    let search = |Unloaded { config, target, package, components }: &Unloaded| {
        let parts = if components.is_empty() { String::new() } else { format!(" COMPONENTS {}", components.join(" ")) };
        let lines = format!(
            r"if(NOT TARGET {target})\ninclude(CMakeFindDependencyMacro)\nfind_dependency({package}{parts})\nendif()"
        );
        format!("sed -i '1i {lines}' {}", staged(config))
    };
    plan.recipe.unloaded.iter().filter(|_| plan.partial.is_none()).map(search).collect()
}

fn signposts(plan: &Plan, staged: Spelling<'_>, installed: Spelling<'_>) -> Vec<String> {
    let edit = |Signpost { config, package, directory }: &Signpost| {
        format!("sed -i '1i set({package}_DIR {})' {}", installed(directory), staged(config))
    };
    plan.recipe.layout.hidden.signposts.iter().filter(|_| plan.partial.is_none()).map(edit).collect()
}

/// The shell commands that follow upstream's install, in groups with a reason each. A group may be empty.
pub fn corrections(plan: &Plan, staged: Spelling<'_>, installed: Spelling<'_>) -> Vec<(&'static str, Vec<String>)> {
    let layout = &plan.recipe.layout;
    vec![
        ("Upstream's CMake package links others that it does not load.", dependency_searches(plan, staged)),
        (
            "Upstream's CMake package needs its own copies of others, which are private.",
            signposts(plan, staged, installed),
        ),
        ("Plugins do not belong among the libraries.", plugin_moves(layout, staged, installed)),
        ("Upstream has no way to set the directory of these libraries.", stray_moves(layout, staged)),
        ("The distribution keeps these files elsewhere.", tree_moves(layout, staged)),
        ("Python's modules belong where the system's Python looks.", module_moves(plan, staged)),
        ("Scripts must name the system's own interpreter.", shebangs(plan, staged)),
    ]
}

/// The setting with which tests find the plugins in the build directory, if they need one.
pub fn plugin_search_path(layout: &Layout, build: &str, escape: fn(&str) -> String) -> Option<String> {
    let directories: Vec<String> =
        layout.loaded.linked_in.iter().map(|directory| format!("{build}/{}", escape(directory))).collect();
    (!directories.is_empty()).then(|| format!("LD_LIBRARY_PATH={}", directories.join(":")))
}

pub fn lines(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|line| line + "\n").collect()
}
