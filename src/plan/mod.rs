//! Which file goes to which package, and why. A pure function that knows no distribution's syntax.

pub mod discovery;
mod owner;
mod selectors;
pub mod smoke;
mod special;
mod unforeseen;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

pub use selectors::Selector;

use crate::distro::Cpu;
use crate::error::WorkFailed;
use crate::installed::{Installed, Kind, prints_build_flags};
use crate::profile::Strength;
use crate::recipe::{Feature, Recipe};
use crate::{python, text};
pub use owner::is_about_project;
pub use special::{Opened, stem};
pub use unforeseen::Unforeseen;

/// How the files for build systems end that name the library directory, wherever they lie themselves.
const LOCATING: [&str; 4] = [".pc", "-none.cmake", "-release.cmake", "-relwithdebinfo.cmake"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Tools,
    /// Named after the library that leads it.
    Library {
        name: String,
        abi: String,
    },
    Development,
    Backend(String),
    /// Named after its main module, as `import` has it.
    Python(String),
    Data,
    Documentation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlannedFile {
    pub path: String,
    pub kind: Kind,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub path: String,
    pub target: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub role: Role,
    pub summary: String,
    pub description: String,
    pub files: Vec<PlannedFile>,
    /// Select exactly its files, in a form that outlasts a new release or another CPU.
    pub selectors: Vec<Selector>,
    /// The project's own directories that hold its files and that no selector takes whole.
    pub directories: Vec<String>,
    /// Links that the packaging adds.
    pub links: Vec<Link>,
    /// Other packages of the project. A dependency is always on the same version.
    pub relations: Vec<(Strength, Role)>,
    /// Outside packages, each a list of alternatives.
    pub wants: Vec<(Strength, Vec<String>)>,
    /// The same files on every CPU, and no need for a package of the same CPU.
    pub independent: bool,
    /// Its builds for several CPUs can be installed together.
    pub coinstallable: bool,
}

/// Where in the build a backend-only package's plugin is made.
#[derive(Clone, Debug, Default)]
pub struct PartialBuild {
    pub directory: String,
    /// The targets that this directory installs; none where the clean root cannot configure them.
    pub targets: Vec<String>,
    /// The sonames of the core's libraries, and the directories in which they are linked.
    pub core_libraries: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub recipe: Recipe,
    pub packages: Vec<Package>,
    pub left_out: Vec<PlannedFile>,
    /// The package that plugins belong to, which a backend-only plan does not hold.
    pub core: Role,
    pub partial: Option<PartialBuild>,
    /// The names of the static libraries that have no code on this system. Only the compile shows them.
    pub empty_archives: BTreeSet<String>,
    pub opened: Opened,
    /// What this plan has beyond the one that the forecast gives.
    pub unforeseen: Option<Unforeseen>,
}

impl Role {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Library { .. } => "library",
            Self::Development => "development",
            Self::Backend(_) => "backend",
            Self::Python(_) => "python",
            Self::Data => "data",
            Self::Documentation => "documentation",
        }
    }

    pub fn is_python(&self) -> bool {
        matches!(self, Self::Python(_))
    }

    pub fn is_library(&self) -> bool {
        matches!(self, Self::Library { .. })
    }
}

impl Package {
    /// The files that the dynamic loader has work to do for, a library and its links counting as one.
    fn linked_files(&self) -> BTreeSet<&str> {
        let names = self.files.iter().filter_map(|file| match &file.kind {
            Kind::Library { soname } => Some(soname.as_str()),
            Kind::Program | Kind::Plugin => Some(text::base_name(&file.path)),
            _ => None,
        });
        names.collect()
    }

    pub fn has_linked_files(&self) -> bool {
        !self.linked_files().is_empty()
    }

    pub fn has_several_linked_files(&self) -> bool {
        self.linked_files().len() > 1
    }
}

/// The packages that run the scripts among these files. Examples need not run.
fn interpreters(files: &[PlannedFile]) -> BTreeSet<&'static str> {
    let package = |file: &PlannedFile| match &file.kind {
        Kind::Script { interpreter, .. } if !file.path.contains("/examples") && !file.path.contains("/doc/") => {
            ["python3", "perl", "ruby"]
                .into_iter()
                .find(|package| interpreter.starts_with(package.trim_end_matches('3')))
        }
        _ => None,
    };
    files.iter().filter_map(package).collect()
}

