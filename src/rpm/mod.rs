//! Writes a plan as a `.spec`. Text only: nothing here decides anything or touches a disk.

mod files;
mod preamble;
mod scripts;

use std::collections::BTreeSet;

use anyhow::Result;

use crate::distro::Cpu;
use crate::emit::{Input, library_name};
use crate::files::{Content, FileSet};
use crate::maintainer::Maintainer;
use crate::output;
use crate::packaging::Place;
use crate::plan::{Package, Plan, Role};
use crate::recipe::{Feature, Recipe};
use crate::{python, text};

const CHANGELOG: &str = "\n%changelog\n";
const BUILD_TOOLS: [&str; 3] = ["cmake", "gcc", "gcc-c++"];

/// Only a dash may separate the parts of an RPM's name.
fn dashed(name: &str) -> String {
    name.replace('.', "-")
}

pub fn source_name(recipe: &Recipe) -> String {
    dashed(&recipe.source_name())
}

pub fn spec_name(recipe: &Recipe) -> String {
    place(&recipe.source_name()).patches
}

pub fn place(source: &str) -> Place {
    let spec = format!("{}.spec", dashed(source));
    Place {
        record: format!("{}.{}", dashed(source), output::RECORD),
        directory: None,
        changelog: (spec.clone(), CHANGELOG),
        patches: spec,
    }
}

pub fn package_name(plan: &Plan, role: &Role) -> String {
    let name = dashed(&plan.recipe.name);
    match role {
        Role::Library { name, abi } if plan.recipe.target.rpm.soname_packages => {
            library_name(name, abi).replace('.', "_")
        }
        Role::Library { name: library, abi } if *role != plan.core => {
            let is_namesake =
                |package: &&Package| matches!(&package.role, Role::Library { name, .. } if name == library);
            let has_twin = plan.packages.iter().filter(is_namesake).count() > 1;
            format!("{name}-{}", dashed(&library_name(library, if has_twin { abi } else { "" })))
        }
        Role::Library { .. } => format!("{name}-libs"),
        Role::Tools => name,
        Role::Development => format!("{name}-devel"),
        Role::Backend(backend) => format!("{name}-backend-{}", dashed(backend)),
        Role::Python(module) => dashed(&python::package_name(module)),
        Role::Data => format!("{name}-common"),
        Role::Documentation => format!("{name}-doc"),
    }
}

/// RPM marks a commit after a release with a caret.
fn upstream_version(recipe: &Recipe) -> String {
    recipe.release.version.replace("+git", "^git")
}

pub fn version(recipe: &Recipe) -> String {
    let epoch = recipe.profile.epoch.map(|epoch| format!("{epoch}:")).unwrap_or_default();
    format!("{epoch}{}-{}", upstream_version(recipe), recipe.revision())
}

fn needed_by(dependencies: &[crate::recipe::Dependency]) -> BTreeSet<String> {
    dependencies.iter().flat_map(|dependency| dependency.packages.clone()).collect()
}

/// What the build needs whichever features are on.
fn always_needed(recipe: &Recipe) -> BTreeSet<String> {
    BUILD_TOOLS.map(str::to_owned).into_iter().chain(needed_by(&recipe.dependencies)).collect()
}

pub fn build_depends(recipe: &Recipe) -> Vec<String> {
    let mut all = always_needed(recipe);
    all.extend(recipe.features.iter().flat_map(|feature| needed_by(&feature.dependencies)));
    all.into_iter().collect()
}

