//! Brings a noun phrase down to a summary's width, by leaving out what says least.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{self, pattern};

/// Leaves room for a package's role.
const WIDTH: usize = 58;
/// A shorter start, such as "library for CUDA", says too little to stand for the whole.
const LEAST: usize = 22;

/// Adjectives that most projects could claim.
const PRAISE: &str = r"((very|extremely|highly)\ )?(reliable|thread[\ -]safe|modern|powerful|efficient|flexible|light-?weight
    |easy([\ -]to[\ -]use)?|open[\ -]source|high[\ -](performance|throughput)|cross[\ -]platform|performant|performance[\ -]portable
    |(header|library)[\ -]only|single-header|(multi-?|single-)threaded|purpose-built|dependency-free|a?synchronous|various|multiple)";
/// The word before an adjective that can go without harm to the grammar.
const BEFORE_ADJECTIVE: &str = r"(?<before>\ (across|for|in|of|on|over|the|to|with|batch|\w+ing)\ )";

/// What can be left out or said more briefly, the least missed first.
static SAVINGS: LazyLock<[(Regex, &str); 8]> = LazyLock::new(|| {
    [
        (r"\ \([^)]*\) | ^\([^)]*\)\ ".to_owned(), ""),
        (
            format!(r"(?i)^(({PRAISE}|((very|extremely)\ )?(fast|simple|small|tiny)|free|c\+\+\d*|(set|collection|suite)\ of),?\ (and\ )?)+"),
            "",
        ),
        (r"^\w+\ (to|that|which)\ (provide|implement|offer)s?\ (an?\ |the\ )?".to_owned(), ""),
        (r"\ (that|which)\ ((allow|enable|help)s\ (\w+\ ){1,2}?to|(help|let)s\ you(\ \w+ly)?)\ ".to_owned(), " to "),
        (r"\ (to|that|which)\ (allow|enable|support)s?\ (the|an?)\ ".to_owned(), " for "),
        (r"\ to\ (aid|assist|help)\ (in|with)\ (the\ \w+(\ and\ \w+)?\ of\ )?".to_owned(), " for "),
        (format!(r"{BEFORE_ADJECTIVE}({PRAISE},?\ (and\ )?)+"), "$before"),
        (r"\ for\ (creating|doing|performing|representing)\ ".to_owned(), " for "),
    ]
    .map(|(long, short)| (pattern(&format!("(?x){long}")), short))
});
/// What is only left out if that saves a whole phrase.
static LAST_SAVINGS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
    [
        (format!(r"{BEFORE_ADJECTIVE}[a-z]{{4,}}(ional|istent|eous)\ (?<noun>\S+\ \S+)"), "$before$noun"),
        (r"^library\ for\ (the\ )?(?<deed>\S+ion\ )".to_owned(), "$deed"),
    ]
    .map(|(long, short)| (pattern(&format!("(?x){long}")), short))
});

static CLAUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,:;] | (that|which|in such a way|in order to|so that|-) "));
/// A comma in a list starts no clause.
static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(, \S+?( ([A-Z]\S*?|\w+ing))?)+,? (and|or) |^, (and|or) "));
static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r" (across|at|between|by|for|from|in|of|on|over|to|using|via|with|within|developed|written) ")
});
static CONJUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r",? and "));
/// An end that waits for a noun or an object, as "the easy" does before "and efficient use".
static UNFINISHED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" ((the|an?|\w+ly) \w+|for \w+ing|between( \S+){1,3})$"));
static LEADING_ON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)([,:]|\ (a|across|between|an|and|as|at|based|be|built|by|can|designed|for|from|in|into|its|made|needed|used|of|on|or
        |that|the|to|with|written|your|\w+(al|e|nt|ous)ly))+$",
    )
});
static OPEN_LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r", (?<last>\S+( \S+)?)$"));

pub fn fits(gist: &str) -> bool {
    gist.len() <= WIDTH
}

fn saved(gist: String, savings: &[(Regex, &str)]) -> String {
    let save = |gist: String, (long, short): &(Regex, &str)| match fits(&gist) {
        true => gist,
        false => long.replace_all(&gist, *short).into_owned(),
    };
    savings.iter().fold(gist, save)
}

/// The gist, without its asides, praise and detours or its further clauses if it is too long with them.
pub fn tightened(gist: String) -> String {
    let mut gist = saved(gist, &*SAVINGS);
    let mut ends = CLAUSE.find_iter(&gist).map(|start| start.start());
    let end = ends.find(|at| !fits(&gist) && *at >= LEAST && gist[..*at].contains(' ') && !LIST.is_match(&gist[*at..]));
    gist.truncate(end.unwrap_or(gist.len()));
    gist
}

/// The longest start that fits and ends with a whole phrase, or else with a whole word.
pub fn cut(gist: String) -> String {
    if fits(&gist) {
        return gist;
    }
    let starts = |end: &Regex| end.find_iter(&gist).map(|end| gist.split_at(end.start())).collect::<Vec<_>>();
    // "Reference implementation" says nothing without what follows.
    let is_whole = |(head, rest): &(&str, &str)| {
        !rest.starts_with(" of ") || (!head.ends_with("set") && PHRASE.is_match(head) && !UNFINISHED.is_match(head))
    };
    let phrases = starts(&PHRASE).into_iter().filter(is_whole).map(|(head, _)| head).chain([gist.as_str()]);
    let phrases = phrases.map(|head| saved(LEADING_ON.replace(head, "").into_owned(), &*LAST_SAVINGS));
    let items = starts(&CONJUNCTION).into_iter().filter(|(head, _)| !UNFINISHED.is_match(head));
    let items = items.map(|(head, _)| OPEN_LIST.replace(head, " and $last").into_owned());
    let whole = phrases.chain(items).filter(|head| head.len() >= LEAST && fits(head)).max_by_key(String::len);
    whole.unwrap_or_else(|| {
        let line = text::wrap_paragraphs(&gist, WIDTH).into_iter().next().unwrap_or_default();
        LEADING_ON.replace(&line, "").into_owned()
    })
}
