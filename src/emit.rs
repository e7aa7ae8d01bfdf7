//! What both emitters are given.

use chrono::{DateTime, Utc};

use crate::license::Licensing;
use crate::maintainer::Maintainer;
use crate::plan::Plan;

pub struct Input<'a> {
    pub plan: &'a Plan,
    pub licensing: &'a Licensing,
    /// The source directories that are part of the build, relative to the top of the tree.
    pub built_directories: &'a [String],
    /// The README and release notes at the top of the tree.
    pub documents: &'a [String],
    pub maintainer: &'a Maintainer,
    /// The changelog so far, which a new version continues.
    pub changelog: &'a str,
}

impl Input<'_> {
    pub fn date(&self) -> DateTime<Utc> {
        DateTime::from_timestamp(self.plan.recipe.time(), 0).unwrap_or_default()
    }
}