/// The name under which `--with` and `--without` of rpmbuild know a feature.
pub fn switch(feature: &Feature) -> String {
    feature.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Keeps rpm from reading text as a macro.
fn literal(text: &str) -> String {
    text.replace('%', "%%")
}

fn shell_word(text: &str) -> String {
    literal(&text::shell_word(text))
}

fn cpu_list(cpus: &[Cpu]) -> String {
    cpus.iter().map(|cpu| cpu.rpm_name()).collect::<Vec<_>>().join(" ")
}

fn conditional(opening: &str, then: &str, otherwise: &str) -> String {
    match (then.is_empty(), otherwise.is_empty()) {
        (true, true) => String::new(),
        (_, true) => format!("{opening}\n{then}%endif\n"),
        _ => format!("{opening}\n{then}%else\n{otherwise}%endif\n"),
    }
}

/// Lines that count only where a feature is on, and those that count where it is off.
fn with_feature(recipe: &Recipe, feature: Option<&Feature>, on: &str, off: &str) -> String {
    match feature {
        Some(feature) if recipe.is_optional(feature) => {
            conditional(&format!("%if %{{with {}}}", switch(feature)), on, off)
        }
        Some(feature) if !feature.cpus.is_empty() && !feature.is_backend() => {
            conditional(&format!("%ifarch {}", cpu_list(&feature.cpus)), on, off)
        }
        _ => on.to_owned(),
    }
}

/// An installed path with its directory macro. `escape` guards the rest.
fn with_macros(plan: &Plan, path: &str, escape: fn(&str) -> String) -> String {
    let layout = &plan.recipe.layout;
    let is_pure = plan.python().is_some_and(|package| package.independent);
    let directories = [
        (layout.site, if is_pure { "%{python3_sitelib}" } else { "%{python3_sitearch}" }),
        (layout.libdir.as_str(), "%{_libdir}"),
        ("/usr/lib/udev/rules.d", "%{_udevrulesdir}"),
        ("/usr/lib/udev", "%{_udevrulesdir}/.."),
        ("/usr/lib/systemd/system", "%{_unitdir}"),
        ("/usr/bin", "%{_bindir}"),
        ("/usr/include", "%{_includedir}"),
        ("/usr/libexec", "%{_libexecdir}"),
        ("/usr/share/man", "%{_mandir}"),
        ("/usr/share", "%{_datadir}"),
        ("/usr", "%{_prefix}"),
        ("/etc", "%{_sysconfdir}"),
    ];
    let spell = |(directory, name): &(&str, &str)| {
        let rest = text::beyond(path, directory)?;
        Some(rest.get(1..).map_or((*name).to_owned(), |rest| format!("{name}/{}", escape(rest))))
    };
    directories.iter().find_map(spell).unwrap_or_else(|| escape(path))
}

/// How a section names its package: by nothing, by a suffix, or in full.
fn section_argument(plan: &Plan, role: &Role) -> String {
    let (main, name) = (source_name(&plan.recipe), package_name(plan, role));
    match name.strip_prefix(&main) {
        Some("") => String::new(),
        Some(suffix) if suffix.starts_with('-') => format!(" {}", &suffix[1..]),
        _ => format!(" -n {name}"),
    }
}

fn blocks(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn changelog(input: &Input<'_>) -> String {
    let (recipe, history) = (&input.plan.recipe, input.changelog);
    let latest = history.lines().next().unwrap_or_default();
    let release_of = |version: &str| version.rsplit_once('-').map(|(release, _)| release.to_owned());
    if latest.rsplit(' ').next().and_then(release_of) == release_of(&version(recipe)) {
        return history.to_owned();
    }
    // rpm refuses entries that are out of order.
    let signed = latest.get(2..).and_then(|rest| chrono::NaiveDate::parse_and_remainder(rest, "%a %b %d %Y").ok());
    let day = signed.map_or(input.date().date_naive(), |(signed, _)| signed.max(input.date().date_naive()));
    let (change, gap) = if history.trim().is_empty() {
        ("Initial package".to_owned(), "")
    } else {
        (format!("Update to {}", upstream_version(recipe)), "\n")
    };
    format!("{}{gap}{history}", changelog_entry(day, input.maintainer, &version(recipe), &change))
}

pub fn changelog_entry(day: chrono::NaiveDate, maintainer: &Maintainer, version: &str, change: &str) -> String {
    format!("* {} {} - {version}\n- {change}\n", day.format("%a %b %d %Y"), literal(&maintainer.to_string()))
}

/// The least spec that configures the project exactly as the real one will. It takes the File API
/// query from `../query`, and leaves the link by which rpm enters the tree.
pub fn for_survey(recipe: &Recipe, more: &[String]) -> String {
    let build = &recipe.target.rpm.build_directory;
    let tags =
        format!("Name: {}\nVersion: 0\nRelease: 0\nSummary: Survey\nLicense: MIT\n%description", source_name(recipe));
    let head = format!(
        "{tags}\n%build\ncd -P .\nmkdir -p {build}\ncp -r ../query/. {build}\n{}",
        scripts::configure(recipe, more)
    );
    blocks([preamble::switches(recipe), preamble::settings(recipe), head])
}

pub fn emit(input: &Input<'_>) -> Result<FileSet> {
    let recipe = &input.plan.recipe;
    let spec =
        blocks([preamble::write(input), scripts::write(input), files::write(input)]) + CHANGELOG + &changelog(input);
    let mut files = FileSet::from([(spec_name(recipe), Content::plain(spec))]);
    for patch in &recipe.patches {
        files.insert(text::base_name(&patch.name).to_owned(), Content::plain(patch.to_bytes()?));
    }
    Ok(files)
}