impl Plan {
    pub fn make(recipe: &Recipe, installed: &[Installed], partial: Option<PartialBuild>) -> Result<Self> {
        let rules = owner::Rules::new(recipe, installed, partial.is_some())?;
        let mut owned = BTreeMap::<Role, Vec<PlannedFile>>::new();
        let mut left_out = Vec::new();
        for file in installed {
            ensure!(
                !file.path.contains(char::is_control),
                "upstream installs {:?}, and no package can list a name with control characters",
                file.path
            );
            let (role, reason) = rules.owner(file);
            let planned = PlannedFile { path: file.path.clone(), kind: file.kind.clone(), reason };
            role.map_or(&mut left_out, |role| owned.entry(role).or_default()).push(planned);
        }
        left_out.extend(owner::spare_documents(recipe, &mut owned));
        for feature in &recipe.features {
            if let Some(plugin) =
                feature.files.first().filter(|plugin| !installed.iter().any(|file| plugin.matches(&file.path)))
            {
                let name = &feature.name;
                return Err(WorkFailed(format!("the {name} backend is on, but upstream installs no {}; look for its cause in the configure log, or use --without {name}", plugin.typed)).into());
            }
        }
        ensure!(
            !owned.is_empty(),
            "upstream's CMake installs nothing; `gpack options` may show a switch that turns installing on"
        );
        let mut plan = Self {
            recipe: recipe.clone(),
            packages: Vec::new(),
            left_out,
            core: rules.core,
            partial,
            empty_archives: BTreeSet::new(),
            opened: Opened::new(),
            unforeseen: None,
        };
        if owned.keys().any(Role::is_python) {
            for name in [python::PACKAGING].into_iter().chain(recipe.uses_numpy.then_some(python::NUMPY_PACKAGING)) {
                plan.recipe.add_from_table(name)?;
            }
        }
        let index = selectors::Index::new(recipe, &owned, &plan.left_out);
        let roles: Vec<Role> = owned.keys().cloned().collect();
        plan.packages = owned.iter().map(|(role, files)| plan.package(role, files, &index, &roles)).collect();
        plan.leave_directories_to_dependencies();
        Ok(plan)
    }

    fn package(&self, role: &Role, files: &[PlannedFile], index: &selectors::Index<'_>, roles: &[Role]) -> Package {
        let recipe = &self.recipe;
        let in_libdir = |file: &PlannedFile| text::below(&file.path, &recipe.layout.libdir).is_some();
        let is_portable = |file: &PlannedFile| {
            // A manifest that the packaging has pointed at its plugin names the library directory.
            let is_pointed = recipe
                .layout
                .loaded
                .loose
                .iter()
                .any(|plugin| recipe.layout.manifest_of(plugin).as_ref() == Some(&file.path));
            matches!(file.kind, Kind::Other | Kind::Directory | Kind::Script { .. })
                && (!in_libdir(file) || role.is_python())
                && !is_pointed
                && !prints_build_flags(&file.path, &file.kind)
        };
        let locates_libraries = |file: &PlannedFile| {
            LOCATING.iter().any(|ending| file.path.ends_with(ending)) && files.iter().any(in_libdir)
        };
        let (selectors, directories) = index.select(role, files);
        let (summary, description) = wording::describe(recipe, role, files, roles);
        let feature = self.feature_of(role);
        let driver = feature.and_then(|feature| feature.gpu.as_ref()).map(|gpu| gpu.driver_packages.clone());
        let wants = [
            (Strength::Recommends, feature.map(|feature| feature.works_with.clone())),
            (recipe.profile.driver_dependency.unwrap_or(Strength::Recommends), driver),
        ];
        let runners = interpreters(files).into_iter().filter(|_| !role.is_python());
        let for_building = recipe.development_needs.iter().map(String::as_str).filter(|_| *role == Role::Development);
        let imported = recipe.python_needs.values().filter(|_| role.is_python());
        let imported = imported.flat_map(|(strength, packages)| packages.iter().map(|name| (*strength, name.as_str())));
        let needs =
            runners.chain(for_building).map(|name| (Strength::Depends, name)).chain(BTreeSet::from_iter(imported));
        Package {
            role: role.clone(),
            summary,
            description,
            files: files.to_vec(),
            selectors,
            directories,
            links: discovery::links(recipe, files),
            relations: self.relations(role, files, roles),
            wants: wants
                .into_iter()
                .filter_map(|(strength, packages)| Some((strength, packages.filter(|list| !list.is_empty())?)))
                .chain(needs.map(|(strength, package)| (strength, vec![package.to_owned()])))
                .collect(),
            independent: !matches!(role, Role::Backend(_))
                && files.iter().all(is_portable)
                && !(*role == Role::Development && (self.core.is_library() || !recipe.development_needs.is_empty())),
            coinstallable: *role != Role::Tools
                && !role.is_python()
                && files.iter().all(|file| in_libdir(file) || (is_portable(file) && !locates_libraries(file))),
        }
    }

