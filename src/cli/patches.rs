//! `gpack patch` and `gpack update`.

use std::path::Path;

use anyhow::{Result, ensure};
use gpack::cache::Context;
use gpack::distro::Target;
use gpack::outline::Turnover;
use gpack::patch::conflict::Place;
use gpack::patch::refresh::{Outcome, Status};
use gpack::patch::{Tree, series};
use gpack::patching::{self, Header, Import, Refresh};
use gpack::update::{self, Report, Update};
use gpack::{text, transaction};
use serde_json::{Value, json};

use super::args::{HeaderArgs, PatchCommand, RefreshArgs, UpdateArgs};
use super::page::Block;
use super::{Answer, isolation, views};

/// How much of a long conflict or list is shown. JSON has all of it.
const PLACES_SHOWN: usize = 3;
const LINES_SHOWN: usize = 8;
const NAMES_SHOWN: usize = 30;

fn apply(root: &Path, patches: Option<&Path>, prefix: &str, check: bool) -> Result<Answer> {
    ensure!(root.is_dir(), "{} is not a directory; name the source tree", root.display());
    transaction::prepare(root, !check)?;
    let mut tree = Tree::new(root);
    let mut names = Vec::new();
    for patch in series::read(patches.unwrap_or(&root.join("debian/patches")))? {
        names.push(patch.name.clone());
        tree.apply(&patch.under(&text::resolve_in_tree("", prefix)))?;
    }
    let (status, changed) =
        (if check { "applies" } else { "applied" }, tree.changed().map(str::to_owned).collect::<Vec<_>>());
    if !check {
        tree.commit()?;
    }
    let listed: Vec<Value> = names.iter().map(|name| json!({"name": name, "status": status})).collect();
    let rows = names.into_iter().map(|name| vec![status.to_owned(), name]).collect();
    Answer::new(&json!({"patches": listed, "files": changed}), vec![Block::Table(&["Status", "Patch"], rows)])
}

fn sides(place: &Place) -> [Block; 2] {
    let mut text = String::new();
    for (label, lines) in [("old release", &place.base), ("new release", &place.upstream), ("the patch", &place.patch)]
    {
        let more = (lines.len() > LINES_SHOWN).then(|| format!("({} more lines)", lines.len() - LINES_SHOWN));
        let shown =
            lines.iter().take(LINES_SHOWN).cloned().chain(more).chain(lines.is_empty().then(|| "(nothing)".to_owned()));
        text.extend(
            shown
                .enumerate()
                .map(|(index, line)| format!("    {:>11} | {line}\n", if index == 0 { label } else { "" })),
        );
    }
    let commit = place.commit.as_ref().map(|commit| format!(", changed upstream in {commit}")).unwrap_or_default();
    [Block::Line(format!("  {}:{}{commit}", place.file, place.line)), Block::Verbatim(text)]
}

/// `next` says how to go on once the marked files are edited, if they were written.
fn outcomes(outcomes: &[Outcome], list: &Path, next: Option<&str>) -> Vec<Block> {
    let rows = outcomes.iter().map(|outcome| vec![outcome.status.name().to_owned(), outcome.name.clone()]);
    let mut blocks = vec![Block::Table(&["Status", "Patch"], rows.collect())];
    let mut has_marks = false;
    for (outcome, conflict) in outcomes.iter().filter_map(|outcome| Some((outcome, outcome.conflict.as_ref()?))) {
        blocks.push(Block::Heading(format!("{}: {}", outcome.name, conflict.explanation)));
        blocks.extend(conflict.places.iter().take(PLACES_SHOWN).flat_map(sides));
        blocks.extend(
            (conflict.places.len() > PLACES_SHOWN)
                .then(|| Block::Line(format!("  and {} more places", conflict.places.len() - PLACES_SHOWN))),
        );
        if next.is_some() && !conflict.places.is_empty() {
            blocks.push(Block::Line(format!(
                "  The marked files are in {}",
                patching::marked_directory(list, &outcome.name).display()
            )));
            has_marks = true;
        }
    }
    blocks
        .extend(next.filter(|_| has_marks).map(|next| {
            Block::Heading(format!("Edit the marked files, or take the patch off the list. Then {next}."))
        }));
    blocks
}

fn refresh(context: Context<'_>, args: &RefreshArgs, target: &Target) -> Result<Answer> {
    let from = args.from.as_deref().filter(|_| !args.resume);
    let order =
        Refresh { patches: &args.patches, from, to: &args.to, prefix: args.prefix.as_deref(), check: args.check };
    let refreshed = patching::refresh(context, &order, target)?;
    let blocks = outcomes(&refreshed, &args.patches, (!args.check).then_some("run this again with --continue"));
    Ok(Answer::new(&json!({"patches": refreshed}), blocks)?
        .failing_if(refreshed.iter().any(|outcome| outcome.status == Status::Conflict)))
}

