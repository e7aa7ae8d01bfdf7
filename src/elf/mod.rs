//! What one compiled file is, needs and holds.

pub mod device;
mod image;
mod strings;

use anyhow::{Context, Result, ensure};
use goblin::elf::{Elf, Sym, dynamic, header, section_header, sym};
use serde::Serialize;

pub use image::Image;
pub use strings::Mentions;

/// How many bytes [`is_object`] needs.
pub const MAGIC_LENGTH: usize = 24;
/// The starts of the names of the sections that lintian counts as code, and of those with GCC's intermediate code.
const CODE_SECTIONS: [&str; 6] = [".text", ".data", ".preinit_array", ".init_array", ".fini_array", ".gnu.lto_"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ObjectKind {
    Program,
    /// A shared object with a soname.
    Library,
    /// A shared object without one.
    Plugin,
    /// Code for a GPU alone.
    DeviceCode,
    /// Separate debug data.
    Debug,
    #[default]
    Object,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Object {
    pub kind: ObjectKind,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The entries of its RUNPATH, or of its RPATH if it has only that.
    pub runpath: Vec<String>,
    /// The GPU architectures that it has code for. PTX is `compute_NN`.
    pub gpu: Vec<String>,
    /// The size of its fat binary.
    pub gpu_bytes: u64,
    pub spirv: bool,
    #[serde(skip)]
    pub mentions: Mentions,
    /// The symbols that others may link against. Weak ones come and go with the compiler.
    #[serde(skip)]
    pub exports: Vec<String>,
    /// Whether it can open libraries at run time.
    #[serde(skip)]
    pub opens_libraries: bool,
}

impl ObjectKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Program => "program",
            Self::Library => "library",
            Self::Plugin => "plugin",
            Self::DeviceCode => "device-code",
            Self::Debug => "debug",
            Self::Object => "object",
        }
    }

    pub fn is_shared(self) -> bool {
        matches!(self, Self::Library | Self::Plugin)
    }
}

/// The symbol that a line of `ldd -r` says it cannot resolve, and the file that uses it.
pub fn undefined_symbol(line: &str) -> Option<(&str, &str)> {
    let (symbol, user) = line.strip_circumfix("undefined symbol: ", ')')?.split_once("\t(")?;
    Some((symbol.split(',').next()?, user))
}

/// Whether a file that begins so is one that [`read`] understands.
pub fn is_object(start: &[u8]) -> bool {
    start.starts_with(header::ELFMAG) || device::is_container(start)
}

/// Whether a file that begins so is an ELF file, and not one for a GPU.
pub fn is_for_cpu(start: &[u8]) -> bool {
    start.starts_with(header::ELFMAG) && Elf::parse_header(start).is_ok_and(|head| device::of_header(&head).is_none())
}

fn kind(elf: &Elf<'_>) -> ObjectKind {
    let is_hollow = |section: &section_header::SectionHeader| {
        section.sh_type == section_header::SHT_NOBITS && elf.shdr_strtab.get_at(section.sh_name) == Some(".text")
    };
    let is_pie = elf.dynamic.as_ref().is_some_and(|section| section.info.flags_1 & dynamic::DF_1_PIE != 0);
    match elf.header.e_type {
        _ if elf.section_headers.iter().any(is_hollow) => ObjectKind::Debug,
        header::ET_EXEC => ObjectKind::Program,
        header::ET_DYN if is_pie => ObjectKind::Program,
        header::ET_DYN if elf.soname.is_some() => ObjectKind::Library,
        header::ET_DYN if elf.interpreter.is_some() => ObjectKind::Program,
        header::ET_DYN => ObjectKind::Plugin,
        _ => ObjectKind::Object,
    }
}

/// The paths that the members of a static library name.
pub fn paths_in_archive(image: &Image) -> Result<Vec<String>> {
    let mut object = Object::default();
    strings::scan_data(image, 0..image.size(), &mut object)?;
    Ok(object.mentions.paths.into_iter().collect())
}

