//! Turns arguments into library calls, and their results into output and an exit status.

mod args;
mod init;
mod manual;
mod page;
mod patches;
mod progress;
mod publish;
mod summary;
mod views;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use clap::{CommandFactory, Parser};
use gpack::build::{self, Goal, Order};
use gpack::cache::{self, Context};
use gpack::cmake::options;
use gpack::distro::Target;
use gpack::error::{Interrupted, WorkFailed};
use gpack::project::{self, Named};
use gpack::recipe::{Choices, Request};
use gpack::root::Isolation;
use gpack::{check, deps, doctor, housekeeping, inspect, process, profile, text, toolchain, verify};
use serde::Serialize;
use serde_json::{Value, json};

use self::args::{BuildArgs, Cli, Command, Format, PatchCommand, RootKind, SourceArgs};
use self::page::Block;
use self::progress::Progress;

/// A command's result in every format.
struct Answer {
    json: Value,
    blocks: Vec<Block>,
    has_errors: bool,
}

impl Answer {
    fn new(json: &impl Serialize, blocks: Vec<Block>) -> Result<Self> {
        Ok(Self { json: serde_json::to_value(json)?, blocks, has_errors: false })
    }

    fn failing_if(self, has_errors: bool) -> Self {
        Self { has_errors, ..self }
    }

    fn verbatim(text: &str) -> Result<Self> {
        Self::new(&text, vec![Block::Verbatim(text.to_owned())])
    }
}

fn isolation(root: RootKind) -> Isolation {
    if root == RootKind::Host { Isolation::Host } else { Isolation::Clean }
}

fn named(args: &SourceArgs) -> Named {
    Named { src: args.src.clone(), source: args.source.clone(), version: args.upstream_version.clone() }
}

fn words(typed: &[String]) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in typed.iter().flat_map(|list| list.split([',', ';', ' '])).map(str::to_lowercase) {
        if !word.is_empty() && !words.contains(&word) {
            words.push(word);
        }
    }
    words
}

/// On the host, a distribution without a release means the one that the host runs.
fn target(context: Context<'_>, typed: &str, root: RootKind, builds_binaries: bool) -> Result<Target> {
    let target = Target::parse(typed)?;
    let Some(host) = Target::host()
        .filter(|host| root == RootKind::Host && host.distro == target.distro && host.label() != target.label())
    else {
        return Ok(target);
    };
    if !typed.contains(':') {
        context.reporter.note(&format!("packaging for {}, which this host runs", host.label()));
        return Ok(host);
    }
    ensure!(
        !builds_binaries,
        "this host runs {}, so what it builds would not be for {}; leave out `--root host`",
        host.label(),
        target.label()
    );
    Ok(target)
}

fn one_distro(args: &SourceArgs) -> Result<&str> {
    ensure!(args.distro.len() == 1, "only `build` and `emit` take several targets; give --distro once");
    Ok(&args.distro[0])
}

fn order(context: Context<'_>, args: &BuildArgs, builds_binaries: bool) -> Result<Order> {
    order_for(args, target(context, one_distro(&args.source)?, args.root, builds_binaries)?)
}

fn order_for(args: &BuildArgs, target: Target) -> Result<Order> {
    Ok(Order {
        named: named(&args.source),
        request: Request {
            choices: Choices {
                vendor_sdk: args.vendor_sdk,
                with: words(&args.with),
                without: words(&args.without),
                only: args.only.as_deref().map(str::to_lowercase),
                gpu_architectures: words(&args.gpu_arch)
                    .iter()
                    .map(|typed| toolchain::parse_architecture(typed))
                    .collect::<Result<_>>()?,
                defines: args.defines.clone(),
            },
            carried: Default::default(),
            patches: args.patch.clone(),
            on_target: isolation(args.root).runs_on(&target),
        },
        target,
        isolation: isolation(args.root),
        out: args.out.clone(),
        jobs: args.jobs.map(usize::from),
        lint: !args.no_lint,
    })
}

fn run_build(context: Context<'_>, args: &BuildArgs, goal: Goal) -> Result<Answer> {
    let mut orders: Vec<Order> = Vec::new();
    for typed in &args.source.distro {
        let target = target(context, typed.trim(), args.root, goal == Goal::BinaryPackages)?;
        if orders.iter().all(|order| order.target.label() != target.label()) {
            orders.push(order_for(args, target)?);
        }
    }
    if let [order] = &orders[..] {
        let outcome = build::run(context, order, goal)?;
        return Ok(Answer::new(&outcome, views::outcome(&outcome))?.failing_if(outcome.has_errors()));
    }
    let outcomes = build::run_matrix(context, &orders, goal)?;
    let answer = Answer::new(&json!({"builds": outcomes}), outcomes.iter().flat_map(views::outcome).collect())?;
    Ok(answer.failing_if(outcomes.iter().any(build::Outcome::has_errors)))
}

fn list_options(context: Context<'_>, args: &SourceArgs, older: Option<&str>) -> Result<Answer> {
    let target = Target::parse(one_distro(args)?)?;
    let listing = project::listing(context, &named(args), &target)?;
    let declared = options::declared(&listing);
    let Some(older) = older else {
        let all: Vec<_> = declared.values().collect();
        return Answer::new(
            &json!({"options": all, "unreadable": listing.unreadable}),
            views::options(&all, &listing.unreadable),
        );
    };
    // What is not a source is taken for a version of this one.
    let is_version =
        !Path::new(older).exists() && !older.contains([':', '/']) && older.contains(|c: char| c.is_ascii_digit());
    let old = if is_version {
        Named { version: Some(older.to_owned()), ..named(args) }
    } else {
        Named { src: older.to_owned(), ..Named::default() }
    };
    let is_local = args
        .source
        .iter()
        .chain([&args.src])
        .any(|source| Path::new(source).exists() && !source.ends_with(".git") && !profile::is_profile_file(source));
    ensure!(
        !(is_version && is_local),
        "`{older}` does not exist; with a directory or tarball, --diff takes another source, not a version"
    );
    let drift = options::drift(&options::declared(&project::listing(context, &old, &target)?), &declared);
    let blocks = Some(views::drift(&drift)).filter(|blocks| !blocks.is_empty());
    Answer::new(&drift, blocks.unwrap_or_else(|| vec![Block::Line("The options are the same.".to_owned())]))
}

