//! Reads the licence and the copyright holders that one file states.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Captures, Regex};
use spdx::detection::{Store, TextData};

use super::License;
use crate::files;
use crate::text::{self, pattern};

/// Notices stand at the start of a file, or at its end as in single-header libraries.
const HEAD: usize = 6000;
const TAIL: usize = 3500;
const LICENSE_FILE_LIMIT: usize = 256 * 1024;
const FILE_LIMIT: u64 = 8 * files::MIB;
const SURE_MATCH: f32 = 0.9;

static LICENSE_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(un)?(licen[cs]e|copying)([-_.][\w.+-]*)?$"));
/// Names that count only where there is no other, since they can be about other things too.
static LIKELY_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^([\w-]*(licen[cs]e|copying|copyright)[\w-]*|([al]?gpl|bsd|mit|apache)[\d.v-]*)(\.(txt|md|rst))?$")
});
static CODE_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\.(cmake|py|sh|c|cpp|h|hpp|js|ts|json|ya?ml|in)$"));
static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)copyright|licen[cs]e|permission|public domain"));
static SPDX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[^\w\n]*(?:rem |REM )?SPDX-License-Identifier:[ \t]*([A-Za-z0-9.+() -]+?)[ \t]*(?:\*/|-->|#\}|$)")
});
static COPYRIGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)(?:SPDX-FileCopyrightText:[ \t]*(?:Copyright[ \t]*)?(?:\([cC]\)|©)?|(?:Copyright|COPYRIGHT)[ \t:]*(?:\([cC]\)|©|(?P<year>(?:19|20)[0-9][0-9])))(?P<rest>.{3,200})",
    )
});
static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b(19|20)[0-9][0-9]\b(-[0-9][0-9]\b| *- *present)?"));
static AFTER_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)all rights? reserved|\*/|-->|#\}|</|\\n|\. +(licensed|apache|mit |released|this )|, (licensed|released)|  +",
    )
});
static GNU: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"under the terms of the gnu (lesser |library |affero )?(?:general )?public license.{0,120}?version ([23])( 1)?( of the license)?( or at your option any later)?",
    )
});
static GNU_TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A\s*GNU (LESSER |LIBRARY |AFFERO )?GENERAL PUBLIC LICENSE\s+Version ([123])(\.1)?,"));
/// The claim to a GNU licence's own text, and the example in its appendix.
static GNU_CLAIM: LazyLock<Regex> = LazyLock::new(|| pattern(r"Copyright.*(Free Software Foundation|name of author)"));
static APACHE_AFTER_CLAIM: LazyLock<Regex> = LazyLock::new(|| pattern(r"Copyright.*[.,] +Apache[ -]2\.0 Licen[cs]e"));
static STORE: LazyLock<Option<Store>> = LazyLock::new(|| Store::load_inline().ok());

/// Holders by name, each with the first and last year of their claims.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Holders(BTreeMap<String, Option<(u16, u16)>>);

#[derive(Debug, Default)]
pub struct Notice {
    pub license: Option<License>,
    pub holders: Holders,
    /// The holders claim only passages, so the project's own holders have the rest.
    pub is_partial: bool,
    /// The whole text, if this is a licence file.
    pub text: Option<String>,
}

