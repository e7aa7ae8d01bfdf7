//! Takes bundled projects into the profile, and applies the patches that this release needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Bundled, Request};
use crate::cmake::listing::Listing;
use crate::cmake::options::Declared;
use crate::patch::{Patch, Tree, plain_name, series};
use crate::plan::{Opened, Unforeseen};
use crate::profile::{Condition, Edits, Loaded, Mend, PatchEntry, Sought};
use crate::report::Reporter;
use crate::source::version;
use crate::{embedded, files, text};

#[derive(Default)]
pub struct Patched {
    pub patches: Vec<Patch>,
    pub bundled: Vec<Bundled>,
    pub superseded: BTreeMap<String, String>,
    pub touches_cmake: bool,
}

/// What the packaging in the output directory has, beyond the patches that the profile and the command line give.
#[derive(Clone, Debug, Default)]
pub struct Carried {
    /// The patches that `update` has refreshed or dropped, with their fingerprints as they were given.
    pub superseded: BTreeMap<String, String>,
    /// What has become of them.
    pub refreshed: Vec<Patch>,
    /// Patches that a maintainer added. They are applied, but remain the maintainer's files.
    pub by_hand: Vec<Patch>,
    /// The patches that gpack wrote itself, on which those may build.
    pub mends: BTreeSet<Mend>,
    pub lessons: Lessons,
    /// See [`crate::record::Subject::empty_archives`].
    pub empty_archives: BTreeSet<String>,
    pub opened: Opened,
    pub unforeseen: Option<Unforeseen>,
}

/// What earlier runs have had to learn the slow way.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Lessons {
    /// What compiles did not find, although configuring had shown no need for it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub missed: BTreeSet<(Sought, String)>,
    /// The changes to the source that gpack has found the need for.
    #[serde(skip_serializing_if = "Edits::is_empty")]
    pub edits: Edits,
    /// The tests that have failed for want of something on the builder.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unrunnable_tests: BTreeSet<String>,
    /// The directories of the copies for which the distribution's library has not done.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_copies: BTreeSet<String>,
}

impl Lessons {
    pub fn absorb(&mut self, other: &Self) {
        self.missed.extend(other.missed.iter().cloned());
        self.edits.absorb(&other.edits);
        self.unrunnable_tests.extend(other.unrunnable_tests.iter().cloned());
        self.kept_copies.extend(other.kept_copies.iter().cloned());
        self.edits.subdirectories.retain(|directory, _| !self.kept_copies.contains(directory));
    }

    /// What is new, in words.
    pub fn since(&self, earlier: &Self) -> Vec<String> {
        let missed = text::list(self.missed.difference(&earlier.missed).map(|(_, name)| name));
        let missed = (!missed.is_empty()).then(|| format!("the compile lacks {missed}"));
        let (known, kept) = (earlier.edits.in_words(), self.kept_copies.difference(&earlier.kept_copies));
        let tests = text::list(self.unrunnable_tests.difference(&earlier.unrunnable_tests));
        let tests = (!tests.is_empty()).then(|| format!("a builder lacks what these tests need: {tests}"));
        missed
            .into_iter()
            .chain(tests)
            .chain(kept.map(|copy| format!("the distribution's library does not do, so {copy} is built after all")))
            .chain(self.edits.in_words().into_iter().filter(|edit| !known.contains(edit)))
            .collect()
    }
}

