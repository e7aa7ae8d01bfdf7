//! GPU code containers, built here byte by byte, and what happens when they are damaged.

use gpack::elf::{self, Image};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{Desk, seeded};

/// Entries are (1 for PTX or 2 for a cubin, architecture, flags).
pub fn fatbin(entries: &[(u16, u32, u64)]) -> Vec<u8> {
    let mut body = Vec::new();
    for (kind, architecture, flags) in entries {
        let mut header = [0; 64];
        header[..2].copy_from_slice(&kind.to_le_bytes());
        header[4] = 64;
        header[8] = 16;
        header[28..32].copy_from_slice(&architecture.to_le_bytes());
        header[40..48].copy_from_slice(&flags.to_le_bytes());
        body.extend(header.iter().chain(b"not really sm_35"));
    }
    [&b"\x50\xed\x55\xba\x01\x00\x10\x00"[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

fn bundle(targets: &[&str]) -> Vec<u8> {
    let ids = targets.iter().map(|target| format!("hipv4-amdgcn-amd-amdhsa--{target}"));
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &(targets.len() as u64 + 1).to_le_bytes()].concat();
    for id in ["host-x86_64-unknown-linux-gnu-".to_owned()].into_iter().chain(ids) {
        bytes.extend([1024, 100, id.len() as u64].iter().flat_map(|number| number.to_le_bytes()).chain(id.bytes()));
    }
    bytes.resize(1024, 0);
    bytes.resize(1124, 0xcc);
    bytes
}

fn compressed(version: u8, plain: &[u8]) -> Vec<u8> {
    let body = zstd::encode_all(plain, 1).unwrap();
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [body.len() as u32 + 24, plain.len() as u32].map(u32::to_le_bytes).concat(),
        _ => [body.len() as u64 + 32, plain.len() as u64].map(u64::to_le_bytes).concat(),
    };
    [&b"CCOB"[..], &[version, 0, 1, 0], &sizes, &[7; 8], &body].concat()
}

fn hip_section() -> Vec<u8> {
    let bundles = [
        bundle(&["gfx1030", "gfx90a:xnack+"]),
        compressed(1, &bundle(&["gfx900"])),
        compressed(2, &bundle(&["gfx1100"])),
        compressed(3, &bundle(&["gfx12-generic"])),
    ];
    bundles.into_iter().flat_map(|bundle| bundle.into_iter().chain(std::iter::repeat(0)).take(4096)).collect()
}

/// Compiles a plugin that has `bytes` as a section.
pub fn plugin_with_section(desk: &Desk, name: &str, section: &str, bytes: &[u8]) {
    desk.write("section.bin", bytes);
    desk.write(
        "section.s",
        format!(".section {section},\"a\"\n.balign 4096\n.incbin \"section.bin\"\n.section .note.GNU-stack,\"\"\n"),
    );
    desk.sh(&format!("cc -shared -o {name} section.s"));
}

#[test]
fn lists_nvidia_architectures_and_the_generations_they_cover() {
    let desk = Desk::new();
    let containers = [fatbin(&[(2, 80, 0), (1, 80, 0)]), fatbin(&[(2, 90, 0x10_0000), (2, 61, 0)])].concat();
    plugin_with_section(&desk, "cuda.so", ".nv_fatbin", &containers);
    let object = &desk.gpack("inspect cuda.so --format json").exits(0).json()["objects"][0];
    assert_eq!(object["gpu"], json!(["compute_80", "sm_61", "sm_80", "sm_90a"]));
    let expected = json!({
        "Maxwell": "none", "Pascal": "partial", "Volta": "none", "Turing": "none",
        "Ampere": "native", "Ada": "native", "Hopper": "native", "Blackwell": "ptx",
    });
    assert_eq!(object["coverage"], expected);
}

#[test]
fn lists_amd_targets_in_plain_and_compressed_bundles_and_loose_objects() {
    let desk = Desk::new();
    plugin_with_section(&desk, "hip.so", ".hip_fatbin", &hip_section());
    let object = &desk.gpack("inspect hip.so --format json").exits(0).json()["objects"][0];
    assert_eq!(object["gpu"], json!(["gfx12-generic", "gfx900", "gfx90a:xnack+", "gfx1030", "gfx1100"]));
    assert_eq!(
        [&object["coverage"]["RDNA 4"], &object["coverage"]["RDNA 3"], &object["coverage"]["CDNA 3"]],
        ["native", "partial", "none"]
    );

    let mut loose = std::fs::read(desk.path("hip.so")).unwrap();
    (loose[8], loose[18], loose[19], loose[48], loose[49]) = (2, 224, 0, 0x3f, 0b0110);
    desk.write("kernels.hsaco", loose);
    let object = &desk.gpack("inspect kernels.hsaco --format json").exits(0).json()["objects"][0];
    assert_eq!((&object["kind"], &object["gpu"]), (&json!("device-code"), &json!(["gfx90a:xnack-"])));
}

#[test]
fn notes_embedded_spirv() {
    let desk = Desk::new();
    desk.sh("echo 'const unsigned shader[] = {0x07230203, 0x00010500, 0, 9, 0};' | cc -shared -o vulkan.so -xc -");
    assert_eq!(desk.gpack("inspect vulkan.so --format json").exits(0).json()["objects"][0]["spirv"], true);
}

#[test]
fn damaged_files_give_an_error_and_never_a_panic() {
    let desk = Desk::new();
    let containers = [fatbin(&[(2, 86, 0), (1, 86, 0)]), hip_section()];
    plugin_with_section(&desk, "cuda.so", ".nv_fatbin", &containers[0]);
    plugin_with_section(&desk, "hip.so", ".hip_fatbin", &containers[1]);
    let objects = ["cuda.so", "hip.so"].map(|name| std::fs::read(desk.path(name)).unwrap());

    proptest!(seeded(500), |(sample in 0..2usize, cut: prop::sample::Index)| {
        let bytes = &objects[sample];
        prop_assert!(elf::read(&Image::Memory(bytes[..cut.index(bytes.len())].to_vec())).is_err());
        prop_assert!(elf::read(&Image::Memory(containers[0][..cut.index(containers[0].len())].to_vec())).is_err());
    });

    let samples = [objects, containers].concat();
    let damage =
        prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![Just(0xff), Just(0), any::<u8>()]), 1..12);
    let refused = std::cell::Cell::new(0);
    proptest!(seeded(4000), |(sample in 0..samples.len(), damage in damage)| {
        let mut bytes = samples[sample].clone();
        // Headers are where the bytes are not padding.
        let filled: Vec<usize> = (0..bytes.len() - 4).filter(|at| bytes[*at] != 0 && bytes[*at] != 0xcc).collect();
        damage.iter().for_each(|(at, byte)| bytes[*at.get(&filled) + usize::from(byte % 4)] = *byte);
        refused.set(refused.get() + usize::from(elf::read(&Image::Memory(bytes)).is_err()));
    });
    assert!(refused.get() > 1000, "the damage reached only {} headers", refused.get());

    desk.sh("head -c 5000 hip.so > cut.so");
    desk.gpack("inspect cut.so").exits(2).says("cut.so").says("cut off");
}
