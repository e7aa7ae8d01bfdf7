use std::process::Command;

use gpack::patch::{Patch, Tree};
use proptest::prelude::*;

use crate::support::{Desk, run, seeded};

/// Few distinct lines, so that hunks fit in several places.
fn text() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(0..5u8, 1..40)
}

pub fn edited(lines: &[u8], edits: &[(usize, Option<u8>)]) -> Vec<u8> {
    let mut lines = lines.to_vec();
    for (at, insert) in edits {
        match insert {
            Some(line) => lines.insert(at % (lines.len() + 1), *line),
            None if lines.len() > 1 => drop(lines.remove(at % lines.len())),
            None => {}
        }
    }
    lines
}

pub fn edits(most: usize) -> impl Strategy<Value = Vec<(usize, Option<u8>)>> {
    prop::collection::vec((0..64usize, prop::option::of(0..7u8)), 0..most)
}

pub fn render(lines: &[u8]) -> String {
    lines.iter().map(|line| if *line == 0 { "\n".to_owned() } else { format!("line {line}\n") }).collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn applies_exactly_as_gnu_patch_without_fuzz(old in text(), change in edits(5), drift in edits(4), context in 1..4u8, has_last_newline: bool) {
        let directory = tempfile::tempdir().unwrap();
        let path = |name: &str| directory.path().join(name);
        let write = |name: &str, lines: &[u8]| {
            std::fs::write(path(name), render(lines) + if has_last_newline { "" } else { "end" }).unwrap();
        };
        write("old", &old);
        write("new", &edited(&old, &change));
        write("file", &edited(&old, &drift));
        let labels = ["--label", "a/file", "--label", "b/file", "old", "new"];
        let diff = run(Command::new("diff").arg(format!("-U{context}")).args(labels).current_dir(path(""))).out;
        prop_assume!(!diff.is_empty());
        std::fs::write(path("patch"), &diff).unwrap();

        let mut tree = Tree::new(&path(""));
        let rejection = tree.try_apply(&Patch::parse("patch", "patch", diff.as_bytes(), 1).unwrap()).unwrap();
        let ours = rejection.is_none().then(|| tree.read("file").unwrap().unwrap().bytes);
        let gnu = run(Command::new("patch").args(["-F0", "-f", "-p1", "-i", "patch"]).current_dir(path("")));
        prop_assert_eq!(ours, (gnu.code == 0).then(|| std::fs::read(path("file")).unwrap()), "{}{}", diff, gnu.out);
    }
}

const CHANGE: &str = "--- a/README.md\n+++ b/README.md\n@@ -1,2 +1,2 @@\n-# kiln\n+# oven\n \n";

#[test]
fn a_series_applies_as_quilt_would_apply_it() {
    let desk = Desk::new();
    desk.sh("cd kiln && git init -q && git add . && git commit -qm one
        git mv tools/kiln-run.c 'tools/run é.c' && chmod +x src/kiln.c && git rm -q cmake/kiln.pc.in && printf new > NEWS
        git add . && git commit -qm 'Move things' && mkdir -p ../series/sub && git format-patch -1 --stdout > ../series/sub/git.patch
        git reset -q --hard HEAD^ && rm -rf .git && cp -r . ../by-quilt");
    desk.write("series/crlf.patch", CHANGE.replace('\n', "\r\n"));
    desk.write(
        "series/p0.patch",
        "Index: NEWS\n--- NEWS.orig\t2026-01-01\n+++ NEWS\n@@ -1 +1 @@\n-new\n\\ No newline at end of file\n+newer\n",
    );
    desk.write("series/series", "# first\nsub/git.patch\n\ncrlf.patch # why\np0.patch -p0\n");
    desk.sh("cd by-quilt && QUILT_PATCHES=../series quilt push -aq --fuzz=0 && rm -r .pc");

    desk.write("series/series", format!("\u{feff}{}", desk.read("series/series").replace('\n', "\r\n")));
    desk.gpack("patch apply kiln --patches series").exits(0);
    desk.sh("diff -r kiln by-quilt && test -x kiln/src/kiln.c");
}

#[test]
fn a_series_is_applied_whole_or_not_at_all() {
    let desk = Desk::new();
    desk.write("series/good.patch", CHANGE);
    desk.write("series/fuzzy.patch", desk.read("profiles/no-cwd.patch").replace("     NULL,", "     0,"));
    desk.write("series/series", "good.patch\nfuzzy.patch\n");
    desk.gpack("patch apply kiln --patches series")
        .exits(1)
        .says("fuzzy.patch:6: src/kiln.c does not have the text expected");
    assert!(desk.read("kiln/README.md").starts_with("# kiln"));

    desk.gpack("patch apply forge --patches series/good.patch --prefix third_party/kiln").exits(0);
    assert!(desk.read("forge/third_party/kiln/README.md").starts_with("# oven"));
}

#[test]
fn a_patch_stays_inside_the_tree() {
    let desk = Desk::new();
    desk.sh("ln -s ../forge kiln/link");
    for (name, cause) in [("b/../escaped", "outside the source tree"), ("b/link/escaped", "symbolic link")] {
        desk.write("evil.patch", format!("--- /dev/null\n+++ {name}\n@@ -0,0 +1 @@\n+x\n"));
        desk.gpack("patch apply kiln --patches evil.patch").exits(2).says(cause);
    }
    desk.write("kiln/.gpack-journal/manifest.json", r#"[["link/escaped", true]]"#);
    desk.write("kiln/.gpack-journal/0", "x");
    desk.gpack("patch apply kiln --patches profiles/no-cwd.patch").exits(2).says("leads out of its directory");
    assert_eq!(desk.sh("find . -name escaped"), "");
}

#[test]
fn a_patch_that_lost_its_indentation_is_called_that() {
    let desk = Desk::new();
    desk.sh("sed 's/^ *//' profiles/no-cwd.patch > pasted.patch");
    desk.gpack("patch apply kiln --patches pasted.patch").exits(2).says("pasted.patch:8:").says("lost its indentation");
    desk.sh("sed 's/,$/, /' profiles/no-cwd.patch > spaced.patch");
    desk.gpack("patch apply kiln --patches spaced.patch").exits(1).says("differs only in spaces and tabs");
}
