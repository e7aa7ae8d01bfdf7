//! What upstream's own files say that the project is.

mod description;
mod readme;
mod shorten;
pub mod summary;

use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::Upstream;
use super::guess::project_argument;
use crate::cmake::listing::dispensable;
use crate::files::MIB;
use crate::profile::Profile;
use crate::report::Reporter;
use crate::text::{self, pattern};

/// How far into a README a paragraph may stand, and still introduce the project.
const LEADING_PARAGRAPHS: usize = 6;

/// What a template has left in a field that nobody has filled in.
static UNFILLED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[@$]|^$|placeholder|\b(deb|rpm) package"));
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^[^.]{0,40}? ((is|provides|implements) (an?|the|simple|small|tiny|fast|lightweight)|stands for) ")
});
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{L}\S*( \S+){4,}[\w)+]\.( |$)"));
/// Forks, ports and originals often share a name.
static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)\b(fork(s|ed)?|supersedes|successor|based on|inspired by|(port|rewrite|version) of|original(ly)?)\b",
    )
});
static REPOSITORY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w.-]+/(?<name>[\w.-]*\w)"));
/// What a README links to only in its own repository.
static OWN_PAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^/(actions|workflows|(issues|discussions|releases)(/new|/latest|/?[^/\w]|/?$))"));

pub struct About {
    pub summary: String,
    pub description: String,
    pub homepage: Option<String>,
}

/// What upstream says about itself in a variable of CPack's, or a field of pkg-config's.
fn told_to_tools(upstream: &Upstream<'_>, variable: &str, field: &str) -> Option<String> {
    let inner = upstream.listing.inner_projects();
    // A deeper file may be that of a bundled project.
    let is_own = |file: &str| {
        let is_inner = inner.iter().any(|directory| !directory.is_empty() && text::below(file, directory).is_some());
        file.matches('/').count() < 2 && dispensable(file).is_none() && !is_inner
    };
    let sets = upstream.listing.commands("set").filter(|set| is_own(&set.file));
    let to_cpack = sets.filter_map(|set| match &set.command.arguments[..] {
        [name, told, ..] if name == variable => Some(text::one_line(told)),
        _ => None,
    });
    // Each of several modules describes a part.
    let only_template = Some(&upstream.listing.templates[..]).filter(|all| all.len() == 1).unwrap_or_default();
    let to_pkg_config = only_template.iter().filter(|name| is_own(name)).filter_map(|name| {
        let template = text::read(&upstream.tree.join(name), MIB).ok()?;
        template.lines().find_map(|line| line.strip_prefix(field)).map(text::one_line)
    });
    to_cpack.chain(to_pkg_config).find(|told| !UNFILLED.is_match(told))
}

/// The likeliest link to a repository of the project's name. A checkout's remote may be private, or a fork.
fn own_repository(readme: &str, name: &str) -> Option<String> {
    let links = readme.lines().flat_map(|line| REPOSITORY.captures_iter(line).map(move |link| (line, link)));
    let ranked = links.filter_map(|(line, link)| {
        let (before, after) = (&line[..link.get_match().start()], &line[link.get_match().end()..]);
        let (linked, own) = (text::letters(link["name"].trim_suffix(".git")), text::letters(name));
        // The repository of a project `foo` may be `foo.cpp`, and `foo` that of the original.
        let is_namesake = linked == own || linked.strip_suffix("cpp") == Some(&own);
        let is_certain = before.contains("git clone") || OWN_PAGE.is_match(after);
        let is_likely = is_certain || (linked == own && !RELATIVE.is_match(line));
        (is_namesake && is_likely).then(|| (!is_certain, link[0].trim_suffix(".git").to_owned()))
    });
    ranked.min_by_key(|(is_doubtful, _)| *is_doubtful).map(|(_, url)| url)
}

pub fn read(profile: &Profile, upstream: &Upstream<'_>, reporter: &dyn Reporter) -> Result<About> {
    let name = upstream.name;
    let readme = readme::read(upstream.tree);
    let written = readme::paragraphs(&readme);
    let paragraphs: Vec<String> = written.iter().filter_map(|paragraph| description::of(paragraph)).collect();
    let leading = || paragraphs.iter().take(LEADING_PARAGRAPHS);
    let defines_it = |paragraph: &&String| {
        DEFINITION.find(paragraph).is_some_and(|start| text::letters(start.as_str()).contains(&text::letters(name)))
    };
    let (definition, first_long) = (leading().find(defines_it), leading().find(|text| text.split(' ').count() > 4));
    let prose =
        first_long.filter(|text| text.ends_with(|c: char| c.is_alphabetic() || c == '+') || SENTENCE.is_match(text));
    let stated = project_argument(upstream.listing, Some("DESCRIPTION"));
    let (told, title) =
        (told_to_tools(upstream, "CPACK_PACKAGE_DESCRIPTION_SUMMARY", "Description:"), readme::title(&readme));

    let plainest = written.iter().any(|text| text.contains(' ')).then(|| format!("Software of the {name} project"));
    let any = paragraphs.iter().find(|text| text.contains(' ')).or(plainest.as_ref());
    let short = [stated.as_ref(), profile.summary.as_ref(), told.as_ref(), title.as_ref()];
    let description = [profile.description.as_ref(), definition, prose].into_iter().chain(short).flatten().next();
    if description.is_none() && any.is_some() {
        reporter
            .note("the README has no sentence on what the project is; give `summary` and `description` in a profile");
    }
    let description = description.or(first_long).or(any).cloned().with_context(|| {
        format!("{name} says what it is neither in a README, nor in `project(DESCRIPTION)`, nor to CPack or pkg-config; give `summary` and `description` in a profile")
    })?;
    let texts = match &profile.description {
        Some(given) => vec![stated.as_ref().unwrap_or(given)],
        None => [stated.as_ref(), definition, told.as_ref(), title.as_ref(), Some(&description)]
            .into_iter()
            .flatten()
            .collect(),
    };
    let summary = profile.summary.as_deref().map_or_else(|| summary::of(texts.into_iter(), name), text::one_line);
    let homepage = profile
        .homepage
        .clone()
        .or_else(|| project_argument(upstream.listing, Some("HOMEPAGE_URL")))
        .or(upstream.homepage.map(str::to_owned))
        .or_else(|| own_repository(&readme, name))
        .or_else(|| {
            told_to_tools(upstream, "CPACK_PACKAGE_HOMEPAGE_URL", "URL:").filter(|url| url.starts_with("http"))
        });
    Ok(About { summary, description, homepage: homepage.map(|url| text::one_line(&url).replace(' ', "%20")) })
}
