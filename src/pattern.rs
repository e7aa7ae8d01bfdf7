//! The file patterns of a profile. A pattern that matches a directory matches everything in it.

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};

#[derive(Clone, Debug)]
pub struct Pattern {
    pub typed: String,
    matcher: GlobMatcher,
}

impl Pattern {
    fn compile(typed: &str, glob: &str) -> Result<Self> {
        let glob = GlobBuilder::new(glob.trim_end_matches('/')).literal_separator(true).build();
        let matcher = glob.with_context(|| format!("`{typed}` is not a valid file pattern"))?.compile_matcher();
        Ok(Self { typed: typed.to_owned(), matcher })
    }

    /// Matches from the start of a relative path.
    pub fn from_top(typed: &str) -> Result<Self> {
        Self::compile(typed, typed.trim_start_matches("./"))
    }

    /// Matches at any depth of an installed path, or from `/` if it starts with one.
    pub fn anywhere(typed: &str) -> Result<Self> {
        if typed.starts_with('/') { Self::compile(typed, typed) } else { Self::compile(typed, &format!("**/{typed}")) }
    }

    pub fn all<'a>(typed: impl IntoIterator<Item = &'a String>) -> Result<Vec<Self>> {
        typed.into_iter().map(|typed| Self::anywhere(typed)).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        std::path::Path::new(path).ancestors().any(|ancestor| self.matcher.is_match(ancestor))
    }
}
