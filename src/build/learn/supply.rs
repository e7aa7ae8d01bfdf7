//! Adds to a recipe the package, or the GPU toolchain, that meets one search.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result};

use crate::build::Order;
use crate::cache::Context;
use crate::cmake::listing::{Listing, Place};
use crate::deps::{self, Lookup, Provider, Providers, Reached, Table};
use crate::distro::{Format, Target};
use crate::profile::Sought;
use crate::recipe::{Dependency, Recipe};
use crate::toolchain;

pub const GIT: &str = "git";

pub struct Supplier<'a> {
    pub table: Table,
    order: &'a Order,
    listing: &'a Listing,
    project: String,
    builder: Target,
    providers: Providers<'a>,
    /// The searches that have got something since the last configure, which may be all that they need.
    just_supplied: BTreeSet<(Sought, String)>,
    /// The search for which each set of packages was added.
    origins: BTreeMap<Vec<String>, Lookup>,
    /// What has been taken out once. If it comes back, it is needed.
    withdrawn: BTreeSet<Vec<String>>,
    /// The toolchains that were added for a line of upstream's.
    sought_toolchains: BTreeSet<String>,
}

impl<'a> Supplier<'a> {
    pub fn new(context: Context<'a>, order: &'a Order, recipe: &Recipe, listing: &'a Listing) -> Result<Self> {
        let providers = Providers::new(context, &recipe.target, &recipe.name)?;
        Ok(Self {
            table: Table::load(&recipe.profile)?,
            order,
            listing,
            project: recipe.name.clone(),
            builder: recipe.target.builder()?,
            providers,
            just_supplied: BTreeSet::new(),
            origins: BTreeMap::new(),
            withdrawn: BTreeSet::new(),
            sought_toolchains: BTreeSet::new(),
        })
    }

    pub fn begin_round(&mut self, recipe: &Recipe, cache: &BTreeMap<String, String>) {
        self.just_supplied.clear();
        // Debian has LLVM's version in each of its directories' names.
        let major = cache.get("LLVM_DIR").and_then(|path| path.split("llvm-").nth(1)?.split('/').next());
        self.providers.llvm = recipe.llvm.or(major).map(str::to_owned);
    }

    /// What gpack's table says of a search, if the target has that.
    fn known(&self, lookup: &Lookup) -> Option<Dependency> {
        let (_, entry) = self.table.entry_of(lookup).filter(|(name, _)| *name != deps::COMPILER)?;
        // A project cannot need an older release of itself.
        let is_foreign =
            |name: &&String| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-') != self.project;
        let packages = |target: &Target| {
            Some(target.pick(&entry.packages)?.iter().filter(is_foreign).cloned().collect::<Vec<_>>())
                .filter(|names| !names.is_empty())
        };
        Some(Dependency {
            packages: packages(&self.order.target)?,
            in_root: Some(packages(&self.builder)?),
            sought: Some(lookup.names[0].clone()),
        })
    }

    /// The first of a search's names that the archive has, if gpack's table is silent.
    fn provider(&mut self, lookup: &Lookup) -> Result<Option<(String, Provider)>> {
        if self.table.entry_of(lookup).is_some() {
            return Ok(None);
        }
        let suffixes = lookup.suffixes.iter().filter(|_| lookup.kind == Sought::Header);
        let below = suffixes.map(|suffix| format!("{}/{}", suffix.trim_start_matches("include/"), lookup.names[0]));
        for name in lookup.names.iter().cloned().chain(below) {
            if let Some(provider) = self.providers.find(lookup.kind, &name)? {
                return Ok(Some((name, provider)));
            }
        }
        // `ICU_INCLUDE_DIR` tells whose `unicode/utypes.h` is.
        let project = lookup.variable.as_deref().and_then(|variable| variable.split('_').find(|word| word.len() > 2));
        for (project, name) in project.iter().flat_map(|project| lookup.names.iter().map(move |name| (project, name))) {
            if let Some(provider) = self.providers.find_in(project, lookup.kind, name)? {
                return Ok(Some((name.clone(), provider)));
            }
        }
        Ok(None)
    }

    fn on_target(&self, kind: Sought, name: &str, provider: &Provider) -> Option<String> {
        match self.order.target.format {
            Format::Deb => Some(provider.package.clone()),
            Format::Rpm => deps::rpm_capability(kind, name).or(provider.rpm_capability.clone()),
        }
    }