/// Whether a static library has at most constants, and no code for link-time optimisation in place of the rest.
pub fn is_empty_archive(image: &Image) -> bool {
    let Ok(archive) = goblin::archive::Archive::parse(image.bytes()) else { return false };
    let has_only_constants = |member: &str| {
        let elf = Elf::parse(archive.extract(member, image.bytes()).ok()?).ok()?;
        let filled = elf.section_headers.iter().filter(|section| section.sh_size > 0);
        let mut names = filled.filter_map(|section| elf.shdr_strtab.get_at(section.sh_name));
        Some(!names.any(|name| CODE_SECTIONS.iter().any(|start| name.starts_with(start))))
    };
    archive
        .summarize()
        .iter()
        .all(|(member, _, symbols)| symbols.is_empty() || has_only_constants(member) == Some(true))
}

pub fn read(image: &Image) -> Result<Object> {
    let mut architectures = device::Architectures::new();
    let device_code = |architectures, gpu_bytes| Object {
        kind: ObjectKind::DeviceCode,
        gpu: device::sorted(architectures),
        gpu_bytes,
        ..Object::default()
    };
    if device::is_container(image.bytes()) {
        device::read_containers(image, 0..image.size(), &mut architectures)?;
        return Ok(device_code(architectures, image.size()));
    }
    let head = Elf::parse_header(image.bytes()).context("its ELF header is damaged")?;
    let table_end = head.e_shoff.saturating_add(u64::from(head.e_shnum) * u64::from(head.e_shentsize));
    ensure!(table_end <= image.size(), "it ends before its section table, so it has been cut off");
    if let Some(architecture) = device::of_header(&head) {
        return Ok(device_code([architecture].into(), image.size()));
    }
    let elf = Elf::parse(image.bytes()).context("its ELF structure is damaged")?;
    let search_path = if elf.runpaths.is_empty() { &elf.rpaths } else { &elf.runpaths };
    let imports = elf.dynsyms.iter().filter(Sym::is_import).filter_map(|symbol| elf.dynstrtab.get_at(symbol.st_name));
    let is_export = |symbol: &Sym| symbol.st_bind() == sym::STB_GLOBAL && symbol.st_shndx != 0;
    let exports = elf.dynsyms.iter().filter(is_export).filter_map(|symbol| elf.dynstrtab.get_at(symbol.st_name));
    let mut object = Object {
        exports: exports.map(str::to_owned).collect(),
        kind: kind(&elf),
        soname: elf.soname.map(str::to_owned),
        needed: elf.libraries.iter().map(|name| (*name).to_owned()).collect(),
        runpath: search_path.iter().flat_map(|entries| entries.split(':')).map(str::to_owned).collect(),
        opens_libraries: imports.into_iter().any(|name| matches!(name, "dlopen" | "dlmopen")),
        ..Object::default()
    };
    let mut seen = std::collections::BTreeSet::new();
    for section in elf.section_headers.iter().filter(|section| section.sh_type != section_header::SHT_NOBITS) {
        let name = elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
        let range = section.sh_offset..section.sh_offset.saturating_add(section.sh_size);
        // A file that names one section thousands of times must not be read as often.
        if !seen.insert(name) {
            continue;
        }
        match name {
            ".nv_fatbin" | "__nv_relfatbin" | ".hip_fatbin" => {
                device::read_containers(image, range, &mut architectures)
                    .with_context(|| format!("its {name} section is damaged"))?;
                object.gpu_bytes += section.sh_size;
            }
            ".rodata" | ".data" => strings::scan_data(image, range, &mut object)?,
            ".debug_str" | ".GCC.command.line" => strings::scan_compiler_flags(image, range, &mut object.mentions)?,
            _ => {}
        }
    }
    object.gpu = device::sorted(architectures);
    Ok(object)
}
