//! Finds the files of a source tree that are no source, which neither Debian nor Fedora takes in an upload.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::cmake::listing::{Listing, Statement, dispensable};
use crate::pattern::Pattern;
use crate::{elf, files, text};

const COMPILED: &str = "compiled code";
const MINIFIED: &str = "minified JavaScript";
/// lintian takes a script with a longer line for a generated one.
const LONGEST_LINE: usize = 512;
/// Enough for an ELF header.
const START: u64 = 64;
/// Static libraries, WebAssembly, Mach-O, and what Java's classes share with Mach-O for several CPUs.
const MAGIC: [&[u8]; 5] = [b"!<arch>\n", b"\0asm", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];

fn extension(name: &str) -> Option<&str> {
    let (_, extension) = text::base_name(name).rsplit_once('.')?;
    extension.starts_with(char::is_alphabetic).then_some(extension)
}

/// Why a file is no source.
fn reason(tree: &Path, name: &str) -> Result<Option<&'static str>> {
    let path = tree.join(name);
    if path.is_symlink() {
        return Ok(None);
    }
    // Elsewhere a script may be part of the product, by ways that CMake's files do not show.
    let is_script = extension(name) == Some("js") && dispensable(name).is_some();
    let mut start = Vec::new();
    let mut file = files::open(&path)?.take(if is_script { files::MIB } else { START });
    file.read_to_end(&mut start).with_context(|| files::cannot("read", &path))?;
    let is_compiled = elf::is_for_cpu(&start)
        || MAGIC.iter().any(|magic| start.starts_with(magic))
        || (start.starts_with(b"MZ") && start.contains(&0))
        || matches!(extension(name), Some("jar" | "pyc"));
    let is_minified = is_script && start.split(|byte| *byte == b'\n').any(|line| line.len() > LONGEST_LINE);
    Ok(is_compiled.then_some(COMPILED).or(is_minified.then_some(MINIFIED)))
}

/// The directories and globs that CMake would install or copy whole, at whichever depth.
fn taken_whole(listing: &Listing) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for Statement { file, command, .. } in listing.for_linux() {
        let Some((form, rest)) = command.arguments.split_first() else { continue };
        let is_copied = matches!((&*command.name, &**form), ("install", "DIRECTORY") | ("file", "COPY"));
        let is_globbed = command.name == "file" && form.starts_with("GLOB");
        for word in rest
            .iter()
            .take_while(|word| (is_copied || is_globbed) && !["DESTINATION", "TYPE"].contains(&word.as_str()))
        {
            let written_out = word.rsplit(['}', '>']).next().and_then(|tail| tail.rsplit("./").next());
            let pattern = match written_out.unwrap_or_default().trim_matches('/') {
                // A variable may stand for anything beside its file.
                "" | "." if is_copied => Pattern::from_top(&text::resolve_in_tree(text::parent(file), "*")),
                "" => continue,
                path => Pattern::anywhere(path),
            };
            patterns.extend(pattern);
        }
    }
    patterns
}

/// Of `names`, those that are no source and that the build does not ask for, each with the reason.
pub fn among(tree: &Path, names: &[&String], listing: &Listing) -> Result<BTreeMap<String, &'static str>> {
    let with_reason = |name: &String| reason(tree, name).transpose().map(|reason| Ok((name.clone(), reason?)));
    let mut found: BTreeMap<String, &str> = names.par_iter().copied().filter_map(with_reason).collect::<Result<_>>()?;
    if !found.is_empty() {
        let words = listing.for_linux().flat_map(|statement| &statement.command.arguments);
        let named: BTreeSet<&str> = words.flat_map(|word| word.rsplit(['/', '}']).next()).collect();
        let whole = taken_whole(listing);
        found.retain(|name, _| !named.contains(text::base_name(name)) && !whole.iter().any(|it| it.matches(name)));
    }
    Ok(found)
}

/// The patterns that cover a file, the widest last. In `Files-Excluded`, `*` matches across directories.
fn covering(name: &str) -> Vec<String> {
    let mut patterns = vec![name.to_owned()];
    for directory in text::ancestors(name) {
        patterns.extend(extension(name).map(|ending| format!("{directory}/*.{ending}").trim_prefix('/').to_owned()));
        patterns.extend((!directory.is_empty()).then(|| directory.to_owned()));
    }
    patterns
}

/// A few patterns that match the files found and none of the others, each with its reason.
pub fn patterns(found: &BTreeMap<String, &'static str>, others: &[String]) -> BTreeMap<String, &'static str> {
    if found.is_empty() {
        return BTreeMap::new();
    }
    let too_wide: BTreeSet<String> = others.iter().flat_map(|name| covering(name)).collect();
    let mut counts = BTreeMap::<String, usize>::new();
    for pattern in found.keys().flat_map(|name| covering(name)).filter(|pattern| !too_wide.contains(pattern)) {
        *counts.entry(pattern).or_default() += 1;
    }
    let mut covered = BTreeMap::<String, Vec<&String>>::new();
    for name in found.keys() {
        let widest = covering(name).into_iter().max_by_key(|pattern| counts.get(pattern));
        covered.entry(widest.unwrap_or_else(|| name.clone())).or_default().push(name);
    }
    let written = covered.into_iter().map(|(pattern, names)| {
        let pattern = if let [only] = names[..] { only } else { &pattern };
        // The format has no way to write a space, but `?` matches one.
        (pattern.replace(|c: char| c.is_whitespace() || "\\[]{}".contains(c), "?"), found[names[0]])
    });
    written.collect()
}
