//! Turns a CMake project into the packaging that a careful Debian or Fedora maintainer would write.
//!
//! `docs/architecture.md` shows how the modules fit together.

pub mod apt;
pub mod archive;
pub mod build;
pub mod cache;
pub mod check;
pub mod cmake;
pub mod debian;
pub mod deps;
pub mod distro;
pub mod doctor;
pub mod elf;
pub mod embedded;
pub mod emit;
pub mod error;
pub mod files;
pub mod inspect;
pub mod installed;
pub mod inventory;
pub mod license;
pub mod maintainer;
pub mod mirror;
pub mod outline;
pub mod output;
pub mod packaging;
pub mod patch;
pub mod patching;
pub mod pattern;
pub mod plan;
pub mod process;
pub mod profile;
pub mod project;
pub mod recipe;
pub mod record;
pub mod report;
pub mod root;
pub mod rpm;
pub mod source;
pub mod starter;
pub mod text;
pub mod toolchain;
pub mod transaction;
pub mod update;
pub mod verify;
