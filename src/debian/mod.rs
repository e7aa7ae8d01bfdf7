//! Writes a plan as `debian/`. Text only: nothing here decides anything or touches a disk.

mod autopkgtest;
pub mod control;
mod copyright;
mod metadata;
mod rules;

use anyhow::Result;

pub use metadata::changelog_entry;

use crate::emit::{Input, library_name, lines};
use crate::files::{Content, FileSet};
use crate::installed::split_soname;
use crate::output;
use crate::packaging::Place;
use crate::plan::{Package, Plan, Role, Selector};
use crate::recipe::Recipe;
use crate::{python, text};

/// The part of the archive if it is not main, and how the package comes to be there.
fn area(input: &Input<'_>) -> Option<(&'static str, String)> {
    let recipe = &input.plan.recipe;
    if input.licensing.is_unreviewed && !recipe.target.is_foreign() {
        return Some(("non-free", "under a license that nobody has found to be free".to_owned()));
    }
    // A source in main may not even build-depend on non-free software.
    Some(("contrib", format!("built with the non-free {} toolkit", recipe.outside_main()?.toolchain.title)))
}

pub fn place() -> Place {
    Place {
        record: format!("debian/{}", output::RECORD),
        directory: Some("debian"),
        changelog: ("debian/changelog".to_owned(), ""),
        patches: "debian/patches".to_owned(),
    }
}

pub fn package_name(plan: &Plan, role: &Role) -> String {
    let name = &plan.recipe.name;
    let library = plan.recipe.layout.library.to_lowercase().replace('_', "-");
    match role {
        Role::Library { name, abi } => library_name(name, abi),
        Role::Tools if plan.core.is_library() && !name.ends_with("-tools") => format!("{name}-tools"),
        Role::Tools => name.clone(),
        Role::Development if name.ends_with("-headers") && !plan.core.is_library() => name.clone(),
        Role::Development if plan.lacks_main_library() => format!("lib{}-dev", name.trim_start_matches("lib")),
        Role::Development => format!("lib{library}-dev"),
        Role::Backend(backend) => format!("{}-backend-{backend}", package_name(plan, &plan.core)),
        Role::Python(module) => python::package_name(module),
        Role::Data => format!("{name}-common"),
        Role::Documentation => format!("{name}-doc"),
    }
}

pub fn version(recipe: &Recipe) -> String {
    let epoch = recipe.profile.epoch.map(|epoch| format!("{epoch}:")).unwrap_or_default();
    format!("{epoch}{}-{}", recipe.release.tarball_version(), recipe.revision())
}

/// The build profile that leaves a backend out.
pub fn build_profile(recipe: &Recipe, backend: &str) -> String {
    format!("pkg.{}.no{backend}", recipe.source_name())
}

/// A path as debhelper's configuration files write it: relative, and for any CPU.
fn portable(recipe: &Recipe, path: &str, escape: fn(&str) -> String) -> String {
    match path.strip_prefix(&recipe.layout.libdir) {
        Some(rest) => format!("usr/lib/${{DEB_HOST_MULTIARCH}}{}", escape(rest)),
        None => escape(&path[1..]),
    }
}

fn escape_variables(text: &str) -> String {
    text.replace('$', "${Dollar}").replace(' ', "${Space}")
}

fn escape_glob(text: &str) -> String {
    let escaped: String =
        text.chars().flat_map(|c| ["*?[]{}\\".contains(c).then_some('\\'), Some(c)]).flatten().collect();
    escape_variables(&escaped)
}

fn install_list(recipe: &Recipe, package: &Package) -> String {
    lines(package.selectors.iter().map(|selector| match selector {
        Selector::File(path) | Selector::Tree(path) => portable(recipe, path, escape_glob),
        Selector::Wildcard { prefix, suffix } => {
            format!("{}*{}", portable(recipe, prefix, escape_glob), escape_glob(suffix))
        }
    }))
}

fn not_installed(plan: &Plan) -> String {
    plan.left_out_by_reason()
        .into_iter()
        .map(|group| {
            format!(
                "# {}\n{}",
                group[0].reason,
                lines(group.iter().map(|file| portable(&plan.recipe, &file.path, escape_glob)))
            )
        })
        .collect()
}

/// Tells dpkg-shlibdeps what no other package declares: private libraries, and drivers, which get no dependency.
fn local_shlibs(plan: &Plan) -> String {
    let entry = |soname: &str, relation: String| {
        let (name, abi) = split_soname(soname);
        Some(format!("lib{name} {} {relation}", abi?).trim_end().to_owned())
    };
    let private = plan.private_libraries().into_iter().filter_map(|(soname, role)| {
        let pin = if plan.partial.is_some() { "" } else { " (= ${binary:Version})" };
        entry(soname, format!("{}{pin}", package_name(plan, role)))
    });
    let drivers =
        plan.recipe.gpus().flat_map(|gpu| &gpu.toolchain.drivers).filter_map(|soname| entry(soname, String::new()));
    let of_sdks = plan
        .recipe
        .gpus()
        .flat_map(|gpu| &gpu.sdk.libraries)
        .filter_map(|(soname, package)| entry(soname, package.clone()));
    lines(private.chain(drivers).chain(of_sdks))
}

