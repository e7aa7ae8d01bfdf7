//! ELF files, NVIDIA fat binaries and offload bundles.
#![no_main]

use gpack::elf::{self, Image};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = elf::read(&Image::Memory(bytes.to_vec()));
});
