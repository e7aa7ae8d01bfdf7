//! Takes flags out of upstream's CMake commands, and adds flags to the distribution's.

use anyhow::{Result, ensure};
use regex::{Captures, Regex};

use super::Define;
use crate::cmake::listing::Listing;
use crate::profile::{Edits, Language};
use crate::text;

pub const NATIVE: [&str; 3] = ["-march=native", "-mtune=native", "-mcpu=native"];
/// Adds a directory of headers that can hide no other.
pub const SEARCH_LAST: &str = "-idirafter";
pub const C_LIBRARY: &str = "c";

/// The commands through which flags reach the compiler and the linker.
const TAKE_FLAGS: [&str; 11] = [
    "add_compile_options",
    "add_definitions",
    "add_link_options",
    "list",
    "set",
    "set_property",
    "set_source_files_properties",
    "set_target_properties",
    "string",
    "target_compile_options",
    "target_link_options",
];

/// Upstream's probes of the compiler do not count.
pub fn are_set_by(command: &str, written: &str) -> bool {
    TAKE_FLAGS.contains(&command) && !written.contains("CMAKE_REQUIRED_")
}

/// Matches the flags, also where a variable has their value, as in `-march=${CPU}`. There has to be one at least.
pub fn pattern<'a>(flags: impl IntoIterator<Item = &'a str>, listing: &Listing) -> Result<Regex> {
    let mut ways = Vec::new();
    for flag in flags {
        ways.push(regex::escape(flag));
        let Some((option, wanted)) = flag.split_once('=') else { continue };
        ways.extend(listing.commands("set").filter_map(|statement| match &statement.command.arguments[..] {
            [name, value, ..] if value == wanted => Some(regex::escape(&format!("{option}=${{{name}}}"))),
            _ => None,
        }));
    }
    // `-msse4` is not the start of `-msse4.1`, so a longer flag is matched too, and kept.
    ways.sort_by_key(|way| std::cmp::Reverse(way.len()));
    Ok(Regex::new(&format!(r" ?(?:{})(?<longer>[\w.+-]*)", ways.join("|")))?)
}

/// The text of a command without the flags that match.
pub fn without(command: &str, written: &str, flags: &Regex) -> String {
    if !are_set_by(command, written) {
        return written.to_owned();
    }
    let replacement = |found: &Captures<'_>| {
        let is_quoted = written[..found.get_match().start()].matches('"').count() % 2 == 1;
        match found.name("longer").is_some_and(|rest| !rest.is_empty()) {
            true => found[0].to_owned(),
            // A property must keep a value.
            false if command.ends_with("properties") && !is_quoted => " \"\"".to_owned(),
            false => String::new(),
        }
    };
    flags.replace_all(written, replacement).into_owned()
}

pub fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-') && text::is_plain(word, "_./+-=")
}

impl Edits {
    /// A flag goes into make and the shell as it is.
    pub(super) fn check_flags(&self) -> Result<()> {
        for flag in self.added_flags.values().flatten().chain(&self.dropped_flags) {
            ensure!(
                is_flag(flag),
                "`{flag}` under `edit` is not one flag; give each by itself, such as -fpermissive or --include=cstdint"
            );
        }
        Ok(())
    }

    /// These variables end each link line, where the linker keeps a library only for the files that use it.
    pub(super) fn linking_defines<'a>(&self, gpu_languages: impl Iterator<Item = &'a str>) -> Vec<Define> {
        let flag = |name: &String| match name.as_str() {
            // A library that calls nothing in it still has to depend on it.
            C_LIBRARY => "-Wl,--push-state,--no-as-needed,-lc,--pop-state".to_owned(),
            name => format!("-l{name}"),
        };
        let flags = Vec::from_iter(self.linked_libraries.iter().map(flag)).join(" ");
        let languages = ["C", "CXX"].into_iter().chain(gpu_languages).filter(|_| !flags.is_empty());
        languages.map(|language| Define::text(&format!("CMAKE_{language}_STANDARD_LIBRARIES"), &flags)).collect()
    }

    /// Why there are added flags.
    pub fn flags_reason(&self) -> &'static str {
        let is_path = |flag: &String| flag.starts_with(SEARCH_LAST);
        let all = || self.added_flags.values().flatten();
        match (all().any(is_path), all().all(is_path)) {
            (false, _) => "Upstream's code was written for other compilers.",
            (true, true) => "Upstream's paths do not lead to the distribution's headers.",
            (true, false) => "Upstream's code was written for other compilers, and for bundled headers.",
        }
    }

    /// Each variable such as `CFLAGS`, with the flags to append to it.
    pub fn flag_variables(&self) -> impl Iterator<Item = (&'static str, String)> {
        self.added_flags.iter().filter(|(_, flags)| !flags.is_empty()).map(|(language, flags)| {
            let variable = if *language == Language::C { "CFLAGS" } else { "CXXFLAGS" };
            (variable, Vec::from_iter(flags.iter().map(String::as_str)).join(" "))
        })
    }
}
