use std::process::Command;

use gpack::patch::Patch;
use gpack::patch::refresh::{Refresher, Status};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::patches::{edited, edits, render};
use crate::support::{Desk, column, run, seeded};

/// Two equal releases, each with three files of numbered lines.
fn releases() -> Desk {
    let desk = Desk::new();
    desk.sh("mkdir old p; for name in a b c; do seq -f \"$name line %g\" 30 > old/$name; done; cp -r old new; cp -r old work");
    desk
}

/// Adds a patch that does what `script` does, to the series and to `work`.
fn add(desk: &Desk, name: &str, script: &str) {
    desk.sh(&format!("cd work; {script}"));
    desk.gpack(&format!("patch new {name} --from old --to work --patches p")).exits(0);
}

fn refresh(desk: &Desk, more: &str, code: i32) -> Value {
    desk.gpack(&format!("patch refresh --patches p --from old --to new --format json {more}")).exits(code).json()["patches"].clone()
}

/// The new release with the series applied by quilt.
fn by_quilt(desk: &Desk, file: &str) -> String {
    desk.sh(&format!(
        "rm -rf try; cp -r new try; cd try; QUILT_PATCHES=../p quilt push -aq --fuzz=0 >/dev/null; cat {file}"
    ))
}

#[test]
fn each_patch_is_kept_refreshed_or_dropped() {
    let desk = releases();
    add(&desk, "moved", "sed -i 's/line 25/mine/' a");
    add(&desk, "context", "sed -i 's/line 10$/mine/' a");
    add(&desk, "merged", "sed -i '5a added' b");
    add(&desk, "touching", "sed -i 's/line 20/mine/' b");
    add(&desk, "renamed", "sed -i 's/line 3$/mine/' c");
    desk.write(
        "p/series",
        format!("# Why these\r\n{}", desk.read("p/series").replace("context.patch", "context.patch # mine")),
    );
    desk.sh("cp -r p before; cd new; sed -i '1i first' a; sed -i 's/line 12/theirs/' a; sed -i -e '5a added' -e 's/line 21/theirs/' b; mkdir d; mv c d/c2");

    let statuses = ["unchanged", "refreshed", "merged-upstream", "refreshed", "refreshed"];
    assert_eq!(column(&refresh(&desk, "--check", 0), "status"), statuses);
    desk.sh("diff -r before p");
    assert_eq!(column(&refresh(&desk, "", 0), "status"), statuses);
    desk.sh("cmp before/moved.patch p/moved.patch; cmp <(head -4 before/context.patch) <(head -4 p/context.patch); test ! -e p/merged.patch");
    assert_eq!(
        desk.read("p/series"),
        "# Why these\r\nmoved.patch\ncontext.patch # mine\ntouching.patch\nrenamed.patch\n"
    );
    let result = by_quilt(&desk, "a b d/c2");
    assert_eq!((result.matches("mine").count(), result.matches("added").count()), (4, 1));
    assert!(result.contains("b mine\nb theirs\n"));
    assert_eq!(column(&refresh(&desk, "", 0), "status"), ["unchanged"; 4]);
}

#[test]
fn a_patch_that_only_deletes_is_not_taken_for_merged() {
    let desk = releases();
    add(&desk, "delete", "sed -i '/line 15/d' a");
    desk.sh("sed -i '/line 14/a inserted' new/a");
    assert_eq!(column(&refresh(&desk, "", 0), "status"), ["refreshed"]);
    assert!(by_quilt(&desk, "a").contains("a line 14\ninserted\na line 16\n"));
}

