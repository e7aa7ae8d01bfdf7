//! What a build reports.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::{Lint, packager};
use crate::check::{self, Finding};
use crate::inventory::PackageInfo;
use crate::plan::{Package, Plan, Role};
use crate::profile::Strength;
use crate::recipe::Gpu;
use crate::text;
use crate::toolchain::Coverage;

#[derive(Debug, Serialize)]
pub struct Planned {
    pub name: String,
    /// Its relations to the project's other packages.
    pub relations: Vec<(Strength, String)>,
}

#[derive(Debug, Serialize)]
pub struct GpuCode {
    pub toolchain: String,
    pub architectures: Vec<String>,
    pub coverage: Vec<(String, Coverage)>,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub source: String,
    pub version: String,
    pub target: String,
    pub out: PathBuf,
    /// What this run put into `out`.
    pub files: Vec<String>,
    pub packages: Vec<PackageInfo>,
    /// The packages of the plan, built or not.
    pub planned: Vec<Planned>,
    pub gpus: Vec<GpuCode>,
    /// Why `packages` are not the target's, if they were built only to prove the packaging.
    pub rehearsal: Option<String>,
    pub findings: Vec<Finding>,
    pub lint: Option<Lint>,
    pub install: Option<String>,
    #[serde(skip)]
    pub(super) empty_archives: BTreeSet<String>,
}

impl Outcome {
    pub fn has_errors(&self) -> bool {
        check::has_errors(&self.findings) || self.lint.as_ref().is_some_and(|lint| !lint.errors.is_empty())
    }

    /// rpmlint takes a static library without code for one that link-time optimisation has ruined, and reads no
    /// exceptions from a spec. Where gpack has seen otherwise, that is only a warning.
    pub(super) fn take_in(&mut self, mut lint: Lint) {
        let is_mistaken = |error: &mut String| {
            error.contains(" lto-no-text-in-archive ") && self.empty_archives.contains(text::base_name(error))
        };
        lint.warnings.extend(lint.errors.extract_if(.., is_mistaken));
        self.lint = Some(lint);
    }

    pub(super) fn describe(&mut self, plan: &Plan) {
        let name = |role: &Role| packager(&plan.recipe.target).package_name(plan, role);
        let planned = |package: &Package| Planned {
            name: name(&package.role),
            relations: package.relations.iter().map(|(strength, role)| (*strength, name(role))).collect(),
        };
        let code = |gpu: &Gpu| GpuCode {
            toolchain: gpu.toolchain.title.clone(),
            architectures: gpu.architectures.clone(),
            coverage: gpu.toolchain.coverage(&gpu.architectures),
        };
        self.empty_archives.clone_from(&plan.empty_archives);
        self.planned = plan.packages.iter().map(planned).collect();
        self.gpus = plan.recipe.gpus().filter(|gpu| gpu.is_checked).map(code).collect();
    }
}
