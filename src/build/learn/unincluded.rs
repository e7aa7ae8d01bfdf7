//! Tells from a compiler's message which header a source uses without including it.

use std::sync::LazyLock;

use regex::Regex;

use crate::includes;
use crate::profile::Language;
use crate::text::pattern;

pub const NOT_FOUND: &str = r"fatal error: '?([\w./+-]+)(?:: No such file|' file not found)";

/// Each header, or how a message's groups spell it, and that message. The first match decides.
const MESSAGES: [(&str, &str); 8] = [
    ("$1", r"note: .*(?:is defined in header|include) .<([\w./]+)>."),
    // GCC gives no advice for the rest, and neither do Clang and nvcc.
    ("$1", r"error: .*std::(array|atomic|deque|list|map|optional|set|tuple|unordered_map|vector)<.*incomplete type"),
    (
        "$1",
        r"error: (?:no (?:member|template) named '|implicit instantiation of undefined template 'std::)(array|atomic|optional|tuple|vector)(?:<|' in namespace 'std')",
    ),
    (
        "cstdint",
        r"error: (?:identifier )?.(?:std::)?u?int\w+_t. (?:has not been declared|does not name a type|in namespace .std. does not|is undefined)",
    ),
    ("stdint.h", r"error: unknown type name .u?int\w+_t."),
    ("typeinfo", r"error: .type_info. in namespace .std. does not|error: must .#include <typeinfo>."),
    ("limits", r"error: .numeric_limits. (?:was not declared|is not a member of .std.)"),
    (
        "algorithm",
        r"error: .(?:(?:all|any|none)_of|(?:copy|count|find|remove)_if|for_each|(?:max|min)_element|reverse|(?:stable_)?sort|transform). is not a member of .std.",
    ),
];

/// The same for names in Thrust, whose headers include fewer of one another than they used to.
const THRUST: [(&str, &str); 8] = [
    ("iterator/$1", r"^(?:make_)?((?:constant|counting|discard|permutation|reverse|transform|zip)_iterator)$"),
    ("$1", r"^(device_ptr|(?:device|host)_vector|distance|for_each|inner_product|sequence|transform_reduce)$"),
    (
        "$1",
        r"^(?:make_|stable_)?(copy|count|fill|find|gather|pair|partition|reduce|remove|scatter|sort|transform|tuple|unique)(?:_(?:by_key|copy|if|n))*$",
    ),
    ("scan", r"^(?:in|ex)clusive_scan"),
    ("extrema", r"^(?:min|max|minmax)_element$"),
    ("binary_search", r"^(?:lower|upper)_bound$"),
    ("execution_policy", r"^(?:device|host|seq)$"),
    ("tuple", r"^(?:get|tie)$"),
];

static NOT_IN_THRUST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"error: (?:namespace "thrust" has no member "(\w+)"|no \w+ named '(\w+)' in namespace 'thrust'|.(\w+). is not a member of .thrust.)"#,
    )
});
static ABSENT: LazyLock<Regex> = LazyLock::new(|| pattern(NOT_FOUND));
static IN_MESSAGES: LazyLock<[(&str, Regex); 8]> =
    LazyLock::new(|| MESSAGES.map(|(header, way)| (header, pattern(way))));
static IN_THRUST: LazyLock<[(&str, Regex); 8]> = LazyLock::new(|| THRUST.map(|(header, way)| (header, pattern(way))));

fn first_match(ways: &[(&str, Regex)], text: &str) -> Option<String> {
    let (header, found) = ways.iter().find_map(|(header, way)| Some((header, way.captures(text)?)))?;
    let mut spelt = String::new();
    found.expand(header, &mut spelt);
    Some(spelt)
}

/// The header, and the language of the sources that can lack it.
pub fn header(message: &str) -> Option<(String, Language)> {
    if let Some((_, [name])) = NOT_IN_THRUST.captures(message).map(|found| found.extract()) {
        return first_match(&*IN_THRUST, name).map(|header| (format!("thrust/{header}.h"), Language::Cxx));
    }
    let successor = ABSENT.captures(message).and_then(|found| includes::successor(&found[1]));
    let header = successor.map(str::to_owned).or_else(|| first_match(&*IN_MESSAGES, message))?;
    let language = if header.ends_with(".h") { Language::C } else { Language::Cxx };
    Some((header, language))
}
