//! Finds the headers, libraries and programs that the build uses without ever having looked for them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexSet;
use regex::Regex;

use super::Attempt;
use crate::deps::Reached;
use crate::distro::Target;
use crate::files::{self, Content};
use crate::includes::{self, Include};
use crate::profile::{Language, Sought};
use crate::recipe::flags::SEARCH_LAST;
use crate::root::Sandbox;
use crate::{process, text};

/// How many sources are preprocessed to see whether an `#if` keeps a doubtful header out.
const SOURCES_TRIED: usize = 24;
const SHELL_WORDS: [&str; 5] = [":", "cd", "exit", "export", "set"];

/// The last form is that of FindCUDA's scripts.
static HOST_COMPILER: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r#"(?x)(-ccbin[=\ ;] | --compiler-bindir[=\ ;] | set\(CUDA_HOST_COMPILER\ ") (/usr/bin/)?
        (?<name>(cc|gcc|[cg]\+\+) (?<version>-[\d.]+)?) [\s";)]"#,
    )
});
/// A compile as CMake writes it for GCC and Clang.
static COMPILE: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^(?<start>.*) -MD -MT \S+ -MF \S+ -o \S+ -c (?<source>\S+)$"));

/// What Ninja would run for the default targets.
pub struct Commands {
    pub text: String,
    /// The files that they need, and that no command makes.
    pub inputs: String,
    /// The names, without directories, of all that the build can make.
    made: BTreeSet<String>,
}

#[derive(Default)]
pub struct Headers {
    /// The compile would stop for want of these.
    pub missing: Vec<String>,
    /// Absent too, and included by the same files under some other condition.
    pub alternatives: BTreeSet<String>,
    /// Those of the sources that include absent headers.
    pub languages: BTreeSet<Language>,
}

/// Each header that is nowhere to be found, and the files that include it.
type Doubtful = BTreeMap<String, BTreeSet<String>>;

fn values<'a>(command: &'a str, option: &'a str) -> impl Iterator<Item = &'a str> {
    command.split(option).skip(1).filter_map(|rest| rest.split_whitespace().next())
}

/// The directories that a compiler searches by itself.
fn system_includes(sandbox: &Sandbox) -> Result<Vec<String>> {
    let listed = process::capture(sandbox.command("", &["c++", "-xc++", "-fsyntax-only", "-v", "/dev/null"]))?.text;
    Ok(listed
        .lines()
        .filter_map(|line| line.strip_prefix(' '))
        .filter(|line| !line.contains(' '))
        .map(|line| text::resolve("", line))
        .collect())
}

/// Whether nvcc gets the default compiler, which is often too new for it, or one that the root lacks.
pub fn names_unfit_host_compiler(of_nvcc: &str, sandbox: &Sandbox) -> bool {
    let mut named = HOST_COMPILER.captures_iter(of_nvcc);
    named.any(|found| found.name("version").is_none() || !sandbox.has(&format!("/usr/bin/{}", &found["name"])))
}

impl Commands {
    pub fn of(attempt: &Attempt) -> Result<Self> {
        let ask = |arguments: &[&str]| {
            // A host's own macros may have chosen another generator.
            let has_ninja = attempt.sandbox.work.join(&attempt.build).join("build.ninja").exists();
            let asked = has_ninja.then(|| process::capture(attempt.sandbox.command(&attempt.build, arguments)));
            asked.transpose().map(|answer| answer.map(|answer| answer.text).unwrap_or_default())
        };
        let targets = ask(&["ninja", "-t", "targets", "all"])?;
        let made = targets.lines().filter_map(|line| Some(text::base_name(line.rsplit_once(": ")?.0).to_owned()));
        Ok(Self {
            text: ask(&["ninja", "-t", "commands"])?,
            inputs: ask(&["ninja", "-t", "targets", "rule"])?,
            made: made.collect(),
        })
    }

    pub fn lacks_imported_file(&self) -> bool {
        self.text.split(' ').any(|word| word.contains("::") && word.ends_with("-NOTFOUND"))
    }

