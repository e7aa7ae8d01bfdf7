//! What a package format has to provide for a build, and what all of them share.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Serialize;

use super::Order;
use super::learn::{complaints, unbundle, unrunnable};
use crate::cache::Context;
use crate::distro::{Format, Target};
use crate::emit::Input;
use crate::files::{self, FileSet};
use crate::packaging::Place;
use crate::plan::{PartialBuild, Plan, Role};
use crate::recipe::Recipe;
use crate::recipe::patches::Lessons;
use crate::root::{Isolation, Root, Sandbox};
use crate::toolchain::Repository;
use crate::{process, text};

/// What every clean root for building has. It is one list, so that all projects share that root.
const BUILD_TOOLS: [&str; 5] = ["build-essential", "ccache", "cmake", "debhelper", "ninja-build"];
/// For C and C++; a GPU toolchain states its own need.
const MIB_PER_JOB: u64 = 1024;
const NEEDS_INSTRUCTIONS: &str = "target specific option mismatch";
/// Where in its sandbox a build is installed for inspection.
pub const STAGED: &str = "staged";
const TESTS_FAILED: &str = "tests FAILED:";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Lint {
    pub tool: String,
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// A place to run a distribution's tools in.
pub struct Workshop<'a> {
    pub context: Context<'a>,
    pub isolation: Isolation,
    pub target: &'a Target,
    pub repositories: Vec<Repository>,
    pub work: &'a Path,
}

/// One build under way.
pub struct Site<'a> {
    pub context: Context<'a>,
    pub order: &'a Order,
    pub recipe: &'a Recipe,
    pub work: &'a Path,
}

/// What a compile has taught that has failed, or has left something wrong.
#[derive(Debug)]
pub struct Failed {
    pub lessons: Lessons,
    /// Those of them that are new, in words.
    pub news: Vec<String>,
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::list(&self.news))
    }
}

/// A finished compile.
pub struct Compiled {
    pub root: Root,
    pub sandbox: Sandbox,
    /// Where the build has installed its files.
    pub staged: PathBuf,
}

