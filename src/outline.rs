//! A plan in brief, as the record keeps it, and what differs between those of two releases.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::installed::{Kind, split_soname};
use crate::license::Licensing;
use crate::plan::{Plan, Role};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Outline {
    /// The packages' version, without its revision.
    pub version: String,
    /// By what each is for, which outlasts its name.
    pub packages: BTreeMap<String, Package>,
    pub build_depends: BTreeSet<String>,
    pub licenses: BTreeSet<String>,
    pub sonames: BTreeSet<String>,
    pub takeovers: BTreeSet<Takeover>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    /// With `LIBDIR` for the library directory.
    pub files: BTreeSet<String>,
}

/// A package has files that another had before some version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Takeover {
    pub package: String,
    pub from: String,
    pub since: String,
}

/// The members of one set that came and went.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Turnover {
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Drift {
    pub sonames: Vec<Renamed>,
    pub renamed_packages: Vec<Renamed>,
    pub packages: Turnover,
    pub dependencies: Turnover,
    pub files: Turnover,
    pub licenses: Turnover,
}

#[derive(Clone, Debug, Serialize)]
pub struct Renamed {
    pub old: String,
    pub new: String,
}

fn turnover(old: &BTreeSet<String>, new: &BTreeSet<String>) -> Turnover {
    Turnover { added: new.difference(old).cloned().collect(), removed: old.difference(new).cloned().collect() }
}

impl Outline {
    pub fn of(
        plan: &Plan,
        licensing: &Licensing,
        name_of: &dyn Fn(&Role) -> String,
        version: &str,
        build_depends: Vec<String>,
    ) -> Self {
        let mut outline = Self {
            version: version.rsplit_once('-').map_or(version, |(upstream, _)| upstream).to_owned(),
            build_depends: build_depends.into_iter().collect(),
            licenses: licensing.groups.iter().flat_map(|group| group.license.terms()).map(str::to_owned).collect(),
            ..Self::default()
        };
        for package in &plan.packages {
            let mut files = BTreeSet::new();
            for file in &package.files {
                match &file.kind {
                    // The real file's name changes with every release, and says nothing.
                    Kind::Library { soname } if !file.path.ends_with(soname) => continue,
                    Kind::Library { soname } => drop(outline.sonames.insert(soname.clone())),
                    _ => {}
                }
                files.insert(file.path.replacen(&plan.recipe.layout.libdir, "LIBDIR", 1));
            }
            let purpose = match &package.role {
                Role::Library { name, .. } | Role::Backend(name) => format!("{} {name}", package.role.name()),
                role => role.name().to_owned(),
            };
            outline.packages.insert(purpose, Package { name: name_of(&package.role), files });
        }
        outline
    }

    /// Keeps the takeovers of the outline before, and adds one wherever a file has changed packages since.
    /// `reissue` is the whole version, if it is a further upload of one release.
    pub fn following(mut self, old: &Self, reissue: Option<String>) -> Self {
        let since = if self.version == old.version { reissue } else { Some(self.version.clone()) };
        let renames = self.renamed_packages(old);
        let renamed = |name: &String| {
            renames.iter().find(|renamed| renamed.old == *name).map_or(name, |renamed| &renamed.new).clone()
        };
        let mut takeovers: BTreeSet<Takeover> = old
            .takeovers
            .iter()
            .map(|takeover| Takeover { package: renamed(&takeover.package), ..takeover.clone() })
            .collect();
        for package in self.packages.values() {
            let Some(since) = &since else { break };
            let earlier = old
                .packages
                .values()
                .filter(|earlier| earlier.name != package.name && !earlier.files.is_disjoint(&package.files));
            takeovers.extend(earlier.map(|earlier| Takeover {
                package: package.name.clone(),
                from: earlier.name.clone(),
                since: since.clone(),
            }));
        }
        takeovers.retain(|takeover| takeover.package != takeover.from);
        self.takeovers = takeovers;
        self
    }

    pub fn renamed_packages(&self, old: &Self) -> Vec<Renamed> {
        let pairs = old
            .packages
            .iter()
            .filter_map(|(purpose, package)| Some((package.name.clone(), self.packages.get(purpose)?.name.clone())));
        pairs.filter(|(old, new)| old != new).map(|(old, new)| Renamed { old, new }).collect()
    }

    pub fn drift(&self, old: &Self) -> Drift {
        let successor = |gone: &String| {
            let new = self.sonames.difference(&old.sonames).find(|new| split_soname(new).0 == split_soname(gone).0)?;
            Some(Renamed { old: gone.clone(), new: new.clone() })
        };
        let only_in = |one: &Self, other: &Self| {
            one.packages
                .iter()
                .filter(|(purpose, _)| !other.packages.contains_key(*purpose))
                .map(|(_, package)| package.name.clone())
                .collect()
        };
        let files = |outline: &Self| outline.packages.values().flat_map(|package| package.files.clone()).collect();
        Drift {
            sonames: old.sonames.difference(&self.sonames).filter_map(successor).collect(),
            renamed_packages: self.renamed_packages(old),
            packages: Turnover { added: only_in(self, old), removed: only_in(old, self) },
            dependencies: turnover(&old.build_depends, &self.build_depends),
            files: turnover(&files(old), &files(self)),
            licenses: turnover(&old.licenses, &self.licenses),
        }
    }
}
