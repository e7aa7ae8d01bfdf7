//! One source package on its way through a service: sent at most once, then watched.

use std::io::BufReader;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use humantime::format_duration;
use serde::Serialize;

use super::farm::{Build, Delivery, Farm, State};
use super::package::SourcePackage;
use super::receipt::Receipt;
use super::{Order, Published, http, pause};
use crate::cache::{Context, Held};
use crate::{files, process, text};

const TRANSFERS: u32 = 3;
const PAUSE_AFTER_LOSS: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    WouldUpload,
    Uploaded,
    AlreadyUploaded,
    /// A backend whose core has not been built.
    HeldBack,
}

pub struct Upload<'a> {
    context: Context<'a>,
    order: &'a Order,
    farm: &'a dyn Farm,
    pub package: &'a SourcePackage,
    /// Holds the receipt and the logs. Its lock keeps two runs from sending the same package.
    desk: Held,
    receipt: Option<Receipt>,
    /// Whether, at the last look, an upload that the service had taken would have shown.
    was_overdue: bool,
    /// Failed builds that this run's upload replaces, by their pages.
    outdated: Vec<Option<String>>,
    action: Action,
    files: Vec<String>,
    builds: Vec<Build>,
    awaited_core: Option<String>,
}

impl<'a> Upload<'a> {
    /// Makes every check, and packs the upload if one is needed.
    pub fn prepare(
        context: Context<'a>,
        order: &'a Order,
        farm: &'a dyn Farm,
        package: &'a SourcePackage,
    ) -> Result<Self> {
        let identity = [farm.address(), &order.archive.to_string(), &package.to_string()];
        let desk = context.hold("publish", &format!("{}-{}", package.name, files::fingerprint(identity)))?;
        let mut upload = Self {
            context,
            order,
            farm,
            package,
            receipt: Receipt::read(&desk.path)?,
            desk,
            was_overdue: false,
            outdated: Vec::new(),
            action: Action::AlreadyUploaded,
            files: Vec::new(),
            builds: farm.builds(package)?,
            awaited_core: None,
        };
        upload.was_overdue = upload.is_overdue();
        let has_changed = upload.receipt.as_ref().is_some_and(|sent| sent.fingerprint != package.fingerprint);
        if farm.takes_a_version_twice() {
            ensure!(
                !has_changed || upload.has(State::Failed) || upload.has(State::Absent),
                "{} has {package} from an upload with other contents, and nobody would be offered the new build; \
                 raise `revision` in the profile",
                order.archive
            );
            if order.again || has_changed {
                let failed = upload.builds.iter().filter(|build| build.state == State::Failed);
                upload.outdated = failed.map(|build| build.page.clone()).collect();
                upload.builds = upload.current(upload.builds.clone());
            }
        }
        let absent = upload.absent();
        // There is nothing to wait for in an upload that was for other builds, or that has had its outcome.
        let is_spent = order.again || !upload.outdated.is_empty();
        let is_awaited = |sent: &Receipt| absent.iter().all(|name| sent.builds.contains(name));
        upload.receipt.take_if(|sent| sent.arrived && (is_spent || !is_awaited(sent)));
        let is_on_its_way = !has_changed && upload.receipt.as_ref().is_some_and(|sent| sent.arrived);
        if !absent.is_empty() && !is_on_its_way {
            files::empty_dir(&upload.parcel())?;
            upload.files = farm.pack(package, &upload.parcel())?;
            upload.action = Action::WouldUpload;
        }
        Ok(upload)
    }

    fn parcel(&self) -> PathBuf {
        self.desk.path.join("parcel")
    }

    fn has(&self, state: State) -> bool {
        self.builds.iter().any(|build| build.state == state)
    }

    fn absent(&self) -> Vec<String> {
        self.builds.iter().filter(|build| build.state == State::Absent).map(|build| build.name.clone()).collect()
    }

    fn current(&self, builds: Vec<Build>) -> Vec<Build> {
        let is_outdated = |build: &Build| build.state == State::Failed && self.outdated.contains(&build.page);
        builds.into_iter().map(|build| if is_outdated(&build) { Build::absent(&build.name) } else { build }).collect()
    }

    fn arrival_time(&self) -> Duration {
        self.order.arrival.unwrap_or_else(|| self.farm.arrival_time())
    }

    fn is_overdue(&self) -> bool {
        self.receipt.as_ref().is_none_or(|sent| sent.is_older_than(self.arrival_time()))
    }

    /// Asks the service how the builds stand.
    pub fn look(&mut self) -> Result<()> {
        let was_overdue = self.is_overdue();
        let builds = self.current(self.farm.builds(self.package)?);
        let is_news =
            |build: &&Build| self.builds.iter().all(|old| (&old.name, &old.status) != (&build.name, &build.status));
        for build in builds.iter().filter(is_news) {
            self.context.reporter.note(&format!("{} in {}: {}", self.package.name, build.name, build.status));
        }
        (self.builds, self.was_overdue) = (builds, was_overdue);
        Ok(())
    }

