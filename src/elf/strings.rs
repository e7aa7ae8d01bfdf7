//! What the constant data of a compiled file gives away.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use memchr::memmem;
use regex::bytes::Regex;

use super::{Image, Object};
use crate::files::MIB;
use crate::text;

const CHUNK: u64 = MIB;
/// Longer than any string of interest, so that none is lost between two chunks.
const OVERLAP: u64 = 4096;
/// Compilers name themselves at the start of each unit's strings, so a sample of a huge table does.
const DEBUG_SAMPLE: u64 = 16 * MIB;
/// The SPIR-V magic number, and the start of a version 1.x.
const SPIRV: &[u8] = b"\x03\x02\x23\x07\x00";

static LIBRARY: LazyLock<Regex> =
    LazyLock::new(|| text::byte_pattern(r"(?-u)^(/[\w.+/-]*/)?lib[\w+-][\w.+-]*\.so(\.\d+)*$"));
static DIRECTORY: LazyLock<Regex> =
    LazyLock::new(|| text::byte_pattern(r"(?-u)/(usr/lib|usr/local|opt/|build/|builddir/|home/|tmp/|root/)[\w.+~/-]*"));

#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// Strings that are the name or path of a shared library.
    pub libraries: BTreeSet<String>,
    /// Absolute paths in places where libraries are installed or built.
    pub paths: BTreeSet<String>,
    /// The `-m` flags that the compiler recorded.
    pub machine_flags: BTreeSet<String>,
}

/// Calls `visit` with overlapping chunks, and with how much of each is not in the next one.
fn chunks(image: &Image, range: Range<u64>, mut visit: impl FnMut(&[u8], usize)) -> Result<()> {
    for start in range.clone().step_by(usize::try_from(CHUNK)?) {
        let chunk = image.read(&(start..range.end), CHUNK + OVERLAP)?;
        visit(&chunk, chunk.len().min(usize::try_from(CHUNK)?));
    }
    Ok(())
}

/// The C string around a position, if it is of a sensible length.
fn string_at(chunk: &[u8], at: usize) -> Option<&[u8]> {
    let window = at.saturating_sub(1024);
    let start = memchr::memrchr(0, &chunk[window..at]).map(|nul| window + nul + 1).or((window == 0).then_some(0))?;
    let length = memchr::memchr(0, &chunk[start..chunk.len().min(start + 2048)])?;
    Some(&chunk[start..start + length])
}

fn owned(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn scan_data(image: &Image, range: Range<u64>, object: &mut Object) -> Result<()> {
    chunks(image, range, |chunk, own| {
        let is_module = |at: usize| matches!(chunk.get(at + SPIRV.len()..), Some([0..=9, 1, 0, ..]));
        object.spirv = object.spirv || memmem::find_iter(chunk, SPIRV).any(is_module);
        let names = memmem::find_iter(chunk, ".so").filter_map(|at| string_at(chunk, at));
        object.mentions.libraries.extend(names.filter(|name| LIBRARY.is_match(name)).map(owned));
        let starts_a_string = |found: &regex::bytes::Match<'_>| {
            found.start() < own && (found.start() == 0 || !chunk[found.start() - 1].is_ascii_graphic())
        };
        object
            .mentions
            .paths
            .extend(DIRECTORY.find_iter(chunk).filter(starts_a_string).map(|found| owned(found.as_bytes())));
    })
}

pub fn scan_compiler_flags(image: &Image, range: Range<u64>, mentions: &mut Mentions) -> Result<()> {
    chunks(image, range.start..range.end.min(range.start.saturating_add(DEBUG_SAMPLE)), |chunk, _| {
        for producer in memmem::find_iter(chunk, "GNU C").filter_map(|at| string_at(chunk, at)) {
            mentions
                .machine_flags
                .extend(producer.split(|byte| *byte == b' ').filter(|flag| flag.starts_with(b"-m")).map(owned));
        }
    })
}
