//! Turns plans into the packaging of one output directory.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::{Order, Packager, Survey, packager};
use crate::cache::Context;
use crate::distro::Target;
use crate::emit::Input;
use crate::error::WorkFailed;
use crate::files::{self, FileSet};
use crate::license::Licensing;
use crate::maintainer::Maintainer;
use crate::outline::Outline;
use crate::packaging::{Existing, Merged, Place};
use crate::patch::stack::Stack;
use crate::plan::{self, Plan};
use crate::profile::{Mend, is_profile_file};
use crate::recipe::patches::{Carried, Lessons};
use crate::record::{Record, Subject, Written};
use crate::text;
use crate::transaction::{self, Changes};

/// An output directory, with the patches that its packaging lists.
pub struct Destination {
    pub directory: PathBuf,
    pub place: Place,
    pub record: Option<Record>,
    pub stack: Option<Stack>,
}

pub struct Writer<'a> {
    pub context: Context<'a>,
    pub packager: &'a dyn Packager,
    pub survey: &'a Survey,
    order: &'a Order,
    destination: &'a Destination,
    licensing: Licensing,
    maintainer: Maintainer,
}

/// Packaging that has been merged, but not written.
pub struct Draft {
    pub merged: Merged,
    pub changes: Changes,
    pub outline: Outline,
}

impl Destination {
    pub fn open(directory: &Path, target: &Target, source: &str) -> Result<Self> {
        let place = packager(target).place(source);
        let (record, patches) = (directory.join(&place.record), directory.join(&place.patches));
        let record = record
            .exists()
            .then(|| Record::read(&record))
            .transpose()?
            .filter(|record| record.subject.source == source);
        let stack = (record.is_some() && patches.exists()).then(|| Stack::read(&patches)).transpose()?;
        Ok(Self { directory: directory.to_owned(), place, record, stack })
    }

    /// The path in the directory of a file that the list of patches names.
    pub fn beside_patches(&self, name: &str) -> String {
        if self.place.patches.ends_with(".spec") { name.to_owned() } else { format!("{}/{name}", self.place.patches) }
    }

    /// The fingerprint of a patch as gpack wrote it, if it did.
    pub fn written_patch(&self, name: &str) -> Option<&String> {
        match self.record.as_ref()?.files.get(&self.beside_patches(name))? {
            Written::Fingerprint(fingerprint) => Some(fingerprint),
            Written::Lines(_) => None,
        }
    }

    pub fn superseded_patches(&self) -> BTreeMap<String, String> {
        self.record.as_ref().map(|record| record.subject.superseded_patches.clone()).unwrap_or_default()
    }

    /// What a build into this directory takes over: the patches that `update` refreshed or a person added.
    pub fn carried(&self) -> Carried {
        let superseded = self.superseded_patches();
        let listed = self.stack.iter().flat_map(|stack| &stack.patches).map(|listed| listed.patch.clone());
        let (written, by_hand): (Vec<_>, Vec<_>) = listed.partition(|patch| self.written_patch(&patch.name).is_some());
        Carried {
            lessons: self.record.as_ref().map(|record| record.subject.lessons.clone()).unwrap_or_default(),
            empty_archives: self.record.iter().flat_map(|record| record.subject.empty_archives.clone()).collect(),
            opened: self.record.iter().flat_map(|record| record.subject.opened.clone()).collect(),
            unforeseen: self.record.as_ref().and_then(|record| record.subject.unforeseen.clone()),
            mends: written.iter().filter_map(|patch| Mend::of_patch(&patch.name)).collect(),
            refreshed: written
                .into_iter()
                .filter(|patch| superseded.contains_key(text::base_name(&patch.name)))
                .collect(),
            by_hand,
            superseded,
        }
    }
}

/// A path that leads from `directory` to `file`, so that the record holds nothing of one machine.
fn path_from(directory: &Path, file: &Path) -> Result<String> {
    let real = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path).map(|path| text::resolve("", &path.to_string_lossy()).into()))
    };
    let (directory, file) = (real(directory)?, real(file)?);
    let shared = directory.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = directory.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(file.components().skip(shared)).collect::<PathBuf>().to_string_lossy().into_owned())
}