pub trait Packager {
    fn place(&self, source: &str) -> Place;
    fn version(&self, recipe: &Recipe) -> String;
    fn package_name(&self, plan: &Plan, role: &Role) -> String;
    fn build_depends(&self, recipe: &Recipe) -> Vec<String>;
    fn emit(&self, input: &Input<'_>) -> Result<FileSet>;
    /// The command that installs package files on the target.
    fn installer(&self, target: &Target) -> String;

    /// The sandbox whose work directory is `survey`.
    fn survey_sandbox(&self, site: &Site<'_>) -> Result<Sandbox>;
    /// The command that configures `survey/NAME` as the packaging will, with `more` arguments for CMake.
    fn configure(&self, site: &Site<'_>, sandbox: &Sandbox, more: &[String]) -> Result<Command>;
    fn source_package(&self, site: &Site<'_>, packaging: &FileSet) -> Result<Vec<PathBuf>>;
    /// Compiles the source package that was made last, unless making binary packages does that in one step.
    fn compile(&self, site: &Site<'_>, packaging: &FileSet, partial: Option<&PartialBuild>)
    -> Result<Option<Compiled>>;
    /// Finishes on the compiled objects.
    fn binary_packages(
        &self,
        site: &Site<'_>,
        packaging: &FileSet,
        compiled: Option<&Compiled>,
    ) -> Result<Vec<PathBuf>>;
    /// The packages of the linter, itself first.
    fn linter(&self) -> &'static [&'static str];
    fn lint(&self, workshop: &Workshop<'_>, products: &[PathBuf]) -> Result<Lint>;

    /// Whether a product is a binary package, and not one of debug data.
    fn is_for_users(&self, product: &Path) -> bool;
    /// Whether the binary packages are built on another distribution, only to prove the packaging.
    fn is_rehearsal(&self, site: &Site<'_>) -> bool;
}

pub fn packager(target: &Target) -> &'static dyn Packager {
    match target.format {
        Format::Deb => &super::debian::Debian,
        Format::Rpm => &super::rpm::Rpm,
    }
}

pub fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

/// The regular files in a directory whose names end in one of the ways given.
pub fn products(directory: &Path, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let names = files::names(directory)?.into_iter().filter(|name| endings.iter().any(|ending| name.ends_with(ending)));
    let paths = names.map(|name| directory.join(name));
    Ok(paths.filter(|path| path.symlink_metadata().is_ok_and(|found| found.is_file())).collect())
}

/// The shallowest directory below `directory` that holds `marker`. Where a build lies depends on the distribution's tools.
pub fn find_build(directory: &Path, marker: &str) -> Result<PathBuf> {
    let found = walkdir::WalkDir::new(directory).max_depth(4).into_iter().flatten();
    let builds = found.filter(|entry| entry.file_type().is_dir() && entry.path().join(marker).is_file());
    Ok(builds.min_by_key(walkdir::DirEntry::depth).context("the packaging configured nothing with CMake")?.into_path())
}

/// Refuses a directory that upstream's code has replaced by a link, before gpack writes into it.
pub fn ensure_real(directory: &Path) -> Result<()> {
    ensure!(
        !directory.is_symlink(),
        "upstream's build replaced {} by a link, which gpack will not follow",
        directory.display()
    );
    Ok(())
}

impl Workshop<'_> {
    pub fn log(&self, name: &str) -> PathBuf {
        self.work.join("logs").join(format!("{name}.log"))
    }

    /// A root with the build tools, and then with each list of packages.
    pub fn root(&self, stages: &[Vec<String>]) -> Result<Root> {
        Root::with(
            self.context,
            self.isolation,
            self.target,
            &self.repositories,
            &[&[owned(&BUILD_TOOLS)], stages].concat(),
        )
    }

    /// A directory for a linter that holds the products and nothing else.
    pub fn lint_sandbox(&self, linter: &[&str], products: &[PathBuf]) -> Result<Sandbox> {
        let sandbox = self.root(&[owned(linter)])?.sandbox(&self.work.join("lint"));
        self.context.reporter.step(&format!("Running {}", linter[0]));
        files::empty_dir(&sandbox.work)?;
        for product in products {
            files::link_or_copy(product, &sandbox.work.join(product.file_name().unwrap_or_default()))?;
        }
        Ok(sandbox)
    }

    /// `parse` splits a line of the linter's into its severity letter and the rest.
    pub fn run_linter(&self, tool: &str, command: Command, parse: fn(&str) -> Option<(&str, String)>) -> Result<Lint> {
        let mut lint = Lint { tool: tool.to_owned(), ..Lint::default() };
        let ran = process::run_watched(command, tool, &self.log("lint"), &mut |line| match parse(line) {
            Some(("E", finding)) => lint.errors.push(finding),
            Some(("W", finding)) => lint.warnings.push(finding),
            _ => {}
        });
        files::remove(&self.work.join("lint"))?;
        process::check_interrupt()?;
        // A linter that has found errors fails by design.
        if lint.errors.is_empty() {
            ran?;
        }
        Ok(lint)
    }
}

impl Site<'_> {
    pub fn workshop(&self) -> Workshop<'_> {
        Workshop {
            context: self.context,
            isolation: self.order.isolation,
            target: &self.recipe.target,
            repositories: self.recipe.repositories(),
            work: self.work,
        }
    }

    /// Whether the work is done on a system that only stands in for the target.
    pub fn is_stand_in(&self) -> bool {
        self.recipe.target.is_foreign() && !self.order.request.on_target
    }

    /// Fails if a rehearsal would leave out what the packaging has no switch for.
    pub fn ensure_rehearsable(&self) -> Result<()> {
        let recipe = self.recipe;
        let only = recipe.beyond_root().find(|feature| !recipe.is_optional(feature));
        only.map_or(Ok(()), |only| {
            let (name, target) = (&only.name, recipe.target.label());
            bail!("{name} needs the SDK of {target}, so it cannot be rehearsed; stop at the source package with --source-only")
        })
    }

    /// Why the packages of a rehearsal are not handed over.
    pub fn rehearsal(&self) -> String {
        let skipped = text::list(self.recipe.beyond_root().map(|feature| &feature.name));
        let without = if skipped.is_empty() { skipped } else { format!(", without {skipped}") };
        let (means, builders) = match self.recipe.target.format {
            Format::Deb => ("that vendor's build flags", "Launchpad or sbuild"),
            Format::Rpm => ("stand-in macros", "mock or COPR"),
        };
        format!(
            "NOT built on {}: the packaging was only rehearsed on Debian with {means}{without}.\n\
             It gave these packages, which are not handed over. {builders} builds the real ones from the source package.",
            self.recipe.target.label()
        )
    }

    pub fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mib_per_job = self.recipe.gpus().map(|gpu| gpu.toolchain.mib_per_job).max().unwrap_or(MIB_PER_JOB);
        let system = rustix::system::sysinfo();
        let in_memory = system.totalram * u64::from(system.mem_unit) / files::MIB / mib_per_job.max(1);
        self.order.jobs.unwrap_or_else(|| cores.min(usize::try_from(in_memory).unwrap_or(cores))).max(1)
    }

    /// The sandbox of the compile. Each project has a compiler cache of its own, which no other can poison.
    pub fn compile_sandbox(&self, root: &Root) -> Result<Sandbox> {
        root.sandbox(&self.work.join("build")).with_ccache(&self.context.entry("ccache", &self.recipe.name)?)
    }

    /// Runs a compile, and reports Ninja's steps.
    pub fn run_compile(&self, command: Command) -> Result<()> {
        self.context.reporter.step("Compiling");
        let mut most = 0;
        let mut complaints = String::new();
        let ran = process::run_watched(command, "the build", &self.workshop().log("compile"), &mut |line| {
            if line.contains(TESTS_FAILED) || complaints::SIGNS.iter().any(|sign| line.contains(sign)) {
                complaints.extend([line, "\n"]);
            }
            let counts = line.strip_prefix('[').and_then(|rest| rest.split_once(']')?.0.split_once('/'));
            if let Some((Ok(done), Ok(total))) = counts.map(|(done, total)| (done.parse::<u64>(), total.parse::<u64>()))
            {
                most = total.max(most);
                // A much smaller count is that of a build inside the build.
                if total * 4 >= most {
                    self.context.reporter.progress(done, total);
                }
            }
        });
        ran.map_err(|error| self.explain(error, &complaints))
    }

    /// What this build has gone by.
    pub fn lessons(&self) -> Lessons {
        Lessons { edits: self.recipe.profile.edit.clone(), ..self.order.request.carried.lessons.clone() }
    }

    /// The reason for another build, if there is anything new in the lessons.
    pub fn taught(&self, lessons: Lessons) -> Option<Failed> {
        let news = lessons.since(&self.lessons());
        (self.recipe.profile.may_guess() && !news.is_empty()).then_some(Failed { lessons, news })
    }

    fn explain(&self, error: anyhow::Error, output: &str) -> anyhow::Error {
        let (recipe, tree) = (self.recipe, self.work.join("survey").join(&self.recipe.name));
        let known = self.lessons();
        let have_tests_failed = output.contains(TESTS_FAILED);
        let lessons = if have_tests_failed {
            let log = files::Content::read(&self.workshop().log("compile")).unwrap_or_default();
            let mut lessons = known.clone();
            let tests = unrunnable::tests(&String::from_utf8_lossy(&log.bytes));
            lessons.unrunnable_tests.extend(tests.into_iter().filter(|_| recipe.profile.tests.ctest.is_none()));
            lessons
        } else {
            match unbundle::needed_after_all(output, &tree, recipe) {
                Ok(copies) if copies.is_subset(&known.kept_copies) => {
                    complaints::of_compile(output, &tree, &known, recipe)
                }
                Ok(copies) => Lessons { kept_copies: &known.kept_copies | &copies, ..known },
                Err(other) => return other,
            }
        };
        if let Some(failed) = self.taught(lessons) {
            return error.context(failed);
        }
        if have_tests_failed {
            return error.context(
                "upstream's tests fail; a profile can add their `dependencies`, or name them under `tests.skip`",
            );
        }
        if output.contains(NEEDS_INSTRUCTIONS) && !recipe.profile.edit.dropped_flags.is_empty() {
            return error.context(format!(
                "upstream's code cannot do without {}, which not every CPU has; \
                 `allow: {{cpu-above-baseline: REASON}}` in a profile keeps those flags",
                text::list(&recipe.profile.edit.dropped_flags)
            ));
        }
        match text::list(complaints::missed_by_compile(output).iter().map(|(_, name)| name)) {
            names if names.is_empty() || !recipe.profile.may_guess() => error,
            names => error.context(format!(
                "gpack finds no package for {names}, or the build does not look where one has it \
                     (`dependencies` and `edit.added-flags` in a profile can mend that)"
            )),
        }
    }

    /// Installs a finished build into an empty directory of the sandbox, and returns that.
    pub fn stage(&self, sandbox: &Sandbox, build_directory: &str, partial: Option<&PartialBuild>) -> Result<PathBuf> {
        let staged = sandbox.work.join(STAGED);
        files::empty_dir(&staged)?;
        let installing = sandbox.clone().with_variable("DESTDIR", sandbox.inside(STAGED));
        let command = installing
            .command(build_directory, &["cmake", "--install", partial.map_or(".", |partial| &partial.directory)]);
        process::run(command, "installing", &self.workshop().log("install"))?;
        ensure_real(&staged)?;
        Ok(staged)
    }
}
