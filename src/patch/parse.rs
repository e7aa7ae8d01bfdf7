//! Reads the forms of unified diff that GNU patch accepts. The crates for this each read only git's
//! form or only the plain one, and drop the text between two files.

use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use regex::bytes::Regex;

use super::{FileDiff, Hunk, Relocation, Sign};

use crate::text;

static HUNK_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    text::byte_pattern(r"(?s-u)^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@([^\r\n]*)")
});

pub struct Parsed {
    pub files: Vec<FileDiff>,
    pub trailer: Vec<u8>,
    /// The text had to be mended to be read, so other programs may not read it.
    pub normalised: bool,
}

struct Reader<'a> {
    origin: &'a str,
    lines: Vec<&'a [u8]>,
    next: usize,
    strip: usize,
    normalised: bool,
}

pub fn parse(origin: &str, bytes: &[u8], strip: usize) -> Result<Parsed> {
    let body = bytes.trim_prefix(b"\xef\xbb\xbf");
    let lines = body.split_inclusive(|byte| *byte == b'\n').collect();
    let mut reader = Reader { origin, lines, next: 0, strip, normalised: body.len() != bytes.len() };
    let (mut files, mut text) = (Vec::new(), Vec::new());
    while let Some(line) = reader.peek() {
        if line.starts_with(b"diff --git ") || reader.at_file_names() {
            let preamble = std::mem::take(&mut text);
            files.push(FileDiff { preamble, ..reader.file()? });
            continue;
        }
        if HUNK_HEADER.is_match(line) {
            return Err(
                reader.error("this hunk belongs to no file; the line counts of the hunk before it may be wrong")
            );
        }
        if !is_diff_noise(line) {
            text.extend(line.strip_suffix(b"\r\n").map_or(line.to_vec(), |bare| [bare, b"\n"].concat()));
        }
        reader.next += 1;
    }
    ensure!(!files.is_empty(), "{origin} holds no unified diff; make it with `diff -u` or `git diff`, saved as UTF-8");
    Ok(Parsed { files, trailer: text, normalised: reader.normalised })
}

/// Lines that repeat a file's name before its diff, and would be wrong once it has moved.
fn is_diff_noise(line: &[u8]) -> bool {
    line.starts_with(b"Index: ") || line.starts_with(b"diff -") || line.starts_with(&[b'='; 67])
}

fn trimmed(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned()
}

