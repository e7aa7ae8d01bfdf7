//! The `gpack patch` commands that change a set of patches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};

use crate::cache::Context;
use crate::distro::Target;
use crate::files;
use crate::maintainer::Maintainer;
use crate::patch::refresh::{Outcome, Refresher, Status, Versions, file_diff};
use crate::patch::stack::Stack;
use crate::patch::{Patch, SIZE_LIMIT, Tree, conflict};
use crate::source::{self, Fetched, Location};
use crate::{text, transaction};

pub struct Refresh<'a> {
    /// A quilt directory or a spec.
    pub patches: &'a Path,
    /// `None` continues after conflicts: the settled patches are then for the new release already.
    pub from: Option<&'a str>,
    pub to: &'a str,
    /// Where in the releases the patched project lies, if it is bundled.
    pub prefix: Option<&'a str>,
    pub check: bool,
}

/// The DEP-3 fields of a new patch.
pub struct Header<'a> {
    pub description: Option<&'a str>,
    pub origin: Option<&'a str>,
}

pub fn fetch(context: Context<'_>, source: &str, target: &Target) -> Result<Fetched> {
    Fetched::get(context, &Location::parse(source)?, target, &Default::default(), None)
}

/// Refreshes a stack in memory. The patches named in `unwanted` are dropped.
pub fn refresh_stack(
    stack: &Stack,
    old: &Path,
    new: &Fetched,
    prefix: &str,
    unwanted: &BTreeSet<String>,
) -> Result<Vec<Outcome>> {
    let mut refresher = Refresher::new(&old.join(prefix), &new.tree.join(prefix));
    let mut outcomes = Vec::new();
    for patch in stack.patches.iter().map(|listed| &listed.patch) {
        crate::process::check_interrupt()?;
        if unwanted.contains(&patch.name) {
            refresher.skip(patch)?;
            outcomes.push(Outcome {
                name: patch.name.clone(),
                status: Status::MergedUpstream,
                conflict: None,
                patch: None,
                marked: Default::default(),
            });
        } else {
            outcomes.push(refresher.next(patch, stack.resolution(&patch.name)?.as_ref())?);
        }
    }
    let mut places = outcomes
        .iter_mut()
        .flat_map(|outcome| &mut outcome.conflict)
        .flat_map(|conflict| &mut conflict.places)
        .peekable();
    if let Some((repository, commit)) = places.peek().and_then(|_| new.history()) {
        places.for_each(|place| {
            place.commit = conflict::blame(&repository, commit, &text::resolve_in_tree(prefix, &place.file), place)
        });
    }
    Ok(outcomes)
}

/// The top of the tree, or else the one subdirectory to which the first patch applies.
fn find_prefix(stack: &Stack, tree: &Path) -> Result<String> {
    let Some(first) = stack.patches.first() else { return Ok(String::new()) };
    let fits = |prefix: &String| Tree::new(&tree.join(prefix)).preview(&first.patch).is_ok_and(|result| result.is_ok());
    if fits(&String::new()) {
        return Ok(String::new());
    }
    let fitting: Vec<String> = files::names(tree)?
        .into_iter()
        .filter(|name| !name.starts_with('.') && tree.join(name).is_dir() && fits(name))
        .collect();
    Ok(if let [only] = &fitting[..] { only.clone() } else { String::new() })
}

/// Reads a stack once any change that a killed run began is complete.
fn open_stack(path: &Path, may_write: bool) -> Result<Stack> {
    let directory = Stack::directory_of(path);
    transaction::prepare(&directory, may_write)?;
    Stack::read(path)
}