impl Holders {
    fn insert(&mut self, name: &str, years: Option<(u16, u16)>) {
        let known = self.0.entry(name.to_owned()).or_default();
        *known = known.iter().chain(&years).copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    /// Takes in a claim such as `2019-2024 The authors. All rights reserved.`
    pub fn add(&mut self, claim: &str) {
        let years = YEAR.find_iter(claim).filter_map(|year| year.as_str()[..4].parse().ok());
        let years = years.map(|year| (year, year)).reduce(|a: (u16, u16), b| (a.0.min(b.0), a.1.max(b.1)));
        let name = YEAR.replace_all(claim, "").replace("(c)", "").replace("(C)", "");
        let name =
            name.trim_start_matches(|c: char| !c.is_alphanumeric() && !"<[{$@".contains(c)).trim_start_matches("by ");
        let name = text::one_line(AFTER_NAME.split(name).next().unwrap_or_default());
        let name = name.trim_end_matches([' ', ',', '-', '*', '"', '\'', ';']);
        let is_abbreviation = ["Inc.", "Ltd.", "Co.", "Corp.", "al."].iter().any(|ending| name.ends_with(ending));
        let name = if is_abbreviation { name } else { name.trim_end_matches('.') };
        // The blanks of a template name nobody, and the FSF holds the GPL's text, not the program.
        if name.starts_with(char::is_alphanumeric)
            && name.len() > 1
            && !name.contains("<https://fsf.org")
            && !name.contains("<http://fsf.org")
        {
            self.insert(name, years);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(name, years)| self.insert(name, *years));
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.keys().all(|name| self.0.contains_key(name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(name, years): (&String, &Option<(u16, u16)>)| match years {
            Some((first, last)) if first == last => format!("{first} {name}"),
            Some((first, last)) => format!("{first}-{last} {name}"),
            None => name.clone(),
        };
        self.0.iter().map(line).collect()
    }
}

/// The identifier for a match of `GNU` or `GNU_TITLE`, whose groups agree.
fn gnu_id(gnu: &Captures<'_>) -> String {
    let family =
        gnu.get(1).map_or("GPL", |word| if word.as_str().eq_ignore_ascii_case("affero ") { "AGPL" } else { "LGPL" });
    let later = if gnu.get(5).is_some() { "or-later" } else { "only" };
    format!("{family}-{}.{}-{later}", &gnu[2], u8::from(gnu.get(3).is_some()))
}

/// A GNU licence's text, and any licence after it. The example notice in its appendix says nothing of the project.
fn by_gnu_title(content: &str) -> Option<License> {
    let own = License::single(&gnu_id(&GNU_TITLE.captures(content)?));
    let worded = by_wording(content).unwrap_or_default();
    let others = worded.terms().into_iter().filter(|term| !term.contains("GPL-"));
    Some(others.fold(own, |all, term| all.and(&License::single(term))))
}

/// The licences whose telling sentences stand in a text. A comment's notice is too short for scoring.
fn by_wording(content: &str) -> Option<License> {
    let words = text::one_line(&content.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
    let has = |phrase: &str| words.contains(phrase);
    let mut found: Vec<String> = Vec::new();
    for (id, phrases) in [
        (
            "MIT",
            &["permission is hereby granted free of charge to any person obtaining a copy", "shall be included in all"]
                [..],
        ),
        ("MIT", &["under the mit license"]),
        ("NCSA", &["to deal with the software without restriction"]),
        ("NCSA", &["university of illinois ncsa open source license"]),
        ("Apache-2.0", &["under the apache license version 2 0"]),
        ("Apache-2.0", &["under the apache 2 0 license"]),
        // Find modules travel without this file, which holds the three-clause text.
        ("BSD-3-Clause", &["terms of the bsd license", "copying cmake scripts"]),
        ("BSL-1.0", &["boost software license version 1 0"]),
        ("MPL-2.0", &["terms of the mozilla public license v 2 0"]),
        ("ISC", &["distribute this software for any purpose with or without fee is hereby granted provided"]),
        ("Zlib", &["the origin of this software must not be misrepresented"]),
        ("Unlicense", &["free and unencumbered software released into the public domain"]),
        ("MIT-0", &["mit no attribution"]),
    ] {
        found.extend(phrases.iter().all(|phrase| has(phrase)).then(|| id.to_owned()));
    }
    if has("to deal with the software without restriction") {
        found.retain(|id| id != "MIT");
    } else if has("redistribution and use in source and binary forms") {
        let clauses = 2 + usize::from(has("endorse or promote")) + usize::from(has("all advertising materials"));
        found.push(format!("BSD-{clauses}-Clause"));
    }
    found.extend(APACHE_AFTER_CLAIM.is_match(content).then(|| "Apache-2.0".to_owned()));
    found.extend(GNU.captures(&words).map(|gnu| gnu_id(&gnu)));
    let is_choice = has("choose whichever you prefer") || has("choice of") || has("dual licensed");
    found.iter().map(|id| License::single(id)).reduce(|a, b| if is_choice { a.or(&b) } else { a.and(&b) })
}

/// The licence that a whole file is the text of.
fn by_score(content: &str) -> Option<License> {
    let text = TextData::new(content);
    // Most licence files are one of these, and the whole store is slow to load.
    let is_like = |id: &&str| spdx::license_id(id).is_some_and(|id| TextData::new(id.text()).match_score(&text) > 0.95);
    if let Some(id) = ["MIT", "Apache-2.0"].into_iter().find(is_like) {
        return Some(License::single(id));
    }
    let best = STORE.as_ref()?.analyze(&text);
    // Apache's text with other notices after it scores best as one of the licences derived from it.
    if best.name != "Apache-2.0" && content.contains("Version 2.0, January 2004") {
        return Some(by_wording(content).unwrap_or_default().and(&License::single("Apache-2.0")));
    }
    // The text of a GNU licence does not say whether later versions apply.
    License::parse(&best.name.replace("-or-later", "-only")).filter(|_| best.score >= SURE_MATCH)
}

fn claims(content: &str) -> Holders {
    let mut holders = Holders::default();
    for claim in COPYRIGHT.captures_iter(content) {
        holders.add(&format!("{}{}", claim.name("year").map_or("", |year| year.as_str()), &claim["rest"]));
    }
    holders
}

pub fn is_license_file(name: &str) -> bool {
    LICENSE_FILE.is_match(name) && !CODE_FILE.is_match(name)
}

pub fn may_be_license_file(name: &str) -> bool {
    LIKELY_FILE.is_match(name)
}

pub fn read(path: &Path) -> Result<Notice> {
    // The REUSE convention names each text after its licence.
    let is_listed = path.parent().is_some_and(|directory| directory.ends_with("LICENSES"));
    read_as(path, is_listed || is_license_file(&path.file_name().unwrap_or_default().to_string_lossy()))
}

pub fn read_as(path: &Path, is_license_file: bool) -> Result<Notice> {
    let mut bytes = Vec::new();
    files::open(path)?.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    let (head, rest) = bytes.split_at(bytes.len().min(if is_license_file { LICENSE_FILE_LIMIT } else { HEAD }));
    if head.contains(&0) {
        return Ok(Notice::default());
    }
    let decoded = |part: &[u8]| text::normalise(&String::from_utf8_lossy(part));
    let (middle, tail) = rest.split_at(rest.len().saturating_sub(TAIL));
    let content = decoded(&[head, b"\n", tail].concat());
    if is_license_file && let Some(license) = by_gnu_title(&content) {
        let holders = claims(&GNU_CLAIM.replace_all(&content, ""));
        return Ok(Notice { license: Some(license), is_partial: holders.is_empty(), holders, text: Some(content) });
    }
    let mut holders = claims(&content);
    let is_partial = holders.is_empty();
    // Borrowed passages are credited where they stand.
    for at in memchr::memmem::find_iter(middle, "Copyright") {
        holders.merge(&claims(decoded(&middle[at..middle.len().min(at + 200)]).lines().next().unwrap_or_default()));
    }
    if !MENTION.is_match(&content) {
        return Ok(Notice { holders, is_partial, ..Notice::default() });
    }
    let tagged = SPDX.captures_iter(&content).filter_map(|tag| License::parse(&tag[1])).reduce(|a, b| a.and(&b));
    let license =
        tagged.or_else(|| is_license_file.then(|| by_score(&content)).flatten()).or_else(|| by_wording(&content));
    Ok(Notice { license, holders, is_partial, text: is_license_file.then_some(content) })
}

/// A licence's text without its title and its copyright lines, which differ from one use to the next.
pub fn without_heading(content: &str) -> String {
    let is_heading = |block: &&str| {
        let block = block.trim();
        block.is_empty()
            || block.starts_with("Copyright")
            || block.contains("\nCopyright")
            || (block.len() < 60 && !block.ends_with(':'))
    };
    let body = content.split("\n\n").skip_while(is_heading).collect::<Vec<_>>().join("\n\n");
    (if body.trim().is_empty() { content } else { &body }).trim().to_owned()
}