/// lintian takes a static library without code for one that link-time optimisation has ruined.
fn lintian_overrides(plan: &Plan, package: &Package) -> String {
    let names = package.files.iter().map(|file| text::base_name(&file.path));
    lines(names.filter(|name| plan.empty_archives.contains(*name)).map(|name| {
        let name = text::one_line(name);
        format!(
            "# Upstream's library has at most constants on this system, but programs link it.\nno-code-sections [*/{name}]"
        )
    }))
}

fn under_debian(files: impl IntoIterator<Item = (String, Content)>) -> FileSet {
    files
        .into_iter()
        .filter(|(_, content)| !content.bytes.is_empty())
        .map(|(name, content)| (format!("debian/{name}"), content))
        .collect()
}

/// The least packaging with which debhelper configures the project exactly as the real one will.
pub fn for_survey(recipe: &Recipe, more: &[String]) -> FileSet {
    let name = recipe.source_name();
    let control =
        format!("Source: {name}\nBuild-Depends: debhelper-compat (= 13)\n\nPackage: {name}\nArchitecture: any\n");
    let date = chrono::DateTime::from_timestamp(recipe.time(), 0).unwrap_or_default();
    under_debian([
        ("control".to_owned(), Content::plain(control)),
        ("changelog".to_owned(), Content::plain(metadata::entry(recipe, "Survey.", "gpack <gpack@localhost>", date))),
        ("rules".to_owned(), Content::script(rules::for_survey(recipe, more))),
    ])
}

pub fn emit(input: &Input<'_>) -> Result<FileSet> {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let mut texts = vec![
        ("control".to_owned(), control::write(input)),
        ("changelog".to_owned(), metadata::changelog(input)),
        ("copyright".to_owned(), copyright::write(input)),
        ("watch".to_owned(), metadata::watch(recipe)),
        ("upstream/metadata".to_owned(), metadata::upstream(recipe)),
        ("source/format".to_owned(), "3.0 (quilt)\n".to_owned()),
        ("not-installed".to_owned(), not_installed(plan)),
        ("shlibs.local".to_owned(), local_shlibs(plan)),
        ("patches/series".to_owned(), lines(recipe.patches.iter().map(|patch| patch.name.clone()))),
    ];
    for package in &plan.packages {
        let name = package_name(plan, &package.role);
        let link = |link: &crate::plan::Link| {
            [&link.target, &link.path].map(|path| portable(recipe, path, escape_variables)).join(" ")
        };
        texts.push((format!("{name}.install"), install_list(recipe, package)));
        texts.push((format!("{name}.links"), lines(package.links.iter().map(link))));
        texts.push((format!("{name}.lintian-overrides"), lintian_overrides(plan, package)));
        if plan.documented().as_ref() == Some(&package.role) {
            let is_readme = |name: &&String| !name.to_lowercase().starts_with("change");
            texts.push((
                format!("{name}.docs"),
                lines(input.documents.iter().filter(is_readme).map(|name| escape_glob(name))),
            ));
        }
    }
    let mut files: Vec<(String, Content)> =
        texts.into_iter().map(|(name, text)| (name, Content::plain(text))).collect();
    files.push(("rules".to_owned(), Content::script(rules::write(plan))));
    files.extend(autopkgtest::write(plan).into_iter().map(|(name, content)| (format!("tests/{name}"), content)));
    for patch in &recipe.patches {
        files.push((format!("patches/{}", patch.name), Content::plain(patch.to_bytes()?)));
    }
    Ok(under_debian(files))
}

/// A deb822 paragraph under construction.
#[derive(Default)]
struct Stanza(String);

impl Stanza {
    /// Adds a field whose further lines are continuation lines. One without a value is left out.
    fn field(&mut self, name: &str, value: &str) -> &mut Self {
        if !value.trim().is_empty() {
            let mut lines = value.split('\n');
            self.0 += format!("{name}: {}", lines.next().unwrap_or_default()).trim_end();
            for line in lines.map(str::trim_end) {
                self.0 += &format!("\n {}", if line.is_empty() { "." } else { line });
            }
            self.0.push('\n');
        }
        self
    }

    /// Adds relations, one a line, as `wrap-and-sort -ast` writes them.
    fn relations(&mut self, name: &str, relations: &[String]) -> &mut Self {
        self.field(
            name,
            &relations.iter().map(|relation| format!("\n{},", text::one_line(relation))).collect::<String>(),
        )
    }
}

fn paragraphs(stanzas: Vec<Stanza>) -> String {
    stanzas.into_iter().map(|stanza| stanza.0).collect::<Vec<_>>().join("\n")
}
