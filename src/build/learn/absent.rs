//! Does without what the source tree lacks, such as a git submodule: by the distribution's copy, or by leaving it out.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexSet;
use regex::Regex;

use super::bare::Commands;
use super::{Attempt, Learner};
use crate::cmake::listing::{Place, dispensable};
use crate::deps::{Lookup, Reached};
use crate::profile::Sought;
use crate::recipe::copies::CHECKOUT;
use crate::recipe::{Define, Recipe, edits};
use crate::text::{self, pattern};

/// How the variables end that say where the source of another project lies.
const LOCATIONS: [&str; 8] =
    ["_INSTALL_DIR", "_SOURCE_DIR", "_SRC_DIR", "_ROOT_DIR", "_DIR", "_ROOT", "_PATH", "_HOME"];
pub const GLOBAL_SINCE: &str = "3.24";
/// It has `include` where a source tree does.
pub const SYSTEM: &str = "/usr";

/// The conditions under which upstream says that a copy is absent.
static LACKS_COPY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^NOT \(?(?:TARGET (?<target>[\w+-]+)|(?:EXISTS|IS_DIRECTORY) \S*?/(?<directory>[\w+-]+)(?:/CMakeLists\.txt|/\.git|/include\S*|/)?"?)\)?$"#,
    )
});

/// The project that a variable such as `FOO_SOURCE_DIR` is about.
fn located_by(variable: &str) -> Option<&str> {
    LOCATIONS.iter().find_map(|ending| variable.strip_suffix(ending)).filter(|name| !name.starts_with("CMAKE"))
}

/// The search whose targets reach the whole project, as those of a copy do.
pub fn global_search(package: &str) -> String {
    format!("find_package({package} REQUIRED GLOBAL)")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_+-".contains(c)).filter(|word| !word.is_empty())
}

/// A copy's targets have no namespace, and those of the package that replaces it do. Linked by name alone, they
/// would lack their flags and the libraries that they need in their turn.
pub fn alias_targets(recipe: &mut Recipe, attempt: &Attempt, commands: &Commands) {
    let (linked, edit) = (commands.linked_by_name(), &mut recipe.profile.edit);
    let replaces_copy = |search: usize| {
        let command = format!("find_package({})", attempt.calls[search].arguments.join(" "));
        command.ends_with(" GLOBAL)")
            && [&edit.subdirectories, &edit.checks, &edit.cpm_packages]
                .into_iter()
                .flat_map(BTreeMap::values)
                .any(|other| *other == command)
    };
    let imports =
        attempt.calls.iter().filter(|call| call.name == "add_library" && call.within.is_some_and(replaces_copy));
    for target in imports.map(|call| &call.arguments[0]).filter(|target| text::is_plain(target, edits::IN_TARGET)) {
        if let Some((_, name)) = target.rsplit_once("::").filter(|(_, name)| linked.contains(name)) {
            edit.aliases.entry(name.to_owned()).or_insert_with(|| target.clone());
        }
    }
}

