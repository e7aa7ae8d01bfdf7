//! The text of CMake files.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    gpack::cmake::syntax::parse(&String::from_utf8_lossy(bytes));
});
