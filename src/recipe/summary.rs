//! Makes a package's one-line summary from what upstream says of itself.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::{self, pattern};

/// Leaves room for a package's role.
const WIDTH: usize = 56;
const LEAST: usize = 16;
const CLAUSE_STARTS: [&str; 5] = [", ", " that ", " which ", " - ", "; "];
const PHRASE_STARTS: [&str; 14] = [
    " across ",
    " between ",
    " over ",
    " for ",
    " with ",
    " on ",
    " in ",
    " using ",
    " from ",
    " by ",
    " to ",
    " and ",
    " of ",
    " via ",
];
/// A summary that is cut short does not end in these.
const LEADING_ON: [&str; 30] = [
    "a", "across", "between", "an", "and", "as", "at", "based", "be", "built", "by", "can", "designed", "for", "from",
    "in", "into", "its", "made", "needed", "used", "of", "on", "or", "that", "the", "to", "with", "written", "your",
];

static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^(.{1,60}?\ (is\ providing|is|are|offers|provides|represents|contains|includes|houses|hosts|implements|stands\ for\ [^,]+,)\ |welcome\ to\ )?
        ((an?|the)\ )?((repository|readme\ file|source\ code|sources?|code)(\ and\ [\w\ ]{1,20}?)?\ (for|of)\ (the\ )?)?",
    )
});
/// Praise and other adjectives at the start, and asides.
static NEEDLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^(((very|extremely|highly)\ )?(fast|reliable|thread[\ -]safe|simple|small|tiny|modern|powerful|efficient|flexible|free|light-?weight
        |easy[\ -]to[\ -]use|open[\ -]source|high[\ -]performance|cross[\ -]platform|performant
        |header[\ -]only|multi-?threaded|c\+\+\d*|(set|collection|suite)\ of),?\ (and\ )?)+ | \ \([^)]*\)",
    )
});

/// Roundabout ways from what a project is to what it does, each with a shorter one.
static DETOURS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r"^\w+ (to|that|which) (provide|implement|offer)s? (an? |the )?", ""),
        (r" (that|which) (allow|enable|help)s (\w+ ){1,2}?to ", " to "),
        (r" (to|that|which) (allow|enable|support)s? (the|an?) ", " for "),
    ]
    .map(|(detour, shorter)| (pattern(detour), shorter))
});

/// A text that first sets the scene, and then comes to the project.
static AFTER_BACKGROUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:when|while|if|as|many|most) .*?[.;] (this (?:library|project|tool) .*)"));
/// A sentence on what the project does, where a summary says what it is.
static DEED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:Th(?:is|e)\ (?<kind>application|library|package|plugin|program|tool|utility)|\S+(?:\ [A-Zs]\S+)?)\ 
        (?:(?<verb>(?:allow|benchmark|check|compute|convert|enable|generate|help|let|measure|perform|run|show|solve|test)s)
        |is\ (?<participle>built|designed|intended|meant))\ ",
    )
});
/// An end that waits for a noun or an object, as "the easy" does before "and efficient use".
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| pattern(r" (the|an?|\w+ly) \w+$"));
static ADVERB: LazyLock<Regex> = LazyLock::new(|| pattern(r"(al|e|nt|ous)ly$"));
static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(, \S+?)+,? (and|or) |^, (and|or) "));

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
    let gist = match first.split_once(' ') {
        Some((word, rest)) if word.trim_end_matches([':', ',']).eq_ignore_ascii_case(name) => {
            INTRODUCTION.replace(rest.trim_start_matches(|c: char| !c.is_alphanumeric()), "")
        }
        _ => first.clone(),
    };
    let gist = gist.trim_end_matches(['.', ',', ':']);
    // A title may explain the name in brackets, and a mission starts with a verb.
    let gist = gist.strip_suffix(')').filter(|inside| !inside.contains('(')).unwrap_or(gist);
    gist.trim_prefix("to ").to_owned()
}

fn ends_before<'a>(starts: &'a [&str], gist: &'a str) -> impl Iterator<Item = usize> {
    let ends = starts.iter().flat_map(|start| gist.match_indices(start)).map(|(at, _)| at);
    ends.filter(|at| (LEAST..=WIDTH).contains(at))
}

/// The gist, without its praise, asides and detours or its further clauses if it is too long with them.
fn tightened(gist: String) -> String {
    let ways = [(&*NEEDLESS, "")].into_iter().chain(DETOURS.iter().map(|(detour, shorter)| (detour, *shorter)));
    let gist = ways.fold(gist, |gist, (long, short)| match gist.len() > WIDTH {
        true => long.replace_all(&gist, short).into_owned(),
        false => gist,
    });
    // A comma between two adjectives, or in a list, starts no clause.
    let is_clause = |at: &usize| gist.len() > WIDTH && gist[..*at].contains(' ') && !LIST.is_match(&gist[*at..]);
    gist[..ends_before(&CLAUSE_STARTS, &gist).filter(is_clause).min().unwrap_or(gist.len())].to_owned()
}

fn cut(gist: &str) -> String {
    let is_whole = |at: &usize| match gist.split_at(*at) {
        (head, rest) if rest.starts_with(" and ") => !UNFINISHED.is_match(head),
        // "Reference implementation" says nothing without what follows.
        (head, rest) if rest.starts_with(" of ") => {
            !head.ends_with("set") && PHRASE_STARTS.iter().any(|start| head.contains(start))
        }
        _ => true,
    };
    let phrases = &gist[..ends_before(&PHRASE_STARTS, gist).filter(is_whole).max().unwrap_or(gist.len())];
    let line = text::wrap_paragraphs(phrases, WIDTH).into_iter().next().unwrap_or_default();
    let mut words: Vec<&str> = line.trim_end_matches([',', ':']).split(' ').collect();
    while words.len() > 1 && words.last().is_some_and(|word| LEADING_ON.contains(word) || ADVERB.is_match(word)) {
        words.pop();
    }
    words.join(" ")
}

/// From the first text that says more than the name and fits whole, or else from the first that does not fit.
pub fn of<'a>(texts: impl Iterator<Item = &'a String>, name: &str) -> String {
    let mut gists: Vec<String> = texts.map(|told| tightened(gist(told, name))).collect();
    gists.sort_by_key(|gist| (!gist.contains(' ') || text::letters(gist) == text::letters(name), gist.len() > WIDTH));
    gists.first().map(|gist| if gist.len() > WIDTH { cut(gist) } else { gist.clone() }).unwrap_or_default()
}
