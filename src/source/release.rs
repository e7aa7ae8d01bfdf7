//! Gives a fetched source its version, its date and its orig tarball.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use chrono::{DateTime, Utc};
use flate2::write::GzEncoder;
use sha2::Sha256;

use super::{Fetched, component, directory, prebuilt, unpack_all, version};
use crate::cache::Context;
use crate::cmake::listing::Listing;
use crate::pattern::Pattern;
use crate::profile::Upstream;
use crate::{archive, files, text};

/// The time on the members of a tarball made from a plain directory (2000-01-01), whose own times
/// differ from one copy to the next.
const UNDATED: i64 = 946_684_800;

#[derive(Clone, Debug)]
pub struct Tarball {
    /// What it is called in a source package.
    pub name: String,
    pub path: PathBuf,
    /// The directory that it unpacks to, if it is not the main one.
    pub component: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Release {
    pub version: String,
    /// Seconds since 1970.
    pub time: i64,
    pub commit: Option<String>,
    pub build_number: Option<u64>,
    /// The patterns that kept files out of the tarball, with their reasons.
    pub excluded: Vec<(String, String)>,
    /// The main one first.
    pub tarballs: Vec<Tarball>,
    /// The main tarball's single top directory, if it has one.
    pub top: Option<String>,
}

fn fixed_time() -> Result<Option<i64>> {
    let fixed = std::env::var("SOURCE_DATE_EPOCH").ok().map(|seconds| seconds.trim().parse());
    fixed.transpose().context("SOURCE_DATE_EPOCH must be a number of seconds since 1970")
}

/// The present, unless `SOURCE_DATE_EPOCH` stands for it.
pub fn now() -> Result<DateTime<Utc>> {
    let elapsed = i64::try_from(std::time::UNIX_EPOCH.elapsed()?.as_secs())?;
    DateTime::from_timestamp(fixed_time()?.unwrap_or(elapsed), 0).context("the time is out of range")
}

impl Release {
    /// The version, marked where the tarball is not all of upstream's release.
    pub fn tarball_version(&self) -> String {
        format!("{}{}", self.version, if self.excluded.is_empty() { "" } else { "+ds" })
    }

    pub fn unpack(&self, destination: &Path) -> Result<()> {
        unpack_all(self.tarballs.iter().map(|tarball| tarball.path.as_path()), destination).map(drop)
    }
}

impl Fetched {
    fn version(&self, listing: &Listing, upstream: &Upstream) -> Option<String> {
        let implied =
            || version::implied(listing, &self.tree, upstream).filter(|_| upstream.build_number_option.is_none());
        let stated = || version::declared(listing, upstream).or(self.guessed.clone()).or_else(implied);
        match self.revision.as_ref().and_then(|revision| revision.version.clone()) {
            Some(suffix) if suffix.starts_with('+') => {
                Some(stated().map_or(format!("0~{}", &suffix[1..]), |base| base + &suffix))
            }
            tagged => self.labelled.clone().or(tagged).or_else(stated),
        }
    }

    /// Debian's form for a source without releases, which sorts below any that it may get.
    fn dated_version(&self, context: Context<'_>, name: &str, upstream: &Upstream) -> Result<String> {
        let unknown = format!("the source of {name} has no version in a tag, its name or its CMake files");
        // Its programs would report build 0.
        ensure!(upstream.build_number_option.is_none(), "{unknown}; give its tag or version with --upstream-version");
        let newest = self.newest.map_or_else(
            || directory::list(&self.tree, context.reporter).map(|names| directory::newest_time(&self.tree, &names)),
            Ok,
        )?;
        let version = DateTime::from_timestamp(newest, 0).unwrap_or_default().format("0~%Y%m%d").to_string();
        context
            .reporter
            .note(&format!("{unknown}, so it is {version} after its newest file; --upstream-version gives another"));
        Ok(version)
    }

