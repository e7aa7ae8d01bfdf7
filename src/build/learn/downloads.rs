//! Finds what a build would download, and a way to do without it.

use std::sync::LazyLock;

use anyhow::Result;
use indexmap::IndexSet;
use regex::Regex;

use super::absent::SYSTEM;
use super::{Attempt, Learner, failure};
use crate::cmake::listing::Place;
use crate::cmake::trace::Call;
use crate::deps::Reached;
use crate::error::WorkFailed;
use crate::profile::Sought;
use crate::recipe::{Define, Recipe, edits};
use crate::text;

const TRY_SYSTEM: &str = "FETCHCONTENT_TRY_FIND_PACKAGE_MODE";
const TRY_SYSTEM_SINCE: &str = "3.24";
/// Where FetchContent says that a package is, when its search has found none.
const REDIRECTS: &str = "/pkgRedirects";
const HAS_IT: &str = "the distribution has what upstream would download";

/// What curl and git say without a network, and CMake without git.
const NO_NETWORK: [&str; 3] = ["resolve proxy", "resolve host", "could not find git for clone"];

/// The owner and the name, in the address of a repository or of its archive.
static REPOSITORY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^(?:\w+://[^/]+/|git@[^:]+:)([\w.-]+)/([\w.-]+)"));

struct Download<'a> {
    call: &'a Call,
    what: String,
    /// The name under which FetchContent may take the system's copy instead.
    package: Option<&'a str>,
}

/// The variable that makes FetchContent take a directory as it is.
fn local_source(name: &str) -> String {
    format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase())
}

fn package_directory<'a>(attempt: &'a Attempt, name: &str) -> Option<&'a String> {
    attempt.cache.get(&format!("{name}_DIR"))
}

fn remote(call: &Call) -> Option<&str> {
    let is_remote = |url: &&str| (url.contains("://") && !url.starts_with("file:")) || url.starts_with("git@");
    let is_disabled = call.arguments.iter().any(|word| word == "DOWNLOAD_COMMAND");
    ["URL", "GIT_REPOSITORY", "DOWNLOAD"]
        .iter()
        .filter_map(|keyword| call.after(keyword))
        .find(is_remote)
        .filter(|_| !is_disabled)
}

fn downloads<'a>(attempt: &'a Attempt, reached: &[Reached]) -> Vec<Download<'a>> {
    let (calls, has_failed) = (&attempt.calls, attempt.configured.is_err());
    let is_fetched = |name: &String| {
        let is_asked = |call: &Call| {
            ["fetchcontent_makeavailable", "fetchcontent_populate"].contains(&call.name.as_str())
                && call.arguments.iter().any(|word| word.eq_ignore_ascii_case(name))
        };
        let is_local = attempt.cache.get(&local_source(name)).is_some_and(|path| !path.is_empty());
        let is_installed = package_directory(attempt, name)
            .is_some_and(|path| !path.ends_with("NOTFOUND") && !path.ends_with(REDIRECTS))
            || reached.iter().any(|search| search.is_met && search.lookup.names.contains(name));
        calls.iter().any(is_asked) && !is_local && !is_installed
    };
    let is_last = |call: &Call| calls.last().is_some_and(|last| std::ptr::eq(last, call));
    let download = |call: &'a Call| {
        let (what, name) = (remote(call)?.to_owned(), call.arguments.first()?);
        match call.name.as_str() {
            "fetchcontent_declare" if is_fetched(name) => Some(Download { call, what, package: Some(name) }),
            "externalproject_add" if call.is_own => Some(Download { call, what, package: None }),
            // With `STATUS`, upstream decides for itself what a failure means, and would stop right after.
            "file" if has_failed && (call.after("STATUS").is_none() || is_last(call)) => {
                Some(Download { call, what, package: None })
            }
            _ => None,
        }
    };
    let mut found: Vec<Download<'a>> = calls.iter().filter_map(download).collect();
    if has_failed && NO_NETWORK.iter().any(|sign| attempt.output.contains(sign)) {
        let last = calls.iter().rfind(|call| call.is_own && call.name == "execute_process");
        found.extend(last.map(|call| Download { call, what: "something".to_owned(), package: None }));
    }
    found
}

/// What the distribution's CMake package may be called for a download of that name and address.
pub fn likely_packages(name: &str, url: &str) -> IndexSet<String> {
    let in_address = REPOSITORY.captures(url).map(|found| {
        let [owner, repository] = found.extract().1;
        let repository = repository.trim_end_matches(".git");
        [format!("{owner}_{repository}"), repository.to_owned()]
    });
    in_address.into_iter().flatten().chain([name.to_owned()]).flat_map(|name| [name.replace('-', ""), name]).collect()
}

pub fn refusal(place: &Place, what: &str) -> anyhow::Error {
    WorkFailed(format!(
        "{place} downloads {what}, and builders have no network; gpack sees no switch for it.\n\
         Set one with -D (`gpack options` lists them), or take the download out with a patch"
    ))
    .into()
}