    /// Gives an upload whose end is in doubt the time to show. Returns whether it did.
    fn turns_up(&mut self) -> Result<bool> {
        if self.receipt.is_none() {
            return Ok(false);
        }
        if !self.is_overdue() {
            let time = format_duration(self.arrival_time());
            self.context
                .reporter
                .step(&format!("Waiting up to {time} for the last upload of {} to show", self.package));
        }
        loop {
            self.look()?;
            if !self.has(State::Absent) || self.was_overdue {
                return Ok(!self.has(State::Absent));
            }
            pause(self.order.poll)?;
        }
    }

    fn transfer(&mut self) -> Result<Delivery> {
        self.context.reporter.step(&format!("Uploading {}", self.package));
        let names = self.absent();
        let stamp = |arrived| Receipt::write(&self.desk.path, &self.package.fingerprint, &names, arrived).map(Some);
        // First, so that a run which is killed from here on leaves a trace.
        stamp(false)?;
        let delivery = self.farm.send(self.package, &self.parcel(), &names);
        self.receipt = match delivery {
            Ok(Delivery::Arrived) => stamp(true)?,
            _ if process::check_interrupt().is_err() => stamp(false)?,
            Ok(Delivery::Unsure(_)) => stamp(false)?,
            Ok(Delivery::Lost(_)) | Err(_) => Receipt::remove(&self.desk.path).map(|()| None)?,
        };
        self.was_overdue = false;
        process::check_interrupt().and(delivery)
    }

    /// Uploads the package, unless the service has it.
    pub fn send(&mut self) -> Result<()> {
        if self.action != Action::WouldUpload {
            return Ok(());
        }
        if self.turns_up()? {
            self.action = Action::AlreadyUploaded;
            self.files.clear();
            return Ok(());
        }
        self.action = Action::Uploaded;
        for number in 1..=TRANSFERS {
            let (Delivery::Lost(error) | Delivery::Unsure(error)) = self.transfer()? else { break };
            self.context.reporter.note(&format!("the upload broke off: {error:#}"));
            if self.turns_up()? {
                break;
            }
            if number == TRANSFERS {
                return Err(
                    error.context(format!("{TRANSFERS} uploads of {} have broken off; try later", self.package))
                );
            }
            pause(self.order.poll.min(PAUSE_AFTER_LOSS))?;
        }
        Ok(())
    }

    pub fn hold_for(&mut self, core: &SourcePackage) {
        if self.action == Action::WouldUpload {
            self.action = Action::HeldBack;
            self.awaited_core = Some(core.to_string());
            self.files.clear();
        }
    }

    fn is_sent(&self) -> bool {
        matches!(self.action, Action::Uploaded | Action::AlreadyUploaded)
    }

    /// Whether there is anything left to wait for.
    pub fn is_open(&self) -> bool {
        self.is_sent() && (self.has(State::Unfinished) || (self.has(State::Absent) && !self.was_overdue))
    }

    pub fn has_succeeded(&self) -> bool {
        let is_done = |build: &Build| matches!(build.state, State::Succeeded | State::Skipped);
        self.has(State::Succeeded) && self.builds.iter().all(is_done)
    }

    pub fn problem(&self) -> Option<String> {
        let failed = self.builds.iter().filter(|build| build.state == State::Failed).map(|build| &build.name);
        if let Some(core) = &self.awaited_core {
            Some(format!("It needs {core}, which has not been built."))
        } else if self.has(State::Failed) {
            let way_out = if self.farm.takes_a_version_twice() {
                "`--again` uploads it once more"
            } else {
                "Retry on the build's page, or raise `revision` in the profile for a new upload"
            };
            Some(format!("The build failed in {}. {way_out}.", text::list(failed)))
        } else if !self.is_sent() || self.has_succeeded() {
            None
        } else if self.is_open() {
            (self.order.waits && !self.order.is_dry_run).then(|| {
                let deadline = format_duration(self.order.deadline);
                format!("It has not been built after {deadline}. The same command goes on following it.")
            })
        } else if self.has(State::Absent) {
            Some(format!(
                "The upload has not shown within {}, so it was probably rejected. {} `--again` uploads it once more.",
                format_duration(self.arrival_time()),
                self.farm.rejection_advice()
            ))
        } else {
            Some("Every build was skipped, so there are no packages.".to_owned())
        }
    }

    /// The outcome, with the cause from each failed build's log.
    pub fn conclude(mut self, http: &http::Client<'_>) -> Result<Published> {
        let log = self.desk.path.join("build.log");
        for build in self.builds.iter_mut().filter(|build| build.state == State::Failed) {
            let Some(url) = &build.log else { continue };
            match http.save_log(url, &log) {
                Ok(()) => build.cause.extend(process::excerpt(BufReader::new(files::open(&log)?))),
                Err(error) => build.cause.push(format!("The log cannot be read: {error:#}")),
            }
            process::check_interrupt()?;
        }
        files::remove(&log)?;
        files::remove(&self.parcel())?;
        Ok(Published {
            source: self.package.name.clone(),
            version: self.package.version.clone(),
            target: self.package.target.label(),
            problem: self.problem(),
            action: self.action,
            files: self.files,
            builds: self.builds,
        })
    }
}