/// Whether a condition holds, and the fact that decides it. Its file lies under `prefix`.
fn evaluate(condition: &Condition, tree: &Tree, prefix: &str, declared: &Declared) -> Result<(bool, String)> {
    let mut facts = Vec::new();
    if let Some(name) = &condition.option {
        match declared.get(name) {
            Some(option) => facts.push(format!("upstream has {name} ({}:{})", option.file, option.line)),
            None => return Ok((false, format!("upstream has no {name}"))),
        }
    }
    if let Some(file) = &condition.file {
        let file = &text::resolve_in_tree(prefix, file);
        let wanted = condition.contains.as_deref().unwrap_or_default();
        match tree.read(file)? {
            None => return Ok((false, format!("there is no {file}"))),
            Some(content) if memchr::memmem::find(&content.bytes, wanted.as_bytes()).is_none() => {
                return Ok((false, format!("{file} does not contain `{wanted}`")));
            }
            Some(_) if wanted.is_empty() => facts.push(format!("there is {file}")),
            Some(_) => facts.push(format!("{file} contains `{wanted}`")),
        }
    }
    ensure!(!facts.is_empty(), "a condition in the profile needs `option` or `file`");
    Ok((true, facts.join(" and ")))
}

fn read(entry: &PatchEntry, loaded: &Loaded) -> Result<Vec<Patch>> {
    if entry.file.contains('/') {
        return series::read(Path::new(&entry.file));
    }
    let document = embedded::patch(&entry.file)?.with_context(|| {
        format!("{}: there is no patch `{}` beside the profile or in gpack", loaded.place_of(&entry.file), entry.file)
    })?;
    Ok(vec![Patch::parse(&entry.file, &document.origin, document.text.as_bytes(), 1)?])
}

/// Merges in the profiles of the bundled projects that get built, and returns their patches with
/// the directory that each is for.
fn absorb_bundles(
    loaded: &mut Loaded,
    request: &Request,
    root: &Path,
    bundled: &mut Vec<Bundled>,
) -> Result<Vec<(String, PatchEntry)>> {
    let mut entries = Vec::new();
    for bundle in loaded.profile.bundles.clone() {
        let is_replaced = bundle.replaced_by.as_ref().is_some_and(|feature| {
            let by_default = loaded.profile.features.get(feature).is_some_and(|feature| feature.default == Some(true));
            request.choices.with.contains(feature) || (by_default && !request.choices.without.contains(feature))
        });
        if is_replaced {
            continue;
        }
        let directory = text::resolve_in_tree("", &bundle.directory);
        ensure!(
            root.join(&directory).is_dir(),
            "{}: the source has no directory `{directory}`; is it the right project?",
            loaded.place_of(&bundle.directory)
        );
        let profile = bundle.profile.as_deref().map(Loaded::named).transpose()?.unwrap_or_default();
        let version = Listing::read(&root.join(&directory).join(crate::cmake::listing::LISTS)).ok();
        let version = version.and_then(|listing| version::declared(&listing, &profile.profile.upstream));
        bundled.push(Bundled { name: bundle.name, version });
        entries.extend(profile.profile.patches.iter().map(|entry| (directory.clone(), entry.clone())));
        loaded.absorb(profile, &directory)?;
    }
    Ok(entries)
}

/// The profile's patches that this release needs, and the names of the others with the reason.
fn select(
    loaded: &mut Loaded,
    request: &Request,
    root: &Path,
    declared: &Declared,
) -> Result<(Patched, Vec<(String, String)>)> {
    let (mut patched, mut skipped) = (Patched::default(), Vec::new());
    let mut entries = absorb_bundles(loaded, request, root, &mut patched.bundled)?;
    entries.extend(loaded.profile.patches.iter().map(|entry| (String::new(), entry.clone())));
    let tree = Tree::new(root);
    for requirement in &loaded.profile.requires {
        if let (false, fact) = evaluate(&requirement.that, &tree, "", declared)? {
            bail!("{}\n  ({fact})", requirement.otherwise);
        }
    }
    'entries: for (prefix, entry) in &entries {
        for (condition, needed) in [(&entry.when, true), (&entry.unless, false)] {
            let outcome =
                condition.as_ref().map(|condition| evaluate(condition, &tree, prefix, declared)).transpose()?;
            if let Some((_, fact)) = outcome.filter(|(holds, _)| *holds != needed) {
                skipped.push((text::base_name(&entry.file).to_owned(), fact));
                continue 'entries;
            }
        }
        patched.patches.extend(read(entry, loaded)?.into_iter().map(|patch| patch.under(prefix)));
    }
    Ok((patched, skipped))
}

