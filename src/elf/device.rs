//! Lists the GPU architectures in NVIDIA fat binaries, Clang offload bundles and loose code objects,
//! from their headers alone. All of them are little-endian.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use goblin::elf::header::{EI_ABIVERSION, EM_CUDA, Header};

use super::Image;

pub type Architectures = BTreeSet<String>;

const FATBIN: &[u8] = b"\x50\xed\x55\xba";
const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE: &[u8] = b"CCOB";
const BUNDLE_ALIGNMENT: u64 = 4096;
const MAX_BUNDLE_ENTRIES: u64 = 4096;
const MAX_ID_LENGTH: u64 = 512;
const ARCHITECTURE_SPECIFIC: u64 = 0x10_0000;
const EM_AMDGPU: u16 = 224;

/// AMD's processors by their number in `e_flags`, from 0x20 on. A dash is an unused number.
const AMD_PROCESSORS: &str = "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic - - - - - 9-4-generic";

pub fn is_container(start: &[u8]) -> bool {
    [FATBIN, BUNDLE].iter().any(|magic| start.starts_with(magic))
        || matches!(start, [b'C', b'C', b'O', b'B', 1..=3, 0, ..])
}

/// By family, and then by age.
pub fn sorted(architectures: Architectures) -> Vec<String> {
    let mut list: Vec<String> = architectures.into_iter().collect();
    list.sort_by_cached_key(|name| {
        let (family, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let digits: String = rest.chars().take_while(char::is_ascii_hexdigit).collect();
        let number = if family == "gfx" { digits.as_str() } else { digits.trim_end_matches(char::is_alphabetic) };
        (family.to_owned(), u64::from_str_radix(number, 16).unwrap_or(0))
    });
    list
}

/// The architecture of an ELF file that is itself GPU code.
pub fn of_header(header: &Header) -> Option<String> {
    let (flags, abi) = (header.e_flags, header.e_ident[EI_ABIVERSION]);
    match header.e_machine {
        // CUDA 13's ABI moved the number up by one byte.
        EM_CUDA => Some(format!("sm_{}", (if abi >= 8 { flags >> 8 } else { flags }) & 0xff)),
        EM_AMDGPU => {
            let number = (flags & 0xff) as usize;
            let known = number
                .checked_sub(0x20)
                .and_then(|index| AMD_PROCESSORS.split(' ').nth(index))
                .filter(|name| *name != "-");
            let mut name = known.map_or(format!("amdgpu-{number:#x}"), |name| format!("gfx{name}"));
            // From code object version 4 on: 0 unsupported, 1 either, 2 off, 3 on.
            for (feature, shift) in [("sramecc", 10), ("xnack", 8)] {
                match (flags >> shift) & 3 {
                    2 if abi >= 2 => name += &format!(":{feature}-"),
                    3 if abi >= 2 => name += &format!(":{feature}+"),
                    _ => {}
                }
            }
            Some(name)
        }
        _ => None,
    }
}

fn number(bytes: &[u8], at: usize, width: usize) -> Result<u64> {
    let field = bytes.get(at..at + width).context("a header is cut off")?;
    Ok(field.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte)))
}

/// The `length` bytes that follow `skip` bytes of `range`.
fn part(range: &Range<u64>, skip: u64, length: u64) -> Result<Range<u64>> {
    let start = range.start.saturating_add(skip);
    let end = start.saturating_add(length);
    ensure!(end <= range.end, "a container claims more bytes than there are");
    Ok(start..end)
}

/// Reads containers that stand back to back, with zeros between them.
pub fn read_containers(image: &Image, mut rest: Range<u64>, found: &mut Architectures) -> Result<()> {
    while !rest.is_empty() {
        let head = image.read(&rest, BUNDLE_ALIGNMENT)?;
        let padding = head.iter().take_while(|byte| **byte == 0).count();
        rest.start = if padding > 0 {
            rest.start + padding as u64
        } else if head.starts_with(FATBIN) {
            read_fatbin(image, &rest, &head, found)?
        } else if head.starts_with(BUNDLE) {
            part(&rest, 0, read_bundle(&mut Stream { image, rest: rest.clone() }, found)?)?.end
        } else if head.starts_with(COMPRESSED_BUNDLE) {
            read_compressed_bundle(image, &rest, &head, found)?
        } else {
            bail!("there is no known container at byte {}", rest.start);
        };
    }
    Ok(())
}

