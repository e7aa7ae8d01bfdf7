//! The project's name, and values for its switches, for where the profile is silent.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::resolve::check_package_name;
use super::{Define, Recipe, Upstream};
use crate::cmake::listing::{LISTS, Listing, Statement};
use crate::cmake::options::{CmakeOption, truth};
use crate::embedded;
use crate::profile::Profile;
use crate::text;
use crate::toolchain::version_key;

/// Where GPU vendors' own installers put their SDKs.
pub const VENDOR_PREFIXES: [&str; 2] = ["/opt/rocm", "/usr/local/cuda"];
/// Only CMake 4 reads this, so an older one calls it unused.
pub const OLDEST_POLICY: &str = "CMAKE_POLICY_VERSION_MINIMUM";
pub const BUILD_TYPE_VARIABLE: &str = "CMAKE_BUILD_TYPE";
/// Of CMake's own build types, the nearest to a distribution's flags.
pub const BUILD_TYPE: &str = "RelWithDebInfo";

#[derive(Deserialize)]
struct Guess {
    name: String,
    value: Option<String>,
    #[serde(default)]
    reason: String,
}

/// The value after `keyword` in the top `project` command, or its name if there is no keyword.
pub(super) fn project_argument(listing: &Listing, keyword: Option<&str>) -> Option<String> {
    let arguments = &listing.project()?.arguments;
    let index = keyword.map_or(Some(0), |keyword| Some(arguments.iter().position(|word| word == keyword)? + 1))?;
    let value = arguments.get(index)?;
    match value.strip_circumfix("${", '}') {
        Some(variable) => {
            let before = listing
                .statements
                .iter()
                .map(|statement| &statement.command)
                .take_while(|command| command.name != "project");
            let sets = before.filter(|command| command.name == "set" && command.guards.is_empty());
            sets.filter(|set| set.arguments.first().is_some_and(|name| name == variable)).last()?.arguments.get(1)
        }
        None => Some(value),
    }
    .filter(|value| !value.contains("${"))
    .cloned()
}

/// The source package's name. `label` is what the source was called where it came from.
pub fn project_name(profile: &Profile, listing: &Listing, label: Option<&str>) -> Result<String> {
    let guessed = || {
        let name = label.map(str::to_owned).or_else(|| project_argument(listing, None))?;
        Some(name.to_lowercase().replace(['_', ' ', '|', ':', '/'], "-"))
    };
    let name = profile
        .name
        .clone()
        .or_else(guessed)
        .context("the project has no name in its CMake files; give `name` in a profile")?;
    check_package_name(&name, "the name").context("give another `name` in a profile")?;
    Ok(name)
}

pub fn cmake_directory(listing: &Listing) -> String {
    let top = listing.statements.first().filter(|statement| text::base_name(&statement.file) == LISTS);
    top.map(|statement| text::parent(&statement.file)).unwrap_or_default().to_owned()
}

/// A project that Meson builds may hold a CMake project that only shows how to use it.
pub fn ensure_cmake_builds_it(profile: &Profile, upstream: &Upstream<'_>) -> Result<()> {
    let directory = cmake_directory(upstream.listing);
    let is_doubtful = !directory.is_empty() && profile.name.is_none();
    let meson = is_doubtful.then(|| text::read_unless_link(&upstream.tree.join("meson.build"))).flatten();
    let stated = meson.as_deref().and_then(|meson| text::pattern(r"(?m)^project\s*\(\s*'([^']+)'").captures(meson));
    let Some((stated, found)) = stated.zip(project_argument(upstream.listing, None)) else { return Ok(()) };
    let (whole, part) = (text::letters(&stated[1]), text::letters(&found));
    ensure!(
        whole.contains(&part) || part.contains(&whole),
        "Meson builds {}, and {directory}/{LISTS} is another project, {found}; gpack packages CMake projects. \
         If you mean that one, give its `name` in a profile",
        &stated[1]
    );
    Ok(())
}