    /// A directory needs no second owner among the packages that cannot be installed without the first.
    fn leave_directories_to_dependencies(&mut self) {
        let of_core = self.packages.iter().find(|package| package.role == self.core);
        let of_core = of_core.map(|core| core.directories.clone()).unwrap_or_default();
        let needs_core = (Strength::Depends, self.core.clone());
        for package in self.packages.iter_mut().filter(|package| package.relations.contains(&needs_core)) {
            package.directories.retain(|directory| !of_core.contains(directory));
        }
    }

    fn relations(&self, role: &Role, files: &[PlannedFile], roles: &[Role]) -> Vec<(Strength, Role)> {
        let hosts_plugins = role.is_library() && files.iter().any(|file| file.kind == Kind::Plugin);
        let mut relations = Vec::new();
        for other in roles.iter().filter(|other| *other != role) {
            let strength = match (role, other) {
                (Role::Tools | Role::Development | Role::Python(_), Role::Library { .. }) => Strength::Depends,
                (Role::Development, Role::Tools) if self.recipe.exports_programs => Strength::Depends,
                (Role::Tools, Role::Python(_)) if interpreters(files).contains("python3") => Strength::Depends,
                (Role::Tools, Role::Python(_)) => Strength::Recommends,
                (_, Role::Data) if *role == self.core || hosts_plugins => Strength::Depends,
                (_, Role::Backend(_))
                    if *role == self.core && self.feature_of(other).is_some_and(|feature| feature.recommended) =>
                {
                    Strength::Recommends
                }
                (_, Role::Backend(_)) if *role == self.core => Strength::Suggests,
                (Role::Development, Role::Documentation) => Strength::Suggests,
                _ => continue,
            };
            relations.push((strength, other.clone()));
        }
        if matches!(role, Role::Backend(_)) && (self.partial.is_some() || roles.contains(&self.core)) {
            relations.push((Strength::Depends, self.core.clone()));
        }
        if *role == self.core {
            relations.extend(
                self.recipe.separate_backends.iter().map(|name| (Strength::Suggests, Role::Backend(name.clone()))),
            );
        }
        relations
    }

    pub fn feature_of(&self, role: &Role) -> Option<&Feature> {
        match role {
            Role::Backend(name) => self.recipe.feature(name),
            _ => None,
        }
    }

    /// The CPU architectures that a package is built for; empty for all.
    pub fn cpus_of(&self, role: &Role) -> &[Cpu] {
        self.feature_of(role).map_or(self.recipe.cpus(), |feature| &feature.cpus)
    }

    /// Whether someone who wants to use the project needs this package.
    pub fn is_installed_by_default(&self, role: &Role) -> bool {
        match role {
            Role::Backend(_) => {
                self.feature_of(role).is_some_and(|feature| feature.recommended || feature.gpu.is_some())
                    || self.partial.is_some()
            }
            Role::Development => !self.has(&Role::Tools),
            Role::Documentation => false,
            _ => true,
        }
    }

    /// The package for upstream's README: one that cannot clash between two ABI versions or CPUs.
    pub fn documented(&self) -> Option<Role> {
        [Role::Documentation, Role::Tools, Role::Development].into_iter().find(|role| self.has(role))
    }

    pub fn left_out_by_reason(&self) -> Vec<Vec<&PlannedFile>> {
        let mut groups = BTreeMap::<&str, Vec<&PlannedFile>>::new();
        self.left_out.iter().for_each(|file| groups.entry(&file.reason).or_default().push(file));
        groups.into_values().collect()
    }

    /// Whether there are several library packages, and none stands for the project.
    pub fn lacks_main_library(&self) -> bool {
        let recipe = &self.recipe;
        let is_namesake = text::letters(&recipe.layout.library) == text::letters(recipe.name.trim_start_matches("lib"));
        let libraries = self.packages.iter().filter(|package| package.role.is_library());
        recipe.profile.library.is_none() && !is_namesake && libraries.count() > 1
    }

    pub fn python(&self) -> Option<&Package> {
        self.packages.iter().find(|package| package.role.is_python())
    }

    pub fn has_plugins(&self) -> bool {
        self.files().any(|(_, file)| file.kind == Kind::Plugin)
    }

    pub fn has(&self, role: &Role) -> bool {
        self.packages.iter().any(|package| package.role == *role)
    }

    pub fn files(&self) -> impl Iterator<Item = (&Package, &PlannedFile)> {
        self.packages.iter().flat_map(|package| package.files.iter().map(move |file| (package, file)))
    }
}
