//! `gpack manual`: the command line's help as manual pages.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Command, CommandFactory};
use gpack::files::{self, Content, FileSet};
use serde_json::json;

use super::Answer;
use super::args::Cli;
use super::page::Block;

/// Write a manual page for each command
#[derive(Debug, Args)]
pub struct ManualArgs {
    /// Where the pages go, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

fn render(command: &Command, pages: &mut FileSet) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone()).source(concat!("gpack ", env!("CARGO_PKG_VERSION")));
    let mut roff = Vec::new();
    page.render(&mut roff)?;
    pages.insert(page.get_filename(), Content::plain(roff));
    command.get_subcommands().try_for_each(|inner| render(inner, pages))
}

pub fn answer(args: &ManualArgs) -> Result<Answer> {
    let (mut command, mut pages) = (Cli::command().disable_help_subcommand(true), FileSet::new());
    // This gives each subcommand its full name and the global options.
    command.build();
    render(&command, &mut pages)?;
    files::write_set(&args.directory, &pages)?;
    let line = format!("Wrote {} pages to {}", pages.len(), args.directory.display());
    Answer::new(&json!({"files": pages.keys().collect::<Vec<_>>()}), vec![Block::Line(line)])
}
