//! Unpacks tarballs inside a directory, and makes tarballs whose bytes depend only on the files.

use std::fs;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use tar::{EntryType, Header};

use crate::files::{self, MIB};
use crate::process;

const SIZE_LIMIT: u64 = 16 * 1024 * MIB;
const ENTRY_LIMIT: usize = 2_000_000;

/// Reads through the compression that a file's name announces.
pub fn decompress<'a>(name: &str, input: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
    Ok(match compression(name) {
        Some("gz") => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Some("xz") => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input)),
        Some("bz2") => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        Some("zst") => Box::new(zstd::Decoder::with_buffer(input)?),
        _ if name.to_lowercase().ends_with(".tar") => Box::new(input),
        _ => bail!(
            "{name} is not a tarball; gpack reads .tar, .tar.gz, .tar.xz, .tar.bz2 and .tar.zst, so unpack it first"
        ),
    })
}

pub fn compression(name: &str) -> Option<&'static str> {
    match name.rsplit('.').next()?.to_lowercase().as_str() {
        "gz" | "tgz" => Some("gz"),
        "xz" | "txz" => Some("xz"),
        "bz2" | "tbz2" => Some("bz2"),
        "zst" => Some("zst"),
        _ => None,
    }
}

/// Unpacks a tar stream into `directory`, without device nodes, and returns its newest time stamp.
pub fn unpack_stream(stream: impl Read, directory: &Path) -> Result<i64> {
    let (mut size, mut newest) = (0, 0);
    for (count, entry) in tar::Archive::new(stream).entries()?.enumerate() {
        process::check_interrupt()?;
        let mut entry = entry?;
        size = entry.size().saturating_add(size);
        ensure!(size <= SIZE_LIMIT, "it unpacks to more than the limit of {} GiB", SIZE_LIMIT / 1024 / MIB);
        ensure!(count < ENTRY_LIMIT, "it has more than the limit of {ENTRY_LIMIT} files");
        let path = entry.path()?.into_owned();
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "its member {} lies outside the tree", path.display());
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_dir() || kind.is_symlink() || kind.is_hard_link() || kind.is_gnu_sparse() {
            newest = newest.max(entry.header().mtime()?);
            entry.set_mask(0o022);
            // This refuses a path that a link would lead out of the directory.
            entry.unpack_in(directory)?;
            if kind.is_dir() && entry.header().mode()? & 0o700 != 0o700 {
                fs::set_permissions(directory.join(path), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            }
        }
    }
    Ok(i64::try_from(newest)?)
}

pub struct Unpacked {
    /// The single directory that holds everything, if there is one.
    pub top: Option<String>,
    pub newest: i64,
}

/// Unpacks a tarball so that `destination` is the top of its tree.
pub fn unpack(tarball: &Path, destination: &Path) -> Result<Unpacked> {
    let stream = decompress(&tarball.to_string_lossy(), BufReader::with_capacity(1 << 16, files::open(tarball)?))?;
    let staging = files::dir_beside(destination)?;
    let inner = staging.path().join("tree");
    files::create_dir(&inner)?;
    let newest = unpack_stream(stream, &inner)
        .with_context(|| format!("cannot unpack {}; get the file again", tarball.display()))?;
    let top = match &files::names(&inner)?[..] {
        [only] if inner.join(only).symlink_metadata()?.is_dir() => Some(only.clone()),
        _ => None,
    };
    files::remove(destination)?;
    files::rename(&top.as_ref().map_or(inner.clone(), |top| inner.join(top)), destination)?;
    Ok(Unpacked { top, newest })
}

/// Writes the named files of `directory` as a tar stream, under `top`. `names` must be sorted.
pub fn pack(directory: &Path, names: &[String], top: &str, time: i64, out: impl Write) -> Result<()> {
    let mut tar = tar::Builder::new(BufWriter::new(out));
    let mut directories = std::collections::BTreeSet::new();
    let header = |kind: EntryType, mode: u32, size: u64| {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(time.unsigned_abs());
        header
    };
    for name in names {
        process::check_interrupt()?;
        let (path, member) = (directory.join(name), format!("{top}/{name}"));
        for (end, _) in member.match_indices('/') {
            if directories.insert(member[..end].to_owned()) {
                tar.append_data(&mut header(EntryType::Directory, 0o755, 0), &member[..=end], std::io::empty())?;
            }
        }
        let metadata = path.symlink_metadata().with_context(|| files::cannot("read", &path))?;
        if metadata.is_symlink() {
            tar.append_link(&mut header(EntryType::Symlink, 0o777, 0), &member, fs::read_link(&path)?)?;
        } else {
            let mut header = header(EntryType::Regular, files::mode(files::is_executable(&metadata)), metadata.len());
            tar.append_data(&mut header, &member, files::open(&path)?.take(metadata.len()))?;
        }
    }
    Ok(tar.into_inner()?.flush()?)
}
