//! The options and the output of `gpack init`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use gpack::build::{self, Order, Outcome};
use gpack::cache::Context;
use gpack::pipeline::{self, Kind, PROPOSED, Report, Request};
use gpack::publish::Archive;
use gpack::starter;

use super::args::BuildArgs;
use super::page::Block;
use super::{Answer, order, order_for, target, views};

/// Print a starter profile with gpack's guesses about a project, or write pipeline files
#[derive(Debug, Args)]
pub struct InitArgs {
    #[command(flatten)]
    build: BuildArgs,
    /// Write the packaging into --out [default: packaging], and these services' files into this directory
    #[arg(
        long,
        value_name = "LIST",
        value_enum,
        value_delimiter = ',',
        ignore_case = true,
        help_heading = "Pipelines"
    )]
    pipelines: Vec<Pipeline>,
    /// Where they publish: ppa:OWNER/NAME, copr:OWNER/PROJECT, or several
    #[arg(long, value_name = "ARCHIVE", value_delimiter = ',', requires = "pipelines", help_heading = "Pipelines")]
    to: Vec<Archive>,
    /// Where they get gpack: a git URL[#COMMIT], or a .crate file in the repository
    #[arg(long, value_name = "SOURCE", requires = "pipelines", help_heading = "Pipelines")]
    gpack_from: Option<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Pipeline {
    Copr,
    Packit,
    Github,
    Gitlab,
}

impl Pipeline {
    fn kind(self) -> Kind {
        match self {
            Self::Copr => Kind::Copr,
            Self::Packit => Kind::Packit,
            Self::Github => Kind::Github,
            Self::Gitlab => Kind::Gitlab,
        }
    }
}

fn blocks(report: &Report) -> Vec<Block> {
    let written = report.written.iter().map(|name| vec![name.clone(), "written".to_owned()]);
    let kept =
        report.kept.iter().map(|name| vec![name.clone(), format!("yours is kept; compare it with {name}{PROPOSED}")]);
    let rows: Vec<_> = written.chain(kept).collect();
    let mut blocks: Vec<Block> = report.packaging.iter().flat_map(views::outcome).collect();
    if !rows.is_empty() {
        blocks.extend([Block::Heading("Pipeline files".to_owned()), Block::Branches(&["File", "State"], rows)]);
    }
    blocks
}

fn write_pipelines(context: Context<'_>, args: &InitArgs) -> Result<Answer> {
    let order_of = |typed: &String| order_for(&args.build, target(context, typed.trim(), args.build.root, false)?);
    let orders: Vec<Order> = args.build.source.distro.iter().map(order_of).collect::<Result<_>>()?;
    let kinds: Vec<Kind> = args.pipelines.iter().map(|pipeline| pipeline.kind()).collect();
    let request =
        Request { kinds: &kinds, orders: &orders, archives: &args.to, gpack_from: args.gpack_from.as_deref() };
    let report = pipeline::run(context, &request)?;
    if args.gpack_from.is_none() {
        context.reporter.note("the pipelines cannot install gpack until GPACK_FROM is set in .gpack/settings");
    }
    let has_errors = !report.kept.is_empty() || report.packaging.iter().any(Outcome::has_errors);
    Ok(Answer::new(&report, blocks(&report))?.failing_if(has_errors))
}

pub fn answer(context: Context<'_>, args: &InitArgs) -> Result<Answer> {
    if !args.pipelines.is_empty() {
        return write_pipelines(context, args);
    }
    let survey = build::survey(context, &order(context, &args.build, false)?)?;
    Answer::verbatim(&starter::profile(&survey.plan.recipe, survey.profile_name.as_deref())?)
}
