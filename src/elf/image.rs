//! The bytes of a compiled file, read so that a file of gigabytes costs little memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use memmap2::Mmap;

use crate::files::MIB;

/// A larger member of a package is kept in a file without a name, since an ELF file's tables come last.
const MEMORY_LIMIT: u64 = 48 * MIB;

pub enum Image {
    Memory(Vec<u8>),
    /// Tables are read through the map, and bulk data from the file, so that it does not stay resident.
    File(File, Mmap),
}

impl Image {
    pub fn of_file(file: File) -> Result<Self> {
        // SAFETY: the map is only read. Truncating the file meanwhile would end the process, as it
        // would that of any other reader that maps it.
        let map = unsafe { Mmap::map(&file) }?;
        Ok(Self::File(file, map))
    }

    pub fn of_stream(mut stream: impl Read, size: u64) -> Result<Self> {
        if size <= MEMORY_LIMIT {
            let mut bytes = Vec::with_capacity(usize::try_from(size)?);
            stream.read_to_end(&mut bytes)?;
            return Ok(Self::Memory(bytes));
        }
        let mut file = tempfile::tempfile()?;
        io::copy(&mut stream, &mut file)?;
        Self::of_file(file)
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Memory(bytes) => bytes,
            Self::File(_, map) => map,
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes().len() as u64
    }

    /// Up to `most` bytes from the start of `range`.
    pub fn read(&self, range: &Range<u64>, most: u64) -> Result<Vec<u8>> {
        let whole = self.bytes().get(usize::try_from(range.start)?..usize::try_from(range.end)?);
        let whole = whole.context("a part of it lies past its end, so it has been cut off")?;
        let wanted = &whole[..whole.len().min(usize::try_from(most)?)];
        let Self::File(file, _) = self else { return Ok(wanted.to_vec()) };
        let mut bytes = vec![0; wanted.len()];
        file.read_exact_at(&mut bytes, range.start)?;
        Ok(bytes)
    }
}