/// Returns whether that is a change. debhelper's own is `None`.
pub fn name_build_type(recipe: &mut Recipe, kind: &str) -> bool {
    let (define, before) = (Define::text(BUILD_TYPE_VARIABLE, kind), recipe.defines());
    recipe.guess(define.clone(), "upstream or a dependency knows only CMake's own build types");
    !before.contains(&define) && recipe.defines().contains(&define)
}

/// The optional dependencies that are worth having whenever upstream looks for them.
pub fn always_wanted() -> Result<Vec<String>> {
    embedded::table("wanted.yaml")
}

/// Values for upstream's switches that suit a distribution, where nobody has chosen one.
pub fn switches(recipe: &Recipe, upstream: &Upstream<'_>) -> Result<Vec<(Define, String)>> {
    let (declared, listing) = (upstream.declared, upstream.listing);
    let guesses: Vec<Guess> = embedded::table("guesses.yaml")?;
    let names = regex::RegexSet::new(guesses.iter().map(|guess| format!("(?i){}", guess.name)))?;
    let conditions = listing.commands("install").flat_map(|install| &install.command.guards);
    let tested = conditions.map(|guard| guard.trim_matches(['$', '{', '}'])).filter(|name| {
        let is_set = |set: &Statement| set.command.arguments.first().is_some_and(|variable| variable == name);
        let is_parameter = |parse: &Statement| {
            parse.command.arguments.iter().take(3).any(|prefix| name.starts_with(&format!("{prefix}_")))
        };
        name.ends_with("_INSTALL")
            && text::is_plain(name, "_")
            && !listing.commands("set").any(is_set)
            && !listing.commands("cmake_parse_arguments").any(is_parameter)
    });
    // CMake and its modules read the first two whether or not upstream declares them.
    let undeclared = [("BUILD_SHARED_LIBS", "OFF"), ("BUILD_TESTING", "ON")]
        .into_iter()
        .chain(BTreeSet::from_iter(tested).into_iter().map(|name| (name, "OFF")))
        .filter(|(name, _)| !declared.contains_key(*name));
    let all = declared
        .values()
        .filter(|option| option.kind == "BOOL")
        .map(|option| (option.name.as_str(), option.default.as_str()));
    let guess = |(name, default): (&str, &str)| {
        let guess = &guesses[names.matches(name).iter().next()?];
        let value = guess.value.as_ref().filter(|value| truth(value) != truth(default) && !recipe.is_chosen(name))?;
        if truth(default) == Some(true) && !recipe.may_flip(name, true) {
            return None;
        }
        Some((Define::text(name, value), guess.reason.clone()))
    };
    let is_vendor_prefix = |option: &&CmakeOption| {
        VENDOR_PREFIXES.contains(&option.default.trim_end_matches('/'))
            && !option.name.starts_with("CMAKE_")
            && !option.name.starts_with("CPACK_")
    };
    let prefixes = declared.values().filter(is_vendor_prefix).filter(|option| !recipe.is_chosen(&option.name));
    let prefixes = prefixes
        .map(|option| (Define::text(&option.name, "/usr"), format!("distributions have no {}", option.default)));
    let is_too_old = |statement: &Statement| {
        let range = text::after(&statement.command.arguments, "VERSION");
        range
            .and_then(|range| range.rsplit("...").next())
            .is_some_and(|last| !last.contains('$') && version_key(last) < version_key("3.5"))
    };
    let is_refused = listing.commands("cmake_minimum_required").chain(listing.commands("cmake_policy")).any(is_too_old);
    let policy = (is_refused && !recipe.is_chosen(OLDEST_POLICY)).then(|| {
        (Define::text(OLDEST_POLICY, "3.5"), "CMake 4 refuses the older version that upstream names".to_owned())
    });
    Ok(all.chain(undeclared).filter_map(guess).chain(prefixes).chain(policy).collect())
}
