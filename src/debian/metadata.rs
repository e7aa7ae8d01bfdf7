//! `debian/changelog`, `debian/watch` and `debian/upstream/metadata`.

use chrono::{DateTime, TimeDelta, Utc};

use super::version;
use crate::emit::Input;
use crate::recipe::Recipe;
use crate::text;

pub fn changelog_entry(
    source: &str,
    version: &str,
    suite: &str,
    change: &str,
    maintainer: &str,
    date: DateTime<Utc>,
) -> String {
    let date = date.format("%a, %d %b %Y %H:%M:%S +0000");
    format!("{source} ({version}) {suite}; urgency=medium\n\n  * {change}\n\n -- {maintainer}  {date}\n")
}

pub fn entry(recipe: &Recipe, change: &str, maintainer: &str, date: DateTime<Utc>) -> String {
    changelog_entry(&recipe.source_name(), &version(recipe), &recipe.target.release_name, change, maintainer, date)
}

pub fn changelog(input: &Input<'_>) -> String {
    let (recipe, history) = (&input.plan.recipe, input.changelog);
    let maintainer = input.maintainer.to_string();
    let Some(latest) = history.split(['(', ')']).nth(1).and_then(|latest| latest.parse::<debversion::Version>().ok())
    else {
        let closes = recipe.profile.closes.filter(|_| !recipe.target.is_foreign());
        let closes = closes.map(|bug| format!(" (Closes: #{bug})")).unwrap_or_default();
        return entry(recipe, &format!("Initial release.{closes}"), &maintainer, input.date()) + history;
    };
    let is_same_release = latest.upstream_version == recipe.release.tarball_version();
    let is_same_suite = history
        .split([' ', ';'])
        .nth(2)
        .is_some_and(|suite| [&recipe.target.release_name, "UNRELEASED"].contains(&suite));
    // The maintainer may have gone on to a later revision by hand.
    if is_same_release && is_same_suite && version(recipe).parse().is_ok_and(|new: debversion::Version| new <= latest) {
        return history.to_owned();
    }
    let signed = history
        .lines()
        .find_map(|line| DateTime::parse_from_rfc2822(line.strip_prefix(" -- ")?.rsplit_once(">  ")?.1).ok());
    let date = signed.map_or(input.date(), |signed| input.date().max(signed.to_utc() + TimeDelta::seconds(1)));
    let change = if is_same_release {
        format!("Rebuild for {}.", recipe.target.release_name)
    } else {
        "New upstream release.".to_owned()
    };
    format!("{}\n{history}", entry(recipe, &change, &maintainer, date))
}

fn public_repository(recipe: &Recipe) -> Option<String> {
    recipe
        .profile
        .upstream
        .git
        .as_deref()
        .filter(|url| url.starts_with("https://"))
        .map(|url| text::one_line(url).replace(' ', "%20"))
}

pub fn watch(recipe: &Recipe) -> String {
    let Some(url) = public_repository(recipe) else { return String::new() };
    let mut options = vec!["mode=git".to_owned(), "gitmodules=all".to_owned(), "pgpmode=none".to_owned()];
    let mut tag = r"v?(\d+(?:\.\d+)+)".to_owned();
    if let Some(prefix) = recipe.profile.upstream.build_tag_prefix.as_deref().map(regex::escape) {
        options.push(format!("uversionmangle=s/^{prefix}/0.0./"));
        tag = format!(r"v?({prefix}\d+|\d+(?:\.\d+)+)");
    }
    if !recipe.release.excluded.is_empty() {
        options.extend(["dversionmangle=auto".to_owned(), "repacksuffix=+ds".to_owned()]);
    }
    format!("version=4\nopts=\"{}\" \\\n  {url} \\\n  refs/tags/{tag}\n", options.join(", "))
}

pub fn upstream(recipe: &Recipe) -> String {
    let Some(url) = public_repository(recipe) else { return String::new() };
    let mut fields = std::collections::BTreeMap::from([("Repository", url.clone())]);
    if url.starts_with("https://github.com/") {
        let page = url.trim_end_matches(".git");
        fields.extend([
            ("Bug-Database", format!("{page}/issues")),
            ("Bug-Submit", format!("{page}/issues/new")),
            ("Repository-Browse", page.to_owned()),
        ]);
    }
    format!("---\n{}", serde_yaml::to_string(&fields).unwrap_or_default())
}