    /// `given` is the version that the user named, if any.
    pub fn release(
        &self,
        context: Context<'_>,
        name: &str,
        listing: &Listing,
        upstream: &Upstream,
        given: Option<&str>,
    ) -> Result<Release> {
        let version = match given.map(str::to_owned).or_else(|| self.version(listing, upstream)) {
            Some(version) => version,
            None => self.dated_version(context, name, upstream)?,
        };
        let counted = self.revision.as_ref().and_then(|revision| revision.count).filter(|_| given.is_none());
        let mut release = Release {
            build_number: counted.or(version::build_number(&version, upstream)),
            version,
            time: self.revision.as_ref().map(|revision| revision.time).or(self.newest).unwrap_or_default(),
            commit: self.revision.as_ref().map(|revision| revision.commit.clone()),
            ..Release::default()
        };
        // A source package cannot hold a tarball that is uncompressed or in zstd.
        let is_usable =
            |path: &PathBuf| matches!(archive::compression(&path.to_string_lossy()), Some("gz" | "xz" | "bz2"));
        if self.tarballs.first().is_some_and(is_usable) {
            release.top = self.top.clone();
            for (index, path) in self.tarballs.iter().enumerate() {
                let component = component(path).filter(|_| index > 0);
                let part = component.as_ref().map(|component| format!("-{component}")).unwrap_or_default();
                let extension = archive::compression(&path.to_string_lossy()).unwrap_or_default();
                let name = format!("{name}_{}.orig{part}.tar.{extension}", release.version);
                release.tarballs.push(Tarball { name, path: path.clone(), component });
            }
        } else {
            self.make_tarball(context, name, listing, upstream, &mut release)?;
        }
        release.time = fixed_time()?.unwrap_or(release.time);
        Ok(release)
    }

    /// The names of the files that go into a tarball. `release` learns what does not.
    fn members(
        &self,
        context: Context<'_>,
        listing: &Listing,
        upstream: &Upstream,
        release: &mut Release,
    ) -> Result<Vec<String>> {
        let mut names = directory::list(&self.tree, context.reporter)?;
        for (typed, reason) in &upstream.exclude {
            let (pattern, count) = (Pattern::from_top(typed)?, names.len());
            names.retain(|name| !pattern.matches(name));
            if names.len() < count {
                release.excluded.push((typed.clone(), reason.clone()));
            }
        }
        let kept = upstream.keep.iter().map(|typed| Pattern::from_top(typed)).collect::<Result<Vec<_>>>()?;
        let others: Vec<&String> = names.iter().filter(|name| !kept.iter().any(|it| it.matches(name))).collect();
        let found = prebuilt::among(&self.tree, &others, listing)?;
        names.retain(|name| !found.contains_key(name));
        let patterns = prebuilt::patterns(&found, &names);
        if !patterns.is_empty() {
            let shown = text::list(patterns.keys().take(5));
            let note = format!(
                "left {} prebuilt files out of the tarball ({shown}); `upstream.keep` in a profile keeps them",
                found.len()
            );
            context.reporter.note(&note);
        }
        release.excluded.extend(patterns.into_iter().map(|(pattern, reason)| (pattern, reason.to_owned())));
        Ok(names)
    }

    fn make_tarball(
        &self,
        context: Context<'_>,
        name: &str,
        listing: &Listing,
        upstream: &Upstream,
        release: &mut Release,
    ) -> Result<()> {
        let names = self.members(context, listing, upstream, release)?;
        let member_time = if release.time == 0 { UNDATED } else { release.time };
        if release.time == 0 {
            release.time = directory::newest_time(&self.tree, &names);
        }
        let top = format!("{name}-{}", release.version);
        let pack = |out: &mut dyn Write| archive::pack(&self.tree, &names, &top, member_time, out);
        let file_name = format!("{name}_{}.orig.tar.gz", release.tarball_version());
        let held = context.hold("tarballs", &files::checksum_of::<Sha256>(pack)?)?;
        let path = held.path.join(&file_name);
        if !path.exists() {
            context.reporter.step(&format!("Making {file_name}"));
            let file = files::file_beside(&path, false, |file| {
                let mut encoder = GzEncoder::new(file, flate2::Compression::default());
                pack(&mut encoder)?;
                Ok(encoder.finish().map(drop)?)
            })?;
            files::persist(file, &path)?;
        }
        release.tarballs.push(Tarball { name: file_name, path, component: None });
        release.top = Some(top);
        Ok(())
    }
}
