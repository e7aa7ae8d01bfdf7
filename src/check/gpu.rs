//! Is GPU code where it belongs, and the driver left to the user's system?

use std::collections::BTreeSet;

use super::{Findings, Subject};
use crate::elf::{Object, ObjectKind};
use crate::plan::{Plan, Role};
use crate::text;

/// Three quarters of what 32-bit relocations can reach.
const LARGE_FAT_BINARY: u64 = 3 << 29;

pub fn check(subject: &Subject<'_>, findings: &mut Findings) {
    let has_gpu_plugins =
        subject.objects().any(|(path, object)| is_backend(subject, path, object) && runtime(subject, object).is_some());
    for (path, object) in subject.objects() {
        if let Some(soname) = object.soname.as_ref().filter(|soname| subject.is_driver(soname)) {
            findings.add("driver-shipped", path, format!("it is {soname}"));
        }
        // A project without backends, whose purpose is one vendor's GPUs, has no core to keep clean.
        let has_core =
            has_gpu_plugins || subject.around.plan.is_some_and(|plan| plan.recipe.layout.plugins().is_some());
        if let Some(name) = runtime(subject, object).filter(|_| has_core && !is_backend(subject, path, object)) {
            findings.add("gpu-runtime-in-core", path, format!("it needs {name}"));
        }
        if object.gpu_bytes >= LARGE_FAT_BINARY && object.kind != ObjectKind::DeviceCode {
            findings.add("fat-binary-size", path, format!("it holds {} MB of GPU code", object.gpu_bytes / 1_000_000));
        }
    }
    if let Some(plan) = subject.around.plan {
        check_architectures(subject, plan, findings);
    }
}

fn is_backend(subject: &Subject<'_>, path: &str, object: &Object) -> bool {
    subject.roles.get(path).map_or(object.kind == ObjectKind::Plugin, |role| matches!(role, Role::Backend(_)))
}

/// A GPU vendor's library that the file needs, and that is not one of the files itself.
fn runtime<'a>(subject: &Subject<'_>, object: &'a Object) -> Option<&'a String> {
    let is_runtime = |name: &&String| {
        subject.toolchains.iter().flat_map(|toolchain| &toolchain.runtimes).any(|start| name.starts_with(start))
    };
    object
        .needed
        .iter()
        .filter(is_runtime)
        .find(|name| !subject.objects().any(|(_, other)| other.soname.as_ref() == Some(name)))
}

fn check_architectures(subject: &Subject<'_>, plan: &Plan, findings: &mut Findings) {
    for feature in plan.recipe.features.iter().filter(|feature| feature.builds_in_root()) {
        let Some(gpu) = feature.gpu.as_ref().filter(|gpu| gpu.is_checked) else { continue };
        let is_its = |(path, _): &(&str, &Object)| {
            !feature.is_backend() || feature.files.iter().any(|pattern| pattern.matches(path))
        };
        let objects: Vec<(&str, &Object)> = subject.objects().filter(is_its).collect();
        let found: BTreeSet<&String> =
            objects.iter().flat_map(|(_, object)| &object.gpu).filter(|name| gpu.toolchain.owns(name)).collect();
        if found != gpu.architectures.iter().collect() {
            let holds = if found.is_empty() { "no GPU code".to_owned() } else { text::list(&found) };
            let path = objects.first().map_or("", |(path, _)| path);
            findings.add(
                "gpu-architecture-mismatch",
                path,
                format!("{} was asked for, but it holds {holds}", text::list(&gpu.architectures)),
            );
        }
    }
}
