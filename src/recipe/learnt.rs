//! How a recipe takes in what configuring has shown.

use anyhow::{Result, anyhow, ensure};

use super::{Define, Dependency, Feature, Gpu, Recipe, Request, Value, architectures, examples, misplaced};
use crate::cmake::fileapi::Configured;
use crate::cmake::listing::{EXAMPLE_WORDS, Listing, Place, dispensable};
use crate::cmake::options::truth;
use crate::deps::Table;
use crate::distro::Target;
use crate::text;

const QUALIFIERS: [&str; 4] = ["", "SELF", "THIN", "UNIT"];

impl Recipe {
    /// Whether a person has set a variable, directly or through a feature.
    pub fn is_chosen(&self, variable: &str) -> bool {
        self.options.iter().any(|define| define.variable() == variable)
            || self.profile.features.values().any(|feature| feature.options.contains_key(variable))
    }

    /// Whether neither a person nor gpack has set a variable.
    pub fn is_free(&self, variable: &str) -> bool {
        !self.is_chosen(variable) && self.guessed.iter().all(|(define, _)| define.variable() != variable)
    }

    /// Returns whether that is new.
    pub fn replace_subdirectory(&mut self, directory: &str, command: &str) -> bool {
        let replaced = &mut self.profile.edit.subdirectories;
        !replaced.contains_key(directory) && replaced.insert(directory.to_owned(), command.to_owned()).is_none()
    }

    /// Leaves out the directory of tests, examples or documents that holds one of the places. Returns whether that is new.
    pub fn do_without_tests(&mut self, places: &[Place]) -> bool {
        let directory = places.iter().find_map(|place| dispensable(&place.file)).filter(|_| !self.asks_for("TEST"));
        directory.is_some_and(|directory| self.replace_subdirectory(directory, ""))
    }

    /// What a person has set, directly or through a feature that is on.
    pub fn chosen(&self) -> impl Iterator<Item = &Define> {
        self.options.iter().chain(self.features.iter().flat_map(|feature| &feature.defines))
    }

    /// Whether a person has turned on a switch with a word that starts so, as `TESTS` and `UNITTESTS` do with `TEST`.
    pub fn asks_for(&self, start: &str) -> bool {
        let is_it = |word: &str| QUALIFIERS.iter().any(|before| word.starts_with(&format!("{before}{start}")));
        self.chosen().any(|define| {
            define.name.to_uppercase().split('_').any(is_it)
                && matches!(&define.value, Value::Text(value) if truth(value) == Some(true))
        })
    }

    /// Sets a variable, unless a person has.
    pub fn guess(&mut self, define: Define, reason: &str) {
        if define.has_valid_name() && !self.is_chosen(define.variable()) {
            if self.guessed.iter().any(|(other, _)| *other == define) {
                return;
            }
            self.guessed.retain(|(other, _)| other.name != define.name);
            self.guessed.push((define, reason.to_owned()));
        }
    }

    /// Returns whether it is new.
    pub fn add_dependency(&mut self, dependency: Dependency) -> bool {
        let present = self.root_packages();
        let is_new = dependency.in_root.iter().flatten().any(|package| !present.contains(package));
        self.dependencies.extend(is_new.then_some(dependency));
        is_new
    }

    /// Adds an entry of gpack's own table. Returns whether it is new.
    pub fn add_from_table(&mut self, name: &str) -> Result<bool> {
        let table = Table::load(&self.profile)?;
        let packages = |target: &Target| target.pick(&table.0.get(name)?.packages).cloned();
        let (packages, in_root) = (packages(&self.target).unwrap_or_default(), packages(&self.target.builder()?));
        Ok(self.add_dependency(Dependency { packages, in_root, sought: None }))
    }

    /// Turns on a GPU toolchain for the whole project. Returns whether it was off.
    pub fn add_toolchain(&mut self, name: &str, request: &Request, listing: &Listing) -> Result<bool> {
        let mut gpu = Gpu::resolve(name, &Default::default(), request, &self.target, listing)?
            .map_err(|reason| anyhow!("the build needs {name}: {reason}"))?;
        if self.gpus().any(|other| other.toolchain.title == gpu.toolchain.title) {
            return Ok(false);
        }
        ensure!(!self.unwished.contains(name), "the build needs {name}; leave out `--without {name}`");
        // Upstream may have a list of its own, or no GPU code at all.
        gpu.is_checked = request.choices.gpu_architectures.iter().any(|asked| gpu.toolchain.owns(asked));
        for variable in &gpu.toolchain.architecture_variables {
            self.guess(
                Define::text(variable, &gpu.architectures.join(";")),
                "the list must not depend on the builder's GPU",
            );
        }
        let dependency = gpu.dependency(&self.target, request, false)?;
        self.features.push(Feature {
            name: name.to_owned(),
            title: gpu.toolchain.title.clone(),
            defines: gpu.defines(),
            dependencies: vec![dependency],
            gpu: Some(gpu),
            ..Feature::default()
        });
        Ok(true)
    }

