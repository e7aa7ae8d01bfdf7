//! Tests of the installed packages, as shell commands that any test runner can take.

use super::{Plan, Role};
use crate::files::{Content, FileSet};
use crate::installed::Kind;
use crate::text;

pub const CONSUMER_SCRIPT: &str = "consumer";
/// The Debian packages that the script needs.
pub const CONSUMER_TOOLS: [&str; 4] = ["cmake", "g++", "make", "pkgconf"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Check {
    /// A shell command that must succeed.
    Command(String),
    /// Every symbol of the plugin at this path resolves.
    Loads(String),
    /// [`CONSUMER_SCRIPT`] succeeds, given a compiler, CMake and pkg-config.
    Consumer,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    /// The one package that is installed for it.
    pub package: Role,
    pub check: Check,
}

pub fn tests(plan: &Plan) -> Vec<Test> {
    let written = &plan.recipe.profile.tests;
    let mut tests = Vec::new();
    for (number, command) in (1..).zip(&written.commands).filter(|_| plan.has(&Role::Tools)) {
        tests.push(Test {
            name: format!("command-{number}"),
            package: Role::Tools,
            check: Check::Command(command.trim().to_owned()),
        });
    }
    if written.consumer.is_some() && plan.has(&Role::Development) {
        tests.push(Test { name: "consumer".to_owned(), package: Role::Development, check: Check::Consumer });
    }
    for package in &plan.packages {
        let plugin = package.files.iter().find(|file| file.kind == Kind::Plugin);
        // A GPU backend needs a driver, which a test machine may lack.
        let needs_driver = plan
            .feature_of(&package.role)
            .and_then(|feature| feature.gpu.as_ref())
            .is_some_and(|gpu| !gpu.toolchain.drivers.is_empty());
        if let (Role::Backend(name), Some(plugin), false) = (&package.role, plugin, needs_driver) {
            tests.push(Test {
                name: format!("load-{name}"),
                package: package.role.clone(),
                check: Check::Loads(plugin.path.clone()),
            });
        }
    }
    tests
}

/// The script that builds and runs the profile's consumer, and the source that it reads beside itself.
pub fn consumer_files(plan: &Plan) -> FileSet {
    let Some(consumer) = plan.recipe.profile.tests.consumer.as_ref().filter(|_| plan.has(&Role::Development)) else {
        return FileSet::new();
    };
    let mut script = r#"#!/bin/sh
# Builds a small program against the installed development package, and runs it.
set -eu
source=$(cd "$(dirname "$0")" && pwd)/consumer-source
cd "${AUTOPKGTEST_TMP:-$(mktemp -d)}"

cmake -S "$source" -B with-cmake
cmake --build with-cmake
with-cmake/consumer
"#
    .to_owned();
    if let Some(module) = &consumer.pkg_config {
        script += &format!(
            "\n# shellcheck disable=SC2046 # The flags are several words.\n\
             c++ -o with-pkg-config \"$source/main.cpp\" $(pkg-config --cflags --libs {})\n./with-pkg-config\n",
            text::shell_word(module)
        );
    }
    let lists = format!(
        "cmake_minimum_required(VERSION 3.16)\nproject(consumer C CXX)\nfind_package({} REQUIRED)\n\
         add_executable(consumer main.cpp)\ntarget_link_libraries(consumer PRIVATE {})\n",
        text::one_line(&consumer.cmake_package),
        text::one_line(&consumer.cmake_target)
    );
    FileSet::from([
        (CONSUMER_SCRIPT.to_owned(), Content::script(script)),
        ("consumer-source/CMakeLists.txt".to_owned(), Content::plain(lists)),
        ("consumer-source/main.cpp".to_owned(), Content::plain(consumer.source.clone())),
    ])
}
