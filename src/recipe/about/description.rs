//! Makes a README's paragraph fit for a package, whose reader has no repository, page or list in front of them.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::pattern;

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!] +\p{Lu}"));
/// A sentence that sends the reader elsewhere, or is about the release, its terms or its author.
static HOUSEKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(Check\ out|Click|Note|Please|Read|See|Visit|For\ (changes|details|further|more)|This\ is\ (release|version))\b
        | (^|\ )I('m|\ am|\ have)\  | \b(licensed|released|distributed)\ under\b | \b([Pp]re-?built\ binaries|releases?\ page|first\ step)\b
        | ^Welcome\ .*!$ | \b([Dd]oc(s|umentation)|[Mm]anual|[Ww]eb\ ?site)\ (is|are|can\ be\ found)\ (at|available|hosted|on)\b
        | \ (above|below|here|in\ this\ (PR|issue))\.$",
    )
});
/// What only a repository says of itself, each with what a package says instead.
static REWORDINGS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"\b([Tt]his) (git |GitHub )?repo(sitory)?\b", "$1 project"),
        (
            r"^This project (contains|holds|hosts|houses|includes) ((the )?(source code|sources?|code)( and [\w ]{1,20}?)? (for|of) )?",
            "This project provides ",
        ),
        (r" \(see [^)]*\)", ""),
        (r" \.( |$)|(\w)\.\.$", "$2.$1"),
        (r"^a(n? )", "A$1"),
    ]
    .map(|(old, new)| (pattern(old), new))
});

fn sentences(paragraph: &str) -> Vec<&str> {
    let ends = SENTENCE_END.find_iter(paragraph).map(|end| end.start() + 1);
    let bounds: Vec<usize> = [0].into_iter().chain(ends).chain([paragraph.len()]).collect();
    bounds.array_windows().map(|[start, end]| paragraph[*start..*end].trim()).collect()
}

/// The paragraph's sentences that describe the project, if it has any.
pub fn of(paragraph: &str) -> Option<String> {
    let reworded =
        REWORDINGS.iter().fold(paragraph.to_owned(), |text, (old, new)| old.replace_all(&text, *new).into_owned());
    let mut sentences = sentences(&reworded);
    // It leads into a list, which is left out.
    let is_announcement = |last: &&str| last.ends_with(':') || (!last.contains('.') && last.split(' ').count() < 5);
    if sentences.len() > 1 {
        sentences.pop_if(|last| is_announcement(last));
    }
    sentences.retain(|sentence| !HOUSEKEEPING.is_match(sentence));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