fn explain(name: Option<&str>) -> Result<Answer> {
    let rules = check::rules()?;
    let Some(name) = name.map(str::to_lowercase) else {
        return Answer::new(&rules, rules.iter().flat_map(|(name, rule)| views::rule(name, rule)).collect());
    };
    let rule = rules.get(&name).with_context(|| {
        format!("there is no rule `{name}` (`gpack explain` lists them){}", text::suggestion(&name, rules.keys()))
    })?;
    Answer::new(rule, views::rule(&name, rule))
}

fn answer(context: Context<'_>, command: &Command) -> Result<Answer> {
    match command {
        Command::Build(args) => {
            let limit = housekeeping::limit()?;
            let built =
                run_build(context, args, if args.source_only { Goal::SourcePackage } else { Goal::BinaryPackages })?;
            housekeeping::tidy(context, limit).map(|()| built)
        }
        Command::Emit(args) => run_build(context, args, Goal::Packaging),
        Command::Plan(args) => {
            let plan = build::survey(context, &order(context, args, false)?)?.plan;
            Answer::new(&views::plan_json(&plan), views::plan(&plan))
        }
        Command::Options { source, diff } => list_options(context, source, diff.as_deref()),
        Command::Deps(args) => {
            let target = Target::parse(one_distro(args)?)?;
            let listing = project::listing(context, &named(args), &target)?;
            let profile = profile::is_profile_file(&args.src)
                .then(|| profile::Loaded::named(&args.src))
                .transpose()?
                .unwrap_or_default()
                .profile;
            let needed = deps::needed(&listing, &deps::Table::load(&profile)?, &target);
            Answer::new(
                &json!({"dependencies": needed, "unreadable": listing.unreadable}),
                views::dependencies(&needed, &listing.unreadable),
            )
        }
        Command::Init(args) => init::answer(context, args),
        Command::Publish(args) => publish::answer(context, args),
        Command::Manual(args) => manual::answer(args),
        Command::Inspect { paths } => {
            let inspection = inspect::inspect(paths)?;
            Ok(Answer::new(&inspection, views::inspection(&inspection))?
                .failing_if(check::has_errors(&inspection.findings)))
        }
        Command::Patch(command) => patches::answer(context, command),
        Command::Update(args) => patches::update(context, args),
        Command::Verify { directory, using, no_lint } => {
            let report = verify::run(context, directory, using, !no_lint)?;
            Ok(Answer::new(&report, views::verification(&report))?.failing_if(report.has_errors()))
        }
        Command::Explain { rule } => explain(rule.as_deref()),
        Command::Cache { trim, clear } => {
            if *trim || *clear {
                housekeeping::shrink(context, if *clear { 0 } else { housekeeping::limit()? })?;
            }
            let usage = housekeeping::usage(context.cache)?;
            Answer::new(&usage, views::usage(&usage))
        }
        Command::Doctor => {
            let diagnoses = doctor::examine(context.cache)?;
            Ok(Answer::new(&json!({"checks": diagnoses}), views::diagnoses(&diagnoses))?
                .failing_if(diagnoses.iter().any(|found| !found.ok)))
        }
        Command::Schema => Answer::new(&profile::schema(), vec![Block::Verbatim(format!("{:#}\n", profile::schema()))]),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "gpack", &mut script);
            Answer::verbatim(&String::from_utf8(script)?)
        }
    }
}

fn execute(cli: &Cli, progress: &Progress) -> Result<bool> {
    if let Command::Patch(PatchCommand::Refresh(args)) = &cli.command
        && !args.from.iter().chain([&args.to]).any(|source| source.contains("://") || source.contains('#'))
    {
        // SAFETY: the first other thread starts below.
        unsafe { gpack::source::start_offline() };
    }
    process::watch_interrupts()?;
    let answer = answer(Context { cache: &cache::default_location()?, reporter: progress }, &cli.command)?;
    progress.finish(true);
    let output = match cli.format {
        Format::Text => page::text(&answer.blocks),
        Format::Markdown => page::markdown(&answer.blocks),
        Format::Json => format!("{:#}\n", answer.json),
    };
    match std::io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot print the result"),
        _ => Ok(answer.has_errors),
    }
}

fn exit_status(error: &anyhow::Error) -> u8 {
    let is_full = |cause: &(dyn std::error::Error + 'static)| {
        cause.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::StorageFull)
    };
    if error.is::<WorkFailed>() || error.chain().any(is_full) { 1 } else { 2 }
}

pub fn run() -> ExitCode {
    let (cli, progress) = (Cli::parse(), Progress::default());
    let error = match execute(&cli, &progress) {
        Ok(has_errors) => return ExitCode::from(u8::from(has_errors)),
        Err(error) => error,
    };
    progress.finish(false);
    let (message, status) = match process::check_interrupt() {
        Err(_) => (Interrupted.to_string(), 130),
        Ok(()) => (format!("{error:#}"), exit_status(&error)),
    };
    let _ = write!(std::io::stderr(), "{}", page::text(&[Block::Line(format!("error: {message}"))]));
    ExitCode::from(status)
}
