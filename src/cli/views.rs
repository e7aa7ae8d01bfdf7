//! What each command's result looks like.

use gpack::build::{Lint, Outcome, packager};
use gpack::check::{Finding, Rule};
use gpack::cmake::listing::Place;
use gpack::cmake::options::{CmakeOption, Drift};
use gpack::deps::Needed;
use gpack::doctor::Diagnosis;
use gpack::housekeeping::{Area, Usage};
use gpack::inspect::{Inspected, Inspection};
use gpack::plan::{Plan, PlannedFile};
use gpack::text;
use gpack::toolchain::Coverage;
use gpack::verify::{Report, Verdict};
use indicatif::{BinaryBytes, DecimalBytes};
use serde_json::{Value, json};

use super::page::Block;

/// How many findings of one linter tag are shown before the rest are counted.
const SAME_TAG_SHOWN: usize = 3;
const PLACES_SHOWN: usize = 8;

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn findings(found: &[Finding]) -> Vec<Block> {
    let Some(worst) = found.first() else { return Vec::new() };
    let row = |finding: &Finding| {
        vec![finding.severity.name().to_owned(), finding.rule.clone(), format!("{}: {}", finding.path, finding.message)]
    };
    vec![
        Block::Heading("Findings".to_owned()),
        Block::Table(&["Severity", "Rule", "Finding"], found.iter().map(row).collect()),
        Block::Line(format!("`gpack explain {}` says what to do.", worst.rule)),
    ]
}

pub fn lint(lint: &Lint) -> Vec<Block> {
    let mut rows = Vec::new();
    for (severity, lines) in [("error", &lint.errors), ("warning", &lint.warnings)] {
        let tag = |line: &str| line.split_once(": ").and_then(|(_, rest)| rest.split(' ').next()).map(str::to_owned);
        for group in lines.chunk_by(|a, b| tag(a) == tag(b)) {
            rows.extend(group.iter().take(SAME_TAG_SHOWN).map(|line| vec![severity.to_owned(), line.clone()]));
            if group.len() > SAME_TAG_SHOWN {
                rows.push(vec![String::new(), format!("and {} more like these", group.len() - SAME_TAG_SHOWN)]);
            }
        }
    }
    let totals =
        format!("{}: {}, {}", lint.tool, count(lint.errors.len(), "error"), count(lint.warnings.len(), "warning"));
    vec![Block::Heading(totals), Block::Table(&["Severity", "Tag"], rows)]
}

pub fn outcome(outcome: &Outcome) -> Vec<Block> {
    let mut blocks = findings(&outcome.findings);
    blocks.extend(outcome.lint.iter().flat_map(lint));
    if outcome.packages.is_empty() && gpack::check::has_errors(&outcome.findings) {
        blocks.push(Block::Heading("No packages were made.".to_owned()));
        return blocks;
    }
    blocks.push(Block::Heading(format!(
        "{} {} for {}, in {}",
        outcome.source,
        outcome.version,
        outcome.target,
        outcome.out.display()
    )));
    let mut entries: Vec<String> =
        outcome.files.iter().map(|name| name.split_inclusive('/').next().unwrap_or(name).to_owned()).collect();
    entries.dedup();
    if outcome.packages.is_empty() || outcome.rehearsal.is_some() {
        blocks.push(Block::Branches(&["File"], entries.into_iter().map(|name| vec![name]).collect()));
    }
    blocks.extend(outcome.rehearsal.iter().map(|why| Block::Heading(why.clone())));
    let sizes = outcome
        .packages
        .iter()
        .map(|package| vec![package.name.clone(), format!("{:>9}", DecimalBytes(package.bytes).to_string())]);
    blocks.push(Block::Branches(&["Package", "Size"], sizes.collect()));
    blocks.extend(super::summary::blocks(outcome));
    if let Some(install) = outcome.install.as_ref().filter(|_| !outcome.has_errors()) {
        blocks.extend([Block::Heading("To install:".to_owned()), Block::Command(install.clone())]);
    }
    blocks
}

pub fn verification(report: &Report) -> Vec<Block> {
    let mut blocks = findings(&report.findings);
    blocks.extend(report.lint.iter().flat_map(lint));
    for group in report.checks.chunk_by(|a, b| a.package == b.package) {
        let rows =
            group.iter().map(|check| vec![check.name.clone(), check.verdict.name().to_owned(), check.detail.clone()]);
        blocks.extend([
            Block::Heading(group[0].package.clone()),
            Block::Branches(&["Check", "Result", "Detail"], rows.collect()),
        ]);
    }
    let total = |verdict: Verdict| {
        format!("{} {}", report.checks.iter().filter(|check| check.verdict == verdict).count(), verdict.name())
    };
    blocks.push(Block::Heading(text::list(
        [Verdict::Ran, Verdict::Passed, Verdict::Loaded, Verdict::NotTried, Verdict::Failed].map(total),
    )));
    blocks
}

