//! Makes a recipe from a profile and the command line, and refuses what they cannot ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::define::{declared_defines, defines};
use super::{Define, Layout, Recipe, Request, Upstream, Value, about, features, git, guess, optional, patches};
use crate::cmake::listing::Listing;
use crate::distro::Target;
use crate::profile::Loaded;
use crate::report::Reporter;
use crate::source::Release;
use crate::text;

static PACKAGE_NAME: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^[a-z0-9][a-z0-9.+-]+$"));

pub fn check_package_name(name: &str, what: &str) -> Result<()> {
    ensure!(
        PACKAGE_NAME.is_match(name),
        "{what} `{name}` cannot be part of a package's name; use two or more lower-case letters, digits, `.`, `+` and `-`"
    );
    Ok(())
}

/// The clean root's own CMake may be newer than the target's, and would not complain.
fn ensure_cmake_suits(listing: &Listing, target: &Target) -> Result<()> {
    let Some(statement) = listing.commands("cmake_minimum_required").next() else { return Ok(()) };
    let needed = statement.command.arguments.get(1).and_then(|range| range.split("...").next()).unwrap_or_default();
    let (place, label) = (statement.place(), target.label());
    ensure!(
        target.has_cmake(needed),
        "{place} needs CMake {needed}, and {label} has an older one; leave that target out"
    );
    Ok(())
}

impl Recipe {
    pub fn resolve(
        loaded: &Loaded,
        request: &Request,
        target: &Target,
        release: Release,
        upstream: &Upstream<'_>,
        patched: patches::Patched,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        let profile = &loaded.profile;
        ensure_cmake_suits(upstream.listing, target)?;
        guess::ensure_cmake_builds_it(profile, upstream)?;
        let chosen = features::choose(loaded, request, target, upstream, reporter)?;
        let about = about::read(profile, upstream, reporter)?;
        let mut options = defines(&profile.options);
        options.extend(declared_defines(&profile.options_if_declared, upstream.declared));
        for (name, value) in [
            (&profile.upstream.build_number_option, release.build_number.map(|number| number.to_string())),
            (&profile.upstream.commit_option, release.commit.clone()),
        ] {
            options.extend(name.as_ref().zip(value).map(|(name, value)| Define::text(name, &value)));
        }
        options.extend(chosen.switched_off);
        let mut recipe = Self {
            name: upstream.name.to_owned(),
            summary: about.summary,
            description: about.description,
            homepage: about.homepage,
            cmake_directory: guess::cmake_directory(upstream.listing),
            top_names: crate::files::names(upstream.tree)?,
            profile: profile.clone(),
            target: target.clone(),
            layout: Layout::new(upstream, profile, target, &release.version)?,
            release,
            options,
            guessed: Vec::new(),
            dependencies: chosen.dependencies,
            features: chosen.on,
            separate_backends: chosen.separate_backends,
            patches: patched.patches,
            superseded_patches: patched.superseded,
            bundled: patched.bundled,
            only: request.choices.only.clone(),
            has_tests: false,
            gpu_tests: BTreeSet::new(),
            unbuilt_tests: BTreeSet::new(),
            unrunnable_tests: BTreeSet::new(),
            development_needs: BTreeSet::new(),
            unloaded: BTreeSet::new(),
            rivals: BTreeMap::new(),
            python_needs: BTreeMap::new(),
            uses_numpy: false,
            exports_programs: false,
            git_variables: git::variables(upstream.listing),
            vital_switches: optional::vital_switches(upstream),
            llvm: None,
            runs_clang: false,
            installs_bytecode: false,
            installed_targets: BTreeSet::new(),
            examples: BTreeSet::new(),
            wishes: BTreeSet::new(),
            unwished: BTreeSet::new(),
            offered: BTreeSet::new(),
            root_stages: Vec::new(),
        };
        for (name, value) in &request.choices.defines {
            recipe.set(Define::text(name, value))?;
        }
        if profile.may_guess() {
            recipe.guessed = guess::switches(&recipe, upstream)?;
            if profile.tests.ctest.is_none() {
                recipe.unrunnable_tests.clone_from(&request.carried.lessons.unrunnable_tests);
            }
            recipe.wish(&request.choices, upstream)?;
        }
        recipe.validate()?;
        Ok(recipe)
    }

    /// Lets a `-D` of the command line replace the profile's value.
    fn set(&mut self, define: Define) -> Result<()> {
        let variable = define.variable();
        let is_switch =
            |feature: &crate::profile::Feature| feature.options.keys().next().is_some_and(|name| name == variable);
        let switch = self.profile.features.iter().find(|(_, feature)| is_switch(feature)).map(|(name, _)| name);
        if let Some(name) = switch {
            anyhow::bail!(
                "{variable} is the switch of a feature, which brings its dependencies and package; use --with {name} or --without {name}"
            );
        }
        let is_layout = variable == "CMAKE_INSTALL_PREFIX"
            || self.layout.defines().iter().any(|fixed| fixed.variable() == variable);
        ensure!(
            !is_layout,
            "{variable} follows from the distribution's layout and cannot be set with -D; see `private` and `plugins` in the profile"
        );
        ensure!(
            !matches!(variable, "CMAKE_CUDA_ARCHITECTURES" | "CMAKE_HIP_ARCHITECTURES"),
            "use --gpu-arch instead of -D{variable}, so that the list is checked against the toolkit and the binaries"
        );
        let lists = self.features.iter_mut().flat_map(|feature| [&mut feature.defines, &mut feature.target_defines]);
        for list in lists.chain([&mut self.options]) {
            list.retain(|other| other.variable() != variable);
        }
        self.options.push(define);
        Ok(())
    }

    /// Refuses text that no packaging file could hold as text.
    fn validate(&self) -> Result<()> {
        let of_features =
            self.features.iter().flat_map(|feature| feature.defines.iter().chain(&feature.target_defines));
        for define in self.defines().iter().chain(of_features) {
            ensure!(define.has_valid_name(), "`{}` is not the name of a CMake variable", define.name);
            let is_one_line = !matches!(&define.value, Value::Text(value) if value.contains(char::is_control));
            ensure!(is_one_line, "the value of {} must be one line of text", define.name);
        }
        self.features.iter().try_for_each(|feature| check_package_name(&feature.name, "the feature"))?;
        let revision = self.revision();
        let is_revision = revision.starts_with(|c: char| c.is_ascii_digit()) && text::is_plain(&revision, ".+~");
        is_revision
            .then_some(())
            .with_context(|| format!("`{revision}` is not a revision; give one such as 1 or 2~local1"))
    }
}