impl<'a> Writer<'a> {
    pub fn new(
        context: Context<'a>,
        order: &'a Order,
        survey: &'a Survey,
        destination: &'a Destination,
        maintainer: Maintainer,
    ) -> Result<Self> {
        context.reporter.step("Writing the packaging");
        let licensing = survey.licensing()?;
        licensing.doubts().iter().for_each(|doubt| context.reporter.note(doubt));
        Ok(Self { context, packager: packager(&order.target), survey, order, destination, licensing, maintainer })
    }

    fn documents(&self) -> Result<Vec<String>> {
        let is_document = |name: &String| {
            plan::is_about_project(name)
                && self.survey.tree.join(name).metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        };
        Ok(files::names(&self.survey.tree)?.into_iter().filter(is_document).collect())
    }

    fn subject(&self, plan: &Plan, outline: Outline) -> Result<Subject> {
        let recipe = &plan.recipe;
        let stored = |name: &String| {
            if is_profile_file(name) {
                path_from(&self.destination.directory, Path::new(name))
            } else {
                Ok(name.clone())
            }
        };
        Ok(Subject {
            source: recipe.source_name(),
            target: recipe.target.label(),
            profile: self.survey.profile_name.as_ref().map(stored).transpose()?,
            choices: self.order.request.choices.clone(),
            tarballs: recipe.release.tarballs.iter().map(|tarball| tarball.name.clone()).collect(),
            allow: recipe.profile.allow.clone(),
            repositories: recipe.repositories(),
            superseded_patches: recipe.superseded_patches.clone(),
            lessons: Lessons { edits: self.survey.learnt_edits.clone(), ..self.order.request.carried.lessons.clone() },
            empty_archives: plan.empty_archives.clone(),
            opened: plan.opened.clone(),
            unforeseen: plan.unforeseen.clone(),
            outline,
        })
    }

    /// Emits the plan and merges a maintainer's edits in. `before` are changes to count among those edits.
    pub fn draft(&self, plan: &Plan, before: &Changes) -> Result<Draft> {
        let destination = self.destination;
        let listed = destination
            .stack
            .iter()
            .flat_map(|stack| &stack.patches)
            .map(|listed| destination.beside_patches(&listed.patch.name));
        let mut existing = Existing::read(
            &destination.directory,
            &destination.place,
            &plan.recipe.source_name(),
            &listed.collect::<Vec<_>>(),
        )?;
        existing.edit(before);
        // Always from the forecast, which `update` has too, so that two outlines can be compared.
        let mut outline = self.survey.outline(&self.licensing);
        if let Some(last) = existing.record.as_ref().map(|record| record.subject.outline.clone()) {
            let reissue = plan.recipe.profile.revision.as_ref().map(|_| self.packager.version(&plan.recipe));
            outline = outline.following(&last, reissue);
            existing.follow(&outline.renamed_packages(&last));
        }
        let input = Input {
            plan,
            licensing: &self.licensing,
            built_directories: &self.survey.built_directories(),
            documents: &self.documents()?,
            maintainer: &self.maintainer,
            changelog: &existing.changelog(),
            takeovers: &outline.takeovers,
        };
        let merged = existing.merge(&self.packager.emit(&input)?, self.subject(plan, outline.clone())?)?;
        if !merged.edited.is_empty() {
            self.context.reporter.note(&format!("kept your changes to {}", text::list(&merged.edited)));
        }
        Ok(Draft { changes: existing.changes(&merged), merged, outline })
    }

    pub fn write(&self, plan: &Plan) -> Result<FileSet> {
        let Draft { merged, changes, .. } = self.draft(plan, &Changes::new())?;
        transaction::commit(&self.destination.directory, &changes)?;
        if !merged.conflicts.is_empty() {
            let marked = text::list(
                merged.conflicts.keys().map(|name| self.destination.directory.join(name).display().to_string()),
            );
            let advice = format!("Take what you need from {marked}, delete that, and run gpack again");
            return Err(WorkFailed(format!(
                "your edits and gpack's changes touch the same lines, so your files were left as they are.\n{advice}"
            ))
            .into());
        }
        Ok(merged.files)
    }
}