impl Learner<'_> {
    /// Adds the distribution's copy of a project. Returns the command that takes the place of building it, if there is a copy.
    pub(super) fn system_copy(&mut self, recipe: &mut Recipe, name: &str) -> Result<Option<String>> {
        let name = &*CHECKOUT.replace(name, "");
        if !words(name).eq([name]) || text::letters(name) == text::letters(&recipe.name) {
            return Ok(None);
        }
        let (lower, arguments) = (name.to_lowercase(), self.upstream.listing.arguments());
        let stem = lower.trim_start_matches("lib");
        let mut namespaces = arguments.filter_map(|word| Some(word.split_once("::")?.0));
        let namespace = namespaces
            .find(|namespace| words(namespace).eq([*namespace]) && text::letters(namespace) == text::letters(stem));
        let headers =
            ["h", "hpp"].iter().flat_map(|ending| [format!("{stem}.{ending}"), format!("{stem}/{stem}.{ending}")]);
        let has_scope = recipe.target.has_cmake(GLOBAL_SINCE);
        let search =
            |name: &str| if has_scope { global_search(name) } else { format!("find_package({name} REQUIRED)") };
        let only_headers = format!("add_library({lower} INTERFACE IMPORTED GLOBAL)");
        let mut ways = Vec::from_iter(namespace.map(|name| (Sought::Package, name.to_owned(), search(name))));
        // Without the scope, its targets would not reach the rest of the project.
        let package = self.supplier.cmake_package(name)?.filter(|_| has_scope);
        ways.extend(package.map(|name| (Sought::Package, name.clone(), search(&name))));
        ways.push((Sought::Library, stem.to_owned(), String::new()));
        ways.extend(headers.map(|header| (Sought::Header, header, only_headers.clone())));
        ways.push((Sought::Package, name.to_owned(), search(name)));
        for (kind, name, command) in ways {
            if self.supplier.provide(recipe, &Reached::unmet(kind, &name).lookup)? {
                return Ok(Some(command));
            }
        }
        Ok(None)
    }

    /// Points upstream's variable for another project's source at the distribution's copy, if `told` names either,
    /// or the command that has failed reads the variable and nothing sets it.
    pub(super) fn point_at_system(&mut self, recipe: &mut Recipe, told: &str, failed: Option<&Place>) -> Result<bool> {
        let upstream = self.upstream;
        let unset = failed.map(|place| upstream.listing.unset_at(place)).unwrap_or_default();
        let declared = upstream.declared.keys().map(String::as_str);
        let variables: IndexSet<&str> =
            upstream.listing.tested_for_definition().chain(declared).chain(unset.iter().copied()).collect();
        for (variable, name) in variables.into_iter().filter_map(|variable| Some((variable, located_by(variable)?))) {
            let is_told = words(told).any(|word| word == variable || text::letters(word) == text::letters(name));
            if (is_told || unset.contains(&variable))
                && recipe.is_free(variable)
                && self.tried.insert(variable.to_owned())
                && self.system_copy(recipe, name)?.is_some()
            {
                recipe.guess(
                    Define::text(variable, SYSTEM),
                    &format!("the distribution has {name}, which the source lacks"),
                );
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes out upstream's own error about an absent copy, if the distribution has that project.
    pub(super) fn replace_check(&mut self, recipe: &mut Recipe, place: &Place) -> Result<bool> {
        let condition = self.upstream.listing.at(place).and_then(edits::check);
        let Some(found) = condition.and_then(|condition| LACKS_COPY.captures(condition)) else { return Ok(false) };
        let ((condition, [name]), mut changed) = (found.extract(), recipe.clone());
        let Some(command) = self.system_copy(&mut changed, name)? else { return Ok(false) };
        // A directory is replaced where it is added.
        let command = if found.name("target").is_some() { command } else { String::new() };
        let is_new = changed.profile.edit.checks.insert(condition.to_owned(), command).is_none();
        if is_new {
            *recipe = changed;
        }
        Ok(is_new)
    }

    /// Replaces an `add_subdirectory` at which configuring has failed for want of the directory.
    pub(super) fn replace_absent(&mut self, recipe: &mut Recipe, attempt: &Attempt, place: &Place) -> Result<bool> {
        let call = attempt.calls.iter().rfind(|call| call.name == "add_subdirectory" && call.place() == place);
        let directory = self.upstream.listing.at(place).and_then(edits::subdirectory);
        let Some((given, directory)) = call.and_then(|call| call.arguments.first()).zip(directory) else {
            return Ok(false);
        };
        let name = match given.trim_end_matches('/') {
            SYSTEM => words(text::base_name(&directory)).find_map(located_by).unwrap_or_default(),
            given => text::base_name(given),
        };
        let is_for_tests = dispensable(name).is_some() && !recipe.asks_for("TEST");
        let earlier = recipe.dependencies.len();
        let command = if is_for_tests { Some(String::new()) } else { self.system_copy(recipe, name)? };
        if command.as_ref().is_some_and(|command| command.starts_with("find_package")) {
            let search = Lookup { place: place.clone(), ..Reached::unmet(Sought::Package, name).lookup };
            self.supplier.put_down_to(&search, &recipe.dependencies[earlier..]);
        }
        Ok(command.is_some_and(|command| recipe.replace_subdirectory(&directory, &command)))
    }
}
