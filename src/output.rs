//! Recognises gpack's output directories by the record in them.

use std::path::Path;

use crate::files;

/// What the record's name is or ends in.
pub const RECORD: &str = "gpack.json";

/// The record's path in an output directory, whichever format its packaging has.
pub fn record_in(directory: &Path) -> Option<String> {
    let beside = || files::names(directory).ok()?.into_iter().find(|name| name.ends_with(&format!(".{RECORD}")));
    Some(format!("debian/{RECORD}")).filter(|name| directory.join(name).exists()).or_else(beside)
}

/// Whether gpack has written into a directory, which is then no part of anyone's source.
pub fn is_output(directory: &Path) -> bool {
    !directory.join("CMakeLists.txt").exists() && record_in(directory).is_some()
}
