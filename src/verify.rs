//! `gpack verify`: installs each built package alone in a fresh root, and tries it there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde::Serialize;

use crate::build::{Lint, Workshop, packager, products};
use crate::cache::Context;
use crate::check::{self, Finding, Findings, Surroundings, is_standard};
use crate::distro::{Format, Target};
use crate::elf::{self, ObjectKind};
use crate::error::WorkFailed;
use crate::files::{self, Content};
use crate::inventory::{Inventory, PackageInfo};
use crate::record::Record;
use crate::root::{Benches, Isolation, Trial};
use crate::{text, toolchain};

/// autopkgtest's exit status for a test that could not be made.
const SKIPPED: i32 = 77;
const LINES_SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The package's code ran, with the right result.
    Ran,
    /// The package manager had no complaint.
    Passed,
    /// Its symbols resolve, but none of its code ran.
    Loaded,
    NotTried,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub package: String,
    pub name: String,
    pub verdict: Verdict,
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub target: String,
    pub lint: Option<Lint>,
    pub findings: Vec<Finding>,
    pub checks: Vec<Check>,
}

/// A stanza of `debian/tests/control`, so that what is verified is what the archive will run.
struct Test {
    name: String,
    command: String,
    /// The first is the package that it is about.
    depends: Vec<String>,
    is_skippable: bool,
}

struct Verifier<'a> {
    target: &'a Target,
    built: &'a Inventory,
    /// The built packages, and those of the other directories.
    available: Vec<PackageInfo>,
    tests: Vec<Test>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Passed => "passed",
            Self::Loaded => "loaded",
            Self::NotTried => "not tried",
            Self::Failed => "FAILED",
        }
    }
}

impl Report {
    pub fn has_errors(&self) -> bool {
        let has_failed = self.checks.iter().any(|check| check.verdict == Verdict::Failed);
        has_failed
            || check::has_errors(&self.findings)
            || self.lint.as_ref().is_some_and(|lint| !lint.errors.is_empty())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn last_lines(output: &str, count: usize) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join(" / ")
}

/// The files of the latest build in a directory, which may also hold those of earlier ones.
fn latest_products(directory: &Path, target: &Target) -> Result<Vec<PathBuf>> {
    let age = |path: &PathBuf| path.metadata().and_then(|found| found.modified()).ok();
    if target.format == Format::Rpm {
        let all = products(directory, &[".rpm"])?;
        let source =
            all.iter().filter(|path| file_name(path).ends_with(".src.rpm")).max_by_key(|path| age(path)).and_then(age);
        return Ok(all.into_iter().filter(|path| age(path) >= source).collect());
    }
    let mut found = BTreeSet::new();
    for ending in ["_source.changes".to_owned(), format!("_{}.changes", target.cpu.debian_name())] {
        let Some(changes) = products(directory, &[&ending])?.into_iter().max_by_key(age) else { continue };
        let listing = text::read(&changes, files::MIB)?;
        let listed = listing
            .split("\nChecksums-Sha256:\n")
            .nth(1)
            .unwrap_or_default()
            .lines()
            .map_while(|line| line.strip_prefix(' ')?.rsplit(' ').next());
        found.extend(listed.map(|name| directory.join(text::base_name(name))).chain([changes]));
    }
    Ok(found.into_iter().collect())
}

fn read_tests(directory: &Path) -> Result<Vec<Test>> {
    let path = directory.join("debian/tests/control");
    let control = if path.exists() { text::read(&path, files::MIB)? } else { String::new() };
    let stanzas =
        debcontrol::parse_str(&control).map_err(|error| anyhow::anyhow!("{} is not valid: {error}", path.display()))?;
    let mut tests = Vec::new();
    for (number, stanza) in (1..).zip(&stanzas) {
        let field = |name: &str| {
            stanza
                .fields
                .iter()
                .find(|field| field.name.eq_ignore_ascii_case(name))
                .map_or("", |field| field.value.as_str())
        };
        let scripts = field("Tests")
            .split([' ', ','])
            .filter(|name| !name.is_empty())
            .map(|name| (name.to_owned(), format!("debian/tests/{name}")));
        let name = field("Features").strip_prefix("test-name=").map_or(format!("command{number}"), str::to_owned);
        for (name, command) in
            scripts.chain(Some((name, field("Test-Command").to_owned())).filter(|(_, command)| !command.is_empty()))
        {
            let depends = field("Depends").split(',').map(text::one_line).filter(|name| !name.is_empty()).collect();
            tests.push(Test { name, command, depends, is_skippable: field("Restrictions").contains("skippable") });
        }
    }
    Ok(tests)
}

/// Tells a step that failed from a fault of gpack's own or an interrupt.
fn failure(outcome: Result<()>) -> Result<Option<String>> {
    match outcome {
        Err(error) if error.is::<WorkFailed>() => Ok(Some(text::one_line(&error.to_string()))),
        other => other.map(|()| None),
    }
}

impl Verifier<'_> {
    /// The built packages that these relations need, and the relations that the archive has to meet.
    fn closure(&self, relations: &[String]) -> (Vec<&PackageInfo>, Vec<String>) {
        let (mut own, mut external, mut pending) = (Vec::<&PackageInfo>::new(), Vec::new(), relations.to_vec());
        while let Some(relation) = pending.pop() {
            match self.available.iter().find(|package| relation.split([' ', ':']).next() == Some(&package.name)) {
                Some(package) if own.iter().any(|known| known.name == package.name) => {}
                Some(package) => {
                    pending.extend(package.depends.iter().cloned());
                    own.push(package);
                }
                None if relation == "@" => {
                    pending.extend(self.built.packages.iter().map(|package| package.name.clone()))
                }
                None => external.push(relation),
            }
        }
        (own, external)
    }