    /// The name of the archive's CMake package for a project, in its own letter case.
    pub fn cmake_package(&mut self, project: &str) -> Result<Option<String>> {
        self.providers.spelling(project)
    }

    /// The target's packages for a search; none if gpack finds none.
    pub fn packages_for(&mut self, lookup: &Lookup) -> Result<Vec<String>> {
        if let Some(known) = self.known(lookup) {
            return Ok(known.packages);
        }
        let found = self.provider(lookup)?;
        Ok(Vec::from_iter(found.and_then(|(name, provider)| self.on_target(lookup.kind, &name, &provider))))
    }

    fn dependency(&self, kind: Sought, name: String, provider: Provider) -> Result<Dependency> {
        let target = &self.order.target;
        let package = self.on_target(kind, &name, &provider).with_context(|| {
            format!(
                "the build needs {name}, which Debian has in {}; name the package of {} under `define-dependencies` in a profile",
                provider.package,
                target.label()
            )
        })?;
        Ok(Dependency { packages: vec![package], in_root: Some(vec![provider.package]), sought: Some(name) })
    }

    fn in_archive(&mut self, lookup: &Lookup) -> Result<Option<Dependency>> {
        self.provider(lookup)?.map(|(name, provider)| self.dependency(lookup.kind, name, provider)).transpose()
    }

    /// Where the packages for a search have a header, if they do.
    pub fn home_of(&mut self, lookup: &Lookup, header: &str) -> Result<Option<String>> {
        let known = self.known(lookup).and_then(|known| known.in_root).unwrap_or_default();
        let packages = known.into_iter().chain(self.provider(lookup)?.map(|(_, provider)| provider.package));
        packages.map(|package| self.providers.home_of(&package, header)).find_map(Result::transpose).transpose()
    }

    /// Adds the package that has a header in a directory of its own. Returns that directory.
    pub fn provide_nested(&mut self, recipe: &mut Recipe, header: &str) -> Result<Option<String>> {
        let is_nested = |home: &String| home != "/usr/include" && !home.contains("-linux-");
        if let Some(home) = self.home_of(&Reached::unmet(Sought::Header, header).lookup, header)? {
            return Ok(Some(home).filter(is_nested));
        }
        for package in recipe.root_packages() {
            if let Some(home) = self.providers.home_of(&package, header)? {
                return Ok(Some(home).filter(is_nested));
            }
        }
        let Some(provider) = self.providers.find_nested(header)? else { return Ok(None) };
        let Some(home) = self.providers.home_of(&provider.package, header)?.filter(is_nested) else { return Ok(None) };
        recipe.add_dependency(self.dependency(Sought::Header, header.to_owned(), provider)?);
        Ok(Some(home))
    }

    /// Adds what gpack's table has for a search. Returns whether that is new.
    pub fn add_known(&mut self, recipe: &mut Recipe, lookup: &Lookup) -> Result<bool> {
        match self.table.entry_of(lookup) {
            Some((name, _)) if toolchain::all()?.contains_key(name) => {
                let is_new = recipe.add_toolchain(name, &self.order.request, self.listing)?;
                self.sought_toolchains.extend((is_new && lookup.place != Place::default()).then(|| name.to_owned()));
                Ok(is_new)
            }
            _ => Ok(self.known(lookup).is_some_and(|dependency| recipe.add_dependency(dependency))),
        }
    }

    fn add_from_archive(&mut self, recipe: &mut Recipe, lookup: &Lookup) -> Result<bool> {
        Ok(self.in_archive(lookup)?.is_some_and(|dependency| recipe.add_dependency(dependency)))
    }

    /// Adds the first thing that may meet the search or one of its parts. Returns whether there was any.
    pub fn supply(&mut self, recipe: &mut Recipe, search: &Reached) -> Result<bool> {
        let key = (search.lookup.kind, search.lookup.names[0].clone());
        let earlier = recipe.dependencies.len();
        let is_supplied = self.just_supplied.contains(&key) || self.add_next(recipe, search)?;
        self.just_supplied.extend(is_supplied.then_some(key));
        self.put_down_to(&search.lookup, &recipe.dependencies[earlier..]);
        Ok(is_supplied)
    }

    /// Lets [`Self::withdraw`] take dependencies out again if their search is no longer made.
    pub fn put_down_to(&mut self, lookup: &Lookup, added: &[Dependency]) {
        self.origins.extend(added.iter().map(|dependency| (dependency.packages.clone(), lookup.clone())));
    }