    /// Whether a static library that is compiled for programs goes into a shared one.
    pub fn links_fixed_code(&self) -> bool {
        let shared = self.text.lines().filter(|line| line.contains(" -shared "));
        let linked: BTreeSet<&str> = shared.flat_map(str::split_whitespace).collect();
        let archives = self.text.split("ar qc ").skip(1).filter_map(|rest| {
            let mut words = rest.split_whitespace();
            words.next().filter(|archive| linked.contains(archive)).and(words.next())
        });
        let members: BTreeSet<&str> = archives.collect();
        let mut fixed =
            self.text.lines().filter(|line| COMPILE.is_match(line) && !line.to_lowercase().contains("-fpic"));
        fixed.any(|line| values(line, " -o ").any(|object| members.contains(object)))
    }

    /// The commands that compile CUDA, and the scripts in which FindCUDA keeps its own.
    pub fn of_nvcc(&self, sandbox: &Sandbox) -> String {
        let direct = self.text.lines().filter(|line| line.contains("nvcc ")).map(str::to_owned);
        let scripts = values(&self.text, " -P ").filter(|script| script.contains("_generated_"));
        direct.chain(scripts.filter_map(|script| text::read_unless_link(&sandbox.outside(script)))).collect()
    }

    /// CMake names the static runtime by default, even beside the shared one.
    pub fn links_cuda_runtime_in(&self) -> bool {
        self.text.lines().any(|line| line.contains("cudart_static") && !line.contains("libcudart.so"))
    }

    pub fn runs_clang(&self) -> bool {
        let compilers =
            self.text.lines().filter(|line| COMPILE.is_match(line)).flat_map(|line| line.split(' ').take(2));
        compilers.map(text::base_name).any(|compiler| compiler.starts_with("clang"))
    }

    /// HIP's headers need hipcc, or the macro that HIP's CMake package defines. `unmet` is what the sources include.
    pub fn hands_hip_to_gcc(&self, unmet: &[Reached]) -> bool {
        let is_hips =
            |search: &Reached| search.lookup.kind == Sought::Header && search.lookup.names[0].starts_with("hip/");
        let lacks_platform = unmet.iter().any(is_hips) && !self.text.contains("__HIP_PLATFORM_");
        self.text.lines().any(|line| line.starts_with("/usr/bin/c++ ") && (lacks_platform || line.contains(" -x hip")))
    }

    /// The headers that are nowhere to be found, and compiles that lead to them if no `#if` is heeded.
    fn doubtful_headers(&self, attempt: &Attempt) -> Result<(Doubtful, Vec<&str>)> {
        let (sandbox, system) = (&attempt.sandbox, system_includes(&attempt.sandbox)?);
        let build = sandbox.inside(&attempt.build);
        let is_compilers = |path: &str| {
            system.iter().any(|directory| directory != "/usr/include" && text::below(path, directory).is_some())
        };
        let mut by_source = BTreeMap::<String, Vec<Include>>::new();
        let (mut read, mut doubtful) = (BTreeSet::new(), Doubtful::new());
        let (mut tried, mut compiles) = (BTreeSet::new(), IndexSet::new());
        for (line, compile) in self.text.lines().filter_map(|line| Some((line, COMPILE.captures(line)?))) {
            let flags = compile.name("start").map_or("", |flags| flags.as_str());
            let given = values(flags, " -I")
                .chain(values(flags, " -isystem"))
                .chain(values(flags, SEARCH_LAST))
                .map(|directory| text::resolve(&build, directory));
            let directories: Vec<String> = given.chain(system.iter().cloned()).collect();
            let mut pending = vec![text::resolve(&build, &compile["source"])];
            while let Some(source) = pending.pop() {
                if is_compilers(&source) || !read.insert((flags, source.clone())) {
                    continue;
                }
                for Include { name, .. } in by_source
                    .entry(source.clone())
                    .or_insert_with(|| includes::of_file(&sandbox.outside(&source)))
                    .iter()
                {
                    let places = [text::parent(&source)].into_iter().chain(directories.iter().map(String::as_str));
                    match places.map(|directory| text::resolve(directory, name)).find(|path| sandbox.has(path)) {
                        Some(path) => pending.push(path),
                        None if self.made.contains(text::base_name(name)) || includes::successor(name).is_some() => {}
                        None => {
                            doubtful.entry(name.clone()).or_default().insert(source.clone());
                            compiles.extend(tried.insert((name.clone(), flags)).then_some(line));
                        }
                    }
                }
            }
        }
        Ok((doubtful, compiles.into_iter().collect()))
    }

