//! Upstream's optional dependencies, which `--with` and `--without` switch where no profile defines a feature.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Choices, Define, Recipe, Upstream, Value, guess};
use crate::cmake::options::{Declared, truth};
use crate::cmake::targets;
use crate::deps::{self, Lookup, Table};
use crate::distro::Target;
use crate::text;

/// The declared switches that conditions test, outermost first, each with the value that lets the guarded part run.
pub fn switches<'a>(guards: &'a [String], declared: &Declared) -> Vec<(&'a str, bool)> {
    let terms = guards
        .iter()
        .filter(|guard| !guard.contains(" OR ") && !guard.starts_with("NOT ("))
        .flat_map(|guard| guard.split(" AND "));
    let switch = |term: &'a str| {
        let name = term.trim_start_matches("NOT ").trim_matches(['$', '{', '}']);
        declared.get(name).filter(|option| option.kind == "BOOL").map(|_| (name, !term.starts_with("NOT ")))
    };
    terms.filter_map(switch).collect()
}

/// The switches without whose value upstream makes no library of the project's name.
pub fn vital_switches(upstream: &Upstream<'_>) -> BTreeSet<(String, bool)> {
    let libraries = targets::commands(upstream.listing).into_iter().filter(|(name, statement)| {
        statement.is_product() && statement.command.name.ends_with("library") && stem(name) == stem(upstream.name)
    });
    let needs = libraries.map(|(_, library)| BTreeSet::from_iter(switches(&library.command.guards, upstream.declared)));
    let common = needs.reduce(|one, other| &one & &other).unwrap_or_default();
    common.into_iter().map(|(switch, value)| (switch.to_owned(), value)).collect()
}

/// Whether a switch is one such as `USE_FOO`, `USE_SYSTEM_LIBFOO` or `FOO_SUPPORT` for what a search is for.
pub fn turns_on(switch: &str, feature: &str, lookup: &Lookup) -> bool {
    let asked = ["WITH_", "USE_", "ENABLE_", "BUILD_"].iter().filter_map(|verb| Some(switch.rsplit_once(verb)?.1));
    let asked = asked.map(|name| name.trim_start_matches("SYSTEM_").trim_start_matches("EXTERNAL_"));
    asked.chain(switch.strip_suffix("_SUPPORT")).any(|name| is_name_of(name, feature, lookup))
}

/// Whether a switch is one such as `APP_FOO`, which tells what it does only where it stands around the search.
pub fn ends_in(switch: &str, feature: &str, lookup: &Lookup) -> bool {
    switch.match_indices('_').any(|(at, _)| is_name_of(&switch[at..], feature, lookup))
}

fn is_name_of(name: &str, feature: &str, lookup: &Lookup) -> bool {
    // A search may name the version of an interface, as those for `SDL2` and `dbus-1` do.
    let unversioned = lookup.names[0].trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    [feature, &lookup.names[0], unversioned].map(stem).contains(&stem(name))
}

fn stem(name: &str) -> String {
    text::letters(name).trim_prefix("lib").to_owned()
}

fn is_named_after(switch: &str, feature: &str, lookup: &Lookup) -> bool {
    let words: Vec<String> = switch.split('_').map(text::letters).collect();
    let is_in_it = |name: &str| {
        (0..words.len()).any(|start| (start..words.len()).any(|end| words[start..=end].concat() == text::letters(name)))
    };
    is_in_it(feature) || is_in_it(&lookup.names[0])
}

/// The searches that a build can do without, each with its name as a feature.
fn searches(upstream: &Upstream<'_>, table: &Table) -> Vec<(String, Lookup)> {
    let is_optional = |lookup: &Lookup| !lookup.required || !switches(&lookup.guards, upstream.declared).is_empty();
    let own =
        deps::lookups(upstream.listing).into_iter().filter(|lookup| lookup.module().is_none() && is_optional(lookup));
    own.map(|lookup| (table.feature_name(&lookup), lookup)).filter(|(name, _)| name != deps::COMPILER).collect()
}

pub fn names(upstream: &Upstream<'_>, table: &Table) -> BTreeSet<String> {
    searches(upstream, table).into_iter().map(|(name, _)| name).collect()
}

/// The features worth telling of: those that gpack knows the target to have packages for.
pub fn offered(upstream: &Upstream<'_>, table: &Table, target: &Target) -> BTreeSet<String> {
    let has_packages = |name: &String| {
        table.0.get(name).and_then(|entry| target.pick(&entry.packages)).is_some_and(|packages| !packages.is_empty())
    };
    names(upstream, table).into_iter().filter(has_packages).collect()
}

impl Recipe {
    /// Sets the switches that lead to the optional dependencies asked for, by name or by one of those switches.
    pub(super) fn wish(&mut self, choices: &Choices, upstream: &Upstream<'_>) -> Result<()> {
        let is_own_feature = |name: &String| self.profile.features.contains_key(name);
        let searches: Vec<_> = searches(upstream, &Table::load(&self.profile)?)
            .into_iter()
            .filter(|(name, _)| !is_own_feature(name))
            .collect();
        // Only a configure may show the search for one of these.
        self.unwished.extend(guess::always_wanted()?.into_iter().filter(|name| choices.without.contains(name)));
        for (name, lookup) in &searches {
            let leading = switches(&lookup.guards, upstream.declared);
            let own = || leading.iter().filter(|(switch, _)| is_named_after(switch, name, lookup));
            let is_set = |(switch, value): &(&str, bool)| {
                self.options.iter().any(|define| {
                    define.variable() == *switch
                        && matches!(&define.value, Value::Text(set) if truth(set) == Some(*value))
                })
            };
            let (settings, reason): (Vec<(&str, bool)>, _) = if choices.without.contains(name) {
                self.unwished.insert(name.clone());
                (own().map(|(switch, value)| (*switch, !value)).collect(), format!("{name} is not wanted"))
            } else if !self.wishes.contains(name) && (choices.with.contains(name) || own().any(is_set)) {
                self.wishes.extend(choices.with.contains(name).then(|| name.clone()));
                (leading.clone(), format!("upstream looks for {name} only then"))
            } else {
                continue;
            };
            for (switch, value) in settings {
                self.guess(Define::switch(switch, value), &reason);
            }
        }
        Ok(())
    }

    /// Whether gpack may give a switch the other value. Packages without the project's library would be no use.
    pub fn may_flip(&self, switch: &str, value: bool) -> bool {
        self.is_free(switch) && !self.vital_switches.contains(&(switch.to_owned(), value))
    }

    /// Turns off the innermost of the switches that lead to something, unless a person chose it.
    /// Returns whether there was one.
    pub fn avoid(&mut self, guards: &[String], declared: &Declared, reason: &str) -> bool {
        let leading = switches(guards, declared);
        let free = leading.into_iter().rfind(|(switch, value)| self.may_flip(switch, *value));
        free.inspect(|(switch, value)| self.guess(Define::switch(switch, !value), reason)).is_some()
    }
}
