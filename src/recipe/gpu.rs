//! A GPU toolchain as one target has it, checked against what upstream asks for.

use anyhow::{Context, Result};

use super::features::Available;
use super::{Define, Dependency, Request};
use crate::cmake::listing::Listing;
use crate::distro::Target;
use crate::toolchain::{self, Sdk, Toolchain, version_key};
use crate::{profile, text};

#[derive(Clone, Debug)]
pub struct Gpu {
    pub toolchain: Toolchain,
    pub sdk: Sdk,
    pub architectures: Vec<String>,
    /// Alternatives, none of them tied to one branch of the driver.
    pub driver_packages: Vec<String>,
    /// The binaries have to hold exactly these architectures.
    pub is_checked: bool,
    /// Its compiler stands in for the C++ compiler.
    pub compiles_cxx: bool,
}

/// The highest version that upstream stops below, and where it says so. Reading this from the text
/// spares downloading an SDK of gigabytes only to be turned away.
fn minimum_version(toolchain: &Toolchain, feature: &profile::Feature, listing: &Listing) -> Option<(String, String)> {
    let stops = listing
        .commands("message")
        .filter(|statement| statement.command.arguments.first().is_some_and(|mode| mode == "FATAL_ERROR"));
    let minimums = stops.filter_map(|statement| {
        let (test, outer) = statement.command.guards.split_last()?;
        let (variable, version) = test.split_once(" VERSION_LESS ")?;
        let variable = variable.trim_matches(['$', '{', '}', '"']);
        let version = version.trim_matches('"');
        let is_reached = outer
            .iter()
            .all(|guard| feature.options.contains_key(guard) || (guard.ends_with("_FOUND") && !guard.contains(' ')));
        let applies =
            is_reached && !version.contains(' ') && toolchain.version_variables.iter().any(|known| known == variable);
        applies.then(|| (version.to_owned(), statement.place().to_string()))
    });
    minimums.max_by_key(|(version, _)| version_key(version))
}

impl Gpu {
    pub(super) fn resolve(
        name: &str,
        feature: &profile::Feature,
        request: &Request,
        target: &Target,
        listing: &Listing,
    ) -> Result<Available<Self>> {
        let all = toolchain::all()?;
        let toolchain =
            all.get(name).with_context(|| format!("unknown toolchain `{name}` (known: {})", text::list(all.keys())))?;
        let title = &toolchain.title;
        let Some(sdk) = target
            .pick(if request.choices.vendor_sdk { &toolchain.vendor_sdks } else { &toolchain.sdks })
            .and_then(Option::as_ref)
        else {
            return Ok(Err(format!(
                "gpack knows of no {title} SDK for {}{}",
                target.label(),
                if request.choices.vendor_sdk { " in its vendor's repository" } else { "" }
            )));
        };
        if let Some((needed, place)) = minimum_version(toolchain, feature, listing)
            .filter(|(needed, _)| version_key(needed) > version_key(&sdk.version))
        {
            return Ok(Err(format!(
                "this release needs {title} {needed} ({place}), and {} has {}; take an older release, or add a patch with --patch",
                target.label(),
                sdk.version
            )));
        }
        Ok(Ok(Self {
            architectures: toolchain.choose(sdk, &request.choices.gpu_architectures)?,
            driver_packages: target.pick(&toolchain.driver_packages).cloned().unwrap_or_default(),
            toolchain: toolchain.clone(),
            sdk: sdk.clone(),
            is_checked: true,
            compiles_cxx: false,
        }))
    }

    /// Its SDK. Another distribution's would prove nothing about a backend, which a rehearsal can leave out.
    /// For a whole project it stands in, unless the target's settings name paths of their own.
    pub(super) fn dependency(&self, target: &Target, request: &Request, is_for_backend: bool) -> Result<Dependency> {
        let of_builder = target.builder()?.pick(&self.toolchain.sdks).cloned().flatten().filter(|other| {
            !is_for_backend
                && self.sdk.environment.iter().all(|(name, value)| other.environment.get(name) == Some(value))
        });
        let in_root = if request.on_target || !target.is_foreign() { Some(self.sdk.clone()) } else { of_builder };
        Ok(Dependency { packages: self.sdk.packages.clone(), in_root: in_root.map(|sdk| sdk.packages), sought: None })
    }

    pub(super) fn defines(&self) -> Vec<Define> {
        let list: Vec<String> =
            self.architectures.iter().map(|architecture| toolchain::cmake_name(architecture)).collect();
        let architectures = Define::text(&format!("CMAKE_{}_ARCHITECTURES", self.toolchain.language), &list.join(";"));
        [architectures]
            .into_iter()
            .chain(self.toolchain.options.iter().map(|(name, value)| Define::text(name, value)))
            .collect()
    }

    /// The environment variable from which CMake takes the language's flags.
    pub fn flags_variable(&self) -> String {
        format!("{}FLAGS", if self.compiles_cxx { "CXX" } else { &self.toolchain.language })
    }
}
