//! `debian/tests/`, for autopkgtest.

use super::control::cpu_list;
use super::{Stanza, package_name, paragraphs};
use crate::files::{Content, FileSet};
use crate::plan::smoke::{self, Check};
use crate::plan::{Plan, Role, discovery};
use crate::text;

const CONSUMER_TOOLS: [&str; 4] = ["cmake", "g++", "make", "pkgconf"];

const LOAD_SCRIPT: &str = r#"#!/bin/sh
# Checks that every library and symbol that a plugin needs is there.
set -eu
report=$(ldd -r "$1" 2>&1)
echo "$report"
! echo "$report" | grep -q -e 'not found' -e 'undefined symbol'
"#;

pub fn write(plan: &Plan) -> FileSet {
    let mut files = smoke::program_files(plan);
    let mut stanzas = Vec::new();
    for test in smoke::tests(plan) {
        let mut depends = vec![package_name(plan, &test.package)];
        let (command, restrictions) = match &test.check {
            Check::Command(command) if command.contains('\n') => {
                files.insert(test.name.clone(), Content::script(format!("#!/bin/sh\nset -e\n{command}\n")));
                (format!("debian/tests/{}", test.name), "allow-stderr, superficial")
            }
            Check::Command(command) => (command.clone(), "allow-stderr, superficial"),
            Check::Loads(path) => {
                files.insert("load-plugin".to_owned(), Content::script(LOAD_SCRIPT));
                let rest = path.strip_prefix(&plan.recipe.layout.libdir);
                let path = rest.map_or(text::shell_word(path), |rest| format!("/usr/lib/*{}", text::shell_word(rest)));
                (format!("debian/tests/load-plugin {path}"), "superficial")
            }
            Check::Consumer => {
                depends.extend(CONSUMER_TOOLS.map(str::to_owned));
                (format!("debian/tests/{}", smoke::CONSUMER_SCRIPT), "allow-stderr")
            }
            Check::Discovery(arguments) => {
                depends.extend(CONSUMER_TOOLS.map(str::to_owned));
                files.insert(discovery::SCRIPT.to_owned(), Content::script(discovery::SCRIPT_TEXT));
                (format!("debian/tests/{} {}", discovery::SCRIPT, arguments.join(" ")), "allow-stderr, superficial")
            }
            Check::Computes(probe) => {
                depends.push(package_name(plan, &Role::Development));
                depends.extend(
                    CONSUMER_TOOLS
                        .map(str::to_owned)
                        .into_iter()
                        .chain(probe.needs.iter().map(|name| text::one_line(name))),
                );
                let settings = probe.environment.iter().map(|(name, value)| format!("{name}={}", value.0));
                let words = ["env".to_owned()].into_iter().chain(settings).filter(|_| !probe.environment.is_empty());
                let words = words.chain([format!("debian/tests/{}", smoke::PROBE_SCRIPT), probe.argument.clone()]);
                (
                    words.map(|word| text::shell_word(&text::one_line(&word))).collect::<Vec<_>>().join(" "),
                    "allow-stderr, skippable",
                )
            }
        };
        let mut stanza = Stanza::default();
        stanza
            .field("Test-Command", &command)
            .field("Features", &format!("test-name={}", test.name))
            .field("Architecture", &cpu_list(plan.cpus_of(&test.package)))
            .field("Depends", &depends.join(", "))
            .field("Restrictions", restrictions);
        stanzas.push(stanza);
    }
    files.insert("control".to_owned(), Content::plain(paragraphs(stanzas)));
    files
}
