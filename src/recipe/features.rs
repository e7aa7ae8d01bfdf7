//! Decides which features are on. A default that cannot be had is dropped; a request is met or refused.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};

use super::define::{declared_defines, defines};
use super::{Define, Dependency, Feature, Gpu, Request, Upstream, guess, optional};
use crate::cmake::options::{Declared, truth};
use crate::deps::Table;
use crate::distro::Target;
use crate::pattern::Pattern;
use crate::profile::{self, Loaded};
use crate::report::Reporter;
use crate::text;

#[derive(Default)]
pub struct Chosen {
    pub on: Vec<Feature>,
    pub switched_off: Vec<Define>,
    pub separate_backends: Vec<String>,
    /// The project's own, whatever the features.
    pub dependencies: Vec<Dependency>,
}

/// A value, or the reason why this release or target cannot have it.
pub type Available<T> = std::result::Result<T, String>;

struct Resolver<'a> {
    loaded: &'a Loaded,
    request: &'a Request,
    target: &'a Target,
    builder: Target,
    upstream: &'a Upstream<'a>,
    table: Table,
}

fn off_defines(feature: &profile::Feature, declared: &Declared) -> Vec<Define> {
    let may_be_on = |name: &str| declared.get(name).is_some_and(|option| truth(&option.default) != Some(false));
    let switches = feature.options.iter().filter(|(name, value)| truth(&value.0) == Some(true) && may_be_on(name));
    switches.map(|(name, _)| Define::text(name, "OFF")).collect()
}

impl Resolver<'_> {
    fn dependencies(&self, names: &[String]) -> Result<Available<Vec<Dependency>>> {
        let mut found = Vec::new();
        for name in names {
            let entry = self.table.0.get(name).with_context(|| {
                let hint = text::suggestion(name, self.table.0.keys());
                let hint =
                    if hint.is_empty() { "; name its packages under `define-dependencies`".to_owned() } else { hint };
                format!("{}: unknown dependency `{name}`{hint}", self.loaded.place_of(name))
            })?;
            let packages =
                |target: &Target| target.pick(&entry.packages).filter(|packages| !packages.is_empty()).cloned();
            match packages(self.target) {
                Some(packages_there) => {
                    found.push(Dependency { packages: packages_there, in_root: packages(&self.builder), sought: None })
                }
                None => return Ok(Err(format!("{} has no package for {name}", self.target.label()))),
            }
        }
        Ok(Ok(found))
    }

    fn feature(&self, name: &str, written: &profile::Feature) -> Result<Available<Feature>> {
        let declared = self.upstream.declared;
        let mut dependencies = match self.dependencies(&written.dependencies)? {
            Ok(dependencies) => dependencies,
            Err(reason) => return Ok(Err(reason)),
        };
        if let Some(switch) = written
            .options
            .keys()
            .next()
            .filter(|switch| !declared.contains_key(*switch) && !switch.starts_with("CMAKE_"))
        {
            return Ok(Err(format!("this release has no option {switch}")));
        }
        let mut feature = Feature {
            name: name.to_owned(),
            title: written.title.as_deref().map_or(name.to_owned(), text::one_line),
            description: written.description.clone(),
            defines: [defines(&written.options), declared_defines(&written.options_if_declared, declared)].concat(),
            target_defines: self.target.pick(&written.distro_options).map(defines).unwrap_or_default(),
            off_defines: off_defines(written, declared),
            cpus: written.architectures.clone(),
            files: Pattern::all(&written.files)?,
            recommended: written.recommended.unwrap_or(false),
            works_with: self.target.pick(&written.works_with).cloned().unwrap_or_default(),
            ..Feature::default()
        };
        if let Some(toolchain) = &written.toolchain {
            let gpu = match Gpu::resolve(toolchain, written, self.request, self.target, self.upstream.listing)? {
                Ok(gpu) => gpu,
                Err(reason) => return Ok(Err(reason)),
            };
            dependencies.push(gpu.dependency(self.target, self.request, feature.is_backend())?);
            feature.defines.extend(gpu.defines());
            if feature.cpus.is_empty() {
                feature.cpus = gpu.toolchain.cpus.clone();
            }
            feature.gpu = Some(gpu);
        }
        Ok(Ok(Feature { dependencies, ..feature }))
    }

    fn check_request(&self) -> Result<()> {
        let (features, request) = (&self.loaded.profile.features, self.request);
        let inferred = |names: fn(&Upstream<'_>, &Table, &Target) -> BTreeSet<String>| {
            let may_infer = self.loaded.profile.may_guess() && request.choices.only.is_none();
            let inferred = if may_infer { names(self.upstream, &self.table, self.target) } else { BTreeSet::new() };
            features.keys().cloned().chain(inferred).collect::<Vec<String>>()
        };
        for name in request.choices.with.iter().chain(&request.choices.without).chain(&request.choices.only) {
            if !features.contains_key(name)
                && !(request.choices.without.contains(name) && guess::always_wanted()?.contains(name))
                && !inferred(|upstream, table, _| optional::names(upstream, table)).contains(name)
            {
                let known = inferred(optional::offered);
                let listed =
                    if known.is_empty() { "none; a profile defines them".to_owned() } else { text::list(&known) };
                bail!("unknown feature `{name}` (known: {listed}){}", text::suggestion(name, known));
            }
        }
        if let Some(name) =
            request.choices.with.iter().chain(&request.choices.only).find(|name| request.choices.without.contains(name))
        {
            bail!("`{name}` is both asked for and switched off; keep one of the two");
        }
        if let Some(name) = request.choices.only.as_ref().filter(|name| features[*name].files.is_empty()) {
            bail!("--only takes a backend, and `{name}` has no package of its own");
        }
        // What a profile adds to a misspelt name is a new feature that does nothing.
        if let Some((name, _)) =
            features.iter().find(|(_, feature)| feature.options.is_empty() && feature.dependencies.is_empty())
        {
            let others = features.keys().filter(|other| *other != name);
            bail!(
                "{}: the feature `{name}` has no `options`{}",
                self.loaded.place_of(name),
                text::suggestion(name, others)
            );
        }
        Ok(())
    }
}

