//! The top of a spec: switches, settings, tags, descriptions and subpackages.

use std::collections::BTreeSet;

use super::{
    always_needed, blocks, conditional, cpu_list, literal, needed_by, package_name, section_argument, source_name,
    switch, upstream_version, with_feature,
};
use crate::emit::{Input, lines};
use crate::plan::{Package, Plan, Role};
use crate::profile::Strength;
use crate::recipe::Recipe;
use crate::text;

fn tag(name: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("{:15} {value}\n", format!("{name}:")) }
}

fn build_requires(packages: BTreeSet<String>) -> String {
    packages.iter().map(|package| tag("BuildRequires", &text::one_line(package))).collect()
}

fn summary(text: &str) -> String {
    let mut letters = text.chars();
    literal(&letters.next().map(|first| first.to_uppercase().chain(letters).collect::<String>()).unwrap_or_default())
}

fn description(argument: &str, text: &str) -> String {
    // rpm looks for sections and comments after it has expanded `%%`.
    let guard = |line: String| match line.split_once(' ').unwrap_or((&line, "")) {
        (first, rest) if first.starts_with(['%', '#']) => format!("\"{first}\" {rest}"),
        _ => line,
    };
    format!("%description{argument}\n{}", literal(&lines(text::wrap_paragraphs(text, 76).into_iter().map(guard))))
}

pub fn switches(recipe: &Recipe) -> String {
    let of_feature = |feature: &crate::recipe::Feature| {
        let (on, off) = (format!("%bcond_without {}\n", switch(feature)), format!("%bcond_with {}\n", switch(feature)));
        if feature.cpus.is_empty() {
            on
        } else {
            conditional(&format!("%ifarch {}", cpu_list(&feature.cpus)), &on, &off)
        }
    };
    recipe.features.iter().filter(|feature| recipe.is_optional(feature)).map(of_feature).collect()
}

pub fn settings(recipe: &Recipe) -> String {
    let mut parts = vec!["# Upstream's defaults and the binaries' bytes may depend on SOURCE_DATE_EPOCH.\n%global source_date_epoch_from_changelog 1\n".to_owned()];
    if !recipe.cmake_directory.is_empty() {
        parts.push(format!(
            "%global {} {}\n",
            recipe.target.rpm.source_directory_macro,
            literal(&super::shell_word(&recipe.cmake_directory))
        ));
    }
    for feature in &recipe.features {
        let Some(toolchain) = feature.gpu.as_ref().map(|gpu| &gpu.toolchain) else { continue };
        let mut text = format!(
            "# One compile of GPU code can take this many MiB.\n%global _smp_tasksize_proc {}\n",
            toolchain.mib_per_job
        );
        if toolchain.breaks_lto {
            text += &format!("# {} objects do not survive LTO.\n%global _lto_cflags %{{nil}}\n", toolchain.title);
        }
        if toolchain.breaks_dwz {
            text += "# dwz cannot read the debug data of GPU compilers.\n%global _find_debuginfo_dwz_opts %{nil}\n";
        }
        parts.push(with_feature(recipe, Some(feature), &text, ""));
    }
    blocks(parts)
}

/// A regular expression for exactly this text, without the backslashes that rpm would eat.
fn exactly(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || "-_/".contains(c) {
                c.to_string()
            } else if ".+".contains(c) {
                format!("[{c}]")
            } else {
                ".".to_owned()
            }
        })
        .collect()
}

