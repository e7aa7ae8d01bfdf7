//! Tests of the installed packages, in a form that any test runner can take.

use super::{Plan, Role, discovery};
use crate::files::{Content, FileSet};
use crate::installed::Kind;
use crate::profile::Probe;
use crate::text;

pub const CONSUMER_SCRIPT: &str = "consumer";
pub const PROBE_SCRIPT: &str = "compute";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// A shell command that must succeed.
    Command(String),
    /// Every symbol of the plugin at this path resolves.
    Loads(String),
    /// [`CONSUMER_SCRIPT`] succeeds, given a compiler, CMake and pkg-config.
    Consumer,
    /// [`discovery::SCRIPT`] succeeds with these arguments, given the same.
    Discovery(Vec<String>),
    /// [`PROBE_SCRIPT`] succeeds, given the same and the development package, or finds no device.
    Computes(Probe),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// The package that it is about.
    pub package: Role,
    pub check: Check,
}

fn probe_source(plan: &Plan) -> Option<&String> {
    plan.recipe.profile.plugins.as_ref()?.probe_source.as_ref().filter(|_| can_link(plan))
}

fn can_link(plan: &Plan) -> bool {
    plan.recipe.profile.tests.consumer.is_some() && (plan.has(&Role::Development) || plan.partial.is_some())
}

pub fn tests(plan: &Plan) -> Vec<Test> {
    let profile = &plan.recipe.profile;
    let mut tests = Vec::new();
    let mut add =
        |name: String, package: &Role, check: Check| tests.push(Test { name, package: package.clone(), check });
    for (number, command) in (1..).zip(&profile.tests.commands).filter(|_| plan.has(&Role::Tools)) {
        add(format!("command-{number}"), &Role::Tools, Check::Command(command.trim().to_owned()));
    }
    if can_link(plan) && plan.has(&Role::Development) {
        add("consumer".to_owned(), &Role::Development, Check::Consumer);
    }
    let development = plan.packages.iter().find(|package| package.role == Role::Development);
    let offers = development
        .filter(|_| profile.may_guess() && !can_link(plan))
        .map(|package| discovery::offers(&plan.recipe, package));
    if let Some(offers) = offers.filter(|offers| !offers.is_empty()) {
        // Such targets may have flags that only the GPU's compiler takes.
        let flag = plan.recipe.gpus().next().map(|_| "--no-link".to_owned());
        add(
            discovery::SCRIPT.to_owned(),
            &Role::Development,
            Check::Discovery(flag.into_iter().chain(offers).collect()),
        );
    }
    // A test machine may lack the GPU's driver.
    let has_driver = plan.recipe.gpus().any(|gpu| !gpu.toolchain.drivers.is_empty());
    if let Some(role @ Role::Python(module)) = plan.python().filter(|_| !has_driver).map(|package| &package.role) {
        let command = format!("python3 -Ic {}", text::shell_word(&format!("import {module}")));
        add("import".to_owned(), role, Check::Command(command));
    }
    let can_probe = probe_source(plan).is_some();
    let of_core = profile.plugins.as_ref().and_then(|plugins| plugins.core_probe.clone());
    if let Some(argument) = of_core.filter(|_| can_probe && plan.has(&plan.core)) {
        add("compute-core".to_owned(), &plan.core, Check::Computes(Probe { argument, ..Probe::default() }));
    }
    for package in &plan.packages {
        let Role::Backend(name) = &package.role else { continue };
        // A test machine may lack the GPU's driver, and with it some of the symbols.
        let gpu = plan.feature_of(&package.role).and_then(|feature| feature.gpu.as_ref());
        let plugin = package.files.iter().find(|file| file.kind == Kind::Plugin);
        if let Some(plugin) = plugin.filter(|_| gpu.is_none_or(|gpu| gpu.toolchain.drivers.is_empty())) {
            add(format!("load-{name}"), &package.role, Check::Loads(plugin.path.clone()));
        }
        if let Some(probe) = profile.features.get(name).and_then(|feature| feature.probe.clone()).filter(|_| can_probe)
        {
            add(format!("compute-{name}"), &package.role, Check::Computes(probe));
        }
    }
    tests
}

fn script(purpose: &str, program: &str, rest: &str) -> Content {
    Content::script(format!(
        r#"#!/bin/sh
# {purpose}
set -eu
source=$(cd "$(dirname "$0")" && pwd)/programs
cd "${{AUTOPKGTEST_TMP:-$(mktemp -d)}}"

cmake -S "$source" -B with-cmake
cmake --build with-cmake --target {program}
with-cmake/{program} "$@"
{rest}"#
    ))
}

/// The scripts that build and run the profile's programs, and the sources that they read beside themselves.
pub fn program_files(plan: &Plan) -> FileSet {
    let mut files = FileSet::new();
    let Some(consumer) = plan.recipe.profile.tests.consumer.as_ref() else { return files };
    let tests = tests(plan);
    let mut programs = Vec::new();
    if tests.iter().any(|test| test.check == Check::Consumer) {
        let with_pkg_config = consumer.pkg_config.as_deref().map(text::shell_word).map(|module| {
            format!(
                "\n# shellcheck disable=SC2046 # The flags are several words.\n\
                 c++ -o with-pkg-config \"$source/consumer.cpp\" $(pkg-config --cflags --libs {module})\n./with-pkg-config\n"
            )
        });
        let purpose = "Builds a small program against the installed development package, and runs it.";
        files
            .insert(CONSUMER_SCRIPT.to_owned(), script(purpose, CONSUMER_SCRIPT, &with_pkg_config.unwrap_or_default()));
        programs.push((CONSUMER_SCRIPT, &consumer.source));
    }
    if let Some(source) =
        probe_source(plan).filter(|_| tests.iter().any(|test| matches!(test.check, Check::Computes(_))))
    {
        files.insert(
            PROBE_SCRIPT.to_owned(),
            script("Computes on the backend named. Exits with 77 if it has no device.", PROBE_SCRIPT, ""),
        );
        programs.push((PROBE_SCRIPT, source));
    }
    let (package, target) = (text::one_line(&consumer.cmake_package), text::one_line(&consumer.cmake_target));
    let mut lists =
        format!("cmake_minimum_required(VERSION 3.16)\nproject(programs C CXX)\nfind_package({package} REQUIRED)\n");
    for (name, source) in programs {
        lists += &format!("add_executable({name} {name}.cpp)\ntarget_link_libraries({name} PRIVATE {target})\n");
        files.insert(format!("programs/{name}.cpp"), Content::plain(source.clone()));
        files.insert("programs/CMakeLists.txt".to_owned(), Content::plain(lists.clone()));
    }
    files
}
