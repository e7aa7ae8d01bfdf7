//! `gpack publish`: checks source packages, uploads each one once, and follows the builds.

mod archive;
mod copr;
mod farm;
mod http;
mod launchpad;
mod package;
mod receipt;
mod upload;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

pub use archive::{Archive, Service};
pub use copr::Settings as CoprSettings;
pub use farm::{Build, State};
pub use launchpad::{API as LAUNCHPAD_API, Settings as LaunchpadSettings};
pub use upload::Action;

use self::farm::Farm;
use self::upload::Upload;
use crate::cache::Context;
use crate::error::WorkFailed;
use crate::process;

/// Everything that the command line says about one run.
pub struct Order {
    pub directories: Vec<PathBuf>,
    pub archive: Archive,
    pub is_dry_run: bool,
    pub waits: bool,
    /// Upload what has failed or has never shown up.
    pub again: bool,
    pub poll: Duration,
    /// How long the builds are followed.
    pub deadline: Duration,
    /// How long an upload may take to show, if not the service's usual time.
    pub arrival: Option<Duration>,
    pub copr: CoprSettings,
    pub launchpad: LaunchpadSettings,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Published {
    pub source: String,
    pub version: String,
    pub target: String,
    pub action: Action,
    /// What this run sent, or would send.
    pub files: Vec<String>,
    pub builds: Vec<Build>,
    /// Why this package makes the run fail.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub archive: String,
    pub packages: Vec<Published>,
    /// The command that adds the archive to a system, once all builds have succeeded.
    pub enable: Option<String>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.packages.iter().any(|package| package.problem.is_some())
    }
}

/// A sleep that Ctrl-C ends.
fn pause(length: Duration) -> Result<()> {
    let started = Instant::now();
    while let Some(left) = length.checked_sub(started.elapsed()) {
        process::check_interrupt()?;
        std::thread::sleep(left.min(Duration::from_millis(50)));
    }
    process::check_interrupt()
}

/// Polls until each of the uploads has an outcome, or the deadline has passed. A run that does not wait
/// looks once.
fn follow(context: Context<'_>, order: &Order, uploads: &mut [Upload<'_>], started: Instant) -> Result<()> {
    let is_open = |uploads: &[Upload<'_>]| uploads.iter().any(Upload::is_open);
    if order.waits && is_open(uploads) {
        context.reporter.step("Following the builds");
    }
    while is_open(uploads) {
        for upload in uploads.iter_mut().filter(|upload| upload.is_open()) {
            match upload.look() {
                // The builds go on while the service's front is down.
                Err(error) if error.is::<WorkFailed>() => context.reporter.note(&format!("{error:#}")),
                other => other?,
            }
        }
        match order.deadline.checked_sub(started.elapsed()) {
            Some(left) if order.waits && is_open(uploads) => pause(order.poll.min(left))?,
            _ => break,
        }
    }
    Ok(())
}

pub fn run(context: Context<'_>, order: &Order) -> Result<Report> {
    let packages = package::find(context.reporter, &order.directories, &order.archive)?;
    let http = http::Client::new(context.reporter, order.poll);
    context.reporter.step(&format!("Checking {}", order.archive));
    let farm: Box<dyn Farm> = match order.archive.service {
        Service::Copr => Box::new(copr::Copr::open(&http, &order.archive, &order.copr, &packages)?),
        Service::Launchpad => Box::new(launchpad::Ppa::open(&http, &order.archive, &order.launchpad, &packages)?),
    };
    // Every package is checked and signed before the first one goes.
    let mut uploads = packages
        .iter()
        .map(|package| Upload::prepare(context, order, farm.as_ref(), package))
        .collect::<Result<Vec<_>>>()?;

    if !order.is_dry_run {
        let started = Instant::now();
        let first_backend = packages.partition_point(|package| package.core.is_none());
        let (cores, backends) = uploads.split_at_mut(first_backend);
        cores.iter_mut().try_for_each(Upload::send)?;
        follow(context, order, cores, started)?;
        for backend in backends.iter_mut() {
            let core = cores.iter().find(|core| core.package.is_core_of(backend.package));
            match core.filter(|core| core.problem().is_some()) {
                Some(core) => backend.hold_for(core.package),
                None => backend.send()?,
            }
        }
        follow(context, order, backends, started)?;
    }
    let enable = uploads.iter().all(Upload::has_succeeded).then(|| order.archive.enable_command());
    let packages = uploads.into_iter().map(|upload| upload.conclude(&http)).collect::<Result<_>>()?;
    Ok(Report { archive: order.archive.to_string(), packages, enable })
}
