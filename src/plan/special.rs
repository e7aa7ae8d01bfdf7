//! The files that the packaging has to treat in some way beyond listing them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Package, Plan, PlannedFile, Role};
use crate::installed::Kind;
use crate::profile::Strength;
use crate::text;

/// The packages with the libraries that each compiled file opens at run time, by its [`stem`].
pub type Opened = BTreeMap<String, BTreeSet<String>>;

/// A file's name without the version, which changes with each release.
pub fn stem(path: &str) -> &str {
    text::base_name(path).split(".so").next().unwrap_or_default()
}

impl Plan {
    /// Has each package recommend what its files open. Whether they can do without is not known.
    pub fn recommend(&mut self, opened: Opened) {
        for package in self.packages.iter_mut().filter(|package| package.role != Role::Development) {
            let names: BTreeSet<&String> =
                package.files.iter().filter_map(|file| opened.get(stem(&file.path))).flatten().collect();
            let is_new = |name: &&String| package.wants.iter().all(|(_, others)| !others.contains(name));
            let new: Vec<_> =
                names.into_iter().filter(is_new).map(|name| (Strength::Recommends, vec![name.clone()])).collect();
            package.wants.extend(new);
        }
        self.opened = opened;
    }

    /// Whether the packaging of both plans would be the same.
    pub fn packs_like(&self, other: &Self) -> bool {
        self.splits_like(other) && self.empty_archives == other.empty_archives && self.unforeseen == other.unforeseen
    }

    /// Whether both would list and treat the installed files in the same way.
    pub fn splits_like(&self, other: &Self) -> bool {
        let outline = |plan: &Self| {
            let packages = plan
                .packages
                .iter()
                .map(|package| Package { files: Vec::new(), ..package.clone() })
                .collect::<Vec<_>>();
            let linked: Vec<usize> = plan.packages.iter().map(|package| package.linked_files().len().min(2)).collect();
            let special = plan
                .private_libraries()
                .into_keys()
                .chain(plan.device_code_suffixes())
                .chain(plan.scripts_among_data())
                .chain(plan.indirect_scripts().into_iter().map(|(_, path)| path))
                .map(str::to_owned)
                .collect::<Vec<_>>();
            (packages, linked, special, plan.left_out.iter().map(|file| file.path.clone()).collect::<Vec<_>>())
        };
        outline(self) == outline(other)
    }

    /// The interpreter and path of each script that does not name a definite interpreter.
    pub fn indirect_scripts(&self) -> Vec<(&str, &str)> {
        let scripts = self.files().filter_map(|(_, file)| match &file.kind {
            Kind::Script { interpreter, is_through_env } if *is_through_env || interpreter == "python" => {
                Some((interpreter.as_str(), file.path.as_str()))
            }
            _ => None,
        });
        scripts.collect()
    }

    /// The scripts that upstream may have installed as data, without the right to run.
    pub fn scripts_among_data(&self) -> Vec<&str> {
        let is_one = |package: &Package, file: &PlannedFile| {
            matches!(file.kind, Kind::Script { .. })
                && package.role != Role::Documentation
                && file.path.starts_with("/usr/share/")
                && !file.path.ends_with(".pm")
        };
        self.files().filter(|(package, file)| is_one(package, file)).map(|(_, file)| file.path.as_str()).collect()
    }

    /// The shared libraries of the project that only its own packages may use, with their owners.
    pub fn private_libraries(&self) -> BTreeMap<&str, &Role> {
        let is_private = |file: &PlannedFile| text::parent(&file.path) != self.recipe.layout.libdir;
        let public = self.files().filter(|(_, file)| !is_private(file));
        // A private stand-in for a public library, as for `LD_PRELOAD`, must not hide that one.
        let public: BTreeSet<&Kind> = public.map(|(_, file)| &file.kind).collect();
        let sonames = self.files().filter(|(_, file)| !public.contains(&file.kind)).filter_map(|(package, file)| {
            match &file.kind {
                Kind::Library { soname } => Some((soname.as_str(), &package.role)),
                _ => None,
            }
        });
        let of_core = self
            .partial
            .iter()
            .flat_map(|partial| &partial.core_libraries)
            .map(|(soname, _)| (soname.as_str(), &self.core));
        sonames.chain(of_core).collect()
    }

    /// The names of files that dwz cannot read.
    pub fn unfit_for_dwz(&self) -> Vec<&str> {
        let breaks = |package: &Package| {
            let own = self.feature_of(&package.role).into_iter();
            let features = own.chain(self.recipe.features.iter().filter(|feature| !feature.is_backend()));
            self.recipe.runs_clang
                || features.filter_map(|feature| feature.gpu.as_ref()).any(|gpu| gpu.toolchain.breaks_dwz)
        };
        self.packages.iter().filter(|package| breaks(package)).flat_map(Package::linked_files).collect()
    }

    /// How the names of GPU code objects end. Stripping them breaks them.
    pub fn device_code_suffixes(&self) -> BTreeSet<&str> {
        let names =
            self.files().filter(|(_, file)| file.kind == Kind::DeviceCode).map(|(_, file)| text::base_name(&file.path));
        names
            .map(|name| name.rfind('.').filter(|dot| !name[*dot..].starts_with(".so")).map_or(name, |dot| &name[dot..]))
            .collect()
    }
}