    pub fn headers(&self, attempt: &Attempt) -> Result<Headers> {
        let (doubtful, compiles) = self.doubtful_headers(attempt)?;
        if doubtful.is_empty() {
            return Ok(Headers::default());
        }
        let preprocess = |line: &&str| COMPILE.replace(line, "$start -M -MG $source 2>/dev/null\n").into_owned();
        let script: String = compiles.iter().take(SOURCES_TRIED).map(preprocess).collect();
        files::write(&attempt.sandbox.work.join("includes.sh"), &Content::plain(script))?;
        let command = attempt.sandbox.command(&attempt.build, &["sh", &attempt.sandbox.inside("includes.sh")]);
        let listed = process::capture(command)?.text;
        let needed: BTreeSet<&str> = listed.split_whitespace().collect();
        let (missing, others): (Doubtful, Doubtful) =
            doubtful.into_iter().partition(|(name, _)| needed.contains(name.as_str()));
        let stopped: BTreeSet<String> = missing.values().flatten().cloned().collect();
        let alternatives = others.into_iter().filter(|(_, sources)| !sources.is_disjoint(&stopped));
        let language = |line: &&str| if line.ends_with(".c") { Language::C } else { Language::Cxx };
        Ok(Headers {
            missing: missing.into_keys().collect(),
            alternatives: alternatives.map(|(name, _)| name).collect(),
            languages: compiles.iter().map(language).collect(),
        })
    }

    fn links(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| line.starts_with(": && "))
    }

    /// The libraries that are left to the linker to find.
    pub fn linked_by_name(&self) -> BTreeSet<&str> {
        self.links().flat_map(|line| values(line, " -l")).collect()
    }

    fn missing_libraries(&self, attempt: &Attempt, target: &Target) -> Result<BTreeSet<String>> {
        let libgcc = process::capture(attempt.sandbox.command("", &["cc", "-print-libgcc-file-name"]))?.text;
        let directories: BTreeSet<&str> =
            self.links().flat_map(|line| values(line, " -L")).chain([text::parent(libgcc.trim())]).collect();
        let is_there = |file: &String| {
            self.made.contains(file)
                || attempt.has_library_file(target, file)
                || directories.iter().any(|directory| attempt.sandbox.has(&format!("{directory}/{file}")))
        };
        Ok(self
            .linked_by_name()
            .into_iter()
            .filter(|name| ![format!("lib{name}.so"), format!("lib{name}.a")].iter().any(is_there))
            .map(str::to_owned)
            .collect())
    }

    fn missing_programs(&self, sandbox: &Sandbox) -> BTreeSet<String> {
        let custom = self.text.lines().filter(|line| line.starts_with("cd ") || line.starts_with(": && "));
        let programs = custom
            .flat_map(|line| line.split(" && ").flat_map(|step| step.split(" | ")))
            .filter_map(|step| step.split(' ').next());
        let is_missing = |name: &&str| {
            text::is_plain(name, "+-_")
                && !SHELL_WORDS.contains(name)
                && !name.ends_with("NOTFOUND")
                && !sandbox.has(&format!("/usr/bin/{name}"))
        };
        programs.filter(is_missing).map(str::to_owned).collect()
    }

    /// The searches that would have to succeed for these commands to work.
    pub fn unmet(
        &self,
        attempt: &Attempt,
        reached: &[Reached],
        headers: &Headers,
        target: &Target,
    ) -> Result<Vec<Reached>> {
        let is_used = |search: &&Reached| {
            search.lookup.variable.as_ref().is_some_and(|name| self.text.contains(&format!("{name}-NOTFOUND")))
        };
        let all = reached.iter().flat_map(Reached::with_parts);
        let mut unmet: Vec<Reached> = all.filter(|search| !search.is_met).filter(is_used).cloned().collect();
        for (kind, names) in [
            (Sought::Header, headers.missing.clone()),
            (Sought::Library, Vec::from_iter(self.missing_libraries(attempt, target)?)),
            (Sought::Program, Vec::from_iter(self.missing_programs(&attempt.sandbox))),
        ] {
            unmet.extend(names.iter().map(|name| Reached::unmet(kind, name)));
        }
        Ok(unmet)
    }
}