/// Returns where the container ends.
fn read_fatbin(image: &Image, range: &Range<u64>, head: &[u8], found: &mut Architectures) -> Result<u64> {
    let header_size = number(head, 6, 2)?;
    ensure!(header_size >= 16, "a fat binary's header is too short");
    let mut body = part(range, header_size, number(head, 8, 8)?)?;
    while !body.is_empty() {
        let entry = image.read(&body, 48)?;
        let entry_size = number(&entry, 4, 4)?;
        ensure!(entry_size >= 48, "the header of a fat binary's entry is too short");
        let suffix = if number(&entry, 40, 8)? & ARCHITECTURE_SPECIFIC == 0 { "" } else { "a" };
        let family = match number(&entry, 0, 2)? {
            1 => Some("compute"),
            2 => Some("sm"),
            _ => None,
        };
        let architecture = number(&entry, 28, 4)?;
        found.extend(family.map(|family| format!("{family}_{architecture}{suffix}")));
        body.start = part(&body, entry_size, number(&entry, 8, 8)?)?.end;
    }
    Ok(body.end)
}

struct Stream<'a> {
    image: &'a Image,
    rest: Range<u64>,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.image.read(&self.rest, buffer.len() as u64).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.rest.start += bytes.len() as u64;
        Ok(bytes.len())
    }
}

/// Reads a bundle's table of contents, and returns the bundle's size.
fn read_bundle(stream: &mut dyn Read, found: &mut Architectures) -> Result<u64> {
    let mut size = 0;
    let mut take = |length: u64| -> Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(length)?];
        stream.read_exact(&mut bytes).context("a bundle's header is cut off")?;
        size += length;
        Ok(bytes)
    };
    let head = take(32)?;
    let count = number(&head, BUNDLE.len(), 8)?;
    ensure!(head.starts_with(BUNDLE) && count <= MAX_BUNDLE_ENTRIES, "a bundle's header is not valid");
    let mut end = 0;
    for _ in 0..count {
        let entry = take(24)?;
        let id_length = number(&entry, 16, 8)?;
        ensure!(id_length <= MAX_ID_LENGTH, "the name of a bundle's entry is too long");
        let id = String::from_utf8_lossy(&take(id_length)?).into_owned();
        found.extend(id.find("-gfx").map(|at| id[at + 1..].to_owned()));
        end = number(&entry, 0, 8)?.saturating_add(number(&entry, 8, 8)?).max(end);
    }
    Ok(end.max(size))
}

/// Decompresses no more than the table of contents. Returns where the container ends.
fn read_compressed_bundle(image: &Image, range: &Range<u64>, head: &[u8], found: &mut Architectures) -> Result<u64> {
    let (header_size, total) = match number(head, 4, 2)? {
        1 => (20, None),
        2 => (24, Some(number(head, 8, 4)?)),
        3 => (32, Some(number(head, 8, 8)?)),
        version => bail!("compressed bundles of version {version} are not known"),
    };
    let body_size = total
        .unwrap_or(range.end - range.start)
        .checked_sub(header_size)
        .context("a compressed bundle is too short")?;
    let body = part(range, header_size, body_size)?;
    let stream = Stream { image, rest: body.clone() };
    match number(head, 6, 2)? {
        0 => read_bundle(&mut flate2::read::ZlibDecoder::new(stream), found)?,
        1 => read_bundle(&mut zstd::Decoder::new(stream)?, found)?,
        method => bail!("the compression method {method} of a bundle is not known"),
    };
    // The first version does not give its size, but the next bundle starts on a boundary.
    let mut boundaries =
        (range.start..body.end).step_by(usize::try_from(BUNDLE_ALIGNMENT)?).skip(1).take_while(|_| total.is_none());
    Ok(boundaries
        .find(|start| image.read(&(*start..body.end), 32).is_ok_and(|head| is_container(&head)))
        .unwrap_or(body.end))
}