    /// Takes out, once, what was added for a part of the project that has since been turned off. Returns whether there is any.
    pub fn withdraw(&mut self, recipe: &mut Recipe, reached: &[Reached]) -> bool {
        let made = || reached.iter().flat_map(Reached::with_parts);
        let is_left_behind = |dependency: &Dependency, origin: &Lookup| {
            let is_for_it = |Reached { lookup, .. }: &Reached| {
                // Upstream asks git for a version wherever it finds it, and a release has no history.
                let can_use_it = lookup.required || self.table.feature_name(lookup) != GIT;
                can_use_it
                    && (lookup.place == origin.place
                        || dependency.sought.iter().any(|name| lookup.names.contains(name)))
            };
            origin.place != Place::default() && !made().any(is_for_it)
        };
        let before = recipe.dependencies.len() + recipe.features.len();
        for name in std::mem::take(&mut self.sought_toolchains) {
            if made().all(|search| self.table.feature_name(&search.lookup) != name) {
                recipe.remove_toolchain(&name);
            }
        }
        recipe.dependencies.retain(|dependency| {
            let origin = self.origins.remove(&dependency.packages);
            !origin.is_some_and(|origin| is_left_behind(dependency, &origin))
                || !self.withdrawn.insert(dependency.packages.clone())
        });
        recipe.dependencies.len() + recipe.features.len() < before
    }

    fn add_next(&mut self, recipe: &mut Recipe, search: &Reached) -> Result<bool> {
        // A find module asks pkg-config for hints, and looks for programs that it can do without.
        let mut parts: Vec<&Lookup> = search.unmet_parts().map(|part| &part.lookup).collect();
        parts.sort_by_key(|part| {
            (
                !part.required,
                matches!(part.kind, Sought::Program | Sought::Module)
                    || self.table.feature_name(part) == deps::PKG_CONFIG,
            )
        });
        let all = || [&search.lookup].into_iter().chain(parts.iter().copied());
        let (helpers, others): (Vec<&Lookup>, Vec<&Lookup>) =
            all().partition(|lookup| self.table.feature_name(lookup) == deps::PKG_CONFIG && !lookup.required);
        for lookup in &others {
            if self.add_known(recipe, lookup)? {
                return Ok(true);
            }
        }
        for lookup in &others {
            if self.add_from_archive(recipe, lookup)? {
                return Ok(true);
            }
        }
        helpers.first().map_or(Ok(false), |lookup| self.add_known(recipe, lookup))
    }

    /// A GPU toolchain is too large to add on a mere suspicion.
    pub fn is_toolchain(&self, lookup: &Lookup) -> Result<bool> {
        Ok(toolchain::all()?.contains_key(&self.table.feature_name(lookup)))
    }

    /// Makes sure that the build has something. Returns whether the target has it at all.
    pub fn provide(&mut self, recipe: &mut Recipe, lookup: &Lookup) -> Result<bool> {
        let found = self.known(lookup).map_or_else(|| self.in_archive(lookup), |known| Ok(Some(known)))?;
        Ok(found.map(|dependency| recipe.add_dependency(dependency)).is_some())
    }

    /// Names what was found only because something else brought it.
    pub fn declare(&mut self, recipe: &mut Recipe, search: &Reached) -> Result<()> {
        let is_toolchain = |lookup: &Lookup| recipe.feature(&self.table.feature_name(lookup)).is_some();
        let inside_own_module = search.parts.iter().filter(|part| part.is_met && part.lookup.kind == Sought::Library);
        let lookups = [search].into_iter().chain(inside_own_module.take(1)).map(|search| &search.lookup);
        let known = lookups.take_while(|lookup| !is_toolchain(lookup)).find_map(|lookup| self.known(lookup));
        if let Some(dependency) = known {
            recipe.add_dependency(dependency);
        } else if search.lookup.kind == Sought::Module && search.lookup.required {
            self.add_from_archive(recipe, &search.lookup)?;
        }
        Ok(())
    }

    /// Returns whether that is a change.
    pub fn compile_with_hip(&self, recipe: &mut Recipe) -> Result<bool> {
        recipe.add_toolchain("hip", &self.order.request, self.listing)?;
        Ok(recipe.hand_cxx_to("hip"))
    }
}
