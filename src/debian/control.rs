//! `debian/control`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Stanza, build_profile, package_name, paragraphs};
use crate::distro::Cpu;
use crate::emit::Input;
use crate::installed::Kind;
use crate::plan::{Package, Plan, PlannedFile, Role};
use crate::profile::Strength;
use crate::recipe::Recipe;
use crate::text;

/// What every generated package needs beyond build-essential.
pub const BUILD_TOOLS: [&str; 3] = ["cmake", "debhelper-compat (= 13)", "ninja-build"];

pub fn cpu_list(cpus: &[Cpu]) -> String {
    cpus.iter().map(|cpu| cpu.debian_name()).collect::<Vec<_>>().join(" ")
}

pub fn build_depends(recipe: &Recipe) -> Vec<String> {
    let always = BUILD_TOOLS
        .map(str::to_owned)
        .into_iter()
        .chain(recipe.dependencies.iter().flat_map(|dependency| dependency.packages.clone()));
    let mut restrictions: BTreeMap<String, Vec<(String, String)>> =
        always.map(|name| (name, vec![Default::default()])).collect();
    for feature in &recipe.features {
        let cpus = if feature.cpus.is_empty() { String::new() } else { format!(" [{}]", cpu_list(&feature.cpus)) };
        let profile = if recipe.is_optional(feature) {
            format!(" <!{}>", build_profile(recipe, &feature.name))
        } else {
            String::new()
        };
        for name in feature.dependencies.iter().flat_map(|dependency| &dependency.packages) {
            restrictions.entry(name.clone()).or_default().push((cpus.clone(), profile.clone()));
        }
    }
    let relations = restrictions.into_iter().flat_map(|(name, mut uses)| {
        uses.dedup();
        if uses.contains(&Default::default()) {
            uses = vec![Default::default()];
        }
        uses.into_iter().map(move |(cpus, profile)| format!("{name}{cpus}{profile}"))
    });
    relations.collect()
}

/// Keeps dpkg from reading text as a substitution variable.
fn literal(text: &str) -> String {
    text.replace("${", "${}{")
}

fn section_of(input: &Input<'_>, role: &Role) -> String {
    let plan = input.plan;
    let name = match role {
        Role::Tools => plan.recipe.profile.section.as_deref().unwrap_or("utils"),
        Role::Development => "libdevel",
        Role::Python(_) => "python",
        Role::Documentation => "doc",
        Role::Library { .. } | Role::Backend(_) | Role::Data => "libs",
    };
    let area = super::area(input).map_or_default(|(area, _)| format!("{area}/"));
    format!("{area}{}", text::one_line(name))
}

fn relations(plan: &Plan, package: &Package, wanted: Strength) -> Vec<String> {
    let mut relations = Vec::new();
    for (_, role) in package.relations.iter().filter(|(strength, _)| *strength == wanted) {
        let name = package_name(plan, role);
        match plan.packages.iter().find(|other| other.role == *role) {
            _ if wanted != Strength::Depends => relations.push(name),
            Some(other) if other.independent => relations.push(format!("{name} (= ${{source:Version}})")),
            // A rebuild gives the other package a version that this one cannot know.
            Some(_) if package.independent => relations.push(format!("{name} (>= ${{source:Version}})")),
            Some(_) => relations.push(format!("{name} (= ${{binary:Version}})")),
            None => {
                // Any revision of the same upstream release, and no later snapshot of it.
                relations
                    .extend([format!("{name} (>= ${{core:Version}})"), format!("{name} (<< ${{core:Version}}+~)")]);
            }
        }
    }
    relations.sort_by(|a, b| a.split(' ').next().cmp(&b.split(' ').next()));
    relations.extend(
        package
            .wants
            .iter()
            .filter(|(strength, _)| *strength == wanted)
            .map(|(_, alternatives)| alternatives.join(" | ")),
    );
    relations
}