    /// Installs the built packages that the relations need. apt brings what those depend on.
    fn install(&self, trial: &Trial, relations: &[String]) -> Result<()> {
        let (own, _) = self.closure(relations);
        trial.install(&own.iter().map(|package| file_name(&package.file)).collect::<Vec<_>>())
    }

    /// Resolves every symbol of the package's compiled files, with the driver's libraries installed where they need one.
    fn resolve_symbols(&self, trial: &Trial, package: &PackageInfo) -> Result<Option<(Verdict, String)>> {
        let is_own = |path: &str| self.built.owners.get(path) == Some(&package.name);
        let objects = self
            .built
            .objects()
            .filter(|(path, object)| is_own(path) && (object.kind.is_shared() || object.kind == ObjectKind::Program));
        // An extension gets symbols from the Python that imports it.
        let objects: Vec<_> =
            objects.filter(|(path, object)| !object.needed.is_empty() && !crate::python::is_module(path)).collect();
        if objects.is_empty() {
            return Ok(None);
        }
        let mut with_driver = None;
        for toolchain in toolchain::all()?.values() {
            let needs_driver =
                objects.iter().flat_map(|(_, object)| &object.needed).any(|name| toolchain.drivers.contains(name));
            if let Some(driver) = self.target.pick(&toolchain.driver_packages).filter(|_| needs_driver) {
                let fork = trial.fork(&format!("{}-driver", package.name))?;
                if let Some(cause) = failure(fork.satisfy(&[driver.join(" | ")]))? {
                    return Ok(Some((Verdict::NotTried, format!("no driver library could be installed: {cause}"))));
                }
                with_driver = Some(fork);
            }
        }
        let paths: Vec<String> = objects.iter().map(|(path, _)| text::shell_word(path)).collect();
        let report = with_driver.as_ref().unwrap_or(trial).run(&format!("ldd -r {}", paths.join(" ")))?;
        let programs = self.built.objects().filter(|(_, object)| object.kind == ObjectKind::Program);
        let of_programs: BTreeSet<&str> =
            programs.flat_map(|(_, program)| &program.exports).map(String::as_str).collect();
        let is_from_host = |line: &str| {
            elf::undefined_symbol(line)
                .is_some_and(|(symbol, user)| of_programs.contains(symbol) && !is_standard(text::parent(user)))
        };
        let faults: Vec<&str> = report
            .text
            .lines()
            .filter(|line| line.contains("not found") || (line.contains("undefined symbol") && !is_from_host(line)))
            .collect();
        Ok(Some(match (report.succeeded(), &faults[..]) {
            (true, []) => (
                Verdict::Loaded,
                format!(
                    "every symbol resolves in {}",
                    if paths.len() == 1 { paths.concat() } else { format!("{} files", paths.len()) }
                ),
            ),
            (_, []) => (Verdict::Failed, last_lines(&report.text, LINES_SHOWN)),
            _ => (Verdict::Failed, last_lines(&faults.join("\n"), LINES_SHOWN)),
        }))
    }