/// Undoes git's C-style quoting of a file name.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_circumfix('"', '"') else {
        return name.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    while let Some((&byte, tail)) = rest.split_first() {
        let octal = tail.get(..3).and_then(|digits| u8::from_str_radix(std::str::from_utf8(digits).ok()?, 8).ok());
        let (value, used) = match (byte, octal, tail.first()) {
            (b'\\', Some(value), _) => (value, 3),
            (b'\\', None, Some(b't')) => (b'\t', 1),
            (b'\\', None, Some(&escaped)) => (escaped, 1),
            _ => (byte, 0),
        };
        bytes.push(value);
        rest = &tail[used..];
    }
    String::from_utf8_lossy_owned(bytes)
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<&'a [u8]> {
        self.lines.get(self.next).copied()
    }

    fn error(&self, cause: &str) -> anyhow::Error {
        anyhow!("{}:{}: {cause}", self.origin, (self.next + 1).min(self.lines.len()))
    }

    fn at_file_names(&self) -> bool {
        let starts = |offset: usize, prefix: &[u8]| {
            self.lines.get(self.next + offset).is_some_and(|line| line.starts_with(prefix))
        };
        starts(0, b"--- ") && starts(1, b"+++ ")
    }

    fn inside_tree(&self, name: &str, strip: usize) -> Result<String> {
        let parts: Vec<&str> =
            name.split('/').enumerate().filter(|(i, part)| *i == 0 || !part.is_empty()).map(|(_, part)| part).collect();
        let kept: Vec<&str> = parts.into_iter().skip(strip).filter(|part| *part != ".").collect();
        if kept.is_empty() {
            return Err(self.error(&format!(
                "`{name}` has no directory to strip; put `-p0` after the patch's name in the series"
            )));
        }
        if kept.iter().any(|part| matches!(*part, "" | ".." | ".git")) {
            return Err(
                self.error(&format!("`{name}` lies outside the source tree; a patch may change only files inside it"))
            );
        }
        Ok(kept.join("/"))
    }

    /// The name on a `---` or `+++` line, or `None` where the file does not exist on that side.
    fn file_name(&mut self) -> Result<Option<String>> {
        let line = trimmed(&self.lines[self.next][4..]);
        let (name, date) = line.split_once('\t').or_else(|| line.split_once("  ")).unwrap_or((&line, ""));
        let absent =
            name.trim_end() == "/dev/null" || date.starts_with("1970-01-01 0") || date.starts_with("1969-12-31");
        let name = if absent { None } else { Some(self.inside_tree(&unquote(name.trim_end()), self.strip)?) };
        self.next += 1;
        Ok(name)
    }

    fn git_header(&mut self, file: &mut FileDiff) -> Result<()> {
        let names = trimmed(&self.lines[self.next][b"diff --git ".len()..]);
        // Both names are the same unless a later line says otherwise, so the second half is one of them.
        let second =
            names.get(names.len() / 2 + 1..).and_then(|name| self.inside_tree(&unquote(name), self.strip).ok());
        (file.old, file.new) = (second.clone(), second);
        self.next += 1;
        while let Some(line) = self.peek().map(trimmed) {
            let words: Vec<&str> = line.splitn(3, ' ').collect();
            match words[..] {
                [verb @ ("rename" | "copy"), side, name] => {
                    file.relocation = Some(if verb == "rename" { Relocation::Rename } else { Relocation::Copy });
                    let name = Some(self.inside_tree(&unquote(name), self.strip.saturating_sub(1))?);
                    *(if side == "from" { &mut file.old } else { &mut file.new }) = name;
                }
                ["new" | "deleted" | "index", _, mode] if mode.ends_with("120000") || mode.ends_with("160000") => {
                    return Err(self
                        .error("a patch cannot change a symbolic link or a submodule; make the change in the build"));
                }
                ["new", "file", mode] => (file.old, file.executable) = (None, mode.ends_with("755").then_some(true)),
                ["new", "mode", mode] => file.executable = Some(mode.ends_with("755")),
                ["deleted", "file", _] => file.new = None,
                ["GIT", "binary", _] | ["Binary", "files", _] => {
                    return Err(self.error("binary changes cannot be applied by patch; ship the file itself"));
                }
                ["old", "mode", _] | ["index" | "similarity" | "dissimilarity", ..] => {}
                _ => break,
            }
            self.next += 1;
        }
        Ok(())
    }

    fn file(&mut self) -> Result<FileDiff> {
        let mut file = FileDiff::default();
        if !self.at_file_names() {
            file.is_git = true;
            self.git_header(&mut file)?;
        }
        if self.at_file_names() {
            // As in GNU patch: CRLF on the header means that the whole diff was converted.
            let converted = self.lines[self.next + 1].ends_with(b"\r\n");
            self.normalised |= converted;
            (file.old, file.new) = (self.file_name()?, self.file_name()?);
            while let Some(hunk) = self.hunk(converted)? {
                file.hunks.push(hunk);
            }
            if file.hunks.is_empty() {
                return Err(self.error("a hunk header such as `@@ -1,3 +1,4 @@` should stand here"));
            }
        }
        if file.path().is_empty() {
            return Err(self.error("this diff names no file inside the source tree"));
        }
        Ok(file)
    }

    fn hunk(&mut self, converted: bool) -> Result<Option<Hunk>> {
        let Some(header) = self.peek().and_then(|line| HUNK_HEADER.captures(line)) else {
            return Ok(None);
        };
        let number =
            |index: usize| header.get(index).map_or(Ok(1), |digits| trimmed(digits.as_bytes()).parse::<usize>());
        let (mut old_left, mut new_left) = (number(2)?, number(4)?);
        let (old_start, new_start, line, mut lines) = (number(1)?, number(3)?, self.next + 1, Vec::new());
        self.next += 1;
        while old_left + new_left > 0 {
            let (sign, mut text) = self.hunk_line(old_left == new_left && old_left <= 3)?;
            if converted && text.ends_with(b"\r\n") {
                text.remove(text.len() - 2);
            }
            let (old, new) = (usize::from(sign != Sign::Added), usize::from(sign != Sign::Removed));
            if old > old_left || new > new_left {
                return Err(self.error("the hunk has more lines than its `@@` header counts; make the patch again"));
            }
            (old_left, new_left) = (old_left - old, new_left - new);
            self.next += 1;
            if self.peek().is_some_and(|line| line.starts_with(b"\\")) {
                text.pop();
                self.next += 1;
            }
            lines.push((sign, text));
        }
        Ok(Some(Hunk { old_start, new_start, heading: header[5].to_vec(), lines: lines.into(), line }))
    }

    fn hunk_line(&mut self, only_context_left: bool) -> Result<(Sign, Vec<u8>)> {
        let line = match self.peek() {
            Some(line) => line,
            // Editors drop blank lines at the end of a file, and patch allows for it.
            None if only_context_left => b"",
            None => return Err(self.error("the patch ends inside a hunk; it may have been cut off")),
        };
        let (sign, text) = match line {
            [b' ', text @ ..] => (Sign::Context, text),
            [b'-', text @ ..] => (Sign::Removed, text),
            [b'+', text @ ..] => (Sign::Added, text),
            [] | b"\n" | b"\r\n" | [b'\t', ..] => (Sign::Context, line),
            _ => {
                return Err(self.error(
                    "this line of a hunk starts with neither a space, `+` nor `-`. The patch has probably lost its \
                     indentation, as happens when it is copied from a web page; download the raw file",
                ));
            }
        };
        let mut text = text.to_vec();
        if !text.ends_with(b"\n") {
            text.push(b'\n');
            self.normalised = true;
        }
        Ok((sign, text))
    }
}