pub fn plan_json(plan: &Plan) -> Value {
    let (recipe, packager) = (&plan.recipe, packager(&plan.recipe.target));
    let reasons = |files: &[PlannedFile]| {
        files.iter().map(|file| (file.path.clone(), json!(file.reason))).collect::<serde_json::Map<_, _>>()
    };
    let packages = plan.packages.iter().map(|package| {
        let paths = package.files.iter().map(|file| &file.path).chain(package.links.iter().map(|link| &link.path));
        let relations = package
            .relations
            .iter()
            .map(|(strength, role)| json!({"strength": strength, "package": packager.package_name(plan, role)}));
        json!({
            "name": packager.package_name(plan, &package.role),
            "role": package.role.name(),
            "summary": package.summary,
            "files": paths.collect::<Vec<_>>(),
            "reasons": reasons(&package.files),
            "relations": relations.collect::<Vec<_>>(),
        })
    });
    json!({
        "source": recipe.source_name(),
        "version": packager.version(recipe),
        "target": recipe.target.label(),
        "features": recipe.features.iter().map(|feature| &feature.name).collect::<Vec<_>>(),
        "optional_features": recipe.offered,
        "patches": recipe.patches.iter().map(|patch| &patch.name).collect::<Vec<_>>(),
        "packages": packages.collect::<Vec<_>>(),
        "left_out": reasons(&plan.left_out),
        "build_depends": packager.build_depends(recipe),
    })
}

pub fn plan(plan: &Plan) -> Vec<Block> {
    let (recipe, packager) = (&plan.recipe, packager(&plan.recipe.target));
    let rows = |files: &[PlannedFile]| {
        files.iter().map(|file| vec![file.path.clone(), file.reason.clone()]).collect::<Vec<_>>()
    };
    let facts = [
        ("Features", text::list(recipe.features.iter().map(|feature| &feature.name))),
        ("Optional features", text::list(&recipe.offered)),
        ("Patches", text::list(recipe.patches.iter().map(|patch| &patch.name))),
        ("Build dependencies", text::list(packager.build_depends(recipe))),
    ];
    let mut blocks = vec![Block::Heading(format!(
        "{} {} for {}",
        recipe.source_name(),
        packager.version(recipe),
        recipe.target.label()
    ))];
    blocks.extend(
        facts
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| Block::Line(format!("{label}: {list}"))),
    );
    for package in &plan.packages {
        blocks.push(Block::Heading(format!(
            "{} ({})",
            packager.package_name(plan, &package.role),
            package.role.name()
        )));
        let links =
            package.links.iter().map(|link| vec![link.path.clone(), "link into the private directory".to_owned()]);
        blocks.push(Block::Branches(&["File", "Reason"], rows(&package.files).into_iter().chain(links).collect()));
    }
    if !plan.left_out.is_empty() {
        blocks.extend([
            Block::Heading("Left out".to_owned()),
            Block::Branches(&["File", "Reason"], rows(&plan.left_out)),
        ]);
    }
    blocks
}

fn option_table<'a>(options: impl IntoIterator<Item = &'a CmakeOption>) -> Block {
    let row = |option: &CmakeOption| {
        let guard = option.guard.as_ref().map(|guard| format!(" [if {guard}]")).unwrap_or_default();
        let meaning = format!("{}{guard} ({}:{})", option.help, option.file, option.line);
        vec![option.name.clone(), option.kind.clone(), text::one_line(&option.default), meaning.trim().to_owned()]
    };
    Block::Table(&["Name", "Type", "Default", "Meaning"], options.into_iter().map(row).collect())
}

fn unreadable(places: &[Place]) -> Vec<Block> {
    let more = places.len().checked_sub(PLACES_SHOWN).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let listed = text::list(places.iter().take(PLACES_SHOWN).map(Place::to_string).chain(more));
    let blocks =
        [Block::Heading("Not readable as CMake, so this list may lack something".to_owned()), Block::Line(listed)];
    blocks.into_iter().filter(|_| !places.is_empty()).collect()
}