fn filters(plan: &Plan) -> String {
    let recipe = &plan.recipe;
    let mut text = String::new();
    let private = plan.private_libraries();
    if plan.has_plugins() || !private.is_empty() {
        text += "# Plugins and private libraries are not for other packages.\n%global __provides_exclude_from ^%{_libdir}/.+/.+[.]so([.].+)?$\n";
    }
    let drivers: Vec<&str> = recipe.gpus().flat_map(|gpu| &gpu.toolchain.drivers).map(String::as_str).collect();
    // The public libraries of a separately built core stay automatic dependencies.
    let hidden = private.into_keys().filter(|_| plan.partial.is_none() || recipe.layout.private);
    let hidden: Vec<&str> = hidden.collect();
    let stem = |soname: &str| soname.split(['-', '.']).next().unwrap_or_default().to_owned();
    let pattern = |soname: &&str| match hidden.iter().filter(|other| stem(other) == stem(soname)).count() {
        1 | 2 => exactly(soname),
        _ => format!("{}[-.].*", exactly(&stem(soname))),
    };
    let mut names: Vec<String> =
        hidden.iter().map(pattern).chain(drivers.iter().map(|driver| exactly(driver))).collect();
    names.dedup();
    if !drivers.is_empty() {
        text += "# The driver comes from the user's system, and a stub must not satisfy it.\n";
    }
    if !names.is_empty() {
        text += &format!("%global __requires_exclude ^({})[(]\n", names.join("|"));
    }
    text
}

fn relations(input: &Input<'_>, package: &Package) -> String {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let tag_of = |strength: Strength| match strength {
        Strength::Depends => "Requires",
        Strength::Recommends => "Recommends",
        Strength::Suggests => "Suggests",
    };
    let epoch = if recipe.profile.epoch.is_some() { "%{epoch}:" } else { "" };
    let mut text = String::new();
    let mut sorted = package.relations.clone();
    sorted.sort();
    for (strength, role) in &sorted {
        let other = plan.packages.iter().find(|other| other.role == *role);
        let name = package_name(plan, role);
        let name = name.strip_prefix(&source_name(recipe)).map_or(name.clone(), |suffix| format!("%{{name}}{suffix}"));
        let isa = if package.independent || other.is_some_and(|other| other.independent) { "" } else { "%{?_isa}" };
        let release = if other.is_some() { "-%{release}" } else { "" };
        let line = tag(tag_of(*strength), &format!("{name}{isa} = {epoch}%{{version}}{release}"));
        text += &with_feature(recipe, plan.feature_of(role), &line, "");
    }
    for (strength, alternatives) in &package.wants {
        let any =
            if alternatives.len() > 1 { format!("({})", alternatives.join(" or ")) } else { alternatives.concat() };
        text += &tag(tag_of(*strength), &text::one_line(&any));
    }
    for takeover in input.takeovers_by(&package_name(plan, &package.role)) {
        // A package that goes on must be upgraded along with this one, and not removed.
        let goes_on = plan.packages.iter().any(|other| package_name(plan, &other.role) == takeover.from);
        text +=
            &tag(if goes_on { "Conflicts" } else { "Obsoletes" }, &format!("{} < {}", takeover.from, takeover.since));
    }
    for bundled in recipe.bundled.iter().filter(|_| package.role == plan.core) {
        let version = bundled.version.as_ref().map(|version| format!(" = {version}")).unwrap_or_default();
        text += &tag("Provides", &format!("bundled({}){version}", literal(&text::one_line(&bundled.name))));
    }
    // Whoever links a static library or a header-only one has to say so by this name.
    let is_static = package.files.iter().any(|file| file.path.ends_with(".a")) || !plan.core.is_library();
    if package.role == Role::Development && is_static {
        text += &tag("Provides", &format!("%{{name}}-static = {epoch}%{{version}}-%{{release}}"));
    }
    // rpm's generator does not look behind a link to a directory.
    for link in package.links.iter().filter(|link| !link.path.ends_with(".pc")) {
        text += &tag("Provides", &format!("cmake({}) = %{{version}}", literal(text::base_name(&link.path))));
    }
    if recipe.layout.private && package.role.is_library() && recipe.target.rpm.soname_packages {
        text += &["Provides", "Conflicts"].map(|name| tag(name, "%{name}-private-libraries")).concat();
    }
    text
}