pub fn refresh(context: Context<'_>, order: &Refresh<'_>, target: &Target) -> Result<Vec<Outcome>> {
    let stack = open_stack(order.patches, !order.check)?;
    ensure!(
        stack.directory.join(&stack.list_name).exists(),
        "{} has no `series` file; name a quilt directory or a .spec",
        order.patches.display()
    );
    let fetch = |source: &str| fetch(context, source, target);
    let (old, new) = (order.from.map(fetch).transpose()?, fetch(order.to)?);
    let old = &old.as_ref().unwrap_or(&new).tree;
    ensure!(
        !old.join(".pc/applied-patches").exists(),
        "{} has patches applied; run `quilt pop -a` there, or name the tarball",
        old.display()
    );
    let prefix =
        order.prefix.map_or_else(|| find_prefix(&stack, old), |prefix| Ok(text::resolve_in_tree("", prefix)))?;
    if order.prefix.is_none() && !prefix.is_empty() {
        context.reporter.note(&format!("the patches are for the subdirectory {prefix}"));
    }
    let outcomes = refresh_stack(&stack, old, &new, &prefix, &BTreeSet::new())?;
    if !order.check {
        let mut changes = stack.settled(&outcomes)?;
        changes.extend(stack.marks(&outcomes));
        transaction::commit(&stack.directory, &changes)?;
    }
    Ok(outcomes)
}

/// Where a conflicting patch's marked files are.
pub fn marked_directory(patches: &Path, name: &str) -> PathBuf {
    Stack::directory_of(patches).join(Stack::marked_directory(name)).components().collect()
}

fn file_name(name: &str) -> String {
    let name = crate::patch::plain_name(name);
    if name.ends_with(".patch") || name.ends_with(".diff") { name } else { format!("{name}.patch") }
}

fn fields(header: &Header<'_>, description: &str) -> String {
    let lines = text::wrap_paragraphs(description, 66)
        .into_iter()
        .map(|line| if line.is_empty() { ".".to_owned() } else { line });
    let credit = match header.origin {
        Some(origin) => format!("Origin: {}\n", text::one_line(origin)),
        None => Maintainer::find(&Default::default())
            .map_or("Origin: vendor\n".to_owned(), |author| format!("Author: {author}\n")),
    };
    format!("Description: {}\n{credit}Forwarded: no\n---\n", lines.collect::<Vec<_>>().join("\n "))
}

fn add(stack: &Stack, patch: &Patch) -> Result<PathBuf> {
    transaction::commit(&stack.directory, &stack.added(patch)?)?;
    Ok(stack.directory.join(&patch.name))
}

fn patched(stack: &Stack, root: &Path) -> Result<Tree> {
    let mut tree = Tree::new(root);
    stack.patches.iter().try_for_each(|listed| tree.apply(&listed.patch))?;
    Ok(tree)
}

/// Adds a patch with what `edited` has beyond `pristine` and the series so far.
pub fn new(
    context: Context<'_>,
    name: &str,
    patches: &Path,
    pristine: &Fetched,
    edited: &Path,
    header: &Header<'_>,
) -> Result<PathBuf> {
    let stack = open_stack(patches, true)?;
    let (before, after) = (patched(&stack, &pristine.tree)?, Tree::new(edited));
    let mut names: BTreeSet<String> = before.changed().map(str::to_owned).collect();
    names.extend([source::list(&pristine.tree, context.reporter)?, source::list(edited, context.reporter)?].concat());
    let own = stack
        .directory
        .canonicalize()
        .ok()
        .and_then(|directory| files::relative(&directory, &edited.canonicalize().ok()?).ok());
    let mut diffs = Vec::new();
    for name in names.iter().filter(|name| own.as_ref().is_none_or(|own| text::below(name, own).is_none())) {
        if !edited.join(name).is_symlink() && !pristine.tree.join(name).is_symlink() {
            let versions = Versions { before: before.read(name)?, after: after.read(name)? };
            let is_binary =
                [&versions.before, &versions.after].into_iter().flatten().any(|content| content.bytes.contains(&0));
            ensure!(
                !is_binary || versions.before == versions.after,
                "{name} is a binary file, which a patch cannot change; restore or remove it"
            );
            diffs.extend(file_diff(name, &versions)?);
        }
    }
    ensure!(!diffs.is_empty(), "{} does not differ from the patched release; edit it first", edited.display());
    if let Some(first) = stack.patches.iter().find(|listed| {
        after.preview(&listed.patch).is_ok_and(|result| {
            result.is_ok_and(|files| {
                files.iter().all(|(name, content)| before.read(name).is_ok_and(|patched| patched == *content))
            })
        })
    }) {
        anyhow::bail!(
            "{} is not applied in {}, so the new patch would undo it; run `gpack patch apply` there first",
            first.patch.name,
            edited.display()
        );
    }
    let stem = name.trim_end_matches(".patch").replace(['-', '_'], " ");
    add(
        &stack,
        &Patch::of_diffs(&file_name(name), diffs).with_header(&fields(header, header.description.unwrap_or(&stem))),
    )
}

