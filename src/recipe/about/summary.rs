//! Makes a package's one-line summary from what upstream says of itself.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::shorten;
use crate::text::{self, pattern};

static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^(.{1,60}?\ (is\ providing|aims\ to\ (be|provide)|is|are|offers|provides|represents|contains|includes|houses|hosts|implements|stands\ for\ [^,]+,)\ |welcome\ to\ |we\ (present|provide)\ |\S+\ [—–]\ )?
        ((an?|the)\ )?((repository|readme\ file|source\ code|sources?|code)(\ and\ [\w\ ]{1,20}?)?\ (for|of)\ (the\ )?)?",
    )
});
/// A text that first sets the scene, and then comes to the project.
static AFTER_BACKGROUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:when|while|if|as|many|most) .*?[.;] (this (?:library|project|tool) .*)"));
/// A sentence on what the project does, where a summary says what it is.
static DEED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:Th(?:is|e)\ (?<kind>application|library|package|plugin|program|tool|utility)|Th(?:is|e)\ (?:\S+\ file|project)|\S+(?:\ [A-Zs]\S+)?)\ 
        (?:(?<verb>(?:allow|benchmark|check|compute|convert|enable|generate|help|let|measure|perform|run|show|solve|test)s)
        |(?:is|was)\ (?<participle>built|created|designed|intended|meant))\ ",
    )
});
/// What is left of a title such as "BVH Construction and Traversal" without the name.
static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Z][a-z]+(ion|ing) and "));

/// What a text's first sentence says that the project is.
fn gist(told: &str, name: &str) -> String {
    let told = AFTER_BACKGROUND.captures(told).map_or(told, |found| found.extract::<1>().1[0]);
    let spells_name = |sentence: &str| {
        sentence.eq_ignore_ascii_case(name) || (sentence.contains(" stands for ") && !sentence.contains(','))
    };
    let sentence = told.split(". ").find(|sentence| !spells_name(sentence)).unwrap_or(told);
    let sentence = DEED.replace(sentence, |found: &Captures<'_>| {
        let part = |name: &str| found.name(name).map(|part| part.as_str());
        let deed = part("participle").map_or_else(|| format!("that {}", &found["verb"]), str::to_owned);
        format!("{} {deed} ", part("kind").unwrap_or("software"))
    });
    let first = INTRODUCTION.replace(&sentence, "");
    // Neither distribution lets a summary start with the package's name.
    let is_label = |word: &str| word.ends_with(':') && text::letters(word).contains(&text::letters(name));
    let gist = match first.split_once(' ') {
        Some((word, rest)) if is_label(word) || word.trim_suffix(',').eq_ignore_ascii_case(name) => {
            INTRODUCTION.replace(rest.trim_start_matches(|c: char| !c.is_alphanumeric()), "")
        }
        _ => first.clone(),
    };
    let gist = gist.trim_end_matches(['.', ',', ':']);
    // A title may explain the name in brackets, and a mission starts with a verb.
    let gist = gist.strip_suffix(')').filter(|inside| !inside.contains('(')).unwrap_or(gist);
    gist.trim_prefix("to ").to_owned()
}

/// From the first text that says enough and fits whole, or else from the first that does not fit.
pub fn of<'a>(texts: impl Iterator<Item = &'a String>, name: &str) -> String {
    let gists = texts.map(|told| shorten::tightened(gist(told, name)));
    let rank = |gist: &String| {
        let is_only_name = !gist.contains(' ') || text::letters(gist) == text::letters(name);
        (is_only_name, gist.split(' ').count() < 3 || FRAGMENT.is_match(gist), !shorten::fits(gist))
    };
    gists.min_by_key(rank).map(shorten::cut).unwrap_or_default()
}
