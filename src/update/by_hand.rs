//! Updates packaging that gpack did not write: only the patches, the version and the changelog change.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use chrono::{DateTime, Utc};
use debversion::Version;
use regex::Regex;

use super::{Prepared, Report, Update, ensure_not_older, option_drift};
use crate::build::{Order, Survey};
use crate::cache::Context;
use crate::distro::Target;
use crate::files::{self, Content, MIB};
use crate::maintainer::Maintainer;
use crate::outline::{Drift, Outline};
use crate::patch::stack::{Stack, spec_tag};
use crate::profile::{Loaded, Upstream};
use crate::project::{Named, Project};
use crate::recipe::Request;
use crate::transaction::Changes;
use crate::{patching, process, text};

const CHANGELOG: &str = "debian/changelog";

struct Packaging {
    source: String,
    /// Upstream's version.
    version: String,
    /// The changelog or the spec, and its text exactly.
    file: String,
    text: String,
    target: Target,
}

fn debian_version(changelog: &str) -> Option<Version> {
    changelog.split(['(', ')']).nth(1)?.parse().ok()
}

impl Packaging {
    fn read(directory: &Path) -> Result<Self> {
        let specs: Vec<String> = files::names(directory)?.into_iter().filter(|name| name.ends_with(".spec")).collect();
        let file = match &specs[..] {
            _ if directory.join(CHANGELOG).exists() => CHANGELOG.to_owned(),
            [only] => only.clone(),
            _ => bail!("{} holds neither {CHANGELOG} nor exactly one .spec", directory.display()),
        };
        let path = directory.join(&file);
        let text = String::from_utf8(files::read_limited(&path, 16 * MIB)?)
            .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))?;
        let plain = text::normalise(&text);
        let (source, version, distro) = match file.as_str() {
            CHANGELOG => (
                plain.split_whitespace().next(),
                debian_version(&plain).map(|version| version.upstream_version),
                "debian",
            ),
            _ => (spec_tag(&plain, "Name"), spec_tag(&plain, "Version").map(str::to_owned), "fedora"),
        };
        let (source, version) = source.zip(version).filter(|(source, version)| !source.contains('%') && !version.contains('%')).with_context(|| {
            format!("gpack cannot read the name and version in {} without expanding macros; use `gpack patch refresh` for the patches", path.display())
        })?;
        Ok(Self { source: source.to_owned(), version, file, text, target: Target::parse(distro)? })
    }

    fn is_debian(&self) -> bool {
        self.file == CHANGELOG
    }

    /// Its text with the new version and a changelog entry.
    fn at(&self, version: &str, maintainer: &Maintainer, now: DateTime<Utc>) -> Result<String> {
        let old = self.text.trim_start_matches('\u{feff}');
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let epoch = if self.is_debian() {
            debian_version(old).and_then(|version| version.epoch).map(|epoch| epoch.to_string())
        } else {
            spec_tag(old, "Epoch").map(str::to_owned)
        };
        let full = format!("{}{version}-1", epoch.map(|epoch| format!("{epoch}:")).unwrap_or_default());
        if self.is_debian() {
            let entry = crate::debian::changelog_entry(
                &self.source,
                &full,
                "UNRELEASED",
                "New upstream release.",
                &maintainer.to_string(),
                now,
            );
            return Ok(format!("{entry}\n").replace('\n', line_end) + old);
        }
        let set = |text: &str, pattern: &str, value: &str| {
            Ok::<_, regex::Error>(
                Regex::new(pattern)?
                    .replace(text, |found: &regex::Captures<'_>| format!("{}{value}", &found[1]))
                    .into_owned(),
            )
        };
        let spec =
            set(&set(old, r"(?mi)^(Version\s*:[ \t]*)\S+", version)?, r"(?mi)^(Release\s*:[ \t]*)[1-9]\d*", "1")?;
        let entry =
            crate::rpm::changelog_entry(now.date_naive(), maintainer, &full, &format!("Update to {version}")) + "\n";
        Ok(if spec.contains("%autochangelog") {
            spec
        } else {
            set(&spec, r"(?m)^(%changelog[ \t]*\r?\n)", &entry.replace('\n', line_end))?
        })
    }
}

/// What gpack itself would package of a release. Default features are off, to keep this quick.
fn outline(context: Context<'_>, update: &Update<'_>, named: Named, target: &Target) -> Result<Outline> {
    let project = Project::open(context, &named, target)?;
    let mut request = Request::default();
    request.choices.without.extend(project.loaded.profile.features.keys().cloned());
    let order = Order {
        named,
        target: target.clone(),
        request,
        isolation: update.isolation,
        out: None,
        jobs: None,
        lint: false,
    };
    let survey = Survey::make(context, &order, project)?;
    Ok(survey.outline(&survey.licensing()?))
}

