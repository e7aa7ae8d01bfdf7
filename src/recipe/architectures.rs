//! Raises the CUDA architectures in upstream's CMake that the toolkit has dropped.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::cmake::syntax::Command;
use crate::text::pattern;

static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?<kind>sm_|compute_)(?<number>\d\d)\b"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.{}$]+"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[2-9]\.?\d$"));
/// The name of a variable or property whose bare numbers, such as `35` or `3.5`, are architectures.
static LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(cuda|gpu|nv|sm)(\w*_)?(arch|gencode)|(^|_)(cc_list|sms)(_|$)|compute_?capabilit"));

fn is_older(number: &str, oldest: u32) -> bool {
    number.replace('.', "").parse().is_ok_and(|number: u32| number < oldest)
}

/// Whether nvcc is told, or complains of being told, to compile for something older.
pub fn names_older(text: &str, oldest: u32) -> bool {
    NAMED.captures_iter(text).any(|found| is_older(&found["number"], oldest))
}

/// A command's text with `oldest` in the place of each older architecture. nvcc takes one twice without complaint.
pub fn raised(command: &Command, written: &str, oldest: u32) -> String {
    let edited = NAMED.replace_all(written, |found: &Captures<'_>| match is_older(&found["number"], oldest) {
        true => format!("{}{oldest}", &found["kind"]),
        false => found[0].to_owned(),
    });
    let sets_list = (command.name.starts_with("set") || command.name == "list")
        && command.arguments.iter().any(|word| !word.contains([' ', '$']) && LIST.is_match(word));
    let raise = |found: &Captures<'_>| match &found[0] {
        word if !sets_list || !NUMBER.is_match(word) || !is_older(word, oldest) => word.to_owned(),
        word if word.contains('.') => format!("{}.{}", oldest / 10, oldest % 10),
        _ => oldest.to_string(),
    };
    WORD.replace_all(&edited, raise).into_owned()
}
