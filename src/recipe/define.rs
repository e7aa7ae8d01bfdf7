//! A CMake variable that the packaging sets.

use std::sync::LazyLock;

use regex::Regex;

use crate::cmake::options::Declared;
use crate::profile::Options;
use crate::text;

static OPTION_NAME: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^[A-Za-z_][\w.+-]*(:[A-Z]+)?$"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    /// A path that continues from the library directory, which differs between CPU architectures.
    InLibdir(String),
    /// The same, without the leading `/usr/`.
    InRelativeLibdir(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    /// May end in a type, as in `NAME:BOOL`.
    pub name: String,
    pub value: Value,
}

impl Define {
    pub fn switch(name: &str, is_on: bool) -> Self {
        Self::text(name, if is_on { "ON" } else { "OFF" })
    }

    pub fn has_valid_name(&self) -> bool {
        OPTION_NAME.is_match(&self.name)
    }

    pub fn text(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), value: Value::Text(value.to_owned()) }
    }

    pub fn variable(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// `-DNAME=VALUE` as one shell word. `escape` guards text from the file's own syntax.
    pub fn argument(&self, libdir: &str, relative_libdir: &str, escape: impl Fn(&str) -> String) -> String {
        let value = match &self.value {
            Value::Text(value) => escape(&text::shell_word(value)),
            Value::InLibdir(rest) => format!("{libdir}{}", escape(&text::shell_word(rest))),
            Value::InRelativeLibdir(rest) if rest.is_empty() => relative_libdir.to_owned(),
            Value::InRelativeLibdir(rest) => format!("{relative_libdir}{}", escape(&text::shell_word(rest))),
        };
        format!("-D{}={value}", self.name)
    }
}

pub fn defines(options: &Options) -> Vec<Define> {
    options.iter().map(|(name, value)| Define::text(name, &value.0)).collect()
}

pub fn declared_defines(options: &Options, declared: &Declared) -> Vec<Define> {
    defines(options).into_iter().filter(|define| declared.contains_key(define.variable())).collect()
}