pub fn choose(
    loaded: &Loaded,
    request: &Request,
    target: &Target,
    upstream: &Upstream<'_>,
    reporter: &dyn Reporter,
) -> Result<Chosen> {
    let table = Table::load(&loaded.profile)?;
    let resolver = Resolver {
        loaded,
        request,
        target,
        builder: if request.on_target { target.clone() } else { target.builder()? },
        upstream,
        table,
    };
    resolver.check_request()?;
    let dependencies = resolver.dependencies(&loaded.profile.dependencies)?.map_err(anyhow::Error::msg)?;
    let mut chosen = Chosen { dependencies, ..Chosen::default() };
    for (name, written) in &loaded.profile.features {
        let is_asked = request.choices.with.contains(name) || request.choices.only.as_ref() == Some(name);
        let is_default =
            written.default == Some(true) && request.choices.only.is_none() && !request.choices.without.contains(name);
        if is_asked || is_default {
            match resolver.feature(name, written)? {
                Ok(feature) if is_asked && !feature.builds_on(target.cpu) => {
                    bail!("cannot build {name}: it does not support {}", target.cpu.rpm_name());
                }
                Ok(feature) => {
                    chosen.on.push(feature);
                    continue;
                }
                Err(reason) if is_asked => bail!("cannot build {name}: {reason}"),
                Err(reason) => reporter.note(&format!("{name} is off: {reason}")),
            }
        }
        chosen.switched_off.extend(off_defines(written, upstream.declared));
        if written.toolchain.is_some() && !written.files.is_empty() {
            chosen.separate_backends.push(name.clone());
        }
    }
    Ok(chosen)
}

/// Refuses an architecture that no toolchain in use compiles for.
pub fn ensure_used<'a>(architectures: &[String], gpus: impl Iterator<Item = &'a Gpu>) -> Result<()> {
    let gpus: Vec<&Gpu> = gpus.collect();
    match architectures.iter().find(|architecture| !gpus.iter().any(|gpu| gpu.toolchain.owns(architecture))) {
        Some(unused) => bail!(
            "no backend that is on compiles for --gpu-arch {unused}; sm_NN needs --with cuda and gfxNNN needs --with hip"
        ),
        None => Ok(()),
    }
}