#[test]
fn conflicts_are_explained_marked_and_continued() {
    let desk = releases();
    add(&desk, "both", "sed -i 's/line 10$/mine/' a");
    add(&desk, "follows", "sed -i 's/mine/mine again/' a");
    add(&desk, "fine", "sed -i 's/line 28/fine/' a");
    add(&desk, "gone", "sed -i 's/line 3$/mine/' b");
    add(&desk, "reworded", "sed -i -e '5a set(PLUGIN_DIR)' -e '20a use(PLUGIN_DIR)' c");
    desk.sh("cp -r p before; cd new; git init -q; git add .; git commit -qm start
        sed -i 's/line 10$/theirs/' a; git commit -qam 'Reword ten'
        rm b; sed -i -e '5a option(PLUGIN_DIR)' -e '1s/$/!/' c; git commit -qam Later");

    let first = refresh(&desk, "", 1);
    let kinds: Vec<&Value> = first.as_array().unwrap().iter().map(|patch| &patch["conflict"]["kind"]).collect();
    assert_eq!(
        json!(kinds),
        json!(["both-changed", "earlier-conflict", null, "target-gone", "upstream-in-other-words"])
    );
    let place = &first[0]["conflict"]["places"][0];
    assert_eq!(
        json!([place["file"], place["line"], place["base"], place["upstream"], place["patch"]]),
        json!(["a", 10, ["a line 10"], ["a theirs"], ["a mine"]])
    );
    assert!(place["commit"].as_str().unwrap().ends_with(" Reword ten"));
    desk.sh("for name in both follows gone reworded; do cmp before/$name.patch p/$name.patch; done");
    assert_eq!(refresh(&desk, "--continue", 1)[0]["conflict"]["kind"], "unresolved");

    let settle = |patch: &str, line: &str| {
        desk.sh(&format!("sed -i '/^<<<<<<</,/^>>>>>>>/c {line}' p/{patch}.patch.conflict/a"))
    };
    settle("both", "settled");
    settle("follows", "settled");
    desk.sh("sed -i '2s/$/ too/' p/follows.patch.conflict/a; rm p/gone.patch.conflict/b; sed -i /reworded/d p/series; rm p/reworded.patch");
    let second = refresh(&desk, "--continue", 0);
    assert_eq!(column(&second, "status"), ["refreshed", "refreshed", "unchanged", "merged-upstream"]);
    assert_eq!(desk.sh("ls -A p"), "both.patch\nfine.patch\nfollows.patch\nseries\n");
    let result = by_quilt(&desk, "a");
    assert!(
        result.contains("a line 2 too\n")
            && result.contains("a line 9\nsettled\na line 11\n")
            && result.contains("a fine\n")
    );
}

#[test]
fn a_specs_patch_lines_are_followed() {
    let desk = releases();
    add(&desk, "merged", "sed -i '5a added' b");
    desk.sh(
        "cd work; sed -i 's/line 10$/mine/' a; diff -u --label a --label a ../old/a a > ../p/tool-bare.patch || true",
    );
    desk.write("p/tool.spec", "Name: tool\n# Upstream has it\nPatch0: merged.patch\nPatch7:  %{name}-bare.patch\n%prep\n%patch -P 0 -p1\n%patch7\n");
    desk.sh("sed -i '5a added' new/b; sed -i 's/line 12/theirs/' new/a");
    desk.gpack("patch refresh --patches p/tool.spec --from old --to new").exits(0).says("merged-upstream");
    assert_eq!(
        desk.read("p/tool.spec"),
        "Name: tool\n# Upstream has it\nPatch7:  %{name}-bare.patch\n%prep\n%patch7\n"
    );
    desk.sh("patch -F0 -p0 -d new < p/tool-bare.patch; grep -q mine new/a");
}

#[test]
fn a_commit_or_a_file_is_imported_with_a_header() {
    let desk = releases();
    desk.sh("cd work; git init -q; git add .; git commit -qm start
        git mv a renamed; sed -i 's/line 5$/five/' renamed; chmod +x b; git commit -qam 'Rename a, and mend it' -m 'Because.'");
    desk.gpack("patch import HEAD --repository work --patches p --source old").exits(0);
    let imported = desk.read("p/rename-a-and-mend-it.patch");
    assert!(imported.starts_with("Description: Rename a, and mend it\n Because.\nAuthor: Tests <tests@example.org>\nOrigin: upstream, commit:"), "{imported}");

    desk.write("bare fix.diff", "--- c\n+++ c\n@@ -1,2 +1,2 @@\n-c line 1\n+one\n c line 2\n");
    run(desk.gpack_command("patch import -p0 --patches p -m Mend").arg("bare fix.diff")).exits(0);
    assert!(desk.read("p/bare-fix.patch").starts_with("Description: Mend\nOrigin: other\n"));
    run(desk.gpack_command("patch import -p0 --patches p --name twice --source old").arg("bare fix.diff")).exits(1);
    desk.gpack("patch new undo --from old --to new --patches p").exits(2).says("is not applied in new");

    // Upstream's change to the file goes along with the rename.
    desk.sh("sed -i 's/line 7$/seven/' new/a");
    assert_eq!(column(&refresh(&desk, "", 0), "status"), ["refreshed", "unchanged"]);
    assert!(by_quilt(&desk, "renamed c; test -x b -a ! -e a").contains("a five\na line 6\na seven\n"));
}

#[test]
fn a_refresh_killed_at_any_rename_is_completed_or_redone() {
    let desk = releases();
    add(&desk, "first", "sed -i 's/line 10$/mine/' a");
    add(&desk, "second", "sed -i 's/line 11$/mine too/' a");
    add(&desk, "merged", "sed -i '5a added' b");
    desk.sh("sed -i 's/line 8$/theirs/' new/a; sed -i '5a added' new/b; cp -r p before");
    refresh(&desk, "", 0);
    desk.sh("mv p after");
    let kills = desk.kill_at_each_change(
        "patch refresh --patches p --from old --to new",
        "rm -rf p; cp -r before p",
        "diff -r after p",
    );
    assert!(kills > 5, "only {kills} points were tried");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_git_merges_is_merged_alike_and_gnu_patch_applies_it(length in 3..40u8, change in edits(4), drift in edits(6)) {
        let directory = tempfile::tempdir().unwrap();
        let sh = |script: &str| run(Command::new("sh").args(["-c", script]).current_dir(directory.path()));
        let old: Vec<u8> = (10..10 + length).collect();
        for (name, lines) in [("old", old.clone()), ("patched", edited(&old, &change)), ("new", edited(&old, &drift))] {
            std::fs::create_dir(directory.path().join(name)).unwrap();
            std::fs::write(directory.path().join(name).join("file"), render(&lines)).unwrap();
        }
        let diff = sh("diff -u old/file patched/file").out;
        prop_assume!(!diff.is_empty());

        let mut refresher = Refresher::new(&directory.path().join("old"), &directory.path().join("new"));
        let outcome = refresher.next(&Patch::parse("p", "p", diff.as_bytes(), 1).unwrap(), None).unwrap();
        let by_git = sh("git merge-file -p new/file old/file patched/file");
        if let Some(patch) = &outcome.patch {
            std::fs::write(directory.path().join("p"), patch.to_bytes().unwrap()).unwrap();
            prop_assert_eq!(sh("patch -F0 -f -p1 -d new < p").code, 0);
        }
        if by_git.code == 0 {
            prop_assert_ne!(outcome.status, Status::Conflict);
            prop_assert_eq!(sh("cat new/file").out, by_git.out);
        }
    }
}