impl Learner<'_> {
    /// Takes a CMake package of another name for a download, or else files, if upstream links no target that they lack.
    fn take_other(&mut self, recipe: &mut Recipe, attempt: &Attempt, declaration: &Call, url: &str) -> Result<bool> {
        let (name, statements) = (&declaration.arguments[0], &self.upstream.listing.statements);
        let links = statements.iter().filter(|statement| statement.command.name.ends_with("link_libraries"));
        let linked = links.flat_map(|statement| statement.command.arguments.iter().skip(1));
        // CMake stops at a missing target with a namespace, but hands any other name to the linker.
        let is_lacking = |word: &&String| {
            text::letters(word).contains(&text::letters(name)) && !(word.contains("::") && attempt.configured.is_ok())
        };
        let lacking: Vec<&String> = linked.filter(is_lacking).collect();
        let suffice = |is_library: bool| lacking.iter().all(|word| is_library && **word == name.to_lowercase());
        Ok(self.take_package(recipe, declaration, url)? || self.take_files(recipe, name, suffice)?)
    }

    /// Has FetchContent find the distribution's package under another name than the download's.
    fn take_package(&mut self, recipe: &mut Recipe, declaration: &Call, url: &str) -> Result<bool> {
        let name = &declaration.arguments[0];
        if !recipe.target.has_cmake(TRY_SYSTEM_SINCE) || !self.tried.insert(format!("a package for {name}")) {
            return Ok(false);
        }
        if let Some(named) = declaration.after("NAMES") {
            return self.supplier.supply(recipe, &Reached::unmet(Sought::Package, named));
        }
        if self.upstream.listing.at(declaration.place()).and_then(edits::plain_download) != Some(name) {
            return Ok(false);
        }
        for likely in likely_packages(name, url) {
            if let Some(package) = self.supplier.cmake_package(&likely)?
                && self.supplier.provide(recipe, &Reached::unmet(Sought::Package, &package).lookup)?
            {
                recipe.profile.edit.downloads.insert(name.clone(), package);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Lets the distribution's library or headers stand for a download. `suffice` is told whether there is a library.
    fn take_files(&mut self, recipe: &mut Recipe, name: &str, suffice: impl Fn(bool) -> bool) -> Result<bool> {
        let mut changed = recipe.clone();
        let is_taken = self.system_copy(&mut changed, name)?.is_some_and(|command| suffice(command.is_empty()));
        if is_taken {
            changed.guess(Define::text(&local_source(name), SYSTEM), HAS_IT);
            *recipe = changed;
        }
        Ok(is_taken)
    }

    /// Meets one of the last searches above a download, which may be what upstream falls back from.
    fn try_earlier_search(&mut self, recipe: &mut Recipe, reached: &[Reached], download: &Place) -> Result<bool> {
        let is_above = |place: &Place| place.file == download.file && place.line < download.line;
        let earlier = reached.iter().rev().filter(|search| !search.is_met && is_above(&search.lookup.place));
        for search in earlier.take(failure::SUSPECTS) {
            let before = recipe.clone();
            let is_untried = self.tried.insert(format!("{} {download}", search.lookup.names[0]));
            if is_untried && !self.supplier.is_toolchain(&search.lookup)? && self.supplier.supply(recipe, search)? {
                self.before_search = Some((before, download.clone()));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether the recipe has changed, and fails if a download cannot be avoided.
    pub(super) fn avoid_downloads(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        reached: &[Reached],
    ) -> Result<bool> {
        let Some(Download { call, what, package }) = downloads(attempt, reached).into_iter().next() else {
            return Ok(false);
        };
        if let Some((before, _)) = self.before_search.take().filter(|(_, place)| place == call.place()) {
            *recipe = before;
        }
        let guards = self.upstream.listing.guards_of(&call.places);
        // Upstream may download only what it has not found.
        let searches = reached.iter().flat_map(Reached::with_unmet_parts);
        for search in
            searches.filter(|search| !search.is_met && failure::names(&guards.join(" "), &search.lookup, false))
        {
            if self.supplier.supply(recipe, search)? {
                return Ok(true);
            }
        }
        if let Some(search) = package
            .filter(|_| recipe.target.has_cmake(TRY_SYSTEM_SINCE))
            .map(|name| Reached::unmet(Sought::Package, name))
            && self.supplier.supply(recipe, &search)?
        {
            recipe.guess(Define::text(TRY_SYSTEM, "ALWAYS"), HAS_IT);
            return Ok(true);
        }
        // The distribution has the project, though `find_package` does not know it by that name.
        let is_misnamed = |name: &str| package_directory(attempt, name).is_some_and(|path| path.ends_with(REDIRECTS));
        if package.is_some_and(is_misnamed) && self.take_other(recipe, attempt, call, &what)? {
            return Ok(true);
        }
        if recipe.avoid(&guards, self.upstream.declared, &format!("{} would download {what}", call.place())) {
            return Ok(true);
        }
        if self.point_at_system(recipe, &guards.join(" "), None)? {
            return Ok(true);
        }
        if self.try_earlier_search(recipe, reached, call.place())? {
            return Ok(true);
        }
        // What is only populated has to make no targets.
        let is_populated = |name: &str| {
            attempt.calls.iter().any(|call| {
                call.name == "fetchcontent_populate"
                    && call.is_own
                    && call.arguments.first().is_some_and(|first| first.eq_ignore_ascii_case(name))
            })
        };
        let is_avoided = match package {
            Some(name) if is_populated(name) => {
                self.take_files(recipe, name, |_| true)? || recipe.do_without_tests(&call.places)
            }
            Some(_) => recipe.do_without_tests(&call.places) || self.take_other(recipe, attempt, call, &what)?,
            None => recipe.do_without_tests(&call.places),
        };
        if is_avoided {
            return Ok(true);
        }
        Err(refusal(call.place(), &what))
    }
}