/// The packaging's files that have `word` in their name or text.
fn mentions(directory: &Path, packaging: &Packaging, word: &str) -> Vec<String> {
    let top = directory.join(if packaging.is_debian() { "debian" } else { &packaging.file });
    let found = walkdir::WalkDir::new(top).sort_by_file_name().into_iter().flatten().filter_map(|entry| {
        let (name, content) = (files::relative(entry.path(), directory).ok()?, Content::read(entry.path()).ok()?);
        (name.contains(word) || memchr::memmem::find(&content.bytes, word.as_bytes()).is_some()).then_some(name)
    });
    found.filter(|name| name != CHANGELOG && !name.starts_with("debian/patches/")).collect()
}

fn to_do(directory: &Path, packaging: &Packaging, report: &Report) -> Vec<String> {
    let Drift { sonames, renamed_packages, files, licenses, .. } = &report.drift;
    let mut tasks: Vec<String> =
        sonames.iter().map(|soname| format!("the soname {} is now {}", soname.old, soname.new)).collect();
    let renamed = renamed_packages
        .iter()
        .chain(sonames)
        .map(|renamed| (&renamed.old, format!("change {} to {}", renamed.old, renamed.new)));
    let options = &report.options;
    let removed =
        options.removed.iter().map(|option| (&option.name, format!("drop the removed option {}", option.name)));
    let replaced = options
        .renamed
        .iter()
        .map(|change| (&change.old.name, format!("change the option {} to {}", change.old.name, change.new.name)));
    for (word, task) in renamed.chain(removed).chain(replaced) {
        let places = mentions(directory, packaging, word);
        tasks.extend((!places.is_empty()).then(|| format!("{task} in {}", text::list(places))));
    }
    if !files.added.is_empty() || !files.removed.is_empty() {
        tasks.push("check the file lists against the new and gone files".to_owned());
    }
    tasks.extend(licenses.added.iter().map(|license| format!("declare the new licence {license}")));
    tasks
}

pub fn prepare(context: Context<'_>, update: &Update<'_>) -> Result<Prepared> {
    let packaging = Packaging::read(update.directory)?;
    let (source, target) = (&packaging.source, &packaging.target);
    let profile = update.profile.map(str::to_owned).or(Loaded::built_in(source)?.map(|_| source.clone()));
    let is_its_tarball = |name: &str| {
        [format!("{source}_{}.orig.tar.", packaging.version), format!("{source}-{}.tar.", packaging.version)]
            .iter()
            .any(|start| name.starts_with(start))
            && !name.ends_with(".asc")
    };
    let old_source = update.old_source(is_its_tarball)?;
    let named = update.named(profile.clone(), update.to, update.version);
    let (old, new) = (patching::fetch(context, &old_source, target)?, Project::open(context, &named, target)?);
    // This packaging is not gpack's, and would not say what else has been left out.
    let upstream = Upstream { keep: vec!["*".to_owned()], ..new.loaded.profile.upstream.clone() };
    let release = new.fetched.release(context, source, &new.listing, &upstream, new.version.as_deref())?;
    let to = if packaging.is_debian() { release.tarball_version() } else { release.version.clone() };
    ensure_not_older(&packaging.version, &to)?;

    let patch_list = update.directory.join(if packaging.is_debian() { "debian/patches" } else { &packaging.file });
    let stack = Stack::read(&patch_list)?;
    let patches = patching::refresh_stack(&stack, &old.tree, &new.fetched, "", &BTreeSet::new())?;
    let options = option_drift(&old, &new.listing)?;
    let mut report = Report {
        source: source.clone(),
        from: packaging.version.clone(),
        to,
        patches,
        patch_list,
        options,
        ..Report::default()
    };

    let old_named = update.named(profile, &old_source, Some(&packaging.version));
    let outlines = outline(context, update, old_named, target)
        .and_then(|old| Ok(outline(context, update, named, target)?.drift(&old)));
    process::check_interrupt()?;
    let unknown = outlines.map(|drift| report.drift = drift).err();
    report.to_do = to_do(update.directory, &packaging, &report);
    report.to_do.extend(unknown.map(|error| {
        format!("compare sonames, files and licences, which gpack could not: {}", text::one_line(&format!("{error:#}")))
    }));

    let mut changes: Changes = update.rebased(&stack, stack.settled(&report.patches)?);
    changes.extend(update.rebased(&stack, stack.marks(&report.patches)));
    if report.to != report.from {
        let listed = changes
            .get(&packaging.file)
            .cloned()
            .flatten()
            .map(|content| String::from_utf8_lossy(&content.bytes).into_owned());
        let packaging = Packaging { text: listed.unwrap_or(packaging.text.clone()), ..packaging };
        let text = packaging.at(&report.to, &Maintainer::find(&new.loaded.profile)?, crate::source::now()?)?;
        changes.insert(packaging.file, Some(Content::plain(text)));
    }
    Ok(Prepared { report, changes, release })
}
