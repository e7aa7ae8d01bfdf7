//! Reads what a failed configure did not find, and where the archive has it.

use std::sync::LazyLock;

use regex::Regex;

use super::lookups::{Lookup, module_name};
use crate::profile::Sought;

/// Each group is named after what it catches. `variables` are those of searches for files.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let ways = [
        r#"package configuration file provided by "(?<config>[^"]+)""#,
        r"Could NOT find (?<package>[\w.+-]+)(?: \(missing: (?<variables>[^)]*)\))?",
        r"(?:No package|Package) '(?<module>[^']+)'(?:, required by '[^']*',)? (?:not )?found",
        r"required packages were not found:(?<modules>(?: - \S+)+)",
        r"Could not find (?<variable>\w+) using the following",
        r"set to NOTFOUND\. Please set them[^:]*: (?<unset>\w+)",
    ];
    Regex::new(&ways.join("|")).expect("a valid pattern")
});

/// What the output of CMake says it lacks, the last complaint first, since that one stopped it.
pub fn complaints(output: &str, lookups: &[Lookup]) -> Vec<(Sought, String)> {
    let output = crate::text::one_line(output);
    let names = |lookup: &Lookup| lookup.names.iter().map(|name| (lookup.kind, name.clone())).collect::<Vec<_>>();
    let mut all = Vec::new();
    for complaint in COMPLAINT.captures_iter(&output) {
        let group = |name: &str| complaint.name(name).map(|found| found.as_str());
        let package = group("config").or(group("package"));
        let variables: Vec<&str> =
            ["variables", "variable", "unset"].into_iter().filter_map(group).flat_map(str::split_whitespace).collect();
        let is_unmet =
            |lookup: &&Lookup| lookup.variable.as_ref().is_some_and(|variable| variables.contains(&variable.as_str()));
        let is_inside = |lookup: &&Lookup| lookup.module.is_some() && lookup.module.as_deref() == package;
        let listed = group("modules").unwrap_or_default().split(" - ").skip(1);
        let named = [(Sought::Package, package), (Sought::Module, group("module"))]
            .into_iter()
            .chain(listed.map(|module| (Sought::Module, Some(module_name(module)))))
            .filter_map(|(kind, name)| Some((kind, name?.to_owned())));
        all.push(
            named
                .chain(lookups.iter().filter(is_unmet).chain(lookups.iter().filter(is_inside)).flat_map(names))
                .collect::<Vec<_>>(),
        );
    }
    all.into_iter().rev().flatten().collect()
}

/// Whether a line of the archive's file index is the file that satisfies a search.
pub fn pattern(kind: Sought, name: &str) -> Result<regex::bytes::Regex, regex::Error> {
    let name = regex::escape(name);
    let path = match kind {
        Sought::Package => format!(r"usr/(lib|share)/\S*/(?i:{name})(Config|-config)\.cmake"),
        Sought::Library => format!(r"usr/lib/([\w-]+-linux-\w+/)?(lib)?{name}\.so"),
        Sought::Header => format!(r"usr/include/([\w-]+-linux-\w+/)?{name}"),
        Sought::Program => format!("usr/bin/{name}"),
        Sought::Module => format!(r"usr/(lib|share)/([\w-]+-linux-\w+/)?pkgconfig/{name}\.pc"),
    };
    regex::bytes::Regex::new(&format!(r"(?m-u)^{path} +(?:[\w-]+/)+(?<package>[a-z0-9.+-]+)"))
}