fn binary(input: &Input<'_>, package: &Package, source_section: &str) -> Stanza {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let name = package_name(plan, &package.role);
    let cpus = plan.cpus_of(&package.role);
    let architecture = if package.independent {
        "all".to_owned()
    } else if cpus.is_empty() {
        "any".to_owned()
    } else {
        cpu_list(cpus)
    };
    let serves_one_cpu = |file: &PlannedFile| {
        let is_for_builds = [".cmake", ".pc", ".a"].iter().any(|ending| file.path.ends_with(ending));
        file.kind == Kind::Plugin || (is_for_builds && text::below(&file.path, &recipe.layout.libdir).is_some())
    };
    let multi_arch = match package.role {
        Role::Tools if !package.files.iter().any(serves_one_cpu) => "foreign",
        Role::Python(_) => "",
        _ if package.independent => "foreign",
        _ if package.coinstallable => "same",
        _ => "",
    };
    let mut depends = relations(plan, package, Strength::Depends);
    depends.push("${misc:Depends}".to_owned());
    depends.extend(package.role.is_python().then(|| "${python3:Depends}".to_owned()));
    depends.extend(package.has_linked_files().then(|| "${shlibs:Depends}".to_owned()));
    let mut stanza = Stanza::default();
    stanza.field("Package", &name);
    stanza.field(
        "Section",
        Some(section_of(input, &package.role)).filter(|own| own != source_section).as_deref().unwrap_or_default(),
    );
    stanza.field("Architecture", &architecture).field("Multi-Arch", multi_arch);
    if let Some(feature) = plan.feature_of(&package.role).filter(|feature| recipe.is_optional(feature)) {
        stanza.field("Build-Profiles", &format!("<!{}>", build_profile(recipe, &feature.name)));
    }
    stanza.relations("Depends", &depends);
    stanza.relations("Recommends", &relations(plan, package, Strength::Recommends));
    stanza.relations("Suggests", &relations(plan, package, Strength::Suggests));
    // Packages of two sonames would fill the same private directory, so one replaces the other.
    let shared = Vec::from_iter(
        (recipe.layout.private && package.role.is_library()).then(|| format!("{}-private-libraries", recipe.name)),
    );
    let is_in_it = |path: &str| package.files.iter().any(|file| text::beyond(path, &file.path).is_some());
    let rivals = recipe.rivals.iter().filter(|(path, rival)| **rival != name && is_in_it(path)).map(|(_, rival)| rival);
    // Where this source makes a package of the rival's name, only the distribution's earlier one has the files.
    let is_sibling = |rival: &&String| plan.packages.iter().any(|other| package_name(plan, &other.role) == **rival);
    let (siblings, rivals): (BTreeSet<_>, BTreeSet<_>) = BTreeSet::from_iter(rivals).into_iter().partition(is_sibling);
    let mut versions: BTreeMap<&str, &str> = siblings.iter().map(|it| (it.as_str(), "${source:Version}")).collect();
    versions.extend(input.takeovers_by(&name).map(|takeover| (takeover.from.as_str(), takeover.since.as_str())));
    let taken_over = Vec::from_iter(versions.iter().map(|(from, since)| format!("{from} (<< {since})")));
    let ousted = Vec::from_iter(rivals.into_iter().chain(&shared).cloned().collect::<BTreeSet<_>>());
    stanza.relations("Provides", &shared).relations("Conflicts", &ousted);
    stanza.relations("Breaks", &taken_over).relations("Replaces", &[taken_over, ousted].concat());
    let description = text::wrap_paragraphs(&package.description, 76).join("\n");
    stanza.field("Description", &literal(&format!("{}\n{description}", package.summary).replace("\n.", "\n .")));
    stanza
}

pub fn write(input: &Input<'_>) -> String {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let source_section = plan.packages.first().map(|first| section_of(input, &first.role)).unwrap_or_default();
    let mut source = Stanza::default();
    source
        .field("Source", &recipe.source_name())
        .field("Section", &source_section)
        .field("Priority", "optional")
        .field("Maintainer", &literal(&input.maintainer.to_string()))
        .relations("Build-Depends", &build_depends(recipe))
        .field("Standards-Version", &recipe.target.release.standards_version)
        .field("Homepage", &literal(recipe.homepage.as_deref().unwrap_or_default()))
        .field("Rules-Requires-Root", "no");
    paragraphs(
        [source]
            .into_iter()
            .chain(plan.packages.iter().map(|package| binary(input, package, &source_section)))
            .collect(),
    )
}
