//! Licences that SPDX does not list. They are named after the file that holds their text, and quoted whole.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::expression::UNLISTED;
use super::notice::Notice;
use super::{License, SHORTEST_TEXT};
use crate::text::{self, pattern};

/// Tells terms from a file that only says where they are.
static TERMS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)permi(ssion|tted)|warrant|\bgrant|\byou may"));

fn holds_terms(notice: &Notice) -> bool {
    notice.license.is_none()
        && notice.text.as_ref().is_some_and(|text| text.len() >= SHORTEST_TEXT && TERMS.is_match(text))
}

/// An identifier made of the signs that SPDX allows.
pub fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(UNLISTED.trim_suffix('-').to_owned(), |id, word| format!("{id}-{word}"))
}

/// Names the licence files below the top that stand without a recognised one. Otherwise a vendor's code would pass as
/// being under the project's licence.
pub fn name_below_top(notices: &mut BTreeMap<String, Notice>) {
    let recognised = notices.iter().filter(|(_, notice)| notice.text.is_some() && notice.license.is_some());
    let mut settled: BTreeSet<String> = recognised.map(|(name, _)| text::parent(name).to_owned()).collect();
    for (name, notice) in notices.iter_mut().filter(|(_, notice)| holds_terms(notice)) {
        let directory = text::parent(name);
        // The REUSE convention names each text after its licence.
        if text::base_name(name).starts_with(UNLISTED) {
            notice.license = License::parse(text::base_name(name).trim_suffix(".txt"));
        } else if !directory.is_empty() && settled.insert(directory.to_owned()) {
            notice.license = Some(License::single(&identifier(directory)));
        }
    }
}

/// Names the licence file at the top. Returns whether there is one.
pub fn name_top(notices: &mut BTreeMap<String, Notice>, id: &str) -> bool {
    let found = notices.iter_mut().find(|(name, notice)| !name.contains('/') && holds_terms(notice));
    found.map(|(_, notice)| notice.license = Some(License::single(id))).is_some()
}