/// A commit as a patch, with its message and author as the header.
fn of_commit(repository: &Path, revision: &str, origin: Option<&str>) -> Result<Patch> {
    let opened = git2::Repository::discover(repository).with_context(|| {
        format!(
            "`{revision}` is not a file, and {} is not a git repository; name one with --repository",
            repository.display()
        )
    })?;
    let commit = opened
        .revparse_single(revision)
        .and_then(|found| found.peel_to_commit())
        .with_context(|| format!("`{revision}` is neither a file nor a commit of {}", repository.display()))?;
    ensure!(commit.parent_count() <= 1, "{revision} is a merge; import the commits that it merges");
    let parent = commit.parents().next().map(|parent| parent.tree()).transpose()?;
    let mut diff = opened.diff_tree_to_tree(parent.as_ref(), Some(&commit.tree()?), None)?;
    diff.find_similar(None)?;
    let mut body = Vec::new();
    for index in 0..diff.deltas().len() {
        body.extend(
            git2::Patch::from_diff(&diff, index)?
                .map(|mut patch| patch.to_buf())
                .transpose()?
                .iter()
                .flat_map(|text| text.to_vec()),
        );
    }
    let message = String::from_utf8_lossy(commit.message_bytes()).into_owned();
    let subject = message.lines().next().unwrap_or_default();
    let described: Vec<&str> = message
        .trim()
        .lines()
        .enumerate()
        .filter(|(index, line)| *index != 1 || !line.is_empty())
        .map(|(_, line)| if line.trim().is_empty() { "." } else { line })
        .collect();
    let origin = origin.map_or(format!("upstream, commit:{}", commit.id()), text::one_line);
    let header =
        format!("Description: {}\nAuthor: {}\nOrigin: {origin}\n---\n", described.join("\n "), commit.author());
    let words = subject.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), " ");
    let name = file_name(&words.split_whitespace().take(8).collect::<Vec<_>>().join("-"));
    Ok(Patch::parse(&name, &format!("commit {revision}"), &body, 1)?.with_header(&header))
}

/// What `patch import` takes in.
pub struct Import<'a> {
    /// A patch file, or a commit of `repository`.
    pub what: &'a str,
    pub repository: &'a Path,
    pub name: Option<&'a str>,
    pub strip: usize,
    pub prefix: &'a str,
    pub header: Header<'a>,
}

/// Adds a patch to a series. If a source is given, the patch has to apply to it.
pub fn import(order: &Import<'_>, patches: &Path, source: Option<&Fetched>) -> Result<PathBuf> {
    let stack = open_stack(patches, true)?;
    let path = Path::new(order.what);
    let mut patch = if path.is_file() {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let patch = Patch::parse(&file_name(&stem), order.what, &files::read_limited(path, SIZE_LIMIT)?, order.strip)?;
        let written = patch.header().trim().trim_end_matches("---").to_owned();
        let description = order.header.description.map(str::to_owned).or(Some(written).filter(|text| !text.is_empty()));
        let header = Header { origin: order.header.origin.or(Some("other")), ..order.header };
        match patch.subject() {
            Some(_) if order.header.description.is_none() => patch,
            _ => patch.with_header(&fields(&header, &description.unwrap_or_else(|| stem.replace(['-', '_'], " ")))),
        }
    } else {
        of_commit(order.repository, order.what, order.header.origin)?
    };
    patch = patch.under(&text::resolve_in_tree("", order.prefix));
    patch.name = order.name.map_or(patch.name.clone(), file_name);
    source.map_or(Ok(()), |source| patched(&stack, &source.tree)?.apply(&patch))?;
    add(&stack, &patch)
}
