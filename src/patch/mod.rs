//! Unified diffs and quilt series, applied as `patch -F0` would.

pub mod conflict;
mod hunks;
pub mod merge;
mod parse;
pub mod refresh;
mod renames;
pub mod series;
pub mod stack;
mod tree;

use std::io::Write;

use std::sync::Arc;

use anyhow::Result;

pub use tree::{Rejection, Tree};

use crate::files::MIB;

pub const SIZE_LIMIT: u64 = 64 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// Line numbers as the hunk's header gives them.
    pub old_start: usize,
    pub new_start: usize,
    /// What follows the second `@@`.
    pub heading: Vec<u8>,
    /// Each with its line end, unless it is the last line of a file that has none.
    /// Shared, since a patch may have half a million.
    pub lines: Arc<Vec<(Sign, Vec<u8>)>>,
    /// Where the hunk begins in the patch file.
    pub line: usize,
}

/// The change to one file. `old` is `None` for a new file and `new` for a deleted one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileDiff {
    /// The text before it: the patch's header, or that of a further mail.
    pub preamble: Vec<u8>,
    pub old: Option<String>,
    pub new: Option<String>,
    pub relocation: Option<Relocation>,
    /// Whether the file is executable afterwards, if the patch says.
    pub executable: Option<bool>,
    pub hunks: Vec<Hunk>,
    /// Whether it was written in git's form.
    pub is_git: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Rename,
    Copy,
}

#[derive(Clone, Debug)]
pub struct Patch {
    /// Its name in a series.
    pub name: String,
    /// Where it was read from, for messages.
    pub origin: String,
    pub files: Vec<FileDiff>,
    trailer: Vec<u8>,
    /// How many leading components its list tells patch to strip.
    strip: usize,
    /// The bytes as given, for as long as `patch -p1` reads them to the same effect.
    verbatim: Option<Vec<u8>>,
}

/// Neither a series nor a spec can list a name with spaces or macros in it.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._+-/".contains(c), "-")
}

impl Hunk {
    fn without(&self, sign: Sign) -> impl Iterator<Item = &[u8]> {
        self.lines.iter().filter(move |(other, _)| *other != sign).map(|(_, text)| text.as_slice())
    }

    pub fn old_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.without(Sign::Added)
    }

    pub fn new_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.without(Sign::Removed)
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let range =
            |start: usize, count: usize| if count == 1 { start.to_string() } else { format!("{start},{count}") };
        let old = range(self.old_start, self.old_lines().count());
        write!(out, "@@ -{old} +{} @@", range(self.new_start, self.new_lines().count()))?;
        out.extend(&self.heading);
        out.push(b'\n');
        for (sign, text) in self.lines.iter() {
            out.push(match sign {
                Sign::Context => b' ',
                Sign::Removed => b'-',
                Sign::Added => b'+',
            });
            out.extend(text);
            if !text.ends_with(b"\n") {
                out.extend(b"\n\\ No newline at end of file\n");
            }
        }
        Ok(())
    }
}

impl FileDiff {
    /// The file that holds the result, or the one that is deleted.
    pub fn path(&self) -> &str {
        self.new.as_deref().or(self.old.as_deref()).unwrap_or_default()
    }

    fn write(&self, out: &mut Vec<u8>, strip: usize) -> Result<()> {
        out.extend(&self.preamble);
        let (a, b) = ("a/".repeat(strip), "b/".repeat(strip));
        let (old, new) = (self.old.as_deref().unwrap_or(self.path()), self.path());
        if self.is_git || self.relocation.is_some() || self.executable.is_some() || self.hunks.is_empty() {
            writeln!(out, "diff --git {a}{old} {b}{new}")?;
            let mode = |executable: bool| if executable { "100755" } else { "100644" };
            match (&self.old, &self.new, self.executable) {
                (None, _, executable) => writeln!(out, "new file mode {}", mode(executable == Some(true)))?,
                (_, None, _) => writeln!(out, "deleted file mode 100644")?,
                (_, _, Some(executable)) => {
                    writeln!(out, "old mode {}\nnew mode {}", mode(!executable), mode(executable))?
                }
                _ => {}
            }
            if let Some(relocation) = self.relocation {
                let verb = if relocation == Relocation::Rename { "rename" } else { "copy" };
                writeln!(out, "{verb} from {old}\n{verb} to {new}")?;
            }
        }
        if !self.hunks.is_empty() {
            // patch reads a name with spaces only up to a tab.
            let label = |side: &str, name: &Option<String>| match name {
                Some(name) if name.contains(' ') => format!("{side}{name}\t"),
                Some(name) => format!("{side}{name}"),
                None => "/dev/null".to_owned(),
            };
            writeln!(out, "--- {}\n+++ {}", label(&a, &self.old), label(&b, &self.new))?;
        }
        self.hunks.iter().try_for_each(|hunk| hunk.write(out))
    }
}

impl Patch {
    /// Reads a patch whose file names have `strip` leading components too many.
    pub fn parse(name: &str, origin: &str, bytes: &[u8], strip: usize) -> Result<Self> {
        let parsed = parse::parse(origin, bytes, strip)?;
        Ok(Self {
            name: name.to_owned(),
            origin: origin.to_owned(),
            verbatim: (strip == 1 && !parsed.normalised).then(|| bytes.to_vec()),
            files: parsed.files,
            trailer: parsed.trailer,
            strip,
        })
    }

    /// The same change, for a copy of the project that lies in `directory`.
    pub fn under(mut self, directory: &str) -> Self {
        if !directory.is_empty() {
            for path in self.files.iter_mut().flat_map(|file| file.old.iter_mut().chain(&mut file.new)) {
                *path = format!("{directory}/{path}");
            }
            self.verbatim = None;
        }
        self
    }

    /// The patch as a file for `patch -p1`.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.verbatim.clone().map_or_else(|| self.render(1), Ok)
    }

    /// The patch as a file for the `-p` that its list gives it.
    fn to_bytes_as_listed(&self) -> Result<Vec<u8>> {
        self.render(self.strip)
    }

    fn render(&self, strip: usize) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.files.iter().try_for_each(|file| file.write(&mut out, strip))?;
        out.extend(&self.trailer);
        Ok(out)
    }

    pub fn of_diffs(name: &str, files: Vec<FileDiff>) -> Self {
        Self { name: name.to_owned(), origin: name.to_owned(), files, trailer: Vec::new(), strip: 1, verbatim: None }
    }

    /// The text before the first diff.
    pub fn header(&self) -> String {
        self.files.first().map(|first| String::from_utf8_lossy(&first.preamble).into_owned()).unwrap_or_default()
    }

    pub fn with_header(mut self, header: &str) -> Self {
        self.files.iter_mut().take(1).for_each(|first| first.preamble = header.into());
        Self { verbatim: None, ..self }
    }

    /// The first line of its description.
    pub fn subject(&self) -> Option<String> {
        let header = self.header();
        let field = header.lines().find_map(|line| line.strip_prefix("Description:").or(line.strip_prefix("Subject:")));
        field.map(|subject| subject.trim().trim_start_matches("[PATCH] ").to_owned())
    }
}