fn header(args: &HeaderArgs) -> Header<'_> {
    Header { description: args.description.as_deref(), origin: args.origin.as_deref() }
}

pub fn answer(context: Context<'_>, command: &PatchCommand) -> Result<Answer> {
    // Only `apt:` sources ask for a distribution.
    let target = Target::parse("debian")?;
    let added = match command {
        PatchCommand::Apply { tree, patches, prefix, check } => return apply(tree, patches.as_deref(), prefix, *check),
        PatchCommand::Refresh(args) => return refresh(context, args, &target),
        PatchCommand::New(args) => {
            let pristine = patching::fetch(context, &args.from, &target)?;
            patching::new(context, &args.name, &args.header.patches, &pristine, &args.to, &header(&args.header))?
        }
        PatchCommand::Import(args) => {
            let source = args.source.as_deref().map(|source| patching::fetch(context, source, &target)).transpose()?;
            let order = Import {
                what: &args.what,
                repository: &args.repository,
                name: args.name.as_deref(),
                strip: args.strip,
                prefix: &args.prefix,
                header: header(&args.header),
            };
            patching::import(&order, &args.header.patches, source.as_ref())?
        }
    };
    Answer::new(&json!({"patch": added}), vec![Block::Line(format!("Added {}", added.display()))])
}

fn section(title: &str, mut rows: Vec<Vec<String>>) -> Vec<Block> {
    if rows.len() > NAMES_SHOWN {
        let more = rows.split_off(NAMES_SHOWN).len();
        rows.push(vec![String::new(), format!("and {more} more")]);
    }
    if rows.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading(title.to_owned()), Block::Table(&["Change", "What"], rows)]
    }
}

fn report(report: &Report, writes: bool) -> Vec<Block> {
    let labelled = |label: &str, names: &[String]| {
        names.iter().map(|name| vec![label.to_owned(), name.clone()]).collect::<Vec<_>>()
    };
    let turnover = |title: &str, turnover: &Turnover| {
        section(title, [labelled("new", &turnover.added), labelled("gone", &turnover.removed)].concat())
    };
    let drift = &report.drift;
    let title = match (report.held, writes) {
        (true, _) => format!("{} stays at {}, since patches conflict", report.source, report.from),
        (false, true) => format!("{} is updated from {} to {}", report.source, report.from, report.to),
        (false, false) => format!("{} would be updated from {} to {}", report.source, report.from, report.to),
    };
    let mut blocks = vec![Block::Heading(title)];
    blocks.extend(outcomes(&report.patches, &report.patch_list, writes.then_some("run this again")));
    for (title, renamed) in [("Sonames", &drift.sonames), ("Renamed packages", &drift.renamed_packages)] {
        blocks.extend(section(
            title,
            renamed.iter().map(|renamed| vec![renamed.old.clone(), format!("now {}", renamed.new)]).collect(),
        ));
    }
    for (title, changes) in [
        ("Packages", &drift.packages),
        ("Build dependencies", &drift.dependencies),
        ("Licences", &drift.licenses),
        ("Files", &drift.files),
    ] {
        blocks.extend(turnover(title, changes));
    }
    blocks.extend(views::drift(&report.options));
    let conflicts = report
        .conflicts
        .iter()
        .map(|name| format!("your edits conflict with gpack's: take what you need from {name}, and delete it"));
    let tasks: Vec<Vec<String>> = conflicts.chain(report.to_do.iter().cloned()).map(|task| vec![task]).collect();
    if !tasks.is_empty() {
        blocks.extend([Block::Heading("Left to you".to_owned()), Block::Branches(&["Task"], tasks)]);
    }
    blocks
}

pub fn update(context: Context<'_>, args: &UpdateArgs) -> Result<Answer> {
    let order = Update {
        directory: &args.directory,
        to: &args.to,
        from: args.from.as_deref(),
        version: args.upstream_version.as_deref(),
        profile: args.profile.as_deref(),
        isolation: isolation(args.root),
        writes: !args.check && !args.diff,
    };
    let updated = update::run(context, &order)?;
    let blocks = if args.diff && !updated.held {
        vec![Block::Verbatim(updated.diff.clone())]
    } else {
        report(&updated, order.writes)
    };
    Ok(Answer::new(&updated, blocks)?.failing_if(updated.has_errors()))
}
