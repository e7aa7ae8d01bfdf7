//! Reads the commands of CPM.cmake, which downloads a project's dependencies and often itself, and takes it out.

use std::sync::LazyLock;

use regex::Regex;

use super::rewrite;
use crate::cmake::listing::Statement;
use crate::text::{self, pattern};

/// CPM's own file, or the script that downloads that.
static ITSELF: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(^|/)(get_)?cpm(_[\d${][^/]*)?(\.cmake)?$|^\$\{CPM_DOWNLOAD_LOCATION\}$"));
/// `gh:owner/name@version#tag`, or the same with a whole address.
static SHORT_FORM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(?<host>gh|gl|bb):)?(?<path>[^@#]+/(?<name>[^/@#]+?))(?:\.git)?(?:[@#].*)?$"));

pub struct Package {
    pub name: String,
    pub address: String,
}

pub fn is_itself(path: &str) -> bool {
    ITSELF.is_match(path)
}

fn address(host: &str, path: &str) -> String {
    match host {
        "gh" | "GITHUB_REPOSITORY" => format!("https://github.com/{path}"),
        "gl" | "GITLAB_REPOSITORY" => format!("https://gitlab.com/{path}"),
        "bb" | "BITBUCKET_REPOSITORY" => format!("https://bitbucket.org/{path}"),
        _ => path.to_owned(),
    }
}

/// What a command has CPM add to the build.
pub fn package(statement: &Statement) -> Option<Package> {
    let (command, words) = (statement.command.name.as_str(), &statement.command.arguments);
    if !["cpmaddpackage", "cpmfindpackage", "cpmgetpackage"].contains(&command) || is_itself(&statement.file) {
        return None;
    }
    if let Some(found) = SHORT_FORM.captures(text::after(words, "URI").or(words.first().map(String::as_str))?) {
        let address = address(found.name("host").map_or("", |host| host.as_str()), &found["path"]);
        return Some(Package { name: text::after(words, "NAME").unwrap_or(&found["name"]).to_owned(), address });
    }
    let place = words.array_windows().find(|[keyword, _]| keyword.ends_with("_REPOSITORY") || keyword == "URL");
    let address = place.map(|[keyword, path]| address(keyword, path));
    let name = text::after(words, "NAME").or(address.as_deref().map(|url| text::base_name(url).trim_suffix(".git")));
    let name = name.or(words.first().map(String::as_str))?.to_owned();
    Some(Package { address: address.unwrap_or_else(|| name.clone()), name })
}

/// The text of a command in a build that does not load CPM. Its packages are `edit`'s to replace.
pub fn without(statement: &Statement, written: &str) -> String {
    let names_it = statement.command.arguments.iter().take(2).any(|word| is_itself(word));
    match statement.command.name.as_str() {
        _ if is_itself(&statement.file) => written.to_owned(),
        // CPM loads this module, and upstream may count on that.
        "include" if names_it => rewrite::commented_out(written, "include(FetchContent)"),
        "file" if names_it && statement.command.arguments[0] == "DOWNLOAD" => rewrite::commented_out(written, ""),
        "cpmdeclarepackage" | "cpmusepackagelock" => rewrite::commented_out(written, ""),
        _ => written.to_owned(),
    }
}