    fn run_test(&self, benches: &mut Benches<'_>, package: &str, test: &Test) -> Result<(Verdict, String)> {
        let is_tool = |relation: &&String| self.closure(std::slice::from_ref(relation)).0.is_empty();
        let tools = test.depends.iter().filter(is_tool).cloned().collect();
        let prepared = benches.fresh(tools, &format!("{package}-test"));
        let trial = match prepared.and_then(|trial| self.install(&trial, &test.depends).map(|()| trial)) {
            Ok(trial) => trial,
            Err(error) => return Ok((Verdict::Failed, failure(Err(error))?.unwrap_or_default())),
        };
        let ran = trial.run(&test.command)?;
        Ok(match ran.code {
            Some(0) => (Verdict::Ran, last_lines(&ran.text, 1).chars().take(100).collect()),
            Some(SKIPPED) if test.is_skippable => (Verdict::NotTried, last_lines(&ran.text, 1)),
            _ => (Verdict::Failed, last_lines(&ran.text, LINES_SHOWN)),
        })
    }

    fn try_package(&self, benches: &mut Benches<'_>, package: &PackageInfo) -> Result<Vec<(String, Verdict, String)>> {
        let trial = &benches.fresh(Vec::new(), &package.name)?;
        let alone = [package.name.clone()];
        let (own, external) = self.closure(&alone);
        let mut before = BTreeSet::new();
        let installed = trial.satisfy(&external).and_then(|()| {
            before = trial.paths()?;
            self.install(trial, &alone)
        });
        if let Some(cause) = failure(installed)? {
            return Ok(vec![("install".to_owned(), Verdict::Failed, cause)]);
        }
        let mut results = vec![("install".to_owned(), Verdict::Passed, "with nothing but its dependencies".to_owned())];
        results.extend(
            self.resolve_symbols(trial, package)?.map(|(verdict, detail)| ("symbols".to_owned(), verdict, detail)),
        );

        let purged = failure(trial.purge(&own.iter().map(|package| package.name.clone()).collect::<Vec<_>>()))?;
        let leftovers: Vec<String> = trial.paths()?.difference(&before).cloned().collect();
        let fault = purged
            .or((!leftovers.is_empty())
                .then(|| format!("it leaves {}", text::list(leftovers.iter().take(LINES_SHOWN)))));
        let (verdict, detail) =
            fault.map_or((Verdict::Passed, "nothing is left".to_owned()), |fault| (Verdict::Failed, fault));
        results.push(("remove".to_owned(), verdict, detail));

        let is_about_it = |test: &&Test| match test
            .depends
            .first()
            .filter(|first| self.built.packages.iter().any(|built| built.name == **first))
        {
            Some(first) => *first == package.name,
            None => self.built.packages.first().is_some_and(|first| first.name == package.name),
        };
        // Resolving the symbols has just done what the load tests do.
        for test in self.tests.iter().filter(is_about_it).filter(|test| !test.name.starts_with("load-")) {
            let (verdict, detail) = self.run_test(benches, &package.name, test)?;
            results.push((test.name.clone(), verdict, detail));
        }
        Ok(results)
    }
}

