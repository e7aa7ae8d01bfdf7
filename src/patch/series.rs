//! Reads patches from a quilt directory or from one file.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{Patch, SIZE_LIMIT};
use crate::files::{self, MIB};
use crate::text;

/// A line of a `series` file that names a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub strip: usize,
    /// Counted from 1.
    pub line: usize,
}

pub fn parse(origin: &str, series: &str) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut seen = std::collections::BTreeSet::new();
    for (line, content) in (1..).zip(series.lines()) {
        // quilt would take the lines that follow for a comment or for options.
        ensure!(!content.trim_end().contains('\r'), "{origin}:{line}: its line ends are CR alone; save it with LF");
        let mut words = content.split_whitespace().take_while(|word| !word.starts_with('#'));
        let Some(name) = words.next() else { continue };
        ensure!(
            !name.starts_with('/') && name.split('/').all(|part| part != ".."),
            "{origin}:{line}: `{name}` lies outside the patch directory; move the patch there"
        );
        ensure!(seen.insert(name), "{origin}:{line}: `{name}` is listed twice; remove one of the lines");
        let mut strip = 1;
        for option in words {
            match option.strip_prefix("-p").map(str::parse) {
                Some(Ok(count)) => strip = count,
                _ => bail!(
                    "{origin}:{line}: only `-pN` may follow a patch's name, not `{option}`; a name cannot hold spaces"
                ),
            }
        }
        entries.push(Entry { name: name.to_owned(), strip, line });
    }
    Ok(entries)
}

pub fn read_patch(path: &Path, name: &str, strip: usize) -> Result<Patch> {
    Patch::parse(name, &path.display().to_string(), &files::read_limited(path, SIZE_LIMIT)?, strip)
}

/// The patches of a quilt directory in order, or the one in a file.
pub fn read(path: &Path) -> Result<Vec<Patch>> {
    if !path.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        return Ok(vec![read_patch(path, &name, 1)?]);
    }
    let listed = text::read(&path.join("series"), MIB)
        .context("a quilt directory lists its patches in a file named `series`")?;
    Ok(read_listed(path, &listed)?.into_iter().map(|(patch, _)| patch).collect())
}

/// The patches that the text of a series names, each with its line.
pub fn read_listed(directory: &Path, series: &str) -> Result<Vec<(Patch, usize)>> {
    let origin = directory.join("series").display().to_string();
    let read_entry = |entry: &Entry| {
        let file = directory.join(&entry.name);
        if !file.is_file() {
            let hint = text::suggestion(&entry.name, files::names(directory)?);
            bail!("{origin}:{}: there is no patch `{}`{hint}", entry.line, entry.name);
        }
        Ok((read_patch(&file, &entry.name, entry.strip)?, entry.line))
    };
    parse(&origin, series)?.iter().map(read_entry).collect()
}