pub fn options(options: &[&CmakeOption], places: &[Place]) -> Vec<Block> {
    [Block::Heading(count(options.len(), "option")), option_table(options.iter().copied())]
        .into_iter()
        .chain(unreadable(places))
        .collect()
}

pub fn dependencies(needed: &[Needed], places: &[Place]) -> Vec<Block> {
    let row = |needed: &Needed| {
        let guard = needed.guard.as_ref().map(|guard| format!(" if {guard}")).unwrap_or_default();
        let when = format!(
            "{}{guard} ({}:{})",
            if needed.required { "required" } else { "optional" },
            needed.file,
            needed.line
        );
        vec![
            needed.name.clone(),
            if needed.packages.is_empty() { "?".to_owned() } else { text::list(&needed.packages) },
            when,
        ]
    };
    [Block::Table(&["Name", "Packages", "When"], needed.iter().map(row).collect())]
        .into_iter()
        .chain(unreadable(places))
        .collect()
}

pub fn drift(drift: &Drift) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (title, options) in [("Added options", &drift.added), ("Removed options", &drift.removed)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
    {
        blocks.extend([Block::Heading(title.to_owned()), option_table(options)]);
    }
    for (title, changes) in [("Renamed options", &drift.renamed), ("Changed options", &drift.changed)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
    {
        let setting =
            |option: &CmakeOption| format!("{}:{}={}", option.name, option.kind, text::one_line(&option.default));
        let rows = changes.iter().map(|change| vec![setting(&change.old), format!("now {}", setting(&change.new))]);
        blocks.extend([Block::Heading(title.to_owned()), Block::Table(&["Before", "After"], rows.collect())]);
    }
    blocks
}

fn object(inspected: &Inspected) -> [Block; 2] {
    let object = &inspected.object;
    let generations = |wanted: Coverage| {
        text::list(inspected.coverage.iter().filter(|(_, coverage)| **coverage == wanted).map(|(name, _)| name))
    };
    let facts = [
        ("package", inspected.package.clone().unwrap_or_default()),
        ("soname", object.soname.clone().unwrap_or_default()),
        ("needs", text::list(&object.needed)),
        ("run path", object.runpath.join(":")),
        ("GPU code", text::list(object.gpu.iter().map(String::as_str).chain(object.spirv.then_some("SPIR-V")))),
        ("native on", generations(Coverage::Native)),
        ("partly on", generations(Coverage::Partial)),
        ("by PTX only", generations(Coverage::Ptx)),
        ("not on", generations(Coverage::None)),
    ];
    let rows =
        facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| vec![label.to_owned(), value]);
    [
        Block::Heading(format!("{} ({})", inspected.path, object.kind.name())),
        Block::Table(&["Fact", "Value"], rows.collect()),
    ]
}

pub fn inspection(inspection: &Inspection) -> Vec<Block> {
    let mut blocks: Vec<Block> = inspection.objects.iter().flat_map(object).collect();
    blocks.extend(findings(&inspection.findings));
    if inspection.findings.is_empty() {
        blocks.push(Block::Heading(format!("No findings in {}.", count(inspection.objects.len(), "compiled file"))));
    }
    blocks
}

pub fn rule(name: &str, rule: &Rule) -> Vec<Block> {
    let paragraph = |label: &str, text: &str| Block::Line(textwrap::fill(&format!("{label}: {text}"), 100));
    vec![
        Block::Heading(format!("{name} ({})", rule.severity.name())),
        paragraph("What", &format!("{}.", rule.summary)),
        paragraph("Harm", &rule.harm),
        paragraph("Fix", &rule.fix),
    ]
}

pub fn diagnoses(diagnoses: &[Diagnosis]) -> Vec<Block> {
    let row = |found: &Diagnosis| {
        vec![if found.ok { "ok" } else { "MISSING" }.to_owned(), found.subject.to_owned(), found.detail.clone()]
    };
    vec![Block::Table(&["State", "Subject", "Detail"], diagnoses.iter().map(row).collect())]
}

pub fn usage(usage: &Usage) -> Vec<Block> {
    let row = |area: &Area| {
        vec![area.name.to_owned(), format!("{:>10}", BinaryBytes(area.bytes).to_string()), area.holds.to_owned()]
    };
    let title = format!(
        "{} holds {}, of at most {}",
        usage.directory.display(),
        BinaryBytes(usage.bytes),
        BinaryBytes(usage.limit)
    );
    vec![Block::Heading(title), Block::Branches(&["Area", "Size", "Holds"], usage.areas.iter().map(row).collect())]
}