fn try_packages(workshop: &Workshop<'_>, directory: &Path, built: &Inventory, others: Inventory) -> Result<Vec<Check>> {
    let available = built.packages.iter().cloned().chain(others.packages).collect();
    let verifier = Verifier { target: workshop.target, built, available, tests: read_tests(directory)? };
    let fill = |inside: &Path| {
        let scripts = walkdir::WalkDir::new(directory.join("debian/tests"))
            .into_iter()
            .flatten()
            .filter(|entry| entry.path().is_file());
        for script in scripts {
            files::write(&inside.join(files::relative(script.path(), directory)?), &Content::read(script.path())?)?;
        }
        verifier
            .available
            .iter()
            .try_for_each(|package| files::copy(&package.file, &inside.join(file_name(&package.file))))
    };
    let template = |tools: &[String]| {
        Trial::new(workshop.context, workshop.target, &workshop.repositories, tools, workshop.work, fill)
    };
    let (mut checks, mut benches) = (Vec::new(), Benches::new(&template));
    for package in &built.packages {
        workshop.context.reporter.step(&format!("Trying {}", package.name));
        let results = verifier.try_package(&mut benches, package)?;
        checks.extend(results.into_iter().map(|(name, verdict, detail)| Check {
            package: package.name.clone(),
            name,
            verdict,
            detail,
        }));
    }
    Ok(checks)
}

/// `using` names further output directories whose packages may serve as dependencies.
pub fn run(context: Context<'_>, directory: &Path, using: &[PathBuf], lint: bool) -> Result<Report> {
    let no_record =
        || format!("{} holds no packaging of gpack's; name the --out directory of `gpack build`", directory.display());
    let subject = Record::find(directory)?.with_context(no_record)?.subject;
    let target = Target::parse(&subject.target)?;
    let packager = packager(&target);
    let for_users = |all: Vec<PathBuf>| all.into_iter().filter(|path| packager.is_for_users(path)).collect::<Vec<_>>();
    let all = latest_products(directory, &target)?;
    ensure!(!all.is_empty(), "{} holds no packages; run `gpack build` first", directory.display());
    let place = directory.canonicalize().with_context(|| files::cannot("read", directory))?;
    let work =
        context.hold("work", &format!("verify-{}", files::fingerprint([place.as_os_str().as_encoded_bytes()])))?;
    let workshop = Workshop {
        context,
        isolation: Isolation::Clean,
        target: &target,
        repositories: subject.repositories,
        work: &work.path,
    };

    let built = Inventory::of_packages(&for_users(all.clone()))?;
    let mut findings = Findings::new()?;
    check::inspect(
        &built,
        &Surroundings { system_libraries: &BTreeSet::new(), plan: None, build_directory: None },
        &mut findings,
    )?;
    let findings = findings.finish(&subject.allow)?;
    let lint = lint.then(|| packager.lint(&workshop, &all)).transpose()?;
    let not_tried = |package: &str, why: String| Check {
        package: package.to_owned(),
        name: "install".to_owned(),
        verdict: Verdict::NotTried,
        detail: why,
    };
    let checks = if built.packages.is_empty() {
        vec![not_tried("the source package", "the directory holds no binary packages".to_owned())]
    } else if target.format == Format::Rpm {
        built
            .packages
            .iter()
            .map(|package| not_tried(&package.name, format!("gpack cannot make a root of {}", target.label())))
            .collect()
    } else {
        let others =
            using.iter().map(|other| Ok(for_users(latest_products(other, &target)?))).collect::<Result<Vec<_>>>()?;
        try_packages(&workshop, directory, &built, Inventory::of_packages(&others.concat())?)?
    };
    Ok(Report { target: target.label(), lint, findings, checks })
}