fn sources(recipe: &Recipe) -> String {
    let mut text = lines(recipe.release.excluded.iter().map(|(pattern, reason)| {
        literal(&text::one_line(&format!("# Left out of the tarball: {pattern} ({reason})")))
    }));
    if let Some(url) = &recipe.profile.upstream.git {
        text = format!("# A release of {}\n{text}", literal(&text::one_line(url)));
    }
    for (number, tarball) in recipe.release.tarballs.iter().enumerate() {
        let version = upstream_version(recipe);
        text += &tag(&format!("Source{number}"), &tarball.name.replacen(&format!("_{version}"), "_%{version}", 1));
    }
    for (number, patch) in recipe.patches.iter().enumerate() {
        text.extend(patch.subject().map(|subject| format!("# {}\n", literal(&text::one_line(&subject)))));
        text += &tag(&format!("Patch{number}"), text::base_name(&patch.name));
    }
    text
}

fn subpackage(input: &Input<'_>, package: &Package) -> String {
    let plan = input.plan;
    let argument = section_argument(plan, &package.role);
    let architecture = if package.independent { tag("BuildArch", "noarch") } else { String::new() };
    let tags = [tag("Summary", &summary(&package.summary)), architecture, relations(input, package)].concat();
    let text = format!("%package{argument}\n{tags}\n{}", description(&argument, &package.description));
    with_feature(&plan.recipe, plan.feature_of(&package.role), &text, "")
}

pub fn write(input: &Input<'_>) -> String {
    let (plan, recipe) = (input.plan, &input.plan.recipe);
    let (main, others): (Vec<&Package>, Vec<&Package>) =
        plan.packages.iter().partition(|package| section_argument(plan, &package.role).is_empty());
    let cpus = recipe.only.clone().map_or(recipe.cpus(), |backend| plan.cpus_of(&Role::Backend(backend)));
    let is_noarch = !main.is_empty() && plan.packages.iter().all(|package| package.independent);
    let identity = [
        tag("Name", &source_name(recipe)),
        tag("Epoch", &recipe.profile.epoch.map(|epoch| epoch.to_string()).unwrap_or_default()),
        tag("Version", &upstream_version(recipe)),
        tag("Release", &format!("{}%{{?dist}}", recipe.revision())),
        tag("Summary", &summary(&recipe.summary)),
        tag("License", &input.licensing.of_binaries(input.built_directories).to_string()),
        tag("URL", &literal(recipe.homepage.as_deref().unwrap_or_default())),
        sources(recipe),
        tag("BuildArch", if is_noarch { "noarch" } else { "" }),
        // Fedora's guidelines add noarch to the list of a noarch package.
        tag("ExclusiveArch", &(cpu_list(cpus) + if is_noarch && !cpus.is_empty() { " noarch" } else { "" })),
    ];
    let mut always = always_needed(recipe);
    let is_systemds =
        |path: &str| ["/usr/lib/udev/", "/usr/lib/systemd/system/"].iter().any(|top| path.starts_with(top));
    always.extend(plan.files().any(|(_, file)| is_systemds(&file.path)).then(|| "systemd-rpm-macros".to_owned()));
    let of_features = recipe.features.iter().map(|feature| {
        with_feature(recipe, Some(feature), &build_requires(&needed_by(&feature.dependencies) - &always), "")
    });
    let no_debug_data =
        if plan.packages.iter().any(Package::has_linked_files) { "" } else { "%global debug_package %{nil}\n" };
    let parts = [
        switches(recipe),
        settings(recipe),
        filters(plan) + no_debug_data,
        identity.concat(),
        build_requires(always.clone()) + &of_features.collect::<String>(),
        main.iter().map(|package| relations(input, package)).collect(),
        description("", main.first().map_or(&recipe.description, |package| &package.description)),
    ];
    blocks(parts.into_iter().chain(others.iter().map(|package| subpackage(input, package))))
}
