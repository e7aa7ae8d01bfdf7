//! Rules about installed files. Each is a pure function from facts to findings.

pub mod abi;
mod build_files;
pub mod compilation;
mod gpu;
pub mod loading;
mod placement;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

pub use self::placement::is_standard;
use crate::inventory::{Entry, Inventory};
use crate::plan::{Plan, Role};
use crate::toolchain::{self, Toolchain};
use crate::{embedded, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub severity: Severity,
    pub summary: String,
    pub harm: String,
    pub fix: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub rule: String,
    pub path: String,
    pub message: String,
}

/// What the files are checked against.
pub struct Surroundings<'a> {
    /// The names of the libraries that the system's loader finds by itself.
    pub system_libraries: &'a BTreeSet<String>,
    /// What the files were meant to be, if gpack built them.
    pub plan: Option<&'a Plan>,
    pub build_directory: Option<&'a str>,
}

#[derive(Clone)]
pub struct Findings {
    rules: IndexMap<String, Rule>,
    found: BTreeSet<Finding>,
}

struct Subject<'a> {
    inventory: &'a Inventory,
    around: &'a Surroundings<'a>,
    toolchains: Vec<Toolchain>,
    /// The planned package of each path.
    roles: std::collections::BTreeMap<&'a str, &'a Role>,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

pub fn rules() -> Result<IndexMap<String, Rule>> {
    embedded::table("rules.yaml")
}

pub fn has_errors(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

impl Findings {
    pub fn new() -> Result<Self> {
        Ok(Self { rules: rules()?, found: BTreeSet::new() })
    }

    fn add(&mut self, rule: &str, path: &str, message: String) {
        self.add_if_sure(true, rule, path, message);
    }

    /// Where the facts leave room for an innocent explanation, an error is only a warning.
    fn add_if_sure(&mut self, is_sure: bool, rule: &str, path: &str, message: String) {
        let severity = self.rules.get(rule).map_or(Severity::Error, |rule| rule.severity);
        let severity = if is_sure { severity } else { severity.max(Severity::Warning) };
        self.found.insert(Finding { severity, rule: rule.to_owned(), path: path.to_owned(), message });
    }

    /// The findings, worst first. Those that the profile allows are information, with its reason.
    pub fn finish(self, allowed: &IndexMap<String, String>) -> Result<Vec<Finding>> {
        for (rule, reason) in allowed {
            ensure!(
                self.rules.contains_key(rule),
                "the profile allows the unknown rule `{rule}`{}",
                text::suggestion(rule, self.rules.keys())
            );
            ensure!(
                !reason.trim().is_empty(),
                "the profile allows `{rule}` without a reason; write one after the colon"
            );
        }
        let excuse = |finding: Finding| match allowed.get(&finding.rule) {
            Some(reason) => Finding {
                severity: Severity::Info,
                message: format!("{} (allowed: {reason})", finding.message),
                ..finding
            },
            None => finding,
        };
        Ok(self.found.into_iter().map(excuse).collect::<BTreeSet<_>>().into_iter().collect())
    }
}

impl Subject<'_> {
    /// Whether a file ends up in a package. Without a plan, all do.
    fn is_shipped(&self, path: &str) -> bool {
        self.around.plan.is_none() || self.roles.contains_key(path)
    }

    fn objects(&self) -> impl Iterator<Item = (&str, &crate::elf::Object)> {
        self.inventory.objects().filter(|(path, _)| self.is_shipped(path))
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.inventory
            .entries
            .iter()
            .map(|(path, entry)| (path.as_str(), entry))
            .filter(|(path, _)| self.is_shipped(path))
    }

    fn is_driver(&self, soname: &str) -> bool {
        self.toolchains.iter().any(|toolchain| toolchain.drivers.iter().any(|driver| driver == soname))
    }
}

pub fn inspect(inventory: &Inventory, around: &Surroundings<'_>, findings: &mut Findings) -> Result<()> {
    let roles = around
        .plan
        .iter()
        .flat_map(|plan| plan.files())
        .map(|(package, file)| (file.path.as_str(), &package.role))
        .collect();
    let subject = Subject { inventory, around, toolchains: toolchain::all()?.into_values().collect(), roles };
    for (path, entry) in subject.entries() {
        if let Entry::Damaged(cause) = entry {
            findings.add("damaged-object", path, cause.clone());
        }
    }
    placement::check(&subject, findings);
    loading::check(&subject, findings);
    gpu::check(&subject, findings);
    build_files::check(&subject, findings);
    Ok(())
}

/// Compares built packages with the plan. `name_of` gives a planned package's name.
pub fn compare(plan: &Plan, built: &Inventory, name_of: &dyn Fn(&Role) -> String, findings: &mut Findings) {
    let is_built = |name: &str| built.packages.iter().any(|package| package.name == name);
    for (package, file) in plan.files() {
        let name = name_of(&package.role);
        // Both distributions compress manual pages and some documents.
        let owner = built.owners.get(&file.path).or_else(|| built.owners.get(&format!("{}.gz", file.path)));
        let may_be_renamed = matches!(package.role, Role::Documentation | Role::Python(_));
        if owner != Some(&name) && is_built(&name) && !may_be_renamed {
            findings.add(
                "package-differs-from-plan",
                &file.path,
                format!("planned for {name}, but it is in {}", owner.map_or("no package", String::as_str)),
            );
        }
    }
}