/// The names of the patches that the profile's conditions keep from a release.
pub fn unwanted(loaded: &Loaded, request: &Request, root: &Path, declared: &Declared) -> Result<BTreeSet<String>> {
    Ok(select(&mut loaded.clone(), request, root, declared)?.1.into_iter().map(|(name, _)| name).collect())
}

impl Patched {
    /// Puts refreshed patches in the place of those that they came from, unless those have changed since.
    fn take_over(&mut self, carried: &Carried, skipped: &[(String, String)]) -> Result<()> {
        self.superseded.clone_from(&carried.superseded);
        let mut refreshed = carried.refreshed.clone();
        refreshed.retain(|patch| skipped.iter().all(|(name, _)| name != text::base_name(&patch.name)));
        for given in std::mem::take(&mut self.patches) {
            let name = text::base_name(&given.name).to_owned();
            let successor = refreshed
                .iter()
                .position(|patch| text::base_name(&patch.name) == name)
                .map(|index| refreshed.remove(index));
            if self.superseded.get(&name) == Some(&files::fingerprint([given.to_bytes()?])) {
                self.patches.extend(successor);
            } else {
                self.superseded.remove(&name);
                self.patches.push(given);
            }
        }
        self.patches.extend(refreshed);
        Ok(())
    }
}

/// Patches the tree at `root`. `declared` are its options before that.
pub fn apply(
    loaded: &mut Loaded,
    request: &Request,
    (root, version): (&Path, &str),
    declared: &Declared,
    reporter: &dyn Reporter,
) -> Result<Patched> {
    let (mut patched, skipped) = select(loaded, request, root, declared)?;
    skipped.iter().for_each(|(name, fact)| reporter.note(&format!("skipped {name}: {fact}")));
    for path in &request.patches {
        patched.patches.extend(series::read(path)?);
    }
    patched.patches.iter_mut().for_each(|patch| patch.name = plain_name(&patch.name));
    patched.take_over(&request.carried, &skipped)?;
    let is_given = |patch: &&Patch| patched.patches.iter().any(|given| given.name == patch.name);
    let (mut tree, mut names) = (Tree::new(root), BTreeSet::new());
    let by_hand: Vec<&Patch> = request.carried.by_hand.iter().filter(|patch| !is_given(patch)).collect();
    let mut apply = |tree: &mut Tree, patch: &Patch| {
        ensure!(
            names.insert(text::base_name(&patch.name).to_owned()),
            "two patches are named {}; rename {}",
            patch.name,
            patch.origin
        );
        patched.touches_cmake |= patch.files.iter().any(|file| file.path().to_lowercase().contains("cmake"));
        tree.apply(patch).inspect(|()| reporter.note(&format!("applied {}", patch.name)))
    };
    patched.patches.iter().try_for_each(|patch| apply(&mut tree, patch))?;
    if !loaded.profile.mend.is_empty() || !loaded.profile.edit.is_empty() {
        // gpack's own patches are for the tree as the patches so far have left it.
        std::mem::replace(&mut tree, Tree::new(root)).commit()?;
        let listing = Listing::read(root)?;
        let mut add = |tree: &mut Tree, patch: Patch| apply(tree, &patch).map(|()| patched.patches.push(patch));
        for mend in &loaded.profile.mend {
            mend.patch(&tree, &listing)?.map_or(Ok(()), |patch| add(&mut tree, patch))?;
        }
        loaded.profile.edit.patch(&mut tree, &listing, version, add)?;
    }
    by_hand.into_iter().try_for_each(|patch| apply(&mut tree, patch))?;
    tree.commit()?;
    Ok(patched)
}