    /// Undoes [`Self::add_toolchain`], unless its compiler has since taken the C++ sources.
    pub fn remove_toolchain(&mut self, name: &str) {
        let is_it =
            |feature: &mut Feature| feature.name == name && feature.gpu.as_ref().is_some_and(|gpu| !gpu.compiles_cxx);
        for gpu in self.features.extract_if(.., is_it).filter_map(|feature| feature.gpu) {
            self.guessed.retain(|(define, _)| !gpu.toolchain.architecture_variables.contains(&define.name));
        }
    }

    /// Raises upstream's CUDA architectures, if `told` names one that the toolkit has dropped. Returns whether that is new.
    pub fn drop_old_gpus(&mut self, told: &str) -> bool {
        let oldest = self.gpus().find_map(|gpu| gpu.toolchain.oldest_capability(&gpu.sdk));
        let oldest = oldest.filter(|oldest| architectures::names_older(told, *oldest));
        let raised = &mut self.profile.edit.oldest_cuda_architecture;
        let is_new = oldest > *raised;
        *raised = oldest.max(*raised);
        is_new
    }

    /// Leaves out the example programs, unless they are asked for, or all that there is to package.
    pub fn leave_examples_out(&mut self, configured: &Configured) {
        let found = examples::among(configured, &self.name);
        let has_more = configured.compilations.iter().any(|made| !found.contains(&made.path))
            || configured.installed.iter().any(misplaced::is_for_building);
        let is_asked = EXAMPLE_WORDS.iter().any(|word| self.asks_for(word));
        self.examples = if has_more && !is_asked { found } else { Default::default() };
    }

    /// What gpack has decided by itself, each with its reason.
    pub fn decisions(&self) -> Vec<String> {
        let added = self.dependencies.iter().filter_map(|dependency| {
            Some(format!(
                "added {}: the build looks for {}",
                text::list(&dependency.packages),
                dependency.sought.as_ref()?
            ))
        });
        let toolchains = self.features.iter().filter(|feature| !self.profile.features.contains_key(&feature.name));
        let toolchains =
            toolchains.map(|feature| format!("added the {} toolchain: the build looks for it", feature.title));
        let chosen = self
            .guessed
            .iter()
            .map(|(define, reason)| format!("chose {}: {reason}", define.argument("", "", str::to_owned)));
        let loaded = &self.layout.loaded;
        let plugins: Vec<&String> = loaded.loose.iter().map(|plugin| &plugin.file).chain(&loaded.versioned).collect();
        let plugin_option = self.layout.plugins().map(|(option, _)| option).filter(|_| self.profile.plugins.is_none());
        let unmet_imports =
            self.python_needs.iter().filter(|(_, (_, packages))| packages.is_empty()).map(|(name, _)| name);
        let lists = [
            ("taken for plugins, since nothing links or exports them", text::list(plugins)),
            ("taken for the plugin directory, by its name", text::list(plugin_option)),
            ("example programs, left out unless the profile places them", text::list(&self.examples)),
            ("tests left out, since they need a GPU", text::list(&self.gpu_tests)),
            ("tests left out, since the build does not make their programs", text::list(&self.unbuilt_tests)),
            ("tests left out, since a builder lacks what they need", text::list(&self.unrunnable_tests)),
            ("the Python modules import these, for which gpack finds no package", text::list(unmet_imports)),
            ("optional, and off unless --with names them", text::list(&self.offered)),
        ];
        let lists =
            lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(label, list)| format!("{label}: {list}"));
        added.chain(toolchains).chain(chosen).chain(self.profile.edit.in_words()).chain(lists).collect()
    }

    /// Lets a toolchain's compiler take all C++ sources. Returns whether it did not before.
    pub fn hand_cxx_to(&mut self, toolchain: &str) -> bool {
        let feature = self.features.iter_mut().find(|feature| feature.name == toolchain);
        let Some(gpu) = feature.and_then(|feature| feature.gpu.as_mut()).filter(|gpu| !gpu.compiles_cxx) else {
            return false;
        };
        gpu.compiles_cxx = true;
        let compiler = Define::text("CMAKE_CXX_COMPILER", &gpu.toolchain.compiler);
        self.guess(compiler, "upstream's C++ sources hold GPU code");
        true
    }
}
