//! Series files and unified diffs, read, moved and written again.
#![no_main]

use gpack::patch::{Patch, series};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = series::parse("series", &String::from_utf8_lossy(bytes));
    if let Ok(patch) = Patch::parse("patch", "patch", bytes, 1) {
        let _ = patch.under("bundled").to_bytes();
    }
});
