//! The options and the output of `gpack publish`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use gpack::cache::Context;
use gpack::publish::{self, Action, Archive, CoprSettings, LaunchpadSettings, Order, Published, Report, Service};
use gpack::text;

use super::page::Block;
use super::{Answer, words};

/// Upload source packages to a PPA or to COPR, and follow the builds
#[derive(Debug, Args)]
pub struct PublishArgs {
    /// The output directories of `build`, for one target or for several
    #[arg(required = true, value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// ppa:OWNER/NAME or copr:OWNER/PROJECT
    #[arg(long, value_name = "ARCHIVE")]
    to: Archive,
    /// Make every check and sign, but upload nothing
    #[arg(long)]
    dry_run: bool,
    /// Stop after the upload
    #[arg(long)]
    no_wait: bool,
    /// Upload once more what has never shown up, or has failed in COPR
    #[arg(long)]
    again: bool,
    /// How long to follow the builds
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = time)]
    deadline: Duration,
    /// How long an upload may take to show [default: 20m for a PPA, 5m for COPR]
    #[arg(long, value_name = "TIME", value_parser = time)]
    arrival: Option<Duration>,
    /// The time between two looks at the builds
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    poll: Duration,

    /// The gpg key to sign with [default: that of the changelog's address]
    #[arg(long, value_name = "KEY", help_heading = "PPA")]
    key: Option<String>,
    /// A host in dput's configuration [default: anonymous FTP to the PPA]
    #[arg(long, value_name = "NAME", help_heading = "PPA")]
    dput_target: Option<String>,
    /// The file that defines that host [default: dput's own]
    #[arg(long, value_name = "FILE", requires = "dput_target", help_heading = "PPA")]
    dput_config: Option<PathBuf>,
    /// The root of Launchpad's API
    #[arg(long, value_name = "URL", default_value = publish::LAUNCHPAD_API, help_heading = "PPA")]
    #[arg(env = "GPACK_LAUNCHPAD_API", hide_env_values = true)]
    launchpad_api: String,

    /// The chroots to build in [default: all that the project has of the package's target]
    #[arg(long, value_name = "LIST", help_heading = "COPR")]
    chroot: Vec<String>,
    /// How long COPR lets a build run [default: COPR's]
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "COPR")]
    build_timeout: Option<Duration>,
    /// The account and the server [default: ~/.config/copr]
    #[arg(long, value_name = "FILE", help_heading = "COPR")]
    copr_config: Option<PathBuf>,
}

fn time(typed: &str) -> Result<Duration, &'static str> {
    let parsed =
        typed.trim().parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(&typed.to_lowercase()));
    parsed.ok().filter(|time| !time.is_zero()).ok_or("write it as a time such as 90s, 20m or 12h")
}

fn package_blocks(package: &Published) -> Vec<Block> {
    let action = match package.action {
        Action::WouldUpload => "would be uploaded",
        Action::Uploaded => "uploaded",
        Action::AlreadyUploaded => "uploaded earlier",
        Action::HeldBack => "held back",
    };
    let mut blocks =
        vec![Block::Heading(format!("{} {} for {}: {action}", package.source, package.version, package.target))];
    let is_just_sent =
        |build: &publish::Build| build.state == publish::State::Absent && package.action == Action::Uploaded;
    let rows = package.builds.iter().map(|build| {
        let status = if is_just_sent(build) && package.problem.is_none() { "submitted" } else { &build.status };
        vec![build.name.clone(), status.to_owned(), build.page.clone().unwrap_or_default()]
    });
    blocks.push(Block::Branches(&["Build", "State", "Page"], rows.collect()));
    if !package.files.is_empty() {
        blocks.push(Block::Line(format!("Files: {}", text::list(&package.files))));
    }
    for build in package.builds.iter().filter(|build| !build.cause.is_empty()) {
        blocks.push(Block::Line(format!("{} failed:", build.name)));
        blocks.push(Block::Verbatim(build.cause.iter().map(|line| format!("  | {line}\n")).collect()));
        blocks.extend(build.log.as_ref().map(|log| Block::Line(format!("The full log is {log}"))));
    }
    blocks.extend(package.problem.clone().map(Block::Line));
    blocks
}

fn blocks(report: &Report) -> Vec<Block> {
    let mut blocks: Vec<Block> = report.packages.iter().flat_map(package_blocks).collect();
    if let Some(command) = &report.enable {
        blocks.extend([Block::Heading(format!("Built in {}", report.archive)), Block::Command(command.clone())]);
    }
    blocks
}

pub fn answer(context: Context<'_>, args: &PublishArgs) -> Result<Answer> {
    let (has_foreign_option, foreign_options) = match args.to.service {
        Service::Copr => (args.key.is_some() || args.dput_target.is_some(), "--key and --dput-target"),
        Service::Launchpad => (
            !args.chroot.is_empty() || args.build_timeout.is_some() || args.copr_config.is_some(),
            "--chroot, --build-timeout and --copr-config",
        ),
    };
    ensure!(!has_foreign_option, "{foreign_options} mean nothing to {}; leave them out", args.to);
    let order = Order {
        directories: args.directories.clone(),
        archive: args.to.clone(),
        is_dry_run: args.dry_run,
        waits: !args.no_wait,
        again: args.again,
        poll: args.poll,
        deadline: args.deadline,
        arrival: args.arrival,
        copr: CoprSettings {
            config: args.copr_config.clone(),
            chroots: words(&args.chroot),
            build_timeout: args.build_timeout,
        },
        launchpad: LaunchpadSettings {
            api: args.launchpad_api.clone(),
            key: args.key.clone(),
            dput_target: args.dput_target.clone(),
            dput_config: args.dput_config.clone(),
        },
    };
    let report = publish::run(context, &order)?;
    Ok(Answer::new(&report, blocks(&report))?.failing_if(report.has_errors()))
}
