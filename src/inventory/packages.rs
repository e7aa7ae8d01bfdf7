//! Reads `.deb` and `.rpm` files as streams.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::{Entry, Extent, Inventory, read_entry};
use crate::archive::decompress;
use crate::elf::Image;
use crate::{files, text};

#[derive(Clone, Debug, Default, Serialize)]
pub struct PackageInfo {
    pub name: String,
    pub version: String,
    pub architecture: String,
    /// Its hard dependencies, as its format writes them.
    pub depends: Vec<String>,
    pub file: PathBuf,
    pub bytes: u64,
}

type Members = Vec<(String, Entry)>;

pub fn is_package(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["deb", "ddeb", "rpm"].iter().any(|known| extension == *known) && path.is_file()
}

fn read_member(path: &str, content: impl Read, size: u64) -> Result<Entry> {
    read_entry(path, content, |start, rest| Image::of_stream(start.as_slice().chain(rest), size))
}

fn read_control(control: &str) -> Result<PackageInfo> {
    let paragraph =
        debcontrol::parse_str(control).ok().and_then(|mut all| all.pop()).context("its control file is not valid")?;
    let field = |name: &str| {
        let found = paragraph.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        found.map(|field| field.value.clone()).unwrap_or_default()
    };
    Ok(PackageInfo {
        name: field("Package"),
        version: field("Version"),
        architecture: field("Architecture"),
        depends: field("Depends").split(',').map(text::one_line).filter(|relation| !relation.is_empty()).collect(),
        ..PackageInfo::default()
    })
}

fn read_deb(path: &Path) -> Result<(PackageInfo, Members)> {
    let mut archive = ar::Archive::new(files::open(path)?);
    let (mut info, mut members, mut has_data) = (None, Members::new(), false);
    while let Some(part) = archive.next_entry() {
        let part = part?;
        let name = String::from_utf8_lossy(part.header().identifier()).into_owned();
        let is_data = name.starts_with("data.tar");
        if !is_data && !name.starts_with("control.tar") {
            continue;
        }
        has_data |= is_data;
        for member in tar::Archive::new(decompress(&name, BufReader::with_capacity(1 << 16, part))?).entries()? {
            let member = member?;
            let (kind, size) = (member.header().entry_type(), member.size());
            let path = text::resolve("", &String::from_utf8_lossy(&member.path_bytes()));
            let target = member.link_name_bytes().map(|target| String::from_utf8_lossy(&target).into_owned());
            let entry = match target {
                _ if !is_data && path == "/control" => {
                    info = Some(read_control(&std::io::read_to_string(member.take(files::MIB))?)?);
                    continue;
                }
                _ if !is_data || kind.is_dir() => continue,
                Some(target) if kind.is_hard_link() => Entry::Link(text::resolve("", &target)),
                Some(target) if kind.is_symlink() => Entry::Link(target),
                _ => read_member(&path, member, size)?,
            };
            members.push((path, entry));
        }
    }
    ensure!(has_data, "it has no data member");
    Ok((info.context("it has no control file")?, members))
}

fn read_rpm(path: &Path) -> Result<(PackageInfo, Members)> {
    let mut reader = rpm::PackageReader::open(path)?;
    let metadata = &reader.metadata;
    let info = PackageInfo {
        name: metadata.get_name()?.to_owned(),
        version: format!("{}-{}", metadata.get_version()?, metadata.get_release()?),
        architecture: metadata.get_arch()?.to_owned(),
        depends: metadata
            .get_requires()?
            .into_iter()
            .map(|relation| relation.name)
            .filter(|name| !name.starts_with("rpmlib("))
            .collect(),
        ..PackageInfo::default()
    };
    let mut members = Members::new();
    while let Some(mut member) = reader.next_file()? {
        let path = text::resolve("", &member.metadata.path().to_string_lossy());
        let size = member.metadata.size() as u64;
        let entry = match member.metadata.file_type() {
            rpm::FileType::Dir => None,
            rpm::FileType::SymbolicLink => Some(Entry::Link(member.metadata.linkto().unwrap_or_default().to_owned())),
            _ => Some(read_member(&path, &mut member, size)?),
        };
        member.finish()?;
        members.extend(entry.map(|entry| (path, entry)));
    }
    Ok((info, members))
}

impl Inventory {
    /// Reads packages as if they were installed together.
    pub fn of_packages(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| {
            let is_rpm = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rpm"));
            let read = if is_rpm { read_rpm(path) } else { read_deb(path) };
            let (info, members) =
                read.with_context(|| format!("{} is damaged or not a package; get it again", path.display()))?;
            Ok((PackageInfo { file: path.clone(), bytes: path.metadata()?.len(), ..info }, members))
        };
        let mut inventory = Self { extent: Extent::Packages, ..Self::default() };
        for (info, members) in paths.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            inventory.owners.extend(members.iter().map(|(path, _)| (path.clone(), info.name.clone())));
            inventory.entries.extend(members);
            inventory.packages.push(info);
        }
        Ok(inventory)
    }
}
